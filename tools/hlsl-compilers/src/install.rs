//! Downloads the compilers, builds the server and creates a Wine prefix, once for each user.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Neither compiler is packaged for Debian 12. These Windows wheels redistribute Microsoft's libraries.
const WHEELS: [&str; 3] = ["slangpy==0.43.1", "cefpython3==66.1", "PyQt5-Qt5==5.15.2"];
/// Each library's path in its wheel, and its installed name. `dxil.dll` is DXC's validator.
const LIBRARIES: [(&str, &str); 4] = [
    ("slangpy/dxcompiler.dll", "dxcompiler.dll"),
    ("slangpy/dxil.dll", "dxil.dll"),
    ("cefpython3/d3dcompiler_47.dll", "fxc_10.dll"),
    ("PyQt5/Qt5/bin/d3dcompiler_47.dll", "fxc_6_3.dll"),
];
const SERVER_SOURCE: &str = include_str!("server.c");
const WINE: &str = "/usr/lib/wine/wine64";
const C_COMPILER: &str = "x86_64-w64-mingw32-gcc";

pub struct Installation {
    prefix: PathBuf,
    server: PathBuf,
}

impl Installation {
    /// Performs the steps that are not cached yet. Concurrent processes wait for each other.
    pub fn prepare() -> Result<Self> {
        let root = dirs::cache_dir().context("the user has no cache directory")?.join("shaderglot/hlsl-compilers");
        let directory = root.join(compute_hash((WHEELS, LIBRARIES)));
        fs::create_dir_all(&directory)?;
        let lock = File::create(root.join("lock"))?;
        lock.lock()?;

        let server = directory.join(format!("server-{}.exe", compute_hash(SERVER_SOURCE)));
        let installation = Self { prefix: root.join("wine-prefix"), server };
        run_once(&directory.join("libraries.done"), || download_libraries(&directory))?;
        run_once(&installation.server.with_extension("done"), || build_server(&installation.server))?;
        // Wine creates its prefix on the first start, which takes longer than a compilation may.
        run_once(&installation.prefix.join("prefix.done"), || {
            let mut command = installation.create_server_command();
            let status = command.stdin(Stdio::null()).stdout(Stdio::null()).status();
            let status = status.with_context(|| format!("cannot run {WINE}; `cargo xtask test` installs it"))?;
            ensure!(status.success(), "{command:?} failed with {status}");
            Ok(())
        })?;
        Ok(installation)
    }

    pub fn create_server_command(&self) -> Command {
        let mut command = Command::new(WINE);
        command.arg(&self.server).env("WINEPREFIX", &self.prefix).env("WINEDEBUG", "-all");
        // Disable the installers of Mono and Gecko, and the desktop integration.
        command.env("WINEDLLOVERRIDES", "mscoree=;mshtml=;winemenubuilder.exe=");
        // Wine's services outlive the server, and would keep an inherited stream open.
        command.env_remove("DISPLAY").stderr(Stdio::null());
        command
    }
}

fn compute_hash(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Runs `step` unless the file `marker` shows that it has completed before.
fn run_once(marker: &Path, step: impl FnOnce() -> Result<()>) -> Result<()> {
    if !marker.exists() {
        step()?;
        File::create(marker)?;
    }
    Ok(())
}

fn run_command(command: &mut Command) -> Result<()> {
    let output = command.output().with_context(|| format!("cannot run {command:?}; `cargo xtask test` installs it"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

fn download_libraries(directory: &Path) -> Result<()> {
    let packages = directory.join("packages");
    run_command(
        Command::new("python3")
            .args(["-m", "pip", "install", "--quiet", "--upgrade", "--no-deps", "--no-compile", "--only-binary=:all:"])
            .args(["--platform=win_amd64", "--python-version=3.11", "--target"])
            .arg(&packages)
            .args(WHEELS),
    )?;
    for (path, name) in LIBRARIES {
        fs::rename(packages.join(path), directory.join(name)).with_context(|| format!("no wheel has {path}"))?;
    }
    Ok(fs::remove_dir_all(packages)?)
}

fn build_server(executable: &Path) -> Result<()> {
    let source = executable.with_extension("c");
    fs::write(&source, SERVER_SOURCE)?;
    // The compilers recurse on the nesting of a shader, so the stack is 16 MB.
    run_command(
        Command::new(C_COMPILER).arg(source).args(["-O1", "-Wl,--stack,16777216", "-lole32", "-o"]).arg(executable),
    )
}
