//! Executes statements, function bodies and the initializers of globals.

use super::invocation::Task;
use super::*;

/// A loop's progress is 0 for `init`, and then counts these phases of each iteration.
#[derive(Clone, Copy, PartialEq)]
enum LoopPhase {
    Condition,
    Body,
    Update,
    RepeatCondition,
    Repeat,
}

const LOOP_PHASES: [LoopPhase; 5] =
    [LoopPhase::Condition, LoopPhase::Body, LoopPhase::Update, LoopPhase::RepeatCondition, LoopPhase::Repeat];

fn get_loop_phase(progress: usize) -> Option<LoopPhase> {
    Some(LOOP_PHASES[progress.checked_sub(1)? % LOOP_PHASES.len()])
}

/// A switch's progress is 0 for the selector and 1 for the dispatch. From here on, it is the next case to start.
const FIRST_CASE: usize = 2;

/// Whether the transition of `stmt` from `progress` starts the statement or completes an iteration.
pub(super) fn consumes_step(stmt: &Stmt, progress: usize) -> bool {
    progress == 0 || (matches!(stmt.kind, StmtKind::Loop(_)) && get_loop_phase(progress) == Some(LoopPhase::Repeat))
}

/// Returns the finished child blocks of `stmt` whose declarations are still in scope.
pub(super) fn list_open_scopes(stmt: &Stmt, progress: usize) -> impl Iterator<Item = &Block> {
    let count = match stmt.kind {
        StmtKind::Loop(_) => usize::from(progress > 1),
        StmtKind::Switch(..) => progress.saturating_sub(FIRST_CASE + 1),
        _ => 0,
    };
    stmt.blocks().into_iter().take(count)
}

impl<'a> Executor<'_, 'a> {
    /// Each item takes two transitions: one starts its initializer, and the next stores the value.
    pub(super) fn advance_module(&mut self, progress: usize) {
        let module = self.module;
        match module.items.get(progress / 2) {
            Some(&Item::Var(var))
                if let Var { init: Some(init), value: None, .. } = module[var]
                    && !self.resources.bindings.contains_key(&var) =>
            {
                match progress % 2 {
                    0 => self.invocation.start(Node::Expr(init)),
                    _ => self.invocation.variables[var.index()] = self.pop_value(),
                }
            }
            Some(_) => {}
            None if progress.is_multiple_of(2) => self.invocation.start(Node::Function(module.entry)),
            None => self.invocation.finish_task(),
        }
    }

    /// A function that reaches the end of its body returns zero.
    pub(super) fn advance_function(&mut self, function: FunctionId, progress: usize) {
        let Function { body, result, .. } = &self.module[function];
        match progress {
            0 => self.invocation.start(Node::Block(body)),
            _ => self.invocation.finish_with(self.module.create_zero_constant(*result)),
        }
    }

    pub(super) fn advance_statement(&mut self, stmt: &'a Stmt, progress: usize) {
        use StmtKind::*;
        match (&stmt.kind, progress) {
            (Declare(_, Some(expr)) | Expr(expr) | If(expr, ..) | Switch(expr, _) | Return(Some(expr)), 0) => {
                self.invocation.start(Node::Expr(*expr))
            }
            (Declare(var, value), _) => {
                self.invocation.variables[var.index()] = value.map_or_default(|_| self.pop_value());
                self.invocation.finish_task();
            }
            (Expr(_), _) => {
                self.invocation.pop_operand();
                self.invocation.finish_task();
            }
            (Block(block), 0) => self.invocation.start(Node::Block(block)),
            (If(_, then, otherwise), 1) => {
                let is_true = self.pop_condition();
                self.invocation.set_progress(if is_true { 2 } else { 3 });
                self.invocation.start(Node::Block(if is_true { then } else { otherwise }));
            }
            (Block(_) | If(..), _) => self.invocation.finish_task(),
            (Loop(loop_stmt), _) => self.advance_loop(loop_stmt, progress),
            (Switch(_, cases), _) => self.advance_switch(cases, progress),
            (Break, _) => {
                self.unwind_to(|node| matches!(node, Node::Stmt(Stmt { kind: Loop(_) | Switch(..), .. })));
                self.invocation.finish_task();
            }
            // The loop's next phase is already `Update`.
            (Continue, _) => self.unwind_to(|node| matches!(node, Node::Stmt(Stmt { kind: Loop(_), .. }))),
            (Return(value), _) => {
                let value = value.map_or_default(|_| self.pop_value());
                self.unwind_to(|node| matches!(node, Node::Function(_)));
                self.invocation.finish_with(value);
            }
            (Discard, _) => {
                self.invocation.is_discarded = true;
                self.invocation.finish_task();
            }
        }
    }

    /// Abandons the tasks inside the innermost one that satisfies `is_target`.
    fn unwind_to(&mut self, is_target: impl Fn(Node) -> bool) {
        while self.invocation.tasks.pop_if(|&mut Task { node, .. }| !is_target(node)).is_some() {}
    }

    fn advance_loop(&mut self, loop_stmt: &'a Loop, progress: usize) {
        let child = match get_loop_phase(progress) {
            None => Some(Node::Block(&loop_stmt.init)),
            Some(LoopPhase::Condition) => loop_stmt.condition.map(Node::Expr),
            Some(LoopPhase::Body) if loop_stmt.condition.is_none_or(|_| self.pop_condition()) => {
                Some(Node::Block(&loop_stmt.body))
            }
            Some(LoopPhase::Update) => Some(Node::Block(&loop_stmt.update)),
            Some(LoopPhase::RepeatCondition) => loop_stmt.repeat_if.map(Node::Expr),
            Some(LoopPhase::Repeat) if loop_stmt.repeat_if.is_none_or(|_| self.pop_condition()) => None,
            Some(LoopPhase::Body | LoopPhase::Repeat) => return self.invocation.finish_task(),
        };
        child.into_iter().for_each(|child| self.invocation.start(child));
    }

    fn advance_switch(&mut self, cases: &'a [Case], progress: usize) {
        let case_index = match progress.checked_sub(FIRST_CASE) {
            Some(next) => Some(next).filter(|&next| self.module.cases_fall_through && next < cases.len()),
            None => {
                let (module, selector) = (self.module, self.pop_value()[0].as_i64());
                let is_selected = |&label: &ExprId| module.evaluate_integer(label) == Some(selector);
                let selected = cases.iter().position(|case| case.labels.iter().flatten().any(is_selected));
                selected.or_else(|| cases.iter().position(|case| case.labels.contains(&None)))
            }
        };
        let Some(case_index) = case_index else { return self.invocation.finish_task() };
        self.invocation.set_progress(FIRST_CASE + case_index + 1);
        self.invocation.start(Node::Block(&cases[case_index].body));
    }
}
