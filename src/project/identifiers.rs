//! Identifiers in source text.

pub(crate) fn is_identifier_char(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|character: char| !character.is_ascii_digit()) && text.chars().all(is_identifier_char)
}

/// Replaces every occurrence of the whole identifier `old` in `code` with `new`.
pub(crate) fn rename_identifier(code: &str, old: &str, new: &str) -> String {
    let rename = |piece: &str| match piece.strip_prefix(old) {
        Some(rest) if !rest.starts_with(is_identifier_char) => format!("{new}{rest}"),
        _ => piece.to_owned(),
    };
    code.split_inclusive(|character| !is_identifier_char(character)).map(rename).collect()
}
