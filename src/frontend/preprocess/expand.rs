//! Macro expansion.

use super::{FILE_MACRO_INDEX, LINE_MACRO_INDEX, MacroExpansion, Preprocessor};
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::lexer::lex_internal;
use crate::frontend::token::{Token, TokenKind};
use crate::source::{DiagnosticCode, Span, limits};

impl Preprocessor<'_, '_> {
    /// Expands tokens into `out` up to the next `TokenKind::End`.
    pub(super) fn expand_into(&mut self, out: &mut Vec<Token>) -> ParseResult<()> {
        loop {
            if self.pending.is_empty() {
                self.copy_plain_tokens(out);
                self.position = out.len() as u32;
            }
            let mut token = self.next_token()?;
            match token.kind {
                TokenKind::End => return Ok(()),
                TokenKind::MacroEnd(definition) => {
                    self.end_expansion(definition, out.get_mut(token.expansion_index as usize..).unwrap_or_default());
                    continue;
                }
                TokenKind::Identifier(name) if !token.is_expansion_disabled => {
                    if let Some(definition) = self.find_macro(name) {
                        token.is_expansion_disabled = self.macros[definition as usize].is_expanding;
                        if !token.is_expansion_disabled && self.invoke_macro(definition, token, out.len())? {
                            continue;
                        }
                    }
                }
                _ => {}
            }
            out.push(token);
        }
    }

    /// Fast path: copies consecutive tokens that need no expansion.
    fn copy_plain_tokens(&mut self, out: &mut Vec<Token>) {
        let is_plain = |token: &&Token| match token.kind {
            TokenKind::Identifier(name) => self.find_macro(name).is_none(),
            kind => !matches!(kind, TokenKind::End | TokenKind::Punctuator(b'#')),
        };
        let length = self.source[self.next..].iter().take_while(is_plain).count();
        out.extend_from_slice(&self.source[self.next..][..length]);
        self.next += length;
    }

    /// Expands `tokens` independently of the surrounding source.
    pub(super) fn expand_in_isolation(&mut self, tokens: &[Token]) -> ParseResult<Vec<Token>> {
        let Some(first) = tokens.first() else { return Ok(Vec::new()) };
        self.depth += 1;
        if self.depth > limits::NESTING {
            let message = format!("Macro nesting exceeds the limit of {} levels.", limits::NESTING);
            return Err(self.report.fatal(DiagnosticCode::LimitExceeded, first.location.site, message));
        }
        self.count_expanded_tokens(tokens.len(), first.location.site)?;
        self.pending.push(Token::new(TokenKind::End, Span::NONE));
        self.pending.extend(tokens.iter().rev());
        let mut out = Vec::with_capacity(tokens.len());
        self.expand_into(&mut out)?;
        self.depth -= 1;
        Ok(out)
    }

    pub(super) fn count_expanded_tokens(&mut self, token_count: usize, site: Span) -> ParseResult<()> {
        self.expanded_token_count += token_count + 1;
        if self.expanded_token_count > limits::EXPANDED_TOKENS {
            return Err(self.report.fatal(
                DiagnosticCode::LimitExceeded,
                site,
                format!("Macros expand to more than {} tokens.", limits::EXPANDED_TOKENS),
            ));
        }
        Ok(())
    }

    fn end_expansion(&mut self, definition: u32, expansion: &mut [Token]) {
        let ended = &mut self.macros[definition as usize];
        ended.is_expanding = false;
        let length = expansion.len() as u32;
        if let Some(first) = expansion.first_mut().filter(|_| ended.params.is_none() && !ended.span.is_none()) {
            self.expansions.push(MacroExpansion { definition, length, inner: first.expansion_index });
            first.expansion_index = self.expansions.len() as u32;
        }
    }

    /// Queues a macro's replacement. Returns false for a function-like macro whose name is not followed by `(`.
    fn invoke_macro(&mut self, definition: u32, name: Token, position: usize) -> ParseResult<bool> {
        let mut site = name.location.site;
        let mut replacement = match self.macros[definition as usize].params.clone() {
            None => self.substitute_arguments(definition, site, &[])?,
            Some(params) => {
                let is_variadic = params.last().is_some_and(|&last| self.resolve_symbol(last) == "__VA_ARGS__");
                let max_argument_count = if is_variadic { params.len() } else { usize::MAX };
                let Some((mut args, closing)) = self.parse_arguments(name, max_argument_count)? else {
                    return Ok(false);
                };
                args.extend((is_variadic && args.len() + 1 == max_argument_count).then(Vec::new));
                site = site.to(closing);
                let actual_count =
                    if args.len() == 1 && args[0].is_empty() && params.is_empty() { 0 } else { args.len() };
                if actual_count != params.len() {
                    let (text, expected_count) = (name.kind.to_text(self.names), params.len());
                    let message =
                        format!("Macro `{text}` takes {expected_count} argument(s), but is given {actual_count}.");
                    return Err(self.report.fatal(DiagnosticCode::InvalidMacro, name.location, message));
                }
                self.substitute_arguments(definition, site, &args)?
            }
        };
        if let Some(first) = replacement.first_mut() {
            first.starts_line = name.starts_line;
        }
        let invoked = &mut self.macros[definition as usize];
        (invoked.is_expanding, invoked.is_used) = (true, true);
        self.pending
            .push(Token { expansion_index: position as u32, ..Token::new(TokenKind::MacroEnd(definition), site) });
        self.pending.extend(replacement.into_iter().rev());
        Ok(true)
    }

    fn next_token_skipping_macro_ends(&mut self) -> ParseResult<Token> {
        loop {
            match self.next_token()? {
                Token { kind: TokenKind::MacroEnd(definition), .. } => self.end_expansion(definition, &mut []),
                token => return Ok(token),
            }
        }
    }

    /// Parses the arguments after the macro `name` and the span of their `)`. Returns `None` if no `(` follows.
    fn parse_arguments(
        &mut self,
        name: Token,
        max_argument_count: usize,
    ) -> ParseResult<Option<(Vec<Vec<Token>>, Span)>> {
        let opening = self.next_token_skipping_macro_ends()?;
        if !opening.is_punctuator(b'(') {
            self.pending.push(opening);
            return Ok(None);
        }
        let (mut args, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let token = self.next_token_skipping_macro_ends()?;
            match token.kind {
                TokenKind::End => {
                    return Err(self.report.fatal(
                        DiagnosticCode::InvalidMacro,
                        name.location,
                        "Unclosed macro argument list; expected `)`.",
                    ));
                }
                TokenKind::Punctuator(b',') if depth == 0 && args.len() + 1 < max_argument_count => {
                    args.push(std::mem::take(&mut current))
                }
                TokenKind::Punctuator(b')') if depth == 0 => {
                    args.push(current);
                    return Ok(Some((args, token.location.site)));
                }
                _ => {
                    depth += i32::from(token.is_punctuator(b'(')) - i32::from(token.is_punctuator(b')'));
                    current.push(Token { starts_line: false, ..token });
                }
            }
        }
    }

    fn substitute_arguments(&mut self, definition: u32, site: Span, args: &[Vec<Token>]) -> ParseResult<Vec<Token>> {
        if definition == LINE_MACRO_INDEX || definition == FILE_MACRO_INDEX {
            let line = self.report.get_line_number(Span { start: site.end, ..site }) as i64 + self.line_offset;
            let number = if definition == LINE_MACRO_INDEX { line } else { self.file_number };
            return Ok(vec![Token::new(TokenKind::Number(self.names.get_or_intern(number.to_string())), site)]);
        }
        let (params, body) =
            (self.macros[definition as usize].params.clone(), self.macros[definition as usize].body.clone());
        let param_of =
            |token: &Token| params.as_ref()?.iter().position(|&param| token.kind == TokenKind::Identifier(param));
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; args.len()];
        let mut out: Vec<Token> = Vec::with_capacity(body.len());
        let is_paste = |index: usize| body.get(index).is_some_and(|token| token.kind == TokenKind::Paste);
        // The start index of the left operand of a `##`.
        let mut operand_start = 0;
        self.count_expanded_tokens(body.len(), site)?;
        for (index, token) in body.iter().enumerate().filter(|(index, _)| !is_paste(*index)) {
            let (start, after_paste) = (out.len(), is_paste(index.wrapping_sub(1)));
            match param_of(token) {
                Some(param) if !self.setup.dialect.is_strict() && index > 0 && body[index - 1].is_punctuator(b'#') => {
                    let text = self.format_tokens(&args[param]).replace('"', "\\\"");
                    self.count_expanded_tokens(text.len(), site)?;
                    out[start - 1].kind = TokenKind::StringLiteral(self.names.get_or_intern(text));
                }
                Some(param) if after_paste || is_paste(index + 1) => out.extend(&args[param]),
                Some(param) => {
                    if expanded[param].is_none() {
                        expanded[param] = Some(self.expand_in_isolation(&args[param])?);
                    }
                    out.extend(expanded[param].iter().flatten());
                }
                None => {
                    out.push(*token);
                    out[start].location.site = site;
                }
            }
            self.count_expanded_tokens((out.len() - start).saturating_sub(1), site)?;
            self.expanded_token_count -= 1;
            if !after_paste {
                operand_start = start;
            } else if operand_start < start
                && start < out.len()
                && let Some(joined) = self.paste_tokens(out[start - 1], out[start])?
            {
                out.splice(start - 1..=start, [joined]);
            }
        }
        Ok(out)
    }

    /// Applies `##`. If the result is not one token, this is an error in GLSL ES 3.00 and otherwise returns `None`.
    fn paste_tokens(&mut self, left: Token, right: Token) -> ParseResult<Option<Token>> {
        let text = left.kind.to_text(self.names) + &right.kind.to_text(self.names);
        self.count_expanded_tokens(text.len(), left.location.site)?;
        match lex_internal(&text, self.setup.dialect, self.names, self.report)[..] {
            [Token { kind, .. }, _end] => {
                Ok(Some(Token { kind, expansion_index: 0, is_expansion_disabled: false, ..left }))
            }
            _ if !self.setup.dialect.is_strict() => Ok(None),
            _ => Err(self.report.fatal(
                DiagnosticCode::InvalidMacro,
                left.location,
                format!("`##` produces `{text}`, which is not a valid token."),
            )),
        }
    }
}
