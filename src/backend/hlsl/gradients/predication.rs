//! Makes every pixel run all iterations of a counted loop. A flag replaces each jump, and FXC flattens its tests.
//!
//! ```text
//! for (int i = 0; i < 8; i++) {        bool is_active = true;
//!     if (done) break;                 for (int i = 0; i < 8; i++) {
//!     sample();                            if (is_active) { if (done) is_active = false; if (is_active) sample(); }
//! }                                    }
//! ```

use crate::ir::analysis::uniformity::{Jumps, Uniformity};
use crate::ir::*;
use crate::source::Span;

/// Each jump nests the rest of the body one level deeper.
const MAX_JUMP_COUNT: usize = 12;

/// The test of a counter against a uniform limit, which ends the loop even when no jump does.
#[derive(Clone, Copy)]
pub struct CounterTest {
    pub test: ExprId,
    pub limit: ExprId,
}

fn split_conjunction(module: &Module, expr: ExprId, terms: &mut Vec<ExprId>) {
    match module[expr].kind {
        ExprKind::Binary(BinaryOp::And, left, right) => {
            split_conjunction(module, left, terms);
            split_conjunction(module, right, terms);
        }
        _ => terms.push(expr),
    }
}

/// Returns `None` if the loop cannot be predicated: its header must have no observable effect after a jump.
pub fn find_counter_test(module: &Module, uniformity: &Uniformity, loop_node: &Loop) -> Option<CounterTest> {
    let mut terms = Vec::new();
    split_conjunction(module, loop_node.condition.filter(|_| loop_node.repeat_if.is_none())?, &mut terms);
    let is_declared_in_header =
        |var: VarId| loop_node.init.stmts.iter().any(|stmt| matches!(stmt.kind, StmtKind::Declare(it, _) if it == var));
    let written_in_body =
        Vec::from_iter(loop_node.body.stmts.iter().flat_map(|stmt| module.collect_written_vars(stmt)));
    let is_independent = |expr: ExprId| {
        let mut writes_only_counters = true;
        module.for_each_written_var(expr, &mut |var| writes_only_counters &= is_declared_in_header(var));
        writes_only_counters
            && !module[expr].has_any_trait(Traits::CALLS | Traits::SAMPLES)
            && !uniformity.is_varying(module, expr)
            && !module.accesses_any_var(expr, &written_in_body)
    };
    let is_counter = |expr: ExprId| {
        module.any_subexpr(
            expr,
            &mut |inner| matches!(module[inner].kind, ExprKind::Var(var) if is_declared_in_header(var)),
        )
    };
    let counter_test = terms.iter().find_map(|&test| match module[test].kind {
        ExprKind::Binary(BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge, left, right)
            if is_independent(test) && is_counter(left) != is_counter(right) =>
        {
            Some(CounterTest { test, limit: if is_counter(left) { right } else { left } })
        }
        _ => None,
    })?;
    let advances = !loop_node.update.is_empty() || module[counter_test.test].has_any_trait(Traits::EFFECTS);
    let is_update_independent =
        loop_node.update.stmts.iter().all(|stmt| matches!(stmt.kind, StmtKind::Expr(expr) if is_independent(expr)));
    // The other terms move into the body, after the counter's.
    let can_reorder = terms.len() == 1 || terms.iter().all(|&term| !module[term].has_any_trait(Traits::EFFECTS));
    let jump_count = count_jumps(module, uniformity, &loop_node.body)? + terms.len() - 1;
    (advances && is_update_independent && can_reorder && jump_count <= MAX_JUMP_COUNT).then_some(counter_test)
}

/// Returns `None` if a jump exits through an inner loop or switch.
fn count_jumps(module: &Module, uniformity: &Uniformity, block: &Block) -> Option<usize> {
    let count_in = |stmt: &Stmt| match stmt.kind {
        StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => Some(1),
        StmtKind::Loop(_) | StmtKind::Switch(..) => uniformity.find_jumps(module, stmt, true).is_empty().then_some(0),
        _ => stmt.blocks().into_iter().map(|inner| count_jumps(module, uniformity, inner)).sum(),
    };
    block.stmts.iter().map(count_in).sum()
}

/// Returns the statements that must precede the loop, and those that must follow it.
pub fn predicate_loop(
    module: &mut Module,
    uniformity: &Uniformity,
    loop_node: &mut Loop,
    test: ExprId,
    result_type: Type,
) -> [Vec<Stmt>; 2] {
    module.add_note(
        module[test].span,
        "FXC rejects derivatives in a loop with a non-uniform exit, so the remaining iterations are \
         predicated on a flag.",
    );
    let mut terms = Vec::new();
    loop_node
        .condition
        .replace(test)
        .into_iter()
        .for_each(|condition| split_conjunction(module, condition, &mut terms));
    let exits: Vec<_> =
        terms.into_iter().filter(|&term| term != test).map(|term| module.build_break_unless(term)).collect();
    loop_node.body.stmts.splice(..0, exits);

    let jumps = Jumps::from_iter(loop_node.body.stmts.iter().map(|stmt| uniformity.find_jumps(module, stmt, true)));
    let mut add_flag =
        |kinds: Jumps, name: &str| jumps.intersects(kinds).then(|| module.add_temporary(name, Type::BOOL));
    let flags = Flags {
        is_active: add_flag(Jumps::BREAK | Jumps::RETURN, "is_active"),
        is_iteration_active: add_flag(Jumps::CONTINUE, "is_iteration_active"),
        has_returned: add_flag(Jumps::RETURN, "has_returned"),
        result: (jumps.contains(Jumps::RETURN) && result_type != Type::Void)
            .then(|| module.add_temporary("result", result_type)),
    };
    flags.replace_jumps(module, &mut loop_node.body);

    let declare_true = |module: &mut Module, flag: VarId| {
        Stmt::new(StmtKind::Declare(flag, Some(module.build_literal(Value::Bool(true), Span::NONE))), Span::NONE)
    };
    let mut body = std::mem::take(&mut loop_node.body.stmts);
    body.splice(..0, flags.is_iteration_active.map(|flag| declare_true(module, flag)));
    loop_node.body.stmts = match flags.is_active {
        Some(flag) => vec![build_guard(module, flag, body)],
        None => body,
    };
    loop_node.body.is_inline = false;

    let zeroed = flags
        .has_returned
        .into_iter()
        .chain(flags.result)
        .map(|var| Stmt::new(StmtKind::Declare(var, None), Span::NONE));
    let before = flags.is_active.map(|flag| declare_true(module, flag)).into_iter().chain(zeroed).collect();
    let after = flags.has_returned.map(|flag| {
        let result = flags.result.map(|result| module.build_var_ref(result, Span::NONE));
        build_guard(module, flag, vec![Stmt::new(StmtKind::Return(result), Span::NONE)])
    });
    [before, Vec::from_iter(after)]
}

fn build_guard(module: &mut Module, flag: VarId, stmts: Vec<Stmt>) -> Stmt {
    Stmt::new(
        StmtKind::If(module.build_var_ref(flag, Span::NONE), Block::from_stmts(stmts), Block::default()),
        Span::NONE,
    )
}

/// Each exists only if a jump needs it.
struct Flags {
    is_active: Option<VarId>,
    is_iteration_active: Option<VarId>,
    has_returned: Option<VarId>,
    result: Option<VarId>,
}

impl Flags {
    /// Returns whether `block` contained a jump.
    fn replace_jumps(&self, module: &mut Module, block: &mut Block) -> bool {
        let mut remaining = std::mem::take(&mut block.stmts).into_iter();
        while let Some(mut stmt) = remaining.next() {
            match stmt.kind {
                StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => {
                    block.stmts.extend(self.build_stores(module, &stmt));
                    return true;
                }
                StmtKind::Loop(_) | StmtKind::Switch(..) => block.stmts.push(stmt),
                _ => {
                    let mut has_jump = false;
                    stmt.blocks_mut().into_iter().for_each(|inner| has_jump |= self.replace_jumps(module, inner));
                    block.stmts.push(stmt);
                    if has_jump {
                        let mut rest = Block::from_stmts(remaining.collect());
                        self.replace_jumps(module, &mut rest);
                        let flag = self.is_iteration_active.or(self.is_active).filter(|_| !rest.is_empty());
                        block.stmts.extend(flag.map(|flag| build_guard(module, flag, rest.stmts)));
                        return true;
                    }
                }
            }
        }
        false
    }

    fn build_stores(&self, module: &mut Module, jump: &Stmt) -> Vec<Stmt> {
        let (mut values, span) = (Vec::new(), jump.span);
        if let StmtKind::Return(value) = jump.kind {
            values.extend(self.result.zip(value));
            values.extend(self.has_returned.map(|flag| (flag, module.build_literal(Value::Bool(true), span))));
        }
        let is_active = self.is_active.filter(|_| !matches!(jump.kind, StmtKind::Continue));
        let cleared = is_active.into_iter().chain(self.is_iteration_active);
        values.extend(cleared.map(|flag| (flag, module.build_literal(Value::Bool(false), span))));
        let store = |(var, value)| {
            let target = module.build_var_ref(var, span);
            module.build_assignment(target, value, span)
        };
        values.into_iter().map(store).collect()
    }
}
