//! Preprocessor directives.

use super::{Conditional, Preprocessor};
use crate::frontend::diagnostics::{ParseResult, format_suggestion};
use crate::frontend::token::{Token, TokenKind};
use crate::ir::{Symbol, get_symbol_index};
use crate::source::{DiagnosticCode, Span};

const DIRECTIVES: [&str; 13] = [
    "define",
    "undef",
    "if",
    "ifdef",
    "ifndef",
    "elif",
    "else",
    "endif",
    "error",
    "pragma",
    "extension",
    "version",
    "line",
];

impl Preprocessor<'_, '_> {
    /// Processes one directive. If it disables code, skips tokens until code is active again.
    pub(super) fn process_directives(&mut self) -> ParseResult<()> {
        self.process_directive()?;
        if self.is_active() {
            return Ok(());
        }
        let start = self.source[self.next - 1].location.spelling.end;
        let mut end = start;
        while !self.is_active() && self.source[self.next].kind != TokenKind::End {
            end = self.source[self.next].location.spelling.start;
            match self.is_at_directive() {
                true => self.process_directive()?,
                false => self.next += 1,
            }
        }
        self.inactive_spans.extend((!self.is_repeat).then_some(Span { start, end }));
        Ok(())
    }

    fn is_active(&self) -> bool {
        self.conditionals.last().is_none_or(|open| open.is_active)
    }

    fn process_directive(&mut self) -> ParseResult<()> {
        let hash = self.source[self.next];
        let length = self.source[self.next + 1..]
            .iter()
            .take_while(|next| !next.starts_line && next.kind != TokenKind::End)
            .count();
        let line = self.source[self.next + 1..][..length].to_vec();
        self.next += 1 + length;
        let Some((&keyword, rest)) = line.split_first() else { return Ok(()) };
        let span = hash.location.spelling.to(line[length - 1].location.spelling);
        let directive = keyword.kind.to_text(self.names);
        // An invalid directive is skipped, so that later errors are reported too.
        let _reported = match directive.as_str() {
            "if" | "ifdef" | "ifndef" | "elif" | "else" | "endif" => {
                self.process_conditional(&directive, keyword, rest)
            }
            _ if !self.is_active() => Ok(()),
            "define" => self.process_define(keyword, rest, span),
            "undef" => self.process_undef(keyword, rest),
            "pragma" => {
                self.process_pragma(rest);
                Ok(())
            }
            // Extension features are recognized by name, whether or not the extension is enabled.
            "extension" if !self.setup.dialect.is_strict() => Ok(()),
            "warning" if !self.setup.dialect.is_strict() => {
                let text = self.format_tokens(rest);
                self.report.warn(DiagnosticCode::UserDirective, span, format!("#warning {text}"));
                Ok(())
            }
            "extension" => self.process_extension(keyword, rest),
            "version" => self.process_version(keyword, rest, length + 1),
            "line" => self.process_line(keyword, rest),
            "error" => Err(self.report.error(
                DiagnosticCode::UserDirective,
                span,
                format!("#error {}", self.format_tokens(rest)),
            )),
            "include" => self.process_include(keyword, rest),
            _ => Err(self.report.error(
                DiagnosticCode::InvalidDirective,
                keyword.location,
                format!("Unknown directive `#{directive}`.{}", format_suggestion(&directive, DIRECTIVES)),
            )),
        };
        if self.report.has_reached_error_limit() { Err(crate::frontend::diagnostics::ErrorReported) } else { Ok(()) }
    }

    pub(super) fn format_tokens(&self, tokens: &[Token]) -> String {
        let spaced = |token: &Token| {
            format!("{}{}", if token.has_leading_space { " " } else { "" }, token.kind.to_text(self.names))
        };
        tokens.iter().map(spaced).collect::<String>().trim().to_owned()
    }

    pub(super) fn expect_end_of_line(&mut self, rest: &[Token]) -> ParseResult<()> {
        let Some(extra) = rest.first().filter(|_| self.setup.dialect.is_strict()) else { return Ok(()) };
        Err(self.report.error(
            DiagnosticCode::InvalidDirective,
            extra.location,
            format!("Expected end of line, but found `{}`.", extra.kind.to_text(self.names)),
        ))
    }

    fn parse_macro_name(&mut self, keyword: Token, rest: &[Token]) -> ParseResult<Symbol> {
        match rest.first() {
            Some(&Token { kind: TokenKind::Identifier(name), .. }) => Ok(name),
            other => Err(self.report.error(
                DiagnosticCode::InvalidDirective,
                other.unwrap_or(&keyword).location,
                "Expected a macro name.",
            )),
        }
    }

    /// Parses the name in a `#define` or `#undef`, rejecting names that GLSL reserves.
    fn parse_user_macro_name(&mut self, keyword: Token, rest: &[Token]) -> ParseResult<Symbol> {
        let name = self.parse_macro_name(keyword, rest)?;
        let text = self.resolve_symbol(name);
        let is_reserved =
            text.starts_with("GL_") || matches!(text, "defined" | "__LINE__" | "__FILE__" | "__VERSION__");
        if is_reserved && self.setup.dialect.is_strict() {
            return Err(self.report.error(
                DiagnosticCode::ReservedIdentifier,
                rest[0].location,
                format!("The macro name `{text}` is reserved."),
            ));
        }
        Ok(name)
    }

    fn process_conditional(&mut self, directive: &str, keyword: Token, rest: &[Token]) -> ParseResult<()> {
        if directive.starts_with("if") {
            let is_parent_inactive = !self.is_active();
            let (is_resolved, has_else, is_active) = (is_parent_inactive, false, false);
            self.conditionals.push(Conditional {
                opening: keyword,
                is_resolved,
                has_else,
                is_active,
                is_parent_inactive,
            });
        }
        let Some(mut open) = self.conditionals.pop() else {
            return Err(self.report.error(
                DiagnosticCode::InvalidDirective,
                keyword.location,
                format!("`#{directive}` without a matching `#if`."),
            ));
        };
        let is_branch_taken = match directive {
            "endif" => return if open.is_parent_inactive { Ok(()) } else { self.expect_end_of_line(rest) },
            _ if open.is_parent_inactive => Ok(false),
            _ if open.has_else => Err(self.report.error(
                DiagnosticCode::InvalidDirective,
                keyword.location,
                format!("`#{directive}` cannot come after `#else`."),
            )),
            "else" => self.expect_end_of_line(rest).map(|()| !open.is_resolved),
            _ if open.is_resolved => Ok(false),
            "if" | "elif" => self.evaluate_condition(keyword, rest),
            _ => self.parse_macro_name(keyword, rest).and_then(|name| {
                self.expect_end_of_line(&rest[1..])?;
                Ok(self.is_defined(name) == (directive == "ifdef"))
            }),
        };
        open.is_active = matches!(is_branch_taken, Ok(true));
        open.is_resolved |= open.is_active;
        open.has_else |= directive == "else";
        self.conditionals.push(open);
        is_branch_taken.map(drop)
    }

    pub(super) fn is_defined(&mut self, name: Symbol) -> bool {
        self.find_macro(name).inspect(|&definition| self.macros[definition as usize].is_used = true).is_some()
    }

    fn process_define(&mut self, keyword: Token, rest: &[Token], span: Span) -> ParseResult<()> {
        let name = self.parse_user_macro_name(keyword, rest)?;
        let (params, body) = match rest.get(1) {
            Some(next) if next.is_punctuator(b'(') && !next.has_leading_space => {
                let (params, body) = self.parse_parameters(&rest[1..])?;
                (Some(params.into()), body)
            }
            _ => (None, &rest[1..]),
        };
        if let Some(paste) =
            [body.first(), body.last()].into_iter().flatten().find(|token| token.kind == TokenKind::Paste)
        {
            return Err(self.report.error(
                DiagnosticCode::InvalidMacro,
                paste.location,
                "`##` needs a token on each side.",
            ));
        }
        let Some(previous) = self.find_macro(name).map(|definition| &self.macros[definition as usize]) else {
            self.define_macro(name, span, params, body.into());
            return Ok(());
        };
        if previous.params == params && self.format_tokens(&previous.body) == self.format_tokens(body) {
            return Ok(());
        }
        if !self.setup.dialect.is_strict() {
            let is_predefined = |definition: &&str| definition.split('=').next() == Some(self.resolve_symbol(name));
            if previous.span.is_none() && !span.is_none() && self.setup.predefined.iter().any(is_predefined) {
                let message = format!(
                    "This replaces the predefined value of `{0}`. Guard it with `#ifndef {0}` to keep that value.",
                    self.resolve_symbol(name)
                );
                self.report.warn(DiagnosticCode::Redefinition, span, message);
            }
            self.define_macro(name, span, params, body.into());
            return Ok(());
        }
        let message = format!(
            "Macro `{}` is already defined with a different body. Use `#undef` first.",
            self.resolve_symbol(name)
        );
        Err(self.report.error(DiagnosticCode::Redefinition, rest[0].location, message))
    }

    /// Parses `(a, b)`. Returns the parameters and the remaining tokens.
    fn parse_parameters<'t>(&mut self, tokens: &'t [Token]) -> ParseResult<(Vec<Symbol>, &'t [Token])> {
        let (mut params, mut rest) = (Vec::new(), &tokens[1..]);

        while let [
            identifier @ Token { kind: TokenKind::Identifier(name), .. },
            Token { kind: TokenKind::Punctuator(punctuator @ (b',' | b')')), .. },
            after @ ..,
        ] = rest
        {
            if params.contains(name) {
                return Err(self.report.error(
                    DiagnosticCode::InvalidMacro,
                    identifier.location,
                    "Duplicate macro parameter.",
                ));
            }
            params.push(*name);
            rest = after;
            if *punctuator == b')' {
                return Ok((params, rest));
            }
        }
        if !self.setup.dialect.is_strict() && rest.len() > 3 && rest[..3].iter().all(|token| token.is_punctuator(b'.'))
        {
            params.push(self.names.get_or_intern("__VA_ARGS__"));
            rest = &rest[3..];
        }
        // WebGL2 accepts a trailing comma.
        if rest.first().is_some_and(|token| token.is_punctuator(b')')) {
            return Ok((params, &rest[1..]));
        }
        Err(self.report.error(
            DiagnosticCode::InvalidMacro,
            rest.first().unwrap_or(&tokens[0]).location,
            "Expected a list of parameter names, as in `(a, b)`.",
        ))
    }

    fn process_undef(&mut self, keyword: Token, rest: &[Token]) -> ParseResult<()> {
        let name = self.parse_user_macro_name(keyword, rest)?;
        if let Some(definition) = self.defined.get_mut(get_symbol_index(name)) {
            *definition = None;
        }
        self.expect_end_of_line(&rest[1..])
    }

    fn process_extension(&mut self, keyword: Token, rest: &[Token]) -> ParseResult<()> {
        let token_texts: Vec<_> = rest.iter().map(|token| token.kind.to_text(self.names)).collect();
        let message = match token_texts.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["all", ":", "require" | "enable"] => "The behavior of `all` must be `warn` or `disable`.".to_owned(),
            [name, ":", "require"] => format!("The extension `{name}` is not available."),
            [_, ":", "enable" | "warn" | "disable"] if matches!(rest[0].kind, TokenKind::Identifier(_)) => {
                return Ok(());
            }
            _ => {
                "Expected `#extension NAME : BEHAVIOR`, where the behavior is `enable`, `require`, `warn` or `disable`."
                    .to_owned()
            }
        };
        Err(self.report.error(DiagnosticCode::InvalidDirective, keyword.location, message))
    }

    fn process_version(&mut self, keyword: Token, rest: &[Token], length: usize) -> ParseResult<()> {
        let (version_text, dialect) = (self.format_tokens(rest), self.setup.dialect);
        let is_known_version = match version_text.split_once(' ').unwrap_or((&version_text, "")) {
            ("300" | "310" | "320", profile) => profile == "es",
            ("100" | "110" | "120" | "130" | "140", profile) => profile.is_empty(),
            ("150" | "330" | "400" | "410" | "420" | "430" | "440" | "450" | "460", profile) => {
                matches!(profile, "" | "core" | "compatibility")
            }
            _ => false,
        };
        match (version_text.as_str(), self.next == length || !dialect.is_strict()) {
            ("300 es", true) => Ok(()),
            (_, true) if is_known_version && !dialect.is_hosted() => Ok(()),
            (_, true) if !dialect.is_hosted() => Err(self.report.error(
                DiagnosticCode::InvalidDirective,
                keyword.location,
                "Unknown GLSL version. Valid examples are `#version 450` and `#version 300 es`.",
            )),
            (_, true) => Err(self.report.error(
                DiagnosticCode::InvalidDirective,
                keyword.location,
                format!("{} uses `#version 300 es`. This directive can be removed.", dialect.get_display_name()),
            )),
            _ => Err(self.report.error(
                DiagnosticCode::InvalidDirective,
                keyword.location,
                "`#version` must be the first directive, before any code.",
            )),
        }
    }

    /// `#line` affects only `__LINE__` and `__FILE__`. Diagnostics use physical line numbers.
    fn process_line(&mut self, keyword: Token, rest: &[Token]) -> ParseResult<()> {
        let tokens = self.expand_in_isolation(rest)?;
        let mut rest = &tokens[..];
        let number = self.evaluate_expression(keyword, &mut rest, 0, true)?;
        self.line_offset = i64::from(number) - 1 - self.report.get_line_number(keyword.location.spelling) as i64;
        if rest.first().is_some_and(|file| !matches!(file.kind, TokenKind::StringLiteral(_))) {
            self.file_number = self.evaluate_expression(keyword, &mut rest, 0, true)?.into();
        }
        self.expect_end_of_line(rest)
    }
}
