//! Runs one job per shader, in parallel, and with `--watch` again when files change.

use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::arguments::{BatchArgs, Overrides};
use super::pending::{OutputFiles, OutputOwners, PendingOutputs};
use super::{
    CliError, ExitStatus, files, ineffective, input, print_stderr, print_stdout, print_warning, signature, sources,
};
use crate::project::share::Snapshot;

/// Editors save in several steps, so a run starts only after no file has changed for this long.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(60);

#[derive(Clone)]
pub struct BatchInput {
    pub path: PathBuf,
    /// The path of its outputs relative to the output directory, without an extension.
    pub output_stem: PathBuf,
    /// Its 1-based position in a JSON array of several shaders.
    pub number: Option<usize>,
}

impl BatchInput {
    pub fn get_file_name(&self) -> String {
        if input::is_link(&self.path) { "link".into() } else { self.path.display().to_string() }
    }

    pub fn get_display_name(&self) -> String {
        self.get_file_name() + &self.number.map_or(String::new(), |number| format!(" (shader {number})"))
    }

    fn get_array_element(&self, number: usize) -> Self {
        let output_stem = format!("{}_{number}", self.output_stem.display()).into();
        Self { path: self.path.clone(), output_stem, number: Some(number) }
    }
}

/// The output of one job. It is buffered so that the output of different shaders does not interleave.
pub struct JobOutput {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
    pub files: OutputFiles,
}

/// A job also receives load errors, since `check --json` reports them in its own format.
pub trait Job: Fn(&BatchInput, Result<Snapshot, CliError>) -> Result<JobOutput, CliError> + Sync {}
impl<F: Fn(&BatchInput, Result<Snapshot, CliError>) -> Result<JobOutput, CliError> + Sync> Job for F {}

pub fn create_progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} ({eta} left)").expect("the template is valid");
    if length > 1 { ProgressBar::new(length as u64).with_style(style) } else { ProgressBar::hidden() }
}

/// Runs `job` for each input. The directory `output` is excluded from the search for inputs. `force` lets outputs
/// replace files that Shaderglot did not generate.
pub fn run_batch(
    arguments: &BatchArgs,
    output: Option<&Path>,
    force: bool,
    job: impl Job,
) -> Result<ExitStatus, CliError> {
    ineffective::check_include_directories(&arguments.overrides).for_each(|warning| print_warning(&warning));
    let mut batch = Batch { arguments, force, job, input_hashes: Mutex::default(), owners: OutputOwners::default() };
    if !arguments.watch {
        return Ok(batch.run_once(&collect_inputs(&arguments.inputs, output)?));
    }
    let to_watch_error = |error: notify::Error| ExitStatus::System.with_message(format!("cannot watch: {error}"));
    let (sender, events) = mpsc::channel();
    // Excludes access events, which reading an input would trigger.
    let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(move |_| _ = sender.send(()), config).map_err(to_watch_error)?;
    if let Some(input) = arguments.inputs.iter().find(|input| !input.exists()) {
        let message = format!("--watch takes files and directories, and `{}` is neither", input.display());
        return Err(ExitStatus::Usage.with_message(message));
    }
    let Overrides { include_folders, with, channels, .. } = &arguments.overrides;
    let flag_paths = include_folders.iter().chain(with).chain(channels.iter().map(|(_, path)| path));
    let mut watched = Vec::new();
    for path in arguments.inputs.iter().chain(flag_paths).filter(|path| path.exists()) {
        // Watches the directory: many editors save by replacing the file, and a project refers to nearby files.
        let directory = if path.is_dir() { path } else { files::get_parent_directory(path) };
        if !watched.contains(&directory) {
            watcher.watch(directory, RecursiveMode::Recursive).map_err(to_watch_error)?;
            watched.push(directory);
        }
    }
    loop {
        collect_inputs(&arguments.inputs, output).map_or_else(CliError::report, |shaders| batch.run_once(&shaders));
        events.recv().map_err(|error| ExitStatus::System.with_message(error))?;
        while events.recv_timeout(DEBOUNCE_DELAY).is_ok() {}
    }
}

struct Batch<'a, J> {
    arguments: &'a BatchArgs,
    force: bool,
    job: J,
    /// For `--watch`: a hash of each input as it was last processed.
    input_hashes: Mutex<FxHashMap<PathBuf, u64>>,
    owners: OutputOwners,
}

impl<J: Job> Batch<'_, J> {
    /// Runs every job, then checks every output, and only then writes.
    fn run_once(&mut self, inputs: &[BatchInput]) -> ExitStatus {
        let (progress, pending) = (create_progress_bar(inputs.len()), Mutex::new(PendingOutputs::new()));
        let process_shader = |(shader, loaded): (BatchInput, Result<Snapshot, CliError>)| {
            let finish = |JobOutput { status, stdout, stderr, files }| {
                if !stdout.is_empty() || !stderr.is_empty() {
                    progress.suspend(|| {
                        print_stderr(&stderr);
                        print_stdout(&stdout)
                    })?;
                }
                let mut pending = pending.lock().unwrap_or_else(PoisonError::into_inner);
                pending.add_shader(shader.get_display_name(), &shader.path, files).map(|()| status)
            };
            catch_panic(|| (self.job)(&shader, loaded)).and_then(finish).unwrap_or_else(|mut failure| {
                if !failure.message.starts_with(&shader.get_display_name()) {
                    failure.message.insert_str(0, &format!("{}: ", shader.get_display_name()));
                }
                progress.suspend(|| failure.report())
            })
        };
        let process_input = |input: &BatchInput| {
            let shaders = self.load_if_changed(input);
            let statuses: Vec<_> = shaders.into_par_iter().with_max_len(1).map(process_shader).collect();
            progress.inc(1);
            statuses
        };
        let statuses: Vec<_> = inputs.par_iter().with_max_len(1).flat_map_iter(process_input).collect();
        progress.finish_and_clear();

        let mut pending = pending.into_inner().unwrap_or_else(PoisonError::into_inner);
        let conflicts = pending.find_conflicts(self.force, &mut self.owners);
        if let Some(status) = conflicts.into_iter().map(CliError::report).max() {
            print_stderr("No file was written.\n");
            // `--watch` tries every input again after the next change.
            self.input_hashes = Mutex::default();
            return status;
        }
        let write_errors: Vec<_> = pending.write_all().into_iter().map(CliError::report).collect();
        if statuses.len() > usize::from(!self.arguments.watch) {
            let failed = statuses.iter().filter(|status| **status != ExitStatus::Success).count() + write_errors.len();
            print_stderr(&format!("{} done, {failed} failed\n", statuses.len().saturating_sub(failed)));
        }
        statuses.into_iter().chain(write_errors).max().unwrap_or(ExitStatus::Success)
    }

    /// Loads the shaders of `input`. Returns none if `--watch` has already processed the same content.
    fn load_if_changed(&self, input: &BatchInput) -> Vec<(BatchInput, Result<Snapshot, CliError>)> {
        let loaded = catch_panic(|| input::load_snapshots(&input.path, &self.arguments.overrides));
        if self.arguments.watch {
            let hash = FxBuildHasher.hash_one(match &loaded {
                Ok(snapshots) => snapshots.iter().map(Snapshot::to_json).collect(),
                Err(failure) => failure.message.clone(),
            });
            let mut input_hashes = self.input_hashes.lock().unwrap_or_else(PoisonError::into_inner);
            if input_hashes.insert(input.path.clone(), hash) == Some(hash) {
                return Vec::new();
            }
        }
        match loaded {
            Ok(snapshots) if snapshots.len() > 1 => {
                (1..).zip(snapshots).map(|(number, snapshot)| (input.get_array_element(number), Ok(snapshot))).collect()
            }
            other => vec![(input.clone(), other.map(|mut snapshots| snapshots.remove(0)))],
        }
    }
}

fn catch_panic<T>(work: impl FnOnce() -> Result<T, CliError>) -> Result<T, CliError> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(ExitStatus::System.with_message("internal error: Shaderglot panicked on this shader")))
}

fn collect_inputs(inputs: &[PathBuf], output: Option<&Path>) -> Result<Vec<BatchInput>, CliError> {
    let output = output.and_then(|directory| directory.canonicalize().ok());
    let mut shaders = Vec::new();
    for input in inputs {
        if !input.is_dir() {
            let is_named = input != Path::new("-") && !input::is_link(input);
            shaders.push(BatchInput {
                path: input.clone(),
                output_stem: if is_named { input::get_stem(input).into() } else { "shader".into() },
                number: None,
            });
            continue;
        }
        let is_searched = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_output =
                entry.file_type().is_dir() && output.is_some() && entry.path().canonicalize().ok() == output;
            entry.depth() == 0
                || !(name.starts_with('.') || name == "node_modules" || name.ends_with(TRANSLATION_SUFFIX) || is_output)
        };
        let previous_count = shaders.len();
        for entry in walkdir::WalkDir::new(input).sort_by_file_name().into_iter().filter_entry(is_searched) {
            let entry = match entry {
                Ok(entry) if entry.file_type().is_file() => entry.into_path(),
                Ok(_) => continue,
                // Loading the path fails with the same error, which is then reported with the others.
                Err(error) => {
                    shaders.extend(error.path().map(|path| BatchInput {
                        path: path.into(),
                        output_stem: path.into(),
                        number: None,
                    }));
                    continue;
                }
            };
            if is_shader(&entry) {
                let place = entry.trim_prefix(input).with_file_name(input::get_stem(&entry));
                shaders.push(BatchInput { path: entry, output_stem: place, number: None });
            }
        }
        if shaders.len() == previous_count {
            return Err(ExitStatus::Usage
                .with_message(format!("{} has no .glsl, .hlsl, .json or other shader file", input.display())));
        }
    }
    Ok(shaders)
}

/// Returns whether `path` is a shader source. Generated output, which may be in the same directory, is excluded.
fn is_shader(path: &Path) -> bool {
    let is_naga_glsl = path.to_string_lossy().ends_with(GLSL_SUFFIX);
    !is_naga_glsl && sources::has_extension(path, "glsl frag json")
        || sources::has_stage_extension(path) && !signature::is_generated(path)
}

/// The suffix of the GLSL target's files, which prevents them from overwriting a source.
pub const GLSL_SUFFIX: &str = ".naga.glsl";

/// The suffix of the files that `translate --json` writes.
pub const TRANSLATION_SUFFIX: &str = ".translation.json";
