//! The canvas surface, and device creation for it.

use web_sys::HtmlCanvasElement;
use wgpu::CurrentSurfaceTexture;

use super::{Error, Gpu, Renderer};
use crate::source::Dimension;

pub struct Screen {
    canvas: HtmlCanvasElement,
    surface: wgpu::Surface<'static>,
}

impl Screen {
    pub async fn open(canvas: HtmlCanvasElement) -> Result<(Self, Gpu), Error> {
        let (backends, name) = if crate::is_webgl_module() {
            (wgpu::Backends::GL, "WebGL2")
        } else {
            (wgpu::Backends::BROWSER_WEBGPU, "WebGPU")
        };
        let unavailable = || Error(format!("This browser has no {name}."));
        if !crate::is_webgl_module() && !has_webgpu() {
            return Err(unavailable());
        }
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let surface =
            instance.create_surface(wgpu::SurfaceTarget::Canvas(canvas.clone())).map_err(|_| unavailable())?;
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = instance.request_adapter(&options).await.map_err(|_| unavailable())?;
        // Shadertoy displays a shader's output without sRGB encoding.
        let format = surface.get_capabilities(&adapter).formats.into_iter().find(|format| !format.has_srgb_suffix());
        Ok((Self { canvas, surface }, Gpu::new(&adapter, format.ok_or_else(unavailable)?).await?))
    }

    /// Returns the canvas size, clamped to the device's texture size limit.
    pub fn size(&self, gpu: &Gpu) -> [u32; 2] {
        [self.canvas.width(), self.canvas.height()]
            .map(|extent| extent.clamp(1, gpu.get_max_texture_size(Dimension::Flat)))
    }

    pub fn present(&self, renderer: &Renderer) {
        let [width, height] = renderer.size();
        if self.surface.get_configuration().is_none_or(|current| [current.width, current.height] != [width, height])
            || [self.canvas.width(), self.canvas.height()] != [width, height]
        {
            // A WebGL2 canvas supports only the render attachment usage.
            let mut usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
            usage.set(wgpu::TextureUsages::COPY_DST, !crate::is_webgl_module());
            let configuration = wgpu::SurfaceConfiguration {
                usage,
                format: renderer.gpu.screen_format,
                color_space: wgpu::SurfaceColorSpace::Auto,
                width,
                height,
                present_mode: wgpu::PresentMode::Fifo,
                desired_maximum_frame_latency: 2,
                alpha_mode: wgpu::CompositeAlphaMode::Auto,
                view_formats: Vec::new(),
            };
            self.surface.configure(&renderer.gpu.device, &configuration);
        }
        if let CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) =
            self.surface.get_current_texture()
        {
            renderer.show(&frame.texture);
            renderer.gpu.queue.present(frame);
        }
    }
}

/// Whether `navigator.gpu` exists. wgpu panics if the browser lacks the requested backend.
fn has_webgpu() -> bool {
    let get_property = |object: wasm_bindgen::JsValue, name: &str| js_sys::Reflect::get(&object, &name.into());
    get_property(js_sys::global().into(), "navigator")
        .and_then(|navigator| get_property(navigator, "gpu"))
        .is_ok_and(|gpu| gpu.is_object())
}
