//! Tests of the library through its public API. Images are compared in `tests/browser` and `tests/python`.

mod compilers;
mod diagnostics;
mod document;
mod export_channels;
mod export_fixtures;
mod exports;
mod fixtures;
mod ide;
mod input;
mod layers;
mod limits;
mod media;
mod named_sizes;
mod output;
mod python;
mod render_graph;
mod shadertoy_json;
mod source_maps;
mod standalone;
mod text;
mod uniformity;

use shaderglot::project::{Pass, PassKind, Project};
use shaderglot::{Diagnostic, Options, Severity, Target, Translation, translate};

const GPU_TARGETS: [Target; 3] = [Target::Wgsl, Target::Hlsl, Target::Spirv];

/// Compares `text` with `tests/snapshots/{name}.snap`.
fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({ snapshot_path => "../snapshots", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text)
    });
}

/// Returns a shader with `declarations`, and with `body` as the body of `mainImage(out vec4 o, in vec2 f)`.
fn create_shader(declarations: &str, body: &str) -> String {
    format!("{declarations}\nvoid mainImage(out vec4 o, in vec2 f) {{\n{body}\n}}\n")
}

fn create_project(tabs: &[(PassKind, &str)]) -> Project {
    let pass = |&(kind, code): &(PassKind, &str)| Pass::new(kind, code);
    Project { passes: tabs.iter().map(pass).collect(), ..Project::default() }
}

fn create_options(targets: &[Target]) -> Options {
    Options { targets: targets.to_vec(), ..Options::default() }
}

/// Formats `diagnostic` as its code followed by the values that its message quotes, without the wording around them.
fn summarize_diagnostic(diagnostic: &Diagnostic) -> String {
    let quoted_values = diagnostic.message.split('`').skip(1).step_by(2);
    quoted_values.fold(diagnostic.code.to_string(), |summary, value| format!("{summary} `{value}`"))
}

/// Formats each error as `line:column code: message`.
fn format_errors(translation: &Translation) -> Vec<String> {
    let errors = translation.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    errors.map(|error| format!("{}:{} {}: {}", error.line, error.column, error.code, error.message)).collect()
}

#[track_caller]
fn translate_without_errors(source: &str, options: &Options) -> Translation {
    let translation = translate(source, options);
    assert_eq!(format_errors(&translation), [""; 0], "in:\n{}", source.get(..2000).unwrap_or(source));
    translation
}

/// Returns the name and text of each single-tab Shadertoy fixture and example.
fn load_shadertoy_fixtures() -> Vec<(String, String)> {
    let entries = ["tests/fixtures/shadertoy", "examples"]
        .into_iter()
        .flat_map(|directory| std::fs::read_dir(directory).unwrap());
    let paths =
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "glsl"));
    let mut shaders: Vec<_> = paths
        .map(|path| (path.file_stem().unwrap().to_str().unwrap().into(), std::fs::read_to_string(path).unwrap()))
        .collect();
    shaders.retain(|(_, text): &(String, String)| text.contains("mainImage") && !text.contains("// tab:"));
    shaders.sort();
    assert!(shaders.len() > 30);
    shaders
}
