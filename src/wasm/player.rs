//! The `Player` API, which renders a shader to a canvas.

mod outline;
mod remote_media;

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use futures_channel::oneshot;
use js_sys::{Float32Array, Promise, Uint8Array};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;
use web_sys::{HtmlCanvasElement, HtmlVideoElement};

use super::argument::{read_argument, read_optional_argument};
use crate::driver::Severity;
use crate::graph::TextureSource;
use crate::options::{Options, Target};
use crate::project::share::{PipelineView, Playback, Snapshot};
use crate::project::{PassKind, Project};
use crate::render::host::Video;
use crate::render::{self, Error, Frame, Gpu, Probe, ProbeView, Renderer, Scene, Screen, TranslatedCode};
use outline::{Outline, ScheduledPass};
use remote_media::RemoteMedia;

#[derive(serde::Deserialize, Tsify)]
#[serde(default, rename_all = "camelCase")]
pub struct PlayerOptions {
    /// Whether a channel's `src` is fetched if it is an ordinary URL. The default is true. With false, for shaders
    /// from untrusted sources, the channel shows a placeholder.
    fetch_media: bool,
}

impl Default for PlayerOptions {
    fn default() -> Self {
        Self { fetch_media: true }
    }
}

/// Translates `text` and creates a player for it, with the macros and slider values stored in a project file or link.
/// Rejects with the first error in the shader.
#[wasm_bindgen]
pub async fn preview(
    canvas: HtmlCanvasElement,
    text: String,
    options: Option<Ts<PlayerOptions>>,
) -> Result<Player, JsError> {
    let Snapshot { project, options: stored, view, .. } = Snapshot::open(&text)?;
    let effect_size = [canvas.width(), canvas.height()];
    let translation = crate::driver::translate_project(
        &project,
        &Options { targets: vec![Target::Wgsl], effect_size, relaxed_limits: true, probe: None, ..stored },
    );
    if let Some(error) = translation.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error) {
        return Err(JsError::new(&format!("{}:{}:{}: {}", error.pass, error.line, error.column, error.message)));
    }
    let player = Player::create(canvas, options).await?;
    player.state.load(project, translation.into()).await?;
    player.restore_playback(view.playback);
    Ok(player)
}

/// Renders a shader at its canvas's size. It has no animation loop: each frame is drawn on request.
#[wasm_bindgen]
pub struct Player {
    state: Rc<PlayerState>,
    lost: Promise,
}

/// Pending asynchronous calls hold a reference to this, so the player may be freed at any time.
struct PlayerState {
    renderer: RefCell<Renderer>,
    screen: Screen,
    /// Incremented by each load, so that a slow load cannot replace a later one.
    load_generation: Cell<u32>,
    probe_generation: Cell<u32>,
    /// Absent if `fetchMedia` is false.
    remote_media: Option<RemoteMedia>,
    gpu: Rc<Gpu>,
}

fn increment_generation(counter: &Cell<u32>) -> u32 {
    counter.set(counter.get().wrapping_add(1));
    counter.get()
}

impl PlayerState {
    async fn load(&self, mut project: Project, code: TranslatedCode) -> Result<(), Error> {
        let generation = increment_generation(&self.load_generation);
        if let Some(remote_media) = &self.remote_media {
            remote_media.embed_files(&mut project).await?;
        }
        let previous_scene = self.renderer.borrow().scene();
        let scene = Scene::new(&self.gpu, &project, code, &previous_scene).await?;
        if self.load_generation.get() == generation {
            self.renderer.borrow_mut().set_scene(Rc::new(scene));
        }
        Ok(())
    }

    async fn render_frame(&self, frame: Frame) -> Result<(), Error> {
        let mut videos: Vec<_> =
            self.renderer.borrow().scene().media.iter().filter_map(|source| source.borrow().get_video()).collect();
        for video in &videos {
            video.sync_to_frame(&frame).await;
        }
        videos.extend(self.renderer.borrow().inputs.webcam.clone());
        videos.iter().try_for_each(|video| video.capture_frame(&self.gpu))?;
        let mut draw = pin!(self.gpu.run_in_error_scope(|| {
            let mut renderer = self.renderer.borrow_mut();
            renderer.resize(self.screen.size(&self.gpu));
            renderer.render(frame);
            self.screen.present(&renderer);
        }));
        // The first poll submits the frame. Its error scopes and `wait_until_idle` then share one round trip to the
        // GPU process.
        let first_poll = draw.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        self.gpu.wait_until_idle().await;
        let result = if let Poll::Ready(result) = first_poll { result } else { draw.await };
        result.map_err(|error| Error(format!("The GPU failed to render the frame: {error}")))
    }
}

impl Player {
    fn spawn<T: Into<JsValue>>(
        &self,
        operation: impl AsyncFnOnce(&PlayerState) -> Result<T, JsError> + 'static,
    ) -> Promise {
        let state = self.state.clone();
        future_to_promise(async move { Ok(operation(&state).await?.into()) })
    }

    /// Applies the stored state that does not belong to a frame or to the canvas.
    fn restore_playback(&self, Playback { uniforms, pipeline, pass, mouse, .. }: Playback) {
        let mut renderer = self.borrow_renderer();
        renderer.inputs.uniforms = uniforms.into_iter().collect();
        renderer.inputs.view = pipeline.unwrap_or_default();
        renderer.displayed_image = pass.map_or("", PassKind::name);
        if let Some(mouse) = mouse {
            renderer.inputs.mouse.restore(mouse);
        }
    }

    fn borrow_renderer(&self) -> std::cell::RefMut<'_, Renderer> {
        self.state.renderer.borrow_mut()
    }
}

#[wasm_bindgen]
impl Player {
    /// Creates a player with no shader loaded. Rejects if the browser does not support the graphics API.
    pub async fn create(canvas: HtmlCanvasElement, options: Option<Ts<PlayerOptions>>) -> Result<Player, JsError> {
        let remote_media = read_optional_argument("options", options)?.fetch_media.then(RemoteMedia::default);
        let (screen, gpu) = Screen::open(canvas).await?;
        let (sender, receiver) = oneshot::channel();
        let sender = std::sync::Mutex::new(Some(sender));
        gpu.device.set_device_lost_callback(move |_, message| {
            sender.lock().ok().and_then(|mut sender| sender.take()).map(|sender| sender.send(message));
        });
        let lost = future_to_promise(async { Ok(receiver.await.unwrap_or_default().into()) });
        let gpu = Rc::new(gpu);
        let renderer = RefCell::new(Renderer::new(gpu.clone(), screen.size(&gpu)));
        Ok(Self {
            state: Rc::new(PlayerState {
                renderer,
                screen,
                load_generation: Cell::new(0),
                probe_generation: Cell::new(0),
                remote_media,
                gpu,
            }),
            lost,
        })
    }

    /// Resolves with the browser's reason when the device is lost, or after `free`.
    #[wasm_bindgen(getter, unchecked_return_type = "Promise<string>")]
    pub fn lost(&self) -> Promise {
        self.lost.clone()
    }

    /// Loads a translation that includes WGSL, keeping the buffers' contents. The current shader keeps running until
    /// the new one is ready, and remains loaded if this rejects.
    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn load(
        &self,
        project: Ts<Project>,
        #[wasm_bindgen(unchecked_param_type = "Translation")] translation: JsValue,
    ) -> Promise {
        self.spawn(async move |state| {
            state.load(read_argument("project", &project)?, serde_wasm_bindgen::from_value(translation)?).await?;
            Ok(JsValue::UNDEFINED)
        })
    }

    /// Draws every pass once. Resolves when the GPU has finished, and rejects if it reports an error.
    #[wasm_bindgen(js_name = renderFrame, unchecked_return_type = "Promise<void>")]
    pub fn render_frame(&self, frame: Ts<Frame>) -> Promise {
        self.spawn(async move |state| {
            state.render_frame(read_argument("frame", &frame)?).await?;
            Ok(JsValue::UNDEFINED)
        })
    }

    /// Reads the displayed image as RGBA, top row first.
    #[wasm_bindgen(js_name = readPixels, unchecked_return_type = "Promise<Uint8Array<ArrayBuffer>>")]
    pub fn read_pixels(&self) -> Promise {
        let snapshot = self.borrow_renderer().capture_snapshot();
        self.spawn(async move |state| Ok(Uint8Array::from(snapshot.read(&state.gpu).await?.as_slice())))
    }

    /// Reads the exact values of one of Buffer A to D as RGBA, bottom row first.
    #[wasm_bindgen(js_name = readBuffer, unchecked_return_type = "Promise<Float32Array<ArrayBuffer>>")]
    pub fn read_buffer(&self, pass: Ts<PassKind>) -> Promise {
        self.spawn(async move |state| {
            let pass = read_argument("pass", &pass)?;
            let readback =
                state.renderer.borrow().get_history_texture(pass.name()).map(|texture| texture.read(&state.gpu));
            let bytes =
                readback.ok_or_else(|| Error(format!("{} is not a buffer of this shader.", pass.name())))?.await?;
            Ok(Float32Array::new(&Uint8Array::from(bytes.as_slice()).buffer()))
        })
    }

    /// Selects the pass that later frames display. If the shader has no such `pass`, they display Image.
    #[wasm_bindgen(js_name = setView)]
    pub fn set_view(&self, pass: Ts<PassKind>) -> Result<(), JsError> {
        self.borrow_renderer().displayed_image = read_argument("pass", &pass)?.name();
        Ok(())
    }

    /// The controls, outputs and channels of the loaded shader.
    #[wasm_bindgen(getter)]
    pub fn outline(&self) -> Result<Ts<Outline>, JsError> {
        Ok(outline::build_outline(&self.borrow_renderer().scene().graph).into_ts()?)
    }

    /// The passes of the loaded Shadertoy shader in draw order, with the effective sampler of each channel.
    #[wasm_bindgen(getter)]
    pub fn schedule(&self) -> Result<Vec<Ts<ScheduledPass>>, JsError> {
        let scene = self.borrow_renderer().scene();
        Ok(outline::list_scheduled_passes(&scene.graph).map(|pass| pass.into_ts()).collect::<Result<_, _>>()?)
    }

    /// Sets how later frames run a vertex, fragment or compute shader or an effect.
    #[wasm_bindgen(js_name = setPipelineView)]
    pub fn set_pipeline_view(&self, view: Ts<PipelineView>) -> Result<(), JsError> {
        self.borrow_renderer().inputs.view = read_argument("view", &view)?;
        Ok(())
    }

    /// Reads a storage buffer after the last frame, with at most `max_elements` elements of its runtime-sized array.
    #[wasm_bindgen(js_name = readStorage, unchecked_return_type = "Promise<BufferContents>")]
    pub fn read_storage(&self, name: String, max_elements: Option<u32>) -> Promise {
        self.spawn(async move |state| {
            let readback = state.renderer.borrow().read_storage(&state.gpu, &name, max_elements.unwrap_or(u32::MAX));
            let contents: render::BufferContents =
                readback.ok_or_else(|| Error(format!("No frame has used a storage buffer named {name}.")))?.await?;
            Ok(contents.into_ts()?)
        })
    }

    /// Resets every image and buffer to its initial contents.
    pub fn rewind(&self) {
        self.borrow_renderer().rewind();
    }

    /// Sets a custom uniform, by its `name` in `outline.controls`, or a member of a storage buffer. The value persists
    /// across `load`.
    #[wasm_bindgen(js_name = setUniform)]
    pub fn set_uniform(
        &self,
        name: String,
        #[wasm_bindgen(unchecked_param_type = "ArrayLike<number>")] value: Vec<f64>,
    ) {
        self.borrow_renderer().inputs.uniforms.insert(name, value);
    }

    /// Resets the mouse, the keyboard and the values of the custom uniforms.
    #[wasm_bindgen(js_name = resetInputs)]
    pub fn reset_inputs(&self) {
        self.borrow_renderer().inputs = Default::default();
    }

    /// `x` and `y` are in pixels from the bottom left.
    #[wasm_bindgen(js_name = pressMouse)]
    pub fn press_mouse(&self, x: f32, y: f32) {
        self.borrow_renderer().inputs.mouse.press([x, y]);
    }

    #[wasm_bindgen(js_name = dragMouse)]
    pub fn drag_mouse(&self, x: f32, y: f32) {
        self.borrow_renderer().inputs.mouse.drag([x, y]);
    }

    #[wasm_bindgen(js_name = releaseMouse)]
    pub fn release_mouse(&self) {
        self.borrow_renderer().inputs.mouse.release();
    }

    /// The current value of `iMouse`. An assigned value applies until the next press.
    #[wasm_bindgen(getter)]
    pub fn mouse(&self) -> Vec<f32> {
        self.borrow_renderer().inputs.mouse.to_uniform().into()
    }

    #[wasm_bindgen(setter)]
    pub fn set_mouse(&self, value: Vec<f32>) {
        self.borrow_renderer()
            .inputs
            .mouse
            .restore(std::array::from_fn(|index| value.get(index).copied().unwrap_or(0.0)));
    }

    /// `code` is a `KeyboardEvent`'s `keyCode`.
    #[wasm_bindgen(js_name = setKey)]
    pub fn set_key(&self, code: u8, is_down: bool) {
        self.borrow_renderer().inputs.keyboard.set_key(code, is_down);
    }

    /// Binds a playing `video` to the webcam channels. Without one, they show their placeholder.
    #[wasm_bindgen(js_name = setWebcam)]
    pub fn set_webcam(&self, video: Option<HtmlVideoElement>) {
        let webcam = &mut self.borrow_renderer().inputs.webcam;
        if webcam.as_ref().map(|webcam| &webcam.element) != video.as_ref() {
            *webcam = video.map(Video::new);
        }
    }

    /// Passes the latest 2,048 `samples` to the microphone channels. Without them, they use their placeholder.
    #[wasm_bindgen(js_name = setMicrophone)]
    pub fn set_microphone(&self, samples: Option<Vec<f32>>) -> Result<(), JsError> {
        let window = samples.map(|samples| samples.into_boxed_slice().try_into()).transpose();
        self.borrow_renderer().inputs.microphone =
            window.map_err(|_| JsError::new("`samples` must have 2,048 elements."))?;
        Ok(())
    }

    /// Renders `count` interleaved stereo samples at 44,100 Hz of the Sound pass, mixed with the channels' music.
    #[wasm_bindgen(js_name = renderAudio, unchecked_return_type = "Promise<Float32Array<ArrayBuffer>>")]
    pub fn render_audio(&self, first: u32, count: u32) -> Promise {
        let samples = first..first.saturating_add(count.min(render::MAX_SOUND_SAMPLES));
        self.spawn(async move |state| {
            Ok(Float32Array::from(render::render_audio(&state.gpu, &state.renderer, samples, true).await?.as_slice()))
        })
    }

    /// Renders the first `seconds` of the Sound pass, at most 180, as a 16-bit WAV file.
    #[wasm_bindgen(js_name = renderWav, unchecked_return_type = "Promise<Uint8Array<ArrayBuffer>>")]
    pub fn render_wav(&self, seconds: f64) -> Promise {
        self.spawn(async move |state| {
            Ok(Uint8Array::from(render::render_wav(&state.gpu, &state.renderer, seconds).await?.as_slice()))
        })
    }

    /// Displays a translation's `probe` instead of the image, starting with the next frame.
    #[wasm_bindgen(js_name = loadProbe, unchecked_return_type = "Promise<void>")]
    pub fn load_probe(
        &self,
        #[wasm_bindgen(unchecked_param_type = "Probe")] probe: JsValue,
        view: Ts<ProbeView>,
    ) -> Promise {
        let generation = increment_generation(&self.state.probe_generation);
        self.spawn(async move |state| {
            let scene = state.renderer.borrow().scene();
            let probe =
                Probe::new(&state.gpu, &scene, serde_wasm_bindgen::from_value(probe)?, read_argument("view", &view)?)
                    .await?;
            if state.probe_generation.get() == generation {
                state.renderer.borrow_mut().set_probe(Some(probe));
            }
            Ok(JsValue::UNDEFINED)
        })
    }

    #[wasm_bindgen(js_name = setProbeView)]
    pub fn set_probe_view(&self, view: Ts<ProbeView>) -> Result<(), JsError> {
        if let Some(probe) = &mut self.borrow_renderer().probe {
            probe.view = read_argument("view", &view)?;
        }
        Ok(())
    }

    #[wasm_bindgen(js_name = clearProbe)]
    pub fn clear_probe(&self) {
        increment_generation(&self.state.probe_generation);
        self.borrow_renderer().probe = None;
    }

    #[wasm_bindgen(js_name = summariseProbe, unchecked_return_type = "Promise<ProbeSummary>")]
    pub fn summarize_probe(&self) -> Promise {
        self.spawn(async move |state| {
            let summary = state.renderer.borrow().probe.as_ref().map(|probe| probe.summarize(&state.gpu));
            Ok(summary.ok_or_else(|| JsError::new("No probe is loaded."))?.await?.into_ts()?)
        })
    }

    /// Reads the probe's exact value for each evaluation in the last frame, at pixel (`x`, `y`) from the bottom left.
    #[wasm_bindgen(js_name = readProbe, unchecked_return_type = "Promise<ProbeReading>")]
    pub fn read_probe(&self, x: u32, y: u32) -> Promise {
        self.spawn(async move |state| Ok(render::read_probe(&state.gpu, &state.renderer, [x, y]).await?.into_ts()?))
    }

    /// Reads the last frame's texture of a channel whose source is a file, placeholder or input device.
    #[wasm_bindgen(js_name = readChannel, unchecked_return_type = "Promise<ChannelTexture | undefined>")]
    pub fn read_channel(&self, pass: Ts<PassKind>, index: usize) -> Promise {
        self.spawn(async move |state| {
            let scene = state.renderer.borrow().scene();
            let pass = scene.graph.find_pass(read_argument("pass", &pass)?).map(|index| &scene.graph.passes[index]);
            let channel = pass.and_then(|pass| *scene.graph.channels[pass.tab].get(index)?);
            let Some(TextureSource::Media(media)) = channel.map(|channel| channel.source) else {
                return Ok(JsValue::UNDEFINED);
            };
            let (size, readback) = {
                let texture = &scene.media[media].borrow().texture;
                (texture.raw.size(), texture.read_layers(&state.gpu))
            };
            let size = [size.width, size.height, size.depth_or_array_layers];
            Ok(serde_wasm_bindgen::to_value(&ChannelTexture { size, data: readback.await? })?)
        })
    }
}

#[derive(serde::Serialize, Tsify)]
struct ChannelTexture {
    /// Width, height and layers.
    size: [u32; 3],
    /// One or four bytes per texel, starting at v = 0.
    #[serde(with = "serde_bytes")]
    #[tsify(type = "Uint8Array<ArrayBuffer>")]
    data: Vec<u8>,
}
