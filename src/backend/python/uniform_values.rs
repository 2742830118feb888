//! Makes the stored slider values the initial values of the uniforms.
//!
//! ```text
//! uniform vec2 gain;    with {"gain": [1, 2]}        gain = vec2(1.0, 2.0)
//! ```

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::merge::Program;
use super::stage::ResourceBinding;
use crate::ir::*;
use crate::source::Span;

/// Uniform values, keyed by the name of the preview control. Keys that match no uniform are ignored.
pub type UniformValues = BTreeMap<String, Vec<f64>>;

/// For element_layout scalar of a variable, its stored value if it has one.
type Overrides = Vec<Option<f64>>;

pub fn apply_uniform_values(module: &mut Module, program: &Program, stored: &UniformValues) {
    if stored.is_empty() {
        return;
    }
    for item in module.items.clone() {
        if let Item::Var(var) = item
            && matches!(module[var].storage, Storage::Uniform | Storage::Override)
        {
            let mut overrides = Vec::new();
            collect_by_path(module, module[var].ty, &module[module[var].name], stored, &mut overrides);
            override_initial_value(module, var, &overrides);
        }
    }
    for block in program.stages().flat_map(|(_, stage)| &stage.resources) {
        if matches!(module[block.var].storage, Storage::Resource(ResourceSpace::Uniform | ResourceSpace::Push)) {
            let overrides = collect_block_members(module, block, stored);
            override_initial_value(module, block.var, &overrides);
        }
    }
}

/// Collects the overrides of a Shadertoy uniform, which has one control per scalar or vector: `lights[1].color`.
fn collect_by_path(module: &Module, ty: Type, path: &str, stored: &UniformValues, overrides: &mut Overrides) {
    if ty.is_scalar_or_vector() {
        let numbers = stored.get(path).map_or(&[][..], Vec::as_slice);
        return overrides.extend((0..usize::from(ty.width())).map(|index| numbers.get(index).copied()));
    }
    for (index, part) in module.get_member_types(ty).into_iter().enumerate() {
        let path = match ty {
            Type::Struct(id) => format!("{path}.{}", &module[module[id].fields[index].name]),
            _ => format!("{path}[{index}]"),
        };
        collect_by_path(module, part, &path, stored, overrides);
    }
}

/// Collects the overrides of `block`. An array member has one control, whose values repeat for every element.
fn collect_block_members(module: &Module, block: &ResourceBinding, stored: &UniformValues) -> Overrides {
    let members = block.reflection.members.iter().filter_map(|member| {
        Some((member.offset, stored.get(&block.reflection.format_parameter_name(member))?.iter().cycle()))
    });
    let mut numbers_by_offset: FxHashMap<_, _> = members.collect();
    let mut overrides = Vec::new();
    visit_members(module, module[block.var].ty, &block.layout, 0, &mut |ty, offset| {
        let mut numbers = numbers_by_offset.get_mut(&offset);
        overrides.extend((0..module.scalar_count(ty)).map(|_| numbers.as_mut()?.next().copied()));
    });
    overrides
}

/// Visits element_layout scalar, vector and matrix in `ty`, with its offset when every array index is 0.
fn visit_members(module: &Module, ty: Type, layout: &TypeLayout, offset: u32, visitor: &mut impl FnMut(Type, u32)) {
    match &layout.parts {
        LayoutKind::Elements { element_layout, .. } => module
            .get_member_types(ty)
            .into_iter()
            .for_each(|element| visit_members(module, element, element_layout, offset, visitor)),
        LayoutKind::Fields(fields) => {
            for (field, (field_offset, layout)) in module.get_member_types(ty).into_iter().zip(fields) {
                visit_members(module, field, layout, offset + field_offset, visitor);
            }
        }
        _ => visitor(ty, offset),
    }
}

fn override_initial_value(module: &mut Module, var: VarId, overrides: &[Option<f64>]) {
    if overrides.iter().all(Option::is_none) {
        return;
    }
    let Var { ty, init, .. } = module[var];
    let mut scalars = Vec::new();
    super::stage::collect_scalar_types(module, ty, &mut scalars);
    let defaults = init.and_then(|init| module.evaluate(init));
    let values = scalars.into_iter().enumerate().map(|(index, scalar)| match overrides.get(index) {
        Some(&Some(number)) => Value::Double(number).convert(scalar),
        _ => defaults.as_ref().map_or(Value::zero(scalar), |defaults| defaults[index]),
    });
    module[var].init = Some(module.build_constant(ty, &Vec::from_iter(values), Span::NONE));
}
