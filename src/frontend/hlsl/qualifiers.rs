//! HLSL's modifiers, attributes, semantics and register bindings.

use crate::frontend::diagnostics::ParseResult;
use crate::frontend::keywords::IdentifierKind;
use crate::frontend::parse::{Parser, QualifierFlags, Qualifiers};
use crate::frontend::token::TokenKind;
use crate::ir::*;
use crate::source::{DiagnosticCode, Stage};

/// Records the modifier `word` in `qualifiers`. Returns false if it is not one.
fn apply_modifier(word: &str, qualifiers: &mut Qualifiers) -> bool {
    match word {
        "noperspective" => qualifiers.interpolation = Some(Interpolation::Linear),
        "nointerpolation" => qualifiers.interpolation = Some(Interpolation::Flat),
        "centroid" => qualifiers.sampling = Some(Sampling::Centroid),
        "sample" => qualifiers.sampling = Some(Sampling::Sample),
        "groupshared" => qualifiers.flags |= QualifierFlags::SHARED,
        "static" => qualifiers.flags |= QualifierFlags::STATIC,
        "unorm" => qualifiers.flags |= QualifierFlags::UNORM,
        "snorm" => qualifiers.flags |= QualifierFlags::SNORM,
        // HLSL's rows are the IR's columns.
        "row_major" | "column_major" => qualifiers.field.is_row_major = Some(word == "column_major"),
        "precise" | "volatile" | "linear" | "inline" | "extern" | "export" | "shared" | "globallycoherent" => {}
        _ => return false,
    }
    true
}

pub fn parse_hlsl_qualifiers(parser: &mut Parser) -> ParseResult<Qualifiers> {
    let mut qualifiers = Qualifiers::default();
    loop {
        match (parser.cursor.peek().kind, parser.peek_word()) {
            (TokenKind::Punctuator(b'['), _) => {
                parse_attributes(parser, &mut qualifiers)?;
                continue;
            }
            (TokenKind::Identifier(word), Some(IdentifierKind::Qualifier(keyword))) => {
                qualifiers.apply_keyword(keyword, word)
            }
            (TokenKind::Identifier(word), _)
                if parser.may_be_at_contextual_qualifier()
                    && apply_modifier(&parser.check.module[word], &mut qualifiers) => {}
            _ => return Ok(qualifiers),
        }
        parser.cursor.advance();
    }
}

/// Parses `[a(…), b]` or `[[vk::a(…)]]` into `qualifiers`. Optimization hints are ignored.
pub fn parse_attributes(parser: &mut Parser, qualifiers: &mut Qualifiers) -> ParseResult<()> {
    parser.cursor.advance();
    let is_double = parser.cursor.eat(b'[');
    loop {
        let (name, location) = parser.parse_identifier_or_keyword()?;
        let text = match parser.cursor.peek_at(1).kind {
            TokenKind::StringLiteral(text) => parser.check.module[text].to_owned(),
            _ => String::new(),
        };
        let numeric_attributes =
            ["numthreads", "vk::location", "vk::index", "vk::binding", "vk::constant_id", "vk::offset"];
        let (mut numbers, mut exprs) = ([None; 3], [None; 3]);
        if numeric_attributes.contains(&name.to_lowercase().as_str()) && parser.cursor.eat(b'(') {
            for index in 0..numbers.len() {
                let (number, expr) = parser.parse_count_with_expr()?;
                (numbers[index], exprs[index]) = (Some(number), expr);
                if !parser.cursor.eat(b',') {
                    break;
                }
            }
            parser.expect(b')')?;
        } else if parser.cursor.peek().is_punctuator(b'(') {
            parser.skip_brackets()?;
        }
        match (name.to_lowercase().as_str(), text.as_str()) {
            ("numthreads", _) => (qualifiers.workgroup_size, qualifiers.workgroup_size_exprs) = (numbers, exprs),
            ("vk::location", _) => qualifiers.location = numbers[0],
            ("vk::index", _) => qualifiers.index = numbers[0],
            ("vk::constant_id", _) => qualifiers.constant_id = numbers[0],
            ("vk::offset", _) => qualifiers.field.offset = numbers[0],
            ("vk::binding", _) => {
                (qualifiers.binding, qualifiers.group, qualifiers.flags) =
                    (numbers[0], numbers[1], qualifiers.flags | QualifierFlags::VULKAN_BINDING)
            }
            ("vk::push_constant", _) => qualifiers.flags |= QualifierFlags::PUSH_CONSTANT,
            ("vk::image_format", _) => qualifiers.format = TexelFormat::from_name(&text),
            ("vk::builtin", "PointSize") => qualifiers.semantic = Some(parser.check.module.intern_symbol("PSIZE")),
            ("vk::builtin", _) => {
                _ = parser.check.report.error(
                    DiagnosticCode::UnsupportedFeature,
                    location,
                    format!("WebGPU has no built-in `{text}`."),
                )
            }
            ("earlydepthstencil", _) => qualifiers.flags |= QualifierFlags::EARLY_FRAGMENT_TESTS,
            ("shader", "vertex") => qualifiers.stage = Some(Stage::Vertex),
            ("shader", "pixel") => qualifiers.stage = Some(Stage::Fragment),
            ("shader", "compute") => qualifiers.stage = Some(Stage::Compute),
            ("maxvertexcount", _) | ("shader", "geometry") => qualifiers.unsupported_stage = Some("geometry"),
            ("domain" | "patchconstantfunc", _) | ("shader", "hull" | "domain") => {
                qualifiers.unsupported_stage = Some("tessellation")
            }
            ("outputtopology", _) | ("shader", "mesh" | "amplification") => {
                qualifiers.unsupported_stage = qualifiers.unsupported_stage.or(Some("mesh"))
            }
            ("shader", _) => qualifiers.unsupported_stage = Some("ray tracing"),
            _ => {}
        }
        if !parser.cursor.eat(b',') {
            break;
        }
    }
    (0..=u8::from(is_double)).try_for_each(|_| parser.expect(b']'))
}

/// Parses HLSL's declarator suffixes: `: SEMANTIC`, `: register(t0, space1)` and `: packoffset(c1.y)`.
pub fn parse_semantic_and_registers(parser: &mut Parser, qualifiers: &mut Qualifiers) -> ParseResult<()> {
    while parser.cursor.eat(b':') {
        let (word, _) = parser.parse_identifier_or_keyword()?;
        if !matches!(word.as_str(), "register" | "packoffset") {
            qualifiers.semantic = qualifiers.semantic.or(Some(parser.check.module.intern_symbol(&word)));
            continue;
        }
        parser.expect(b'(')?;
        loop {
            let (slot, _) = parser.parse_identifier_or_keyword()?;
            let number = slot.trim_start_matches(char::is_alphabetic).parse::<u16>().ok().map(u32::from);
            if word == "packoffset" {
                let component =
                    if parser.cursor.eat(b'.') { parser.parse_identifier_or_keyword()?.0 } else { "x".into() };
                let component = "xyzw".find(&component).or("rgba".find(&component)).unwrap_or(0) as u32;
                qualifiers.field.offset = number.map(|register| 16 * register + 4 * component);
                qualifiers.field.is_register_offset = true;
            } else if slot.starts_with(['c', 'C']) && number.is_some() {
                qualifiers.register_offset = number.map(|register| 16 * register);
            } else if !qualifiers.has(QualifierFlags::VULKAN_BINDING) {
                *(if slot.starts_with("space") { &mut qualifiers.group } else { &mut qualifiers.binding }) = number;
            }
            if !parser.cursor.eat(b',') {
                break;
            }
        }
        parser.expect(b')')?;
    }
    Ok(())
}
