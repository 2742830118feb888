//! Runs HLSL and ReShade FX constructs in the interpreter.

use crate::testing::{Host, compile, create_file};

/// Returns the color of the first pixel, for which `x` is -1. `statements` follow `declarations` in the file `name`.
#[track_caller]
fn evaluate(name: &str, declarations: &str, statements: &str) -> Vec<f32> {
    let source = format!("{declarations}\nfloat4 main(float x : TEXCOORD0) : SV_Target {{ {statements} }}");
    let outcome = Host::default().execute(&compile(&create_file(name, &source))).unwrap();
    outcome.outputs[0].values().flatten().map(|value| value.as_f32()).collect()
}

#[test]
fn modf_converts_its_output() {
    let scalar = "int whole; float fraction = modf(x * 2.75, whole); return float4(fraction, whole, 0, 0);";
    assert_eq!(evaluate("a.hlsl", "", scalar), [-0.75, -2.0, 0.0, 0.0]);
    let vector = "uint2 whole; float2 fraction = modf(float2(1.5, 3.25) * -x, whole); return float4(fraction, whole);";
    assert_eq!(evaluate("a.hlsl", "", vector), [0.5, 0.25, 1.0, 3.0]);
}

#[test]
fn the_infinity_literal_is_infinite() {
    let statements = "return float4(1.#INF, -1.#INF, min(x, FAR), isinf(1.#INFf));";
    assert_eq!(evaluate("a.hlsl", "#define FAR 1.#INF", statements), [f32::INFINITY, f32::NEG_INFINITY, -1.0, 1.0]);
}

#[test]
fn a_reshade_array_literal_is_an_argument() {
    let function = "float2 subtract(float2 values[2]) { return values[0] - values[1]; }";
    let statements = "return float4(subtract({float2(5, 3), x}), subtract({float2(x, 0), int2(1, 2)}));";
    assert_eq!(evaluate("a.fx", function, statements), [6.0, 4.0, -2.0, -2.0]);
}

#[test]
fn a_default_argument_can_need_a_temporary() {
    let declarations = "static float base = 2; float trace(float2x2 m = base + 1) { return m._11 + m._22; }";
    assert_eq!(evaluate("a.hlsl", declarations, "return trace() * x;"), [-6.0; 4]);
}
