//! Runs SPIR-V on plain Vulkan, to check translated code independently of Shaderglot's renderer.

mod pipeline;
mod resources;
mod vulkan;

use anyhow::Result;
pub use ash::vk::{Format, ImageViewType};
use shaderglot::project::{Filter, Wrap};
pub use vulkan::run_job;

#[derive(Clone)]
pub struct Image {
    pub size: [u32; 3],
    pub layers: u32,
    pub view_type: ImageViewType,
    pub format: Format,
    /// Starts at v = 0, one layer after another. For a multisampled image, four floats that fill every sample.
    pub texels: Vec<u8>,
    pub has_mipmaps: bool,
    pub is_multisampled: bool,
}

impl Image {
    pub fn new_2d([width, height]: [u32; 2], format: Format, texels: Vec<u8>) -> Self {
        let (size, view_type) = ([width, height, 1], ImageViewType::TYPE_2D);
        Self { size, layers: 1, view_type, format, texels, has_mipmaps: false, is_multisampled: false }
    }
}

#[derive(Clone)]
pub enum Resource {
    Uniform(Vec<u8>),
    Storage(Vec<u8>),
    Texture(Image),
    StorageTexture(Image),
    Sampler(Filter, Wrap),
    /// A texture with its sampler, at one binding.
    Combined(Image, Filter, Wrap),
    /// Returns 1 where the reference depth is less than the texel.
    ComparisonSampler,
}

#[derive(Clone)]
pub struct Binding {
    pub group: u32,
    pub binding: u32,
    pub resource: Resource,
}

pub enum Job<'a> {
    /// One triangle, with y up in clip space. The nth attribute is at location n.
    Draw {
        vertex: &'a [u32],
        fragment: &'a [u32],
        attributes: &'a [[[f32; 4]; 3]],
        targets: &'a [Image],
    },
    Dispatch {
        code: &'a [u32],
        groups: [u32; 3],
    },
}

pub struct JobOutput {
    /// The texels of each target, top row first.
    pub targets: Vec<Vec<u8>>,
    /// The final contents of each bound storage buffer or storage texture. Empty for other resources.
    pub contents: Vec<Vec<u8>>,
}

/// Returns a vertex shader whose triangle covers the target.
pub fn compile_fullscreen_vertex_shader() -> Result<Vec<u32>> {
    compile_wgsl(
        "@vertex fn main(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
            return vec4f(vec2f(vec2u(index / 2, index % 2)) * 4.0 - 1.0, 0.0, 1.0);
        }",
    )
}

/// Compiles with naga, with each override at its default.
pub fn compile_wgsl(wgsl: &str) -> Result<Vec<u32>> {
    let module = naga::front::wgsl::parse_str(wgsl)?;
    let info = naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::all()).validate(&module)?;
    let (module, info) = naga::back::pipeline_constants::process_overrides(&module, &info, None, &Default::default())?;
    Ok(naga::back::spv::write_vec(&module, &info, &Default::default(), None)?)
}
