//! The renderer's browser platform layer: file decoding, video, the clock and timers.

use std::cell::RefCell;
use std::rc::Rc;

use base64::Engine;
use js_sys::{Date, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AudioBuffer, Blob, ColorSpaceConversion, HtmlMediaElement, HtmlVideoElement, ImageBitmap, ImageBitmapOptions,
    ImageOrientation, OfflineAudioContext, OffscreenCanvas, PremultiplyAlpha, Response,
};
use wgpu::{ExternalImageSource, TextureFormat};

use super::Error;
use super::gpu::Gpu;
use super::inputs::Frame;
use super::texture::{Texture, locate_cube_faces};
use crate::project::media::audio::SAMPLE_RATE;
use crate::source::Dimension;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    pub fn log_error(message: &str);

    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &js_sys::Function, milliseconds: u32);

    fn fetch(url: &str) -> Promise;

    #[wasm_bindgen(js_name = createImageBitmap)]
    fn whole_bitmap(file: &Blob, options: &ImageBitmapOptions) -> Promise;

    #[wasm_bindgen(js_name = createImageBitmap)]
    fn cropped_bitmap(
        from: &ImageBitmap,
        x: u32,
        y: u32,
        width: u32,
        height: u32,
        options: &ImageBitmapOptions,
    ) -> Promise;

    /// An `OffscreenCanvasRenderingContext2D`.
    type Context2d;

    #[wasm_bindgen(method, js_name = clearRect)]
    fn clear_rect(this: &Context2d, x: u32, y: u32, width: u32, height: u32);

    #[wasm_bindgen(method, catch, js_name = drawImage)]
    fn draw_image(this: &Context2d, video: &HtmlVideoElement, x: u32, y: u32) -> Result<(), JsValue>;

    #[wasm_bindgen(method, catch, js_name = getImageData)]
    fn get_image_data(this: &Context2d, x: u32, y: u32, width: u32, height: u32) -> Result<JsValue, JsValue>;
}

/// Sleeps briefly, so that the browser's event loop can run.
pub async fn sleep_briefly() {
    _ = JsFuture::from(Promise::new(&mut |resolve, _| set_timeout(&resolve, 1))).await;
}

/// Returns the current local time in the format of `iDate`.
pub fn get_current_date() -> [f32; 4] {
    let now = Date::new_0();
    let whole_seconds = (now.get_hours() * 60 + now.get_minutes()) * 60 + now.get_seconds();
    let seconds = whole_seconds as f32 + now.get_milliseconds() as f32 / 1000.0;
    [now.get_full_year() as f32, now.get_month() as f32, now.get_date() as f32, seconds]
}

async fn await_promise<T: JsCast>(promise: Result<Promise, JsValue>) -> Result<T, Error> {
    let value = async { JsFuture::from(promise?).await }.await;
    value.map(JsCast::unchecked_into).map_err(|_| Error("this browser cannot decode the file".into()))
}

async fn fetch_response(data_url: &str) -> Result<Response, Error> {
    await_promise(Ok(fetch(data_url))).await
}

pub async fn decode_data_url(data_url: &str) -> Result<Vec<u8>, Error> {
    let buffer: JsValue = await_promise(fetch_response(data_url).await?.array_buffer()).await?;
    Ok(Uint8Array::new(&buffer).to_vec())
}

pub async fn fetch_as_data_url(url: &str) -> Result<String, Error> {
    let network_error = |_| Error("the request failed, or the server does not allow this origin (CORS)".into());
    let response = fetch_response(url).await.map_err(network_error)?;
    if !response.ok() {
        return Err(Error(format!("the server returned HTTP status {}", response.status())));
    }
    let file: Blob = await_promise(response.blob()).await.map_err(network_error)?;
    let body: JsValue = await_promise(Ok(file.array_buffer())).await?;
    Ok(format!(
        "data:{};base64,{}",
        file.type_(),
        base64::prelude::BASE64_STANDARD.encode(Uint8Array::new(&body).to_vec())
    ))
}

pub async fn decode_image(gpu: &Gpu, data_url: &str, dimension: Dimension, vflip: bool) -> Result<Texture, Error> {
    let options = ImageBitmapOptions::new();
    options.set_premultiply_alpha(PremultiplyAlpha::None);
    options.set_color_space_conversion(ColorSpaceConversion::None);
    let set_orientation =
        |flip| options.set_image_orientation(if flip { ImageOrientation::FlipY } else { ImageOrientation::FromImage });
    set_orientation(vflip && dimension == Dimension::Flat);
    let file: Blob = await_promise(fetch_response(data_url).await?.blob()).await?;
    let image: ImageBitmap = await_promise(Ok(whole_bitmap(&file, &options))).await?;
    let [width, height] = [image.width(), image.height()];
    if dimension == Dimension::Flat {
        gpu.check_size(dimension, [width, height])?;
        let texture = Texture::new_2d(gpu, [width, height], TextureFormat::Rgba8Unorm);
        copy_external_image(gpu, ExternalImageSource::ImageBitmap(image), &texture, 0, false);
        return Ok(texture);
    }
    let (face_size, corners) = locate_cube_faces([width, height]);
    gpu.check_size(dimension, [face_size, face_size])?;
    let texture = Texture::new(gpu, dimension, [face_size, face_size, 6], TextureFormat::Rgba8Unorm);
    set_orientation(vflip);
    for (layer, face) in (0..).zip(if vflip { [0, 1, 3, 2, 4, 5] } else { [0, 1, 2, 3, 4, 5] }) {
        let [left, top] = corners[face];
        let face = await_promise(Ok(cropped_bitmap(&image, left, top, face_size, face_size, &options))).await?;
        copy_external_image(gpu, ExternalImageSource::ImageBitmap(face), &texture, layer, false);
    }
    Ok(texture)
}

fn copy_external_image(gpu: &Gpu, source: ExternalImageSource, texture: &Texture, layer: u32, flip_y: bool) {
    let source = wgpu::CopyExternalImageSourceInfo { source, origin: wgpu::Origin2d::ZERO, flip_y };
    let origin = wgpu::Origin3d { x: 0, y: 0, z: layer };
    let destination = wgpu::TexelCopyTextureInfo { origin, ..texture.begin_write().as_image_copy() };
    let size = wgpu::Extent3d { depth_or_array_layers: 1, ..texture.raw.size() };
    gpu.queue.copy_external_image_to_texture(
        &source,
        destination.to_tagged(wgpu::PredefinedColorSpace::Srgb, false),
        size,
    );
}

/// Decodes a file to one or two tracks at [`SAMPLE_RATE`]. An offline context needs no user gesture.
pub async fn decode_audio(data_url: &str) -> Result<Vec<Vec<f32>>, Error> {
    let file = await_promise(fetch_response(data_url).await?.array_buffer()).await?;
    let context = OfflineAudioContext::new_with_number_of_channels_and_length_and_sample_rate(1, 1, SAMPLE_RATE as f32);
    let audio: AudioBuffer = await_promise(context.and_then(|context| context.decode_audio_data(&file))).await?;
    Ok((0..audio.number_of_channels().min(2)).filter_map(|track| audio.get_channel_data(track).ok()).collect())
}

/// A video file or the camera.
#[derive(Clone)]
pub struct Video {
    pub element: HtmlVideoElement,
    staging: Rc<RefCell<Option<StagingCanvas>>>,
}

/// Holds the captured frame. Firefox's WebGPU accepts a canvas as the source of a copy, but not a video element.
struct StagingCanvas {
    canvas: OffscreenCanvas,
    context: Context2d,
    /// The video's `currentSrc` and size, for which the canvas is known to be origin-clean.
    key: (JsValue, [u32; 2]),
}

impl StagingCanvas {
    fn new(video: &HtmlVideoElement, key: (JsValue, [u32; 2])) -> Result<Self, JsValue> {
        let canvas = OffscreenCanvas::new(key.1[0], key.1[1])?;
        let context: Context2d = canvas.get_context("2d")?.ok_or(JsValue::NULL)?.unchecked_into();
        context.draw_image(video, 0, 0)?;
        // This throws if the video has tainted the canvas. wgpu would panic on the same exception.
        context.get_image_data(0, 0, 1, 1)?;
        Ok(Self { canvas, context, key })
    }
}

/// The maximum difference between a playing video's time and the shader's before the video is seeked.
const MAX_DRIFT_SECONDS: f64 = 0.3;

impl Video {
    pub fn new(element: HtmlVideoElement) -> Self {
        Self { element, staging: Rc::default() }
    }

    pub async fn open(data_url: &str) -> Result<Self, Error> {
        let element = web_sys::window().and_then(|window| window.document()?.create_element("video").ok());
        let video = Self::new(element.ok_or_else(|| Error("videos need a page".into()))?.unchecked_into());
        video.element.set_muted(true);
        video.element.set_loop(true);
        video.element.set_preload("auto");
        _ = video.element.set_attribute("playsinline", "");
        video.element.set_src(data_url);
        let loaded = Promise::new(&mut |resolve, reject| {
            video.element.set_onloadeddata(Some(&resolve));
            video.element.set_onerror(Some(&reject));
        });
        await_promise::<JsValue>(Ok(loaded)).await?;
        Ok(video)
    }

    pub fn time(&self) -> f32 {
        self.element.current_time() as f32
    }

    /// Synchronizes a video file's playback position with `frame.time`.
    pub async fn sync_to_frame(&self, frame: &Frame) {
        // A recording without duration metadata has an infinite duration, so the remainder is the time itself.
        let time = f64::from(frame.time.max(0.0)) % self.element.duration();
        let drift = (self.element.current_time() - time).abs();
        if frame.live {
            if drift > MAX_DRIFT_SECONDS
                && drift < self.element.duration() - MAX_DRIFT_SECONDS
                && !self.element.seeking()
            {
                self.element.set_current_time(time);
            }
            if self.element.paused() {
                let playing = self.element.play();
                // `play` rejects if a pause interrupts it, which is not an error.
                wasm_bindgen_futures::spawn_local(async { _ = await_promise::<JsValue>(playing).await });
            }
            return;
        }
        _ = self.element.pause();
        if drift > 1e-3 {
            self.element.set_current_time(time);
        }
        // Polled, because several frames may be waiting on one element.
        while self.element.seeking() && self.element.error().is_none() {
            sleep_briefly().await;
        }
    }

    /// Captures the current frame for [`Self::copy_to`]. The previous frame stays while the video has none.
    pub fn capture_frame(&self, gpu: &Gpu) -> Result<(), Error> {
        let size @ [width, height] = [self.element.video_width(), self.element.video_height()];
        if self.element.ready_state() < HtmlMediaElement::HAVE_CURRENT_DATA || size.contains(&0) {
            return Ok(());
        }
        gpu.check_size(Dimension::Flat, size).map_err(|error| Error(format!("A video is too large: {error}.")))?;
        // Kept as a `JsValue`, because a `data:` URL may be megabytes long.
        let key = (js_sys::Reflect::get(&self.element, &"currentSrc".into()).unwrap_or_default(), size);
        let mut staging = self.staging.borrow_mut();
        let result = match staging.as_ref().filter(|staging| staging.key == key) {
            Some(StagingCanvas { context, .. }) => {
                context.clear_rect(0, 0, width, height);
                context.draw_image(&self.element, 0, 0)
            }
            None => StagingCanvas::new(&self.element, key).map(|canvas| *staging = Some(canvas)),
        };
        result.map_err(|_| {
            Error(
                "The video cannot be read. One from another origin needs CORS and the `crossorigin` attribute.".into(),
            )
        })
    }

    /// Uploads the captured frame, if there is one.
    pub fn copy_to(&self, gpu: &Gpu, texture: &mut Texture, vflip: bool) {
        let Some(StagingCanvas { canvas, key: (_, size), .. }) = &*self.staging.borrow() else { return };
        if texture.size() != *size || texture.raw.format() != TextureFormat::Rgba8Unorm {
            *texture = Texture::new_2d(gpu, *size, TextureFormat::Rgba8Unorm);
        }
        copy_external_image(gpu, ExternalImageSource::OffscreenCanvas(canvas.clone()), texture, 0, vflip);
    }
}
