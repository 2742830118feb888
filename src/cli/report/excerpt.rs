//! The source excerpt under a diagnostic: its lines, or a window of its first line if any line is long.

use std::ops::Range;

use codespan_reporting::files::{Error, Files, SimpleFile};

use crate::driver::Diagnostic;

const MAX_LINE_BYTES: usize = 400;
/// The maximum number of bytes shown on each side of the diagnostic's range, and of the range itself.
const WINDOW_BYTES: usize = 50;

pub struct Excerpt<'a> {
    file: SimpleFile<&'a str, String>,
    /// The diagnostic's position in the full source.
    line: usize,
    column: usize,
}

impl<'a> Excerpt<'a> {
    /// Also returns the position of the byte range `range` of `code` in the excerpt.
    pub fn new(title: &'a str, code: &str, range: Range<usize>, diagnostic: &Diagnostic) -> (Self, Range<usize>) {
        let is_line_break = |character| matches!(character, '\n' | '\r');
        let find_line_end =
            |offset: usize| code[offset..].find(is_line_break).map_or(code.len(), |length| offset + length);
        let line_start = code[..range.start].rfind(is_line_break).map_or(0, |offset| offset + 1);
        let (mut shown, mut range) = (line_start..find_line_end(range.end), range);
        let (mut prefix, mut suffix) = ("", "");
        if code[shown.clone()].lines().any(|line| line.len() > MAX_LINE_BYTES) {
            let line_end = find_line_end(range.start);
            let advance = |offset: usize| code.floor_char_boundary(line_end.min(offset + WINDOW_BYTES));
            range.end = range.end.min(advance(range.start));
            shown =
                code.ceil_char_boundary(line_start.max(range.start.saturating_sub(WINDOW_BYTES)))..advance(range.end);
            [prefix, suffix] =
                [shown.start > line_start, shown.end < line_end].map(|is_cut| if is_cut { "…" } else { "" });
        }
        let [start, end] = [range.start, range.end].map(|offset| offset - shown.start + prefix.len());
        let file = SimpleFile::new(title, [prefix, &code[shown], suffix].concat());
        (Self { file, line: diagnostic.line as usize, column: diagnostic.column as usize }, start..end)
    }
}

impl<'a> Files<'a> for Excerpt<'_> {
    type FileId = ();
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, (): ()) -> Result<&'a str, Error> {
        Ok(self.file.name())
    }

    fn source(&'a self, (): ()) -> Result<&'a str, Error> {
        Ok(self.file.source())
    }

    fn line_index(&'a self, (): (), byte_index: usize) -> Result<usize, Error> {
        self.file.line_index((), byte_index)
    }

    fn line_range(&'a self, (): (), line_index: usize) -> Result<Range<usize>, Error> {
        self.file.line_range((), line_index)
    }

    fn line_number(&'a self, (): (), line_index: usize) -> Result<usize, Error> {
        Ok(self.line + line_index)
    }

    fn column_number(&'a self, (): (), _line_index: usize, _byte_index: usize) -> Result<usize, Error> {
        Ok(self.column)
    }
}
