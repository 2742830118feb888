//! Wraps a long line at its lowest-precedence break points.

use super::writer::INDENT;

pub const MAX_LINE_WIDTH: usize = 100;
/// Segments are split recursively at higher-ranked break points up to this depth, and beyond it at any break point.
const MAX_SPLIT_DEPTH: usize = 5;

/// A space that may become a line break. Low ranks are tried first.
#[derive(Clone, Copy)]
pub struct BreakPoint {
    pub offset: usize,
    pub rank: u32,
}

/// Wraps the line from `start` to the end of `text`, and updates the `mapped_offsets` that point into it.
pub fn wrap_last_line(text: &mut String, start: usize, breaks: &[BreakPoint], mapped_offsets: &mut [u32]) {
    let line = text.split_off(start);
    let indent_width = line.len() - line.trim_start().len();
    let mut layout = LineLayout {
        chosen_breaks: Vec::new(),
        base_indent_width: indent_width,
        line_start: start,
        line_indent_width: 0,
    };
    layout.choose_breaks(start + line.len(), breaks, 1);

    let first_offset_index = mapped_offsets.partition_point(|&mapped_offset| mapped_offset as usize <= start);
    let mut mapped_offsets = mapped_offsets[first_offset_index..].iter_mut().peekable();
    let mut segment_start = start;
    for (break_offset, indent_width) in layout.chosen_breaks.into_iter().chain([(start + line.len(), 0)]) {
        let shift = (text.len() - segment_start) as u32;
        while let Some(mapped_offset) = mapped_offsets.next_if(|mapped_offset| **mapped_offset as usize <= break_offset)
        {
            *mapped_offset += shift;
        }
        text.push_str(&line[segment_start - start..break_offset - start]);
        if indent_width > 0 {
            text.push('\n');
            text.extend(std::iter::repeat_n(' ', indent_width));
        }
        segment_start = break_offset + 1;
    }
}

struct LineLayout {
    /// The offset of each chosen break, with the indentation width of the line after it.
    chosen_breaks: Vec<(usize, usize)>,
    base_indent_width: usize,
    line_start: usize,
    line_indent_width: usize,
}

impl LineLayout {
    fn fits(&self, end: usize) -> bool {
        self.line_indent_width + end - self.line_start <= MAX_LINE_WIDTH
    }

    /// Chooses among `breaks` so that the text up to the offset `end` fits.
    fn choose_breaks(&mut self, end: usize, mut breaks: &[BreakPoint], depth: usize) {
        let Some(min_rank) = breaks.iter().map(|break_point| break_point.rank).min().filter(|_| !self.fits(end)) else {
            return;
        };
        let is_candidate = |break_point: &BreakPoint| break_point.rank == min_rank || depth >= MAX_SPLIT_DEPTH;
        let mut previous_break: Option<usize> = None;
        loop {
            let next = breaks.iter().position(is_candidate);
            let segment_end = next.map_or(end, |index| breaks[index].offset);
            if let Some(break_offset) = previous_break.filter(|_| !self.fits(segment_end)) {
                (self.line_start, self.line_indent_width) =
                    (break_offset + 1, self.base_indent_width + depth * INDENT.len());
                self.chosen_breaks.push((break_offset, self.line_indent_width));
            }
            self.choose_breaks(
                segment_end,
                &breaks[..next.unwrap_or(breaks.len())],
                depth + usize::from(previous_break.is_some()),
            );
            let Some(index) = next else { return };
            previous_break = Some(segment_end);
            breaks = &breaks[index + 1..];
        }
    }
}
