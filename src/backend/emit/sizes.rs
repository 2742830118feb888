//! Size expressions as text. They are part of a type's name, so they are neither wrapped nor source-mapped.

use super::Precedence;
use super::c_like::needs_parentheses;
use crate::ir::*;

#[derive(Clone, Copy, PartialEq)]
pub enum SizeSyntax {
    Wgsl,
    /// Integer arithmetic only, in which the conversions are implicit.
    Hlsl,
    Python,
}

/// Formats `size`, or the literal `value` if `size` is `None`.
pub fn format_size(module: &Module, size: Option<SizeId>, value: u32, syntax: SizeSyntax) -> String {
    let Some(size) = size else { return value.to_string() };
    let (text, precedence) = format_size_expr(module, size, syntax);
    // In a WGSL template list, `>>` would close the list and a bitwise operator is not allowed bare.
    let is_parenthesized =
        syntax == SizeSyntax::Wgsl && matches!(precedence, Precedence::Binary(op) if op.is_shift() || op.is_bitwise());
    if is_parenthesized { format!("({text})") } else { text }
}

/// Formats the outermost dimension of `array`.
pub fn format_array_size(module: &Module, array: ArrayId, syntax: SizeSyntax) -> String {
    format_size(module, module.get_array_size(Type::Array(array)), module[array].length, syntax)
}

fn format_size_expr(module: &Module, size: SizeId, syntax: SizeSyntax) -> (String, Precedence) {
    let SizeExpr { kind, scalar } = module[size];
    let text = match kind {
        SizeKind::Literal(bits) if scalar == Scalar::Float => format!("{:?}", f32::from_bits(bits)),
        SizeKind::Literal(bits) if scalar == Scalar::Uint && syntax == SizeSyntax::Wgsl => format!("{bits}u"),
        SizeKind::Literal(bits) => bits.to_string(),
        SizeKind::Constant(var) => module[module[var].name].into(),
        SizeKind::Component(var, index) => {
            format!("{}.{}", &module[module[var].name], char::from(b"xyzw"[usize::from(index)]))
        }
        SizeKind::Convert(operand) if syntax == SizeSyntax::Hlsl => return format_size_expr(module, operand, syntax),
        SizeKind::Convert(operand) => {
            let name = match scalar {
                Scalar::Int => "i32",
                Scalar::Uint => "u32",
                _ => "f32",
            };
            format!("{name}({})", format_size_expr(module, operand, syntax).0)
        }
        SizeKind::Binary(op, left, right) => {
            let format_operand = |operand: SizeId, is_right: bool| {
                let (text, precedence) = format_size_expr(module, operand, syntax);
                let is_signed_shift_count = op.is_shift()
                    && is_right
                    && module[operand].scalar == Scalar::Int
                    && module[operand].get_literal().is_none();
                match () {
                    () if is_signed_shift_count && syntax == SizeSyntax::Wgsl => format!("u32({text})"),
                    () if needs_parentheses(op, precedence, is_right) => format!("({text})"),
                    () => text,
                }
            };
            let is_floor_division = op == BinaryOp::Div && scalar.is_integer() && syntax == SizeSyntax::Python;
            let symbol = if is_floor_division { "//" } else { op.symbol() };
            return (
                format!("{} {symbol} {}", format_operand(left, false), format_operand(right, true)),
                Precedence::Binary(op),
            );
        }
    };
    (text, Precedence::Primary)
}
