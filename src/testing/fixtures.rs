//! Runs the fixtures in the interpreter, before and after the transforms of each backend.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::resources::list_buffer_members;
use super::*;
use crate::ir::interpret::decode_scalar;
use crate::ir::{ResourceSpace, Storage};

const FIXTURE_DIRECTORIES: [&str; 3] =
    ["tests/fixtures/edge-cases", "tests/fixtures/shadertoy", "tests/fixtures/standalone"];

/// Their expected values depend on the initial values and the texture sizes that the renderer supplies.
const RENDERER_DEPENDENT_FIXTURES: [&str; 3] =
    ["hlsl-const-uniform.compute", "more-textures.comp", "shared-memory.comp"];

/// The fixtures that are not compared, for one backend or for all.
const EXCLUDED_FIXTURES: [(Option<Backend>, &str); 4] = [
    // It spins until another invocation writes to its buffer.
    (None, "atomics-in-structs.comp"),
    // HLSL receives the workgroup count in a constant buffer, which `Host` leaves zero.
    (Some(HLSL), "constants-as-sizes.comp"),
    // Python receives 16-bit uniforms as values, and `Host` supplies bytes.
    (Some(NUMPY), "hlsl-16-bit-arithmetic.compute"),
    // WGSL samples a depth texture only at an integer mip level, so a fractional level is truncated.
    (Some(WGSL), "texture-methods.hlsl"),
];

fn list_fixtures(directory: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let mut paths = Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|extension| extension != "md")));
    paths.sort();
    paths
}

/// A line `// file: NAME` starts another file.
fn load_project(path: &Path) -> Project {
    let (name, text) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(path).unwrap());
    if name.ends_with(".glsl") || name.ends_with(".json") {
        return create_shadertoy(&text);
    }
    let text = format!("{name}\n{text}");
    let files = text.split("\n// file: ").map(|file| file.split_once('\n').unwrap());
    Project { passes: files.map(|(name, code)| Pass::file(name, code)).collect(), ..Project::default() }
}

fn check_fixtures(backend: Backend, min_entry_point_count: usize) {
    let (mut entry_point_count, mut failures) = (0, Vec::new());
    let excluded = EXCLUDED_FIXTURES.iter().filter(|(only, _)| only.is_none_or(|only| only == backend));
    let is_included = |path: &PathBuf| !excluded.clone().any(|(_, name)| path.ends_with(name));
    for path in FIXTURE_DIRECTORIES.into_iter().flat_map(list_fixtures).filter(is_included) {
        match std::panic::catch_unwind(|| check_backend(backend, &load_project(&path))) {
            Ok(Ok(count)) => entry_point_count += count,
            Ok(Err(message)) => failures.push(format!("{}: {message}", path.display())),
            Err(_) => failures.push(format!("{}: panicked", path.display())),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(entry_point_count >= min_entry_point_count, "only {entry_point_count} entry points were compared");
}

#[test]
fn wgsl_transforms_preserve_the_results_of_fixtures() {
    check_fixtures(WGSL, 40);
}

#[test]
fn hlsl_transforms_preserve_the_results_of_fixtures() {
    check_fixtures(HLSL, 40);
}

#[test]
fn model_3_transforms_preserve_the_results_of_fixtures() {
    check_fixtures(HLSL_3, 40);
}

#[test]
fn python_transforms_preserve_the_results_of_fixtures() {
    check_fixtures(NUMPY, 40);
}

/// The part of a `// check:` line that concerns a compute shader's buffer. The fixtures' README describes the fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Check {
    numbers: Vec<f64>,
    words: Vec<f64>,
    uniforms: BTreeMap<String, Vec<f64>>,
    pipeline: PipelineView,
    frames: Option<u32>,
}

#[derive(Default, Deserialize)]
struct PipelineView {
    output: Option<String>,
    groups: Option<[u32; 3]>,
}

fn run_check(module: &Module, Check { numbers, words, uniforms, pipeline, frames }: Check) -> Result<(), String> {
    let workgroup_count = pipeline.groups.unwrap_or([1; 3]);
    let host = Host { values: Some(uniforms), workgroup_count, dispatch_count: frames.unwrap_or(1) };
    let resources = &module.interface.resources;
    let index = resources.iter().position(|resource| match &pipeline.output {
        Some(name) => resource.name == *name,
        None => module[resource.var].storage == Storage::Resource(ResourceSpace::ReadWrite),
    });
    let index = index.ok_or("it has no output buffer")?;
    let bytes = &host.execute(module).unwrap().resources.buffers[index];
    let (mut actual, expected): (Vec<f64>, _) = if words.is_empty() {
        let scalars = list_buffer_members(module, &resources[index]).into_iter().flat_map(|member| member.scalars);
        (scalars.map(|(offset, scalar)| decode_scalar(&bytes[offset..], scalar).as_f64()).collect(), numbers)
    } else {
        (bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word).into()).collect(), words)
    };
    actual.truncate(expected.len());
    if actual == expected { Ok(()) } else { Err(format!("actual {actual:?}\nexpected {expected:?}")) }
}

/// The expected values were confirmed on GPUs, so this tests the interpreter as well as the frontend.
#[test]
fn compute_fixtures_give_their_expected_values() {
    let (mut check_count, mut failures) = (0, Vec::new());
    let is_portable = |path: &PathBuf| !RENDERER_DEPENDENT_FIXTURES.iter().any(|name| path.ends_with(name));
    for path in list_fixtures("tests/fixtures/standalone").into_iter().filter(is_portable) {
        let text = fs::read_to_string(&path).unwrap();
        let checks = text.lines().filter_map(|line| line.strip_prefix("// check: "));
        let checks = checks.map(|json| serde_json::from_str::<Check>(json).unwrap());
        for check in checks.filter(|check| !check.numbers.is_empty() || !check.words.is_empty()) {
            let result = run_check(&compile(&load_project(&path)), check);
            failures.extend(result.err().map(|message| format!("{}: {message}", path.display())));
            check_count += 1;
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(check_count >= 30, "only {check_count} checks ran");
}
