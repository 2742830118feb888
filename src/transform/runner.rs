//! Lists of named transforms, and the one function that runs them.

use crate::ir::Module;
use crate::source::SourceDiagnostic;

/// One entry of a transform list. `Context` holds the list's options and the results that its entries produce.
pub struct Transform<Context> {
    pub name: &'static str,
    /// Returns an error if the module contains a construct that cannot be lowered for the target.
    pub run: fn(&mut Module, &mut Context) -> Result<(), SourceDiagnostic>,
}

/// Declares a slice of [`Transform`]. An entry is `"name" => expression` or `"name" if condition => expression`.
///
/// The condition is part of the entry's function, so the lite build omits a transform whose condition is constant.
macro_rules! transforms {
    (|$module:ident, $context:ident| $($name:literal $(if $condition:expr)? => $body:expr,)*) => {
        &[$($crate::transform::Transform {
            name: $name,
            run: |$module, $context| {
                let _ = &$context;
                $(let true = $condition else { return Ok(()) };)?
                $body;
                Ok(())
            },
        }),*]
    };
}
pub(crate) use transforms;

/// Runs `transforms` in order, and stops at the first error.
pub fn run_transforms<Context>(
    transforms: &[Transform<Context>],
    module: &mut Module,
    context: &mut Context,
) -> Result<(), SourceDiagnostic> {
    for transform in transforms {
        (transform.run)(module, context)?;
        super::verify_module(module, transform.name)?;
    }
    Ok(())
}
