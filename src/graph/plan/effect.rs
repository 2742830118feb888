//! Plans a ReShade effect: an output for each technique, which processes the first channel or a test image.

use super::names::NormalizedName;
use super::stages::{Planner, Shader, iter_locations};
use crate::graph::*;
use crate::project::{Channel, Source, media};
use crate::source::{Dimension, Stage};

impl Planner<'_> {
    pub(super) fn add_effect(&mut self, effect: &Effect, shaders: &[Shader]) -> Result<(), String> {
        let shaders: Vec<_> = shaders.iter().filter(|shader| shader.interface.tab == effect.tab as usize).collect();
        if shaders.is_empty() {
            return Ok(());
        }
        let size = effect.size.map(|extent| extent.max(1));
        let create_screen_image = |name: &str, format, initial_contents| ImageResource {
            name: name.into(),
            initial_contents,
            ..ImageResource::new(format, ImageSize::Fixed(size), ImageLifetime::Persistent)
        };
        let test_image = InitialContents::TestImage { is_bottom_first: false };
        let input = self.get_channel_contents(self.graph.channels[effect.tab as usize][0], true).unwrap_or(test_image);
        let original = self.graph.add_image(create_screen_image("COLOR", "rgba8unorm", input));
        let back_buffer = self.graph.add_image(create_screen_image("BackBuffer", "rgba8unorm", InitialContents::Zero));

        let add_texture = |(index, texture): (u32, &EffectTexture)| {
            let image = match texture.semantic.as_str() {
                "COLOR" => return back_buffer,
                "DEPTH" => create_screen_image(&texture.name, "r32float", InitialContents::TestDepth),
                _ => self.plan_effect_image(effect.tab, texture, find_storage_format(&shaders, index)),
            };
            self.graph.add_image(image)
        };
        self.effect_images = (0..).zip(&effect.textures).map(add_texture).collect();

        for technique in &effect.techniques {
            let (first_pass, mut stencil_images) = (self.graph.passes.len(), Vec::new());
            for (pass_index, pass) in technique.passes.iter().enumerate() {
                let find_shader =
                    |&index: &u32| shaders.iter().copied().find(|it| it.interface.index == index as usize);
                let stages =
                    pass.shaders.iter().map(find_shader).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty());
                let stages =
                    stages.ok_or_else(|| format!("A shader of the technique {} has no WGSL.", technique.name))?;
                let command = match stages[0].reflection {
                    &Reflection { stage: Stage::Compute, workgroup_size, .. } => {
                        Command::Dispatch { workgroup_size, workgroup_counts: Some(pass.dispatch) }
                    }
                    _ => Command::Draw(self.plan_effect_draw(pass, &stages, back_buffer, &mut stencil_images)),
                };
                let added = self.add_pass(&stages, command);
                added.initial_copy = (pass_index == 0).then_some([original, back_buffer]);
                added.generates_mipmaps = pass.generates_mipmaps;
            }
            let index = if technique.passes.is_empty() { original } else { back_buffer };
            self.graph.outputs.push(GraphOutput {
                name: technique.name.clone(),
                passes: (first_pass..self.graph.passes.len()).collect(),
                resource: OutputResource::Image { index, is_bottom_first: false },
                fixed_size: Some(size),
            });
        }
        Ok(())
    }

    fn plan_effect_image(&mut self, tab: u32, texture: &EffectTexture, storage_format: Option<&str>) -> ImageResource {
        let EffectTexture { dimension, size: [width, height, layer_count], levels, .. } = *texture;
        let has_source = find_annotation(&texture.annotations, "source").is_some();
        let size = ImageSize::Fixed([width.max(1), height.max(1)]);
        ImageResource {
            name: texture.name.clone(),
            dimension,
            layer_count: layer_count.max(1),
            level_count: levels.max(1),
            initial_contents: if has_source {
                self.plan_source_contents(tab, &texture.name)
            } else {
                InitialContents::Zero
            },
            is_storage: storage_format.is_some(),
            ..ImageResource::new(storage_format.unwrap_or(&texture.format), size, ImageLifetime::Persistent)
        }
    }

    /// Returns the contents of a texture with a `source` annotation: its file, its channel, or else a placeholder.
    fn plan_source_contents(&mut self, tab: u32, name: &str) -> InitialContents {
        let file = self.input.effect_files.iter().find(|file| file.tab == tab && file.texture_name == name);
        let channel = match (file, self.get_channel_contents(self.find_channel(tab as usize, name), false)) {
            (Some(file), _) => Channel { vflip: false, ..Channel::new(Source::Texture(file.media.clone())) },
            (None, Some(contents)) => return contents,
            _ if NormalizedName::new(name).contains_any("lut") => return InitialContents::IdentityLut,
            _ => media::inferred_channel(Dimension::Flat),
        };
        let index = self.graph.intern_media(&channel, format!("The source of the texture {name}"));
        InitialContents::Media { index, filter: channel.filter, is_cropped: false }
    }

    /// `stencil_images` holds the stencil buffers of the technique's earlier passes, one for each target size.
    fn plan_effect_draw(
        &mut self,
        pass: &EffectPass,
        stages: &[&Shader],
        back_buffer: usize,
        stencil_images: &mut Vec<usize>,
    ) -> Draw {
        let mut images: Vec<_> =
            pass.targets.iter().filter_map(|&index| self.effect_images.get(index as usize).copied()).collect();
        images.extend(images.is_empty().then_some(back_buffer));
        let depth_stencil = pass.stencil.clone().map(|stencil| {
            let size = self.graph.images[images[0]].size;
            let existing = stencil_images.iter().copied().find(|&image| self.graph.images[image].size == size);
            let new_image = ImageResource::new("depth24plus-stencil8", size, ImageLifetime::Frame);
            let image = existing.unwrap_or_else(|| *stencil_images.push_mut(self.graph.add_image(new_image)));
            DepthStencilTarget { image, clears: existing.is_none(), stencil: Some(stencil) }
        });
        let outputs = &stages[stages.len() - 1].reflection.outputs;
        let create_target = |(location, image): (u32, usize)| {
            self.graph.images[image].has_srgb_view |= pass.writes_srgb;
            let (write_mask, blend) = pass.get_target_state(location as usize);
            let is_written = iter_locations(outputs).any(|(output_location, _)| output_location == location);
            Some(ColorTarget { image, write_mask: if is_written { write_mask } else { 0 }, blend: blend.into() })
        };
        Draw {
            geometry: Geometry::Vertices(pass.vertex_count),
            topology: pass.topology.clone(),
            is_clockwise: true,
            provoking_vertex: stages[0].find_provoking_vertex(),
            targets: (0..).zip(images).map(create_target).collect(),
            clears_targets: pass.clears_targets,
            writes_srgb: pass.writes_srgb,
            depth_stencil,
        }
    }
}

/// Returns the format with which one of `shaders` declares the effect's texture `index` as a storage texture.
fn find_storage_format<'a>(shaders: &[&Shader<'a>], index: u32) -> Option<&'a str> {
    let resources = shaders.iter().flat_map(|shader| &shader.reflection.resources);
    let shapes = resources.filter(|it| it.kind == ResourceKind::StorageTexture).filter_map(|it| it.texture.as_ref());
    shapes.filter(|shape| shape.effect_texture == Some(index)).find_map(|shape| shape.format.as_deref())
}
