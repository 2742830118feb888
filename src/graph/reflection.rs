//! Reflection data for a vertex, fragment or compute shader. Offsets, sizes and strides are in bytes.

use serde::{Deserialize, Serialize};

use crate::source::{Dimension, Language, Stage};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Reflection {
    pub language: Language,
    pub stage: Stage,
    /// The entry function's name in the source. In every output it is `main`.
    pub entry: String,
    pub inputs: Vec<Varying>,
    pub outputs: Vec<Varying>,
    /// The resources that the generated code declares.
    pub resources: Vec<BoundResource>,
    pub constants: Vec<SpecialisationConstant>,
    /// `[1, 1, 1]` except in a compute shader.
    pub workgroup_size: [u32; 3],
    /// Whether most of the shader's products are `vector * matrix`, with columns as defined by `Member`. Such a shader
    /// expects transposed transform matrices.
    pub vector_first: bool,
    /// The source is written for Vulkan, so it expects a projection whose y points down in clip space.
    #[serde(default)]
    pub y_down: bool,
    #[serde(default)]
    pub uses_atomics: bool,
}

impl Reflection {
    /// The language whose clip space the shader expects. For HLSL with `[[vk::…]]` attributes that is Vulkan GLSL.
    pub fn get_clip_space_language(&self) -> Language {
        if self.y_down { Language::Vulkan } else { self.language }
    }
}

/// An attribute, a varying, a color target or a built-in value. Matrices and arrays are flattened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Varying {
    pub name: String,
    /// `float`, `int`, `uint`, `bool` or `double`.
    pub scalar: String,
    pub components: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// The WGSL name, or the HLSL name if WGSL has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub builtin: Option<String>,
    /// The semantic from an HLSL source, in uppercase and with its index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub semantic: Option<String>,
    /// `perspective`, `linear` or `flat`.
    pub interpolation: String,
    /// `centroid` or `sample`. Absent for the pixel's center.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampling: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum ResourceKind {
    UniformBuffer,
    /// A uniform buffer in WGSL and HLSL.
    PushConstants,
    StorageBuffer,
    Texture,
    StorageTexture,
    Sampler,
    ComparisonSampler,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct BoundResource {
    /// The name in the source. The sampler of a combined texture has the texture's name.
    pub name: String,
    pub kind: ResourceKind,
    /// The bind group in WGSL and SPIR-V. It is consistent across stages that are translated together.
    pub group: u32,
    pub binding: u32,
    /// The HLSL register, such as `t0` or `t0, space1`.
    pub register: String,
    /// False only for a write-only storage texture.
    pub is_read: bool,
    pub is_written: bool,
    /// A buffer's size, excluding any runtime-sized array.
    pub size: u32,
    /// The element stride of the runtime-sized array, or 0.
    pub stride: u32,
    pub members: Vec<Member>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub texture: Option<TextureShape>,
    /// The sampler state declared in the source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampler: Option<SamplerSettings>,
}

/// A scalar, vector or matrix in a buffer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Member {
    /// The access path, with `[]` for each array dimension, as in `lights[].color`.
    pub name: String,
    /// `float`, `int`, `uint` or `bool`, four bytes each, or `double`.
    pub scalar: String,
    /// The component count of a vector, or of each matrix column.
    pub components: u32,
    /// 1 except for a matrix. A column is the result of indexing: a GLSL column or an HLSL row.
    pub columns: u32,
    /// The offset when every array index is 0.
    pub offset: u32,
    /// The strides between consecutive columns and between consecutive components.
    pub column_stride: u32,
    pub component_stride: u32,
    /// One for each `[]`.
    pub arrays: Vec<Repeat>,
    /// The initializer's scalars, element by element and column by column. Empty without an initializer.
    pub default: Vec<f64>,
    pub annotations: Vec<Annotation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Repeat {
    /// 0 for a runtime-sized array.
    pub length: u32,
    pub stride: u32,
}

/// One `name = value` between `<` and `>`, such as ReShade's `ui_min`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Annotation {
    pub name: String,
    /// The value is either `text` or `numbers`. In a list of choices, each is terminated by NUL.
    pub text: String,
    pub numbers: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct TextureShape {
    /// A one-dimensional texture is `Flat`, with a height of one texel.
    pub dimension: Dimension,
    pub is_array: bool,
    pub is_multisampled: bool,
    /// `float`, `int`, `uint` or `depth`.
    pub sample_type: String,
    /// The WebGPU format name of a storage texture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    /// The index into `Effect::textures` of the texture to bind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect_texture: Option<u32>,
    /// Whether the texture is read as sRGB.
    pub is_srgb: bool,
    /// The mipmap level that a storage texture writes.
    pub level: u32,
}

/// Sampler state. String values are WebGPU's enum names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct SamplerSettings {
    /// `linear` or `nearest`.
    pub mag_filter: String,
    pub min_filter: String,
    pub mipmap_filter: String,
    /// For u, v and w: `clamp-to-edge`, `repeat` or `mirror-repeat`. The shader itself applies a border.
    pub address_modes: [String; 3],
    pub lod_min_clamp: f32,
    pub lod_max_clamp: f32,
    pub max_anisotropy: u16,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SpecialisationConstant {
    pub name: String,
    pub id: u32,
    pub scalar: String,
    pub default: f64,
}
