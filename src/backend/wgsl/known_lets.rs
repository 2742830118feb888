//! Keeps wgpu, and so Firefox, from faults in naga 31, which takes a `let` that holds a constant for a constant.
//! Such a `let` is written as a `var` where it would meet one.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// Sets `mutated` for each `let` that must be emitted as a `var`.
pub fn demote_constant_lets(module: &Module, mutated: &mut [bool]) {
    prevent_vector_folding(module, mutated);
    if module.items.iter().any(|item| matches!(*item, Item::Var(var) if module[var].storage == Storage::Override)) {
        prevent_override_folding(module, mutated);
    }
}

/// When naga applies a module's overrides it folds everything it can. Accessing part of a constant value then
/// leaves the function invalid, and `normalize(zero)` is an error. Only constructors and basic arithmetic may fold.
fn prevent_override_folding(module: &Module, mutated: &mut [bool]) {
    let mut values = FxHashMap::default();
    for function in module.collect_defined_functions() {
        module[function].body.visit(&mut |stmt| values.extend(get_let_binding(module, mutated, stmt)));
    }
    let mut foldable = vec![false; module.exprs.len()];
    for expr in module.collect_used_exprs() {
        let Expr { kind, ty, .. } = module[expr];
        let is_safe_to_fold = match kind {
            ExprKind::Construct(_) => true,
            ExprKind::Unary(..) | ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, ..) => {
                ty.scalar() == Some(Scalar::Float)
            }
            _ => false,
        };
        let mut is_foldable = !matches!(kind, ExprKind::Call(..));
        module.for_each_operand(kind, |operand| is_foldable &= foldable[operand.index()]);
        foldable[expr.index()] = match kind {
            _ if module[expr].is_constant() => true,
            ExprKind::Var(var) if module[var].storage == Storage::Override => true,
            ExprKind::Var(var) => {
                !mutated[var.index()] && values.get(&var).is_some_and(|value| foldable[value.index()])
            }
            _ => is_foldable && (is_safe_to_fold || !demote_referenced_lets(module, expr, &values, mutated)),
        };
    }
}

/// naga folds a vector constructor with constant arguments, and miscounts components if one is a named or zero vector.
///
/// ```text
/// let one = 1.0; vec3f(CORNER, one)        var one = 1.0; vec3f(CORNER, one)
/// ```
fn prevent_vector_folding(module: &Module, mutated: &mut [bool]) {
    let mut lets = ConstantLets { module, values: FxHashMap::default() };
    for function in module.collect_defined_functions() {
        module[function].body.visit(&mut |stmt| {
            if let Some((var, value)) =
                get_let_binding(module, mutated, stmt).filter(|&(_, value)| lets.is_constant(value))
            {
                lets.values.insert(var, lets.resolve(value));
            }
        });
    }
    if lets.values.is_empty() {
        return;
    }
    guard_divisors(&lets, mutated);
    for expr in module.exprs.iter().filter(|expr| expr.ty.is_vector() && !expr.is_constant()) {
        let ExprKind::Construct(args) = expr.kind else { continue };
        if module[args].iter().all(|&arg| lets.is_constant(arg))
            && module[args].iter().any(|&arg| lets.is_named_or_zero_vector(arg))
        {
            module[args].iter().for_each(|&arg| _ = demote_referenced_lets(module, arg, &lets.values, mutated));
        }
    }
}

/// naga rejects an integer division by a `let` that it knows to be zero, although WGSL defines the result.
fn guard_divisors(lets: &ConstantLets, mutated: &mut [bool]) {
    let module = lets.module;
    for expr in module.exprs.iter().filter(|expr| expr.ty.is_integer()) {
        if let ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor)
        | ExprKind::Assign(Some(BinaryOp::Div | BinaryOp::Rem), _, divisor) = expr.kind
            && lets.is_constant(divisor)
            && module.evaluate(lets.resolve(divisor)).is_none_or(|values| values.iter().any(|value| !value.is_true()))
        {
            demote_referenced_lets(module, divisor, &lets.values, mutated);
        }
    }
}

fn get_let_binding(module: &Module, mutated: &[bool], stmt: &Stmt) -> Option<(VarId, ExprId)> {
    let StmtKind::Declare(var, Some(value)) = stmt.kind else { return None };
    (module[var].storage == Storage::Local && !mutated[var.index()]).then_some((var, value))
}

/// Sets `mutated` for each variable in `lets` that `expr` reads. Returns whether there was one.
fn demote_referenced_lets(
    module: &Module,
    expr: ExprId,
    lets: &FxHashMap<VarId, ExprId>,
    mutated: &mut [bool],
) -> bool {
    let mut has_demoted = false;
    module.visit_expr(expr, &mut |subexpr| match module[subexpr].kind {
        ExprKind::Var(var) if lets.contains_key(&var) => (mutated[var.index()], has_demoted) = (true, true),
        _ => {}
    });
    has_demoted
}

struct ConstantLets<'m> {
    module: &'m Module,
    /// The initializer of each `let` that holds a constant.
    values: FxHashMap<VarId, ExprId>,
}

impl ConstantLets<'_> {
    fn resolve(&self, expr: ExprId) -> ExprId {
        if let ExprKind::Var(var) = self.module[expr].kind { *self.values.get(&var).unwrap_or(&expr) } else { expr }
    }

    fn is_constant(&self, expr: ExprId) -> bool {
        match self.module[expr].kind {
            _ if self.module[expr].is_constant() => true,
            ExprKind::Var(var) => self.values.contains_key(&var),
            ExprKind::Construct(args) => self.module[args].iter().all(|&arg| self.is_constant(arg)),
            _ => false,
        }
    }

    fn is_named_or_zero_vector(&self, expr: ExprId) -> bool {
        let Expr { kind, ty, .. } = self.module[self.resolve(expr)];
        ty.is_vector()
            && (matches!(kind, ExprKind::Var(_))
                || matches!(kind, ExprKind::Construct(args) if self.module[args].is_empty()))
    }
}
