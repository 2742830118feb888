//! Recognizes loops that step an `int` counter by a constant stride.

use crate::ir::*;

/// `for (int counter = start; counter < stop; counter += stride)`, where only the update writes any of the four.
#[derive(Clone, Copy)]
pub struct CountedLoop {
    pub counter: VarId,
    pub start: Option<ExprId>,
    pub stop: ExprId,
    /// The condition uses `<=` or `>=`.
    pub is_inclusive: bool,
    pub stride: i64,
}

impl CountedLoop {
    pub fn from_loop(module: &Module, loop_stmt: &Loop) -> Option<Self> {
        let ExprKind::Binary(comparison, left, stop) = module[loop_stmt.condition?].kind else { return None };
        let ExprKind::Var(counter) = module[left].kind else { return None };
        let [Stmt { kind: StmtKind::Expr(update), .. }] = loop_stmt.update.stmts[..] else { return None };
        let (op, target, amount) = match module[update].kind {
            ExprKind::Step { op, target, .. } => (op, target, 1),
            ExprKind::Assign(Some(op), target, increment)
                if matches!(module[increment].kind, ExprKind::Literal(..)) =>
            {
                (op, target, module.evaluate_integer(increment)?)
            }
            _ => return None,
        };
        let stride = match (op, comparison) {
            (BinaryOp::Add, BinaryOp::Lt | BinaryOp::Le) => amount,
            (BinaryOp::Sub, BinaryOp::Gt | BinaryOp::Ge) => -amount,
            _ => return None,
        };
        if module[counter].ty != Type::INT || module[target].kind != ExprKind::Var(counter) || amount <= 0 {
            return None;
        }
        let (mut start, mut written) = (None, Vec::new());
        let mut record_writes = |stmt: &Stmt| {
            stmt.exprs().for_each(|expr| module.for_each_written_var(expr, &mut |var| written.push(var)));
        };
        for stmt in &loop_stmt.init.stmts {
            match stmt.kind {
                StmtKind::Declare(var, value) if var == counter => start = Some(value),
                StmtKind::Declare(_, value) if value.is_none_or(|value| !module.references_var(value, counter)) => {
                    record_writes(stmt)
                }
                _ => return None,
            }
        }
        loop_stmt.body.visit(&mut record_writes);
        if written.contains(&counter) {
            return None;
        }
        written.push(counter);
        let is_invariant =
            |bound: ExprId| !module[bound].has_any_trait(Traits::EFFECTS) && !module.accesses_any_var(bound, &written);
        let (start, is_inclusive) = (start?, matches!(comparison, BinaryOp::Le | BinaryOp::Ge));
        (start.is_none_or(is_invariant) && is_invariant(stop)).then_some(Self {
            counter,
            start,
            stop,
            is_inclusive,
            stride,
        })
    }

    /// Returns the counter's initial value and the iteration count, if both are constant.
    pub fn evaluate_range(&self, module: &Module) -> Option<(i64, i64)> {
        let start = self.start.map_or(Some(0), |start| module.evaluate_integer(start))?;
        let distance =
            (module.evaluate_integer(self.stop)? - start) * self.stride.signum() + i64::from(self.is_inclusive);
        Some((start, (distance.max(0) + self.stride.abs() - 1) / self.stride.abs()))
    }
}
