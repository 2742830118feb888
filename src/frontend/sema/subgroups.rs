//! Subgroup operations: GLSL's `subgroup…` functions and variables, and HLSL's wave and quad intrinsics.

use super::Checker;
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::Span;

impl Checker<'_> {
    /// Builds a call to the subgroup operation `builtin`, which the source calls `name`.
    pub fn check_subgroup_call(
        &mut self,
        builtin: Builtin,
        name: &str,
        args: &[ExprId],
        location: SourceLocation,
        span: Span,
    ) -> ExprId {
        match (builtin, args) {
            // The IR has these for unsigned integers only, as HLSL does.
            (Builtin::SubgroupAnd | Builtin::SubgroupOr | Builtin::SubgroupXor, &[value])
                if let Some(scalar @ (Scalar::Int | Scalar::Bool)) = self.type_of(value).scalar() =>
            {
                let bits = self.convert_scalar(value, Scalar::Uint);
                let result = self.check_intrinsic_call(builtin, name, &[bits], location, span);
                self.convert_scalar(result, scalar)
            }
            _ => self.check_intrinsic_call(builtin, name, args, location, span),
        }
    }
}
