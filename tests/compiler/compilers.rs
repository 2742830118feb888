//! Validates the output with external compilers: WGSL with naga, HLSL with glslang, and SPIR-V with SPIRV-Tools.

use std::path::PathBuf;
use std::process::Command;

use naga::back::pipeline_constants::process_overrides;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use shaderglot::{Options, PassOutput, Target};

use crate::{GPU_TARGETS, create_options, load_shadertoy_fixtures, translate_without_errors};

fn write_temp_file(name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, content).unwrap();
    path
}

fn assert_succeeds(command: &mut Command) {
    let output =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; `cargo xtask test` installs it"));
    let log = [output.stdout, output.stderr].map(String::from_utf8_lossy_owned).concat();
    assert!(output.status.success(), "{command:?}: {log}");
}

pub fn check_pass(name: &str, pass: &PassOutput) {
    check_wgsl(name, pass.wgsl.as_ref().unwrap());
    let hlsl = write_temp_file(&format!("{name}.hlsl"), pass.hlsl.as_ref().unwrap());
    assert_succeeds(
        Command::new("glslangValidator")
            .args(["-D", "-V", "-S", "frag", "-e", "main", "-o"])
            .arg(hlsl.with_extension("out"))
            .arg(&hlsl),
    );
    check_spirv(name, pass);
}

pub fn check_wgsl(name: &str, wgsl: &str) {
    let module =
        naga::front::wgsl::parse_str(wgsl).unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(wgsl)));
    let checked = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    let info = checked.unwrap_or_else(|error| panic!("{name}: {error:?}\n{wgsl}"));
    // wgpu evaluates the overrides when it creates a pipeline.
    let evaluated = process_overrides(&module, &info, None, &Default::default());
    assert!(evaluated.is_ok(), "{name}: {evaluated:?}\n{wgsl}");
}

pub fn check_spirv(name: &str, pass: &PassOutput) {
    assert_succeeds(
        Command::new("spirv-val")
            .args(["--target-env", "vulkan1.1"])
            .arg(write_temp_file(&format!("{name}.spv"), pass.spirv.as_ref().unwrap())),
    );
}

#[test]
fn every_shadertoy_fixture_compiles() {
    for (name, source) in load_shadertoy_fixtures() {
        check_pass(&name, &translate_without_errors(&source, &create_options(&GPU_TARGETS)).passes[0]);
    }
}

#[test]
fn every_shadertoy_fixture_translates_to_metal_and_valid_glsl() {
    for (name, source) in load_shadertoy_fixtures() {
        let pass = translate_without_errors(&source, &create_options(&[Target::Metal, Target::Glsl])).passes.remove(0);
        assert!(pass.metal.unwrap().contains("fragment main_Output main_("), "{name}");
        assert_succeeds(
            Command::new("glslangValidator").arg(write_temp_file(&format!("{name}.frag"), pass.glsl.unwrap())),
        );
    }
}

#[test]
fn the_listing_assembles_and_does_not_affect_the_binary() {
    for (name, source) in load_shadertoy_fixtures() {
        let [plain, detailed] = [false, true].map(|details| {
            translate_without_errors(&source, &Options { details, ..create_options(&GPU_TARGETS) }).passes.remove(0)
        });
        assert_eq!((&plain.wgsl, &plain.hlsl), (&detailed.wgsl, &detailed.hlsl), "{name}");
        assert_eq!(plain.spirv.unwrap().len(), detailed.spirv.as_ref().unwrap().len(), "{name}");
        let listing = write_temp_file(&format!("{name}.spvasm"), detailed.spirv_listing.unwrap());
        let assembled = listing.with_extension("assembled");
        assert_succeeds(
            Command::new("spirv-as").args(["--target-env", "vulkan1.0", "-o"]).arg(&assembled).arg(&listing),
        );
        assert_succeeds(Command::new("spirv-val").arg(&assembled));
    }
}

#[test]
fn glsl_declares_the_oldest_version_that_has_its_features() {
    let image = |qualifiers: &str| format!("layout(binding = 0, {qualifiers} uniform image2D t;");
    let (read_write, store) =
        ("c = imageLoad(t, ivec2(i)); imageStore(t, ivec2(1), c);", "imageStore(t, ivec2(i), c);");
    let cases = [
        ("300 es", "uniform sampler2D t;".into(), "c = texelFetch(t, ivec2(i), 0);"),
        ("310 es", "uniform sampler2DMS t;".into(), "c = texelFetch(t, ivec2(i), 1);"),
        ("310 es", "uniform sampler2D t;".into(), "c = textureGather(t, vec2(i));"),
        ("310 es", String::new(), "c = vec4(bitCount(i), findMSB(i), findLSB(i), bitfieldReverse(i));"),
        ("310 es", image("r32f)"), read_write),
        ("310 es", image("rgba8) writeonly"), store),
        ("310 es", "layout(binding = 0, r32f) uniform image2DArray t;".into(), "c = imageLoad(t, imageSize(t) - i);"),
        ("460 core", image("rgba8)"), read_write),
        ("460 core", image("rg32f) writeonly"), store),
        ("460 core", String::new(), "c = vec4(gl_SampleID);"),
        ("460 core", String::new(), "c = vec4(gl_PrimitiveID);"),
        ("460 core", String::new(), "gl_SampleMask[0] = gl_SampleMaskIn[0] & i;"),
        ("460 core", String::new(), "c = vec4(double(i) * 2.lf);"),
    ];
    for (index, (version, declaration, body)) in cases.into_iter().enumerate() {
        let source = format!("#version 450\n{declaration} flat in int i; out vec4 c; void main() {{ {body} }}");
        let glsl = translate_without_errors(&source, &create_options(&[Target::Glsl])).passes.remove(0).glsl.unwrap();
        assert!(glsl.starts_with(&format!("#version {version}\n")), "{body}\n{glsl}");
        assert_succeeds(
            Command::new("glslangValidator").arg(write_temp_file(&format!("glsl-version-{index}.frag"), glsl)),
        );
    }
}

#[test]
fn naga_accepts_an_integer_division_by_a_variable_that_is_zero() {
    let source = crate::create_shader("", "int zero = 0, count = 7; count /= zero; o = vec4(5 % zero + count);");
    check_wgsl(
        "division",
        translate_without_errors(&source, &create_options(&[Target::Wgsl])).passes[0].wgsl.as_ref().unwrap(),
    );
}
