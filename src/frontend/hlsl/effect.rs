//! ReShade's annotations, the state blocks of its textures and samplers, and its techniques.

mod enums;
mod samplers;
mod states;

pub use samplers::{emulate_samplers, find_emulated_sampler_params};

use super::tokens::{GREATER, LESS, expect_closing_angle};
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::link::EffectShader;
use crate::frontend::parse::Parser;
use crate::frontend::parse::Qualifiers;
use crate::frontend::sema::SymbolKind;
use crate::frontend::token::{SourceLocation, TokenKind};
use crate::graph::{Annotation, EffectPass, EffectTexture, Technique};
use crate::ir::*;
use crate::source::{DiagnosticCode, Language, Stage};
use enums::{Enumeration, OBJECT_ENUMERATIONS, PASS_ENUMERATIONS, find_enumerator};
use states::{State, StateValue};

/// The values of a uniform's `source` annotation that ReShade and its built-in add-ons set.
const UNIFORM_SOURCES: &str = "frametime framecount random pingpong date timer key mousepoint mousedelta mousebutton \
    mousewheel overlay_open ui_open overlay_active ui_active overlay_hovered ui_hovered screenshot bufready_depth";

/// The states of one block, in source order.
#[derive(Default)]
pub struct StateBlock(Vec<State>);

fn unescape_string(text: &str) -> String {
    let (mut result, mut rest) = (String::new(), text.chars());
    while let Some(next) = rest.next() {
        result.extend(match (next, if next == '\\' { rest.next() } else { None }) {
            (_, None) => Some(next),
            (_, Some('n')) => Some('\n'),
            (_, Some('t')) => Some('\t'),
            (_, Some('0')) => Some('\0'),
            (_, Some('\n' | '\r')) => None,
            (_, escaped) => escaped,
        });
    }
    result
}

/// Parses an optional `< name = value; … >`.
pub fn parse_annotations(parser: &mut Parser) -> ParseResult<Vec<Annotation>> {
    let mut annotations = Vec::new();
    if !parser.cursor.eat_kind(LESS) {
        return Ok(annotations);
    }
    while !parser.cursor.eat_kind(GREATER) {
        // Without a space, `>` and the `=` after it are one token.
        if parser.cursor.peek().kind == TokenKind::Operator(BinaryOp::Ge) {
            parser.cursor.tokens[parser.cursor.position].kind = TokenKind::Assign(None);
            break;
        }
        parser.cursor.position += usize::from(parser.peek_word_at(1).is_some());
        let mut annotation = Annotation { name: parser.parse_identifier_or_keyword()?.0, ..Annotation::default() };
        expect_assignment(parser)?;
        while let TokenKind::StringLiteral(text) = parser.cursor.peek().kind {
            annotation.text += &unescape_string(&parser.check.module[text]);
            parser.cursor.advance();
        }
        if !parser.cursor.peek().is_punctuator(b';') {
            annotation.numbers = parse_constant_components(parser)?;
        }
        parser.expect(b';')?;
        annotations.push(annotation);
    }
    Ok(annotations)
}

fn expect_assignment(parser: &mut Parser) -> ParseResult<()> {
    if parser.cursor.eat_kind(TokenKind::Assign(None)) { Ok(()) } else { Err(parser.report_unexpected("`=`")) }
}

fn parse_constant_components(parser: &mut Parser) -> ParseResult<Vec<f64>> {
    let value = parser.parse_assignment()?;
    let components = parser.check.module.evaluate(value).filter(|_| parser.check.type_of(value).width() > 0);
    if components.is_none() {
        parser.check.report_invalid_expr(
            DiagnosticCode::ConstantRequired,
            &[value],
            parser.check.span_of(value),
            "Expected a constant expression.".into(),
        );
    }
    Ok(components.into_iter().flatten().map(Value::as_decimal).collect())
}

/// Parses an optional `{ Name = value; … }`. In HLSL it is skipped, because Direct3D ignores it.
pub fn parse_state_block(parser: &mut Parser) -> ParseResult<StateBlock> {
    if parser.check.dialect.language == Language::Hlsl {
        parser.cursor.position +=
            if parser.cursor.peek().kind == TokenKind::Assign(None) && parser.cursor.peek_at(2).is_punctuator(b'{') {
                2
            } else {
                0
            };
        if parser.cursor.peek().is_punctuator(b'{') {
            parser.skip_brackets()?;
        }
        return Ok(StateBlock::default());
    }
    parse_states(parser, OBJECT_ENUMERATIONS).map(StateBlock)
}

fn parse_states(parser: &mut Parser, enumerations: &[Enumeration]) -> ParseResult<Vec<State>> {
    let (mut states, has_block) = (Vec::new(), parser.cursor.eat(b'{'));
    while has_block && !parser.cursor.eat(b'}') {
        let (name, location) = parser.parse_identifier_or_keyword()?;
        expect_assignment(parser)?;
        let value = parse_state_value(parser, &name, enumerations)?;
        parser.expect(b';')?;
        states.push(State { name, location, value });
    }
    Ok(states)
}

fn parse_state_value(parser: &mut Parser, state_name: &str, enumerations: &[Enumeration]) -> ParseResult<StateValue> {
    let symbol = if let TokenKind::Identifier(symbol) = parser.cursor.peek().kind { Some(symbol) } else { None };
    let meaning = symbol.and_then(|symbol| parser.check.lookup(symbol).cloned());
    if state_name.ends_with("Shader") {
        let Some(SymbolKind::Functions(overloads)) = meaning else {
            return Err(parser.report_unexpected("a function name"));
        };
        parser.cursor.advance();
        let mut size = [None; 3];
        if parser.cursor.peek().kind == LESS {
            for axis_size in &mut size {
                *axis_size = if parser.cursor.eat_kind(LESS) || parser.cursor.eat(b',') {
                    Some(parser.parse_count()?)
                } else {
                    None
                };
            }
            expect_closing_angle(parser)?;
        }
        return Ok(StateValue::Shader(overloads[0], size));
    }
    if state_name == "Texture" || state_name.trim_end_matches(char::is_numeric) == "RenderTarget" {
        let var = if let Some(SymbolKind::Var(var)) = meaning { Some(var) } else { None };
        let Some(&index) = var.and_then(|var| parser.declared.effect_textures.get(&var)) else {
            return Err(parser.report_unexpected("a texture name"));
        };
        parser.cursor.advance();
        return Ok(StateValue::Texture(index));
    }
    // An enumerator hides a constant of the same name.
    let lone_name = symbol.filter(|_| parser.cursor.peek_at(1).is_punctuator(b';'));
    if let Some(number) = lone_name.and_then(|name| find_enumerator(enumerations, &parser.check.module[name])) {
        parser.cursor.advance();
        return Ok(StateValue::Number(number as f64));
    }
    Ok(StateValue::Number(parse_constant_components(parser)?.first().copied().unwrap_or_default()))
}

/// Records a ReShade texture, or a sampler or storage object, which is a view of a texture.
pub fn record_effect_object(
    parser: &mut Parser,
    var: VarId,
    qualifiers: &Qualifiers,
    StateBlock(states): &StateBlock,
    location: SourceLocation,
) {
    let (Type::Texture(mut ty), Language::Reshade) = (parser.check.module[var].ty, parser.check.dialect.language)
    else {
        return;
    };
    let (declared, module, report) = (&mut parser.declared, &mut parser.check.module, &mut parser.check.report);
    if ty.has_any_flag(TextureFlags::COMBINED | TextureFlags::STORAGE) {
        let Some(view) = states::decode_view(ty, states, &declared.effect, report) else {
            report.error(
                DiagnosticCode::InvalidEffectState,
                location,
                "This needs a texture, as in `{ Texture = name; }`.",
            );
            return;
        };
        ty.format = TexelFormat::from_name(&declared.effect.textures[view.texture as usize].format)
            .filter(|_| ty.has_any_flag(TextureFlags::STORAGE));
        module[var].ty = Type::Texture(ty);
        declared.views.insert(var, view);
        return;
    }
    let semantic = qualifiers.semantic.map_or(String::new(), |semantic| module[semantic].to_uppercase());
    let mut texture = EffectTexture {
        name: module[module[var].name].into(),
        semantic: if semantic == "SV_TARGET" { "COLOR".into() } else { semantic.replace("SV_", "") },
        dimension: ty.dimension,
        size: [1; 3],
        levels: 1,
        format: "rgba8unorm".into(),
        annotations: declared.annotations.get(&var).cloned().unwrap_or_default(),
    };
    states::apply_texture_states(&mut texture, ty, states, report);
    if !texture.semantic.is_empty() {
        // The host supplies a texture that has a semantic, so its states are ignored.
        let [width, height] = declared.effect.size;
        (texture.size, texture.levels) = ([width, height, 1], 1);
    }
    if !["", "COLOR", "DEPTH"].contains(&texture.semantic.as_str()) {
        let message = format!("Only a ReShade add-on supplies the semantic `{semantic}`, so this texture is zero.");
        report.warn(DiagnosticCode::UnsupportedFeature, location.site, message);
    }
    declared.effect_textures.insert(var, declared.effect.textures.len() as u32);
    declared.effect.textures.push(texture);
}

/// Warns of each uniform whose `source` annotation ReShade does not know.
pub fn check_uniform_sources(parser: &mut Parser) {
    let (module, report) = (&parser.check.module, &mut parser.check.report);
    for &item in &module.items {
        let Item::Var(var) = item else { continue };
        let mut annotations = parser.declared.annotations.get(&var).into_iter().flatten();
        if let Some(Annotation { text, .. }) = annotations.find(|annotation| annotation.name == "source")
            && module[var].storage == Storage::Uniform
            && !text.is_empty()
            && !UNIFORM_SOURCES.split(' ').any(|source| source == text)
        {
            let suggestion = crate::frontend::diagnostics::format_suggestion(text, UNIFORM_SOURCES.split(' '));
            let message = format!("ReShade has no uniform source `{text}`, so this uniform is zero.{suggestion}");
            report.warn(DiagnosticCode::InvalidEffectState, module[var].span, message);
        }
    }
}

pub(super) fn parse_technique(parser: &mut Parser) -> ParseResult<()> {
    parser.cursor.advance();
    let mut technique = Technique {
        name: parser.parse_identifier_or_keyword()?.0,
        annotations: parse_annotations(parser)?,
        passes: Vec::new(),
    };
    parser.expect(b'{')?;
    while !parser.cursor.eat(b'}') {
        if !parser.is_at_contextual_keyword("pass") {
            return Err(parser.report_unexpected("`pass`"));
        }
        let location = parser.cursor.advance();
        let name = if parser.peek_word().is_some() { parser.parse_identifier_or_keyword()?.0 } else { String::new() };
        let states = parse_states(parser, PASS_ENUMERATIONS)?;
        technique.passes.push(build_pass(parser, name, &states, location)?);
    }
    parser.declared.effect.techniques.push(technique);
    Ok(())
}

/// Builds a pass from `states`. Until the outputs are known, its `shaders` are indices into `effect_shaders`.
fn build_pass(
    parser: &mut Parser,
    name: String,
    states: &[State],
    location: SourceLocation,
) -> ParseResult<EffectPass> {
    let pass = states::decode_pass(states, &parser.declared.effect, &mut parser.check.report);
    let find_state = |name: &str| states.iter().rev().find(|state| state.name == name);
    let shader = |name| match find_state(name)?.value {
        StateValue::Shader(function, size) => Some((function, size)),
        _ => None,
    };
    let mut add = |(function, size), stage, vertex| {
        let (shader, existing) = (
            EffectShader { function, stage, workgroup_size: size, vertex_index: vertex },
            &mut parser.declared.effect_shaders,
        );
        existing.iter().position(|other| *other == shader).unwrap_or_else(|| {
            existing.push(shader);
            existing.len() - 1
        })
    };
    let shaders = match ["VertexShader", "PixelShader", "ComputeShader"].map(shader) {
        [None, None, Some(compute)] => {
            if find_state("DispatchSizeX").is_none() || find_state("DispatchSizeY").is_none() {
                parser.check.report.error(
                    DiagnosticCode::InvalidEffectState,
                    location,
                    "A compute pass needs `DispatchSizeX` and `DispatchSizeY`.",
                );
            }
            vec![add(compute, Stage::Compute, None) as u32]
        }
        [Some(vertex), Some(pixel), None] => {
            let vertex = add(vertex, Stage::Vertex, None);
            vec![vertex as u32, add(pixel, Stage::Fragment, Some(vertex)) as u32]
        }
        _ => {
            return Err(parser.check.report.error(
                DiagnosticCode::InvalidEffectState,
                location,
                "A pass needs a `VertexShader` and a `PixelShader`, or only a `ComputeShader`.",
            ));
        }
    };
    Ok(EffectPass { name, shaders, ..pass })
}
