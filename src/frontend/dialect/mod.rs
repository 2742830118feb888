//! The language, version and stage that determine how a source is parsed and checked.

mod compile;
mod environment;
pub mod shadertoy;

pub use compile::CompiledPass;
pub use environment::{Environment, HOSTED_DIALECTS, HostedDialect};

use crate::LITE;
use crate::ir::{Module, Semantics, Type};
use crate::source::{HlslVersion, Language, Stage};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    pub language: Language,
    /// The GLSL version, or 0 if the source has no `#version`.
    pub version: u32,
    pub is_es: bool,
    /// The GLSL stage. In HLSL each entry point has its own stage.
    pub stage: Option<Stage>,
    /// `None` until an option or the source decides it, and for GLSL.
    pub hlsl_version: Option<HlslVersion>,
    /// The project's HLSL has a `[[vk::…]]` attribute.
    pub has_vulkan_attributes: bool,
}

impl Dialect {
    pub const SHADERTOY: Self = Self { language: Language::Shadertoy, version: 300, is_es: true, ..Self::INTERNAL };
    /// The dialect of the translator's own GLSL functions.
    pub const INTERNAL: Self = Self {
        language: Language::Glsl,
        version: 460,
        is_es: false,
        stage: None,
        hlsl_version: None,
        has_vulkan_attributes: false,
    };

    /// Returns the row of `HOSTED_DIALECTS` for this language, if it has one.
    pub fn find_host(self) -> Option<&'static HostedDialect> {
        HOSTED_DIALECTS.iter().find(|host| LITE || host.dialect.language == self.language)
    }

    /// Returns the name of the host or else of the language, for diagnostics.
    pub fn get_display_name(self) -> &'static str {
        self.find_host().map_or(self.language.name(), |host| host.name)
    }

    /// Whether a host supplies `main` and the resources, so that the source declares no interface of its own.
    pub fn is_hosted(self) -> bool {
        self.find_host().is_some()
    }

    /// Whether y points down in clip space.
    pub fn is_for_vulkan(self) -> bool {
        self.language == Language::Vulkan || self.has_vulkan_attributes
    }

    pub fn get_semantics(self) -> Semantics {
        match self.language {
            Language::Hlsl | Language::Reshade => Semantics::Direct3d,
            _ if self.is_es || self.version == 0 => Semantics::WebGl,
            _ => Semantics::DesktopGlsl,
        }
    }

    /// Returns the name of `ty` in this language.
    pub fn format_type(self, module: &Module, ty: Type) -> String {
        self.rules().vocabulary.format_type(module, ty, self)
    }

    /// Whether GLSL ES 3.00 is enforced, as in WebGL2. Every other version accepts everything that GLSL 4.60 allows.
    pub fn is_strict(self) -> bool {
        LITE || (self.is_es && self.version == 300)
    }
}
