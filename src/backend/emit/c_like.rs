//! Expression and statement emission shared by the printers of languages with C-like syntax.

use super::{CommentStyle, Writer};
use crate::ir::*;
use crate::source::Span;

/// The precedence of an emitted expression's outermost operator.
#[derive(Clone, Copy, PartialEq)]
pub enum Precedence {
    /// An identifier, call or index expression. It never needs parentheses.
    Primary,
    Prefix,
    Binary(BinaryOp),
    /// `?:` or an assignment.
    Lowest,
}

/// Whether an operand of `outer` with precedence `inner` needs parentheses. They are added where precedence requires
/// them, and in every language wherever WGSL's grammar does, since those also aid readability.
pub(super) fn needs_parentheses(outer: BinaryOp, inner: Precedence, is_right: bool) -> bool {
    match inner {
        Precedence::Primary | Precedence::Prefix => false,
        Precedence::Lowest => true,
        Precedence::Binary(inner)
            if outer.is_shift() || outer.is_bitwise() || inner.is_bitwise() || inner.is_logical() =>
        {
            inner != outer || is_right || outer.is_shift()
        }
        Precedence::Binary(inner) if outer.is_comparison() => inner.is_comparison() || inner.is_shift(),
        Precedence::Binary(inner) => inner.precedence() < outer.precedence() + u8::from(is_right),
    }
}

pub trait CLikeEmitter<'m>: Sized {
    /// Whether conditions are parenthesized and a single-statement body may omit its braces.
    const HAS_C_STATEMENT_SYNTAX: bool;

    fn module(&self) -> &'m Module;
    fn out(&mut self) -> &mut Writer<'m>;
    /// Returns the precedence of `expr`. Falls back to `get_default_precedence` where the language matches C.
    fn get_precedence(&self, expr: ExprId) -> Precedence;
    /// Emits `expr` without a source map entry. Delegates to `emit_default_expression` where the syntax matches C.
    fn emit_expression(&mut self, expr: ExprId);
    /// Emits the declaration of the local `var` with the initializer `value`, without the `;`.
    fn emit_declaration(&mut self, var: VarId, value: Option<ExprId>);
    /// Emits a complete loop. The caller has started its first line.
    fn emit_loop(&mut self, loop_stmt: &'m Loop);
    /// Emits one switch case. The caller has started its first line.
    fn emit_case(&mut self, case: &'m Case);
    /// Emits `item` with the comments up to the source offset `comments_end`, and ends its last line.
    fn emit_item(&mut self, item: Item, comments_end: u32);
    /// Whether `item` is omitted, because the language does not need it or the header declares it.
    fn should_skip_item(&self, item: Item) -> bool;

    /// Emits the attribute that precedes a loop or an `if` on the same line.
    fn emit_statement_attribute(&mut self, _: &Stmt) {}

    fn write_str(&mut self, text: &str) {
        self.out().write_str(text);
    }

    fn emit_name(&mut self, name: Symbol) {
        let module = self.module();
        self.write_str(&module[name]);
    }

    fn get_default_precedence(&self, expr: ExprId) -> Precedence {
        match self.module()[expr].kind {
            ExprKind::Literal(value, _) if value.as_f64().is_sign_negative() => Precedence::Prefix,
            ExprKind::Unary(..) | ExprKind::Step { .. } => Precedence::Prefix,
            ExprKind::Binary(op, ..) => Precedence::Binary(op),
            ExprKind::Assign(..) | ExprKind::Ternary(..) | ExprKind::Comma(..) => Precedence::Lowest,
            _ => Precedence::Primary,
        }
    }

    fn emit_mapped_expression(&mut self, expr: ExprId) {
        let span = self.module()[expr].span;
        let mapping = self.out().begin_mapping(span);
        self.emit_expression(expr);
        self.out().end_mapping(mapping);
    }

    fn emit_parenthesized_if(&mut self, has_parentheses: bool, expr: ExprId) {
        if has_parentheses {
            self.out().open_delimiter('(');
            self.emit_mapped_expression(expr);
            self.out().close_delimiter(')');
        } else {
            self.emit_mapped_expression(expr);
        }
    }

    /// Emits `expr` as the operand of `.`, `[` or a prefix operator, in parentheses unless it is a primary expression.
    fn emit_primary_expression(&mut self, expr: ExprId) {
        self.emit_parenthesized_if(self.get_precedence(expr) != Precedence::Primary, expr);
    }

    /// Emits the whitespace before `next`: a line break if the source has one there, otherwise a soft space.
    fn emit_space_before(&mut self, next: ExprId, precedence: u8) {
        match self.module()[next] {
            Expr { starts_line: true, span, .. } => self.out().continue_line(span),
            _ => self.out().write_soft_space(precedence),
        }
    }

    fn emit_default_expression(&mut self, expr: ExprId) {
        let module = self.module();
        match module[expr].kind {
            ExprKind::Literal(value, spelling) => self.out().write_literal(value, spelling.map(|text| &module[text])),
            ExprKind::Var(var) => self.emit_name(module[var].name),
            ExprKind::Unary(op, operand) => {
                self.write_str(op.symbol());
                self.emit_primary_expression(operand);
            }
            ExprKind::Binary(op, left, right) => {
                self.emit_parenthesized_if(needs_parentheses(op, self.get_precedence(left), false), left);
                self.emit_space_before(right, op.precedence());
                self.write_str(op.symbol());
                self.write_str(" ");
                self.emit_parenthesized_if(needs_parentheses(op, self.get_precedence(right), true), right);
            }
            ExprKind::Assign(op, target, value) => {
                self.emit_mapped_expression(target);
                self.write_str(" ");
                self.write_str(op.map_or("", BinaryOp::symbol));
                self.write_str("= ");
                self.emit_mapped_expression(value);
            }
            ExprKind::Step { op, target, postfix } => {
                let symbol = if op == BinaryOp::Add { "++" } else { "--" };
                self.write_str(if postfix { "" } else { symbol });
                self.emit_primary_expression(target);
                self.write_str(if postfix { symbol } else { "" });
            }
            ExprKind::Swizzle(base, swizzle) => {
                self.emit_primary_expression(base);
                self.write_str(".");
                swizzle.letters().for_each(|letter| self.out().write_char(letter));
            }
            ExprKind::Field(base, field) => {
                self.emit_primary_expression(base);
                self.write_str(".");
                if let Type::Struct(id) = module[base].ty {
                    self.emit_name(module[id].fields[field as usize].name);
                }
            }
            ExprKind::Index(base, index) => {
                self.emit_primary_expression(base);
                self.out().open_delimiter('[');
                self.emit_mapped_expression(index);
                self.out().close_delimiter(']');
            }
            other => unreachable!("{other:?} is printed by the target's emitter"),
        }
    }

    /// Emits `args` as a comma-separated list between `delimiters`, preserving the source's line breaks.
    fn emit_list(
        &mut self,
        delimiters: [char; 2],
        args: &[ExprId],
        list_span: Span,
        mut emit_element: impl FnMut(&mut Self, usize),
    ) {
        let module = self.module();
        let has_hanging_indent = args.first().is_some_and(|&first| module[first].starts_line);
        self.out().open_delimiter(delimiters[0]);
        for (index, &arg) in args.iter().enumerate() {
            if index > 0 {
                self.write_str(",");
            }
            if index > 0 || has_hanging_indent {
                self.emit_space_before(arg, 0);
            }
            if has_hanging_indent {
                self.out().begin_hanging_indent();
            }
            emit_element(self, index);
            if has_hanging_indent {
                self.out().end_hanging_indent();
            }
        }
        if has_hanging_indent {
            self.out().start_closing_line(list_span);
        }
        self.out().close_delimiter(delimiters[1]);
    }

    fn emit_separator(&mut self) {
        self.write_str(",");
        self.out().write_soft_space(0);
    }

    /// Formats the declarations of the predeclared resources, followed by a blank line if there are any.
    fn format_predeclared_resources(&mut self) -> String {
        let body = std::mem::replace(self.out(), Writer::new(&[], CommentStyle::Slashes, false));
        let module = self.module();
        let is_empty_buffer =
            |resource: &Resource| module[resource.var].ty == Type::Void && resource.members.is_empty();
        for resource in module.interface.list_predeclared_resources().filter(|it| !is_empty_buffer(it)) {
            self.out().start_line();
            self.emit_item(Item::Var(resource.var), 0);
        }
        let text = std::mem::replace(self.out(), body).finish().text;
        if text.is_empty() { text } else { text + "\n" }
    }

    fn emit_items(&mut self) {
        let module = self.module();
        // An item hoisted out of a function must not consume the comments around its original location.
        let mut min_starts = vec![u32::MAX; module.items.len() + 1];
        for (index, &item) in module.items.iter().enumerate().rev() {
            let span = module.get_item_span(item);
            min_starts[index] = min_starts[index + 1].min(if span.is_none() { u32::MAX } else { span.start });
        }
        for (&item, &min_start) in module.items.iter().zip(&min_starts) {
            let span = module.get_item_span(item);
            let is_in_source_order = span.start == min_start;
            if item == Item::Function(module.entry) && span.is_none() {
                self.out().write_comments_before(u32::MAX);
            }
            if self.should_skip_item(item) {
                continue;
            }
            let needs_blank_lines = match item {
                Item::Function(function) => !self.is_single_line(&module[function].body),
                _ => matches!(item, Item::Struct(_)),
            };
            if needs_blank_lines {
                self.out().request_blank_line();
            }
            self.out().write_comments_before(if is_in_source_order { min_start } else { 0 });
            self.out().start_line();
            let mapping = self.out().begin_mapping(span);
            self.emit_item(item, if is_in_source_order { span.end } else { 0 });
            self.out().end_mapping(mapping);
            if needs_blank_lines
                || (span.is_none()
                    && min_starts[0] == min_start
                    && min_start != u32::MAX
                    && matches!(item, Item::Function(_)))
            {
                self.out().request_blank_line();
            }
        }
    }

    /// Emits the body of struct `id`, after its name. `emit_field` emits one field with its terminator.
    fn emit_struct_fields(&mut self, id: StructId, comments_end: u32, mut emit_field: impl FnMut(&mut Self, Field)) {
        let fields = &self.module()[id].fields;
        self.write_str(" {");
        self.out().indent();
        self.out().end_line_at(fields[0].span.start.min(comments_end));
        for &member in fields {
            self.out().write_comments_before(member.span.start.min(comments_end));
            self.out().start_line();
            let mapping = self.out().begin_mapping(member.span);
            emit_field(self, member);
            self.out().end_mapping(mapping);
            self.out().end_line_at(member.span.end.min(comments_end));
        }
        self.out().write_comments_before(comments_end);
        self.out().dedent();
        self.out().start_line();
        self.write_str(if Self::HAS_C_STATEMENT_SYNTAX { "};" } else { "}" });
        self.out().end_line_at(comments_end);
    }

    fn is_single_line(&self, block: &Block) -> bool {
        block.is_inline && matches!(&block.stmts[..], [only] if !only.has_blocks())
    }

    /// Emits a function, loop or `if` body, on the current line if it is inline in the source. Ends the last line.
    fn emit_body(&mut self, block: &'m Block, needs_braces: bool) {
        if self.is_single_line(block) && !self.out().has_comments_before(block.span.end) {
            let has_braces = needs_braces || !Self::HAS_C_STATEMENT_SYNTAX;
            if self.out().fits_on_line(block.span) {
                self.write_str(if has_braces { " { " } else { " " });
                self.emit_simple_statement(&block.stmts[0]);
                self.write_str(if has_braces { "; }" } else { ";" });
                return self.out().end_line_at(block.span.end);
            }
        }
        self.write_str(" ");
        self.emit_block_start(block);
        self.emit_block_end(block);
        self.out().end_line_at(block.span.end);
    }

    /// Emits the `{` and the statements of `block`.
    fn emit_block_start(&mut self, block: &'m Block) {
        self.write_str("{");
        self.out().indent();
        self.out().end_line_at(if block.span.is_none() { 0 } else { block.span.start + 1 });
        self.emit_statements(block);
    }

    /// Emits the `}` of `block` without ending the line.
    fn emit_block_end(&mut self, block: &'m Block) {
        self.out().write_comments_before(block.span.end);
        self.out().dedent();
        self.out().start_line();
        self.write_str("}");
    }

    fn emit_statements(&mut self, block: &'m Block) {
        block.stmts.iter().for_each(|stmt| self.emit_statement(stmt));
    }

    fn emit_condition(&mut self, condition: ExprId) {
        self.emit_parenthesized_if(Self::HAS_C_STATEMENT_SYNTAX, condition);
    }

    fn emit_statement(&mut self, stmt: &'m Stmt) {
        self.out().write_comments_before(stmt.span.start);
        self.out().start_line();
        if !stmt.has_blocks() {
            self.emit_simple_statement(stmt);
            self.write_str(";");
            return self.out().end_line_at(stmt.span.end);
        }
        let mapping = self.out().begin_mapping(stmt.span);
        self.emit_statement_attribute(stmt);
        match &stmt.kind {
            StmtKind::If(condition, then_block, else_block) => self.emit_if(*condition, then_block, else_block),
            StmtKind::Loop(loop_stmt) => self.emit_loop(loop_stmt),
            StmtKind::Switch(selector, cases) => {
                self.write_str("switch ");
                self.emit_condition(*selector);
                self.write_str(" {");
                self.out().indent();
                self.out().end_line();
                for case in cases {
                    self.out().write_comments_before(case.body.span.start);
                    self.out().start_line();
                    self.emit_case(case);
                }
                self.out().write_comments_before(stmt.span.end);
                self.out().dedent();
                self.out().write_line("}");
            }
            StmtKind::Block(block) => {
                self.emit_block_start(block);
                self.emit_block_end(block);
                self.out().end_line_at(block.span.end);
            }
            _ => {}
        }
        self.out().end_mapping(mapping);
    }

    /// Emits a statement that has no nested blocks, without its `;`.
    fn emit_simple_statement(&mut self, stmt: &'m Stmt) {
        let mapping = self.out().begin_mapping(stmt.span);
        match stmt.kind {
            StmtKind::Declare(var, value) => self.emit_declaration(var, value),
            StmtKind::Expr(expr) => self.emit_mapped_expression(expr),
            StmtKind::Break => self.write_str("break"),
            StmtKind::Continue => self.write_str("continue"),
            StmtKind::Discard => self.write_str("discard"),
            StmtKind::Return(None) => self.write_str("return"),
            StmtKind::Return(Some(value)) => {
                self.write_str("return ");
                self.emit_mapped_expression(value);
            }
            _ => {}
        }
        self.out().end_mapping(mapping);
    }

    fn emit_if(&mut self, mut condition: ExprId, mut then_block: &'m Block, mut else_block: &'m Block) {
        self.write_str("if ");
        self.emit_condition(condition);
        if else_block.is_empty() {
            return self.emit_body(then_block, false);
        }
        loop {
            self.write_str(" ");
            self.emit_block_start(then_block);
            // A comment after the last statement of an arm belongs to that arm.
            self.out().write_trailing_comments_as_lines(then_block.span.end);
            self.emit_block_end(then_block);
            match &else_block.stmts[..] {
                [] => return self.out().end_line_at(then_block.span.end),
                [Stmt { kind: StmtKind::If(next_condition, next_then, next_else), .. }] => {
                    (condition, then_block, else_block) = (*next_condition, next_then, next_else);
                    self.write_str(" else if ");
                    self.emit_condition(condition);
                }
                _ => {
                    self.write_str(" else");
                    (then_block, else_block) = (else_block, const { &Block::EMPTY });
                }
            }
        }
    }

    /// Emits `for (…; …; …)`. `default_condition` is written if the loop has no condition.
    fn emit_for_header(&mut self, loop_stmt: &'m Loop, default_condition: &str) {
        self.write_str("for ");
        self.out().open_delimiter('(');
        loop_stmt.init.stmts.iter().for_each(|stmt| self.emit_simple_statement(stmt));
        self.write_str(";");
        self.out().write_soft_space(0);
        match loop_stmt.condition {
            Some(condition) => self.emit_mapped_expression(condition),
            None => self.write_str(default_condition),
        }
        for (index, stmt) in loop_stmt.update.stmts.iter().enumerate() {
            self.write_str(if index == 0 { ";" } else { "," });
            self.out().write_soft_space(index.min(1) as u8);
            self.emit_simple_statement(stmt);
        }
        self.out().close_delimiter(')');
    }
}
