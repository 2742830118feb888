//! The integer expressions of `#if` and `#line`.

use super::Preprocessor;
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::number;
use crate::frontend::token::{Token, TokenKind};
use crate::ir::{BinaryOp, Value, fold_binary};
use crate::source::{DiagnosticCode, limits};

impl Preprocessor<'_, '_> {
    pub(super) fn evaluate_condition(&mut self, keyword: Token, tokens: &[Token]) -> ParseResult<bool> {
        // `defined` is evaluated first, so that its operand is not expanded.
        let resolved = self.resolve_defined(tokens)?;
        let expanded = self.expand_in_isolation(&resolved)?;
        let resolved = self.resolve_defined(&expanded)?;
        let mut rest = &resolved[..];
        let value = self.evaluate_expression(keyword, &mut rest, 0, true)?;
        self.expect_end_of_line(rest)?;
        Ok(value != 0)
    }

    fn resolve_defined(&mut self, mut tokens: &[Token]) -> ParseResult<Vec<Token>> {
        let defined = self.names.get("defined").map(TokenKind::Identifier);
        let mut out = Vec::with_capacity(tokens.len());
        while let [first, after @ ..] = tokens {
            let mut token = *first;
            tokens = after;
            if Some(token.kind) == defined {
                let kinds: Vec<_> = tokens.iter().take(3).map(|token| token.kind).collect();
                let (name, length) = match kinds[..] {
                    [TokenKind::Identifier(name), ..] => (name, 1),
                    [TokenKind::Punctuator(b'('), TokenKind::Identifier(name), TokenKind::Punctuator(b')')] => {
                        (name, 3)
                    }
                    _ => {
                        return Err(self.report.error(
                            DiagnosticCode::InvalidDirective,
                            token.location,
                            "`defined` needs a name, as in `defined(NAME)`.",
                        ));
                    }
                };
                let value = if self.is_defined(name) { "1" } else { "0" };
                token.kind = TokenKind::Number(self.names.get_or_intern(value));
                tokens = &tokens[length..];
            }
            out.push(token);
        }
        Ok(out)
    }

    /// Evaluates operators that bind tighter than `min_precedence`. Unless `is_evaluated`, undefined macros and
    /// division by zero are not errors.
    pub(super) fn evaluate_expression(
        &mut self,
        keyword: Token,
        rest: &mut &[Token],
        min_precedence: u8,
        is_evaluated: bool,
    ) -> ParseResult<i32> {
        let mut value = self.evaluate_operand(keyword, rest, is_evaluated)?;
        while let [token @ Token { kind: TokenKind::Operator(op), .. }, after @ ..] = *rest
            && op.precedence() > min_precedence
        {
            *rest = after;
            let is_short_circuited = matches!((op, value != 0), (BinaryOp::And, false) | (BinaryOp::Or, true));
            let right =
                self.evaluate_expression(keyword, rest, op.precedence(), is_evaluated && !is_short_circuited)?;
            if is_evaluated && right == 0 && matches!(op, BinaryOp::Div | BinaryOp::Rem) {
                return Err(self.report.error(
                    DiagnosticCode::InvalidDirective,
                    token.location,
                    "Division by zero in a preprocessor expression.",
                ));
            }
            value = match op {
                // The remainder of negative operands is defined only in the preprocessor.
                BinaryOp::Rem => value.checked_rem(right).unwrap_or(0),
                _ => fold_binary(*op, Value::Int(value), Value::Int(right)).as_i64() as i32,
            };
        }
        Ok(value)
    }

    fn evaluate_operand(&mut self, keyword: Token, rest: &mut &[Token], is_evaluated: bool) -> ParseResult<i32> {
        let [token, after @ ..] = *rest else {
            return Err(self.report.error(
                DiagnosticCode::InvalidDirective,
                keyword.location,
                "Unexpected end of line; expected an integer expression.",
            ));
        };
        *rest = after;
        self.depth += 1;
        let value = match token.kind {
            _ if self.depth > limits::NESTING => Err(self.report.fatal(
                DiagnosticCode::LimitExceeded,
                token.location,
                "This preprocessor expression exceeds the nesting limit.",
            )),
            TokenKind::Number(text) => match number::parse(self.resolve_symbol(text).trim_end_matches(['l', 'L'])) {
                Ok(Value::Float(_)) => Err(self.report.error(
                    DiagnosticCode::InvalidDirective,
                    token.location,
                    "A preprocessor expression can contain only integers.",
                )),
                Ok(value) => Ok(value.as_i64() as i32),
                Err(message) => Err(self.report.error(DiagnosticCode::InvalidLiteral, token.location, message)),
            },
            TokenKind::Identifier(name) if !self.setup.dialect.is_strict() => {
                match (self.resolve_symbol(name), *rest) {
                    ("exists", [Token { kind: TokenKind::StringLiteral(file), .. }, after @ ..]) => {
                        *rest = after;
                        Ok(self.can_include(self.resolve_symbol(*file)).into())
                    }
                    (identifier, _) => Ok((identifier == "true").into()),
                }
            }
            TokenKind::Identifier(_) if !is_evaluated => Ok(0),
            TokenKind::Identifier(name) => {
                let message = format!(
                    "Undefined macro `{0}`. To test whether it is defined, write `defined({0})`.",
                    self.resolve_symbol(name)
                );
                Err(self.report.error(DiagnosticCode::UndeclaredIdentifier, token.location, message))
            }
            TokenKind::Operator(BinaryOp::Add) => self.evaluate_operand(keyword, rest, is_evaluated),
            TokenKind::Operator(BinaryOp::Sub) => {
                self.evaluate_operand(keyword, rest, is_evaluated).map(i32::wrapping_neg)
            }
            TokenKind::Punctuator(b'~') => self.evaluate_operand(keyword, rest, is_evaluated).map(|value| !value),
            TokenKind::Punctuator(b'!') => {
                self.evaluate_operand(keyword, rest, is_evaluated).map(|value| i32::from(value == 0))
            }
            TokenKind::Punctuator(b'(') => self.evaluate_expression(keyword, rest, 0, is_evaluated).and_then(|value| {
                match rest.split_off_first() {
                    Some(closing) if closing.is_punctuator(b')') => Ok(value),
                    _ => Err(self.report.error(
                        DiagnosticCode::InvalidDirective,
                        token.location,
                        "Unclosed `(`; expected `)`.",
                    )),
                }
            }),
            _ => Err(self.report.error(
                DiagnosticCode::InvalidDirective,
                token.location,
                "Expected an integer expression.",
            )),
        };
        self.depth -= 1;
        value
    }
}
