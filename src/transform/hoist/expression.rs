//! Rewrites an expression in place so that its side effects become preceding statements.

use super::operands::ResultUse;
use super::{Destination, Hoister, is_array_value};
use crate::ir::*;

const STORE_IS_STATEMENT: &str =
    "The target does not allow an assignment inside this expression, so it is hoisted into a statement.";

impl Hoister<'_> {
    /// Whether this is a `?:` that must become an `if`.
    pub(super) fn needs_branches(&self, expr: ExprId) -> bool {
        let ExprKind::Ternary(_, then, otherwise) = self.module[expr].kind else { return false };
        let has_effects = [then, otherwise].into_iter().any(|arm| self.module[arm].has_any_trait(Traits::EFFECTS));
        !self.module[expr].is_constant() && (has_effects || !(self.rules.can_select)(self.module, expr))
    }

    /// Lowers the initializer of a declaration, where constructors may be nested to any depth.
    pub(super) fn lower_initializer(&mut self, expr: ExprId, out: &mut Vec<Stmt>) {
        let Expr { kind, ty, .. } = self.module[expr];
        match (kind, ty) {
            (ExprKind::Construct(args), Type::Array(_) | Type::Struct(_))
                if !self.module[expr].has_any_trait(Traits::EFFECTS) =>
            {
                for arg in self.module.copy_args(args) {
                    match self.module[arg].kind {
                        ExprKind::Construct(_) => self.lower_initializer(arg, out),
                        _ => self.lower_value(arg, out),
                    }
                }
                self.module.set_expr_kind(expr, kind);
            }
            (ExprKind::Construct(_), _) => self.lower_operands(expr, out),
            (ExprKind::Builtin(builtin, _), _) if builtin.has_memory_effects() => self.lower_operands(expr, out),
            (ExprKind::Call(..), _) => self.lower_call(expr, ResultUse::TopLevel, out),
            (ExprKind::Ternary(..) | ExprKind::Index(..) | ExprKind::Field(..), Type::Array(_) | Type::Struct(_))
                if self.module[expr].is_constant() && !self.module.is_lvalue(expr) =>
            {
                self.module.fold_constant_expr(expr);
            }
            _ => self.lower_value(expr, out),
        }
    }

    /// Lowers the entire right-hand side of an assignment, or the operand of a `return`.
    pub(super) fn lower_top_level_value(&mut self, expr: ExprId, out: &mut Vec<Stmt>) {
        match self.module[expr].kind {
            ExprKind::Call(..) if !self.needs_temporary(expr) => self.lower_call(expr, ResultUse::TopLevel, out),
            _ => self.lower_value(expr, out),
        }
    }

    pub(super) fn needs_temporary(&self, expr: ExprId) -> bool {
        self.rules.arrays_need_temporaries && is_array_value(&self.module[expr])
    }

    pub(super) fn lower_value(&mut self, expr: ExprId, out: &mut Vec<Stmt>) {
        if !self.may_need_lowering(expr) {
            return;
        }
        let Expr { kind, ty, span, .. } = self.module[expr];
        match kind {
            _ if self.split_points.contains(&expr) && self.module[expr].is_constant() => {
                self.module.fold_constant_expr(expr)
            }
            _ if !self.split_points.is_empty() && self.split_points.remove(&expr) => {
                self.module.add_note(
                    span,
                    "Compilers limit expression depth, so this subexpression is hoisted into a temporary.",
                );
                self.lower_value(expr, out);
                out.push(self.module.move_to_temporary(expr, "part", self.span));
            }
            _ if self.needs_temporary(expr) => {
                self.module.add_note(span, "The target can construct or return an array only in a declaration, so this is hoisted into a temporary.");
                self.lower_initializer(expr, out);
                if self.needs_temporary(expr) {
                    out.push(self.module.move_to_temporary(expr, "values", self.span));
                }
            }
            // A constant may appear in a context where no statement can precede it.
            _ if self.visits_all_expressions
                && ty.scalar().is_some()
                && self.module[expr].is_constant()
                && self.module.any_subexpr(expr, &mut |inner| self.needs_temporary(inner)) =>
            {
                self.module.fold_constant_expr(expr)
            }
            ExprKind::Assign(_, target, _) | ExprKind::Step { target, postfix: false, .. } => {
                self.module.add_note(span, STORE_IS_STATEMENT);
                self.lower_store_as_value(expr, target, out);
            }
            ExprKind::Step { target, .. } => {
                self.module
                    .add_note(span, "The target does not allow `x++` inside this expression, so the previous value is saved in a temporary.");
                self.lower_store_operands(target, None, out);
                let old = self.module.duplicate_expr(target);
                out.push(self.module.move_to_temporary(
                    old,
                    &format!("{}_old", self.module.derive_temporary_name(target)),
                    self.span,
                ));
                self.module.wrap_expr(expr, |_, step| {
                    out.push(Stmt::new(StmtKind::Expr(step), self.span));
                    old
                });
            }
            ExprKind::Comma(first, second) => {
                self.lower_into(first, Destination::Discard, out);
                self.lower_value(second, out);
                self.module.replace_expr(expr, second);
            }
            ExprKind::Ternary(..) if self.needs_branches(expr) => {
                let var = self.module.add_temporary("choice", ty);
                self.emit_statement(StmtKind::Declare(var, None), out);
                let target = self.module.build_var_ref(var, span);
                self.lower_into(expr, Destination::Store(target), out);
                self.module.set_expr_kind(expr, ExprKind::Var(var));
            }
            ExprKind::Ternary(condition, then, otherwise) => self.lower_select(expr, condition, [otherwise, then], out),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.lower_logical(expr, op, left, right, out)
            }
            ExprKind::Builtin(Builtin::Modf, args) => {
                self.lower_modf(expr, self.module[args][0], self.module[args][1], out)
            }
            ExprKind::Builtin(builtin, _) if builtin.has_memory_effects() => {
                self.lower_operands(expr, out);
                let name = match builtin {
                    Builtin::SubgroupSize => "lane_count",
                    Builtin::SubgroupIndex => "lane",
                    _ if builtin.is_subgroup_operation() => "across_lanes",
                    _ => "old",
                };
                out.push(self.module.move_to_temporary(expr, name, self.span));
            }
            ExprKind::Call(..) => self.lower_call(expr, ResultUse::Operand, out),
            _ => self.lower_operands(expr, out),
        }
    }

    fn lower_store_as_value(&mut self, expr: ExprId, target: ExprId, out: &mut Vec<Stmt>) {
        let mut store = expr;
        self.module.wrap_expr(expr, |module, moved| {
            store = moved;
            module.build_zero(Type::BOOL, module[moved].span)
        });
        self.lower_store(store, out);
        let read = self.module.duplicate_expr(target);
        self.module.replace_expr(expr, read);
    }

    /// Emits an assignment, `++` or `--`.
    pub(super) fn lower_store(&mut self, expr: ExprId, out: &mut Vec<Stmt>) {
        match self.module[expr].kind {
            ExprKind::Assign(None, target, value)
                if self.needs_branches(value) && self.module.collect_indices(target).is_empty() =>
            {
                return self.lower_into(value, Destination::Store(target), out);
            }
            ExprKind::Assign(op, target, value) => self.lower_store_operands(target, Some((op, value)), out),
            ExprKind::Step { target, .. } => self.lower_store_operands(target, None, out),
            _ => {}
        }
        self.module.set_expr_kind(expr, self.module[expr].kind);
        self.emit_statement(StmtKind::Expr(expr), out);
    }

    fn lower_select(&mut self, expr: ExprId, condition: ExprId, arms: [ExprId; 2], out: &mut Vec<Stmt>) {
        if let Some(constant) = self.module.evaluate(condition).filter(|_| !self.module[expr].ty.is_scalar_or_vector())
        {
            let arm = arms[usize::from(constant[0].is_true())];
            self.lower_value(arm, out);
            return self.module.replace_expr(expr, arm);
        }
        self.lower_value(condition, out);
        // The condition is the last argument of a select, but must be evaluated first.
        if self.module[condition].has_any_trait(Traits::EFFECTS) {
            out.push(self.module.move_to_temporary(condition, "condition", self.span));
        }
        arms.into_iter().for_each(|arm| self.lower_value(arm, out));
        let args = self.module.add_expr_list(&[arms[0], arms[1], condition]);
        self.module.set_expr_kind(expr, ExprKind::Builtin(Builtin::Select, args));
    }

    fn lower_logical(&mut self, expr: ExprId, op: BinaryOp, left: ExprId, right: ExprId, out: &mut Vec<Stmt>) {
        self.lower_value(left, out);
        let mut guarded = Vec::new();
        self.lower_value(right, &mut guarded);
        if guarded.is_empty() && (self.rules.short_circuits || !self.module[right].has_any_trait(Traits::EFFECTS)) {
            return self.module.set_expr_kind(expr, ExprKind::Binary(op, left, right));
        }
        self.module.add_note(
            self.module[right].span,
            "This operand is short-circuited, which requires an `if` in the target.",
        );
        // A chain of logical operators shares one temporary.
        if !matches!(self.module[left].kind, ExprKind::Var(var) if self.module[var].span.is_none() && &self.module[self.module[var].name] == "holds")
        {
            out.push(self.module.move_to_temporary(left, "holds", self.span));
        }
        let [target, tested] = [(); 2].map(|()| self.module.duplicate_expr(left));
        guarded.push(self.module.build_assignment(target, right, self.span));
        let condition = if op == BinaryOp::And { tested } else { self.module.build_negation(tested) };
        self.emit_statement(StmtKind::If(condition, Block::from_stmts(guarded), Block::default()), out);
        self.module.replace_expr(expr, left);
    }

    fn lower_modf(&mut self, expr: ExprId, number: ExprId, integer_part: ExprId, out: &mut Vec<Stmt>) {
        let Expr { ty, span, .. } = self.module[expr];
        self.module
            .add_note(span, "The target's `modf` differs from GLSL's, so both results are computed with `trunc`.");
        self.lower_value(number, out);
        let is_changed =
            self.module.find_root_variable(integer_part).is_some_and(|var| self.module.references_var(number, var));
        if is_changed || !self.module.is_simple(number) {
            out.push(self.module.move_to_temporary(number, "number", self.span));
        }
        self.lower_store_operands(integer_part, None, out);
        let [copy, read] = [number, integer_part].map(|part| self.module.duplicate_expr(part));
        let truncated = self.module.build_builtin_call(Builtin::Trunc, &[copy], ty, span);
        out.push(self.module.build_assignment(integer_part, truncated, self.span));
        self.module.set_expr_kind(expr, ExprKind::Binary(BinaryOp::Sub, number, read));
    }
}
