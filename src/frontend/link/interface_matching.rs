//! Assigns locations, and matches a fragment shader's inputs to its vertex shader's outputs.

use super::declarations::QualifierOwner;
use super::interface_variables::{InterfaceLeaf, UNASSIGNED};
use super::{EntryPoint, TranslationUnit};
use crate::frontend::parse::Qualifiers;
use crate::ir::*;
use crate::source::{DiagnosticCode, Language, SourceDiagnostic, Stage};

/// Assigns each unassigned leaf the lowest free location. With `by_name`, they are sorted by name first, so that
/// separately translated stages agree.
pub fn assign_locations(leaves: &mut [InterfaceLeaf], by_name: bool) -> Result<(), SourceDiagnostic> {
    let mut used_roles = Vec::new();
    for leaf in leaves.iter().filter(|leaf| {
        leaf.is_active
            && leaf.variable.role != UNASSIGNED
            && !matches!(leaf.variable.role, InterfaceBinding::Builtin(_))
    }) {
        if used_roles.contains(&leaf.variable.role) {
            return Err(SourceDiagnostic::error(
                DiagnosticCode::InvalidInterface,
                leaf.variable.span,
                format!("The location of `{}` overlaps that of another variable.", leaf.variable.name),
            ));
        }
        used_roles.push(leaf.variable.role);
    }
    let mut unassigned: Vec<_> =
        leaves.iter_mut().filter(|leaf| leaf.is_active && leaf.variable.role == UNASSIGNED).collect();
    if by_name {
        unassigned.sort_by_key(|leaf| leaf.key.split(['.', '[']).next().map(String::from));
    }
    let free = (0..).map(InterfaceBinding::Location).filter(|role| !used_roles.contains(role));
    unassigned.into_iter().zip(free).for_each(|(leaf, role)| leaf.variable.role = role);
    Ok(())
}

fn is_used(module: &Module, var: VarId) -> bool {
    module.collect_used_exprs().into_iter().any(|expr| module[expr].kind == ExprKind::Var(var))
}

pub fn link_interfaces(
    units: &[TranslationUnit],
    vertex: &mut EntryPoint,
    fragment: &mut EntryPoint,
    diagnostics: &mut Vec<SourceDiagnostic>,
) {
    let (writer, reader) = (&units[vertex.unit_index], &units[fragment.unit_index]);
    let matches_by_semantic = reader.dialect.rules().has_signature_interface;
    for input in fragment
        .inputs
        .iter_mut()
        .filter(|input| input.is_active && !matches!(input.variable.role, InterfaceBinding::Builtin(_)))
    {
        let is_match = |output: &&mut InterfaceLeaf| {
            if input.variable.role == UNASSIGNED {
                output.key == input.key
            } else {
                output.variable.role == input.variable.role
            }
        };
        let (name, span) = (input.variable.name.clone(), input.variable.span);
        let Some(output) = vertex.outputs.iter_mut().find(is_match) else {
            input.is_active = false;
            if matches_by_semantic {
                diagnostics.push(SourceDiagnostic::warning(
                    DiagnosticCode::InterfaceMismatch,
                    span,
                    format!("The vertex shader does not write `{}`, so `{name}` is zero.", input.key),
                ));
            } else if input.root.is_some_and(|var| is_used(&reader.module, var)) {
                diagnostics.push(SourceDiagnostic::error(
                    DiagnosticCode::InterfaceMismatch,
                    span,
                    format!("The vertex shader has no output `{name}`."),
                ));
            }
            continue;
        };
        let is_narrower = input.variable.role != UNASSIGNED
            && input.ty.scalar() == output.ty.scalar()
            && input.ty.width() < output.ty.width();
        let get_root_type_name = |unit: &TranslationUnit, leaf: &InterfaceLeaf| {
            leaf.root.filter(|_| unit.dialect.is_strict()).map(|var| unit.module.format_glsl_type(unit.module[var].ty))
        };
        let is_same = input.ty == output.ty
            && get_root_type_name(writer, output).zip(get_root_type_name(reader, input)).is_none_or(|(a, b)| a == b);
        if !matches_by_semantic && !is_narrower && !is_same {
            let [written, read] = [(writer, &*output), (reader, &*input)].map(|(unit, leaf)| {
                get_root_type_name(unit, leaf).unwrap_or_else(|| unit.module.format_glsl_type(leaf.ty))
            });
            let message = match written == read {
                true => format!("`{name}` has different members in the vertex shader than here."),
                false => format!("`{name}` is `{written}` in the vertex shader but `{read}` here."),
            };
            diagnostics.push(SourceDiagnostic::error(DiagnosticCode::InterfaceMismatch, span, message));
        } else if reader.dialect.is_strict() && input.variable.interpolation != output.variable.interpolation {
            diagnostics.push(SourceDiagnostic::error(
                DiagnosticCode::InterfaceMismatch,
                span,
                format!("`{name}` is `flat` in only one of the two shaders."),
            ));
        }
        (input.variable.role, input.variable.ty) = (output.variable.role, output.variable.ty);
        // WebGPU requires both stages to declare the same interpolation. The fragment shader's takes precedence.
        if output.variable.ty.is_float() {
            (output.variable.interpolation, output.variable.sampling) =
                (input.variable.interpolation, input.variable.sampling);
        }
        (input.variable.interpolation, input.variable.sampling) =
            (output.variable.interpolation, output.variable.sampling);
    }
    if reader.dialect.language == Language::Glsl {
        diagnostics.extend(find_uniform_mismatch(writer, reader));
    }
}

/// Formats the properties of a uniform, or of one of its fields, that must match between the stages.
fn format_uniform_signature(unit: &TranslationUnit, ty: Type, qualifiers: Qualifiers, in_block: bool) -> String {
    let module = &unit.module;
    let detail = match module.get_base_type(ty) {
        Type::Struct(id) => {
            let field = |(index, field): (u32, &Field)| {
                let field_qualifiers =
                    unit.declared.get_qualifiers(QualifierOwner::Field(id, index)).inherit_from(&qualifiers);
                format!(
                    "{} {};",
                    format_uniform_signature(unit, field.ty, field_qualifiers, in_block),
                    &module[field.name]
                )
            };
            (0..).zip(&module[id].fields).map(field).collect()
        }
        inner if in_block => format!("{}", inner.is_matrix() && qualifiers.field.is_row_major == Some(true)),
        inner if unit.dialect.is_strict() && inner.scalar() != Some(Scalar::Bool) => {
            let default = if unit.dialect.stage == Some(Stage::Vertex) { "highp" } else { "mediump" };
            qualifiers.precision.map_or(default, |precision| &module[precision]).to_owned()
        }
        _ => String::new(),
    };
    format!("{} {{{detail}}}", module.format_glsl_type(ty))
}

/// Returns an error if a uniform or block differs between the stages. In OpenGL they share each one by name.
fn find_uniform_mismatch(writer: &TranslationUnit, reader: &TranslationUnit) -> Option<SourceDiagnostic> {
    let collect_signatures = |unit: &TranslationUnit| -> Vec<_> {
        let TranslationUnit { module, declared, .. } = unit;
        let (default_block, vars) =
            declared.default_block.as_ref().map_or((None, &[][..]), |(block, vars)| (Some(*block), vars));
        let is_block = |var: &&VarId| {
            module[**var].storage == Storage::Resource(ResourceSpace::Uniform) && Some(**var) != default_block
        };
        let mut uniforms: Vec<_> = vars.iter().chain(declared.blocks.keys().filter(is_block)).copied().collect();
        uniforms.sort_unstable();
        let describe = |var: VarId| {
            format_uniform_signature(
                unit,
                module[var].ty,
                declared.get_qualifiers(QualifierOwner::Var(var)),
                declared.blocks.contains_key(&var),
            )
        };
        uniforms
            .into_iter()
            .map(|var| (declared.get_source_name(module, var), (describe(var), module[var].span)))
            .collect()
    };
    let vertex_signatures: rustc_hash::FxHashMap<_, _> = collect_signatures(writer).into_iter().collect();
    let (name, (_, span)) = collect_signatures(reader)
        .into_iter()
        .find(|(name, signature)| vertex_signatures.get(name).is_some_and(|other| other.0 != signature.0))?;
    Some(SourceDiagnostic::error(
        DiagnosticCode::InterfaceMismatch,
        span,
        format!("The uniform `{name}` has a different type, precision or layout in the vertex shader."),
    ))
}
