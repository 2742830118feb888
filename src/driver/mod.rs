//! The translation entry points, which turn a project and options into outputs and diagnostics.

#[cfg(test)]
mod builder_tests;
mod channel_checks;
mod hlsl_outputs;
mod input_checks;
mod output;
mod positions;
mod read;
mod stored;
mod wgsl_outputs;

pub use crate::source::DiagnosticCode;
pub use output::*;

use crate::backend::{python, wgsl};
use crate::ir::{Module, Type};
use crate::options::{Options, ProbeRequest, Target};
use crate::project::{PassKind, Project};
use crate::source::{SourceDiagnostic, Span};
use crate::transform;
pub(crate) use positions::PositionMapper;
pub(crate) use stored::translate_text;

/// Translates shader source, Shadertoy JSON in either form, a project file or a link. Bad input gives diagnostics.
///
/// An option that is left at its default takes the value that the project file or link stores.
pub fn translate(text: &str, options: &Options) -> Translation {
    translate_text(text, options, &|_| false)
}

/// Returns a translation with a single error, for input that is invalid as a whole.
fn create_failed_translation(code: DiagnosticCode, message: String, line: u32, column: u32) -> Translation {
    let diagnostic =
        Diagnostic { line, column, ..Diagnostic::at_start(code, Severity::Error, PassKind::Image.name(), message) };
    Translation { diagnostics: vec![diagnostic], ..Translation::default() }
}

/// Translates every pass of a project.
pub fn translate_project(project: &Project, options: &Options) -> Translation {
    if let Err(message) = crate::project::size_limits::check_size(project) {
        return create_failed_translation(DiagnosticCode::LimitExceeded, message, 1, 1);
    }
    let (declared_project, project) = (project, &*project.resolve_samplers());
    let mut job =
        TranslationJob { options, positions: PositionMapper::new(project), translation: Translation::default() };
    let (mut modules, first_file) = job.compile_project(project);
    job.check_buffer_channels(declared_project, &modules);
    if job.translation.diagnostics.iter().any(|it| it.severity == Severity::Error && it.target.is_none()) {
        job.translation.effects.clear();
        return job.translation;
    }
    job.translation.probe =
        options.probe.and_then(|request| job.create_probe(project, &modules[..first_file], request));
    // The hosts start from the unlowered modules, and need every pass's bindings for `Translation::plan_graph`.
    let is_host = |target: &Target| matches!(target, Target::Python | Target::Unity | Target::Unreal | Target::Reshade);
    let gpu_modules = if options.targets.iter().any(is_host) { modules.clone() } else { std::mem::take(&mut modules) };
    let prepared: Vec<_> =
        gpu_modules.into_iter().map(|(tab, module)| job.prepare_pass(project, tab, module)).collect();
    if !modules.is_empty() {
        // A Python program or an export contains either a Shadertoy shader or a set of files, never both.
        let program_modules = if first_file > 0 { &modules[..first_file] } else { &modules };
        if job.is_target_requested(Target::Python) {
            job.write_python(project, program_modules);
        }
        if !crate::LITE {
            job.write_exports(project, program_modules);
        }
    }
    let mut outputs = std::mem::take(&mut job.translation.passes);
    for (output, module) in outputs.iter_mut().zip(prepared).filter_map(|(output, it)| Some((output, it?))) {
        job.write_pass(module, output);
    }
    job.translation.passes = outputs;
    job.check_hlsl_constants();
    job.translation
}

/// Whether the lite WebAssembly build can translate `project`: a Shadertoy shader, with default HLSL options, and with
/// no export or separate Python runtime.
#[cfg(all(feature = "render", target_arch = "wasm32"))]
pub(crate) fn is_supported_by_lite(project: &Project, options: &Options) -> bool {
    let is_single_pass = project.passes.len() == 1;
    let is_shadertoy = |pass: &crate::project::Pass| {
        let is_detected = || !is_single_pass || crate::source::is_plainly_shadertoy(&pass.code);
        pass.kind != PassKind::File
            && pass.language.map_or_else(is_detected, |language| language == crate::source::Language::Shadertoy)
    };
    let is_export = |target: &Target| matches!(target, Target::Unity | Target::Unreal | Target::Reshade);
    project.passes.iter().all(is_shadertoy)
        && options.language.is_none()
        && !options.python_options.separate_runtime
        && options.hlsl == Default::default()
        && !options.targets.iter().any(is_export)
}

struct TranslationJob<'a> {
    options: &'a Options,
    positions: PositionMapper<'a>,
    translation: Translation,
}

impl TranslationJob<'_> {
    fn is_target_requested(&self, target: Target) -> bool {
        self.options.targets.contains(&target)
    }

    /// Reports `source_diagnostic` unless it is a duplicate. Every pass reports the errors in Common.
    fn report(&mut self, source_diagnostic: SourceDiagnostic, tab: usize) {
        let diagnostic = self.positions.resolve_diagnostic(source_diagnostic, tab);
        if !self.translation.diagnostics.contains(&diagnostic) {
            self.translation.diagnostics.push(diagnostic);
        }
    }

    fn create_probe(&self, project: &Project, modules: &[(usize, Module)], request: ProbeRequest) -> Option<Probe> {
        let [start, end] =
            [request.from, request.to].map(|units| self.positions.get_byte_offset(request.tab as usize, units));
        let selection = Span { start: start?, end: end? };
        crate::project::find_dependent_passes(project, request.tab as usize).into_iter().find_map(|reader| {
            let kind =
                Some(project.passes[reader].kind).filter(|kind| !matches!(kind, PassKind::CubeA | PassKind::Sound))?;
            let mut module = modules.iter().find(|(tab, _)| *tab == reader)?.1.clone();
            let (span, ty) = match request.heat {
                true => {
                    crate::debug::probe::instrument_loop_iterations(&mut module);
                    (selection, Type::INT)
                }
                false => crate::debug::probe::instrument_value(&mut module, selection)?,
            };
            let ([_, from, to], type_name) = (self.positions.get_utf16_range(span)?, module.format_glsl_type(ty));
            let bindings = transform::prepare_for_gpu(&mut module).ok()?;
            let wgsl = Some(
                wgsl::print(
                    wgsl::lower(module, transform::WindowOrigin::Overridable).ok()?.import_wgsl_polyfills(),
                    false,
                )
                .text,
            );
            let pass = PassOutput { wgsl, bindings, ..PassOutput::empty(kind, reader) };
            Some(Probe { pass, from, to, type_name, scalar: ty.scalar()?.name().into(), components: ty.width().into() })
        })
    }

    fn write_python(&mut self, project: &Project, modules: &[(usize, Module)]) {
        let Some(graph) = &self.plan_host_graph(project, Target::Python) else { return };
        let Options { python: flavor, ref python_options, details, .. } = *self.options;
        match python::emit_program(project, graph, modules, flavor, python_options, &self.options.uniforms, details) {
            Ok((printed, extras)) => {
                self.translation.python_details = details.then(|| self.positions.create_details(&printed));
                self.translation.python_extras = Some(extras).filter(|extras| *extras != Default::default());
                self.translation.python = Some(printed.text);
            }
            Err(errors) => {
                errors.into_iter().for_each(|error| self.report_for_target(Target::Python, error, modules[0].0))
            }
        }
    }

    /// Adds the pass's output with its bindings, and returns the module as the GPU targets start from it.
    fn prepare_pass(&mut self, project: &Project, tab: usize, mut module: Module) -> Option<Module> {
        let mut output = self.create_empty_output(project, tab, &module);
        let bindings = transform::prepare_for_gpu(&mut module).map_err(|error| self.report(error, tab)).ok();
        let prepared = bindings.is_some().then_some(module);
        output.bindings = bindings.unwrap_or_default();
        self.translation.passes.push(output);
        prepared
    }

    fn write_pass(&mut self, module: Module, output: &mut PassOutput) {
        let tab = output.tab as usize;
        let needs_wgsl = [Target::Wgsl, Target::Spirv, Target::Metal, Target::Glsl]
            .into_iter()
            .any(|it| self.is_target_requested(it));
        match (self.is_target_requested(Target::Hlsl), needs_wgsl) {
            (true, false) => self.write_hlsl(tab, module, output),
            (true, true) => {
                self.write_hlsl(tab, module.clone(), output);
                self.write_wgsl_targets(tab, module, output);
            }
            (false, true) => self.write_wgsl_targets(tab, module, output),
            (false, false) => {}
        }
    }
}
