//! HLSL's variables, constant buffers, struct members, typedefs, namespaces and enums.

use super::effect::{parse_annotations, parse_state_block, parse_technique, record_effect_object};
use super::generics::{parse_template, skip_method};
use super::qualifiers::parse_semantic_and_registers;
use super::statics::declare_static_local;
use super::tokens::skip_body;
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::keywords::IdentifierKind;
use crate::frontend::parse::{Declarator, Fields, InterfaceBlock, Parser, QualifierFlags, Qualifiers, TypeSpecifier};
use crate::frontend::sema::SymbolKind;
use crate::frontend::token::{SourceLocation, TokenKind};
use crate::ir::*;
use crate::source::{DiagnosticCode, Language};

/// Parses a declaration that starts with an HLSL keyword. Returns false if the next declaration is an ordinary one.
pub fn parse_hlsl_declaration(parser: &mut Parser, qualifiers: Qualifiers, start: SourceLocation) -> ParseResult<bool> {
    if let Some(stage) = qualifiers.unsupported_stage {
        parser.declared.unsupported_stages.push((start.site, stage));
        return skip_body(parser).map(|()| true);
    }
    if parser.check.is_at_top_level() && is_at_unsupported_stage_function(parser) {
        return skip_body(parser).map(|()| true);
    }
    let TokenKind::Identifier(word) = parser.cursor.peek().kind else { return Ok(false) };
    match &parser.check.module[word] {
        "cbuffer" | "tbuffer" if parser.check.dialect.language == Language::Hlsl => {
            parse_constant_buffer(parser, qualifiers, start)?
        }
        "typedef" => {
            parser.cursor.advance();
            let (qualifiers, base) = (parser.parse_qualifiers()?, parser.parse_type()?);
            let by_rows = qualifiers.with_majorness_of(base).field.is_row_major;
            while {
                let (name, location) = parser.parse_declared_name()?;
                let written = parser.parse_array_suffix(base)?;
                let ty = parser.resolve_sized_type(written, None, location);
                bind_alias(parser, name, ty, by_rows, location);
                parser.cursor.eat(b',')
            } {}
            parser.expect(b';')?;
        }
        "namespace" if parser.check.is_at_top_level() => {
            parser.cursor.advance();
            let (name, location) = parser.parse_identifier_or_keyword()?;
            parser.expect(b'{')?;
            let outer = parser.check.namespace.len();
            parser.check.namespace.extend([&name, "::"]);
            let result = parser.with_block_nesting(|parser| {
                parser.parse_declarations(true);
                Ok(())
            });
            parser.check.namespace.truncate(outer);
            result?;
            if !parser.cursor.eat(b'}') {
                return Err(parser.check.report.fatal(
                    DiagnosticCode::SyntaxError,
                    location,
                    "Unclosed namespace; expected `}`.",
                ));
            }
        }
        "enum" => parse_enum(parser)?,
        "template" => parse_template(parser)?,
        "technique" if parser.check.dialect.language == Language::Reshade => parse_technique(parser)?,
        // Direct3D techniques name entry functions, but entry points are detected without them.
        "technique" | "technique10" | "technique11" | "BlendState" | "DepthStencilState" | "RasterizerState" => {
            skip_body(parser)?
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Whether the next function takes a patch or a stream, and therefore belongs to an unsupported stage.
fn is_at_unsupported_stage_function(parser: &Parser) -> bool {
    let header = parser.cursor.tokens[parser.cursor.position..]
        .iter()
        .take_while(|token| !token.is_punctuator(b'{') && !token.is_punctuator(b';'));
    let type_names = ["InputPatch", "OutputPatch", "PointStream", "LineStream", "TriangleStream"];
    parser.cursor.peek_at(2).is_punctuator(b'(')
        && header
            .take(200)
            .any(|token| matches!(token.kind, TokenKind::Identifier(word) if type_names.contains(&&parser.check.module[word])))
}

fn bind_alias(parser: &mut Parser, name: Symbol, ty: Type, by_rows: Option<bool>, location: SourceLocation) {
    match (ty, parser.check.lookup(name)) {
        (Type::Struct(id), Some(&SymbolKind::Struct(known))) if id == known => return,
        (Type::Struct(id), _) if &parser.check.module[parser.check.module[id].name] == "Unnamed" => {
            parser.check.module[id].name = name
        }
        _ => {}
    }
    parser.check.bind(name, SymbolKind::Alias(ty, by_rows), location);
}

/// Parses an `enum`. Its enumerators become `int` constants.
fn parse_enum(parser: &mut Parser) -> ParseResult<()> {
    parser.cursor.advance();
    let is_scoped = parser.peek_word() == Some(IdentifierKind::Struct);
    parser.cursor.position += usize::from(is_scoped);
    let name = if parser.peek_word().is_some() { Some(parser.parse_declared_name()?) } else { None };
    name.into_iter().for_each(|(name, location)| bind_alias(parser, name, Type::INT, None, location));
    if parser.cursor.eat(b':') {
        parser.parse_type()?;
    }
    parser.expect(b'{')?;
    let mut next_value = 0;
    while !parser.cursor.peek().is_punctuator(b'}') {
        let (enumerator, location) = parser.parse_declared_name()?;
        let init = parser
            .parse_initializer(TypeSpecifier::new(Type::INT))?
            .unwrap_or_else(|| parser.check.build_int_literal(next_value, location.site));
        next_value = (parser.check.module.evaluate_integer(init).unwrap_or(0) as i32).wrapping_add(1);
        let var = Var {
            name: enumerator,
            ty: Type::INT,
            storage: Storage::Const,
            span: parser.cursor.span_from(location.site),
            init: Some(init),
            value: None,
        };
        if let (Some(var), Some((outer, _))) = (parser.declare_variable(var, location), name) {
            let qualified_name = format!("{}::{}", &parser.check.module[outer], &parser.check.module[enumerator]);
            let qualified_name = parser.check.module.intern_symbol(&qualified_name);
            parser.check.bind(qualified_name, SymbolKind::Var(var), location);
        }
        if !parser.cursor.eat(b',') {
            break;
        }
    }
    parser.expect(b'}')
}

/// Parses a `cbuffer` or `tbuffer`, starting at its keyword.
fn parse_constant_buffer(parser: &mut Parser, mut qualifiers: Qualifiers, start: SourceLocation) -> ParseResult<()> {
    parser.cursor.advance();
    let (name, location) = parser.parse_identifier_or_keyword()?;
    let name = parser.check.module.intern_symbol(&name);
    qualifiers.flags |= QualifierFlags::UNIFORM;
    parse_semantic_and_registers(parser, &mut qualifiers)?;
    let members = parser.parse_block_members(&qualifiers, start)?;
    if !members.fields.is_empty() {
        let is_push_constant = qualifiers.has(QualifierFlags::PUSH_CONSTANT);
        let storage = Storage::Resource(if is_push_constant { ResourceSpace::Push } else { ResourceSpace::Uniform });
        let written = TypeSpecifier::new(parser.add_struct(name, members.clone(), start));
        parser.declare_block(
            &InterfaceBlock { name, instance: None, location, written, storage, qualifiers },
            &members.fields,
        );
    }
    let end = parser.cursor.position;
    for first_token in std::mem::take(&mut parser.language.deferred_statics) {
        parser.cursor.position = first_token;
        let _reported = parser.with_nesting(Parser::parse_declaration);
    }
    parser.cursor.position = end;
    Ok(())
}

/// Parses the annotations, state block and initializer of `declarator`. Returns whether it ended with `;`.
pub fn parse_hlsl_variable(parser: &mut Parser, declarator: Declarator) -> ParseResult<bool> {
    let Declarator { qualifiers, written, location, .. } = declarator;
    let (annotations, is_global) = (parse_annotations(parser)?, parser.check.is_at_top_level());
    let states =
        (is_global && parser.check.contains_handles(written.ty)).then(|| parse_state_block(parser)).transpose()?;
    let (var, is_last) = parser.finish_declarator(&declarator, None);
    let Some(var) = var else { return is_last };
    let is_constant =
        qualifiers.has(QualifierFlags::CONST) && var.init.is_none_or(|init| parser.check.module[init].is_constant());
    // ReShade ignores `static` on a local.
    let is_static = qualifiers.has(QualifierFlags::STATIC) && parser.check.dialect.language == Language::Hlsl;
    let declared = match is_static && !is_global && !is_constant {
        true => Some(declare_static_local(parser, var, location)),
        false => parser.declare_variable(var, location),
    };
    if let Some(var) = declared {
        parser.record_variable(var, qualifiers, written, location);
        parser.declared.annotations.extend((!annotations.is_empty()).then_some((var, annotations)));
        if let Some(states) = states {
            record_effect_object(parser, var, &qualifiers, &states, location);
        }
    }
    is_last
}

/// Parses a field, method or static variable of a struct, or of the constant buffer with the qualifiers `block`.
pub fn parse_hlsl_member(parser: &mut Parser, block: Option<&Qualifiers>, fields: &mut Fields) -> ParseResult<()> {
    let (first_token, start) = (parser.cursor.position, parser.cursor.peek().location.site);
    let qualifiers = parser.parse_qualifiers()?;
    if qualifiers.has(QualifierFlags::STATIC) && block.is_some() {
        // A static is not a member of the `cbuffer`, so it is parsed after the block is declared.
        parser.language.deferred_statics.push(first_token);
        while !parser.cursor.eat(b';') {
            parser.skip_brackets()?;
        }
        return Ok(());
    }
    let is_constant = qualifiers.flags.contains(QualifierFlags::STATIC | QualifierFlags::CONST);
    if is_constant && parser.check.is_at_top_level() && !parser.cursor.peek_at(2).is_punctuator(b'(') {
        parser.cursor.position = first_token;
        return parser.parse_declaration();
    }
    let base = parser.parse_type()?;
    if skip_method(parser, first_token)? || parser.cursor.eat(b';') {
        return Ok(());
    }
    parser.parse_field_declarators((base, qualifiers, start), block, fields, |parser, qualifiers, written| {
        parse_semantic_and_registers(parser, qualifiers)?;
        // The annotations and defaults of a constant buffer's members are for the host, and Direct3D ignores them.
        if block.is_some() {
            parse_annotations(parser)?;
            parser.parse_initializer(written)?;
        }
        Ok(())
    })
}
