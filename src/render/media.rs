//! The textures of a graph's media resources: files, placeholders and input devices.

use super::Error;
use super::gpu::Gpu;
use super::host::{self, Video};
use super::inputs::{Frame, Inputs, Keyboard};
use super::texture::Texture;
use crate::graph::MediaResource;
use crate::project::Source;
use crate::project::media::audio::{self, Analyser, SAMPLE_RATE};
use crate::project::media::{self, Pixels, Recipe};
use crate::source::Dimension;

pub struct MediaTexture {
    source: Source,
    vflip: bool,
    content: SourceContent,
    pub texture: Texture,
    /// The playback position in seconds.
    pub time: f32,
    /// The index and the time of the frame whose audio the texture holds.
    analyzed_frame: Option<(i32, f32)>,
}

/// Determines how the texture is updated each frame.
enum SourceContent {
    Static,
    Keyboard,
    Animation(Recipe),
    Video(Video),
    /// One track for each audio channel.
    Audio(Vec<Vec<f32>>, Analyser),
}

impl MediaTexture {
    pub async fn open(gpu: &Gpu, resource: &MediaResource) -> Result<Self, Error> {
        let MediaResource { source, vflip, .. } = resource;
        let dimension = source.dimension();
        let create_blank = || Texture::blank(gpu, dimension);
        let data_url = source.media().map_or("", |media| &media.src);
        let (content, texture) = match (media::stand_in(source).map(|placeholder| placeholder.recipe), source) {
            (Some(Recipe::Beat), _) => (SourceContent::Audio(vec![audio::beat()], Analyser::default()), create_blank()),
            (Some(animation @ Recipe::Film { .. }), _) => (SourceContent::Animation(animation), create_blank()),
            (Some(recipe), _) => {
                let pixels = flip_if(recipe.pixels(0.0), *vflip && dimension != Dimension::Volume);
                (SourceContent::Static, Texture::from_pixels(gpu, dimension, &pixels))
            }
            (None, Source::Texture(_) | Source::Cubemap(_)) => {
                (SourceContent::Static, host::decode_image(gpu, data_url, dimension, *vflip).await?)
            }
            (None, Source::Volume(_)) => {
                let pixels = Pixels::from_volume_file(&host::decode_data_url(data_url).await?)
                    .ok_or_else(|| Error("the file is not an 8-bit volume in Shadertoy's .bin format".into()))?;
                gpu.check_size(dimension, [pixels.width, pixels.height.max(pixels.layers)])?;
                (SourceContent::Static, Texture::from_pixels(gpu, dimension, &pixels))
            }
            (None, Source::Music(_)) => {
                (SourceContent::Audio(host::decode_audio(data_url).await?, Analyser::default()), create_blank())
            }
            (None, Source::Video(_)) => (Video::open(data_url).await.map(SourceContent::Video)?, create_blank()),
            (None, _) => {
                (SourceContent::Keyboard, Texture::from_pixels(gpu, dimension, &Keyboard::default().to_pixels()))
            }
        };
        Ok(Self { source: source.clone(), vflip: *vflip, content, texture, time: 0.0, analyzed_frame: None })
    }

    pub fn is_static(&self) -> bool {
        matches!(self.content, SourceContent::Static)
    }

    pub fn get_video(&self) -> Option<Video> {
        let SourceContent::Video(video) = &self.content else { return None };
        Some(video).cloned()
    }

    /// Returns the tracks to mix into the audio output. The microphone's placeholder is not played.
    pub fn get_music_tracks(&self) -> Option<&[Vec<f32>]> {
        match (&self.content, &self.source) {
            (SourceContent::Audio(tracks, _), Source::Music(_)) => Some(tracks),
            _ => None,
        }
    }

    pub fn update(&mut self, gpu: &Gpu, frame: &Frame, inputs: &Inputs) {
        let pixels = match (&mut self.content, &self.source, inputs) {
            (SourceContent::Static, ..) => return,
            (SourceContent::Keyboard, ..) => inputs.keyboard.to_pixels(),
            (_, Source::Webcam, Inputs { webcam: Some(camera), .. }) => {
                return camera.copy_to(gpu, &mut self.texture, self.vflip);
            }
            (SourceContent::Video(video), ..) => {
                self.time = video.time();
                return video.copy_to(gpu, &mut self.texture, self.vflip);
            }
            (SourceContent::Animation(recipe), ..) => {
                self.time = frame.time;
                flip_if(recipe.pixels(frame.time), self.vflip)
            }
            (SourceContent::Audio(_, analyzer), Source::Microphone, Inputs { microphone: Some(samples), .. }) => {
                self.analyzed_frame = None;
                analyzer.analyse(**samples)
            }
            (SourceContent::Audio(tracks, analyzer), ..) => {
                match self.analyzed_frame.replace((frame.frame, frame.time)) {
                    Some(previous) if previous == (frame.frame, frame.time) => return,
                    Some(previous) if is_next_frame(frame, previous) => {}
                    _ => *analyzer = Analyser::default(),
                }
                self.time = frame.time.rem_euclid(tracks[0].len() as f32 / SAMPLE_RATE as f32);
                let windows: Vec<_> = tracks.iter().map(|track| audio::window(track, frame.time)).collect();
                let mix_to_mono =
                    |index: usize| windows.iter().map(|window| window[index]).sum::<f32>() / windows.len() as f32;
                analyzer.analyse(std::array::from_fn(mix_to_mono))
            }
        };
        if self.source.media().is_none() {
            self.time = 0.0;
        }
        if self.texture.size() == [pixels.width, pixels.height] {
            self.texture.write(gpu, &pixels.data);
        } else {
            self.texture = Texture::from_pixels(gpu, Dimension::Flat, &pixels);
        }
    }
}

/// Whether `frame` continues playback from the frame with `index` and `time`. The spectrum is smoothed only then, so
/// the first frame after a seek depends only on its time.
fn is_next_frame(frame: &Frame, (index, time): (i32, f32)) -> bool {
    const TOLERANCE_SECONDS: f32 = 1e-3;
    let is_contiguous = frame.live || (frame.time - time - frame.time_delta).abs() < TOLERANCE_SECONDS;
    index.checked_add(1) == Some(frame.frame) && is_contiguous
}

fn flip_if(pixels: Pixels, flip: bool) -> Pixels {
    if flip { pixels.flipped() } else { pixels }
}
