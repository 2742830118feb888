//! Editing a named constant in the output has the same effect as editing it in the source.

use shaderglot::{Options, Target, Translation};

use crate::{compilers, create_options, create_shader, translate_without_errors};

fn translate_to_all_targets(source: &str) -> Translation {
    let mut options = create_options(&[Target::Wgsl, Target::Hlsl, Target::Spirv, Target::Python]);
    options.python_options.separate_runtime = true;
    options.relaxed_limits = true;
    translate_without_errors(source, &options)
}

/// The WGSL, HLSL and Python.
fn list_outputs(translation: &Translation) -> [&str; 3] {
    [&translation.passes[0].wgsl, &translation.passes[0].hlsl, &translation.python].map(|text| text.as_deref().unwrap())
}

/// `source` sets its constant to `7`. Another value must change only the constant's own line in every output.
#[track_caller]
fn assert_only_the_constant_changes(source: &str) {
    let original = translate_to_all_targets(source);
    for value in ["2", "13"] {
        let edited = translate_to_all_targets(&source.replacen('7', value, 1));
        for (original, edited) in list_outputs(&original).into_iter().zip(list_outputs(&edited)) {
            let changed_lines: Vec<_> = original.lines().zip(edited.lines()).filter(|(a, b)| a != b).collect();
            assert!(
                matches!(changed_lines[..], [(a, b)] if a.replacen('7', value, 1) == b),
                "{changed_lines:#?}\nin:\n{source}"
            );
        }
    }
}

#[test]
fn a_size_and_all_that_depends_on_it_follow_the_constant() {
    let cases = [
        ("#define N 7", "float w[N]; for (int i = 0; i < N; i++) w[i] = float(i); o = vec4(w[int(f.x) % N]);"),
        ("const int N = 7;", "float w[N * 2 + 1]; w[uint(f.x)] = 1.; o.x = w[w.length() / 2];"),
        ("const uint N = 7u;", "float w[N], v[w.length()]; v[int(f.y)] = w[int(f.x)]; o.x = v[1];"),
        ("", "const int N = 7; vec2 w[1 << N], v[N / 2]; o.xy = w[int(f.x)] + v[int(f.y)];"),
        ("#define N 7\nstruct S { float v[N]; }; vec2 g[N];", "S s; s.v[int(f.x)] = g[int(f.y)].x; o.x = s.v[1];"),
        (
            "#define N 7\nfloat[N] copy(float a[N], out float b[N]) { b[1] = 1.; return a; }",
            "float a[N], b[N]; for (int i = 0; i < 3; i++) { float c[N]; a = copy(c, b); } o.x = float(a == b);",
        ),
        ("#define N 7", "float w[8]; for (int i = 0; i < N; i++) w[i] = f.x; o.x = w[1];"),
        ("#define N 7", "float w[N]; for (int i = 0; i < 4; i++) w[i] = f.x; o.x = w[1];"),
        ("#define N 7", "float w[10]; for (int i = 0; i < 2; i++) { int j = i + N - 5; w[j] = f.x; } o.x = w[1];"),
        ("#define N 7", "switch (int(f.x)) { case N: o.x = 1.; break; case N + 1: o.y = 1.; }"),
    ];
    for (index, (declarations, body)) in cases.into_iter().enumerate() {
        let source = create_shader(declarations, body);
        compilers::check_pass(&format!("named-size-{index}"), &translate_to_all_targets(&source).passes[0]);
        assert_only_the_constant_changes(&source);
    }
}

#[test]
fn a_workgroup_size_follows_the_constant() {
    assert_only_the_constant_changes(
        "#version 450\n#define N 7\nlayout(local_size_x = N * 2) in; layout(binding = 0) buffer B { uint v[]; };
        shared uint s[N];
        void main() { s[0] = 1u; v[0] = gl_WorkGroupSize.x + s[1]; }",
    );
    assert_only_the_constant_changes(
        "static const uint N = 7; RWStructuredBuffer<uint> v;\n[numthreads(N, N, 1)] void main() { v[0] = 1; }",
    );
}

#[test]
fn an_index_that_is_in_range_for_every_value_is_not_clamped() {
    let body = "float a[W * H], b[W + 1], c[W];
        for (int y = 0; y < H; y++) for (int x = 0; x < W; x++) a[y * W + x] = b[x + 1] + c[W - 1 - x];
        for (int i = W - 1; i >= 0; i--) o.x += c[i] + c[(i + 1) % W] + c[int(f.x) & (W - 1)] + a[i];";
    let translation =
        translate_without_errors(&create_shader("#define W 4\n#define H 3", body), &create_options(&[Target::Wgsl]));
    let wgsl = translation.passes[0].wgsl.as_ref().unwrap();
    assert!(!wgsl.contains("clamp(") && !wgsl.contains("min("), "{wgsl}");
}

#[test]
fn arrays_of_equal_length_are_one_type_and_keep_their_own_sizes() {
    let declarations = "#define N 3\n#define M 3\nfloat first(float a[3]) { return a[0]; }";
    let body =
        "float a[N] = float[](1., 2., 3.), b[M]; o.y = b[1]; b = a; o.x = first(b) + float(a == b) + float(b == a);";
    let translation = translate_to_all_targets(&create_shader(declarations, body));
    compilers::check_pass("named-size-equal", &translation.passes[0]);
    let expected = [["array<f32, N>(", "b: array<f32, M>"], ["a[N]", "b[M]"], ["Array[f32, N](", "Array[f32, M]()"]];
    for (output, expected) in list_outputs(&translation).into_iter().zip(expected) {
        assert!(expected.iter().all(|text| output.contains(text)), "{output}");
    }
}

#[test]
fn a_size_is_valid_where_its_constant_is_hidden_or_out_of_scope() {
    let declarations = "const int N = 3; const float R = 2.5; const ivec2 G = ivec2(2, 3);
        struct S { int N; float v[N]; }; float[N] make() { return float[N](1., 2., 3.); }
        uniform float gain;\n#define ROWS 2\nuniform vec4 rows[ROWS];";
    let body = "S s; float r[int(R * 2.)], g[G.x * G.y];
        { float N = f.x; o.x = make()[int(N)] + r[int(N)] + g[int(N)] + s.v[int(N)] + rows[int(N)].x; }
        const int L = 2; struct T { float v[L]; }; T t; float a[L], b[L]; o.y = float(a == b) + t.v[int(f.y)];";
    let pass = translate_without_errors(&create_shader(declarations, body), &Options::default()).passes.remove(0);
    compilers::check_pass("named-size-scopes", &pass);
    assert!(pass.wgsl.unwrap().contains("array<f32, i32(R * 2.0)>"));
    // DXC allows neither floats nor vectors in a size.
    assert!(["r[5]", "g[6]"].iter().all(|text| pass.hlsl.as_ref().unwrap().contains(text)));
}
