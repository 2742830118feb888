//! The `Channel` objects for the textures that the render graph binds.

use super::format_string_literal;
use crate::graph::*;
use crate::project::media::{self, Recipe};
use crate::project::{Filter, Media, Source, Wrap};
use crate::source::Dimension;

/// Returns the placeholder recipe for Shadertoy-hosted media. The runtime opens any other `src`, or reports an error.
fn find_placeholder_recipe(source: &Source) -> Option<Recipe> {
    let is_hosted = |media: &Media| media.src.is_empty() || media.is_stock() || is_soundcloud_url(&media.src);
    media::stand_in(source).filter(|_| source.media().is_none_or(is_hosted)).map(|placeholder| placeholder.recipe)
}

/// Returns whether `src` is on SoundCloud, from which Shadertoy streams music.
fn is_soundcloud_url(src: &str) -> bool {
    let host = src.split('/').nth(2).unwrap_or_default();
    host == "soundcloud.com" || host.ends_with(".soundcloud.com")
}

pub fn needs_placeholders(graph: &RenderGraph) -> bool {
    graph.media.iter().any(|media| find_placeholder_recipe(&media.source).is_some())
}

fn format_placeholder(recipe: Recipe) -> String {
    let arguments = match recipe {
        Recipe::Noise { size, components } => format!("\"noise\", {size}, {components}"),
        Recipe::Volume { components } => format!("\"volume\", {components}"),
        Recipe::BlueNoise => "\"blue noise\"".into(),
        Recipe::Bayer => "\"bayer\"".into(),
        Recipe::Font => format!("\"font\", {}", format_string_literal(media::font::STROKES)),
        Recipe::Surface { pattern, seed, dark, light, components } => {
            format!("\"surface\", \"{pattern:?}\", {seed}, {dark:?}, {light:?}, {components}")
        }
        Recipe::Sprites => "\"sprites\"".into(),
        Recipe::Sky { size, zenith, horizon, ground } => {
            format!("\"sky\", {size}, {zenith:?}, {horizon:?}, {ground:?}")
        }
        Recipe::Film { backdrop } => format!("\"film\", {backdrop:?}"),
        Recipe::Beat => "\"beat\"".into(),
    };
    format!("create_placeholder({arguments})")
}

pub fn format_channel(graph: &RenderGraph, binding: &ChannelBinding) -> String {
    let (source, dimension, vflip) = match binding.source {
        TextureSource::Image { index, .. } => {
            (format_string_literal(&graph.images[index].name), graph.images[index].dimension, true)
        }
        TextureSource::Media(index) => {
            let MediaResource { source, vflip, .. } = &graph.media[index];
            let has_rows = !matches!(source, Source::Keyboard | Source::Music(_) | Source::Microphone);
            (format_source(source), source.dimension(), *vflip && has_rows)
        }
        TextureSource::Blank => return "None".into(),
    };
    let media = binding.get_media(graph).map(|media| &media.source);
    let keywords = [
        (!vflip, ", vflip=False"),
        (dimension == Dimension::Cube, ", kind=\"cube\""),
        (dimension == Dimension::Volume, ", kind=\"volume\""),
        (
            matches!(media.and_then(find_placeholder_recipe), Some(Recipe::Film { .. } | Recipe::Beat)),
            ", is_animated=True",
        ),
        (binding.is_inferred, ", is_inferred=True"),
        (matches!(media, Some(Source::Microphone | Source::Webcam)), ", is_device=True"),
    ];
    let keywords: String = keywords.into_iter().filter_map(|(applies, keyword)| applies.then_some(keyword)).collect();
    let sampler = format!("\"{:?}\", \"{:?}\"", binding.filter, binding.wrap).to_lowercase();
    format!("Channel({source}, {sampler}{keywords})")
}

fn format_source(source: &Source) -> String {
    match (source, find_placeholder_recipe(source)) {
        (_, Some(recipe)) => format_placeholder(recipe),
        (Source::Keyboard, _) => "read_idle_keyboard".into(),
        _ => format_string_literal(source.media().map_or("", |media| &media.src)),
    }
}

/// Returns the media resource and the sampler of the texture `name` in `pass`, if it shows a media resource.
pub fn find_texture_channel(graph: &RenderGraph, pass: &RenderPass, name: &str) -> Option<ChannelBinding> {
    let (texture_index, view) =
        pass.bindings.iter().enumerate().find_map(|(index, binding)| match &binding.resource {
            BindingResource::Texture(view) if binding.name == name => Some((index, view)),
            _ => None,
        })?;
    let (media_index, has_mipmaps) = match view.source {
        TextureSource::Media(index) => (index, true),
        TextureSource::Image { index, .. } => match graph.images[index] {
            ImageResource { initial_contents: InitialContents::Media { index, .. }, level_count, .. } => {
                (index, level_count > 1)
            }
            _ => return None,
        },
        TextureSource::Blank => return None,
    };
    let settings = pass.bindings.iter().find_map(|binding| match &binding.resource {
        BindingResource::Sampler { settings, textures, .. } if textures.contains(&texture_index) => Some(settings),
        _ => None,
    });
    let filter = match settings {
        Some(settings) if settings.mag_filter == "nearest" => Filter::Nearest,
        _ if has_mipmaps && settings.is_none_or(|settings| settings.lod_max_clamp > 0.0) => Filter::Mipmap,
        _ => Filter::Linear,
    };
    let wrap = if settings.is_some_and(|it| it.address_modes[0] == "repeat") { Wrap::Repeat } else { Wrap::Clamp };
    let is_compatible = view.sample_type == "float" && graph.media[media_index].source.dimension() == view.dimension;
    is_compatible.then_some(ChannelBinding {
        source: TextureSource::Media(media_index),
        filter,
        wrap,
        is_inferred: false,
    })
}
