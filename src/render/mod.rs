//! Executes a [`RenderGraph`](crate::graph::RenderGraph) on wgpu.
//!
//! A [`Scene`] is a graph compiled for the device. `Resources` holds its images and buffers from frame to frame, and an
//! `Executor` encodes its passes. Only `browser` and `screen` depend on web APIs.

mod blit;
mod code;
mod effect_sources;
mod executor;
mod gpu;
/// The platform layer, with one implementation for browsers and one for native builds.
#[cfg_attr(target_arch = "wasm32", path = "browser.rs")]
#[cfg_attr(not(target_arch = "wasm32"), path = "native.rs")]
pub mod host;
mod image;
mod inputs;
mod loop_limit;
mod media;
mod members;
mod mesh;
mod probe;
mod program;
mod provoking_vertex;
mod resources;
mod scene;
#[cfg(target_arch = "wasm32")]
mod screen;
mod sound;
mod texture;
mod uniforms;
mod webgpu_enums;

use std::fmt;
use std::rc::Rc;

pub use code::TranslatedCode;
pub use gpu::Gpu;
pub use inputs::Frame;
pub use members::BufferContents;
pub use probe::{Probe, ProbeView, read_probe};
pub use scene::Scene;
#[cfg(target_arch = "wasm32")]
pub use screen::Screen;
pub use sound::{MAX_SOUND_SAMPLES, render_audio, render_wav};
pub use texture::Texture;

use self::image::{Image, ImageLayout};
use crate::graph::{ImageLifetime, OutputResource};
use crate::source::Dimension;
use executor::Executor;
use gpu::Attachment;
use inputs::Inputs;
use resources::{ResourceSettings, Resources};

/// An error with a user-facing message.
#[derive(Debug)]
pub struct Error(pub String);

impl Error {
    pub fn from_display(cause: impl fmt::Display) -> Self {
        Self(cause.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

pub struct Renderer {
    pub inputs: Inputs,
    /// The name of a double-buffered image that `show` draws in place of the output. Any other name is ignored.
    pub displayed_image: &'static str,
    /// If set, it is displayed in place of either.
    pub probe: Option<Probe>,
    scene: Rc<Scene>,
    /// Created on first use, and again after a load, a resize or a rewind.
    resources: Option<Resources>,
    /// The double-buffered images, which outlive `resources`.
    history: Vec<Rc<Image>>,
    /// The last frame's output.
    screen: Rc<Image>,
    is_screen_bottom_first: bool,
    /// The textures of `TextureSource::Blank`, indexed by dimension.
    blank_textures: [Texture; 3],
    last_frame: Frame,
    /// Declared last, so that it is dropped after the textures.
    gpu: Rc<Gpu>,
}

fn create_screen(gpu: &Gpu, size: [u32; 2]) -> Rc<Image> {
    Rc::new(Image::new(gpu, ImageLayout::for_screen(gpu), size))
}

impl Renderer {
    pub fn new(gpu: Rc<Gpu>, size: [u32; 2]) -> Self {
        Self {
            inputs: Inputs::default(),
            displayed_image: "",
            probe: None,
            scene: Rc::default(),
            resources: None,
            history: Vec::new(),
            screen: create_screen(&gpu, size),
            is_screen_bottom_first: false,
            blank_textures: [Dimension::Flat, Dimension::Cube, Dimension::Volume].map(|it| Texture::blank(&gpu, it)),
            last_frame: Frame::default(),
            gpu,
        }
    }

    pub fn scene(&self) -> Rc<Scene> {
        self.scene.clone()
    }

    /// Replaces the scene. Each double-buffered image keeps the contents of the one with the same name.
    pub fn set_scene(&mut self, scene: Rc<Scene>) {
        let layouts = scene.image_layouts.iter().filter(|it| it.resource.lifetime == ImageLifetime::DoubleBuffered);
        let get_image = |layout: &ImageLayout| match self.find_history(&layout.resource.name) {
            Some(image) => image.clone(),
            None => Rc::new(Image::new(&self.gpu, layout.clone(), self.size())),
        };
        self.history = layouts.map(get_image).collect();
        (self.scene, self.resources) = (scene, None);
        let probe = self.probe.take();
        self.set_probe(probe);
    }

    /// Resets every image and buffer to its initial contents.
    pub fn rewind(&mut self) {
        self.history.clear();
        self.screen = create_screen(&self.gpu, self.size());
        self.set_scene(self.scene());
    }

    pub fn size(&self) -> [u32; 2] {
        self.screen.front().size()
    }

    pub fn resize(&mut self, size: [u32; 2]) {
        if size != self.size() {
            (self.screen, self.resources) = (create_screen(&self.gpu, size), None);
            for image in &mut self.history {
                if let Some(resized) = image.create_resized(&self.gpu, size) {
                    *image = Rc::new(resized);
                }
            }
        }
    }

    fn find_history(&self, name: &str) -> Option<&Rc<Image>> {
        self.history.iter().find(|image| image.layout.resource.name == name)
    }

    /// Returns the resources, after creating them if they are missing or their settings have changed.
    fn prepare_resources(&mut self) -> &mut Resources {
        let settings = ResourceSettings::new(&self.scene.graph, self.size(), &self.inputs);
        let find_image = |layout: &ImageLayout| match layout.resource.lifetime {
            ImageLifetime::Screen => Some(self.screen.clone()),
            ImageLifetime::DoubleBuffered => {
                self.history.iter().find(|it| it.layout.resource.name == layout.resource.name).cloned()
            }
            ImageLifetime::Frame | ImageLifetime::Persistent => None,
        };
        self.resources.take_if(|resources| resources.settings != settings);
        self.resources.get_or_insert_with(|| Resources::new(&self.gpu, &self.scene, settings, find_image))
    }

    /// `prepare_resources` must have run.
    fn create_executor<'a>(&'a self, frame: &'a Frame) -> Executor<'a> {
        let Self { gpu, scene, inputs, blank_textures, resources, .. } = self;
        let resources = resources.as_ref().expect("the resources are prepared");
        Executor { gpu, scene, resources, frame, inputs, blank_textures }
    }

    /// Runs the passes of the selected output once.
    pub fn render(&mut self, frame: Frame) {
        let (frame, gpu, scene) = (self.inputs.resolve_frame(frame), self.gpu.clone(), self.scene());
        // Undoing the swaps restores the last frame's inputs, because a draw writes only the back texture.
        self.history.iter().filter(|image| image.was_swapped.take() && frame.repeat).for_each(|image| image.swap());
        scene.media.iter().for_each(|media| media.borrow_mut().update(&gpu, &frame, &self.inputs));
        let outputs = &scene.graph.outputs;
        let selected = outputs.iter().find(|output| Some(&output.name) == self.inputs.view.output.as_ref());
        if let Some(output) = selected.or(outputs.first()) {
            let (mut encoder, size) = (gpu.create_encoder(), self.size());
            let resources = self.prepare_resources();
            if !frame.repeat {
                resources.previous_mouse = resources.mouse;
            }
            resources.mouse = resources.previous_mouse.advance(&frame, size, output.fixed_size.unwrap_or(size));
            resources.begin_frame(&gpu, &scene, &mut encoder, &frame);
            let executor = self.create_executor(&frame);
            for &index in &output.passes {
                // The probe draws first, so that it reads the same textures as its pass.
                self.probe.iter().for_each(|probe| probe.draw(&executor, &mut encoder, index));
                executor.run_pass(&mut encoder, index, 0);
            }
            self.is_screen_bottom_first = self.copy_to_screen(&executor, &mut encoder, output.resource);
            gpu.queue.submit([encoder.finish()]);
        }
        self.inputs.end_frame();
        self.last_frame = frame;
    }

    /// Returns whether the screen image then holds its bottom row first.
    fn copy_to_screen(&self, executor: &Executor, encoder: &mut wgpu::CommandEncoder, output: OutputResource) -> bool {
        let (Resources { images, buffers, blitter, .. }, screen) = (executor.resources, self.screen.front());
        match output {
            OutputResource::Image { index, is_bottom_first } if Rc::ptr_eq(&images[index], &self.screen) => {
                return is_bottom_first;
            }
            OutputResource::Image { index, is_bottom_first } => {
                blitter.show_texture(&self.gpu, encoder, images[index].front(), is_bottom_first, screen)
            }
            OutputResource::Buffer(index) => blitter.show_buffer(
                &self.gpu,
                encoder,
                &self.scene.graph.buffers[index].declared,
                &buffers[index],
                screen,
            ),
        }
        false
    }

    /// Draws the displayed image, top row first, to `destination`, which has the renderer's size and the screen's format.
    pub fn show(&self, destination: &wgpu::Texture) {
        let mut encoder = self.gpu.create_encoder();
        let can_copy =
            self.probe.is_none() && self.find_history(self.displayed_image).is_none() && !self.is_screen_bottom_first;
        // The canvas ignores alpha. A copy is many times faster than a draw on a software device.
        if can_copy && destination.usage().contains(wgpu::TextureUsages::COPY_DST) {
            encoder.copy_texture_to_texture(
                self.screen.front().raw.as_image_copy(),
                destination.as_image_copy(),
                destination.size(),
            );
        } else {
            self.draw_displayed_image(&mut encoder, destination);
        }
        self.gpu.queue.submit([encoder.finish()]);
    }

    fn draw_displayed_image(&self, encoder: &mut wgpu::CommandEncoder, destination: &wgpu::Texture) {
        let destination = Attachment::new(destination, 0, 0);
        if self.probe.as_ref().is_some_and(|probe| probe.show(&self.gpu, encoder, &destination)) {
            return;
        }
        let (entry_point, texture) = match self.find_history(self.displayed_image).map(|image| image.front()) {
            Some(cube) if cube.dimension == Dimension::Cube => {
                return cube.draw_sampled(&self.gpu, encoder, "show_cube", &cube.view, &destination);
            }
            Some(buffer) => ("show_flipped", buffer),
            None => (if self.is_screen_bottom_first { "show_flipped" } else { "show_image" }, self.screen.front()),
        };
        self.gpu.draw_utility(
            encoder,
            entry_point,
            &[(0, wgpu::BindingResource::TextureView(&texture.view))],
            &destination,
        );
    }

    /// Returns what `show` draws as an RGBA8 texture.
    pub fn capture_snapshot(&self) -> Texture {
        let texture = Texture::new_2d(&self.gpu, self.size(), wgpu::TextureFormat::Rgba8Unorm);
        let mut encoder = self.gpu.create_encoder();
        self.draw_displayed_image(&mut encoder, texture.begin_write());
        self.gpu.queue.submit([encoder.finish()]);
        texture
    }

    /// Returns the last contents of the double-buffered 2D image `name`.
    pub fn get_history_texture(&self, name: &str) -> Option<&Texture> {
        self.find_history(name).map(|image| image.front()).filter(|texture| texture.dimension == Dimension::Flat)
    }

    /// Reads a storage buffer after the last frame, with at most `max_elements` elements of its runtime-sized array.
    pub fn read_storage<'gpu>(
        &self,
        gpu: &'gpu Gpu,
        name: &str,
        max_elements: u32,
    ) -> Option<impl Future<Output = Result<BufferContents, Error>> + use<'gpu>> {
        let index = self.scene.graph.buffers.iter().position(|buffer| buffer.declared.name == name)?;
        let (declared, source) =
            (self.scene.graph.buffers[index].declared.clone(), &self.resources.as_ref()?.buffers[index]);
        let size = source.size().min(u64::from(declared.size) + u64::from(max_elements) * u64::from(declared.stride));
        let readback = gpu.read_back(
            size as u32,
            |encoder, buffer| encoder.copy_buffer_to_buffer(source, 0, buffer, 0, size),
            <[u8]>::to_vec,
        );
        Some(async move { Ok(members::decode_buffer(&declared, readback.await?)) })
    }
}
