//! Builds the public reflection data of a shader: its inputs, outputs, resources and constants.

use super::TranslationUnit;
use super::access_paths::format_path_step;
use crate::graph::{
    BoundResource, Member, Reflection, Repeat, ResourceKind, SpecialisationConstant, TextureShape, Varying,
};
use crate::ir::*;

pub fn build_reflection(module: &Module, unit: &TranslationUnit, interface: &Interface) -> Reflection {
    let constant = |&(var, id): &(VarId, u32)| SpecialisationConstant {
        name: module[module[var].name].into(),
        id,
        scalar: get_scalar_name(module[var].ty),
        default: module[var].init.and_then(|init| module.evaluate(init)).map_or(0.0, |value| value[0].as_decimal()),
    };
    let is_atomic = |expr: ExprId| matches!(module[expr].kind, ExprKind::Builtin(builtin, _) if builtin.is_atomic());
    Reflection {
        language: interface.language,
        stage: interface.stage,
        entry: interface.entry_name.clone(),
        inputs: interface.inputs.iter().map(|variable| reflect_varying(module, variable)).collect(),
        outputs: interface.outputs.iter().map(|variable| reflect_varying(module, variable)).collect(),
        resources: interface.resources.iter().map(|resource| reflect_resource(module, unit, resource)).collect(),
        constants: interface.constants.iter().map(constant).collect(),
        workgroup_size: interface.workgroup_size,
        y_down: unit.dialect.is_for_vulkan(),
        vector_first: has_vectors_first(module),
        uses_atomics: module.collect_used_exprs().into_iter().any(is_atomic),
    }
}

fn get_scalar_name(ty: Type) -> String {
    ty.scalar().unwrap_or(Scalar::Float).name().into()
}

fn reflect_varying(module: &Module, variable: &InterfaceVariable) -> Varying {
    let (location, builtin) = match variable.role {
        InterfaceBinding::Location(location) => (Some(location), None),
        InterfaceBinding::SecondColor => (Some(0), None),
        InterfaceBinding::Builtin(system) => {
            (None, [system.wgsl(), system.hlsl(), &variable.name].into_iter().find(|name| !name.is_empty()))
        }
    };
    Varying {
        name: variable.name.clone(),
        scalar: variable.ty.scalar().map_or(Scalar::Float, Scalar::widen).name().into(),
        components: module.scalar_count(variable.ty) as u32,
        location,
        builtin: builtin.map(String::from),
        semantic: variable.semantic.clone(),
        interpolation: format!("{:?}", variable.interpolation).to_lowercase(),
        sampling: [None, Some("centroid"), Some("sample")][variable.sampling as usize].map(String::from),
    }
}

fn has_vectors_first(module: &Module) -> bool {
    let reads_resource = |matrix: ExprId| {
        module.any_subexpr(matrix, &mut |subexpr| matches!(module[subexpr].kind, ExprKind::Var(var) if matches!(module[var].storage, Storage::Resource(_))))
    };
    let score = |expr: ExprId| match module[expr].kind {
        ExprKind::Binary(BinaryOp::MatMul, left, right) => match (module[left].ty, module[right].ty) {
            // Wider vectors dominate, because a normal's matrix is often multiplied in the opposite order.
            (Type::Vector(_, width), _) => i32::from(width).pow(4) * if reads_resource(right) { 4 } else { 1 },
            (_, Type::Vector(_, width)) => -i32::from(width).pow(4) * if reads_resource(left) { 4 } else { 1 },
            _ => 0,
        },
        _ => 0,
    };
    module.collect_used_exprs().into_iter().map(|expr| i64::from(score(expr))).sum::<i64>() > 0
}

fn collect_members(module: &Module, ty: Type, layout: &TypeLayout, mut member: Member, out: &mut Vec<Member>) {
    match (&layout.parts, ty) {
        (LayoutKind::Elements { stride, element_layout: each }, Type::Array(array)) => {
            member.name += "[]";
            member.arrays.push(Repeat { length: module[array].length, stride: *stride });
            collect_members(module, module[array].element, each, member, out);
        }
        (LayoutKind::Fields(fields), Type::Struct(id)) => {
            for (index, (offset, field)) in fields.iter().enumerate() {
                let name = (member.name.clone() + &format_path_step(module, ty, index)).trim_start_matches('.').into();
                let part =
                    Member { name, offset: member.offset + offset, arrays: member.arrays.clone(), ..Member::default() };
                collect_members(module, module[id].fields[index].ty, field, part, out);
            }
        }
        (&LayoutKind::Matrix { stride, is_row_major: by_rows }, _) if let Some(shape) = module.get_matrix_shape(ty) => {
            let size = shape.scalar.byte_size();
            let (column_stride, component_stride) = if by_rows { (size, stride) } else { (stride, size) };
            out.push(Member {
                scalar: shape.scalar.name().into(),
                components: shape.column_count.into(),
                columns: shape.row_count.into(),
                column_stride,
                component_stride,
                ..member
            });
        }
        _ => {
            let (components, column_stride) = (u32::from(ty.width()), layout.size);
            out.push(Member {
                scalar: get_scalar_name(ty),
                components,
                columns: 1,
                column_stride,
                component_stride: column_stride / components.max(1),
                ..member
            });
        }
    }
}

fn collect_buffer_members(module: &Module, unit: &TranslationUnit, resource: &Resource) -> Vec<Member> {
    let (mut result, ty) = (Vec::new(), module[resource.var].ty);
    match (&unit.declared.default_block, &resource.layout.parts) {
        (Some((block, vars)), LayoutKind::Fields(fields)) if *block == resource.var => {
            for (&var, (offset, layout)) in vars.iter().zip(fields) {
                let member = Member {
                    name: unit.declared.get_source_name(module, var),
                    offset: *offset,
                    default: module[var]
                        .init
                        .and_then(|init| module.evaluate(init))
                        .into_iter()
                        .flatten()
                        .map(Value::as_decimal)
                        .collect(),
                    annotations: unit.declared.annotations.get(&var).cloned().unwrap_or_default(),
                    ..Member::default()
                };
                collect_members(module, module[var].ty, layout, member, &mut result);
            }
        }
        _ => collect_members(module, ty, &resource.layout, Member::default(), &mut result),
    }
    result
}

/// Returns the offset and the stride of the runtime-sized array in `ty`, if there is one.
fn find_runtime_array(module: &Module, ty: Type, layout: &TypeLayout) -> Option<(u32, u32)> {
    match (&layout.parts, ty) {
        (LayoutKind::Elements { stride, .. }, Type::Array(array)) if module[array].length == 0 => Some((0, *stride)),
        (LayoutKind::Fields(fields), Type::Struct(id)) => {
            let (offset, last) = fields.last()?;
            find_runtime_array(module, module[id].fields.last()?.ty, last)
                .map(|(start, stride)| (offset + start, stride))
        }
        _ => None,
    }
}

fn reflect_resource(module: &Module, unit: &TranslationUnit, resource: &Resource) -> BoundResource {
    let (Var { ty, storage, .. }, view) =
        (&module[resource.var], unit.declared.views.get(&unit.declared.get_source_var(resource.var)));
    let texture = if let Type::Texture(texture) = *ty { Some(texture) } else { None };
    let image = texture.filter(|texture| texture.has_any_flag(TextureFlags::STORAGE));
    let kind = match (*storage, *ty) {
        (Storage::Resource(ResourceSpace::Uniform), _) => ResourceKind::UniformBuffer,
        (Storage::Resource(ResourceSpace::Push), _) => ResourceKind::PushConstants,
        (_, Type::SamplerState { compares: true }) => ResourceKind::ComparisonSampler,
        (_, Type::SamplerState { .. }) => ResourceKind::Sampler,
        _ if image.is_some() => ResourceKind::StorageTexture,
        _ if texture.is_some() => ResourceKind::Texture,
        _ => ResourceKind::StorageBuffer,
    };
    let space =
        if resource.register_space == 0 { String::new() } else { format!(", space{}", resource.register_space) };
    let (size, stride) = find_runtime_array(module, *ty, &resource.layout).unwrap_or((
        resource.layout.size.next_multiple_of(if module.get_register_class(resource.var) == 'b' { 16 } else { 4 }),
        0,
    ));
    BoundResource {
        name: resource.name.clone(),
        kind,
        group: resource.group,
        binding: resource.binding,
        register: format!("{}{}{space}", module.get_register_class(resource.var), resource.register),
        is_read: image.is_none_or(|image| image.has_any_flag(TextureFlags::READ)),
        is_written: *storage == Storage::Resource(ResourceSpace::ReadWrite)
            || image.is_some_and(|image| image.has_any_flag(TextureFlags::WRITTEN)),
        size,
        stride,
        members: if ty.is_handle() { Vec::new() } else { collect_buffer_members(module, unit, resource) },
        texture: texture.map(|texture| TextureShape {
            dimension: texture.dimension,
            is_array: texture.has_any_flag(TextureFlags::ARRAY),
            is_multisampled: texture.has_any_flag(TextureFlags::MULTISAMPLED),
            sample_type: if texture.has_any_flag(TextureFlags::DEPTH) { "depth" } else { texture.scalar.name() }.into(),
            format: texture.format.map(|format| format.name().into()),
            effect_texture: view.map(|view| view.texture),
            is_srgb: view.is_some_and(|view| view.is_srgb),
            level: view.map_or(0, |view| view.level),
        }),
        sampler: view.filter(|_| texture.is_none()).map(|view| view.sampler.clone()),
    }
}
