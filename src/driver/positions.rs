//! Converts byte spans to the tabs, lines and UTF-16 offsets of the API.

use std::cell::OnceCell;

use super::{Details, Diagnostic, Note, Severity};
use crate::backend::emit::PrintedCode;
use crate::project::{Project, Sources};
use crate::source::{SourceDiagnostic, Span, Utf16Index};

pub struct PositionMapper<'a> {
    pub project: &'a Project,
    pub sources: Sources<'a>,
    indices: Vec<OnceCell<Utf16Index>>,
}

impl<'a> PositionMapper<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self {
            project,
            sources: Sources::new(project),
            indices: project.passes.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    fn get_utf16_index(&self, tab: usize) -> &Utf16Index {
        self.indices[tab].get_or_init(|| Utf16Index::new(self.sources.tabs[tab].text))
    }

    /// Converts an editor's `utf16_offset` in `tab` to a byte offset in the project's sources.
    pub fn get_byte_offset(&self, tab: usize, utf16_offset: u32) -> Option<u32> {
        let tab_span = self.sources.tabs.get(tab)?.span();
        Some(tab_span.start.saturating_add(self.get_utf16_index(tab).to_byte(utf16_offset)).min(tab_span.end))
    }

    /// Returns the tab index of `span`, and its UTF-16 start and end offsets.
    pub fn get_utf16_range(&self, span: Span) -> Option<[u32; 3]> {
        let tab = self.sources.find_tab(span.start)?;
        let tab_span = self.sources.tabs[tab].span();
        let [from, to] = [span.start, span.end.min(tab_span.end)]
            .map(|offset| self.get_utf16_index(tab).to_utf16(offset - tab_span.start));
        Some([tab as u32, from, to])
    }

    /// Resolves the location of `diagnostic`. One without a span is located at the start of `fallback_tab`.
    pub fn resolve_diagnostic(&self, diagnostic: SourceDiagnostic, fallback_tab: usize) -> Diagnostic {
        let [tab, from, to] = self.get_utf16_range(diagnostic.span).unwrap_or([fallback_tab as u32, 0, 0]);
        let source = self.sources.tabs[tab as usize];
        let line_starts = source.collect_line_starts();
        let line = line_starts.partition_point(|&start| start <= diagnostic.span.start).max(1);
        let column = 1 + from - self.get_utf16_index(tab as usize).to_utf16(line_starts[line - 1] - source.base);
        let severity = if diagnostic.is_error { Severity::Error } else { Severity::Warning };
        let pass = self.project.passes[tab as usize].title().into();
        let insertion_offset =
            diagnostic.insertion_offset.map(|offset| if offset == diagnostic.span.start { from } else { to });
        Diagnostic {
            severity,
            code: diagnostic.code,
            target: None,
            message: diagnostic.message,
            pass,
            tab,
            line: line as u32,
            column,
            from,
            to,
            insertion_offset,
        }
    }

    pub fn create_details(&self, printed: &PrintedCode) -> Details {
        let output = Utf16Index::new(&printed.text);
        let mut map = Vec::with_capacity(20 * printed.map.len());
        for mapping in &printed.map {
            if let Some([tab, from, to]) = self.get_utf16_range(mapping.span) {
                let numbers = [output.to_utf16(mapping.start), output.to_utf16(mapping.end), tab, from, to];
                map.extend_from_slice(numbers.map(u32::to_le_bytes).as_flattened());
            }
        }
        let mut notes = printed.notes.clone();
        notes.sort_unstable();
        notes.dedup();
        let create_note = |(span, text): (Span, &str)| {
            self.get_utf16_range(span).map(|[tab, from, to]| Note { tab, from, to, text: text.into() })
        };
        Details { map, notes: notes.into_iter().filter_map(create_note).collect() }
    }
}
