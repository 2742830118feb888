//! Assigns a resource to each binding that a shader's reflection lists.

use super::names::NormalizedName;
use super::stages::{Planner, Shader};
use crate::graph::*;
use crate::project::{Filter, Wrap, media};
use crate::source::{Dimension, Language};

/// The layer count of an array texture, and of a sampled volume that has no file.
const DEFAULT_LAYER_COUNT: u32 = 4;
const STORAGE_VOLUME_SIZE: u32 = 32;

/// Returns the index in a name such as `iChannel2` or `iChannel2_sampler`.
pub fn parse_channel_index(name: &str) -> Option<usize> {
    name.strip_prefix("iChannel")?.trim_end_matches("_sampler").parse().ok().filter(|index| *index < 4)
}

/// Returns the name of the texture that reads each channel of a tab, or an empty string. Textures that are not named
/// after a channel take the free channels in order.
pub fn assign_channels(reflections: &[&Reflection], effect: Option<&Effect>) -> [String; 4] {
    let names: Vec<&str> = match effect {
        Some(effect) => {
            let files = effect.textures.iter().filter(|it| find_annotation(&it.annotations, "source").is_some());
            ["COLOR"].into_iter().chain(files.map(|texture| &texture.name[..])).collect()
        }
        None => {
            let resources = reflections.iter().flat_map(|reflection| &reflection.resources);
            resources.filter(|it| it.texture.is_some() && it.is_read).map(|it| &it.name[..]).collect()
        }
    };
    let mut assigned = [""; 4];
    for (index, name) in names.iter().filter_map(|name| Some((parse_channel_index(name)?, name))) {
        assigned[index] = name;
    }
    for name in names {
        if let Some(free_index) = assigned.iter().position(|it| it.is_empty()).filter(|_| !assigned.contains(&name)) {
            assigned[free_index] = name;
        }
    }
    assigned.map(String::from)
}

fn list_uniforms(declared: &BoundResource, values: &[UniformValue]) -> Vec<Uniform> {
    let create_uniform = |(member, value): (&Member, &UniformValue)| Uniform {
        member: member.clone(),
        parameter_name: Some(declared.format_parameter_name(member)),
        value: value.clone(),
    };
    declared.members.iter().zip(values).map(create_uniform).collect()
}

/// Creates the image for a texture that a shader only samples, and to which no media resource can be bound directly.
fn create_sampled_image(shape: &TextureShape, initial_contents: InitialContents) -> ImageResource {
    let TextureShape { dimension, is_array, is_multisampled, .. } = *shape;
    let format = match shape.sample_type.as_str() {
        "int" => "rgba16sint",
        "uint" => "rgba8uint",
        "depth" => "depth32float",
        _ => "rgba8unorm",
    };
    let size = match initial_contents {
        InitialContents::Media { index, .. } => ImageSize::Media(index),
        _ => ImageSize::Fixed(DEFAULT_IMAGE_SIZE),
    };
    let layer_count = match (dimension, is_array) {
        (Dimension::Cube, true) => 12,
        (Dimension::Cube, false) => 6,
        (Dimension::Flat, false) => 1,
        _ => DEFAULT_LAYER_COUNT,
    };
    ImageResource {
        dimension,
        is_array,
        layer_count,
        level_count: if is_directly_bindable(shape) { u32::MAX } else { 1 },
        sample_count: if is_multisampled { 4 } else { 1 },
        initial_contents,
        ..ImageResource::new(format, size, ImageLifetime::Persistent)
    }
}

/// Whether a media resource's texture can be bound without conversion to a texture of another type.
fn is_directly_bindable(shape: &TextureShape) -> bool {
    shape.sample_type == "float" && !shape.is_array && !shape.is_multisampled
}

impl Planner<'_> {
    /// `shaders` are in stage order. Stages that declare the same group and binding share one entry.
    pub(super) fn plan_bindings(&mut self, shaders: &[&Shader]) -> Vec<PassBinding> {
        let mut bindings = Vec::<PassBinding>::new();
        // A texture may read a storage image of the same name, and a sampler's settings depend on its texture.
        let get_phase = |kind| match kind {
            ResourceKind::Texture => 1,
            ResourceKind::Sampler | ResourceKind::ComparisonSampler => 2,
            _ => 0,
        };
        for (phase, shader) in (0..3).flat_map(|phase| shaders.iter().map(move |shader| (phase, shader))) {
            let resources = shader.reflection.resources.iter().zip(&shader.uniform_values);
            for (declared, values) in resources.filter(|(declared, _)| get_phase(declared.kind) == phase) {
                let BoundResource { group, binding, size, is_written, .. } = *declared;
                if let Some(shared) = bindings.iter_mut().find(|it| (it.group, it.binding) == (group, binding)) {
                    shared.stages.push(shader.reflection.stage);
                    if let BindingResource::Uniforms { size: shared_size, uniforms } = &mut shared.resource {
                        *shared_size = size.max(*shared_size);
                        // The vertex shader's members stay last, so that its convention for the matrices applies.
                        *uniforms = [list_uniforms(declared, values), std::mem::take(uniforms)].concat();
                    }
                    continue;
                }
                let resource = match (declared.kind, &declared.texture) {
                    (ResourceKind::StorageTexture, Some(shape)) => self.bind_storage_texture(shader, declared, shape),
                    (_, Some(shape)) => BindingResource::Texture(self.bind_texture(shader, &declared.name, shape)),
                    (ResourceKind::Sampler | ResourceKind::ComparisonSampler, _) => {
                        self.bind_sampler(shader, declared, &bindings)
                    }
                    (ResourceKind::StorageBuffer, _) => {
                        BindingResource::StorageBuffer { buffer: self.intern_buffer(shader, declared), is_written }
                    }
                    _ => BindingResource::Uniforms { size, uniforms: list_uniforms(declared, values) },
                };
                let (name, stages) = (declared.name.clone(), vec![shader.reflection.stage]);
                bindings.push(PassBinding { name, group, binding, stages, resource });
            }
        }
        bindings
    }

    fn intern_buffer(&mut self, shader: &Shader, declared: &BoundResource) -> usize {
        let buffers = &mut self.graph.buffers;
        let is_same = |BufferResource { declared: other, .. }: &BufferResource| {
            (&other.name, other.size, other.stride) == (&declared.name, declared.size, declared.stride)
        };
        let index = buffers.iter().position(is_same).unwrap_or(buffers.len());
        if index == buffers.len() {
            buffers.push(BufferResource { declared: declared.clone(), has_atomics: false });
        }
        buffers[index].declared.is_written |= declared.is_written;
        buffers[index].has_atomics |= declared.is_written && shader.reflection.uses_atomics;
        index
    }

    pub(super) fn find_channel(&self, tab: usize, texture_name: &str) -> Option<ChannelBinding> {
        self.graph.channels[tab][self.graph.channel_textures[tab].iter().position(|name| name == texture_name)?]
    }

    /// Returns the index of the media resource in `channel`, if it has `dimension`.
    fn get_channel_media(&self, channel: Option<ChannelBinding>, dimension: Dimension) -> Option<usize> {
        let TextureSource::Media(index) = channel?.source else { return None };
        (self.graph.media[index].source.dimension() == dimension).then_some(index)
    }

    pub(super) fn get_channel_contents(
        &self,
        channel: Option<ChannelBinding>,
        is_cropped: bool,
    ) -> Option<InitialContents> {
        let index = self.get_channel_media(channel, Dimension::Flat)?;
        Some(InitialContents::Media { index, filter: channel?.filter, is_cropped })
    }

    fn infer_contents(&self, shader: &Shader, name: &str) -> InitialContents {
        match self.get_channel_contents(self.find_channel(shader.interface.tab, name), false) {
            Some(contents) => contents,
            None if NormalizedName::new(name).contains_any("normal bump") => InitialContents::FlatNormal,
            None => InitialContents::TestImage { is_bottom_first: shader.reflection.language == Language::Glsl },
        }
    }

    /// Returns the index of the effect's image, or of another shader's storage image with the same name.
    fn find_shared_image(&self, name: &str, shape: &TextureShape) -> Option<usize> {
        let is_same =
            |it: &ImageResource| (&it.name[..], it.dimension, it.is_array) == (name, shape.dimension, shape.is_array);
        match shape.effect_texture {
            Some(index) => self.effect_images.get(index as usize).copied(),
            None => self.shared_images.iter().copied().find(|&index| is_same(&self.graph.images[index])),
        }
    }

    fn bind_storage_texture(
        &mut self,
        shader: &Shader,
        declared: &BoundResource,
        shape: &TextureShape,
    ) -> BindingResource {
        let BoundResource { ref name, is_read, is_written, .. } = *declared;
        let format = shape.format.as_deref().unwrap_or_default();
        let shared = self.find_shared_image(name, shape).filter(|&index| self.graph.images[index].format == format);
        let image = shared.unwrap_or_else(|| {
            let has_channel = self.find_channel(shader.interface.tab, name).is_some();
            let needs_contents = is_read && (shape.sample_type == "float" || !is_written || has_channel);
            let (size, layer_count) = match shape.dimension {
                Dimension::Volume => (ImageSize::Fixed([STORAGE_VOLUME_SIZE; 2]), STORAGE_VOLUME_SIZE),
                _ => (ImageSize::Screen, if shape.is_array { DEFAULT_LAYER_COUNT } else { 1 }),
            };
            let image = ImageResource {
                name: name.clone(),
                dimension: shape.dimension,
                is_array: shape.is_array,
                layer_count,
                initial_contents: if needs_contents {
                    self.infer_contents(shader, name)
                } else {
                    InitialContents::Zero
                },
                ..ImageResource::new(format, size, ImageLifetime::Persistent)
            };
            *self.shared_images.push_mut(self.graph.add_image(image))
        });
        self.graph.images[image].is_storage = true;
        BindingResource::StorageTexture { image, level: shape.level, is_read, is_written }
    }

    fn find_texture_source(&mut self, shader: &Shader, name: &str, shape: &TextureShape) -> TextureSource {
        if let Some(index) = self.find_shared_image(name, shape) {
            self.graph.images[index].has_srgb_view |= shape.is_srgb;
            return TextureSource::Image { index, is_previous_frame: false };
        }
        if is_directly_bindable(shape) {
            if let Some(index) = self.get_channel_media(self.find_channel(shader.interface.tab, name), shape.dimension)
            {
                return TextureSource::Media(index);
            } else if parse_channel_index(name).is_some() {
                return TextureSource::Blank;
            } else if shape.dimension != Dimension::Flat || NormalizedName::new(name).contains_any("noise random") {
                let placeholder = media::inferred_channel(shape.dimension);
                return TextureSource::Media(self.graph.intern_media(&placeholder, format!("The texture {name}")));
            }
        }
        let image = create_sampled_image(shape, self.infer_contents(shader, name));
        let index = self.graph.add_image(ImageResource { name: name.into(), ..image });
        TextureSource::Image { index, is_previous_frame: false }
    }

    fn bind_texture(&mut self, shader: &Shader, name: &str, shape: &TextureShape) -> TextureView {
        let source = self.find_texture_source(shader, name, shape);
        let resources = shader.reflection.resources.iter();
        let sampler = resources.filter(|resource| resource.name == name).find_map(|resource| resource.sampler.as_ref());
        TextureView {
            source,
            dimension: shape.dimension,
            is_array: shape.is_array,
            sample_type: shape.sample_type.clone(),
            is_srgb: shape.is_srgb,
            needs_filtering: sampler.is_some_and(|it| it.mag_filter == "linear" || it.min_filter == "linear"),
            needs_mipmaps: matches!(source, TextureSource::Media(_)),
        }
    }

    /// A sampler without declared settings takes those of its texture's channel, unless its name specifies others.
    fn bind_sampler(&self, shader: &Shader, declared: &BoundResource, bindings: &[PassBinding]) -> BindingResource {
        let is_texture = |index: &usize| matches!(bindings[*index].resource, BindingResource::Texture(_));
        let textures = (0..bindings.len()).filter(is_texture);
        let paired = textures.clone().find(|&index| bindings[index].name == declared.name);
        let similar = textures.clone().find(|&index| declared.name.contains(&bindings[index].name));
        let texture_name = paired.or(similar).or(textures.clone().next()).map_or("", |index| &bindings[index].name);
        let tab = shader.interface.tab;
        let channel = parse_channel_index(&declared.name)
            .map_or_else(|| self.find_channel(tab, texture_name), |index| self.graph.channels[tab][index]);
        let (filter, wrap) = channel.map_or((Filter::Mipmap, Wrap::Repeat), |channel| (channel.filter, channel.wrap));
        let name = NormalizedName::new(&declared.name);
        let filter = if name.contains_any("point nearest") { Filter::Nearest } else { filter };
        let wrap = if name.contains_any("clamp") { Wrap::Clamp } else { wrap };
        BindingResource::Sampler {
            settings: declared.sampler.clone().unwrap_or_else(|| SamplerSettings::from_channel(filter, wrap)),
            is_comparison: declared.kind == ResourceKind::ComparisonSampler,
            textures: paired.map_or_else(|| textures.collect(), |index| vec![index]),
        }
    }
}
