//! Splits source text into tokens, and collects comments and blank lines as trivia.

use super::diagnostics::DiagnosticSink;
use super::dialect::Dialect;
use super::token::{Token, TokenKind};
use crate::ir::{BinaryOp, Names, Symbol, Trivia};
use crate::source::{DiagnosticCode, Span, Tab, limits};

struct Lexer<'a> {
    text: &'a str,
    offset: usize,
    base: u32,
    names: &'a mut Names,
    trivia: &'a mut Vec<Trivia>,
    /// The end offset of the last token, if that token is on the current line.
    last_token_end: Option<u32>,
    line_is_blank: bool,
    line_start: usize,
    has_strings: bool,
}

/// Lexes text that the translator supplies. The tokens have no spans.
pub fn lex_internal(text: &str, dialect: Dialect, names: &mut Names, report: &mut DiagnosticSink) -> Vec<Token> {
    lex(Tab { text, base: 0 }, dialect, names, &mut Vec::new(), report)
}

/// Returns the tokens of `tab`, ending with `TokenKind::End`.
pub fn lex(
    tab: Tab,
    dialect: Dialect,
    names: &mut Names,
    trivia: &mut Vec<Trivia>,
    report: &mut DiagnosticSink,
) -> Vec<Token> {
    let Tab { text, base } = tab;
    let mut lexer = Lexer {
        text,
        offset: 0,
        base,
        names,
        trivia,
        last_token_end: None,
        line_is_blank: true,
        line_start: 0,
        has_strings: !dialect.is_hosted(),
    };
    let mut tokens = Vec::with_capacity((text.len() / 2 + 1).min(limits::TOKENS + 1));
    let mut starts_line = true;
    loop {
        let previous_end = lexer.offset;
        starts_line |= lexer.skip_trivia(report);
        let start = lexer.offset;
        let mut kind = lexer.lex_token();
        if tokens.len() == limits::TOKENS && kind != TokenKind::End {
            report.fatal(
                DiagnosticCode::LimitExceeded,
                lexer.get_span_from(start),
                format!("This tab has more than {} tokens.", limits::TOKENS),
            );
            kind = TokenKind::End;
        }
        let span = lexer.get_span_from(start);
        tokens.push(Token { starts_line, has_leading_space: start > previous_end, ..Token::new(kind, span) });
        if kind == TokenKind::End {
            return tokens;
        }
        (starts_line, lexer.line_is_blank, lexer.last_token_end) = (false, false, Some(span.end));
    }
}

/// Whether `character` is Unicode whitespace, a zero-width character or the byte order mark, as in pasted text.
fn is_unicode_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}')
}

fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl Lexer<'_> {
    fn get_span_from(&self, start: usize) -> Span {
        if self.base == 0 {
            Span::NONE
        } else {
            Span { start: self.base + start as u32, end: self.base + self.offset as u32 }
        }
    }

    #[inline]
    fn get_byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(0)
    }

    /// Returns the length of the line break at `offset`, or 0 if there is none.
    fn get_line_break_length(&self, offset: usize) -> usize {
        match (self.get_byte(offset), self.get_byte(offset + 1)) {
            (b'\r', b'\n') => 2,
            (b'\r' | b'\n', _) => 1,
            _ => 0,
        }
    }

    /// Returns the first offset at or after `offset` that does not start a line continuation.
    #[inline]
    fn skip_line_continuations(&self, mut offset: usize) -> usize {
        while self.get_byte(offset) == b'\\' && self.get_line_break_length(offset + 1) > 0 {
            offset += 1 + self.get_line_break_length(offset + 1);
        }
        offset
    }

    #[inline]
    fn eat_if(&mut self, predicate: impl FnOnce(u8) -> bool) -> bool {
        let offset = self.skip_line_continuations(self.offset);
        let is_match = predicate(self.get_byte(offset));
        if is_match {
            self.offset = offset + 1;
        }
        is_match
    }

    fn eat(&mut self, expected: u8) -> bool {
        self.eat_if(|byte| byte == expected)
    }

    fn find_line_end(&self, from: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.text.as_bytes()[from..]).map_or(self.text.len(), |length| from + length)
    }

    /// Skips to the next token. Returns whether a line break was skipped.
    fn skip_trivia(&mut self, report: &mut DiagnosticSink) -> bool {
        let mut has_line_break = false;
        loop {
            match self.get_byte(self.offset) {
                b' ' | b'\t' | 0x0B | 0x0C => self.offset += 1,
                b'\n' | b'\r' => {
                    let start = self.offset;
                    self.offset += self.get_line_break_length(start);
                    if self.line_is_blank && self.base > 0 {
                        self.trivia.push(Trivia {
                            span: self.get_span_from(start),
                            comment: None,
                            is_block: false,
                            preceding_code_end: None,
                        });
                    }
                    (has_line_break, self.line_is_blank, self.last_token_end, self.line_start) =
                        (true, true, None, self.offset);
                }
                b'/' if matches!(self.get_byte(self.skip_line_continuations(self.offset + 1)), b'/' | b'*') => {
                    self.lex_comment(report)
                }
                b'\\' => {
                    // Whitespace after the backslash is invisible, so it is accepted.
                    let rest = self.text[self.offset + 1..]
                        .trim_start_matches(|next| is_unicode_space(next) && !"\r\n".contains(next));
                    let end = self.text.len() - rest.len();
                    if self.get_line_break_length(end) == 0 {
                        return has_line_break;
                    }
                    self.offset = end + self.get_line_break_length(end);
                }
                // A Markdown fence, copied along with the code.
                b'`' if self.line_is_blank && self.text[self.offset..].starts_with("```") => {
                    (self.offset, self.line_is_blank) = (self.find_line_end(self.offset), false);
                }
                0x80.. => match self.text[self.offset..].chars().next().filter(|&next| is_unicode_space(next)) {
                    Some(space) => self.offset += space.len_utf8(),
                    None => return has_line_break,
                },
                _ => return has_line_break,
            }
        }
    }

    fn lex_comment(&mut self, report: &mut DiagnosticSink) {
        let start = self.offset;
        self.offset += 1;
        let is_block = !self.eat(b'/') && self.eat(b'*');
        let text_start = self.offset;
        let text_end = if is_block { self.skip_block_comment(start, report) } else { self.skip_line_comment() };
        let text = &self.text[text_start..text_end];
        let comment = if memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some() {
            self.dedent(text, start).into()
        } else {
            text.into()
        };
        self.trivia.push(Trivia {
            span: self.get_span_from(start),
            comment: Some(comment),
            is_block,
            preceding_code_end: self.last_token_end,
        });
        self.line_is_blank = false;
    }

    fn skip_line_comment(&mut self) -> usize {
        self.offset = self.find_line_end(self.offset);
        while self.get_byte(self.offset - 1) == b'\\' && self.offset < self.text.len() {
            self.offset = self.find_line_end(self.offset + self.get_line_break_length(self.offset));
        }
        self.offset
    }

    fn skip_block_comment(&mut self, start: usize, report: &mut DiagnosticSink) -> usize {
        while let Some(distance) = self.text[self.offset..].find('*') {
            let star = self.offset + distance;
            self.offset = star + 1;
            if self.eat(b'/') {
                return star;
            }
        }
        self.offset = start + 2;
        report.error(DiagnosticCode::SyntaxError, self.get_span_from(start), "Unterminated comment; expected `*/`.");
        self.offset = self.text.len();
        self.offset
    }

    /// Normalizes line breaks to LF and removes the indentation of the comment's first line, since printers indent.
    fn dedent(&self, text: &str, start: usize) -> String {
        let line = &self.text[self.line_start..start];
        let indentation = &line[..line.len() - line.trim_start().len()];
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        if indentation.is_empty() { text } else { text.replace(&format!("\n{indentation}"), "\n") }
    }

    fn intern(&mut self, start: usize, may_have_continuation: bool) -> Symbol {
        let text = &self.text[start..self.offset];
        match may_have_continuation && text.bytes().any(|byte| byte == b'\\') {
            true => self.names.get_or_intern(text.replace(['\\', '\r', '\n'], "")),
            false => self.names.get_or_intern(text),
        }
    }

    fn lex_token(&mut self) -> TokenKind {
        let start = self.offset;
        let Some(&first) = self.text.as_bytes().get(start) else { return TokenKind::End };
        self.offset += 1;
        let op = match first {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                self.offset +=
                    self.text.as_bytes()[self.offset..].iter().take_while(|&&byte| is_identifier_byte(byte)).count();
                let has_continuation = self.get_byte(self.offset) == b'\\';
                while has_continuation && self.eat_if(is_identifier_byte) {}
                return TokenKind::Identifier(self.intern(start, has_continuation));
            }
            b'0'..=b'9' => return self.lex_number(start),
            b'"' if self.has_strings => return self.lex_string(),
            b'.' if self.eat_if(|byte| byte.is_ascii_digit()) => return self.lex_number(start),
            b'+' if self.eat(b'+') => return TokenKind::IncrementOrDecrement(BinaryOp::Add),
            b'-' if self.eat(b'-') => return TokenKind::IncrementOrDecrement(BinaryOp::Sub),
            b'&' if self.eat(b'&') => return TokenKind::Operator(BinaryOp::And),
            b'|' if self.eat(b'|') => return TokenKind::Operator(BinaryOp::Or),
            b'^' if self.eat(b'^') => return TokenKind::Xor,
            b'#' if self.eat(b'#') => return TokenKind::Paste,
            b'!' if self.eat(b'=') => return TokenKind::Operator(BinaryOp::Ne),
            b'=' => return if self.eat(b'=') { TokenKind::Operator(BinaryOp::Eq) } else { TokenKind::Assign(None) },
            b'<' if self.eat(b'<') => BinaryOp::Shl,
            b'>' if self.eat(b'>') => BinaryOp::Shr,
            b'<' => return TokenKind::Operator(if self.eat(b'=') { BinaryOp::Le } else { BinaryOp::Lt }),
            b'>' => return TokenKind::Operator(if self.eat(b'=') { BinaryOp::Ge } else { BinaryOp::Gt }),
            b'+' => BinaryOp::Add,
            b'-' => BinaryOp::Sub,
            b'*' => BinaryOp::Mul,
            b'/' => BinaryOp::Div,
            b'%' => BinaryOp::Rem,
            b'&' => BinaryOp::BitAnd,
            b'|' => BinaryOp::BitOr,
            b'^' => BinaryOp::BitXor,
            b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'.' | b',' | b';' | b':' | b'?' | b'!' | b'~' | b'#' => {
                return TokenKind::Punctuator(first);
            }
            _ => {
                let invalid_character = self.text[start..].chars().next().unwrap_or_default();
                self.offset = start + invalid_character.len_utf8();
                return TokenKind::Invalid(invalid_character);
            }
        };
        if self.eat(b'=') { TokenKind::Assign(Some(op)) } else { TokenKind::Operator(op) }
    }

    fn lex_string(&mut self) -> TokenKind {
        let (start, mut offset) = (self.offset, self.offset);
        while offset < self.text.len() && self.get_line_break_length(offset) == 0 {
            match self.get_byte(offset) {
                b'"' => {
                    self.offset = offset + 1;
                    return TokenKind::StringLiteral(self.names.get_or_intern(&self.text[start..offset]));
                }
                b'\\' => offset += 1 + self.get_line_break_length(offset + 1).max(1),
                _ => offset += 1,
            }
        }
        // Consume the rest of the line; otherwise a line of escaped quotes would take quadratic time.
        self.offset = offset.min(self.text.len());
        TokenKind::Invalid('"')
    }

    fn lex_number(&mut self, start: usize) -> TokenKind {
        let is_hex = self.get_byte(start) == b'0' && matches!(self.get_byte(start + 1), b'x' | b'X');
        while self.eat_if(|byte| is_identifier_byte(byte) || (byte == b'.' && !is_hex)) {
            if !is_hex && matches!(self.get_byte(self.offset - 1), b'e' | b'E') {
                self.eat_if(|byte| byte == b'+' || byte == b'-');
            } else if self.get_byte(self.offset - 1) == b'.' && self.text[self.offset..].starts_with("#INF") {
                self.offset += 1;
            }
        }
        TokenKind::Number(self.intern(start, true))
    }
}
