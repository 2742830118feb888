//! The generated SPIR-V must give the same results as the generated WGSL, which other tests compare with WebGL2 and with known values.

use std::fs;
use std::path::Path;

use shaderglot::project::{Pass, Project, Stage};
use shaderglot::{PassOutput, ResourceKind, translate, translate_project};
use vulkan_host::{Binding, Job, Resource, compile_wgsl, run_job};

use crate::profiles::{create_shader, draw_pass};
use crate::*;

fn create_wgsl_and_spirv_options() -> Options {
    Options { targets: vec![Target::Wgsl, Target::Spirv], ..Default::default() }
}

/// Returns the generated SPIR-V, and naga's compilation of the generated WGSL.
fn get_binaries(pass: &PassOutput) -> [Vec<u32>; 2] {
    [decode_words(pass.spirv.as_ref().unwrap()), compile_wgsl(pass.wgsl.as_ref().unwrap()).unwrap()]
}

fn read_fixtures(directory: &str, extensions: &[&str]) -> Vec<(String, String)> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(directory)).unwrap();
    entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|actual| extensions.iter().any(|extension| actual == *extension)))
        .map(|path| (path.file_name().unwrap().to_string_lossy().into(), fs::read_to_string(path).unwrap()))
        .collect()
}

#[track_caller]
fn assert_spirv_matches_wgsl(name: &str, source: &str) {
    let translation = translate(source, &create_wgsl_and_spirv_options());
    assert_eq!(format_errors(&translation), [""; 0], "{name}");
    // NaN becomes black, as on a display.
    let render_clamped =
        |code: Vec<u32>| Vec::from_iter(draw_pass(&code, 0.5).into_iter().map(|it| it.max(0.0).sqrt().min(9.0)));
    let [actual, expected] = get_binaries(&translation.passes[0]).map(render_clamped);
    assert_near(&actual, &expected, name);
}

#[test]
fn every_shadertoy_fixture_matches_its_wgsl() {
    let mut shaders = read_fixtures("tests/fixtures/shadertoy", &["glsl"]);
    shaders.retain(|(_, source)| !source.contains("// tab:"));
    assert!(shaders.len() > 30);
    shaders.iter().for_each(|(name, source)| assert_spirv_matches_wgsl(name, source));
}

#[test]
fn constants_keep_their_values_inside_wider_vectors() {
    let source = create_shader(
        "const vec2 K = vec2(1, 2); struct S { int t[3]; float x; }; const S s = S(int[](0, 1, 2), .25);",
        "float one = 1.; vec2 zero = vec2(0), k = K; const vec3 near = vec3(3, 4, 5);
        o = vec4(K, s.x, one) + vec4(zero, k) + vec4(near, one) + float(s.t[int(f.x) + 2] - s.t[1]);",
    );
    assert_near(&profiles::render_reference(&source)[..4], &[5.0, 7.0, 7.25, 1.0], "the first pixel");
    assert_spirv_matches_wgsl("constants", &source);
}

#[test]
fn every_compute_fixture_with_only_buffers_matches_its_wgsl() {
    let mut comparison_count = 0;
    for (name, source) in read_fixtures("tests/fixtures/standalone", &["comp", "compute", "hlsl"]) {
        let project = Project { passes: vec![Pass::file(&name, source)], ..Default::default() };
        for pass in translate_project(&project, &create_wgsl_and_spirv_options()).passes {
            let reflection = pass.reflection.as_ref().unwrap();
            let create_binding = |it: &shaderglot::BoundResource| {
                let length = (it.size + 64 * it.stride).next_multiple_of(16) as usize;
                let resource = match it.kind {
                    ResourceKind::UniformBuffer => Resource::Uniform(encode_floats(&vec![1.5; length / 4])),
                    ResourceKind::StorageBuffer => Resource::Storage(vec![0; length]),
                    _ => return None,
                };
                Some(Binding { group: it.group, binding: it.binding, resource })
            };
            let bindings: Option<Vec<_>> = reflection.resources.iter().map(create_binding).collect();
            let Some(bindings) = bindings.filter(|_| reflection.stage == Stage::Compute) else { continue };
            let dispatch =
                |code: Vec<u32>| run_job(&Job::Dispatch { code: &code, groups: [1; 3] }, &bindings, &[]).unwrap();
            let [actual, expected] = get_binaries(&pass).map(|code| decode_words(&dispatch(code).contents.concat()));
            // A float may differ in its last bits, but a small integer must be exact.
            let differs =
                |(a, b): &(&u32, &u32)| a.abs_diff(**b) > if (1 << 24..0xff << 24).contains(*b) { 16 } else { 0 };
            assert_eq!(actual.iter().zip(&expected).enumerate().find(|(_, pair)| differs(pair)), None, "{name}");
            comparison_count += 1;
        }
    }
    assert!(comparison_count >= 10, "{comparison_count}");
}

#[test]
fn an_out_of_bounds_fetch_matches_wgsl() {
    let body = "for (int level = -1; level < 5; level++) o += texelFetch(iChannel0, ivec2(f) - 2, level);";
    assert_near(&profiles::render_reference(&create_shader("", body))[..3], &[0.0; 3], "the first pixel");
    assert_spirv_matches_wgsl("fetch", &create_shader("", body));
}

#[test]
fn inverses_and_outer_products_match_wgsl() {
    let matrix = "mat4 m = mat4(3. + f.x) + outerProduct(vec4(f, .5, -1), vec4(.1, -.2, .3, f.y / 8.));";
    for size in 2..=4 {
        let columns =
            format!("mat4 i = mat4(inverse(mat{size}(m))); o = 9. * abs(i[int(f.x) % 4] + i[int(f.y) % 4].wzyx);");
        assert_spirv_matches_wgsl(&format!("mat{size}"), &create_shader("", &format!("{matrix} {columns}")));
    }
}
