//! FXC's uniformity rules. They must be conservative: a value that FXC considers varying must never be uniform here.

use crate::ir::analysis::uniformity::{Uniformity, UniformityRules};
use crate::ir::*;
use crate::source::Span;

pub fn analyze_uniformity(module: &Module) -> Uniformity {
    let rules = UniformityRules {
        classify_expr,
        is_flow_sensitive: false,
        reconverges_after_continue: true,
        masks_returns: false,
    };
    Uniformity::analyze(module, rules, |storage| {
        matches!(storage, Storage::Shared | Storage::Resource(ResourceSpace::ReadWrite))
    })
}

fn classify_expr(module: &Module, expr: ExprId) -> Option<bool> {
    match module[expr].kind {
        ExprKind::Builtin(builtin, _) => {
            (builtin.is_derivative() || builtin.has_memory_effects() || builtin == Builtin::Load).then_some(true)
        }
        // FXC tracks each field of an input struct.
        ExprKind::Field(base, field)
            if let Expr { kind: ExprKind::Var(var), ty: Type::Struct(id), .. } = module[base]
                && module[module.entry].params.contains(&var) =>
        {
            let input = module.interface.find_variable(InterfaceSite::Field(id, field))?;
            (input.role == InterfaceBinding::Builtin(BuiltinValue::WorkgroupId)).then_some(false)
        }
        _ => None,
    }
}

/// Finds a barrier that only some threads of a workgroup may reach.
pub fn find_divergent_barrier(module: &Module) -> Option<Span> {
    let barrier =
        analyze_uniformity(module).find_divergent_barrier(module, &[Builtin::Barrier, Builtin::BufferBarrier])?;
    Some(module[barrier].span)
}

/// Finds a store to shared memory or a resource, in which all threads write varying values to one address.
pub fn find_racing_store(module: &Module) -> Option<Span> {
    let uniformity = analyze_uniformity(module);
    let is_varying = |operand: ExprId| uniformity.is_varying(module, operand);
    let has_uniform_address = |target: ExprId| !module.collect_indices(target).into_iter().any(is_varying);
    let is_racing = |expr: ExprId| match module[expr].kind {
        ExprKind::Assign(None, target, value) => is_varying(value) && has_uniform_address(target),
        ExprKind::Assign(Some(_), target, _) | ExprKind::Step { target, .. } => has_uniform_address(target),
        ExprKind::Builtin(Builtin::Store, _) => module.decode_texture_operation(expr).is_some_and(|operation| {
            operation.extra_args.iter().copied().any(is_varying)
                && !operation.position.into_iter().chain(operation.layer).any(is_varying)
        }),
        _ => false,
    };
    let (store, _) =
        uniformity.list_memory_operations().find(|&(expr, is_divergent)| !is_divergent && is_racing(expr))?;
    Some(module[store].span)
}
