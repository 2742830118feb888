//! HLSL, and ReShade FX, which extends it.

mod buffers;
mod calls;
mod declarations;
mod effect;
mod generics;
mod keywords;
mod loop_counters;
mod matrices;
mod operators;
mod qualifiers;
mod sixteen_bit;
mod statics;
mod syntax;
#[cfg(test)]
mod tests;
mod textures;
mod tokens;
mod types;
mod version;

pub use effect::check_uniform_sources;
pub use effect::{emulate_samplers, find_emulated_sampler_params};
pub use generics::Generics;
pub use loop_counters::LoopCounters;

use super::rules::LanguageRules;

struct Hlsl;

pub const RULES: LanguageRules = LanguageRules {
    vocabulary: &Hlsl,
    syntax: &Hlsl,
    operators: &Hlsl,
    reserved_prefix: None,
    loop_body_has_own_scope: true,
    variables_shadow_structs: true,
    variables_shadow_builtins: false,
    has_default_arguments: true,
    ignores_resource_direction: true,
    globals_are_uniform: true,
    const_globals_are_uniform: true,
    has_lossy_conversions: true,
    has_literal_types: true,
    has_signature_interface: true,
    has_registers: true,
};

pub const RESHADE_RULES: LanguageRules =
    LanguageRules { const_globals_are_uniform: false, has_literal_types: false, ..RULES };
