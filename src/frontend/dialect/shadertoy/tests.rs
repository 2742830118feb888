//! Tests that a Shadertoy pass leaves the frontend as an ordinary entry point, with the documented bindings.

use crate::driver::PassOutput;
use crate::ir::*;
use crate::testing::*;

const SOURCE: &str = "
    uniform float speed; // per second
    uniform bool fog;
    uniform sampler2D extra;
    vec4 load(sampler2D image, vec2 uv) { return texture(image, uv); }
    void mainImage(out vec4 o, vec2 p) { o = load(iChannel1, p) * iTime * speed + load(extra, p) * float(fog); }";

fn translate_pass(source: &str, backend: Backend) -> PassOutput {
    Trace::record(&create_shadertoy(source), backend).translation.passes.swap_remove(0)
}

#[track_caller]
fn assert_contains_all(text: &str, expected_parts: &[&str]) {
    expected_parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is not in:\n{text}"));
}

#[test]
fn inputs_uniforms_and_channels_are_resources() {
    let module = compile(&create_shadertoy(SOURCE));
    let resources = module.interface.resources.iter().map(|it| (&it.name[..], it.binding, it.register, it.channel));
    assert_eq!(
        Vec::from_iter(resources),
        [("Inputs", 0, 0, None), ("Uniforms", 1, 1, None), ("iChannel1", 4, 1, Some(1)), ("extra", 10, 4, Some(0))]
    );
    assert_eq!(module.interface.outputs[0].role, InterfaceBinding::Location(0));
}

#[test]
fn input_offsets_match_the_natural_layout_of_their_struct() {
    let source = "void mainImage(out vec4 o, vec2 p) { o.xyz = iChannelResolution[1] * iChannelTime[2]; }";
    let trace = Trace::record(&create_shadertoy(source), WGSL);
    let (original, lowered) = (&trace.snapshots[0].module, &trace.snapshots[trace.snapshots.len() - 1].module);
    let buffer_type = lowered[lowered.interface.resources[0].var].ty;
    let LayoutKind::Fields(fields) = LayoutRules::Std430.compute_default_layout(lowered, buffer_type).parts else {
        panic!("the buffer is not a struct");
    };
    let expected = [0, 12, 16, 32, 48, 52, 56, 60, 64, 80];
    assert_eq!(Vec::from_iter(fields.iter().map(|(offset, _)| *offset)), expected);
    assert_eq!(Vec::from_iter(original.interface.list_members().map(|member| member.offset)), expected);
}

#[test]
fn bindings_are_derived_from_the_interface() {
    let bindings = translate_pass(SOURCE, WGSL).bindings;
    let uniforms = bindings.uniforms.iter().map(|it| (&it.name[..], &it.scalar[..], it.offset));
    assert_eq!(Vec::from_iter(uniforms), [("speed", "float", 0), ("fog", "bool", 4)]);
    assert_eq!(bindings.uniforms_size, 16);
    assert_eq!(Vec::from_iter(bindings.textures.iter().map(|it| (it.channel, it.binding))), [(1, 4), (0, 10)]);
}

#[test]
fn wgsl_gathers_buffer_members_and_splits_combined_samplers() {
    let expected_parts = [
        "struct Inputs {\n    iResolution: vec3f,\n    iTime: f32,\n}\n@group(0) @binding(0) var<uniform> inputs: Inputs;",
        "speed: f32, // per second",
        "@group(0) @binding(11) var extra_sampler: sampler;",
        "fn load(image: texture_2d<f32>, image_sampler: sampler, uv: vec2f)",
        "load(iChannel1, iChannel1_sampler, p) * inputs.iTime * uniforms.speed",
    ];
    assert_contains_all(&translate_pass(SOURCE, WGSL).wgsl.unwrap(), &expected_parts);
}

#[test]
fn hlsl_declares_only_the_inputs_that_are_read() {
    let expected_parts = [
        "register(b0) {\n    float3 iResolution : packoffset(c0);\n    float iTime : packoffset(c0.w);\n};",
        "float speed : packoffset(c0); // per second",
        "SamplerState extra_sampler : register(s4);",
    ];
    assert_contains_all(&translate_pass(SOURCE, HLSL).hlsl.unwrap(), &expected_parts);
}

#[test]
fn shader_model_3_has_fixed_registers() {
    let source = "uniform float gain; void mainImage(out vec4 o, vec2 p) { o = gain * iDate * texelFetch(iChannel2, ivec2(p), 0); }";
    let expected_parts = [
        "float4 iDate : register(c3);",
        "sampler2D iChannel2 : register(s2);\nfloat3 iChannel2_size : register(c17);",
        "float gain : register(c31);",
    ];
    assert_contains_all(&translate_pass(source, HLSL_3).hlsl.unwrap(), &expected_parts);
}

#[test]
fn generated_names_yield_to_the_names_in_the_source() {
    let source = "
        struct Inputs { float x; };
        float iChannel0_sampler = 1.0, iDate = 2.0;
        void mainImage(out vec4 o, vec2 p) { float inputs = iTime; o = texture(iChannel0, p) * inputs * iDate; }";
    let expected_parts = ["var<uniform> inputs_: Inputs_;", "iChannel0_sampler_, p) * inputs * iDate;"];
    assert_contains_all(&translate_pass(source, WGSL).wgsl.unwrap(), &expected_parts);
}

#[test]
fn hlsl_size_queries_of_different_dimensions_are_not_overloads() {
    let source = "
        uniform samplerCube sky;
        void mainImage(out vec4 o, vec2 p) { o = vec4(textureSize(iChannel1, 0), textureSize(sky, 0)); }";
    let expected_parts = ["int2 textureSize(Texture2D source", "int2 textureSize_Cube(TextureCube source"];
    assert_contains_all(&translate_pass(source, HLSL).hlsl.unwrap(), &expected_parts);
}
