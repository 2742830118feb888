//! Writes literals that are valid in both WGSL and HLSL, preserving the source spelling where possible.

use super::Writer;
use crate::ir::Value;

impl Writer<'_> {
    pub fn write_literal(&mut self, value: Value, spelling: Option<&str>) {
        let hex = spelling.filter(|text| text.starts_with("0x") || text.starts_with("0X"));
        match (value, hex) {
            (Value::Bool(value), _) => self.write_display(value),
            (Value::Float(value), _) => self.write_float(value, spelling),
            // The target's printer appends the suffix.
            (Value::Double(value), _) => self.write_display(format_args!("{value:?}")),
            (Value::Int(0..) | Value::Uint(_), Some(hex)) => self.write_str(hex.trim_end_matches(['u', 'U'])),
            _ => match spelling.filter(|text| text.len() < 10 && (!text.starts_with('0') || text.len() == 1)) {
                Some(decimal) => self.write_str(decimal.trim_end_matches(['u', 'U'])),
                None => self.write_display(value.as_i64()),
            },
        }
        if let Value::Uint(_) = value {
            self.write_char('u');
        }
    }

    fn write_float(&mut self, value: f32, spelling: Option<&str>) {
        let text = match spelling {
            // A spelling that rounds down to the largest float is out of range in WGSL.
            _ if value.abs() == f32::MAX => {
                if value < 0.0 {
                    "-3.40282346e38"
                } else {
                    "3.40282346e38"
                }
            }
            Some(text) if value != 0.0 || text.len() < 5 => text,
            _ => return self.write_display(format_args!("{value:?}")),
        };
        let (integer_part, fraction) = text.split_once('.').unwrap_or((text, ""));
        self.write_str(if integer_part.is_empty() { "0" } else { integer_part });
        if integer_part.len() < text.len() {
            self.write_str(if fraction.starts_with(|next: char| next.is_ascii_digit()) { "." } else { ".0" });
            self.write_str(fraction);
        }
        if self.text.ends_with('F') {
            self.text.pop();
            self.write_char('f');
        }
    }
}
