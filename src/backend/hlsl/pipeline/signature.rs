//! Legalizes the entry function's input and output signatures for Direct3D.
//!
//! From shader model 4, stages are linked by order, not by name. Vertex outputs are therefore sorted, and a pixel
//! shader declares a prefix of them, including unused ones. Some values also have different types than in the IR.
//!
//! ```text
//! struct In { vec2 uv; };        struct In { float4 position : SV_Position; float2 uv : TEXCOORD0; };
//! ```

use super::indexed_inputs::copy_indexed_inputs;
use super::position::{find_component_read, invert_w};
use crate::backend::hlsl::Dialect;
use crate::ir::*;
use crate::options::ShaderModel;
use crate::source::{SourceDiagnostic, Span, Stage};
use crate::transform::call_polyfill;

const NONE: Span = Span::NONE;
const POSITION: InterfaceBinding = InterfaceBinding::Builtin(BuiltinValue::Position);

pub fn legalize_signature(module: &mut Module, dialect: Dialect) -> Result<(), SourceDiagnostic> {
    let interface = module.interface.clone();
    for (variable, is_input) in
        interface.inputs.iter().map(|it| (it, true)).chain(interface.outputs.iter().map(|it| (it, false)))
    {
        check_interface_variable(variable, is_input, interface.stage, dialect)?;
    }
    let is_fragment = interface.stage == Stage::Fragment;
    if let Some(position) = interface.inputs.iter().find(|variable| is_fragment && variable.role == POSITION) {
        match dialect.is_model_3() {
            true => find_component_read(module, position, 2).map_or(Ok(()), |span| {
                Err(dialect.unsupported_error(span, "the z or w component of the fragment position"))
            })?,
            false => invert_w(module, position),
        }
    }

    let mut inputs: Vec<_> = interface
        .inputs
        .iter()
        .flat_map(|variable| lower_interface_variable(module, variable, &interface, true, dialect))
        .collect();
    if is_fragment {
        inputs = link_pixel_inputs(inputs, &interface, dialect);
    }
    if has_same_signature(&inputs, &interface.inputs) {
        // Only the semantics may differ.
        if !inputs.is_empty() {
            module.interface_mut().inputs = inputs;
        }
    } else {
        replace_inputs(module, &interface.inputs, inputs);
    }

    if !dialect.is_model_3() {
        copy_indexed_inputs(module);
    }

    let mut outputs: Vec<_> = interface
        .outputs
        .iter()
        .flat_map(|variable| lower_interface_variable(module, variable, &interface, false, dialect))
        .collect();
    let needs_half_pixel_offset = interface.stage == Stage::Vertex && dialect.is_model_3();
    if interface.stage == Stage::Vertex && !dialect.is_model_3() {
        sort_for_linking(&mut outputs);
    }
    if is_fragment && dialect.is_model_3() {
        // Color targets must be contiguous from location 0.
        let locations = Vec::from_iter(outputs.iter().filter_map(|variable| match variable.role {
            InterfaceBinding::Location(location) => Some(location),
            _ => None,
        }));
        let missing = (0..=locations.iter().copied().max().unwrap_or(0)).filter(|it| !locations.contains(it));
        outputs.extend(missing.map(|location| InterfaceVariable {
            role: InterfaceBinding::Location(location),
            ..InterfaceVariable::create_color_output()
        }));
        if interface.outputs.is_empty() {
            add_default_color_output(module);
            return Ok(());
        }
    }
    if needs_half_pixel_offset
        || !(has_same_signature(&outputs, &interface.outputs) || reorder_outputs(module, &outputs))
    {
        replace_outputs(module, &interface.outputs, outputs, needs_half_pixel_offset);
    }
    Ok(())
}

/// Makes the entry function return zero. A later transform adds the final `return`, as for other functions.
fn add_default_color_output(module: &mut Module) {
    let entry = module.entry;
    let mut body = std::mem::take(&mut module[entry].body);
    body.rewrite(&mut |block| {
        for stmt in block.stmts.iter_mut().filter(|stmt| matches!(stmt.kind, StmtKind::Return(None))) {
            stmt.kind = StmtKind::Return(Some(module.build_zero(Type::VEC4, NONE)));
        }
    });
    (module[entry].body, module[entry].result) = (body, Type::VEC4);
    module.interface_mut().outputs = vec![InterfaceVariable::create_color_output()];
}

/// Returns the shader model 3 form of `semantic`, if any. Between stages, `POSITION0` is the clip-space position.
pub fn get_model3_semantic(semantic: &str, is_varying: bool) -> Option<String> {
    let base_name = semantic.trim_end_matches(char::is_numeric);
    let index = semantic[base_name.len()..]
        .parse::<u8>()
        .unwrap_or(0)
        .saturating_add(u8::from(is_varying && base_name == "POSITION"));
    let known = [
        "POSITION",
        "NORMAL",
        "TEXCOORD",
        "COLOR",
        "TANGENT",
        "BINORMAL",
        "BLENDWEIGHT",
        "BLENDINDICES",
        "FOG",
        "PSIZE",
        "DEPTH",
    ];
    (known.contains(&base_name) && index < 16).then(|| format!("{base_name}{index}"))
}

fn check_interface_variable(
    variable: &InterfaceVariable,
    is_input: bool,
    stage: Stage,
    dialect: Dialect,
) -> Result<(), SourceDiagnostic> {
    use ShaderModel::{Five, Four, Six, Three};
    let is_varying = (stage == Stage::Fragment) == is_input;
    let (min_model, construct) = match variable.role {
        _ if variable.ty.is_double() => (None, format!("the `double` varying `{}`", variable.name)),
        InterfaceBinding::Builtin(builtin) => {
            let min_model = match builtin {
                BuiltinValue::Position | BuiltinValue::PointSize | BuiltinValue::FrontFacing | BuiltinValue::Depth => {
                    Some(Three)
                }
                BuiltinValue::Layer | BuiltinValue::Viewport if !is_input => Some(Five),
                BuiltinValue::SampleIndex | BuiltinValue::SampleMask => Some(Five),
                BuiltinValue::ViewIndex => Some(Six),
                BuiltinValue::PointCoord => None,
                _ => Some(Four),
            };
            let semantic = Some(builtin.hlsl()).filter(|it| !it.is_empty()).map(|it| format!(" ({it})"));
            (min_model, format!("`{}`{}", variable.name, semantic.unwrap_or_default()))
        }
        InterfaceBinding::SecondColor => (Some(Four), "dual-source blending".into()),
        _ if variable.sampling == Sampling::Sample => (Some(Five), "per-sample interpolation".into()),
        _ if is_varying && variable.interpolation != Interpolation::Perspective => {
            (Some(Four), format!("the non-perspective interpolation of `{}`", variable.name))
        }
        InterfaceBinding::Location(4..) if stage == Stage::Fragment && !is_input => {
            (Some(Four), "more than four color targets".into())
        }
        InterfaceBinding::Location(16..) => (Some(Five), "a location above 15".into()),
        InterfaceBinding::Location(_) => match &variable.semantic {
            Some(declared_semantic)
                if (is_input || is_varying) && get_model3_semantic(declared_semantic, is_varying).is_none() =>
            {
                (Some(Four), format!("the semantic {declared_semantic}"))
            }
            _ => return Ok(()),
        },
    };
    if min_model.is_some_and(|min_model| dialect.model() >= min_model) {
        Ok(())
    } else {
        Err(dialect.unsupported_error(variable.span, &construct))
    }
}

fn has_same_signature(new: &[InterfaceVariable], old: &[InterfaceVariable]) -> bool {
    new.iter().map(|variable| (variable.role, variable.ty)).eq(old.iter().map(|variable| (variable.role, variable.ty)))
}

/// Returns the HLSL interface variables that represent `variable`.
fn lower_interface_variable(
    module: &Module,
    variable: &InterfaceVariable,
    interface: &Interface,
    is_input: bool,
    dialect: Dialect,
) -> Vec<InterfaceVariable> {
    let is_model3_pixel_shader = dialect.is_model_3() && interface.stage == Stage::Fragment;
    let ty = match (variable.role, variable.ty) {
        (InterfaceBinding::Builtin(BuiltinValue::WorkgroupCount), _) => return Vec::new(),
        (_, Type::Array(array)) => {
            let length = module[array].length;
            let create_chunk = |first: u32| InterfaceVariable {
                name: format!("clip_distances{}", if first > 0 { "_2" } else { "" }),
                ty: Type::scalar_or_vector(Scalar::Float, (length - first).min(4) as u8),
                semantic: Some(format!("SV_ClipDistance{}", first / 4)),
                ..variable.clone()
            };
            return (0..length).step_by(4).map(create_chunk).collect();
        }
        (POSITION, _) if is_model3_pixel_shader => Type::VEC2,
        (InterfaceBinding::Builtin(BuiltinValue::FrontFacing), _) if is_model3_pixel_shader => Type::FLOAT,
        (InterfaceBinding::Location(_), _) if is_model3_pixel_shader && !is_input => Type::VEC4,
        _ => variable.ty,
    };
    vec![InterfaceVariable { ty, ..variable.clone() }]
}

/// Sorts `variables` into link order. An HLSL source keeps its declared order, which its other shaders rely on.
fn sort_for_linking(variables: &mut [InterfaceVariable]) {
    let has_declared_semantics = variables
        .iter()
        .any(|variable| matches!(variable.role, InterfaceBinding::Location(_)) && variable.semantic.is_some());
    variables.sort_by_key(|variable| match variable.role {
        POSITION | InterfaceBinding::Location(_) if has_declared_semantics => 0,
        POSITION => 0,
        InterfaceBinding::Location(location) => 1 + location,
        _ => u32::MAX,
    });
}

/// Returns the pixel shader's `inputs`, starting with the vertex outputs up to the last one that it reads.
fn link_pixel_inputs(
    mut inputs: Vec<InterfaceVariable>,
    interface: &Interface,
    dialect: Dialect,
) -> Vec<InterfaceVariable> {
    let mut vertex_outputs = interface.linked.clone();
    for variable in inputs.iter_mut().filter(|variable| matches!(variable.role, InterfaceBinding::Location(_))) {
        if let Some(linked) = vertex_outputs.iter().find(|linked| linked.role == variable.role) {
            variable.semantic = linked.semantic.clone();
            if !dialect.is_model_3() && linked.ty.width() > variable.ty.width() {
                variable.ty = variable.ty.scalar().map_or(variable.ty, |scalar| linked.ty.with_scalar(scalar));
            }
        }
    }
    let Some(first) = inputs
        .iter()
        .find(|variable| matches!(variable.role, InterfaceBinding::Location(_)))
        .filter(|_| !dialect.is_model_3())
    else {
        if dialect.is_model_3() || vertex_outputs.is_empty() || !inputs.iter().any(|variable| variable.role == POSITION)
        {
            return inputs;
        }
        return prepend_vertex_outputs(vertex_outputs, inputs);
    };
    if vertex_outputs.is_empty() && first.semantic.is_none() {
        vertex_outputs = vec![InterfaceVariable {
            name: "position".into(),
            role: POSITION,
            ..InterfaceVariable::create_color_output()
        }];
        vertex_outputs.extend(inputs.iter().filter(|variable| variable.role != POSITION).cloned());
    }
    prepend_vertex_outputs(vertex_outputs, inputs)
}

fn prepend_vertex_outputs(
    mut vertex_outputs: Vec<InterfaceVariable>,
    mut inputs: Vec<InterfaceVariable>,
) -> Vec<InterfaceVariable> {
    vertex_outputs.retain(|variable| matches!(variable.role, POSITION | InterfaceBinding::Location(_)));
    sort_for_linking(&mut vertex_outputs);
    vertex_outputs.truncate(
        vertex_outputs
            .iter()
            .rposition(|variable| inputs.iter().any(|it| it.role == variable.role))
            .map_or(0, |last| last + 1),
    );
    for variable in &mut vertex_outputs {
        match inputs.iter().position(|it| it.role == variable.role) {
            Some(index) => *variable = inputs.remove(index),
            None => (variable.span, variable.is_invariant) = (NONE, false),
        }
    }
    vertex_outputs.extend(inputs);
    vertex_outputs
}

/// Builds a read of `variable`. `container` is its parameter, or the struct that contains it.
pub fn read_interface_variable(module: &mut Module, variable: &InterfaceVariable, container: ExprId) -> ExprId {
    let container = module.duplicate_expr(container);
    if let InterfaceSite::Field(_, field) = variable.site { module.build_access(container, field) } else { container }
}

pub fn find_parameter(module: &Module, variable: &InterfaceVariable) -> VarId {
    let params = &module[module.entry].params;
    match variable.site {
        InterfaceSite::Param(index) => params[index],
        InterfaceSite::Field(id, _) => {
            params.iter().copied().find(|&param| module[param].ty == Type::Struct(id)).unwrap_or(params[0])
        }
        InterfaceSite::Result => unreachable!("an input is a parameter"),
    }
}

/// Declares a struct of `variables` before the entry function, and sets each one's site to its field.
fn add_interface_struct(module: &mut Module, name: &str, variables: &mut [InterfaceVariable]) -> StructId {
    let field = |variable: &InterfaceVariable| {
        let base_name = match variable.role {
            InterfaceBinding::Builtin(builtin)
                if builtin != BuiltinValue::ClipDistances && !builtin.wgsl().is_empty() =>
            {
                builtin.wgsl()
            }
            _ => variable.name.rsplit('.').next().unwrap_or_default().trim_start_matches("gl_"),
        };
        let base_name = base_name.replace(']', "").replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        Field {
            name: module.intern_symbol(if base_name.is_empty() { "value" } else { &base_name }),
            ty: variable.ty,
            span: NONE,
        }
    };
    let fields = variables.iter().map(field).collect();
    let id = module.add_struct(name, fields, NONE);
    (0..).zip(variables).for_each(|(index, variable)| variable.site = InterfaceSite::Field(id, index));
    let entry = module.items.iter().position(|&item| item == Item::Function(module.entry));
    module.items.insert(entry.unwrap_or(0), Item::Struct(id));
    id
}

fn replace_inputs(module: &mut Module, old: &[InterfaceVariable], mut new: Vec<InterfaceVariable>) {
    let (entry, name) = (module.entry, module.intern_symbol("inputs"));
    let containers: Vec<_> = old.iter().map(|variable| find_parameter(module, variable)).collect();
    // `new` is empty only if the workgroup count was the sole input.
    let ty =
        if new.is_empty() { Type::UINT } else { Type::Struct(add_interface_struct(module, "StageInputs", &mut new)) };
    let inputs = module.add_var(name, ty, Storage::Param(Direction::In), NONE);
    let params = std::mem::replace(&mut module[entry].params, Vec::from_iter((!new.is_empty()).then_some(inputs)));
    let sole_param = if let [only] = params[..] { Some((module[only].name, module[only].ty)) } else { None };
    let (container, mut declarations) = (module.build_var_ref(inputs, NONE), Vec::new());
    for param in params {
        let param_inputs = old.iter().zip(&containers).filter(|(_, container)| **container == param);
        let values: Vec<_> =
            param_inputs.map(|(variable, _)| build_input_value(module, variable, &new, container)).collect();
        if values.iter().all(|&value| module.is_lvalue(value)) && try_substitute_parameter(module, param, &values) {
            continue;
        }
        let value = match module[param].ty {
            ty @ Type::Struct(_) => module.build_constructor(ty, &values, NONE),
            _ => values[0],
        };
        module[param].storage = Storage::Local;
        declarations.push(Stmt::new(StmtKind::Declare(param, Some(value)), NONE));
    }
    // A struct that replaces another inherits its type name and parameter name.
    if let (Some((name, Type::Struct(old))), Type::Struct(id)) = (sole_param, ty)
        && !module.items.contains(&Item::Struct(old))
    {
        (module[inputs].name, module[id].name) = (name, module[old].name);
    }
    module[entry].body.stmts.splice(..0, declarations);
    module.interface_mut().inputs = new;
}

/// Replaces each use of `param` or its fields with the matching entry of `lvalues`. Returns false, without changes, if
/// a struct is used as a whole or an entry is a swizzle.
fn try_substitute_parameter(module: &mut Module, param: VarId, lvalues: &[ExprId]) -> bool {
    let (mut reads, mut fields) = (Vec::new(), Vec::new());
    module.visit_item(Item::Function(module.entry), &mut |expr| match module[expr].kind {
        ExprKind::Var(var) if var == param => reads.push((expr, 0)),
        ExprKind::Field(base, field) if module[base].kind == ExprKind::Var(param) => {
            fields.push((expr, field as usize))
        }
        _ => {}
    });
    let ty = module[param].ty;
    let is_swizzled = lvalues.iter().any(|&lvalue| matches!(module[lvalue].kind, ExprKind::Swizzle(..)));
    if is_swizzled || (matches!(ty, Type::Struct(_)) && fields.len() < reads.len()) {
        return false;
    }
    for (expr, index) in if fields.is_empty() { reads } else { fields } {
        let lvalue = module.duplicate_expr(lvalues[index]);
        module.replace_expr(expr, lvalue);
    }
    if let Type::Struct(id) = ty {
        module[param].ty = Type::Void;
        super::buffers::remove_struct_if_unused(module, id);
    }
    true
}

/// Builds the IR value of the input `variable` from the HLSL inputs in `new`.
fn build_input_value(
    module: &mut Module,
    variable: &InterfaceVariable,
    new: &[InterfaceVariable],
    container: ExprId,
) -> ExprId {
    let parts: Vec<_> = new
        .iter()
        .filter(|it| it.role == variable.role)
        .map(|it| read_interface_variable(module, it, container))
        .collect();
    let number = |module: &mut Module, value| module.build_literal(Value::Float(value), NONE);
    match (variable.role, &parts[..]) {
        (_, []) => super::buffers::add_uniform(module, "Dispatch", "workgroup_count", variable.ty),
        (InterfaceBinding::Builtin(BuiltinValue::ClipDistances), _) => {
            let mut components = Vec::new();
            for &part in &parts {
                for component in 0..module[part].ty.width() {
                    let base = module.duplicate_expr(part);
                    components.push(if module[part].ty.is_scalar() {
                        base
                    } else {
                        module.build_access(base, component.into())
                    });
                }
            }
            module.build_constructor(variable.ty, &components, NONE)
        }
        (_, &[same, ..]) if module[same].ty == variable.ty => same,
        (POSITION, &[corner, ..]) => crate::backend::hlsl::model3::build_pixel_center(module, corner),
        (InterfaceBinding::Builtin(BuiltinValue::FrontFacing), &[side, ..]) => {
            let zero = number(module, 0.0);
            module.build_binary(BinaryOp::Gt, side, zero, Type::BOOL)
        }
        (_, &[wider, ..]) => {
            module.build_swizzle(wider, Swizzle::new(&[0, 1, 2, 3][..variable.ty.width().into()], false), NONE)
        }
    }
}

/// Reorders the fields of the entry function's result to match `new`. Returns false if reordering is not enough.
fn reorder_outputs(module: &mut Module, new: &[InterfaceVariable]) -> bool {
    let ty @ Type::Struct(id) = module[module.entry].result else { return false };
    let old = |variable: &InterfaceVariable| match variable.site {
        InterfaceSite::Field(_, field) => {
            (module[id].fields[field as usize].ty == variable.ty).then_some(field as usize)
        }
        _ => None,
    };
    let Some(order) = new.iter().map(old).collect::<Option<Vec<_>>>() else { return false };
    // A user-defined struct may also be stored in a buffer, and its constructors may have side effects.
    if !module[id].span.is_none() {
        return false;
    }
    module[id].fields = order.iter().map(|&old| module[id].fields[old]).collect();
    module.rewrite_exprs(|module, expr| match module[expr].kind {
        ExprKind::Field(base, field) if module[base].ty == ty => {
            module[expr].kind =
                ExprKind::Field(base, order.iter().position(|&old| old == field as usize).unwrap_or(0) as u32);
        }
        ExprKind::Construct(args) if module[expr].ty == ty && !module[args].is_empty() => {
            let sorted: Vec<_> = order.iter().map(|&old| module[args][old]).collect();
            module[expr].kind = ExprKind::Construct(module.add_expr_list(&sorted));
        }
        _ => {}
    });
    module.interface_mut().outputs = (0..)
        .zip(new)
        .map(|(field, variable)| InterfaceVariable { site: InterfaceSite::Field(id, field), ..variable.clone() })
        .collect();
    true
}

/// Each `return x` of the entry function becomes `return to_outputs(x)`.
fn replace_outputs(
    module: &mut Module,
    old: &[InterfaceVariable],
    mut new: Vec<InterfaceVariable>,
    needs_half_pixel_offset: bool,
) {
    let (entry, ty) = (module.entry, Type::Struct(add_interface_struct(module, "StageOutputs", &mut new)));
    let mut results = Vec::new();
    module[entry]
        .body
        .visit(&mut |stmt| results.extend(if let StmtKind::Return(value) = stmt.kind { value } else { None }));
    module[entry].result = ty;
    for result in results {
        module.wrap_expr(result, |module, value| {
            let call = module.build_zero(ty, NONE);
            call_polyfill(module, call, "to_outputs", &[value], ["value"].into_iter(), |module, params| {
                let outputs = module.add_temporary("outputs", ty);
                let (container, mut stmts) =
                    (module.build_var_ref(outputs, NONE), vec![Stmt::new(StmtKind::Declare(outputs, None), NONE)]);
                for variable in old {
                    let value = read_interface_variable(module, variable, params[0]);
                    for (index, hlsl_output) in (0..).zip(new.iter().filter(|it| it.role == variable.role)) {
                        let (target, value) = (
                            read_interface_variable(module, hlsl_output, container),
                            convert_output_value(module, value, hlsl_output.ty, 4 * index),
                        );
                        stmts.push(module.build_assignment(target, value, NONE));
                        stmts.extend(
                            (needs_half_pixel_offset && variable.role == POSITION)
                                .then(|| build_half_pixel_offset(module, target)),
                        );
                    }
                }
                stmts.push(Stmt::new(StmtKind::Return(Some(container)), NONE));
                stmts
            });
            call
        });
    }
    module.interface_mut().outputs = new;
}

/// Converts the output `value` to `ty`. For an array, takes the elements starting at index `first`.
fn convert_output_value(module: &mut Module, value: ExprId, ty: Type, first: u32) -> ExprId {
    let mut parts = vec![module.duplicate_expr(value)];
    if let Type::Array(_) = module[value].ty {
        let element = |index| {
            let base = module.duplicate_expr(value);
            module.build_access(base, first + index)
        };
        parts = (0..ty.width().into()).map(element).collect();
    } else {
        let padding = &[0.0, 0.0, 0.0, 1.0][module[value].ty.width().into()..ty.width().into()];
        parts.extend(padding.iter().map(|&number| module.build_literal(Value::Float(number), NONE)));
    }
    if parts.len() == 1 && module[parts[0]].ty == ty { parts[0] } else { module.build_constructor(ty, &parts, NONE) }
}

/// Builds `position.xy += half_pixel * position.w`, since Direct3D 9 has pixel centers at integer coordinates.
fn build_half_pixel_offset(module: &mut Module, position: ExprId) -> Stmt {
    let [xy, w] = [&[0, 1][..], &[3]].map(|components| {
        let base = module.duplicate_expr(position);
        module.build_swizzle(base, Swizzle::new(components, false), NONE)
    });
    let half = super::buffers::add_uniform(module, "Viewport", "half_pixel", Type::VEC2);
    let shift = module.build_binary(BinaryOp::Mul, half, w, Type::VEC2);
    Stmt::new(StmtKind::Expr(module.add_expr(ExprKind::Assign(Some(BinaryOp::Add), xy, shift), Type::VEC2, NONE)), NONE)
}
