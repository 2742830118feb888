//! Adds dropped files to the open project when they are part of it.

use super::similarity::is_edited_copy;
use crate::LITE;
use crate::frontend::detect_languages;
use crate::options::Options;
use crate::project::{Pass, PassKind, Project, Sources, extract_json};
use crate::source::{Language, Stage};

/// Returns `project` with `files`, each a name and a text, or `None` if any file is unrelated to `project`.
///
/// A file is related if it is a header, an edited copy of the tab with its name, or the missing half of a vertex and
/// fragment shader pair. A file replaces the text of the tab with its name.
pub fn attach_files(project: &Project, files: Vec<(String, String)>) -> Option<Project> {
    if LITE {
        return None;
    }
    let mut result = project.clone();
    let mut replaced_tabs = Vec::new();
    for (name, text) in files {
        if extract_json(&text).is_some() {
            return None;
        }
        match project.passes.iter().position(|pass| pass.kind == PassKind::File && pass.name == name) {
            Some(tab) => {
                result.passes[tab].code = text;
                replaced_tabs.push(tab);
            }
            None => result.passes.push(Pass::file(name, text)),
        }
    }
    crate::project::size_limits::check_size(&result).ok()?;

    let detected = detect_languages(&result, &Sources::new(&result), &Options::default());
    let is_update =
        |&tab: &usize| detected[tab].is_shared || is_edited_copy(&project.passes[tab].code, &result.passes[tab].code);
    if !replaced_tabs.iter().all(is_update) {
        return None;
    }
    let (old_tabs, new_tabs): (Vec<_>, Vec<_>) =
        (0..result.passes.len()).filter(|&tab| !detected[tab].is_shared).partition(|&tab| tab < project.passes.len());
    let new_tab = match new_tabs[..] {
        [] => return Some(result),
        [tab] => tab,
        _ => return None,
    };

    let get_stage = |tab: usize| {
        let dialect = detected[tab].dialect;
        let is_glsl = matches!(dialect.language, Language::Glsl | Language::Vulkan);
        dialect.stage.filter(|&stage| is_glsl && stage != Stage::Compute && detected[tab].unsupported_stage.is_none())
    };
    let new_stage = get_stage(new_tab)?;
    let has_same_stem =
        |tab: usize| get_stem(&result.passes[tab]).eq_ignore_ascii_case(get_stem(&result.passes[new_tab]));
    let candidates: Vec<_> =
        old_tabs.iter().copied().filter(|&tab| old_tabs.len() == 1 || has_same_stem(tab)).collect();
    let [partner_tab] = candidates[..] else { return None };
    if get_stage(partner_tab)? == new_stage {
        return None;
    }
    // A fragment shader is linked to the nearest vertex shader before it.
    let pass = result.passes.remove(new_tab);
    result.passes.insert(partner_tab + usize::from(new_stage == Stage::Fragment), pass);
    Some(result)
}

/// The file name up to its first period.
fn get_stem(pass: &Pass) -> &str {
    pass.name.split('.').next().unwrap_or_default()
}
