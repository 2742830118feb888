//! Builds expressions.

use super::{BuildError, BuildResult, Builder};
use crate::ir::*;
use crate::source::{Span, limits};

impl Builder<'_> {
    /// Builds a node whose type follows from its operands, as `Module::infer_type` defines it.
    pub fn build_expr(&mut self, kind: ExprKind, span: Span) -> BuildResult<ExprId> {
        let kind = self.module.merge_swizzles(kind);
        match self.module.infer_type(kind) {
            Some(ty) => self.build_typed_expr(kind, ty, span),
            None if self.has_invalid_operand(kind) => Ok(self.build_error_expr(span)),
            None => Err(BuildError::TypeMismatch),
        }
    }

    /// Builds a node whose type the caller has resolved, such as a constructor or a texture operation.
    pub fn build_typed_expr(&mut self, kind: ExprKind, ty: Type, span: Span) -> BuildResult<ExprId> {
        // Nodes that were added directly to the module count toward the depth too.
        while let Some(unmeasured) = self.module.exprs.get(self.state.expression_depths.len()) {
            self.state.expression_depths.push(self.measure_depth(unmeasured.kind));
        }
        let depth = self.measure_depth(kind);
        if u32::from(depth) > limits::HEIGHT {
            return Err(BuildError::ExpressionTooDeep);
        }
        if self.has_invalid_operand(kind) {
            return Ok(self.build_error_expr(span));
        }
        self.state.expression_depths.push(depth);
        self.module.max_expression_depth = self.module.max_expression_depth.max(depth.into());
        Ok(self.module.add_expr(kind, ty, span))
    }

    /// Builds the placeholder for an expression whose error has been reported.
    pub fn build_error_expr(&mut self, span: Span) -> ExprId {
        self.module.add_expr(ExprKind::Literal(Value::Bool(false), None), Type::Error, span)
    }

    #[inline]
    fn measure_depth(&self, kind: ExprKind) -> u16 {
        let mut depth = 0;
        self.module.for_each_operand(kind, |operand| {
            let operand_depth = self.state.expression_depths.get(operand.index()).copied().unwrap_or(0);
            depth = depth.max(operand_depth.saturating_add(1));
        });
        depth
    }

    #[inline]
    fn has_invalid_operand(&self, kind: ExprKind) -> bool {
        let mut is_invalid = false;
        self.module.for_each_operand(kind, |operand| is_invalid |= self.module[operand].ty == Type::Error);
        is_invalid
    }
}
