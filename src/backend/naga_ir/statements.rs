//! Lowers statements, and expressions that are evaluated only for their side effects.

use naga::ir;

use super::function::FunctionBuilder;
use super::globals::ExpressionBuilder;
use super::{ExprHandle, VarBinding};
use crate::backend::wgsl::get_exit_condition;
use crate::ir::*;
use crate::options::Target;
use crate::source::Span;

/// The maximum expression count of a loop update that is duplicated. Without it, output size could be quadratic.
const MAX_DUPLICATED_UPDATE_SIZE: usize = 32;

/// Whether `expr` is the `position.y = -position.y` that the front end adds to a vertex shader written for Vulkan.
/// SPIR-V is for Vulkan too, so it omits both this and naga's opposite flip.
pub fn is_y_flip(module: &Module, expr: ExprId) -> bool {
    let ExprKind::Assign(None, target, value) = module[expr].kind else { return false };
    module[value].span.is_none()
        && matches!(module[value].kind, ExprKind::Unary(UnaryOp::Negate, operand) if module.is_same_lvalue(operand, target))
        && matches!(module[target].kind, ExprKind::Swizzle(_, swizzle) if swizzle.components() == [1])
}

impl FunctionBuilder<'_, '_> {
    pub(super) fn lower_statements(&mut self, block: &Block) {
        block.stmts.iter().for_each(|stmt| self.lower_statement(stmt));
    }

    fn lower_block(&mut self, block: &Block) -> ir::Block {
        self.build_block(|this| this.lower_statements(block))
    }

    fn lower_statement(&mut self, stmt: &Stmt) {
        let statement = match &stmt.kind {
            StmtKind::Declare(var, value) => {
                return self.builder.var_bindings[var.index()] = self.lower_declaration(*var, *value, stmt.span);
            }
            StmtKind::Expr(expr) if self.builder.target == Target::Spirv && is_y_flip(self.module, *expr) => return,
            StmtKind::Expr(expr) => return self.lower_expression_statement(*expr),
            // naga needs no lexical scopes, so the block is flattened.
            StmtKind::Block(block) => return self.lower_statements(block),
            StmtKind::If(condition, then_block, else_block) => ir::Statement::If {
                condition: self.lower_rvalue(*condition),
                accept: self.lower_block(then_block),
                reject: self.lower_block(else_block),
            },
            StmtKind::Loop(loop_stmt) => self.lower_loop(loop_stmt, stmt.span),
            StmtKind::Switch(selector, cases) => self.lower_switch(*selector, cases),
            StmtKind::Break => ir::Statement::Break,
            StmtKind::Continue => {
                self.loop_updates.clone().into_iter().flatten().for_each(|step| self.lower_expression_statement(step));
                ir::Statement::Continue
            }
            StmtKind::Return(value) => ir::Statement::Return { value: value.map(|value| self.lower_rvalue(value)) },
            StmtKind::Discard => ir::Statement::Kill,
        };
        self.push_statement(statement, stmt.span);
    }

    fn lower_declaration(&mut self, var: VarId, value: Option<ExprId>, span: Span) -> VarBinding {
        let Var { name, ty, storage, .. } = self.module[var];
        if storage == Storage::Const {
            // In SPIR-V a name is attached to the value, so naming a local constant would label all its uses.
            return if ty.is_scalar_or_vector() { VarBinding::Inlined } else { self.builder.lower_constant(var) };
        }
        let name = self.builder.get_name(name);
        let Some(value) = value else { return VarBinding::Pointer(self.add_local(name, ty, None, span)) };
        let is_mutated = self.builder.mutated[var.index()];
        if is_mutated
            && self.loop_updates.is_none()
            && let Some(constant) = self.try_lower_constant(value)
        {
            return VarBinding::Pointer(self.add_local(name, ty, Some(constant), span));
        }
        let value = self.lower_rvalue(value);
        if !is_mutated {
            if !self.function.expressions[value].needs_pre_emit() {
                self.function.named_expressions.entry(value).or_insert(name.unwrap_or_default());
            }
            return VarBinding::Value(value);
        }
        let pointer = self.add_local(name, ty, None, span);
        self.build_store(pointer, value, span);
        VarBinding::Pointer(pointer)
    }

    fn lower_expression_statement(&mut self, expr: ExprId) {
        let Expr { kind, span, .. } = self.module[expr];
        match kind {
            ExprKind::Assign(op, target, value) => self.lower_assignment(op, target, Some(value), span),
            ExprKind::Step { op, target, .. } => self.lower_assignment(Some(op), target, None, span),
            ExprKind::Call(function, args) => _ = self.lower_call(function, args, span),
            ExprKind::Builtin(builtin, _) if builtin.has_memory_effects() => _ = self.lower_builtin_statement(expr),
            _ => _ = self.lower_rvalue(expr),
        }
    }

    /// Lowers an assignment to `target`. An `operand` of `None` means `++` or `--`.
    fn lower_assignment(&mut self, op: Option<BinaryOp>, target: ExprId, operand: Option<ExprId>, span: Span) {
        let (pointer, ty) = (self.lower_lvalue(target), self.module[target].ty);
        let old = op.map(|op| (op, self.build_load(pointer, self.module[target].span)));
        let (mut value, value_type) = match operand {
            Some(value) => (self.lower_rvalue(value), self.module[value].ty),
            None => (self.build_literal(Value::Int(1).convert(ty.scalar().unwrap_or(Scalar::Int)), span), ty),
        };
        if let Some((op, old)) = old {
            value = self.build_broadcast_binary(op, [(old, ty), (value, value_type)], span);
        }
        self.build_store(pointer, value, span);
    }

    fn lower_loop(&mut self, loop_stmt: &Loop, span: Span) -> ir::Statement {
        self.lower_statements(&loop_stmt.init);
        // In text targets `continuing` needs a flag, and naga's Metal writer scans the whole function for each one.
        let is_text_target = self.builder.target != Target::Spirv;
        let updates = is_text_target.then(|| self.collect_duplicable_updates(loop_stmt)).flatten();
        let started_flag = (is_text_target && updates.is_none()).then(|| {
            let flag = self.add_local(Some("has_begun".into()), Type::BOOL, None, span);
            self.set_flag(flag, false, span);
            flag
        });
        let outer_updates = self.loop_updates.replace(updates.unwrap_or_default());
        let body = self.build_block(|this| {
            if let Some(flag) = started_flag {
                let (condition, accept) =
                    (this.build_load(flag, span), this.build_block(|this| this.lower_iteration_end(loop_stmt)));
                this.push_statement(ir::Statement::If { condition, accept, reject: ir::Block::new() }, span);
                this.set_flag(flag, true, span);
            }
            if let Some(test) = loop_stmt.condition {
                let (condition, span) = (this.lower_rvalue(test), this.module[test].span);
                this.push_statement(
                    ir::Statement::If { condition, accept: ir::Block::new(), reject: create_break_block() },
                    span,
                );
            }
            this.lower_statements(&loop_stmt.body);
            if is_text_target && started_flag.is_none() {
                this.lower_iteration_end(loop_stmt);
            }
        });
        let mut break_if = None;
        let continuing = self.build_block(|this| {
            if !is_text_target {
                this.lower_statements(&loop_stmt.update);
                break_if = get_exit_condition(this.module, loop_stmt).map(|condition| this.lower_rvalue(condition));
            }
        });
        self.loop_updates = outer_updates;
        ir::Statement::Loop { body, continuing, break_if }
    }

    /// Lowers the loop's update and exit test as ordinary statements, in place of a `continuing` block.
    fn lower_iteration_end(&mut self, loop_stmt: &Loop) {
        self.lower_statements(&loop_stmt.update);
        if let Some(test) = get_exit_condition(self.module, loop_stmt) {
            let (condition, span) = (self.lower_rvalue(test), self.module[test].span);
            self.push_statement(
                ir::Statement::If { condition, accept: create_break_block(), reject: ir::Block::new() },
                span,
            );
        }
    }

    fn set_flag(&mut self, flag: ExprHandle, value: bool, span: Span) {
        let value = self.build_literal(Value::Bool(value), span);
        self.build_store(flag, value, span);
    }

    /// Returns the update expressions, if they can be duplicated before each `continue` to avoid a `continuing` block.
    fn collect_duplicable_updates(&self, loop_stmt: &Loop) -> Option<Vec<ExprId>> {
        if !loop_stmt.body.contains_continue() {
            return Some(Vec::new());
        }
        let mut size = 0;
        self.module.visit_block(&loop_stmt.update, &mut |_| size += 1);
        let as_expression = |stmt: &Stmt| if let StmtKind::Expr(expr) = stmt.kind { Some(expr) } else { None };
        let updates: Option<_> = loop_stmt.update.stmts.iter().map(as_expression).collect();
        updates.filter(|_| size <= MAX_DUPLICATED_UPDATE_SIZE && loop_stmt.repeat_if.is_none())
    }

    fn lower_switch(&mut self, selector: ExprId, cases: &[Case]) -> ir::Statement {
        let (selector, mut naga_cases) = (self.lower_rvalue(selector), Vec::new());
        for case in cases {
            for (index, label) in case.labels.iter().enumerate() {
                let value = match label.and_then(|label| self.module.evaluate(label)).as_deref() {
                    Some(&[Value::Int(value)]) => ir::SwitchValue::I32(value),
                    Some(&[Value::Uint(value)]) => ir::SwitchValue::U32(value),
                    _ => ir::SwitchValue::Default,
                };
                let fall_through = index + 1 < case.labels.len();
                let body = if fall_through { ir::Block::new() } else { self.lower_block(&case.body) };
                naga_cases.push(ir::SwitchCase { value, body, fall_through });
            }
        }
        ir::Statement::Switch { selector, cases: naga_cases }
    }
}

fn create_break_block() -> ir::Block {
    ir::Block::from_vec(vec![ir::Statement::Break])
}
