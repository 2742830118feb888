//! Resolves `#include` directives to tabs.

use super::{Pass, PassKind, Project};
use crate::source::limits;

/// Returns the paths of all `#include` directives in `code`, including those that `#if` disables.
pub fn includes(code: &str) -> Vec<String> {
    let parse_include = |line: &str| {
        let directive = line.trim_start_matches(|next: char| next.is_whitespace() || next == '\u{feff}');
        let rest = directive.strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
        Some(rest.strip_prefix(['"', '<'])?.split_once(['"', '>'])?.0.replace("\\\\", "/").replace('\\', "/"))
    };
    if code.contains("include") { code.split(['\n', '\r']).filter_map(parse_include).collect() } else { Vec::new() }
}

/// Returns the normalized components of `path`, in lowercase for case-insensitive comparison as on Windows.
fn split_path(path: &str) -> Vec<String> {
    let mut components = Vec::new();
    for component in path.split(['/', '\\']) {
        match component {
            "" | "." => {}
            ".." => _ = components.pop(),
            _ => components.push(component.to_lowercase()),
        }
    }
    components
}

impl Project {
    /// Resolves the path `name` relative to tab `from`, or else to the tab with the longest matching path suffix.
    pub fn included_tab(&self, from: usize, name: &str) -> Option<usize> {
        let expected = split_path(&format!("{}/../{name}", self.passes.get(from).map_or("", |pass| &pass.name)));
        let score_match = |tab: usize| {
            let candidate = split_path(&self.passes[tab].name);
            (
                candidate == expected,
                candidate.iter().rev().zip(expected.iter().rev()).take_while(|(a, b)| a == b).count(),
            )
        };
        let has_name = |&tab: &usize| {
            self.passes[tab]
                .name
                .rsplit(['/', '\\'])
                .next()
                .zip(expected.last())
                .is_some_and(|(candidate, file)| candidate.len() == file.len() && candidate.to_lowercase() == *file)
        };
        let files = (0..self.passes.len()).rev().filter(|&tab| tab != from && self.passes[tab].kind == PassKind::File);
        files.filter(has_name).max_by_key(|&tab| score_match(tab))
    }

    /// Returns, for each tab, its own index followed by those of its transitive includes.
    pub(crate) fn collect_include_closures(&self) -> Vec<Vec<usize>> {
        let direct = self.collect_direct_includes();
        let closure = |tab: usize| {
            let (mut tabs, mut next) = (vec![tab], 0);
            while let Some(&tab) = tabs.get(next) {
                let new: Vec<_> = direct[tab].iter().filter(|header| !tabs.contains(header)).collect();
                tabs.extend(new);
                next += 1;
            }
            tabs
        };
        (0..direct.len()).map(closure).collect()
    }

    fn collect_direct_includes(&self) -> Vec<Vec<usize>> {
        let has_files = self.passes.iter().any(|pass| pass.kind == PassKind::File);
        let resolve_includes = |(tab, pass): (usize, &Pass)| {
            let mut headers = Vec::new();
            let names = if has_files { includes(&pass.code) } else { Vec::new() };
            for header in names.iter().take(limits::INCLUDES).filter_map(|name| self.included_tab(tab, name)) {
                headers.extend((!headers.contains(&header)).then_some(header));
            }
            headers
        };
        self.passes.iter().enumerate().map(resolve_includes).collect()
    }

    /// Returns the tabs that other tabs include, in dependency order.
    pub(crate) fn collect_headers(&self) -> Vec<usize> {
        fn visit(direct: &[Vec<usize>], tab: usize, seen: &mut [bool], order: &mut Vec<usize>) {
            if std::mem::replace(&mut seen[tab], true) {
                return;
            }
            for &header in &direct[tab] {
                visit(direct, header, seen, order);
                order.extend((!order.contains(&header)).then_some(header));
            }
        }
        let (mut seen, mut order) = (vec![false; self.passes.len()], Vec::new());
        let direct = self.collect_direct_includes();
        (0..direct.len()).for_each(|tab| visit(&direct, tab, &mut seen, &mut order));
        order
    }
}

/// Returns the passes that compile `tab`: its own or, for Common, every pass, with Image first.
pub(crate) fn find_dependent_passes(project: &Project, tab: usize) -> Vec<usize> {
    let kind = |tab: usize| project.passes.get(tab).map(|pass| pass.kind);
    let reads =
        |&other: &usize| kind(other) != Some(PassKind::Common) && (other == tab || kind(tab) == Some(PassKind::Common));
    let mut tabs: Vec<_> = (0..project.passes.len()).filter(reads).collect();
    tabs.sort_by_key(|&tab| kind(tab) != Some(PassKind::Image));
    tabs
}
