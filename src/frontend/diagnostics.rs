//! Collects diagnostics and formats the text that they share.

use super::token::SourceLocation;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span, Tab, limits};

/// Parsing cannot continue from here. The error has already been reported.
pub struct ErrorReported;

pub type ParseResult<T> = Result<T, ErrorReported>;

pub struct DiagnosticSink<'a> {
    /// Sorted by base offset.
    tabs: Vec<Tab<'a>>,
    pub diagnostics: Vec<SourceDiagnostic>,
    error_count: usize,
    /// The last `#include` of a built-in header. Its tokens have no spans, so its errors are reported here.
    pub builtin_header_span: Span,
    /// The start offset of every line of every tab, computed on first use.
    line_starts: Vec<u32>,
}

impl<'a> DiagnosticSink<'a> {
    pub fn new(tabs: &[Tab<'a>]) -> Self {
        let mut tabs = tabs.to_vec();
        tabs.sort_by_key(|tab| tab.base);
        Self { tabs, diagnostics: Vec::new(), error_count: 0, builtin_header_span: Span::NONE, line_starts: Vec::new() }
    }

    pub fn error(
        &mut self,
        code: DiagnosticCode,
        location: impl Into<SourceLocation>,
        message: impl Into<String>,
    ) -> ErrorReported {
        let (SourceLocation { spelling: written, site }, mut message) = (location.into(), message.into());
        let site = if site.is_none() { self.builtin_header_span } else { site };
        let span = if written.is_none() { site } else { written };
        if !self.has_reached_error_limit()
            && !self.diagnostics.iter().any(|earlier| earlier.is_error && earlier.span == span)
        {
            if span != site && !site.is_none() {
                message += &format!(" The error is in a macro expanded on line {}.", self.get_line_number(site));
            }
            self.diagnostics.push(SourceDiagnostic::error(code, span, message));
            self.error_count += 1;
        }
        ErrorReported
    }

    /// An error that inserting a token fixes. `get_offset` selects the start or the end of the reported span.
    pub fn report_missing_token(
        &mut self,
        location: SourceLocation,
        message: String,
        get_offset: fn(Span) -> u32,
    ) -> ErrorReported {
        let index = self.diagnostics.len();
        self.error(DiagnosticCode::SyntaxError, location, message);
        if let Some(diagnostic) = self.diagnostics.get_mut(index) {
            diagnostic.insertion_offset = Some(get_offset(diagnostic.span));
        }
        ErrorReported
    }

    /// Reports an error that ends parsing.
    pub fn fatal(
        &mut self,
        code: DiagnosticCode,
        location: impl Into<SourceLocation>,
        message: impl Into<String>,
    ) -> ErrorReported {
        self.error(code, location, message);
        self.error_count = limits::ERRORS;
        ErrorReported
    }

    pub fn warn(&mut self, code: DiagnosticCode, span: Span, message: impl Into<String>) {
        if self.diagnostics.len() < 2 * limits::ERRORS {
            self.diagnostics.push(SourceDiagnostic::warning(code, span, message));
        }
    }

    /// Returns the current diagnostic and error counts, for `roll_back`.
    pub fn create_checkpoint(&self) -> (usize, usize) {
        (self.diagnostics.len(), self.error_count)
    }

    /// Discards the diagnostics reported since the checkpoint. Returns whether any of them was an error.
    pub fn roll_back(&mut self, (diagnostic_count, error_count): (usize, usize)) -> bool {
        self.diagnostics.truncate(diagnostic_count);
        std::mem::replace(&mut self.error_count, error_count) != error_count
    }

    pub fn has_errors(&self) -> bool {
        self.error_count > 0
    }

    pub fn has_reached_error_limit(&self) -> bool {
        self.error_count >= limits::ERRORS
    }

    /// Returns the 1-based line number of `span` within its tab.
    pub fn get_line_number(&mut self, span: Span) -> usize {
        if self.line_starts.is_empty() {
            self.line_starts = self.tabs.iter().flat_map(Tab::collect_line_starts).collect();
        }
        let base = self.tabs.iter().find(|tab| tab.span().contains(span.start)).map_or(0, |tab| tab.base);
        self.line_starts.partition_point(|&start| start <= span.start)
            - self.line_starts.partition_point(|&start| start < base)
    }
}

/// Returns " Did you mean `x`?" for the candidate closest to `name`, or an empty string if none is close enough.
pub fn format_suggestion<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let max_distance = (name.len() / 3).min(3);
    let distance = |candidate: &str| match candidate.eq_ignore_ascii_case(name) {
        true => 0,
        false => strsim::osa_distance(name, candidate),
    };
    let similar_candidates = candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= max_distance);
    similar_candidates
        .map(|candidate| (distance(candidate), candidate))
        .filter(|(distance, _)| *distance <= max_distance)
        .min()
        .map_or_else(String::new, |(_, nearest)| format!(" Did you mean `{nearest}`?"))
}
