//! The graph's sound pass, mixed with the music among its media.

use std::cell::RefCell;
use std::ops::Range;

use super::texture::decode_float_texels;
use super::{Error, Frame, Gpu, Renderer, Texture};
use crate::project::media::audio::{self, SAMPLE_RATE};

/// The duration of a sound pass, which is three minutes.
pub const MAX_SOUND_SAMPLES: u32 = 180 * SAMPLE_RATE;

/// Returns interleaved stereo `samples` in the range -1 to 1. `renderer` is not borrowed across an await, so frames
/// can be rendered concurrently.
pub async fn render_audio(
    gpu: &Gpu,
    renderer: &RefCell<Renderer>,
    samples: Range<u32>,
    with_music: bool,
) -> Result<Vec<f32>, Error> {
    let scene = renderer.borrow().scene();
    let mut audio = vec![[0.0; 2]; samples.len()];
    let (mut rendered_count, audible_count) = (0, (samples.start..samples.end.min(MAX_SOUND_SAMPLES)).len());
    while rendered_count < audible_count {
        let readback = renderer.borrow_mut().draw_sound(samples.start + rendered_count as u32).map(|it| it.read(gpu));
        let Some(readback) = readback else { break };
        for [left, right, ..] in decode_float_texels(&readback.await?).take(audible_count - rendered_count) {
            audio[rendered_count] = [left, right];
            rendered_count += 1;
        }
    }
    for source in scene.media.iter().filter(|_| with_music) {
        let source = source.borrow();
        let Some(tracks) = source.get_music_tracks() else { continue };
        for (sample, index) in audio.iter_mut().zip(samples.clone()) {
            for (channel_value, track) in sample.iter_mut().zip(tracks.iter().cycle()) {
                *channel_value += (index as usize).checked_rem(track.len()).map_or(0.0, |index| track[index]);
            }
        }
    }
    Ok(audio.into_iter().flatten().map(|value| if value.is_nan() { 0.0 } else { value.clamp(-1.0, 1.0) }).collect())
}

/// Renders the first `seconds` of the sound pass, at most 180, as a WAV file.
pub async fn render_wav(gpu: &Gpu, renderer: &RefCell<Renderer>, seconds: f64) -> Result<Vec<u8>, Error> {
    let samples = 0..((seconds * f64::from(SAMPLE_RATE)) as u32).min(MAX_SOUND_SAMPLES);
    Ok(audio::wav(&render_audio(gpu, renderer, samples, false).await?))
}

impl Renderer {
    /// Returns a texture with one block of samples from `first_sample` on, or `None` if there is no sound pass.
    fn draw_sound(&mut self, first_sample: u32) -> Option<&Texture> {
        let index = self.scene.graph.sound_pass?;
        self.prepare_resources();
        // The pass derives its time from the sample index, so the frame's time and mouse inputs are zero.
        let frame = Frame { date: Some(super::host::get_current_date()), ..Frame::default() };
        let mut encoder = self.gpu.create_encoder();
        self.create_executor(&frame).run_pass(&mut encoder, index, first_sample);
        self.gpu.queue.submit([encoder.finish()]);
        let target = self.scene.graph.passes[index].iter_targets().next()?;
        Some(self.resources.as_ref()?.images[target.image].front())
    }
}
