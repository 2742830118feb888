//! Shadertoy passes in each shader model, and with each option.

use shaderglot::project::{Filter, Wrap};
use shaderglot::{BranchHint, LoopHint, ShaderModel, Target, UniformConstant, translate};
use vulkan_host::{Binding, Format, Image, Job, Resource, compile_fullscreen_vertex_shader, run_job};

use crate::*;

pub const SIZE: [u32; 2] = [16, 8];
pub const TIME: f32 = 2.5;

/// Returns a 4×4 image in which every texel has a different color.
pub fn create_test_image() -> Image {
    let texels: Vec<_> =
        (0..16u8).flat_map(|index| [f32::from(index % 4) / 4.0, f32::from(index / 4) / 4.0, 0.5, 1.0]).collect();
    Image { has_mipmaps: true, ..Image::new_2d([4, 4], Format::R32G32B32A32_SFLOAT, encode_floats(&texels)) }
}

pub fn draw(
    vertex: &[u32],
    fragment: &[u32],
    attributes: &[[[f32; 4]; 3]],
    bindings: Vec<(u32, Resource)>,
) -> Vec<f32> {
    let bindings: Vec<_> =
        bindings.into_iter().map(|(binding, resource)| Binding { group: 0, binding, resource }).collect();
    decode_floats(
        &run_job(&Job::Draw { vertex, fragment, attributes, targets: &[create_float_target(SIZE)] }, &bindings, &[])
            .unwrap()
            .targets[0],
    )
}

/// Uses the SPIR-V output's bindings, with the test image in each channel and each user uniform set to `uniform_value`.
pub fn draw_pass(fragment: &[u32], uniform_value: f32) -> Vec<f32> {
    let mut inputs = [0.0; 40];
    inputs[..4].copy_from_slice(&[SIZE[0] as f32, SIZE[1] as f32, 1.0, TIME]);
    inputs[20..23].copy_from_slice(&[4.0, 4.0, 1.0]);
    let buffers = [encode_floats(&inputs), encode_floats(&[uniform_value; 16])].map(Resource::Uniform);
    let channel = [Resource::Texture(create_test_image()), Resource::Sampler(Filter::Mipmap, Wrap::Repeat)];
    draw(
        &compile_fullscreen_vertex_shader().unwrap(),
        fragment,
        &[],
        (0..).zip(buffers.into_iter().chain(channel.into_iter().cycle().take(8))).collect(),
    )
}

/// Renders the SPIR-V output, which other tests compare with WebGL2.
pub fn render_reference(source: &str) -> Vec<f32> {
    let translation = translate(source, &Options { targets: vec![Target::Spirv], ..Default::default() });
    draw_pass(&decode_words(translation.passes[0].spirv.as_ref().unwrap()), 0.0)
}

/// Emulates Direct3D 9, where `VPOS` is a pixel's corner and each uniform has its own register.
fn draw_model_3(text: &str) -> Vec<f32> {
    let renamed = text
        .replace("main(float2 corner : VPOS) : COLOR", "pixel(float2 corner)")
        .replace("register(s0)", "register(s2)");
    let wrapped =
        renamed + "float4 main(float4 position : SV_Position) : SV_Target { return pixel(floor(position.xy)); }";
    let mut registers = [[0.0; 4]; 32];
    (registers[0], registers[1][0]) = ([SIZE[0] as f32, SIZE[1] as f32, 1.0, 0.0], TIME);
    [registers[9], registers[15]] = [[4.0, 4.0, 1.0, 0.0]; 2];
    let bindings = [
        (0, Resource::Uniform(encode_floats(registers.as_flattened()))),
        (2, Resource::Combined(create_test_image(), Filter::Mipmap, Wrap::Repeat)),
    ];
    draw(&compile_fullscreen_vertex_shader().unwrap(), &compile_to_spirv(&wrapped, "ps"), &[], bindings.into())
}

#[track_caller]
pub fn translate_to_hlsl(source: &str, options: &Options) -> String {
    let mut translation = translate(source, options);
    assert_eq!(format_errors(&translation), [""; 0], "in:\n{source}");
    translation.passes.remove(0).hlsl.unwrap()
}

pub fn create_shader(declarations: &str, body: &str) -> String {
    format!("{declarations}\nvoid mainImage(out vec4 o, in vec2 f) {{\n{body}\n}}\n")
}

#[track_caller]
fn assert_all_models_match_reference(source: &str) {
    assert_models_match_reference(ShaderModel::Three, source);
}

#[track_caller]
pub fn assert_models_match_reference(min_model: ShaderModel, source: &str) {
    let expected = render_reference(source);
    assert!(expected.chunks(4).any(|pixel| pixel != &expected[..4]), "the reference image must not be a single color");
    for model in list_models(min_model) {
        let text = translate_to_hlsl(source, &create_options(model));
        check_declared_profile(&text);
        let actual = if model == ShaderModel::Three {
            draw_model_3(&text)
        } else {
            draw_pass(&compile_to_spirv(&text, "ps"), 0.0)
        };
        assert_near(&actual, &expected, &text);
    }
}

#[test]
fn positions_are_pixel_centers_with_y_up() {
    let source = create_shader("", "o = vec4(f, gl_FragCoord.y * iTime + dFdy(f.y), 1);");
    assert_near(&render_reference(&source)[..4], &[0.5, 7.5, 19.75, 1.0], "the top left pixel");
    assert_all_models_match_reference(&source);
}

#[test]
fn integer_operators_are_exact() {
    let integers = "int a = int(f.x) * 1237 - 9000, b = int(f.y) * 37 - 100, c = int(f.y);";
    for results in [
        "a / b, abs(a) % abs(b), a >> c",
        "a & b, a | b, a ^ b",
        "~a, a & 15, (c << 3) + (1 << c)",
        "ivec2(a, b) & ivec2(7, 63), uint(c) * 3u / 2u",
    ] {
        assert_all_models_match_reference(&create_shader("", &format!("{integers} a |= 2; o = vec4({results}, 1);")));
    }
}

#[test]
fn long_loops_switches_and_indexed_stores_keep_their_semantics() {
    let many_cases: String = (3..16).map(|label| format!("case {label}: n = 1; o.z = {label}.; break; ")).collect();
    assert_all_models_match_reference(&create_shader(
        "",
        &format!(
            "int n = int(f.x); float a[3];
            for (int i = 0; i < 700; i++) {{ if (i % 2 == 1) continue; if (i > n * 50) break; o.x++; }}
            a[n] = f.y;
            switch (n) {{ case 0: case 2: if (f.y > 3.) break; o.y = 5.; case 1: o.y += a[1]; break; default: o.y = a[2]; }}
            switch (n) {{ {many_cases} case 1: o.z = -1.; break; default: o.z = -2.; }}"
        ),
    ));
}

#[test]
fn textures_support_sampling_fetches_and_size_queries() {
    assert_all_models_match_reference(&create_shader(
        "vec4 near(sampler2D s, ivec2 at) { return texelFetch(s, at, 0) * float(textureSize(s, 1).x); }",
        "vec2 uv = f / iResolution.xy;
        o = texture(iChannel0, uv) + textureLod(iChannel0, uv, 1.) + near(iChannel0, ivec2(f) % 4)
            + textureGrad(iChannel0, uv, vec2(.5, 0), vec2(0, .5)) * iChannelResolution[0].x;",
    ));
}

#[test]
fn conditional_operators_short_circuit() {
    assert_all_models_match_reference(&create_shader(
        "float count; bool tick() { count++; return true; }",
        "bool b = f.x > 4. && tick(); b = f.y > 2. ? tick() : false;
        o = vec4(count, mix(f, -f, greaterThan(f, vec2(3))), 1);",
    ));
}

#[test]
fn loop_and_branch_attributes_are_emitted_only_where_valid() {
    let source = create_shader(
        "",
        "for (int i = 0; i < 3; i++) o.x += f.x;
        for (int j = 0; j < int(f.y); j++) o.y++;
        for (int k = 0; k < 2; k++) o.z += dFdx(f.x);
        if (f.x > 3.) o.x++;
        if (f.y > -1.) o.z += dFdx(f.x);",
    );
    for (loops, branches, expected) in [
        (LoopHint::Loop, BranchHint::Branch, &["[loop] for (int i", "[loop] for (int j", "[branch] if (f.x"][..]),
        (
            LoopHint::Unroll,
            BranchHint::Flatten,
            &["[unroll] for (int i", "[unroll] for (int k", "[flatten] if (f.x", "[flatten] if (f.y"],
        ),
    ] {
        let mut options = create_options(ShaderModel::Five);
        (options.hlsl.loops, options.hlsl.branches) = (loops, branches);
        let text = translate_to_hlsl(&source, &options);
        let marked: Vec<_> =
            text.lines().filter_map(|line| line.strip_prefix("    ").filter(|it| it.starts_with('['))).collect();
        assert!(
            marked.len() == expected.len() && marked.iter().zip(expected).all(|(line, start)| line.starts_with(start)),
            "{text}"
        );
        check_declared_profile(&text);
        assert_near(&draw_pass(&compile_to_spirv(&text, "ps"), 0.0), &render_reference(&source), &text);
    }
}

#[test]
fn constants_replace_uniforms_and_the_rest_keep_their_offsets() {
    let source = create_shader("uniform float a; uniform bool on; uniform vec2 b;", "o = vec4(a + iTime, on, b.y, 1);");
    let mut options = create_options(ShaderModel::Five);
    let constant = |name: &str, value: f64| UniformConstant { name: name.into(), value: vec![value] };
    options.hlsl.constants = vec![constant("a", 3.0), constant("iTime", 10.0)];
    let text = translate_to_hlsl(&source, &options);
    assert!(text.contains("static const float a = 3.0;") && text.contains("float2 b : packoffset(c0.z);"), "{text}");
    assert_near(&draw_pass(&compile_to_spirv(&text, "ps"), 7.0)[..4], &[13.0, 1.0, 7.0, 1.0], &text);

    options.hlsl.uniforms_as_constants = true;
    let text = translate_to_hlsl(&source, &options);
    assert!(!text.contains("Uniforms"), "{text}");
    assert_near(&draw_pass(&compile_to_spirv(&text, "ps"), 7.0)[..4], &[13.0, 0.0, 0.0, 1.0], &text);

    options.hlsl.constants = vec![constant("b", 1.0), constant("speed", 1.0)];
    let messages: Vec<_> =
        translate(&source, &options).diagnostics.into_iter().map(|diagnostic| diagnostic.message).collect();
    assert_eq!(
        messages,
        [
            "`b` has 2 components, but its constant value has 1.",
            "No uniform is named `speed`, so its constant is unused."
        ]
    );
}

#[test]
fn registers_can_be_left_to_the_compiler() {
    let mut options = create_options(ShaderModel::Five);
    options.hlsl.registers = false;
    let source = create_shader("", "o = texture(iChannel0, f / iResolution.xy);");
    let text = translate_to_hlsl(&source, &options);
    assert!(!text.contains("register"), "{text}");
    assert_near(&draw_pass(&compile_to_spirv(&text, "ps"), 0.0), &render_reference(&source), &text);
}

#[test]
fn line_directives_map_compiler_errors_to_the_source() {
    let source = create_shader("#if 0\n\n\n#endif\n/* two\nlines */", "o.xy = f;\n#define NOTHING\no.z = 123.;");
    let mut options = create_options(ShaderModel::Five);
    options.hlsl.line_directives = true;
    let text = translate_to_hlsl(&source, &options);
    check_declared_profile(&text);
    let broken = write_temp_file(&text.replace("123.0", "undeclared"));
    let log =
        Command::new("glslangValidator").args(["-D", "-V", "-e", "main", "-S", "frag"]).arg(broken).output().unwrap();
    let log = String::from_utf8_lossy(&log.stdout);
    assert!(log.contains("Image:10: 'undeclared'"), "{log}");
}

#[test]
fn model_3_rejects_inexact_operations_without_affecting_other_targets() {
    for (body, construct) in [
        ("o.x = float(uint(f.x) * 747796405u);", "the integer 747796405"),
        ("int n = int(f.x); o.x = float(n * 15731);", "a product that may overflow"),
        ("o.x = float(int(f.x) << 13);", "a `<<` that may overflow"),
        ("o.x = float(floatBitsToInt(f.x));", "`floatBitsToInt`"),
        ("o = textureOffset(iChannel0, f, ivec2(1));", "sampling with a texel offset"),
        ("for (int i = 0; i < int(f.x); i++) o.x += dFdx(f.y * o.x);", "a derivative in a loop"),
    ] {
        let options = Options { targets: vec![Target::Hlsl, Target::Wgsl], ..create_options(ShaderModel::Three) };
        let translation = translate(&create_shader("", body), &options);
        let expected = format!("3 HLSL for shader model 3.0 cannot express {construct}");
        std::assert_matches!(&format_errors(&translation)[..], [error] if error.starts_with(&expected));
        assert!(translation.passes[0].hlsl.is_none() && translation.passes[0].wgsl.is_some());
    }
}

#[test]
fn names_with_a_reserved_prefix_are_renamed_once() {
    assert_all_models_match_reference(&create_shader(
        "float RAY_FLAG_MINE = 2.; float tex3Dmine(float x) { return x; }",
        "o.x = tex3Dmine(f.x) * RAY_FLAG_MINE;",
    ));
}

/// OpenGL's first row is the bottom one.
#[test]
fn glsl_output_matches_the_reference_and_metal_output_has_binding_slots() {
    let source = create_shader(
        "#define STEP o.x += .1, o.y += .2, o.z += .3\n",
        "o = vec4(f * iTime, dFdy(f.y), 1);
        for (int row = 0, odd = 1; row < 4; row++, odd += 2) {
            for (int column = 0; column < 8; column += 2) { if (f.x > float(column)) continue; o.x += float(odd); }
            switch (row) { case 1: continue; default: o.y++; }
            do { if (++o.z < f.y) continue; o.w++; } while (o.z < 6.);
        }
        for (int i = 0; i < 3; STEP, STEP, STEP, STEP, i++) { if (i == int(f.x)) continue; o.w += o.y; }",
    );
    let pass = translate(&source, &Options { targets: vec![Target::Glsl, Target::Metal], ..Default::default() })
        .passes
        .remove(0);
    let (glsl, metal) = (pass.glsl.unwrap(), pass.metal.unwrap());
    assert!(metal.contains("fragment main_Output main_(") && metal.contains("inputs [[buffer(0)]]"), "{metal}");
    assert!(!metal.contains("loop_init"), "naga wrote a `continuing` block: {metal}");
    assert_eq!(metal.matches("bool has_begun").count(), 2, "the `do` loop and the long update need flags: {metal}");
    assert_succeeds(Command::new("glslangValidator").args(["-S", "frag"]).arg(write_temp_file(&glsl)));
    let file = write_temp_file(&glsl.replace("#version 300 es", "#version 310 es"));
    let output = file.with_extension("spv");
    assert_succeeds(
        Command::new("glslangValidator").args(["-V", "--auto-map-bindings", "-S", "frag", "-o"]).args([&output, &file]),
    );
    let actual = draw_pass(&decode_words(&std::fs::read(output).unwrap()), 0.0);
    assert_near(&actual.rchunks(4 * SIZE[0] as usize).collect::<Vec<_>>().concat(), &render_reference(&source), &glsl);
}
