//! Emits WGSL statements and implements `CLikeEmitter`.

use super::Printer;
use crate::backend::emit::{CLikeEmitter, Precedence, Writer};
use crate::ir::*;
use crate::transform::{append_if_reachable, hoist_extra_initializers, inline_loop_update};

/// Rewrites a loop for WGSL's `for` header, which allows one init and one update statement. Further updates move to
/// the end of the body or, if a `continue` would skip them there, remain for a `continuing` block.
pub fn legalize_loop(module: &mut Module, loop_stmt: &mut Loop, preceding_stmts: &mut Vec<Stmt>) {
    // A `for` header without a condition is also avoided, for readability.
    if (!fits_for_header(loop_stmt) || loop_stmt.condition.is_none()) && !loop_stmt.body.contains_continue() {
        let is_expression_stmt = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Expr(_));
        if loop_stmt.condition.is_some()
            && loop_stmt.repeat_if.is_none()
            && loop_stmt.update.stmts.iter().all(is_expression_stmt)
        {
            let last = loop_stmt.update.stmts.split_off(loop_stmt.update.stmts.len() - 1);
            append_if_reachable(&mut loop_stmt.body, std::mem::replace(&mut loop_stmt.update.stmts, last));
        } else {
            inline_loop_update(module, loop_stmt, preceding_stmts);
        }
    }
    if fits_for_header(loop_stmt) {
        return hoist_extra_initializers(module, loop_stmt, preceding_stmts);
    }
    preceding_stmts.append(&mut loop_stmt.init.stmts);
    // `break if` takes the opposite condition, so `repeat_if` becomes `!exit_condition`.
    loop_stmt.repeat_if = loop_stmt.repeat_if.map(|condition| {
        let exit_condition = module.build_negation(condition);
        module.add_expr(ExprKind::Unary(UnaryOp::Not, exit_condition), Type::BOOL, module[exit_condition].span)
    });
    if let Some(condition) = loop_stmt.condition.take() {
        loop_stmt.body.stmts.insert(0, module.build_break_unless(condition));
    }
}

/// Returns the condition of the `break if` of a loop that `legalize_loop` has rewritten.
pub fn get_exit_condition(module: &Module, loop_stmt: &Loop) -> Option<ExprId> {
    module.get_operand(module[loop_stmt.repeat_if?].kind, 0)
}

fn fits_for_header(loop_stmt: &Loop) -> bool {
    loop_stmt.repeat_if.is_none() && matches!(loop_stmt.update.stmts[..], [] | [Stmt { kind: StmtKind::Expr(_), .. }])
}

impl<'m> CLikeEmitter<'m> for Printer<'m> {
    const HAS_C_STATEMENT_SYNTAX: bool = false;

    fn module(&self) -> &'m Module {
        self.module
    }

    fn out(&mut self) -> &mut Writer<'m> {
        &mut self.out
    }

    fn get_precedence(&self, expr: ExprId) -> Precedence {
        match self.module[expr].kind {
            ExprKind::Var(var) if self.is_pointer(var) => Precedence::Prefix,
            _ => self.get_default_precedence(expr),
        }
    }

    fn emit_expression(&mut self, expr: ExprId) {
        self.emit_wgsl_expression(expr);
    }

    fn emit_item(&mut self, item: Item, comments_end: u32) {
        self.emit_global_declaration(item, comments_end);
    }

    fn should_skip_item(&self, item: Item) -> bool {
        match item {
            Item::Prototype(..) => true,
            Item::Var(var) => self.module.interface.is_predeclared(var),
            Item::Struct(id) => {
                self.module.interface.resources.iter().any(|it| self.find_generated_struct(it.var) == Some(id))
            }
            _ => false,
        }
    }

    fn emit_declaration(&mut self, var: VarId, value: Option<ExprId>) {
        let Var { name, ty, storage, .. } = self.module[var];
        match storage {
            Storage::Resource(space) => self.emit_resource_binding(var, space),
            Storage::Override => self.write_str(&format!("@id({}) ", self.module.get_override_id(var))),
            _ => {}
        }
        self.write_str(match storage {
            Storage::Resource(_) => "",
            Storage::Const => "const ",
            Storage::Global => "var<private> ",
            Storage::Shared => "var<workgroup> ",
            Storage::Override => "override ",
            _ if self.mutated[var.index()] || value.is_none() => "var ",
            _ => "let ",
        });
        self.emit_name(name);
        // Without a type annotation, a float constant is abstract and would be evaluated in 64 bits.
        if value.is_none()
            || (ty == Type::FLOAT && storage == Storage::Const)
            || (ty.is_scalar() && storage == Storage::Global)
        {
            self.write_str(": ");
            self.emit_type(ty);
        }
        if let Some(value) = value {
            self.write_str(" = ");
            self.emit_mapped_expression(value);
        }
    }

    fn emit_loop(&mut self, loop_stmt: &'m Loop) {
        // WGSL rejects a loop that has neither a condition nor a statically visible exit.
        let mut has_exit = loop_stmt.body.contains_break();
        if loop_stmt.condition.is_none() && !has_exit {
            loop_stmt.body.visit(&mut |stmt| has_exit |= matches!(stmt.kind, StmtKind::Return(_)));
        }
        match loop_stmt.condition {
            _ if !fits_for_header(loop_stmt) => return self.emit_loop_with_continuing(loop_stmt, has_exit),
            _ if !loop_stmt.update.is_empty() => self.emit_for_header(loop_stmt, if has_exit { "" } else { "true" }),
            Some(condition) => {
                self.write_str("while ");
                self.emit_mapped_expression(condition);
            }
            None => self.write_str(if has_exit { "loop" } else { "while true" }),
        }
        self.emit_body(&loop_stmt.body, true);
    }

    fn emit_case(&mut self, case: &'m Case) {
        self.write_str(if case.labels == [None] { "" } else { "case " });
        for (index, label) in case.labels.iter().enumerate() {
            if index > 0 {
                self.emit_separator();
            }
            match *label {
                Some(label) => self.emit_mapped_expression(label),
                None => self.write_str("default"),
            }
        }
        self.write_str(":");
        match case.body.is_empty() {
            true => {
                self.write_str(" {}");
                self.out.end_line_at(case.body.span.end);
            }
            false => self.emit_body(&case.body, true),
        }
    }
}

impl<'m> Printer<'m> {
    fn emit_loop_with_continuing(&mut self, loop_stmt: &'m Loop, has_exit: bool) {
        self.write_str("loop ");
        self.emit_block_start(&loop_stmt.body);
        self.out.start_line();
        self.write_str("continuing ");
        self.emit_block_start(&loop_stmt.update);
        if loop_stmt.repeat_if.is_some() || !has_exit {
            self.out.start_line();
            self.write_str("break if ");
            match get_exit_condition(self.module, loop_stmt) {
                Some(condition) => self.emit_mapped_expression(condition),
                None => self.write_str("false"),
            }
            self.write_str(";");
            self.out.end_line();
        }
        for block in [&loop_stmt.update, &loop_stmt.body] {
            self.emit_block_end(block);
            self.out.end_line_at(block.span.end);
        }
    }
}
