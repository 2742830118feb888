//! The `shaderglot` command. It is the only part of the library that accesses the file system.

// These macros panic on a closed pipe.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod arguments;
mod batch;
mod dsl;
mod files;
mod ineffective;
mod input;
mod overwrite;
mod pending;
mod project_file;
mod render;
mod report;
mod signature;
mod sources;
mod translate;

use std::fmt;
use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use arguments::{Arguments, Command};
use overwrite::OverwriteGuard;

use crate::project::share::Snapshot;

/// The exit code of a run. A batch exits with the highest code of its shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ExitStatus {
    Success = 0,
    /// A shader or project has an error.
    BadInput = 1,
    /// The command line is invalid. clap exits with the same code.
    Usage = 2,
    /// A file could not be read or written, or the GPU failed.
    System = 3,
}

#[derive(Debug)]
struct CliError {
    status: ExitStatus,
    message: String,
}

impl CliError {
    fn report(self) -> ExitStatus {
        print_stderr(&format!("error: {}\n", self.message));
        self.status
    }
}

impl ExitStatus {
    fn with_message(self, message: impl fmt::Display) -> CliError {
        CliError { status: self, message: message.to_string() }
    }
}

/// The translator recurses once per nesting level of a shader, and an unoptimized build needs far more stack.
const STACK_SIZE: usize = 256 << 20;

/// Runs the command with the process's arguments.
pub fn run() -> ExitCode {
    let Arguments { command, jobs } = Arguments::parse();
    let thread_pool =
        rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, usize::from)).stack_size(STACK_SIZE).build();
    let outcome = thread_pool
        .map_err(|error| ExitStatus::System.with_message(error))
        .and_then(|thread_pool| thread_pool.install(|| run_command(command)));
    let status = outcome.unwrap_or_else(CliError::report);
    ExitCode::from(status as u8)
}

fn run_command(command: Command) -> Result<ExitStatus, CliError> {
    match command {
        Command::Translate(arguments) => translate::run_translate(&arguments),
        Command::Check(arguments) => translate::run_check(&arguments),
        Command::Render(arguments) => render::run_render(&arguments),
        Command::Link { input, site } => {
            let link = input.load_snapshot()?.into_link().map_err(|error| ExitStatus::BadInput.with_message(error))?;
            for name in &link.left_out {
                print_warning(&format!("{name} is too large for a link; `shaderglot pack` keeps it"));
            }
            print_stdout(format!("{site}#{}\n", link.fragment).as_bytes()).map(|()| ExitStatus::Success)
        }
        Command::Pack { input, output, force } => {
            let snapshot = Snapshot { generator: Some(signature::PACK_GENERATOR.into()), ..input.load_snapshot()? };
            let json = (snapshot.to_json() + "\n").into_bytes();
            match output {
                Some(path) => {
                    OverwriteGuard::new(force).check_output(&path, None).and_then(|()| files::write_all([(path, json)]))
                }
                None => print_stdout(&json),
            }
            .map(|()| ExitStatus::Success)
        }
    }
}

/// Ignores write errors: they cannot be reported anywhere, and the exit code still indicates the result.
fn print_stderr(text: &str) {
    _ = std::io::stderr().write_all(report::replace_control_characters(text).as_bytes());
}

fn print_warning(message: &str) {
    print_stderr(&format!("warning: {message}\n"));
}

/// Writes `bytes` to standard output. A broken pipe, as when piping to `head`, is not an error.
fn print_stdout(bytes: &[u8]) -> Result<(), CliError> {
    let mut out = std::io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(ExitStatus::System.with_message(error)),
        _ => Ok(()),
    }
}
