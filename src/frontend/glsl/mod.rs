//! GLSL, for OpenGL, OpenGL ES, WebGL and Vulkan.

mod blocks;
mod builtin_constants;
mod calls;
mod hosted;
mod keywords;
mod qualifiers;
mod subroutines;
mod syntax;
mod textures;
mod varyings;

pub use builtin_constants::get_or_declare_glsl_variable;
pub use calls::{build_counter_update, build_memory_barrier, call_synchronization_builtin};
pub use calls::{find_atomic_builtin, get_atomic_operand_count};
pub use subroutines::Subroutines;
pub use textures::{build_image_atomic, build_subpass_load};

use super::rules::LanguageRules;
use super::sema::{Checker, OperatorRules};
use super::token::SourceLocation;
use crate::ir::{BinaryOp, ExprId};
use crate::source::Span;

struct Glsl;

pub const RULES: LanguageRules = LanguageRules {
    vocabulary: &Glsl,
    syntax: &Glsl,
    operators: &Glsl,
    reserved_prefix: Some("gl_"),
    loop_body_has_own_scope: false,
    variables_shadow_structs: false,
    variables_shadow_builtins: true,
    has_default_arguments: false,
    ignores_resource_direction: false,
    globals_are_uniform: false,
    const_globals_are_uniform: false,
    has_lossy_conversions: false,
    has_literal_types: false,
    has_signature_interface: false,
    has_registers: false,
};

impl OperatorRules for Glsl {
    fn check_binary(
        &self,
        checker: &mut Checker,
        op: BinaryOp,
        operands: &mut [ExprId; 2],
        _: SourceLocation,
        _: Span,
    ) -> Option<ExprId> {
        if !checker.dialect.is_strict() {
            *operands = checker.apply_arithmetic_conversions(op, *operands);
        }
        None
    }
}
