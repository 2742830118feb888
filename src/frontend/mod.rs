//! The front end: source text to type-checked IR. `dialect` compiles hosted passes, and `link` other shaders.

mod detect;
mod diagnostics;
mod dialect;
mod glsl;
mod hlsl;
mod keywords;
mod known_names;
mod lexer;
pub mod library;
pub mod link;
mod number;
mod parse;
mod preprocess;
mod prune;
mod rules;
mod sema;
mod token;

use crate::ir::Module;
use crate::options::Options;
use crate::project::{Project, Sources};

pub use detect::detect_languages;
pub use dialect::shadertoy::{DIALECT as SHADERTOY, Input};
pub use dialect::{CompiledPass, Dialect};
pub use known_names::{list_builtin_functions, list_builtin_types, list_builtin_variables};

/// Returns the possibly partial IR of `tab`, in any language, with the source's own names and types.
pub fn inspect(project: &Project, sources: &Sources, tab: usize) -> (Module, Dialect) {
    let options = Options::default();
    let dialect = detect_languages(project, sources, &options)[tab].dialect;
    if let Some(host) = dialect.find_host() {
        return (host.compile_pass(project, sources, tab, &options).module, dialect);
    }
    let mut parser = link::parse(project, sources, tab, dialect, &options);
    parser.finish();
    (parser.check.module, dialect)
}
