//! The renderer's native platform layer: file decoding, the clock and timers.

use base64::Engine;
use chrono::{Datelike, Timelike};
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult, imageops};

use super::Error;
use super::gpu::Gpu;
use super::texture::{Texture, locate_cube_faces};
use crate::project::media::Pixels;
use crate::project::media::audio::SAMPLE_RATE;
use crate::source::Dimension;

pub fn log_error(message: &str) {
    eprintln!("{message}");
}

/// Sleeps briefly, so that the GPU can make progress.
pub async fn sleep_briefly() {
    std::thread::sleep(std::time::Duration::from_micros(200));
}

/// Returns the current local time in the format of `iDate`.
pub fn get_current_date() -> [f32; 4] {
    let now = chrono::Local::now();
    let seconds = now.num_seconds_from_midnight() as f32 + now.nanosecond() as f32 / 1e9;
    [now.year() as f32, now.month0() as f32, now.day() as f32, seconds]
}

pub async fn decode_data_url(data_url: &str) -> Result<Vec<u8>, Error> {
    let (_, encoded) = data_url.split_once(";base64,").ok_or_else(|| Error("the data: URL is not Base64".into()))?;
    base64::prelude::BASE64_STANDARD.decode(encoded).map_err(Error::from_display)
}

/// Applies the file's EXIF orientation, as browsers do.
fn decode_oriented_image(file: &[u8]) -> ImageResult<DynamicImage> {
    let mut decoder = ImageReader::new(std::io::Cursor::new(file)).with_guessed_format()?.into_decoder()?;
    // `into_decoder` does not apply the allocation limit that `decode` would.
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

pub async fn decode_image(gpu: &Gpu, data_url: &str, dimension: Dimension, vflip: bool) -> Result<Texture, Error> {
    let image = decode_oriented_image(&decode_data_url(data_url).await?).map_err(Error::from_display)?.into_rgba8();
    let (width, height) = image.dimensions();
    let pixels = if dimension == Dimension::Cube {
        let (face_size, corners) = locate_cube_faces([width, height]);
        let faces = corners.map(|[x, y]| imageops::crop_imm(&image, x, y, face_size, face_size).to_image().into_raw());
        Pixels { width: face_size, height: face_size, layers: 6, components: 4, data: faces.concat() }
    } else {
        Pixels { width, height, layers: 1, components: 4, data: image.into_raw() }
    };
    gpu.check_size(dimension, [pixels.width, pixels.height])?;
    Ok(Texture::from_pixels(gpu, dimension, &if vflip { pixels.flipped() } else { pixels }))
}

/// Decodes a file to one or two tracks at [`SAMPLE_RATE`].
pub async fn decode_audio(data_url: &str) -> Result<Vec<Vec<f32>>, Error> {
    let unsupported_error = || Error(format!("the command reads music only from WAV files at {SAMPLE_RATE} Hz"));
    let file = decode_data_url(data_url).await?;
    let mut reader = hound::WavReader::new(file.as_slice()).map_err(|_| unsupported_error())?;
    let hound::WavSpec { channels, sample_rate, bits_per_sample, sample_format } = reader.spec();
    if sample_rate != SAMPLE_RATE {
        return Err(unsupported_error());
    }
    let full_scale = 2f32.powi(i32::from(bits_per_sample) - 1);
    let samples: Result<Vec<f32>, _> = match sample_format {
        hound::SampleFormat::Float => reader.samples().collect(),
        hound::SampleFormat::Int => reader.samples::<i32>().map(|sample| Ok(sample? as f32 / full_scale)).collect(),
    };
    let samples = samples.map_err(Error::from_display)?;
    let extract_track = |channel_index| samples.iter().skip(channel_index).step_by(channels.into()).copied().collect();
    Ok((0..usize::from(channels).min(2)).map(extract_track).collect())
}

/// Uninhabited, because native builds have no video decoder.
#[derive(Clone)]
pub enum Video {}

impl Video {
    pub async fn open(_data_url: &str) -> Result<Self, Error> {
        Err(Error("video files play only in a browser".into()))
    }

    pub fn time(&self) -> f32 {
        match *self {}
    }

    pub fn copy_to(&self, _gpu: &Gpu, _texture: &mut Texture, _vflip: bool) {
        match *self {}
    }
}
