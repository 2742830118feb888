//! Lowers the statements that FXC rejects or silently miscompiles in shader model 3.

use rustc_hash::FxHashSet;

use crate::backend::hlsl::hints::CountedLoop;
use crate::ir::*;
use crate::source::Span;

const NONE: Span = Span::NONE;

fn create_stmt(kind: StmtKind) -> Stmt {
    Stmt::new(kind, NONE)
}

/// Lowers switches to `if` chains. No case may fall through or contain a `continue`.
///
/// ```text
/// switch (n) { case 1: a(); default: b(); }        if (n == 1) a(); else b();
/// ```
pub fn lower_switches(module: &mut Module) {
    module.rewrite_bodies(|module, _, body| {
        body.rewrite(&mut |block| {
            for Stmt { kind, span } in std::mem::take(&mut block.stmts) {
                let StmtKind::Switch(selector, cases) = kind else {
                    block.stmts.push(Stmt { kind, span });
                    continue;
                };
                module.add_note(
                    module[selector].span,
                    "Shader model 3 has no `switch`, so it becomes a chain of `if` statements.",
                );
                if !module.is_simple(selector) {
                    block.stmts.push(module.move_to_temporary(selector, "selector", span));
                }
                let has_break = cases.iter().any(|case| case.body.contains_break());
                let mut chain = build_if_chain(module, selector, cases);
                if has_break {
                    let repeat_if = Some(module.build_literal(Value::Bool(false), NONE));
                    let single_iteration_loop = Loop { body: chain, repeat_if, ..Loop::default() };
                    chain = Block::from_stmts(vec![Stmt::new(StmtKind::Loop(Box::new(single_iteration_loop)), span)]);
                }
                block.stmts.append(&mut chain.stmts);
            }
        });
    });
}

/// A long switch becomes separate `if`s, since compilers count each `else if` as a level of nesting.
fn build_if_chain(module: &mut Module, selector: ExprId, mut cases: Vec<Case>) -> Block {
    const MAX_CHAIN_LENGTH: usize = 12;
    let default = cases.iter().position(|case| case.labels.contains(&None)).map(|index| cases.remove(index).body);
    let mut chain = default.unwrap_or_default();
    if cases.is_empty() {
        return Block::from_stmts(vec![create_stmt(StmtKind::Block(chain))]);
    }
    if cases.len() > MAX_CHAIN_LENGTH {
        // Copy the selector, so that a case cannot modify it before later cases test it.
        let copy = module.duplicate_expr(selector);
        let mut stmts = vec![module.move_to_temporary(copy, "selector", NONE)];
        let labels: Vec<_> = cases.iter().flat_map(|case| case.labels.iter().flatten().copied()).collect();
        let labels: Vec<_> = labels.into_iter().map(|label| Some(module.duplicate_expr(label))).collect();
        for case in cases {
            let test = build_label_test(module, copy, &case.labels);
            stmts.push(Stmt { span: case.body.span, ..create_stmt(StmtKind::If(test, case.body, Block::default())) });
        }
        if !chain.is_empty() {
            let is_listed = build_label_test(module, copy, &labels);
            stmts.push(create_stmt(StmtKind::If(module.build_negation(is_listed), chain, Block::default())));
        }
        return Block::from_stmts(stmts);
    }
    for case in cases.into_iter().rev() {
        let test = build_label_test(module, selector, &case.labels);
        chain = Block::from_stmts(vec![create_stmt(StmtKind::If(test, case.body, chain))]);
    }
    chain
}

/// Builds the disjunction of `selector == label` as a balanced tree, which keeps the expression depth logarithmic.
fn build_label_test(module: &mut Module, selector: ExprId, labels: &[Option<ExprId>]) -> ExprId {
    if let [Some(label)] = *labels {
        let selector = module.duplicate_expr(selector);
        return module.add_expr(ExprKind::Binary(BinaryOp::Eq, selector, label), Type::BOOL, module[label].span);
    }
    let (first, rest) = labels.split_at(labels.len().div_ceil(2));
    let [first, rest] = [first, rest].map(|half| build_label_test(module, selector, half));
    module.build_binary(BinaryOp::Or, first, rest, Type::BOOL)
}

/// Lowers dynamically indexed array stores: FXC requires an index that is constant after loop unrolling.
///
/// ```text
/// a[n] = x;        for (int i = 0; i < 4; i++) if (i == n) a[i] = x;
/// ```
pub fn lower_dynamic_stores(module: &mut Module) {
    module.rewrite_bodies(|module, _, body| {
        let mut counters = FxHashSet::default();
        body.visit(&mut |stmt| {
            if let StmtKind::Loop(loop_node) = &stmt.kind {
                counters.extend(
                    CountedLoop::analyze(module, loop_node).filter(|count| count.is_exact).map(|count| count.counter),
                );
            }
        });
        body.rewrite(&mut |block| {
            for stmt in std::mem::take(&mut block.stmts) {
                lower_dynamic_store(module, stmt, &counters, &mut block.stmts);
            }
        });
    });
}

fn lower_dynamic_store(module: &mut Module, store: Stmt, counters: &FxHashSet<VarId>, out: &mut Vec<Stmt>) {
    let mut access = None;
    if let StmtKind::Expr(expr) = store.kind {
        module.for_each_store_target(expr, |target| access = access.or(find_dynamic_index(module, target, counters)));
    }
    let Some((ty, index)) = access else { return out.push(store) };
    module.add_note(
        module[index].span,
        "Shader model 3 has no dynamically indexed stores, so each element is assigned conditionally.",
    );
    let target_index = module.duplicate_expr(index);
    out.push(module.move_to_temporary(target_index, "index", store.span));
    out.push(module.build_element_loop(ty, |module, counter| {
        module[index].ty = Type::INT;
        module.set_expr_kind(index, ExprKind::Var(counter));
        let current_index = module.build_var_ref(counter, NONE);
        let (test, mut then) =
            (module.build_binary(BinaryOp::Eq, current_index, target_index, Type::BOOL), Block::default());
        lower_dynamic_store(module, store, &counters.iter().copied().chain([counter]).collect(), &mut then.stmts);
        create_stmt(StmtKind::If(test, then, Block::default()))
    }));
}

fn find_dynamic_index(module: &Module, lvalue: ExprId, counters: &FxHashSet<VarId>) -> Option<(Type, ExprId)> {
    let mut is_dynamic = |expr: ExprId| match module[expr].kind {
        ExprKind::Var(var) => !module[expr].is_constant() && !counters.contains(&var),
        kind => matches!(kind, ExprKind::Call(..)),
    };
    match module[lvalue].kind {
        ExprKind::Index(base, index) if module.any_subexpr(index, &mut is_dynamic) => Some((module[base].ty, index)),
        ExprKind::Index(base, _) | ExprKind::Field(base, _) | ExprKind::Swizzle(base, _) => {
            find_dynamic_index(module, base, counters)
        }
        _ => None,
    }
}
