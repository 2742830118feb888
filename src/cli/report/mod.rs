//! Formats diagnostics for a terminal.

mod excerpt;

use codespan_reporting::diagnostic::{Diagnostic as Report, Label};
use codespan_reporting::term;

use crate::driver::{Diagnostic, Severity};
use crate::project::Project;
use excerpt::Excerpt;

pub fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
}

/// Replaces control characters, so that untrusted text cannot send escape sequences to the terminal.
pub fn replace_control_characters(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "\u{fffd}")
}

/// Formats each diagnostic with its source excerpt.
pub fn format_diagnostics(name: &str, project: &Project, diagnostics: &[Diagnostic]) -> String {
    // Line numbers refer to the `.glsl` source, not to Hlsl2Numpy's settings file.
    let name = &name.strip_suffix("_args.dsl").map_or(name.into(), |stem| format!("{stem}.glsl"));
    let format_diagnostic = |diagnostic: &Diagnostic| {
        let code = project.passes.get(diagnostic.tab as usize).map_or("", |pass| &pass.code);
        let is_input_tab = project.passes.len() == 1 || name.ends_with(&diagnostic.pass);
        let title = if is_input_tab { name.to_owned() } else { format!("{name} ({})", diagnostic.pass) };
        let [from, to] = [diagnostic.from, diagnostic.to].map(|units| utf16_to_byte_offset(code, units));
        let (excerpt, range) = Excerpt::new(&title, code, from..to, diagnostic);
        let report = if diagnostic.severity == Severity::Error { Report::error() } else { Report::warning() }
            .with_code(diagnostic.code)
            .with_message(&diagnostic.message)
            .with_label(Label::primary((), range));
        let formatted = term::emit_into_string(&term::Config::default(), &excerpt, &report);
        formatted
            .unwrap_or_else(|_| format!("{title}:{}:{}: {}\n", diagnostic.line, diagnostic.column, diagnostic.message))
    };
    diagnostics.iter().map(format_diagnostic).collect()
}

fn utf16_to_byte_offset(text: &str, utf16_units: u32) -> usize {
    let mut units = 0;
    let is_before = |character: &char| {
        units += character.len_utf16();
        units <= utf16_units as usize
    };
    text.chars().take_while(is_before).map(char::len_utf8).sum()
}
