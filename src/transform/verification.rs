//! Checks the IR after the frontend and after each transform, in native debug builds.

use crate::ir::{Module, ValidationError};
use crate::source::{DiagnosticCode, SourceDiagnostic};

const IS_ENABLED: bool = cfg!(any(test, all(debug_assertions, not(target_arch = "wasm32"))));

/// Validating after every transform costs about as much as the translation, so larger modules are skipped.
const MAX_VALIDATED_NODES: usize = 8_000;

#[cfg(test)]
thread_local! {
    /// While it is `Some`, each verified module is appended with the name of its producer.
    pub static SNAPSHOTS: std::cell::RefCell<Option<Vec<(&'static str, Module)>>> = const { std::cell::RefCell::new(None) };
}

/// Returns an internal error that names `producer`, the step that ran last, if `module` violates an invariant.
pub fn verify_module(module: &Module, producer: &'static str) -> Result<(), SourceDiagnostic> {
    #[cfg(test)]
    SNAPSHOTS.with_borrow_mut(|snapshots| snapshots.iter_mut().for_each(|it| it.push((producer, module.clone()))));
    if !IS_ENABLED || module.exprs.len() + module.vars.len() + module.items.len() > MAX_VALIDATED_NODES {
        return Ok(());
    }
    module.validate().map_err(|ValidationError { message, span, context }| {
        let message = format!("Internal error: the IR is invalid after `{producer}`: {message}.\n{context}");
        SourceDiagnostic::error(DiagnosticCode::InternalError, span, message.trim_end())
    })
}
