//! One module for each target language. Each declares its capabilities, lowers the IR with its own list of transforms,
//! and then prints it.

pub mod capabilities;
pub mod emit;
pub mod hlsl;
#[cfg(all(any(feature = "render", feature = "spirv-module", feature = "text-module"), target_arch = "wasm32"))]
pub mod late;
pub mod naga_ir;
pub mod naga_text;
mod polyfills;
pub mod python;
pub mod spirv;
pub mod wgsl;
