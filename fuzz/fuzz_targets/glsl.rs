//! Any text is translated or rejected, and naga accepts all generated WGSL.
#![no_main]

use shaderglot::translate;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let translation = translate(text, &shaderglot_fuzz::derive_options(text));
    shaderglot_fuzz::check_translation(&translation);
});
