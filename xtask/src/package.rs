//! Builds the WebAssembly modules of the npm package into `pkg/`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;
use wasm_bindgen_cli_support::Bindgen;
use xshell::{Shell, cmd};

use crate::setup::{self, WASM_TARGET};

/// The Cargo profile of the development package.
pub const QUICK_PROFILE: &str = "quick";
const RELEASE_PROFILE: &str = "web";

/// The files that wasm-bindgen generates for a module, as suffixes of the module's name.
const MODULE_SUFFIXES: [&str; 4] = ["_bg.wasm", "_bg.wasm.d.ts", ".js", ".d.ts"];

#[derive(Clone, Copy, PartialEq)]
pub enum Module {
    Core,
    /// The subset of the core that the page loads first: it accepts only Shadertoy shaders, and favors size over speed.
    Lite,
    Spirv,
    Text,
    WebGl,
}

impl Module {
    pub const ALL: [Self; 5] = [Self::Core, Self::Lite, Self::Spirv, Self::Text, Self::WebGl];

    fn name(self) -> &'static str {
        match self {
            Self::Core => "shaderglot-core",
            Self::Lite => "shaderglot-lite",
            Self::Spirv => "shaderglot-spirv",
            Self::Text => "shaderglot-text",
            Self::WebGl => "shaderglot-webgl",
        }
    }

    /// With `render-dependencies`, the writer modules reuse the core's compiled dependencies.
    fn features(self) -> &'static str {
        match self {
            Self::Core | Self::Lite => "render",
            Self::Spirv => "spirv-module,render-dependencies",
            Self::Text => "text-module,render-dependencies",
            Self::WebGl => "webgl",
        }
    }

    fn rustc_flags(self) -> &'static [&'static str] {
        if self == Self::Lite { &["--", "--cfg=shaderglot_lite", "-Copt-level=z"] } else { &[] }
    }

    fn get_path(self, suffix: &str) -> String {
        format!("pkg/{}{suffix}", self.name())
    }

    /// The file that holds the hash of the inputs from which the module was last generated.
    fn get_stamp_path(self) -> String {
        format!("pkg/.{}.built", self.name())
    }

    fn is_up_to_date(self, shell: &Shell, stamp: &str) -> bool {
        MODULE_SUFFIXES.iter().all(|suffix| shell.path_exists(self.get_path(suffix)))
            && shell.read_file(self.get_stamp_path()).is_ok_and(|previous| previous == stamp)
    }
}

/// Builds `modules` from a single unoptimized compilation, which contains the code of every module.
pub fn build_development(shell: &Shell, modules: &[Module]) -> Result<()> {
    // Function names would be more than half of the file. A panic message still has its source location.
    // wasm-bindgen reads the `target_features` section.
    let arguments = ["--features=all-modules", "--", "-Cstrip=symbols", "-Clink-arg=--keep-section=target_features"];
    let wasm = compile(shell, "shaderglot", QUICK_PROFILE, &arguments)?;
    let stamp = compute_stamp(shell, &wasm)?;
    if modules.iter().all(|module| module.is_up_to_date(shell, &stamp)) {
        return Ok(());
    }
    let output_directory = shell.current_dir().join("target/development-package");
    generate_bindings(&wasm, &output_directory, "all-modules")?;
    for &module in modules {
        shell.remove_path(module.get_stamp_path())?;
        for suffix in MODULE_SUFFIXES {
            let mut contents = shell.read_binary_file(output_directory.join(format!("all-modules{suffix}")))?;
            match suffix {
                "_bg.wasm" => append_custom_section(&mut contents, module.name()),
                ".js" => contents = specialize_glue(&String::from_utf8(contents)?, module).into(),
                _ => {}
            }
            shell.write_file(module.get_path(suffix), contents)?;
        }
        shell.write_file(module.get_stamp_path(), &stamp)?;
    }
    copy_licenses(shell)
}

/// Makes the glue code load `module`'s file, and defines the constant that `is_webgl_module` in `src/lib.rs` reads.
fn specialize_glue(glue: &str, module: Module) -> String {
    let glue = glue
        .replace("all-modules_bg.wasm", &format!("{}_bg.wasm", module.name()))
        .replace("all-modules.d.ts", &format!("{}.d.ts", module.name()));
    format!("{glue}\nconst IS_WEBGL_MODULE = {};\n", module == Module::WebGl)
}

/// Appends an empty custom section. Vite merges assets with equal contents, and the site finds each module by file name.
fn append_custom_section(wasm: &mut Vec<u8>, name: &str) {
    // Lengths below 128 are their own LEB128 encoding.
    wasm.extend([0, name.len() as u8 + 1, name.len() as u8]);
    wasm.extend(name.as_bytes());
}

/// Builds each of `modules` from its own compilation, optimized for size.
pub fn build_release(shell: &Shell, modules: &[Module]) -> Result<()> {
    // wasm-opt runs during the next module's compilation, because both are mostly single-threaded.
    std::thread::scope(|scope| {
        let mut optimizers = Vec::new();
        for &module in modules {
            let arguments = [&["--features", module.features()], module.rustc_flags()].concat();
            let wasm = compile(shell, "shaderglot", RELEASE_PROFILE, &arguments)?;
            let stamp = compute_stamp(shell, &wasm)?;
            if module.is_up_to_date(shell, &stamp) {
                continue;
            }
            shell.remove_path(module.get_stamp_path())?;
            generate_bindings(&wasm, &shell.current_dir().join("pkg"), module.name())?;
            let shell = shell.clone();
            optimizers.push(scope.spawn(move || -> Result<()> {
                optimize(&shell, &module.get_path("_bg.wasm"))?;
                Ok(shell.write_file(module.get_stamp_path(), stamp)?)
            }));
        }
        optimizers.into_iter().try_for_each(|thread| thread.join().expect("the wasm-opt thread panicked"))
    })?;
    copy_licenses(shell)
}

/// Builds naga's GLSL frontend and backends with the release package's settings, for `benches/wasm.js`.
pub fn build_naga_baseline(shell: &Shell) -> Result<()> {
    let wasm = compile(shell, "shaderglot-bench", RELEASE_PROFILE, &[])?;
    generate_bindings(&wasm, &shell.current_dir().join("target/naga-baseline"), "shaderglot_bench")?;
    optimize(shell, "target/naga-baseline/shaderglot_bench_bg.wasm")
}

/// Returns the path of the WebAssembly file, which the next compilation with the same `profile` overwrites.
fn compile(shell: &Shell, package: &str, profile: &str, arguments: &[&str]) -> Result<PathBuf> {
    setup::install_wasm_target(shell)?;
    // A second crate type in Cargo.toml would disable link-time optimization, so it is set here.
    let library = "--lib --crate-type cdylib --no-default-features --target-dir target".split(' ');
    cmd!(
        shell,
        "cargo rustc --package {package} {library...} --target {WASM_TARGET} --profile {profile} {arguments...}"
    )
    .run()?;
    Ok(shell.current_dir().join(format!("target/{WASM_TARGET}/{profile}/{}.wasm", package.replace('-', "_"))))
}

/// Hashes the inputs of the steps after Cargo: its output, this file, and the versions of the tools.
fn compute_stamp(shell: &Shell, wasm: &Path) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    (shell.read_binary_file(wasm)?, include_str!("package.rs"), shell.read_file("package-lock.json")?)
        .hash(&mut hasher);
    Ok(hasher.finish().to_string())
}

fn generate_bindings(wasm: &Path, output_directory: &Path, name: &str) -> Result<()> {
    eprintln!("Generating the JavaScript bindings of {name}");
    Bindgen::new()
        .input_path(wasm)
        .out_name(name)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false)
        .generate(output_directory)
}

/// Sorting the functions by name puts similar code close together, which helps gzip. The names are then dropped.
fn optimize(shell: &Shell, wasm: &str) -> Result<()> {
    let flags = "-Os --one-caller-inline-max-function-size 8 --reorder-functions-by-name".split(' ');
    Ok(setup::create_npm_command(shell)?.args(["exec", "--", "wasm-opt", wasm, "-o", wasm]).args(flags).run()?)
}

fn copy_licenses(shell: &Shell) -> Result<()> {
    Ok(["LICENSE-MIT", "LICENSE-APACHE"].iter().try_for_each(|license| shell.copy_file(license, "pkg"))?)
}
