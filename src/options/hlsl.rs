//! Options for the HLSL output.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum ShaderModel {
    /// Direct3D 9.
    #[serde(rename = "3.0")]
    Three,
    /// Direct3D 10.
    #[serde(rename = "4.0")]
    Four,
    /// Output that FXC, DXC and glslang all accept.
    #[default]
    #[serde(rename = "5.0")]
    Five,
    /// HLSL 2021, for DXC and any 6.x profile.
    #[serde(rename = "6.0")]
    Six,
}

/// The attribute emitted on each loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum LoopHint {
    /// No attribute: the compiler decides.
    #[default]
    Auto,
    /// `[loop]`, wherever the compiler need not unroll.
    Loop,
    /// `[unroll]`, wherever the iteration count is constant.
    Unroll,
}

/// The attribute emitted on each `if`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum BranchHint {
    /// No attribute: the compiler decides.
    #[default]
    Auto,
    /// `[branch]`, wherever no derivative is taken inside.
    Branch,
    /// `[flatten]`, wherever it is safe to execute both branches.
    Flatten,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default, rename_all = "camelCase")]
pub struct HlslOptions {
    pub model: ShaderModel,
    /// Emits `register` on resources. Otherwise the compiler assigns registers; buffer offsets are unaffected.
    pub registers: bool,
    /// Emits `[[vk::binding]]` on resources, with the binding numbers of the SPIR-V output.
    pub vulkan_bindings: bool,
    /// Emits `#line` directives, which map a compiler's diagnostics to the source.
    pub line_directives: bool,
    pub loops: LoopHint,
    pub branches: BranchHint,
    /// Emits user-declared uniforms as `static const`, with the value from `constants` or else zero.
    pub uniforms_as_constants: bool,
    /// Each uniform named here becomes `static const`. Shadertoy's inputs may be named too.
    pub constants: Vec<UniformConstant>,
}

/// The value of one scalar or vector, named as in `Bindings::uniforms`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct UniformConstant {
    pub name: String,
    pub value: Vec<f64>,
}

impl Default for HlslOptions {
    fn default() -> Self {
        Self {
            model: ShaderModel::default(),
            registers: true,
            vulkan_bindings: false,
            line_directives: false,
            loops: LoopHint::default(),
            branches: BranchHint::default(),
            uniforms_as_constants: false,
            constants: Vec::new(),
        }
    }
}
