//! Validates statements: scopes, jump targets, and the types of conditions, labels and returned values.

use rustc_hash::FxHashSet;

use super::*;

/// The jumps that have a target in the current statement.
#[derive(Clone, Copy, Default)]
pub(super) struct JumpTargets {
    can_break: bool,
    can_continue: bool,
}

impl Validator<'_> {
    pub(super) fn validate_block(&mut self, block: &Block, targets: JumpTargets) -> Validation {
        let outer_count = self.locals.len();
        self.validate_statements(block, targets)?;
        self.close_scope(outer_count);
        Ok(())
    }

    /// Validates the statements of `block` in the current scope.
    fn validate_statements(&mut self, block: &Block, targets: JumpTargets) -> Validation {
        block.stmts.iter().try_for_each(|stmt| self.validate_statement(stmt, targets))
    }

    fn validate_condition(&self, condition: Option<ExprId>) -> Validation {
        condition.map_or(Ok(()), |condition| self.validate_typed_expr(condition, Type::BOOL, "a condition"))
    }

    fn validate_statement(&mut self, stmt: &Stmt, targets: JumpTargets) -> Validation {
        match &stmt.kind {
            &StmtKind::Declare(var, value) => {
                let storage = self.module[var].storage;
                let is_local = matches!(storage, Storage::Local | Storage::Const);
                ensure!(is_local, stmt.span, "local `{}` has storage {storage:?}", self.get_name(var));
                self.declare_variable(var, value, stmt.span)?;
            }
            StmtKind::Expr(expr) => self.validate_expr(*expr)?,
            StmtKind::Block(block) => self.validate_block(block, targets)?,
            StmtKind::If(condition, then, otherwise) => {
                self.validate_condition(Some(*condition))?;
                self.validate_block(then, targets)?;
                self.validate_block(otherwise, targets)?;
            }
            StmtKind::Loop(loop_stmt) => self.validate_loop(loop_stmt)?,
            StmtKind::Switch(selector, cases) => self.validate_switch(*selector, cases, targets)?,
            StmtKind::Break => ensure!(targets.can_break, stmt.span, "`break` is outside a loop body or switch"),
            StmtKind::Continue => ensure!(targets.can_continue, stmt.span, "`continue` is outside a loop body"),
            StmtKind::Return(Some(value)) => self.validate_typed_expr(*value, self.result, "a returned value")?,
            StmtKind::Return(None) => self.ensure_type(Type::Void, self.result, "an empty `return`", stmt.span)?,
            StmtKind::Discard => {}
        }
        Ok(())
    }

    fn validate_loop(&mut self, Loop { init, condition, body, update, repeat_if }: &Loop) -> Validation {
        let outer_count = self.locals.len();
        self.validate_statements(init, JumpTargets::default())?;
        self.validate_condition(*condition)?;
        self.validate_block(body, JumpTargets { can_break: true, can_continue: true })?;
        self.validate_statements(update, JumpTargets::default())?;
        self.validate_condition(*repeat_if)?;
        self.close_scope(outer_count);
        Ok(())
    }

    fn validate_switch(&mut self, selector: ExprId, cases: &[Case], targets: JumpTargets) -> Validation {
        let (module, Expr { ty, span, .. }) = (self.module, self.module[selector]);
        self.validate_expr(selector)?;
        ensure!(ty.is_scalar() && ty.is_integer(), span, "a selector has type `{}`", module.format_glsl_type(ty));
        let (outer_count, mut values) = (self.locals.len(), FxHashSet::default());
        for Case { labels, body } in cases {
            ensure!(!labels.is_empty(), body.span, "a case has no label");
            for &label in labels {
                label.map_or(Ok(()), |label| self.validate_typed_expr(label, ty, "a case label"))?;
                let value = label.and_then(|label| module.evaluate_integer(label));
                ensure!(value.is_some() == label.is_some(), span, "a case label is not constant");
                ensure!(values.insert(value), span, "two case labels have the value {value:?}");
            }
            self.validate_statements(body, JumpTargets { can_break: true, ..targets })?;
            if !module.cases_fall_through {
                self.close_scope(outer_count);
            }
        }
        self.close_scope(outer_count);
        Ok(())
    }
}
