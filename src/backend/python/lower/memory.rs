//! Lowers each store to a buffer or shared variable to a simple assignment, which is emitted as a call to `store`.
//!
//! ```text
//! counts[i] += 2;          counts[i] = counts[i] + 2;
//! discard; hits[i] = 1;    discarded = true; if (!discarded) hits[i] = 1;
//! ```

use super::{create_if_stmt, expand_store};
use crate::backend::python::merge::Program;
use crate::backend::python::stage::is_in_memory;
use crate::ir::*;
use crate::source::{Span, Stage as Kind};

pub fn simplify_stores(module: &mut Module, program: &Program) {
    // Discarded pixels keep executing, as do the helper invocations that complete a quad.
    let has_helper_invocations = program.stages().any(|(entry, stage)| {
        let needs_helpers = entry.discards || module[entry.main].effects.uses_derivatives;
        stage.interface.stage == Kind::Fragment && stage.has_written_resources() && needs_helpers
    });
    module.rewrite_bodies(|module, _, body| {
        body.rewrite(&mut |block| {
            for mut stmt in std::mem::take(&mut block.stmts) {
                // The runtime's memory is sequentially consistent.
                if let StmtKind::Expr(expr) = stmt.kind
                    && matches!(module[expr].kind, ExprKind::Builtin(builtin, _) if builtin.is_fence())
                {
                    continue;
                }
                let writes_memory = simplify_store(module, &mut stmt, &mut block.stmts);
                if writes_memory && has_helper_invocations {
                    stmt = guard_against_discard(module, stmt, program.discarded, &mut block.stmts);
                }
                block.stmts.push(stmt);
            }
        });
    });
    if has_helper_invocations {
        module.analyze_effects().expect("the frontend rejects recursion");
        module.refresh_traits();
    }
}

/// Expands `stmt` if it is a store to memory. Returns whether it writes memory.
fn simplify_store(module: &mut Module, stmt: &mut Stmt, before: &mut Vec<Stmt>) -> bool {
    let (StmtKind::Expr(expr) | StmtKind::Declare(_, Some(expr))) = stmt.kind else { return false };
    match module[expr].kind {
        ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } if is_in_memory(module, target) => {
            if let ExprKind::Assign(_, _, value) = module[expr].kind
                && module[value].has_any_trait(Traits::EFFECTS)
            {
                before.push(module.move_to_temporary(value, "result", stmt.span));
            }
            if let Some((target, value)) = expand_store(module, stmt) {
                *stmt = module.build_assignment(target, value, stmt.span);
            }
            true
        }
        ExprKind::Builtin(builtin, _) => builtin == Builtin::Store || builtin.is_atomic(),
        _ => false,
    }
}

fn guard_against_discard(module: &mut Module, mut stmt: Stmt, discarded: VarId, before: &mut Vec<Stmt>) -> Stmt {
    let span = stmt.span;
    if let StmtKind::Declare(var, Some(value)) = stmt.kind {
        before.push(Stmt::new(StmtKind::Declare(var, None), Span::NONE));
        let target = module.build_var_ref(var, span);
        stmt = module.build_assignment(target, value, span);
    }
    module.add_note(
        span,
        "Helper invocations, which run only for derivatives, must not write to memory, so this store is masked.",
    );
    let is_discarded = module.build_var_ref(discarded, Span::NONE);
    create_if_stmt(module.build_negation(is_discarded), vec![stmt], Vec::new(), span)
}
