//! The capabilities of the targets that naga writes.

use super::cost::check_cost;
use crate::backend::capabilities::features::*;
use crate::backend::capabilities::{Capabilities, Limit};
use crate::backend::wgsl::MISSING_FROM_SHARED_LOWERING;
use crate::options::Target;
use crate::source::limits::PORTS;

const SPIRV: Capabilities = Capabilities {
    name: "SPIR-V",
    missing_features: &[MISSING_FROM_SHARED_LOWERING],
    limits: &[&[
        Limit::InterfaceVariables(PORTS),
        Limit::ColorTargets(8),
        Limit::StructMembers(16_383),
        Limit::Parameters(255),
        // Reserves room for the inputs, outputs, samplers and buffers that are added later.
        Limit::GlobalVariables(65_535 - 4 * PORTS),
        // An instruction has at most 65,535 words.
        Limit::NameBytes(250_000),
        Limit::Custom(|module| check_cost(module, Target::Spirv)),
    ]],
};

const METAL: Capabilities = Capabilities {
    name: "Metal",
    missing_features: &[MISSING_FROM_SHARED_LOWERING, &[DOUBLES, FENCES]],
    limits: &[&[
        Limit::InterfaceVariables(PORTS),
        Limit::ColorTargets(8),
        Limit::Custom(|module| check_cost(module, Target::Metal)),
    ]],
};

const GLSL: Capabilities = Capabilities {
    name: "GLSL",
    missing_features: &[MISSING_FROM_SHARED_LOWERING],
    limits: &[&[
        Limit::InterfaceVariables(PORTS),
        Limit::ColorTargets(8),
        Limit::WorkgroupSize([1024, 1024, 64]),
        Limit::Custom(|module| check_cost(module, Target::Glsl)),
    ]],
};

/// Returns the capabilities of `Target::Spirv`, `Target::Metal` or `Target::Glsl`.
pub fn get_capabilities(target: Target) -> &'static Capabilities {
    match target {
        Target::Metal => &METAL,
        Target::Glsl => &GLSL,
        _ => &SPIRV,
    }
}
