//! Parses statements.

use rustc_hash::FxHashSet;

use super::Parser;
use crate::frontend::diagnostics::{ErrorReported, ParseResult};
use crate::frontend::keywords::IdentifierKind;
use crate::frontend::token::{SourceLocation, TokenKind};
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};
use crate::transform::split_if_chain;

fn contains_return(block: &Block) -> bool {
    let is_or_contains_return =
        |stmt: &Stmt| matches!(stmt.kind, StmtKind::Return(_)) || stmt.blocks().into_iter().any(contains_return);
    block.stmts.iter().rev().any(is_or_contains_return)
}

impl Parser<'_> {
    pub fn parse_function_body(&mut self, function: FunctionId, name_location: SourceLocation) -> ParseResult<()> {
        let (result, diagnostic_count) = (self.check.module[function].result, self.check.report.diagnostics.len());
        let open = self.check.builder().begin_function(function);
        let (body, status) = match self.syntax().parse_function_block(self) {
            Ok(body) => (body, Ok(())),
            Err(error) => (Block::default(), Err(error)),
        };
        let is_valid = status.is_ok() && self.check.report.diagnostics.len() == diagnostic_count;
        if result != Type::Void && is_valid && !contains_return(&body) {
            let result = self.check.format_quoted_type(result);
            let message = format!("This function must return {result}, but has no `return` statement.");
            self.check.report.error(DiagnosticCode::InvalidControlFlow, name_location, message);
        }
        self.check.builder().end_function(open, body);
        status
    }

    /// Returns the statements that `parse` pushes, as a block whose span runs from `start`.
    fn collect_block(
        &mut self,
        kind: BlockKind,
        start: Span,
        parse: impl FnOnce(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<Block> {
        let open = self.check.builder().begin_block(kind);
        let status = parse(self);
        let span = self.cursor.span_from(start);
        let block = self.check.builder().end_block(open, span);
        status.map(|()| block)
    }

    /// Parses `{ … }` in the current scope.
    pub fn parse_block(&mut self, kind: BlockKind) -> ParseResult<Block> {
        let opening = *self.cursor.peek();
        self.expect(b'{')?;
        let is_inline = !opening.starts_line && !self.cursor.peek().starts_line;
        let block = self.collect_block(kind, opening.location.site, |parser| {
            parser.parse_statements(opening.location, false)?;
            parser.expect(b'}')
        })?;
        Ok(Block { is_inline, ..block })
    }

    /// Parses statements up to a `}` or, if `in_switch`, a case label.
    fn parse_statements(&mut self, opening: SourceLocation, in_switch: bool) -> ParseResult<()> {
        while !(self.cursor.peek().is_punctuator(b'}')
            || (in_switch && matches!(self.peek_word(), Some(IdentifierKind::Case | IdentifierKind::Default))))
        {
            if self.cursor.peek().kind == TokenKind::End {
                return Err(self.check.report.fatal(
                    DiagnosticCode::SyntaxError,
                    opening,
                    "Unclosed `{`; expected `}`.",
                ));
            }
            let start = self.cursor.position;
            if self.parse_statement().is_err() {
                self.recover(start);
            }
            if self.check.report.has_reached_error_limit() {
                return Err(ErrorReported);
            }
        }
        Ok(())
    }

    /// Parses the body of an `if` or a loop, with or without braces, in the current scope.
    fn parse_body(&mut self, kind: BlockKind) -> ParseResult<Block> {
        self.with_block_nesting(|parser| {
            let first = *parser.cursor.peek();
            if first.is_punctuator(b'{') {
                return parser.parse_block(kind);
            }
            let block = parser.collect_block(kind, first.location.site, Self::parse_statement)?;
            Ok(Block { is_inline: !first.starts_line, ..block })
        })
    }

    fn parse_scoped_body(&mut self, kind: BlockKind) -> ParseResult<Block> {
        self.with_scope(|parser| parser.parse_body(kind))
    }

    fn parse_statement(&mut self) -> ParseResult<()> {
        // Attributes such as `[unroll]` are only optimization hints.
        while self.cursor.peek().is_punctuator(b'[') && !self.check.dialect.is_strict() {
            self.skip_brackets()?;
        }
        let start = self.cursor.peek().location;
        let kind = match self.peek_word() {
            Some(IdentifierKind::If) => return self.parse_if(),
            Some(IdentifierKind::For) => self.with_scope(Self::parse_for_loop)?,
            Some(IdentifierKind::While) => self.with_scope(Self::parse_while_loop)?,
            Some(IdentifierKind::Do) => self.parse_do_loop()?,
            Some(IdentifierKind::Switch) => self.with_block_nesting(|parser| parser.with_scope(Self::parse_switch))?,
            Some(IdentifierKind::Return) => self.parse_return()?,
            Some(IdentifierKind::Break) => self.parse_jump(StmtKind::Break)?,
            Some(IdentifierKind::Continue) => self.parse_jump(StmtKind::Continue)?,
            Some(IdentifierKind::Discard) => self.parse_jump(StmtKind::Discard)?,
            Some(IdentifierKind::Case | IdentifierKind::Default) => {
                return Err(self.check.report.error(
                    DiagnosticCode::InvalidControlFlow,
                    start,
                    "A `case` or `default` label must be directly inside a `switch`.",
                ));
            }
            Some(IdentifierKind::Else) => {
                return Err(self.check.report.error(
                    DiagnosticCode::SyntaxError,
                    start,
                    "`else` without a matching `if`.",
                ));
            }
            _ if self.cursor.peek().is_punctuator(b'{') => StmtKind::Block(self.parse_scoped_body(BlockKind::Plain)?),
            _ => return self.parse_simple_statement(),
        };
        let span = self.cursor.span_from(start.site);
        if let Err(error) = self.check.builder().push_stmt(kind, span) {
            self.check.report_build_error(error, start);
        }
        Ok(())
    }

    /// Parses a declaration, an expression statement or an empty statement, including its `;`.
    fn parse_simple_statement(&mut self) -> ParseResult<()> {
        if self.is_at_declaration() {
            return self.parse_declaration();
        }
        let start = self.cursor.peek().location.site;
        if !self.cursor.eat(b';') {
            let expr = self.parse_expression()?;
            self.expect(b';')?;
            self.check.push_stmt(StmtKind::Expr(expr), self.cursor.span_from(start));
        }
        Ok(())
    }

    fn parse_jump(&mut self, kind: StmtKind) -> ParseResult<StmtKind> {
        self.cursor.advance();
        self.expect(b';').map(|()| kind)
    }

    fn parse_return(&mut self) -> ParseResult<StmtKind> {
        let (location, result) = (self.cursor.advance(), self.check.builder().get_return_type());
        let value = if self.cursor.peek().is_punctuator(b';') { None } else { Some(self.parse_expression()?) };
        self.expect(b';')?;
        let message = match (value, result) {
            (None, Type::Void | Type::Error) => return Ok(StmtKind::Return(None)),
            (None, _) => format!("This function must return {}.", self.check.format_quoted_type(result)),
            (Some(_), Type::Void) => "A `void` function cannot return a value.".into(),
            (Some(value), _) => {
                let value = self.check.expect_type(value, result, |_| "The returned value".into());
                return Ok(StmtKind::Return(Some(value)));
            }
        };
        self.check.report.error(DiagnosticCode::TypeMismatch, location, message);
        Ok(StmtKind::Return(value))
    }

    fn parse_parenthesized_condition(&mut self) -> ParseResult<ExprId> {
        self.expect(b'(')?;
        let condition = self.parse_expression()?;
        self.expect(b')')?;
        Ok(self.check.check_condition(condition))
    }

    /// Parses an `else if` chain iteratively, and splits it immediately if it is long.
    fn parse_if(&mut self) -> ParseResult<()> {
        let mut branches = Vec::new();
        let mut otherwise = loop {
            let start = self.cursor.advance().site;
            branches.push((start, self.parse_parenthesized_condition()?, self.parse_scoped_body(BlockKind::Plain)?));
            match self.eat_word(IdentifierKind::Else) {
                false => break Block::default(),
                true if self.peek_word() == Some(IdentifierKind::If) => {}
                true => break self.parse_scoped_body(BlockKind::Plain)?,
            }
        };
        for (start, condition, then) in branches.into_iter().rev() {
            let span = self.cursor.span_from(start);
            otherwise = Block {
                stmts: vec![Stmt::new(StmtKind::If(condition, then, otherwise), span)],
                span,
                is_inline: false,
            };
        }
        let (depth, mut segments) = (2 * self.block_depth as usize, Vec::new());
        otherwise
            .stmts
            .into_iter()
            .for_each(|chain| split_if_chain(&mut self.check.module, chain, depth, &mut segments));
        segments.into_iter().for_each(|stmt| self.check.push_stmt(stmt.kind, stmt.span));
        Ok(())
    }

    /// Parses a loop condition. One that declares a variable is appended to `prologue`, which starts each iteration.
    fn parse_loop_condition(&mut self, prologue: &mut Vec<Stmt>) -> ParseResult<Option<ExprId>> {
        if !self.is_at_declaration() {
            let condition = self.parse_expression()?;
            return Ok(Some(self.check.check_condition(condition)));
        }
        let start = self.cursor.peek().location.site;
        self.parse_qualifiers()?;
        let ty = self.parse_type()?.ty;
        let (name, location) = self.parse_declared_name()?;
        if self.cursor.peek().kind != TokenKind::Assign(None) {
            return Err(self.report_unexpected("`=`"));
        }
        self.cursor.advance();
        let (init, span) = (Some(self.parse_assignment()?), self.cursor.span_from(start));
        let (var, init) =
            self.check.declare_var(Var { name, ty, storage: Storage::Local, span, init, value: None }, location);
        let value = self.check.module.build_var_ref(var, span);
        let value = self.check.check_condition(value);
        prologue.extend([Stmt::new(StmtKind::Declare(var, init), span), self.check.module.build_break_unless(value)]);
        Ok(None)
    }

    fn parse_for_loop(&mut self) -> ParseResult<StmtKind> {
        let (mut loop_stmt, mut prologue) = (Box::<Loop>::default(), Vec::new());
        self.cursor.advance();
        self.expect(b'(')?;
        loop_stmt.init.stmts = self.collect_block(BlockKind::Plain, Span::NONE, Self::parse_simple_statement)?.stmts;
        self.syntax().record_loop_initializer(self, &loop_stmt.init);
        if !self.cursor.peek().is_punctuator(b';') {
            loop_stmt.condition = self.parse_loop_condition(&mut prologue)?;
        }
        self.expect(b';')?;
        if !self.cursor.peek().is_punctuator(b')') {
            let update = self.parse_expression()?;
            loop_stmt.update.stmts.push(Stmt::new(StmtKind::Expr(update), self.check.span_of(update)));
        }
        self.finish_loop(loop_stmt, prologue)
    }

    fn parse_while_loop(&mut self) -> ParseResult<StmtKind> {
        let (mut loop_stmt, mut prologue) = (Box::<Loop>::default(), Vec::new());
        self.cursor.advance();
        self.expect(b'(')?;
        loop_stmt.condition = self.parse_loop_condition(&mut prologue)?;
        self.finish_loop(loop_stmt, prologue)
    }

    fn finish_loop(&mut self, mut loop_stmt: Box<Loop>, prologue: Vec<Stmt>) -> ParseResult<StmtKind> {
        self.expect(b')')?;

        loop_stmt.body = if self.check.dialect.rules().loop_body_has_own_scope {
            self.parse_scoped_body(BlockKind::LoopBody)?
        } else {
            self.parse_body(BlockKind::LoopBody)?
        };
        loop_stmt.body.stmts.splice(..0, prologue);
        Ok(StmtKind::Loop(loop_stmt))
    }

    fn parse_do_loop(&mut self) -> ParseResult<StmtKind> {
        self.cursor.advance();
        let body = self.parse_scoped_body(BlockKind::LoopBody)?;
        if !self.eat_word(IdentifierKind::While) {
            return Err(self.report_unexpected("`while`"));
        }
        let repeat_if = Some(self.parse_parenthesized_condition()?);
        self.expect(b';')?;
        Ok(StmtKind::Loop(Box::new(Loop { body, repeat_if, ..Loop::default() })))
    }

    fn parse_switch(&mut self) -> ParseResult<StmtKind> {
        self.cursor.advance();
        self.expect(b'(')?;
        let mut selector = self.parse_expression()?;
        if self.check.type_of(selector) != Type::UINT {
            selector = self.check.expect_type(selector, Type::INT, |_| "The `switch` selector".into());
        }
        self.expect(b')')?;
        Ok(StmtKind::Switch(selector, self.parse_cases(self.check.type_of(selector))?))
    }

    fn parse_cases(&mut self, ty: Type) -> ParseResult<Vec<Case>> {
        let opening = self.cursor.peek().location;
        self.expect(b'{')?;
        let (mut cases, mut seen) = (Vec::new(), FxHashSet::default());
        while !self.cursor.eat(b'}') {
            let (start, mut labels) = (self.cursor.peek().location, Vec::new());
            while matches!(self.peek_word(), Some(IdentifierKind::Case | IdentifierKind::Default)) {
                labels.push(self.parse_case_label(ty, &mut seen)?);
            }
            if labels.is_empty() {
                return Err(self.report_unexpected("`case` or `default`"));
            }
            if self.cursor.peek().is_punctuator(b'}') && self.check.dialect.is_strict() {
                self.check.report.error(
                    DiagnosticCode::InvalidControlFlow,
                    start,
                    "The last label of a `switch` needs a statement, such as `break;`.",
                );
            }
            let (colon, is_inline) =
                (self.cursor.tokens[self.cursor.position - 1].location.site, !self.cursor.peek().starts_line);
            let body =
                self.collect_block(BlockKind::SwitchCase, colon, |parser| parser.parse_statements(opening, true))?;
            cases.push(Case { labels, body: Block { is_inline, ..body } });
        }
        Ok(cases)
    }

    fn parse_case_label(&mut self, ty: Type, seen: &mut FxHashSet<Option<i64>>) -> ParseResult<Option<ExprId>> {
        let is_default = self.peek_word() == Some(IdentifierKind::Default);
        let location = self.cursor.advance();
        let label = if is_default { None } else { Some(self.parse_expression()?) };
        self.expect(b':')?;
        let label = label.map(|label| self.check.freeze_specialization_constants(label));
        let label =
            label.map(|label| self.check.expect_type(label, ty, |_| "To match the `switch` selector, a label".into()));
        match (label, label.and_then(|label| self.check.module.evaluate_integer(label))) {
            (Some(label), None) => {
                _ = self.check.report_invalid_expr(
                    DiagnosticCode::ConstantRequired,
                    &[label],
                    location,
                    "A `case` label must be a constant expression.".into(),
                )
            }
            (_, value) if !seen.insert(value) => {
                _ = self.check.report.error(
                    DiagnosticCode::InvalidControlFlow,
                    location,
                    "Duplicate label in this `switch`.",
                )
            }
            _ => {}
        }
        Ok(label)
    }
}
