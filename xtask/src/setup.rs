//! Installs the prerequisites of the other commands. Each function is idempotent, and concurrent calls are safe.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use xshell::{Cmd, Shell, cmd};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";
const PYTHON_REQUIREMENTS: &str = "tests/python/requirements.txt";

/// A Debian package's name, and a function that detects the package or an equivalent.
pub struct SystemPackage(&'static str, fn() -> bool);

pub const CHROMIUM: SystemPackage =
    SystemPackage("chromium", || std::env::var_os("CHROMIUM").is_some() || is_on_path("chromium"));
pub const FIREFOX: SystemPackage = SystemPackage("firefox-esr", || {
    std::env::var_os("FIREFOX").is_some() || is_on_path("firefox") || is_on_path("firefox-esr")
});
/// Firefox probes the graphics drivers through EGL.
pub const EGL: SystemPackage =
    SystemPackage("libegl1", || !cfg!(target_os = "linux") || Path::new("/usr/share/glvnd/egl_vendor.d").exists());
pub const GLSLANG: SystemPackage = SystemPackage("glslang-tools", || is_on_path("glslangValidator"));
pub const SPIRV_TOOLS: SystemPackage = SystemPackage("spirv-tools", || is_on_path("spirv-val"));
/// `tools/hlsl-compilers` needs these three.
pub const WINE: SystemPackage = SystemPackage("wine64", || Path::new("/usr/lib/wine/wine64").exists());
pub const MINGW: SystemPackage = SystemPackage("gcc-mingw-w64-x86-64-win32", || is_on_path("x86_64-w64-mingw32-gcc"));
pub const PIP: SystemPackage = SystemPackage("python3-pip", || {
    Command::new("python3").args(["-m", "pip", "--version"]).output().is_ok_and(|output| output.status.success())
});
/// Any Vulkan driver suffices. Other systems have Metal or Direct3D.
pub const VULKAN: SystemPackage = SystemPackage("mesa-vulkan-drivers", || {
    let has_driver = |directory| std::fs::read_dir(directory).is_ok_and(|mut drivers| drivers.next().is_some());
    !cfg!(target_os = "linux") || ["/usr/share/vulkan/icd.d", "/etc/vulkan/icd.d"].into_iter().any(has_driver)
});

fn is_on_path(program: &str) -> bool {
    which::which(program).is_ok()
}

/// Blocks until no other thread or process holds the lock `name`, and holds it until the file is dropped.
fn acquire_lock(shell: &Shell, name: &str) -> Result<File> {
    let file = File::create(shell.create_dir("target/locks")?.join(name))?;
    file.lock()?;
    Ok(file)
}

pub fn install_system_packages(shell: &Shell, packages: &[SystemPackage]) -> Result<()> {
    let _lock = acquire_lock(shell, "apt")?;
    let missing: Vec<_> =
        packages.iter().filter(|SystemPackage(_, is_present)| !is_present()).map(|package| package.0).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let is_root = cmd!(shell, "id -u").read().is_ok_and(|id| id == "0");
    if !is_root || !is_on_path("apt-get") {
        bail!("system packages are missing. On Debian: sudo apt-get install {}", missing.join(" "));
    }
    let _unattended = shell.push_env("DEBIAN_FRONTEND", "noninteractive");
    cmd!(shell, "apt-get update -qq").run()?;
    cmd!(shell, "apt-get install -qq --yes --no-install-recommends {missing...}").run()?;
    Ok(())
}

pub fn install_wasm_target(shell: &Shell) -> Result<()> {
    let _lock = acquire_lock(shell, "rustup")?;
    let library_directory = cmd!(shell, "rustc --print target-libdir --target {WASM_TARGET}").read()?;
    if !Path::new(&library_directory).exists() {
        cmd!(shell, "rustup target add {WASM_TARGET}").run().context("install Rust's WebAssembly target")?;
    }
    Ok(())
}

/// Installs `node_modules`, and returns an npm command without arguments.
pub fn create_npm_command(shell: &Shell) -> Result<Cmd<'_>> {
    Ok(shell.cmd(install_node_modules(shell)?))
}

/// Returns the path of npm.
pub fn install_node_modules(shell: &Shell) -> Result<PathBuf> {
    let _lock = acquire_lock(shell, "npm")?;
    let npm = which::which("npm").context("install Node.js 26 or later, which includes npm")?;
    install_if_changed(shell, "package-lock.json", "node_modules/.installed", || {
        Ok(cmd!(shell, "{npm} ci --no-audit --no-fund").run()?)
    })?;
    Ok(npm)
}

/// Returns the interpreter of the virtual environment in which the generated Python is tested.
pub fn install_python_environment(shell: &Shell) -> Result<PathBuf> {
    let _lock = acquire_lock(shell, "python")?;
    let python =
        shell.current_dir().join("target/venv").join(if cfg!(windows) { "Scripts/python" } else { "bin/python" });
    install_if_changed(shell, PYTHON_REQUIREMENTS, "target/venv/.installed", || {
        let base_python = prepare_base_python(shell)?;
        cmd!(shell, "{base_python} -m venv --system-site-packages target/venv").run()?;
        Ok(cmd!(shell, "{python} -m pip install --quiet --requirement {PYTHON_REQUIREMENTS}").run()?)
    })?;
    Ok(python)
}

/// Returns the interpreter whose packages the virtual environment inherits.
///
/// On Linux, PyPI's PyTorch depends on gigabytes of CUDA libraries, so conda-forge's CPU build is preferred.
fn prepare_base_python(shell: &Shell) -> Result<PathBuf> {
    if !cfg!(target_os = "linux") || !is_on_path("micromamba") {
        return which::which("python3").or_else(|_| which::which("python")).context("install Python 3");
    }
    let requirements = shell.read_file(PYTHON_REQUIREMENTS)?;
    let torch_version = requirements.lines().find_map(|line| line.strip_prefix("torch=="));
    let torch_version = torch_version.with_context(|| format!("{PYTHON_REQUIREMENTS} does not pin torch"))?;
    let prefix = shell.current_dir().join("target/torch");
    let python = prefix.join("bin/python3");
    if !python.exists() {
        let packages = [&format!("pytorch-cpu={torch_version}"), "python=3.13"];
        cmd!(shell, "micromamba create --yes --quiet --prefix {prefix} --channel conda-forge {packages...}").run()?;
    }
    Ok(python)
}

/// Runs `install` unless `stamp_path` shows that it has already run for the current contents of `manifest_path`.
fn install_if_changed(
    shell: &Shell,
    manifest_path: &str,
    stamp_path: &str,
    install: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let manifest = shell.read_file(manifest_path)?;
    if !shell.read_file(stamp_path).is_ok_and(|installed| installed == manifest) {
        install()?;
        shell.write_file(stamp_path, manifest)?;
    }
    Ok(())
}
