//! Inserts `#line` directives wherever the output's line numbering diverges from the source's.

use std::fmt::Write;

use crate::backend::emit::PrintedCode;
use crate::source::Span;

/// `locate` returns the file name and line number of a span.
pub fn add_line_directives(printed: &mut PrintedCode, mut locate: impl FnMut(Span) -> Option<(String, u32)>) {
    let mut text = String::with_capacity(printed.text.len() * 5 / 4);
    // For each directive, the offset of the line after it and the length of all directives so far.
    let mut shifts = Vec::new();
    let mut starts: Vec<_> = printed.map.iter().map(|mapping| (mapping.start, mapping.span)).collect();
    starts.sort_by_key(|(start, _)| *start);
    let (mut offset, mut file, mut expected) = (0, String::new(), 0);
    for line in printed.text.split_inclusive('\n') {
        // A mapping starts only at an IR node, so this offset is not inside a comment.
        let code = line.trim_start();
        let code_start = (offset + line.len() - code.len()) as u32;
        let node = starts.get(starts.partition_point(|(start, _)| *start < code_start));
        let node = node.filter(|(start, _)| *start == code_start && !code.starts_with("//") && !code.is_empty());
        if let Some((name, line_number)) = node.and_then(|&(_, span)| locate(span)) {
            if name != file {
                _ = writeln!(text, "#line {line_number} \"{}\"", name.replace(is_unsafe_in_file_name, "_"));
            } else if line_number != expected {
                _ = writeln!(text, "#line {line_number}");
            }
            (file, expected) = (name, line_number);
            shifts.push((offset as u32, (text.len() - offset) as u32));
        }
        text.push_str(line);
        (offset, expected) = (offset + line.len(), expected + 1);
    }
    let shift = |position: u32| {
        shifts[..shifts.partition_point(|(line, _)| *line <= position)].last().map_or(0, |(_, amount)| *amount)
    };
    for mapping in &mut printed.map {
        mapping.end += shift(mapping.end.saturating_sub(1).max(mapping.start));
        mapping.start += shift(mapping.start);
    }
    printed.text = text;
}

fn is_unsafe_in_file_name(character: char) -> bool {
    !character.is_ascii_alphanumeric() && !" ./-".contains(character)
}
