//! `translate` and `check`.

use std::path::PathBuf;

use serde_json::json;

use super::arguments::{self, CheckArgs, TranslateArgs};
use super::batch::{self, BatchInput, GLSL_SUFFIX, JobOutput, TRANSLATION_SUFFIX};
use super::{CliError, ExitStatus, ineffective, input, report, signature, sources};
use crate::driver::{Diagnostic, PassOutput, Severity, Translation, translate_project};
use crate::options::{Options, Target};
use crate::project::share::Snapshot;
use crate::project::{PassKind, Project, is_identifier_char};
use crate::source::DiagnosticCode;

const RUNTIME_FILE: &str = "shaderglot_runtime.py";

fn create_job_output(
    shader: &BatchInput,
    project: &Project,
    diagnostics: &[Diagnostic],
    warnings: &[String],
) -> JobOutput {
    let status = if report::has_errors(diagnostics) { ExitStatus::BadInput } else { ExitStatus::Success };
    let mut stderr = report::format_diagnostics(&shader.get_display_name(), project, diagnostics);
    stderr.extend(warnings.iter().map(|warning| format!("warning: {}: {warning}\n", shader.get_display_name())));
    JobOutput { status, stdout: Vec::new(), stderr, files: Vec::new() }
}

pub fn run_check(arguments: &CheckArgs) -> Result<ExitStatus, CliError> {
    batch::run_batch(&arguments.inputs, None, false, |shader: &BatchInput, loaded: Result<Snapshot, CliError>| {
        let format_json = |status, diagnostics| {
            let mut line = json!({"file": shader.get_file_name(), "diagnostics": diagnostics});
            if let Some(number) = shader.number {
                line["shader"] = number.into();
            }
            JobOutput { status, stdout: format!("{line}\n").into_bytes(), stderr: String::new(), files: Vec::new() }
        };
        let snapshot = match loaded {
            Err(CliError { status, message }) if arguments.json => {
                return Ok(format_json(status, json!([{"severity": "error", "message": message}])));
            }
            other => other?,
        };
        let stored = snapshot.get_translation_options();
        let options = Options {
            targets: arguments.targets.clone(),
            relaxed_limits: arguments.relaxed_limits || stored.relaxed_limits,
            details: false,
            probe: None,
            ..stored
        };
        let translation = translate_project(&snapshot.project, &options);
        let warnings =
            [snapshot.describe_omissions(), ineffective::check_slider_values(&options, &translation)].concat();
        let mut diagnostics = translation.diagnostics;
        let outcome = create_job_output(shader, &snapshot.project, &diagnostics, &warnings);
        let title = snapshot.project.passes[0].title();
        diagnostics.extend(
            warnings
                .into_iter()
                .map(|text| Diagnostic::at_start(DiagnosticCode::IgnoredInput, Severity::Warning, title, text)),
        );
        Ok(if arguments.json { format_json(outcome.status, json!(diagnostics)) } else { outcome })
    })
}

pub fn run_translate(arguments: &TranslateArgs) -> Result<ExitStatus, CliError> {
    let (inputs, directory) = (&arguments.inputs.inputs, arguments.output.as_deref());
    if directory.is_none() && (inputs.len() > 1 || inputs[0].is_dir()) {
        return Err(ExitStatus::Usage.with_message("several shaders need an output directory: pass -o DIRECTORY"));
    }
    batch::run_batch(
        &arguments.inputs,
        directory,
        arguments.force,
        |shader: &BatchInput, loaded: Result<Snapshot, CliError>| {
            if directory.is_none() && shader.number.is_some() {
                return Err(ExitStatus::Usage
                    .with_message("the input holds several shaders: pass -o DIRECTORY, or choose one with --shader"));
            }
            let snapshot = loaded?;
            let options = arguments.merge_options(&snapshot.get_translation_options());
            let mut translation = translate_project(&snapshot.project, &options);
            if arguments.targets.is_empty() && directory.is_some() {
                downgrade_python_errors(&mut translation);
            }
            let warnings = [
                snapshot.describe_omissions(),
                ineffective::check_translate_flags(arguments, &options, &translation),
                ineffective::check_slider_values(&options, &translation),
            ];
            let mut outcome =
                create_job_output(shader, &snapshot.project, &translation.diagnostics, &warnings.concat());
            if translation.passes.is_empty() {
                return Ok(outcome);
            }
            if options.probe.is_some() && translation.probe.is_none() {
                return Err(ExitStatus::Usage.with_message("there is nothing to probe at that position"));
            }
            let mut outputs = collect_output_files(translation, &snapshot.project, shader, arguments)?;
            if let Some(directory) = directory {
                outcome.files = outputs.into_iter().map(|(name, bytes)| (directory.join(name), bytes)).collect();
            } else if outputs.len() <= 1 {
                outcome.stdout = outputs.pop().map_or(Vec::new(), |(_, bytes)| bytes);
            } else {
                let names: Vec<_> = outputs.iter().map(|(name, _)| name.display().to_string()).collect();
                let advice = "pass -o DIRECTORY, or choose one with --target and --pass";
                return Err(ExitStatus::Usage
                    .with_message(format!("this generates several files ({}): {advice}", names.join(", "))));
            }
            Ok(outcome)
        },
    )
}

/// Downgrades Python's errors for standalone shaders to warnings. Python supports only some stages, so this applies
/// when the target was not requested explicitly.
fn downgrade_python_errors(translation: &mut Translation) {
    if translation.passes.iter().all(|pass| pass.kind == PassKind::File) {
        let python_errors =
            translation.diagnostics.iter_mut().filter(|diagnostic| diagnostic.target == Some(Target::Python));
        python_errors.for_each(|diagnostic| diagnostic.severity = Severity::Warning);
    }
}

fn sign_file(path: PathBuf, text: String) -> (PathBuf, Vec<u8>) {
    let bytes = signature::sign_text(&path, text);
    (path, bytes)
}

/// Returns every output file of `translation`, with its path relative to the output directory.
fn collect_output_files(
    mut translation: Translation,
    project: &Project,
    shader: &BatchInput,
    arguments: &TranslateArgs,
) -> Result<Vec<(PathBuf, Vec<u8>)>, CliError> {
    // `a.vert` and `a.frag` are translated together, but each input writes only its own outputs, under its full name.
    let input_tab = project.passes.iter().position(|pass| pass.name == input::get_tab_title(&shader.path));
    let output_stem = &input_tab
        .map_or(shader.output_stem.clone(), |tab| shader.output_stem.with_file_name(&project.passes[tab].name));
    if !arguments.json {
        translation.passes.retain(|pass| input_tab.is_none_or(|tab| pass.tab as usize == tab));
    }
    let has_many_passes = translation.passes.len() > 1;
    let label = |pass: &PassOutput| match &pass.reflection {
        Some(reflection) if input_tab.is_some() && !pass.name.ends_with(|last: char| last.is_ascii_digit()) => {
            reflection.entry.clone()
        }
        Some(_) => pass.name.clone(),
        None => pass.name.to_lowercase(),
    };
    if let Some(requested) = &arguments.pass {
        let names: Vec<_> = translation.passes.iter().map(|pass| pass.name.clone()).collect();
        let kind = arguments::parse_enum::<PassKind>(requested).ok();
        translation
            .passes
            .retain(|pass| Some(pass.kind) == kind || pass.name == *requested || label(pass) == *requested);
        if translation.passes.is_empty() {
            let requested = kind.map_or(&requested[..], |kind| kind.name());
            return Err(
                ExitStatus::Usage.with_message(format!("there is no {requested} pass, only {}", names.join(", ")))
            );
        }
    }
    let path = |suffix: &str| PathBuf::from(format!("{}{suffix}", output_stem.display()));
    if arguments.json {
        return Ok(vec![(path(TRANSLATION_SUFFIX), format!("{}\n", json!(translation)).into_bytes())]);
    }
    let mut files = Vec::new();
    let mut add = |path, text: Option<String>| files.extend(text.map(|text| sign_file(path, text)));
    let extras = translation.python_extras.unwrap_or_default();
    // A script named `random.py` or `noise.py` would shadow the module of that name in its own imports.
    let script = if input_tab.is_some() {
        &output_stem.with_file_name(sources::get_file_name(output_stem).replace('.', "_"))
    } else {
        output_stem
    };
    add(
        format!("{}{}", script.display(), if output_stem.ends_with("shader") { ".py" } else { "_shader.py" }).into(),
        translation.python,
    );
    let mut images = Vec::new();
    for export in translation.exports {
        images.extend(export.images.into_iter().map(|image| (output_stem.with_file_name(image.name), image.bytes)));
        let suffix = export.name.rsplit_once('.').map_or("", |(_, suffix)| suffix);
        let target = json!(export.target);
        add(path(&format!(".{}.{suffix}", target.as_str().unwrap_or_default())), Some(export.text));
    }
    add(output_stem.with_file_name(RUNTIME_FILE), extras.runtime);
    add(path(".tree.txt"), extras.tree);
    add(path(".dot"), extras.graph);
    add(path(".varying.txt"), extras.varying);
    add(path(".probe.wgsl"), translation.probe.and_then(|probe| probe.pass.wgsl));
    files.extend(images.into_iter().filter(|_| arguments.output.is_some()));
    for pass in translation.passes {
        let part = if has_many_passes {
            format!("_{}", label(&pass).replace(|character| !is_identifier_char(character), "_"))
        } else {
            String::new()
        };
        let texts = [
            (".wgsl", pass.wgsl),
            (".hlsl", pass.hlsl),
            (".metal", pass.metal),
            (GLSL_SUFFIX, pass.glsl),
            (".spvasm", pass.spirv_listing),
        ];
        let get_path = |suffix: &str| path(&format!("{part}{suffix}"));
        files.extend(texts.into_iter().filter_map(|(suffix, text)| Some(sign_file(get_path(suffix), text?))));
        files.extend(pass.spirv.map(|bytes| (get_path(".spv"), bytes)));
    }
    Ok(files)
}
