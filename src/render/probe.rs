//! Draws an instrumented copy of a pass, to visualize an expression's value or the loop iteration count.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use wgpu::{BindingResource, TextureFormat};

use super::code::ShaderCode;
use super::executor::{Executor, Invocation};
use super::gpu::{Attachment, Buffer};
use super::program::{Program, ProgramDescriptor};
use super::texture::{self, Texture};
use super::{Error, Gpu, Renderer, Scene};
use crate::graph::plan::ProbePass;

const PROBE_FORMAT: TextureFormat = TextureFormat::Rgba32Float;

// Sentinel values of a probe's evaluation index.
const LAST_EVALUATION: i32 = -1;
const EVALUATION_COUNT: i32 = -2;

/// The maximum number of evaluations in one `ProbeReading`.
const MAX_LISTED_EVALUATIONS: u32 = 256;

/// The subset of [`crate::driver::Probe`] needed for rendering.
#[derive(Deserialize)]
pub struct ProbeCode {
    pass: ShaderCode,
    scalar: String,
    components: u32,
}

/// The display settings of a probe.
#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ProbeView {
    /// The probe was translated with `heat`.
    pub heat: bool,
    /// The zero-based index of the expression's evaluation to display. The default is the last.
    #[serde(default, rename = "round")]
    pub iteration: Option<u16>,
    /// The values that map to the darkest and brightest colors.
    pub range: [f32; 2],
}

/// Statistics of the probe's output in the last frame.
#[derive(Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ProbeSummary {
    /// The minimum and maximum finite values, if there are any.
    range: Option<[f32; 2]>,
    /// The maximum number of evaluations, or of loop iterations for `heat`, in any pixel.
    #[serde(rename = "mostRuns")]
    max_count: u32,
    nan_pixels: u32,
    infinite_pixels: u32,
}

/// One pixel's exact values.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ProbeReading {
    /// The number of evaluations of the expression, or of loop iterations for `heat`.
    runs: u32,
    /// The first 256 evaluations. Each component is the shortest string that parses back to the same value.
    values: Vec<Vec<String>>,
}

pub struct Probe {
    pub view: ProbeView,
    code: ProbeCode,
    /// `None` while the scene lacks the probed pass.
    compiled: Option<(ProbePass, Program)>,
    /// For each pixel: the displayed value, and the evaluation count.
    textures: RefCell<Option<[Texture; 2]>>,
    settings: Buffer,
}

impl Probe {
    pub async fn new(gpu: &Gpu, scene: &Scene, mut code: ProbeCode, view: ProbeView) -> Result<Self, Error> {
        code.components = code.components.clamp(1, 4);
        let settings = gpu.create_buffer(32, wgpu::BufferUsages::UNIFORM);
        let mut probe = Self { view, code, compiled: None, textures: None.into(), settings };
        gpu.run_in_error_scope(|| probe.compile(gpu, scene)).await??;
        Ok(probe)
    }

    /// Binds the probe to the resources of its pass in `scene`. The program is reused if it is unchanged.
    fn compile(&mut self, gpu: &Gpu, scene: &Scene) -> Result<(), Error> {
        let (ShaderCode { kind, bindings, wgsl, .. }, previous) = (&self.code.pass, self.compiled.take());
        let planned =
            scene.graph.plan_probe(*kind, bindings).ok_or_else(|| Error(format!("{} is not loaded.", kind.name())))?;
        let mut descriptor = ProgramDescriptor::new(gpu, scene, &planned.pass, std::slice::from_ref(wgsl))?;
        descriptor.slot_count = 2 * MAX_LISTED_EVALUATIONS;
        descriptor.draw.iter_mut().for_each(|draw| draw.targets = vec![Some(PROBE_FORMAT.into())]);
        let unchanged = previous.map(|(_, program)| program).filter(|program| program.descriptor == descriptor);
        self.compiled = Some((planned, unchanged.unwrap_or_else(|| Program::new(gpu, descriptor))));
        Ok(())
    }

    /// Returns the half selector of each draw. A float holds only 24 bits, so integers are drawn as two halves.
    fn get_half_selectors(&self) -> &'static [i32] {
        if matches!(self.code.scalar.as_str(), "int" | "uint") { &[1, 2] } else { &[0] }
    }

    fn format_component(&self, halves: &[[f32; 4]], component: usize) -> String {
        let bits = || halves[0][component] as i32 as u32 & 0xffff | (halves[1][component] as i32 as u32) << 16;
        match self.code.scalar.as_str() {
            "int" => (bits() as i32).to_string(),
            "uint" => bits().to_string(),
            "bool" => (halves[0][component] != 0.0).to_string(),
            _ => format!("{:?}", halves[0][component]),
        }
    }

    /// Draws the probe to `destination`. Returns false, without drawing, before the first frame.
    pub fn show(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, destination: &Attachment) -> bool {
        let (Some([values, counts]), Some((planned, _))) = (&*self.textures.borrow(), &self.compiled) else {
            return false;
        };
        let ProbeView { heat, iteration, range: [low, high] } = self.view;
        let flags = [heat, planned.is_bottom_first].map(|flag| f32::from(u8::from(flag)));
        let settings = [low, high, iteration.unwrap_or(0).into(), self.code.components as f32, flags[0], flags[1]];
        gpu.queue.write_buffer(&self.settings, 0, &settings.map(f32::to_le_bytes).concat());
        let [values, counts] = [values, counts].map(|texture| BindingResource::TextureView(&texture.view));
        gpu.draw_utility(
            encoder,
            "show_probe",
            &[(0, values), (4, counts), (5, self.settings.as_entire_binding())],
            destination,
        );
        true
    }

    pub fn summarize<'gpu>(&self, gpu: &'gpu Gpu) -> impl Future<Output = Result<ProbeSummary, Error>> + use<'gpu> {
        let readbacks = self
            .textures
            .borrow()
            .as_ref()
            .map(|textures| textures.each_ref().map(|probe_texture| probe_texture.read(gpu)));
        let (view, components) = (self.view, self.code.components as usize);
        async move {
            let mut summary = ProbeSummary::default();
            let Some([values, count]) = readbacks else { return Ok(summary) };
            for (value, [count, ..]) in
                texture::decode_float_texels(&values.await?).zip(texture::decode_float_texels(&count.await?))
            {
                summary.max_count = summary.max_count.max(count as u32);
                if view.heat || count <= view.iteration.unwrap_or(0).into() {
                    continue;
                }
                let value = &value[..components];
                summary.nan_pixels += u32::from(value.iter().any(|component| component.is_nan()));
                summary.infinite_pixels += u32::from(value.iter().any(|component| component.is_infinite()));
                for &component in value.iter().filter(|component| component.is_finite()) {
                    summary.range = Some(
                        summary.range.map_or([component; 2], |[low, high]| [low.min(component), high.max(component)]),
                    );
                }
            }
            Ok(summary)
        }
    }

    /// Draws the probe if it is in the pass at `index`.
    pub(super) fn draw(&self, executor: &Executor, encoder: &mut wgpu::CommandEncoder, index: usize) {
        let Some((ProbePass { pass, .. }, program)) = self.compiled.as_ref().filter(|(it, _)| it.index == index) else {
            return;
        };
        let (mut textures, size) = (self.textures.borrow_mut(), executor.resources.settings.size);
        textures.take_if(|[values, _]| values.size() != size);
        let [values, counts] =
            textures.get_or_insert_with(|| [(); 2].map(|()| Texture::new_2d(executor.gpu, size, PROBE_FORMAT)));
        let draws = [(counts, EVALUATION_COUNT), (values, self.view.iteration.map_or(LAST_EVALUATION, i32::from))];
        for (slot, (texture, iteration)) in (0..).zip(draws).take(if self.view.heat { 1 } else { 2 }) {
            let (targets, parameters) = (&[Some(Attachment::new(&texture.raw, 0, 0).view)], [0, iteration, 0]);
            executor
                .encode(encoder, &Invocation { index, pass, program, slot, parameters, targets, scissor_pixel: None });
        }
    }
}

impl Renderer {
    pub fn set_probe(&mut self, probe: Option<Probe>) {
        self.probe = probe;
        // A probe whose pass is not loaded stays inactive until a later scene has it.
        self.probe.iter_mut().for_each(|probe| _ = probe.compile(&self.gpu, &self.scene));
    }

    /// Runs one pixel of the last frame again for each evaluation index and half selector in `draws`. Returns the
    /// results as a one-row texture.
    fn replay_pixel(&self, probe: &Probe, [x, y]: [u32; 2], draws: &[(i32, i32)]) -> Result<Texture, Error> {
        let [width, height] = self.size();
        let compiled = probe.compiled.as_ref().filter(|_| x < width && y < height);
        let &(ProbePass { index, ref pass, is_bottom_first }, ref program) =
            compiled.ok_or_else(|| Error(format!("The probed pass has no pixel ({x}, {y}).")))?;
        let y = if is_bottom_first { y } else { height - 1 - y };
        let executor = self.create_executor(&self.last_frame);
        // The pass read the previous frame from its own target and from those of later passes.
        let swap_later_targets = || {
            let targets = self.scene.graph.passes[index..].iter().flat_map(|pass| pass.iter_targets());
            let images = targets.map(|target| &executor.resources.images[target.image]);
            images.filter(|image| image.was_swapped.get()).for_each(|image| image.swap());
        };
        let scratch = Texture::new_2d(&self.gpu, self.size(), PROBE_FORMAT);
        let (targets, scissor_pixel) = (&[Some(Attachment::new(&scratch.raw, 0, 0).view)], Some([x, y]));
        let row = Texture::new_2d(&self.gpu, [draws.len() as u32, 1], PROBE_FORMAT);
        let mut encoder = self.gpu.create_encoder();
        swap_later_targets();
        for (slot, &(iteration, half_selector)) in (0..).zip(draws) {
            let parameters = [0, iteration, half_selector];
            executor
                .encode(&mut encoder, &Invocation { index, pass, program, slot, parameters, targets, scissor_pixel });
            let [from, to] = [(&scratch, x, y), (&row, slot, 0)].map(|(texture, x, y)| wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x, y, z: 0 },
                ..texture.raw.as_image_copy()
            });
            encoder.copy_texture_to_texture(from, to, wgpu::Extent3d::default());
        }
        swap_later_targets();
        self.gpu.queue.submit([encoder.finish()]);
        Ok(row)
    }
}

/// Reads the probe's values at `pixel`, whose origin is the bottom left.
pub async fn read_probe(gpu: &Gpu, renderer: &RefCell<Renderer>, pixel: [u32; 2]) -> Result<ProbeReading, Error> {
    let no_probe_error = || Error("No probe is loaded.".into());
    let replay = |draws: &dyn Fn(&Probe) -> Vec<(i32, i32)>| {
        let mut renderer = renderer.borrow_mut();
        renderer.prepare_resources();
        let probe = renderer.probe.as_ref().ok_or_else(no_probe_error)?;
        Ok::<_, Error>(renderer.replay_pixel(probe, pixel, &draws(probe))?.read(gpu))
    };
    let count_bytes = replay(&|_| vec![(EVALUATION_COUNT, 0)])?.await?;
    let runs = texture::decode_float_texels(&count_bytes).next().map_or(0, |[runs, ..]| runs as u32);
    if runs == 0 || renderer.borrow().probe.as_ref().is_none_or(|probe| probe.view.heat) {
        return Ok(ProbeReading { runs, values: Vec::new() });
    }
    let iterations = 0..runs.min(MAX_LISTED_EVALUATIONS) as i32;
    let list_draws = |probe: &Probe| {
        iterations
            .clone()
            .flat_map(|iteration| probe.get_half_selectors().iter().map(move |half| (iteration, *half)))
            .collect()
    };
    let texels: Vec<_> = texture::decode_float_texels(&replay(&list_draws)?.await?).collect();
    let renderer = renderer.borrow();
    let probe = renderer.probe.as_ref().ok_or_else(no_probe_error)?;
    let format_value = |halves| {
        (0..probe.code.components as usize).map(|component| probe.format_component(halves, component)).collect()
    };
    Ok(ProbeReading { runs, values: texels.chunks_exact(probe.get_half_selectors().len()).map(format_value).collect() })
}
