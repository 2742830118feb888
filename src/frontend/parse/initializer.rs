//! Parses the initializer of a declaration.

use std::collections::VecDeque;

use super::Parser;
use super::types::TypeSpecifier;
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::token::{SourceLocation, TokenKind};
use crate::ir::*;
use crate::source::DiagnosticCode;

impl Parser<'_> {
    pub fn parse_initializer(&mut self, written: TypeSpecifier) -> ParseResult<Option<ExprId>> {
        if !self.cursor.eat_kind(TokenKind::Assign(None)) {
            return Ok(None);
        }
        let opening = self.cursor.peek().location;
        match self.cursor.peek().is_punctuator(b'{') {
            false => self.parse_assignment().map(Some),
            true if self.check.dialect.is_strict() => {
                let message = "GLSL ES has no `{…}` initializer lists. Use a constructor, as in `float[](1.0, 2.0)`.";
                Err(self.check.report.error(DiagnosticCode::SyntaxError, opening, message))
            }
            true => self.parse_braced_initializer(written, opening).map(Some),
        }
    }

    /// Parses `{…}` as one flat list. HLSL ignores the inner braces, and in GLSL they match the type.
    fn parse_braced_initializer(&mut self, written: TypeSpecifier, opening: SourceLocation) -> ParseResult<ExprId> {
        let mut values = VecDeque::new();
        self.parse_initializer_list(&mut values, false)?;
        let (span, elements) = (self.cursor.span_from(opening.site), Vec::from(values.clone()));
        let module = &self.check.module;
        let actual_count: usize = elements.iter().map(|&value| module.scalar_count(module[value].ty)).sum();
        let length = actual_count.div_ceil(module.scalar_count(written.ty).max(1)).clamp(1, u32::MAX as usize);
        let ty = self.resolve_sized_type(written, Some(length as u32), opening);
        let expected_count = self.check.module.scalar_count(ty);
        Ok(
            match (actual_count == expected_count)
                .then(|| self.check.build_from_initializer_list(ty, &mut values, span))
                .flatten()
            {
                Some(value) => value,
                None if ty == Type::Error => self.check.create_error_expr(span),
                None => {
                    let name = self.check.format_quoted_type(ty);
                    let message = match actual_count == expected_count {
                        true => format!("{name} cannot be initialized from a texture or a sampler."),
                        false => format!(
                            "{name} has {expected_count} component(s), but the initializer list has {actual_count}."
                        ),
                    };
                    self.check.report_invalid_expr(DiagnosticCode::InvalidArgument, &elements, opening, message)
                }
            },
        )
    }

    fn parse_initializer_list(&mut self, values: &mut VecDeque<ExprId>, mut starts_line: bool) -> ParseResult<()> {
        self.expect(b'{')?;
        while !self.cursor.peek().is_punctuator(b'}') {
            starts_line |= self.cursor.peek().starts_line;
            if self.cursor.peek().is_punctuator(b'{') {
                self.with_nesting(|parser| parser.parse_initializer_list(values, starts_line))?;
            } else {
                values.push_back(self.parse_operand(starts_line, Self::parse_assignment)?);
            }
            starts_line = false;
            if !self.cursor.eat(b',') {
                break;
            }
        }
        self.expect(b'}')
    }

    pub fn infer_initialized_type(
        &mut self,
        written: TypeSpecifier,
        init: Option<ExprId>,
        location: SourceLocation,
    ) -> Type {
        match init.map(|init| self.check.type_of(init)) {
            Some(Type::Error) if written.is_unsized => Type::Error,
            Some(ty @ Type::Array(array)) if written.is_unsized => {
                let size = (self.check.module[array].length, self.check.module.get_array_size(ty));
                self.check.check_array_type(written.ty, size, location)
            }
            _ => self.resolve_sized_type(written, None, location),
        }
    }
}
