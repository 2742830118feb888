//! Lowers dynamically indexed stores to vector components and matrix rows: FXC requires a compile-time index.
//!
//! ```text
//! v[i] = x;        v = with_element_vec2(v, i, x);        with: return vec2(i == 0 ? x : v.x, i == 1 ? x : v.y);
//! ```

use crate::ir::*;
use crate::source::Span;
use crate::transform::call_polyfill;

/// Returns the first access in `lvalue` that indexes a vector or matrix by a non-constant.
fn find_dynamic_access(module: &Module, lvalue: ExprId) -> Option<ExprId> {
    match module[lvalue].kind {
        ExprKind::Swizzle(base, _) | ExprKind::Field(base, _) => find_dynamic_access(module, base),
        ExprKind::Index(base, index) => find_dynamic_access(module, base)
            .or_else(|| (module[base].ty.scalar().is_some() && !module[index].is_constant()).then_some(lvalue)),
        _ => None,
    }
}

pub fn is_addressable(module: &Module, lvalue: ExprId) -> bool {
    find_dynamic_access(module, lvalue).is_none()
}

fn find_dynamic_store_access(module: &Module, kind: ExprKind) -> Option<ExprId> {
    match kind {
        ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } => find_dynamic_access(module, target),
        _ => None,
    }
}

/// Hoisting must have made each such store a statement.
pub fn rewrite_indexed_stores(module: &mut Module) {
    if module.exprs.iter().any(|expr| find_dynamic_store_access(module, expr.kind).is_some()) {
        module.rewrite_bodies(|module, _, body| {
            body.rewrite(&mut |block| {
                std::mem::take(&mut block.stmts)
                    .into_iter()
                    .for_each(|stmt| rewrite_store(module, stmt, &mut block.stmts))
            });
        });
    }
}

fn rewrite_store(module: &mut Module, stmt: Stmt, out: &mut Vec<Stmt>) {
    let store = if let StmtKind::Expr(expr) = stmt.kind { Some(module[expr].kind) } else { None };
    let Some(access) = store.and_then(|kind| find_dynamic_store_access(module, kind)) else { return out.push(stmt) };
    let (ExprKind::Index(base, index), span) = (module[access].kind, stmt.span) else { return out.push(stmt) };
    module.add_note(
        module[access].span,
        "FXC rejects a dynamically indexed store here, so the whole value is rebuilt with the new component.",
    );
    let element = match store {
        Some(ExprKind::Assign(None, target, value))
            if target == access && !module[value].has_any_trait(Traits::EFFECTS) =>
        {
            value
        }
        _ => {
            let [index_copy, base_copy] = [index, base].map(|part| module.duplicate_expr(part));
            module.set_expr_kind(access, ExprKind::Index(base_copy, index_copy));
            out.push(module.move_to_temporary(access, "element", span));
            rewrite_store(module, stmt, out);
            module.duplicate_expr(access)
        }
    };
    let (ty, target) = (module[base].ty, module.duplicate_expr(base));
    let (rebuilt, name) = (module.build_zero(ty, span), format!("with_element_{}", module.mangle_type_name(ty)));
    call_polyfill(
        module,
        rebuilt,
        &name,
        &[base, index, element],
        ["whole", "index", "element"].into_iter(),
        |module, params| {
            let part = |element_index: u32| {
                let [base, index, element] = [0, 1, 2].map(|param| module.duplicate_expr(params[param]));
                let index_literal = module.build_literal(
                    Value::Uint(element_index).convert(module[index].ty.scalar().unwrap_or(Scalar::Int)),
                    Span::NONE,
                );
                let args = [
                    module.build_access(base, element_index),
                    element,
                    module.build_binary(BinaryOp::Eq, index, index_literal, Type::BOOL),
                ];
                module.build_builtin_call(Builtin::Select, &args, module[element].ty, Span::NONE)
            };
            let count = if let Type::Matrix { columns, .. } = ty { columns } else { ty.width() };
            let parts: Vec<_> = (0..count.into()).map(part).collect();
            vec![Stmt::new(StmtKind::Return(Some(module.build_constructor(ty, &parts, Span::NONE))), Span::NONE)]
        },
    );
    out.push(module.build_assignment(target, rebuilt, span));
}
