//! Builds, serves, tests and benchmarks the project, and installs missing prerequisites.

mod checks;
mod install;
mod package;
mod scheduler;
mod setup;

use std::path::{self, Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use package::Module;
use setup::create_npm_command;

xflags::xflags! {
    cmd xtask {
        /// Builds the package and serves the playground.
        cmd serve {
            /// Builds the optimized package, which takes several times as long.
            optional --release
            /// Builds the unoptimized package. This is the default.
            optional --dev
        }
        /// Writes the npm package to pkg/ and the static site to dist/.
        cmd build {
            /// Builds the unoptimized package, in a single compilation.
            optional --dev
            /// Has no effect: every package includes the WebGL2 fallback.
            optional --webgl
            /// Does not write dist/.
            optional --pkg-only
        }
        /// Runs the linters, type checkers and tests concurrently, and prints the result and duration of each step.
        cmd test {
            /// Parts (rust, python, page, docs, install) or step names. The default is all parts except install.
            repeated parts: String
            /// A shell command to run as an additional step, after the package and the command are built.
            optional --extra-check command: String
        }
        /// Runs one step of `test`, without the steps that it requires.
        cmd run-step {
            required name: String
        }
        /// Prints the translation rate of each target, and compares the preview with WebGL2, for a directory of shaders.
        cmd corpus {
            /// Searched recursively for Shadertoy .json and .glsl files.
            required directory: PathBuf
            /// Checks only the first files, in order of their paths.
            optional --first count: usize
            /// Fails if any rate is lower. The default is 0.
            optional --min-percent percent: f64
            /// Uses the optimized package, which is faster for a large corpus and accepts deeper nesting.
            optional --release
        }
        /// Benchmarks each target against naga's GLSL frontend, natively and in WebAssembly, and then the page.
        cmd bench {
            /// A directory of .glsl or Shadertoy .json files to benchmark as well.
            optional corpus: PathBuf
            /// One of native, wasm and page.
            optional --only part: String
        }
    }
}

fn main() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(find_project_root());
    match Xtask::from_env_or_exit().subcommand {
        XtaskCmd::Serve(Serve { release, dev }) => {
            ensure!(!(release && dev), "--release and --dev are mutually exclusive");
            build_package(&shell, release)?;
            create_npm_command(&shell)?.args(["run", "dev"]).run()?;
        }
        XtaskCmd::Build(Build { dev, webgl: _webgl, pkg_only }) => {
            build_package(&shell, !dev)?;
            if !pkg_only {
                create_npm_command(&shell)?.args(["run", "build"]).run()?;
            }
        }
        XtaskCmd::Test(Test { parts, extra_check }) => checks::run_checks(&shell, &parts, extra_check.as_deref())?,
        XtaskCmd::RunStep(RunStep { name }) => checks::run_step(&shell, &name)?,
        XtaskCmd::Corpus(arguments) => check_corpus(&shell, arguments)?,
        XtaskCmd::Bench(arguments) => run_benchmarks(&shell, arguments)?,
    }
    Ok(())
}

fn check_corpus(shell: &Shell, Corpus { directory, first, min_percent, release }: Corpus) -> Result<()> {
    ensure!(directory.is_dir(), "{} is not a directory", directory.display());
    let directory = path::absolute(directory)?;
    setup::install_system_packages(shell, &[setup::CHROMIUM, setup::SPIRV_TOOLS, setup::GLSLANG])?;
    setup::install_node_modules(shell)?;
    build_package(shell, release)?;
    let first = first.map(|count| format!("--first={count}"));
    let min_percent = min_percent.map(|percent| format!("--min-percent={percent}"));
    Ok(cmd!(shell, "node tools/corpus/main.ts {directory} {first...} {min_percent...}").run()?)
}

fn run_benchmarks(shell: &Shell, Bench { corpus, only }: Bench) -> Result<()> {
    ensure!(matches!(only.as_deref(), None | Some("native" | "wasm" | "page")), "--only takes native, wasm or page");
    let is_selected = |part| only.as_deref().is_none_or(|only| only == part);
    let corpus = &corpus.map(path::absolute).transpose()?;
    if is_selected("native") {
        let create_command = |name| cmd!(shell, "cargo run --release --package shaderglot-bench --bin {name} --");
        create_command("shaderglot-bench").args(corpus).run()?;
        create_command("scaling").run()?;
        corpus.iter().try_for_each(|directory| create_command("readability").arg(directory).run())?;
    }
    if is_selected("wasm") || is_selected("page") {
        package::build_release(shell, &[Module::Core, Module::Lite, Module::Spirv, Module::Text])?;
    }
    if is_selected("wasm") {
        package::build_naga_baseline(shell)?;
        cmd!(shell, "node benches/wasm.js {corpus...}").run()?;
    }
    if is_selected("page") {
        setup::install_system_packages(shell, &[setup::CHROMIUM])?;
        create_npm_command(shell)?.args(["run", "bench"]).run()?;
    }
    Ok(())
}

fn build_package(shell: &Shell, is_release: bool) -> Result<()> {
    if is_release {
        package::build_release(shell, &Module::ALL)
    } else {
        package::build_development(shell, &Module::ALL)
    }
}

/// Prefers the run-time variable, so that the build directory can be moved or shared.
fn find_project_root() -> PathBuf {
    let manifest = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    Path::new(&manifest).parent().expect("xtask/ is inside the project").to_owned()
}
