//! Parses declarations.

use super::qualifiers::Qualifiers;
use super::types::TypeSpecifier;
use super::{ItemOrder, Parser};
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::keywords::IdentifierKind;
use crate::frontend::sema::SymbolKind;
use crate::frontend::token::{SourceLocation, TokenKind};
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

/// A variable's declarator, up to its initializer.
pub struct Declarator {
    pub name: Symbol,
    pub location: SourceLocation,
    pub written: TypeSpecifier,
    pub qualifiers: Qualifiers,
    pub start: Span,
}

impl Parser<'_> {
    pub fn parse_top_level_declaration(&mut self) -> ParseResult<()> {
        let (start, declaration_count) = (self.item_start, self.constants.get_declaration_count());
        if !self.cursor.eat(b';') {
            self.parse_declaration()?;
        }
        // A namespace has recorded the declarations inside it.
        if !self.is_parsing_prelude && self.constants.get_declaration_count() == declaration_count {
            self.constants.record_declaration(start, ItemOrder::from_token_index(self.cursor.position - 1));
        }
        Ok(())
    }

    /// Whether the next statement is a declaration, as opposed to an expression such as `vec2(1).x;`.
    pub fn is_at_declaration(&mut self) -> bool {
        match (self.cursor.peek().kind, self.peek_word()) {
            (
                _,
                Some(
                    IdentifierKind::Qualifier(_)
                    | IdentifierKind::Struct
                    | IdentifierKind::Precision
                    | IdentifierKind::UnsupportedSampler,
                ),
            ) => return true,
            _ if self.is_type_at(0) => {}
            // Two consecutive identifiers: the first is a modifier or an unknown type.
            (TokenKind::Identifier(_), Some(IdentifierKind::Name)) if !self.check.dialect.is_strict() => {
                return self.peek_word_at(1).is_some();
            }
            (TokenKind::Identifier(name), Some(IdentifierKind::Name)) if self.check.lookup(name).is_none() => {
                return self.peek_word_at(1) == Some(IdentifierKind::Name) && !self.cursor.peek_at(1).starts_line;
            }
            _ => return false,
        }
        let (mut offset, mut bracket_depth) = (1, 0);
        while (bracket_depth > 0 || self.cursor.peek_at(offset).is_punctuator(b'['))
            && !matches!(self.cursor.peek_at(offset).kind, TokenKind::End | TokenKind::Punctuator(b';'))
        {
            bracket_depth += i32::from(self.cursor.peek_at(offset).is_punctuator(b'['))
                - i32::from(self.cursor.peek_at(offset).is_punctuator(b']'));
            offset += 1;
        }
        !self.cursor.peek_at(offset).is_punctuator(b'(')
    }

    /// Parses one declaration, including its `;`. Locals become statements, and everything else becomes items.
    pub fn parse_declaration(&mut self) -> ParseResult<()> {
        let (start, dialect) = (self.cursor.peek().location, self.check.dialect);
        let qualifiers = self.parse_qualifiers()?;
        if self.syntax().parse_special_declaration(self, qualifiers, start)? {
            return Ok(());
        }
        let base = self.parse_type()?;
        if self.cursor.peek_at(1).is_punctuator(b'(') && self.peek_word() == Some(IdentifierKind::Name) {
            if !self.check.is_at_top_level() {
                let message = "A function cannot be declared inside another. Is a `}` missing before this?";
                return Err(self.check.report.fatal(DiagnosticCode::SyntaxError, self.cursor.peek().location, message));
            } else if !qualifiers.is_unqualified() && dialect.is_strict() {
                self.check.report.error(
                    DiagnosticCode::InvalidQualifier,
                    start,
                    "A return type can have only a precision qualifier.",
                );
            }
            return self.parse_function(base, qualifiers, start.site).map(drop);
        }

        // GLSL allows the first declarator to be omitted, as in `struct S { … };`.
        let (mut start, mut is_last) = (start.site, self.cursor.eat(b';'));
        if !is_last {
            self.cursor.eat(b',');
        }
        while !is_last {
            let (name, location) = self.parse_declared_name()?;
            let mut declarator =
                Declarator { name, location, written: self.parse_array_suffix(base)?, qualifiers, start };
            self.syntax().parse_declarator_suffix(self, &mut declarator.qualifiers)?;
            is_last = self.syntax().parse_variable(self, declarator)?;
            start = self.cursor.peek().location.site;
        }
        Ok(())
    }

    /// Parses the initializer and the `,` or `;` of `declarator`. Returns the variable to declare, unless the name has become
    /// an alias, and whether the declarator was the last. The variable is returned even after an error, to avoid cascading ones.
    /// `storage` overrides the storage class that the qualifiers imply.
    pub fn finish_declarator(
        &mut self,
        declarator: &Declarator,
        storage: Option<Storage>,
    ) -> (Option<Var>, ParseResult<bool>) {
        let Declarator { name, location, written, ref qualifiers, start } = *declarator;
        let (init, is_last) = match self.parse_initializer(written) {
            Ok(init) if self.cursor.eat(b',') => (init, Ok(false)),
            Ok(init) => (init, self.expect(b';').map(|()| true)),
            Err(error) => (Some(self.check.create_error_expr(location.site)), Err(error)),
        };
        let ty = self.infer_initialized_type(written, init, location);
        let resolved_storage = storage.unwrap_or_else(|| self.resolve_storage(qualifiers, written, init.is_some()));
        if let (Some(init), Storage::Local, None) = (init, resolved_storage, storage)
            && (self.check.contains_handles(ty) || written.buffer.is_some())
            && self.check.module.is_simple(init)
        {
            // A local texture or buffer is an alias of its initializer.
            self.check.bind(name, SymbolKind::Expr(init), location);
            return (None, is_last);
        }
        (
            Some(Var { name, ty, storage: resolved_storage, span: self.cursor.span_from(start), init, value: None }),
            is_last,
        )
    }

    /// Declares `var`. Returns `None` for a uniform that the host predeclares, which needs no declaration.
    pub fn declare_variable(&mut self, var: Var, location: SourceLocation) -> Option<VarId> {
        if var.storage == Storage::Uniform
            && self.environment.as_ref().is_some_and(|it| it.is_predeclared(&self.check.module[var.name]))
        {
            return None;
        }
        let span = var.span;
        let (id, init) = self.check.declare_var(var, location);
        if self.check.is_at_top_level() {
            self.add_hoisted_globals();
            self.add_item(Item::Var(id));
            self.constants.record_item(Item::Var(id), self.item_start);
        } else {
            self.check.push_stmt(StmtKind::Declare(id, init), span);
        }
        Some(id)
    }

    /// Adds the temporaries of top-level expressions as items.
    pub fn add_hoisted_globals(&mut self) {
        self.check.builder().take_hoisted_globals().into_iter().for_each(|var| self.add_item(Item::Var(var)));
    }
}
