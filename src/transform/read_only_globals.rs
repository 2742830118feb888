//! Promotes each global array or struct that is never written to a constant, if the globals would otherwise exceed the
//! 8,192 bytes that WGSL guarantees. Constants count neither against that limit nor against FXC's temporary registers.
//!
//! ```text
//! vec4 data[600] = vec4[](…);        const vec4 data[600] = vec4[](…);
//! ```

use crate::ir::*;
use crate::source::limits;

/// The maximum total size of one function's `var` declarations, and of the entry point's private variables.
pub const MAX_VARIABLE_BYTES: usize = 8192;
/// An upper bound on the size of a scalar, including its share of any padding.
const PADDED_SCALAR_BYTES: usize = 8;

/// Whether the total size of the variables in `storage` may exceed `MAX_VARIABLE_BYTES`.
pub fn may_exceed_variable_bytes(module: &Module, storage: Storage) -> bool {
    let scalar_counts = module.vars.iter().filter(|var| var.storage == storage).map(|var| module.scalar_count(var.ty));
    scalar_counts.fold(0, usize::saturating_add) > MAX_VARIABLE_BYTES / PADDED_SCALAR_BYTES
}

pub fn promote_read_only_arrays(module: &mut Module) {
    if !may_exceed_variable_bytes(module, Storage::Global) {
        return;
    }
    // Evaluation copies a constant at each use that is not indexed, which must stay within the limit on scalars.
    let mut whole_use_counts = vec![0i32; module.vars.len()];
    for expr in module.collect_used_exprs() {
        match module[expr].kind {
            ExprKind::Var(var) => whole_use_counts[var.index()] += 1,
            ExprKind::Index(base, _) if let ExprKind::Var(var) = module[base].kind => {
                whole_use_counts[var.index()] -= 1
            }
            _ => {}
        }
    }
    let (mutated, mut scalar_count) = (module.find_mutated_vars(), 0);
    for item in module.items.clone() {
        if let Item::Var(var) = item
            && let Var {
                storage: Storage::Global,
                ty: ty @ (Type::Array(_) | Type::Struct(_)),
                init: Some(init),
                span,
                ..
            } = module[var]
            && !mutated[var.index()]
            && let copied_count = module.scalar_count(ty).saturating_mul(1 + whole_use_counts[var.index()] as usize)
            && copied_count <= limits::TYPE_SCALARS - scalar_count
            && let Some(value) = module.evaluate(init)
        {
            module.add_note(span, "WGSL guarantees only 8,192 bytes of global variables, so this table is a constant.");
            scalar_count += copied_count;
            (module[var].storage, module[var].value) = (Storage::Const, Some(value[..].into()));
        }
    }
    module.refresh_traits();
}
