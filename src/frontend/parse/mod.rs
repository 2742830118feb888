//! The recursive-descent parser for the grammar that the C-like languages share. Each language extends it through
//! `Syntax`. It passes each construct directly to the checker, so there is no AST.
//!
//! After a syntax error it resumes at the next statement or declaration.

mod call;
mod chains;
mod constants;
mod cursor;
mod declaration;
mod expression;
mod function;
mod globals;
mod initializer;
pub mod library;
mod qualifiers;
mod statement;
mod syntax;
mod types;

use rustc_hash::FxHashMap;

pub use declaration::Declarator;
pub use globals::InterfaceBlock;
pub use qualifiers::{QualifierFlags, Qualifiers};
pub use syntax::Syntax;
pub use types::{Fields, TypeSpecifier};

use super::diagnostics::{ErrorReported, ParseResult};
use super::dialect::Environment;
use super::keywords::{IdentifierKind, classify_identifier};
use super::lexer::lex_internal;
use super::link::DeclarationInfo;
use super::preprocess::PreprocessedSource;
use super::rules::LanguageState;
use super::sema::Checker;
use super::token::{SourceLocation, Token, TokenKind};
use crate::ir::*;
use crate::source::{DiagnosticCode, limits};
use cursor::TokenCursor;

/// The recursion budget. Each operator in a chain of `?:` or `=` costs 2, and a nesting level costs more.
const MAX_DEPTH: u32 = 2 * limits::CHAIN;

/// The sort key of a top-level item: the index of its first token, then the index of the `#define` that it follows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ItemOrder(u32, u32);

impl ItemOrder {
    pub const FIRST: Self = Self(0, 0);
    pub const LAST: Self = Self(u32::MAX, u32::MAX);

    fn from_token_index(token: usize) -> Self {
        Self(token as u32, u32::MAX)
    }
}

pub struct Parser<'r> {
    pub check: Checker<'r>,
    /// `None` unless the dialect is hosted.
    pub environment: Option<Box<dyn Environment>>,
    /// Whether the host's own source is being parsed, in which its names ignore the user's declarations.
    is_parsing_prelude: bool,
    /// Declaration metadata that the IR does not hold. Unused in a hosted dialect.
    pub declared: DeclarationInfo,
    /// Its tokens move to `cursor` when parsing starts.
    pub input: PreprocessedSource,
    pub cursor: TokenCursor,
    /// Caches the keyword classification of each symbol.
    keyword_cache: Vec<Option<IdentifierKind>>,
    /// Caches the value of each symbol that is a numeric literal.
    number_cache: Vec<Option<Value>>,
    /// The current recursion depth, in the units of `MAX_DEPTH`.
    depth: u32,
    block_depth: u32,
    pub items: Vec<(ItemOrder, Item)>,
    /// The sort key of the current top-level declaration.
    pub item_start: ItemOrder,
    /// The instantiated library functions, keyed by the address of their source text and by their type arguments.
    library_instances: FxHashMap<(usize, Type, Type), Option<FunctionId>>,
    pub language: LanguageState,
    constants: constants::NamedConstants,
}

impl<'r> Parser<'r> {
    pub fn new(check: Checker<'r>, environment: Option<Box<dyn Environment>>, input: PreprocessedSource) -> Self {
        Self {
            check,
            environment,
            is_parsing_prelude: false,
            declared: Default::default(),
            input,
            cursor: TokenCursor::default(),
            keyword_cache: Vec::new(),
            number_cache: Vec::new(),
            depth: 0,
            block_depth: 0,
            items: Vec::new(),
            item_start: ItemOrder::FIRST,

            library_instances: Default::default(),
            language: Default::default(),
            constants: Default::default(),
        }
    }

    #[inline(always)]
    fn syntax(&self) -> &'static dyn Syntax {
        self.check.dialect.rules().syntax
    }

    /// Parses the user's source.
    pub fn parse_source(&mut self) {
        self.syntax().begin_source(self);
        self.cursor = TokenCursor::new(std::mem::take(&mut self.input.tokens));
        self.parse_declarations(false);
        self.syntax().finish_source(self);
    }

    pub fn parse_declarations(&mut self, in_braces: bool) {
        while self.cursor.peek().kind != TokenKind::End
            && !self.check.report.has_reached_error_limit()
            && !(in_braces && self.cursor.peek().is_punctuator(b'}'))
        {
            let start = self.cursor.position;
            self.item_start = ItemOrder::from_token_index(start);
            if self.parse_top_level_declaration().is_err() {
                self.recover(start);
                self.cursor.position = self.cursor.position.max(start + 1);
            }
        }
    }

    /// Parses the built-in source `text` without macro expansion, and gives its items the sort key `order`.
    pub fn parse_prelude(&mut self, text: &str, order: ItemOrder) {
        let tokens = lex_internal(text, self.check.dialect, &mut self.check.module.names, &mut self.check.report);
        let cursor = std::mem::replace(&mut self.cursor, TokenCursor::new(tokens));
        (self.is_parsing_prelude, self.item_start) = (true, order);
        while self.cursor.peek().kind != TokenKind::End && self.parse_top_level_declaration().is_ok() {}
        (self.is_parsing_prelude, self.cursor) = (false, cursor);
    }

    pub fn finish(&mut self) -> Vec<Trivia> {
        self.keep_unused_constants();
        self.label_orphaned_comments();
        self.items.sort_by_key(|(order, _)| *order);
        self.check.module.items.extend(self.items.iter().map(|(_, item)| *item));
        std::mem::take(&mut self.input.trivia)
    }

    pub fn take_pragmas(&mut self) -> Vec<super::preprocess::Pragma> {
        std::mem::take(&mut self.input.pragmas)
    }

    pub fn add_item(&mut self, item: Item) {
        self.items.push((self.item_start, item));
    }

    /// Whether the current token is the contextual keyword `word`.
    pub fn is_at_contextual_keyword(&self, word: &str) -> bool {
        matches!(self.cursor.peek().kind, TokenKind::Identifier(symbol) if &self.check.module[symbol] == word)
    }

    pub fn expect(&mut self, punctuator: u8) -> ParseResult<()> {
        if self.cursor.eat(punctuator) {
            return Ok(());
        }
        let missing = format!("`{}`", char::from(punctuator));
        let next = *self.cursor.peek();
        if self.cursor.position > 0
            && (next.starts_line || next.kind == TokenKind::End)
            && !matches!(next.kind, TokenKind::Invalid(_))
        {
            let last = self.cursor.tokens[self.cursor.position - 1].location;
            let message = format!("Expected {missing} after this token.");
            let stop = self.check.report.report_missing_token(last, message, |span| span.end);
            // A missing `;` at the end of a line is unambiguous, so parsing continues.
            return if punctuator == b';' { Ok(()) } else { Err(stop) };
        }
        Err(self.report_unexpected(&missing))
    }

    pub fn report_unexpected(&mut self, expected: &str) -> ErrorReported {
        let Token { kind, location, .. } = *self.cursor.peek();
        let text = kind.to_text(&self.check.module.names);
        let code = if matches!(kind, TokenKind::Invalid(_)) {
            DiagnosticCode::InvalidCharacter
        } else {
            DiagnosticCode::SyntaxError
        };
        let message = match kind {
            TokenKind::End => format!("Unexpected end of file; expected {expected}."),
            TokenKind::Invalid('\u{FFFD}' | '\0') => {
                "This is not UTF-8 text. Save the file as UTF-8, not UTF-16 or a code page.".into()
            }
            TokenKind::Invalid('−' | '–' | '—') => {
                format!("`{text}` looks like a minus sign but is another character. Type `-`.")
            }
            TokenKind::Invalid(character) => {
                format!(
                    "Invalid character in {}: `{}` (U+{:04X}).",
                    self.check.dialect.language.name(),
                    character.escape_debug(),
                    u32::from(character)
                )
            }
            _ if self.peek_word() == Some(IdentifierKind::Reserved) => {
                format!("`{text}` is a reserved word in {}.", self.check.dialect.language.name())
            }
            _ => {
                let message = format!("Expected {expected}, but found `{text}`.");
                return self.check.report.report_missing_token(location, message, |span| span.start);
            }
        };
        self.check.report.error(code, location, message)
    }

    #[inline]
    pub fn peek_word_at(&mut self, offset: usize) -> Option<IdentifierKind> {
        let TokenKind::Identifier(symbol) = self.cursor.peek_at(offset).kind else { return None };
        if self.keyword_cache.len() <= get_symbol_index(symbol) {
            self.keyword_cache.resize(self.check.module.names.len(), None);
        }
        Some(
            *self.keyword_cache[get_symbol_index(symbol)]
                .get_or_insert_with(|| classify_identifier(&self.check.module[symbol], self.check.dialect)),
        )
    }

    #[inline]
    pub fn peek_word(&mut self) -> Option<IdentifierKind> {
        self.peek_word_at(0)
    }

    pub fn eat_word(&mut self, word: IdentifierKind) -> bool {
        let is_match = self.peek_word() == Some(word);
        self.cursor.position += usize::from(is_match);
        is_match
    }

    pub fn parse_name(&mut self) -> ParseResult<(Symbol, SourceLocation)> {
        match (self.cursor.peek().kind, self.peek_word()) {
            (TokenKind::Identifier(name), Some(IdentifierKind::Name)) => Ok((name, self.cursor.advance())),
            _ => Err(self.report_unexpected("a name")),
        }
    }

    /// Parses the name in a declaration, and reports it if it is qualified or reserved.
    pub fn parse_declared_name(&mut self) -> ParseResult<(Symbol, SourceLocation)> {
        let (name, location) = self.parse_name()?;
        if self.check.module[name].contains(':') {
            self.check.report.error(
                DiagnosticCode::InvalidDeclaration,
                location,
                "A qualified name cannot be declared here. Declare it inside its namespace or struct.",
            );
        } else if let Some(prefix) = self.check.dialect.rules().reserved_prefix
            && self.check.module[name].starts_with(prefix)
        {
            let message = format!("Identifiers that start with `{prefix}` are reserved.");
            self.check.report.error(DiagnosticCode::ReservedIdentifier, location, message);
        }
        Ok((name, location))
    }

    /// Runs `parse` one nesting level deeper. The depth is limited to prevent a stack overflow.
    pub fn with_nesting<T>(&mut self, parse: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        self.with_depth(MAX_DEPTH / limits::NESTING, parse)
    }

    /// Runs `parse` for a construct that is emitted as a block. Targets have a lower limit on block nesting.
    pub fn with_block_nesting<T>(&mut self, parse: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        if self.block_depth == limits::BLOCKS {
            let message = format!("Block nesting exceeds the limit of {} levels.", limits::BLOCKS);
            return Err(self.check.report.fatal(DiagnosticCode::LimitExceeded, self.cursor.peek().location, message));
        }
        self.block_depth += 1;
        let result = self.with_nesting(parse);
        self.block_depth -= 1;
        result
    }

    pub fn with_depth<T>(&mut self, cost: u32, parse: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        if self.depth + cost > MAX_DEPTH {
            let message = format!(
                "Nesting exceeds the limit of {} levels, or of {} operators in a chain of `?:` or `=`.",
                limits::NESTING,
                limits::CHAIN
            );
            return Err(self.check.report.fatal(DiagnosticCode::LimitExceeded, self.cursor.peek().location, message));
        }
        self.depth += cost;
        let result = parse(self);
        self.depth -= cost;
        result
    }

    pub fn with_scope<T>(&mut self, parse: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        self.check.open_scope();
        let result = parse(self);
        self.check.close_scope();
        result
    }

    /// Skips the rest of the invalid statement that began at token `start`, but not the `}` of the enclosing block.
    fn recover(&mut self, start: usize) {
        let count = |punctuator| {
            self.cursor.tokens[start..self.cursor.position]
                .iter()
                .filter(|token| token.is_punctuator(punctuator))
                .count()
        };
        let mut brace_depth = count(b'{').saturating_sub(count(b'}'));
        let (stopped_at, is_for) =
            (self.cursor.position, self.cursor.tokens[start].kind.to_text(&self.check.module.names) == "for");
        let ends_here = |parser: &Self| !is_for || parser.cursor.peek().starts_line;
        while !self.check.report.has_reached_error_limit() {
            match self.cursor.peek().kind {
                TokenKind::End => return,
                TokenKind::Punctuator(b'}') if brace_depth == 0 => return,
                TokenKind::Punctuator(b'{') => brace_depth += 1,
                TokenKind::Punctuator(b'}') => brace_depth -= 1,
                _ => {}
            }
            let is_end =
                brace_depth == 0 && (self.cursor.peek().is_punctuator(b';') || self.cursor.peek().is_punctuator(b'}'));
            self.cursor.position += 1;
            if is_end && self.cursor.position > stopped_at && ends_here(self) && !self.eat_word(IdentifierKind::Else) {
                return;
            }
        }
    }

    pub fn parse_identifier_or_keyword(&mut self) -> ParseResult<(String, SourceLocation)> {
        match self.cursor.peek().kind {
            TokenKind::Identifier(word) => Ok((self.check.module[word].to_owned(), self.cursor.advance())),
            _ => Err(self.report_unexpected("a name")),
        }
    }

    /// Skips from an opening bracket to just past the matching closing bracket.
    pub fn skip_brackets(&mut self) -> ParseResult<()> {
        let (opening, mut depth) = (self.cursor.peek().location, 0);
        loop {
            match self.cursor.peek().kind {
                TokenKind::End => {
                    return Err(self.check.report.fatal(DiagnosticCode::SyntaxError, opening, "Unclosed bracket."));
                }
                TokenKind::Punctuator(b'(' | b'[' | b'{') => depth += 1,
                TokenKind::Punctuator(b')' | b']' | b'}') => depth -= 1,
                _ => {}
            }
            self.cursor.advance();
            if depth <= 0 {
                return Ok(());
            }
        }
    }
}
