//! HLSL's templated types and casts, and ReShade's array literals.

use super::keywords;
use super::tokens::{LESS, expect_closing_angle};
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::keywords::{BufferKind, IdentifierKind};
use crate::frontend::parse::{Parser, QualifierFlags, TypeSpecifier};
use crate::frontend::sema::{find_common_scalar, find_common_shape};
use crate::frontend::token::TokenKind;
use crate::ir::*;
use crate::source::DiagnosticCode;

/// Parses the type keyword `word` and any template arguments.
pub fn parse_hlsl_type(parser: &mut Parser, word: IdentifierKind) -> ParseResult<TypeSpecifier> {
    let (location, is_bare_sampler) = (parser.cursor.peek().location, parser.is_at_contextual_keyword("sampler"));
    parser.cursor.advance();
    let is_typed_buffer = matches!(parser.cursor.tokens[parser.cursor.position - 1].kind, TokenKind::Identifier(name) if matches!(&parser.check.module[name], "Buffer" | "RWBuffer"));
    let (mut element, mut flags, mut counts, mut by_rows) = (None, QualifierFlags::empty(), Vec::new(), None);
    if !matches!(word, IdentifierKind::Type(ty) if !ty.is_handle()) && parser.cursor.eat_kind(LESS) {
        let (qualifiers, argument) = (parser.parse_qualifiers()?, parser.with_nesting(Parser::parse_type_argument)?);
        (flags, by_rows) = (qualifiers.flags, qualifiers.with_majorness_of(argument).field.is_row_major);
        // A texture or a typed buffer converts its format to the element's type, so 32 bits lose nothing.
        element = Some(match argument.ty.scalar().filter(|scalar| scalar.is_16_bit()) {
            Some(scalar) if is_typed_buffer || matches!(word, IdentifierKind::Type(_)) => {
                argument.ty.with_scalar(scalar.widen())
            }
            _ => argument.ty,
        });
        while parser.cursor.eat(b',') {
            counts.push(parser.parse_count()?.clamp(1, 4) as u8);
        }
        expect_closing_angle(parser)?;
    }
    let (element_type, count) = (element.unwrap_or(Type::VEC4), |index: usize| counts.get(index).copied().unwrap_or(4));
    let ty = match (word, element_type.scalar()) {
        (IdentifierKind::Buffer(buffer), _) => {
            let ty = match buffer {
                _ if element_type == Type::Error => element_type,
                BufferKind::Constant if matches!(element_type, Type::Struct(_)) => element_type,
                BufferKind::Bytes { .. } => parser.check.module.intern_array_type(Type::UINT, 0),
                BufferKind::Elements { .. }
                    if element_type != Type::Void && !parser.check.contains_handles(element_type) =>
                {
                    parser.check.module.intern_array_type(element_type, 0)
                }
                _ => {
                    return Err(parser.check.report.error(
                        DiagnosticCode::InvalidType,
                        location,
                        "Invalid element type for this buffer type.",
                    ));
                }
            };
            return Ok(TypeSpecifier { buffer: Some(buffer), by_rows, ..TypeSpecifier::new(ty) });
        }
        (IdentifierKind::Vector, Some(scalar)) => Type::scalar_or_vector(scalar, count(0)),
        (IdentifierKind::Matrix, Some(scalar)) => {
            return parser.resolve_type_keyword(keywords::classify_matrix(scalar, count(0), count(1)), location);
        }
        (IdentifierKind::Type(Type::Texture(texture)), Some(scalar @ (Scalar::Float | Scalar::Int | Scalar::Uint)))
            if !element_type.is_matrix() =>
        {
            let normalized_formats = [(QualifierFlags::UNORM, "rgba8unorm"), (QualifierFlags::SNORM, "rgba8snorm")];
            let format = normalized_formats
                .into_iter()
                .find(|(flag, _)| flags.contains(*flag) && texture.has_any_flag(TextureFlags::STORAGE));
            Type::Texture(Texture {
                scalar,
                components: element_type.width(),
                format: format.and_then(|(_, name)| TexelFormat::from_name(name)),
                ..texture
            })
        }
        // Before Direct3D 10, a `sampler` was a combined texture and sampler.
        (IdentifierKind::Type(Type::SamplerState { .. }), _)
            if is_bare_sampler
                && ["tex2D", "tex2Dlod"].iter().any(|name| parser.check.module.names.get(name).is_some()) =>
        {
            Type::Texture(Texture::new(Dimension::Flat, Scalar::Float, TextureFlags::COMBINED))
        }
        (IdentifierKind::Type(ty), _) if element.is_none() => ty,
        _ => {
            return Err(parser.check.report.error(
                DiagnosticCode::InvalidType,
                location,
                "The template argument of this type must be a scalar or vector type.",
            ));
        }
    };
    Ok(TypeSpecifier::new(ty))
}

/// Whether the current `(` opens a cast.
pub fn is_at_cast(parser: &mut Parser) -> bool {
    let mut offset = 1;
    while matches!(parser.cursor.peek_at(offset).kind, TokenKind::Identifier(word) if matches!(&parser.check.module[word], "const" | "row_major" | "column_major"))
    {
        offset += 1;
    }
    if !parser.is_type_at(offset) {
        return false;
    }
    // A constructor would have a `(` before the first `)`.
    while !matches!(
        parser.cursor.peek_at(offset).kind,
        TokenKind::Punctuator(b'(' | b')' | b';' | b'{') | TokenKind::End
    ) && offset < 32
    {
        offset += 1;
    }
    parser.cursor.peek_at(offset).is_punctuator(b')')
}

pub fn parse_cast(parser: &mut Parser) -> ParseResult<ExprId> {
    let opening = parser.cursor.advance();
    parser.parse_qualifiers()?;
    let written = parser.parse_type()?;
    let ty = parser.resolve_sized_type(written, None, opening);
    parser.expect(b')')?;
    let value = parser.with_nesting(Parser::parse_unary)?;
    let span = parser.cursor.span_from(opening.site);
    // Casting a scalar to a struct or array duplicates it for every scalar member.
    limit_checks::check_node_count(&parser.check.module, span)
        .map_err(|diagnostic| parser.check.report.fatal(diagnostic.code, span, diagnostic.message))?;
    Ok(if ty == Type::Error { parser.check.create_error_expr(span) } else { parser.check.check_cast(ty, value, span) })
}

/// Parses ReShade's `{a, b}` outside an initializer: an array whose elements have the common type of the values.
pub fn parse_array_literal(parser: &mut Parser) -> ParseResult<ExprId> {
    let opening = parser.cursor.advance();
    let mut values = vec![parser.parse_assignment()?];
    while parser.cursor.eat(b',') && !parser.cursor.peek().is_punctuator(b'}') {
        values.push(parser.parse_assignment()?);
    }
    parser.expect(b'}')?;
    let types = || values.iter().map(|&value| parser.check.type_of(value));
    let common_scalar = find_common_scalar(types());
    let element = common_scalar.map_or(parser.check.type_of(values[0]), |scalar| find_common_shape(types(), scalar));
    let ty = parser.check.check_array_type(element, (values.len() as u32, None), opening);
    Ok(parser.check.check_constructor(ty, &mut values, opening, parser.cursor.span_from(opening.site)))
}
