//! The result of a translation. Every offset counts UTF-16 code units, as editors do.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::export::ExportFile;
use crate::graph::plan::{PlanInput, ShaderInterface};
use crate::graph::{Bindings, Effect, Reflection, RenderGraph};
use crate::options::{PythonExtras, Target};
use crate::project::{PassKind, Project};
use crate::source::{DiagnosticCode, Language};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Translation {
    pub diagnostics: Vec<Diagnostic>,
    /// One for each Shadertoy pass except Common, then one for each entry point of a file, in project order. Empty when
    /// the source has an error.
    pub passes: Vec<PassOutput>,
    /// The language that each tab was parsed as. Set even when the source has an error.
    #[serde(default)]
    pub languages: Vec<Language>,
    /// One for each tab in ReShade FX.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<Effect>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub python: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub python_details: Option<Details>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub python_extras: Option<PythonExtras>,
    /// Absent if the selection contains no scalar, vector or `mat2` in Image or a buffer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probe: Option<Probe>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exports: Vec<ExportFile>,
}

impl Translation {
    /// Plans how this translation of `project` runs. `values` has the parameters' current values, by name.
    pub fn plan_graph(&self, project: &Project, values: &BTreeMap<String, Vec<f64>>) -> Result<RenderGraph, String> {
        let shaders: Vec<_> = self.passes.iter().enumerate().map(|(index, pass)| pass.get_interface(index)).collect();
        RenderGraph::plan(&PlanInput { project, shaders: &shaders, effects: &self.effects, effect_files: &[], values })
    }
}

/// A pass whose WGSL renders a value as floats, padded with zeros. It reads two additional ints from binding 0.
///
/// At offset 148: the zero-based evaluation of the expression to render, -1 for the last, or -2 to render the number of
/// evaluations (of loop iterations, for `heat`) in the red channel. At offset 152, for integers: 0 for the value, 1 for
/// its low 16 bits and 2 for its high 16 bits.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Probe {
    pub pass: PassOutput,
    /// The source range of the expression that is actually probed.
    pub from: u32,
    pub to: u32,
    /// The GLSL name of the value's type.
    pub type_name: String,
    /// `float`, `int`, `uint` or `bool`.
    pub scalar: String,
    pub components: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct PassOutput {
    pub name: String,
    /// `File` for every shader that is not a Shadertoy pass, regardless of its tab's kind.
    pub kind: PassKind,
    #[serde(default)]
    pub tab: u32,
    /// The bindings of a Shadertoy pass. For any other shader only `has_flip_switch` is set.
    pub bindings: Bindings,
    /// The reflection data of a shader that is not a Shadertoy pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reflection: Option<Reflection>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wgsl: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hlsl: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metal: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub glsl: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "serde_bytes")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Uint8Array"))]
    pub spirv: Option<Vec<u8>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spirv_listing: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wgsl_details: Option<Details>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hlsl_details: Option<Details>,
    /// The source map and notes for `spirv_listing`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spirv_details: Option<Details>,
}

impl PassOutput {
    fn get_interface(&self, index: usize) -> ShaderInterface<'_> {
        let Self { ref name, kind, tab, ref bindings, ref reflection, .. } = *self;
        ShaderInterface { index, name, kind, tab: tab as usize, bindings, reflection: reflection.as_ref() }
    }

    pub(crate) fn empty(kind: PassKind, tab: usize) -> Self {
        Self {
            tab: tab as u32,
            reflection: None,
            name: kind.name().into(),
            kind,
            bindings: Bindings::default(),
            wgsl: None,
            hlsl: None,
            metal: None,
            glsl: None,
            spirv: None,
            spirv_listing: None,
            wgsl_details: None,
            hlsl_details: None,
            spirv_details: None,
        }
    }
}

/// The source map and notes of one output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Details {
    /// Five little-endian 32-bit numbers for each node: output start and end, tab, source start and end.
    /// Ranges nest as the code does. Stored as bytes, so that they are passed to JavaScript in one copy.
    #[serde(with = "serde_bytes")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Uint8Array"))]
    pub map: Vec<u8>,
    pub notes: Vec<Note>,
}

/// Explains why the output differs from the source at one location.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Note {
    pub tab: u32,
    pub from: u32,
    pub to: u32,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Diagnostic {
    pub severity: Severity,
    /// The kind of error or warning. Unlike `message`, it is stable between releases.
    pub code: DiagnosticCode,
    /// Set if the source is valid but this target cannot express it. The other targets are still generated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
    pub message: String,
    /// The title of the tab.
    pub pass: String,
    pub tab: u32,
    /// One-based.
    pub line: u32,
    /// One-based.
    pub column: u32,
    pub from: u32,
    pub to: u32,
    /// Where a missing token belongs: `from` or `to`. If set, the text between those offsets is not itself in error.
    #[serde(rename = "insertionOffset", default, skip_serializing_if = "Option::is_none")]
    pub insertion_offset: Option<u32>,
}

impl Diagnostic {
    /// Creates a diagnostic about the input as a whole, located at line 1, column 1.
    pub(crate) fn at_start(code: DiagnosticCode, severity: Severity, tab_title: &str, message: String) -> Self {
        Self {
            severity,
            code,
            target: None,
            message,
            pass: tab_title.into(),
            tab: 0,
            line: 1,
            column: 1,
            from: 0,
            to: 0,
            insertion_offset: None,
        }
    }
}
