//! Tracks which buffer indices the enclosing conditions have proved to be in bounds.
//!
//! ```text
//! data.GetDimensions(count, stride);
//! if (id.x >= count) return;        from here on, `data[id.x]` needs no guard
//! ```

use rustc_hash::FxHashMap;

use crate::ir::*;

/// Keeps the analysis linear. A dropped fact costs only a redundant guard.
const MAX_FACT_COUNT: usize = 16;

pub struct BoundsFacts {
    /// Maps each local that only ever holds zero or the length of a buffer to that buffer.
    length_vars: FxHashMap<VarId, VarId>,
    /// Each buffer with an index that is in bounds at the current statement.
    pub in_bounds: Vec<(VarId, ExprId)>,
}

/// Removes conversions between `int` and `uint`, which preserve the bit pattern.
fn strip_sign_conversions(module: &Module, expr: ExprId) -> ExprId {
    match module[expr].kind {
        ExprKind::Construct(args) if module[expr].ty.is_integer() => match module[args] {
            [operand] if matches!(module[operand].ty, Type::INT | Type::UINT) => {
                strip_sign_conversions(module, operand)
            }
            _ => expr,
        },
        _ => expr,
    }
}

fn is_same_index(module: &Module, first: ExprId, second: ExprId) -> bool {
    let [first, second] = [first, second].map(|expr| strip_sign_conversions(module, expr));
    match (module[first].kind, module[second].kind) {
        _ if module[first].ty != module[second].ty => false,
        (ExprKind::Literal(first, _), ExprKind::Literal(second, _)) => first == second,
        (ExprKind::Binary(op, left, right), ExprKind::Binary(other_op, other_left, other_right)) => {
            op == other_op && is_same_index(module, left, other_left) && is_same_index(module, right, other_right)
        }
        _ => module.is_same_lvalue(first, second),
    }
}

/// Returns the buffer whose length `expr` queries.
fn find_length_query_buffer(module: &Module, expr: ExprId) -> Option<VarId> {
    match module[strip_sign_conversions(module, expr)].kind {
        ExprKind::Builtin(Builtin::ArrayLength, args) => module.find_root_variable(module[args][0]),
        _ => None,
    }
}

impl BoundsFacts {
    pub fn new(module: &Module, body: &Block) -> Self {
        let (mut length_vars, mut store_counts) = (FxHashMap::default(), FxHashMap::<VarId, u32>::default());
        body.visit(&mut |stmt| {
            let mut count_store = |var| *store_counts.entry(var).or_default() += 1;
            stmt.exprs().for_each(|expr| module.for_each_written_var(expr, &mut count_store));
            let (var, value) = match stmt.kind {
                StmtKind::Declare(var, Some(value)) => {
                    count_store(var);
                    (var, value)
                }
                StmtKind::Expr(expr)
                    if let ExprKind::Assign(None, target, value) = module[expr].kind
                        && let ExprKind::Var(var) = module[target].kind =>
                {
                    (var, value)
                }
                _ => return,
            };
            length_vars.extend(find_length_query_buffer(module, value).map(|buffer| (var, buffer)));
        });
        length_vars.retain(|var, _| module[*var].storage == Storage::Local && store_counts[var] == 1);
        Self { length_vars, in_bounds: Vec::new() }
    }

    /// Whether `index` is proved to be within `buffer`. Index 0 always is: a bound buffer has at least one element.
    pub fn is_in_bounds(&self, module: &Module, buffer: VarId, index: ExprId) -> bool {
        module.evaluate_integer(index) == Some(0)
            || self
                .in_bounds
                .iter()
                .any(|&(fact_buffer, fact_index)| fact_buffer == buffer && is_same_index(module, fact_index, index))
    }

    /// Adds the facts that hold where `condition` has evaluated to `outcome`.
    pub fn assume_condition(&mut self, module: &Module, condition: ExprId, outcome: bool) {
        let ExprKind::Binary(op, left, right) = module[condition].kind else { return };
        let (index, length) = match (op, outcome) {
            _ if module[condition].has_any_trait(Traits::EFFECTS) => return,
            (BinaryOp::And, true) | (BinaryOp::Or, false) => {
                return [left, right].into_iter().for_each(|side| self.assume_condition(module, side, outcome));
            }
            (BinaryOp::Lt, true) | (BinaryOp::Ge, false) => (left, right),
            (BinaryOp::Gt, true) | (BinaryOp::Le, false) => (right, left),
            _ => return,
        };
        let buffer = match module[strip_sign_conversions(module, length)].kind {
            ExprKind::Var(var) => self.length_vars.get(&var).copied(),
            _ => find_length_query_buffer(module, length),
        };
        if module[index].ty == Type::UINT && self.in_bounds.len() < MAX_FACT_COUNT {
            self.in_bounds.extend(buffer.map(|buffer| (buffer, index)));
        }
    }

    /// Removes the facts about variables that `stmt` may store to.
    pub fn invalidate_written(&mut self, module: &Module, stmt: &Stmt) {
        if self.in_bounds.is_empty() {
            return;
        }
        let mut invalidate = |var| self.in_bounds.retain(|&(_, index)| !module.references_var(index, var));
        stmt.visit(&mut |inner| inner.exprs().for_each(|expr| module.for_each_written_var(expr, &mut invalidate)));
    }
}
