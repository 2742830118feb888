//! Metal and GLSL, which naga writes from the IR lowered for WGSL. The output is compiler-style, not idiomatic.

mod glsl_repairs;
mod glsl_version;

use std::collections::BTreeMap;

use naga::back::{glsl, msl};
use naga::valid::ModuleInfo;
use naga::{AddressSpace, ImageClass, Module, ResourceBinding, StorageAccess, TypeInner};

use crate::backend::naga_ir;
use crate::ir;
use crate::options::Target;
use crate::source::{DiagnosticCode, SourceDiagnostic};
use crate::transform::describe_draw_requirements;

/// Writes `Target::Metal` or `Target::Glsl`.
pub fn write(ir_module: &ir::Module, target: Target) -> Result<String, SourceDiagnostic> {
    let (name, entry_span) = (target.name(), ir_module.interface.entry_span);
    let create_error = |reason: String| {
        SourceDiagnostic::error(
            DiagnosticCode::UnsupportedByTarget,
            entry_span,
            format!("naga cannot write this as {name}: {reason}"),
        )
    };
    let (module, info) = naga_ir::build_module(ir_module, target)?;
    let text =
        if target == Target::Metal { write_metal(&module, &info) } else { write_glsl(ir_module, &module, &info) }
            .map_err(create_error)?;
    // The first line is Metal's opening comment, or GLSL's `#version`.
    let (first_line, rest) = text.split_once('\n').unwrap_or((&text, ""));
    Ok([first_line, "\n", &describe_draw_requirements(ir_module, target == Target::Glsl), rest].concat())
}

#[derive(Clone, Copy)]
enum ResourceKind {
    Buffer,
    Texture,
    Image,
    Sampler,
}

/// Returns the kind of each resource and whether it is writable, ordered by binding.
fn collect_resources(module: &Module) -> BTreeMap<ResourceBinding, (ResourceKind, bool)> {
    let describe = |global: &naga::GlobalVariable| match (&module.types[global.ty].inner, global.space) {
        (TypeInner::Sampler { .. }, _) => (ResourceKind::Sampler, false),
        (TypeInner::Image { class: ImageClass::Storage { access, .. }, .. }, _) => {
            (ResourceKind::Image, access.contains(StorageAccess::STORE))
        }
        (TypeInner::Image { .. }, _) => (ResourceKind::Texture, false),
        (_, AddressSpace::Storage { access }) => (ResourceKind::Buffer, access.contains(StorageAccess::STORE)),
        _ => (ResourceKind::Buffer, false),
    };
    module.global_variables.iter().filter_map(|(_, global)| Some((global.binding?, describe(global)))).collect()
}

fn allocate_slot(next_slot: &mut u8) -> u8 {
    std::mem::replace(next_slot, next_slot.saturating_add(1))
}

fn write_metal(module: &Module, info: &ModuleInfo) -> Result<String, String> {
    let (mut buffer_count, mut texture_count, mut sampler_count) = (0, 0, 0);
    let mut slots = msl::EntryPointResources::default();
    for (binding, (kind, mutable)) in collect_resources(module) {
        let mut target = msl::BindTarget { mutable, ..Default::default() };
        match kind {
            ResourceKind::Buffer => target.buffer = Some(allocate_slot(&mut buffer_count)),
            ResourceKind::Texture | ResourceKind::Image => target.texture = Some(allocate_slot(&mut texture_count)),
            ResourceKind::Sampler => {
                target.sampler = Some(msl::BindSamplerTarget::Resource(allocate_slot(&mut sampler_count)))
            }
        }
        slots.resources.insert(binding, target);
    }
    (slots.sizes_buffer, slots.immediates_buffer) =
        (Some(allocate_slot(&mut buffer_count)), Some(allocate_slot(&mut buffer_count)));
    let options = msl::Options {
        lang_version: (2, 4),
        per_entry_point_map: module.entry_points.iter().map(|entry| (entry.name.clone(), slots.clone())).collect(),
        fake_missing_bindings: false,
        force_loop_bounding: false,
        ..Default::default()
    };
    let (text, translation_info) =
        msl::write_string(module, info, &options, &Default::default()).map_err(|error| error.to_string())?;
    let entries: Result<Vec<_>, _> = translation_info.entry_point_names.into_iter().collect();
    let entries = entries.map_err(|error| error.to_string())?.join(", ");
    Ok(format!(
        "// Translated by Shaderglot, written by naga, and bound in the WGSL's order. The entry point is {entries}.\n{text}"
    ))
}

/// Writes GLSL in the oldest version that can express the shader.
fn write_glsl(ir_module: &ir::Module, module: &Module, info: &ModuleInfo) -> Result<String, String> {
    let entry = module.entry_points.first().ok_or("there is no entry point")?;
    let stage = glsl::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone(), multiview: None };
    let mut next_slots = [0; 4];
    let assign_slot =
        |(binding, (kind, _)): (_, (ResourceKind, _))| (binding, allocate_slot(&mut next_slots[kind as usize]));
    let binding_map: glsl::BindingMap = collect_resources(module).into_iter().map(assign_slot).collect();
    let write = |version| -> Result<String, glsl::Error> {
        let (options, mut text) =
            (glsl::Options { version, binding_map: binding_map.clone(), ..Default::default() }, String::new());
        glsl::Writer::new(&mut text, module, info, &options, &stage, Default::default())?.write()?;
        Ok(text)
    };
    let (first, later) = glsl_version::list_versions(ir_module, module).split_first().ok_or("there is no version")?;
    (later.iter().fold(write(*first), |result, &version| result.or_else(|_| write(version))))
        .map(glsl_repairs::repair_glsl)
        .map_err(|error| error.to_string())
}
