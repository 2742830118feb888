//! The device wrapper, and the utility draws that all shaders share.

use std::cell::RefCell;

use futures_channel::oneshot;
use rustc_hash::FxHashMap;
use wgpu::{SamplerBindingType, TextureFormat};

use super::loop_limit::LoopLimitGuard;
use super::{Error, host, webgpu_enums};
use crate::graph::SamplerSettings;
use crate::source::Dimension;

pub type ReadbackFuture<'gpu> = std::pin::Pin<Box<dyn Future<Output = Result<Vec<u8>, Error>> + 'gpu>>;

/// A buffer that is destroyed on drop, because browsers otherwise keep the memory until the next garbage collection.
pub struct Buffer(wgpu::Buffer);

impl std::ops::Deref for Buffer {
    type Target = wgpu::Buffer;

    fn deref(&self) -> &wgpu::Buffer {
        &self.0
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.0.destroy();
    }
}

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The format of the displayed image, which can therefore be copied to the canvas.
    pub screen_format: TextureFormat,
    /// OpenGL takes a flat varying from a primitive's last vertex.
    pub is_opengl: bool,
    /// Whether a texture can be viewed as sRGB.
    pub has_view_formats: bool,
    /// lavapipe's anisotropic filter blurs even a lookup at an explicit level, so it is not used.
    supports_anisotropy: bool,
    /// Present only on a driver that limits loop iterations.
    pub loop_limit_guard: Option<LoopLimitGuard>,
    adapter: wgpu::Adapter,
    /// Browser WebGPU invokes callbacks by itself; every other backend must be polled.
    needs_polling: bool,
    utility_module: wgpu::ShaderModule,
    utility_pipelines: RefCell<FxHashMap<(&'static str, TextureFormat), wgpu::RenderPipeline>>,
    samplers: RefCell<Vec<(SamplerSettings, SamplerBindingType, wgpu::Sampler)>>,
}

impl Gpu {
    pub async fn new(adapter: &wgpu::Adapter, screen_format: TextureFormat) -> Result<Self, Error> {
        let mut optional_features = wgpu::Features::FLOAT32_FILTERABLE
            | wgpu::Features::FLOAT32_BLENDABLE
            | wgpu::Features::CLIP_DISTANCES
            | wgpu::Features::DUAL_SOURCE_BLENDING
            | wgpu::Features::PRIMITIVE_INDEX
            | wgpu::Features::TEXTURE_FORMAT_16BIT_NORM
            | wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
        let is_lavapipe = cfg!(not(target_arch = "wasm32")) && adapter.get_info().name.starts_with("llvmpipe");
        optional_features.set(wgpu::Features::VERTEX_WRITABLE_STORAGE, is_lavapipe);
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & optional_features,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await.map_err(Error::from_display)?;
        // The default handler panics, which would also abort the translator.
        device.on_uncaptured_error(std::sync::Arc::new(|error| host::log_error(&error.to_string())));
        Ok(Self {
            utility_module: device.create_shader_module(wgpu::include_wgsl!("utility.wgsl")),
            needs_polling: adapter.get_info().backend != wgpu::Backend::BrowserWebGpu,
            is_opengl: adapter.get_info().backend == wgpu::Backend::Gl,
            has_view_formats: adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::VIEW_FORMATS),
            supports_anisotropy: !is_lavapipe,
            loop_limit_guard: is_lavapipe.then(|| LoopLimitGuard::new(&device, &queue)),
            adapter: adapter.clone(),
            utility_pipelines: RefCell::default(),
            screen_format,
            samplers: RefCell::default(),
            device,
            queue,
        })
    }

    /// Returns the device's features for `format`, or `None` if it does not support the format.
    pub fn get_format_features(&self, format: TextureFormat) -> Option<wgpu::TextureFormatFeatures> {
        let features = self.device.features();
        features.contains(format.required_features()).then(|| {
            match features.contains(wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES) {
                true => self.adapter.get_texture_format_features(format),
                false => format.guaranteed_format_features(features),
            }
        })
    }

    pub fn get_max_texture_size(&self, dimension: Dimension) -> u32 {
        let limits = self.device.limits();
        if dimension == Dimension::Volume { limits.max_texture_dimension_3d } else { limits.max_texture_dimension_2d }
    }

    pub fn check_size(&self, dimension: Dimension, size: [u32; 2]) -> Result<(), Error> {
        let (extent, limit) = (size[0].max(size[1]), self.get_max_texture_size(dimension));
        if extent > limit {
            return Err(Error(format!("a side has {extent} texels, but this device's limit is {limit}")));
        }
        Ok(())
    }

    /// Returns a sampler with `settings`, as far as a binding of the type `ty` allows them.
    pub fn get_sampler(&self, settings: &SamplerSettings, ty: SamplerBindingType) -> wgpu::Sampler {
        let mut samplers = self.samplers.borrow_mut();
        if let Some((.., sampler)) = samplers.iter().find(|cached| cached.1 == ty && cached.0 == *settings) {
            return sampler.clone();
        }
        let mut descriptor = webgpu_enums::parse_sampler(settings);
        if ty != SamplerBindingType::Filtering || !self.supports_anisotropy {
            descriptor.anisotropy_clamp = 1;
        }
        if ty == SamplerBindingType::NonFiltering {
            (descriptor.mag_filter, descriptor.min_filter, descriptor.mipmap_filter) = Default::default();
        }
        descriptor.compare = (ty == SamplerBindingType::Comparison).then_some(wgpu::CompareFunction::LessEqual);
        samplers.push_mut((settings.clone(), ty, self.device.create_sampler(&descriptor))).2.clone()
    }

    pub fn create_encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    pub fn create_buffer(&self, size: u32, usage: wgpu::BufferUsages) -> Buffer {
        let (size, usage) = (size.into(), usage | wgpu::BufferUsages::COPY_DST);
        Buffer(self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        }))
    }

    pub fn create_initialized_buffer(&self, usage: wgpu::BufferUsages, bytes: &[u8]) -> Buffer {
        let buffer = self.create_buffer(bytes.len() as u32, usage);
        self.queue.write_buffer(&buffer, 0, bytes);
        buffer
    }

    pub fn create_module(&self, wgsl: &str) -> wgpu::ShaderModule {
        let text = if cfg!(feature = "webgl") && self.is_opengl {
            pad_uniform_structs(polyfill_level_queries(wgsl)).into()
        } else {
            wgsl.into()
        };
        self.device
            .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(text) })
    }

    /// Like `create_module`, for the user's code. Its pipeline needs a layout from `create_guarded_layout`.
    pub fn create_guarded_module(&self, wgsl: &str) -> wgpu::ShaderModule {
        #[cfg(not(target_arch = "wasm32"))]
        if let Some(instrumented) = self.loop_limit_guard.as_ref().and_then(|guard| guard.instrument(wgsl)) {
            return self.create_module(&instrumented);
        }
        self.create_module(wgsl)
    }

    /// Creates a pipeline layout from `layouts` and the loop limit guard's layout, if there is a guard.
    pub fn create_guarded_layout(&self, layouts: &[wgpu::BindGroupLayout]) -> wgpu::PipelineLayout {
        let mut layouts: Vec<_> = layouts.iter().map(Some).collect();
        if let Some(guard) = &self.loop_limit_guard {
            layouts.resize(layouts.len().max(guard.group_index as usize), None);
            layouts.push(Some(&guard.layout));
        }
        let descriptor = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &layouts, ..Default::default() };
        self.device.create_pipeline_layout(&descriptor)
    }

    /// Returns the index and the bind group that `create_guarded_layout` adds.
    pub fn get_guard_bind_group(&self) -> Option<(u32, wgpu::BindGroup)> {
        self.loop_limit_guard.as_ref().map(|guard| (guard.group_index, guard.bind_group.clone()))
    }

    /// Returns the compiler's first error in `wgsl`. The error from `run_in_error_scope` may omit the details.
    pub async fn get_compilation_error(&self, wgsl: &str) -> Option<String> {
        let mut module = None;
        self.run_in_error_scope(|| module = Some(self.create_module(wgsl))).await.err()?;
        let messages = module?.get_compilation_info().await.messages;
        Some(messages.into_iter().find(|message| message.message_type == wgpu::CompilationMessageType::Error)?.message)
    }

    /// Reads back a buffer of `size` bytes after all previously submitted work. `copy` fills the buffer, and `decode`
    /// converts its mapped contents. Fails if the driver terminated a loop of that work early.
    pub fn read_back(
        &self,
        size: u32,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
        decode: impl FnOnce(&[u8]) -> Vec<u8> + 'static,
    ) -> ReadbackFuture<'_> {
        let flag_size = if self.loop_limit_guard.is_some() { 4 } else { 0 };
        let (buffer, mut encoder) =
            (self.create_buffer(size + flag_size, wgpu::BufferUsages::MAP_READ), self.create_encoder());
        copy(&mut encoder, &buffer);
        self.loop_limit_guard.iter().for_each(|guard| guard.copy_flag(&mut encoder, &buffer, size.into()));
        self.queue.submit([encoder.finish()]);
        let (sender, receiver) = oneshot::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| _ = sender.send(result));
        Box::pin(async move {
            self.wait_for_callback(receiver)
                .await
                .and_then(Result::ok)
                .ok_or_else(|| Error("The GPU did not return the result.".into()))?;
            buffer.get_mapped_range(..).map_err(Error::from_display).and_then(|mapped| {
                let (bytes, flag) = mapped.split_at(size as usize);
                LoopLimitGuard::check_flag(flag).map(|()| decode(bytes))
            })
        })
    }

    /// Returns the vertex stage that covers a target with one triangle.
    pub fn get_fullscreen_vertex_state(&self) -> wgpu::VertexState<'_> {
        let (module, compilation_options) = (&self.utility_module, Default::default());
        wgpu::VertexState { module, entry_point: Some("cover_target"), compilation_options, buffers: &[] }
    }

    /// Creates a pipeline that runs a fragment entry point over a whole target with `format` and `sample_count`.
    pub fn create_fullscreen_pipeline(
        &self,
        module: &wgpu::ShaderModule,
        entry: &str,
        format: TextureFormat,
        sample_count: u32,
    ) -> wgpu::RenderPipeline {
        let (is_depth, color_targets) = (format.has_depth_aspect(), [Some(format.into())]);
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: self.get_fullscreen_vertex_state(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(entry),
                compilation_options: Default::default(),
                targets: if is_depth { &[] } else { &color_targets },
            }),
            primitive: Default::default(),
            depth_stencil: is_depth.then(|| create_depth_state(format, wgpu::CompareFunction::Always)),
            multisample: wgpu::MultisampleState { count: sample_count, ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }

    /// Runs an entry point of utility.wgsl. `resources` holds pairs of a binding number and a resource.
    pub fn draw_utility(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        entry: &'static str,
        resources: &[(u32, wgpu::BindingResource<'_>)],
        target: &Attachment,
    ) {
        let mut pipelines = self.utility_pipelines.borrow_mut();
        let format = target.view.texture().format();
        let pipeline = pipelines
            .entry((entry, format))
            .or_insert_with(|| self.create_fullscreen_pipeline(&self.utility_module, entry, format, 1));
        self.draw_fullscreen(encoder, pipeline, resources, target);
    }

    pub fn draw_fullscreen(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        pipeline: &wgpu::RenderPipeline,
        resources: &[(u32, wgpu::BindingResource<'_>)],
        target: &Attachment,
    ) {
        let entries: Vec<_> =
            resources.iter().cloned().map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        let group = (!entries.is_empty()).then(|| {
            let layout = &pipeline.get_bind_group_layout(0);
            self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
        });
        let is_volume = target.view.texture().dimension() == wgpu::TextureDimension::D3;
        let attachment = wgpu::RenderPassColorAttachment {
            view: &target.view,
            depth_slice: is_volume.then_some(target.layer),
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
        };
        let depth = wgpu::RenderPassDepthStencilAttachment {
            view: &target.view,
            depth_ops: Some(Default::default()),
            stencil_ops: None,
        };
        let descriptor = match target.view.texture().format().has_depth_aspect() {
            true => wgpu::RenderPassDescriptor { depth_stencil_attachment: Some(depth), ..Default::default() },
            false => wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() },
        };
        let mut pass = encoder.begin_render_pass(&descriptor);
        pass.set_pipeline(pipeline);
        group.inspect(|group| pass.set_bind_group(0, group, &[]));
        pass.draw(3 * target.layer..3 * target.layer + 3, 0..1);
    }

    /// Runs `operation` and returns its result, or the first error that the device reports for it.
    pub async fn run_in_error_scope<T>(&self, operation: impl FnOnce() -> T) -> Result<T, Error> {
        let [memory, internal, validation] =
            [wgpu::ErrorFilter::OutOfMemory, wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::Validation]
                .map(|filter| self.device.push_error_scope(filter));
        let result = operation();
        for scope in [validation.pop(), internal.pop(), memory.pop()] {
            if let Some(error) = scope.await {
                return Err(Error::from_display(error));
            }
        }
        Ok(result)
    }

    /// Waits until all submitted work has completed.
    pub async fn wait_until_idle(&self) {
        let (sender, receiver) = oneshot::channel();
        self.queue.on_submitted_work_done(move || _ = sender.send(()));
        self.wait_for_callback(receiver).await;
    }

    /// Waits for a device callback to send to `receiver`, polling the device if necessary.
    pub async fn wait_for_callback<T>(&self, mut receiver: oneshot::Receiver<T>) -> Option<T> {
        if !self.needs_polling {
            return receiver.await.ok();
        }
        loop {
            self.device.poll(wgpu::PollType::Poll).ok()?;
            match receiver.try_recv().ok()? {
                Some(value) => return Some(value),
                None => host::sleep_briefly().await,
            }
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // Otherwise browsers keep the device until the next garbage collection.
        self.device.destroy();
    }
}

/// One mip level of one layer of a texture, used as a render target.
pub struct Attachment {
    pub view: wgpu::TextureView,
    pub layer: u32,
}

impl Attachment {
    pub fn new(texture: &wgpu::Texture, level: u32, layer: u32) -> Self {
        let is_volume = texture.dimension() == wgpu::TextureDimension::D3;
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(if is_volume { wgpu::TextureViewDimension::D3 } else { wgpu::TextureViewDimension::D2 }),
            base_mip_level: level,
            mip_level_count: Some(1),
            base_array_layer: if is_volume { 0 } else { layer },
            array_layer_count: Some(1),
            ..Default::default()
        });
        Self { view, layer }
    }
}

/// Pads each uniform buffer's struct to a multiple of 16 bytes, as WebGL2 requires.
fn pad_uniform_structs(wgsl: String) -> String {
    let declarations =
        wgsl.lines().filter_map(|line| line.split_once("> ").filter(|(start, _)| start.contains("var<uniform")));
    let struct_headers =
        declarations.filter_map(|(_, rest)| Some(format!("struct {} {{", rest.split_once(": ")?.1.split_once(';')?.0)));
    struct_headers.fold(wgsl.clone(), |text, struct_header| match text.split_once(&struct_header) {
        Some((before, rest)) if !rest.trim_start().starts_with("@align") => {
            format!("{before}{struct_header} @align(16){rest}")
        }
        _ => text,
    })
}

/// Replaces `textureNumLevels`, which GLSL ES 3.00 lacks. Every texture here has a full mip chain, so the level count
/// follows from its size.
fn polyfill_level_queries(wgsl: &str) -> String {
    let mut parts = wgsl.split("textureNumLevels(");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_at(part.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(part.len()));
        text +=
            &format!("u32(1.0 + log2(0.5 + f32(max(textureDimensions({name}).x, textureDimensions({name}).y))){rest}");
    }
    text
}

pub fn create_depth_state(format: TextureFormat, compare: wgpu::CompareFunction) -> wgpu::DepthStencilState {
    let (stencil, bias) = Default::default();
    wgpu::DepthStencilState { format, depth_write_enabled: Some(true), depth_compare: Some(compare), stencil, bias }
}
