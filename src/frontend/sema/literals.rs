//! HLSL's literal types. An expression made only of unsuffixed literals is evaluated in 64 bits, and is narrowed
//! when it is converted to a concrete type.
//!
//! ```text
//! x / float(0xffffffff)        x / 4294967300.0        in 32 bits the literal is -1
//! floor(0.29 * 100)            28.0                    in 32 bits the product is 29
//! 2.0 * PI                     unchanged               both precisions give the same value
//! ```

use super::Checker;
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::HlslVersion;

#[derive(Clone, Copy)]
pub enum WideValue {
    Int(i64),
    Float(f64),
}

impl WideValue {
    fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    fn narrow(self, scalar: Scalar) -> Value {
        match (self, scalar) {
            (Self::Int(value), _) if scalar.is_integer() => Value::Uint(value as u32).convert(scalar),
            (Self::Float(value), Scalar::Int) => Value::Int(value as i32),
            (Self::Float(value), Scalar::Uint) => Value::Uint(value as u32),
            _ => Value::Double(self.to_f64()).convert(scalar),
        }
    }

    /// Returns `None` for a literal with a suffix.
    fn parse(text: &str) -> Option<Self> {
        let bits = match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16),
            None if text.contains(['.', 'e', 'E']) => return text.parse().ok().map(Self::Float),
            None => u64::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }),
        };
        bits.ok().map(|bits| Self::Int(bits.cast_signed()))
    }

    pub fn apply_unary(self, op: UnaryOp) -> Option<Self> {
        match (op, self) {
            (UnaryOp::Negate, Self::Int(value)) => Some(Self::Int(value.wrapping_neg())),
            (UnaryOp::Negate, Self::Float(value)) => Some(Self::Float(-value)),
            (UnaryOp::Complement, Self::Int(value)) => Some(Self::Int(!value)),
            _ => None,
        }
    }

    pub fn apply_binary(self, op: BinaryOp, right: Self) -> Option<Self> {
        if op.is_comparison() || op.is_logical() {
            let result = fold_binary(op, Value::Double(self.to_f64()), Value::Double(right.to_f64()));
            return Some(Self::Int(result.as_i64()));
        }
        let (Self::Int(left), Self::Int(right)) = (self, right) else {
            return Some(Self::Float(compute_float_arithmetic(op, self.to_f64(), right.to_f64())));
        };
        Some(Self::Int(match op {
            BinaryOp::Add => left.wrapping_add(right),
            BinaryOp::Sub => left.wrapping_sub(right),
            BinaryOp::Div => left.checked_div(right)?,
            BinaryOp::Rem => left.checked_rem(right)?,
            BinaryOp::Shl => left.wrapping_shl(right as u32),
            BinaryOp::Shr => left.wrapping_shr(right as u32),
            BinaryOp::BitAnd => left & right,
            BinaryOp::BitOr => left | right,
            BinaryOp::BitXor => left ^ right,
            _ => left.wrapping_mul(right),
        }))
    }

    fn apply_builtin(builtin: Builtin, args: &[Self]) -> Option<Self> {
        let (first, last) = (args.first()?.to_f64(), args.last()?.to_f64());
        Some(Self::Float(match builtin {
            Builtin::Sin => libm::sin(first),
            Builtin::Cos => libm::cos(first),
            Builtin::Tan => libm::tan(first),
            Builtin::Asin => libm::asin(first),
            Builtin::Acos => libm::acos(first),
            Builtin::Atan => libm::atan(first),
            Builtin::Exp => libm::exp(first),
            Builtin::Exp2 => libm::exp2(first),
            Builtin::Log => libm::log(first),
            Builtin::Log2 => libm::log2(first),
            Builtin::Pow => libm::pow(first, last),
            Builtin::Sqrt => first.sqrt(),
            Builtin::Abs => first.abs(),
            Builtin::Floor => first.floor(),
            Builtin::Ceil => first.ceil(),
            Builtin::Trunc => first.trunc(),
            Builtin::RoundEven => first.round_ties_even(),
            Builtin::Fract => first - first.floor(),
            Builtin::Min => first.min(last),
            Builtin::Max => first.max(last),
            _ => return None,
        }))
    }
}

impl Checker<'_> {
    fn follows_fxc(&self) -> bool {
        self.dialect.hlsl_version == Some(HlslVersion::Fxc)
    }

    /// Builds the node for an unsuffixed HLSL literal. Returns `None` for any other number.
    pub fn add_wide_literal(&mut self, text: Symbol, location: SourceLocation) -> Option<ExprId> {
        let wide_value = WideValue::parse(&self.module[text])?;
        let (scalar, keeps_spelling) = match wide_value {
            WideValue::Float(_) => (Scalar::Float, true),
            // FXC's integer literals have 32 bits, and a hexadecimal one with the sign bit set is unsigned.
            WideValue::Int(0x8000_0000..=0xffff_ffff) if self.follows_fxc() && self.module[text].starts_with('0') => {
                let spelling = Some(self.module.intern_symbol(&format!("{}u", &self.module[text])));
                let kind = ExprKind::Literal(wide_value.narrow(Scalar::Uint), spelling);
                return Some(self.module.add_expr(kind, Type::UINT, location.site));
            }
            WideValue::Int(value) => (Scalar::Int, u32::try_from(value).is_ok()),
        };
        let kind = ExprKind::Literal(wide_value.narrow(scalar), keeps_spelling.then_some(text));
        let literal = self.module.add_expr(kind, Type::Scalar(scalar), location.site);
        self.set_wide_value(literal, Some(wide_value));
        Some(literal)
    }

    /// The 64-bit value of `expr`, if it has a literal type.
    #[inline]
    pub fn get_wide_value(&self, expr: ExprId) -> Option<WideValue> {
        if self.dialect.rules().has_literal_types { self.wide_values.get(&expr).copied() } else { None }
    }

    /// Gives the new node `expr` a literal type, if `wide_value` is present.
    #[inline]
    pub fn set_wide_value(&mut self, expr: ExprId, wide_value: Option<WideValue>) {
        let (Some(wide_value), Type::Scalar(scalar)) = (wide_value, self.type_of(expr)) else { return };
        if scalar == Scalar::Int && self.follows_fxc() {
            self.wide_values.extend(self.module.evaluate_integer(expr).map(|value| (expr, WideValue::Int(value))));
            return;
        }
        self.fold_if_different(expr, wide_value.narrow(scalar));
        self.wide_values.extend((scalar != Scalar::Bool).then_some((expr, wide_value)));
    }

    /// An intrinsic keeps the literal type of its arguments, whose values are `args`.
    pub fn set_wide_result(&mut self, call: ExprId, args: &[WideValue]) {
        if let Expr { kind: ExprKind::Builtin(builtin, _), ty: Type::FLOAT, .. } = self.module[call] {
            self.set_wide_value(call, WideValue::apply_builtin(builtin, args));
        }
    }

    /// Removes the literal type of `expr`, which is about to be converted to `target_type`.
    #[inline]
    pub(super) fn narrow_wide_value(&mut self, expr: ExprId, target_type: Type) {
        if let (Some(wide_value), Some(scalar)) = (self.get_wide_value(expr), target_type.scalar()) {
            self.wide_values.remove(&expr);
            self.fold_if_different(expr, wide_value.narrow(scalar.widen()));
        }
    }

    /// Makes the arms of `c ? 0xffffffff : 0` unsigned, since `int` cannot hold both values.
    pub fn narrow_wide_arms(&mut self, arms: [ExprId; 2]) -> [ExprId; 2] {
        match arms.map(|arm| self.get_wide_value(arm)) {
            [Some(WideValue::Int(first @ 0..)), Some(WideValue::Int(second @ 0..))]
                if first.max(second) > i32::MAX.into() =>
            {
                arms.map(|arm| self.convert(arm, Type::UINT))
            }
            _ => arms,
        }
    }

    /// DXC gives a literal that is shifted by a `uint` that type too, so `0x80000000 >> count` shifts in zeros.
    pub fn narrow_shifted_value(&mut self, value: ExprId, count: ExprId) -> ExprId {
        let is_integer_literal = matches!(self.get_wide_value(value), Some(WideValue::Int(_)));
        let is_count_unsigned = self.type_of(count).scalar() == Some(Scalar::Uint);
        if is_integer_literal && is_count_unsigned && !self.follows_fxc() {
            self.convert(value, Type::UINT)
        } else {
            value
        }
    }

    /// Replaces `expr` with the literal `expected`, unless 32-bit evaluation gives the same value.
    fn fold_if_different(&mut self, expr: ExprId, expected: Value) {
        let Some(&[actual]) = self.module.evaluate(expr).as_deref() else { return };
        let actual = actual.convert(expected.scalar());
        let are_both_nan = actual.as_f64().is_nan() && expected.as_f64().is_nan();
        if actual != expected && !are_both_nan {
            self.module
                .add_note(self.span_of(expr), "HLSL evaluates unsuffixed literals in 64 bits, which gives this value.");
            self.module.set_expr_kind(expr, ExprKind::Literal(expected, None));
            self.module[expr].ty = Type::Scalar(expected.scalar());
        }
    }
}
