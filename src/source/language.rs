//! Source languages, shader stages and texture dimensions.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// GLSL ES 3.00 with `mainImage`.
    Shadertoy,
    /// For OpenGL, OpenGL ES or WebGL: clip-space depth ranges from -1 to 1, and the window origin is bottom left.
    Glsl,
    /// GLSL for Vulkan: y points down in clip space.
    Vulkan,
    Hlsl,
    /// ReShade FX.
    Reshade,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Vertex,
    Fragment,
    Compute,
}

/// The compiler rules that an HLSL source follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum HlslVersion {
    /// FXC, which Unity uses by default. As `V2018`, but integer literals have 32 bits.
    #[serde(rename = "fxc")]
    Fxc,
    /// DXC with `-HV 2018`: `&&`, `||` and `?:` evaluate every operand.
    #[serde(rename = "2018")]
    V2018,
    /// DXC's default: `&&`, `||` and `?:` short-circuit.
    #[serde(rename = "2021")]
    V2021,
}

impl Language {
    pub fn name(self) -> &'static str {
        match self {
            Self::Shadertoy | Self::Glsl | Self::Vulkan => "GLSL",
            Self::Hlsl => "HLSL",
            Self::Reshade => "ReShade FX",
        }
    }

    /// Whether the language uses HLSL syntax. ReShade FX extends HLSL with top-level declarations.
    pub fn is_like_hlsl(self) -> bool {
        matches!(self, Self::Hlsl | Self::Reshade)
    }
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::Fragment => "fragment",
            Self::Compute => "compute",
        }
    }
}

/// The dimensionality of a texture, which determines its sampler type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum Dimension {
    Flat,
    Cube,
    Volume,
}

/// Whether `code` is unambiguously Shadertoy GLSL. This fast path avoids a second parse for nearly all such shaders.
pub fn is_plainly_shadertoy(code: &str) -> bool {
    let contains = |needle: &str| memchr::memmem::find(code.as_bytes(), needle.as_bytes()).is_some();
    contains("mainImage") && !["SV_", "main(", "main (", "PixelShader"].into_iter().any(contains)
}
