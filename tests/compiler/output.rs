//! Tests of the output's readability. Each snapshot shows the source above its WGSL and HLSL; `cargo insta review` updates them.

use shaderglot::project::{Dimension, PassKind};
use shaderglot::{Severity, translate_project};

use crate::{
    GPU_TARGETS, compilers, create_options, create_project, create_shader, format_errors, translate_without_errors,
};

#[test]
fn snapshots() {
    for entry in std::fs::read_dir("tests/fixtures/snapshot-inputs/shadertoy").unwrap() {
        let path = entry.unwrap().path();
        let (name, source) = (path.file_stem().unwrap().to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        let pass = translate_without_errors(&source, &create_options(&GPU_TARGETS)).passes.remove(0);
        compilers::check_pass(name, &pass);
        let text = format!("{source}\n──── WGSL\n{}\n──── HLSL\n{}", pass.wgsl.unwrap(), pass.hlsl.unwrap());
        crate::assert_snapshot(name, &text);
    }
}

#[test]
fn unused_declarations_of_common_are_omitted() {
    let common = "// The license.\n\n// Doubles.\nfloat twice(float x) { return 2. * x; }\n// Halves.\nfloat halved(float x) { return .5 * x; } // by two\n";
    let image = "float spare() { return 1.; }\nvoid mainImage(out vec4 o, vec2 f) { o = vec4(twice(f.x)); }";
    let translation = translate_project(
        &create_project(&[(PassKind::Image, image), (PassKind::Common, common)]),
        &create_options(&GPU_TARGETS),
    );
    let [pass] = &translation.passes[..] else { panic!("{:?}", format_errors(&translation)) };
    for text in [&pass.wgsl, &pass.hlsl].map(|text| text.as_ref().unwrap()) {
        assert!(["The license", "Doubles", "twice(", "spare("].iter().all(|kept| text.contains(kept)), "{text}");
        assert!(!["Halves", "halved", "by two"].iter().any(|dropped| text.contains(dropped)), "{text}");
    }
}

#[test]
fn every_pass_kind_has_an_entry_point() {
    let tabs = [
        (
            PassKind::BufferA,
            "void mainImage(out vec4 o, vec2 f) { o = vec4(dFdy(f.y), gl_FragCoord.yx, iChannelTime[1]); }",
        ),
        (PassKind::CubeA, "void mainCubemap(out vec4 o, vec2 f, vec3 from, vec3 ray) { o = ray.xyzz; }"),
        (PassKind::Sound, "vec2 mainSound(float time) { return vec2(sin(time * iSampleRate)); }"),
        (
            PassKind::Image,
            "void mainImage(out vec4 o, vec2 f) { st_assert(f.x < 9., 2); o = texture2D(iCh1.sampler, f / iCh1.size.xy) * iGlobalTime; }",
        ),
    ];
    let translation = translate_project(&create_project(&tabs), &create_options(&GPU_TARGETS));
    assert_eq!(translation.diagnostics, []);
    assert_eq!(
        translation.passes.iter().map(|pass| pass.name.as_str()).collect::<Vec<_>>(),
        ["Buffer A", "Cube A", "Sound", "Image"]
    );
    translation.passes.iter().for_each(|pass| compilers::check_pass(&format!("entry-{:?}", pass.kind), pass));
}

#[test]
fn channel_dimensions_of_pasted_code_are_inferred_from_use() {
    let source = "vec4 sky(samplerCube map, vec3 ray) { return texture(map, ray); }
        void mainImage(out vec4 o, vec2 f) {
            o = texture(iChannel0, f) + texture(iChannel1, normalize(f.xyx)) + textureLod(iChannel2, f.xyx / 32., 0.) + sky(iChannel3, f.xyx);
        }";
    let translation = translate_without_errors(source, &create_options(&GPU_TARGETS));
    let textures: Vec<_> =
        translation.passes[0].bindings.textures.iter().map(|it| (it.binding, it.dimension)).collect();
    assert_eq!(textures, [(2, Dimension::Flat), (4, Dimension::Cube), (6, Dimension::Volume), (8, Dimension::Cube)]);
    assert_eq!(translation.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Warning).count(), 4);
}

#[test]
fn only_a_reachable_channel_is_reported_as_unbound() {
    let functions =
        "vec4 near(vec2 p) { return texture(iChannel1, p); } vec4 far(vec2 p) { return texture(iChannel2, p); }";
    let warnings =
        translate_without_errors(&create_shader(functions, "o = near(f);"), &create_options(&GPU_TARGETS)).diagnostics;
    let messages: Vec<_> = warnings.iter().map(|warning| &warning.message).collect();
    assert_eq!(messages, ["Nothing is bound to iChannel1, so it shows a placeholder image."]);
}

#[test]
fn uniforms_are_flattened_and_listed_with_their_offsets() {
    let source = "struct Light { vec3 at; bool on; };
        uniform float gain; uniform vec3 tint; uniform Light lights[2]; uniform Block { vec4 rows[2]; mat2 turn; };
        uniform float iTime; uniform sampler2D own;
        void mainImage(out vec4 o, vec2 f) { o = lights[int(f.x)].on ? rows[1] * gain * iTime : texture(own, turn * tint.xy); }";
    let pass = translate_without_errors(source, &create_options(&GPU_TARGETS)).passes.remove(0);
    let uniforms: Vec<_> = pass
        .bindings
        .uniforms
        .iter()
        .map(|it| format!("{} {}{} {}", it.offset, it.scalar, it.components, it.name))
        .collect();
    let expected = [
        "0 float1 gain",
        "16 float3 tint",
        "32 float3 lights[0].at",
        "44 bool1 lights[0].on",
        "48 float3 lights[1].at",
        "60 bool1 lights[1].on",
        "64 float4 rows[0]",
        "80 float4 rows[1]",
        "96 float2 turn[0]",
        "104 float2 turn[1]",
    ];
    assert_eq!((uniforms, pass.bindings.uniforms_size), (expected.map(String::from).to_vec(), 112));
    assert_eq!(pass.bindings.textures.iter().map(|it| (it.channel, it.binding)).collect::<Vec<_>>(), [(0, 10)]);
    compilers::check_pass("uniforms", &pass);
}
