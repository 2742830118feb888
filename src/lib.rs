//! Translates Shadertoy shaders to readable WGSL, HLSL, SPIR-V and Python.
//!
//! ```
//! use shaderglot::{Options, Target, translate};
//!
//! let source = "void mainImage(out vec4 colour, in vec2 at) { colour = vec4(fract(at / 8.), 0, 1); }";
//! let translation = translate(source, &Options { targets: vec![Target::Hlsl], ..Options::default() });
//! assert!(translation.diagnostics.is_empty());
//! assert!(translation.passes[0].hlsl.as_ref().unwrap().contains("colour = float4(frac(at / 8.0), 0.0, 1.0);"));
//!
//! let mistake = &translate("float x = 1;", &Options::default()).diagnostics[0];
//! assert_eq!((mistake.line, mistake.column), (1, 11));
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Translate GLSL or Shadertoy JSON | [`translate`], with [`Options`], giving a [`Translation`] |
//! | Translate tabs and channels that you hold already | [`project::Project`] and [`translate_project`] |
//! | Read and write links and project files | [`share::Snapshot`] |
//! | Offer hover and completion | [`teach`] |
//! | Get the pixels of a stand-in for Shadertoy's stock media | [`media`] |
//!
//! Translating reads no file, clock or global state. Bad input, and input past the [`limits`], gives diagnostics.
//! With `default-features = false` the crate leaves out the command, and with it wgpu and clap.

// Each layer imports only those above it in `LAYERS`, in tests/compiler/layers.rs.
mod backend;
#[cfg(all(feature = "cli", not(target_arch = "wasm32")))]
#[doc(hidden)]
pub mod cli;
mod debug;
mod driver;
mod export;
mod frontend;
mod graph;
mod ide;
mod ir;
mod options;
pub mod project;
#[cfg(any(all(feature = "cli", not(target_arch = "wasm32")), all(feature = "render", target_arch = "wasm32")))]
// The command does not use the mouse, the keyboard or the probe. The WebAssembly build checks for dead code.
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code, unused_imports))]
mod render;
mod source;
#[cfg(test)]
mod testing;
mod transform;
#[cfg(all(any(feature = "render", feature = "spirv-module", feature = "text-module"), target_arch = "wasm32"))]
mod wasm;

pub use driver::*;
pub use export::{ExportFile, ExportImage};
pub use graph::*;
pub use ide::document;
pub use options::*;
pub use project::includes;

/// Input size limits.
pub mod limits {
    pub use crate::project::size_limits::check_size;
    pub use crate::source::limits::*;
}

/// Generated placeholders for Shadertoy's stock images and music.
pub mod media {
    pub use crate::project::media::*;
}

/// Share links and project files.
pub mod share {
    pub use crate::project::share::*;
}

/// Hover and completion.
pub mod teach {
    pub use crate::ide::inspect::{Completion, Description, Spellings, completions, describe};
}

/// Whether this is the build that the page loads first, which translates only the input that `driver::is_supported_by_lite`
/// accepts. Conditions on it let the compiler remove the code for any other input.
const LITE: bool = cfg!(shaderglot_lite);

/// Whether this WebAssembly instance is `pkg/shaderglot-webgl`, which renders with WebGL2 and links naga's writers.
#[cfg(all(feature = "render", target_arch = "wasm32"))]
fn is_webgl_module() -> bool {
    // The development package has one binary for all modules, and xtask defines this constant in each module's glue code.
    #[cfg(feature = "all-modules")]
    #[wasm_bindgen::prelude::wasm_bindgen]
    extern "C" {
        #[wasm_bindgen(thread_local_v2)]
        static IS_WEBGL_MODULE: bool;
    }
    cfg_select! {
        feature = "all-modules" => IS_WEBGL_MODULE.with(bool::clone),
        _ => cfg!(feature = "webgl"),
    }
}
