//! Interval arithmetic on expressions, for the analyses of trip counts and of integer overflow.

use crate::ir::*;

/// Inclusive bounds on every component of a value. A bool is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    /// A compiler that inlines every call knows the exact value.
    pub is_constant: bool,
}

impl Interval {
    pub const UNKNOWN: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);

    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high, is_constant: false }
    }

    pub const fn constant(value: f64) -> Self {
        Self { low: value, high: value, is_constant: true }
    }

    pub fn union(self, other: Self) -> Self {
        let is_constant = self.is_constant && other.is_constant;
        Self { low: self.low.min(other.low), high: self.high.max(other.high), is_constant }
    }

    pub fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }

    pub fn is_true(self) -> bool {
        self.low == 1.0
    }

    pub fn is_false(self) -> bool {
        self.high == 0.0
    }

    /// `function` must not decrease.
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self { low: function(self.low), high: function(self.high), ..self }
    }

    /// `function` must be monotonic in each argument.
    fn combine(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let corners = [self.low, self.high].map(|left| [other.low, other.high].map(|right| function(left, right)));
        let corners = corners.as_flattened();
        if corners.iter().any(|corner| corner.is_nan()) {
            return Self::UNKNOWN;
        }
        let hull = corners.iter().map(|&corner| Self::constant(corner)).reduce(Self::union).unwrap_or(Self::UNKNOWN);
        Self { is_constant: self.is_constant && other.is_constant, ..hull }
    }
}

/// The values of variables and calls.
pub trait Environment {
    fn load(&mut self, var: VarId) -> Interval;

    fn store(&mut self, _target: ExprId, _value: Interval) {}

    /// For a function, or a built-in with side effects.
    fn call(&mut self, _call: ExprId, _arguments: &[Interval]) -> Interval {
        Interval::UNKNOWN
    }

    /// May inspect or replace the result of each expression.
    fn adjust(&mut self, _expr: ExprId, value: Interval) -> Interval {
        value
    }
}

/// Both operands of `&&`, `||` and `?:` are evaluated, so side effects must have been hoisted out of them.
pub fn evaluate(module: &Module, expr: ExprId, environment: &mut impl Environment) -> Interval {
    let Expr { kind, ty, .. } = module[expr];
    if let Some(value) = evaluate_constant(module, expr) {
        return value;
    }
    let operands: smallvec::SmallVec<_, 4> =
        module.collect_operands(expr).into_iter().map(|operand| evaluate(module, operand, environment)).collect();
    let value = match kind {
        ExprKind::Var(var) => environment.load(var),
        ExprKind::Unary(UnaryOp::Negate, _) => apply_binary(BinaryOp::Sub, Interval::constant(0.0), operands[0], ty),
        ExprKind::Unary(UnaryOp::Not, _) => apply_binary(BinaryOp::Sub, Interval::constant(1.0), operands[0], ty),
        ExprKind::Binary(op, ..) | ExprKind::Assign(Some(op), ..) => apply_binary(op, operands[0], operands[1], ty),
        ExprKind::Step { op, .. } => apply_binary(op, operands[0], Interval::constant(1.0), ty),
        ExprKind::Assign(None, ..) | ExprKind::Comma(..) => operands[1],
        ExprKind::Swizzle(..) | ExprKind::Field(..) => operands[0],
        ExprKind::Index(..) => {
            Interval { is_constant: operands[0].is_constant && operands[1].is_constant, ..operands[0] }
        }
        ExprKind::Ternary(..) => {
            let arms = operands[1].union(operands[2]);
            Interval { is_constant: arms.is_constant && operands[0].is_constant, ..arms }
        }
        ExprKind::Construct(_) => {
            let hull = operands.iter().copied().reduce(Interval::union).unwrap_or(Interval::constant(0.0));
            match ty.scalar() {
                _ if ty.is_matrix() => hull.union(Interval::new(0.0, 1.0)),
                Some(Scalar::Bool) => Interval::new(0.0, 1.0),
                Some(Scalar::Int | Scalar::Uint) => hull.map(f64::trunc),
                _ => hull,
            }
        }
        ExprKind::Builtin(builtin, _) if builtin != Builtin::Modf && !builtin.has_memory_effects() => {
            apply_builtin(builtin, &operands)
        }
        ExprKind::Builtin(..) | ExprKind::Call(..) => environment.call(expr, &operands),
        ExprKind::Literal(..) | ExprKind::Unary(UnaryOp::Complement, _) => Interval::UNKNOWN,
    };
    let value = environment.adjust(expr, value);
    if let ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } = kind {
        environment.store(target, value);
    }
    if matches!(kind, ExprKind::Step { postfix: true, .. }) { operands[0] } else { value }
}

fn evaluate_constant(module: &Module, expr: ExprId) -> Option<Interval> {
    /// A larger table is not worth a copy at each use.
    const MAX_SCALAR_COUNT: usize = 256;
    if !module[expr].is_constant() {
        return None;
    }
    let values = (module.scalar_count(module[expr].ty) <= MAX_SCALAR_COUNT).then(|| module.evaluate(expr)).flatten();
    let hull = values.iter().flatten().map(|value| Interval::constant(value.as_f64())).reduce(Interval::union);
    Some(hull.filter(|hull| !hull.low.is_nan()).unwrap_or(Interval::UNKNOWN))
}

fn apply_binary(op: BinaryOp, left: Interval, right: Interval, ty: Type) -> Interval {
    let is_constant = left.is_constant && right.is_constant;
    let compare =
        |test: fn(f64, f64) -> bool| left.combine(right, |left, right| f64::from(u8::from(test(left, right))));
    let excludes_zero = right.low > 0.0 || right.high < 0.0;
    let is_valid_shift = right.high < 32.0;
    let shift = Interval { low: right.low.max(0.0), ..right }.map(f64::exp2);
    let result = match op {
        BinaryOp::Add => left.combine(right, |left, right| left + right),
        BinaryOp::Sub => left.combine(right, |left, right| left - right),
        BinaryOp::Mul => left.combine(right, |left, right| left * right),
        BinaryOp::Div if excludes_zero && ty.is_integer() => left.combine(right, |left, right| (left / right).trunc()),
        BinaryOp::Div if excludes_zero => left.combine(right, |left, right| left / right),
        BinaryOp::Div if ty.is_integer() => Interval::new(-left.magnitude(), left.magnitude()),
        BinaryOp::Rem if ty.is_integer() => {
            let limit = left.magnitude().min(right.magnitude() - 1.0).max(0.0);
            Interval::new(if left.low < 0.0 { -limit } else { 0.0 }, limit)
        }
        BinaryOp::Shl if is_valid_shift => left.combine(shift, |left, factor| left * factor),
        BinaryOp::Shr if is_valid_shift => left.combine(shift, |left, divisor| (left / divisor).floor()),
        BinaryOp::Shr => left.union(Interval::new(0.0, 0.0)),
        BinaryOp::BitAnd if left.low >= 0.0 || right.low >= 0.0 => {
            let masks = [left, right].into_iter().filter(|operand| operand.low >= 0.0);
            Interval::new(0.0, masks.map(|mask| mask.high).fold(f64::INFINITY, f64::min))
        }
        BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => {
            let hull = left.union(right);
            let power = (hull.high + 1.0).max(-hull.low).log2().ceil().exp2();
            Interval::new(if hull.low < 0.0 { -power } else { 0.0 }, power - 1.0)
        }
        BinaryOp::Lt => compare(|left, right| left < right),
        BinaryOp::Le => compare(|left, right| left <= right),
        BinaryOp::Gt => compare(|left, right| left > right),
        BinaryOp::Ge => compare(|left, right| left >= right),
        BinaryOp::Eq | BinaryOp::Ne if left.low == left.high && right.low == right.high => {
            compare(if op == BinaryOp::Eq { |left, right| left == right } else { |left, right| left != right })
        }
        BinaryOp::Eq | BinaryOp::Ne => Interval::new(0.0, 1.0),
        BinaryOp::And | BinaryOp::Or => {
            let decides = |operand: &Interval| if op == BinaryOp::And { operand.is_false() } else { operand.is_true() };
            let [left, right] = [left, right].map(|operand| operand.map(|bound| bound.clamp(0.0, 1.0)));
            let combined = left.combine(right, if op == BinaryOp::And { f64::min } else { f64::max });
            return [left, right].into_iter().find(decides).unwrap_or(combined);
        }
        _ => return Interval::UNKNOWN,
    };
    let rounded = if ty.is_float() { result.map(|bound| f64::from(bound as f32)) } else { result };
    Interval { is_constant: is_constant && rounded != Interval::UNKNOWN, ..rounded }
}

fn apply_builtin(builtin: Builtin, operands: &[Interval]) -> Interval {
    use Builtin::*;
    let result = match (builtin, operands) {
        (Min, &[left, right]) => left.combine(right, f64::min),
        (Max, &[left, right]) => left.combine(right, f64::max),
        (Clamp, &[value, low, high]) => value.combine(low, f64::max).combine(high, f64::min),
        (Abs, &[value]) => Interval::new(value.low.max(-value.high).max(0.0), value.magnitude()),
        (Floor, &[value]) => value.map(f64::floor),
        (Ceil, &[value]) => value.map(f64::ceil),
        (Trunc, &[value]) => value.map(f64::trunc),
        (Round | RoundEven, &[value]) => value.map(f64::round_ties_even).union(value.map(f64::round)),
        (Exp2, &[value]) => value.map(f64::exp2),
        (Mod, &[_, modulus]) if modulus.low > 0.0 => Interval::new(0.0, modulus.high),
        (Select, &[if_false, if_true, _]) => if_false.union(if_true),
        (Runtime, &[value]) => value,
        (Sin | Cos | Sign, _) => Interval::new(-1.0, 1.0),
        (Fract | Saturate | Step | Smoothstep | Any | All | IsNan | IsInf, _) => Interval::new(0.0, 1.0),
        _ => return Interval::UNKNOWN,
    };
    Interval { is_constant: operands.iter().all(|operand| operand.is_constant), ..result }
}
