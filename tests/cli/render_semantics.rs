//! What the source's platform defines about a render, and the renderer must emulate or report.

use serde_json::{Value, json};

use super::{TestDirectory, create_shader_with_color};

const EFFECT_PRELUDE: &str = "#include \"ReShade.fxh\"
    texture Small {}; texture Float16 { Format = R16F; }; texture Wide { Width = 2; };
    float4 Shade() : SV_Target { return 1; } void Compute() {}\n";

fn format_pass(states: &str) -> String {
    format!("technique T {{ pass {{ VertexShader = PostProcessVS; PixelShader = Shade; {states} }} }}")
}

#[test]
fn an_effect_state_that_cannot_apply_is_reported_at_its_line() {
    let directory = TestDirectory::new();
    let valid_pass = format_pass("");
    let declarations = [
        ("sampler S { Texture = Small; Filter = POINT; };", 1, "sampler has no state `Filter`"),
        ("sampler S { Texture = Small; AddressU = 7; };", 1, "`AddressU` must be one of WRAP, MIRROR"),
        ("sampler S { Texture = Small; AddressU = BORDERS; };", 1, "BORDERS"),
        ("sampler S { Texture = Float16; SRGBTexture = true; };", 1, "format RGBA8"),
        ("sampler2D<int> S { Texture = Small; };", 1, "holds `float` texels, not `int`"),
        ("sampler3D S { Texture = Small; };", 1, "error[type-mismatch]: The dimensionality of `Small`"),
        ("storage S { Texture = Small; AddressU = WRAP; };", 1, "storage has no state `AddressU`"),
        ("texture T2 { Depth = 2; };", 1, "texture2D has no state `Depth`"),
        ("texture T2 { Format = 99; };", 1, "`Format` must be one of R8"),
        ("technique C { pass { ComputeShader = Compute<1, 1>; } }", 1, "needs `DispatchSizeX`"),
        ("sampler S { Texture = Small; MipLODBias = -1.5; };", 0, "truncates `MipLODBias` to the integer -1"),
        ("texture T2 : MOTION;", 0, "add-on supplies the semantic `MOTION`"),
        ("uniform float T < source = \"frametimes\"; >;", 0, "Did you mean `frametime`?"),
    ];
    let pass_states = [
        ("CullMode = NONE;", 1, "pass has no state `CullMode`"),
        ("SrcBlend = 12;", 1, "`SrcBlend` must be one of"),
        ("RenderTarget1 = Small;", 1, "needs `RenderTarget0`"),
        ("RenderTarget0 = Small; RenderTarget1 = Wide;", 1, "`Wide` is 2×1, but the first render target is 1×1"),
        ("RenderTarget = ReShade::BackBufferTex;", 1, "read-only"),
        ("RenderTarget = Float16; SRGBWriteEnable = true;", 1, "format RGBA8"),
        ("RenderTarget = Small; StencilEnable = true;", 0, "no stencil test"),
    ];
    let cases =
        (declarations.map(|(text, code, message)| (format!("{text}\n{valid_pass}"), code, message)).into_iter())
            .chain(pass_states.map(|(states, code, message)| (format_pass(states), code, message)));
    for (text, expected_code, message) in cases {
        let run = directory.write("a.fx", format!("{EFFECT_PRELUDE}{text}")).run("translate a.fx --entry Shade");
        let is_reported = run.stderr.contains(message) && run.stderr.contains("a.fx:4:");
        assert!(is_reported && run.code == expected_code, "{text}\n{}: {}", run.code, run.stderr);
    }
}

#[test]
fn the_output_documents_provoking_vertices_and_draw_offsets() {
    let directory = TestDirectory::new();
    let opengl = "#version 330\nflat out int id;\nvoid main() { id = gl_InstanceID; gl_Position = vec4(gl_VertexID); }";
    let direct3d = "struct Output { float4 position : SV_Position; nointerpolation uint id : ID; };
        Output main(uint vertex : SV_VertexID, uint instance : SV_InstanceID) {
            Output output; output.position = vertex; output.id = instance; return output; }";
    let vulkan = "#version 450\nvoid main() { gl_Position = vec4(gl_VertexIndex, gl_InstanceIndex, 0, 1); }";
    directory.write("opengl.vert", opengl).write("direct3d.hlsl", direct3d).write("vulkan.vert", vulkan);
    let phrases = ["primitive's last", "primitive's first", "first_vertex", "first_instance"];
    for (file, target, expected, statement) in [
        ("opengl.vert", "wgsl", [true, false, false, true], "-= first_instance"),
        ("opengl.vert", "hlsl", [true, false, true, false], "+= first_vertex"),
        ("opengl.vert", "metal", [true, false, false, true], "first_instance"),
        ("direct3d.hlsl", "wgsl", [false, false, true, true], "-= first_vertex"),
        ("direct3d.hlsl", "hlsl", [false; 4], "SV_VertexID"),
        ("direct3d.hlsl", "glsl", [false, true, true, true], "gl_VertexID"),
        ("vulkan.vert", "wgsl", [false; 4], "instance_index"),
        ("vulkan.vert", "hlsl", [false, false, true, true], "+= first_instance"),
    ] {
        let text = directory.run_successfully(&format!("translate {file} -t {target}"));
        assert_eq!(phrases.map(|phrase| text.contains(phrase)), expected, "{file} to {target}:\n{text}");
        assert!(text.contains(statement), "{file} to {target}:\n{text}");
    }
}

/// On a driver with no iteration limit, the output is exact. On lavapipe, `render` must fail and write nothing.
#[track_caller]
fn assert_exact_or_loop_error(
    directory: &TestDirectory,
    arguments: &str,
    output: &str,
    is_exact: impl FnOnce() -> bool,
) {
    let run = directory.run(&format!("render {arguments} --size 2x2 -o {output}"));
    match run.code {
        0 => assert!(is_exact(), "{arguments} wrote a wrong result"),
        _ => assert!(
            run.stderr.contains("65,535 loop iterations") && !directory.get_path(output).exists(),
            "{}",
            run.stderr
        ),
    }
}

#[test]
fn a_loop_that_the_driver_ends_early_is_an_error() {
    let directory = TestDirectory::new();
    let count = "uint count(uint n) { uint k = 0u; float x = 1.0;
        for (uint i = 0u; i < n; i++) { x = sin(x) + 1.0; if (x > 0.0) k++; } return k; }\n";
    let compute = format!(
        "#version 450\nlayout(local_size_x = 1) in;\nlayout(binding = 0) buffer D {{ uint n; uint result; }};\n{count}\
         void main() {{ result = count(n); }}"
    );
    directory.write("a.comp", compute).run_successfully("render a.comp --set D.n=60000 -o short.json");
    assert!(directory.read("short.json").contains("\"D.result\": [60000]"));
    let is_complete = || directory.read("long.json").contains("\"D.result\": [100000]");
    assert_exact_or_loop_error(&directory, "a.comp --set D.n=100000", "long.json", is_complete);

    // All the loops of a shader share the limit.
    let twice = "count(uint(n)) + count(uint(n) + 1u) == uint(2 * n + 1)";
    let header = format!("uniform int n;\n{count}");
    let vertex = format!(
        "#version 330\n{header}out float shade;\n\
         void main() {{ shade = float({twice}); gl_Position = vec4(gl_VertexID / 2 * 4 - 1, gl_VertexID % 2 * 4 - 1, 0, 1); }}"
    );
    directory
        .write("color.glsl", header.clone() + &create_shader_with_color(&format!("vec4({twice})")))
        .write(
            "discard.glsl",
            format!("{header}void mainImage(out vec4 c, vec2 p) {{ if (!({twice})) discard; c = vec4(1); }}"),
        )
        .write("stage.vert", vertex)
        .write("stage.frag", "#version 330\nin float shade; out vec4 color;\nvoid main() { color = vec4(shade); }");
    for file in ["color.glsl", "discard.glsl", "stage.vert"] {
        directory.run_successfully(&format!("render {file} --set n=20000 --size 2x2 -o short.png"));
        assert_eq!(directory.read_image("short.png").1, [255; 3], "{file}");
        let is_white = || directory.read_image("long.png").1 == [255; 3];
        assert_exact_or_loop_error(&directory, &format!("{file} --set n=40000"), "long.png", is_white);
    }
}

#[test]
fn an_image_is_decoded_as_a_browser_decodes_it() {
    let directory = TestDirectory::new();
    let (rotated, gray) =
        (include_bytes!("../fixtures/images/exif3.jpg"), include_bytes!("../fixtures/images/gray16.png"));
    directory.write("a.glsl", create_shader_with_color("texture(iChannel0, position / iResolution.xy)"));
    directory.write("rotated.jpg", rotated).write("gray.png", gray);
    let stored = image::load_from_memory(rotated).unwrap().into_rgb8();
    let (width, height) = stored.dimensions();
    directory.run_successfully(&format!("render a.glsl --channel 0=rotated.jpg --size {width}x{height} -o a.png"));
    // EXIF orientation 3 is a rotation by 180°.
    let expected = stored.get_pixel(width - 1, height - 1).0;
    assert_ne!(expected, stored.get_pixel(0, 0).0);
    assert_eq!(directory.read_image("a.png").1, expected);
    directory.run_successfully("render a.glsl --channel 0=gray.png --size 1x1 -o a.png");
    assert_eq!(directory.read_image("a.png").1, [64; 3]);
}

fn create_buffer_input(channel: u32, filter: &str, wrap: &str) -> Value {
    json!({"channel": channel, "ctype": "buffer", "id": 257, "sampler": {"filter": filter, "wrap": wrap}})
}

/// Shadertoy JSON whose Buffer A is a ramp from 0 to 1, and whose Image reads it at `u`.
fn create_ramp_shader(u: f64, image_inputs: &[Value], buffer_inputs: &[Value]) -> String {
    let image = create_shader_with_color(&format!("texture(iChannel0, vec2({u:?}, 0.5))"));
    let buffer = create_shader_with_color("vec4(position.x / iResolution.x)");
    let passes = json!([
        {"type": "image", "code": image, "inputs": image_inputs},
        {"type": "buffer", "code": buffer, "inputs": buffer_inputs, "outputs": [{"id": 257, "channel": 0}]},
    ]);
    json!({"Shader": {"renderpass": passes}}).to_string()
}

#[test]
fn the_last_input_of_a_buffer_sets_its_wrap_mode_and_its_filter() {
    let directory = TestDirectory::new();
    let input = create_buffer_input;
    let (clamped, repeated) = (input(0, "linear", "clamp"), input(0, "linear", "repeat"));
    for (u, image_inputs, buffer_inputs, expected, warning) in [
        (1.25, vec![clamped.clone()], vec![repeated.clone()], 64, "wrap mode `repeat`, not `clamp`"),
        (1.25, vec![repeated.clone()], vec![clamped.clone()], 223, "wrap mode `clamp`, not `repeat`"),
        (1.25, vec![input(1, "linear", "clamp"), repeated], vec![], 64, ""),
        (0.25, vec![clamped.clone(), input(1, "nearest", "clamp")], vec![], 96, "filter `nearest`, not `linear`"),
        (0.25, vec![clamped], vec![input(0, "nearest", "clamp")], 64, ""),
    ] {
        directory.write("a.json", create_ramp_shader(u, &image_inputs, &buffer_inputs));
        let run = directory.run("render a.json --size 4x1 -o a.png");
        assert!(run.stderr.contains(warning) && run.stderr.contains("warning") != warning.is_empty(), "{}", run.stderr);
        assert_eq!(directory.read_image("a.png").1, [expected; 3], "{image_inputs:?} {buffer_inputs:?}");
    }
}

#[test]
fn python_and_the_exports_use_the_wrap_mode_in_effect() {
    let directory = TestDirectory::new();
    let [clamped, repeated] = ["clamp", "repeat"].map(|wrap| [create_buffer_input(0, "linear", wrap)]);
    for target in ["python", "unity", "reshade"] {
        let [mixed, all_repeated, all_clamped] = [(&clamped, &repeated), (&repeated, &repeated), (&clamped, &clamped)]
            .map(|(image_inputs, buffer_inputs)| {
                directory.write("a.json", create_ramp_shader(1.25, image_inputs, buffer_inputs));
                directory.run_successfully(&format!("translate a.json -t {target} -o {target}"));
                directory
                    .list_files(target)
                    .iter()
                    .map(|name| directory.read(&format!("{target}/{name}")))
                    .collect::<String>()
            });
        assert!(mixed == all_repeated && mixed != all_clamped, "{target}");
    }
}

#[test]
fn a_channel_bound_to_a_missing_buffer_gets_a_warning_at_its_use() {
    let directory = TestDirectory::new();
    let channel = json!({"source": {"kind": "pass", "pass": "bufferB"}});
    let image = json!({"code": create_shader_with_color("texture(iChannel0, position)"), "channels": [channel]});
    directory.write("a.json", json!({"shaderglot": 1, "project": {"passes": [image]}}).to_string());
    let run = directory.run("check a.json");
    assert!(
        run.code == 0 && run.stderr.contains("has no Buffer B tab") && run.stderr.contains(":2:"),
        "{}",
        run.stderr
    );
}

#[test]
fn render_loads_the_source_of_every_effect_texture() {
    let directory = TestDirectory::new();
    let mut effect = String::from("#include \"ReShade.fxh\"\n");
    for index in 1..=5 {
        effect +=
            &format!("texture T{index} < source = \"{index}.png\"; >; sampler S{index} {{ Texture = T{index}; }};\n");
        directory.write_image(&format!("{index}.png"), &[[10 * index; 3]]);
    }
    effect += "float3 Shade() : SV_Target { return float3(tex2D(S3, 0).r, tex2D(S4, 0).r, tex2D(S5, 0).r); }\n";
    directory.write("a.fx", effect + &format_pass("")).run_successfully("render a.fx --size 1x1 -o a.png");
    assert_eq!(directory.read_image("a.png").1, [30, 40, 50]);
}
