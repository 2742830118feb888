//! Appends output to a single string. A line is laid out again only if it exceeds the maximum width.

use serde::{Deserialize, Serialize};

use super::comments::CommentStyle;
use super::wrap::{self, BreakPoint};
use crate::ir::Trivia;
use crate::source::Span;

pub(super) const INDENT: &str = "    ";

/// A printer's output text, with its source map and notes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PrintedCode {
    pub text: String,
    /// Enclosing nodes precede nested ones. Empty unless a source map was requested.
    pub map: Vec<Mapping>,
    /// Explanations of where and why the output differs from the source.
    #[serde(skip)]
    pub notes: Vec<(Span, &'static str)>,
}

/// Maps a byte range of the output to its source span.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Mapping {
    pub start: u32,
    pub end: u32,
    pub span: Span,
}

impl PrintedCode {
    /// Appends `other`, offsetting its mappings.
    pub fn append(&mut self, other: PrintedCode) {
        let shift = self.text.len() as u32;
        self.text.push_str(&other.text);
        self.map.extend(other.map.iter().map(|old| Mapping { start: old.start + shift, end: old.end + shift, ..*old }));
        self.notes.extend(other.notes);
    }
}

impl From<String> for PrintedCode {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

pub struct Writer<'m> {
    pub(super) text: String,
    pub(super) indent: usize,
    pub(super) line_start: usize,
    /// The break points of the current line.
    breaks: Vec<BreakPoint>,
    delimiter_depth: u16,
    /// The number of extra indentation levels for a statement's continuation lines.
    continuation_indent: usize,
    /// Ascending offsets into `text`. Mappings hold indices into this list, so line wrapping only updates the list.
    mapped_offsets: Vec<u32>,
    map: Option<Vec<Mapping>>,
    notes: Vec<(Span, &'static str)>,
    pub(super) trivia: &'m [Trivia],
    pub(super) style: CommentStyle,
    /// Whether a blank line precedes the next line. It is dropped at the start and end of a block.
    pub(super) has_pending_blank_line: bool,
    /// Whether a second blank line is pending too.
    has_second_blank_line: bool,
    pub(super) is_at_block_start: bool,
}

impl<'m> Writer<'m> {
    pub fn new(trivia: &'m [Trivia], style: CommentStyle, with_map: bool) -> Self {
        Self {
            text: String::with_capacity(4096),
            indent: 0,
            line_start: 0,
            breaks: Vec::new(),
            delimiter_depth: 0,
            continuation_indent: 1,
            mapped_offsets: Vec::new(),
            map: with_map.then(Vec::new),
            notes: Vec::new(),
            trivia,
            style,
            has_pending_blank_line: false,
            has_second_blank_line: false,
            is_at_block_start: true,
        }
    }

    #[inline]
    pub fn write_str(&mut self, text: &str) {
        self.text.push_str(text);
    }

    #[inline]
    pub fn write_char(&mut self, character: char) {
        self.text.push(character);
    }

    /// Returns the buffer, for functions that write to a `String`. They must only append to the current line.
    pub fn text_mut(&mut self) -> &mut String {
        &mut self.text
    }

    pub fn write_display(&mut self, value: impl std::fmt::Display) {
        use std::fmt::Write;
        write!(self.text, "{value}").expect("writing to a String cannot fail");
    }

    pub fn start_line(&mut self) {
        let has_second_line = std::mem::take(&mut self.has_second_blank_line);
        if std::mem::take(&mut self.has_pending_blank_line) && !self.is_at_block_start {
            self.text.push_str(if has_second_line { "\n\n" } else { "\n" });
        }
        self.is_at_block_start = false;
        self.write_indent(self.indent);
    }

    pub(super) fn write_indent(&mut self, levels: usize) {
        self.line_start = self.text.len();
        // Indentation is capped so that the output size stays linear in the input size.
        // Python needs every level, and allows 100.
        let max_levels = if self.style == CommentStyle::Hash { 110 } else { 32 };
        (0..levels.min(max_levels)).for_each(|_| self.text.push_str(INDENT));
    }

    pub fn end_line(&mut self) {
        self.wrap_line();
        self.text.push('\n');
    }

    /// Writes `text` as a complete, indented line.
    pub fn write_line(&mut self, text: &str) {
        self.start_line();
        self.write_str(text);
        self.end_line();
    }

    /// Requests a blank line before the next line.
    pub fn request_blank_line(&mut self) {
        self.has_pending_blank_line = true;
    }

    /// Requests two blank lines, as around a Python definition.
    pub fn request_two_blank_lines(&mut self) {
        (self.has_pending_blank_line, self.has_second_blank_line) = (true, true);
    }

    pub fn column(&self) -> usize {
        self.text.len() - self.line_start
    }

    pub fn indent(&mut self) {
        self.indent += 1;
        self.is_at_block_start = true;
    }

    pub fn dedent(&mut self) {
        self.indent -= 1;
        self.has_pending_blank_line = false;
    }

    /// Writes an opening `delimiter`. Break points inside delimiters rank after those outside.
    pub fn open_delimiter(&mut self, delimiter: char) {
        self.text.push(delimiter);
        self.delimiter_depth += 1;
    }

    pub fn close_delimiter(&mut self, delimiter: char) {
        self.text.push(delimiter);
        self.delimiter_depth -= 1;
    }

    pub fn delimiter_depth(&self) -> u16 {
        self.delimiter_depth
    }

    /// Writes a space at which a long line may break. The lowest `precedence` (0 to 15) breaks first.
    #[inline]
    pub fn write_soft_space(&mut self, precedence: u8) {
        self.breaks.push(BreakPoint {
            offset: self.text.len(),
            rank: u32::from(self.delimiter_depth) << 4 | u32::from(precedence),
        });
        self.text.push(' ');
    }

    /// Continues the statement on a new line, preserving the source's line break before the span `next`.
    pub fn continue_line(&mut self, next: Span) {
        self.end_line_within_statement(next, self.indent + self.continuation_indent);
        self.write_indent(self.indent + self.continuation_indent);
    }

    /// Starts the hanging indent for an element of a list whose closing delimiter is on its own line.
    pub fn begin_hanging_indent(&mut self) {
        self.continuation_indent += 1;
    }

    pub fn end_hanging_indent(&mut self) {
        self.continuation_indent -= 1;
    }

    /// Starts the line for the closing delimiter of the list at `list_span`.
    pub fn start_closing_line(&mut self, list_span: Span) {
        self.end_line_within_statement(
            Span { start: list_span.end, ..list_span },
            self.indent + self.continuation_indent,
        );
        self.write_indent(self.indent + self.continuation_indent - 1);
    }

    /// Estimates whether the code at `span` fits on the current line, assuming that it grows by 25% in the output.
    pub fn fits_on_line(&self, span: Span) -> bool {
        self.text.len() - self.line_start + (span.end - span.start) as usize * 5 / 4 <= wrap::MAX_LINE_WIDTH
    }

    pub(super) fn wrap_line(&mut self) {
        if self.text.len() - self.line_start > wrap::MAX_LINE_WIDTH && !self.breaks.is_empty() {
            wrap::wrap_last_line(&mut self.text, self.line_start, &self.breaks, &mut self.mapped_offsets);
        }
        self.breaks.clear();
    }

    /// Begins a source map entry for `span`. Pass the result to `end_mapping` after writing the code.
    #[inline]
    pub fn begin_mapping(&mut self, span: Span) -> Option<usize> {
        let map = self.map.as_mut().filter(|_| !span.is_none())?;
        map.push(Mapping { start: self.mapped_offsets.len() as u32, end: 0, span });
        self.mapped_offsets.push(self.text.len() as u32);
        Some(map.len() - 1)
    }

    #[inline]
    pub fn end_mapping(&mut self, mapping_index: Option<usize>) {
        if let (Some(index), Some(map)) = (mapping_index, &mut self.map) {
            map[index].end = self.mapped_offsets.len() as u32;
            self.mapped_offsets.push(self.text.len() as u32);
        }
    }

    pub fn add_note(&mut self, span: Span, reason: &'static str) {
        if self.map.is_some() && !span.is_none() {
            self.notes.push((span, reason));
        }
    }

    pub fn finish(self) -> PrintedCode {
        let mut map = self.map.unwrap_or_default();
        for mapping in &mut map {
            (mapping.start, mapping.end) =
                (self.mapped_offsets[mapping.start as usize], self.mapped_offsets[mapping.end as usize]);
        }
        PrintedCode { text: self.text, map, notes: self.notes }
    }
}
