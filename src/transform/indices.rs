//! Clamps each index that might be out of range, as WebGL2 does.
//!
//! ```text
//! a[n]                                      a[clamp(n, 0, 3)]
//! for (int i = 0; i < 4; i++) a[i]          unchanged
//! for (int i = 0; i < N; i++) a[i]          a[min(i, 3)], since N can be edited in the output
//! ```

use crate::ir::analysis::ranges::Ranges;
use crate::ir::analysis::symbolic_ranges::SymbolicRanges;
use crate::ir::*;

pub fn clamp_indices(module: &mut Module) {
    let (mut ranges, mut symbolic_ranges) = (None, None);
    let is_variable =
        |module: &Module, expr: &Expr| matches!(expr.kind, ExprKind::Index(_, index) if !module[index].is_constant());
    module.rewrite_where(is_variable, |module, expr| {
        let ExprKind::Index(base, index) = module[expr].kind else { return };
        let (base_type, ranges) = (module[base].ty, &*ranges.get_or_insert_with(|| Ranges::analyze(module)));
        let (low, high) = ranges.get_range(module, index);
        let mut is_non_negative = low >= 0;
        let mut is_below_length = high < module.get_indexable_shape(base_type).map_or(1, |array| array.length.into());
        if is_non_negative {
            let symbolic_ranges = symbolic_ranges.get_or_insert_with(|| SymbolicRanges::analyze(module, ranges));
            let (stays_non_negative, stays_below_length) =
                symbolic_ranges.check_index(module, ranges, index, base_type);
            (is_non_negative, is_below_length) = (stays_non_negative, is_below_length && stays_below_length);
        }
        if is_non_negative && is_below_length {
            return;
        }
        let Expr { ty, span, .. } = module[index];
        module.add_note(
            span,
            "WebGL2 clamps an out-of-bounds index and the target does not, so it is clamped explicitly.",
        );
        module.wrap_expr(index, |module, index| {
            let scalar = ty.scalar().unwrap_or(Scalar::Int);
            let last = module.build_last_index(base_type, scalar, span);
            if is_non_negative {
                return module.build_builtin_call(Builtin::Min, &[index, last], ty, span);
            }
            let first = module.build_literal(Value::zero(scalar), span);
            module.build_builtin_call(Builtin::Clamp, &[index, first, last], ty, span)
        });
    });
}
