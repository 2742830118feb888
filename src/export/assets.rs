//! The files that an export's channels load: images, cubemaps, volumes, audio and video.

use std::io::Cursor;

use base64::Engine;
use serde::{Deserialize, Serialize};

use crate::backend::hlsl::Host;
use crate::graph::MediaResource;
use crate::project::Source;
use crate::project::media::{self, Pixels, audio};
use crate::source::Dimension;

/// The duration of the placeholder music, which loops.
pub const AUDIO_PLACEHOLDER_SECONDS: u32 = 2;
pub const AUDIO_ATLAS_FRAME_RATE: u32 = 60;

/// A file that an export refers to by name. Different contents have different names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ExportImage {
    pub name: String,
    /// Width and height in texels. Zero for audio and video.
    pub size: [u32; 2],
    /// The file's content.
    #[serde(with = "serde_bytes")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Uint8Array<ArrayBuffer>"))]
    pub bytes: Vec<u8>,
}

/// Returns the media type and the content of the `data:` URL in `source`.
fn decode_data_url(source: &Source) -> Option<(&str, Vec<u8>)> {
    let (media_type, encoded) = source.media()?.src.strip_prefix("data:")?.split_once(";base64,")?;
    Some((media_type, base64::prelude::BASE64_STANDARD.decode(encoded).ok()?))
}

/// The placeholder's name, or a checksum of an embedded file's `bytes`.
fn format_file_stem(source: &Source, bytes: &[u8]) -> String {
    match media::stand_in(source) {
        Some(placeholder) => format!("Shaderglot_{}", placeholder.name.replace(',', "").replace(' ', "_")),
        None => format!("Shaderglot_{:08x}", miniz_oxide::mz_adler32_oxide(miniz_oxide::MZ_ADLER32_INIT, bytes)),
    }
}

/// Returns the embedded image, audio or video of `source` unchanged, if the engines import its format.
pub(super) fn copy_embedded_file(source: &Source) -> Option<ExportImage> {
    use imagesize::ImageType;
    let (media_type, bytes) = decode_data_url(source)?;
    let stem = format_file_stem(source, &bytes);
    if matches!(source, Source::Music(_) | Source::Video(_)) {
        let extension = match media_type {
            "audio/mpeg" | "audio/mp3" => "mp3",
            "audio/wav" | "audio/wave" | "audio/x-wav" => "wav",
            "audio/ogg" => "ogg",
            "audio/flac" | "audio/x-flac" => "flac",
            "video/mp4" => "mp4",
            "video/webm" => "webm",
            "video/ogg" => "ogv",
            "video/quicktime" => "mov",
            _ => return None,
        };
        return Some(ExportImage { name: format!("{stem}.{extension}"), size: [0; 2], bytes });
    }
    let extension = match imagesize::image_type(&bytes).ok()? {
        ImageType::Png => "png",
        ImageType::Jpeg => "jpg",
        ImageType::Bmp => "bmp",
        ImageType::Gif => "gif",
        _ => return None,
    };
    let imagesize::ImageSize { width, height } = imagesize::blob_size(&bytes).ok()?;
    let size = [width.try_into().ok()?, height.try_into().ok()?];
    Some(ExportImage { name: format!("{stem}_{width}x{height}.{extension}"), size, bytes })
}

/// Returns a 2D placeholder before `vflip`, or a cubemap after it: a strip of faces for Unity, and DDS for Unreal.
pub(super) fn create_placeholder_image(media: &MediaResource, host: Host) -> Option<ExportImage> {
    let (pixels, stem) = (media::stand_in(&media.source)?.recipe.pixels(0.0), format_file_stem(&media.source, &[]));
    let is_cubemap = media.source.dimension() == Dimension::Cube;
    let (pixels, stem) = if is_cubemap && media.vflip { (pixels.flipped(), stem + "_flipped") } else { (pixels, stem) };
    if is_cubemap && host == Host::Unreal {
        Some(create_dds(&stem, &pixels, Dimension::Cube))
    } else {
        create_png(&stem, &pixels)
    }
}

pub(super) fn load_volume(source: &Source) -> Option<Pixels> {
    match media::stand_in(source) {
        Some(placeholder) => Some(placeholder.recipe.pixels(0.0)),
        None => Pixels::from_volume_file(&decode_data_url(source)?.1),
    }
}

/// Returns the volume's file and its depth. Unity's script reads raw RGBA texels, and the other hosts import DDS.
pub(super) fn create_volume(source: &Source, host: Host) -> Option<(ExportImage, u32)> {
    let volume = load_volume(source)?;
    let Pixels { width, height, layers, .. } = volume;
    let stem = format!("{}_{width}x{height}x{layers}", format_file_stem(source, &volume.data));
    let file = match host {
        Host::Unity => ExportImage { name: stem + ".bytes", size: [width, height], bytes: expand_to_rgba(&volume) },
        _ => create_dds(&stem, &volume, Dimension::Volume),
    };
    Some((file, layers))
}

pub(super) fn create_placeholder_wav() -> ExportImage {
    let stereo: Vec<_> = audio::beat().into_iter().flat_map(|sample| [sample; 2]).collect();
    ExportImage { name: "Shaderglot_Beat.wav".into(), size: [0; 2], bytes: audio::wav(&stereo) }
}

/// Returns the placeholder music's two rows for each frame of one loop, smoothed as in continuous playback.
pub(super) fn create_audio_atlas() -> Option<ExportImage> {
    let (track, mut analyzer) = (audio::beat(), audio::Analyser::default());
    let frame_count = AUDIO_PLACEHOLDER_SECONDS * AUDIO_ATLAS_FRAME_RATE;
    let mut analyze_loop = || -> Vec<u8> {
        let times = (0..frame_count).map(|frame| frame as f32 / AUDIO_ATLAS_FRAME_RATE as f32);
        times.flat_map(|time| analyzer.analyse(audio::window(&track, time)).data).collect()
    };
    // The first loop only initializes the smoothing.
    analyze_loop();
    let atlas = Pixels { width: 512, height: 2, layers: frame_count, components: 1, data: analyze_loop() };
    create_png("Shaderglot_Beat_frames", &atlas)
}

fn expand_to_rgba(pixels: &Pixels) -> Vec<u8> {
    match pixels.components {
        1 => pixels.data.iter().flat_map(|&red| [red, 0, 0, 255]).collect(),
        _ => pixels.data.clone(),
    }
}

/// The layers of `pixels` are stacked vertically.
fn create_png(stem: &str, pixels: &Pixels) -> Option<ExportImage> {
    let size = [pixels.width, pixels.height * pixels.layers];
    Some(ExportImage { name: format!("{stem}.png"), size, bytes: encode_png(&expand_to_rgba(pixels), size).ok()? })
}

/// Encodes a cubemap or a volume as uncompressed BGRA with one mip level.
fn create_dds(stem: &str, pixels: &Pixels, dimension: Dimension) -> ExportImage {
    const CAPS_HEIGHT_WIDTH_PITCH_FORMAT: u32 = 0x100f;
    const HAS_DEPTH: u32 = 0x80_0000;
    const COMPLEX_TEXTURE: u32 = 0x1008;
    const VOLUME: u32 = 0x20_0000;
    const CUBEMAP_WITH_ALL_FACES: u32 = 0xfe00;
    const BGRA8_FORMAT: [u32; 8] = [32, 0x41, 0, 32, 0xff_0000, 0xff00, 0xff, 0xff00_0000];
    let Pixels { width, height, layers, .. } = *pixels;
    let (depth_flag, depth, shape) =
        if dimension == Dimension::Volume { (HAS_DEPTH, layers, VOLUME) } else { (0, 0, CUBEMAP_WITH_ALL_FACES) };
    let sizes = [124, CAPS_HEIGHT_WIDTH_PITCH_FORMAT | depth_flag, height, width, 4 * width, depth];
    let header = [&sizes[..], &[0; 12], &BGRA8_FORMAT, &[COMPLEX_TEXTURE, shape, 0, 0, 0]].concat();
    let mut texels = expand_to_rgba(pixels);
    texels.chunks_mut(4).for_each(|texel| texel.swap(0, 2));
    let bytes = (*b"DDS ").into_iter().chain(header.into_iter().flat_map(u32::to_le_bytes)).chain(texels).collect();
    ExportImage { name: format!("{stem}.dds"), size: [width, height], bytes }
}

/// The PNG's `Software` field names Shaderglot.
pub fn encode_png(rgba: &[u8], [width, height]: [u32; 2]) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Cursor::new(Vec::new());
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder.add_text_chunk("Software".into(), "Shaderglot".into())?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgba)?;
    writer.finish()?;
    Ok(bytes.into_inner())
}
