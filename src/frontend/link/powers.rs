//! Expands `pow` with a small constant integer exponent as FXC does, which defines it for a negative base.
//!
//! ```text
//! pow(x, 3)            x * x * x
//! pow(a - b, 5)        pow5(a - b)
//! pow(x, 64)           pow(abs(x), 64.0)
//! ```

use crate::ir::*;
use crate::source::Span;
use crate::transform::call_polyfill;

/// Up to this exponent, a simple base is multiplied inline.
const MAX_INLINE_EXPONENT: u32 = 3;

pub fn expand_integer_powers(module: &mut Module) {
    let is_runtime_power =
        |_: &Module, expr: &Expr| matches!(expr.kind, ExprKind::Builtin(Builtin::Pow, _)) && !expr.is_constant();
    module.rewrite_where(is_runtime_power, |module, expr| {
        let (Expr { ty, span, .. }, operands) = (module[expr], module.collect_operands(expr));
        let Some(exponents) = module.evaluate(operands[1]) else { return };
        let exponent = exponents[0].as_f32();
        let magnitude = exponent.abs() as u32;
        if exponents.iter().all(|other| *other == exponents[0])
            && exponent.fract() == 0.0
            && is_expanded_by_fxc(magnitude, ty.width())
        {
            module.add_note(span, "FXC expands a small integer power to multiplications, which allow a negative base.");
            expand_power(module, expr, operands[0], magnitude);
            if exponent < 0.0 {
                let one = module.build_literal(Value::Float(1.0), span);
                module.wrap_expr(expr, |module, power| module.build_binary(BinaryOp::Div, one, power, ty));
            }
        } else if exponents.iter().all(|exponent| exponent.as_f32() % 2.0 == 0.0) {
            module.wrap_expr(operands[0], |module, base| module.build_builtin_call(Builtin::Abs, &[base], ty, span));
        }
    });
}

/// FXC's limit is the cost of the alternative: one `log` and one `exp` for each component, and one multiplication.
fn is_expanded_by_fxc(exponent: u32, component_count: u8) -> bool {
    exponent == 0 || exponent.ilog2() + exponent.count_ones() - 1 <= 2 * u32::from(component_count) + 1
}

fn expand_power(module: &mut Module, expr: ExprId, base: ExprId, exponent: u32) {
    let Expr { ty, span, .. } = module[expr];
    let expanded = if exponent == 0 {
        let one = module.build_constant(ty, &vec![Value::Float(1.0); ty.width().into()], span);
        module.add_expr(ExprKind::Comma(base, one), ty, span)
    } else if exponent == 1 || (exponent <= MAX_INLINE_EXPONENT && module.is_simple(base)) {
        let factors: Vec<_> = (0..exponent).map(|_| module.duplicate_expr(base)).collect();
        multiply_factors(module, &factors)
    } else {
        let build_body =
            |module: &mut Module, params: &[ExprId]| build_square_and_multiply(module, params[0], exponent);
        return call_polyfill(module, expr, &format!("pow{exponent}"), &[base], ["x"].into_iter(), build_body);
    };
    module.replace_expr(expr, expanded);
}

fn multiply_factors(module: &mut Module, factors: &[ExprId]) -> ExprId {
    let ty = module[factors[0]].ty;
    factors[1..].iter().fold(factors[0], |product, &factor| module.build_binary(BinaryOp::Mul, product, factor, ty))
}

fn build_square_and_multiply(module: &mut Module, base: ExprId, exponent: u32) -> Vec<Stmt> {
    let (mut stmts, mut factors, mut square) = (Vec::new(), Vec::new(), base);
    for bit in 0..=exponent.ilog2() {
        if bit > 0 {
            let halves = [(); 2].map(|()| module.duplicate_expr(square));
            square = multiply_factors(module, &halves);
            if 1 << bit != exponent {
                stmts.push(module.move_to_temporary(square, &format!("x{}", 1 << bit), Span::NONE));
            }
        }
        factors.extend((exponent >> bit & 1 == 1).then_some(square));
    }
    stmts.push(Stmt::new(StmtKind::Return(Some(multiply_factors(module, &factors))), Span::NONE));
    stmts
}
