//! Makes WebGL2's implicit zero initialization explicit.
//!
//! ```text
//! void f(out float x) { x += 1.; }           void f(out float x) { x = 0.; x += 1.; }
//! float g() { if (c) return 1.; }            float g() { if (c) return 1.; return 0.; }
//! ```
//!
//! A `Declare` without an initializer is zero in the IR; each printer emits that itself.

use crate::ir::*;
use crate::source::Span;

pub fn zero_initialize_outputs(module: &mut Module) {
    module.rewrite_bodies(|module, function, body| {
        let span = Span::NONE;
        for param in module[function].params.clone().into_iter().rev() {
            if module.get_direction(param) == Direction::Out
                && is_assigned_before_use(module, &body.stmts, param) != Some(true)
            {
                module.add_note(
                    module[param].span,
                    "WebGL2 zero-initializes `out` parameters, and this one may be read before it is assigned.",
                );
                let (target, zero) = (module.build_var_ref(param, span), module.build_zero(module[param].ty, span));
                body.stmts.insert(0, module.build_assignment(target, zero, span));
            }
        }
        if module[function].result != Type::Void && !body.always_terminates() {
            let brace = Span { start: body.span.end.saturating_sub(1), ..body.span };
            module.add_note(brace, "In WebGL2, a function that ends without `return` returns zero.");
            let zero = module.build_zero(module[function].result, brace);
            body.stmts.push(Stmt::new(StmtKind::Return(Some(zero)), brace));
        }
    });
}

/// Adds explicit zero initializers in loops: Chromium zeroes a WGSL variable only when its declaration first runs.
pub fn zero_initialize_in_loops(module: &mut Module) {
    /// Looking further ahead for each of many declarations would take quadratic time.
    const LOOK_AHEAD: usize = 8;
    fn visit_block(module: &mut Module, block: &mut Block, in_loop: bool) {
        for index in 0..block.stmts.len() {
            if let Stmt { kind: StmtKind::Declare(var, None), span } = block.stmts[index]
                && in_loop
                && is_assigned_before_use(
                    module,
                    &block.stmts[index + 1..block.stmts.len().min(index + LOOK_AHEAD)],
                    var,
                ) != Some(true)
            {
                block.stmts[index].kind = StmtKind::Declare(var, Some(module.build_zero(module[var].ty, span)));
            }
            let in_loop = in_loop || matches!(block.stmts[index].kind, StmtKind::Loop(_));
            block.stmts[index].blocks_mut().into_iter().for_each(|inner| visit_block(module, inner, in_loop));
        }
    }
    module.rewrite_bodies(|module, _, body| visit_block(module, body, false));
}

/// Whether all of `var` is assigned before any read of it or any return, or `None` if `stmts` do none of these.
fn is_assigned_before_use(module: &Module, stmts: &[Stmt], var: VarId) -> Option<bool> {
    stmts.iter().find_map(|stmt| {
        if let StmtKind::Expr(expr) = stmt.kind
            && let ExprKind::Assign(None, target, value) = module[expr].kind
            && module[target].kind == ExprKind::Var(var)
        {
            return Some(!module.references_var(value, var));
        }
        if matches!(stmt.kind, StmtKind::Return(_)) || stmt.exprs().any(|expr| module.references_var(expr, var)) {
            return Some(false);
        }
        let inner: smallvec::SmallVec<_, 3> =
            stmt.blocks().into_iter().map(|inner| is_assigned_before_use(module, &inner.stmts, var)).collect();
        match stmt.kind {
            _ if inner.contains(&Some(false)) => Some(false),
            StmtKind::If(..) | StmtKind::Block(_) if inner.iter().all(Option::is_some) => Some(true),
            _ => None,
        }
    })
}
