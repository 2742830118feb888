//! Bounds the expression depth of long operator chains, because transforms recurse and a browser's stack is small.
//!
//! ```text
//! a + … + m + n + … + z        (part = a + … + m, part + n + … + z)
//! ```

use super::Parser;

use crate::ir::*;

/// The number of consecutive operators after which the partial result is spilled to a temporary.
pub const MAX_CHAIN_LENGTH: u32 = 150;

impl Parser<'_> {
    /// Returns a constant or a temporary that replaces `value`, and appends the temporary's assignment to `spills`.
    pub fn spill_to_temporary(&mut self, value: ExprId, spills: &mut Vec<ExprId>) -> ExprId {
        let Expr { ty, span, .. } = self.check.module[value];
        let module = &mut self.check.module;
        if let Some(constant) = module.evaluate(value) {
            return module.build_constant(ty, &constant, span);
        }
        let var = self.check.create_temporary("part", ty);
        let [target, read] = [(); 2].map(|()| self.check.module.build_var_ref(var, span));
        spills.push(self.check.check_assignment(None, target, value, span.into()));
        read
    }

    /// Joins `exprs` with the comma operator. It is associative, so the result is a balanced tree.
    pub fn build_comma_sequence(&mut self, exprs: &[ExprId]) -> ExprId {
        if let [only] = exprs {
            return *only;
        }
        let (first, second) = exprs.split_at(exprs.len() / 2);
        let (first, second) = (self.build_comma_sequence(first), self.build_comma_sequence(second));
        self.check.build_comma(first, second)
    }
}
