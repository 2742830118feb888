//! Generates the HLSL output and the engine exports that are based on it.

use super::{Diagnostic, PassOutput, Target, TranslationJob};
use crate::backend::hlsl;
use crate::export;
use crate::frontend::Input;
use crate::graph::RenderGraph;
use crate::ir::Module;
use crate::project::Project;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};

impl TranslationJob<'_> {
    /// Reports `source_diagnostic` for `target` only. The other targets are still generated.
    pub(super) fn report_for_target(&mut self, target: Target, source_diagnostic: SourceDiagnostic, tab: usize) {
        let diagnostic =
            Diagnostic { target: Some(target), ..self.positions.resolve_diagnostic(source_diagnostic, tab) };
        if !self.translation.diagnostics.contains(&diagnostic) {
            self.translation.diagnostics.push(diagnostic);
        }
    }

    pub(super) fn write_hlsl(&mut self, tab: usize, module: Module, output: &mut PassOutput) {
        let (options, with_details) = (
            &*self.options.hlsl.with_slider_values(
                |name| self.options.uniforms.get(name).map(Vec::as_slice),
                &output.bindings.uniforms,
            ),
            self.options.details,
        );
        let with_map = with_details || options.line_directives;
        let mut printed = match hlsl::write(module, options, with_map) {
            Ok(printed) => printed,
            Err(diagnostic) => return self.report_for_target(Target::Hlsl, diagnostic, tab),
        };
        if options.line_directives && !crate::LITE {
            let sources = &self.positions.sources;
            let line_starts: Vec<_> = sources.tabs.iter().map(|tab| tab.collect_line_starts()).collect();
            hlsl::add_line_directives(&mut printed, |span: Span| {
                let tab = sources.find_tab(span.start)?;
                let line = line_starts[tab].partition_point(|&start| start <= span.start);
                Some((self.positions.project.passes[tab].title().into(), line as u32))
            });
        }
        output.hlsl_details = with_details.then(|| self.positions.create_details(&printed));
        output.hlsl = Some(printed.text);
    }

    /// Returns the render graph that the program of `target` runs, or reports why there is none.
    pub(super) fn plan_host_graph(&mut self, project: &Project, target: Target) -> Option<RenderGraph> {
        let create_error = |message| SourceDiagnostic::error(DiagnosticCode::UnsupportedByTarget, Span::NONE, message);
        let graph = self.translation.plan_graph(project, &self.options.uniforms);
        graph.map_err(|message| self.report_for_target(target, create_error(message), 0)).ok()
    }

    pub(super) fn write_exports(&mut self, project: &Project, modules: &[(usize, Module)]) {
        let options = self.options;
        for target in
            [Target::Unity, Target::Unreal, Target::Reshade].into_iter().filter(|it| options.targets.contains(it))
        {
            if let Some((tab, module)) = modules.iter().find(|(_, module)| module.interface.render_pass.is_none()) {
                let message = format!("The {} export supports only Shadertoy shaders.", target.name());
                self.report_for_target(
                    target,
                    SourceDiagnostic::error(DiagnosticCode::UnsupportedByTarget, module.interface.entry_span, message),
                    *tab,
                );
                continue;
            } else if modules.is_empty() {
                continue;
            }
            let Some(graph) = &self.plan_host_graph(project, target) else { continue };
            let mut report = |diagnostic, tab| self.report_for_target(target, diagnostic, tab);
            let settings = export::ExportSettings { hlsl: &options.hlsl, graph };
            let files = export::write_files(project, modules, target, settings, &mut report);
            self.translation.exports.extend(files);
        }
    }

    /// Warns of unknown HLSL constants. Runs after every pass is generated, since each has its own uniforms.
    pub(super) fn check_hlsl_constants(&mut self) {
        let passes = &self.translation.passes;
        let members =
            passes.iter().flat_map(|pass| &pass.reflection).flat_map(|it| &it.resources).flat_map(|it| &it.members);
        let uniforms = passes.iter().flat_map(|pass| &pass.bindings.uniforms).map(|uniform| uniform.name.as_str());
        let names = uniforms.chain(members.map(|member| member.name.as_str()));
        let constants = self.options.hlsl.constants.iter().map(|constant| constant.name.as_str());
        let is_input = |name: &&str| name.split('[').next().and_then(Input::from_name).is_some();
        let names = names.chain(constants.filter(is_input));
        let unknown: Vec<_> = hlsl::check_unknown_constants(&self.options.hlsl, names).collect();
        unknown.into_iter().for_each(|warning| self.report_for_target(Target::Hlsl, warning, 0));
    }
}
