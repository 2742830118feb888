//! Subgroup operations. Each workgroup has four invocations, which is the smallest subgroup that a device may have.

use shaderglot::{DiagnosticCode, translate};

use crate::standalone::{assert_computes, create_results_buffer};
use crate::*;

const WAVE_SHADER: &str = "RWStructuredBuffer<float> Results;
    uint sum_lanes() { return WaveActiveSum(WaveGetLaneIndex()); }
    [numthreads(4, 1, 1)] void main() {
        uint lane = WaveGetLaneIndex();
        float x = lane + 1;
        bool2 is_equal = WaveActiveAllEqual(float2(3, x));
        float values[] = {
            sum_lanes(), WaveActiveProduct(x), WaveActiveMin(x), WaveActiveMax(x), WavePrefixSum(x), WavePrefixProduct(x),
            WaveActiveBitOr(1u << lane), WaveActiveBitAnd(lane + 4), WaveActiveBitXor(lane + 1), WaveActiveBallot(lane != 1).x,
            WaveActiveCountBits(lane > 0), WavePrefixCountBits(lane > 0), WaveReadLaneFirst(x), WaveReadLaneAt(x, 2),
            WaveActiveAllTrue(lane > 0), WaveActiveAnyTrue(lane > 2), is_equal.x, is_equal.y, WaveIsFirstLane(),
            WaveGetLaneCount() >= 4, QuadReadAcrossX(x), QuadReadAcrossY(x), QuadReadAcrossDiagonal(x), QuadReadLaneAt(x, 1)
        };
        if (lane == 3) for (int i = 0; i < 24; i++) Results[i] = values[i];
    }";

#[test]
fn wave_intrinsics_combine_the_lanes() {
    let expected =
        [6, 24, 1, 4, 6, 6, 15, 4, 4, 13, 3, 2, 1, 3, 0, 1, 1, 0, 0, 1, 3, 2, 1, 2].map(|it: u8| f32::from(it));
    assert_computes(ShaderModel::Five, WAVE_SHADER, &[create_results_buffer()], &expected);
}

#[test]
fn glsl_subgroup_functions_see_only_the_active_lanes() {
    let code = "layout(local_size_x = 4) in; layout(std430, binding = 0) buffer Results { float r[]; };
        void main() {
            uint lane = gl_SubgroupInvocationID;
            int x = int(lane) + 1;
            int odd_sum = (lane & 1u) == 1u ? subgroupAdd(x) : 0;
            bool is_elected = lane > 1u && subgroupElect();
            uvec4 ballot = subgroupBallot(lane != 0u);
            float values[] = float[](
                odd_sum, subgroupAny(is_elected && lane == 2u) ? 1 : 0, subgroupInclusiveAdd(x), subgroupOr(-x),
                subgroupShuffleXor(x, 1u), subgroupBroadcast(x, 1), subgroupAllEqual(ivec2(1, x)) ? 1 : 0,
                subgroupBallotBitCount(ballot), subgroupBallotExclusiveBitCount(ballot), subgroupInverseBallot(ballot) ? 1 : 0);
            if (lane == 3u) for (int i = 0; i < 10; i++) r[i] = values[i];
        }";
    assert_computes(
        ShaderModel::Five,
        code,
        &[create_results_buffer()],
        &[6.0, 1.0, 10.0, -1.0, 3.0, 2.0, 0.0, 3.0, 2.0, 1.0],
    );
}

#[test]
fn only_the_targets_without_subgroups_report_an_error() {
    let targets = vec![Target::Wgsl, Target::Hlsl, Target::Spirv, Target::Metal, Target::Glsl, Target::Python];
    for (model, expected) in [
        (ShaderModel::Six, vec![Target::Python, Target::Wgsl]),
        (ShaderModel::Four, vec![Target::Python, Target::Hlsl, Target::Wgsl]),
    ] {
        let translation = translate(
            &WAVE_SHADER.replace("(4, 1, 1)", "(8, 8, 1)"),
            &Options { targets: targets.clone(), ..create_options(model) },
        );
        let diagnostics = translation.diagnostics.iter().map(|it| (it.target, it.line, it.code));
        let expected = expected.into_iter().map(|target| (Some(target), 2, DiagnosticCode::UnsupportedByTarget));
        assert_eq!(Vec::from_iter(diagnostics), Vec::from_iter(expected));
    }
}
