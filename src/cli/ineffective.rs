//! Finds the flags and stored values that have no effect on the requested outputs, so that none is ignored silently.

use super::arguments::{Overrides, RenderArgs, TranslateArgs};
use super::sources::has_extension;
use crate::driver::Translation;
use crate::options::{Options, ShaderModel, Target};
use crate::project::PassKind;
use crate::project::share::Snapshot;
use crate::source::{Language, Stage};

/// Pairs of a flag name and whether it was given on the command line.
type Flags<'a> = &'a [(&'a str, bool)];

#[derive(Default)]
struct Warnings(Vec<String>);

impl Warnings {
    /// Warns about each given flag unless `is_met`. `condition` is the text that follows "has no effect".
    fn warn_unless(&mut self, is_met: bool, condition: &str, flags: Flags) {
        let ineffective = flags.iter().filter(|(_, is_given)| *is_given && !is_met);
        self.0.extend(ineffective.map(|(flag, _)| format!("{flag} has no effect {condition}")));
    }
}

pub fn check_include_directories(overrides: &Overrides) -> impl Iterator<Item = String> {
    let missing = overrides.include_folders.iter().filter(|path| !path.is_dir());
    missing.map(|path| format!("-I {} has no effect: it is not a directory", path.display()))
}

pub fn check_translate_flags(arguments: &TranslateArgs, options: &Options, translation: &Translation) -> Vec<String> {
    use Target::{Glsl, Hlsl, Metal, Python, Reshade, Spirv, Unity, Unreal, Wgsl};
    let has_any = |targets: &[Target]| targets.iter().any(|target| options.targets.contains(target));
    let (hlsl, python, mut warnings) = (&arguments.hlsl, &arguments.python, Warnings::default());
    let vulkan_bindings = ("--vulkan-bindings", hlsl.vulkan_bindings);
    let hlsl_flags = [
        ("--shader-model", hlsl.shader_model.is_some()),
        ("--no-registers", hlsl.no_registers),
        ("--line-directives", hlsl.line_directives),
        vulkan_bindings,
    ];
    warnings.warn_unless(has_any(&[Hlsl]), "without --target hlsl", &hlsl_flags);
    warnings.warn_unless(options.hlsl.model != ShaderModel::Three, "in shader model 3.0", &[vulkan_bindings]);
    let export_flags = [
        ("--loops", hlsl.loops.is_some()),
        ("--branches", hlsl.branches.is_some()),
        ("--uniforms-as-constants", hlsl.uniforms_as_constants),
        ("--constant", !hlsl.constants.is_empty()),
    ];
    let has_hlsl = has_any(&[Hlsl, Unity, Unreal, Reshade]);
    warnings.warn_unless(has_hlsl, "without --target hlsl, unity, unreal or reshade", &export_flags);
    let python_flags = [
        ("--python", python.flavour.is_some()),
        ("--separate-runtime", python.separate_runtime),
        ("--no-fold", python.no_fold),
        ("--unroll", python.unroll),
        ("--tree-after", python.tree_after.is_some()),
        ("--graph", python.graph),
        ("--varying", python.varying),
    ];
    warnings.warn_unless(has_any(&[Python]), "without --target python", &python_flags);
    warnings.warn_unless(has_any(&[Wgsl]), "without --target wgsl", &[("--relaxed-limits", arguments.relaxed_limits)]);
    let has_details = arguments.json || has_any(&[Spirv]);
    warnings.warn_unless(has_details, "without --json or --target spirv", &[("--details", arguments.details)]);
    let has_passes = arguments.json || has_any(&[Wgsl, Hlsl, Spirv, Metal, Glsl]);
    warnings.warn_unless(
        has_passes,
        "on Python and exports, which hold every pass",
        &[("--pass", arguments.pass.is_some())],
    );
    let is_effect = translation.languages.contains(&Language::Reshade);
    warnings.warn_unless(
        is_effect,
        "unless the source is ReShade FX",
        &[("--effect-size", arguments.effect_size.is_some())],
    );
    if arguments.output.is_none() && !arguments.json {
        let images = translation.exports.iter().flat_map(|file| &file.images);
        warnings
            .0
            .extend(images.map(|image| format!("the export needs {}, which is written only with -o", image.name)));
    }
    warnings.0
}

pub fn check_render_flags(arguments: &RenderArgs, snapshot: &Snapshot, translation: &Translation) -> Vec<String> {
    let mut warnings = Warnings::default();
    let frame_flags = [
        ("--size", arguments.size.is_some()),
        ("--fps", arguments.fps.is_some()),
        ("--mouse", arguments.mouse.is_some()),
    ];
    warnings.warn_unless(!has_extension(&arguments.output, "wav"), "on a .wav file", &frame_flags);
    let reflections = || translation.passes.iter().filter_map(|pass| pass.reflection.as_ref());
    let has_stage = |stage| reflections().any(|reflection| reflection.stage == stage);
    let draw_flags = [
        ("--mesh", arguments.mesh.is_some()),
        ("--vertices", arguments.vertices.is_some()),
        ("--instances", arguments.instances.is_some()),
    ];
    warnings.warn_unless(has_stage(Stage::Vertex), "without a vertex shader", &draw_flags);
    warnings.warn_unless(
        has_stage(Stage::Compute),
        "without a compute shader",
        &[("--groups", arguments.groups.is_some())],
    );
    if let Some(image) = translation.passes.iter().find(|pass| pass.kind == PassKind::Image) {
        for &(index, _) in &arguments.input.overrides.channels {
            let is_read = image.bindings.textures.iter().any(|texture| texture.channel as usize == index);
            let flag = format!("--channel {index}");
            warnings.warn_unless(
                is_read,
                &format!("on the pixels: Image does not sample iChannel{index}"),
                &[(&flag, true)],
            );
        }
        let stored_pass = snapshot.view.playback.pass.filter(|_| arguments.pass.is_none());
        let has_pass = stored_pass.is_none_or(|kind| translation.passes.iter().any(|pass| pass.kind == kind));
        warnings.warn_unless(has_pass, "because the shader has no such pass", &[("`view.playback.pass`", true)]);
    }
    warnings.0
}

/// Returns a warning for each stored slider value that matches no uniform of a Shadertoy shader.
pub fn check_slider_values(options: &Options, translation: &Translation) -> Vec<String> {
    if translation.passes.is_empty() || translation.passes.iter().any(|pass| pass.kind == PassKind::File) {
        return Vec::new();
    }
    let check = |(name, values): (&String, &Vec<f64>)| match translation
        .passes
        .iter()
        .flat_map(|pass| &pass.bindings.uniforms)
        .find(|uniform| uniform.name == *name)
    {
        None => Some(format!("the stored value of `{name}` has no effect: the shader has no such uniform")),
        Some(uniform) => (uniform.components as usize != values.len()).then(|| {
            format!("`{name}` has {} components, but its stored value has {}", uniform.components, values.len())
        }),
    };
    options.uniforms.iter().filter_map(check).collect()
}
