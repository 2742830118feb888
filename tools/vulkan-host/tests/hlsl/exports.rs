//! Tests of the exports. The HLSL of the Unity and Unreal exports is rendered with a mock of each engine.

use shaderglot::project::{Channel, Filter, Pass, PassKind, Project, Source, Wrap};
use shaderglot::{ExportFile, translate, translate_project};
use vulkan_host::{Resource, compile_fullscreen_vertex_shader};

use crate::profiles::{SIZE, TIME, create_shader, create_test_image, draw, render_reference};
use crate::*;

/// Returns a shader with constructs that an export must relocate, rename or flip.
fn create_export_source() -> String {
    create_shader(
        "struct Hit { float t; int id; };
        const Hit none = Hit(.25, 2); // ENDHLSL
        float frag = .1, View = .2;
        float later(float x);
        Hit trace(float x) { return Hit(later(x), 1); }
        float later(float x) { frag *= 2.; return mod(x, .3); }",
        "vec2 uv = f / iResolution.xy;
        o = .3 * texture(iChannel0, uv) + .3 * texelFetch(iChannel0, ivec2(f) % 4, 0);
        o.x += trace(uv.y).t * none.t + frag * View;
        o.z += .1 * dFdy(f.y) + iTime / iChannelResolution[0].x / 4.;",
    )
}

fn get_exports(translation: Translation) -> Vec<ExportFile> {
    assert_eq!(format_errors(&translation), [""; 0]);
    translation.exports
}

fn create_target_options(target: Target) -> Options {
    Options { targets: vec![target], ..Default::default() }
}

/// Replaces each declaration that the engine would bind.
fn replace_declarations(code: &str, replacements: &[(&str, &str)]) -> String {
    replacements
        .iter()
        .fold(code.into(), |code: String, (declaration, replacement)| code.replace(declaration, replacement))
}

fn find_between<'a>(text: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    text.split(start).skip(1).map(|rest| rest.split_once(end).unwrap().0).collect()
}

fn convert_to_linear(mut pixels: Vec<f32>) -> Vec<f32> {
    pixels.iter_mut().for_each(|it| *it = if *it < 0.04045 { *it / 12.92 } else { ((*it + 0.055) / 1.055).powf(2.4) });
    pixels
}

#[test]
fn the_unity_shader_matches_the_reference_on_a_mesh() {
    let [file] = &get_exports(translate(&create_export_source(), &create_target_options(Target::Unity)))[..] else {
        panic!("expected one file")
    };
    assert_eq!((file.name.as_str(), file.text.matches("ENDHLSL").count()), ("Shadertoy.shader", 2));
    let code = ["HLSLINCLUDE", "HLSLPROGRAM"].map(|start| find_between(&file.text, start, "ENDHLSL")[0]).concat();
    let identity = "{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};";
    check_profile(&format!("#define frag main\n{code}"), "ps_5_0");
    let code = replace_declarations(
        &code,
        &[
            ("float4x4 unity_ObjectToWorld;", &format!("static float4x4 unity_ObjectToWorld = {identity}")),
            ("float4x4 unity_MatrixVP;", &format!("static float4x4 unity_MatrixVP = {identity}")),
            ("float4 _Resolution;", &format!("static float4 _Resolution = {{{}, {}, 1, 0}};", SIZE[0], SIZE[1])),
            ("float4 _Time;", &format!("static float4 _Time = {{0, {TIME}, 0, 0}};")),
            ("float4 _Channel0_TexelSize;", "static float4 _Channel0_TexelSize = {0.25, 0.25, 4, 4};"),
            ("Texture2D _Channel0;", "[[vk::binding(0)]] Texture2D _Channel0;"),
            ("SamplerState sampler_Channel0;", "[[vk::binding(1)]] SamplerState sampler_Channel0;"),
            ("#pragma", "//"),
        ],
    );
    let compile_stage =
        |name: &str, stage, defines: &str| compile_to_spirv(&format!("#define {name} main\n{defines}\n{code}"), stage);
    let create_triangle = |low: f32, high: f32| [[low, low, 0.0, 1.0], [high, low, 0.0, 1.0], [low, high, 0.0, 1.0]];
    let expected = render_reference(&create_export_source());
    for (defines, expected) in [("#define UNITY_COLORSPACE_GAMMA", expected.clone()), ("", convert_to_linear(expected))]
    {
        // An inferred channel has no `vflip`, and Unity stores an image's bottom row first.
        let mut image = create_test_image();
        image.texels = image.texels.rchunks(4 * 16).collect::<Vec<_>>().concat();
        let bindings = vec![(0, Resource::Texture(image)), (1, Resource::Sampler(Filter::Mipmap, Wrap::Repeat))];
        let actual = draw(
            &compile_stage("vert", "vs", ""),
            &compile_stage("frag", "ps", defines),
            &[create_triangle(-1.0, 3.0), create_triangle(0.0, 2.0)],
            bindings,
        );
        assert_near(&actual, &expected, &code);
    }
}

#[test]
fn the_unreal_node_matches_the_reference_with_a_top_down_texture() {
    let [code, node] = &get_exports(translate(&create_export_source(), &create_target_options(Target::Unreal)))[..]
    else {
        panic!("expected two files")
    };
    assert!(node.text.contains("Inputs(0)=(InputName=\"UV\")\n      Inputs(1)=(InputName=\"iChannel0\")\n   End"));
    assert_eq!(find_between(&node.text, "Code=\"", "\"\n")[0].replace("\\r\\n", "\n"), code.text);
    let create_material = |declarations: &str, body: &str| {
        format!(
            "struct ViewState {{ float4 ViewSizeAndInvSize; float GameTime; }};
            static const ViewState View = {{float4({}, {}, 0, 0), {TIME}}};
            Texture2D albedo : register(t0);
            SamplerState filtering : register(s1);
            {declarations}
            float3 CustomExpression0(float2 UV, Texture2D iChannel0, SamplerState iChannel0Sampler) {{\n{body}}}
            float4 main(float4 position : SV_Position) : SV_Target {{
                return float4(CustomExpression0(position.xy / View.ViewSizeAndInvSize.xy, albedo, filtering), 1);
            }}",
            SIZE[0], SIZE[1]
        )
    };
    for profile in ["ps_5_0", "ps_6_0"] {
        check_profile(&create_material("", &code.text), profile);
    }
    // glslang cannot compile a local struct's methods, so for it the declarations precede the function.
    let (declarations, body) = code.text.split_at(code.text.find("\n{\n").unwrap());
    let material = create_material(declarations, body);
    let bindings =
        vec![(0, Resource::Texture(create_test_image())), (1, Resource::Sampler(Filter::Mipmap, Wrap::Repeat))];
    let actual = draw(&compile_fullscreen_vertex_shader().unwrap(), &compile_to_spirv(&material, "ps"), &[], bindings);
    assert_near(&actual, &convert_to_linear(render_reference(&create_export_source())), &material);
}

/// Buffer A reads itself, and Image reads Buffer A.
fn create_feedback_project() -> Project {
    let pass = |kind| {
        let mut pass = Pass::new(kind, create_shader("", "o = texelFetch(iChannel0, ivec2(f), 0) + float(iFrame);"));
        pass.channels[0] = Some(Channel::new(Source::Pass { pass: PassKind::BufferA }));
        pass
    };
    Project {
        name: "2 \"feed\"\nback\\".into(),
        passes: vec![pass(PassKind::Image), pass(PassKind::BufferA)],
        ..Default::default()
    }
}

#[test]
fn unity_and_reshade_run_buffers_before_image() {
    let [shader, script] =
        &get_exports(translate_project(&create_feedback_project(), &create_target_options(Target::Unity)))[..]
    else {
        panic!("expected two files")
    };
    assert_eq!([&shader.name, &script.name], ["FeedBackShadertoy.shader", "FeedBackShadertoy.cs"]);
    assert!(shader.text.starts_with("// 2  feed  back , exported by Shaderglot.\n"));
    assert_eq!(find_between(&shader.text, "Name \"", "\""), ["Image", "BufferA"]);
    let steps: Vec<_> = script
        .text
        .lines()
        .filter(|line| line.contains("BufferA"))
        .map(|line| line.trim().split(", Filter").next().unwrap())
        .collect();
    assert_eq!(
        steps,
        [
            "const int BufferA = 0;",
            "Bind(\"_BufferAChannel0\", outputs[BufferA]",
            "Draw(BufferA);",
            "Bind(\"_Channel0\", outputs[BufferA]"
        ]
    );

    let effect = get_exports(translate_project(&create_feedback_project(), &create_target_options(Target::Reshade)))
        .remove(0)
        .text;
    let shaders = [
        "Shadertoy::updateState",
        "Shadertoy::saveState",
        "BufferA::draw",
        "Shadertoy::copyNextBufferA",
        "Image::draw",
    ];
    assert_eq!(find_between(&effect, "PixelShader = ", ";"), shaders);
}

#[test]
fn an_unsupported_feature_fails_only_that_export() {
    let all = Options { targets: vec![Target::Unity, Target::Unreal, Target::Reshade], ..Default::default() };
    let translation = translate(&create_shader("", "o = texture(iChannel0, f.xyx);"), &all);
    assert_eq!(format_errors(&translation), ["3 ReShade FX cannot express a cubemap."]);
    assert_eq!(
        Vec::from_iter(translation.exports.iter().map(|file| file.target)),
        [Target::Unity, Target::Unreal, Target::Unreal]
    );
    let translation = translate_project(&create_feedback_project(), &all);
    assert_eq!(
        format_errors(&translation),
        ["1 An Unreal custom node cannot express a buffer, because it is one pass with no render target."]
    );
}
