//! Plans a Shadertoy project: the buffers in tab order, then Cube A, Sound and Image.
//!
//! Shadertoy's player has no sampler objects: it sets the filter and the wrap mode on the texture itself. So a
//! channel's effective sampler can differ from the one that it declares.
//! - It sets a buffer's wrap mode while it loads each input, so the project's last input of that buffer decides.
//! - It sets the filter of a buffer or of Cube A before each draw, so the pass's last channel that reads it decides.
//! - The keyboard's texture is always nearest and clamped.

use std::borrow::Cow;

use super::parameters::{create_parameter, create_vector_member};
use super::{PlanInput, ShaderInterface};
use crate::graph::*;
use crate::project::{Channel, Filter, PassKind, Project, Source, Wrap, media};
use crate::source::{Dimension, Stage};

const CUBE_FACE_SIZE: [u32; 2] = [1024; 2];
/// About 1.5 seconds of audio, so that one draw of an expensive shader does not stall the GPU.
const SOUND_BLOCK_SIZE: [u32; 2] = [512, 128];
/// The byte size of binding 0: the fields that [`Bindings`] lists, and then the draw parameters.
const INPUT_BUFFER_SIZE: u32 = 160;

pub(super) fn plan_graph(input: &PlanInput) -> Result<RenderGraph, String> {
    let project = input.project;
    let mut shaders: Vec<_> = input.shaders.iter().filter(|shader| shader.kind != PassKind::File).collect();
    let is_translated = |tab| shaders.iter().any(|shader| shader.tab == tab);
    let is_pass = |tab: &usize| !matches!(project.passes[*tab].kind, PassKind::Common | PassKind::File);
    let matches_tab = |shader: &&ShaderInterface| {
        project.passes.get(shader.tab).is_some_and(|tab| [shader.kind, PassKind::File].contains(&tab.kind))
    };
    if !shaders.iter().all(matches_tab) || !(0..project.passes.len()).filter(is_pass).all(is_translated) {
        return Err("The translation does not have this project's passes.".into());
    }
    // The sort is stable, so buffers keep their tab order.
    let last_kinds = [PassKind::CubeA, PassKind::Sound, PassKind::Image];
    shaders.sort_by_key(|shader| last_kinds.iter().position(|kind| *kind == shader.kind));

    let mut graph = RenderGraph { channels: vec![[None; 4]; project.passes.len()], ..RenderGraph::default() };
    for shader in &shaders {
        for index in 0..4 {
            graph.channels[shader.tab][index] = plan_channel(&mut graph, project, shader, index)?;
        }
        let target = ColorTarget::new(intern_target(&mut graph, shader.kind));
        let disables_flip = shader.bindings.has_flip_switch;
        graph.passes.push(RenderPass {
            name: shader.kind.name().into(),
            kind: shader.kind,
            tab: shader.tab,
            shaders: vec![PassShader { index: shader.index, stage: Stage::Fragment, constants: vec![], disables_flip }],
            bindings: plan_bindings(&graph, shader.tab, shader.bindings),
            command: Command::Draw(Draw::new(Geometry::Fullscreen, vec![Some(target)])),
            default_mesh: None,
            initial_copy: None,
            generates_mipmaps: false,
        });
        for UniformBinding { name, scalar, components, offset } in &shader.bindings.uniforms {
            let member = create_vector_member(scalar, *components, *offset);
            graph.add_parameter(create_parameter(name.clone(), &member, &[]));
        }
    }
    graph.sound_pass = graph.find_pass(PassKind::Sound);
    let is_bottom_first = shaders.iter().any(|shader| shader.bindings.has_flip_switch);
    let resource = OutputResource::Image { index: intern_target(&mut graph, PassKind::Image), is_bottom_first };
    let passes = (0..graph.passes.len()).filter(|&index| Some(index) != graph.sound_pass).collect();
    graph.outputs.push(GraphOutput { name: PassKind::Image.name().into(), passes, resource, fixed_size: None });
    Ok(graph)
}

/// An instrumented copy of a pass, which reads the same textures. The host replaces its target.
pub struct ProbePass {
    /// The index of the original pass.
    pub index: usize,
    pub pass: RenderPass,
    pub is_bottom_first: bool,
}

impl RenderGraph {
    /// Plans the probe that has `bindings`. Returns `None` if the graph has no pass of `kind` that can be probed.
    pub fn plan_probe(&self, kind: PassKind, bindings: &Bindings) -> Option<ProbePass> {
        let index = self.find_pass(kind).filter(|_| kind != PassKind::File)?;
        let mut pass = self.passes[index].clone();
        pass.bindings = plan_bindings(self, pass.tab, bindings);
        pass.shaders[0].disables_flip = bindings.has_flip_switch;
        pass.command = Command::Draw(Draw { clears_targets: true, ..pass.get_draw()?.clone() });
        Some(ProbePass { index, pass, is_bottom_first: kind != PassKind::Image || bindings.has_flip_switch })
    }
}

/// Returns the index of the image that the pass of `kind` draws to. It is named after the pass.
fn intern_target(graph: &mut RenderGraph, kind: PassKind) -> usize {
    let buffer = ImageResource::new("rgba32float", ImageSize::Screen, ImageLifetime::DoubleBuffered);
    let image = match kind {
        PassKind::Image => ImageResource::new("rgba8unorm", ImageSize::Screen, ImageLifetime::Screen),
        PassKind::Sound => ImageResource::new("rgba32float", ImageSize::Fixed(SOUND_BLOCK_SIZE), ImageLifetime::Frame),
        PassKind::CubeA => ImageResource {
            dimension: Dimension::Cube,
            layer_count: 6,
            level_count: u32::MAX,
            ..ImageResource::new("rgba16float", ImageSize::Fixed(CUBE_FACE_SIZE), buffer.lifetime)
        },
        _ => ImageResource { level_count: u32::MAX, ..buffer },
    };
    let existing = graph.images.iter().position(|image| image.name == kind.name());
    existing.unwrap_or_else(|| graph.add_image(ImageResource { name: kind.name().into(), ..image }))
}

/// `graph` must hold the passes that run before `shader`. An unbound channel that pasted code declares is inferred.
fn plan_channel(
    graph: &mut RenderGraph,
    project: &Project,
    shader: &ShaderInterface,
    index: usize,
) -> Result<Option<ChannelBinding>, String> {
    let bound = project.passes[shader.tab].channels[index].as_ref();
    let declared = shader.bindings.textures.iter().find(|texture| texture.channel as usize == index);
    let inferred = declared.filter(|_| project.pasted).map(|texture| media::inferred_channel(texture.dimension));
    let Some(channel) = bound.or(inferred.as_ref()) else { return Ok(None) };
    let label = format!("iChannel{index} of {}", shader.kind.name());
    let source = match channel.source {
        Source::Pass { pass } if pass == PassKind::CubeA || PassKind::BUFFERS.contains(&pass) => TextureSource::Image {
            is_previous_frame: graph.find_pass(pass).is_none(),
            index: intern_target(graph, pass),
        },
        Source::Pass { pass } => return Err(format!("{label}: {} cannot be read.", pass.name())),
        _ => TextureSource::Media(graph.intern_media(channel, label)),
    };
    let (filter, wrap) = project.resolve_sampler(shader.tab, index).unwrap_or((channel.filter, channel.wrap));
    Ok(Some(ChannelBinding { source, filter, wrap, is_inferred: bound.is_none() }))
}

/// Returns the built-in inputs, in the layout that [`Bindings`] documents.
fn list_inputs(tab: usize) -> Vec<Uniform> {
    use UniformValue::*;
    let inputs = [
        ("iResolution", "float", 3, 0, TargetResolution),
        ("iTime", "float", 1, 12, Time),
        ("iMouse", "float", 4, 16, Mouse),
        ("iDate", "float", 4, 32, Date),
        ("iTimeDelta", "float", 1, 48, TimeDelta),
        ("iFrameRate", "float", 1, 52, FrameRate),
        ("iFrame", "int", 1, 56, Frame),
        ("iSampleRate", "float", 1, 60, SampleRate),
        ("iChannelTime", "float", 4, 64, ChannelTimes { tab }),
        ("iChannelResolution", "float", 3, 80, ChannelResolutions { tab }),
        ("", "int", 3, 144, DrawParameters),
    ];
    let create_uniform = |(name, scalar, components, offset, value): (&str, _, _, _, _)| {
        let arrays = Vec::from_iter((value == ChannelResolutions { tab }).then_some(Repeat { length: 4, stride: 16 }));
        let member = Member { name: name.into(), arrays, ..create_vector_member(scalar, components, offset) };
        Uniform { member, parameter_name: None, value }
    };
    inputs.into_iter().map(create_uniform).collect()
}

/// Binds the resources that `declared` lists to the channels of `tab`.
fn plan_bindings(graph: &RenderGraph, tab: usize, declared: &Bindings) -> Vec<PassBinding> {
    let create_binding = |name: &str, binding, resource| PassBinding {
        name: name.into(),
        group: 0,
        binding,
        stages: vec![Stage::Fragment],
        resource,
    };
    let inputs = BindingResource::Uniforms { size: INPUT_BUFFER_SIZE, uniforms: list_inputs(tab) };
    let mut bindings = vec![create_binding("inputs", 0, inputs)];
    if declared.uniforms_size > 0 {
        let uniforms = declared.uniforms.iter().map(|UniformBinding { name, scalar, components, offset }| Uniform {
            member: Member { name: name.clone(), ..create_vector_member(scalar, *components, *offset) },
            parameter_name: Some(name.clone()),
            value: UniformValue::Default(vec![0.0; *components as usize]),
        });
        let resource = BindingResource::Uniforms { size: declared.uniforms_size, uniforms: uniforms.collect() };
        bindings.push(create_binding("uniforms", 1, resource));
    }
    for texture in &declared.textures {
        let has_declared_dimension = |channel: &ChannelBinding| match channel.source {
            TextureSource::Image { index, .. } => graph.images[index].dimension == texture.dimension,
            TextureSource::Media(index) => graph.media[index].source.dimension() == texture.dimension,
            TextureSource::Blank => true,
        };
        let (source, filter, wrap) = graph.channels[tab][texture.channel as usize % 4]
            .filter(has_declared_dimension)
            .map_or((TextureSource::Blank, Filter::Nearest, Wrap::Clamp), |it| (it.source, it.filter, it.wrap));
        let view = TextureView {
            source,
            dimension: texture.dimension,
            is_array: false,
            sample_type: "float".into(),
            is_srgb: false,
            needs_filtering: filter == Filter::Mipmap || filter == Filter::Linear && texture.is_sampled,
            needs_mipmaps: filter == Filter::Mipmap,
        };
        let (settings, textures) = (SamplerSettings::from_channel(filter, wrap), vec![bindings.len()]);
        let sampler = BindingResource::Sampler { settings, is_comparison: false, textures };
        bindings.push(create_binding(&texture.name, texture.binding, BindingResource::Texture(view)));
        bindings.push(create_binding(&texture.name, texture.binding + 1, sampler));
    }
    bindings
}

fn find_last_reader<'a>(
    channels: impl DoubleEndedIterator<Item = &'a Option<Channel>>,
    source: &Source,
) -> Option<&'a Channel> {
    channels.flatten().rfind(|channel| channel.source == *source)
}

impl Project {
    /// The filter and the wrap mode in effect for channel `index` of the pass in `tab`, if that channel is bound.
    pub(crate) fn resolve_sampler(&self, tab: usize, index: usize) -> Option<(Filter, Wrap)> {
        let channels = &self.passes[tab].channels;
        let Channel { source, filter, wrap, .. } = channels.get(index)?.as_ref()?;
        Some(match source {
            Source::Keyboard => (Filter::Nearest, Wrap::Clamp),
            Source::Pass { pass: PassKind::CubeA } => (find_last_reader(channels.iter(), source)?.filter, *wrap),
            Source::Pass { .. } => (
                find_last_reader(channels.iter(), source)?.filter,
                find_last_reader(self.passes.iter().flat_map(|pass| &pass.channels), source)?.wrap,
            ),
            _ => (*filter, *wrap),
        })
    }

    /// The project with each channel's sampler replaced by the one in effect. It is copied only if one differs.
    pub(crate) fn resolve_samplers(&self) -> Cow<'_, Self> {
        let mut resolved = Cow::Borrowed(self);
        for (tab, pass) in self.passes.iter().enumerate() {
            for (index, channel) in pass.channels.iter().enumerate() {
                if let (Some(channel), Some((filter, wrap))) = (channel, self.resolve_sampler(tab, index))
                    && (filter, wrap) != (channel.filter, channel.wrap)
                {
                    resolved.to_mut().passes[tab].channels[index] = Some(Channel { filter, wrap, ..channel.clone() });
                }
            }
        }
        resolved
    }
}
