//! Removes each memory barrier without synchronization (a fence) that cannot affect the result.
//!
//! An invocation observes the order of another's stores only through a control barrier or an atomic. Control barriers
//! take over the work of fences, so a fence remains only in a shader with atomics, and only away from a barrier.
//!
//! ```text
//! memoryBarrierShared(); barrier();                        barrier();
//! data[i] = x; memoryBarrier(); atomicAdd(done, 1u);       unchanged
//! ```

use crate::ir::*;

fn get_builtin(module: &Module, stmt: &Stmt) -> Option<Builtin> {
    let StmtKind::Expr(expr) = stmt.kind else { return None };
    if let ExprKind::Builtin(builtin, _) = module[expr].kind { Some(builtin) } else { None }
}

fn is_fence(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Builtin(builtin, _) if builtin.is_fence())
}

pub fn remove_redundant_fences(module: &mut Module) {
    if !module.exprs.iter().any(is_fence) {
        return;
    }
    module.rewrite_bodies(|module, _, body| body.rewrite(&mut |block| remove_fences_beside_barriers(module, block)));
    let (mut has_shared_atomics, mut has_resource_atomics) = (false, false);
    for expr in module.collect_used_exprs() {
        if let ExprKind::Builtin(builtin, args) = module[expr].kind
            && builtin.is_atomic()
        {
            let is_shared =
                module.find_root_variable(module[args][0]).is_some_and(|var| module[var].storage == Storage::Shared);
            *(if is_shared { &mut has_shared_atomics } else { &mut has_resource_atomics }) = true;
        }
    }
    let uses_shared_memory =
        module.items.iter().any(|item| matches!(*item, Item::Var(var) if module[var].storage == Storage::Shared));
    module.rewrite_where(
        |_, expr| is_fence(expr),
        |module, fence| {
            let Expr { kind: ExprKind::Builtin(builtin, args), span, .. } = module[fence] else { return };
            if builtin == Builtin::DeviceFence && has_resource_atomics {
                return;
            }
            if uses_shared_memory && (has_shared_atomics || has_resource_atomics) {
                module.set_expr_kind(fence, ExprKind::Builtin(Builtin::SharedFence, args));
            } else {
                module.add_note(
                    span,
                    "Without atomics, only an execution barrier can order memory accesses, so this fence is merged into it.",
                );
                module.set_expr_kind(fence, ExprKind::Literal(Value::Bool(false), None));
            }
        },
    );
}

fn remove_fences_beside_barriers(module: &mut Module, block: &mut Block) {
    let builtins: Vec<_> = block.stmts.iter().map(|stmt| get_builtin(module, stmt)).collect();
    let is_barrier_or_fence =
        |builtin: &Option<Builtin>| builtin.is_some_and(|it| it.is_fence() || it == Builtin::Barrier);
    let runs = builtins.chunk_by(|first, second| is_barrier_or_fence(first) && is_barrier_or_fence(second));
    let mut is_redundant = runs.flat_map(|run| {
        let has_barrier = run.contains(&Some(Builtin::Barrier));
        run.iter().map(move |builtin| has_barrier && builtin.is_some_and(Builtin::is_fence))
    });
    for fence in block.stmts.extract_if(.., |_| is_redundant.next() == Some(true)) {
        module.add_note(fence.span, "The adjacent barrier orders this memory too.");
    }
}
