//! Parses expressions.

use smallvec::SmallVec;

use super::Parser;
use super::call::get_unsupported_builtin_message;
use crate::frontend::diagnostics::{ParseResult, format_suggestion};
use crate::frontend::keywords::IdentifierKind;
use crate::frontend::sema::SymbolKind;
use crate::frontend::token::{SourceLocation, Token, TokenKind};
use crate::frontend::{self, number};
use crate::ir::*;
use crate::source::DiagnosticCode;

const XOR_PRECEDENCE: u8 = 2;

impl Parser<'_> {
    pub fn parse_expression(&mut self) -> ParseResult<ExprId> {
        let mut exprs: SmallVec<_, 4> = [self.parse_assignment()?].into();
        while self.cursor.eat(b',') {
            exprs.push(self.parse_assignment()?);
        }
        Ok(self.build_comma_sequence(&exprs))
    }

    /// Parses an operand with `parse`, and records whether it or the preceding operator starts a source line.
    #[inline]
    pub fn parse_operand(
        &mut self,
        operator_starts_line: bool,
        parse: impl FnOnce(&mut Self) -> ParseResult<ExprId>,
    ) -> ParseResult<ExprId> {
        let starts_line = operator_starts_line || self.cursor.peek().starts_line;
        let operand = parse(self)?;
        self.check.module[operand].starts_line = starts_line;
        Ok(operand)
    }

    /// Returns `expr`, parsed from token `start`, or a named constant of the same literal type that replaces it.
    #[inline]
    fn finish_operand(&mut self, start: usize, expr: ExprId) -> ExprId {
        let operand = self.substitute_named_constant(start, expr);
        if operand != expr {
            self.check.set_wide_value(operand, self.check.get_wide_value(expr));
        }
        operand
    }

    /// Parses an expression that has no top-level comma operator.
    pub fn parse_assignment(&mut self) -> ParseResult<ExprId> {
        let start = self.cursor.position;
        let left = self.parse_binary(0)?;
        let Token { kind, starts_line, .. } = *self.cursor.peek();
        match kind {
            TokenKind::Assign(op) => {
                let location = self.cursor.advance();
                let value = self.with_depth(2, Self::parse_assignment)?;
                Ok(self.check.check_assignment(op, left, value, location))
            }
            TokenKind::Punctuator(b'?') => {
                self.cursor.advance();
                let then =
                    self.parse_operand(starts_line, |parser| parser.with_block_nesting(Self::parse_expression))?;
                let starts_line = self.cursor.peek().starts_line;
                self.expect(b':')?;
                let otherwise =
                    self.parse_operand(starts_line, |parser| parser.with_depth(2, Self::parse_assignment))?;

                let ternary = self.check.check_ternary(left, then, otherwise);
                Ok(self.finish_operand(start, ternary))
            }
            _ => Ok(left),
        }
    }

    /// Parses a binary expression whose operators all have a precedence above `min_precedence`.
    pub fn parse_binary(&mut self, min_precedence: u8) -> ParseResult<ExprId> {
        let start = self.cursor.position;
        let (mut left, mut chain_length, mut spills) = (self.parse_unary()?, 0, Vec::new());
        loop {
            let Token { kind, starts_line, .. } = *self.cursor.peek();
            let precedence = match kind {
                TokenKind::Operator(op) if op.precedence() > min_precedence => op.precedence(),
                TokenKind::Xor if XOR_PRECEDENCE > min_precedence => XOR_PRECEDENCE,
                _ if spills.is_empty() => return Ok(left),
                _ => {
                    spills.push(left);
                    return Ok(self.build_comma_sequence(&spills));
                }
            };
            chain_length += 1;
            if chain_length % super::chains::MAX_CHAIN_LENGTH == 0 {
                left = self.spill_to_temporary(left, &mut spills);
            }
            let location = self.cursor.advance();
            let right = self.parse_operand(starts_line, |parser| parser.parse_binary(precedence))?;
            left = match kind {
                TokenKind::Operator(op) => self.check.dialect.rules().operators.check_source_binary(
                    &mut self.check,
                    op,
                    [left, right],
                    location,
                ),
                _ => self.check.check_logical_xor(left, right, location),
            };
            left = self.finish_operand(start, left);
        }
    }

    pub fn parse_unary(&mut self) -> ParseResult<ExprId> {
        let (start, kind) = (self.cursor.position, self.cursor.peek().kind);
        let op = match kind {
            TokenKind::Operator(BinaryOp::Sub) => Some(UnaryOp::Negate),
            TokenKind::Punctuator(b'!') => Some(UnaryOp::Not),
            TokenKind::Punctuator(b'~') => Some(UnaryOp::Complement),
            TokenKind::Operator(BinaryOp::Add) | TokenKind::IncrementOrDecrement(_) => None,
            TokenKind::Punctuator(b'(') if let Some(cast) = self.syntax().parse_cast(self)? => {
                return Ok(self.finish_operand(start, cast));
            }
            _ => return self.parse_postfix(),
        };
        let location = self.cursor.advance();
        let operand = self.with_nesting(Self::parse_unary)?;
        let result = match kind {
            TokenKind::IncrementOrDecrement(op) => self.check.check_increment(op, operand, false, location),
            _ => {
                let wide_operand = self.check.get_wide_value(operand);
                let result = self.check.check_unary(op, operand, location);
                self.check.set_wide_value(result, wide_operand.zip(op).and_then(|(value, op)| value.apply_unary(op)));
                result
            }
        };
        Ok(self.finish_operand(start, result))
    }

    fn parse_postfix(&mut self) -> ParseResult<ExprId> {
        let start = self.cursor.position;
        let mut base = self.parse_primary()?;
        loop {
            base = self.finish_operand(start, base);
            base = match self.cursor.peek().kind {
                TokenKind::Punctuator(b'.') => {
                    self.cursor.advance();
                    let (name, location) = self.parse_name()?;
                    let call = self.syntax().parse_method_call(self, base, name, location)?;
                    call.unwrap_or_else(|| self.check.check_member_access(base, name, location))
                }
                TokenKind::Punctuator(b'[') => {
                    let opening = self.cursor.advance().site;
                    let index = self.with_nesting(Self::parse_expression)?;
                    self.expect(b']')?;
                    self.check.check_index(base, index, self.cursor.span_from(opening))
                }
                TokenKind::IncrementOrDecrement(op) => {
                    let location = self.cursor.advance();
                    self.check.check_increment(op, base, true, location)
                }
                _ => return Ok(base),
            };
        }
    }

    fn parse_primary(&mut self) -> ParseResult<ExprId> {
        let Token { kind, location, .. } = *self.cursor.peek();
        match (kind, self.peek_word()) {
            (TokenKind::Number(text), _) => {
                self.cursor.advance();
                Ok(self.build_number_literal(text, location))
            }
            (TokenKind::Punctuator(b'('), _) => {
                self.cursor.advance();
                let inner = self.with_nesting(Self::parse_expression)?;
                self.expect(b')')?;
                if matches!(self.check.module[inner].kind, ExprKind::Binary(..) | ExprKind::Ternary(..)) {
                    self.check.module[inner].span = self.cursor.span_from(location.site);
                }
                Ok(inner)
            }
            (_, Some(IdentifierKind::Bool(value))) => {
                self.cursor.advance();
                Ok(self.check.module.build_literal(Value::Bool(value), location.site))
            }
            (
                _,
                Some(
                    IdentifierKind::Type(_)
                    | IdentifierKind::Unsupported(_)
                    | IdentifierKind::MatrixArray(_)
                    | IdentifierKind::Vector
                    | IdentifierKind::Matrix,
                ),
            ) => self.parse_constructor(),
            (TokenKind::Identifier(name), Some(IdentifierKind::Name)) => match self.check.lookup(name) {
                Some(SymbolKind::Struct(_) | SymbolKind::Alias(..)) => self.parse_constructor(),
                Some(SymbolKind::Template { .. }) => self.parse_language_primary(),
                _ if self.cursor.peek_at(1).is_punctuator(b'(') => self.parse_call(name),
                _ => self.parse_variable(name),
            },
            _ => self.parse_language_primary(),
        }
    }

    fn parse_language_primary(&mut self) -> ParseResult<ExprId> {
        self.syntax().parse_primary(self)?.ok_or_else(|| self.report_unexpected("an expression"))
    }

    pub fn build_number_literal(&mut self, text: Symbol, location: SourceLocation) -> ExprId {
        if !self.check.dialect.is_strict() {
            if self.check.dialect.rules().has_literal_types
                && let Some(literal) = self.check.add_wide_literal(text, location)
            {
                return literal;
            }
            return match number::parse_with_suffixes(&self.check.module[text]) {
                Ok((value, unsuffixed)) => {
                    let spelling = Some(self.check.module.intern_symbol(&unsuffixed));
                    self.check.module.add_expr(
                        ExprKind::Literal(value, spelling),
                        Type::Scalar(value.scalar()),
                        location.site,
                    )
                }
                Err(message) => self.check.report_invalid_expr(DiagnosticCode::InvalidLiteral, &[], location, message),
            };
        }
        if self.number_cache.len() <= get_symbol_index(text) {
            self.number_cache.resize(self.check.module.names.len(), None);
        }
        let cached = &mut self.number_cache[get_symbol_index(text)];
        match cached.map_or_else(|| number::parse(&self.check.module[text]), Ok) {
            Ok(value) => {
                *cached = Some(value);
                self.check.module.add_expr(
                    ExprKind::Literal(value, Some(text)),
                    Type::Scalar(value.scalar()),
                    location.site,
                )
            }
            Err(message) => self.check.report_invalid_expr(DiagnosticCode::InvalidLiteral, &[], location, message),
        }
    }

    pub fn parse_arguments(&mut self) -> ParseResult<SmallVec<ExprId, 4>> {
        let mut args = SmallVec::new();
        self.expect(b'(')?;
        if self.peek_word() == Some(IdentifierKind::Type(Type::Void)) && self.cursor.peek_at(1).is_punctuator(b')') {
            self.cursor.advance();
        }
        let mut comma_starts_line = false;
        while !(args.is_empty() && self.cursor.peek().is_punctuator(b')')) {
            args.push(self.parse_operand(comma_starts_line, |parser| parser.with_nesting(Self::parse_assignment))?);
            comma_starts_line = self.cursor.peek().starts_line;
            if !self.cursor.eat(b',') {
                break;
            }
        }
        self.expect(b')')?;
        Ok(args)
    }

    fn parse_constructor(&mut self) -> ParseResult<ExprId> {
        let location = self.cursor.peek().location;
        let written = self.parse_type()?;
        let mut args = self.parse_arguments()?;
        let ty = self.resolve_sized_type(written, Some(args.len() as u32).filter(|&length| length > 0), location);
        let span = self.cursor.span_from(location.site);
        Ok(self.check.check_constructor(ty, &mut args, location, span))
    }

    pub fn parse_variable(&mut self, name: Symbol) -> ParseResult<ExprId> {
        let location = self.cursor.advance();
        let symbol_kind = self.check.lookup(name);
        let is_unknown = symbol_kind.is_none();
        if !self.check.dialect.is_hosted() {
            if let Some(&SymbolKind::Expr(aliased)) = symbol_kind {
                let copy = self.check.module.duplicate_expr(aliased);
                self.check.module.set_span_recursively(copy, location.site);
                return Ok(copy);
            } else if is_unknown && let Some(expr) = self.syntax().resolve_undeclared_variable(self, name, location) {
                return Ok(expr);
            }
        } else if (is_unknown || self.is_parsing_prelude)
            && let Some(expr) = self.parse_host_variable(name, location)?
        {
            return Ok(expr);
        }
        let text = &self.check.module[name];
        let (code, message) = match self.check.lookup(name) {
            Some(&SymbolKind::Var(var)) => return Ok(self.check.module.build_var_ref(var, location.site)),

            None if !frontend::list_builtin_functions(self.check.dialect).contains(&text) => {
                match get_unsupported_builtin_message(text) {
                    Some(message) => (DiagnosticCode::UnsupportedFeature, message),
                    None => (
                        DiagnosticCode::UndeclaredIdentifier,
                        format!("Undeclared identifier `{text}`.{}", self.format_undeclared_hint(name)),
                    ),
                }
            }
            _ => (DiagnosticCode::InvalidOperand, format!("`{text}` is a function. Call it, as in `{text}(…)`.")),
        };
        Ok(self.check.report_invalid_expr(code, &[], location, message))
    }

    /// Resolves `name` in the host's environment, and parses the field access that follows a variable group.
    fn parse_host_variable(&mut self, name: Symbol, location: SourceLocation) -> ParseResult<Option<ExprId>> {
        let Some(environment) = &mut self.environment else { return Ok(None) };
        if !environment.is_variable_group(&self.check.module[name]) {
            let var = environment.resolve_variable(&mut self.check, name, location, self.is_parsing_prelude);
            return Ok(var.map(|var| self.check.module.build_var_ref(var, location.site)));
        }
        self.expect(b'.')?;
        let (field, location) = self.parse_name()?;
        Ok(self.environment.as_mut().map(|it| it.resolve_field(&mut self.check, name, field, location)))
    }

    /// Returns a hint for the undeclared `name`, with a leading space, or an empty string.
    pub fn format_undeclared_hint(&self, name: Symbol) -> String {
        let module = &self.check.module;
        if self.check.report.has_reached_error_limit() {
            return String::new();
        }
        let (identifier, dialect) = (&module[name], self.check.dialect);
        if identifier == "gl_FragColor"
            && let Some(host) = dialect.find_host()
        {
            return format!(" On {}, set the `out` parameter of `{}`.", host.name, host.entry_name);
        }
        match dialect.rules().vocabulary.find_equivalent(identifier) {
            Some(equivalent) => format!(" The {} equivalent is `{equivalent}`.", dialect.language.name()),
            None => self.suggest_similar_name(identifier),
        }
    }

    fn suggest_similar_name(&self, identifier: &str) -> String {
        let macros = self.input.macros.iter().map(|definition| &self.check.module[definition.name]);
        let builtin_names =
            [frontend::list_builtin_functions, frontend::list_builtin_types, frontend::list_builtin_variables]
                .map(|names| names(self.check.dialect))
                .concat();
        format_suggestion(identifier, self.check.visible_names().chain(macros).chain(builtin_names))
    }
}
