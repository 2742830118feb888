//! Legalizes loops for the loop headers that a target supports.

use crate::ir::*;
use crate::source::Span;

const SHORT_UPDATE_NODES: usize = 16;
const MAX_COPIED_NODES: usize = 256;

/// Calls `rewriter` on each loop, with a list for the statements to insert before it.
pub fn rewrite_loops(module: &mut Module, mut rewriter: impl FnMut(&mut Module, &mut Loop, &mut Vec<Stmt>)) {
    module.rewrite_bodies(|module, _, body| {
        body.rewrite(&mut |block| {
            let mut before = Vec::new();
            let mut inserts = Vec::new();
            for (index, stmt) in block.stmts.iter_mut().enumerate() {
                if let StmtKind::Loop(loop_stmt) = &mut stmt.kind {
                    rewriter(module, loop_stmt, &mut before);
                    inserts.extend(before.drain(..).map(|stmt| (index, stmt)));
                }
            }
            if !inserts.is_empty() {
                let mut inserts = inserts.into_iter().peekable();
                for (index, stmt) in std::mem::take(&mut block.stmts).into_iter().enumerate() {
                    block.stmts.extend(
                        std::iter::from_fn(|| inserts.next_if(|(position, _)| *position == index))
                            .map(|(_, stmt)| stmt),
                    );
                    block.stmts.push(stmt);
                }
            }
        });
    });
}

/// Moves a loop's `update` and `repeat_if` into its body.
///
/// ```text
/// for (; i < n; i++) { if (c) continue; a(); }      while (i < n) { if (c) { i++; continue; } a(); i++; }
/// do a(); while (c);                                loop { a(); if (!c) break; }
/// ```
pub fn inline_loop_update(module: &mut Module, loop_stmt: &mut Loop, before: &mut Vec<Stmt>) {
    let mut update = std::mem::take(&mut loop_stmt.update.stmts);
    let has_test = loop_stmt.repeat_if.is_some();
    update.extend(loop_stmt.repeat_if.take().map(|condition| module.build_break_unless(condition)));
    if (has_test && loop_stmt.body.contains_continue())
        || count_copied_nodes(module, &loop_stmt.body, &update) > MAX_COPIED_NODES
    {
        // A copy of that `break` could land inside a switch, and copies of a long update would take quadratic
        // space, so the update runs at the start of every iteration but the first.
        let (span, started) = (Span::NONE, module.add_temporary("has_started", Type::BOOL));
        let [false_literal, true_literal] = [false, true].map(|value| module.build_literal(Value::Bool(value), span));
        let [tested, target] = [(); 2].map(|()| module.build_var_ref(started, span));
        before.push(Stmt::new(StmtKind::Declare(started, Some(false_literal)), span));
        update.iter_mut().for_each(|stmt| stmt.span = span);
        let test = Stmt::new(StmtKind::If(tested, Block::from_stmts(update), Block::default()), span);
        let condition = loop_stmt.condition.take().map(|condition| module.build_break_unless(condition));
        loop_stmt
            .body
            .stmts
            .splice(..0, [test, module.build_assignment(target, true_literal, span)].into_iter().chain(condition));
    } else if !update.is_empty() {
        copy_before_continues(module, &mut loop_stmt.body, &update);
        append_if_reachable(&mut loop_stmt.body, update);
    }
}

/// An upper bound on the expression nodes that `copy_before_continues` would add beyond short updates.
fn count_copied_nodes(module: &Module, body: &Block, update: &[Stmt]) -> usize {
    let (mut node_count, mut continue_count) = (0, 0);
    update.iter().for_each(|stmt| module.visit_stmt(stmt, &mut |_| node_count += 1));
    if node_count > SHORT_UPDATE_NODES {
        body.visit(&mut |stmt| continue_count += usize::from(matches!(stmt.kind, StmtKind::Continue)));
    }
    continue_count.saturating_mul(node_count)
}

/// Appends `stmts` to a loop's `body`, if its end is reachable.
pub fn append_if_reachable(body: &mut Block, stmts: Vec<Stmt>) {
    if !body.always_terminates() {
        body.stmts.extend(stmts);
    }
}

fn copy_before_continues(module: &mut Module, block: &mut Block, update: &[Stmt]) {
    for stmt in block.stmts.iter_mut().filter(|stmt| !matches!(stmt.kind, StmtKind::Loop(_))) {
        stmt.blocks_mut().into_iter().for_each(|inner| copy_before_continues(module, inner, update));
    }
    if let Some(position) = block.stmts.iter().position(|stmt| matches!(stmt.kind, StmtKind::Continue)) {
        block.stmts.splice(position..position, module.duplicate_stmts(update));
    }
}

/// Moves a loop's `init` statements to `before`, except for one, which is the counter's if possible.
///
/// ```text
/// for (float i = 0., d = 1.; i < 8.; i++)        float d = 1.; for (float i = 0.; i < 8.; i++)
/// ```
pub fn hoist_extra_initializers(module: &Module, loop_stmt: &mut Loop, before: &mut Vec<Stmt>) {
    let stmts = &mut loop_stmt.init.stmts;
    let is_tested = |var| loop_stmt.condition.is_some_and(|condition| module.references_var(condition, var));
    let can_go_last = |(index, stmt): (usize, &Stmt)| {
        let (var, value) = match stmt.kind {
            StmtKind::Declare(var, value) => (Some(var), value),
            StmtKind::Expr(expr) => (None, Some(expr)),
            _ => return false,
        };
        let mut is_needed = false;
        for later in &stmts[index + 1..stmts.len().min(index + 9)] {
            module.visit_stmt(later, &mut |expr| is_needed |= Some(module[expr].kind) == var.map(ExprKind::Var));
        }
        let is_movable =
            value.is_none_or(|value| module[value].is_constant()) && !is_needed && stmts.len() <= index + 9;
        stmts.len() == 1 || (var.is_some_and(is_tested) && (is_movable || index + 1 == stmts.len()))
    };
    let has_header = !loop_stmt.update.is_empty();
    let kept = stmts.iter().enumerate().position(can_go_last).filter(|_| has_header).map(|index| stmts.remove(index));
    before.append(stmts);
    stmts.extend(kept);
}
