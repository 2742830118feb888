//! Tests of HLSL's own transforms. Each snapshot holds the items that the transform changed.

use insta::assert_snapshot;

use crate::options::{HlslOptions, Options, Target, UniformConstant};
use crate::testing::*;

#[test]
fn legalize_signature_uses_direct3d_types() {
    let source = "void main() { color = gl_FrontFacing ? v : vec4(gl_FragCoord.w); }";
    assert_snapshot!(check_transform(HLSL, "legalize_signature", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        input.position.w = 1.0 / input.position.w;
        FragmentOutput output;
        output.color = input.front_facing ? input.v : vec4(input.position.w);
        return output;
    }
    ");
}

#[test]
fn combine_samplers_removes_sampler_arguments() {
    let source = "
        layout(binding = 0) uniform sampler2D s;
        void main() { color = textureLod(s, vec2(0.3, 0.6), 0.); }";
    assert_snapshot!(check_transform(HLSL_3, "combine_samplers", &create_fragment(source)), @"
    sampler2D s;
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        output.color = textureLod(s, vec2(0.3, 0.6), 0.0);
        return output;
    }
    ");
}

#[test]
fn apply_ddy_sign_multiplies_vertical_derivatives() {
    let source = "void mainImage(out vec4 o, vec2 p) { o = vec4(dFdy(p.y)); }";
    assert_snapshot!(dump_transform(Backend::Export(Target::Unity), "apply_ddy_sign", &create_shadertoy(source)), @"
    void mainImage(out vec4 o, vec2 p) {
        o = vec4(dFdy(p.y) * ddy_upward);
    }
    ");
}

#[test]
fn move_struct_initializers_assigns_in_the_entry_function() {
    let source = "
        struct Light { float power; };
        const Light SUN = Light(2.);
        void mainImage(out vec4 o, vec2 p) { o = vec4(SUN.power); }";
    assert_snapshot!(check_transform(Backend::Export(Target::Reshade), "move_struct_initializers", &create_shadertoy(source)), @"
    Light SUN;
    vec4 shade(vec4 position) {
        SUN = Light(2.0);
        vec4 color;
        mainImage(color, position.xy);
        return vec4(color.rgb, 1.0);
    }
    ");
}

#[test]
fn lay_out_buffers_selects_each_buffer_type() {
    let source = "
        layout(std140, binding = 0) uniform Settings { float gain; vec3 tint; };
        layout(binding = 1) buffer Plain { float values[]; };
        layout(binding = 2) buffer Mixed { uint count; vec2 points[]; };
        void main() {
            uint i = gl_LocalInvocationIndex;
            points[i].yx = tint.yz * values[i];
            values[i] = gain * points.length();
        }";
    assert_snapshot!(check_transform(HLSL, "lay_out_buffers", &create_compute(source)), @"
    uniform void Settings;
    uniform float gain;
    uniform vec3 tint;
    buffer float[] values;
    buffer uint[] mixed;
    void main(uint local_invocation_index) {
        uint i = local_invocation_index;
        vec2 value = tint.yz * values[i];
        mixed[12 + (8 * i)] = value.x;
        mixed[8 + (8 * i)] = value.y;
        values[i] = gain * float(int(arrayLength(mixed)));
    }
    ");
}

#[test]
fn lay_out_buffers_copies_a_whole_structured_array() {
    let source = "
        layout(binding = 0) buffer Block { float r[2]; };
        void main() { float a[2] = r; a[0] += a[1]; r = a; }";
    assert_snapshot!(check_transform(HLSL, "lay_out_buffers", &create_compute(source)), @"
    buffer float[2] r;
    void main() {
        float[2] a = float[2](r[0], r[1]);
        a[0] += a[1];
        for (int i = 0; i < 2; i++) {
            r[i] = a[i];
        }
    }
    ");
}

#[test]
fn hoist_buffer_copies_declares_array_values() {
    let source = "
        layout(std140, binding = 0) buffer Block { float a[2]; float sum; };
        float add(float values[2]) { return values[0] + values[1]; }
        void main() { sum = add(a); }";
    assert_snapshot!(check_transform(HLSL, "hoist_buffer_copies", &create_compute(source)), @"
    void main() {
        float[2] values = float[2](block[0].a[0].x, block[0].a[1].x);
        block[0].sum = add(values);
    }
    ");
}

#[test]
fn lower_atomics_to_interlocked_adds_an_output_argument() {
    let source = "
        layout(binding = 0) buffer Block { uint values[]; };
        void main() { uint n = atomicAdd(values[0], 1u); atomicExchange(values[n + 1u], n); }";
    assert_snapshot!(check_transform(HLSL, "lower_atomics_to_interlocked", &create_compute(source)), @"
    void main() {
        uint n;
        atomicAdd(values[0], 1u, n);
        uint old;
        atomicExchange(values[n + 1u], n, old);
    }
    ");
}

#[test]
fn rewrite_indexed_stores_rebuilds_the_vector() {
    let source = "void main() { vec2 p = v.xy; p[int(v.x > 0.)] += 5.; color.xy = p; }";
    assert_snapshot!(check_transform(HLSL, "rewrite_indexed_stores", &create_fragment(source)), @"
    vec2 with_element_vec2(vec2 whole, int index, float element) {
        return vec2(select(whole.x, element, index == 0), select(whole.y, element, index == 1));
    }
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        vec2 p = input.v.xy;
        float element = p[int(input.v.x > 0.0)];
        element += 5.0;
        p = with_element_vec2(p, int(input.v.x > 0.0), element);
        output.color.xy = p;
        return output;
    }
    ");
}

#[test]
fn fold_infinity_bitcasts_leaves_a_literal() {
    let source = "void mainImage(out vec4 o, vec2 p) { o.x = min(p.x, 1. / 0.); }";
    assert_snapshot!(check_transform(Backend::Export(Target::Reshade), "fold_infinity_bitcasts", &create_shadertoy(source)), @"
    void mainImage(out vec4 o, vec2 p) {
        o = vec4();
        o.x = min(p.x, inf);
    }
    ");
}

#[test]
fn fold_non_integer_constants_folds_a_float_label() {
    let source = "
        const float RADIUS = 3.5; const int N = 2;
        void main() { switch (int(v.x)) { case int(RADIUS): color.x = 1.; break; case N * 2: color.x = 2.; } }";
    assert_snapshot!(check_transform(HLSL, "fold_non_integer_constants", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        switch (int(input.v.x))
        case 3: {
            output.color.x = 1.0;
        }
        case N * 2: {
            output.color.x = 2.0;
        }
        default: {}
        return output;
    }
    ");
}

#[test]
fn lower_aggregates_returns_arrays_through_a_parameter() {
    let source = "
        struct Hit { float t; };
        Hit make(float t) { return Hit(t); }
        float[2] pair(float x) { float a[2]; a[1] = make(x).t; return a; }
        void main() { float b[2] = pair(v.x); color.xy = vec2(b[0], b[1]); }";
    assert_snapshot!(check_transform(HLSL, "lower_aggregates", &create_fragment(source)), @"
    Hit make_Hit(float t) {
        Hit made = Hit(t);
        return made;
    }
    Hit make(float t) {
        return make_Hit(t);
    }
    void pair(float x, out float[2] result) {
        float[2] a = float[2](0.0, 0.0);
        a[1] = make(x).t;
        result = a;
    }
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        float[2] b;
        pair(input.v.x, b);
        output.color.xy = vec2(b[0], b[1]);
        return output;
    }
    ");
}

#[test]
fn legalize_gradients_takes_derivatives_before_a_divergent_loop() {
    let source = "
        layout(binding = 0) uniform sampler2D s;
        void main() { vec2 uv = v.xy; for (float t = floor(uv.x / 3.); t > 0.; t -= 1.) color += texture(s, 0.4 * uv); }";
    assert_snapshot!(check_transform(HLSL, "legalize_gradients", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        vec2 uv = input.v.xy;
        vec2 operand_ddx = dFdx(0.4 * uv);
        vec2 operand_ddy = dFdy(0.4 * uv);
        for (float t = floor(uv.x / 3.0); t > 0.0; t -= 1.0) {
            output.color += textureGrad(s, s_sampler, 0.4 * uv, operand_ddx, operand_ddy);
        }
        return output;
    }
    ");
}

#[test]
fn legalize_gradients_predicates_a_counted_loop() {
    let source = "
        void main() { float x = v.x; for (int i = 0; i < 200; i++) { x = sin(x); color.x += dFdx(x); if (v.x > 2.) break; } }";
    assert_snapshot!(check_transform(HLSL, "legalize_gradients", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        float x = input.v.x;
        bool is_active = true;
        for (int i = 0; i < 200; i++) {
            if (is_active) {
                x = sin(x);
                output.color.x += dFdx(x);
                if (input.v.x > 2.0) {
                    is_active = false;
                }
            }
        }
        return output;
    }
    ");
}

#[test]
fn expand_compound_stores_exposes_emulated_operators() {
    let source = "void main() { int n = int(v.x) + 9; n /= 2; n &= 6; color.x = n; }";
    assert_snapshot!(check_transform(HLSL_3, "expand_compound_stores", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        int n = int(input.v.x) + 9;
        n = n / 2;
        n = n & 6;
        output.color.x = float(n);
        return output;
    }
    ");
}

#[test]
fn lower_dynamic_stores_searches_for_the_element() {
    let source = "
        void main() { float a[3] = float[](1., 2., 3.); a[int(v.x > 0.)] = v.y; color.xy = vec2(a[0], a[1]); }";
    assert_snapshot!(check_transform(HLSL_3, "lower_dynamic_stores", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        float[3] a = float[3](1.0, 2.0, 3.0);
        int index = int(input.v.x > 0.0);
        for (int i = 0; i < 3; i++) {
            if (i == index) {
                a[i] = input.v.y;
            }
        }
        output.color.xy = vec2(a[0], a[1]);
        return output;
    }
    ");
}

#[test]
fn legalize_control_flow_moves_continue_out_of_a_switch() {
    let source = "
        void main() { for (int i = 0; i < 4; i++) { switch (i - int(v.x)) { case 0: continue; } color[i] = 1.; } }";
    assert_snapshot!(check_transform(HLSL, "legalize_control_flow", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        for (int i = 0; i < 4; i++) {
            bool skips_round;
            switch (i - int(input.v.x))
            case 0: {
                skips_round = true;
                break;
            }
            default: {}
            if (skips_round) {
                continue;
            }
            output.color = with_element_vec4(output.color, i, 1.0);
        }
        return output;
    }
    ");
}

#[test]
fn split_long_loops_runs_in_chunks() {
    let source = "void main() { float n = 0.; while (n < 90. * v.x) { if (n++ == 300.) break; } color.x = n; }";
    assert_snapshot!(check_transform(HLSL_3, "split_long_loops", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        float n = 0.0;
        int chunk_index = 250;
        for (; chunk_index == 250;) {
            for (; chunk_index == 250;) {
                for (chunk_index = 0; (chunk_index < 250) && (n < (90.0 * input.v.x)); chunk_index++) {
                    float n_old = n;
                    n++;
                    if (n_old == 300.0) {
                        break;
                    }
                }
            }
        }
        output.color.x = n;
        return output;
    }
    ");
}

#[test]
fn lower_switches_builds_an_if_chain() {
    let source = "
        void main() { switch (int(v.x)) { case 0: case 3: if (v.y > 0.) break; color.x = 1.; break; default: color.x = 2.; } }";
    assert_snapshot!(check_transform(HLSL_3, "lower_switches", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        int selector = int(input.v.x);
        for (;;) {
            if ((selector == 0) || (selector == 3)) {
                if (input.v.y > 0.0) {
                    break;
                }
                output.color.x = 1.0;
            } else {
                output.color.x = 2.0;
            }
        } while (false)
        return output;
    }
    ");
}

#[test]
fn remove_unreachable_code_drops_statements_after_a_jump() {
    let source = "
        void mainImage(out vec4 o, vec2 p) { { o.x = p.x; return; } o.y = 1.; }";
    assert_snapshot!(check_transform(Backend::Export(Target::Reshade), "remove_unreachable_code", &create_shadertoy(source)), @"
    void mainImage(out vec4 o, vec2 p) {
        o = vec4();
        {
            o.x = p.x;
            return;
        }
    }
    ");
}

#[test]
fn remove_prototypes_changes_no_function() {
    let source = "
        float f(float x);
        void mainImage(out vec4 o, vec2 p) { o.x = f(p.x); }
        float f(float x) { return 2. * x; }";
    assert_snapshot!(check_transform(Backend::Export(Target::Reshade), "remove_prototypes", &create_shadertoy(source)), @"");
}

#[test]
fn specialize_uniforms_declares_a_constant() {
    let hlsl = HlslOptions {
        constants: vec![UniformConstant { name: "speed".into(), value: vec![2.0] }],
        ..Default::default()
    };
    let project = create_shadertoy("uniform float speed; void mainImage(out vec4 o, vec2 p) { o.x = speed; }");
    assert_snapshot!(dump_transform(Options { hlsl, ..HLSL.into() }, "specialize_uniforms", &project), @"const float speed = 2.0;");
}

#[test]
fn offset_position_to_pixel_center_adds_half_a_pixel() {
    let source = "void mainImage(out vec4 o, vec2 p) { o.xy = p; }";
    assert_snapshot!(check_transform(HLSL_3, "offset_position_to_pixel_center", &create_shadertoy(source)), @"
    vec4 main(vec2 corner) {
        vec4 position = vec4(corner + 0.5, 0.5, 1.0);
        vec4 color;
        mainImage(color, vec2(position.x, iResolution.y - position.y));
        return vec4(color.rgb, 1.0);
    }
    ");
}
