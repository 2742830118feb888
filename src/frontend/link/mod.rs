//! Links GLSL, HLSL and ReShade FX pipelines: turns the files of a project into one IR module per entry point.
//!
//! Each file is parsed once into a `TranslationUnit`. Its entry points are linked with those of the other files, and
//! each then gets a copy of the IR in the canonical form that `ir::Interface` describes.

mod access_paths;
mod bindings;
mod conventions;
mod declarations;
mod default_uniform_block;
mod entries;
mod entry_function;
mod evaluation_order;
mod fences;
mod handles;
mod interface_matching;
mod interface_variables;
mod powers;
mod reflect;
mod specialize;
mod stage_checks;
mod translation_unit;
mod usage;

use std::rc::Rc;

pub use declarations::{BlockName, DeclarationInfo, EffectShader, QualifierOwner, TextureView, Varying};
pub use translation_unit::parse;

use super::detect::DetectedLanguage;
use super::parse::QualifierFlags;
use super::prune::remove_unused_items;
use crate::graph::Effect;
use crate::ir::*;
use crate::options::Options;
use crate::project::{Project, Sources};
use crate::source::{DiagnosticCode, Language, SourceDiagnostic, Span, Stage, limits};
use crate::transform;
use interface_variables::InterfaceLeaf;
use translation_unit::TranslationUnit;

struct EntryPoint {
    unit_index: usize,
    function: FunctionId,
    stage: Stage,
    workgroup_size: [u32; 3],
    /// For a fragment shader, the index of the vertex entry point that it is linked to.
    vertex_index: Option<usize>,
    inputs: Vec<InterfaceLeaf>,
    outputs: Vec<InterfaceLeaf>,
}

#[derive(Default)]
pub struct Pipelines {
    /// The module of each entry point with its tab index, in order. Empty if any diagnostic is an error.
    pub modules: Vec<(usize, Module)>,
    /// The shader indices of their passes refer to `modules`.
    pub effects: Vec<Effect>,
    /// Each diagnostic with the index of the tab that was being compiled.
    pub diagnostics: Vec<(usize, SourceDiagnostic)>,
    /// The shaders that are omitted because WebGPU does not support their stage.
    pub unsupported_stages: Vec<(usize, Span, &'static str)>,
}

impl Pipelines {
    fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|(_, diagnostic)| diagnostic.is_error)
    }

    fn record_error<T>(&mut self, tab: usize, result: Result<T, SourceDiagnostic>) -> Option<T> {
        result.map_err(|diagnostic| self.diagnostics.push((tab, diagnostic))).ok()
    }

    fn collect_entry_points(
        &mut self,
        units: &mut [TranslationUnit],
        project: &Project,
        options: &Options,
    ) -> Vec<EntryPoint> {
        let (mut entries, mut copied_node_count) = (Vec::<EntryPoint>::new(), 0);
        for (index, unit) in units.iter_mut().enumerate() {
            let (tab, first_index) = (unit.tab, entries.len());
            let entry_name = project.passes[tab].entry.as_deref().or(options.entry.as_deref());
            let shaders = self.record_error(tab, unit.find_entry_points(entry_name)).unwrap_or_default();
            copied_node_count += shaders.len()
                * (unit.module.exprs.len() + unit.module.functions.len() + unit.module.vars.len() + unit.trivia.len());
            if copied_node_count > limits::TREE_NODES || first_index + shaders.len() > limits::ENTRIES {
                self.diagnostics.push((
                    tab,
                    SourceDiagnostic::error(
                        DiagnosticCode::LimitExceeded,
                        unit.start_span,
                        "The entry points together exceed the code size limit. Select one entry point.",
                    ),
                ));
                break;
            }
            for shader in shaders {
                let entry = unit.build_entry_point(index, shader).map(|entry| EntryPoint {
                    vertex_index: shader.vertex_index.map(|vertex| first_index + vertex),
                    ..entry
                });
                entries.extend(self.record_error(tab, entry));
            }
            if unit.dialect.language == Language::Reshade && entry_name.is_none() {
                let mut effect = unit.declared.effect.clone();
                let passes = effect.techniques.iter_mut().flat_map(|technique| &mut technique.passes);
                passes.flat_map(|pass| &mut pass.shaders).for_each(|shader| *shader += first_index as u32);
                self.effects.push(effect);
            }
        }
        entries
    }

    fn link_stages(&mut self, units: &[TranslationUnit], entries: &mut [EntryPoint]) {
        let has_no_fragment_stage = entries.iter().all(|entry| entry.stage != Stage::Fragment);
        for entry in entries.iter_mut() {
            let by_name = has_no_fragment_stage
                && entry.stage == Stage::Vertex
                && !units[entry.unit_index].dialect.rules().has_signature_interface;
            let attributes = if entry.stage == Stage::Vertex { &mut entry.inputs[..] } else { &mut [] };
            self.record_error(
                units[entry.unit_index].tab,
                interface_matching::assign_locations(attributes, false)
                    .and(interface_matching::assign_locations(&mut entry.outputs, by_name)),
            );
        }
        for index in (0..entries.len()).filter(|&index| entries[index].stage == Stage::Fragment).collect::<Vec<_>>() {
            let (unit, mut diagnostics) = (&units[entries[index].unit_index], Vec::new());
            let is_candidate = |&other: &usize| {
                entries[other].stage == Stage::Vertex
                    && units[entries[other].unit_index].dialect.language == unit.dialect.language
            };
            // Prefer the same file, then a vertex shader that writes every input, then the nearest preceding one.
            let distance = |&other: &usize| {
                let is_missing = |input: &InterfaceLeaf| {
                    input.variable.role == interface_variables::UNASSIGNED
                        && entries[other].outputs.iter().all(|output| output.key != input.key)
                };
                (
                    entries[other].unit_index != entries[index].unit_index,
                    entries[index].inputs.iter().any(is_missing),
                    other > index,
                    index.abs_diff(other),
                )
            };
            // If an intermediate stage was omitted, the fragment inputs come from it, so no vertex shader is inferred.
            let vertex = entries[index].vertex_index.or((0..entries.len())
                .filter(is_candidate)
                .min_by_key(distance)
                .filter(|_| self.unsupported_stages.is_empty()));
            entries[index].vertex_index = vertex;
            match vertex.and_then(|vertex| entries.get_disjoint_mut([vertex, index]).ok()) {
                Some([vertex, fragment]) => {
                    interface_matching::link_interfaces(units, vertex, fragment, &mut diagnostics)
                }
                None => diagnostics.extend(
                    interface_matching::assign_locations(
                        &mut entries[index].inputs,
                        !unit.dialect.rules().has_signature_interface,
                    )
                    .err(),
                ),
            }
            self.diagnostics.extend(diagnostics.into_iter().map(|diagnostic| (unit.tab, diagnostic)));
        }
    }
}

pub fn compile(
    project: &Project,
    sources: &Sources,
    detected_languages: &[DetectedLanguage],
    options: &Options,
) -> Pipelines {
    let (mut pipelines, mut units) = (Pipelines::default(), Vec::new());
    for (tab, detected) in detected_languages
        .iter()
        .enumerate()
        .filter(|(_, detected)| !detected.dialect.is_hosted() && !detected.is_shared)
    {
        let mut unsupported_stages = Vec::from_iter(detected.unsupported_stage);
        if unsupported_stages.is_empty() {
            let (parser, mut diagnostics) = (parse(project, sources, tab, detected.dialect, options), Vec::new());
            let unit = TranslationUnit::from_parser(parser, tab, sources.tabs[tab].span(), &mut diagnostics);
            pipelines.diagnostics.extend(diagnostics.into_iter().map(|diagnostic| (tab, diagnostic)));
            unsupported_stages.clone_from(&unit.declared.unsupported_stages);
            units.push(unit);
        }
        pipelines.unsupported_stages.extend(unsupported_stages.into_iter().map(|(span, stage)| (tab, span, stage)));
    }
    // The stages of one project are written for the same API.
    if units.iter().any(|unit| unit.dialect.has_vulkan_attributes) {
        units.iter_mut().for_each(|unit| unit.dialect.has_vulkan_attributes = unit.dialect.language == Language::Hlsl);
    }
    let mut entries =
        if pipelines.has_errors() { Vec::new() } else { pipelines.collect_entry_points(&mut units, project, options) };
    if !pipelines.has_errors() {
        pipelines.link_stages(&units, &mut entries);
    }
    let mut shaders = Vec::new();
    for entry in entries.iter().filter(|_| !pipelines.has_errors()).collect::<Vec<_>>() {
        let (unit, is_only_entry) = (
            &units[entry.unit_index],
            entries.iter().filter(|other| other.unit_index == entry.unit_index).count() == 1,
        );
        let pass = &project.passes[unit.tab];
        let is_selected = unit.dialect.rules().has_signature_interface
            && (unit.dialect.stage.is_some() || pass.entry.is_some() || options.entry.is_some());
        let (keeps_unused, mut warnings) =
            (is_only_entry && !is_selected && unit.declared.unsupported_stages.is_empty(), Vec::new());
        shaders.extend(pipelines.record_error(unit.tab, build_shader(unit, entry, keeps_unused, &mut warnings)));
        pipelines.diagnostics.extend(warnings.into_iter().map(|warning| (unit.tab, warning)));
    }
    if pipelines.has_errors() {
        return Pipelines { effects: Vec::new(), ..pipelines };
    }
    let parts = entries
        .iter()
        .zip(&mut shaders)
        .map(|(entry, (module, interface))| (&units[entry.unit_index], &*module, interface));
    bindings::assign_remaining_bindings(&mut parts.collect::<Vec<_>>());
    let outputs: Vec<_> = shaders.iter().map(|(_, interface)| interface.outputs.clone()).collect();
    for (entry, (mut module, mut interface)) in entries.iter().zip(shaders) {
        interface.linked = entry.vertex_index.map_or(Vec::new(), |vertex| outputs[vertex].clone());
        module.reflection = Some(Rc::new(reflect::build_reflection(&module, &units[entry.unit_index], &interface)));
        module.interface = Rc::new(interface);
        module.clear_unused_exprs();
        pipelines.modules.push((units[entry.unit_index].tab, module));
    }
    pipelines
}

/// Builds the module and interface of `entry`. With `keeps_unused`, the file's uncalled functions are not pruned.
fn build_shader(
    unit: &TranslationUnit,
    entry: &EntryPoint,
    keeps_unused: bool,
    warnings: &mut Vec<SourceDiagnostic>,
) -> Result<(Module, Interface), SourceDiagnostic> {
    let (mut module, mut trivia) = (unit.module.clone(), unit.trivia.clone());
    let Function { name, span, ref body, .. } = unit.module[entry.function];
    let is_called = module.functions.iter().any(|function| function.effects.callees.contains(&entry.function));
    module.entry = entry.function;
    let height_buffer =
        unit.declared.target_height.and(unit.declared.default_block.as_ref()).map(|(block, _)| Item::Var(*block));
    let workgroup_size_exprs = [0, 1, 2].map(|axis| {
        let declarations =
            [&unit.declared.get_qualifiers(QualifierOwner::Result(entry.function)), &unit.declared.stage_qualifiers];
        let declaration =
            declarations.into_iter().find(|it| it.workgroup_size[axis] == Some(entry.workgroup_size[axis]));
        declaration?.workgroup_size_exprs[axis].filter(|_| entry.stage == Stage::Compute)
    });
    let mut size_constants = Vec::new();
    workgroup_size_exprs.iter().flatten().for_each(|&size| module.collect_size_constants(size, &mut size_constants));
    let roots = size_constants.into_iter().map(Item::Var).chain(height_buffer);
    remove_unused_items(
        &mut module,
        if keeps_unused && !is_called { unit.tab_span } else { Span::NONE },
        roots,
        &mut trivia,
    );
    module.trivia = trivia.into();
    // Must precede `build_main`, which copies the inputs in at the very start, because an initializer may read one.
    transform::move_global_initializers(&mut module);
    let [inputs, outputs] = entry_function::build_main(&mut module, unit, entry);
    fences::remove_redundant_fences(&mut module);
    conventions::legalize_builtins(&mut module, unit, entry.stage);
    if module.semantics == Semantics::Direct3d {
        powers::expand_integer_powers(&mut module);
    }
    usage::infer_handle_types(&mut module);
    let written = module.find_mutated_vars();
    for (var, _) in
        module.vars.iter_mut().zip(written).filter(|(_, is_written)| entry.stage == Stage::Vertex && !is_written)
    {
        // WebGPU allows only read-only storage buffers in a vertex shader.
        var.storage = if var.storage == Storage::Resource(ResourceSpace::ReadWrite) {
            Storage::Resource(ResourceSpace::Read)
        } else {
            var.storage
        };
    }
    module.analyze_effects().map_err(|_| {
        SourceDiagnostic::error(
            DiagnosticCode::Recursion,
            span,
            "This function is recursive, which shaders do not allow.",
        )
    })?;
    module.refresh_traits();
    stage_checks::check_stage(&module, entry.stage)?;
    evaluation_order::fix_evaluation_order(&mut module, unit.dialect, warnings);

    let (entry_span, qualifiers) =
        (Span { end: body.span.start, ..span }, unit.declared.get_qualifiers(QualifierOwner::Result(entry.function)));
    let interface = Interface {
        language: unit.dialect.language,
        stage: entry.stage,
        entry_name: module[name].into(),
        entry_span,
        inputs,
        outputs,
        linked: Vec::new(),
        resources: bindings::collect_resources(&module, unit)?,
        constants: bindings::collect_specialization_constants(&module, unit)?,
        workgroup_size: entry.workgroup_size,
        workgroup_size_exprs,
        early_depth_test: unit
            .declared
            .early_depth_test
            .or(qualifiers.has(QualifierFlags::EARLY_FRAGMENT_TESTS).then_some(entry_span)),
        ..Interface::default()
    };
    Ok((module, interface))
}
