//! Identifiers that are reserved in the Python output.

use super::bundle;
use crate::ir::Builtin;
use crate::transform::{NamingRules, ScopeRules};

pub const NAMING: NamingRules = NamingRules {
    is_reserved,
    is_reserved_at_top_level: is_reserved_at_top,
    builtin_name: |builtin: Builtin| Some(builtin.info().name),
    can_overload: |_, _| false,
    scopes: ScopeRules::Functions,
};

/// For a program with a vertex, fragment or compute shader.
pub const STAGE_NAMING: NamingRules = NamingRules {
    is_reserved: |name| is_reserved(name) || matches!(name, "load" | "store" | "fmod" | "f64"),
    is_reserved_at_top_level: |name| {
        // In such a program the runtime does not define Shadertoy's inputs.
        let is_input =
            name == "gl_FragCoord" || name.starts_with("iChannel") || name == "iTime" || name == "iResolution";
        (is_reserved_at_top(name) && !is_input)
            || bundle::is_stage_runtime_name(name)
            || matches!(name, "stages" | "run_vertex" | "run_fragment" | "dispatch" | "bytearray" | "slice")
    },
    ..NAMING
};

fn is_reserved_at_top(name: &str) -> bool {
    is_builtin(name) || bundle::is_runtime_name(name) || matches!(name, "program" | "render" | "animate" | "sound")
}

/// Matches keywords and the names that the printer emits inside functions. The runtime reserves leading underscores.
#[rustfmt::skip]
fn is_reserved(name: &str) -> bool {
    name.starts_with('_')
        || matches!(name,
            "False" | "None" | "True" | "and" | "as" | "assert" | "async" | "await" | "break" | "class" | "continue"
            | "def" | "del" | "elif" | "else" | "except" | "finally" | "for" | "from" | "global" | "if" | "import"
            | "in" | "is" | "lambda" | "nonlocal" | "not" | "or" | "pass" | "raise" | "return" | "try" | "while"
            | "with" | "yield"
            | "Array" | "Branch" | "Call" | "Loop" | "Table" | "boolean" | "copy" | "f32" | "i32" | "u32" | "idiv"
            | "inf" | "nan" | "not_" | "range" | "same" | "where")
}

/// Matches the Python builtins that the runtime uses. A test checks that the list is complete.
#[rustfmt::skip]
fn is_builtin(name: &str) -> bool {
    name.ends_with("Error")
        || matches!(name,
            "BaseException" | "Exception" | "KeyboardInterrupt" | "SystemExit" | "NotImplemented"
            | "abs" | "bool" | "bytes" | "callable" | "dict" | "divmod"
            | "enumerate" | "float" | "getattr" | "globals" | "hasattr" | "id" | "int" | "isinstance" | "iter" | "len"
            | "list" | "next" | "open" | "print" | "property" | "repr" | "reversed" | "set" | "setattr" | "sorted" | "str"
            | "sum" | "super" | "tuple" | "type" | "zip")
}
