//! Parses numeric literals.

use crate::ir::Value;

/// Like `parse`, but accepts desktop GLSL and HLSL suffixes. Also returns a spelling that the targets accept.
pub fn parse_with_suffixes(text: &str) -> Result<(Value, String), String> {
    let lower = text.to_lowercase();
    let is_hex = lower.starts_with("0x");
    let is_float = !is_hex && lower.contains(['.', 'e', 'f', 'h']);
    let digits = lower.trim_end_matches(if is_hex { &['l'][..] } else { &['l', 'f', 'h'] });
    if is_float && lower[digits.len()..].starts_with('l') {
        let value = digits.parse().map_err(|_| format!("Invalid numeric literal `{text}`."))?;
        return Ok((Value::Double(value), digits.into()));
    }
    let spelling = match (is_float, digits.contains(['.', 'e'])) {
        (true, false) => format!("{digits}.0"),
        _ => text[..digits.len()].to_owned(),
    };
    Ok((parse(&spelling)?, spelling))
}

pub fn parse(text: &str) -> Result<Value, String> {
    let malformed = || format!("Invalid numeric literal `{text}`.");
    let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    if hex.is_none() && text.contains(['.', 'e', 'E']) {
        let digits = text.trim_suffix(['f', 'F']);
        // WebGL2 parses an out-of-range float as infinity, as Rust does.
        return digits.parse().map(Value::Float).map_err(|_| malformed());
    }
    let unsigned = hex.unwrap_or(text).strip_suffix(['u', 'U']);
    let digits = unsigned.or(hex).unwrap_or(text);
    let radix = if hex.is_some() {
        16
    } else if digits.starts_with('0') {
        8
    } else {
        10
    };
    match u32::from_str_radix(digits, radix) {
        Ok(bits) => Ok(if unsigned.is_some() { Value::Uint(bits) } else { Value::Int(bits as i32) }),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
            Err(format!("`{text}` does not fit in 32 bits. If you mean a float, write `{digits}.0`."))
        }
        Err(_) => Err(match text.strip_suffix(['f', 'F']).filter(|integer_part| integer_part.parse::<u64>().is_ok()) {
            Some(integer_part) => format!("A float literal needs a decimal point: write `{integer_part}.0`."),
            None if radix == 8 && digits.parse::<u64>().is_ok() => {
                format!("Invalid digit in octal literal `{text}`. A leading 0 makes a literal octal.")
            }
            None => malformed(),
        }),
    }
}
