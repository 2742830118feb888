//! Model 3's limits on loops and integers, each of which must be emulated or reported.

use shaderglot::translate;

use crate::profiles::{assert_models_match_reference, create_shader, translate_to_hlsl};
use crate::*;
use ShaderModel::Three;

/// The most iterations that FXC's code can run: the largest product of the counts of nested `rep` instructions.
fn get_iteration_capacity(source: &str) -> u64 {
    let listing =
        Compiler::legacy_fxc("ps_3_0").compile(&translate_to_hlsl(source, &create_options(Three))).unwrap().listing;
    let get_count = |register: &str| -> u64 {
        let definition = listing.split_once(&format!("defi {register}, ")).unwrap().1;
        definition.split_once(',').unwrap().0.parse().unwrap()
    };
    let (mut counts, mut capacity) = (Vec::new(), 1);
    for line in listing.lines().map(str::trim) {
        if let Some(register) = line.strip_prefix("rep ") {
            counts.push(get_count(register));
            capacity = capacity.max(counts.iter().product());
        } else if line == "endrep" {
            counts.pop();
        }
    }
    capacity
}

#[track_caller]
fn assert_rejected(body: &str, construct: &str) {
    let actual =
        format_errors(&translate(&create_shader("int scale(int n) { return n * 100; }", body), &create_options(Three)));
    let expected = format!("HLSL for shader model 3.0 cannot express {construct}");
    assert!(matches!(&actual[..], [error] if error.contains(&expected)), "{body}: {actual:?}");
}

#[test]
fn a_loop_without_a_constant_bound_runs_every_iteration() {
    let source = create_shader("", "float n = 0.; while (n < iResolution.x) n++; o = vec4(n / iResolution.x);");
    assert!(get_iteration_capacity(&source) >= 16_256_250);
    for body in [
        "float n = 0.; while (n < iResolution.x * f.x * 4.) n++; o = vec4(n);",
        "o = vec4(0); do { if (++o.x < 300.) continue; o.y++; } while (o.x < f.x * 50.);",
        "o = vec4(0); for (int i = 0; i < 10; i++) { if (o.x < f.x * 50.) i--; o.x++; }",
        "o = vec4(0); for (float i = -f.x * 50.; i < 10.; i++) o.x += f.y;",
        "o = vec4(0); for (;;) { if (!advance(o.x, f.x * 50.)) break; }",
        "o = vec4(0); while (advance(o.x, f.x * 50.)) o.y++;",
    ] {
        let source = create_shader("bool advance(inout float x, float limit) { return ++x < limit; }", body);
        assert!(translate_to_hlsl(&source, &create_options(Three)).contains("chunk_index"), "{body}");
        assert_models_match_reference(Three, &source);
    }
}

#[test]
fn loops_with_a_short_bound_are_not_split() {
    let source = create_shader(
        "int COUNT = 9; float sum(float x, int count) { for (int i = min(iFrame, 0); i < count; i++) x += sin(x); return x; }",
        "o = vec4(sum(f.x, 3), sum(f.y, COUNT), 0, 0);
        for (float i = 0.; i++ < 99.;) o.z += sin(o.z);
        for (float scale = 1.; scale < 1e6; scale *= 2.) o.w += sin(f.x * scale);
        int j = 0; while (j < clamp(int(iTime), 0, 200)) { o.x += sin(o.x); j++; }
        for (int i = 0; i < 9999; i++) { if (i == 40) break; o.y += sin(o.y); }",
    );
    assert!(!translate_to_hlsl(&source, &create_options(Three)).contains("chunk_index"));
}

#[test]
fn loops_that_cannot_be_split_are_rejected() {
    let open = "for (float i = 0.; i < iTime; i++)";
    assert!(
        get_iteration_capacity(&create_shader("", &format!("{open} for (float j = 0.; j < f.x; j++) o += sin(o);")))
            > 1 << 31
    );
    assert_rejected(&format!("{open} {open} {open} o += sin(o);"), "a loop that may exceed 255 iterations");
    assert_rejected(&format!("{open} for (int j = 0; j < 70000; j++) o += sin(o);"), "a loop of over 63750 iterations");
}

#[test]
fn integer_overflow_is_rejected() {
    for body in [
        "int h = int(f.x); for (int i = 0; i < 8; i++) h = h * 31 + i; o.x = float(h);",
        "int n = int(f.x); o.x = float(n * n * n % 7);",
        "o.x = float(scale(scale(int(f.x))) + 1);",
        "int n = 1; while (float(n) != f.x) n <<= 1; o.x = float(n);",
        "int sum = 0; for (int i = 0; i < 200; i++) sum += 100001; o.x = float(sum);",
        "int n = int(fract(f.x) * 1e9); o.x = float(n + 1);",
    ] {
        assert_rejected(body, "an integer that may exceed 16,777,216");
    }
}

#[test]
fn bounded_integers_are_exact() {
    let body = "int h = int(f.x) + int(f.y) * int(iResolution.x), size = 1;
        for (int i = 0; i < 8; i++) { h %= 100000; if (i > 2) h = h * 31 + i; }
        while (size < 1000) size *= 2;
        int large = 16777215 - (int(f.x) & 15);
        o = vec4(h % 1000, large / (int(f.y) + 1) % 1000, large % 8388607, size);";
    assert_models_match_reference(Three, &create_shader("", body));
}
