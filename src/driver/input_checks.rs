//! Diagnostics about the input as a whole: settings that cannot take effect, and artifacts of copying from a web page.

use super::{Diagnostic, Severity, TranslationJob};
use crate::project::{PassKind, Project, is_identifier, media};
use crate::source::{DiagnosticCode, Language, SourceDiagnostic, Span, Tab};

const HTML_ENTITIES: [&str; 9] = ["&lt;", "&gt;", "&amp;", "&quot;", "&nbsp;", "&#60;", "&#62;", "&#x3C;", "&#x3E;"];

impl TranslationJob<'_> {
    pub(super) fn check_settings(&mut self, project: &Project) {
        for define in &self.options.defines {
            let name = define.split_once('=').map_or(&define[..], |(name, _)| name);
            if !is_identifier(name) {
                let message = format!("The macro definition `{define}` is not of the form `NAME` or `NAME=value`.");
                self.report(SourceDiagnostic::error(DiagnosticCode::InvalidOption, Span::NONE, message), 0);
            }
        }
        for (tab, pass) in project.passes.iter().enumerate() {
            for (index, channel) in pass.channels.iter().enumerate() {
                let Some(source) = channel.as_ref().map(|channel| &channel.source) else { continue };
                if let Some(file) = source.media().filter(|file| !file.src.is_empty() && !file.is_stock())
                    && let Some(stand_in) = media::stand_in(source)
                {
                    let exception = if file.is_remote() { " except by the JavaScript API's player" } else { "" };
                    let message = format!(
                        "Channel {index} has the `src` `{}`, which is not fetched{exception}, so it shows \
                         the placeholder \"{}\". Bind the file itself, or use a `data:` URL.",
                        file.src, stand_in.name
                    );
                    self.report(SourceDiagnostic::warning(DiagnosticCode::PlaceholderMedia, Span::NONE, message), tab);
                }
            }
        }
    }

    /// Warns of each `language`, `stage`, `entry` and channel that does not apply to the language a tab was read in.
    pub(super) fn check_tab_settings(&mut self, project: &Project) {
        let (options, languages) = (self.options, self.translation.languages.clone());
        let mut warn = |tab, message: &str| {
            self.report(SourceDiagnostic::warning(DiagnosticCode::IgnoredSetting, Span::NONE, message), tab)
        };
        for (tab, (pass, &language)) in project.passes.iter().zip(&languages).enumerate() {
            // An option applies to every tab, so it is used if any tab uses it.
            let is_unused = |on_tab: bool, in_options: bool, applies: &dyn Fn(Language) -> bool| {
                (on_tab && !applies(language)) || (in_options && tab == 0 && !languages.iter().copied().any(applies))
            };
            let is_other = |language: Option<Language>| language.is_some_and(|it| it != Language::Shadertoy);
            let is_pipeline = |language| language != Language::Shadertoy;
            if is_unused(is_other(pass.language), is_other(options.language) && pass.language.is_none(), &is_pipeline) {
                warn(tab, "`language` has no effect: the tabs of a Shadertoy shader are always in Shadertoy's GLSL.");
            }
            if is_unused(pass.stage.is_some(), options.stage.is_some(), &is_pipeline) {
                warn(
                    tab,
                    "`stage` has no effect on a Shadertoy shader. Set `language` to read the code as another language.",
                );
            }
            let is_custom = |entry: &Option<String>| entry.as_ref().is_some_and(|name| name != "main");
            let has_entry_choice = |language| !matches!(language, Language::Glsl | Language::Vulkan);
            if is_unused(is_custom(&pass.entry), is_custom(&options.entry), &has_entry_choice) {
                warn(tab, "`entry` has no effect on GLSL, whose entry point is always `main`.");
            }
            if pass.kind == PassKind::Common && (pass.entry.is_some() || pass.channels.iter().any(Option::is_some)) {
                warn(tab, "`entry` and `channels` have no effect on Common. Set them on the pass that uses them.");
            }
        }
    }

    /// Replaces the errors of each tab by their cause, where that is HTML escaping or a column of line numbers.
    pub(super) fn explain_copy_artifacts(&mut self) {
        for (index, tab) in self.positions.sources.tabs.clone().into_iter().enumerate() {
            let diagnostics = &mut self.translation.diagnostics;
            let is_source_error = |diagnostic: &Diagnostic| {
                diagnostic.tab as usize == index
                    && diagnostic.severity == Severity::Error
                    && diagnostic.target.is_none()
            };
            let Some(first_error) = diagnostics.iter().find(|diagnostic| is_source_error(diagnostic)) else { continue };
            if let Some(cause) = find_line_numbers(tab).or_else(|| find_html_entity(tab, first_error.line as usize)) {
                diagnostics.retain(|diagnostic| !is_source_error(diagnostic));
                self.report(cause, index);
            }
        }
    }
}

fn get_span(tab: Tab, offset: usize, length: usize) -> Span {
    Span { start: tab.base + offset as u32, end: tab.base + (offset + length) as u32 }
}

/// No language starts with a number, so consecutive numbers at the start of the first lines are line numbers.
fn find_line_numbers(tab: Tab) -> Option<SourceDiagnostic> {
    fn get_digits(line: &str) -> &str {
        line.split(|character: char| !character.is_ascii_digit()).next().unwrap_or_default()
    }
    let mut lines = tab.text.split(['\n', '\r']).map(str::trim_start).filter(|line| !line.is_empty());
    let digits = get_digits(lines.next()?);
    let next_number = digits.parse::<u32>().ok()?.checked_add(1)?;
    lines.take(2).any(|line| get_digits(line).parse() == Ok(next_number)).then(|| {
        let span = get_span(tab, tab.text.len() - tab.text.trim_start().len(), digits.len());
        SourceDiagnostic::error(
            DiagnosticCode::CopyArtifact,
            span,
            "The code was copied together with its line numbers. Remove them, or copy the raw text.",
        )
    })
}

/// Looks only at the code on the line of the first error, because a comment may hold entities harmlessly.
fn find_html_entity(tab: Tab, line_number: usize) -> Option<SourceDiagnostic> {
    let line_start = (tab.collect_line_starts().get(line_number - 1)? - tab.base) as usize;
    let code = tab.text[line_start..].split(['\n', '\r']).next()?.split("//").next()?;
    let (offset, entity) = HTML_ENTITIES.iter().filter_map(|entity| Some((code.find(entity)?, entity))).min()?;
    let message = format!(
        "`{entity}` is an HTML entity: the code was copied from a page's HTML source. Copy it from the rendered page, \
         or replace `&lt;`, `&gt;` and `&amp;` by `<`, `>` and `&`."
    );
    Some(SourceDiagnostic::error(
        DiagnosticCode::CopyArtifact,
        get_span(tab, line_start + offset, entity.len()),
        message,
    ))
}
