//! Parses function declarations.

use super::Parser;
use super::qualifiers::{QualifierFlags, Qualifiers};
use super::types::TypeSpecifier;
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::keywords::{BufferKind, IdentifierKind};
use crate::frontend::link::QualifierOwner;
use crate::frontend::sema::{Param, is_builtin};
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

impl Parser<'_> {
    /// Parses a complete function, such as a template instance, while another function is being parsed.
    pub fn parse_detached_function(&mut self) -> ParseResult<FunctionId> {
        let (start, qualifiers) = (self.cursor.peek().location.site, self.parse_qualifiers()?);
        let result = self.parse_type()?;
        self.parse_function(result, qualifiers, start)
    }

    /// Parses a function definition or prototype, starting at its name.
    pub fn parse_function(
        &mut self,
        result: TypeSpecifier,
        mut qualifiers: Qualifiers,
        start: Span,
    ) -> ParseResult<FunctionId> {
        let (name, location) = self.parse_declared_name()?;
        if &self.check.module[name] == "main"
            && !self.is_parsing_prelude
            && let Some(host) = self.check.dialect.find_host()
        {
            let message = format!(
                "{} defines `main` itself. Write `void {}({})`.",
                host.name, host.entry_name, host.entry_parameters
            );
            self.check.report.error(DiagnosticCode::ReservedIdentifier, location, message);
        }
        if self.check.dialect.is_strict() && !self.check.dialect.is_hosted() && is_builtin(&self.check.module[name]) {
            self.check.report.error(
                DiagnosticCode::ReservedIdentifier,
                location,
                "GLSL ES 3.00 does not allow redeclaring a built-in function.",
            );
        }
        qualifiers = qualifiers.with_majorness_of(result);
        let result = self.resolve_sized_type(result, None, location);
        let receiver = self.syntax().take_receiver(self);
        let mut params =
            Vec::from_iter(receiver.map(|var| Param { var, is_const: false, name_location: None, default: None }));
        self.parse_parameters(&mut params)?;
        if self.check.is_at_top_level() {
            // The temporaries of a default argument are used by every caller.
            self.add_hoisted_globals();
        }
        self.syntax().parse_declarator_suffix(self, &mut qualifiers)?;
        let (function, is_new) = self.check.declare_function(name, result, &params, location);
        if !self.check.dialect.is_hosted() {
            self.declared.qualifiers.insert(QualifierOwner::Result(function), qualifiers);
        }
        if !self.cursor.peek().is_punctuator(b'{') {
            self.expect(b';')?;
            if is_new {
                self.add_item(Item::Prototype(function, self.cursor.span_from(start)));
            }
            return Ok(function);
        }
        if let Some(receiver) = receiver {
            self.syntax().bind_receiver(self, receiver, location);
        }
        self.check.begin_body(function, &params, location);
        let body = self.parse_function_body(function, location);
        self.check.close_scope();
        self.check.module[function].span = self.cursor.span_from(start);
        body?;
        self.add_item(Item::Function(function));
        Ok(function)
    }

    fn parse_parameters(&mut self, params: &mut Vec<Param>) -> ParseResult<()> {
        self.expect(b'(')?;
        if self.cursor.peek_at(1).is_punctuator(b')') {
            self.eat_word(IdentifierKind::Type(Type::Void));
        }
        let mut has_next = !self.cursor.peek().is_punctuator(b')');
        while has_next {
            params.push(self.parse_parameter()?);
            has_next = self.cursor.eat(b',');
        }
        self.expect(b')')
    }

    fn parse_parameter(&mut self) -> ParseResult<Param> {
        let (start, dialect) = (self.cursor.peek().location, self.check.dialect);
        let mut qualifiers = self.parse_qualifiers()?;
        let mut written = self.parse_type()?;
        let named = if self.peek_word().is_some() { Some(self.parse_declared_name()?) } else { None };
        written = self.parse_array_suffix(written)?;
        self.syntax().parse_declarator_suffix(self, &mut qualifiers)?;
        let default = if dialect.rules().has_default_arguments { self.parse_initializer(written)? } else { None };
        let (ty, is_const) = (self.resolve_sized_type(written, None, start), qualifiers.has(QualifierFlags::CONST));
        let is_resource =
            self.check.contains_handles(ty) || written.buffer.is_some_and(|buffer| buffer != BufferKind::Constant);
        let direction = qualifiers
            .direction
            .filter(|_| !(is_resource && dialect.rules().ignores_resource_direction))
            .unwrap_or(Direction::In);
        let error_message = match ty {
            Type::Void => Some("A parameter cannot be `void`."),
            _ if dialect.is_strict()
                && (qualifiers.has(QualifierFlags::UNIFORM | QualifierFlags::LAYOUT) || qualifiers.is_varying()) =>
            {
                Some("A parameter can have only the qualifiers `const`, `in`, `out`, `inout` and a precision.")
            }
            _ if direction != Direction::In && (is_const || is_resource) => {
                Some("This parameter is read-only, so it cannot be `out` or `inout`.")
            }
            _ => None,
        };
        if let Some(message) = error_message {
            self.check.report.error(DiagnosticCode::InvalidQualifier, start, message);
        }
        let (name, span) = match named {
            Some((name, _)) => (name, self.cursor.span_from(start.site)),
            None => (self.check.module.intern_symbol("unused"), Span::NONE),
        };
        let var = self.check.module.add_var(name, ty, Storage::Param(direction), span);
        if !dialect.is_hosted() {
            self.check.buffer_params.extend((is_resource && written.buffer.is_some()).then_some(var));
            self.record_variable(var, Qualifiers { direction: None, ..qualifiers }, written, start);
        }
        let default = default.map(|value| self.check.expect_type(value, ty, |_| "A parameter's default".into()));
        Ok(Param { var, is_const, name_location: named.map(|(_, location)| location), default })
    }
}
