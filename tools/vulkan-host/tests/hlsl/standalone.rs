//! Vertex, fragment and compute shaders.

use shaderglot::project::{Filter, Pass, Project, Wrap};
use shaderglot::{PassOutput, ResourceKind, UniformConstant, translate_project};
use vulkan_host::{Binding, ImageViewType, Job, JobOutput, Resource, run_job};

use crate::*;
use ShaderModel::{Five, Four, Six, Three};

fn translate_files(files: &[(&str, &str)], options: &Options) -> Translation {
    let passes = files
        .iter()
        .map(|(name, code)| {
            Pass::file(*name, format!("{}\n{code}", if name.ends_with(".hlsl") { "" } else { "#version 450" }))
        })
        .collect();
    translate_project(&Project { passes, ..Default::default() }, options)
}

#[track_caller]
fn translate_passes(files: &[(&str, &str)], options: &Options) -> Vec<PassOutput> {
    let translation = translate_files(files, options);
    assert_eq!(format_errors(&translation), [""; 0], "{:?}", options.hlsl.model);
    translation.passes.iter().for_each(|pass| check_declared_profile(pass.hlsl.as_ref().unwrap()));
    translation.passes
}

/// Binds each of `resources` at its reflected binding. Samplers use nearest filtering.
fn create_bindings(passes: &[PassOutput], resources: &[(&str, Resource)]) -> Vec<Binding> {
    let mut all: Vec<_> = passes.iter().flat_map(|pass| &pass.reflection.as_ref().unwrap().resources).collect();
    all.sort_by_key(|it| {
        (resources.iter().position(|(name, _)| *name == it.name).unwrap_or(usize::MAX), it.group, it.binding)
    });
    all.dedup_by_key(|it| (it.group, it.binding));
    let create_binding = |it: &shaderglot::BoundResource| {
        let resource = match it.kind {
            ResourceKind::Sampler => Resource::Sampler(Filter::Nearest, Wrap::Clamp),
            ResourceKind::ComparisonSampler => Resource::ComparisonSampler,
            _ => resources
                .iter()
                .find(|(name, _)| *name == it.name)
                .unwrap_or_else(|| panic!("no resource is named {}", it.name))
                .1
                .clone(),
        };
        Binding { group: it.group, binding: it.binding, resource }
    };
    all.into_iter().map(create_binding).collect()
}

/// Runs a compute shader as SPIR-V, and as HLSL of each model from `min_model` on. The first resource must then
/// start with `expected`.
#[track_caller]
pub fn assert_computes(min_model: ShaderModel, code: &str, resources: &[(&str, Resource)], expected: &[f32]) {
    assert_hlsl_computes(min_model, code, resources, expected);
    let translation = translate_files(&[(get_file_name(code), code)], &create_spirv_options());
    assert_eq!(format_errors(&translation), [""; 0]);
    let job = Job::Dispatch { code: &decode_words(translation.passes[0].spirv.as_ref().unwrap()), groups: [1, 1, 1] };
    let actual =
        decode_floats(&run_job(&job, &create_bindings(&translation.passes, resources), &[]).unwrap().contents[0]);
    assert_near(&actual[..expected.len()], expected, code);
}

fn create_spirv_options() -> Options {
    Options { targets: vec![Target::Spirv], ..Default::default() }
}

fn get_file_name(code: &str) -> &str {
    if code.contains("[numthreads") { "test.hlsl" } else { "test.comp" }
}

#[track_caller]
fn assert_hlsl_computes(min_model: ShaderModel, code: &str, resources: &[(&str, Resource)], expected: &[f32]) {
    for model in list_models(min_model) {
        assert_model_computes(model, code, resources, expected);
    }
}

#[track_caller]
fn assert_model_computes(model: ShaderModel, code: &str, resources: &[(&str, Resource)], expected: &[f32]) {
    let passes = translate_passes(&[(get_file_name(code), code)], &create_options(model));
    let text = passes[0].hlsl.as_ref().unwrap();
    let job = Job::Dispatch { code: &compile_to_spirv(text, "cs"), groups: [1, 1, 1] };
    let actual = decode_floats(&run_job(&job, &create_bindings(&passes, resources), &[]).unwrap().contents[0]);
    assert_near(&actual[..expected.len()], expected, text);
}

const RESULTS: &str = "layout(local_size_x = 1) in; layout(std430, binding = 0) buffer Results { float r[]; };\n";

pub fn create_results_buffer() -> (&'static str, Resource) {
    ("Results", Resource::Storage(vec![0; 256]))
}

/// Each float holds its own offset in bytes.
fn create_offset_data(count: u16) -> Vec<u8> {
    encode_floats(&Vec::from_iter((0..count).map(|index| f32::from(4 * index))))
}

/// One triangle over two targets of 2×2 pixels, at w = 2. Its attribute 1 runs from 0 to 1 across them, from clip space's -1.
#[track_caller]
fn draw_triangle(
    model: ShaderModel,
    vertex: &str,
    fragment: &str,
    resources: &[(&str, Resource)],
) -> (JobOutput, String) {
    let passes = translate_passes(&[("test.vert", vertex), ("test.frag", fragment)], &create_options(model));
    let [vertex, fragment] = [0, 1].map(|index| passes[index].hlsl.as_ref().unwrap());
    let create_triangle = |low: f32, high: f32| [[low, low, 0.5, 2.0], [high, low, 0.5, 2.0], [low, high, 0.5, 2.0]];
    let job = Job::Draw {
        vertex: &compile_to_spirv(vertex, "vs"),
        fragment: &compile_to_spirv(fragment, "ps"),
        attributes: &[create_triangle(-2.0, 6.0), create_triangle(0.0, 2.0)],
        targets: &[create_float_target([2, 2]), create_float_target([2, 2])],
    };
    (run_job(&job, &create_bindings(&passes, resources), &[]).unwrap(), format!("{vertex}\n{fragment}"))
}

const VERTEX: &str = "layout(location = 0) in vec4 position; layout(location = 1) in vec2 corner;\n";

/// The semantics of a shader's only input struct, or of its parameters, in order.
fn get_input_semantics(text: &str) -> Vec<&str> {
    let params = text.rsplit_once(" main(").unwrap().1.split_once(')').unwrap().0;
    let fields = text
        .split_once(&format!("struct {} {{", params.split(' ').next().unwrap()))
        .map(|(_, rest)| rest.split_once('}').unwrap().0);
    fields.unwrap_or(params).split(" : ").skip(1).map(|rest| rest.split([';', ',']).next().unwrap()).collect()
}

#[test]
fn varyings_keep_their_locations_and_the_vertex_shaders_order() {
    let vertex = format!(
        "{VERTEX} layout(location = 0) out vec3 unused; layout(location = 1) out vec2 uv;
        layout(location = 2) flat out int id; layout(location = 3) out mat2 turn; layout(location = 5) noperspective out float k[2];
        void main() {{ gl_Position = position; unused = vec3(9); uv = corner; id = 7; turn = mat2(1, 2, 3, 4); k = float[](5., 6.); }}"
    );
    let fragment = "layout(location = 5) noperspective in float k[2]; layout(location = 3) in mat2 turn;
        layout(location = 2) flat in int id; layout(location = 1) in vec2 uv;
        layout(location = 0) out vec4 first; layout(location = 1) out vec4 second;
        void main() { first = vec4(uv, id, turn[1].x); second = vec4(k[0], k[1], gl_FragCoord.xw); }";
    for model in list_models(Four) {
        let (output, text) =
            draw_triangle(model, &vertex, fragment, &[("Uniforms", Resource::Uniform(encode_floats(&[2.0; 4])))]);
        assert_near(&decode_floats(&output.targets[0])[..4], &[0.25, 0.25, 7.0, 3.0], &text);
        assert_near(&decode_floats(&output.targets[1])[..4], &[5.0, 6.0, 0.5, 0.5], &text);
        let expected: Vec<_> =
            ["SV_Position".into()].into_iter().chain((0..7).map(|index| format!("TEXCOORD{index}"))).collect();
        assert_eq!(get_input_semantics(&text[text.find("// Pixel").unwrap()..]), expected, "{text}");
    }
}

#[test]
fn clip_distances_vertex_ids_and_facing_work() {
    let vertex = format!(
        "{VERTEX} out float gl_ClipDistance[5]; layout(location = 0) out float id;
        void main() {{
            gl_Position = position; id = float(gl_VertexID + gl_InstanceID);
            for (int i = 0; i < 5; i++) gl_ClipDistance[i] = 1.;
        }}"
    );
    let fragment = "layout(location = 0) in float id; layout(location = 0) out vec4 color;
        void main() { color = vec4(id, gl_FrontFacing, 0, 1); }";
    for model in list_models(Four) {
        let (output, text) = draw_triangle(model, &vertex, fragment, &[]);
        assert!(
            text.contains("float4 clip_distances : SV_ClipDistance0") && text.contains(" : SV_ClipDistance1"),
            "{text}"
        );
        assert_near(&decode_floats(&output.targets[0])[..4], &[0.875, 1.0, 0.0, 1.0], &text);
    }
}

#[test]
fn model_3_has_its_own_semantics_samplers_and_the_half_pixel() {
    let vertex = format!(
        "{VERTEX} uniform mat4 view; out vec2 uv; void main() {{ gl_Position = view * position; uv = corner; }}"
    );
    let fragment = "in vec2 uv; uniform sampler2D albedo; out vec3 color;
        vec3 read(sampler2D s) { return texture(s, uv).rgb; }
        void main() { color = gl_FrontFacing ? read(albedo) : vec3(gl_FragCoord.xy, 0); gl_FragDepth = .5; }";
    let passes = translate_passes(&[("test.vert", &vertex), ("test.frag", fragment)], &create_options(Three));
    let text: String = passes.iter().flat_map(|pass| pass.hlsl.clone()).collect();
    for expected in
        [": POSITION", ": VPOS", ": VFACE", ": COLOR0", ": DEPTH", "sampler2D albedo : register(s0);", "tex2D(s, "]
    {
        assert!(text.contains(expected), "{expected} is not in\n{text}");
    }
    // The shifted vertex position is passed to the pixel shader as a varying.
    let vertex = passes[0]
        .hlsl
        .as_ref()
        .unwrap()
        .replace("float2 half_pixel : register(c0)", "static float2 half_pixel = {-0.5, 0.25}");
    let vertex = vertex.replace(
        "row_major float4x4 view : register(c1)",
        "static float4x4 view = {1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1}",
    );
    let vertex = vertex.replace(": POSITION", ": SV_Position");
    let fragment = compile_to_spirv("float4 main(float2 uv : TEXCOORD0) : SV_Target { return uv.xyxy; }", "ps");
    let create_triangle = |low: f32, high: f32| [[low, low, 0.0, 1.0], [high, low, 0.0, 1.0], [low, high, 0.0, 1.0]];
    let (attributes, targets) =
        (&[create_triangle(-3.0, 9.0), create_triangle(-3.0, 9.0)], &[create_float_target([1, 1])]);
    let output = run_job(
        &Job::Draw { vertex: &compile_to_spirv(&vertex, "vs"), fragment: &fragment, attributes, targets },
        &[],
        &[],
    )
    .unwrap();
    assert_near(&decode_floats(&output.targets[0])[..2], &[0.5, -0.25], &vertex);
}

#[test]
fn model_3_gets_a_color_output_and_rejects_unknown_semantics() {
    let code = "struct V { float4 position : SV_Position; float3 world : POSITION; };
        V VSMain(float4 position : POSITION) { V v = {position, position.xyz}; return v; }
        void PSMain(V v) { if (v.world.x > 0) return; clip(v.position.y - 1); }";
    let text: String = translate_passes(&[("test.hlsl", code)], &create_options(Three))
        .into_iter()
        .flat_map(|pass| pass.hlsl)
        .collect();
    assert!(text.matches("world : POSITION1").count() == 2 && text.contains(") : COLOR {"), "{text}");
    let actual = format_errors(&translate_files(
        &[("test.hlsl", &code.replace("world : POSITION", "world : WORLD"))],
        &create_options(Three),
    ));
    assert_eq!(actual, ["2 HLSL for shader model 3.0 cannot express the semantic WORLD0."]);
}

#[test]
fn polyfills_compute_the_built_ins_that_a_target_lacks() {
    let code = format!(
        "{RESULTS} void main() {{
            float one = r[0] + 1.;
            mat4 m = mat4(2. * one); m[3].xy = vec2(4, 6);
            r[0] = mod(vec2(-one), 3.).y; r[1] = outerProduct(vec2(one, 2), vec3(3, 4, 5))[2].y;
            r[2] = inverse(m)[3].y; r[3] = inverse(mat3(m))[1].y; r[4] = inverse(mat2(one, 2, 3, 4))[0].y;
            r[5] = sinh(asinh(-one)) + cosh(acosh(3. * one)) + tanh(atanh(.5 * one));
            r[6] = unpackSnorm2x16(packSnorm2x16(vec2(0, -one))).y; r[7] = unpackUnorm2x16(packUnorm2x16(vec2(0, one))).y;
            r[8] = dot(mix(vec3(1, 2, 4), vec3(8, 16, 32), bvec3(one, 0, 1)), vec3(1));
        }}"
    );
    assert_computes(Five, &code, &[create_results_buffer()], &[2.0, 10.0, -1.5, 0.5, 1.0, 2.5, -1.0, 1.0, 42.0]);
}

#[test]
fn integer_volumes_are_sampled_only_where_the_wrap_mode_has_no_effect() {
    let format_shader = |position: &str| {
        format!(
            "{RESULTS} layout(binding = 1) uniform isampler3D t; void main() {{ r[0] = texture(t, {position}).x; }}"
        )
    };
    let texels = Vec::from_iter((0..32).flat_map(i32::to_le_bytes));
    let volume = Image {
        view_type: ImageViewType::TYPE_3D,
        size: [2; 3],
        ..Image::new_2d([2, 2], Format::R32G32B32A32_SINT, texels)
    };
    let code = format_shader("vec3(fract(vec2(r[0] - .25, 1.25)), .75)");
    assert_computes(Five, &code, &[create_results_buffer(), ("t", Resource::Texture(volume))], &[20.0]);
    for options in [create_options(Five), create_spirv_options()] {
        let errors = format_errors(&translate_files(&[("test.comp", &format_shader("vec3(r[0])"))], &options));
        assert!(matches!(&errors[..], [only] if only.starts_with("3 ") && only.contains("wrap mode")), "{errors:?}");
    }
}

#[test]
fn uniform_blocks_and_push_constants_keep_their_offsets() {
    let code = format!(
        "{RESULTS} struct Light {{ float power; vec3 color; }};
        layout(std140, binding = 1) uniform Scene {{
            float a; vec2 b; float list[2]; float after; mat2 m; layout(row_major) mat2 rows; Light lights[2]; bool on;
        }};
        layout(std140, binding = 2) uniform Named {{ float a; vec3 b; mat3 m; }} named;
        layout(push_constant) uniform Push {{ float list[3]; vec2 b; }} push;
        void main() {{
            r[0] = b.y; r[1] = list[1]; r[2] = after; r[3] = m[1][0]; r[4] = rows[1][0]; r[5] = lights[1].color.y;
            r[6] = float(on); r[7] = named.b.x; r[8] = (named.m * vec3(0, 1, 0)).z; r[9] = push.list[2]; r[10] = push.b.x;
        }}"
    );
    let resources: Vec<_> = [create_results_buffer()]
        .into_iter()
        .chain(["Scene", "Named", "Push"].map(|name| (name, Resource::Uniform(create_offset_data(64)))))
        .collect();
    // The host has no push constants.
    assert_hlsl_computes(Four, &code, &resources, &[12.0, 32.0, 48.0, 80.0, 100.0, 180.0, 1.0, 16.0, 56.0, 8.0, 16.0]);
}

#[test]
fn structured_buffers_keep_their_offsets() {
    let code = format!(
        "{RESULTS} struct Hit {{ float t; vec3 position; }};
        layout(std430, binding = 1) readonly buffer Hits {{ Hit hits[]; }};
        layout(std430, binding = 2) readonly buffer Points {{ vec3 points[]; }};
        layout(std430, binding = 3) readonly buffer Turns {{ mat2 turns[]; }};
        layout(std430, binding = 4) readonly buffer One {{ float a; vec2 b; }} one;
        void main() {{ r[0] = hits[1].position.y; r[1] = points[2].z; r[2] = turns[1][1][0]; r[3] = one.b.y; r[4] = hits.length(); }}"
    );
    let resources: Vec<_> = [create_results_buffer()]
        .into_iter()
        .chain(["Hits", "Points", "Turns", "One"].map(|name| (name, Resource::Storage(create_offset_data(24)))))
        .collect();
    assert_computes(Five, &code, &resources, &[52.0, 40.0, 24.0, 12.0, 3.0]);
}

#[test]
fn a_buffer_with_a_header_is_read_and_written_by_address() {
    let code = "layout(local_size_x = 1) in; struct Hit { vec2 position; float list[2]; };
        layout(std430, binding = 0) buffer Hits { float length_; uint count; Hit hits[]; } all;
        void main() {
            all.length_ = float(all.hits.length());
            all.count = 0u;
            uint slot = atomicAdd(all.count, 1u) + all.count;
            Hit first = all.hits[0];
            all.hits[slot] = first;
            all.hits[slot].position.yx += vec2(100, 200);
            all.hits[0].list[slot]++;
            all.count = floatBitsToUint(float(all.count));
        }";
    // glslang measures such a buffer in words, whereas Direct3D and DXC count bytes.
    for (model, length) in [(Five, 0.0), (Six, 2.0)] {
        let expected = [length, 1.0, 8.0, 12.0, 16.0, 21.0, 208.0, 112.0, 16.0, 20.0];
        assert_model_computes(model, code, &[("Hits", Resource::Storage(create_offset_data(10)))], &expected);
    }
}

#[test]
fn an_hlsl_source_keeps_its_buffer_types_and_matrix_layouts() {
    let code = "RWStructuredBuffer<float> r; ByteAddressBuffer raw;
        cbuffer Scene { float2x3 columns; float after; row_major float2x2 rows; };
        [numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
            r[0] = columns[1][2]; r[1] = after; r[2] = rows[1][0]; r[3] = asfloat(raw.Load2(id.x + 8)).y;
        }";
    let text = translate_passes(&[("test.hlsl", code)], &create_options(Five)).remove(0).hlsl.unwrap();
    assert!(text.contains("column_major float2x3 columns") && text.contains(" ByteAddressBuffer raw"), "{text}");
    let resources = [
        ("r", create_results_buffer().1),
        ("Scene", Resource::Uniform(create_offset_data(32))),
        ("raw", Resource::Storage(create_offset_data(8))),
    ];
    assert_computes(Five, code, &resources, &[36.0, 40.0, 64.0, 12.0]);
}

#[test]
fn default_block_uniforms_become_constants_with_their_defaults() {
    let code = format!(
        "{RESULTS} uniform float a = 2.; uniform vec2 b; uniform bool c; void main() {{ r[0] = a; r[1] = b.y; r[2] = float(c); }}"
    );
    let mut options = create_options(Five);
    options.hlsl.uniforms_as_constants = true;
    options.hlsl.constants = vec![UniformConstant { name: "b".into(), value: vec![3.0, 4.0] }];
    let passes = translate_passes(&[("test.comp", &code)], &options);
    let (text, resources) = (
        passes[0].hlsl.as_ref().unwrap(),
        [create_results_buffer(), ("Uniforms", Resource::Uniform(encode_floats(&[9.0; 8])))],
    );
    assert!(!text.contains("cbuffer"), "{text}");
    let output = run_job(
        &Job::Dispatch { code: &compile_to_spirv(text, "cs"), groups: [1; 3] },
        &create_bindings(&passes, &resources),
        &[],
    );
    assert_near(&decode_floats(&output.unwrap().contents[0])[..3], &[2.0, 4.0, 0.0], text);
}

#[test]
fn a_workgroup_shares_memory_through_barriers_and_atomics() {
    let code =
        "layout(local_size_x = 4, local_size_y = 2) in; layout(std430, binding = 0) buffer Results { float r[]; };
        shared uint sum; shared int least; shared uint slots[2][4]; shared uint lock;
        void main() {
            uint i = gl_LocalInvocationIndex;
            if (i == 0u) { sum = 0u; least = 0; lock = 5u; }
            slots[gl_LocalInvocationID.y][gl_GlobalInvocationID.x] = i;
            barrier();
            atomicAdd(sum, slots[1][3] + i); atomicMin(least, -int(i));
            barrier();
            if (i == 0u) {
                r[0] = sum; r[1] = least; r[2] = atomicCompSwap(lock, 5u, 6u); atomicExchange(sum, 3u);
                r[3] = lock + sum + gl_WorkGroupID.x + gl_WorkGroupSize.y;
            }
        }";
    assert_computes(Five, code, &[create_results_buffer()], &[84.0, -7.0, 5.0, 11.0]);
}

#[test]
fn the_workgroup_count_comes_from_a_buffer() {
    let passes = translate_passes(
        &[("test.comp", &format!("{RESULTS} void main() {{ r[0] = gl_NumWorkGroups.y; }}"))],
        &create_options(Five),
    );
    let text = passes[0].hlsl.as_ref().unwrap();
    let mut bindings = create_bindings(&passes, &[create_results_buffer()]);
    bindings.push(Binding {
        group: 0,
        binding: 1,
        resource: Resource::Uniform([1u32, 3, 1, 0].map(u32::to_le_bytes).concat()),
    });
    let output =
        run_job(&Job::Dispatch { code: &compile_to_spirv(text, "cs"), groups: [1, 3, 1] }, &bindings, &[]).unwrap();
    assert_near(&decode_floats(&output.contents[0])[..1], &[3.0], text);
}

#[test]
fn specialization_constants_are_set_by_vulkan_or_by_the_options() {
    let code = format!("{RESULTS} layout(constant_id = 3) const int N = 2; void main() {{ r[0] = N * 10; }}");
    let mut fixed = create_options(Five);
    fixed.hlsl.constants = vec![UniformConstant { name: "N".into(), value: vec![4.0] }];
    for (options, constants, expected) in
        [(create_options(Five), &[][..], 20.0), (create_options(Five), &[(3, 7)], 70.0), (fixed, &[], 40.0)]
    {
        let passes = translate_passes(&[("test.comp", &code)], &options);
        let text = passes[0].hlsl.as_ref().unwrap();
        let output = run_job(
            &Job::Dispatch { code: &compile_to_spirv(text, "cs"), groups: [1; 3] },
            &create_bindings(&passes, &[create_results_buffer()]),
            constants,
        );
        assert_near(&decode_floats(&output.unwrap().contents[0])[..1], &[expected], text);
    }
}

#[test]
fn doubles_and_bits_are_exact() {
    let code = format!(
        "{RESULTS} void main() {{
            double tiny = 1e-10lf + r[9]; int n = -8 + int(r[9]);
            r[0] = float((1.0lf + tiny - 1.0lf) * 1e10lf); r[1] = float(dot(dvec2(tiny, 2), dvec2(1e10lf, 3)));
            r[2] = bitCount(n); r[3] = findMSB(n); r[4] = findLSB(n); r[5] = bitfieldReverse(n) >> 24; r[6] = findMSB(uint(n));
        }}"
    );
    assert_computes(Five, &code, &[create_results_buffer()], &[1.0, 7.0, 29.0, 2.0, 3.0, 31.0, 31.0]);
}

/// Returns an image with 2×2 texels in each layer, whose components count up from zero.
fn create_counting_image(view_type: ImageViewType, layers: u32, depth: u32) -> Image {
    let numbers = Vec::from_iter((0..16 * layers * depth).map(|number| number as f32));
    Image {
        view_type,
        layers,
        size: [2, 2, depth],
        ..Image::new_2d([2, 2], Format::R32G32B32A32_SFLOAT, encode_floats(&numbers))
    }
}

#[test]
fn every_texture_type_supports_reads_and_size_queries() {
    let code = format!(
        "{RESULTS} layout(binding = 1) uniform sampler2DArray layers; layout(binding = 2) uniform sampler3D volume;
        layout(binding = 3) uniform samplerCubeArray cubes; layout(binding = 4) uniform isampler2D integers;
        layout(binding = 5) uniform sampler2DShadow depths; layout(binding = 6) uniform sampler2DMS samples;
        layout(binding = 7) uniform sampler2D pair[2];
        void main() {{
            r[0] = textureLod(layers, vec3(.75, .25, 2), 0.).y; r[1] = texelFetch(layers, ivec3(0, 1, 1), 0).x;
            r[2] = textureSize(layers, 0).z; r[3] = textureLod(volume, vec3(.25, .25, .75), 0.).x;
            r[4] = textureLod(cubes, vec4(1, .5, .5, 1), 0.).x; r[5] = texelFetch(integers, ivec2(0), 0).y;
            r[6] = textureLod(depths, vec3(.25, .25, .4), 0.); r[7] = textureLod(depths, vec3(.75, .25, .4), 0.);
            r[8] = texelFetch(samples, ivec2(1), 2).z + textureSamples(samples);
            r[9] = textureGather(pair[0], vec2(.5), 1).x; r[10] = textureLodOffset(pair[1], vec2(.25), 0., ivec2(1, 0)).x;
            r[11] = textureQueryLevels(pair[0]); r[12] = dot(textureGather(depths, vec2(.5), .4), vec4(1));
        }}"
    );
    let flat = create_counting_image(ImageViewType::TYPE_2D, 1, 1);
    let textures = [
        ("layers", create_counting_image(ImageViewType::TYPE_2D_ARRAY, 3, 1)),
        ("volume", create_counting_image(ImageViewType::TYPE_3D, 1, 2)),
        ("cubes", create_counting_image(ImageViewType::CUBE_ARRAY, 12, 1)),
        ("integers", Image::new_2d([1, 1], Format::R32G32B32A32_SINT, [1, -2, 3, 4].map(i32::to_le_bytes).concat())),
        ("depths", Image::new_2d([2, 2], Format::D32_SFLOAT, encode_floats(&[0.1, 0.9, 0.9, 0.9]))),
        ("samples", Image { is_multisampled: true, ..flat.clone() }),
        ("pair[0]", Image { has_mipmaps: true, ..flat.clone() }),
        ("pair[1]", flat),
    ];
    let resources: Vec<_> = [create_results_buffer()]
        .into_iter()
        .chain(textures.map(|(name, image)| (name, Resource::Texture(image))))
        .collect();
    assert_computes(Five, &code, &resources, &[37.0, 24.0, 3.0, 16.0, 96.0, -2.0, 0.0, 1.0, 6.0, 9.0, 4.0, 2.0, 3.0]);
}

#[test]
fn storage_images_support_loads_stores_and_atomics() {
    let code = "layout(local_size_x = 1) in; layout(rgba32f, binding = 0) writeonly uniform image2DArray results;
        layout(r32f, binding = 1) uniform image2D heights; layout(r32ui, binding = 2) uniform uimage2D counts;
        layout(rgba8, binding = 3) readonly uniform image2D colors;
        void main() {
            imageAtomicAdd(counts, ivec2(0), 2u);
            imageStore(results, ivec3(0), imageLoad(heights, ivec2(0)));
            imageStore(heights, ivec2(0), vec4(1));
            vec4 others = vec4(imageAtomicMax(counts, ivec2(0), 1u), imageLoad(colors, ivec2(0)).y, imageSize(results).xz);
            imageStore(results, ivec3(1, 0, 0), others);
        }";
    let images = [
        ("results", create_counting_image(ImageViewType::TYPE_2D_ARRAY, 3, 1)),
        ("heights", Image::new_2d([1, 1], Format::R32_SFLOAT, encode_floats(&[6.0]))),
        ("counts", Image::new_2d([1, 1], Format::R32_UINT, vec![5, 0, 0, 0])),
        ("colors", Image::new_2d([1, 1], Format::R8G8B8A8_UNORM, vec![0, 51, 0, 0])),
    ];
    assert_hlsl_computes(
        Five,
        code,
        &images.map(|(name, image)| (name, Resource::StorageTexture(image))),
        &[6.0, 0.0, 0.0, 1.0, 7.0, 0.2, 2.0, 3.0],
    );
}

#[test]
fn each_model_reports_an_unsupported_feature_at_its_line() {
    let color = "layout(location = 0) out vec4 o;\n";
    for (model, name, code, expected) in [
        (Three, "a.comp", "layout(local_size_x = 1) in;\nvoid main() {}".into(), "3 a compute shader"),
        (
            Three,
            "a.frag",
            format!("{color}flat in int id;\nvoid main() {{ o.x = id; }}"),
            "3 the non-perspective interpolation of `id`",
        ),
        (Three, "a.frag", format!("{color}void main() {{ o.x = gl_FragCoord.z; }}"), "3 the z or w component"),
        (
            Three,
            "a.frag",
            format!("{color}uniform sampler2DArray t;\nvoid main() {{ o = texture(t, o.xyz); }}"),
            "4 the type `",
        ),
        (
            Four,
            "a.frag",
            format!("{color}uniform sampler2D t;\nvoid main() {{ o = textureGather(t, o.xy); }}"),
            "4 a texture gather",
        ),
        (Four, "a.frag", format!("{color}void main() {{ double d = o.x; o.y = float(d); }}"), "3 doubles"),
        (Four, "a.comp", format!("{RESULTS}shared float s;\nvoid main() {{ s = r[0]; r[1] = s; }}"), "3 shared memory"),
        (Six, "a.frag", format!("{color}void main() {{ o.x = float(sqrt(double(o.y))); }}"), "3 `sqrt` of doubles"),
    ] {
        let actual = format_errors(&translate_files(&[(name, &code)], &create_options(model)));
        let version = ["3.0", "4.0", "5.0", "6.0"][model as usize];
        let expected = expected.replacen(' ', &format!(" HLSL for shader model {version} cannot express "), 1);
        assert!(matches!(&actual[..], [error] if error.starts_with(&expected)), "{actual:?} does not match {expected}");
    }
}
