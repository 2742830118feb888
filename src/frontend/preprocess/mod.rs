//! The preprocessor. It records each expansion of an object-like macro, so that the parser can preserve a constant
//! macro as a named constant.

mod condition;
mod directive;
mod expand;
mod include;

use std::rc::Rc;

use super::diagnostics::{DiagnosticSink, ParseResult};
use super::dialect::Dialect;
use super::lexer::{lex, lex_internal};
use super::token::{SourceLocation, Token, TokenKind};
use crate::ir::{Names, Symbol, Trivia, get_symbol_index};
use crate::project::{Project, Sources};
use crate::source::{DiagnosticCode, Span};

pub struct Macro {
    pub name: Symbol,
    /// The span of the whole `#define`, or `Span::NONE` for a predefined macro.
    pub span: Span,
    /// The number of output tokens before the definition.
    pub position: u32,
    /// The last parameter of a variadic macro is `__VA_ARGS__`.
    pub params: Option<Rc<[Symbol]>>,
    pub body: Rc<[Token]>,
    pub is_used: bool,
    is_expanding: bool,
}

/// The token range of one complete expansion of an object-like macro.
pub struct MacroExpansion {
    pub definition: u32,
    pub length: u32,
    /// The 1-based index of the nested expansion that starts at the same token, or 0.
    pub inner: u32,
}

#[derive(Default)]
pub struct PreprocessedSource {
    pub tokens: Vec<Token>,
    pub macros: Vec<Macro>,
    pub expansions: Vec<MacroExpansion>,
    pub trivia: Vec<Trivia>,
    pub pragmas: Vec<Pragma>,
    pub majorness_changes: Vec<MajornessChange>,
}

pub struct Pragma {
    pub identifiers: Vec<String>,
    pub location: SourceLocation,
}

/// HLSL's `#pragma pack_matrix`, which holds from `token_index` until the next one.
pub struct MajornessChange {
    pub token_index: usize,
    /// As `FieldLayoutQualifiers::by_rows`.
    pub by_rows: bool,
}

impl PreprocessedSource {
    pub fn find_pragma_majorness(&self, token_index: usize) -> Option<bool> {
        let count = self.majorness_changes.partition_point(|change| change.token_index <= token_index);
        self.majorness_changes[..count].last().map(|change| change.by_rows)
    }
}

/// The sources to preprocess, and their dialect.
#[derive(Clone, Copy)]
pub struct PreprocessorInput<'a> {
    pub project: &'a Project,
    pub sources: &'a Sources<'a>,
    /// These tabs are concatenated into one source.
    pub tabs: &'a [usize],
    pub dialect: Dialect,
    /// Each `NAME=value`, or `NAME` for 1.
    pub predefined: &'a [&'a str],
}

/// The saved state of a file while a header that it includes is processed.
struct IncludeFrame {
    tokens: Vec<Token>,
    next: usize,
    is_repeat: bool,
}

/// An open `#if`.
struct Conditional {
    opening: Token,
    /// A branch has been taken, or none can be because an enclosing `#if` is inactive.
    is_resolved: bool,
    has_else: bool,
    is_active: bool,
    is_parent_inactive: bool,
}

struct Preprocessor<'a, 'r> {
    names: &'a mut Names,
    report: &'a mut DiagnosticSink<'r>,
    setup: PreprocessorInput<'a>,
    source: Vec<Token>,
    next: usize,
    /// The current file was included before, so the ranges that `#if` disables now must not remove its comments.
    is_repeat: bool,
    include_stack: Vec<IncludeFrame>,
    include_count: usize,
    included_tabs: Vec<usize>,
    pragma_once_tabs: Vec<usize>,
    trivia: Vec<Trivia>,
    pragmas: Vec<Pragma>,
    majorness_changes: Vec<MajornessChange>,
    /// The number of output tokens so far.
    position: u32,
    /// Tokens to read before the rest of the source, in reverse order.
    pending: Vec<Token>,
    macros: Vec<Macro>,
    /// For each symbol, the index of its macro.
    defined: Vec<Option<u32>>,
    expansions: Vec<MacroExpansion>,
    conditionals: Vec<Conditional>,
    /// The ranges that `#if` has disabled, in order.
    inactive_spans: Vec<Span>,
    /// The offset that `#line` adds to `__LINE__`, and the value that it gives `__FILE__`.
    line_offset: i64,
    file_number: i64,
    expanded_token_count: usize,
    depth: u32,
}

const LINE_MACRO_INDEX: u32 = 0;
const FILE_MACRO_INDEX: u32 = 1;

pub fn preprocess(setup: PreprocessorInput, names: &mut Names, report: &mut DiagnosticSink) -> PreprocessedSource {
    let mut preprocessor = Preprocessor {
        names,
        report,
        setup,
        source: Vec::new(),
        next: 0,
        is_repeat: false,
        include_stack: Vec::new(),
        include_count: 0,
        included_tabs: Vec::new(),
        pragma_once_tabs: Vec::new(),
        trivia: Vec::new(),
        pragmas: Vec::new(),
        majorness_changes: Vec::new(),
        position: 0,
        pending: Vec::new(),
        macros: Vec::new(),
        defined: Vec::new(),
        expansions: Vec::new(),
        conditionals: Vec::new(),
        inactive_spans: Vec::new(),
        line_offset: 0,
        file_number: 0,
        expanded_token_count: 0,
        depth: 0,
    };
    for definition in ["__LINE__", "__FILE__"].iter().chain(setup.predefined) {
        let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
        let tokens = lex_internal(value, setup.dialect, preprocessor.names, preprocessor.report);
        let body = tokens[..tokens.len() - 1].iter().map(|&token| Token { starts_line: false, ..token }).collect();
        let name = preprocessor.names.get_or_intern(name);
        preprocessor.define_macro(name, Span::NONE, None, body);
    }
    for &tab in setup.tabs {
        let Preprocessor { names, trivia, report, .. } = &mut preprocessor;
        let tokens = lex(setup.sources.tabs[tab], setup.dialect, names, trivia, report);
        preprocessor.source.pop();
        match preprocessor.source.is_empty() {
            true => preprocessor.source = tokens,
            false => preprocessor.source.extend(tokens),
        }
    }
    let end = preprocessor.source.last().copied().unwrap_or(Token::new(TokenKind::End, Span::NONE));
    let mut tokens = Vec::with_capacity(preprocessor.source.len() * 5 / 4);
    if preprocessor.expand_into(&mut tokens).is_ok()
        && let Some(open) = preprocessor.conditionals.pop()
    {
        preprocessor.report.fatal(
            DiagnosticCode::InvalidDirective,
            open.opening.location,
            "Unterminated `#if`; expected `#endif`.",
        );
    }
    tokens.push(end);

    let mut trivia = preprocessor.trivia;
    if !preprocessor.included_tabs.is_empty() {
        trivia.sort_by_key(|trivia| trivia.span.start);
        preprocessor.inactive_spans.sort_unstable();
    }
    let mut dead = preprocessor.inactive_spans.iter().peekable();
    trivia.retain(|trivia| {
        while dead.next_if(|span| span.end <= trivia.span.start).is_some() {}
        dead.peek().is_none_or(|span| trivia.span.start < span.start)
    });
    let Preprocessor { macros, expansions: runs, pragmas, majorness_changes, .. } = preprocessor;
    PreprocessedSource { tokens, macros, expansions: runs, trivia, pragmas, majorness_changes }
}

impl Preprocessor<'_, '_> {
    fn resolve_symbol(&self, symbol: Symbol) -> &str {
        self.names.resolve(symbol).unwrap_or_default()
    }

    #[inline]
    fn find_macro(&self, name: Symbol) -> Option<u32> {
        self.defined.get(get_symbol_index(name)).copied().flatten()
    }

    fn define_macro(&mut self, name: Symbol, span: Span, params: Option<Rc<[Symbol]>>, body: Rc<[Token]>) {
        self.defined.resize(self.names.len(), None);
        self.defined[get_symbol_index(name)] = Some(self.macros.len() as u32);
        self.macros.push(Macro {
            name,
            span,
            position: self.position,
            params,
            body,
            is_used: false,
            is_expanding: false,
        });
    }

    /// Returns the next token, unexpanded, after processing any directives before it.
    #[inline]
    fn next_token(&mut self) -> ParseResult<Token> {
        if let Some(token) = self.pending.pop() {
            return Ok(token);
        }
        loop {
            if self.is_at_directive() {
                self.process_directives()?;
            } else if self.source[self.next].kind == TokenKind::End
                && let Some(frame) = self.include_stack.pop()
            {
                (self.source, self.next, self.is_repeat) = (frame.tokens, frame.next, frame.is_repeat);
            } else {
                break;
            }
        }
        let token = self.source[self.next];
        self.next += usize::from(token.kind != TokenKind::End);
        Ok(token)
    }

    #[inline]
    fn is_at_directive(&self) -> bool {
        self.source[self.next].starts_line && self.source[self.next].is_punctuator(b'#')
    }
}
