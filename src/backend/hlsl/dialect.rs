//! The output dialect: a shader model with its options, either standalone or embedded in an engine's file.

use super::{HlslOptions, ShaderModel};
use crate::LITE;
use crate::source::{SourceDiagnostic, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Unity,
    Unreal,
    Reshade,
}

#[derive(Clone, Copy)]
pub struct Dialect<'a> {
    pub options: &'a HlslOptions,
    pub host: Option<Host>,
}

impl Dialect<'_> {
    pub fn model(self) -> ShaderModel {
        if LITE || self.host.is_some() { ShaderModel::Five } else { self.options.model }
    }

    pub fn is_model_3(self) -> bool {
        self.model() == ShaderModel::Three
    }

    /// Shader model 6 is compiled only by DXC, as HLSL 2021.
    pub fn is_model_6(self) -> bool {
        self.model() == ShaderModel::Six
    }

    /// Whether the code is embedded in an engine's file.
    pub fn is_embedded(self) -> bool {
        !LITE && self.host.is_some()
    }

    pub fn is_reshade(self) -> bool {
        !LITE && self.host == Some(Host::Reshade)
    }

    /// Whether a texture and its sampler are one object, read by functions such as `tex2D`.
    pub fn has_combined_samplers(self) -> bool {
        self.is_model_3() || self.is_reshade()
    }

    /// The version suffix of the profile name, such as `5_0`.
    pub fn profile_version(self) -> &'static str {
        ["3_0", "4_0", "5_0", "6_0"][self.model() as usize]
    }

    /// Returns the error for a `construct` that this dialect does not support.
    pub fn unsupported_error(self, span: Span, construct: &str) -> SourceDiagnostic {
        self.get_capabilities().unsupported_error(span, construct)
    }
}
