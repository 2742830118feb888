//! GLSL's extensions of the shared grammar.

use super::Glsl;
use super::blocks::parse_interface_block;
use super::calls::call_glsl_builtin;
use super::hosted::{parse_hosted_declaration, resolve_hosted_storage};
use super::qualifiers::{check_storage_qualifiers, parse_glsl_qualifiers, with_precision};
use super::subroutines::{call_subroutine, generate_subroutine_dispatchers, parse_subroutine};
use super::varyings::{
    build_workgroup_size, get_or_declare_builtin_variable, parse_atomic_counter, parse_qualifier_declaration,
    record_varying,
};
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::keywords::{IdentifierKind, Qualifier};
use crate::frontend::parse::library::CallSite;
use crate::frontend::parse::{Declarator, Fields, Parser, QualifierFlags, Qualifiers, Syntax};
use crate::frontend::token::{SourceLocation, TokenKind};
use crate::ir::*;
use crate::source::DiagnosticCode;

impl Syntax for Glsl {
    fn finish_source(&self, parser: &mut Parser) {
        generate_subroutine_dispatchers(parser);
    }

    fn parse_qualifiers(&self, parser: &mut Parser) -> ParseResult<Qualifiers> {
        parse_glsl_qualifiers(parser)
    }

    fn parse_special_declaration(
        &self,
        parser: &mut Parser,
        qualifiers: Qualifiers,
        start: SourceLocation,
    ) -> ParseResult<bool> {
        let allows_extensions = !parser.check.dialect.is_strict() && parser.check.is_at_top_level();
        if qualifiers.is_unqualified() && qualifiers.precision.is_none() && parser.eat_word(IdentifierKind::Precision) {
            parse_default_precision(parser)?;
        } else if parser.check.dialect.is_hosted() {
            return parse_hosted_declaration(parser, qualifiers, start);
        } else if parser.peek_word() == Some(IdentifierKind::Name) && parser.cursor.peek_at(1).is_punctuator(b'{') {
            parse_interface_block(parser, qualifiers, start)?;
        } else if allows_extensions && parser.is_at_contextual_keyword("subroutine") {
            parse_subroutine(parser, qualifiers, start)?;
        } else if allows_extensions && parser.is_at_contextual_keyword("atomic_uint") {
            parse_atomic_counter(parser, qualifiers, start)?;
        } else {
            return parse_qualifier_declaration(parser, &qualifiers, start);
        }
        Ok(true)
    }

    fn parse_variable(&self, parser: &mut Parser, declarator: Declarator) -> ParseResult<bool> {
        let Declarator { qualifiers, written, location, start, .. } = declarator;
        let has_layout = qualifiers.has(QualifierFlags::LAYOUT);
        let storage = parser
            .check
            .dialect
            .is_hosted()
            .then(|| resolve_hosted_storage(parser, qualifiers, has_layout, start.into()));
        if storage.is_none() {
            check_storage_qualifiers(parser, &qualifiers, location);
        }
        let (var, is_last) = parser.finish_declarator(&declarator, storage);
        if let (Some(var), None) = (var.and_then(|var| parser.declare_variable(var, location)), storage) {
            let qualifiers = with_precision(parser, qualifiers, parser.check.module[var].ty);
            parser.record_variable(var, qualifiers, written, location);
            record_varying(parser, var, &qualifiers, location);
        }
        is_last
    }

    fn parse_member(&self, parser: &mut Parser, block: Option<&Qualifiers>, fields: &mut Fields) -> ParseResult<()> {
        let (start, qualifiers) = (parser.cursor.peek().location.site, parser.parse_qualifiers()?);
        let mut others = qualifiers;
        if block.is_some() {
            others.flags -= QualifierFlags::UNIFORM | QualifierFlags::LAYOUT;
        }
        if parser.check.dialect.is_strict()
            && (!others.is_unqualified() || parser.peek_word() == Some(IdentifierKind::Struct))
        {
            let message = "A struct field can have only a precision qualifier, and cannot define a type.";
            parser.check.report.error(DiagnosticCode::InvalidQualifier, start, message);
        }
        let base = parser.parse_type()?;
        parser.parse_field_declarators((base, qualifiers, start), block, fields, |parser, qualifiers, written| {
            *qualifiers = with_precision(parser, *qualifiers, written.ty);
            Ok(())
        })
    }

    fn parse_method_call(
        &self,
        parser: &mut Parser,
        base: ExprId,
        name: Symbol,
        location: SourceLocation,
    ) -> ParseResult<Option<ExprId>> {
        if !(&parser.check.module[name] == "length" && parser.cursor.eat(b'(')) {
            return Ok(None);
        }
        parser.expect(b')')?;
        let location = SourceLocation { site: parser.cursor.span_from(location.site), ..location };
        Ok(Some(parser.check.check_length_call(base, location)))
    }

    fn resolve_undeclared_variable(
        &self,
        parser: &mut Parser,
        name: Symbol,
        location: SourceLocation,
    ) -> Option<ExprId> {
        if &parser.check.module[name] == "gl_WorkGroupSize" {
            return Some(build_workgroup_size(parser, location.site));
        }
        if let Some(builtin @ (Builtin::SubgroupSize | Builtin::SubgroupIndex)) =
            Builtin::named(&parser.check.module[name])
        {
            return Some(parser.check.build_builtin_call(builtin, &[], Type::UINT, location.site));
        }
        let var = get_or_declare_builtin_variable(parser, name, location.site)?;
        Some(parser.check.module.build_var_ref(var, location.site))
    }

    fn call_indirect(&self, parser: &mut Parser, call: &CallSite) -> ParseResult<Option<ExprId>> {
        Ok(call_subroutine(parser, call))
    }

    fn call_builtin(&self, parser: &mut Parser, call: &CallSite) -> Option<ExprId> {
        call_glsl_builtin(parser, call)
    }
}

fn parse_default_precision(parser: &mut Parser) -> ParseResult<()> {
    let precision = if let TokenKind::Identifier(word) = parser.cursor.peek().kind { Some(word) } else { None };
    if !parser.eat_word(IdentifierKind::Qualifier(Qualifier::Precision)) {
        return Err(parser.report_unexpected("`lowp`, `mediump` or `highp`"));
    }
    if !matches!(
        parser.peek_word(),
        Some(IdentifierKind::Type(Type::FLOAT | Type::INT | Type::Texture(_)) | IdentifierKind::UnsupportedSampler)
    ) && (parser.check.dialect.is_strict() || parser.peek_word().is_none())
    {
        return Err(parser.report_unexpected("`float`, `int` or a sampler type"));
    }
    if let (Some(IdentifierKind::Type(ty @ (Type::FLOAT | Type::INT))), true) =
        (parser.peek_word(), parser.check.is_at_top_level())
    {
        parser.declared.precisions[usize::from(ty == Type::INT)] = precision;
    }
    parser.cursor.advance();
    parser.expect(b';')
}
