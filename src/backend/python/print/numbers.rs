//! Python's native numbers are 64-bit floats and unbounded ints. Combined with a NumPy value they take its type, so
//! literals are left untyped. One is converted to `f32` or `i32` only if both operands are native and the result could
//! differ from GLSL's.

use super::Printer;
use crate::ir::*;

/// The value of an expression that evaluates to a native Python number.
#[derive(Clone, Copy)]
pub enum NativeNumber {
    /// With its 64-bit value, if that is known.
    Float(Option<f64>),
    /// With an upper bound on its magnitude.
    Int(f64),
    Uint,
}

pub const INT_LIMIT: f64 = i32::MAX as f64;

impl Printer<'_> {
    pub(super) fn get_native_number(&self, expr: ExprId) -> Option<NativeNumber> {
        let Expr { kind, ty, .. } = self.module[expr];
        match kind {
            _ if !ty.is_scalar() || ty == Type::BOOL => None,
            ExprKind::Literal(Value::Float(value), spelling) if value.is_finite() => {
                Some(NativeNumber::Float(self.format_float(value, spelling).parse().ok()))
            }
            ExprKind::Literal(Value::Int(value), _) => Some(NativeNumber::Int(f64::from(value).abs())),
            ExprKind::Literal(Value::Uint(_), _) => Some(NativeNumber::Uint),
            ExprKind::Var(var) => self.counter_bounds[var.index()].map(NativeNumber::Int),
            ExprKind::Unary(op, operand) => Self::apply_native_unary(op, self.get_native_number(operand)?),
            ExprKind::Binary(op, left, right) => {
                let right = self.get_native_number(right)?;
                Self::apply_native_binary(op, self.get_native_number(left)?, right)
            }
            ExprKind::Builtin(Builtin::Runtime, args) => self.get_native_number(self.module[args][0]),
            ExprKind::Builtin(Builtin::Select, args) if self.is_conditional(expr) && ty != Type::UINT => {
                let unknown =
                    if ty == Type::FLOAT { NativeNumber::Float(None) } else { NativeNumber::Int(INT_LIMIT + 1.0) };
                self.module[args][..2].iter().any(|&arm| self.get_native_number(arm).is_some()).then_some(unknown)
            }
            _ => None,
        }
    }

    /// Returns the result of `op`, or `None` if `operand` must be converted first.
    pub(super) fn apply_native_unary(op: UnaryOp, operand: NativeNumber) -> Option<NativeNumber> {
        match (op, operand) {
            (UnaryOp::Negate, NativeNumber::Float(value)) => Some(NativeNumber::Float(value.map(|value| -value))),
            (UnaryOp::Negate, NativeNumber::Int(bound)) if bound <= INT_LIMIT => Some(operand),
            _ => None,
        }
    }

    pub(super) fn apply_native_binary(op: BinaryOp, left: NativeNumber, right: NativeNumber) -> Option<NativeNumber> {
        match (op, left, right) {
            (_, NativeNumber::Float(Some(a)), NativeNumber::Float(Some(b))) => {
                let wide = compute_float_arithmetic(op, a, b);
                let narrow = compute_float_arithmetic(op, (a as f32).into(), (b as f32).into()) as f32;
                (wide as f32 == narrow && narrow.is_finite()).then_some(NativeNumber::Float(Some(wide)))
            }
            (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, NativeNumber::Int(a), NativeNumber::Int(b)) => {
                let bound = if op == BinaryOp::Mul { a * b } else { a + b };
                (bound <= INT_LIMIT).then_some(NativeNumber::Int(bound))
            }
            _ => None,
        }
    }

    /// Formats `value` as a Python float literal, preserving the source `spelling` if possible.
    fn format_float(&self, value: f32, spelling: Option<Symbol>) -> String {
        let text = spelling.map_or("", |text| self.module[text].trim_end_matches(['f', 'F']));
        if text.parse::<f64>().is_ok_and(|wide| wide as f32 == value) && !text.starts_with('-') {
            let prefix = if text.starts_with('.') { "0" } else { "" };
            let suffix = if text.ends_with('.') {
                "0"
            } else if text.contains(['.', 'e', 'E']) {
                ""
            } else {
                ".0"
            };
            return [prefix, text, suffix].concat();
        }
        format!("{value:?}").replace("NaN", "nan")
    }

    pub(super) fn emit_literal(&mut self, value: Value, spelling: Option<Symbol>) {
        let hex = spelling
            .map(|text| self.module[text].trim_end_matches(['u', 'U']))
            .filter(|text| text.contains(['x', 'X']));
        match (value, hex) {
            (Value::Bool(value), _) => self.out.write_str(if value { "True" } else { "False" }),
            (Value::Float(value), _) => self.out.write_str(&self.format_float(value, spelling)),
            (Value::Double(value), _) => self.out.write_str(&format!("f64({value:?})").replace("NaN", "nan")),
            (_, Some(hex)) if value.as_i64() >= 0 => self.out.write_str(hex),
            _ => self.out.write_display(value.as_i64()),
        }
    }
}
