//! The compilers as a command, for the scripts that score a corpus.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hlsl_compilers::Compiler;

xflags::xflags! {
    cmd hlsl-compilers {
        /// Downloads the compilers and prepares Wine, unless that is cached.
        cmd install {}
        /// Compiles each FILE to FILE.out and FILE.asm, and prints the failures.
        cmd compile {
            repeated files: PathBuf
            /// Selects the oldest compiler that has it. By default, the profile in each file's opening comment.
            optional --profile profile: String
            /// Compiler arguments, separated by spaces.
            optional --arguments arguments: String
            /// The percentage of files that must compile; 100 by default.
            optional --min-percent percent: f64
            /// Seconds for each file; 40 by default.
            optional --timeout seconds: u64
        }
    }
}

fn main() -> Result<()> {
    match HlslCompilers::from_env_or_exit().subcommand {
        HlslCompilersCmd::Install(_) => hlsl_compilers::install(),
        HlslCompilersCmd::Compile(options) => compile_files(&options)?,
    }
    Ok(())
}

fn compile_files(options: &Compile) -> Result<()> {
    ensure!(!options.files.is_empty(), "no files were given");
    let mut success_count = 0;
    for file in &options.files {
        success_count += usize::from(compile_file(file, options).with_context(|| file.display().to_string())?);
    }
    let percent = 100.0 * success_count as f64 / options.files.len() as f64;
    println!("{success_count} of {} files compile ({percent:.2}%)", options.files.len());
    let min_percent = options.min_percent.unwrap_or(100.0);
    ensure!(percent >= min_percent, "at least {min_percent}% must compile");
    Ok(())
}

/// Returns whether the compiler accepted `file`.
fn compile_file(file: &Path, options: &Compile) -> Result<bool> {
    let source = fs::read_to_string(file)?;
    let compiler = (options.profile.as_deref().map(Compiler::for_profile))
        .or_else(|| Compiler::for_output(&source))
        .context("the opening comment names no profile; pass --profile")?
        .with_arguments(options.arguments.iter().flat_map(|arguments| arguments.split_whitespace()))
        .with_timeout(Duration::from_secs(options.timeout.unwrap_or(40)));
    match compiler.compile(&source) {
        Ok(compiled) => {
            fs::write(file.with_added_extension("out"), compiled.object_code)?;
            fs::write(file.with_added_extension("asm"), compiled.listing)?;
            Ok(true)
        }
        Err(error) => {
            let message = error.0.lines().find(|line| line.contains("error")).unwrap_or(&error.0);
            println!("{}\t{compiler}\t{message}", file.display());
            Ok(false)
        }
    }
}
