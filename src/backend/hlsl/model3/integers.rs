//! Shader model 3 stores integers in floats, which are exact up to 2²⁴. Within that range, polyfills compute the
//! missing operators exactly. Code that clearly exceeds it, such as a hash, is rejected.

use crate::backend::emit::CLikeEmitter;
use crate::backend::hlsl::{Dialect, Printer};
use crate::ir::analysis::ranges::Ranges;
use crate::ir::*;
use crate::source::SourceDiagnostic;

pub(super) const MAX_EXACT_INTEGER: i64 = 1 << 24;
/// An unbounded product with a constant factor this large is assumed to rely on wrapping.
const LARGE_FACTOR: i64 = 1 << 13;

pub fn is_emulated(op: BinaryOp, ty: Type) -> bool {
    ty.is_integer() && (op.is_bitwise() || op.is_shift() || matches!(op, BinaryOp::Div | BinaryOp::Rem))
}

/// Rewrites `a &= b` to `a = a & b`, and folds emulated operators on constants. Hoisting must have removed side
/// effects from store targets.
pub fn expand_compound_stores(module: &mut Module) {
    let needs_rewrite = |_: &Module, expr: &Expr| match expr.kind {
        ExprKind::Assign(Some(op), ..) => is_emulated(op, expr.ty),
        ExprKind::Binary(op, ..) => is_emulated(op, expr.ty) && expr.is_constant(),
        ExprKind::Unary(UnaryOp::Complement, _) => true,
        _ => false,
    };
    module.rewrite_where(needs_rewrite, |module, expr| match module[expr] {
        Expr { kind: ExprKind::Assign(Some(op), target, value), ty, span, .. } => {
            let old = module.duplicate_expr(target);
            let new = module.add_expr(ExprKind::Binary(op, old, value), ty, span);
            module.set_expr_kind(expr, ExprKind::Assign(None, target, new));
        }
        node if node.is_constant() => module.fold_constant_expr(expr),
        Expr { kind: ExprKind::Unary(_, operand), ty, span, .. } if ty.scalar() == Some(Scalar::Int) => {
            let minus_one = module.build_literal(Value::Int(-1), span);
            module.set_expr_kind(expr, ExprKind::Binary(BinaryOp::Sub, minus_one, operand));
        }
        _ => {}
    });
}

/// Returns an error for the first expression whose result would be inexact.
pub fn check_integers(module: &Module, dialect: Dialect) -> Result<(), SourceDiagnostic> {
    let (ranges, mut first_error) = (Ranges::analyze(module), None);
    for &item in &module.items {
        module.visit_item(item, &mut |expr| {
            first_error = first_error.take().or_else(|| {
                Some(dialect.unsupported_error(module[expr].span, &describe_inexact_operation(module, &ranges, expr)?))
            });
        });
    }
    first_error.map_or(Ok(()), Err)
}

fn describe_inexact_operation(module: &Module, ranges: &Ranges, expr: ExprId) -> Option<String> {
    use Builtin::*;
    let Expr { kind, ty, .. } = module[expr];
    let is_unsigned = ty.scalar() == Some(Scalar::Uint);
    let magnitude = |operand| {
        let (low, high) = ranges.get_range(module, operand);
        high.max(-low)
    };
    let is_large_factor = |operand: ExprId| module[operand].is_constant() && magnitude(operand) >= LARGE_FACTOR;
    let construct = match kind {
        ExprKind::Builtin(
            builtin @ (FloatBitsToInt | FloatBitsToUint | IntBitsToFloat | UintBitsToFloat | PackSnorm | PackUnorm
            | PackHalf | UnpackSnorm | UnpackUnorm | UnpackHalf),
            _,
        ) => format!("`{}`", builtin.info().name),
        _ if !ty.is_integer() => return None,
        ExprKind::Literal(value, _) if value.as_i64().abs() > MAX_EXACT_INTEGER => {
            format!("the integer {}", value.as_i64())
        }
        ExprKind::Unary(op, _) if is_unsigned => format!("`{}` on an unsigned integer", op.symbol()),
        ExprKind::Binary(BinaryOp::Mul, a, b) | ExprKind::Assign(Some(BinaryOp::Mul), a, b)
            if magnitude(a).saturating_mul(magnitude(b)) > MAX_EXACT_INTEGER
                && (is_large_factor(a)
                    || is_large_factor(b)
                    || (is_unsigned && magnitude(a).min(magnitude(b)) > MAX_EXACT_INTEGER)) =>
        {
            "a product that may overflow".into()
        }
        // A single bit is exact at any shift.
        ExprKind::Binary(BinaryOp::Shl, value, bits)
            if magnitude(value) > 1
                && 1 << magnitude(bits).min(32) >= LARGE_FACTOR
                && magnitude(value) << magnitude(bits).min(30) > MAX_EXACT_INTEGER =>
        {
            "a `<<` that may overflow".into()
        }
        _ => return None,
    };
    Some(format!("{construct}: it represents integers as floats, which have 24 bits of precision"))
}

impl Printer<'_> {
    pub(in crate::backend::hlsl) fn emit_integer_operator(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        expr: ExprId,
    ) {
        let Expr { ty, span, .. } = self.module[expr];
        self.out
            .add_note(span, "Shader model 3 represents integers as floats, so a polyfill implements this operator.");
        let is_mask = |values: Constant| values.iter().all(|it| (it.as_i64() + 1).count_ones() == 1);
        let is_low_bit_mask = op == BinaryOp::BitAnd && self.module.evaluate(right).is_some_and(is_mask);
        let name = match is_low_bit_mask {
            true => {
                self.define_integer_polyfill("low_bits", "mask", ty, "return frac(a / (mask + 1.0)) * (mask + 1.0);")
            }
            false => self.define_operator_polyfill(op, ty),
        };
        self.write_str(&name);
        let args = [left, right];
        self.emit_list(['(', ')'], &args, span, |printer, index| {
            printer.emit_polyfill_argument(
                args[index],
                printer.module[args[index]].ty.is_scalar() && !ty.is_scalar(),
                ty,
            )
        });
    }

    fn define_operator_polyfill(&mut self, op: BinaryOp, ty: Type) -> String {
        let float_type = self.format_type(ty.with_scalar(Scalar::Float));
        let (name, body) = match op {
            // Division is inexact, so two estimates stay below the quotient and a comparison completes it.
            BinaryOp::Div => (
                "quotient",
                format!(
                    "{float_type} x = abs(a), y = abs(b), whole = floor(x / y * 0.999999);
    whole += floor((x - whole * y) / y * 0.999);
    return sign(a) * sign(b) * (whole + step(y, x - whole * y));"
                ),
            ),
            BinaryOp::Rem => {
                ("remainder", format!("return a - b * {}(a, b);", self.define_operator_polyfill(BinaryOp::Div, ty)))
            }
            BinaryOp::Shl => ("shift_left", format!("return a * round(exp2({float_type}(b)));")),
            BinaryOp::Shr => ("shift_right", format!("return floor(a * exp2(-{float_type}(b)));")),
            BinaryOp::BitOr => {
                ("bit_or", format!("return a + (b - {}(a, b));", self.define_operator_polyfill(BinaryOp::BitAnd, ty)))
            }
            BinaryOp::BitXor => {
                let and = self.define_operator_polyfill(BinaryOp::BitAnd, ty);
                ("bit_xor", format!("{float_type} both = {and}(a, b);\n    return (a - both) + (b - both);"))
            }
            // Negative operands are complemented first. Their leading one bits would cause rounding in the sum,
            // depending on the order in which the compiler adds them.
            _ => (
                "bit_and",
                format!(
                    "{float_type} a_sign = step(a, -1.0), b_sign = step(b, -1.0);
    {float_type} x = abs(a) - a_sign, y = abs(b) - b_sign, both = 0.0;
    for (float bit = 1.0; bit < 16777216.0; bit *= 2.0) {{
        both += bit * step(0.5, min(frac(x * (0.5 / bit)), frac(y * (0.5 / bit))));
    }}
    both = lerp(both, y - both, a_sign);
    return lerp(both, a - both, b_sign);"
                ),
            ),
        };
        self.define_integer_polyfill(name, "b", ty, &body)
    }

    fn define_integer_polyfill(&mut self, name: &'static str, second_param: &str, ty: Type, body: &str) -> String {
        let type_name = self.format_type(ty);
        self.define_polyfill(name, &type_name, &format!("{type_name} a, {type_name} {second_param}"), body)
    }
}
