//! Corrects the built-in variables and calls that naga 31 writes as invalid GLSL.

pub fn repair_glsl(text: String) -> String {
    drop_image_size_levels(index_sample_masks(text))
}

/// Removes the invalid level argument that naga passes to `imageSize` for a layer count. The image is always a global.
fn drop_image_size_levels(text: String) -> String {
    const CALL: &str = "imageSize(_group_";
    if !text.contains(CALL) {
        return text;
    }
    let drop_level = |(index, segment): (usize, &str)| match segment.split_once(')') {
        Some((arguments, rest)) if index > 0 => format!("{}){rest}", arguments.trim_end_matches(", 0")),
        _ => segment.to_owned(),
    };
    text.split(CALL).enumerate().map(drop_level).collect::<Vec<_>>().join(CALL)
}

/// naga writes the sample masks as `uint`, and GLSL declares them as arrays of `int`.
fn index_sample_masks(text: String) -> String {
    if !text.contains("gl_SampleMask") {
        return text;
    }
    let is_identifier = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let pieces = text.split_inclusive(|character| !is_identifier(character));
    let index_mask = |piece| match str::trim_end_matches(piece, |character| !is_identifier(character)) {
        name @ ("gl_SampleMaskIn" | "gl_SampleMask") => [name, "[0]", &piece[name.len()..]],
        _ => [piece, "", ""],
    };
    let indexed: String = pieces.flat_map(index_mask).collect();
    let convert_store = |line: &str| match line.split_once(" gl_SampleMask[0] = ") {
        Some((indent, value)) => format!("{indent} gl_SampleMask[0] = int({});\n", value.trim_end_matches(';')),
        None => format!("{line}\n"),
    };
    indexed.lines().map(convert_store).collect()
}
