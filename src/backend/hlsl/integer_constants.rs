//! Array sizes, workgroup sizes and case labels must be integer constant expressions in DXC, which exclude floats and
//! vectors. Any other is replaced by its value.
//!
//! ```text
//! float w[N * 2];              unchanged
//! float w[int(RADIUS)];        float w[4];
//! ```

use rustc_hash::FxHashSet;

use crate::ir::*;

pub fn fold_non_integer_constants(module: &mut Module) {
    let (mut constants, mut labels) = (FxHashSet::default(), Vec::new());
    let mut declare = |var: VarId, value: Option<ExprId>| {
        let is_constant = module[var].storage == Storage::Const;
        if is_constant && value.is_some_and(|value| is_integer_expr(module, value, &constants)) {
            constants.insert(var);
        }
    };
    for &item in &module.items {
        match item {
            Item::Var(var) => declare(var, module[var].init),
            Item::Function(function) => module[function].body.visit(&mut |stmt| match stmt.kind {
                StmtKind::Declare(var, value) => declare(var, value),
                StmtKind::Switch(..) => labels.extend(stmt.exprs().skip(1)),
                _ => {}
            }),
            _ => {}
        }
    }
    labels.retain(|&label| !is_integer_expr(module, label, &constants));
    labels.into_iter().for_each(|label| module.fold_constant_expr(label));
    module.retain_array_sizes(|module, size| is_integer_size(module, size, &constants));
    let sizes = module.interface.workgroup_size_exprs;
    let kept = sizes.map(|size| size.filter(|&size| is_integer_size(module, size, &constants)));
    if kept != sizes {
        module.interface_mut().workgroup_size_exprs = kept;
    }
}

fn is_integer_expr(module: &Module, expr: ExprId, constants: &FxHashSet<VarId>) -> bool {
    !module.any_subexpr(expr, &mut |part| {
        let is_allowed = match module[part].kind {
            ExprKind::Var(var) => constants.contains(&var),
            ExprKind::Literal(..) | ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Construct(_) => true,
            kind => matches!(kind, ExprKind::Builtin(Builtin::Min | Builtin::Max, _)),
        };
        !is_allowed || !matches!(module[part].ty, Type::INT | Type::UINT)
    })
}

fn is_integer_size(module: &Module, size: SizeId, constants: &FxHashSet<VarId>) -> bool {
    let is_integer = |operand| is_integer_size(module, operand, constants);
    module[size].scalar.is_integer()
        && match module[size].kind {
            SizeKind::Literal(_) => true,
            SizeKind::Constant(var) => constants.contains(&var),
            SizeKind::Component(..) => false,
            SizeKind::Binary(_, left, right) => is_integer(left) && is_integer(right),
            SizeKind::Convert(operand) => is_integer(operand),
        }
}
