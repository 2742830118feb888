//! The declarations of a hosted dialect, which has loose uniforms but no stage inputs, outputs or buffers.

use crate::frontend::diagnostics::ParseResult;
use crate::frontend::keywords::IdentifierKind;
use crate::frontend::parse::{Parser, QualifierFlags, Qualifiers, TypeSpecifier};
use crate::frontend::sema::SymbolKind;
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

/// Parses a uniform block or an ignored uniform. Returns false if the next declaration is an ordinary one.
pub fn parse_hosted_declaration(
    parser: &mut Parser,
    qualifiers: Qualifiers,
    start: SourceLocation,
) -> ParseResult<bool> {
    let is_uniform = qualifiers.has(QualifierFlags::UNIFORM);
    if parser.peek_word() == Some(IdentifierKind::Name) && parser.cursor.peek_at(1).is_punctuator(b'{') {
        parse_uniform_block(parser, qualifiers, start)?;
    } else if is_uniform
        && parser.peek_word() == Some(IdentifierKind::UnsupportedSampler)
        && parser.cursor.peek_at(2).is_punctuator(b';')
        && parser.check.is_at_top_level()
    {
        let host_name = parser.check.dialect.get_display_name();
        let message = format!("{host_name} does not support this sampler type, so the uniform is ignored.");
        parser.check.report.warn(DiagnosticCode::IgnoredInput, start.site, message);
        parser.cursor.position += 3;
    } else {
        return Ok(is_uniform && qualifiers.has(QualifierFlags::LAYOUT) && parser.cursor.eat(b';'));
    }
    Ok(true)
}

pub fn resolve_hosted_storage(
    parser: &mut Parser,
    qualifiers: Qualifiers,
    has_layout: bool,
    location: SourceLocation,
) -> Storage {
    let is_top_level = parser.check.is_at_top_level();
    let (is_const, is_uniform) = (qualifiers.has(QualifierFlags::CONST), qualifiers.has(QualifierFlags::UNIFORM));
    if (qualifiers.direction.is_some() || qualifiers.is_varying() || has_layout)
        && let Some(host) = parser.check.dialect.find_host()
    {
        let message = format!(
            "On {}, only parameters can be `in` or `out`. Use the parameters of `{}` for input and output.",
            host.name, host.entry_name
        );
        parser.check.report.error(DiagnosticCode::InvalidQualifier, location, message);
    } else if is_uniform && (is_const || !is_top_level) {
        parser.check.report.error(
            DiagnosticCode::InvalidQualifier,
            location,
            "A uniform must be declared at global scope, without `const`.",
        );
    }
    match (is_const, is_uniform, is_top_level) {
        (true, ..) => Storage::Const,
        (_, _, false) => Storage::Local,
        (_, true, _) => Storage::Uniform,
        _ => Storage::Global,
    }
}

/// Parses a uniform block as separate uniforms or, if it has an instance name, as one uniform struct.
fn parse_uniform_block(parser: &mut Parser, qualifiers: Qualifiers, start: SourceLocation) -> ParseResult<()> {
    let storage = resolve_hosted_storage(parser, qualifiers, false, start);
    let (block, block_location) = parser.parse_declared_name()?;
    if storage != Storage::Uniform {
        parser.check.report.error(
            DiagnosticCode::InvalidDeclaration,
            block_location,
            "Only a `uniform` can be a block. To declare a type, write `struct`.",
        );
    }
    let fields = parser.parse_fields(Some(&qualifiers))?;
    let members = if parser.cursor.peek().is_punctuator(b';') { fields.fields.clone() } else { Vec::new() };
    let ty = match members.is_empty() {
        true => parser.add_struct(block, fields, start),
        false => parser.check.declare_struct(block, fields.fields, start.site),
    };
    // The block name is reserved, but cannot be used as a type.
    let placeholder = parser.check.module.add_var(block, Type::Error, Storage::Local, Span::NONE);
    parser.check.bind(block, SymbolKind::Var(placeholder), block_location);
    let declare = |parser: &mut Parser, Field { name, ty, span }| {
        parser.declare_variable(Var { name, ty, storage, span, init: None, value: None }, span.into());
    };
    if members.is_empty() {
        let (name, location) = parser.parse_declared_name()?;
        let written = parser.parse_array_suffix(TypeSpecifier::new(ty))?;
        let ty = parser.resolve_sized_type(written, None, location);
        declare(parser, Field { name, ty, span: location.site });
    }
    members.into_iter().for_each(|member| declare(parser, member));
    parser.expect(b';')
}
