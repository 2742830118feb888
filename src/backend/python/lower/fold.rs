//! Folds operations on literals if the result is equally readable. Named constants stay, so they can be overridden.
//!
//! ```text
//! 2. * 3. + float(1)        7.0
//! 1. / 3.                   unchanged
//! sqrt(-1.)                 0.0, always: WebGL2 has its own rules for constant expressions
//! ```

use crate::ir::*;
use crate::transform;

pub fn fold_constants(module: &mut Module, folds_short_results: bool) {
    let is_operation = |_: &Module, expr: &Expr| match expr.kind {
        ExprKind::Binary(..) | ExprKind::Builtin(..) => expr.is_constant(),
        ExprKind::Construct(_) => expr.is_constant() && expr.ty.is_scalar(),
        _ => false,
    };
    module.rewrite_where(is_operation, |module, expr| {
        let operands = module
            .collect_operands(expr)
            .into_iter()
            .map(|it| is_literal_expr(module, it).then(|| module.evaluate(it))?);
        let Some(operands) = operands.collect::<Option<Vec<_>>>() else { return };
        let Some(value) = module.evaluate_node(expr, &operands) else { return };
        let is_short = match value[..] {
            [Value::Float(number)] => format!("{number:?}").len() <= 7,
            _ => value.len() == 1,
        };
        if transform::may_fold_differently(&module[expr], &operands, &value) || (folds_short_results && is_short) {
            module.fold_constant_expr(expr);
        }
    });
}

fn is_literal_expr(module: &Module, expr: ExprId) -> bool {
    match module[expr].kind {
        ExprKind::Literal(..) => true,
        ExprKind::Unary(_, inner) => is_literal_expr(module, inner),
        ExprKind::Construct(args) => module[args].iter().all(|&arg| is_literal_expr(module, arg)),
        _ => false,
    }
}
