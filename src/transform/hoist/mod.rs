//! Hoists the side effects of an expression into statements before it.
//!
//! ```text
//! v[i++] += (d = map(p));        int i_old = i; i++; d = map(p); v[i_old] += d;
//! x = c ? f(p) : 0.;             if (c) x = f(p); else x = 0.;
//! ```
//!
//! The evaluation order is WebGL2's: operands are evaluated left to right, but an operand that is an lvalue is loaded
//! when its operator executes. So `a + (a = 5.)` is 10.
//!
//! Afterwards an assignment, `++` or `--` is a separate statement whose indices have no side effects. No `Ternary`,
//! `Comma` or `Modf` remains; a cheap `?:` has become `Builtin::Select` with a scalar condition.

mod expression;
mod operands;

use rustc_hash::FxHashSet;

use crate::ir::*;
use crate::source::Span;

/// The constructs that a target allows inside an expression.
#[derive(Clone, Copy)]
pub struct HoistRules {
    /// The target has C's expressions, so an order-independent expression is kept intact, including its side effects.
    pub allows_nested_stores: bool,
    /// Whether `&&` and `||` short-circuit. If not, a right operand with side effects is guarded by an `if`.
    pub short_circuits: bool,
    /// Which calls become a separate statement, or the entire value of a declaration or assignment.
    pub call_isolation: CallIsolation,
    /// An `out` or `inout` argument must be an entire local variable. Any other lvalue is copied through a temporary.
    pub outputs_must_be_locals: bool,
    /// An array constructor, or a call that returns an array, must be the entire initializer of a declaration.
    pub arrays_need_temporaries: bool,
    /// With `allows_nested_stores`: whether an lvalue may be assigned inside an expression, or passed as an output.
    pub is_addressable: fn(&Module, ExprId) -> bool,
    /// Whether a `?:` whose arms have no side effects may evaluate both, as a `Select`.
    pub can_select: fn(&Module, ExprId) -> bool,
}

impl HoistRules {
    /// Makes each store a separate statement, and each `out` argument a local variable, as WGSL requires.
    pub const STORES_AS_STATEMENTS: Self = Self {
        allows_nested_stores: false,
        short_circuits: true,
        call_isolation: CallIsolation::Needed,
        outputs_must_be_locals: true,
        arrays_need_temporaries: false,
        is_addressable: |_, _| true,
        can_select: is_cheap_ternary,
    };
}

#[derive(Clone, Copy, PartialEq)]
pub enum CallIsolation {
    /// Only calls whose position in the evaluation order requires it. The target evaluates left to right.
    Needed,
    /// Also each call with `out` or `inout` arguments.
    Outputs,
    /// Each call that has side effects.
    Effects,
}

/// Whether `ternary` is a short scalar or vector `?:` for which evaluating both arms is cheap.
pub fn is_cheap_ternary(module: &Module, ternary: ExprId) -> bool {
    let ExprKind::Ternary(_, then, otherwise) = module[ternary].kind else { return false };
    let is_cheap = |arm: ExprId| !module[arm].has_any_trait(Traits::CALLS | Traits::SAMPLES);
    let is_chain = |arm: ExprId| {
        module.collect_operands(arm).into_iter().any(|inner| module[inner].has_any_trait(Traits::CONDITIONAL))
    };
    module[ternary].ty.is_scalar_or_vector() && [then, otherwise].into_iter().all(|arm| is_cheap(arm) && !is_chain(arm))
}

struct Hoister<'a> {
    module: &'a mut Module,
    rules: &'a HoistRules,
    /// The span of the statement being rewritten, which new statements inherit.
    span: Span,
    /// Subexpressions of very deep expressions that are moved to temporaries, to stay within compilers' parser limits.
    split_points: FxHashSet<ExprId>,
    /// Some expression needs a temporary and no trait flag identifies it, so every expression must be visited.
    visits_all_expressions: bool,
}

/// Where the value of an expression goes.
#[derive(Clone, Copy)]
enum Destination {
    Discard,
    Return,
    /// An lvalue that is safe to duplicate.
    Store(ExprId),
}

pub fn hoist_side_effects(module: &mut Module, rules: &HoistRules) {
    let mut split_points = FxHashSet::default();
    if module.max_expression_depth * NESTED_WEIGHT > MAX_EXPRESSION_DEPTH {
        for &item in &module.items {
            module.for_each_root_expr(item, |root| _ = find_split_points(module, root, &mut split_points));
        }
    }
    let visits_all_expressions =
        !split_points.is_empty() || (rules.arrays_need_temporaries && module.exprs.iter().any(is_array_value));
    let mut hoister = Hoister { module, rules, span: Span::NONE, split_points, visits_all_expressions };
    for item in hoister.module.items.clone() {
        match item {
            Item::Var(var) => {
                hoister.module[var].init.into_iter().for_each(|init| hoister.lower_initializer(init, &mut Vec::new()))
            }
            Item::Function(function) => {
                let mut body = std::mem::take(&mut hoister.module[function].body);
                hoister.lower_block(&mut body);
                hoister.module[function].body = body;
            }
            _ => {}
        }
    }
}

/// A chain of this many operators is within every compiler's limits, as are a fifth as many nested parentheses.
const MAX_EXPRESSION_DEPTH: u32 = 200;
const NESTED_WEIGHT: u32 = 5;

/// Adds the subexpressions of `expr` that need a temporary to `split_points`. Returns the remaining weighted depth.
fn find_split_points(module: &Module, expr: ExprId, split_points: &mut FxHashSet<ExprId>) -> u32 {
    let (kind, mut depth) = (module[expr].kind, 0);
    module.for_each_operand(kind, |operand| {
        let is_chained = matches!((kind, module[operand].kind), (ExprKind::Binary(op, left, _), ExprKind::Binary(inner, ..))
            if left == operand && op.precedence() == inner.precedence());
        depth = depth.max(find_split_points(module, operand, split_points) + if is_chained { 1 } else { NESTED_WEIGHT });
    });
    // Ternaries and commas become statements anyway, and an lvalue may be an assignment target.
    let can_split = module[expr].ty.scalar().is_some()
        && !module.is_lvalue(expr)
        && !matches!(kind, ExprKind::Comma(..) | ExprKind::Ternary(..));
    if depth >= MAX_EXPRESSION_DEPTH && can_split && split_points.insert(expr) { 0 } else { depth }
}

fn is_array_value(expr: &Expr) -> bool {
    matches!((expr.ty, expr.kind), (Type::Array(_), ExprKind::Construct(_) | ExprKind::Call(..)))
}

impl Hoister<'_> {
    fn lower_block(&mut self, block: &mut Block) {
        let stmts = std::mem::take(&mut block.stmts);
        block.stmts.reserve(stmts.len());
        for stmt in stmts {
            self.lower_statement(stmt, &mut block.stmts);
        }
    }

    fn emit_statement(&self, kind: StmtKind, out: &mut Vec<Stmt>) {
        out.push(Stmt::new(kind, self.span));
    }

    fn lower_statement(&mut self, mut stmt: Stmt, out: &mut Vec<Stmt>) {
        if stmt.has_blocks() {
            stmt.blocks_mut().into_iter().for_each(|block| self.lower_block(block));
        }
        self.span = stmt.span;
        match &mut stmt.kind {
            &mut StmtKind::Expr(expr)
                if self.module[expr].has_any_trait(Traits::EFFECTS) && self.is_legal_expression(expr, true) => {}
            &mut StmtKind::Expr(expr) => return self.lower_into(expr, Destination::Discard, out),
            &mut StmtKind::Return(Some(value)) if !self.is_legal_expression(value, false) => {
                return self.lower_into(value, Destination::Return, out);
            }
            &mut StmtKind::Declare(var, Some(value)) if !self.is_legal_expression(value, false) => {
                if self.needs_branches(value) {
                    self.emit_statement(StmtKind::Declare(var, None), out);
                    let target = self.module.build_var_ref(var, self.span);
                    return self.lower_into(value, Destination::Store(target), out);
                }
                self.lower_initializer(value, out);
            }
            &mut StmtKind::If(header, ..) | &mut StmtKind::Switch(header, _) => self.lower_header(header, out),
            StmtKind::Loop(loop_stmt) => self.lower_loop_conditions(loop_stmt),
            _ => {}
        }
        if let StmtKind::Switch(_, cases) = &stmt.kind {
            cases.iter().flat_map(|case| case.labels.iter().flatten()).for_each(|&label| self.lower_value(label, out));
        }
        out.push(stmt);
    }

    fn lower_header(&mut self, expr: ExprId, out: &mut Vec<Stmt>) {
        if !self.is_legal_expression(expr, false) {
            // Comments inside the statement's blocks must stay there, so hoisted statements span only its header.
            self.span = self.module[expr].span;
            self.lower_value(expr, out);
        }
    }

    fn lower_loop_conditions(&mut self, loop_stmt: &mut Loop) {
        if let Some(condition) = loop_stmt.condition.filter(|&condition| !self.is_legal_expression(condition, false)) {
            // Each operand of an `&&` gets its own test, unless the entire condition can stay in the header.
            let mut tests = vec![condition];
            while let Some(ExprKind::Binary(BinaryOp::And, left, right)) =
                tests.last().map(|&test| self.module[test].kind)
                && self.module[tests[tests.len() - 1]].has_any_trait(Traits::STORES)
            {
                tests.splice(tests.len() - 1.., [right, left]);
            }
            let mut prologue = Vec::new();
            loop_stmt.condition = None;
            for test in tests.into_iter().rev() {
                self.lower_header(test, &mut prologue);
                if prologue.is_empty() && loop_stmt.condition.is_none() {
                    loop_stmt.condition = Some(test);
                } else {
                    self.module
                        .add_note(self.span, "This condition needs statements, so it is tested inside the loop body.");
                    prologue.push(self.module.build_break_unless(test));
                }
            }
            loop_stmt.body.stmts.splice(..0, prologue);
        }
        if let Some(condition) = loop_stmt.repeat_if {
            self.lower_header(condition, &mut loop_stmt.update.stmts);
        }
    }

    /// Whether `expr`, a root expression of a statement, needs no change.
    fn is_legal_expression(&self, expr: ExprId, is_statement: bool) -> bool {
        if !self.may_need_lowering(expr) {
            return true;
        }
        // `a, b;` reads better as two statements, even where it could stay.
        let is_sequence = is_statement && matches!(self.module[expr].kind, ExprKind::Comma(..) | ExprKind::Ternary(..));
        self.rules.allows_nested_stores && !is_sequence && self.is_order_independent(expr)
    }

    #[inline]
    fn may_need_lowering(&self, expr: ExprId) -> bool {
        self.visits_all_expressions
            || self.module[expr].has_any_trait(Traits::STORES | Traits::EFFECTS | Traits::CONDITIONAL)
    }

    /// Emits statements that evaluate `expr` and pass its value to `destination`.
    fn lower_into(&mut self, expr: ExprId, destination: Destination, out: &mut Vec<Stmt>) {
        let is_result_used = !matches!(destination, Destination::Discard);
        match self.module[expr].kind {
            _ if !is_result_used && !self.module[expr].has_any_trait(Traits::EFFECTS) => {}
            ExprKind::Comma(first, second) => {
                self.lower_into(first, Destination::Discard, out);
                self.lower_into(second, destination, out);
            }
            ExprKind::Ternary(condition, then, otherwise) if !is_result_used || self.needs_branches(expr) => {
                self.module.add_note(
                    self.module[expr].span,
                    "Only one branch of `?:` may be evaluated, which requires an `if` in the target.",
                );
                self.lower_value(condition, out);
                let [then, otherwise] = [then, otherwise].map(|arm| self.lower_branch(arm, destination));
                self.emit_statement(StmtKind::If(condition, then, otherwise), out);
            }
            _ if is_result_used => {
                self.lower_top_level_value(expr, out);
                let kind = match destination {
                    Destination::Store(target) => {
                        let target = self.module.duplicate_expr(target);
                        self.module.build_assignment(target, expr, self.span).kind
                    }
                    _ => StmtKind::Return(Some(expr)),
                };
                self.emit_statement(kind, out);
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.lower_value(left, out);
                let condition = if op == BinaryOp::And { left } else { self.module.build_negation(left) };
                let then = self.lower_branch(right, destination);
                self.emit_statement(StmtKind::If(condition, then, Block::default()), out);
            }
            ExprKind::Assign(..) | ExprKind::Step { .. } => self.lower_store(expr, out),
            ExprKind::Call(..) => self.lower_call(expr, operands::ResultUse::Unused, out),
            ExprKind::Builtin(Builtin::Modf, _) => self.lower_value(expr, out),
            ExprKind::Builtin(builtin, _) if builtin.has_memory_effects() => {
                self.lower_operands(expr, out);
                self.emit_statement(StmtKind::Expr(expr), out);
            }
            _ => self
                .module
                .collect_operands(expr)
                .into_iter()
                .for_each(|operand| self.lower_into(operand, destination, out)),
        }
    }

    fn lower_branch(&mut self, expr: ExprId, destination: Destination) -> Block {
        let mut stmts = Vec::new();
        self.lower_into(expr, destination, &mut stmts);
        Block::from_stmts(stmts)
    }
}
