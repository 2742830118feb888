//! Source files: their accepted extensions, and the lookup of their headers and linked stages.

use std::path::{Path, PathBuf};

use super::files::{self, ProjectDirectory};
use super::{CliError, ExitStatus};
use crate::project::{Pass, PassKind, Project};

/// Files with these extensions may also contain a Shadertoy shader.
const FRAGMENT_EXTENSIONS: &str = "glsl frag fs fsh glslf";
const STAGE_EXTENSIONS: &str = "vert vs vsh glslv comp geom tesc tese hlsl compute fx";
const HEADER_EXTENSIONS: &str = "h inc glslh glsli hlsli cginc ush usf fxh";
const STAGE_EXTENSION_PAIRS: [[&str; 2]; 4] = [["vert", "frag"], ["vs", "fs"], ["vsh", "fsh"], ["glslv", "glslf"]];
const MAX_TABS: usize = 1000;

pub fn has_extension(path: &Path, extensions: &str) -> bool {
    path.extension().is_some_and(|actual| extensions.split(' ').any(|extension| actual.eq_ignore_ascii_case(extension)))
}

/// Returns whether the extension of `path` rules out a Shadertoy shader.
pub fn has_stage_extension(path: &Path) -> bool {
    has_extension(path, STAGE_EXTENSIONS)
}

/// Only source files are read, so that an untrusted project cannot leak others through a link or an error message.
fn has_source_extension(path: &Path) -> bool {
    [FRAGMENT_EXTENSIONS, STAGE_EXTENSIONS, HEADER_EXTENSIONS].iter().any(|extensions| has_extension(path, extensions))
}

pub fn read_source(name: &str, directory: &ProjectDirectory) -> Result<String, CliError> {
    let path = directory.require_file(name)?;
    if !has_source_extension(&path) {
        let endings = [FRAGMENT_EXTENSIONS, STAGE_EXTENSIONS, HEADER_EXTENSIONS].join(" ").replace(' ', ", .");
        return Err(ExitStatus::BadInput
            .with_message(format!("`{name}` is not read: a source file must have the extension .{endings}")));
    }
    files::read_text(&path)
}

pub fn get_file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Finds the fragment shader with the same stem as the vertex shader `input`, or vice versa.
pub fn find_paired_stage(input: &Path, directory: &ProjectDirectory) -> Option<PathBuf> {
    let pair =
        STAGE_EXTENSION_PAIRS.iter().find(|pair| pair.iter().any(|extension| has_extension(input, extension)))?;
    // With a geometry or tessellation stage between them, the two are not linked directly.
    if ["geom", "gs", "tese", "tes"].iter().any(|extension| input.with_extension(extension).exists()) {
        return None;
    }
    let path = input.with_extension(pair.iter().find(|extension| !has_extension(input, extension))?);
    directory.find_file(&get_file_name(&path)).ok()?.filter(|canonical| has_source_extension(canonical)).map(|_| path)
}

/// Adds a tab for each included file. Only files under `directory` or `include_directories` are read.
pub fn add_headers(
    project: &mut Project,
    input: &Path,
    directory: &ProjectDirectory,
    include_directories: &[PathBuf],
) -> Result<(), CliError> {
    let roots: Vec<_> = directory.path().into_iter().chain(include_directories.iter().map(PathBuf::as_path)).collect();
    let is_allowed = |canonical: &PathBuf| {
        canonical.is_file()
            && has_source_extension(canonical)
            && roots.iter().any(|root| root.canonicalize().is_ok_and(|root| canonical.starts_with(root)))
    };
    // The path of each tab, against which its relative includes are resolved.
    let get_tab_path = |pass: &Pass| {
        directory.path().map(|root| if pass.name.is_empty() { input.into() } else { root.join(&pass.name) })
    };
    let mut tab_paths: Vec<Option<PathBuf>> = project.passes.iter().map(get_tab_path).collect();
    let mut tab = 0;
    while tab < project.passes.len().min(MAX_TABS) {
        for name in crate::project::includes(&project.passes[tab].code) {
            let tab_directory = tab_paths[tab].as_deref().map(files::get_parent_directory);
            let resolved = tab_directory
                .iter()
                .chain(&roots)
                .filter_map(|from| from.join(&name).canonicalize().ok())
                .find(is_allowed);
            let title = resolve_include_title(&project.passes[tab].name, &name);
            let is_loaded = |canonical: &PathBuf| {
                tab_paths.contains(&Some(canonical.clone()))
                    || project.passes.iter().any(|pass| pass.kind == PassKind::File && pass.name == title)
            };
            if let Some(canonical) = resolved.filter(|canonical| !is_loaded(canonical)) {
                project.passes.push(Pass::file(title, files::read_text(&canonical)?));
                tab_paths.push(Some(canonical));
            }
        }
        tab += 1;
    }
    Ok(())
}

/// Returns the tab title that `#include` resolves `name` to, from the tab titled `from`.
fn resolve_include_title(from: &str, name: &str) -> String {
    let mut parts: Vec<_> = from.split('/').collect();
    for part in [".."].into_iter().chain(name.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
