//! Compiles every tab of a project to IR, and names the outputs.

use super::{PassOutput, TranslationJob};
use crate::frontend;
use crate::ir::Module;
use crate::project::{PassKind, Project};
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};

impl TranslationJob<'_> {
    /// Returns the Shadertoy passes followed by the other shaders, each with its tab, and the index of the first other.
    pub(super) fn compile_project(&mut self, project: &Project) -> (Vec<(usize, Module)>, usize) {
        self.check_settings(project);
        let modules = self.compile_tabs(project);
        self.explain_copy_artifacts();
        // A module is incomplete if its source has errors.
        if self.translation.diagnostics.iter().all(|it| it.severity != super::Severity::Error || it.target.is_some()) {
            for (tab, module) in &modules.0 {
                crate::transform::verify_module(module, "frontend").unwrap_or_else(|error| self.report(error, *tab));
            }
        }
        modules
    }

    fn compile_tabs(&mut self, project: &Project) -> (Vec<(usize, Module)>, usize) {
        let detected_languages = frontend::detect_languages(project, &self.positions.sources, self.options);
        self.translation.languages = detected_languages.iter().map(|detected| detected.dialect.language).collect();
        self.check_tab_settings(project);
        let mut modules = Vec::new();
        for (tab, detected) in detected_languages.iter().enumerate().filter(|(_, detected)| !detected.is_shared) {
            let Some(host) = detected.dialect.find_host() else { continue };
            let frontend::CompiledPass { module, diagnostics } =
                host.compile_pass(project, &self.positions.sources, tab, self.options);
            diagnostics.into_iter().for_each(|diagnostic| self.report(diagnostic, tab));
            modules.push((tab, module));
        }
        if detected_languages.iter().all(|detected| detected.is_shared) {
            self.report(
                SourceDiagnostic::error(
                    DiagnosticCode::InvalidInput,
                    Span::NONE,
                    "Every input file is a header. Add a shader that includes them.",
                ),
                0,
            );
        }
        if crate::LITE {
            let count = modules.len();
            return (modules, count);
        }
        let (first_file, mut files) = (
            modules.len(),
            frontend::link::compile(project, &self.positions.sources, &detected_languages, self.options),
        );
        files.diagnostics.into_iter().for_each(|(tab, diagnostic)| self.report(diagnostic, tab));
        for (tab, span, stage) in files.unsupported_stages {
            for &target in &self.options.targets {
                let message = format!(
                    "This is a {stage} shader. WebGPU has no such stage, so it is not translated to {}.",
                    target.name()
                );
                self.report_for_target(
                    target,
                    SourceDiagnostic::error(DiagnosticCode::UnsupportedByTarget, span, message),
                    tab,
                );
            }
        }
        let passes = files
            .effects
            .iter_mut()
            .flat_map(|effect| &mut effect.techniques)
            .flat_map(|technique| &mut technique.passes);
        passes.flat_map(|pass| &mut pass.shaders).for_each(|shader| *shader += first_file as u32);
        self.translation.effects = files.effects;
        modules.extend(files.modules);
        (modules, first_file)
    }

    /// Creates an output named after the file and, if the language allows several entry points, the entry function.
    pub(super) fn create_empty_output(&self, project: &Project, tab: usize, module: &Module) -> PassOutput {
        let pass = &project.passes[tab];
        let Some(reflection) = module.reflection.as_deref().filter(|_| !crate::LITE) else {
            let kind = if pass.kind == PassKind::File { PassKind::Image } else { pass.kind };
            return PassOutput { name: pass.title().into(), ..PassOutput::empty(kind, tab) };
        };
        let preferred_name = match (pass.name.is_empty(), reflection.entry.as_str()) {
            (true, "main") => format!("{:?}", reflection.stage),
            (true, entry) => entry.into(),
            (false, "main") => pass.name.clone(),
            (false, entry) => format!("{} {entry}", pass.name),
        };
        let numbered =
            (1..).map(|number| if number == 1 { preferred_name.clone() } else { format!("{preferred_name} {number}") });
        let name = { numbered }
            .find(|name| self.translation.passes.iter().all(|other| other.name != *name))
            .unwrap_or_default();
        PassOutput { name, reflection: Some(reflection.clone()), ..PassOutput::empty(PassKind::File, tab) }
    }
}
