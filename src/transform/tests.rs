//! Tests of the transforms that several backends share. Each snapshot holds the items that the transform changed.

use insta::assert_snapshot;

use crate::testing::*;

#[test]
fn lower_source_types_widens_and_packs_16_bit_values() {
    let source = "
        RWStructuredBuffer<uint16_t> data;
        [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) { int2x2 m = i; data[i] = uint16_t(m[1].x + 70000); }";
    assert_snapshot!(check_transform(WGSL, "lower_source_types", &create_file("test.compute", source)), @"
    buffer uint[] data;
    void main(uint i) {
        ivec2[2] m = ivec2[2](ivec2(int(i)), ivec2(int(i)));
        uint bits = uint(uint(m[1].x + 70000) & 65535u);
        atomicAnd(data[i / 2u], ~(65535u << ((i % 2u) * 16u)));
        atomicOr(data[i / 2u], bits << ((i % 2u) * 16u));
    }
    ");
}

#[test]
fn lower_source_types_renames_overloads_that_become_equal() {
    let source = "
        float f(float x) { return 1; }
        float f(float16_t x) { return 2; }
        float4 main(float4 v : TEXCOORD0) : SV_Target { return f(v.x) + 10 * f(float16_t(v.x)); }";
    assert_snapshot!(check_transform(WGSL, "lower_source_types", &create_file("test.hlsl", source)), @"
    float f_float16_t(float x) {
        return 2.0;
    }
    vec4 main(vec4 v) {
        return vec4(f(v.x) + (10.0 * f_float16_t(round_to_float16(float(v.x)))));
    }
    ");
}

#[test]
fn move_global_initializers_keeps_their_order() {
    let source = "
        float t = iTime + 1., u = 2. * t;
        void mainImage(out vec4 o, vec2 p) { o = vec4(t, u, 0, 1); }";
    assert_snapshot!(check_transform(WGSL, "move_global_initializers", &create_shadertoy(source)), @"
    float t;
    float u;
    vec4 main() {
        t = iTime + 1.0;
        u = 2.0 * t;
        vec4 color;
        mainImage(color, gl_FragCoord.xy);
        return vec4(color.rgb, 1.0);
    }
    ");
}

#[test]
fn clamp_indices_clamps_only_unproven_indices() {
    let source = "void mainImage(out vec4 o, vec2 p) { for (int i = 0; i < 4; i++) o[i] = p[int(p.x)]; }";
    assert_snapshot!(check_transform(WGSL, "clamp_indices", &create_shadertoy(source)), @"
    void mainImage(out vec4 o, vec2 p) {
        for (int i = 0; i < 4; i++) {
            o[i] = p[clamp(int(p.x), 0, 1)];
        }
    }
    // Hazards: {IndexOutOfBounds} before, {} after
    ");
}

#[test]
fn expand_equality_compares_members() {
    let source = "
        struct Ball { vec2 at; float r[2]; };
        void main() { Ball a = Ball(v.xy, float[](1., 2.)), b = a; b.r[1] = v.x; color.x = float(a != b); }";
    assert_snapshot!(check_transform(WGSL, "expand_equality", &create_fragment(source)), @"
    bool equal_float_2(float[2] a, float[2] b) {
        for (int i = 0; i < 2; i++) {
            if (a[i] != b[i]) {
                return false;
            }
        }
        return true;
    }
    bool equal_Ball(Ball a, Ball b) {
        return all(a.at == b.at) && equal_float_2(a.r, b.r);
    }
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        Ball a = Ball(input.v.xy, float[2](1.0, 2.0));
        Ball b = a;
        b.r[1] = input.v.x;
        output.color.x = float(!equal_Ball(a, b));
        return output;
    }
    ");
}

#[test]
fn widen_scalar_geometry_uses_vectors_or_arithmetic() {
    let source = "void main() { color = vec4(dot(v.x, v.y), normalize(v.y), reflect(v.x, v.z), length(v.y)); }";
    assert_snapshot!(check_transform(WGSL, "widen_scalar_geometry", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        output.color = vec4(input.v.x * input.v.y, normalize(vec2(input.v.y, 0.0)).x, reflect(vec2(input.v.x, 0.0), vec2(input.v.z, 0.0)).x, length(input.v.y));
        return output;
    }
    ");
}

#[test]
fn flatten_switches_repeats_the_next_case() {
    let source = "
        void main() {
            switch (int(v.x)) { case 0: float x = 1.; case 3: x += 2.; color.x = x; break; case 4: color.y = 1.; }
        }";
    assert_snapshot!(check_transform(WGSL, "flatten_switches", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        float x;
        switch (int(input.v.x))
        case 0: {
            x = 1.0;
            x += 2.0;
            output.color.x = x;
        }
        case 3: {
            x += 2.0;
            output.color.x = x;
        }
        case 4: {
            output.color.y = 1.0;
        }
        default: {}
        return output;
    }
    ");
}

#[test]
fn lower_frag_coord_makes_the_y_flip_conditional() {
    let source = "#version 330
        out vec4 color;
        void main() { color.x = dFdy(gl_FragCoord.y); }";
    assert_snapshot!(check_transform(WGSL, "lower_frag_coord", &create_file("test.frag", source)), @"
    override bool flip_y = true;
    FragmentOutput main(FragmentInput input) {
        FragCoord = vec4(input.position.x, select(input.position.y, uniforms.target_height - input.position.y, flip_y), input.position.zw);
        FragmentOutput output;
        output.color.x = -(dFdy(FragCoord.y) * select(-1.0, 1.0, flip_y));
        return output;
    }
    ");
}

#[test]
fn rebase_draw_indices_subtracts_the_first_instance() {
    let source = "
        #version 330
        void main() { gl_Position = vec4(gl_InstanceID); }";
    assert_snapshot!(check_transform(WGSL, "rebase_draw_indices", &create_file("test.vert", source)), @"
    override uint first_instance = 0u;
    VertexOutput main(VertexInput input) {
        input.instance_index -= first_instance;
        VertexOutput output;
        output.position = vec4(int(input.instance_index));
        output.position.z = (output.position.z + output.position.w) * 0.5;
        return output;
    }
    ");
}

#[test]
fn simplify_constructors_spells_out_conversions() {
    let source = "
        void main() { mat2 m = mat2(v.x) + mat2(v * 2.) + mat2(mat3(2)); color = vec4(vec2(v) * m, int(v.x), v.y > 0.); }";
    assert_snapshot!(check_transform(WGSL, "simplify_constructors", &create_fragment(source)), @"
    mat2 mat2_from_vec4(vec4 a) {
        return mat2(a.x, a.y, a.z, a.w);
    }
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        mat2 m = (mat2(input.v.x, 0.0, 0.0, input.v.x) + mat2_from_vec4(input.v * 2.0)) + mat2(2.0, 0.0, 0.0, 2.0);
        output.color = vec4(input.v.xy * m, float(int(input.v.x)), float(input.v.y > 0.0));
        return output;
    }
    ");
}

#[test]
fn hoist_side_effects_keeps_the_evaluation_order() {
    let source = "
        void main() { int i = 0; float d; color[i++] += (d = v.y) + i; color.w = v.x > 0. && d++ > 1. ? d : -d; }";
    assert_snapshot!(check_transform(WGSL, "hoist_side_effects", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        int i = 0;
        float d;
        int i_old = i;
        i++;
        d = input.v.y;
        output.color[i_old] += d + float(i);
        bool holds = input.v.x > 0.0;
        if (holds) {
            float d_old = d;
            d++;
            holds = d_old > 1.0;
        }
        output.color.w = select(-d, d, holds);
        return output;
    }
    ");
}

#[test]
fn hoist_side_effects_copies_aliased_output_arguments() {
    let source = "
        float g = 1.;
        void update(inout float a, out vec2 b) { a += 2.; b = vec2(g, a); }
        void main() { update(g, color.wx); color.y = modf(v.y + g, color.z); }";
    assert_snapshot!(check_transform(WGSL, "hoist_side_effects", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        float g_copy = g;
        vec2 color_wx;
        update(g_copy, color_wx);
        g = g_copy;
        output.color.wx = color_wx;
        float number = input.v.y + g;
        output.color.z = trunc(number);
        output.color.y = number - output.color.z;
        return output;
    }
    ");
}

#[test]
fn emulate_direct3d_operations_defines_shifts_and_division() {
    let source = "
        float4 main(float4 v : TEXCOORD0) : SV_Target { uint n = v.x; return float4(1u << (n + 31), 7u / n, 0, 1); }";
    assert_snapshot!(check_transform(WGSL, "emulate_direct3d_operations", &create_file("test.hlsl", source)), @"
    uint divide_unsigned(uint dividend, uint divisor) {
        return select(dividend / divisor, 4294967295u, divisor == 0u);
    }
    vec4 main(vec4 v) {
        uint n = uint(v.x);
        return vec4(float(1u << ((n + 31u) & 31u)), float(divide_unsigned(7u, n)), 0.0, 1.0);
    }
    // Hazards: {ShiftCountOutOfRange} before, {} after
    ");
}

#[test]
fn legalize_buffer_layouts_keeps_every_offset() {
    let source = "
        layout(std140, binding = 0) uniform Block { float a[2]; bool on; layout(row_major) mat2x3 m; };
        void main() { if (on) color = vec4(m[1], a[int(v.y > 0.)]); }";
    assert_snapshot!(check_transform(WGSL, "legalize_buffer_layouts", &create_fragment(source)), @"
    struct Block { vec4[2] a; uint on; vec4[3] m; }
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        if (bool(block.on)) {
            output.color = vec4(transpose(mat3x2(block.m[0].xy, block.m[1].xy, block.m[2].xy))[1], block.a[int(input.v.y > 0.0)].x);
        }
        return output;
    }
    ");
}

#[test]
fn legalize_buffer_layouts_declares_atomic_types() {
    let source = "
        layout(binding = 0) buffer Block { uint total; }; shared uint count;
        void main() { count = 0u; barrier(); atomicAdd(count, 2u); barrier(); total = count; }";
    assert_snapshot!(check_transform(WGSL, "legalize_buffer_layouts", &create_compute(source)), @"
    shared atomic_uint count;
    void main() {
        atomicStore(count, 0u);
        barrier();
        atomicAdd(count, 2u);
        barrier();
        block.total = atomicLoad(count);
    }
    ");
}

#[test]
fn zero_initialize_outputs_assigns_parameters_and_results() {
    let source = "
        float f(out float x) { x += 1.; if (v.x > 0.) return 2.; }
        void main() { color.y = 5.; color.x = f(color.y); }";
    assert_snapshot!(check_transform(WGSL, "zero_initialize_outputs", &create_fragment(source)), @"
    float f(out float x) {
        x = 0.0;
        x += 1.0;
        if (v.x > 0.0) {
            return 2.0;
        }
        return 0.0;
    }
    ");
}

#[test]
fn zero_initialize_in_loops_resets_each_iteration() {
    let source = "void main() { for (int i = 0; i < 2; i++) { float x; x += v.x; color[i] = x; } }";
    assert_snapshot!(check_transform(WGSL, "zero_initialize_in_loops", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        for (int i = 0; i < 2; i++) {
            float x = 0.0;
            x += input.v.x;
            output.color[i] = x;
        }
        return output;
    }
    ");
}

#[test]
fn legalize_constants_folds_what_the_target_rejects() {
    let source = "
        void mainImage(out vec4 o, vec2 p) { o = vec4(0x7fffffff * 2, sqrt(-1.), clamp(p.x, 1., 0.), 1. / 0.); }";
    assert_snapshot!(check_transform(WGSL, "legalize_constants", &create_shadertoy(source)), @"
    void mainImage(out vec4 o, vec2 p) {
        o = vec4(float(-2), 0.0, clamp(p.x, runtime(1.0), 0.0), uintBitsToFloat(runtime(2139095040u)));
    }
    ");
}

#[test]
fn assign_names_renames_reserved_words_and_overloads() {
    let source = "
        float f(float fn) { return fn; }
        float f(vec2 p) { return p.y; }
        void main() { float vec2f = f(v.x); color.xy = vec2(vec2f, f(v.xy)); }";
    assert_snapshot!(check_transform(WGSL, "assign_names", &create_fragment(source)), @"
    float f(float fn_) {
        return fn_;
    }
    float f_vec2(vec2 p) {
        return p.y;
    }
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        float vec2f_ = f(input.v.x);
        output.color = vec4(vec2f_, f_vec2(input.v.xy), output.color.zw);
        return output;
    }
    ");
}

#[test]
fn assign_names_renames_a_variable_that_would_read_itself() {
    let source = "void main() { float x = v.x; { float x = x + 0.5; color.x = x; } }";
    assert_snapshot!(check_transform(HLSL, "assign_names", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        float x = input.v.x;
        {
            float x_2 = x + 0.5;
            output.color.x = x_2;
        }
        return output;
    }
    ");
}

#[test]
fn promote_read_only_arrays_makes_a_large_array_constant() {
    let elements = Vec::from_iter((0..600).map(|index| format!("vec4({index})"))).join(", ");
    let source = format!("vec4 data[600] = vec4[]({elements}); void main() {{ color = data[int(v.x) + 300]; }}");
    let changes = check_transform(WGSL, "promote_read_only_arrays", &create_fragment(&source));
    assert!(changes.starts_with("const vec4[600] data = "), "{changes}");
}

#[test]
fn split_long_if_chains_limits_the_nesting_depth() {
    let arms = String::from_iter((0..60).map(|index| format!("n == {index} ? color.y++ + {index}. : ")));
    let source = format!("void main() {{ int n = 14 * int(v.x); color.x = {arms} -1.; }}");
    let changes = check_transform(WGSL, "split_long_if_chains", &create_fragment(&source));
    let chains = changes.lines().filter(|line| line.trim_start().starts_with("if ("));
    assert_snapshot!(Vec::from_iter(chains).join("\n"), @"
    if (n == 0) {
    if (is_open) {
        if (n == 25) {
    if (is_open) {
        if (n == 50) {
    ");
}

#[test]
fn flatten_switches_uses_a_flag_for_long_fallthrough() {
    let cases = String::from_iter((0..30).map(|index| format!("case {index}: color.x += {index}.; ")));
    let source = format!("void main() {{ switch (9 * int(v.x)) {{ {cases} }} }}");
    let changes = check_transform(WGSL, "flatten_switches", &create_fragment(&source));
    assert_eq!(changes.matches("color.x +=").count(), 30, "{changes}");
}

#[test]
fn flatten_switches_splits_a_switch_with_too_many_labels() {
    let cases = String::from_iter((0..1100).map(|index| format!("case {index}: return {index}.; ")));
    let source = format!(
        "float f(int n) {{ switch (n) {{ {cases} }} return -1.; }} void main() {{ color.x = f(350 * int(v.x)); }}"
    );
    let changes = check_transform(WGSL, "flatten_switches", &create_fragment(&source));
    assert_eq!(changes.matches("switch (").count(), 2);
}

#[test]
fn lay_out_uniforms_splits_types_without_a_portable_layout() {
    let source = "
        uniform bool fog; uniform mat2 m; void mainImage(out vec4 o, vec2 p) { o.xyz = vec3(m * p, fog); }";
    assert_snapshot!(check_transform(WGSL, "lay_out_uniforms", &create_shadertoy(source)), @"
    uniform uint fog_flag;
    bool fog = bool(fog_flag);
    uniform vec2 m_0;
    uniform vec2 m_1;
    mat2 m = mat2(m_0, m_1);
    ");
}

#[test]
fn lower_frag_coord_flips_the_position() {
    let source = "void mainImage(out vec4 o, vec2 p) { o.xy = vec2(p.y, dFdy(p.y * p.x)); }";
    assert_snapshot!(check_transform(HLSL, "lower_frag_coord", &create_shadertoy(source)), @"
    void mainImage(out vec4 o, vec2 p) {
        o.xy = vec2(p.y, -dFdy(p.y * p.x));
    }
    vec4 main(vec4 position) {
        vec4 color;
        mainImage(color, vec2(position.x, iResolution.y - position.y));
        return vec4(color.rgb, 1.0);
    }
    ");
}

#[test]
fn split_combined_samplers_adds_sampler_arguments() {
    let source = "
        vec4 read(sampler2D s, vec2 p) { return texture(s, p); }
        void mainImage(out vec4 o, vec2 p) { o = read(iChannel0, p / 5.); }";
    assert_snapshot!(check_transform(WGSL, "split_combined_samplers", &create_shadertoy(source)), @"
    texture2D iChannel0;
    sampler iChannel0_sampler;
    vec4 read(texture2D s, sampler s_sampler, vec2 p) {
        return texture(s, s_sampler, p);
    }
    void mainImage(out vec4 o, vec2 p) {
        o = read(iChannel0, iChannel0_sampler, p / 5.0);
    }
    ");
}

#[test]
fn gather_buffer_members_declares_a_struct() {
    let source = "void mainImage(out vec4 o, vec2 p) { o.x = iTime; }";
    assert_snapshot!(check_transform(WGSL, "gather_buffer_members", &create_shadertoy(source)), @"
    struct Inputs { vec3 iResolution; float iTime; }
    uniform Inputs inputs;
    void mainImage(out vec4 o, vec2 p) {
        o = vec4();
        o.x = inputs.iTime;
    }
    vec4 main(vec4 position) {
        vec4 color;
        mainImage(color, vec2(position.x, inputs.iResolution.y - position.y));
        return vec4(color.rgb, 1.0);
    }
    ");
}

#[test]
fn remove_unread_members_changes_no_other_item() {
    let project = create_shadertoy("void mainImage(out vec4 o, vec2 p) { o.x = iTime; }");
    assert_eq!(check_transform(HLSL, "remove_unread_members", &project), "");
}
