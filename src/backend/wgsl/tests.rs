//! Tests of WGSL's own transforms. Each snapshot holds the items that the transform changed.

use insta::assert_snapshot;

use crate::testing::*;

#[test]
fn guard_resource_accesses_checks_the_length() {
    let source = "
        RWStructuredBuffer<float> data;
        [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) { data[100 * i] = data[110 * i] + 1; }";
    assert_snapshot!(check_transform(WGSL, "guard_resource_accesses", &create_file("test.compute", source)), @"
    void main(uint i) {
        uint index = 100u * i;
        if (index < arrayLength(data)) {
            data[index] = load_data(110u * i) + 1.0;
        }
    }
    float load_data(uint index) {
        if (index < arrayLength(data)) {
            return data[index];
        }
        return 0.0;
    }
    // Hazards: {IndexOutOfBounds} before, {} after
    ");
}

#[test]
fn add_texture_barriers_precedes_buffer_barriers() {
    let source = "
        layout(binding = 0, r32f) uniform image2D image;
        void main() {
            ivec2 p = ivec2(gl_LocalInvocationID);
            imageStore(image, p, vec4(p.x));
            memoryBarrierImage();
            barrier();
            imageStore(image, p + ivec2(0, 1), imageLoad(image, ivec2(3 - p.x, 0)));
        }";
    assert_snapshot!(check_transform(WGSL, "add_texture_barriers", &create_compute(source)), @"
    void main(uvec3 local_invocation_id) {
        ivec2 p = ivec2(local_invocation_id.xy);
        if (all(uvec2(p) < textureSize(image))) {
            textureStore(image, p, vec4(float(p.x)));
        }
        textureBarrier();
        bufferBarrier();
        barrier();
        ivec2 texel = p + ivec2(0, 1);
        if (all(uvec2(texel) < textureSize(image))) {
            textureStore(image, texel, load_image(ivec2(3 - p.x, 0)));
        }
    }
    ");
}

#[test]
fn widen_depth_texture_reads_builds_a_vector() {
    let source = "
        Texture2D<float> depth; SamplerState plain; SamplerComparisonState compare;
        float4 main(float4 v : TEXCOORD0) : SV_Target {
            return depth.SampleLevel(plain, v.zy, 1) + depth.SampleCmpLevelZero(compare, v.zy, 0.3);
        }";
    assert_snapshot!(check_transform(WGSL, "widen_depth_texture_reads", &create_file("test.hlsl", source)), @"
    vec4 main(vec4 v) {
        return vec4(vec4(textureLod(depth, plain, v.zy, 1), 0.0, 0.0, 1.0).x + textureCompareLevel(depth, compare, v.zy, 0.3));
    }
    ");
}

#[test]
fn lower_compare_exchanges_retries() {
    let source = "
        layout(binding = 0) buffer Block { uint lock, seen[4]; };
        void main() { uint i = gl_LocalInvocationIndex, old = atomicCompSwap(lock, i, 2u); seen[i] = old; }";
    assert_snapshot!(check_transform(WGSL, "lower_compare_exchanges", &create_compute(source)), @"
    void main(uint local_invocation_index) {
        uint i = local_invocation_index;
        uint expected = i;
        uint old;
        for (;;) {
            Attempt attempt = atomicCompareExchange(block.lock, expected, 2u);
            old = attempt.old_value;
            if (attempt.exchanged || (attempt.old_value != expected)) {
                break;
            }
        }
        block.seen[i] = old;
    }
    ");
}

#[test]
fn lower_unsupported_operators_matches_operand_types() {
    let source = "
        void main() { mat2 m = mat2(v.xy, v.zw) / 2.; color.xy = max(m[0], 0.); color.z++; color.w = (ivec2(v.xw) & 7).x << int(v.z); }";
    assert_snapshot!(check_transform(WGSL, "lower_unsupported_operators", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        mat2 m = mat2(input.v.xy, input.v.zw) * (1.0 / 2.0);
        output.color.xy = max(m[0], vec2(0.0));
        output.color.z += 1.0;
        output.color.w = float((ivec2(input.v.xw) & ivec2(7)).x << uint(int(input.v.z)));
        return output;
    }
    ");
}

#[test]
fn split_swizzle_stores_assigns_each_component() {
    let source = "void main() { color = v; color.yx = color.xy; color.zw *= v.x; }";
    assert_snapshot!(check_transform(WGSL, "split_swizzle_stores", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        output.color = input.v;
        vec2 color_yx = output.color.xy;
        output.color.y = color_yx.x;
        output.color.x = color_yx.y;
        output.color = vec4(output.color.xy, output.color.zw * input.v.x);
        return output;
    }
    ");
}

#[test]
fn legalize_loops_fits_the_loop_header() {
    let source = "
        void main() {
            for (int i = 0, j = 5; i < j; i++, j--) color.x += j;
            do { if (++color.y < v.x) continue; color.z++; } while (color.y < 4.);
        }";
    assert_snapshot!(check_transform(WGSL, "legalize_loops", &create_fragment(source)), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        int j = 5;
        for (int i = 0; i < j; j--) {
            output.color.x += float(j);
            i++;
        }
        for (;;) {
            output.color.y += 1.0;
            if (output.color.y < input.v.x) {
                continue;
            }
            output.color.z += 1.0;
        } while (!(!(output.color.y < 4.0)))
        return output;
    }
    ");
}

#[test]
fn copy_mutated_parameters_declares_a_local() {
    let source = "
        float f(float x, float y) { x *= y; return x; }
        void main() { color.x = f(v.x, v.y); }";
    assert_snapshot!(check_transform(WGSL, "copy_mutated_parameters", &create_fragment(source)), @"
    float f(float x_in, float y) {
        float x = x_in;
        x *= y;
        return x;
    }
    ");
}

#[test]
fn split_long_arrays_indexes_rows() {
    let elements = Vec::from_iter((0..2100).map(|index| index.to_string())).join(", ");
    let source =
        format!("const int data[2100] = int[]({elements}); void main() {{ color.x = data[400 * int(v.x) + 450]; }}");
    let changes = check_transform(WGSL, "split_long_arrays", &create_fragment(&source));
    assert_snapshot!(Vec::from_iter(changes.lines().filter(|line| line.len() < 200)).join("\n"), @"
    FragmentOutput main(FragmentInput input) {
        FragmentOutput output;
        output.color.x = float(data[((400 * int(input.v.x)) + 450) / 2000].values[((400 * int(input.v.x)) + 450) % 2000]);
        return output;
    }
    struct Row { int[2000] values; }
    ");
}
