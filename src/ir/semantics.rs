//! The rule set for operations whose result differs between the source languages.

use serde::{Deserialize, Serialize};

/// Each variant defines every result that GLSL defines for an earlier one, so a merged module uses the maximum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Semantics {
    /// GLSL ES as WebGL implements it: a constant operation with an undefined result folds to zero.
    #[default]
    WebGl,
    /// Desktop and Vulkan GLSL: a constant operation folds to the IEEE 754 or two's complement result.
    DesktopGlsl,
    /// HLSL and ReShade FX. Constants fold as for `DesktopGlsl`. Out-of-bounds resource access, shift counts above 31
    /// and unsigned division by zero are defined too.
    Direct3d,
}

impl Semantics {
    pub fn is_webgl(self) -> bool {
        crate::LITE || self == Self::WebGl
    }
}
