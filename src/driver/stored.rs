//! Combines the options of a call with those that a project file or link stores.

use super::{Diagnostic, Options, Severity, Translation, create_failed_translation, translate_project};
use crate::project::ProjectError;
use crate::project::share::Snapshot;
use crate::source::DiagnosticCode;

/// Translates the first shader in `text`. `is_explicit` tells whether the caller set an option, by its JavaScript name.
pub(crate) fn translate_text(text: &str, options: &Options, is_explicit: &dyn Fn(&str) -> bool) -> Translation {
    let snapshots = match Snapshot::open_all(text).map_err(ProjectError::from) {
        Ok(snapshots) => snapshots,
        Err(error) => {
            return create_failed_translation(DiagnosticCode::InvalidInput, error.message, error.line, error.column);
        }
    };
    let snapshot = &snapshots[0];
    let mut warnings = snapshot.describe_omissions();
    if snapshots.len() > 1 {
        warnings.push(format!(
            "This JSON holds {} shaders, and only the first is translated. `openSnapshots` returns all of them.",
            snapshots.len()
        ));
    }
    let options = merge_options(options.clone(), snapshot.get_translation_options(), is_explicit);
    let mut translation = translate_project(&snapshot.project, &options);
    let title = snapshot.project.passes[0].title();
    translation.diagnostics.extend(
        warnings
            .into_iter()
            .map(|text| Diagnostic::at_start(DiagnosticCode::IgnoredInput, Severity::Warning, title, text)),
    );
    translation
}

/// The call alone decides `targets`, `details` and `probe`. Its `defines` and `uniforms` override stored ones by name.
fn merge_options(mut call: Options, stored: Options, is_explicit: &dyn Fn(&str) -> bool) -> Options {
    let default = Options::default();
    macro_rules! inherit {
        ($($field:ident: $name:literal),*) => {$(
            if call.$field == default.$field && !is_explicit($name) {
                call.$field = stored.$field;
            }
        )*};
    }
    inherit!(python: "python", python_options: "pythonOptions", hlsl: "hlsl", effect_size: "effectSize");
    inherit!(language: "language", stage: "stage", entry: "entry", hlsl_version: "hlslVersion");
    inherit!(relaxed_limits: "relaxedLimits");
    call.defines.splice(..0, stored.defines);
    call.uniforms = stored.uniforms.into_iter().chain(call.uniforms).collect();
    call
}
