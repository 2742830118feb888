//! IR transforms that are specific to Python.

mod fold;
mod jumps;
mod masks;
mod memory;
mod unroll;

pub use fold::fold_constants;
pub use jumps::remove_jumps;
pub use masks::convert_branches_to_masks;
pub use memory::simplify_stores;
pub use unroll::unroll_loops;

use super::PythonFlavour;
use super::cost::{CHEAP_COST_LIMIT, CostBudget, is_cheap};
use super::stage::is_in_memory;
use crate::ir::*;
use crate::source::Span;
use crate::transform::{self, CallIsolation, HoistRules};

/// Hoists whatever a Python expression cannot contain. On arrays both arms of a ternary are evaluated, so an expensive
/// arm becomes an `if`.
pub fn hoist_expressions(module: &mut Module, flavour: PythonFlavour) {
    let is_plain = flavour == PythonFlavour::Plain;
    if !is_plain {
        lower_expensive_logical_ops(module);
    }
    transform::flatten_switches(module);
    let can_select = if is_plain { |_: &Module, _| true } else { has_cheap_arms };
    let rules = HoistRules {
        allows_nested_stores: false,
        short_circuits: is_plain,
        call_isolation: CallIsolation::Outputs,
        outputs_must_be_locals: false,
        arrays_need_temporaries: false,
        is_addressable: |module, lvalue| !is_in_memory(module, lvalue),
        can_select,
    };
    transform::hoist_side_effects(module, &rules);
    if transform::emulate_direct3d_operations(module) {
        module.analyze_effects().expect("the frontend rejects recursion");
        module.refresh_traits();
    }
}

fn has_cheap_arms(module: &Module, ternary: ExprId) -> bool {
    let mut budget = CostBudget(CHEAP_COST_LIMIT);
    module.collect_operands(ternary)[1..].iter().all(|&arm| budget.try_charge_expr(module, arm))
}

/// `a && costly(b)` becomes `a ? costly(b) : false`.
fn lower_expensive_logical_ops(module: &mut Module) {
    let is_costly = |module: &Module, expr: &Expr| {
        matches!(expr.kind, ExprKind::Binary(op, _, right)
            if op.is_logical() && module[right].has_any_trait(Traits::CALLS) && !is_cheap(module, right))
    };
    let mut has_changed = false;
    module.rewrite_where(is_costly, |module, expr| {
        let Expr { kind: ExprKind::Binary(op, left, right), span, .. } = module[expr] else { return };
        let short_circuit_value = module.build_literal(Value::Bool(op == BinaryOp::Or), span);
        let (then, otherwise) =
            if op == BinaryOp::And { (right, short_circuit_value) } else { (short_circuit_value, right) };
        module.set_expr_kind(expr, ExprKind::Ternary(left, then, otherwise));
        has_changed = true;
    });
    if has_changed {
        module.refresh_traits();
    }
}

/// Returns the target and the new value of a store, expanding compound assignments and increments.
fn expand_store(module: &mut Module, stmt: &Stmt) -> Option<(ExprId, ExprId)> {
    let StmtKind::Expr(expr) = stmt.kind else { return None };
    let (op, target, value) = match module[expr].kind {
        ExprKind::Assign(None, target, value) => return Some((target, value)),
        ExprKind::Assign(Some(op), target, value) => (op, target, value),
        ExprKind::Step { op, target, .. } => {
            (op, target, module.build_literal(Value::Int(1).convert(module[target].ty.scalar()?), Span::NONE))
        }
        _ => return None,
    };
    let old = module.duplicate_expr(target);
    Some((target, module.build_binary(op, old, value, module[target].ty)))
}

fn create_if_stmt(condition: ExprId, then: Vec<Stmt>, otherwise: Vec<Stmt>, span: Span) -> Stmt {
    Stmt::new(StmtKind::If(condition, Block::from_stmts(then), Block::from_stmts(otherwise)), span)
}
