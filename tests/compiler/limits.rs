//! Input within the size limits translates and compiles, and larger input gets an error.

use shaderglot::{DiagnosticCode, Options, Severity, Target, limits, translate};

use crate::{compilers, create_options, create_shader, format_errors, translate_without_errors};

/// An unoptimized build needs several times the stack of a release build, which `tests/browser` covers.
pub fn run_with_large_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(16 << 20).spawn(test).unwrap().join().unwrap();
}

/// The length of the chains that have no limit.
const LONG_CHAIN_LENGTH: u32 = 3000;

fn repeat_numbered(count: u32, format_item: impl Fn(u32) -> String) -> String {
    (0..count).map(format_item).collect()
}

fn nest(count: u32, open: &str, middle: &str, close: &str) -> String {
    format!("{}{middle}{}", open.repeat(count as usize), close.repeat(count as usize))
}

type Workload = (&'static str, u32, fn(u32) -> String);

/// Returns shader generators that each scale one construct, with a size just within its limit.
fn list_workloads() -> Vec<Workload> {
    vec![
        ("sum", LONG_CHAIN_LENGTH, |n| {
            create_shader("", &format!("o.x = f.x{};", repeat_numbered(n, |i| format!(" + f.y * {i}."))))
        }),
        ("logic", LONG_CHAIN_LENGTH, |n| {
            create_shader("", &format!("if (f.x < 0.{}) o.x = 1.;", repeat_numbered(n, |i| format!(" || f.y == {i}."))))
        }),
        ("else-if", LONG_CHAIN_LENGTH, |n| {
            create_shader(
                "",
                &format!("{} o.y = 1.;", repeat_numbered(n, |i| format!("if (f.x < {i}.) o.x = {i}.;\nelse "))),
            )
        }),
        ("conditionals", limits::CHAIN - 10, |n| {
            create_shader("", &format!("o.x = {} 0.;", repeat_numbered(n, |i| format!("f.x < {i}. ? {i}. :\n"))))
        }),
        ("parentheses", limits::NESTING - 5, |n| {
            create_shader("", &format!("o.x = {};", nest(n, "sin(f.y + ", "f.x", ")")))
        }),
        ("blocks", limits::BLOCKS, |n| create_shader("", &nest(n, "if (o.x < f.x) { o.x += .1; ", "o.y = 1.;", "}"))),
        ("macros", limits::NESTING - 5, |n| {
            create_shader("#define SAME(x) x", &format!("o.x = {};", nest(n, "SAME(", "f.x", ")")))
        }),
    ]
}

#[test]
fn shaders_just_within_a_limit_compile() {
    run_with_large_stack(|| {
        for (name, size, generate) in list_workloads() {
            compilers::check_pass(
                &format!("limit-{name}"),
                &translate_without_errors(&generate(size), &Options::default()).passes[0],
            );
        }
    });
}

#[test]
fn shaders_that_exceed_a_limit_are_rejected() {
    run_with_large_stack(|| {
        for (name, size, generate) in list_workloads().into_iter().filter(|workload| workload.1 != LONG_CHAIN_LENGTH) {
            let actual = format_errors(&translate(&generate(20 * size), &Options::default()));
            assert!(actual.len() == 1 && actual[0].contains(" limit-exceeded: "), "{name}: {actual:?}");
        }
    });
}

#[test]
fn exponential_growth_and_oversized_input_are_rejected() {
    let doubling = repeat_numbered(40, |i| format!("#define M{} M{i} M{i}\n", i + 1));
    let structs = repeat_numbered(40, |i| format!("struct S{} {{ S{i} a, b; }};", i + 1));
    let cases = [
        (create_shader(&format!("#define M0\n{doubling}"), "M40"), "limit-exceeded: Macros"),
        (create_shader("#define TWICE(x) x x", &nest(40, "TWICE(", ";", ")")), "limit-exceeded: Macros"),
        (create_shader(&format!("struct S0 {{ float x; }};{structs}"), ""), "limit-exceeded: The scalar count"),
        (create_shader("float table[2000000000];", ""), "limit-exceeded: The scalar count"),
        (create_shader("uniform vec4 table[5000];", ""), "target-limit-exceeded: The uniforms"),
        (" ".repeat(limits::SOURCE_BYTES + 1), "limit-exceeded: The code"),
    ];
    for (source, expected) in cases {
        let actual = format_errors(&translate(&source, &Options::default()));
        assert!(actual.first().is_some_and(|first| first.contains(expected)), "{expected}: {actual:?}");
    }
}

#[test]
fn long_tables_and_switches_compile() {
    let table = format!("const float TABLE[] = float[](0.{});", repeat_numbered(4999, |i| format!(", {i}.")));
    let cases = repeat_numbered(300, |i| format!("case {i}: o.y += .001;\n"));
    let source =
        create_shader(&table, &format!("o.x = TABLE[int(f.x)] + TABLE[4500];\nswitch (int(f.y)) {{ {cases} }}"));
    let pass = translate_without_errors(&source, &Options::default()).passes.remove(0);
    assert!(pass.wgsl.as_ref().unwrap().len() < 4 * source.len());
    compilers::check_pass("limit-tables", &pass);
}

#[test]
fn a_constant_member_after_a_long_array_keeps_its_value() {
    let table = repeat_numbered(2099, |i| format!(", {i}"));
    let constant = format!("struct S {{ int t[2100]; float x; }}; const S s = S(int[](0{table}), .25);");
    let source = create_shader(&constant, "o.x = s.x * 3. + float(s.t[int(f.x)]);");
    let pass = translate_without_errors(&source, &Options { details: true, ..Options::default() }).passes.remove(0);
    assert!(pass.spirv_listing.as_ref().unwrap().contains("OpConstant %float 0.75"));
    compilers::check_pass("limit-table-in-struct", &pass);
}

const GPU_TARGETS: [Target; 5] = [Target::Wgsl, Target::Hlsl, Target::Spirv, Target::Metal, Target::Glsl];

fn join_numbered(count: u32, separator: &str, format_item: impl Fn(u32) -> String) -> String {
    (0..count).map(format_item).collect::<Vec<_>>().join(separator)
}

/// Asserts that exactly the targets in `rejecting_targets` get an error that contains `expected`, and the others their output.
#[track_caller]
fn assert_rejected_by(source: &str, rejecting_targets: &[Target], expected: &str) {
    let translation = translate(source, &Options { relaxed_limits: true, ..create_options(&GPU_TARGETS) });
    let pass = &translation.passes[0];
    let has_output =
        [pass.wgsl.is_some(), pass.hlsl.is_some(), pass.spirv.is_some(), pass.metal.is_some(), pass.glsl.is_some()];
    for (target, has_output) in GPU_TARGETS.into_iter().zip(has_output) {
        let error =
            translation.diagnostics.iter().find(|it| it.target == Some(target) && it.severity == Severity::Error);
        assert_eq!(has_output, !rejecting_targets.contains(&target), "{expected}: {target:?} {error:?}");
        assert!(has_output || error.is_some_and(|it| it.message.contains(expected) && it.from < it.to), "{error:?}");
    }
}

/// `call_count` functions, each of which writes one global and calls the one before it.
fn build_global_chain(call_count: u32) -> String {
    let functions =
        repeat_numbered(call_count, |i| format!("float g{i}; void f{}() {{ g{i} += 1.; f{i}(); }}\n", i + 1));
    create_shader(&format!("void f0() {{}}\n{functions}"), &format!("f{call_count}(); o.x = g0;"))
}

#[test]
fn only_the_targets_whose_limit_is_exceeded_get_an_error() {
    use Target::*;
    let build_call = |count| {
        let params = join_numbered(count, ", ", |i| format!("float a{i}"));
        let args = join_numbered(count, ", ", |_| "f.x".into());
        create_shader(&format!("float first({params}) {{ return a0; }}"), &format!("o.x = first({args});"))
    };
    compilers::check_pass(
        "limit-parameters",
        &translate_without_errors(&build_call(255), &Options::default()).passes[0],
    );
    assert_rejected_by(&build_call(256), &[Wgsl, Spirv], "parameters is 256");
    let members = format!("struct S {{ {} }};", repeat_numbered(16_384, |i| format!("float a{i};")));
    assert_rejected_by(&create_shader(&members, "S s; o.x = s.a0;"), &[Wgsl, Spirv], "struct members is 16384");
    let build_array = |length| create_shader("", &format!("float a[{length}]; a[int(f.x)] = 1.; o.x = a[int(f.y)];"));
    assert_rejected_by(&build_array(4000), &[], "");
    assert_rejected_by(&build_array(65_535), &[Hlsl], "FXC has 4096 temporary registers");
    assert_rejected_by(&build_array(65_536), &[Wgsl, Hlsl], "65536");
    let switches = nest(42, "switch (int(f.x)) { case 1: ", "o.x = 1.;", "}");
    assert_rejected_by(&create_shader("", &switches), &[Wgsl], "nested statements");
    let name = "a".repeat(270_000);
    assert_rejected_by(&create_shader(&format!("float {name};"), ""), &[Spirv], "characters in this name");
    assert_rejected_by(&build_global_chain(1100), &[Metal], "global variables passed");
}

#[test]
fn a_stage_interface_that_exceeds_a_limit_is_rejected() {
    let build_fragment = |declarations: &str| format!("#version 450\n{declarations}\nvoid main() {{}}");
    let inputs = repeat_numbered(200, |i| format!("in float m{i};"));
    assert_rejected_by(&build_fragment(&inputs), &GPU_TARGETS, "inputs is 200");
    assert_rejected_by(&build_fragment("in vec4 m[33];"), &[Target::Hlsl], "registers for the inputs is 33");
    assert_rejected_by(&build_fragment("layout(location = 8) out vec4 c;"), &GPU_TARGETS, "color targets");
    let second_color = "layout(location = 0, index = 1) out vec4 b;";
    for other in ["layout(location = 1) out vec4 c;", "layout(location = 0) out ivec4 c;"] {
        assert_rejected_by(&build_fragment(&format!("{second_color}{other}")), &GPU_TARGETS, "dual-source blending");
    }
    let compute = "#version 450\nlayout(local_size_x = 1) in; shared vec4 s[2049];\nvoid main() { s[1].x = 1.; }";
    assert_rejected_by(compute, &[Target::Hlsl], "bytes of shared memory");
}

#[test]
fn a_switch_is_split_at_1023_labels() {
    let one_case = format!("{} o.x = 1.;", repeat_numbered(16_500, |i| format!("case {i}:")));
    let many_cases = repeat_numbered(2100, |i| format!("case {i}: o.x = {i}.; break;")) + "default: o.y = 1.;";
    for (name, cases) in [("labels", one_case), ("cases", many_cases)] {
        let pass = translate_without_errors(
            &create_shader("", &format!("switch (int(f.x)) {{ {cases} }}")),
            &create_options(&GPU_TARGETS),
        )
        .passes
        .remove(0);
        compilers::check_wgsl(name, pass.wgsl.as_ref().unwrap());
        compilers::check_spirv(&format!("limit-switch-{name}"), &pass);
        let label_counts = pass.hlsl.as_ref().unwrap().split("switch (").map(|switch| switch.matches(':').count());
        assert_eq!(label_counts.max(), Some(1023), "{name}");
    }
}

/// `big` holds 1,000,000 floats in a few kilobytes of source.
fn build_large_constant() -> String {
    let repeat = |name: &str| join_numbered(100, ", ", |_| name.into());
    format!(
        "struct A {{ float v[100]; }}; struct B {{ A a[100]; }};
        const A a = A(float[]({})); const B b = B(A[]({})); const B big[100] = B[]({});",
        repeat("1."),
        repeat("a"),
        repeat("b")
    )
}

#[test]
fn a_large_constant_is_expanded_only_if_it_is_used() {
    let constant = build_large_constant();
    let pass =
        translate_without_errors(&create_shader(&constant, "o.x = a.v[int(f.x)];"), &create_options(&GPU_TARGETS))
            .passes
            .remove(0);
    compilers::check_spirv("limit-unused-constant", &pass);
    assert!(
        pass.spirv.unwrap().len() < 10_000 && pass.metal.unwrap().len() < 10_000 && pass.glsl.unwrap().len() < 10_000
    );
    let used = create_shader(&constant, "o.x = big[int(f.x)].a[1].v[2];");
    assert_rejected_by(&used, &[Target::Spirv, Target::Metal, Target::Glsl], "constant scalars");
}

#[test]
fn code_with_quadratic_cost_is_rejected() {
    let lookups = "c += texture(t[k], c.xy);\n".repeat(600);
    let cases = [
        (
            format!("#version 450\nuniform sampler2D t[250]; uniform int k; out vec4 c; void main() {{ {lookups} }}"),
            "repeated for each texture",
        ),
        (
            format!(
                "struct S {{ float a[5000]; }};\nfloat4 main(float x : X) : SV_Target {{ {} return x; }}",
                "x += ((S)x).a[1];".repeat(5000)
            ),
            "more than 1000000 operations",
        ),
        (build_global_chain(3300), "global variable accesses"),
        (
            create_shader("", &format!("float a[] = float[]({});", join_numbered(2100, ", ", |_| "o.x++".into()))),
            "Arguments with side effects",
        ),
        (
            create_shader(&build_large_constant(), &"o.x += float(big == big);".repeat(20)),
            "every use of their whole value",
        ),
        (
            create_shader(&format!("float {0};\n#define A {0}", "a".repeat(100_000)), &"A++;".repeat(400)),
            "each counted at every use",
        ),
        (
            create_shader(&repeat_numbered(4100, |i| format!("struct S{i} {{ float x; }};")), ""),
            "structs exceeds the limit of 4096",
        ),
        (
            create_shader(&repeat_numbered(1030, |i| format!("void g(float a[{}]);", i + 1)), ""),
            "more than 1024 overloads",
        ),
    ];
    for (source, expected) in cases {
        let actual = format_errors(&translate(&source, &Options::default()));
        assert!(matches!(&actual[..], [error] if error.contains(expected)), "{expected}: {actual:?}");
    }
}

#[test]
fn output_grows_linearly_with_repeated_code() {
    type Build = fn(u32) -> String;
    let workloads: [(&str, Build); 3] = [
        ("updates", |n| {
            let update = repeat_numbered(n, |_| ", o.x += o.y < 1. ? twice(o.x) : 2.".into());
            let body = repeat_numbered(n, |i| format!("if (o.x < {i}.) continue;"));
            create_shader(
                "float twice(float x) { return 2. * x; }",
                &format!("for (int i = 0; i < 3; i++{update}) {{ {body} }}"),
            )
        }),
        ("fields", |n| {
            let table = join_numbered(n, ", ", |i| format!("{i}."));
            let constant = format!("struct S {{ float v[{n}]; }}; const S s = S(float[]({table}));");
            create_shader(&constant, &repeat_numbered(n, |_| "o.x += s.v[int(o.x)];".into()))
        }),
        ("breaks", |n| {
            let body = repeat_numbered(n, |i| format!("v{i} += o.x; if (v{i} < -1.) break;"));
            create_shader(
                "",
                &format!(
                    "{} for (int i = 0; i < 3; i++) {{ {body} }}",
                    repeat_numbered(n, |i| format!("float v{i} = f.x;"))
                ),
            )
        }),
    ];
    for (name, build) in workloads {
        let [small, large] = [50, 200].map(|count| {
            let pass = translate_without_errors(&build(count), &create_options(&GPU_TARGETS)).passes.remove(0);
            if count == 50 {
                compilers::check_pass(&format!("limit-linear-{name}"), &pass);
            }
            let texts = [pass.wgsl, pass.hlsl, pass.metal, pass.glsl].map(|text| text.unwrap().len());
            texts.into_iter().chain([pass.spirv.unwrap().len()])
        });
        assert!(small.zip(large).all(|(small, large)| large < 5 * small), "{name}");
    }
}

#[test]
fn wgsl_past_the_guaranteed_limits_is_an_error_at_the_declaration_unless_they_are_relaxed() {
    let list_error_lines = |source: String| -> Vec<_> {
        let mut options = create_options(&[Target::Wgsl, Target::Hlsl]);
        let strict = shaderglot::translate(&source, &options);
        options.relaxed_limits = true;
        let relaxed = translate_without_errors(&source, &options);
        assert!(strict.diagnostics.iter().all(|it| it.code == DiagnosticCode::TargetLimitExceeded));
        assert!(relaxed.diagnostics.iter().all(|it| it.code == DiagnosticCode::NonPortable));
        assert_eq!(relaxed.diagnostics.len(), strict.diagnostics.len());
        assert_eq!(strict.passes[0].wgsl.is_some(), strict.diagnostics.is_empty());
        assert!(strict.passes[0].hlsl.is_some());
        compilers::check_wgsl("guaranteed-limits", relaxed.passes[0].wgsl.as_ref().unwrap());
        strict.diagnostics.into_iter().map(|error| error.line).collect()
    };
    let uses = "cells[int(f.x)].x = 1.; o.x = cells[int(f.y)].x;";
    assert_eq!(list_error_lines(create_shader("vec4 cells[512];", uses)), [0; 0]);
    assert_eq!(list_error_lines(create_shader("vec3 cells[513];", uses)), [1]);
    assert_eq!(list_error_lines(create_shader("vec4 cells[600];", "")), [0; 0]);
    let elements = join_numbered(600, ", ", |i| format!("vec4({i})"));
    let table = format!("vec4 cells[] = vec4[]({elements});");
    assert_eq!(list_error_lines(create_shader(&table, "o = cells[int(f.x)] / cells[0];")), [0; 0]);
    assert_eq!(list_error_lines(create_shader(&table, uses)), [1]);
    let map = format!("struct Map {{ vec4 cells[600]; }}; Map map = Map(vec4[]({elements}));");
    assert_eq!(list_error_lines(create_shader(&map, "o = map.cells[int(f.x)];")), [0; 0]);
    assert_eq!(list_error_lines(create_shader("", &format!("vec4 cells[600]; {uses}"))), [3]);
    assert_eq!(list_error_lines(create_shader("", &format!("vec4 cells[400], spare[400]; {uses}"))), [0; 0]);
    assert_eq!(list_error_lines(create_shader("", &format!("vec4 cells[400], spare[400], third[400]; {uses}"))), [3]);
    let wide_struct = format!("struct S {{ {} }};", repeat_numbered(1024, |i| format!("float a{i};")));
    assert_eq!(list_error_lines(create_shader(&wide_struct, "")), [1]);
}

#[test]
fn a_missing_first_blend_source_is_zero() {
    let sources = [
        "#version 450\nlayout(location = 0, index = 1) out vec4 b;\nvoid main() { b = vec4(1); }",
        "struct Out { [[vk::location(0), vk::index(1)]] float4 b : SV_Target1; };
        Out main(float4 p : SV_Position) { Out result; result.b = p; return result; }",
    ];
    for (index, source) in sources.into_iter().enumerate() {
        let pass = translate_without_errors(source, &create_options(&GPU_TARGETS)).passes.remove(0);
        assert!(pass.wgsl.as_ref().unwrap().contains("@blend_src(0) first_colour"));
        compilers::check_pass(&format!("second-color-{index}"), &pass);
    }
}
