//! The capabilities of core WGSL.

use crate::backend::capabilities::features::*;
use crate::backend::capabilities::{Capabilities, Limit};
use crate::ir::analysis::uniformity::{Uniformity, UniformityRules};
use crate::ir::*;
use crate::source::limits::PORTS;

pub const CAPABILITIES: Capabilities = Capabilities {
    name: "WGSL",
    missing_features: &[
        &[DOUBLES, POINT_SIZES, MULTIVIEW, EARLY_DEPTH_TEST, DEVICE_FENCES, SUBGROUP_OPERATIONS, NON_UNIFORM_BARRIERS],
        MISSING_FROM_SHARED_LOWERING,
    ],
    limits: &[&[
        Limit::InterfaceVariables(PORTS),
        Limit::ColorTargets(8),
        Limit::Parameters(255),
        // The remaining limits are Tint's.
        Limit::StructMembers(16_383),
        Limit::ArrayLength(65_535),
        Limit::StatementDepth(127),
    ]],
};

/// The features that WGSL's transforms or naga's IR cannot represent, so that SPIR-V, Metal and GLSL lack them too.
pub const MISSING_FROM_SHARED_LOWERING: &[Feature] = &[
    LAYERED_RENDERING,
    WIDE_DOUBLE_VARYINGS,
    VERTEX_STAGE_STORES,
    VERTEX_STAGE_SUBGROUP_OPERATIONS,
    IMAGE_ATOMICS,
    INTEGER_TEXTURE_SAMPLES,
    DEPTH_TEXTURE_GRADIENTS,
    MULTISAMPLED_ARRAYS,
    DUAL_SOURCE_MULTIPLE_TARGETS,
    DUAL_SOURCE_MIXED_TYPES,
];

const NON_UNIFORM_BARRIERS: Feature = Feature {
    description: "a barrier in non-uniform control flow: a condition or an earlier `return` depends on the invocation's \
        id, or on writable memory",
    find_use: |module| {
        module[module.entry].effects.has_memory_effects.then_some(())?;
        let uniformity = Uniformity::analyze(module, UNIFORMITY_RULES, Storage::is_mutable_global);
        let barrier = uniformity.find_divergent_barrier(module, &[Builtin::Barrier, Builtin::SharedFence])?;
        Some(module[barrier].span)
    },
};

/// The rules of the uniformity analysis in WGSL's specification.
const UNIFORMITY_RULES: UniformityRules = UniformityRules {
    classify_expr: |module, expr| match module[expr].kind {
        ExprKind::Builtin(Builtin::ArrayLength, _) => Some(false),
        ExprKind::Builtin(Builtin::Load, _) => {
            module.decode_texture_operation(expr)?.ty.has_any_flag(TextureFlags::WRITTEN).then_some(true)
        }
        ExprKind::Builtin(builtin, _) => builtin.is_atomic().then_some(true),
        _ => module[expr].ty.is_handle().then_some(false),
    },
    is_flow_sensitive: true,
    reconverges_after_continue: false,
    masks_returns: false,
};
