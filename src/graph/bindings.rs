//! The resources of a Shadertoy pass.

use serde::{Deserialize, Serialize};

use crate::source::Dimension;

/// The bindings of one pass, all in group 0. Binding 0 is always the 144-byte buffer of Shadertoy's inputs:
///
/// | Offset | Field | Offset | Field |
/// |---|---|---|---|
/// | 0 | `iResolution` (3 floats) | 56 | `iFrame` (int) |
/// | 12 | `iTime` | 60 | `iSampleRate` |
/// | 16 | `iMouse` | 64 | `iChannelTime` (4 floats) |
/// | 32 | `iDate` | 80 | `iChannelResolution` (4 times 3 floats, 16 bytes apart) |
/// | 48 | `iTimeDelta` | | |
/// | 52 | `iFrameRate` | | |
///
/// Cube A and Sound read one more int at 144: the face, or the index of the first sample.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Bindings {
    /// The user-declared uniforms, in one buffer at binding 1.
    pub uniforms: Vec<UniformBinding>,
    /// The size of that buffer in bytes, or 0 when there is none.
    pub uniforms_size: u32,
    /// Only the textures that the pass declares.
    pub textures: Vec<TextureBinding>,
    /// Whether the WGSL has the override with id 0. If false, the bottom row is first and derivatives match WebGL.
    pub has_flip_switch: bool,
}

/// One scalar or vector. Arrays, structs and matrices are flattened, with names such as `lights[1].color`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct UniformBinding {
    pub name: String,
    /// `float`, `int`, `uint` or `bool`, four bytes each.
    pub scalar: String,
    pub components: u32,
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct TextureBinding {
    pub name: String,
    /// The channel that it reads. A sampler that the shader declares itself reads channel 0, as on Shadertoy.
    pub channel: u32,
    pub dimension: Dimension,
    /// The texture's binding. Its sampler is at `binding + 1`.
    pub binding: u32,
    /// False if the shader only fetches its texels or queries its size.
    #[serde(rename = "isSampled")]
    pub is_sampled: bool,
}
