//! Warnings about channels whose effective source or sampler differs from their settings.

use super::TranslationJob;
use crate::ir::{ExprKind, Module};
use crate::project::{Channel, PassKind, Project, Source};
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};

/// Returns the span of the first use of channel `index` in a Shadertoy pass, or `Span::NONE`.
fn find_first_use(module: &Module, index: usize) -> Span {
    let uses = module.exprs.iter().filter(
        |expr| matches!(expr.kind, ExprKind::Var(var) if module.interface.find_channel(var) == Some(index as u8)),
    );
    uses.map(|expr| expr.span).find(|span| !span.is_none()).unwrap_or(Span::NONE)
}

fn describe_buffer_channel(project: &Project, tab: usize, index: usize) -> Option<String> {
    let Some(Channel { source: Source::Pass { pass }, filter, wrap, .. }) = project.passes[tab].channels[index] else {
        return None;
    };
    let (buffer, (actual_filter, actual_wrap)) = (pass.name(), project.resolve_sampler(tab, index)?);
    let format_setting = |setting: &dyn std::fmt::Debug| format!("{setting:?}").to_lowercase();
    Some(match () {
        () if project.passes[tab].kind == PassKind::File => {
            format!("Channel {index} is bound to {buffer}, which only a Shadertoy pass can read.")
        }
        () if project.passes.iter().all(|other| other.kind != pass) => {
            format!("iChannel{index} is bound to {buffer}, but the project has no {buffer} tab, so it reads zero.")
        }
        () if actual_wrap != wrap => format!(
            "iChannel{index} is read with the wrap mode `{}`, not `{}`. As on Shadertoy, {buffer} has one \
             wrap mode, which is set by the last channel bound to it in the project.",
            format_setting(&actual_wrap),
            format_setting(&wrap)
        ),
        () if actual_filter != filter => format!(
            "iChannel{index} is read with the filter `{}`, not `{}`. As on Shadertoy, {buffer} has one \
             filter per pass, which is set by the last channel bound to it in that pass.",
            format_setting(&actual_filter),
            format_setting(&filter)
        ),
        () => return None,
    })
}

impl TranslationJob<'_> {
    /// `project` has its channels as the user set them, before `Project::resolve_samplers`.
    pub(super) fn check_buffer_channels(&mut self, project: &Project, modules: &[(usize, Module)]) {
        for (tab, module) in modules {
            for index in 0..project.passes[*tab].channels.len() {
                if let Some(message) = describe_buffer_channel(project, *tab, index) {
                    self.report(
                        SourceDiagnostic::warning(
                            DiagnosticCode::IgnoredSetting,
                            find_first_use(module, index),
                            message,
                        ),
                        *tab,
                    );
                }
            }
        }
    }
}
