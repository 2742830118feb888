//! Opens a set of files as one project.

use super::{ShareError, Snapshot};
use crate::project::{Pass, Project, extract_json};
use crate::source::is_plainly_shadertoy;

impl Snapshot {
    /// Opens `files`, each a name and a text, as tabs. A single file may also be any input of [`Snapshot::open`].
    pub fn open_files(files: Vec<(String, String)>) -> Result<Self, ShareError> {
        let name = files.first().map_or("", |(name, _)| get_file_stem(name)).to_owned();
        let is_document = |text: &str| extract_json(text).is_some() || super::link::is_link(text);
        let mut snapshot = match &files[..] {
            [(_, text)] if is_document(text) || is_plainly_shadertoy(text) => Self::open(text)?,
            _ => {
                if let Some((name, _)) = files.iter().find(|(_, text)| is_document(text)) {
                    return Err(ShareError::Malformed(format!("{name} is a whole project. Open it by itself.")));
                }
                Self::from_files(files)?
            }
        };
        if snapshot.project.name.is_empty() {
            snapshot.project.name = name;
        }
        Ok(snapshot)
    }

    /// Creates a snapshot with one tab for each source file.
    pub(crate) fn from_files(files: Vec<(String, String)>) -> Result<Self, ShareError> {
        let mut passes: Vec<_> = files.into_iter().map(|(name, text)| Pass::file(name, text)).collect();
        sort_vertex_shaders_first(&mut passes);
        Self::new(Project { passes, pasted: true, ..Project::default() }).validate()
    }
}

fn get_file_stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Moves each vertex shader before its fragment shader, which is linked to the nearest preceding vertex shader.
fn sort_vertex_shaders_first(passes: &mut [Pass]) {
    let is_vertex = |pass: &Pass| {
        let name = pass.name.to_ascii_lowercase();
        name.split(['.', '_', '-']).any(|segment| matches!(segment, "vert" | "vertex" | "vs" | "vsh"))
    };
    for index in 0..passes.len() {
        if is_vertex(&passes[index]) {
            let get_base_name = |pass: &Pass| pass.name.split('.').next().map(str::to_owned);
            let is_only_vertex_shader = passes.iter().filter(|pass| is_vertex(pass)).count() == 1;
            let first = passes
                .iter()
                .position(|other| is_only_vertex_shader || get_base_name(other) == get_base_name(&passes[index]));
            passes[first.unwrap_or(index)..=index].rotate_right(1);
        }
    }
}
