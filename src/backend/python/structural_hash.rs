//! Structural hashes of declarations. Entry points are compiled separately, so one declaration can produce different
//! IR for two of them: sampling differs in a vertex shader, or a header is included under a different `#define`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use crate::ir::*;

fn compute_hash(write: impl FnOnce(&mut DefaultHasher)) -> u64 {
    let mut hasher = DefaultHasher::new();
    write(&mut hasher);
    hasher.finish()
}

fn hash_expr(module: &Module, expr: ExprId, hasher: &mut DefaultHasher) {
    let Expr { kind, ty, .. } = module[expr];
    (discriminant(&kind), module.format_glsl_type(ty)).hash(hasher);
    match kind {
        ExprKind::Literal(value, _) => value.as_f64().to_bits().hash(hasher),
        ExprKind::Var(var) => module[module[var].name].hash(hasher),
        ExprKind::Call(function, _) => module[module[function].name].hash(hasher),
        ExprKind::Unary(op, _) => (op as u8).hash(hasher),
        ExprKind::Binary(op, ..) | ExprKind::Assign(Some(op), ..) | ExprKind::Step { op, .. } => {
            (op as u8).hash(hasher)
        }
        ExprKind::Swizzle(_, swizzle) => swizzle.components().hash(hasher),
        ExprKind::Field(_, field) => field.hash(hasher),
        ExprKind::Builtin(builtin, _) => builtin.hash(hasher),
        _ => {}
    }
}

pub fn hash_struct(module: &Module, id: StructId) -> u64 {
    compute_hash(|hasher| module[id].fields.iter().for_each(|field| module[field.name].hash(hasher)))
}

pub fn hash_var(module: &Module, var: VarId) -> u64 {
    compute_hash(|hasher| {
        module[var].value.iter().flat_map(|values| values.iter()).for_each(|it| it.as_f64().to_bits().hash(hasher));
        module.visit_item(Item::Var(var), &mut |expr| hash_expr(module, expr, hasher));
        module.interface.find_resource(var).map(|it| &it.layout).hash(hasher);
    })
}

/// Hashes the body of `function`. `merged` maps a top-level variable to its ID in the merged module.
pub fn hash_function(module: &Module, function: FunctionId, merged: impl Fn(VarId) -> Option<VarId>) -> u64 {
    compute_hash(|hasher| {
        module[function].body.visit(&mut |stmt| discriminant(&stmt.kind).hash(hasher));
        module.visit_item(Item::Function(function), &mut |expr| {
            hash_expr(module, expr, hasher);
            if let ExprKind::Var(var) = module[expr].kind {
                merged(var).hash(hasher);
            }
        });
    })
}
