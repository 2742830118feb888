//! Tokens, which the lexer, the preprocessor and the parser share.

use crate::ir::{BinaryOp, Symbol};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Identifier(Symbol),
    /// A preprocessing number. The parser validates it.
    Number(Symbol),
    /// The text between the quotes, with escapes unprocessed.
    StringLiteral(Symbol),
    Operator(BinaryOp),
    /// `=`, or a compound assignment such as `+=`.
    Assign(Option<BinaryOp>),
    /// `++` or `--`.
    IncrementOrDecrement(BinaryOp),
    /// `^^`
    Xor,
    /// `##`
    Paste,
    /// One of `( ) [ ] { } . , ; : ? ! ~ #`.
    Punctuator(u8),
    /// A character that the language does not use.
    Invalid(char),
    /// Internal to the preprocessor: marks the end of the expansion of the macro with this index.
    MacroEnd(u32),
    End,
}

/// A token's spelling span and expansion site. They differ for a token from a macro body.
#[derive(Clone, Copy, Debug, Default)]
pub struct SourceLocation {
    pub spelling: Span,
    pub site: Span,
}

impl From<Span> for SourceLocation {
    fn from(span: Span) -> Self {
        Self { spelling: span, site: span }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub location: SourceLocation,
    /// The 1-based index into `PreprocessedSource::expansions` of the object-like macro expansion that starts here.
    pub expansion_index: u32,
    pub starts_line: bool,
    pub has_leading_space: bool,
    /// A macro name inside its own expansion, which must not be expanded again.
    pub is_expansion_disabled: bool,
}

impl Token {
    pub fn new(kind: TokenKind, span: Span) -> Self {
        Self {
            kind,
            location: span.into(),
            expansion_index: 0,
            starts_line: false,
            has_leading_space: false,
            is_expansion_disabled: false,
        }
    }

    pub fn is_punctuator(&self, punctuator: u8) -> bool {
        self.kind == TokenKind::Punctuator(punctuator)
    }
}

impl TokenKind {
    pub fn to_text(self, names: &crate::ir::Names) -> String {
        match self {
            Self::Identifier(symbol) | Self::Number(symbol) => names.resolve(symbol).unwrap_or_default().into(),
            Self::StringLiteral(symbol) => format!("\"{}\"", names.resolve(symbol).unwrap_or_default()),
            Self::Operator(op) => op.symbol().into(),
            Self::Assign(op) => format!("{}=", op.map_or("", BinaryOp::symbol)),
            Self::IncrementOrDecrement(op) => op.symbol().repeat(2),
            Self::Xor => "^^".into(),
            Self::Paste => "##".into(),
            Self::Punctuator(punctuator) => char::from(punctuator).into(),
            Self::Invalid(character) => character.into(),
            Self::MacroEnd(_) | Self::End => String::new(),
        }
    }
}
