//! The images, storage buffers and meshes of a running graph.

use std::cell::OnceCell;
use std::rc::Rc;

use wgpu::{BufferUsages, CommandEncoder};

use super::blit::Blitter;
use super::effect_sources::MouseState;
use super::gpu::{Buffer, Gpu};
use super::image::{Image, ImageLayout};
use super::inputs::{Frame, Inputs};
use super::scene::Scene;
use super::{members, mesh};
use crate::graph::{
    BufferResource, Command, Geometry, ImageLifetime, InitialContents, Member, RenderGraph, RenderPass,
};
use crate::project::media;
use crate::project::share::{Mesh, PipelineView};

/// The default length of a runtime-sized array.
const DEFAULT_ELEMENT_COUNT: u32 = 1024;
/// Enough for a triangle or a quad that a shader generates from the vertex index.
const DEFAULT_VERTEX_COUNT: u32 = 6;
/// A storage buffer size that every device can bind.
pub const MAX_STORAGE_BUFFER_SIZE: u32 = 128 << 20;

/// The settings that `Resources` are created from. They are created again when any of these changes.
#[derive(PartialEq)]
pub struct ResourceSettings {
    pub size: [u32; 2],
    mesh: Option<Mesh>,
    pub workgroup_counts: Option<[u32; 3]>,
    vertex_count: Option<u32>,
    /// The user's values for each member of each storage buffer.
    pub buffer_values: Vec<Vec<Option<Vec<f64>>>>,
}

#[derive(Default)]
pub struct GeometryBuffers {
    pub vertices: Option<Buffer>,
    pub indices: Option<Buffer>,
    /// The number of indices, or without them of vertices.
    pub count: u32,
}

/// Each list has one entry for each of the graph's images, buffers or passes.
pub struct Resources {
    pub settings: ResourceSettings,
    /// The length of the runtime-sized arrays that the user has given no contents.
    pub element_count: u32,
    pub images: Vec<Rc<Image>>,
    pub buffers: Vec<Buffer>,
    pub geometry: Vec<GeometryBuffers>,
    pub blitter: Blitter,
    /// The mouse state in the last frame, and in the frame before it.
    pub mouse: MouseState,
    pub previous_mouse: MouseState,
    buffer_backups: Vec<OnceCell<Buffer>>,
    is_initialized: bool,
    /// Whether the backups hold the state at the start of the last frame.
    has_backup: bool,
}

impl ResourceSettings {
    pub fn new(graph: &RenderGraph, size: [u32; 2], inputs: &Inputs) -> Self {
        let list_user_values = |BufferResource { declared, .. }: &BufferResource| {
            declared
                .members
                .iter()
                .map(|it| inputs.uniforms.get(&declared.format_parameter_name(it)).cloned())
                .collect()
        };
        let PipelineView { mesh, groups, vertices, .. } = inputs.view;
        let buffer_values = graph.buffers.iter().map(list_user_values).collect();
        Self { size, mesh, workgroup_counts: groups, vertex_count: vertices, buffer_values }
    }

    pub fn select_mesh(&self, pass: &RenderPass) -> Mesh {
        pass.default_mesh.map_or(Mesh::Square, |default_mesh| self.mesh.unwrap_or(default_mesh))
    }

    /// Returns the length of a buffer's runtime-sized array that the user's values imply.
    fn get_user_array_length(&self, graph: &RenderGraph, buffer: usize) -> Option<u32> {
        let members = graph.buffers[buffer].declared.members.iter().zip(&self.buffer_values[buffer]);
        let arrays = members.filter(|(member, _)| member.is_runtime_sized());
        arrays.filter_map(|(member, values)| Some(values.as_ref()?.len().div_ceil(member.count_scalars()) as u32)).max()
    }

    /// Returns the length of the other runtime-sized arrays: one element for each invocation.
    fn compute_element_count(&self, graph: &RenderGraph) -> u32 {
        let count_invocations = |pass: &RenderPass| {
            let Command::Dispatch { workgroup_size, .. } = pass.command else { return None };
            let is_2d = workgroup_size[1] > 1 || pass.iter_written_storage_images().next().is_some();
            Some(match self.workgroup_counts {
                Some(counts) => {
                    counts.into_iter().chain(workgroup_size).fold(1, u32::saturating_mul).max(DEFAULT_ELEMENT_COUNT)
                }
                None if is_2d => self.size[0] * self.size[1],
                None => DEFAULT_ELEMENT_COUNT,
            })
        };
        let user_length = (0..graph.buffers.len()).filter_map(|buffer| self.get_user_array_length(graph, buffer)).max();
        (user_length.filter(|_| self.workgroup_counts.is_none()))
            .or(graph.passes.iter().filter_map(count_invocations).max())
            .unwrap_or(DEFAULT_ELEMENT_COUNT)
    }

    fn create_storage_buffer(&self, gpu: &Gpu, graph: &RenderGraph, index: usize, element_count: u32) -> Buffer {
        let BufferResource { declared, has_atomics } = &graph.buffers[index];
        let length = self.get_user_array_length(graph, index).unwrap_or(element_count).max(1);
        let length = length.min(MAX_STORAGE_BUFFER_SIZE.saturating_sub(declared.size) / declared.stride.max(1));
        let mut bytes = vec![0; (declared.size + length * declared.stride).max(4).next_multiple_of(4) as usize];
        for (member, user_values) in declared.members.iter().zip(&self.buffer_values[index]) {
            match user_values {
                Some(values) => members::write_values(&mut bytes, member, values),
                _ if member.columns > 1 => members::write_values(&mut bytes, member, &member.create_identity_matrix()),
                _ if member.arrays.is_empty() || *has_atomics && member.scalar != "float" => {}
                _ => members::write_with(&mut bytes, member, &|index| compute_initial_value(member, index)),
            }
        }
        gpu.create_initialized_buffer(BufferUsages::STORAGE | BufferUsages::COPY_SRC, &bytes)
    }

    fn create_geometry(&self, gpu: &Gpu, scene: &Scene, index: usize) -> GeometryBuffers {
        let (pass, mut buffers) = (&scene.graph.passes[index], GeometryBuffers::default());
        buffers.count = match pass.get_draw().map(|draw| &draw.geometry) {
            Some(Geometry::Mesh(layout) | Geometry::Quad(layout)) if !layout.attributes.is_empty() => {
                let vertices = mesh::generate_vertices(self.select_mesh(pass));
                buffers.vertices = Some(
                    gpu.create_initialized_buffer(BufferUsages::VERTEX, &mesh::encode_vertices(&vertices, layout)),
                );
                vertices.len() as u32
            }
            Some(Geometry::Mesh(_)) => self.vertex_count.unwrap_or(DEFAULT_VERTEX_COUNT),
            Some(Geometry::Quad(_)) => 6,
            Some(&Geometry::Vertices(count)) => count,
            Some(Geometry::Fullscreen) | None => 3,
        };
        if let Some(rotation) = scene.programs[index].borrow().descriptor.draw.as_ref().and_then(|draw| draw.rotation) {
            // The extra index keeps the buffer from being empty.
            let bytes: Vec<_> = rotation.build_indices(buffers.count).chain([0]).flat_map(u32::to_le_bytes).collect();
            buffers.indices = Some(gpu.create_initialized_buffer(BufferUsages::INDEX, &bytes));
            buffers.count = rotation.count_indices(buffers.count);
        }
        buffers
    }
}

/// Returns the initial scalar at `index` of a storage buffer array: scalars count up from 0, and float vectors are
/// random, from 0 to 1.
fn compute_initial_value(member: &Member, index: usize) -> f64 {
    match member.components {
        1 => index as f64,
        _ if member.scalar == "float" => media::hash_to_unit_float(index as u32 ^ member.offset << 24).into(),
        components => (index / components as usize) as f64,
    }
}

impl Resources {
    /// `find_image` returns the images that outlive these resources.
    pub fn new(
        gpu: &Gpu,
        scene: &Scene,
        settings: ResourceSettings,
        find_image: impl Fn(&ImageLayout) -> Option<Rc<Image>>,
    ) -> Self {
        let graph = &scene.graph;
        let element_count = settings.compute_element_count(graph);
        let get_image = |layout: &ImageLayout| {
            find_image(layout).unwrap_or_else(|| Rc::new(Image::new(gpu, layout.clone(), settings.size)))
        };
        Self {
            element_count,
            images: scene.image_layouts.iter().map(get_image).collect(),
            buffers: (0..graph.buffers.len())
                .map(|index| settings.create_storage_buffer(gpu, graph, index, element_count))
                .collect(),
            geometry: (0..graph.passes.len()).map(|index| settings.create_geometry(gpu, scene, index)).collect(),
            blitter: Blitter::default(),
            mouse: MouseState::default(),
            previous_mouse: MouseState::default(),
            buffer_backups: graph.buffers.iter().map(|_| OnceCell::new()).collect(),
            is_initialized: false,
            has_backup: false,
            settings,
        }
    }

    /// Writes the images' initial contents in the first frame, and the animated ones in every frame. While playback is
    /// paused, it then saves the persistent state, or restores it if `frame.repeat` is set.
    pub fn begin_frame(&mut self, gpu: &Gpu, scene: &Scene, encoder: &mut CommandEncoder, frame: &Frame) {
        let is_first_frame = !std::mem::replace(&mut self.is_initialized, true);
        let should_restore = std::mem::replace(&mut self.has_backup, !frame.live) && frame.repeat;
        for (index, image) in self.images.iter().enumerate() {
            let resource = &scene.graph.images[index];
            let needs_fill = match resource.initial_contents {
                InitialContents::Zero => false,
                InitialContents::Media { index, .. } => is_first_frame || !scene.media[index].borrow().is_static(),
                _ => is_first_frame,
            };
            if needs_fill && image.layout.is_renderable {
                self.blitter.fill(gpu, encoder, scene, resource.initial_contents, image.front());
                image.regenerate_mipmaps(gpu, encoder);
                image.invalidate_copies();
            }
            let mut written_images = scene.graph.passes.iter().flat_map(RenderPass::iter_written_images);
            if !frame.live && resource.lifetime == ImageLifetime::Persistent && written_images.any(|it| it == index) {
                image.save_or_restore(gpu, encoder, should_restore);
            }
        }
        let buffers = self.buffers.iter().zip(&self.buffer_backups).zip(&scene.graph.buffers);
        for ((buffer, backup), _) in buffers.filter(|(_, resource)| !frame.live && resource.declared.is_written) {
            let backup = backup.get_or_init(|| gpu.create_buffer(buffer.size() as u32, BufferUsages::COPY_SRC));
            let (source, destination) = if should_restore { (backup, buffer) } else { (buffer, backup) };
            encoder.copy_buffer_to_buffer(source, 0, destination, 0, None);
        }
    }
}
