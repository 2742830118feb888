//! Lowers the stores that WGSL does not support: to a multi-component swizzle, and to a parameter.

use smallvec::SmallVec;

use crate::ir::*;
use crate::source::Span;

/// ```text
/// c.rgb = v;         c = vec4(v, c.a);
/// p.xz *= m;         vec2 p_xz = p.xz * m; p.x = p_xz.x; p.z = p_xz.y;
/// ```
pub fn split_swizzle_stores(module: &mut Module) {
    let is_swizzle_store = |module: &Module, kind: ExprKind| matches!(kind, ExprKind::Assign(_, target, _) if matches!(module[target], Expr { kind: ExprKind::Swizzle(..), ty: Type::Vector(..), .. }));
    if !module.exprs.iter().any(|expr| is_swizzle_store(module, expr.kind)) {
        return;
    }
    module.rewrite_bodies(|module, _, body| {
        body.rewrite(&mut |block| {
            let mut stmts = std::mem::take(&mut block.stmts).into_iter().peekable();
            while let Some(stmt) = stmts.next() {
                match stmt.kind {
                    StmtKind::Expr(expr) if is_swizzle_store(module, module[expr].kind) => {
                        match stmts.peek().and_then(|next| merge_swizzle_stores(module, expr, next, stmt.span)) {
                            Some(merged) => block.stmts.extend(stmts.next().and(Some(merged))),
                            None => split_swizzle_store(module, expr, stmt.span, &mut block.stmts),
                        }
                    }
                    _ => block.stmts.push(stmt),
                }
            }
        });
    });
}

/// ```text
/// c.rgb = v; c.a = 1.;        c = vec4(v, 1.);
/// ```
fn merge_swizzle_stores(module: &mut Module, store: ExprId, next: &Stmt, span: Span) -> Option<Stmt> {
    let StmtKind::Expr(next_store) = next.kind else { return None };
    let destructure_store = |store: ExprId| {
        let ExprKind::Assign(None, target, value) = module[store].kind else { return None };
        let ExprKind::Swizzle(vector, swizzle) = module[target].kind else { return None };
        Some((vector, swizzle, value))
    };
    let ((vector, head, first), (next_vector, tail, second)) =
        (destructure_store(store)?, destructure_store(next_store)?);
    let covers_vector = head.components().iter().chain(tail.components()).copied().eq(0..module[vector].ty.width());
    if !covers_vector || !module.is_same_lvalue(vector, next_vector) || !module[second].is_constant() {
        return None;
    }
    let merged = module.build_constructor(module[vector].ty, &[first, second], span);
    Some(module.build_assignment(vector, merged, span.to(next.span)))
}

fn split_swizzle_store(module: &mut Module, store: ExprId, span: Span, out: &mut Vec<Stmt>) {
    let ExprKind::Assign(op, target, mut value) = module[store].kind else { return };
    let Expr { kind: ExprKind::Swizzle(vector, swizzle), ty, span: target_span, .. } = module[target] else { return };
    let (components, vector_type) = (swizzle.components(), module[vector].ty);
    let is_contiguous = components.array_windows().all(|&[component, next]| component + 1 == next);
    if is_contiguous && ty == vector_type {
        module.set_expr_kind(store, ExprKind::Assign(op, vector, value));
        return out.push(Stmt::new(StmtKind::Expr(store), span));
    }
    module.add_note(target_span, "WGSL cannot assign to a multi-component swizzle, so the assignment is rewritten.");
    let build_swizzle = |module: &mut Module, from: ExprId, components: &[u8], is_rgba| {
        let copy = module.duplicate_expr(from);
        module.build_swizzle(copy, Swizzle::new(components, is_rgba), target_span)
    };
    if let Some(op) = op {
        value = module.build_binary(op, target, value, ty);
    }
    let is_written_by_value = |module: &Module| {
        let mut is_written = false;
        module.for_each_written_var(value, &mut |var| is_written |= module.find_root_variable(vector) == Some(var));
        is_written
    };
    let parts: SmallVec<_, 4> = match module[value].kind {
        // A constructor's arguments can be spliced directly into the new constructor.
        ExprKind::Construct(args) if module[args].len() > 1 => module.copy_args(args),
        _ => [value][..].into(),
    };
    if is_contiguous && !is_written_by_value(module) {
        let (before, after) = (
            &[0, 1, 2, 3][..components[0].into()],
            &[0, 1, 2, 3][usize::from(components[0]) + components.len()..vector_type.width().into()],
        );
        let [before, after] = [before, after]
            .map(|kept| (!kept.is_empty()).then(|| build_swizzle(module, vector, kept, swizzle.uses_rgba)));
        let all_parts: SmallVec<_, 4> = before.into_iter().chain(parts).chain(after).collect();
        let (lvalue, rebuilt) =
            (module.duplicate_expr(vector), module.build_constructor(vector_type, &all_parts, span));
        return out.push(module.build_assignment(lvalue, rebuilt, span));
    }
    if let (ExprKind::Swizzle(source, from), true) = (module[value].kind, ty == vector_type) {
        let order: SmallVec<u8, 4> = (0..vector_type.width())
            .filter_map(|component| components.iter().position(|&it| it == component))
            .map(|position| from.components()[position])
            .collect();
        let reordered = module.build_swizzle(source, Swizzle::new(&order, from.uses_rgba), module[value].span);
        return out.push(module.build_assignment(vector, reordered, span));
    }
    let reads_target = module.find_root_variable(vector).is_some_and(|var| module.accesses_any_var(value, &[var]));
    if parts.len() == components.len() && !reads_target {
        for (&component, part) in components.iter().zip(parts) {
            let lvalue = build_swizzle(module, vector, &[component], swizzle.uses_rgba);
            out.push(module.build_assignment(lvalue, part, span));
        }
        return;
    }
    if reads_target || !module.is_simple(value) {
        out.push(module.move_to_temporary(value, &module.derive_temporary_name(target), span));
    }
    for (index, &component) in (0..).zip(components) {
        let (lvalue, part) = (
            build_swizzle(module, vector, &[component], swizzle.uses_rgba),
            build_swizzle(module, value, &[index], false),
        );
        out.push(module.build_assignment(lvalue, part, span));
    }
}

/// Copies each mutated `in` parameter to a local. Returns, for each variable, whether it is mutated.
///
/// ```text
/// float f(vec2 p) { p.x += 1.; … }        float f(vec2 p_in) { vec2 p = p_in; p.x += 1.; … }
/// ```
pub fn copy_mutated_parameters(module: &mut Module) -> Vec<bool> {
    let mut mutated = module.find_mutated_vars();
    module.rewrite_bodies(|module, function, body| {
        let mut copies = Vec::new();
        for index in 0..module[function].params.len() {
            let param = module[function].params[index];
            let Var { name, ty, storage, span, .. } = module[param];
            if mutated[param.index()] && storage == Storage::Param(Direction::In) {
                module.add_note(span, "WGSL parameters are immutable, so the function modifies a local copy.");
                let name = module.intern_symbol(&format!("{}_in", module[name].trim_end_matches('_')));
                let new_param = module.add_var(name, ty, storage, Span::NONE);
                (module[function].params[index], module[param].storage) = (new_param, Storage::Local);
                copies
                    .push(Stmt::new(StmtKind::Declare(param, Some(module.build_var_ref(new_param, span))), Span::NONE));
            }
        }
        body.stmts.splice(..0, copies);
    });
    mutated.resize(module.vars.len(), false);
    mutated
}
