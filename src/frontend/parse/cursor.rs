//! A position in a list of tokens. It knows no keywords and no grammar.

use crate::frontend::token::{SourceLocation, Token, TokenKind};
use crate::ir::BinaryOp;
use crate::source::Span;

#[derive(Default)]
pub struct TokenCursor {
    /// The last token is `TokenKind::End`.
    pub tokens: Vec<Token>,
    pub position: usize,
    /// Whether the first `>` of the current `>>` token has been consumed.
    is_inside_shift_token: bool,
}

impl TokenCursor {
    pub fn new(tokens: Vec<Token>) -> Self {
        Self { tokens, ..Self::default() }
    }

    #[inline]
    pub fn peek(&self) -> &Token {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, offset: usize) -> &Token {
        &self.tokens[(self.position + offset).min(self.tokens.len() - 1)]
    }

    #[inline]
    pub fn advance(&mut self) -> SourceLocation {
        let location = self.peek().location;
        self.position += usize::from(self.position + 1 < self.tokens.len());
        location
    }

    /// Returns the span from `start` to the end of the last consumed token.
    pub fn span_from(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].location.site)
    }

    #[inline]
    pub fn eat(&mut self, punctuator: u8) -> bool {
        let is_match = self.peek().is_punctuator(punctuator);
        self.position += usize::from(is_match);
        is_match
    }

    pub fn eat_kind(&mut self, kind: TokenKind) -> bool {
        let is_match = self.peek().kind == kind;
        self.position += usize::from(is_match);
        is_match
    }

    /// Consumes a `>`, which may be half of a `>>` token.
    pub fn eat_closing_angle(&mut self) -> bool {
        if self.peek().kind != TokenKind::Operator(BinaryOp::Shr) {
            return self.eat_kind(TokenKind::Operator(BinaryOp::Gt));
        }
        self.is_inside_shift_token.toggle();
        self.position += usize::from(!self.is_inside_shift_token);
        true
    }
}
