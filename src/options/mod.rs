//! The options of a translation. Every offset counts UTF-16 code units, as editors do.

mod hlsl;
mod python;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::source::{HlslVersion, Language, Stage};
pub use hlsl::*;
pub use python::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Wgsl,
    Hlsl,
    Spirv,
    Python,
    /// naga writes this and the next. They mean what the WGSL means.
    Metal,
    Glsl,
    /// This and the next two give `Translation::exports`, for a Shadertoy project.
    Unity,
    Unreal,
    Reshade,
}

impl Target {
    /// For messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wgsl => "WGSL",
            Self::Hlsl => "HLSL",
            Self::Spirv => "SPIR-V",
            Self::Python => "Python",
            Self::Metal => "Metal",
            Self::Glsl => "GLSL",
            Self::Unity => "Unity",
            Self::Unreal => "Unreal",
            Self::Reshade => "ReShade",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(hashmap_as_object))]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    pub targets: Vec<Target>,
    /// Also returns source maps, notes and the SPIR-V listing.
    pub details: bool,
    /// Also returns `Translation::probe`.
    pub probe: Option<ProbeRequest>,
    pub python: PythonFlavour,
    pub python_options: PythonOptions,
    /// For tabs that do not set their own. Each is detected if it is left out.
    pub language: Option<Language>,
    pub stage: Option<Stage>,
    pub entry: Option<String>,
    pub hlsl_version: Option<HlslVersion>,
    /// Macros to define in every tab, as `NAME` or `NAME=value`.
    pub defines: Vec<String>,
    /// The slider values: the initial value of each of the shader's own uniforms in the exports and the Python program.
    /// Keys are the preview's control names, as in `Bindings::uniforms` (`lights[1].colour`). A project file or link
    /// supplies them from `view.playback.uniforms`, which may also hold names that the shader no longer declares.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub uniforms: BTreeMap<String, Vec<f64>>,
    /// ReShade's `BUFFER_WIDTH` and `BUFFER_HEIGHT`.
    pub effect_size: [u32; 2],
    pub hlsl: HlslOptions,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            targets: vec![Target::Wgsl, Target::Hlsl, Target::Spirv, Target::Python],
            details: false,
            probe: None,
            python: PythonFlavour::default(),
            python_options: PythonOptions::default(),
            language: None,
            stage: None,
            entry: None,
            hlsl_version: None,
            defines: Vec::new(),
            uniforms: BTreeMap::new(),
            effect_size: [1280, 720],
            hlsl: HlslOptions::default(),
        }
    }
}

/// Which expression or variable to draw in place of the picture.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default)]
pub struct ProbeRequest {
    pub tab: u32,
    pub from: u32,
    pub to: u32,
    /// Count the rounds of all loops in the tab's pass instead.
    pub heat: bool,
}
