//! Compiles a pass to a render or compute pipeline.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use wgpu::{BindGroupLayoutEntry, BindingType, BufferBindingType, SamplerBindingType, ShaderStages, TextureSampleType};

use super::gpu::{Buffer, Gpu, create_depth_state};
use super::image::CopyKind;
use super::provoking_vertex::PrimitiveRotation;
use super::resources::MAX_STORAGE_BUFFER_SIZE;
use super::scene::Scene;
use super::texture::get_view_dimension;
use super::{Error, mesh, webgpu_enums};
use crate::graph::{
    BindingResource, ColorTarget, Draw, Geometry, PassBinding, RenderPass, TextureSource, UniformValue,
};
use crate::source::Stage;

/// WebGPU's largest offset alignment for a uniform buffer.
const UNIFORM_ALIGNMENT: u32 = 256;

/// Everything that a program is compiled from. Passes with equal descriptors can use the same program.
#[derive(Clone, PartialEq)]
pub struct ProgramDescriptor {
    /// The WGSL of each stage, in order. A draw with only a fragment stage covers its target.
    pub stages: Vec<(Stage, Rc<str>)>,
    /// The stage, id and value of each override that is set.
    pub constants: Vec<(Stage, u32, f64)>,
    /// One for each of the pass's bindings.
    pub bindings: Vec<BindingLayout>,
    /// The maximum number of draws in one submission. They cannot share uniforms, so each has its own slot.
    pub slot_count: u32,
    pub draw: Option<DrawState>,
}

#[derive(Clone, PartialEq)]
pub struct BindingLayout {
    pub group: u32,
    pub entry: BindGroupLayoutEntry,
    /// For a uniform buffer: the byte size of one slot, and the stride between slots, which is 0 if all draws share one.
    pub uniform_size: u32,
    pub slot_stride: u32,
}

#[derive(Clone, PartialEq)]
pub struct DrawState {
    attributes: Vec<wgpu::VertexAttribute>,
    primitive: wgpu::PrimitiveState,
    pub rotation: Option<PrimitiveRotation>,
    pub targets: Vec<Option<wgpu::ColorTargetState>>,
    depth_stencil: Option<wgpu::DepthStencilState>,
}

pub enum Pipeline {
    Render(wgpu::RenderPipeline),
    Compute(wgpu::ComputePipeline),
}

pub struct Program {
    pub descriptor: ProgramDescriptor,
    pub pipeline: Pipeline,
    /// Indexed by bind group.
    pub layouts: Vec<wgpu::BindGroupLayout>,
    /// One for each binding, which is `None` unless it is a uniform buffer.
    pub uniform_buffers: Vec<Option<Buffer>>,
}

/// Returns the overrides of `pass`: the specialization constants that `user_values` sets, and the flip switch.
pub fn collect_constants(pass: &RenderPass, user_values: &FxHashMap<String, Vec<f64>>) -> Vec<(Stage, u32, f64)> {
    let mut constants = Vec::new();
    for shader in &pass.shaders {
        let values = shader.constants.iter().filter_map(|(id, name)| Some((*id, *user_values.get(name)?.first()?)));
        constants.extend(
            values.chain(shader.disables_flip.then_some((0, 0.0))).map(|(id, value)| (shader.stage, id, value)),
        );
    }
    constants
}

impl ProgramDescriptor {
    /// `wgsl` has the code of each of the pass's shaders.
    pub fn new(gpu: &Gpu, scene: &Scene, pass: &RenderPass, wgsl: &[Rc<str>]) -> Result<Self, Error> {
        let mut stages: Vec<_> = pass.shaders.iter().map(|shader| shader.stage).zip(wgsl.iter().cloned()).collect();
        match pass.get_draw().map(|draw| &draw.geometry) {
            Some(Geometry::Quad(layout)) => {
                stages.insert(0, (Stage::Vertex, mesh::generate_quad_shader(layout).into()))
            }
            Some(Geometry::Mesh(_)) if stages.len() == 1 => stages.push((Stage::Fragment, mesh::SLOPE_SHADER.into())),
            _ => {}
        }
        let mut bindings = Vec::new();
        for binding in &pass.bindings {
            bindings.push(BindingLayout::new(gpu, scene, binding, &bindings)?);
        }
        Ok(Self {
            stages,
            constants: collect_constants(pass, &FxHashMap::default()),
            bindings,
            slot_count: pass.iter_targets().next().map_or(1, |target| scene.graph.images[target.image].layer_count),
            draw: pass.get_draw().map(|draw| DrawState::new(gpu, scene, draw)).transpose()?,
        })
    }
}

impl BindingLayout {
    /// `earlier` has the layouts of the pass's preceding bindings.
    fn new(gpu: &Gpu, scene: &Scene, binding: &PassBinding, earlier: &[Self]) -> Result<Self, Error> {
        let create_buffer_type = |ty, size: u64, max_size: u64| match size <= max_size {
            true => Ok(BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }),
            false => Err(Error(format!(
                "The buffer {} has {size} bytes, but at most {max_size} can be bound.",
                binding.name
            ))),
        };
        let (mut uniform_size, mut slot_stride) = (0, 0);
        let ty = match binding.resource {
            BindingResource::Uniforms { size, ref uniforms } => {
                let max_size = gpu.device.limits().max_uniform_buffer_binding_size;
                let ty = create_buffer_type(BufferBindingType::Uniform, size.into(), max_size)?;
                uniform_size = size.max(16).next_multiple_of(16);
                if uniforms.iter().any(|uniform| uniform.value == UniformValue::DrawParameters) {
                    slot_stride = size.next_multiple_of(UNIFORM_ALIGNMENT);
                }
                ty
            }
            BindingResource::StorageBuffer { buffer, is_written } => {
                let declared = &scene.graph.buffers[buffer].declared;
                let size = u64::from(declared.size) + u64::from(declared.stride);
                create_buffer_type(
                    BufferBindingType::Storage { read_only: !is_written },
                    size,
                    MAX_STORAGE_BUFFER_SIZE.into(),
                )?
            }
            BindingResource::StorageTexture { image, is_read, is_written, .. } => {
                let access = match (is_read, is_written) {
                    (true, true) => wgpu::StorageTextureAccess::ReadWrite,
                    (_, false) => wgpu::StorageTextureAccess::ReadOnly,
                    (false, true) => wgpu::StorageTextureAccess::WriteOnly,
                };
                let layout = &scene.image_layouts[image];
                let view_dimension = get_view_dimension(layout.resource.dimension, layout.resource.is_array);
                BindingType::StorageTexture { access, format: layout.format, view_dimension }
            }
            BindingResource::Texture(ref view) => {
                let image = if let TextureSource::Image { index, .. } = view.source {
                    Some(&scene.image_layouts[index])
                } else {
                    None
                };
                let filterable =
                    image.is_none_or(|it| it.is_filterable || it.find_required_copy(view) == Some(CopyKind::HalfFloat));
                let sample_type = match view.sample_type.as_str() {
                    "int" => TextureSampleType::Sint,
                    "uint" => TextureSampleType::Uint,
                    "depth" => TextureSampleType::Depth,
                    _ => TextureSampleType::Float { filterable },
                };
                let view_dimension = get_view_dimension(view.dimension, view.is_array);
                let multisampled = image.is_some_and(|image| image.resource.sample_count > 1);
                BindingType::Texture { sample_type, view_dimension, multisampled }
            }
            BindingResource::Sampler { is_comparison: true, .. } => {
                BindingType::Sampler(SamplerBindingType::Comparison)
            }
            BindingResource::Sampler { ref textures, .. } => {
                let is_filterable = |&index: &usize| {
                    matches!(
                        earlier[index].entry.ty,
                        BindingType::Texture { sample_type: TextureSampleType::Float { filterable: true }, .. }
                    )
                };
                let may_filter = textures.iter().any(is_filterable);
                BindingType::Sampler(if may_filter {
                    SamplerBindingType::Filtering
                } else {
                    SamplerBindingType::NonFiltering
                })
            }
        };
        let stages = binding.stages.iter().map(|stage| match stage {
            Stage::Vertex => ShaderStages::VERTEX,
            Stage::Fragment => ShaderStages::FRAGMENT,
            Stage::Compute => ShaderStages::COMPUTE,
        });
        let visibility = stages.fold(ShaderStages::NONE, ShaderStages::union);
        let entry = BindGroupLayoutEntry { binding: binding.binding, visibility, ty, count: None };
        Ok(Self { group: binding.group, entry, uniform_size, slot_stride })
    }
}

impl DrawState {
    fn new(gpu: &Gpu, scene: &Scene, draw: &Draw) -> Result<Self, Error> {
        let create_target_state = |target: &ColorTarget| {
            let blend = match &target.blend[..] {
                [color, alpha] => Some(wgpu::BlendState {
                    color: webgpu_enums::parse_blend(color)?,
                    alpha: webgpu_enums::parse_blend(alpha)?,
                }),
                _ => None,
            };
            let format = scene.image_layouts[target.image].get_view_format(draw.writes_srgb);
            Ok::<_, Error>(wgpu::ColorTargetState {
                format,
                blend,
                write_mask: wgpu::ColorWrites::from_bits_truncate(target.write_mask),
            })
        };
        let mut depth_stencil = None;
        if let Some(target) = &draw.depth_stencil {
            let compare =
                if target.stencil.is_some() { wgpu::CompareFunction::Always } else { wgpu::CompareFunction::LessEqual };
            let state = depth_stencil.insert(create_depth_state(scene.image_layouts[target.image].format, compare));
            state.stencil = target.stencil.as_ref().map(webgpu_enums::parse_stencil).transpose()?.unwrap_or_default();
        }
        let topology = webgpu_enums::parse_topology(&draw.topology)?;
        let rotation = draw.provoking_vertex.and_then(|vertex| PrimitiveRotation::new(gpu, vertex, topology));
        let targets = draw.targets.iter().map(|target| target.as_ref().map(create_target_state).transpose());
        Ok(Self {
            attributes: draw.geometry.get_vertex_layout().map_or(Vec::new(), mesh::list_vertex_attributes),
            primitive: wgpu::PrimitiveState {
                topology: rotation.map_or(topology, PrimitiveRotation::get_topology),
                front_face: if draw.is_clockwise { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
                ..Default::default()
            },
            rotation,
            targets: targets.collect::<Result<_, _>>()?,
            depth_stencil,
        })
    }
}

impl Program {
    pub fn new(gpu: &Gpu, descriptor: ProgramDescriptor) -> Self {
        let ProgramDescriptor { stages, constants, bindings, slot_count, draw } = &descriptor;
        let create_layout = |group| {
            let entries: Vec<_> = bindings.iter().filter(|it| it.group == group).map(|it| it.entry).collect();
            gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        };
        let layouts: Vec<_> =
            (0..bindings.iter().map(|it| it.group + 1).max().unwrap_or(0)).map(create_layout).collect();
        let layout = gpu.create_guarded_layout(&layouts);
        let modules: Vec<_> = stages.iter().map(|(_, wgsl)| gpu.create_guarded_module(wgsl)).collect();
        let ids: Vec<_> = constants.iter().map(|(_, id, _)| id.to_string()).collect();
        let list_constants = |(stage, _): &(Stage, _)| {
            Vec::from_iter(constants.iter().zip(&ids).filter(|(it, _)| it.0 == *stage).map(|(it, id)| (&id[..], it.2)))
        };
        let stage_constants: Vec<_> = stages.iter().map(list_constants).collect();
        let get_options = |index: usize| wgpu::PipelineCompilationOptions {
            constants: &stage_constants[index],
            ..Default::default()
        };

        let (entry_point, last) = (Some("main"), stages.len() - 1);
        let pipeline = match draw {
            Some(DrawState { attributes, primitive, targets, depth_stencil, .. }) => {
                let array_stride = mesh::ATTRIBUTE_SIZE * attributes.len() as u64;
                let buffers =
                    [Some(wgpu::VertexBufferLayout { array_stride, step_mode: Default::default(), attributes })];
                let buffers = if attributes.is_empty() { &[] } else { &buffers[..] };
                let vertex = match stages[0].0 {
                    Stage::Vertex => wgpu::VertexState {
                        module: &modules[0],
                        entry_point,
                        compilation_options: get_options(0),
                        buffers,
                    },
                    _ => gpu.get_fullscreen_vertex_state(),
                };
                let fragment = wgpu::FragmentState {
                    module: &modules[last],
                    entry_point,
                    compilation_options: get_options(last),
                    targets,
                };
                Pipeline::Render(gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                    label: None,
                    layout: Some(&layout),
                    vertex,
                    fragment: Some(fragment),
                    primitive: *primitive,
                    depth_stencil: depth_stencil.clone(),
                    multisample: Default::default(),
                    multiview_mask: None,
                    cache: None,
                }))
            }
            None => Pipeline::Compute(gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&layout),
                module: &modules[0],
                entry_point,
                compilation_options: get_options(0),
                cache: None,
            })),
        };
        let create_uniform_buffer = |binding: &BindingLayout| {
            let size = binding.uniform_size + binding.slot_stride * (slot_count - 1);
            (size > 0).then(|| gpu.create_buffer(size, wgpu::BufferUsages::UNIFORM))
        };
        let uniform_buffers = bindings.iter().map(create_uniform_buffer).collect();
        Self { descriptor, pipeline, layouts, uniform_buffers }
    }
}
