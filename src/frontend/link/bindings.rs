//! Computes the layout of each buffer, and assigns each resource its binding and its register.
//!
//! Vulkan bindings are preserved. OpenGL and Direct3D number each resource class separately, so each class maps to its
//! own range of 100 bindings. An explicitly numbered resource thus has the same binding in separate translations.

use super::TranslationUnit;
use super::declarations::QualifierOwner;
use crate::frontend::parse::QualifierFlags;
use crate::ir::*;
use crate::source::{DiagnosticCode, Language, SourceDiagnostic, Stage};

const PUSH_CONSTANT_BINDING: u32 = 99;
const UNASSIGNED: u32 = u32::MAX;

fn compute_buffer_layout(module: &Module, unit: &TranslationUnit, var: VarId) -> Result<TypeLayout, SourceDiagnostic> {
    let (qualifiers, has_registers) =
        (unit.declared.get_qualifiers(QualifierOwner::Var(var)), unit.dialect.rules().has_registers);
    let layout_rules = match (module[var].storage, has_registers) {
        (Storage::Resource(ResourceSpace::Handle), _) => return Ok(TypeLayout::default()),
        (Storage::Resource(ResourceSpace::Uniform | ResourceSpace::Push), true) => LayoutRules::Registers,
        (_, true) => LayoutRules::Tight,
        (Storage::Resource(ResourceSpace::Uniform), false) => LayoutRules::Std140,
        (_, false) => LayoutRules::Std430,
    };
    let by_rows = qualifiers.field.is_row_major.unwrap_or(has_registers);
    let rule = |id, field: usize| unit.declared.get_qualifiers(QualifierOwner::Field(id, field as u32)).field;
    if layout_rules == LayoutRules::Registers {
        check_16_bit_constant_buffer(module, unit, var)?;
    }
    let mut layout = qualifiers.packing.unwrap_or(layout_rules).compute_layout(module, module[var].ty, by_rows, &rule);
    // Every target rounds the size of a struct that contains doubles up to a multiple of 8 bytes.
    if layout_rules != LayoutRules::Registers && module.contains_type(module[var].ty, &Type::is_double) {
        layout.size = layout.size.checked_next_multiple_of(8).unwrap_or(u32::MAX);
    }
    match is_valid_layout(&layout) && layout.size <= 1 << 28 {
        true => Ok(layout),
        false => Err(SourceDiagnostic::error(
            DiagnosticCode::InvalidLayout,
            module[var].span,
            "The member offsets of this buffer overlap or are not multiples of 4.",
        )),
    }
}

/// Only DXC has 16-bit types, and for these members its offsets follow no rule: some are not even aligned.
fn check_16_bit_constant_buffer(
    module: &Module,
    unit: &TranslationUnit,
    buffer: VarId,
) -> Result<(), SourceDiagnostic> {
    let Var { ty, span, .. } = module[buffer];
    let is_vector_like = |ty| module.get_matrix_shape(ty).is_some_and(MatrixShape::is_one_dimensional);
    let (construct, replacement) = match module.contains_type(ty, &Type::is_16_bit) {
        true if unit.declared.promotes_minimum_precision => {
            ("`min16float` and similar types", "`float16_t`, `int16_t` or `uint16_t`")
        }
        true if module.contains_type(ty, &is_vector_like) => ("matrices of one row or column", "vectors"),
        _ => return Ok(()),
    };
    let message = format!(
        "DXC has no consistent layout for {construct} beside 16-bit members in a constant buffer. Use {replacement}."
    );
    Err(SourceDiagnostic::error(DiagnosticCode::InvalidLayout, span, message))
}

fn is_valid_layout(layout: &TypeLayout) -> bool {
    match &layout.parts {
        LayoutKind::Elements { element_layout: each, .. } => is_valid_layout(each),
        LayoutKind::Fields(fields) => {
            let mut sorted: Vec<_> = fields.iter().collect();
            sorted.sort_by_key(|(offset, _)| *offset);
            let are_disjoint =
                sorted.array_windows().all(|[low, high]| low.0.saturating_add(low.1.size.max(1)) <= high.0);
            are_disjoint
                && fields.iter().all(|(offset, field)| offset % field.align.min(4) == 0 && is_valid_layout(field))
        }
        _ => true,
    }
}

/// Returns the first binding of the resource class of `var`.
fn get_base_binding(module: &Module, unit: &TranslationUnit, var: VarId) -> u32 {
    match (module.get_register_class(var), module[var].storage) {
        ('b', _) => 0,
        ('s', _) => 200,
        ('u', Storage::Resource(ResourceSpace::Handle)) if !unit.dialect.rules().has_registers => 400,
        ('t', storage) if unit.dialect.rules().has_registers || storage == Storage::Resource(ResourceSpace::Handle) => {
            100
        }
        _ => 300,
    }
}

/// Collects the resources of `module`. Those without an explicit binding are left to `assign_remaining_bindings`.
pub fn collect_resources(module: &Module, unit: &TranslationUnit) -> Result<Vec<Resource>, SourceDiagnostic> {
    let mut resources = Vec::<Resource>::new();
    for &item in &module.items {
        let Item::Var(var) = item else { continue };
        let Storage::Resource(space) = module[var].storage else { continue };
        let (origin, qualifiers) = (
            unit.declared.origins.get(&var),
            unit.declared.get_qualifiers(QualifierOwner::Var(unit.declared.get_source_var(var))),
        );
        let (texture_index, is_sampler_half) =
            origin.map_or((0, false), |origin| (origin.texture_index, origin.is_sampler_half));
        let is_vulkan = unit.dialect.language == Language::Vulkan || qualifiers.has(QualifierFlags::VULKAN_BINDING);
        let (group, class) = (qualifiers.group.unwrap_or(0), module.get_register_class(var));
        let binding = match qualifiers.binding {
            _ if space == ResourceSpace::Push => Some(PUSH_CONSTANT_BINDING),
            Some(binding) if is_vulkan => {
                (texture_index == 0).then_some(binding + if is_sampler_half { 200 } else { 0 })
            }
            binding => binding.map(|binding| get_base_binding(module, unit, var) + binding + texture_index),
        };
        let binding = binding.filter(|&binding| {
            binding < 1000 && resources.iter().all(|other| (other.group, other.binding) != (group, binding))
        });
        let keeps_registers = unit.dialect.rules().has_registers && !is_vulkan;
        let register_space = if keeps_registers { group } else { 0 };
        let is_free = |&register: &u32| {
            resources.iter().all(|other| {
                (module.get_register_class(other.var), other.register_space, other.register)
                    != (class, register_space, register)
            })
        };
        // Direct3D 11 has only eight slots for its most limited register class.
        let register = qualifiers
            .binding
            .map(|binding| binding + texture_index)
            .filter(|&register| keeps_registers || register < 8)
            .filter(is_free);
        resources.push(Resource {
            var,
            name: unit.declared.get_source_name(module, var),
            group,
            binding: binding.unwrap_or(UNASSIGNED),
            register: register.unwrap_or(UNASSIGNED),
            register_space,
            layout: compute_buffer_layout(module, unit, var)?,
            is_anonymous: unit.declared.blocks.get(&var).is_some_and(|block| block.is_anonymous),
            is_raw: unit.declared.byte_buffers.contains(&var),
            ..Resource::default()
        });
        if resources.len() > crate::source::limits::HANDLES * 2 {
            return Err(SourceDiagnostic::error(
                DiagnosticCode::TargetLimitExceeded,
                module[var].span,
                "The shader has more resources than WebGPU can bind.",
            ));
        }
    }
    Ok(resources)
}

/// Assigns the missing bindings and registers. Resources of the same name share a binding across stages, but
/// registers are per stage.
pub fn assign_remaining_bindings(shaders: &mut [(&TranslationUnit, &Module, &mut Interface)]) {
    let numbered = shaders.iter().flat_map(|(_, _, interface)| &interface.resources);
    let mut used_bindings: rustc_hash::FxHashSet<_> =
        numbered.map(|resource| (resource.group, resource.binding)).collect();
    let mut assigned = rustc_hash::FxHashMap::default();
    for (unit, module, interface) in shaders {
        for index in 0..interface.resources.len() {
            let Resource { var, ref name, group, binding, register, register_space, .. } = interface.resources[index];
            let (is_default_block, class) = (
                unit.declared.default_block.as_ref().is_some_and(|(block, _)| *block == var),
                module.get_register_class(var),
            );
            let has_duplicate_name = interface.resources[..index]
                .iter()
                .any(|other| other.name == *name && module.get_register_class(other.var) == class);
            // Each GLSL stage has its own default block, so their bindings must differ, even if translated apart.
            let base_binding = get_base_binding(module, unit, var)
                + u32::from(
                    is_default_block && interface.stage == Stage::Fragment && !unit.dialect.rules().has_registers,
                );
            let key = (
                name.clone(),
                group,
                base_binding,
                (is_default_block || has_duplicate_name || unit.dialect.language == Language::Reshade)
                    .then_some((unit.tab, var)),
            );
            if binding == UNASSIGNED {
                let allocate_binding =
                    || (base_binding..).find(|&binding| used_bindings.insert((group, binding))).unwrap_or(base_binding);
                interface.resources[index].binding = *assigned.entry(key).or_insert_with(allocate_binding);
            }
            if register == UNASSIGNED {
                let is_used = |register| {
                    interface.resources.iter().any(|other| {
                        (module.get_register_class(other.var), other.register_space, other.register)
                            == (class, register_space, register)
                    })
                };
                interface.resources[index].register = (0..).find(|&register| !is_used(register)).unwrap_or(0);
            }
        }
    }
}

/// Returns each specialization constant with its id.
pub fn collect_specialization_constants(
    module: &Module,
    unit: &TranslationUnit,
) -> Result<Vec<(VarId, u32)>, SourceDiagnostic> {
    let (mut constants, mut owners) = (Vec::new(), rustc_hash::FxHashMap::default());
    for &item in &module.items {
        if let Item::Var(var) = item
            && module[var].storage == Storage::Override
            && let Some(id) = unit.declared.get_qualifiers(QualifierOwner::Var(var)).constant_id
        {
            if let Some(first) = owners.insert(id, var) {
                let message = format!("`{}` already has the constant id {id}.", &module[module[first].name]);
                return Err(SourceDiagnostic::error(DiagnosticCode::InvalidLayout, module[var].span, message));
            }
            constants.push((var, id));
        }
    }
    Ok(constants)
}
