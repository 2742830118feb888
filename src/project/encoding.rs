//! Decodes the bytes of a text file.

use super::ProjectError;

/// Decodes UTF-8, or UTF-16 that starts with a byte order mark.
///
/// Lossy decoding is not safe even in comments: in Shift JIS, GBK and Big5 a character may end in the byte 0x5C, which
/// would continue a `//` comment on the next line.
pub fn decode_text(bytes: &[u8]) -> Result<String, ProjectError> {
    let invalid_utf16 =
        |_| ProjectError::at_start("The file has a UTF-16 byte order mark, but is not valid UTF-16. Save it as UTF-8.");
    let text = match bytes {
        [0xFF, 0xFE, units @ ..] => String::from_utf16le(units).map_err(invalid_utf16)?,
        [0xFE, 0xFF, units @ ..] => String::from_utf16be(units).map_err(invalid_utf16)?,
        _ => match str::from_utf8(bytes) {
            Ok(text) => text.trim_prefix('\u{feff}').to_owned(),
            Err(error) => {
                let (valid, invalid) = bytes.split_at(error.valid_up_to());
                let likely_encodings = "a legacy encoding such as Windows-1252, Shift JIS or GBK";
                return Err(create_encoding_error(&String::from_utf8_lossy(valid), invalid[0], likely_encodings));
            }
        },
    };
    // A string dumped from a program may keep its terminator.
    let text = text.trim_end_matches('\0');
    match text.split_once('\0') {
        Some((valid, _)) => {
            Err(create_encoding_error(valid, 0, "UTF-16 without a byte order mark, UTF-32 or a binary format"))
        }
        None => Ok(text.to_owned()),
    }
}

fn create_encoding_error(valid_prefix: &str, byte: u8, likely_encodings: &str) -> ProjectError {
    let line = valid_prefix.matches('\n').count() as u32 + 1;
    let column = valid_prefix.rsplit('\n').next().unwrap_or_default().encode_utf16().count() as u32 + 1;
    let message = format!(
        "The file is not UTF-8 text: line {line} has the byte 0x{byte:02X} in column {column}. It may be in \
         {likely_encodings}. Save it as UTF-8."
    );
    ProjectError { message, line, column }
}
