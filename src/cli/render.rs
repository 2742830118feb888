//! `render`: the preview's renderer on Vulkan, Metal or Direct3D 12.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::arguments::{self, RenderArgs, SingleInputArgs};
use super::batch::create_progress_bar;
use super::files::ProjectDirectory;
use super::overwrite::OverwriteGuard;
use super::sources::has_extension;
use super::{CliError, ExitStatus, files, ineffective, input, print_stderr, print_warning, report, signature};
use crate::driver::{Translation, translate_project};
use crate::graph::plan::EffectFile;
use crate::graph::{OutputResource, RenderGraph};
use crate::options::{Options, Target};
use crate::project::share::{PipelineView, Snapshot};
use crate::project::{Channel, PassKind, Project, Source, media};
use crate::render::{self, BufferContents, Frame, Gpu, Renderer, Scene, TranslatedCode};
use crate::source::Dimension;

pub const DEFAULT_SIZE: [u32; 2] = [640, 360];

const MAX_SOUND_SECONDS: f64 = 180.0;

pub fn run_render(arguments: &RenderArgs) -> Result<ExitStatus, CliError> {
    let extension = arguments.output.extension().unwrap_or_default().to_ascii_lowercase();
    if !["png", "wav", "json", "bin"].iter().any(|known| extension == *known) {
        return Err(ExitStatus::Usage.with_message("the output must be a .png, .wav, .json or .bin file"));
    }
    if extension == "wav" {
        check_sound_flags(arguments)?;
    }
    let mut snapshot = arguments.input.load_snapshot()?;
    let options = Options {
        targets: vec![Target::Wgsl],
        effect_size: get_image_size(arguments, &snapshot),
        relaxed_limits: true,
        details: false,
        probe: None,
        ..snapshot.get_translation_options()
    };
    let translation = translate_project(&snapshot.project, &options);
    print_stderr(&report::format_diagnostics(
        &arguments.input.input.to_string_lossy(),
        &snapshot.project,
        &translation.diagnostics,
    ));
    if report::has_errors(&translation.diagnostics) {
        return Ok(ExitStatus::BadInput);
    }
    let effect_files = bind_effect_files(arguments, &mut snapshot.project, &translation)?;
    check_outputs(arguments)?;
    report_placeholders(&snapshot.project);
    let warnings = ineffective::check_render_flags(arguments, &snapshot, &translation);
    for warning in warnings.into_iter().chain(ineffective::check_slider_values(&options, &translation)) {
        print_warning(&warning);
    }
    pollster::block_on(async {
        let (gpu, mut renderer) =
            create_renderer(arguments, &snapshot, TranslatedCode { effect_files, ..translation.into() }).await?;
        check_uniform_values(arguments, &renderer.scene().graph)?;
        select_output(arguments, &mut renderer, &extension.to_string_lossy())?;
        if extension == "wav" {
            write_sound(&gpu, renderer, arguments).await
        } else {
            write_frames(&gpu, renderer, arguments, &snapshot).await
        }
    })?;
    Ok(ExitStatus::Success)
}

/// A `.wav` file always contains the Sound pass from time 0, so a flag that requests anything else is an error.
fn check_sound_flags(arguments: &RenderArgs) -> Result<(), CliError> {
    let message = if arguments.seconds.is_some_and(|seconds| seconds > MAX_SOUND_SECONDS) {
        format!("--seconds is at most {MAX_SOUND_SECONDS} for a .wav file")
    } else if arguments.frames.is_some() {
        "--frames does not apply to a .wav file: set its duration with --seconds".into()
    } else if arguments.time.is_some_and(|time| time != 0.0) {
        "--time does not apply to a .wav file, which starts at 0".into()
    } else if let Some(pass) = arguments.pass.as_ref().filter(|pass| *pass != "sound") {
        format!("--pass {pass} does not apply to a .wav file, which holds the Sound pass")
    } else {
        return Ok(());
    };
    Err(ExitStatus::Usage.with_message(message))
}

/// Checks the path of every frame before the first is drawn.
fn check_outputs(arguments: &RenderArgs) -> Result<(), CliError> {
    let guard = OverwriteGuard::new(arguments.force);
    if has_extension(&arguments.output, "wav") || format_frame_path(&arguments.output, 0).is_none() {
        return guard.check_output(&arguments.output, None);
    }
    let mut paths = (0..arguments.get_frame_count()).filter_map(|frame| format_frame_path(&arguments.output, frame));
    paths.try_for_each(|path| guard.check_output(&path, None))
}

fn get_image_size(arguments: &RenderArgs, snapshot: &Snapshot) -> [u32; 2] {
    arguments.size.or(snapshot.view.playback.resolution).unwrap_or(DEFAULT_SIZE)
}

/// Applies `--pass`, which must be compatible with the output file's `extension`.
fn select_output(arguments: &RenderArgs, renderer: &mut Renderer, extension: &str) -> Result<(), CliError> {
    let (scene, needs_buffer) = (renderer.scene(), matches!(extension, "json" | "bin"));
    let reject = |reason: &str| Err(ExitStatus::Usage.with_message(reason));
    let mut outputs = scene.graph.iter_selectable_outputs().peekable();
    if outputs.peek().is_some() && extension != "wav" {
        let outputs = outputs.filter(|output| !needs_buffer || matches!(output.resource, OutputResource::Buffer(_)));
        let names: Vec<_> = outputs.map(|output| output.name.clone()).collect();
        let saved = renderer.inputs.view.output.take().filter(|saved| names.contains(saved));
        return match arguments.pass.clone().or(saved).or(names.first().cloned()) {
            Some(name) if names.contains(&name) => {
                renderer.inputs.view.output = Some(name);
                Ok(())
            }
            Some(name) if !names.is_empty() => {
                reject(&format!("there is no `{name}` to write, only {}", names.join(", ")))
            }
            _ => reject("the shader writes no storage buffer"),
        };
    }
    let requested_kind = arguments
        .pass
        .as_deref()
        .map(arguments::parse_enum)
        .transpose()
        .map_err(|error| ExitStatus::Usage.with_message(error))?;
    match if extension == "wav" { Some(PassKind::Sound) } else { requested_kind } {
        _ if needs_buffer => reject("a Shadertoy shader has no storage buffer"),
        Some(kind) if scene.graph.find_pass(kind).is_none() => {
            reject(&format!("the shader has no {} pass", kind.name()))
        }
        Some(PassKind::Sound) if extension != "wav" => reject("Sound is written to a .wav file"),
        kind => {
            renderer.displayed_image = kind.map_or(renderer.displayed_image, PassKind::name);
            Ok(())
        }
    }
}

/// Returns the name of each settable value, its scalar count per element, and whether it is an array.
fn list_settable_values(graph: &RenderGraph) -> Vec<(String, u32, bool)> {
    let uniforms = graph.passes.iter().flat_map(|pass| pass.iter_uniforms());
    let uniforms = uniforms.filter_map(|uniform| Some((uniform.parameter_name.clone()?, &uniform.member)));
    let buffers = graph.buffers.iter().map(|buffer| &buffer.declared);
    let storage = buffers.flat_map(|buffer| buffer.members.iter().map(|it| (buffer.format_parameter_name(it), it)));
    let members = uniforms.chain(storage).map(|(name, it)| (name, it.columns * it.components, !it.arrays.is_empty()));
    let constants = graph.passes.iter().flat_map(|pass| &pass.shaders).flat_map(|shader| &shader.constants);
    members.chain(constants.map(|(_, name)| (name.clone(), 1, false))).collect()
}

fn check_uniform_values(arguments: &RenderArgs, graph: &RenderGraph) -> Result<(), CliError> {
    let declared = list_settable_values(graph);
    for (name, values) in &arguments.uniforms {
        let Some(&(_, width, is_array)) = declared.iter().find(|(declared_name, ..)| declared_name == name) else {
            let names: Vec<_> = declared.iter().take(20).map(|(name, ..)| &name[..]).collect();
            let others = if names.is_empty() { String::new() } else { format!("; it has {}", names.join(", ")) };
            return Err(ExitStatus::Usage.with_message(format!("the shader uses no uniform `{name}`{others}")));
        };
        if values.len() != width as usize && !(is_array && values.len() % width as usize == 0) {
            return Err(ExitStatus::Usage.with_message(format!(
                "`{name}` takes {width} components{}",
                if is_array { " for each element" } else { "" }
            )));
        }
    }
    Ok(())
}

/// Binds the image files that an effect's textures name to those textures' channels, unless already bound.
/// Returns the images of the textures that have no channel.
fn bind_effect_files(
    arguments: &RenderArgs,
    project: &mut Project,
    translation: &Translation,
) -> Result<Vec<EffectFile>, CliError> {
    let SingleInputArgs { input, overrides } = &arguments.input;
    let input_directory = input.is_file().then(|| ProjectDirectory::from_file(input));
    let directories: Vec<_> =
        input_directory.into_iter().chain(overrides.include_folders.iter().map(ProjectDirectory::from_path)).collect();
    let mut effect_files = Vec::new();
    for effect in &translation.effects {
        let sources = effect.textures.iter().filter_map(|texture| {
            Some((&texture.name, texture.annotations.iter().find(|annotation| annotation.name == "source")?))
        });
        for (index, (name, source)) in (1..).zip(sources) {
            let resolved = directories.iter().find_map(|directory| directory.find_file(&source.text).ok()?);
            match (project.passes[effect.tab as usize].channels.get_mut(index), resolved) {
                (Some(Some(_)), _) => {}
                (Some(channel), Some(path)) => {
                    *channel = Some(Channel::new(Source::Texture(input::load_media_file(&path)?)))
                }
                (None, Some(path)) => {
                    let media = input::load_media_file(&path)?;
                    effect_files.push(EffectFile { tab: effect.tab, texture_name: name.clone(), media });
                }
                _ => print_stderr(&format!("note: {} is a placeholder\n", source.text)),
            }
        }
    }
    Ok(effect_files)
}

fn report_placeholders(project: &Project) {
    for pass in &project.passes {
        for (index, channel) in pass.channels.iter().enumerate() {
            if let Some(stand_in) = channel.as_ref().and_then(|channel| media::stand_in(&channel.source)) {
                print_stderr(&format!(
                    "note: iChannel{index} of {} is a placeholder: {}\n",
                    pass.title(),
                    stand_in.name
                ));
            }
        }
    }
}

fn create_gpu_error(error: render::Error) -> CliError {
    ExitStatus::System.with_message(error)
}

async fn create_renderer(
    arguments: &RenderArgs,
    snapshot: &Snapshot,
    code: TranslatedCode,
) -> Result<(Rc<Gpu>, Renderer), CliError> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
    let adapter =
        instance.request_adapter(&wgpu::RequestAdapterOptions { power_preference, ..Default::default() }).await;
    let advice = "no GPU was found. On Linux without one, install Mesa's lavapipe (Debian: mesa-vulkan-drivers)";
    let gpu = Rc::new(
        Gpu::new(&adapter.map_err(|_| ExitStatus::System.with_message(advice))?, wgpu::TextureFormat::Rgba8Unorm)
            .await
            .map_err(create_gpu_error)?,
    );

    let playback = &snapshot.view.playback;
    let size = get_image_size(arguments, snapshot);
    let largest = gpu.get_max_texture_size(Dimension::Flat);
    if size.iter().any(|side| !(1..=largest).contains(side)) {
        return Err(ExitStatus::Usage
            .with_message(format!("the image width and height must be from 1 to {largest} pixels on this device")));
    }
    let scene = Scene::new(&gpu, &snapshot.project, code, &Scene::default()).await;
    let scene = Rc::new(scene.map_err(|error| ExitStatus::BadInput.with_message(error))?);
    let create = || {
        let mut renderer = Renderer::new(gpu.clone(), size);
        renderer.set_scene(scene);
        renderer
    };
    let mut renderer = gpu.run_in_error_scope(create).await.map_err(create_gpu_error)?;
    renderer.displayed_image = playback.pass.map_or("", PassKind::name);
    let saved = playback.pipeline.clone().unwrap_or_default();
    renderer.inputs.view = PipelineView {
        output: saved.output,
        mesh: arguments.mesh.or(saved.mesh),
        vertices: arguments.vertices.or(saved.vertices),
        instances: arguments.instances.or(saved.instances),
        groups: arguments.groups.or(saved.groups),
    };
    renderer.inputs.uniforms = playback.uniforms.clone().into_iter().chain(arguments.uniforms.clone()).collect();
    Ok((gpu, renderer))
}

async fn write_sound(gpu: &Gpu, renderer: Renderer, arguments: &RenderArgs) -> Result<(), CliError> {
    let seconds = arguments.seconds.unwrap_or(MAX_SOUND_SECONDS);
    let wav = render::render_wav(gpu, &RefCell::new(renderer), seconds).await.map_err(create_gpu_error)?;
    files::write_all([(arguments.output.clone(), signature::sign_wav(wav))])
}

async fn write_frames(
    gpu: &Gpu,
    mut renderer: Renderer,
    arguments: &RenderArgs,
    snapshot: &Snapshot,
) -> Result<(), CliError> {
    let playback = &snapshot.view.playback;
    let (frame_count, fps) = (arguments.get_frame_count(), arguments.get_frame_rate());
    let progress = create_progress_bar(frame_count as usize);
    for frame in progress.wrap_iter(0..frame_count) {
        let time = (arguments.time.unwrap_or(playback.time) + f64::from(frame) / fps) as f32;
        let (time_delta, frame_rate) = (fps.recip() as f32, Some(fps as f32));
        let frame_inputs = Frame {
            frame,
            time,
            time_delta,
            frame_rate,
            mouse: arguments.mouse.or(playback.mouse),
            ..Frame::default()
        };
        gpu.run_in_error_scope(|| renderer.render(frame_inputs)).await.map_err(create_gpu_error)?;
        let Some(path) = format_frame_path(&arguments.output, frame)
            .or_else(|| (frame + 1 == frame_count).then(|| arguments.output.clone()))
        else {
            gpu.wait_until_idle().await;
            continue;
        };
        let bytes = encode_output(gpu, &renderer, &arguments.output).await?;
        let checksum_file = (!has_extension(&path, "png")).then(|| signature::create_checksum_file(&path, &bytes));
        files::write_all(checksum_file.into_iter().chain([(path, bytes)]))?;
    }
    progress.finish_and_clear();
    Ok(())
}

/// Encodes the last frame or storage buffer in the format that the extension of `output` selects.
async fn encode_output(gpu: &Gpu, renderer: &Renderer, output: &Path) -> Result<Vec<u8>, CliError> {
    let buffer_name = renderer.inputs.view.output.as_deref().filter(|_| !has_extension(output, "png"));
    if let Some(readback) = buffer_name.and_then(|name| renderer.read_storage(gpu, name, u32::MAX)) {
        let buffer = readback.await.map_err(create_gpu_error)?;
        return Ok(if has_extension(output, "bin") { buffer.bytes } else { format_buffer_json(&buffer).into_bytes() });
    }
    let pixels = renderer.capture_snapshot().read(gpu).await.map_err(create_gpu_error)?;
    crate::export::encode_png(&pixels, renderer.size()).map_err(|error| ExitStatus::System.with_message(error))
}

/// Formats `buffer` as JSON with one line per member, in order. NaN and infinity become null.
fn format_buffer_json(buffer: &BufferContents) -> String {
    let lines = buffer.members.iter().map(|member| {
        let format_value = |&value: &f64| {
            if member.scalar == "float" {
                serde_json::to_string(&(value as f32)).unwrap_or_default()
            } else {
                value.to_string()
            }
        };
        format!(
            "  {}: [{}]",
            serde_json::json!(member.name),
            member.values.iter().map(format_value).collect::<Vec<_>>().join(", ")
        )
    });
    format!("{{\n{}\n}}\n", lines.collect::<Vec<_>>().join(",\n"))
}

/// Substitutes `frame` for the `%d` or `%03d` in `pattern`. Returns `None` if `pattern` has neither.
fn format_frame_path(pattern: &Path, frame: i32) -> Option<PathBuf> {
    let (before, rest) = pattern.to_str()?.rsplit_once('%')?;
    let (digits, after) = rest.split_once('d')?;
    let width = usize::from(if digits.is_empty() { 0 } else { digits.parse::<u8>().ok()? });
    Some(format!("{before}{frame:0width$}{after}").into())
}
