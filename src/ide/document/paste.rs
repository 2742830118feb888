//! The project that results from pasting over the whole text of a tab.

use super::similarity::is_edited_copy;
use crate::LITE;
use crate::driver::{Severity, translate_project};
use crate::frontend::detect_languages;
use crate::options::Options;
use crate::project::{Pass, PassKind, Project, Source, Sources};
use crate::source::{Stage, is_plainly_shadertoy};

/// Returns the new project that starts when `code` replaces the text of `project.passes[tab]`, or `None` if `code` is
/// an edited copy of that text, or if `tab` is out of range.
///
/// `pending_tabs` holds the indices of tabs that were added or replaced ahead of this paste, as happens when a
/// multi-pass shader is pasted tab by tab. They belong to the new project.
pub fn paste_code(project: &Project, tab: usize, code: &str, pending_tabs: &[usize]) -> Option<Project> {
    let old_pass = project.passes.get(tab)?;
    if is_edited_copy(&old_pass.code, code) {
        return None;
    }
    let mut result = Project { pasted: true, ..project.clone() };
    result.passes[tab] = Pass { name: old_pass.name.clone(), ..Pass::new(old_pass.kind, code) };
    let headers = project.collect_headers();
    let is_main_tab = match old_pass.kind {
        PassKind::Image => true,
        PassKind::File => !headers.contains(&tab),
        _ => project.passes.len() == 1,
    };
    if !is_main_tab {
        // The Image pass or the entry points are still the previous author's, so the name and the credit still apply.
        return Some(result);
    }

    let included_tabs = result.collect_include_closures().swap_remove(tab);
    let is_hlsl = |code: &str| code.contains("SV_");
    let replaces_one_stage = old_pass.kind == PassKind::File
        && !is_plainly_shadertoy(code)
        && is_hlsl(code) == is_hlsl(&old_pass.code)
        && (0..project.passes.len()).any(|index| index != tab && !headers.contains(&index));
    let is_retained = |index: usize| {
        replaces_one_stage
            || included_tabs.contains(&index)
            || pending_tabs.contains(&index)
            || project.passes[index].kind == PassKind::Common
    };
    // A binding to a pending buffer was made for the code that is pasted now.
    result.passes[tab].channels = old_pass.channels.clone().map(|channel| {
        channel.filter(|channel| {
            let mut pending_passes = pending_tabs.iter().filter_map(|&index| project.passes.get(index));
            pending_passes.any(|pass| channel.source == Source::Pass { pass: pass.kind })
        })
    });
    let passes = result.passes.into_iter().enumerate().filter(|(index, _)| is_retained(*index));
    let mut result = Project { passes: passes.map(|(_, pass)| pass).collect(), pasted: true, ..Project::default() };

    if let Some(common_tab) =
        project.passes.iter().position(|pass| pass.kind == PassKind::Common).filter(|&index| index != tab)
    {
        // A Common tab that was pasted after the previous Image code belongs to that code.
        let previous = Project {
            passes: vec![project.passes[common_tab].clone(), old_pass.clone()],
            pasted: true,
            ..Project::default()
        };
        let is_pending =
            pending_tabs.contains(&common_tab) && !matches!(compile_with_and_without_common(&previous), (true, false));
        let is_needed = match compile_with_and_without_common(&result) {
            (true, false) => true,
            (false, true) => false,
            _ => is_pending,
        };
        result.passes.retain(|pass| is_needed || pass.kind != PassKind::Common);
    }
    if let [pass] = &mut result.passes[..] {
        // The language of a single Image tab is detected from its code, with no file name to override it.
        *pass = Pass::new(PassKind::Image, code);
    }
    Some(result)
}

/// Returns the tab of the vertex shader that prevents the fragment shader in `fragment_tab` from linking, if `project`
/// has errors with that vertex shader and none without it.
///
/// [`paste_code`] keeps the other stages when it replaces one. This check is separate because it needs every frontend.
pub fn find_unlinked_vertex_tab(project: &Project, fragment_tab: usize) -> Option<usize> {
    if LITE {
        return None;
    }
    let detected = detect_languages(project, &Sources::new(project), &Options::default());
    let has_stage = |tab: usize, stage| detected.get(tab).is_some_and(|it| it.dialect.stage == Some(stage));
    if !has_stage(fragment_tab, Stage::Fragment) || compiles(project) {
        return None;
    }
    (0..project.passes.len()).filter(|&tab| has_stage(tab, Stage::Vertex)).find(|&vertex_tab| {
        let mut remainder = project.clone();
        remainder.passes.remove(vertex_tab);
        compiles(&remainder)
    })
}

fn compiles(project: &Project) -> bool {
    let translation = translate_project(project, &Options { targets: Vec::new(), ..Options::default() });
    translation.diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error)
}

/// Returns whether `project` is free of errors with its Common tab, and whether it is without that tab.
fn compile_with_and_without_common(project: &Project) -> (bool, bool) {
    let mut without_common = project.clone();
    without_common.passes.retain(|pass| pass.kind != PassKind::Common);
    (compiles(project), compiles(&without_common))
}
