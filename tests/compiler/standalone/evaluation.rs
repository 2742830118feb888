//! The evaluation rules of HLSL and desktop GLSL, as far as they show in diagnostics and output. Their values are
//! checked in `tests/fixtures/standalone`.

use shaderglot::project::{HlslVersion, Project};
use shaderglot::{Options, Severity, Target, Translation, translate_project};

use super::create_file_project;
use crate::{GPU_TARGETS, compilers, create_options, format_errors};

const DECLARATIONS: &str = "RWStructuredBuffer<float> data; RWTexture2D<float> image;
struct Range { float low; bool contains(float x) { return x > low; } };
bool append(float x) { data[1] = x; return true; }";

/// A compute shader whose `body` is on line 5, followed by `appendix`.
fn build_kernel(appendix: &str, body: &str) -> Project {
    let main = "[numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {";
    create_file_project("a.hlsl", &format!("{DECLARATIONS}\n{main}\n{body}\n}}\n{appendix}"))
}

#[track_caller]
fn translate_project_without_errors(project: &Project, options: &Options) -> Translation {
    let translation = translate_project(project, options);
    assert_eq!(format_errors(&translation), [""; 0]);
    translation
}

#[track_caller]
fn translate_kernel(body: &str, target: Target) -> String {
    let output = translate_project_without_errors(&build_kernel("", body), &create_options(&[target])).passes.remove(0);
    let text = output.wgsl.or(output.hlsl).unwrap();
    text.split_once(" main(").unwrap().1.to_owned()
}

fn list_warning_lines(translation: &Translation) -> Vec<u32> {
    let warnings = translation.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Warning);
    warnings.map(|warning| warning.line).collect()
}

fn calls_append_unconditionally(translation: &Translation) -> bool {
    translation.passes[0].wgsl.as_ref().unwrap().contains("append_result = append(")
}

const CONDITIONAL_CALL: &str = "data[0] = id.x > 0 && append(2);";

#[test]
fn an_undecided_version_is_reported_only_where_the_result_depends_on_it() {
    let translation =
        translate_project_without_errors(&build_kernel("", CONDITIONAL_CALL), &create_options(&GPU_TARGETS));
    assert_eq!(list_warning_lines(&translation), [5]);
    assert!(translation.diagnostics[0].message.contains("--hlsl-version"));
    assert!(!calls_append_unconditionally(&translation));

    let pure = "Range range = { 1 }; data[0] = append(2) && range.contains(3) ? dot(id + 1, id) : data[2];";
    assert_eq!(
        list_warning_lines(&translate_project_without_errors(&build_kernel("", pure), &create_options(&GPU_TARGETS))),
        [0; 0]
    );
}

#[test]
fn the_source_decides_the_version() {
    for (evidence, is_eager) in [
        ("template <typename T> T twice(T x) { return 2 * x; }", false),
        ("float pick(bool c) { return select(c, 1, 2); }", false),
        ("#pragma kernel main\nfloat pick(bool c) { return select(c, 1, 2); }", false),
        ("#pragma kernel main\nfloat select(bool c) { return c; } float pick() { return select(true); }", true),
        ("#pragma kernel main", true),
        ("technique11 Main { pass { SetComputeShader(CompileShader(cs_5_0, main())); } }", true),
        ("float2 pick(bool2 c) { return c ? 1 : 2; }", true),
        ("int count() { for (int i = 0; i < 2; i++) {} return i; }", true),
    ] {
        let translation =
            translate_project_without_errors(&build_kernel(evidence, CONDITIONAL_CALL), &create_options(&GPU_TARGETS));
        assert_eq!(calls_append_unconditionally(&translation), is_eager, "{evidence}");
        assert_eq!(list_warning_lines(&translation), [0; 0], "{evidence}");
    }
}

#[test]
fn the_version_of_a_tab_overrides_the_option_which_overrides_the_source() {
    let mut project = build_kernel("#pragma kernel main", CONDITIONAL_CALL);
    let options = Options { hlsl_version: Some(HlslVersion::V2021), ..create_options(&GPU_TARGETS) };
    assert!(!calls_append_unconditionally(&translate_project_without_errors(&project, &options)));
    project.passes[0].hlsl_version = Some(HlslVersion::V2018);
    let json = serde_json::to_string(&project).unwrap();
    assert!(json.contains(r#""hlslVersion":"2018""#));
    assert!(calls_append_unconditionally(&translate_project_without_errors(
        &serde_json::from_str(&json).unwrap(),
        &options
    )));
}

#[test]
fn the_version_sets_the_predefined_macros() {
    let body = "\n#if !defined(__hlsl_dx_compiler)\ndata[0] = 11;\n#else\ndata[0] = __HLSL_VERSION;\n#endif";
    for (version, expected) in [(HlslVersion::Fxc, "11"), (HlslVersion::V2018, "2018"), (HlslVersion::V2021, "2021")] {
        let options = Options { hlsl_version: Some(version), ..create_options(&GPU_TARGETS) };
        let wgsl = translate_project_without_errors(&build_kernel("", body), &options).passes.remove(0).wgsl.unwrap();
        assert!(wgsl.contains(expected), "{wgsl}");
    }
}

#[test]
fn before_2021_a_conditional_sample_stays_in_uniform_control_flow() {
    let source = "Texture2D image; SamplerState linear_sampler;
        float4 main(float2 uv : TEXCOORD0) : SV_Target { return uv.x > 0.5 ? image.Sample(linear_sampler, uv) : 0; }";
    for (version, has_branch) in [(HlslVersion::V2018, false), (HlslVersion::V2021, true)] {
        let options = Options { hlsl_version: Some(version), ..create_options(&GPU_TARGETS) };
        let wgsl = translate_project_without_errors(&create_file_project("a.hlsl", source), &options)
            .passes
            .remove(0)
            .wgsl
            .unwrap();
        assert_eq!(wgsl.contains(" if "), has_branch, "{wgsl}");
    }
}

#[test]
fn only_accesses_that_may_be_out_of_bounds_are_guarded() {
    let unknown = "data[id.x] = data[id.x] + data[id.y];";
    let wgsl = translate_kernel(unknown, Target::Wgsl);
    let expected = "if id.x < arrayLength(&data) {\n        data[id.x] = data[id.x] + load_data(id.y);\n    }";
    assert!(wgsl.contains(expected), "{wgsl}");
    assert!(translate_kernel(unknown, Target::Hlsl).contains(&format!("{{\n    {unknown}\n}}")));

    let measure = "uint count, stride; data.GetDimensions(count, stride);";
    for (body, is_guarded) in [
        ("data[0] = data[0] + 1;", false),
        ("if (id.x >= count) return; data[id.x] = 1;", false),
        ("for (uint i = 0; i < count; i++) data[i] += data[i];", false),
        ("if (id.x >= count) data[id.x] = 1;", true),
        ("count++; if (id.x < count) data[id.x] = 1;", true),
        ("if (id.x >= count) return; id.x++; data[id.x] = 1;", true),
        ("int i = id.x - 1; if (i < (int)count) data[i] = 1;", true),
    ] {
        let wgsl = translate_kernel(&format!("{measure} {body}"), Target::Wgsl);
        assert_eq!(wgsl.contains("< arrayLength"), is_guarded, "{wgsl}");
    }
}

#[test]
fn multisampled_loads_and_atomics_are_guarded_in_valid_spirv() {
    let source = "Texture2DMS<float4> samples; RWStructuredBuffer<uint> counts;
        float4 load(Texture2DMS<float4> source, int2 texel) { return source.Load(texel, texel.x); }
        float4 main(float4 position : SV_Position) : SV_Target {
            uint original;
            InterlockedAdd(counts[position.x], ddx(position.y), original);
            return load(samples, position.xy) + samples.Load(position.xy, original);
        }";
    let output =
        translate_project_without_errors(&create_file_project("a.hlsl", source), &create_options(&GPU_TARGETS))
            .passes
            .remove(0);
    compilers::check_spirv("a.hlsl", &output);
    let wgsl = output.wgsl.unwrap();
    assert_eq!(wgsl.matches("< textureNumSamples(").count(), 2, "{wgsl}");
    assert!(wgsl.find("dpdx(").unwrap() < wgsl.find("< arrayLength(&counts)").unwrap(), "{wgsl}");
}

#[test]
fn constants_and_operators_that_need_no_emulation_keep_their_form() {
    let wgsl = translate_kernel("data[0] = 2.0 * 1.25 + (id.x >> 4) + id.y % 8 + pow(data[0], 2.2);", Target::Wgsl);
    for expected in ["2.0 * 1.25", "id.x >> 4u", "id.y % 8u", "pow(data[0], 2.2)"] {
        assert!(wgsl.contains(expected), "{expected} is not in {wgsl}");
    }
}

#[test]
fn vulkan_attributes_in_any_stage_make_y_point_down() {
    let vertex = "float4 main(float3 p : POSITION) : SV_Position { return float4(p, 1); }";
    let fragment = "\n// file: b.hlsl\n[[vk::location(0)]] float4 main() : SV_Target { return 1; }";
    for (source, is_y_down) in [(vertex.to_owned(), false), (format!("{vertex}{fragment}"), true)] {
        let options = Options { details: true, ..create_options(&GPU_TARGETS) };
        let output =
            translate_project_without_errors(&create_file_project("a.hlsl", &source), &options).passes.remove(0);
        assert_eq!(output.reflection.unwrap().y_down, is_y_down);
        for text in [output.wgsl.unwrap(), output.hlsl.unwrap()] {
            assert_eq!(text.contains("output.y = -output.y;"), is_y_down, "{text}");
        }
        assert_eq!(output.spirv_listing.unwrap().matches("OpFNegate").count(), usize::from(!is_y_down));
    }
}

fn translate_fences(body: &str) -> Translation {
    let source = format!(
        "#version 450\nlayout(local_size_x = 2) in; shared uint flag, value; layout(binding = 0) buffer Data {{ uint done, x; }};
        layout(binding = 1, r32f) uniform image2D image; void main() {{\n{body} }}"
    );
    translate_project(&create_file_project("a.comp", &source), &Options { details: true, ..Options::default() })
}

#[test]
fn a_fence_that_orders_atomics_is_kept_or_rejected() {
    let device = translate_fences("x = 1; memoryBarrier(); atomicAdd(done, 1);");
    assert_eq!(format_errors(&device).len(), 1);
    assert_eq!((device.diagnostics[0].target, device.diagnostics[0].line), (Some(Target::Wgsl), 4));
    assert!(device.passes[0].hlsl.as_ref().unwrap().contains("AllMemoryBarrier();"));
    assert!(device.passes[0].spirv_listing.as_ref().unwrap().contains("OpMemoryBarrier"));
    compilers::check_spirv("a.comp", &device.passes[0]);

    let shared = translate_fences("value = 1; memoryBarrierShared(); x = atomicAdd(flag, 1);");
    assert_eq!(format_errors(&shared), [""; 0]);
    assert!(shared.passes[0].wgsl.as_ref().unwrap().contains("workgroupBarrier();"));
    assert!(shared.passes[0].hlsl.as_ref().unwrap().contains("GroupMemoryBarrier();"));
}

#[test]
fn a_fence_beside_a_barrier_or_without_atomics_is_removed() {
    for body in ["atomicAdd(done, 1); memoryBarrier(); barrier();", "if (x > 0) memoryBarrier();"] {
        let translation = translate_fences(body);
        assert_eq!(format_errors(&translation), [""; 0]);
        assert!(!translation.passes[0].spirv_listing.as_ref().unwrap().contains("OpMemoryBarrier"));
    }
    let image = translate_fences(
        "imageStore(image, ivec2(0), vec4(1)); memoryBarrierImage(); barrier(); x = uint(imageLoad(image, ivec2(0)).x);",
    );
    assert!(image.passes[0].wgsl.as_ref().unwrap().contains("textureBarrier();"));
    compilers::check_spirv("a.comp", &image.passes[0]);
}
