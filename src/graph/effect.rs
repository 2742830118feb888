//! The textures, techniques and passes of a ReShade effect.

use serde::{Deserialize, Serialize};

use super::Annotation;
use crate::source::Dimension;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Effect {
    pub tab: u32,
    /// `BUFFER_WIDTH` and `BUFFER_HEIGHT`, which are constants in the outputs.
    pub size: [u32; 2],
    pub textures: Vec<EffectTexture>,
    pub techniques: Vec<Technique>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct EffectTexture {
    pub name: String,
    /// `COLOR` for the back buffer, `DEPTH` for the game's depth buffer, or empty for a texture that the effect owns.
    pub semantic: String,
    pub dimension: Dimension,
    pub size: [u32; 3],
    pub levels: u32,
    /// The WebGPU format name.
    pub format: String,
    /// The `source` annotation names an image file with the initial contents.
    pub annotations: Vec<Annotation>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Technique {
    pub name: String,
    pub annotations: Vec<Annotation>,
    pub passes: Vec<EffectPass>,
}

/// One draw or dispatch. String values are WebGPU's enum names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct EffectPass {
    pub name: String,
    /// Indices into `Translation::passes`: a vertex and a fragment shader, or one compute shader.
    pub shaders: Vec<u32>,
    /// Indices into `Effect::textures`. If empty, the pass renders to the back buffer.
    pub targets: Vec<u32>,
    pub clears_targets: bool,
    pub generates_mipmaps: bool,
    pub writes_srgb: bool,
    /// The first target's write mask. Red is bit 0.
    pub write_mask: u32,
    /// The first target's color and alpha blend states. Empty without blending.
    pub blend: Vec<Blend>,
    /// The write mask and blend states for each of `targets` after the first.
    pub other_target_states: Vec<TargetState>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stencil: Option<Stencil>,
    pub vertex_count: u32,
    pub topology: String,
    /// The workgroup count along each axis.
    pub dispatch: [u32; 3],
}

impl EffectPass {
    /// The write mask and the blend state of the render target at `index`.
    pub fn get_target_state(&self, index: usize) -> (u32, &[Blend]) {
        match index.checked_sub(1).and_then(|index| self.other_target_states.get(index)) {
            Some(state) => (state.write_mask, &state.blend),
            None => (self.write_mask, &self.blend),
        }
    }
}

/// How a pass writes one render target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct TargetState {
    /// Red is bit 0.
    pub write_mask: u32,
    /// The color and alpha blend states. Empty without blending.
    pub blend: Vec<Blend>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Blend {
    pub operation: String,
    pub src_factor: String,
    pub dst_factor: String,
}

/// The stencil is cleared to zero before the first pass of a technique that uses it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Stencil {
    pub compare: String,
    pub pass_op: String,
    pub fail_op: String,
    pub reference: u32,
    pub read_mask: u32,
    pub write_mask: u32,
}
