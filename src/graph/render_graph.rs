//! The description of how a project runs, independent of the source language and of the graphics API.
//!
//! A field that holds an index names the list of [`RenderGraph`] that it points into. String values are WebGPU's enum
//! names.

use serde::Serialize;

use super::{Blend, BoundResource, Parameter, SamplerSettings, Stencil, Uniform};
use crate::project::share::Mesh;
use crate::project::{Filter, PassKind, Source, Wrap};
use crate::source::{Dimension, Language, Stage};

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RenderGraph {
    /// In execution order.
    pub passes: Vec<RenderPass>,
    /// The results that a host can display. The first is the default.
    pub outputs: Vec<GraphOutput>,
    /// The index of the pass that computes audio. It belongs to no output, and runs once for each block of samples.
    pub sound_pass: Option<usize>,
    pub images: Vec<ImageResource>,
    pub buffers: Vec<BufferResource>,
    pub media: Vec<MediaResource>,
    /// The values that a user interface offers to change.
    pub parameters: Vec<Parameter>,
    /// For each tab of the project, its channels as they take effect.
    pub channels: Vec<[Option<ChannelBinding>; 4]>,
    /// For each tab, the name of the texture that reads each channel, or an empty string. The list is empty if the
    /// source language names the channels itself.
    pub channel_textures: Vec<[String; 4]>,
}

/// One draw or dispatch.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RenderPass {
    pub name: String,
    /// The kind and the tab of the last shader's `PassOutput`.
    pub kind: PassKind,
    pub tab: usize,
    /// In stage order. The host supplies a missing stage: see [`Geometry`].
    pub shaders: Vec<PassShader>,
    pub bindings: Vec<PassBinding>,
    pub command: Command,
    /// The mesh that the camera's matrices are computed for, unless the user selects another. `None` is a fixed quad.
    pub default_mesh: Option<Mesh>,
    /// The indices of a source and a destination image, which is overwritten before the pass runs.
    pub initial_copy: Option<[usize; 2]>,
    /// Whether the mipmaps of the images that the pass writes are generated after it.
    pub generates_mipmaps: bool,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PassShader {
    /// The index into `Translation::passes`.
    pub index: usize,
    pub stage: Stage,
    /// The id and the parameter name of each specialization constant.
    pub constants: Vec<(u32, String)>,
    /// Whether the override with id 0 is set to false. The pass then draws the bottom row first, which gives it the
    /// same derivatives as in WebGL.
    pub disables_flip: bool,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Command {
    Draw(Draw),
    /// Without `workgroup_counts`, there is one invocation for each texel of the first written image, or else for each
    /// element of the longest array in a storage buffer.
    Dispatch {
        workgroup_size: [u32; 3],
        workgroup_counts: Option<[u32; 3]>,
    },
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Draw {
    pub geometry: Geometry,
    pub topology: String,
    /// Whether front faces have clockwise winding.
    pub is_clockwise: bool,
    /// `None` if the draw has no flat varying.
    pub provoking_vertex: Option<ProvokingVertex>,
    /// Indexed by location.
    pub targets: Vec<Option<ColorTarget>>,
    pub clears_targets: bool,
    pub writes_srgb: bool,
    pub depth_stencil: Option<DepthStencilTarget>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Geometry {
    /// One triangle over each layer of the target, with the host's own vertex shader.
    Fullscreen,
    /// A quad over the target. The host's vertex shader passes each attribute to the varying at the same location.
    Quad(VertexLayout),
    /// The selected mesh. Without attributes, it has six vertices or the number that the user sets. If the pass has no
    /// fragment shader, the host shades the triangles by their slope.
    Mesh(VertexLayout),
    /// This number of vertices, without attributes.
    Vertices(u32),
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct VertexLayout {
    /// Each input of the first stage, with its contents.
    pub attributes: Vec<(super::Varying, Attribute)>,
    /// The language whose texture origin the shader expects.
    pub language: Language,
    /// Whether positions are mirrored, for a shader that outputs them unchanged in a clip space whose y points down.
    pub flips_y: bool,
}

/// The mesh data that is bound to a vertex shader input.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Attribute {
    Position,
    Normal,
    Tangent,
    Bitangent,
    Uv,
    Color,
    Constant([f32; 4]),
}

/// The vertex of a primitive that supplies its flat varyings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ProvokingVertex {
    First,
    Last,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ColorTarget {
    pub image: usize,
    /// Red is bit 0.
    pub write_mask: u32,
    /// The color and alpha blend states. Empty without blending.
    pub blend: Vec<Blend>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DepthStencilTarget {
    pub image: usize,
    pub clears: bool,
    /// With a stencil test, the depth test always passes. Otherwise it is "less or equal".
    pub stencil: Option<Stencil>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PassBinding {
    /// The name in the source.
    pub name: String,
    pub group: u32,
    pub binding: u32,
    pub stages: Vec<Stage>,
    pub resource: BindingResource,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum BindingResource {
    /// If two uniforms overlap, the later one applies.
    Uniforms {
        size: u32,
        uniforms: Vec<Uniform>,
    },
    StorageBuffer {
        buffer: usize,
        is_written: bool,
    },
    StorageTexture {
        image: usize,
        level: u32,
        is_read: bool,
        is_written: bool,
    },
    Texture(TextureView),
    /// `textures` has the indices in `RenderPass::bindings` of the textures that the sampler may be used with.
    Sampler {
        settings: SamplerSettings,
        is_comparison: bool,
        textures: Vec<usize>,
    },
}

/// How a binding reads a texture.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TextureView {
    pub source: TextureSource,
    pub dimension: Dimension,
    pub is_array: bool,
    /// `float`, `int`, `uint` or `depth`.
    pub sample_type: String,
    pub is_srgb: bool,
    /// Whether the result depends on interpolation between texels, so that it must be emulated on a device that cannot
    /// filter the format.
    pub needs_filtering: bool,
    /// Whether the mipmaps are generated before the read, if level 0 has changed.
    pub needs_mipmaps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum TextureSource {
    /// `is_previous_frame` is set for a double-buffered image that no earlier pass of the frame writes.
    Image {
        index: usize,
        is_previous_frame: bool,
    },
    Media(usize),
    /// One texel of (0, 0, 0, 1).
    Blank,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ChannelBinding {
    pub source: TextureSource,
    pub filter: Filter,
    pub wrap: Wrap,
    /// Whether the project leaves the channel unbound, and its source was inferred from its use.
    pub is_inferred: bool,
}

/// A file, a placeholder for one, or an input device.
#[derive(Clone, Debug, Serialize)]
pub struct MediaResource {
    /// The first use, for error messages, such as `iChannel0 of Image`.
    pub label: String,
    pub source: Source,
    pub vflip: bool,
}

/// A texture that the host creates.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImageResource {
    /// Empty if the source does not name it.
    pub name: String,
    pub format: String,
    pub dimension: Dimension,
    pub is_array: bool,
    pub size: ImageSize,
    /// The array layers, cubemap faces or volume slices.
    pub layer_count: u32,
    /// The host clamps this to the length of a full mip chain.
    pub level_count: u32,
    pub sample_count: u32,
    pub lifetime: ImageLifetime,
    pub initial_contents: InitialContents,
    pub is_storage: bool,
    /// Whether a pass reads or writes it as sRGB.
    pub has_srgb_view: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ImageSize {
    /// The size of the displayed image.
    Screen,
    Fixed([u32; 2]),
    /// The size of this media resource if it is a still image, and otherwise [`DEFAULT_IMAGE_SIZE`].
    Media(usize),
}

pub const DEFAULT_IMAGE_SIZE: [u32; 2] = [256; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ImageLifetime {
    /// The displayed image itself. The host may choose another 8-bit format.
    Screen,
    /// No pass reads what an earlier frame wrote.
    Frame,
    /// The contents last from frame to frame, and are initialized again after an edit or a resize.
    Persistent,
    /// Two textures, which are swapped after each pass that writes one. The contents last through edits and resizes.
    DoubleBuffered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum InitialContents {
    Zero,
    TestImage {
        is_bottom_first: bool,
    },
    TestDepth,
    FlatNormal,
    /// An identity color lookup table: a row of squares, one for each level of blue.
    IdentityLut,
    /// A 2D media resource, which is stretched unless `is_cropped`. An animated one is copied in each frame.
    Media {
        index: usize,
        filter: Filter,
        is_cropped: bool,
    },
}

/// A storage buffer, shared by all shaders that declare the same name and size.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BufferResource {
    pub declared: BoundResource,
    /// Its integer arrays start at zero, as counters and histograms require.
    pub has_atomics: bool,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GraphOutput {
    pub name: String,
    /// The indices of the passes that one frame runs, in order.
    pub passes: Vec<usize>,
    pub resource: OutputResource,
    /// The size that the shaders were translated for, if they depend on it.
    pub fixed_size: Option<[u32; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum OutputResource {
    Image { index: usize, is_bottom_first: bool },
    Buffer(usize),
}

impl RenderGraph {
    pub fn find_pass(&self, kind: PassKind) -> Option<usize> {
        self.passes.iter().position(|pass| pass.kind == kind)
    }

    /// Returns the index of the first pass that runs the shader at `index` of `Translation::passes`.
    pub fn find_shader_pass(&self, index: usize) -> Option<usize> {
        self.passes.iter().position(|pass| pass.shaders.iter().any(|shader| shader.index == index))
    }

    /// Returns the current value of the parameter `name`, unless that is its default.
    pub fn get_parameter_value(&self, name: &str) -> Option<&[f64]> {
        let parameter = self.parameters.iter().find(|parameter| parameter.name == name)?;
        (parameter.value != parameter.default).then_some(&parameter.value)
    }

    /// Returns the outputs that the user can choose between, which excludes the screen itself.
    pub fn iter_selectable_outputs(&self) -> impl Iterator<Item = &GraphOutput> {
        self.outputs.iter().filter(|output| match output.resource {
            OutputResource::Image { index, .. } => self.images[index].lifetime != ImageLifetime::Screen,
            OutputResource::Buffer(_) => true,
        })
    }
}

impl ChannelBinding {
    pub fn get_media<'a>(&self, graph: &'a RenderGraph) -> Option<&'a MediaResource> {
        if let TextureSource::Media(index) = self.source { Some(&graph.media[index]) } else { None }
    }
}

impl RenderPass {
    pub fn get_draw(&self) -> Option<&Draw> {
        if let Command::Draw(draw) = &self.command { Some(draw) } else { None }
    }

    pub fn iter_targets(&self) -> impl Iterator<Item = &ColorTarget> {
        self.get_draw().into_iter().flat_map(|draw| &draw.targets).flatten()
    }

    pub fn iter_written_storage_images(&self) -> impl Iterator<Item = usize> {
        self.bindings.iter().filter_map(|binding| match binding.resource {
            BindingResource::StorageTexture { image, is_written: true, .. } => Some(image),
            _ => None,
        })
    }

    /// Returns the indices of the color targets and of the written storage images.
    pub fn iter_written_images(&self) -> impl Iterator<Item = usize> {
        self.iter_targets().map(|target| target.image).chain(self.iter_written_storage_images())
    }

    pub fn iter_uniforms(&self) -> impl Iterator<Item = &Uniform> {
        self.bindings.iter().flat_map(|binding| match &binding.resource {
            BindingResource::Uniforms { uniforms, .. } => &uniforms[..],
            _ => &[],
        })
    }
}

impl Geometry {
    pub fn get_vertex_layout(&self) -> Option<&VertexLayout> {
        if let Self::Quad(layout) | Self::Mesh(layout) = self { Some(layout) } else { None }
    }
}

impl Draw {
    /// Creates a draw of a triangle list that replaces the covered texels of `targets`.
    pub fn new(geometry: Geometry, targets: Vec<Option<ColorTarget>>) -> Self {
        Self {
            geometry,
            topology: "triangle-list".into(),
            is_clockwise: false,
            provoking_vertex: None,
            targets,
            clears_targets: false,
            writes_srgb: false,
            depth_stencil: None,
        }
    }
}

impl ColorTarget {
    pub fn new(image: usize) -> Self {
        Self { image, write_mask: 0b1111, blend: Vec::new() }
    }
}

impl ImageResource {
    /// Creates a zeroed 2D image without mipmaps.
    pub fn new(format: &str, size: ImageSize, lifetime: ImageLifetime) -> Self {
        Self {
            name: String::new(),
            format: format.into(),
            dimension: Dimension::Flat,
            is_array: false,
            size,
            layer_count: 1,
            level_count: 1,
            sample_count: 1,
            lifetime,
            initial_contents: InitialContents::Zero,
            is_storage: false,
            has_srgb_view: false,
        }
    }
}

impl SamplerSettings {
    pub fn from_channel(filter: Filter, wrap: Wrap) -> Self {
        let get_filter_name = |is_linear| String::from(if is_linear { "linear" } else { "nearest" });
        Self {
            mag_filter: get_filter_name(filter != Filter::Nearest),
            min_filter: get_filter_name(filter != Filter::Nearest),
            mipmap_filter: get_filter_name(filter == Filter::Mipmap),
            address_modes: [if wrap == Wrap::Clamp { "clamp-to-edge" } else { "repeat" }; 3].map(String::from),
            lod_min_clamp: 0.0,
            // Without a mipmap filter, OpenGL samples level 0 regardless of the level that the shader requests.
            lod_max_clamp: if filter == Filter::Mipmap { 32.0 } else { 0.0 },
            max_anisotropy: 1,
        }
    }
}
