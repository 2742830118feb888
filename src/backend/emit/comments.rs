//! Interleaves the source's comments and blank lines with the output, by source offset.
//!
//! A comment must remain a comment in every target, whatever its content. All comment sanitizing is in this file.

use super::Writer;
use crate::ir::Trivia;
use crate::source::Span;

#[derive(Clone, Copy, PartialEq)]
pub enum CommentStyle {
    /// `//` and `/* */`.
    Slashes,
    Hash,
}

/// Whether `character` terminates a line in any target.
fn is_line_terminator(character: char) -> bool {
    matches!(character, '\n' | '\x0B' | '\x0C' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Whether `character` is a control character, or a bidirectional control that could disguise a comment as code.
fn is_unsafe(character: char) -> bool {
    (character.is_control() && character != '\t')
        || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

fn is_region_marker(line: &str) -> bool {
    let text = line.trim_start_matches(|character: char| character.is_whitespace() || is_unsafe(character));
    text.starts_with("region") || text.starts_with("endregion")
}

impl<'m> Writer<'m> {
    fn next_trivia_if(&mut self, predicate: impl FnOnce(&Trivia) -> bool) -> Option<&'m Trivia> {
        let (next, rest) = self.trivia.split_first().filter(|(next, _)| predicate(next))?;
        self.trivia = rest;
        Some(next)
    }

    /// Writes the comments that start before `offset`, each on its own line.
    pub fn write_comments_before(&mut self, offset: u32) {
        while let Some(trivia) = self.next_trivia_if(|next| next.span.start < offset) {
            if trivia.comment.is_some() {
                self.start_line();
                self.write_comment(trivia, self.indent);
                self.write_char('\n');
            } else {
                self.request_blank_line();
            }
        }
    }

    /// Like `write_comments_before`, but includes the trailing comments of the code that ends at `offset`.
    pub fn write_trailing_comments_as_lines(&mut self, offset: u32) {
        let last_trivia =
            self.trivia.iter().take_while(|next| next.preceding_code_end.unwrap_or(next.span.end) <= offset).last();
        self.write_comments_before(last_trivia.map_or(0, |last| last.span.end));
    }

    /// Whether an unwritten comment starts before `offset`.
    pub fn has_comments_before(&self, offset: u32) -> bool {
        self.trivia.iter().take_while(|next| next.span.start < offset).any(|next| next.comment.is_some())
    }

    /// Ends the line for the code up to the source `offset`, writing the comments inside and directly after that code.
    pub fn end_line_at(&mut self, offset: u32) {
        self.end_line_with_comments(self.indent, |next| next.preceding_code_end.unwrap_or(next.span.end) <= offset);
    }

    pub(super) fn end_line_within_statement(&mut self, next_code: Span, indent_level: usize) {
        self.end_line_with_comments(indent_level, |next| next.span.start < next_code.start);
    }

    fn end_line_with_comments(&mut self, indent_level: usize, predicate: impl Fn(&Trivia) -> bool) {
        self.wrap_line();
        let mut is_line_open = true;
        while let Some(trivia) = self.next_trivia_if(&predicate) {
            if trivia.comment.is_none() {
                continue;
            }
            if is_line_open && trivia.preceding_code_end.is_some() {
                self.write_str(if self.style == CommentStyle::Hash { "  " } else { " " });
            } else {
                self.write_char('\n');
                self.write_indent(indent_level);
            }
            is_line_open = self.write_comment(trivia, indent_level);
        }
        self.write_char('\n');
    }

    /// Writes a comment at the current column. Returns whether more text may follow on its last line.
    fn write_comment(&mut self, trivia: &Trivia, indent_level: usize) -> bool {
        let text = trivia.comment.as_deref().unwrap_or_default();
        // WGSL's block comments nest, and HLSL joins a line that ends in a backslash to the next.
        let as_block = trivia.is_block
            && self.style == CommentStyle::Slashes
            && !(text.contains("/*") || text.ends_with('/') || text.contains("*\\") || text.contains("*??/"));
        let mapping = self.begin_mapping(trivia.span);
        let text = if trivia.is_block && !as_block { text.trim_matches('\n') } else { text };
        // Fast path: most comments are one line of printable ASCII and need no search for special characters.
        let is_printable_ascii = text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        for (index, line) in
            text.splitn(if is_printable_ascii { 1 } else { usize::MAX }, is_line_terminator).enumerate()
        {
            if index > 0 {
                self.text.truncate(self.text.trim_end_matches([' ', '\t']).len());
                self.write_char('\n');
                self.write_indent(indent_level);
            }
            match (as_block, self.style) {
                (true, _) => self.write_str(if index == 0 { "/*" } else { "" }),
                (false, CommentStyle::Slashes) => self.write_str("//"),
                // Editors fold `# region`, which must hide only generated code.
                (false, CommentStyle::Hash) if is_region_marker(line) => self.write_str("##"),
                (false, CommentStyle::Hash) => self.write_str("#"),
            }
            let line =
                if !is_printable_ascii && line.contains(is_unsafe) { &line.replace(is_unsafe, " ") } else { line };
            self.write_str(if as_block { line } else { line.trim_end() });
            if !as_block
                && self.style == CommentStyle::Slashes
                && (self.text.ends_with('\\') || self.text.ends_with("??/"))
            {
                self.write_str(" //");
            }
        }
        if as_block {
            self.write_str("*/");
        }
        self.end_mapping(mapping);
        as_block
    }
}
