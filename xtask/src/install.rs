//! Installs the command outside the checkout, from the packaged crate and from git, and translates a shader with it.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

const SHADER: &str = "void mainImage(out vec4 color, in vec2 position) { color = vec4(position, 0, 1); }";

/// The installation from git does not see uncommitted changes.
pub fn check_installation(shell: &Shell) -> Result<()> {
    let (checkout, temp_directory) = (shell.current_dir(), shell.create_temp_dir()?);
    cmd!(shell, "cargo package --package shaderglot --no-verify --allow-dirty --target-dir target").run()?;
    let id = cmd!(shell, "cargo pkgid --package shaderglot").read()?;
    let name = format!("shaderglot-{}", id.rsplit(['#', '@']).next().unwrap_or_default());
    let (archive, url) =
        (checkout.join(format!("target/package/{name}.crate")), format!("file://{}", checkout.display()));
    // Both installations share their compiled dependencies.
    let target_directory = checkout.join("target/install");

    let _directory_guard = shell.push_dir(temp_directory.path());
    cmd!(shell, "tar -xzf {archive}").run()?;
    for (root, source) in [("packaged", vec!["--path", &name]), ("git", vec!["--git", &url, "shaderglot"])] {
        cmd!(shell, "cargo install --debug --locked --root {root} --target-dir {target_directory} {source...}")
            .run()?;
        let command = temp_directory.path().join(root).join("bin/shaderglot");
        let wgsl = cmd!(shell, "{command} translate").stdin(SHADER).read()?;
        ensure!(wgsl.contains("fn mainImage("), "unexpected output from the {root} installation:\n{wgsl}");
    }
    Ok(())
}
