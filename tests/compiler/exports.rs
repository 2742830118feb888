//! Each export preserves the state that the preview uses. tests/cli/exports.rs also renders them.

use serde_json::{Value, json};
use shaderglot::project::Project;
use shaderglot::share::Snapshot;
use shaderglot::{ExportFile, Options, Severity, Target, Translation, translate};

fn create_shader(declarations: &str, color: &str) -> String {
    format!("{declarations}\nvoid mainImage(out vec4 c, vec2 p) {{ c = {color}; }}")
}

fn create_project_file(passes: Value, sliders: Value) -> String {
    json!({"shaderglot": 1, "project": {"passes": passes}, "view": {"playback": {"uniforms": sliders}}}).to_string()
}

fn translate_to(text: &str, target: Target) -> Translation {
    translate(text, &Options { targets: vec![target], ..Options::default() })
}

#[track_caller]
fn export(text: &str, target: Target) -> Vec<ExportFile> {
    let Translation { diagnostics, exports, .. } = translate_to(text, target);
    assert!(diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error), "{diagnostics:?}");
    exports
}

#[track_caller]
fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in\n{text}");
    }
}

fn create_texture_channel(vflip: bool) -> Value {
    json!({"source": {"kind": "texture", "id": "28"}, "vflip": vflip})
}

#[test]
fn slider_values_reach_unity_and_unreal() {
    let code = create_shader(
        "uniform vec3 color; uniform float Offset; uniform bool lit; uniform vec4 lights[2];",
        "vec4(color + Offset, lit) + lights[1]",
    );
    let sliders = json!({"color": [1, 0.5, 0.25], "Offset": [1e-7], "lit": [1], "lights[1]": [1, 2, 3, 4.5]});
    let file = create_project_file(json!([{"code": code}]), sliders);
    let unity = export(&file, Target::Unity);
    let properties = [
        "color_ (\"color\", Vector) = (1, 0.5, 0.25, 0)",
        "Offset_ (\"Offset\", Float) = 0.0000001",
        "(\"lit\", Float) = 1",
        "float3 color_;",
    ];
    assert_contains(&unity[0].text, &properties);
    assert_contains(&unity[1].text, &["SetVectorArray(\"lights\"", "new Vector4(1f, 2f, 3f, 4.5f),"]);
    let unreal = export(&file, Target::Unreal);
    assert_contains(&unreal[0].text, &["color: a float3 with the value (1, 0.5, 0.25)"]);
    assert_contains(&unreal[1].text, &["DefaultValue=(R=1,G=2,B=3,A=4.5)\n      ParameterName=\"lights_1\""]);
}

#[test]
fn uniforms_become_constants_at_their_slider_values() {
    let file = create_project_file(
        json!([{"code": create_shader("uniform float gain;", "vec4(gain)")}]),
        json!({"gain": [0.75]}),
    );
    let mut options = Options { targets: vec![Target::Hlsl, Target::Unreal], ..Options::default() };
    options.hlsl.uniforms_as_constants = true;
    let translation = translate(&file, &options);
    for text in [translation.passes[0].hlsl.as_ref().unwrap(), &translation.exports[0].text] {
        assert_contains(text, &["static const float gain = 0.75;"]);
    }
}

#[test]
fn unity_keeps_the_order_of_buffers_and_separates_their_uniforms() {
    let create_pass =
        |kind, ty| json!({"kind": kind, "code": create_shader(&format!("uniform {ty} k;"), "vec4(0) + length(k)")});
    let passes =
        json!([create_pass("image", "float"), create_pass("bufferB", "float"), create_pass("bufferA", "vec2")]);
    let files = export(&create_project_file(passes, json!({"k": [1, 2]})), Target::Unity);
    assert_contains(&files[1].text, &["Draw(BufferB);\n        Draw(BufferA);", "const int BufferB = 0;"]);
    assert!(files[0].text.find("Name \"BufferB\"") < files[0].text.find("Name \"BufferA\""));
    assert_contains(&files[0].text, &["k (\"k\", Float)", "k_BufferA (\"k\", Vector) = (1, 2, 0, 0)"]);
}

#[test]
fn unity_declares_the_lowest_shader_target() {
    for (color, target) in
        [("vec4(dFdx(p.x))", "3.0"), ("vec4(int(p.x) & 1)", "3.5"), ("texelFetch(iChannel0, ivec2(0), 0)", "3.5")]
    {
        assert_contains(
            &export(&create_shader("", color), Target::Unity)[0].text,
            &[&format!("#pragma target {target}\n")],
        );
    }
}

#[test]
fn vflip_is_followed_through_sampler_parameters() {
    let code = create_shader(
        "vec4 read(sampler2D s, vec2 p) { return texture(s, p); }",
        "read(iChannel0, p) + texture(iChannel1, p)",
    );
    let create_file = |code: &str, vflip: bool| {
        let channels = [create_texture_channel(vflip), create_texture_channel(!vflip)];
        create_project_file(json!([{"code": code, "channels": channels}]), json!({}))
    };
    for (target, flipped_vflip) in [(Target::Unity, false), (Target::Unreal, true)] {
        for vflip in [false, true] {
            let text = export(&create_file(&code, vflip), target).remove(0).text;
            let (helpers, main) = text.split_once("void mainImage").unwrap();
            let flip_counts = [helpers, main].map(|code| code.matches("upright(p)").count());
            assert_eq!(flip_counts, if vflip == flipped_vflip { [1, 0] } else { [0, 1] }, "{text}");
        }
        let mixed = translate_to(&create_file(&code.replace("texture(iChannel1", "read(iChannel1"), true), target);
        assert!(mixed.exports.is_empty() && mixed.diagnostics[0].message.contains("different `vflip`"));
    }
}

#[test]
fn an_inferred_channel_comes_with_its_image() {
    for target in [Target::Unity, Target::Unreal, Target::Reshade] {
        let file = export(&create_shader("", "texture(iChannel2, p)"), target).remove(0);
        assert_eq!((file.images[0].name.as_str(), file.images[0].size), ("Shaderglot_RGBA_noise_256.png", [256; 2]));
        assert_contains(&file.text, &[&file.images[0].name]);
    }
}

fn export_json(text: &str) -> String {
    let snapshot = Snapshot::open(text).unwrap();
    snapshot.project.export_json(&snapshot.get_translation_options()).unwrap()
}

#[test]
fn shadertoy_json_has_the_sites_form_and_the_inferred_channels() {
    let json = export_json(&create_shader("", "texture(iChannel1, p) + texture(iChannel3, p.xyy)"));
    let shader: Value = serde_json::from_str(&json).unwrap();
    assert_eq!((&shader["ver"], &shader["renderpass"][0]["outputs"][0]["id"]), (&json!("0.1"), &json!("4dfGRr")));
    let inputs = shader["renderpass"][0]["inputs"].as_array().unwrap();
    let summary =
        inputs.iter().map(|input| json!([input["channel"], input["type"], input["id"], input["sampler"]["vflip"]]));
    assert_eq!(
        json!(Vec::from_iter(summary)),
        json!([[1, "texture", "Xsf3zn", "false"], [3, "cubemap", "XdX3zn", "false"]])
    );
    assert!(
        inputs[0]["filepath"].as_str().unwrap().starts_with("/media/a/f735bee5") && inputs[0].get("ctype").is_none()
    );
    assert_eq!(translate_to(&json, Target::Wgsl).diagnostics, []);

    let buffer = json!({"kind": "bufferB", "code": "", "channels": [{"source": {"kind": "pass", "pass": "bufferB"}}]});
    let json = export_json(&create_project_file(json!([buffer, {"code": ""}]), json!({})));
    assert_eq!(json.matches("\"id\": \"XsXGR8\"").count(), 2);
}

#[test]
fn shadertoy_json_rejects_unsupported_features() {
    let hlsl = Project::parse("float4 PS() : SV_Target { return 0; }").unwrap();
    assert!(hlsl.export_json(&Options::default()).unwrap_err().message.contains("only Shadertoy shaders"));
    let code = create_shader("#define SLIDER(name) uniform float name;\nSLIDER(gain)", "vec4(gain)");
    let options = Options { uniforms: [("gain".into(), vec![1.0])].into(), ..Options::default() };
    assert!(Project::parse(&code).unwrap().export_json(&options).unwrap_err().message.contains("`gain`"));
}
