//! Eliminates fallthrough between the cases of a `switch`.
//!
//! ```text
//! case 0: a();                  case 0: a(); b();
//! case 1: b(); break;           case 1: b();
//!                               default:
//! ```
//!
//! Afterwards no case falls through: the end of its body exits the switch, with no trailing `break`. There is always a
//! default case, and a variable that several cases use is declared before the switch.

mod split;

use crate::ir::*;
use crate::source::Span;

/// Fallthrough is lowered by duplicating up to this many statements. Beyond that, copies could grow without bound.
const MAX_COPIED_STATEMENTS: usize = 200;

pub fn flatten_switches(module: &mut Module) {
    module.rewrite_bodies(|module, _, body| {
        body.rewrite(&mut |block| {
            if let Some(last) = block
                .stmts
                .iter()
                .position(|stmt| matches!(stmt.kind, StmtKind::Break | StmtKind::Continue | StmtKind::Return(_)))
            {
                // The remaining statements are unreachable, but a later case might still use their declarations.
                let rest = block.stmts.split_off(last + 1);
                let keep_declaration = |stmt: Stmt| match stmt.kind {
                    StmtKind::Declare(var, value) => Some(Stmt::new(
                        StmtKind::Declare(var, value.filter(|_| module[var].value.is_some())),
                        Span::NONE,
                    )),
                    _ => None,
                };
                block.stmts.splice(last..last, rest.into_iter().filter_map(keep_declaration));
            }
            if block.stmts.iter().any(|stmt| matches!(stmt.kind, StmtKind::Switch(..))) {
                for stmt in std::mem::take(&mut block.stmts) {
                    match stmt.kind {
                        StmtKind::Switch(selector, cases) => {
                            flatten_switch(module, selector, cases, stmt.span, &mut block.stmts)
                        }
                        _ => block.stmts.push(stmt),
                    }
                }
            }
        });
    });
    module.cases_fall_through = false;
}

fn flatten_switch(module: &mut Module, selector: ExprId, mut cases: Vec<Case>, span: Span, out: &mut Vec<Stmt>) {
    hoist_shared_declarations(module, &mut cases, out);
    let (mut copied_count, mut following_count) = (0, 0);
    for case in cases.iter().rev() {
        following_count = if case.body.always_terminates() { 0 } else { following_count };
        copied_count += following_count;
        case.body.visit(&mut |_| following_count += 1);
    }
    if copied_count > MAX_COPIED_STATEMENTS {
        module.add_note(span, "The target's `switch` has no fallthrough, so a flag emulates it.");
        cases = lower_fallthrough_with_flag(module, selector, cases, out);
    }
    for index in (1..cases.len()).rev() {
        if !cases[index - 1].body.always_terminates() {
            module.add_note(
                cases[index - 1].body.span,
                "The target's `switch` has no fallthrough, so the following case's code is duplicated.",
            );
            let next = module.duplicate_stmts(&cases[index].body.stmts);
            cases[index - 1].body.stmts.extend(next);
        }
    }
    for case in &mut cases {
        drop_final_break(&mut case.body);
    }
    if !cases.iter().any(|case| case.labels.contains(&None)) {
        cases.push(Case { labels: vec![None], body: Block::default() });
    }
    split::push_switch(module, selector, cases, span, out);
}

fn drop_final_break(body: &mut Block) {
    if let [Stmt { kind: StmtKind::Block(inner), .. }]
    | [Stmt { kind: StmtKind::Block(inner), .. }, Stmt { kind: StmtKind::Break, .. }] = &mut body.stmts[..]
    {
        *body = std::mem::take(inner);
    }
    match body.stmts.last_mut().map(|last| &mut last.kind) {
        Some(StmtKind::Break) => _ = body.stmts.pop(),
        Some(StmtKind::Block(inner)) => drop_final_break(inner),
        _ => {}
    }
}

fn hoist_shared_declarations(module: &mut Module, cases: &mut [Case], out: &mut Vec<Stmt>) {
    let mut last_case = rustc_hash::FxHashMap::default();
    for (index, case) in cases.iter().enumerate() {
        let mut record_use = |expr: ExprId| {
            _ = matches!(module[expr].kind, ExprKind::Var(var) if last_case.insert(var, index).is_none())
        };
        case.labels.iter().flatten().for_each(|&label| module.visit_expr(label, &mut record_use));
        module.visit_block(&case.body, &mut record_use);
    }
    for (index, case) in cases.iter_mut().enumerate() {
        case.body.stmts.retain_mut(|stmt| {
            let is_shared = |var: VarId| {
                module[var].storage == Storage::Const || last_case.get(&var).is_some_and(|&last| last > index)
            };
            !matches!(stmt.kind, StmtKind::Declare(var, _) if is_shared(var)) || move_declaration(module, stmt, out)
        });
    }
}

/// Moves the declaration `stmt` to `out` and leaves an assignment in its place. Returns whether `stmt` must be kept.
pub fn move_declaration(module: &mut Module, stmt: &mut Stmt, out: &mut Vec<Stmt>) -> bool {
    let StmtKind::Declare(var, value) = stmt.kind else { return true };
    let is_constant = module[var].storage == Storage::Const;
    out.push(Stmt::new(StmtKind::Declare(var, value.filter(|_| is_constant)), Span::NONE));
    let Some(value) = value.filter(|_| !is_constant) else { return false };
    let target = module.build_var_ref(var, stmt.span);
    *stmt = module.build_assignment(target, value, stmt.span);
    true
}

/// Emits a switch that sets `entry`, and returns one default case that guards each case by `if (entry <= index)`.
fn lower_fallthrough_with_flag(
    module: &mut Module,
    selector: ExprId,
    cases: Vec<Case>,
    out: &mut Vec<Stmt>,
) -> Vec<Case> {
    let (span, entry) = (Span::NONE, module.add_temporary("first_case", Type::INT));
    let no_match = module.build_literal(Value::Int(cases.len() as i32), span);
    out.push(Stmt::new(StmtKind::Declare(entry, Some(no_match)), span));
    let (mut dispatch_cases, mut guarded_bodies) = (Vec::new(), Vec::new());
    for (index, Case { labels, body }) in cases.into_iter().enumerate() {
        let [(target, number), (read, bound)] =
            [(); 2].map(|()| (module.build_var_ref(entry, span), module.build_literal(Value::Int(index as i32), span)));
        dispatch_cases.push(Case {
            labels,
            body: Block::from_stmts(vec![
                module.build_assignment(target, number, span),
                Stmt::new(StmtKind::Break, span),
            ]),
        });
        let (has_entered, body_span) = (module.build_binary(BinaryOp::Le, read, bound, Type::BOOL), body.span);
        guarded_bodies.push(Stmt::new(StmtKind::If(has_entered, body, Block::default()), body_span));
    }
    let mut original_selector = selector;
    module.wrap_expr(selector, |module, moved| {
        original_selector = moved;
        module.build_var_ref(entry, span)
    });
    flatten_switch(module, original_selector, dispatch_cases, span, out);
    vec![Case { labels: vec![None], body: Block::from_stmts(guarded_bodies) }]
}
