//! Lowers control flow to `if`, pre-test loops, `break` and `return`.
//!
//! ```text
//! switch (k) { case 0: a(); break; default: b(); }        if (k == 0) a(); else b();
//! if (c) continue; a();                                   if (!c) a();
//! do a(); while (c);                                      while (true) { a(); if (!c) break; }
//! ```

use super::create_if_stmt;
use crate::backend::python::NESTING_LIMIT_MESSAGE;
use crate::ir::analysis::counted_loops::CountedLoop;
use crate::ir::*;
use crate::options::PythonFlavour;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};
use crate::transform;

/// Each `else if` adds a level of IR nesting, so a long switch becomes several chains.
const MAX_CHAIN_LENGTH: usize = 200;
/// Each jump nests the code after it, and Python allows 100 levels.
const MAX_NESTING_DEPTH: usize = 100;

pub fn remove_jumps(module: &mut Module, flavour: PythonFlavour) -> Result<(), SourceDiagnostic> {
    let mut error = None;
    module.rewrite_bodies(|module, _, body| {
        body.rewrite(&mut |block| {
            for stmt in &mut block.stmts {
                let fits = match &mut stmt.kind {
                    StmtKind::Switch(selector, cases) => {
                        let (chains, fits) = lower_switch(module, *selector, std::mem::take(cases));
                        stmt.kind = StmtKind::Block(Block::from_stmts(chains));
                        fits
                    }
                    StmtKind::Loop(loop_stmt) => simplify_loop(module, loop_stmt, flavour),
                    _ => true,
                };
                if !fits {
                    error.get_or_insert(SourceDiagnostic::error(
                        DiagnosticCode::TargetLimitExceeded,
                        stmt.span,
                        NESTING_LIMIT_MESSAGE,
                    ));
                }
            }
        });
    });
    error.map_or(Ok(()), Err)
}

/// Lowers a switch to `if` chains. Returns the statements, and whether they are within Python's nesting limit.
fn lower_switch(module: &mut Module, selector: ExprId, mut cases: Vec<Case>) -> (Vec<Stmt>, bool) {
    let (span, mut out, is_long) = (module[selector].span, Vec::new(), cases.len() > MAX_CHAIN_LENGTH);
    module.add_note(span, "Python has no `switch`, so it becomes a chain of `if` statements.");
    if is_long || !module.is_simple(selector) {
        out.push(module.move_to_temporary(selector, "selector", span));
    }
    let mut eliminator = JumpEliminator::new(Jump::Break, "has_left");
    for case in &mut cases {
        case.body.stmts = eliminator.eliminate_jumps(module, std::mem::take(&mut case.body.stmts), true);
    }
    let default = cases.iter().position(|case| case.labels.contains(&None));
    let mut default = default.map(|index| cases.remove(index).body).unwrap_or_default();
    let mut chains = Vec::new();
    if is_long {
        let mut rest = cases.into_iter().peekable();
        while rest.peek().is_some() {
            let mut chunk: Vec<_> = rest.by_ref().take(MAX_CHAIN_LENGTH).collect();
            chunk.iter_mut().for_each(|case| case.body.stmts.push(eliminator.create_flag_store(module, Span::NONE)));
            chains.extend(create_if_chain(module, selector, chunk, Block::default()));
        }
        chains.push(eliminator.guard_statements(module, std::mem::take(&mut default.stmts)));
    } else {
        chains = create_if_chain(module, selector, cases, default);
    }
    out.extend(eliminator.create_flag_declaration().into_iter().chain(chains));
    (out, eliminator.is_within_limit)
}

fn create_if_chain(module: &mut Module, selector: ExprId, cases: Vec<Case>, mut chain: Block) -> Vec<Stmt> {
    let create_disjunction = |module: &mut Module, tests: &[ExprId]| {
        tests.iter().copied().reduce(|earlier, test| module.build_binary(BinaryOp::Or, earlier, test, Type::BOOL))
    };
    for Case { labels, body } in cases.into_iter().rev() {
        let create_comparison = |label| {
            let read = module.duplicate_expr(selector);
            module.add_expr(ExprKind::Binary(BinaryOp::Eq, read, label), Type::BOOL, module[label].span)
        };
        let tests: Vec<_> = labels.into_iter().flatten().map(create_comparison).collect();
        let groups: Vec<_> =
            tests.chunks(MAX_CHAIN_LENGTH).filter_map(|group| create_disjunction(module, group)).collect();
        if let Some(test) = create_disjunction(module, &groups) {
            let span = module[test].span.to(body.span);
            chain = Block::from_stmts(vec![Stmt::new(StmtKind::If(test, body, chain), span)]);
        }
    }
    chain.stmts
}

fn simplify_loop(module: &mut Module, loop_stmt: &mut Loop, flavour: PythonFlavour) -> bool {
    // Python's own `continue` would skip an update at the end of the body.
    let can_keep_continue = || {
        loop_stmt.repeat_if.is_none()
            && (loop_stmt.update.is_empty() || CountedLoop::from_loop(module, loop_stmt).is_some())
    };
    let needs_no_rewrite =
        !loop_stmt.body.contains_continue() || (flavour == PythonFlavour::Plain && can_keep_continue());
    let fits = needs_no_rewrite || remove_continues(module, &mut loop_stmt.body);
    if let Some(condition) = loop_stmt.repeat_if.take() {
        let mut tail = std::mem::take(&mut loop_stmt.update.stmts);
        tail.push(module.build_break_unless(condition));
        transform::append_if_reachable(&mut loop_stmt.body, tail);
    }
    fits
}

/// Removes each `continue` from `body`. Returns whether the result is within Python's nesting limit.
pub fn remove_continues(module: &mut Module, body: &mut Block) -> bool {
    let mut eliminator = JumpEliminator::new(Jump::Continue, "skips");
    body.stmts = eliminator.eliminate_jumps(module, std::mem::take(&mut body.stmts), true);
    body.stmts.splice(..0, eliminator.create_flag_declaration());
    eliminator.is_within_limit
}

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Break,
    Continue,
}

/// Rewrites jumps to the end of a block as conditions on the code that they skip.
pub struct JumpEliminator {
    jump: Jump,
    flag_name: &'static str,
    /// Records that the jump was taken, where the control-flow structure does not imply it.
    flag: Option<VarId>,
    /// The number of jumps that precede the current statements.
    depth: usize,
    pub is_within_limit: bool,
}

impl JumpEliminator {
    pub fn new(jump: Jump, name: &'static str) -> Self {
        Self { jump, flag_name: name, flag: None, depth: 0, is_within_limit: true }
    }

    pub fn create_flag_declaration(&self) -> Option<Stmt> {
        self.flag.map(|flag| Stmt::new(StmtKind::Declare(flag, None), Span::NONE))
    }

    fn read_flag(&mut self, module: &mut Module, span: Span) -> ExprId {
        let flag = *self.flag.get_or_insert_with(|| module.add_temporary(self.flag_name, Type::BOOL));
        module.build_var_ref(flag, span)
    }

    /// Creates the statement that sets the jump flag.
    fn create_flag_store(&mut self, module: &mut Module, span: Span) -> Stmt {
        let (flag, true_literal) = (self.read_flag(module, span), module.build_literal(Value::Bool(true), span));
        module.build_assignment(flag, true_literal, span)
    }

    /// Wraps `stmts` in an `if` that runs only while the jump flag is unset.
    pub fn guard_statements(&mut self, module: &mut Module, stmts: Vec<Stmt>) -> Stmt {
        let flag = self.read_flag(module, Span::NONE);
        create_if_stmt(module.build_negation(flag), stmts, Vec::new(), Span::NONE)
    }

    fn contains_jump(&self, stmt: &Stmt) -> bool {
        match (&stmt.kind, self.jump) {
            (StmtKind::Break, Jump::Break) | (StmtKind::Continue, Jump::Continue) => true,
            (StmtKind::Loop(_), _) => false,
            _ => stmt.blocks().into_iter().flat_map(|block| &block.stmts).any(|inner| self.contains_jump(inner)),
        }
    }

    /// Removes the jumps from `stmts`. With `is_last`, no later code depends on whether a jump was taken.
    pub fn eliminate_jumps(&mut self, module: &mut Module, mut stmts: Vec<Stmt>, is_last: bool) -> Vec<Stmt> {
        let Some(index) = stmts.iter().position(|stmt| self.contains_jump(stmt)) else { return stmts };
        if self.depth > MAX_NESTING_DEPTH {
            self.is_within_limit = false;
            return Vec::new();
        }
        let mut rest = stmts.split_off(index + 1);
        // Each level of the recursion would otherwise keep the capacity of all the statements after it.
        stmts.shrink_to_fit();
        let added_depth = usize::from(!rest.is_empty());
        self.depth += added_depth;
        let Stmt { kind, span } = stmts.remove(index);
        match kind {
            StmtKind::Block(mut inner) => {
                inner.stmts.extend(rest);
                stmts.extend(self.eliminate_jumps(module, inner.stmts, is_last));
            }
            StmtKind::If(mut condition, mut then, mut otherwise) => {
                if then.always_terminates() {
                    otherwise.stmts.extend(std::mem::take(&mut rest));
                } else if otherwise.always_terminates() {
                    then.stmts.extend(std::mem::take(&mut rest));
                }
                for arm in [&mut then, &mut otherwise] {
                    arm.stmts =
                        self.eliminate_jumps(module, std::mem::take(&mut arm.stmts), is_last && rest.is_empty());
                }
                if then.is_empty() {
                    condition = module.build_negation(condition);
                    std::mem::swap(&mut then, &mut otherwise);
                }
                stmts.push(Stmt::new(StmtKind::If(condition, then, otherwise), span));
                if !rest.is_empty() {
                    let rest = self.eliminate_jumps(module, rest, is_last);
                    stmts.push(self.guard_statements(module, rest));
                }
            }
            _ => {
                module.add_note(span, "This jump becomes a condition on the code that it skips.");
                stmts.extend((!is_last).then(|| self.create_flag_store(module, span)));
            }
        }
        self.depth -= added_depth;
        stmts
    }
}
