//! The task graph of `cargo xtask test`.
//!
//! The critical path is the release package followed by the browser tests, which run one at a time. Compilation and
//! linting outside that path have low priority, and the other tests run in sequence beside the browser tests.

use std::ffi::OsStr;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::package::{self, Module, QUICK_PROFILE};
use crate::scheduler::{self, Task};
use crate::setup::{self, SystemPackage, WASM_TARGET};

const DEFAULT_PARTS: [&str; 4] = ["rust", "python", "page", "docs"];
const EXTRA_CHECK: &str = "extra-check";

/// Every native build selects the same packages, so that the dependencies are compiled with one set of features.
const TESTED_PACKAGES: [&str; 3] = ["--package=shaderglot", "--package=vulkan-host", "--package=hlsl-compilers"];

/// The profile disables debug assertions, but the code behind them must be linted too.
const CLIPPY_FLAGS: [&str; 2] = ["-Dwarnings", "-Cdebug-assertions=on"];

const RUST_TEST_PACKAGES: &[SystemPackage] =
    &[setup::GLSLANG, setup::SPIRV_TOOLS, setup::VULKAN, setup::WINE, setup::MINGW, setup::PIP];
/// Firefox's WebGPU runs on the system's Vulkan driver.
const BROWSER_PACKAGES: &[SystemPackage] = &[setup::CHROMIUM, setup::FIREFOX, setup::EGL, setup::VULKAN];

/// The steps that provide the package, the command and every external tool.
const FULL_BUILD: &[&str] = &[
    "install-browsers",
    "install-validators",
    "install-npm",
    "install-python",
    "build-release",
    "build-development",
    "build-native",
];

struct Step {
    task: Task,
    /// The part of `cargo xtask test` that selects this step. Without one, it runs when another step requires it.
    part: Option<&'static str>,
    run: fn(&Shell) -> Result<()>,
}

impl Step {
    const fn new(name: &'static str, run: fn(&Shell) -> Result<()>) -> Self {
        Self { task: Task { name, requires: &[], after: &[], is_low_priority: false }, part: None, run }
    }

    const fn in_part(mut self, part: &'static str) -> Self {
        self.part = Some(part);
        self
    }

    const fn requires(mut self, names: &'static [&'static str]) -> Self {
        self.task.requires = names;
        self
    }

    const fn after(mut self, names: &'static [&'static str]) -> Self {
        self.task.after = names;
        self
    }

    const fn with_low_priority(mut self) -> Self {
        self.task.is_low_priority = true;
        self
    }
}

/// Each step names only steps above it.
static STEPS: &[Step] = &[
    Step::new("install-browsers", |shell| setup::install_system_packages(shell, BROWSER_PACKAGES)),
    Step::new("install-validators", |shell| setup::install_system_packages(shell, RUST_TEST_PACKAGES)),
    Step::new("install-npm", |shell| setup::install_node_modules(shell).map(drop)),
    Step::new("install-python", |shell| setup::install_python_environment(shell).map(drop)),
    // A test limits the size of the first load, and most page tests load these three modules.
    Step::new("build-release", |shell| package::build_release(shell, &[Module::Core, Module::Lite, Module::Spirv])),
    Step::new("build-development", |shell| package::build_development(shell, &[Module::Text, Module::WebGl])),
    Step::new("build-native", build_native).with_low_priority(),
    Step::new("test-browser", |shell| run_npm_script(shell, "test")).in_part("page").requires(&[
        "install-browsers",
        "install-npm",
        "install-python",
        "build-release",
        "build-development",
    ]),
    Step::new("test-rust", test_rust).in_part("rust").requires(&["install-validators", "build-native"]),
    Step::new("test-python", |shell| run_python_module(shell, &["pytest"]))
        .in_part("python")
        .requires(&["install-python", "build-native"])
        .after(&["test-rust"]),
    Step::new("test-docs", test_docs).in_part("docs").requires(FULL_BUILD).after(&["test-rust", "test-python"]),
    Step::new("test-corpus-tool", test_corpus_tool).in_part("docs").requires(FULL_BUILD).after(&["test-docs"]),
    Step::new("rustfmt", |shell| Ok(cmd!(shell, "cargo fmt --all --check").run()?)).in_part("rust"),
    // Clippy uses the development package's profile, and so its procedural macros and its Cargo lock.
    Step::new("clippy", run_clippy).in_part("rust").after(&["build-development", "build-native"]).with_low_priority(),
    Step::new("clippy-wasm", run_wasm_clippy).in_part("rust").after(&["clippy"]).with_low_priority(),
    Step::new("test-xtask", test_xtask).in_part("rust").after(&["clippy-wasm"]).with_low_priority(),
    Step::new("library-dependencies", check_library_dependencies).in_part("rust").after(&["build-native"]),
    Step::new("ruff", run_ruff).in_part("python").requires(&["install-python"]),
    Step::new("mypy", |shell| run_python_module(shell, &["mypy"]))
        .in_part("python")
        .requires(&["install-python"])
        .with_low_priority(),
    Step::new("eslint", |shell| run_npm_script(shell, "lint"))
        .in_part("page")
        .requires(&["install-npm", "build-release", "build-development"])
        .with_low_priority(),
    Step::new("tsc", |shell| run_npm_script(shell, "typecheck"))
        .in_part("page")
        .requires(&["install-npm", "build-release", "build-development"])
        .with_low_priority(),
    Step::new("test-installation", crate::install::check_installation).in_part("install"),
];

static EXTRA_TASK: Task = Task {
    name: EXTRA_CHECK,
    requires: FULL_BUILD,
    after: &["test-rust", "test-python", "test-docs", "test-corpus-tool"],
    is_low_priority: false,
};

/// `selectors` are names of parts or steps. `extra_check` is a shell command.
pub fn run_checks(shell: &Shell, selectors: &[String], extra_check: Option<&str>) -> Result<()> {
    let tasks = select_tasks(selectors, extra_check.is_some())?;
    let (executable, root) = (std::env::current_exe()?, shell.current_dir());
    let nice = which::which("nice").ok();
    scheduler::run_tasks(&tasks, |task| {
        let mut command = match (&nice, extra_check) {
            (_, Some(script)) if task.name == EXTRA_CHECK => create_command("sh", ["-c".as_ref(), script.as_ref()]),
            (Some(nice), _) if task.is_low_priority => {
                create_command(nice, [executable.as_os_str(), "run-step".as_ref(), task.name.as_ref()])
            }
            _ => create_command(&executable, ["run-step".as_ref(), task.name.as_ref()]),
        };
        command.current_dir(&root);
        command
    })
}

fn create_command<const N: usize>(program: impl AsRef<OsStr>, arguments: [&OsStr; N]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

/// Runs one step, without the steps that it requires.
pub fn run_step(shell: &Shell, name: &str) -> Result<()> {
    let step = STEPS.iter().find(|step| step.task.name == name).with_context(|| format!("unknown step `{name}`"))?;
    (step.run)(shell)
}

/// Returns the selected tasks and all that they require, in the order of `STEPS`.
fn select_tasks(selectors: &[String], has_extra_check: bool) -> Result<Vec<&'static Task>> {
    let matches = |step: &Step, selector: &str| step.part == Some(selector) || step.task.name == selector;
    let mut selectors = Vec::from_iter(selectors.iter().map(String::as_str));
    for selector in &selectors {
        let names = Vec::from_iter(STEPS.iter().map(|step| step.task.name)).join(", ");
        ensure!(
            STEPS.iter().any(|step| matches(step, selector)),
            "`{selector}` is neither a part (rust, python, page, docs, install) nor a step ({names})"
        );
    }
    if selectors.is_empty() {
        selectors.extend(DEFAULT_PARTS);
    }
    let mut tasks = Vec::from_iter(has_extra_check.then_some(&EXTRA_TASK));
    for step in STEPS.iter().rev() {
        let is_required = tasks.iter().any(|task| task.requires.contains(&step.task.name));
        if is_required || selectors.iter().any(|selector| matches(step, selector)) {
            tasks.push(&step.task);
        }
    }
    tasks.reverse();
    Ok(tasks)
}

fn build_native(shell: &Shell) -> Result<()> {
    Ok(cmd!(shell, "cargo test --no-run --locked {TESTED_PACKAGES...}").run()?)
}

fn test_rust(shell: &Shell) -> Result<()> {
    Ok(cmd!(shell, "cargo test --no-fail-fast --locked {TESTED_PACKAGES...}").run()?)
}

fn test_docs(shell: &Shell) -> Result<()> {
    Ok(setup::create_npm_command(shell)?.args(["exec", "--", "playwright", "test", "--config=tests/docs"]).run()?)
}

fn test_corpus_tool(shell: &Shell) -> Result<()> {
    Ok(cmd!(shell, "node tools/corpus/main.ts tests/fixtures/shadertoy --first=3 --min-percent=100").run()?)
}

fn test_xtask(shell: &Shell) -> Result<()> {
    Ok(cmd!(shell, "cargo test --locked --profile {QUICK_PROFILE} --package xtask").run()?)
}

fn run_clippy(shell: &Shell) -> Result<()> {
    let scope = ["--workspace", "--all-targets", "--keep-going"];
    Ok(cmd!(shell, "cargo clippy --locked --profile {QUICK_PROFILE} {scope...} -- {CLIPPY_FLAGS...}").run()?)
}

fn run_wasm_clippy(shell: &Shell) -> Result<()> {
    setup::install_wasm_target(shell)?;
    let scope = ["--target", WASM_TARGET, "--no-default-features", "--features=render,spirv-module,text-module"];
    Ok(cmd!(shell, "cargo clippy --locked --profile {QUICK_PROFILE} {scope...} -- {CLIPPY_FLAGS...}").run()?)
}

fn check_library_dependencies(shell: &Shell) -> Result<()> {
    let tree = cmd!(shell, "cargo tree --locked --no-default-features --edges normal --prefix none").read()?;
    let is_forbidden = |line: &str| line.starts_with("wgpu ") || line.starts_with("clap ");
    ensure!(!tree.lines().any(is_forbidden), "without default features, the library must not depend on wgpu or clap");
    Ok(())
}

fn run_ruff(shell: &Shell) -> Result<()> {
    let lint_result = run_python_module(shell, &["ruff", "check"]);
    run_python_module(shell, &["ruff", "format", "--check"]).and(lint_result)
}

fn run_python_module(shell: &Shell, arguments: &[&str]) -> Result<()> {
    let python = setup::install_python_environment(shell)?;
    Ok(cmd!(shell, "{python} -m {arguments...}").run()?)
}

fn run_npm_script(shell: &Shell, script: &str) -> Result<()> {
    Ok(setup::create_npm_command(shell)?.args(["run", script]).run()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_name_only_earlier_tasks() {
        let tasks = Vec::from_iter(STEPS.iter().map(|step| &step.task).chain([&EXTRA_TASK]));
        for (index, task) in tasks.iter().enumerate() {
            for name in task.requires.iter().chain(task.after) {
                assert!(tasks[..index].iter().any(|earlier| earlier.name == *name), "{} names {name}", task.name);
            }
        }
    }

    #[test]
    fn a_selection_includes_its_requirements() {
        let tasks = select_tasks(&["python".into()], false).unwrap();
        let names = Vec::from_iter(tasks.iter().map(|task| task.name));
        assert_eq!(names, ["install-python", "build-native", "test-python", "ruff", "mypy"]);
        assert!(select_tasks(&["pyhton".into()], false).is_err());
    }
}
