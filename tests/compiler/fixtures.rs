//! Translates every fixture to every target, and compiles the output with that target's compiler.
//!
//! An output must compile. A target may instead report an error, but then it must give no output for that pass.
//! Metal has no compiler on Linux. `tests/browser/runtime/fixtures.spec.ts` has Chromium compile the WGSL.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hlsl_compilers::{Compiler, find_declared_profile};
use shaderglot::project::{Project, Stage};
use shaderglot::{Options, PassOutput, Severity, ShaderModel, Target, Translation, translate_project};

use crate::{compilers, create_options, create_project, format_errors, standalone};

const FIXTURE_DIRECTORIES: [&str; 5] = [
    "examples",
    "tests/fixtures/edge-cases",
    "tests/fixtures/shadertoy",
    "tests/fixtures/snapshot-inputs",
    "tests/fixtures/standalone",
];
const FIXTURE_EXTENSIONS: [&str; 8] = ["glsl", "vert", "frag", "comp", "hlsl", "compute", "fx", "json"];

pub struct Fixture {
    /// The path, as a valid file name.
    pub name: String,
    pub project: Project,
}

fn collect_paths(directory: &Path, paths: &mut Vec<PathBuf>) {
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            collect_paths(&path, paths);
        } else if FIXTURE_EXTENSIONS.iter().any(|extension| path.extension() == Some(extension.as_ref())) {
            paths.push(path);
        }
    }
}

/// The READMEs in `tests/fixtures` describe the comments that start a tab.
fn load_project(path: &Path) -> Project {
    let text = fs::read_to_string(path).unwrap();
    if text.contains("// tab: ") {
        let tabs = text.split("// tab: ").skip(1).map(|tab| tab.split_once('\n').unwrap());
        let tabs = Vec::from_iter(tabs.map(|(kind, code)| (serde_json::from_value(kind.into()).unwrap(), code)));
        // As for pasted code, each channel gets the dimension that its lookups need.
        return Project { pasted: true, ..create_project(&tabs) };
    }
    match path.extension().unwrap().to_str().unwrap() {
        "glsl" | "json" => Project::parse(&text).unwrap(),
        _ => standalone::create_file_project(path.file_name().unwrap().to_str().unwrap(), &text),
    }
}

pub fn load_fixtures() -> Vec<Fixture> {
    let mut paths = Vec::new();
    for directory in FIXTURE_DIRECTORIES {
        let previous_count = paths.len();
        collect_paths(directory.as_ref(), &mut paths);
        assert!(paths.len() > previous_count, "{directory} has no fixtures");
    }
    paths.sort();
    let load = |path: &PathBuf| Fixture { name: path.to_str().unwrap().replace('/', "-"), project: load_project(path) };
    paths.iter().map(load).collect()
}

/// Translates each fixture, and fails with every error that `compile` returns.
fn check_translations(options: &Options, compile: impl Fn(&str, &Translation) -> Vec<Result<(), String>>) {
    let (fixtures, mut output_count, mut failures) = (load_fixtures(), 0, Vec::new());
    for Fixture { name, project } in &fixtures {
        let translation = translate_project(project, options);
        let is_source_error = |it: &shaderglot::Diagnostic| it.severity == Severity::Error && it.target.is_none();
        assert!(!translation.diagnostics.iter().any(is_source_error), "{name}: {:?}", format_errors(&translation));
        let results = compile(name, &translation);
        assert!(
            !results.is_empty() || !format_errors(&translation).is_empty(),
            "{name} has neither output nor an error"
        );
        output_count += results.len();
        failures.extend(results.into_iter().filter_map(Result::err).map(|error| format!("{name}: {error}")));
    }
    assert!(failures.is_empty(), "{} outputs were rejected:\n{}", failures.len(), failures.join("\n"));
    assert!(output_count > fixtures.len() / 3, "only {output_count} outputs for {} fixtures", fixtures.len());
}

/// `compile` returns `None` for a pass that has no output.
fn check_passes(options: &Options, compile: impl Fn(&str, &PassOutput) -> Option<Result<(), String>>) {
    check_translations(options, |name, translation| {
        let results: Vec<_> = translation.passes.iter().filter_map(|pass| compile(name, pass)).collect();
        let is_complete = results.len() == translation.passes.len();
        assert!(
            is_complete || !format_errors(translation).is_empty(),
            "a pass of {name} has neither output nor an error"
        );
        results
    });
}

fn run_on_file(command: &mut Command, file_name: &str, content: &[u8]) -> Result<(), String> {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fixtures");
    fs::create_dir_all(&directory).unwrap();
    fs::write(directory.join(file_name), content).unwrap();
    let output = command.current_dir(directory).arg(file_name).output();
    let output = output.unwrap_or_else(|error| panic!("{command:?}: {error}; `cargo xtask test` installs it"));
    let messages = String::from_utf8_lossy_owned([output.stdout, output.stderr].concat());
    if output.status.success() { Ok(()) } else { Err(messages) }
}

pub fn compile_hlsl(compiler: Compiler, hlsl: &str) -> Result<(), String> {
    let Err(error) = compiler.compile(hlsl) else { return Ok(()) };
    let messages = error.0.lines().filter(|line| !line.contains("warning"));
    Err(format!("{compiler}: {}", Vec::from_iter(messages.take(4)).join("\n")))
}

fn check_hlsl(model: ShaderModel, select_compiler: impl Fn(&str) -> Compiler) {
    let mut options = create_options(&[Target::Hlsl]);
    options.hlsl.model = model;
    check_passes(&options, |_, pass| pass.hlsl.as_ref().map(|hlsl| compile_hlsl(select_compiler(hlsl), hlsl)));
}

fn select_declared_compiler(hlsl: &str) -> Compiler {
    Compiler::for_output(hlsl).expect("the opening comment names a profile")
}

#[test]
fn fxc_accepts_model_3() {
    check_hlsl(ShaderModel::Three, select_declared_compiler);
}

#[test]
fn fxc_accepts_model_4() {
    check_hlsl(ShaderModel::Four, select_declared_compiler);
}

#[test]
fn fxc_accepts_model_5() {
    check_hlsl(ShaderModel::Five, select_declared_compiler);
}

#[test]
fn dxc_accepts_model_5_as_hlsl_2018() {
    check_hlsl(ShaderModel::Five, |hlsl| {
        let stage = &find_declared_profile(hlsl).expect("the opening comment names a profile")[..2];
        Compiler::dxc(&format!("{stage}_6_0")).with_arguments(["-HV", "2018"])
    });
}

#[test]
fn dxc_accepts_model_6() {
    check_hlsl(ShaderModel::Six, select_declared_compiler);
}

#[test]
fn naga_accepts_wgsl() {
    check_passes(&create_options(&[Target::Wgsl]), |name, pass| {
        compilers::check_wgsl(name, pass.wgsl.as_ref()?);
        Some(Ok(()))
    });
}

#[test]
fn spirv_val_accepts_spirv() {
    check_passes(&create_options(&[Target::Spirv]), |name, pass| {
        let mut command = Command::new("spirv-val");
        Some(run_on_file(command.args(["--target-env", "vulkan1.1"]), &format!("{name}.spv"), pass.spirv.as_ref()?))
    });
}

#[test]
fn glslang_accepts_glsl() {
    check_passes(&create_options(&[Target::Glsl]), |name, pass| {
        let extension = match pass.reflection.as_ref().map(|reflection| reflection.stage) {
            Some(Stage::Vertex) => "vert",
            Some(Stage::Compute) => "comp",
            _ => "frag",
        };
        let glsl = pass.glsl.as_ref()?.as_bytes();
        Some(run_on_file(&mut Command::new("glslangValidator"), &format!("{name}.{extension}"), glsl))
    });
}

#[test]
fn python_accepts_python() {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("python-fixtures-{}", std::process::id()));
    fs::create_dir_all(&directory).unwrap();
    check_translations(&create_options(&[Target::Python]), |name, translation| {
        let write = |python| fs::write(directory.join(format!("{name}.py")), python).map_err(|error| error.to_string());
        translation.python.iter().map(write).collect()
    });
    // One process compiles them all, since starting Python takes longer than compiling a file.
    let output = Command::new("python3").args(["-m", "compileall", "-q"]).arg(&directory).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    fs::remove_dir_all(directory).unwrap();
}

#[test]
fn only_a_divergent_barrier_raises_the_profile() {
    for (name, expected) in [("divergent-barriers.comp", "cs_6_0"), ("workgroup-uniform-barriers.comp", "cs_5_0")] {
        let project = load_project(&Path::new("tests/fixtures/edge-cases").join(name));
        let hlsl = translate_project(&project, &create_options(&[Target::Hlsl])).passes.remove(0).hlsl.unwrap();
        assert_eq!(find_declared_profile(&hlsl), Some(expected));
        assert_eq!(Compiler::fxc("cs_5_0").compile(&hlsl).is_ok(), expected == "cs_5_0", "{hlsl}");
    }
}
