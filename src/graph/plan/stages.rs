//! Plans vertex, fragment and compute shaders. They come without a host program, so one is inferred from their
//! reflection: every dispatch runs first, and then one pair of a vertex and a fragment shader.

use super::names::{self, infer_attribute};
use super::parameters::{create_parameter, create_vector_member};
use super::{PlanInput, ShaderInterface, bindings};
use crate::graph::*;
use crate::project::share::Mesh;
use crate::project::{Channel, PassKind, Source, media};
use crate::source::{Dimension, Language, Stage};

pub(super) struct Shader<'a> {
    pub interface: ShaderInterface<'a>,
    pub reflection: &'a Reflection,
    /// For each member of each resource.
    pub uniform_values: Vec<Vec<UniformValue>>,
}

pub(super) struct Planner<'a> {
    pub input: &'a PlanInput<'a>,
    pub graph: RenderGraph,
    /// The indices of the storage images that shaders share by name.
    pub shared_images: Vec<usize>,
    /// The image index of each texture of the effect that is being planned.
    pub effect_images: Vec<usize>,
}

pub(super) fn iter_locations(varyings: &[Varying]) -> impl Iterator<Item = (u32, &Varying)> {
    varyings.iter().filter_map(|varying| Some((varying.location?, varying)))
}

impl<'a> Shader<'a> {
    fn new(interface: &ShaderInterface<'a>) -> Option<Self> {
        let reflection = interface.reflection?;
        let uniform_values = names::infer_uniform_values(reflection, interface.tab);
        Some(Self { interface: *interface, reflection, uniform_values })
    }

    /// Whether the shader has a matrix that transforms to clip space.
    fn has_projection(&self) -> bool {
        let mut values = self.uniform_values.iter().flatten();
        values.any(|value| matches!(value, UniformValue::Transform { transform, .. } if transform.to == CLIP_SPACE))
    }

    /// A shader without a projection matrix is assumed to draw a fullscreen quad.
    fn infer_mesh(&self) -> Mesh {
        let has_2d_position = iter_locations(&self.reflection.inputs)
            .any(|(_, input)| input.components == 2 && infer_attribute(input, false) == Attribute::Position);
        if self.has_projection() && !has_2d_position { Mesh::Torus } else { Mesh::Square }
    }

    fn provides_inputs_of(&self, fragment: &Self) -> bool {
        iter_locations(&fragment.reflection.inputs).all(|(location, input)| {
            iter_locations(&self.reflection.outputs).any(|(output_location, output)| {
                (output_location, &output.scalar, output.components) == (location, &input.scalar, input.components)
            })
        })
    }

    /// Returns the geometry of a draw whose first shader this is.
    fn plan_geometry(&self) -> Geometry {
        let is_fragment = self.reflection.stage == Stage::Fragment;
        let inputs = iter_locations(&self.reflection.inputs);
        let attributes = inputs.map(|(_, input)| (input.clone(), infer_attribute(input, is_fragment))).collect();
        let language = self.reflection.get_clip_space_language();
        let flips_y = language == Language::Vulkan && !self.has_projection() && !is_fragment;
        let layout = VertexLayout { attributes, language, flips_y };
        if is_fragment { Geometry::Quad(layout) } else { Geometry::Mesh(layout) }
    }

    pub fn find_provoking_vertex(&self) -> Option<ProvokingVertex> {
        let has_flat_output = self.reflection.stage == Stage::Vertex
            && iter_locations(&self.reflection.outputs).any(|(_, output)| output.interpolation == "flat");
        let is_opengl = self.reflection.language == Language::Glsl;
        has_flat_output.then_some(if is_opengl { ProvokingVertex::Last } else { ProvokingVertex::First })
    }
}

pub(super) fn plan_graph(input: &PlanInput) -> Result<RenderGraph, String> {
    let is_in_project = |shader: &&ShaderInterface| shader.tab < input.project.passes.len();
    let shaders: Vec<_> = input.shaders.iter().filter(is_in_project).filter_map(Shader::new).collect();
    let mut planner = Planner { input, graph: RenderGraph::default(), shared_images: vec![], effect_images: vec![] };
    (0..input.project.passes.len()).for_each(|tab| planner.add_channels(tab));
    for effect in input.effects {
        planner.add_effect(effect, &shaders)?;
    }

    let standalone: Vec<_> = shaders.iter().filter(|shader| shader.reflection.language != Language::Reshade).collect();
    let iter_stage =
        |stage| standalone.iter().copied().enumerate().filter(move |(_, shader)| shader.reflection.stage == stage);
    let first_pass = planner.graph.passes.len();
    for (_, shader) in iter_stage(Stage::Compute) {
        let workgroup_size = shader.reflection.workgroup_size;
        planner.add_pass(&[shader], Command::Dispatch { workgroup_size, workgroup_counts: None });
    }
    let dispatches: Vec<_> = (first_pass..planner.graph.passes.len()).collect();
    let mut paired_indices = Vec::new();
    for (index, fragment) in iter_stage(Stage::Fragment) {
        let candidates = iter_stage(Stage::Vertex).filter(|(_, vertex)| vertex.provides_inputs_of(fragment));
        let nearest = candidates.min_by_key(|(vertex_index, vertex)| {
            (vertex.interface.tab != fragment.interface.tab, *vertex_index > index, vertex_index.abs_diff(index))
        });
        paired_indices.extend(nearest.map(|(vertex_index, _)| vertex_index));
        let pair: Vec<_> = nearest.map(|(_, vertex)| vertex).into_iter().chain([fragment]).collect();
        planner.add_draw(&pair, &dispatches);
    }
    for (_, vertex) in iter_stage(Stage::Vertex).filter(|(index, _)| !paired_indices.contains(index)) {
        planner.add_draw(&[vertex], &dispatches);
    }
    planner.add_storage_outputs(first_pass, &dispatches);
    Ok(planner.graph)
}

impl Planner<'_> {
    /// Assigns the channels of `tab` to its textures.
    fn add_channels(&mut self, tab: usize) {
        let PlanInput { project, shaders, effects, .. } = self.input;
        let reflections: Vec<_> = shaders.iter().filter(|it| it.tab == tab).filter_map(|it| it.reflection).collect();
        let names = bindings::assign_channels(&reflections, effects.iter().find(|effect| effect.tab as usize == tab));
        let is_bottom_first = reflections.iter().all(|reflection| reflection.language == Language::Glsl);
        let channels = std::array::from_fn(|index| {
            let (name, bound) = (&names[index], &project.passes[tab].channels[index]);
            let is_named_after_channel = name.is_empty() || bindings::parse_channel_index(name).is_some();
            let mut resources = reflections.iter().flat_map(|reflection| &reflection.resources);
            let shape = resources.find(|texture| texture.name == *name).and_then(|texture| texture.texture.as_ref());
            let inferred = shape
                .filter(|_| is_named_after_channel && project.pasted)
                .map(|shape| media::inferred_channel(shape.dimension));
            let channel = bound.clone().or(inferred)?;
            if reflections.is_empty() || matches!(channel.source, Source::Pass { .. }) {
                return None;
            }
            let (filter, wrap) = project.resolve_sampler(tab, index).unwrap_or((channel.filter, channel.wrap));
            // `vflip` makes an image upright in OpenGL. In other APIs it is upright without the flip.
            let keeps_vflip =
                is_named_after_channel || is_bottom_first || channel.source.dimension() != Dimension::Flat;
            let channel = Channel { vflip: channel.vflip == keeps_vflip, ..channel };
            let media =
                self.graph.intern_media(&channel, format!("Channel {index} of {}", project.passes[tab].title()));
            Some(ChannelBinding { source: TextureSource::Media(media), filter, wrap, is_inferred: bound.is_none() })
        });
        self.graph.channels.push(channels);
        self.graph.channel_textures.push(names);
    }

    /// Adds a pass that runs `shaders`, which are in stage order, with its bindings and parameters.
    pub fn add_pass(&mut self, shaders: &[&Shader], command: Command) -> &mut RenderPass {
        let (first, last) = (shaders[0], shaders[shaders.len() - 1]);
        let has_host_vertex_shader = first.reflection.stage == Stage::Fragment;
        let create_pass_shader = |Shader { interface, reflection, .. }: &&Shader| PassShader {
            index: interface.index,
            stage: reflection.stage,
            constants: reflection.constants.iter().map(|constant| (constant.id, constant.name.clone())).collect(),
            disables_flip: has_host_vertex_shader && interface.bindings.has_flip_switch,
        };
        let pass = RenderPass {
            name: last.interface.name.into(),
            kind: PassKind::File,
            tab: last.interface.tab,
            shaders: shaders.iter().map(create_pass_shader).collect(),
            bindings: self.plan_bindings(shaders),
            command,
            default_mesh: (!has_host_vertex_shader).then(|| first.infer_mesh()),
            initial_copy: None,
            generates_mipmaps: false,
        };
        shaders.iter().for_each(|shader| self.add_parameters(shader));
        self.graph.passes.push_mut(pass)
    }

    fn add_parameters(&mut self, shader: &Shader) {
        let buffers = shader.reflection.resources.iter().zip(&shader.uniform_values);
        for (buffer, values) in buffers.filter(|(buffer, _)| buffer.kind != ResourceKind::StorageBuffer) {
            for (member, value) in buffer.members.iter().zip(values) {
                let is_hidden = member.columns > 1 || get_annotation_number(&member.annotations, "hidden") == Some(1.0);
                if let (UniformValue::Default(default), false) = (value, is_hidden) {
                    self.graph.add_parameter(create_parameter(buffer.format_parameter_name(member), member, default));
                }
            }
        }
        for constant in &shader.reflection.constants {
            let member = create_vector_member(&constant.scalar, 1, 0);
            self.graph.add_parameter(create_parameter(constant.name.clone(), &member, &[constant.default]));
        }
    }

    /// Adds a draw with a vertex shader, a fragment shader or both, and an output for each of its color targets.
    fn add_draw(&mut self, shaders: &[&Shader], dispatches: &[usize]) {
        let (first, last) = (shaders[0], shaders[shaders.len() - 1]);
        let fragment_outputs =
            if last.reflection.stage == Stage::Fragment { &last.reflection.outputs[..] } else { &[] };
        let mut colors: Vec<_> = iter_locations(fragment_outputs)
            .map(|(location, output)| (location as usize, &output.scalar[..], &output.name[..]))
            .collect();
        // The second color of dual-source blending has the location of the first.
        colors.dedup_by_key(|(location, ..)| *location);
        let is_unwritten = colors.is_empty() && last.reflection.stage == Stage::Fragment;
        colors.extend(colors.is_empty().then_some((0, "float", "")));

        let mut targets = Vec::new();
        for &(location, scalar, name) in &colors {
            let format = match scalar {
                "int" => "rgba16sint",
                "uint" => "rgba16uint",
                _ => "rgba8unorm",
            };
            let index = self.graph.add_image(ImageResource::new(format, ImageSize::Screen, ImageLifetime::Frame));
            let target = ColorTarget::new(index);
            targets.resize(targets.len().max(location + 1), None);
            targets[location] = Some(if is_unwritten { ColorTarget { write_mask: 0, ..target } } else { target });
            let is_bottom_first = first.reflection.stage == Stage::Fragment && first.interface.bindings.has_flip_switch;
            let shader_name = last.interface.name;
            self.graph.outputs.push(GraphOutput {
                name: if colors.len() > 1 { format!("{shader_name}: {name}") } else { shader_name.into() },
                passes: [dispatches, &[self.graph.passes.len()]].concat(),
                resource: OutputResource::Image { index, is_bottom_first },
                fixed_size: None,
            });
        }
        let image = self.graph.add_image(ImageResource::new("depth24plus", ImageSize::Screen, ImageLifetime::Frame));
        let draw = Draw {
            provoking_vertex: first.find_provoking_vertex(),
            clears_targets: true,
            depth_stencil: Some(DepthStencilTarget { image, clears: true, stencil: None }),
            ..Draw::new(first.plan_geometry(), targets)
        };
        self.add_pass(shaders, Command::Draw(draw));
    }

    /// Adds an output for each image, and then for each buffer, that the passes from `first_pass` on write.
    fn add_storage_outputs(&mut self, first_pass: usize, dispatches: &[usize]) {
        let mut outputs = Vec::<GraphOutput>::new();
        for (index, pass) in self.graph.passes.iter().enumerate().skip(first_pass) {
            let passes: Vec<_> = dispatches.iter().copied().chain(pass.get_draw().map(|_| index)).collect();
            let first_shader = self.input.shaders.iter().find(|shader| shader.index == pass.shaders[0].index);
            let is_bottom_first =
                first_shader.and_then(|it| it.reflection).is_some_and(|it| it.language == Language::Glsl);
            for PassBinding { name, resource, .. } in &pass.bindings {
                let resource = match *resource {
                    BindingResource::StorageBuffer { buffer, is_written: true } => OutputResource::Buffer(buffer),
                    BindingResource::StorageTexture { image, is_written: true, .. } => {
                        OutputResource::Image { index: image, is_bottom_first }
                    }
                    _ => continue,
                };
                if outputs.iter().all(|output| output.name != *name) {
                    outputs.push(GraphOutput {
                        name: name.clone(),
                        passes: passes.clone(),
                        resource,
                        fixed_size: None,
                    });
                }
            }
        }
        let (buffers, images): (Vec<_>, _) =
            outputs.into_iter().partition(|output| matches!(output.resource, OutputResource::Buffer(_)));
        self.graph.outputs.extend(images.into_iter().chain(buffers));
    }
}
