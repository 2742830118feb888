//! Decides how each host reproduces a channel's content, or why it cannot.

use super::ExportImage;
use super::assets;
use crate::backend::hlsl::Host;
use crate::graph::{ChannelBinding, MediaResource, RenderGraph, TextureSource};
use crate::project::media::{self, Recipe};
use crate::project::{Filter, PassKind, Source, Wrap};
use crate::source::Dimension;

/// A channel as a host provides it.
pub struct ExportChannel {
    pub content: ChannelContent,
    pub filter: Filter,
    pub wrap: Wrap,
    pub vflip: bool,
}

pub enum ChannelContent {
    /// One texel of (0, 0, 0, 1).
    Blank,
    /// A buffer that no pass writes.
    Zero,
    Buffer(PassKind),
    /// A 2D image or a cubemap.
    Image(ExportImage),
    Volume {
        file: ExportImage,
        depth: u32,
    },
    Keyboard,
    /// An audio file for Unity. For ReShade, which decodes no audio, an atlas of the analyzed frames.
    Audio(ExportImage),
    Microphone,
    Video(ExportImage),
    /// The placeholder video, which the host draws with [`VIDEO_PLACEHOLDER_FUNCTION`] on this normalized color.
    VideoPlaceholder([f32; 3]),
    Webcam,
}

pub const VIDEO_PLACEHOLDER_SIZE: [u32; 2] = [320, 180];

/// The formula of `Recipe::Film`, in the subset that HLSL and ReShade FX share. `texel` counts from the top left.
pub const VIDEO_PLACEHOLDER_FUNCTION: &str = "float4 getVideoTexel(float2 texel, float time, float3 backdrop) {
    float2 delta = texel - float2(160.0 + 100.0 * sin(time), 130.0 - 75.0 * abs(sin(3.14159265 * time)));
    float stripe = saturate(0.5 + 3.0 * sin(0.2 * (delta.x + delta.y) - 4.0 * time));
    float3 ball = lerp(float3(0.9, 0.25, 0.2), float3(1.0, 0.95, 0.85), stripe) * (0.75 - delta.y / 180.0);
    return float4(lerp(backdrop * (1.0 - texel.y / 600.0), ball, saturate(45.0 - length(delta))), 1.0);
}";

impl ExportChannel {
    pub const UNBOUND: Self =
        Self { content: ChannelContent::Blank, filter: Filter::Nearest, wrap: Wrap::Clamp, vflip: false };

    /// Fails with a description of the content that `host` cannot reproduce.
    pub fn resolve(graph: &RenderGraph, binding: &ChannelBinding, host: Host) -> Result<Self, String> {
        let ChannelBinding { source, filter, wrap, .. } = *binding;
        let (content, vflip) = match source {
            TextureSource::Blank => (ChannelContent::Blank, false),
            TextureSource::Image { index, .. } => {
                let writer = graph.passes.iter().find(|pass| pass.iter_written_images().any(|image| image == index));
                (writer.map_or(ChannelContent::Zero, |pass| ChannelContent::Buffer(pass.kind)), false)
            }
            TextureSource::Media(index) => (resolve_media(&graph.media[index], host)?, graph.media[index].vflip),
        };
        let mut channel = Self { content, filter, wrap, vflip };
        // Unity and Unreal store the sampler in the imported asset, so each sampler needs its own copy of the file.
        if let ChannelContent::Image(file) | ChannelContent::Volume { file, .. } = &mut channel.content
            && host != Host::Reshade
            && has_other_sampler(graph, binding)
        {
            file.name = file.name.replace('.', &format!("_{filter:?}_{wrap:?}."));
        }
        Ok(channel)
    }

    pub fn get_file(&self) -> Option<&ExportImage> {
        use ChannelContent::{Audio, Image, Video, Volume};
        let (Image(file) | Volume { file, .. } | Audio(file) | Video(file)) = &self.content else { return None };
        Some(file)
    }

    pub fn get_buffer(&self) -> Option<PassKind> {
        if let ChannelContent::Buffer(kind) = self.content { Some(kind) } else { None }
    }
}

pub fn find_recipe(source: &Source) -> Option<Recipe> {
    media::stand_in(source).map(|placeholder| placeholder.recipe)
}

/// Whether another channel reads the same file as `binding` with a different filter or wrap mode.
fn has_other_sampler(graph: &RenderGraph, binding: &ChannelBinding) -> bool {
    let get_source = |binding: &ChannelBinding| binding.get_media(graph).map(|media| &media.source);
    let mut others = graph.channels.iter().flatten().flatten();
    others.any(|other| {
        (other.filter, other.wrap) != (binding.filter, binding.wrap) && get_source(other) == get_source(binding)
    })
}

fn resolve_media(media: &MediaResource, host: Host) -> Result<ChannelContent, String> {
    let source = &media.source;
    let create_file = || assets::copy_embedded_file(source).ok_or("a file in a format that it cannot import");
    let reject = |content: &str, advice: &str| Err(format!("{content}; {advice}"));
    let use_image = "bind an image to the channel, and replace its texture in the engine";
    Ok(match (source, find_recipe(source), host) {
        (Source::Texture(_), None, _) => ChannelContent::Image(create_file()?),
        (Source::Cubemap(_), None, Host::Unity) if !media.vflip => ChannelContent::Image(create_file()?),
        (Source::Cubemap(_), None, Host::Unity) => {
            return reject("a cubemap file with `vflip`", "flip the file itself, and turn `vflip` off");
        }
        (Source::Cubemap(_), None, _) => {
            return reject(
                "a cubemap from a strip of faces",
                "bind a stock cubemap, and replace its texture in the engine",
            );
        }
        (Source::Texture(_) | Source::Cubemap(_), ..) => {
            ChannelContent::Image(assets::create_placeholder_image(media, host).ok_or("this image")?)
        }
        (Source::Volume(_), ..) => {
            let (file, depth) = assets::create_volume(source, host).ok_or("a volume that is not an 8-bit .bin file")?;
            ChannelContent::Volume { file, depth }
        }
        (Source::Keyboard, _, Host::Unreal) => return reject("a keyboard channel", use_image),
        (Source::Music(_) | Source::Microphone, _, Host::Unreal) => return reject("an audio channel", use_image),
        (_, _, Host::Unreal) => return reject("a video channel", use_image),
        (Source::Keyboard, ..) => ChannelContent::Keyboard,
        (Source::Webcam, ..) => ChannelContent::Webcam,
        (Source::Microphone, _, Host::Unity) => ChannelContent::Microphone,
        (_, Some(Recipe::Film { backdrop }), _) => {
            ChannelContent::VideoPlaceholder(backdrop.map(|component| f32::from(component) / 255.0))
        }
        (_, Some(_), Host::Unity) => ChannelContent::Audio(assets::create_placeholder_wav()),
        (_, Some(_), _) => ChannelContent::Audio(assets::create_audio_atlas().ok_or("this audio channel")?),
        (Source::Video(_), None, Host::Unity) => ChannelContent::Video(create_file()?),
        (_, None, Host::Unity) => ChannelContent::Audio(create_file()?),
        (Source::Video(_), None, _) => return reject("a video file", "bind the webcam to read the game's image"),
        (_, None, _) => return Err("an audio file".into()),
    })
}

/// Returns `iChannelResolution` for `source`, unless it is a video file or cannot be decoded.
pub fn get_resolution(source: &Source) -> Option<[u32; 3]> {
    match (source, find_recipe(source)) {
        (Source::Keyboard, _) => Some([256, 3, 1]),
        (Source::Music(_) | Source::Microphone, _) => Some([512, 2, 1]),
        (Source::Volume(_), _) => {
            assets::load_volume(source).map(|volume| [volume.width, volume.height, volume.layers])
        }
        (_, Some(recipe)) => Some(recipe.pixels(0.0)).map(|pixels| [pixels.width, pixels.height, 1]),
        (Source::Video(_), None) => None,
        _ => assets::copy_embedded_file(source).map(|ExportImage { size: [width, height], .. }| {
            let face_size = width.min(height);
            if source.dimension() == Dimension::Cube { [face_size, face_size, 1] } else { [width, height, 1] }
        }),
    }
}
