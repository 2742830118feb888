//! Legalizes loops and switches for HLSL, mainly for FXC.

use crate::ir::*;
use crate::source::Span;
use crate::transform::{hoist_extra_initializers, inline_loop_update, rewrite_loops};

pub fn legalize_control_flow(module: &mut Module) {
    rewrite_loops(module, |module, loop_node, before| {
        let has_simple_update = loop_node.update.stmts.iter().all(|stmt| matches!(stmt.kind, StmtKind::Expr(_)));
        // A `for` header without a condition does not help readability.
        let is_unconditional =
            loop_node.condition.is_none() && loop_node.repeat_if.is_none() && !loop_node.body.contains_continue();
        if !has_simple_update || is_unconditional || (loop_node.repeat_if.is_some() && !loop_node.update.is_empty()) {
            inline_loop_update(module, loop_node, before);
        }
        hoist_extra_initializers(module, loop_node, before);
    });
    module.rewrite_bodies(|module, _, body| body.rewrite(&mut |block| lower_continue_in_switches(module, block)));
}

/// ```text
/// switch (n) { case 0: continue; }        bool skips = false; switch (n) { case 0: skips = true; break; } if (skips) continue;
/// ```
fn lower_continue_in_switches(module: &mut Module, block: &mut Block) {
    let needs_flag = |stmt: &Stmt| {
        matches!(stmt.kind, StmtKind::Switch(..)) && stmt.blocks().into_iter().any(Block::contains_continue)
    };
    if !block.stmts.iter().any(needs_flag) {
        return;
    }
    for mut stmt in std::mem::take(&mut block.stmts) {
        if !needs_flag(&stmt) {
            block.stmts.push(stmt);
            continue;
        }
        let (span, flag) = (Span::NONE, module.add_temporary("skips_round", Type::BOOL));
        stmt.blocks_mut().into_iter().for_each(|case| replace_continue_with_flag(module, case, flag));
        let continue_block = Block { is_inline: true, ..Block::from_stmts(vec![Stmt::new(StmtKind::Continue, span)]) };
        let test = StmtKind::If(module.build_var_ref(flag, span), continue_block, Block::default());
        block.stmts.extend([Stmt::new(StmtKind::Declare(flag, None), span), stmt, Stmt::new(test, span)]);
    }
}

fn replace_continue_with_flag(module: &mut Module, block: &mut Block, flag: VarId) {
    for stmt in block.stmts.iter_mut().filter(|stmt| !matches!(stmt.kind, StmtKind::Loop(_))) {
        stmt.blocks_mut().into_iter().for_each(|inner| replace_continue_with_flag(module, inner, flag));
    }
    if let Some(Stmt { span, .. }) = block.stmts.pop_if(|last| matches!(last.kind, StmtKind::Continue)) {
        module
            .add_note(span, "FXC rejects `continue` inside a `switch`, so a flag defers it until after the `switch`.");
        let (target, true_literal) = (module.build_var_ref(flag, span), module.build_literal(Value::Bool(true), span));
        block.stmts.extend([module.build_assignment(target, true_literal, span), Stmt::new(StmtKind::Break, span)]);
    }
}
