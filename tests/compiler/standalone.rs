//! Standalone shaders in GLSL, HLSL and ReShade FX. Their values are checked in `tests/fixtures/standalone`.

mod evaluation;

use shaderglot::project::{Language, Pass, Project, Stage};
use shaderglot::{DiagnosticCode, Options, Reflection, Target, Translation, translate, translate_project};

use crate::{GPU_TARGETS, compilers, create_options, format_errors};

/// A line `// file: NAME` starts another tab.
pub fn create_file_project(name: &str, text: &str) -> Project {
    let titled = format!("{name}\n{text}");
    let tabs = titled.split("// file: ").map(|tab| tab.split_once('\n').unwrap_or((tab, "")));
    Project { passes: tabs.map(|(name, code)| Pass::file(name, code)).collect(), ..Project::default() }
}

/// Returns the name and text of each fixture in the directory `path`.
pub fn read_fixtures(path: &str) -> Vec<(String, String)> {
    let read = |entry: std::fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), std::fs::read_to_string(entry.path()).unwrap())
    };
    let mut fixtures: Vec<_> = std::fs::read_dir(path).unwrap().map(Result::unwrap).map(read).collect();
    fixtures.retain(|(name, _)| name != "README.md");
    fixtures.sort();
    fixtures
}

#[track_caller]
fn translate_file(name: &str, text: &str) -> Translation {
    let translation = translate_project(&create_file_project(name, text), &create_options(&GPU_TARGETS));
    assert_eq!(format_errors(&translation), [""; 0], "in {name}");
    translation
}

#[track_caller]
fn get_reflections(name: &str, text: &str) -> Vec<Reflection> {
    translate_file(name, text).passes.into_iter().map(|pass| pass.reflection.unwrap()).collect()
}

fn format_bindings(reflection: &Reflection) -> Vec<String> {
    reflection.resources.iter().map(|it| format!("{} {}:{} {}", it.name, it.group, it.binding, it.register)).collect()
}

#[test]
fn snapshots() {
    for (name, source) in read_fixtures("tests/fixtures/snapshot-inputs/standalone") {
        let passes = translate_file(&name, &source).passes.into_iter();
        let outputs = passes.map(|pass| format!("\n──── WGSL of {}\n{}", pass.name, pass.wgsl.unwrap()));
        let text = source.clone() + &outputs.collect::<String>();
        crate::assert_snapshot(&name.replace('.', "-"), &text);
    }
}

#[test]
fn spirv_is_valid_and_has_push_and_specialization_constants() {
    for (name, source) in read_fixtures("tests/fixtures/standalone") {
        let translation =
            translate_project(&create_file_project(&name, &source), &create_options(&[Target::Spirv, Target::Metal]));
        assert_eq!(format_errors(&translation), [""; 0], "{name}");
        translation.passes.iter().for_each(|pass| compilers::check_spirv(&name, pass));
    }
    let source =
        "#version 450\nlayout(constant_id = 7) const int steps = -3; layout(constant_id = 2) const bool on = true;
        layout(push_constant) uniform Push { float gain; }; layout(location = 0) out vec4 o;
        void main() { o = vec4(on ? gain * steps : 0.); }";
    let pass = translate(source, &Options { details: true, ..create_options(&[Target::Spirv]) }).passes.remove(0);
    compilers::check_spirv("constants", &pass);
    let listing = pass.spirv_listing.unwrap();
    assert!(
        ["SpecId 7", "SpecId 2", "OpSpecConstantTrue", "PushConstant"].iter().all(|part| listing.contains(part)),
        "{listing}"
    );
}

/// These fixtures have no expected values, so only the validity of the output is checked.
#[test]
fn edge_cases_translate_to_every_target() {
    for (name, source) in read_fixtures("tests/fixtures/edge-cases") {
        let translation = translate_project(&create_file_project(&name, &source), &Options::default());
        let is_expected = |error: &String| {
            error.ends_with("WGSL cannot express doubles.")
                || (name == "divergent-barriers.comp"
                    && error.starts_with("10:5 unsupported-by-target: WGSL cannot express a barrier"))
        };
        let unexpected = format_errors(&translation).into_iter().find(|error| !is_expected(error));
        assert_eq!((unexpected, translation.python.is_some()), (None, true), "{name}");
        let text_target_errors = format_errors(&translate_project(
            &create_file_project(&name, &source),
            &create_options(&[Target::Metal, Target::Glsl]),
        ));
        let is_explained =
            |error: &String| error.contains("naga cannot write this") || error.ends_with("cannot express doubles.");
        assert!(text_target_errors.iter().all(is_explained), "{name}: {text_target_errors:?}");
        translation.passes.iter().flat_map(|pass| &pass.wgsl).for_each(|wgsl| compilers::check_wgsl(&name, wgsl));
        translation.passes.iter().for_each(|pass| compilers::check_spirv(&name, pass));
    }
}

#[test]
fn language_and_stage_are_detected() {
    use {Language::*, Stage::*};
    let cases = [
        ("", "attribute vec4 p; void main() { gl_Position = p; }", Glsl, Vertex),
        ("", "precision mediump float; void main() { gl_FragColor = vec4(1); }", Glsl, Fragment),
        (
            "",
            "#version 450\nuniform float t; layout(location = 0) out vec4 o; void main() { o = vec4(t); }",
            Glsl,
            Fragment,
        ),
        ("", "#version 450\nlayout(location = 0) out vec4 o; void main() { o = vec4(1); }", Vulkan, Fragment),
        ("", "#version 310 es\nlayout(local_size_x = 2) in; void main() {}", Glsl, Compute),
        (
            "",
            "void mainImage(out vec4 o, vec2 f) { o = f.xyxy; }\nvoid main() { mainImage(gl_FragColor, vec2(1)); }",
            Glsl,
            Fragment,
        ),
        ("", "// not vec4\nfloat4 Shade(float2 uv : TEXCOORD0) : COLOR { return uv.x; }", Hlsl, Fragment),
        ("", "[numthreads(8, 8, 1)] void Kernel() {}", Hlsl, Compute),
        ("empty.vert.glsl", "#version 330\nvoid main() {}", Glsl, Vertex),
        ("sky.frag", "float4 main(uint id : SV_VertexID) : SV_Position { return id; }", Hlsl, Vertex),
        (
            "",
            "void Run() {} technique T { pass { ComputeShader = Run<4, 4>; DispatchSizeX = 1; DispatchSizeY = 1; } }",
            Reshade,
            Compute,
        ),
    ];
    for (name, source, language, stage) in cases {
        let translation = if name.is_empty() {
            translate(source, &create_options(&GPU_TARGETS))
        } else {
            translate_file(name, source)
        };
        let actual =
            translation.passes.first().and_then(|pass| pass.reflection.as_ref()).map(|it| (it.language, it.stage));
        assert_eq!(actual, Some((language, stage)), "{source}: {:?}", format_errors(&translation));
    }
    let guarded =
        "#ifdef STANDALONE\nvoid main() {}\n#endif\nvoid mainImage(out vec4 o, vec2 f) { o = f.xyxy; } // SV_Target";
    assert_eq!(translate(guarded, &create_options(&[])).languages, [Shadertoy]);
}

#[test]
fn each_kind_of_resource_has_its_own_bindings() {
    let hlsl = "cbuffer A : register(b1) { float a; }; float loose; Texture2D t[2] : register(t3); SamplerState s : register(s0, space1);
        RWTexture2D<float> image : register(u2); Texture2D unused;
        [numthreads(1, 1, 1)] void main() { image[uint2(0, 0)] = t[a].SampleLevel(s, loose, 0).r; }";
    let expected =
        ["A 0:1 b1", "Uniforms 0:0 b0", "t[0] 0:103 t3", "t[1] 0:104 t4", "s 1:200 s0, space1", "image 0:302 u2"];
    assert_eq!(format_bindings(&get_reflections("a.hlsl", hlsl)[0]), expected);
    let vulkan = "#version 450\nlayout(set = 1, binding = 2) uniform sampler2D t; layout(binding = 2) readonly buffer B { vec2 at; };
        layout(location = 0) out vec4 o; void main() { o = texture(t, at); }";
    assert_eq!(format_bindings(&get_reflections("a.frag", vulkan)[0]), ["t 1:2 t2", "t 1:202 s2", "B 0:2 t0"]);
}

#[test]
fn stages_agree_on_locations_and_bindings() {
    let vertex = "#version 330\nuniform sampler2D height; uniform float lift; out vec2 z; out mat2 m; out float a;
        void main() { z = vec2(a = lift); m = mat2(1); gl_Position = texture(height, z); }";
    let fragment = "#version 330\nuniform sampler2D albedo, height; uniform float gain; in float a; noperspective in vec2 z; in mat2 m; out vec4 o;
        void main() { o = texture(albedo, m * z) * texture(height, z) * a * gain; }";
    let format_locations = |varyings: &[shaderglot::Varying]| -> Vec<_> {
        varyings.iter().filter_map(|it| Some(format!("{} {}", it.name, it.location?))).collect()
    };
    let linked = get_reflections("a.vert", &format!("{vertex}\n// file: a.frag\n{fragment}"));
    assert_eq!(format_locations(&linked[0].outputs), ["z 0", "m[0] 1", "m[1] 2", "a 3"]);
    assert_eq!(format_locations(&linked[0].outputs), format_locations(&linked[1].inputs));
    assert_eq!(linked[0].outputs[1].interpolation, "linear");
    assert_eq!(format_bindings(&linked[0]), ["height 0:100 t0", "height 0:200 s0", "Uniforms 0:0 b0"]);
    assert_eq!(format_bindings(&linked[1])[2..], ["height 0:100 t1", "height 0:200 s1", "Uniforms 0:1 b0"]);
    assert_eq!(
        format_locations(&get_reflections("a.vert", vertex)[0].outputs),
        format_locations(&get_reflections("a.frag", fragment)[0].inputs)
    );
}

#[test]
fn an_effects_reflection_describes_its_passes_and_resources() {
    let source = "#include \"ReShade.fxh\"\n#include \"ReShadeUI.fxh\"
        uniform int Mode < __UNIFORM_COMBO_INT1 ui_items = \"One\\0\" \"Two\\0\"; ui_max = 0.1; >= 1;
        namespace Own { texture Half { Width = BUFFER_WIDTH / 2; Format = RG16F; MipLevels = 3; }; sampler Seen { Texture = Half; AddressU = Wrap; MinFilter = POINT; }; }
        float3 Shade(float4 at : SV_Position, float2 uv : TEXCOORD) : SV_Target { return tex2Dlod(Own::Seen, float4(uv, 0, Mode)).rgb; }
        technique T { pass { VertexShader = PostProcessVS; PixelShader = Shade; }
            pass Second { VertexShader = PostProcessVS; PixelShader = Shade; RenderTarget = Own::Half; BlendEnable = true; DestBlend = INVSRCALPHA; } }";
    let Translation { passes, effects, .. } = translate_file("a.fx", source);
    let (half, second) = (&effects[0].textures[2], &effects[0].techniques[0].passes[1]);
    assert_eq!((half.size, half.levels, half.format.as_str()), ([640, 1, 1], 3, "rg16float"));
    assert_eq!((passes.len(), &second.shaders[..], &second.targets[..]), (2, &[0, 1][..], &[2][..]));
    assert_eq!(
        (second.blend[0].src_factor.as_str(), second.blend[0].dst_factor.as_str()),
        ("one", "one-minus-src-alpha")
    );
    let [uniforms, texture, sampler] = &passes[1].reflection.as_ref().unwrap().resources[..] else { panic!() };
    let (mode, settings) = (&uniforms.members[0], sampler.sampler.as_ref().unwrap());
    let annotations: Vec<_> =
        mode.annotations.iter().map(|it| format!("{} {}{:?}", it.name, it.text, it.numbers)).collect();
    assert_eq!(annotations, ["ui_type combo[]", "ui_items One\0Two\0[]", "ui_max [0.1]"]);
    assert_eq!((&mode.default[..], texture.texture.as_ref().unwrap().effect_texture), (&[1.0][..], Some(2)));
    assert_eq!(
        [&settings.address_modes[0], &settings.min_filter, &settings.mag_filter],
        ["repeat", "nearest", "linear"]
    );
}

#[test]
fn reshade_fills_a_longer_vector_with_the_last_component() {
    let source = "float4 Shade(float2 uv : TEXCOORD) : SV_Target { float4 c; c = uv; return c; }";
    assert!(translate_file("a.fx", source).passes[0].wgsl.as_ref().unwrap().contains("c = uv.xyyy;"));
}

#[test]
fn a_buffer_with_too_many_members_is_rejected() {
    let uniforms: String = (0..1024).map(|index| format!("float u{index};\n")).collect();
    let translation =
        translate(&format!("{uniforms}float4 main() : SV_Target {{ return u0; }}"), &create_options(&[Target::Wgsl]));
    assert!(format_errors(&translation)[0].contains("1,023 members"));
}

#[test]
fn wide_doubles_between_stages_give_no_spirv() {
    let source = "#version 430\nin dvec4 position;\nvoid main() { gl_Position = vec4(position); }";
    let translation = translate(source, &create_options(&[Target::Spirv]));
    assert!(translation.passes[0].spirv.is_none());
    assert!(translation.diagnostics.iter().any(|it| it.line == 2 && it.message.contains("`dvec4` between stages")));
}

#[test]
fn features_that_wgsl_lacks_are_reported_without_affecting_other_targets() {
    let compute = "#version 450\nlayout(local_size_x = 2) in; layout(binding = 0) buffer B { float x; }; layout(r32ui) uniform uimage2D image;";
    // The source, the line, part of the message, and whether there is still SPIR-V.
    let cases = [
        (
            format!("{compute}\nvoid main() {{\ndouble d = 1.0lf / x; x = float(d * d); }}"),
            4,
            "WGSL cannot express doubles",
            true,
        ),
        (
            format!("{compute}\nvoid main() {{ if (gl_LocalInvocationID.x > 0) return;\nbarrier(); }}"),
            4,
            "uniform control flow",
            true,
        ),
        (
            format!("{compute}\nvoid wait() {{ barrier(); }}\nvoid main() {{ for (int i = 0; i < x; i++) wait(); }}"),
            3,
            "uniform control flow",
            true,
        ),
        (
            "#version 450\nvoid main() { gl_Position = vec4(0);\ngl_PointSize = 4.; }".into(),
            3,
            "a point is always one pixel",
            true,
        ),
        (
            format!("{compute}\nvoid main() {{ imageAtomicAdd(image, ivec2(0), 1u); }}"),
            3,
            "WGSL cannot express atomics on images",
            false,
        ),
        (
            "float4 main(\nout uint layer : SV_RenderTargetArrayIndex) : SV_Position { layer = 1; return 0; }".into(),
            2,
            "WGSL cannot express a render target layer",
            false,
        ),
    ];
    for (source, line, message, has_spirv) in cases {
        let translation = translate(&source, &create_options(&GPU_TARGETS));
        let error = translation.diagnostics.iter().find(|it| it.target == Some(Target::Wgsl));
        assert!(
            error.is_some_and(|it| it.line == line
                && it.code == DiagnosticCode::UnsupportedByTarget
                && it.message.contains(message)),
            "{source}: {:?}",
            format_errors(&translation)
        );
        let pass = &translation.passes[0];
        assert_eq!(
            (pass.wgsl.is_some(), pass.hlsl.is_some(), pass.spirv.is_some()),
            (false, true, has_spirv),
            "{source}"
        );
    }
    let uniform = "void main() { uint n = gl_LocalInvocationID.x; if (n > 0) x = 1.; n = gl_WorkGroupID.x; for (uint i = 0; i < n; i++) barrier(); }";
    translate_file("a.comp", &format!("{compute}\n{uniform}"));
    translate_file("a.vert", "void main() { gl_PointSize = 1.0; }");
}

#[test]
fn an_unsupported_stage_is_reported_without_affecting_other_stages() {
    let glsl = "void main() {}\n// file: a.glsl\n#version 330\nlayout(points) in;\nvoid main() { EmitVertex(); }";
    let hlsl = "float4 V() : SV_Position { return 0; }\n\n[domain(\"tri\")] float4 D(OutputPatch<A, 3> p) : SV_Position { return 0; }";
    for (name, source, stage) in [("a.vert", glsl, "geometry"), ("a.hlsl", hlsl, "tessellation")] {
        let translation =
            translate_project(&create_file_project(name, source), &create_options(&[Target::Wgsl, Target::Hlsl]));
        let actual: Vec<_> = translation
            .diagnostics
            .iter()
            .map(|it| (it.line, it.message.contains(stage), it.message.contains(it.target.unwrap().name())))
            .collect();
        assert_eq!(actual, [(3, true, true); 2], "{name}");
        assert!(translation.passes[0].wgsl.is_some() && translation.passes.len() == 1);
    }
}

#[test]
fn errors_are_reported_in_their_own_file_and_line() {
    let cases = [
        (
            "a.hlsl",
            "#include \"b.h\"\nfloat4 main() : SV_Target { return f(); }\n// file: b.h\n\nfloat f() { return missing; }",
            "b.h:2 undeclared-identifier `missing`",
        ),
        (
            "a.hlsl",
            "Texture2D map; float4 main() : SV_Target {\nreturn (uint)map; }",
            "a.hlsl:2 type-mismatch `Texture2D` `uint`",
        ),
        (
            "a.hlsl",
            "Texture2D map; float4 main() : SV_Target {\nfloat2 v = { map, 1 }; return 0; }",
            "a.hlsl:2 invalid-argument `float2`",
        ),
        ("a.hlsl", "\n#include \"gone.h\"", "a.hlsl:2 include-not-found `gone.h`"),
        (
            "a.hlsl",
            "float4 main() : SV_Target {\nfloat3 v = float2(1, 2); return 0; }",
            "a.hlsl:2 type-mismatch `v` `float3` `float2`",
        ),
        (
            "a.hlsl",
            "float4 main() : SV_Target {\nfloat2 v = { 1, 2, 3 }; return 0; }",
            "a.hlsl:2 invalid-argument `float2`",
        ),
        ("a.hlsl", "float4 main() : SV_Target {\nreturn WaveMatch(1); }", "a.hlsl:2 unsupported-feature `WaveMatch`"),
        ("a.hlsl", "float4 main(\nfloat2 uv) : SV_Target { return 0; }", "a.hlsl:2 invalid-interface `uv`"),
        (
            "a.hlsl",
            "float4 main() : SV_Target {\nint2x2 m = int2x2(1, 2, 3, four); return 0; }",
            "a.hlsl:2 undeclared-identifier `four`",
        ),
        (
            "a.hlsl",
            "float4 main() : SV_Target {\nfloat2 v = { 1, two, 3 }; return 0; }",
            "a.hlsl:2 undeclared-identifier `two`",
        ),
        (
            "a.vert",
            "#version 450\nlayout(constant_id = 3) const int A = 1;\nlayout(constant_id = 3) const int B = 2;\nvoid main() { gl_Position = vec4(A + B); }",
            "a.vert:3 invalid-layout `A`",
        ),
        ("a.hlsl", "float f() { return 1; }", "a.hlsl:1 missing-entry-point `[numthreads]`"),
        ("a.vert", "void main() {\ndiscard; }", "a.vert:2 wrong-stage `discard`"),
        (
            "a.vert",
            "out vec2 v; void main() {}\n// file: a.frag\n\nin vec3 v; void main() {}",
            "a.frag:2 interface-mismatch `v`",
        ),
        (
            "a.vert",
            "void main() {}\n// file: a.frag\n\nin vec4 v; void main() { gl_FragColor = v; }",
            "a.frag:2 interface-mismatch `v`",
        ),
        (
            "a.comp",
            "#version 450\nlayout(binding = 0) buffer B { vec4 a; layout(offset = 4) float b; };\nvoid main() { b = 1.; }",
            "a.comp:2 invalid-layout",
        ),
        (
            "a.fx",
            "void PostProcessVS(uint id, out float4 at, out float2 uv) {}\n\n#include \"ReShade.fxh\"",
            "a.fx:3 redefinition `PostProcessVS`",
        ),
        ("a.fx", "technique T { pass {\nPixelShader = Gone; } }", "a.fx:2 syntax-error `Gone`"),
    ];
    for (name, source, expected) in cases {
        let translation = translate_project(&create_file_project(name, source), &create_options(&GPU_TARGETS));
        let first = translation
            .diagnostics
            .first()
            .map(|it| format!("{}:{} {}", it.pass, it.line, crate::summarize_diagnostic(it)));
        assert!(first.as_ref().is_some_and(|first| first.starts_with(expected)), "{expected}: {first:?}");
        assert!(translation.passes.is_empty());
    }
}

#[test]
fn hover_and_completion_use_the_language_of_the_file() {
    let source = "Texture2D albedo; float4 main(float2 uv : A) : SV_Target { return frac(uv.x); }";
    let (project, find_offset) = (create_file_project("a.hlsl", source), |word| source.rfind(word).unwrap() as u32);
    let describe = |word| shaderglot::teach::describe(&project, 0, find_offset(word)).unwrap();
    assert_eq!([describe("uv").text, describe("albedo").text], ["float2 uv", "uniform Texture2D albedo"]);
    assert_eq!(describe("frac").spellings.unwrap().wgsl, "fract");
    let labels: Vec<_> =
        shaderglot::teach::completions(&project, 0, find_offset("frac")).into_iter().map(|it| it.label).collect();
    let has = |label: &str| labels.iter().any(|it| it == label);
    assert!(
        ["uv", "albedo", "lerp", "sincos", "float3"].into_iter().all(has)
            && !["mix", "vec3", "iTime"].into_iter().any(has)
    );
}

#[test]
fn identifiers_are_renamed_only_on_a_conflict() {
    let source = "uniform sampler2D texture_cube_map, texture_2d_array; uniform float read; vec4 storage;
        void main() { gl_FragColor = texture2D(texture_cube_map, vec2(read)) + texture2D(texture_2d_array, storage.xy); }";
    let with_array_texture =
        format!("uniform sampler2DArray layers; {}", source.replace("; }", " + texture(layers, vec3(0)); }"));
    for (source, suffix) in [(source, ""), (&with_array_texture[..], "_")] {
        let wgsl = translate_file("a.frag", source).passes.remove(0).wgsl.unwrap();
        let expected_parts = [
            "var texture_cube_map:",
            &format!("var texture_2d_array{suffix}:"),
            "uniforms.read)",
            &format!(" storage{suffix}:"),
        ];
        assert!(expected_parts.iter().all(|part| wgsl.contains(part)), "{wgsl}");
    }
}

#[test]
fn line_endings_and_unicode_spaces_do_not_affect_the_output() {
    for (name, source) in read_fixtures("tests/fixtures/snapshot-inputs/standalone") {
        let translate_to_wgsl = |project: &Project| {
            translate_project(project, &create_options(&[Target::Wgsl]))
                .passes
                .into_iter()
                .map(|pass| pass.wgsl.unwrap())
                .collect::<Vec<_>>()
        };
        let (clean, mut saved) = (create_file_project(&name, &source), create_file_project(&name, &source));
        for pass in &mut saved.passes {
            pass.code = format!(
                "\u{feff}{}",
                pass.code.replace('\n', "\r\n").replace("    ", "\u{a0} \u{a0} ").replace("e \"", "e\u{a0}\"")
            );
        }
        assert!(!translate_to_wgsl(&clean).is_empty());
        assert_eq!(translate_to_wgsl(&clean), translate_to_wgsl(&saved), "{name}");
    }
}

#[test]
fn truncated_files_produce_diagnostics() {
    for (name, source) in
        [read_fixtures("tests/fixtures/standalone"), read_fixtures("tests/fixtures/snapshot-inputs/standalone")]
            .concat()
    {
        let code: String = source.split_inclusive('\n').filter(|line| !line.starts_with("// check:")).collect();
        // Each prefix that ends after a token, with and without a closing brace.
        for (end, _) in code.match_indices([' ', '(', '<', '.', ';', '[']).step_by(3) {
            for suffix in ["", ";}"] {
                let translation = translate_project(
                    &create_file_project(&name, &format!("{}{suffix}", &code[..=end])),
                    &create_options(&[Target::Wgsl]),
                );
                assert!(
                    !translation.passes.is_empty() || !format_errors(&translation).is_empty(),
                    "{name} up to {end}"
                );
            }
        }
    }
}

#[test]
fn unbounded_code_expansion_is_rejected() {
    let main = "float4 main(uint i : A) : SV_Target";
    let nested = (0..12).fold("0".to_owned(), |inner, _| format!("t[i].Load({inner})"));
    let doubling: String = (0..30)
        .map(|n| format!("template <typename T> struct S{} {{ S{n}<T[1]> a; S{n}<T[2]> b; }};\n", n + 1))
        .collect();
    let cases = [
        (format!("Texture2D t[8]; {main} {{ return {nested}; }}"), "more than 400000 operations"),
        (format!("Texture2D t[9000]; {main} {{ return 0; }}"), "more than 256 textures"),
        (
            format!("template <typename T> struct S0 {{ float x; }};\n{doubling} {main} {{ S30<float> s; return 0; }}"),
            "limit of 1000",
        ),
        (
            format!("template <typename T> T f(T x) {{ return f(x); }} {main} {{ return f(1); }}"),
            "recursion: Function `f`",
        ),
        ("float4 main(float4 v[1000] : A) : SV_Target { return 0; }".into(), "128 vectors"),
        (
            format!(
                "#include \"b.h\"\n{main} {{ return 0; }}\n// file: b.h\n#include \"c.h\"\n// file: c.h\n#include \"b.h\""
            ),
            "limit-exceeded: Headers",
        ),
    ];
    crate::limits::run_with_large_stack(|| {
        for (source, expected) in cases {
            let actual = format_errors(&translate_project(
                &create_file_project("a.hlsl", &source),
                &create_options(&GPU_TARGETS),
            ));
            assert!(actual.iter().any(|error| error.contains(expected)), "{expected}: {actual:?}");
        }
    });
}

/// An invalid expression reaches every rule of the checker, and none may hang or panic on it.
#[test]
fn replacing_any_identifier_or_literal_does_not_panic() {
    let mut rejection_count = 0;
    for (name, source) in
        read_fixtures("tests/fixtures/standalone").into_iter().chain(read_fixtures("tests/fixtures/edge-cases"))
    {
        let source: String = source.split_inclusive('\n').filter(|line| !line.starts_with("// check:")).collect();
        let words = source.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').filter(|word| !word.is_empty());
        for word in words {
            let start = word.as_ptr().addr() - source.as_ptr().addr();
            let mistyped = [&source[..start], "typo", &source[start + word.len()..]].concat();
            rejection_count += usize::from(
                !format_errors(&translate_project(&create_file_project(&name, &mistyped), &create_options(&[])))
                    .is_empty(),
            );
        }
    }
    assert!(rejection_count > 3000, "{rejection_count}");
}
