//! Source positions. All tabs share one offset space, so a span needs only a start and an end offset.

mod diagnostic;
mod language;
pub mod limits;

use serde::{Deserialize, Serialize};

pub use diagnostic::{DiagnosticCode, SourceDiagnostic};
pub use language::{Dimension, HlslVersion, Language, Stage, is_plainly_shadertoy};

/// A byte range. The default span marks synthesized code, which has no source location.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const NONE: Self = Self { start: 0, end: 0 };

    pub fn is_none(self) -> bool {
        self.end == 0
    }

    /// Returns the smallest span that covers `self` and `other`.
    pub fn to(self, other: Self) -> Self {
        match (self.is_none(), other.is_none()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self { start: self.start.min(other.start), end: self.end.max(other.end) },
        }
    }

    pub fn contains(self, offset: u32) -> bool {
        self.start <= offset && offset <= self.end && !self.is_none()
    }
}

/// The text of one tab, and the offset of its first byte.
#[derive(Clone, Copy, Debug)]
pub struct Tab<'a> {
    pub text: &'a str,
    pub base: u32,
}

impl Tab<'_> {
    pub fn span(&self) -> Span {
        Span { start: self.base, end: self.base + self.text.len() as u32 }
    }

    /// Returns the start offset of each line. A line ends with LF, CRLF or a lone CR.
    pub fn collect_line_starts(&self) -> Vec<u32> {
        let bytes = self.text.as_bytes();
        let ends_line =
            |index: &usize| bytes[*index] == b'\n' || (bytes[*index] == b'\r' && bytes.get(index + 1) != Some(&b'\n'));
        std::iter::once(self.base)
            .chain((0..bytes.len()).filter(ends_line).map(|index| self.base + index as u32 + 1))
            .collect()
    }
}

/// Converts between byte offsets and the UTF-16 offsets that editors use.
pub struct Utf16Index {
    /// The byte offset and the UTF-16 offset of the end of each non-ASCII character.
    checkpoints: Vec<(u32, u32)>,
}

impl Utf16Index {
    pub fn new(text: &str) -> Self {
        let mut checkpoints = Vec::new();
        if !text.is_ascii() {
            let mut units = 0;
            for (byte_offset, character) in text.char_indices() {
                units += character.len_utf16() as u32;
                if !character.is_ascii() {
                    checkpoints.push(((byte_offset + character.len_utf8()) as u32, units));
                }
            }
        }
        Self { checkpoints }
    }

    pub fn to_utf16(&self, byte: u32) -> u32 {
        let preceding_count = self.checkpoints.partition_point(|checkpoint| checkpoint.0 <= byte);
        self.checkpoints[..preceding_count].last().map_or(byte, |&(bytes, units)| units + (byte - bytes))
    }

    pub fn to_byte(&self, unit: u32) -> u32 {
        let preceding_count = self.checkpoints.partition_point(|checkpoint| checkpoint.1 <= unit);
        self.checkpoints[..preceding_count].last().map_or(unit, |&(bytes, units)| bytes.saturating_add(unit - units))
    }
}
