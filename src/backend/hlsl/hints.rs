//! Selects loop and branch attributes, each only where the compiler can honor it.

use super::{BranchHint, Dialect, LoopHint};
use crate::ir::*;

/// FXC's limit for unrolling.
const MAX_UNROLLED_ITERATIONS: f64 = 1024.0;

pub fn select_attribute(module: &Module, stmt: &Stmt, dialect: Dialect) -> &'static str {
    // FXC allows derivatives only in control flow that is uniform across a quad.
    let must_flatten = || !dialect.is_model_6() && uses_derivatives(module, stmt);
    match (&stmt.kind, dialect.options.loops, dialect.options.branches) {
        (StmtKind::Loop(_), LoopHint::Loop, _)
            if !(must_flatten() || dialect.is_model_3() && has_dynamic_index(module, stmt)) =>
        {
            "[loop] "
        }
        (StmtKind::Loop(loop_node), LoopHint::Unroll, _)
            if CountedLoop::analyze(module, loop_node)
                .is_some_and(|count| count.is_exact && count.iteration_count <= MAX_UNROLLED_ITERATIONS) =>
        {
            "[unroll] "
        }
        (StmtKind::If(..), _, BranchHint::Branch) if !must_flatten() => "[branch] ",
        (StmtKind::If(..), _, BranchHint::Flatten) => "[flatten] ",
        _ => "",
    }
}

fn contains_expr(module: &Module, stmt: &Stmt, test: impl Fn(ExprKind) -> bool) -> bool {
    let mut has_match = false;
    module.visit_stmt(stmt, &mut |expr| has_match |= test(module[expr].kind));
    has_match
}

fn uses_derivatives(module: &Module, stmt: &Stmt) -> bool {
    contains_expr(module, stmt, |kind| match kind {
        ExprKind::Builtin(builtin, _) => builtin.uses_derivatives(),
        ExprKind::Call(callee, _) => module[callee].effects.uses_derivatives,
        _ => false,
    })
}

/// Shader model 3 must unroll a loop to resolve dynamic indices.
fn has_dynamic_index(module: &Module, stmt: &Stmt) -> bool {
    contains_expr(module, stmt, |kind| matches!(kind, ExprKind::Index(_, index) if !module[index].is_constant()))
}

/// The iteration count of a loop like `for (float i = a; i < b; i += c)`, ignoring early exits.
pub struct CountedLoop {
    pub counter: VarId,
    pub iteration_count: f64,
    /// False if the initial value is unknown and assumed to be zero, or if the body also writes the counter.
    pub is_exact: bool,
}

impl CountedLoop {
    pub fn analyze(module: &Module, loop_node: &Loop) -> Option<Self> {
        let evaluate_number = |expr| Some(module.evaluate(expr)?[0].as_f64());
        let mut condition = loop_node.condition?;
        while let ExprKind::Binary(BinaryOp::And, first, _) = module[condition].kind {
            condition = first;
        }
        let ExprKind::Binary(test, tested, limit) = module[condition].kind else { return None };
        let ExprKind::Var(counter) = module[tested].kind else { return None };
        let is_counter = |target: ExprId| module[target].kind == ExprKind::Var(counter);
        let (op, step) =
            loop_node.update.stmts.iter().flat_map(Stmt::exprs).find_map(|expr| match module[expr].kind {
                ExprKind::Step { op, target, .. } if is_counter(target) => Some((op, 1.0)),
                ExprKind::Assign(Some(op), target, increment) if is_counter(target) => {
                    Some((op, evaluate_number(increment)?))
                }
                _ => None,
            })?;
        let start = loop_node.init.stmts.iter().find_map(|stmt| match stmt.kind {
            StmtKind::Declare(var, value) if var == counter => value.map_or(Some(0.0), evaluate_number),
            _ => None,
        });
        let distance = match (op, test) {
            (BinaryOp::Add, BinaryOp::Lt | BinaryOp::Le) => evaluate_number(limit)? - start.unwrap_or(0.0),
            (BinaryOp::Sub, BinaryOp::Gt | BinaryOp::Ge) => start.unwrap_or(0.0) - evaluate_number(limit)?,
            _ => return None,
        };
        let mut is_exact = start.is_some();
        loop_node.body.visit(&mut |stmt| {
            stmt.exprs().for_each(|expr| module.for_each_written_var(expr, &mut |var| is_exact &= var != counter));
        });
        let steps = distance / step;
        let iteration_count =
            if matches!(test, BinaryOp::Le | BinaryOp::Ge) { steps.floor() + 1.0 } else { steps.ceil() };
        (step > 0.0).then_some(Self { counter, iteration_count, is_exact })
    }
}
