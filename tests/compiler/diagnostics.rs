//! The location, code and quoted values of source errors.

use shaderglot::project::PassKind;
use shaderglot::{Options, Severity, translate, translate_project};

use crate::{
    create_options, create_project, create_shader, format_errors, load_shadertoy_fixtures, summarize_diagnostic,
    translate_without_errors,
};

fn summarize_errors(source: &str) -> Vec<String> {
    let diagnostics = translate(source, &create_options(&[])).diagnostics;
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    errors.map(|error| format!("{}:{} {}", error.line, error.column, summarize_diagnostic(error))).collect()
}

/// The body starts on line 3.
#[track_caller]
fn assert_errors(declarations: &str, body: &str, expected: &[&str]) {
    assert_eq!(summarize_errors(&create_shader(declarations, body)), expected);
}

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    assert_errors("", "o.x = smoothstp(0., 1., f.x);", &["3:7 undeclared-identifier `smoothstp` `smoothstep`"]);
    assert_errors("", "o.x = itime;", &["3:7 undeclared-identifier `itime` `iTime`"]);
    assert_errors("", "flaot x = 1.; o.x = x;", &["3:1 undeclared-identifier `flaot` `float`"]);
    assert_errors(
        "struct S { float radius; };",
        "S s; o.x = s.raduis;",
        &["3:14 unknown-member `S` `raduis` `radius`"],
    );
    assert_errors("", "o = lerp(o, o, .5);", &["3:5 undeclared-identifier `lerp` `mix`"]);
    assert_errors("#defin A", "", &["1:2 invalid-directive `#defin` `define`"]);
}

#[test]
fn a_type_error_suggests_a_fix() {
    assert_errors("", "float x = 1;", &["3:11 type-mismatch `x` `float` `int` `1.0`"]);
    assert_errors("", "o = o * 2;", &["3:7 invalid-operand `*` `vec4` `int` `2.0`"]);
    assert_errors("", "o.x = f.x % 2.;", &["3:11 invalid-operand `%` `float` `float` `mod(x, y)`"]);
    assert_errors("", "o = vec4(f, 1);", &["3:5 invalid-argument `vec4`"]);
    assert_errors("", "o.x = f.z;", &["3:9 unknown-member `vec2` `.z` `xy`"]);
    assert_errors("", "o.x = 1f;", &["3:7 invalid-literal `1.0`"]);
    assert_errors("void g(float x) {}", "g(f);", &["3:3 type-mismatch `g` `float` `vec2` `float(…)`"]);
}

#[test]
fn multiple_errors_are_reported_once_each() {
    let body = "float a = nothing * 2.\no.x = a + (1. +);\nif (a) { iTime = a; }\nfor (int i = 0; i < ; i++) { o += 1.; }\no.y = a.x;";
    let expected = [
        "3:11 undeclared-identifier `nothing`",
        "3:21 syntax-error `;`",
        "4:16 syntax-error `)`",
        "5:5 type-mismatch `bool` `float` `bool(…)`",
        "5:10 not-assignable `iTime`",
        "6:21 syntax-error `;`",
        "7:9 unknown-member `float` `x`",
    ];
    assert_errors("", body, &expected);
}

#[test]
fn an_error_in_a_macro_is_reported_at_its_definition() {
    let expected = "1:24 undeclared-identifier `scael`";
    assert_errors("#define SCALED(x) (x * scael)", "o = SCALED(o);", &[expected]);
    let source = create_shader("#define SCALED(x) (x * scael)", "o = SCALED(o);");
    assert!(translate(&source, &create_options(&[])).diagnostics[0].message.ends_with("expanded on line 3."));
    assert_errors("#define SAME(x) (x)", "o = SAME(wrong);", &["3:10 undeclared-identifier `wrong`"]);
}

#[test]
fn an_error_in_common_is_reported_once_in_its_own_tab() {
    let pass = "void mainImage(out vec4 o, vec2 f) {}";
    let tabs =
        [(PassKind::Image, pass), (PassKind::Common, "// 共通 😀\n/* 😀 */ float x = y;"), (PassKind::BufferA, pass)];
    let translation = translate_project(&create_project(&tabs), &Options::default());
    let [error] = &translation.diagnostics[..] else { panic!("{:?}", translation.diagnostics) };
    assert_eq!(
        (error.pass.as_str(), error.tab, error.line, error.column, error.from, error.to),
        ("Common", 1, 2, 20, 28, 29)
    );
    assert!(translation.passes.is_empty() && translation.python.is_none());
}

#[test]
fn missing_constructs_are_named() {
    assert_eq!(
        summarize_errors(""),
        ["1:1 missing-entry-point `void mainImage(out vec4 fragColor, in vec2 fragCoord)`"]
    );
    assert_eq!(summarize_errors("void f() {\n  if (true) {\n}"), ["1:10 syntax-error `{` `}`"]);
    assert_eq!(summarize_errors("#if 1\n"), ["1:2 invalid-directive `#if` `#endif`"]);
    assert_errors("float g();", "o.x = g();", &["3:7 undefined-function `g`"]);
    assert_errors("float g() { return g(); }", "", &["1:20 recursion `g`"]);
    assert_errors("", "o.x = 1. − f.x;", &["3:10 invalid-character `−` `-`"]);
}

#[test]
fn common_nonstandard_constructs_are_accepted() {
    let lenient = [
        "float mix(int x) { return mix(0., 1., float(x)); }",
        "mat2 inverse(mat2 m) { return m; }",
        "float wave = sin(iTime);",
        "uniform vec3 iResolution;",
        "uniform highp sampler2DArray unused;",
        "#define F(a, b,) a",
        "void deepen() { gl_FragDepth = gl_FrontFacing && gl_FrontFacing ? gl_FragDepth : gl_PointCoord.x + gl_DepthRange.far; }",
    ];
    lenient
        .into_iter()
        .for_each(|declaration| _ = translate_without_errors(&create_shader(declaration, ""), &Options::default()));
}

#[test]
fn the_preprocessor_follows_the_standard() {
    let checks = "#define LINE() __LINE__\n#define JOIN(a, b) a ## b\n#define ONE 1\n\
        #if 8 % ~4 != 3 || (0 && 1 / 0) || JOIN(O, NE) != 1 || LINE() != 4 || !defined ONE\n#error wrong\n#endif";
    assert_errors(checks, "", &[]);
    assert_errors("#define A 1\n#define A 2", "", &["2:9 redefinition `A` `#undef`"]);
}

/// Simulates typing. Every target is requested, because many prefixes are valid shaders.
#[test]
fn every_prefix_of_a_shader_gives_diagnostics_or_output() {
    let inputs = std::fs::read_dir("tests/fixtures/snapshot-inputs/shadertoy")
        .unwrap()
        .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    for source in load_shadertoy_fixtures().into_iter().map(|(_, source)| source).chain(inputs) {
        for (end, _) in source.char_indices() {
            let translation = translate(&source[..end], &Options { details: true, ..Options::default() });
            assert_eq!(format_errors(&translation).is_empty(), translation.python.is_some(), "{}", &source[..end]);
        }
    }
}

#[test]
fn the_code_is_serialized_in_kebab_case() {
    let diagnostics = translate(&create_shader("", "o.x = unknown;"), &create_options(&[])).diagnostics;
    assert_eq!(serde_json::to_value(diagnostics).unwrap()[0]["code"], "undeclared-identifier");
}

#[test]
fn a_stage_error_in_a_built_in_is_reported_at_its_call() {
    let source = "[numthreads(1, 1, 1)] void main() {\nclip(-1); }";
    assert_eq!(summarize_errors(source), ["2:1 wrong-stage `discard` `clip`"]);
}
