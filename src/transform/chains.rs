//! Splits a very long `else if` chain into shorter ones, since compilers count each branch as a nesting level.
//!
//! ```text
//! if (a) … else if (b) … else if (c) …          bool is_open = false;
//!                                               if (a) … else if (b) … else is_open = true;
//!                                               if (is_open) { is_open = false; if (c) … }
//! ```

use crate::ir::*;
use crate::source::Span;

/// WGSL allows 127 nesting levels. A block counts as two and an `else if` as one.
const MAX_NESTING_DEPTH: usize = 100;
const MIN_BRANCH_COUNT: usize = 2;

/// Splits the chains that hoisting generates from `?:`. The frontend has already split those in the source.
pub fn split_long_if_chains(module: &mut Module) {
    module.rewrite_bodies(|module, _, body| split_chains_in_block(module, body, 0));
}

/// Returns the `if` at the end of the `else` block of `stmt`.
fn get_else_if(stmt: &Stmt) -> Option<&Stmt> {
    let StmtKind::If(_, _, otherwise) = &stmt.kind else { return None };
    otherwise.stmts.last().filter(|last| matches!(last.kind, StmtKind::If(..)))
}

fn is_chain_too_long(chain: &Stmt, depth: usize) -> bool {
    let branch_count =
        std::iter::successors(get_else_if(chain), |branch| get_else_if(branch)).take(MAX_NESTING_DEPTH).count();
    branch_count > MIN_BRANCH_COUNT && depth + 2 * branch_count > MAX_NESTING_DEPTH
}

fn split_chains_in_block(module: &mut Module, block: &mut Block, depth: usize) {
    if block.stmts.iter().any(|stmt| is_chain_too_long(stmt, depth)) {
        std::mem::take(&mut block.stmts)
            .into_iter()
            .for_each(|stmt| split_if_chain(module, stmt, depth, &mut block.stmts));
    }
    for stmt in block.stmts.iter_mut().filter(|stmt| stmt.has_blocks()) {
        stmt.blocks_mut().into_iter().for_each(|inner| split_chains_in_block(module, inner, depth + 2));
    }
}

/// Appends `chain`, a statement at nesting level `depth`, to `out`, and splits it if it is a long `else if` chain.
pub fn split_if_chain(module: &mut Module, chain: Stmt, depth: usize, out: &mut Vec<Stmt>) {
    if !is_chain_too_long(&chain, depth) {
        return out.push(chain);
    }
    let branch_count = (MAX_NESTING_DEPTH.saturating_sub(depth) / 4).max(MIN_BRANCH_COUNT);
    module.add_note(
        Span { end: chain.span.start + 2, ..chain.span },
        "Compilers limit the length of an `else if` chain, so this one is split.",
    );
    let (span, flag) = (Span::NONE, module.add_temporary("is_open", Type::BOOL));
    let set_flag = |module: &mut Module, value| {
        let (target, value) = (module.build_var_ref(flag, span), module.build_literal(Value::Bool(value), span));
        module.build_assignment(target, value, span)
    };
    out.push(Stmt::new(StmtKind::Declare(flag, None), span));
    let (mut segments, mut rest) = (Vec::new(), Some(Block::from_stmts(vec![chain])));
    while let Some(mut segment) = rest.take() {
        let mut branch = &mut segment;
        for count in 1..=branch_count {
            hoist_declarations(module, branch, out);
            let Some(Stmt { kind: StmtKind::If(_, _, otherwise), .. }) = branch.stmts.last_mut() else { break };
            if count == branch_count && !otherwise.is_empty() {
                rest = Some(std::mem::replace(otherwise, Block::from_stmts(vec![set_flag(module, true)])));
            }
            branch = otherwise;
        }
        if segments.is_empty() {
            segments.append(&mut segment.stmts);
        } else {
            segment.stmts.insert(0, set_flag(module, false));
            segments.push(Stmt::new(
                StmtKind::If(module.build_var_ref(flag, span), Block::from_stmts(segment.stmts), Block::default()),
                span,
            ));
        }
    }
    out.append(&mut segments);
}

/// Moves the declarations of `block` to `out`, since later branches may use them.
fn hoist_declarations(module: &mut Module, block: &mut Block, out: &mut Vec<Stmt>) {
    block.stmts.retain_mut(|stmt| super::switches::move_declaration(module, stmt, out));
}
