//! What a target can express. Exceeding a target's capabilities is an error at the source line, for that target only.

pub mod features;
mod limits;

use crate::ir::Module;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};
pub use features::Feature;
pub use limits::{CountChecker, Limit, collect_locals};

pub struct Capabilities {
    /// The target's name, as the subject of a sentence.
    pub name: &'static str,
    /// The features that the target lacks and that no transform emulates.
    pub missing_features: &'static [&'static [Feature]],
    pub limits: &'static [&'static [Limit]],
}

impl Capabilities {
    /// Returns the error for a `construct` that the target cannot express.
    pub fn unsupported_error(&self, span: Span, construct: &str) -> SourceDiagnostic {
        SourceDiagnostic::error(
            DiagnosticCode::UnsupportedByTarget,
            span,
            format!("{} cannot express {construct}.", self.name),
        )
    }

    /// Reports the first missing feature that `module` uses. The target's transforms require that there is none.
    pub fn check_features(&self, module: &Module) -> Result<(), SourceDiagnostic> {
        for feature in self.missing_features.iter().copied().flatten() {
            if let Some(span) = (feature.find_use)(module) {
                let entry_span = module.interface.entry_span;
                return Err(self.unsupported_error(if span.is_none() { entry_span } else { span }, feature.description));
            }
        }
        Ok(())
    }

    /// Reports the first limit that `module` exceeds.
    pub fn check_limits(&self, module: &Module) -> Result<(), SourceDiagnostic> {
        self.limits.iter().copied().flatten().try_for_each(|limit| limit.check(module, self.name))
    }
}
