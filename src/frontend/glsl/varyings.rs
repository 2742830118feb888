//! GLSL's built-in and user-defined stage inputs and outputs.

use crate::frontend::diagnostics::ParseResult;
use crate::frontend::keywords::IdentifierKind;
use crate::frontend::link::{QualifierOwner, Varying};
use crate::frontend::parse::{ItemOrder, Parser};
use crate::frontend::parse::{QualifierFlags, Qualifiers, TypeSpecifier};
use crate::frontend::token::{SourceLocation, TokenKind};
use crate::ir::*;
use crate::source::{DiagnosticCode, Span, Stage};

/// The common built-in variables of each stage, for code completion.
pub const BUILTIN_VARIABLES: [&[&str]; 3] = [
    &["gl_Position", "gl_VertexID", "gl_InstanceID", "gl_ClipDistance"],
    &["gl_FragCoord", "gl_FrontFacing", "gl_FragDepth", "gl_SampleID", "gl_SampleMask"],
    &["gl_GlobalInvocationID", "gl_LocalInvocationID", "gl_LocalInvocationIndex", "gl_WorkGroupID", "gl_NumWorkGroups"],
];

/// Returns the built-in value of `name`, whether it is an output, its element type, and its array length or 0.
fn find_builtin_variable(name: &str, stage: Stage) -> Option<(Option<BuiltinValue>, bool, Type, u32)> {
    use {BuiltinValue::*, Stage::*};
    let (system, is_output) = match (name, stage) {
        ("gl_FragColor", Fragment) => return Some((None, true, Type::VEC4, 0)),
        ("gl_FragData", Fragment) => return Some((None, true, Type::VEC4, 8)),
        ("gl_ClipDistance", Vertex) => return Some((Some(ClipDistances), true, Type::FLOAT, 8)),
        ("gl_SampleMask" | "gl_SampleMaskIn", Fragment) => {
            return Some((Some(SampleMask), name == "gl_SampleMask", Type::INT, 1));
        }
        ("gl_Position", Vertex) => (Position, true),
        ("gl_PointSize", Vertex) => (PointSize, true),
        ("gl_VertexID" | "gl_VertexIndex", Vertex) => (VertexIndex, false),
        ("gl_InstanceID" | "gl_InstanceIndex", Vertex) => (InstanceIndex, false),
        ("gl_Layer", Vertex | Fragment) => (Layer, stage == Vertex),
        ("gl_ViewportIndex", Vertex | Fragment) => (Viewport, stage == Vertex),
        ("gl_ViewIndex", Vertex | Fragment) => (ViewIndex, false),
        ("gl_FragCoord", Fragment) => (Position, false),
        ("gl_FrontFacing", Fragment) => (FrontFacing, false),
        ("gl_PointCoord", Fragment) => (PointCoord, false),
        ("gl_SampleID", Fragment) => (SampleIndex, false),
        ("gl_PrimitiveID", Fragment) => (PrimitiveIndex, false),
        ("gl_FragDepth" | "gl_FragDepthEXT", Fragment) => (Depth, true),
        ("gl_GlobalInvocationID", Compute) => (GlobalId, false),
        ("gl_LocalInvocationID", Compute) => (LocalId, false),
        ("gl_LocalInvocationIndex", Compute) => (LocalIndex, false),
        ("gl_WorkGroupID", Compute) => (WorkgroupId, false),
        ("gl_NumWorkGroups", Compute) => (WorkgroupCount, false),
        _ => return None,
    };
    Some((
        Some(system),
        is_output,
        if system.ty() == Type::UINT && stage != Compute { Type::INT } else { system.ty() },
        0,
    ))
}

/// Returns the built-in variable `name`, and declares it on first use.
pub fn get_or_declare_builtin_variable(parser: &mut Parser, name: Symbol, site: Span) -> Option<VarId> {
    let (stage, module) = (parser.check.dialect.stage?, &mut parser.check.module);
    if let Some(varying) = parser.declared.varyings.iter().find(|varying| module[varying.var].name == name) {
        return Some(varying.var);
    }
    if ["gl_Max", "gl_Min", "gl_DepthRange"].iter().any(|prefix| module[name].starts_with(prefix)) {
        return super::get_or_declare_glsl_variable(module, name);
    }
    let (system, is_output, element, length) = find_builtin_variable(&module[name], stage)?;
    let ty = if length == 0 { element } else { module.intern_array_type(element, length) };
    let var = module.add_var(name, ty, Storage::Global, Span::NONE);
    parser.check.read_only.extend((!is_output).then_some(var));
    parser.declared.varyings.push(Varying { var, is_output, builtin: system });
    parser.declared.first_uses.insert(var, site);
    parser.items.push((ItemOrder::FIRST, Item::Var(var)));
    Some(var)
}

/// Parses `atomic_uint name;` as a buffer that holds one `uint`.
pub fn parse_atomic_counter(parser: &mut Parser, qualifiers: Qualifiers, start: SourceLocation) -> ParseResult<()> {
    parser.cursor.advance();
    let (name, location) = parser.parse_declared_name()?;
    parser.expect(b';')?;
    let (module, span) = (&mut parser.check.module, start.site.to(location.site));
    let ty = module.intern_array_type(Type::UINT, 0);
    let var = module.add_var(name, ty, Storage::Resource(ResourceSpace::ReadWrite), span);
    let whole = module.build_var_ref(var, Span::NONE);
    let counter = module.build_access(whole, qualifiers.field.offset.unwrap_or(0) / 4);
    parser.check.bind(name, crate::frontend::sema::SymbolKind::Expr(counter), location);
    parser.declared.qualifiers.insert(QualifierOwner::Var(var), qualifiers);
    parser.add_item(Item::Var(var));
    Ok(())
}

pub fn build_workgroup_size(parser: &mut Parser, span: Span) -> ExprId {
    let size = parser.declared.stage_qualifiers.workgroup_size.map(|size| Value::Uint(size.unwrap_or(1)));
    let (exprs, module) = (parser.declared.stage_qualifiers.workgroup_size_exprs, &mut parser.check.module);
    if exprs == [None; 3] {
        return module.build_constant(Type::Vector(Scalar::Uint, 3), &size, span);
    }
    let components = [0, 1, 2].map(|axis| match exprs[axis] {
        Some(expr) => module.build_size_expr(expr, Scalar::Uint, span),
        None => module.build_literal(size[axis], span),
    });
    module.build_constructor(Type::Vector(Scalar::Uint, 3), &components, span)
}

/// Parses `layout(…) in;`, `invariant x;` or the redeclaration of a built-in variable. Returns false otherwise.
pub fn parse_qualifier_declaration(
    parser: &mut Parser,
    qualifiers: &Qualifiers,
    start: SourceLocation,
) -> ParseResult<bool> {
    if qualifiers.has(QualifierFlags::LAYOUT) && parser.cursor.eat(b';') {
        let declared = &mut parser.declared;
        if qualifiers.has(QualifierFlags::UNIFORM) {
            declared.uniform_defaults = qualifiers.inherit_from(&declared.uniform_defaults);
        } else if qualifiers.has(QualifierFlags::BUFFER) {
            declared.buffer_defaults = qualifiers.inherit_from(&declared.buffer_defaults);
        }
        for axis in (0..3).filter(|&axis| qualifiers.workgroup_size[axis].is_some()) {
            declared.stage_qualifiers.workgroup_size[axis] = qualifiers.workgroup_size[axis];
            declared.stage_qualifiers.workgroup_size_exprs[axis] = qualifiers.workgroup_size_exprs[axis];
        }
        declared.early_depth_test =
            declared.early_depth_test.or(qualifiers.has(QualifierFlags::EARLY_FRAGMENT_TESTS).then_some(start.site));
        return Ok(true);
    }
    let is_typed = matches!(parser.peek_word(), Some(IdentifierKind::Type(_)));
    let TokenKind::Identifier(name) = parser.cursor.peek_at(is_typed.into()).kind else { return Ok(false) };
    let is_builtin = parser.check.module[name].starts_with("gl_") && !parser.cursor.peek_at(1).is_punctuator(b'{');
    let is_bare = qualifiers.has(QualifierFlags::INVARIANT)
        && qualifiers.direction.is_none()
        && parser.peek_word() == Some(IdentifierKind::Name)
        && parser.peek_word_at(1).is_none();
    if !parser.check.is_at_top_level() || !(is_bare || (is_builtin && is_typed && !parser.check.dialect.is_strict())) {
        return Ok(false);
    }
    parser.cursor.position += usize::from(is_typed);
    parser.declared.stage_qualifiers.flags |=
        qualifiers.flags & (QualifierFlags::ORIGIN_UPPER_LEFT | QualifierFlags::PIXEL_CENTER_INTEGER);
    loop {
        let (name, _) = parser.parse_name()?;
        parser.cursor.position -= 1;
        let named = parser.parse_variable(name)?;
        match parser.check.module.find_root_variable(named).filter(|&var| {
            parser
                .declared
                .varyings
                .iter()
                .any(|it| it.var == var && (it.is_output || !parser.check.dialect.is_strict()))
        }) {
            Some(var) => {
                parser.declared.qualifiers.entry(QualifierOwner::Var(var)).or_default().flags |= qualifiers.flags
            }
            None => {
                _ = parser.check.report_invalid_expr(
                    DiagnosticCode::InvalidInterface,
                    &[named],
                    start,
                    "Only an output can be `invariant`.".into(),
                )
            }
        }
        parser.parse_array_suffix(TypeSpecifier::new(Type::FLOAT))?;
        if !parser.cursor.eat(b',') {
            return parser.expect(b';').map(|()| true);
        }
    }
}

/// Records `var` as a stage input or output, if it is a global with `in` or `out`.
pub fn record_varying(parser: &mut Parser, var: VarId, qualifiers: &Qualifiers, location: SourceLocation) {
    if let Some(direction) = qualifiers.direction.filter(|_| parser.check.is_at_top_level()) {
        let is_output = direction == Direction::Out;
        parser.check.read_only.extend((!is_output).then_some(var));
        parser.declared.varyings.push(Varying { var, is_output, builtin: None });
        check_varying(parser, var, qualifiers, location);
    }
}

fn check_varying(parser: &mut Parser, var: VarId, qualifiers: &Qualifiers, location: SourceLocation) {
    let (module, dialect) = (&parser.check.module, parser.check.dialect);
    let (ty, inner) = (module[var].ty, module.get_base_type(module[var].ty));
    let fields = if let Type::Struct(_) = inner { module.get_member_types(inner) } else { Vec::new() };
    let contains_type =
        |predicate: fn(Type) -> bool| fields.iter().chain([&inner]).any(|&part| predicate(module.get_base_type(part)));
    let is_output = qualifiers.direction == Some(Direction::Out);
    let is_inter_stage = is_output == (dialect.stage == Some(Stage::Vertex));
    let is_nested = !fields.is_empty() && (ty != inner || fields.iter().any(|field| field.width() == 0));
    let error_message = match () {
        () if qualifiers.direction == Some(Direction::InOut) => "Only a parameter can be `inout`.",
        () if dialect.stage == Some(Stage::Compute) => "A compute shader has no `in` or `out` variables.",
        () if module[var].init.is_some() && (dialect.is_strict() || !is_output) => {
            "A stage input or output cannot have an initializer."
        }
        () if contains_type(|part| part.scalar() == Some(Scalar::Bool)) => {
            "A stage input or output cannot be a `bool`."
        }
        () if !is_inter_stage && is_output && !inner.is_scalar_or_vector() => {
            "A fragment output must be a scalar, a vector, or an array of them."
        }
        () if !dialect.is_strict() => return,
        () if !is_inter_stage && !is_output && ty.width() == 0 => "An attribute cannot be an array or a struct.",
        () if !is_inter_stage && (qualifiers.interpolation.is_some() || qualifiers.sampling.is_some()) => {
            "Interpolation qualifiers apply only to vertex outputs and fragment inputs."
        }
        () if is_inter_stage && is_nested => {
            "In GLSL ES 3.00, a varying struct cannot contain an array or a struct, or be an array element."
        }
        () if is_inter_stage && qualifiers.location.is_some() => {
            "In GLSL ES 3.00, only vertex inputs and fragment outputs can have a `location`."
        }
        () if is_inter_stage
            && contains_type(Type::is_integer)
            && qualifiers.interpolation != Some(Interpolation::Flat) =>
        {
            "An integer varying must be declared `flat`."
        }
        () if !is_output && qualifiers.has(QualifierFlags::INVARIANT) => "Only an output can be `invariant`.",
        () => return,
    };
    parser.check.report.error(DiagnosticCode::InvalidInterface, location, error_message);
}
