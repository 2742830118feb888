//! Code shared by the fuzz targets that run the translator.

use naga::back::pipeline_constants::process_overrides;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use shaderglot::{DiagnosticCode, Options, Target, Translation};

/// Derives the options from the length of `text`, so that mutations vary them.
pub fn derive_options(text: &str) -> Options {
    let mut options = Options { details: text.len().is_multiple_of(2), ..Options::default() };
    if text.len().is_multiple_of(3) {
        options.targets.extend([Target::Metal, Target::Glsl]);
    }
    options
}

/// Asserts that there is no internal error, and that naga accepts the WGSL.
pub fn check_translation(translation: &Translation) {
    let internal_error =
        translation.diagnostics.iter().find(|diagnostic| diagnostic.code == DiagnosticCode::InternalError);
    assert_eq!(internal_error, None);
    for wgsl in translation.passes.iter().flat_map(|pass| &pass.wgsl) {
        let module =
            naga::front::wgsl::parse_str(wgsl).unwrap_or_else(|error| panic!("{}", error.emit_to_string(wgsl)));
        let checked = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
        let info = checked.unwrap_or_else(|error| panic!("{error:?}\n{wgsl}"));
        // A user's default value may be invalid, such as a zero divisor, so only the generated override is evaluated.
        if module.overrides.iter().all(|(_, constant)| constant.name.as_deref() == Some("flip_y")) {
            let evaluated = process_overrides(&module, &info, None, &Default::default());
            assert!(evaluated.is_ok(), "{evaluated:?}\n{wgsl}");
        }
    }
}
