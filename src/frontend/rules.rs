//! What distinguishes one C-like source language from another.
//!
//! The shared grammar (`parse`) and checker (`sema`) never ask which language they read. They consult its
//! `LanguageRules`: a flag where the languages choose between two behaviors, and a trait where one has its own code.

use super::dialect::Dialect;
use super::keywords::Vocabulary;
use super::parse::Syntax;
use super::sema::OperatorRules;
use super::{glsl, hlsl};
use crate::source::Language;

pub struct LanguageRules {
    pub vocabulary: &'static dyn Vocabulary,
    pub syntax: &'static dyn Syntax,
    pub operators: &'static dyn OperatorRules,

    /// A declared name cannot start with this.
    pub reserved_prefix: Option<&'static str>,
    /// The body of a loop can redeclare a variable of its header.
    pub loop_body_has_own_scope: bool,
    /// A variable can have the name of a struct in the same scope.
    pub variables_shadow_structs: bool,
    /// A variable hides the built-in function of the same name.
    pub variables_shadow_builtins: bool,

    pub has_default_arguments: bool,
    /// `out` and `inout` are allowed on a texture or buffer parameter, and have no effect.
    pub ignores_resource_direction: bool,
    /// A global without `static` is a uniform.
    pub globals_are_uniform: bool,
    /// A `const` global without `static` is a uniform too, and its initializer is only a default.
    pub const_globals_are_uniform: bool,

    /// An implicit conversion can narrow the scalar type, convert a `bool`, splat a scalar or truncate a vector.
    /// Overloads are then ranked by the kinds of conversion that they need, and only then by cost.
    pub has_lossy_conversions: bool,
    /// An expression of unsuffixed literals is evaluated in 64 bits. See `sema::literals`.
    pub has_literal_types: bool,

    /// A file can hold several entry points. Their inputs and outputs are parameters and results, matched by semantic.
    pub has_signature_interface: bool,
    /// Resources are bound to Direct3D's registers, and buffers follow its packing rules.
    pub has_registers: bool,
}

impl Dialect {
    /// In the lite build this is a constant, so the compiler removes the other languages.
    #[inline(always)]
    pub fn rules(self) -> &'static LanguageRules {
        match self.language {
            Language::Hlsl if !crate::LITE => &hlsl::RULES,
            Language::Reshade if !crate::LITE => &hlsl::RESHADE_RULES,
            _ => &glsl::RULES,
        }
    }
}

/// The parser state that only one language's `Syntax` uses.
#[derive(Default)]
pub struct LanguageState {
    pub subroutines: glsl::Subroutines,
    pub generics: hlsl::Generics,
    pub loop_counters: hlsl::LoopCounters,
    /// The first token index of each `static` declaration in the current `cbuffer`.
    pub deferred_statics: Vec<usize>,
}
