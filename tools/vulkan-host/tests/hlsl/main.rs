//! Compiles the generated HLSL to SPIR-V, runs it, and checks its results. The generated SPIR-V is run for comparison.
//!
//! DXC compiles model 6 to SPIR-V, and glslang the earlier models. Each text must also pass FXC or DXC with the profile
//! that its opening comment names.

mod exports;
mod gradients;
mod model3;
mod profiles;
mod spirv;
mod standalone;
mod subgroups;

use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use hlsl_compilers::{Compiler, find_declared_profile};
use shaderglot::{HlslOptions, Options, Severity, ShaderModel, Target, Translation};
use vulkan_host::{Format, Image};

/// Returns `min_model` and all later models.
fn list_models(min_model: ShaderModel) -> Vec<ShaderModel> {
    let all = [ShaderModel::Three, ShaderModel::Four, ShaderModel::Five, ShaderModel::Six];
    all.into_iter().filter(|&model| model >= min_model).collect()
}

fn create_options(model: ShaderModel) -> Options {
    let hlsl = HlslOptions { model, vulkan_bindings: true, ..Default::default() };
    Options { targets: vec![Target::Hlsl], hlsl, ..Default::default() }
}

/// Formats each error as `line message`.
fn format_errors(translation: &Translation) -> Vec<String> {
    let errors = translation.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    errors.map(|error| format!("{} {}", error.line, error.message)).collect()
}

/// Writes `text` to a file in a new directory, and returns its path.
fn write_temp_file(text: &str) -> PathBuf {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let directory =
        PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("hlsl/{}", COUNT.fetch_add(1, Ordering::Relaxed)));
    std::fs::create_dir_all(&directory).unwrap();
    std::fs::write(directory.join("shader.hlsl"), text).unwrap();
    directory.join("shader.hlsl")
}

#[track_caller]
fn assert_succeeds(command: &mut Command) {
    let output =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; `cargo xtask test` installs it"));
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
}

#[track_caller]
fn compile_or_panic(compiler: &Compiler, text: &str) -> Vec<u8> {
    match compiler.compile(text) {
        Ok(compiled) => compiled.object_code,
        Err(error) => panic!("{compiler}: {error}\n{text}"),
    }
}

/// Asserts that FXC or DXC compiles `text` for `profile`.
#[track_caller]
fn check_profile(text: &str, profile: &str) {
    compile_or_panic(&Compiler::for_profile(profile), text);
}

/// Like `check_profile`, for the profile that `text` declares. FXC does not accept Vulkan attributes, so they are removed.
#[track_caller]
fn check_declared_profile(text: &str) {
    let plain = text
        .split("[[vk::")
        .enumerate()
        .map(|(index, part)| if index == 0 { part } else { part.split_once("]] ").unwrap().1 });
    compile_or_panic(&Compiler::for_output(text).unwrap(), &plain.collect::<String>());
}

/// `stage` is `vs`, `ps` or `cs`.
#[track_caller]
fn compile_to_spirv(text: &str, stage: &str) -> Vec<u32> {
    if let Some(profile) = find_declared_profile(text).filter(|profile| profile.contains("_6_")) {
        let arguments = ["-spirv", "-fvk-use-dx-layout", "-fvk-use-dx-position-w", "-fspv-target-env=vulkan1.1"];
        return decode_words(&compile_or_panic(&Compiler::dxc(profile).with_arguments(arguments), text));
    }
    let file = write_temp_file(text);
    let output = file.with_extension("spv");
    let glslang_stage = match stage {
        "vs" => "vert",
        "ps" => "frag",
        _ => "comp",
    };
    assert_succeeds(
        Command::new("glslangValidator")
            .args(["-D", "-V", "-e", "main", "--hlsl-offsets", "--hlsl-dx-position-w", "--auto-map-locations"])
            .args(text.contains("s_3_0").then_some("--hlsl-dx9-compatible"))
            .args(["-S", glslang_stage, "-o"])
            .args([&output, &file]),
    );
    decode_words(&std::fs::read(output).unwrap())
}

fn decode_words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

fn decode_floats(bytes: &[u8]) -> Vec<f32> {
    decode_words(bytes).into_iter().map(f32::from_bits).collect()
}

fn encode_floats(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn create_float_target(size: [u32; 2]) -> Image {
    Image::new_2d(size, Format::R32G32B32A32_SFLOAT, vec![0; (16 * size[0] * size[1]) as usize])
}

#[track_caller]
fn assert_near(actual: &[f32], expected: &[f32], context: &str) {
    assert_eq!(actual.len(), expected.len(), "{context}");
    if let Some(index) =
        actual.iter().zip(expected).position(|(actual, expected)| actual.is_nan() || (actual - expected).abs() > 0.005)
    {
        let range = index / 4 * 4..actual.len().min(index / 4 * 4 + 8);
        panic!(
            "value {index} differs: got {:?}, expected {:?}, in\n{context}",
            &actual[range.clone()],
            &expected[range]
        );
    }
}
