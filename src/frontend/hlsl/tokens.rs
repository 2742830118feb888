//! The tokens that HLSL reads differently from the shared lexer.

use crate::frontend::diagnostics::ParseResult;
use crate::frontend::parse::Parser;
use crate::frontend::preprocess::PreprocessedSource;
use crate::frontend::token::{SourceLocation, Token, TokenKind};
use crate::ir::{BinaryOp, Names};

pub const LESS: TokenKind = TokenKind::Operator(BinaryOp::Lt);
pub const GREATER: TokenKind = TokenKind::Operator(BinaryOp::Gt);

/// Merges `A::b` and `unsigned int` into single identifiers, and splits the swizzle off a literal such as `1.0.xxx`.
/// Respells `1.#INF` as a decimal literal that overflows.
pub fn join_tokens(PreprocessedSource { tokens, majorness_changes, .. }: &mut PreprocessedSource, names: &mut Names) {
    let mut changes = majorness_changes.iter_mut().peekable();
    let mut joined: Vec<Token> = Vec::with_capacity(tokens.len());
    for (index, mut token) in tokens.drain(..).enumerate() {
        while let Some(change) = changes.next_if(|change| change.token_index <= index) {
            change.token_index = joined.len();
        }
        let text = |symbol| names.resolve(symbol).unwrap_or_default();
        let (merged_count, word) = match (&joined[..], token.kind) {
            ([.., Token { kind: TokenKind::Identifier(outer), .. }, a, b], TokenKind::Identifier(inner))
                if a.is_punctuator(b':')
                    && b.is_punctuator(b':')
                    && !a.has_leading_space
                    && text(*outer).len() < 1024 =>
            {
                (3, format!("{}::{}", text(*outer), text(inner)))
            }
            ([.., a, b], TokenKind::Identifier(inner))
                if a.is_punctuator(b':') && b.is_punctuator(b':') && !b.has_leading_space =>
            {
                (2, text(inner).into())
            }
            ([.., Token { kind: TokenKind::Identifier(sign), .. }], TokenKind::Identifier(ty))
                if text(*sign) == "unsigned" && text(ty).starts_with("int") =>
            {
                (1, format!("u{}", text(ty)))
            }
            (_, TokenKind::Number(number)) if text(number).ends_with(['x', 'r']) && text(number).contains('.') => {
                let (digits, swizzle) =
                    text(number).rsplit_once('.').map(|(a, b)| (a.to_owned(), b.to_owned())).unwrap_or_default();
                let kinds = [
                    TokenKind::Number(names.get_or_intern(digits)),
                    TokenKind::Punctuator(b'.'),
                    TokenKind::Identifier(names.get_or_intern(swizzle)),
                ];
                joined.extend(kinds.map(|kind| Token { kind, expansion_index: 0, starts_line: false, ..token }));
                continue;
            }
            (_, TokenKind::Number(number)) if matches!(text(number), "1.#INF" | "1.#INFf" | "1.#INFF") => {
                joined.push(Token { kind: TokenKind::Number(names.get_or_intern("1e999")), ..token });
                continue;
            }
            _ => {
                joined.push(token);
                continue;
            }
        };
        let (first, last) = (joined[joined.len() - merged_count], token.location);
        joined.truncate(joined.len() - merged_count);
        token = Token { kind: TokenKind::Identifier(names.get_or_intern(word)), ..first };
        token.location = SourceLocation {
            spelling: first.location.spelling.to(last.spelling),
            site: first.location.site.to(last.site),
        };
        joined.push(token);
    }
    *tokens = joined;
}

/// Skips to just past the next `{…}`.
pub(super) fn skip_body(parser: &mut Parser) -> ParseResult<()> {
    while !parser.cursor.peek().is_punctuator(b'{') {
        parser.skip_brackets()?;
    }
    parser.skip_brackets()
}

/// Consumes the `>` that closes a template argument list, which may be half of a `>>` token.
pub(super) fn expect_closing_angle(parser: &mut Parser) -> ParseResult<()> {
    if parser.cursor.eat_closing_angle() { Ok(()) } else { Err(parser.report_unexpected("`>`")) }
}
