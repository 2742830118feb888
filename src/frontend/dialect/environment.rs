//! Hosted dialects: GLSL to which a site or an engine adds its own variables, functions and `main`.
//!
//! To add one, write a module that implements [`Environment`] and add its row to [`HOSTED_DIALECTS`]. The result of
//! compiling a pass is an ordinary fragment entry point, so no later stage depends on the dialect.

use super::{Dialect, shadertoy};
use crate::frontend::detect::LexedSource;
use crate::frontend::sema::Checker;
use crate::frontend::token::SourceLocation;
use crate::ir::{ExprId, Names, Symbol, VarId};
use crate::options::Options;
use crate::project::{Pass, PassKind, Project};

/// In order of detection.
pub const HOSTED_DIALECTS: &[HostedDialect] = &[shadertoy::DIALECT];

pub struct HostedDialect {
    pub name: &'static str,
    pub dialect: Dialect,
    /// The name and the parameters of the function that a source defines instead of `main`, for diagnostics.
    pub entry_name: &'static str,
    pub entry_parameters: &'static str,
    /// Whether a GLSL source in a tab of the given kind is written in this dialect.
    pub is_detected: fn(&LexedSource, PassKind) -> bool,
    /// The predefined macros, as `NAME` or `NAME=value`.
    pub macros: &'static [&'static str],
    /// Returns the names of the predeclared variables, for completion.
    pub list_variable_names: fn() -> Vec<&'static str>,
    pub create_environment: fn(&Project, &Pass, &Options) -> Box<dyn Environment>,
}

/// What the host adds to one pass. `compile_pass` calls the methods in the order of their declaration.
pub trait Environment {
    /// Returns the source to parse before the pass, given the identifiers that the pass contains.
    fn select_prelude(&mut self, names: &Names) -> &'static str;

    /// Whether a `uniform` called `name` redeclares a variable of the host, and is therefore ignored.
    fn is_predeclared(&self, name: &str) -> bool;

    /// Returns the host's variable `name`, which it declares on first use so that a source may declare the same name.
    /// `is_in_prelude` is true in the host's own source, which may also use internal variables.
    fn resolve_variable(
        &mut self,
        checker: &mut Checker,
        name: Symbol,
        location: SourceLocation,
        is_in_prelude: bool,
    ) -> Option<VarId>;

    /// Whether `name` is a group of host variables, which can be used only as `name.field`.
    fn is_variable_group(&self, name: &str) -> bool;

    /// Builds the expression for `group.field`.
    fn resolve_field(
        &mut self,
        checker: &mut Checker,
        group: Symbol,
        field: Symbol,
        location: SourceLocation,
    ) -> ExprId;

    /// Returns the source of `main`, which wraps the pass's entry function, or an error that names that function.
    fn generate_main(&self, checker: &Checker) -> Result<String, String>;

    /// Returns a new environment if the pass implies other types for the host's variables, and must be parsed again.
    fn infer_types(&self, checker: &Checker) -> Option<Box<dyn Environment>>;

    /// Sets the module's interface, and reports any warnings about its resources. The module may have errors.
    fn build_interface(&self, checker: &mut Checker);
}
