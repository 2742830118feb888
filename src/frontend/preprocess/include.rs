//! `#include` and `#pragma`.

use super::{IncludeFrame, MajornessChange, Pragma, Preprocessor};
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::lexer::{lex, lex_internal};
use crate::frontend::token::{Token, TokenKind};
use crate::source::{DiagnosticCode, Language, limits};

/// Defines `__UNIFORM_SLIDER_FLOAT2` and the other typed control macros as aliases of their `_ANY` variants.
fn generate_typed_control_macros() -> String {
    let mut text = String::new();
    for control in ["INPUT", "SLIDER", "DRAG", "COMBO", "LIST", "RADIO", "COLOR"] {
        for (ty, width) in ["BOOL", "INT", "FLOAT"].into_iter().flat_map(|ty| (1..=4).map(move |width| (ty, width))) {
            text += &format!("#define __UNIFORM_{control}_{ty}{width} __UNIFORM_{control}_ANY\n");
        }
    }
    text
}

/// Returns the built-in replacement for the ReShade header `name`, used if the project does not contain it.
fn find_builtin_header(name: &str) -> Option<String> {
    match name.rsplit(['/', '\\']).next()?.to_lowercase().as_str() {
        "reshade.fxh" => Some(include_str!("ReShade.fxh").into()),
        "reshadeui.fxh" => Some(generate_typed_control_macros() + include_str!("ReShadeUI.fxh")),
        _ => None,
    }
}

impl Preprocessor<'_, '_> {
    fn get_current_tab(&self) -> usize {
        self.setup.sources.find_tab(self.source[self.next].location.spelling.start).unwrap_or(usize::MAX)
    }

    pub(super) fn can_include(&self, name: &str) -> bool {
        self.setup.project.included_tab(self.get_current_tab(), name).is_some() || find_builtin_header(name).is_some()
    }

    pub(super) fn process_include(&mut self, keyword: Token, rest: &[Token]) -> ParseResult<()> {
        let is_macro = matches!(rest.first(), Some(Token { kind: TokenKind::Identifier(_), .. }));
        let path_text = if is_macro {
            self.expand_in_isolation(rest).map(|name| self.format_tokens(&name))?
        } else {
            self.format_tokens(rest)
        };
        let name = path_text.trim_matches(['"', '<', '>']);
        self.include_count += 1;
        if self.include_stack.len() as u32 >= limits::BLOCKS || self.include_count > limits::INCLUDES {
            return Err(self.report.fatal(
                DiagnosticCode::LimitExceeded,
                keyword.location,
                format!("Headers are included recursively, or more than {} times.", limits::INCLUDES),
            ));
        }
        let tab = self.setup.project.included_tab(self.get_current_tab(), name);
        let builtin_header =
            find_builtin_header(name).filter(|_| !crate::LITE && self.setup.dialect.language == Language::Reshade);
        let is_repeat = tab.is_none_or(|tab| self.included_tabs.contains(&tab));
        let tokens = match (tab, builtin_header) {
            (Some(tab), _) if self.pragma_once_tabs.contains(&tab) => return Ok(()),
            (Some(tab), _) => {
                self.included_tabs.push(tab);
                let mut dropped = Vec::new();
                let trivia = if is_repeat { &mut dropped } else { &mut self.trivia };
                lex(self.setup.sources.tabs[tab], self.setup.dialect, self.names, trivia, self.report)
            }
            (None, Some(text)) => {
                self.report.builtin_header_span = keyword.location.site;
                lex_internal(&text, self.setup.dialect, self.names, self.report)
            }
            (None, None) => {
                let message = match self.setup.dialect.find_host() {
                    Some(host) => format!("{} has no `#include`. Put shared code in the Common tab.", host.name),
                    None => format!("Include file `{name}` was not found. Add it to the project."),
                };
                return Err(self.report.fatal(
                    DiagnosticCode::IncludeNotFound,
                    rest.first().unwrap_or(&keyword).location,
                    message,
                ));
            }
        };
        self.count_expanded_tokens(tokens.len(), keyword.location.site)?;
        let (tokens, next) = (std::mem::replace(&mut self.source, tokens), std::mem::take(&mut self.next));
        self.include_stack.push(IncludeFrame {
            tokens,
            next,
            is_repeat: std::mem::replace(&mut self.is_repeat, is_repeat),
        });
        Ok(())
    }

    pub(super) fn process_pragma(&mut self, rest: &[Token]) {
        let identifiers: Vec<_> = rest
            .iter()
            .filter(|token| matches!(token.kind, TokenKind::Identifier(_)))
            .map(|identifier| identifier.kind.to_text(self.names))
            .collect();
        match identifiers.first().map(String::as_str) {
            Some("once") => self.pragma_once_tabs.push(self.get_current_tab()),
            Some("pack_matrix") => {
                let by_rows = identifiers.get(1).is_none_or(|order| !order.eq_ignore_ascii_case("row_major"));
                self.majorness_changes.push(MajornessChange { token_index: self.position as usize, by_rows });
            }
            Some(_) => self.pragmas.push(Pragma { identifiers, location: rest[0].location }),
            None => {}
        }
    }
}
