//! Like `glsl`, for a standalone shader or effect in a file. `FILE=a.hlsl` names it; without that, the language is detected.
#![no_main]

use std::sync::LazyLock;

use shaderglot::project::{Pass, Project};
use shaderglot::translate_project;

static NAME: LazyLock<String> = LazyLock::new(|| std::env::var("FILE").unwrap_or_default());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let passes = text.split("// file:").take(3).map(|code| Pass::file(NAME.as_str(), code)).collect();
    let options = shaderglot_fuzz::derive_options(text);
    let translation = translate_project(&Project { passes, ..Project::default() }, &options);
    shaderglot_fuzz::check_translation(&translation);
});
