//! Audio channel textures, a placeholder music track, and WAV encoding.

use std::f32::consts::TAU;

use super::{Pixels, hash_to_unit_float};

pub const SAMPLE_RATE: u32 = 44_100;

/// Web Audio's default `fftSize`, which Shadertoy keeps.
pub const WINDOW: usize = 2048;

/// Generates a two-second loop: four kicks, a hi-hat between them, and a bass line of eight notes.
pub fn beat() -> Vec<f32> {
    const NOTES: [f32; 8] = [110.0, 110.0, 165.0, 131.0, 110.0, 220.0, 196.0, 147.0];
    let sample = |index: u32| {
        let since = |period: u32, delay: u32| ((index + delay) % period) as f32 / SAMPLE_RATE as f32;
        let eighth = SAMPLE_RATE / 4;
        let (kick, hat, note) = (since(2 * eighth, 0), since(2 * eighth, eighth), since(eighth, 0));
        let saw = 2.0 * (NOTES[(index / eighth) as usize] * note).fract() - 1.0;
        0.55 * (TAU * (50.0 * kick + 3.0 * (1.0 - (-30.0 * kick).exp()))).sin() * (-9.0 * kick).exp()
            + 0.3 * (hash_to_unit_float(index) - 0.5) * (-25.0 * hat).exp()
            + 0.25 * saw * (-8.0 * note).exp()
    };
    (0..2 * SAMPLE_RATE).map(sample).collect()
}

/// The last [`WINDOW`] samples before `time` in a looping track.
pub fn window(track: &[f32], time: f32) -> [f32; WINDOW] {
    let start = (f64::from(time) * f64::from(SAMPLE_RATE)) as i64 % track.len().max(1) as i64 - WINDOW as i64;
    let at = |offset| (start + offset as i64).checked_rem_euclid(track.len() as i64);
    std::array::from_fn(|offset| at(offset).map_or(0.0, |index| track[index as usize]))
}

/// Computes an audio channel's 512×2 texture like a Web Audio `AnalyserNode` with default settings, but from samples
/// and a time, so that it needs no user gesture and supports seeking.
#[derive(Default)]
pub struct Analyser {
    /// The magnitudes from the previous call, for temporal smoothing.
    magnitudes: Vec<f32>,
}

impl Analyser {
    /// Row 0 is the spectrum under a Blackman window, from -100 to -30 dB. Row 1 is the waveform.
    pub fn analyse(&mut self, mut samples: [f32; WINDOW]) -> Pixels {
        let waveform: Vec<u8> = samples[..512].iter().map(|sample| (128.0 * (1.0 + sample)) as u8).collect();
        for (index, sample) in samples.iter_mut().enumerate() {
            let angle = TAU * index as f32 / WINDOW as f32;
            *sample *= 0.42 - 0.5 * angle.cos() + 0.08 * (2.0 * angle).cos();
        }
        let bins = microfft::real::rfft_2048(&mut samples);
        // microfft packs the Nyquist coefficient into the imaginary part of bin 0.
        bins[0].im = 0.0;
        let smoothed = |index: usize| {
            let magnitude = bins[index].norm_sqr().sqrt() / WINDOW as f32;
            self.magnitudes.get(index).map_or(magnitude, |last| 0.8 * last + 0.2 * magnitude)
        };
        self.magnitudes = (0..512).map(smoothed).collect();
        let spectrum =
            self.magnitudes.iter().map(|magnitude| ((20.0 * magnitude.log10() + 100.0) * 255.0 / 70.0) as u8);
        Pixels { width: 512, height: 2, layers: 1, components: 1, data: spectrum.chain(waveform).collect() }
    }
}

/// Encodes interleaved stereo `samples` as a 16-bit WAV file. They are clamped to -1..1, and NaN becomes silence.
pub fn wav(samples: &[f32]) -> Vec<u8> {
    let spec = hound::WavSpec {
        channels: 2,
        sample_rate: SAMPLE_RATE,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut file = std::io::Cursor::new(Vec::with_capacity(44 + 2 * samples.len()));
    let write = |file| {
        let mut writer = hound::WavWriter::new(file, spec)?;
        let mut block = writer.get_i16_writer(samples.len() as u32);
        samples.iter().for_each(|sample| block.write_sample((sample.clamp(-1.0, 1.0) * 32767.0).round() as i16));
        block.flush()?;
        writer.finalize()
    };
    write(&mut file).expect("whole stereo frames always fit in memory");
    file.into_inner()
}
