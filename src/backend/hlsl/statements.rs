//! Emits HLSL statements, and implements `CLikeEmitter`.

use super::gradients::Macro;
use super::{Printer, hints};
use crate::backend::emit::{CLikeEmitter, Precedence, Writer};
use crate::ir::*;

impl<'m> CLikeEmitter<'m> for Printer<'m> {
    const HAS_C_STATEMENT_SYNTAX: bool = true;

    fn module(&self) -> &'m Module {
        self.module
    }

    fn out(&mut self) -> &mut Writer<'m> {
        &mut self.out
    }

    fn get_precedence(&self, expr: ExprId) -> Precedence {
        self.get_hlsl_precedence(expr)
    }

    fn emit_expression(&mut self, expr: ExprId) {
        self.emit_hlsl_expression(expr);
    }

    fn emit_item(&mut self, item: Item, comments_end: u32) {
        self.emit_top_level_item(item, comments_end);
    }

    fn should_skip_item(&self, item: Item) -> bool {
        let Item::Var(var) = item else { return false };
        match self.module[var].storage {
            // Its constant buffer declares it.
            Storage::Uniform => true,
            Storage::Resource(_) => self.dialect.is_embedded() || self.module.interface.is_predeclared(var),
            _ => false,
        }
    }

    fn emit_statement_attribute(&mut self, stmt: &Stmt) {
        let hint = hints::select_attribute(self.module, stmt, self.dialect);
        let must_unroll = stmt.exprs().next().is_some_and(|test| self.gradients.unrolled_loops.contains(&test));
        if stmt.exprs().next().is_some_and(|test| self.chunked_loops.contains(&test)) {
            self.write_str("[fastopt] ");
        } else if !must_unroll || !hint.is_empty() {
            self.write_str(hint);
        } else if self.dialect.has_combined_samplers() {
            self.write_str("[unroll] ");
        } else {
            let name = self.use_macro(Macro::UNROLL);
            self.write_str(&(name + " "));
        }
    }

    fn emit_declaration(&mut self, var: VarId, value: Option<ExprId>) {
        let Var { name, ty, storage, span, .. } = self.module[var];
        if self.module.get_base_type(ty).is_double() {
            self.check_double_support(span);
        }
        let id = self
            .module
            .interface
            .constants
            .iter()
            .find(|(constant, _)| storage == Storage::Override && *constant == var);
        if let Some((_, id)) = id.filter(|_| self.has_vulkan_attributes()) {
            self.write_str(&format!("[[vk::constant_id({id})]] "));
        }
        self.write_str(match storage {
            Storage::Override if id.is_some() && self.has_vulkan_attributes() => "const ",
            Storage::Override => "static const ",
            Storage::Shared => "groupshared ",
            Storage::Const if self.module[var].init.is_some() => "static const ",
            Storage::Const => "const ",
            Storage::Global => "static ",
            _ => "",
        });
        self.emit_declarator(name, ty);
        match value {
            Some(value) => {
                self.write_str(" = ");
                self.emit_mapped_expression(value);
            }
            // A static is implicitly zero, and `zero_initialize_arrays` has handled the other arrays.
            None if matches!(ty, Type::Array(_)) || storage == Storage::Shared => {}
            // ReShade FX zero-initializes every variable, and cannot cast a scalar to a struct.
            None if matches!(ty, Type::Struct(_)) && self.dialect.is_reshade() => {}
            None => {
                self.out
                    .add_note(span, "WebGL2 zero-initializes variables and HLSL does not, so an initializer is added.");
                self.write_str(" = ");
                self.emit_zero(ty);
            }
        }
    }

    fn emit_loop(&mut self, loop_node: &'m Loop) {
        if let Some(condition) = loop_node.repeat_if {
            self.write_str("do ");
            self.emit_block_start(&loop_node.body);
            self.emit_block_end(&loop_node.body);
            self.write_str(" while ");
            self.emit_condition(condition);
            self.write_str(";");
            return self.out.end_line_at(self.module[condition].span.end + 2);
        }
        match loop_node.condition {
            _ if !loop_node.update.is_empty() => self.emit_for_header(loop_node, ""),
            Some(condition) => {
                self.write_str("while ");
                self.emit_condition(condition);
            }
            None => self.write_str("while (true)"),
        }
        self.emit_body(&loop_node.body, false);
    }

    fn emit_case(&mut self, case: &'m Case) {
        for (index, label) in case.labels.iter().enumerate() {
            if index > 0 {
                self.out.write_soft_space(0);
            }
            match *label {
                Some(label) => {
                    self.write_str("case ");
                    self.emit_mapped_expression(label);
                }
                None => self.write_str("default"),
            }
            self.write_str(":");
        }
        let (body, ends_with_jump) = (
            &case.body,
            matches!(case.body.stmts.last(), Some(Stmt { kind: StmtKind::Break | StmtKind::Return(_), .. })),
        );
        let has_declaration = body.stmts.iter().any(|stmt| matches!(stmt.kind, StmtKind::Declare(..)));
        if body.is_empty()
            || (self.is_single_line(body) && !has_declaration && !self.out.has_comments_before(body.span.end))
        {
            for stmt in &body.stmts {
                self.write_str(" ");
                self.emit_simple_statement(stmt);
                self.write_str(";");
            }
            self.write_str(if ends_with_jump { "" } else { " break;" });
        } else {
            self.write_str(" ");
            self.emit_block_start(body);
            if !ends_with_jump {
                self.out.write_line("break;");
            }
            self.emit_block_end(body);
        }
        self.out.end_line_at(body.span.end);
    }
}
