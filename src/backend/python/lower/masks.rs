//! Converts small divergent branches to selects, and splits stores that Python would apply to a temporary copy.
//!
//! ```text
//! if (d < best) { best = d; id = 2; }      mask = d < best; best = mask ? d : best; id = mask ? 2 : id;
//! if (c) return a; return b;               return c ? a : b;
//! balls[i].r = 1.;                         element = balls[i]; element.r = 1.; balls[i] = element;
//! ```

use super::{create_if_stmt, expand_store};
use crate::backend::python::cost::{CHEAP_COST_LIMIT, CostBudget, is_cheap};
use crate::backend::python::stage::is_in_memory;
use crate::backend::python::varying::Varying;
use crate::ir::*;
use crate::source::Span;

/// A branch with more stores than this is more readable unconverted.
const MAX_MASKED_STORES: usize = 4;
const SELECT_NOTE: &str = "This condition varies per pixel. Both branches are cheap, so both are evaluated and `where` selects \
 the result.";

struct IfConverter<'a> {
    module: &'a mut Module,
    varying: &'a Varying,
    has_changed: bool,
}

/// Returns whether anything changed.
pub fn convert_branches_to_masks(module: &mut Module, varying: &Varying) -> bool {
    let mut has_changed = false;
    module.rewrite_bodies(|module, _, body| {
        let mut converter = IfConverter { module, varying, has_changed: false };
        converter.lower_block(body);
        converter.merge_returns(body);
        has_changed |= converter.has_changed;
    });
    has_changed
}

fn is_jump(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Break | StmtKind::Return(_))
}

impl IfConverter<'_> {
    fn lower_block(&mut self, block: &mut Block) {
        for stmt in std::mem::take(&mut block.stmts) {
            self.lower_statement(stmt, &mut block.stmts);
        }
    }

    fn lower_statement(&mut self, mut stmt: Stmt, out: &mut Vec<Stmt>) {
        if let StmtKind::If(condition, then, otherwise) = &mut stmt.kind
            && self.varying.is_expr_varying(*condition)
        {
            let is_chain = matches!(otherwise.stmts[..], [Stmt { kind: StmtKind::If(..), .. }]);
            let is_exit = |arm: &Block| arm.stmts.last().is_some_and(is_jump) && self.can_flatten(&[arm], true);
            if !is_exit(then) && is_exit(otherwise) {
                *condition = self.module.build_negation(*condition);
                std::mem::swap(then, otherwise);
            } else if !is_exit(then) && (is_chain || !then.always_terminates()) {
                return match self.can_flatten(&[then, otherwise], false) {
                    true => self.flatten_branch(stmt, out),
                    false => {
                        self.store_default_first(&mut stmt, out);
                        self.lower_children(stmt, out);
                    }
                };
            }
            // The first arm always terminates, so the second can follow the `if`.
            let rest = std::mem::take(&mut otherwise.stmts);
            let then_end = then.stmts.last().map_or(0, |last| last.span.end).max(then.span.end);
            if rest.first().is_some_and(|first| (stmt.span.start..first.span.start).contains(&then_end)) {
                stmt.span.end = then_end;
            }
            self.has_changed = true;
            match self.can_flatten(&[then], true) && then.stmts.len() > 1 {
                true => self.flatten_branch(stmt, out),
                false => self.lower_children(stmt, out),
            }
            return match rest.is_empty() {
                true => (),
                false => self.lower_children(Stmt::new(StmtKind::Block(Block::from_stmts(rest)), Span::NONE), out),
            };
        }
        self.lower_children(stmt, out);
    }

    fn lower_children(&mut self, mut stmt: Stmt, out: &mut Vec<Stmt>) {
        stmt.blocks_mut().into_iter().for_each(|block| self.lower_block(block));
        match &mut stmt.kind {
            StmtKind::Block(inner) if inner.span.is_none() && inner.always_terminates() => out.append(&mut inner.stmts),
            // A call's stores must complete before the function's own outputs are read.
            &mut StmtKind::Return(Some(value)) if self.module[value].has_any_trait(Traits::EFFECTS) => {
                self.has_changed = true;
                let declaration = self.module.move_to_temporary(value, "result", stmt.span);
                self.split_stores(declaration, out);
                out.push(stmt);
            }
            // Python would store the call's result first, then overwrite it with the call's outputs.
            &mut StmtKind::Expr(store) if self.overlaps_output(store) => {
                self.has_changed = true;
                let declaration =
                    self.module.move_to_temporary(self.module.collect_operands(store)[1], "result", stmt.span);
                self.split_stores(declaration, out);
                self.split_stores(stmt, out);
            }
            _ => self.split_stores(stmt, out),
        }
    }

    /// `if (c) x = costly(); else x = 0.;` needs only one branch as `x = 0.; if (c) x = costly();`.
    fn store_default_first(&mut self, stmt: &mut Stmt, out: &mut Vec<Stmt>) {
        let (StmtKind::If(condition, then, otherwise), module) = (&mut stmt.kind, &*self.module) else { return };
        let get_variable_store = |stmt: &Stmt| match stmt.kind {
            StmtKind::Expr(expr) => match module[expr].kind {
                ExprKind::Assign(None, target, value) => module
                    .find_root_variable(target)
                    .filter(|&var| module[target].kind == ExprKind::Var(var))
                    .zip(Some(value)),
                _ => None,
            },
            _ => None,
        };
        let ([only], Some(last)) = (&otherwise.stmts[..], then.stmts.last()) else { return };
        let (Some((var, default)), Some((stored, _))) = (get_variable_store(only), get_variable_store(last)) else {
            return;
        };
        let (mut use_count, mut has_jump) = (0, false);
        module.visit_block(then, &mut |expr| use_count += usize::from(module[expr].kind == ExprKind::Var(var)));
        then.visit(&mut |inner| has_jump |= is_jump(inner));
        let is_independent =
            !module[*condition].has_any_trait(Traits::EFFECTS) && !module.references_var(*condition, var);
        if var == stored
            && !module[var].storage.is_mutable_global()
            && use_count == 1
            && !has_jump
            && is_independent
            && is_cheap(module, default)
        {
            self.has_changed = true;
            out.extend(otherwise.stmts.drain(..).map(|store| Stmt { span: Span::NONE, ..store }));
        }
    }

    fn overlaps_output(&self, store: ExprId) -> bool {
        let (ExprKind::Assign(None, target, value), module) = (self.module[store].kind, &*self.module) else {
            return false;
        };
        let mut overlaps = false;
        module.for_each_store_target(value, |output| {
            overlaps |= module.find_root_variable(output) == module.find_root_variable(target)
        });
        overlaps
    }

    /// Routes a store into a swizzle, or into an element with a varying index, through a temporary: both are copies.
    fn split_stores(&mut self, stmt: Stmt, out: &mut Vec<Stmt>) {
        let mut copied_base = None;
        if let StmtKind::Expr(expr) | StmtKind::Declare(_, Some(expr)) = stmt.kind
            && self.module[expr].has_any_trait(Traits::EFFECTS)
        {
            let module = &*self.module;
            let mut check_target = |target| {
                copied_base =
                    copied_base.or_else(|| self.find_copied_base(target).filter(|_| !is_in_memory(module, target)))
            };
            module.for_each_store_target(expr, &mut check_target);
            module.for_each_operand(module[expr].kind, |operand| {
                module.for_each_store_target(operand, &mut check_target)
            });
        }
        let Some(part) = copied_base else { return out.push(stmt) };
        self.has_changed = true;
        let (span, lvalue) = (stmt.span, self.module.duplicate_expr(part));
        out.push(self.module.move_to_temporary(part, "element", span));
        self.split_stores(stmt, out);
        let element = self.module.duplicate_expr(part);
        out.push(self.module.build_assignment(lvalue, element, span));
    }

    fn find_copied_base(&self, lvalue: ExprId) -> Option<ExprId> {
        let (ExprKind::Swizzle(base, _) | ExprKind::Field(base, _) | ExprKind::Index(base, _)) =
            self.module[lvalue].kind
        else {
            return None;
        };
        let is_copy = match self.module[base].kind {
            ExprKind::Swizzle(..) => true,
            ExprKind::Index(_, index) => self.varying.is_expr_varying(index),
            _ => false,
        };
        self.find_copied_base(base).or(is_copy.then_some(base))
    }

    /// Returns whether `arms` can be converted to selects. With `allows_jump`, the single arm may end in a jump.
    fn can_flatten(&self, arms: &[&Block], allows_jump: bool) -> bool {
        let (module, mut budget, mut stores) = (&*self.module, CostBudget(CHEAP_COST_LIMIT), 0);
        fn is_straight_line(module: &Module, stmt: &Stmt, stores: &mut usize) -> bool {
            let is_pure = |expr: ExprId| !module[expr].has_any_trait(Traits::EFFECTS);
            match stmt.kind {
                StmtKind::Expr(expr) => {
                    *stores += 1;
                    matches!(module[expr].kind, ExprKind::Assign(..) | ExprKind::Step { .. })
                        && !is_in_memory(module, module.collect_operands(expr)[0])
                        && *stores <= MAX_MASKED_STORES
                        && module.scalar_count(module[expr].ty) <= 16
                        && module.collect_operands(expr).into_iter().all(is_pure)
                }
                StmtKind::Declare(..) | StmtKind::Block(_) | StmtKind::If(..) => {
                    stmt.exprs().all(is_pure)
                        && stmt
                            .blocks()
                            .into_iter()
                            .flat_map(|it| &it.stmts)
                            .all(|it| is_straight_line(module, it, stores))
                }
                _ => false,
            }
        }
        arms.iter().all(|arm| {
            let (jump, straight) = match arm.stmts.split_last() {
                Some((last, before)) if allows_jump && is_jump(last) => (Some(last), before),
                _ => (None, &arm.stmts[..]),
            };
            straight.iter().all(|stmt| is_straight_line(module, stmt, &mut stores))
                && jump.is_none_or(|jump| jump.exprs().all(|value| !module[value].has_any_trait(Traits::EFFECTS)))
                && budget.try_charge_block(module, arm)
        })
    }

    fn flatten_branch(&mut self, stmt: Stmt, out: &mut Vec<Stmt>) {
        self.has_changed = true;
        let mut flat = Vec::new();
        self.linearize_statement(stmt, &mut flat);
        let mut block = Block::default();
        flat.into_iter().for_each(|stmt| self.split_stores(stmt, &mut block.stmts));
        match block.stmts.len() {
            1 => out.append(&mut block.stmts),
            _ => out.push(Stmt::new(StmtKind::Block(block), Span::NONE)),
        }
    }

    /// Lowers `stmt` to declarations, simple assignments and at most one final `if` around a jump.
    fn linearize_statement(&mut self, stmt: Stmt, out: &mut Vec<Stmt>) {
        match stmt.kind {
            StmtKind::Block(inner) => inner.stmts.into_iter().for_each(|stmt| self.linearize_statement(stmt, out)),
            StmtKind::If(condition, then, otherwise) => {
                self.module.add_note(self.module[condition].span, SELECT_NOTE);
                let arms = [then, otherwise].map(|arm| {
                    let mut flat = Vec::new();
                    arm.stmts.into_iter().for_each(|stmt| self.linearize_statement(stmt, &mut flat));
                    flat
                });
                self.predicate_arms(condition, arms, stmt.span, out);
            }
            _ => out.push(stmt),
        }
    }

    fn predicate_arms(&mut self, condition: ExprId, arms: [Vec<Stmt>; 2], span: Span, out: &mut Vec<Stmt>) {
        if let [[first], [second]] = [&arms[0][..], &arms[1][..]]
            && let (Some((target, then)), Some((other, otherwise))) =
                (expand_store(self.module, first), expand_store(self.module, second))
            && self.module.is_same_lvalue(target, other)
        {
            let selected = self.create_select(condition, then, otherwise);
            return out.push(self.module.build_assignment(target, selected, span));
        }
        let mut written = Vec::new();
        for expr in arms.iter().flatten().flat_map(Stmt::exprs) {
            self.module.for_each_written_var(expr, &mut |var| written.push(var));
        }
        let is_invariant = self.module.is_simple(condition) && !self.module.accesses_any_var(condition, &written);
        let is_single = arms[0].len() + arms[1].len() == 1 && !self.module[condition].has_any_trait(Traits::EFFECTS);
        if !is_invariant && !is_single {
            out.push(self.module.move_to_temporary(condition, "mask", self.module[condition].span));
        }
        for (arm, is_then) in arms.into_iter().zip([true, false]) {
            let mut arm_locals = Vec::new();
            for stmt in arm {
                if let StmtKind::Declare(var, _) = stmt.kind {
                    arm_locals.push(var);
                }
                let is_arm_local = |var| arm_locals.contains(&var);
                let mask = self.module.duplicate_expr(condition);
                if is_jump(&stmt) {
                    out.push(create_if_stmt(mask, vec![stmt.clone()], Vec::new(), stmt.span));
                } else if let StmtKind::Expr(store) = stmt.kind
                    && !self.module.find_root_variable(self.module.collect_operands(store)[0]).is_some_and(is_arm_local)
                    && let Some((target, value)) = expand_store(self.module, &stmt)
                {
                    let old = self.module.duplicate_expr(target);
                    let selected = if is_then {
                        self.create_select(mask, value, old)
                    } else {
                        self.create_select(mask, old, value)
                    };
                    out.push(self.module.build_assignment(target, selected, if is_single { span } else { stmt.span }));
                } else {
                    out.push(stmt);
                }
            }
        }
    }

    fn create_select(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> ExprId {
        let span = [condition, then, otherwise].into_iter().fold(Span::NONE, |span, it| span.to(self.module[it].span));
        self.module.build_builtin_call(Builtin::Select, &[otherwise, then, condition], self.module[then].ty, span)
    }

    fn merge_returns(&mut self, body: &mut Block) {
        let mut budget = CostBudget(CHEAP_COST_LIMIT);
        for _ in 0..3 {
            let [.., first, Stmt { kind: StmtKind::Return(Some(late)), span }] = &body.stmts[..] else { return };
            let StmtKind::If(condition, then, otherwise) = &first.kind else { return };
            let [Stmt { kind: StmtKind::Return(Some(early)), .. }] = then.stmts[..] else { return };
            let is_pure = !self.module[*condition].has_any_trait(Traits::EFFECTS);
            let is_select = otherwise.is_empty() && is_pure && self.varying.is_expr_varying(*condition);
            if !(is_select && [early, *late].into_iter().all(|value| budget.try_charge_expr(self.module, value))) {
                return;
            }
            self.has_changed = true;
            self.module.add_note(self.module[*condition].span, SELECT_NOTE);
            let joined =
                Stmt::new(StmtKind::Return(Some(self.create_select(*condition, early, *late))), first.span.to(*span));
            body.stmts.truncate(body.stmts.len() - 2);
            body.stmts.push(joined);
        }
    }
}
