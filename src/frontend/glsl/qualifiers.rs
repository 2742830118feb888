//! GLSL's storage, interpolation, precision and layout qualifiers.

use crate::frontend::diagnostics::ParseResult;
use crate::frontend::keywords::{IdentifierKind, Qualifier};
use crate::frontend::parse::{Parser, QualifierFlags, Qualifiers};
use crate::frontend::token::{SourceLocation, TokenKind};
use crate::ir::*;
use crate::source::{DiagnosticCode, Stage};

/// Records in `qualifiers` a qualifier that is an ordinary identifier in some versions. Returns false for any other.
fn apply_contextual_qualifier(word: &str, stage: Option<Stage>, qualifiers: &mut Qualifiers) -> bool {
    match word {
        "noperspective" => qualifiers.interpolation = Some(Interpolation::Linear),
        "sample" => qualifiers.sampling = Some(Sampling::Sample),
        "varying" if stage == Some(Stage::Vertex) => qualifiers.direction = Some(Direction::Out),
        "attribute" | "varying" => qualifiers.direction = Some(Direction::In),
        "buffer" => qualifiers.flags |= QualifierFlags::BUFFER,
        "shared" => qualifiers.flags |= QualifierFlags::SHARED,
        "readonly" => qualifiers.flags |= QualifierFlags::READ_ONLY,
        "precise" | "volatile" | "coherent" | "restrict" | "writeonly" => {}
        _ => return false,
    }
    true
}

pub fn parse_glsl_qualifiers(parser: &mut Parser) -> ParseResult<Qualifiers> {
    let (mut qualifiers, mut last_rank, dialect) = (Qualifiers::default(), None, parser.check.dialect);
    while let TokenKind::Identifier(word) = parser.cursor.peek().kind {
        if let Some(IdentifierKind::Qualifier(qualifier)) = parser.peek_word() {
            let location = parser.cursor.advance();
            if last_rank.replace(qualifier.rank()) >= Some(qualifier.rank()) && dialect.is_strict() {
                let message =
                    "This qualifier is repeated or out of order. The required order is as in `const in highp`.";
                parser.check.report.error(DiagnosticCode::InvalidQualifier, location, message);
            }
            qualifiers.apply_keyword(qualifier, word);
            if qualifier == Qualifier::Layout {
                parse_layout(parser, &mut qualifiers)?;
            }
        } else if !dialect.is_strict()
            && parser.may_be_at_contextual_qualifier()
            && apply_contextual_qualifier(&parser.check.module[word], dialect.stage, &mut qualifiers)
        {
            parser.cursor.advance();
        } else {
            break;
        }
    }
    Ok(qualifiers)
}

pub fn check_storage_qualifiers(parser: &mut Parser, qualifiers: &Qualifiers, location: SourceLocation) {
    let is_external = qualifiers.has(QualifierFlags::UNIFORM | QualifierFlags::BUFFER | QualifierFlags::SHARED)
        || qualifiers.direction.is_some();
    let message = if is_external && (!parser.check.is_at_top_level() || qualifiers.has(QualifierFlags::CONST)) {
        "A variable with this storage qualifier must be declared at global scope, without `const`."
    } else if qualifiers.direction.is_none() && qualifiers.is_varying() {
        "Only an `in` or `out` variable can have this qualifier."
    } else {
        return;
    };
    parser.check.report.error(DiagnosticCode::InvalidQualifier, location, message);
}

/// Fills in the default precision that a `precision` statement has set for `ty`.
pub fn with_precision(parser: &Parser, qualifiers: Qualifiers, ty: Type) -> Qualifiers {
    let default = match parser.check.module.get_base_type(ty).scalar() {
        None | Some(Scalar::Bool) => None,
        Some(scalar) => parser.declared.precisions[usize::from(scalar.is_integer())],
    };
    Qualifiers { precision: qualifiers.precision.or(default), ..qualifiers }
}

fn parse_layout(parser: &mut Parser, qualifiers: &mut Qualifiers) -> ParseResult<()> {
    parser.expect(b'(')?;
    loop {
        let (name, location) = parser.parse_name()?;
        let (value, size) =
            if parser.cursor.eat_kind(TokenKind::Assign(None)) { Some(parser.parse_count_with_expr()?) } else { None }
                .unzip();
        let (word, allows_extensions) = (&parser.check.module[name], !parser.check.dialect.is_strict());
        match word {
            "location" => qualifiers.location = value,
            // `shared` and `packed` are implementation-defined, so reflection reports std140 offsets.
            "std140" | "shared" | "packed" => qualifiers.packing = Some(LayoutRules::Std140),
            "row_major" | "column_major" => qualifiers.field.is_row_major = Some(word == "row_major"),
            _ if allows_extensions && apply_extended_layout(word, value, size.flatten(), qualifiers) => {}
            "component" | "xfb_buffer" | "xfb_offset" | "buffer_reference" if allows_extensions => {
                parser.check.report.error(
                    DiagnosticCode::InvalidLayout,
                    location,
                    format!("The layout qualifier `{word}` has no equivalent in WebGPU."),
                );
            }
            _ => {
                _ = parser.check.report.error(
                    DiagnosticCode::InvalidLayout,
                    location,
                    format!("Unknown layout qualifier `{word}`."),
                )
            }
        }
        if !parser.cursor.eat(b',') {
            return parser.expect(b')');
        }
    }
}

/// Records in `qualifiers` a layout qualifier introduced after GLSL ES 3.00. Returns false if `word` is not one.
fn apply_extended_layout(word: &str, value: Option<u32>, size: Option<SizeId>, qualifiers: &mut Qualifiers) -> bool {
    match word {
        "binding" => qualifiers.binding = value,
        "set" => qualifiers.group = value,
        "index" => qualifiers.index = value,
        "offset" => qualifiers.field.offset = value,
        "align" => qualifiers.field.align = value,
        "constant_id" => qualifiers.constant_id = value,
        "local_size_x" => (qualifiers.workgroup_size[0], qualifiers.workgroup_size_exprs[0]) = (value, size),
        "local_size_y" => (qualifiers.workgroup_size[1], qualifiers.workgroup_size_exprs[1]) = (value, size),
        "local_size_z" => (qualifiers.workgroup_size[2], qualifiers.workgroup_size_exprs[2]) = (value, size),
        "std430" => qualifiers.packing = Some(LayoutRules::Std430),
        "scalar" => qualifiers.packing = Some(LayoutRules::Scalar),
        "push_constant" => qualifiers.flags |= QualifierFlags::PUSH_CONSTANT,
        "early_fragment_tests" => qualifiers.flags |= QualifierFlags::EARLY_FRAGMENT_TESTS,
        "origin_upper_left" => qualifiers.flags |= QualifierFlags::ORIGIN_UPPER_LEFT,
        "pixel_center_integer" => qualifiers.flags |= QualifierFlags::PIXEL_CENTER_INTEGER,
        "local_size_x_id" | "local_size_y_id" | "local_size_z_id" | "input_attachment_index" => {}
        // Conservative depth qualifiers are only optimization hints.
        "depth_any" | "depth_greater" | "depth_less" | "depth_unchanged" => {}
        _ => return TexelFormat::from_name(word).inspect(|&format| qualifiers.format = Some(format)).is_some(),
    }
    true
}
