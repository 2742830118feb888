//! Adds the `flip_y` override of `position.rs` to a fragment shader that flips its own y coordinate, such as one from
//! OpenGL or a port of a Shadertoy shader.
//!
//! ```text
//! iResolution.y - position.y        flip_y ? iResolution.y - position.y : position.y
//! ```

use super::position::{add_flip_override, select_by_flip};
use crate::ir::*;
use crate::source::Stage;

/// Returns each `height - position.y`, if the shader takes derivatives and reads `position.y` in no other way.
pub fn find_y_flips(module: &Module) -> Option<Vec<ExprId>> {
    let interface = (!crate::LITE).then_some(&module.interface)?;
    let [InterfaceVariable { site, role: InterfaceBinding::Builtin(BuiltinValue::Position), .. }] =
        interface.inputs[..]
    else {
        return None;
    };
    let effects = &module[module.entry].effects;
    (interface.stage == Stage::Fragment && effects.uses_derivatives && interface.constants.is_empty()).then_some(())?;
    let is_position = |expr: ExprId| match (module[expr].kind, site) {
        (ExprKind::Var(var), InterfaceSite::Param(index)) => var == module[module.entry].params[index],
        (ExprKind::Field(base, field), InterfaceSite::Field(id, index)) => {
            (module[base].ty, field) == (Type::Struct(id), index)
        }
        _ => false,
    };
    let is_uniform = |expr: ExprId, name: &str| {
        let is_in_uniform_buffer = module
            .find_root_variable(expr)
            .is_some_and(|var| module[var].storage == Storage::Resource(ResourceSpace::Uniform));
        is_in_uniform_buffer
            && matches!(module[expr].kind, ExprKind::Field(..))
            && module.derive_temporary_name(expr) == name
    };
    let get_y_swizzle_base = |expr: ExprId| {
        if let ExprKind::Swizzle(base, swizzle) = module[expr].kind {
            (swizzle.components() == [1]).then_some(base)
        } else {
            None
        }
    };
    let is_height = |expr: ExprId| {
        is_uniform(expr, "target_height")
            || get_y_swizzle_base(expr).is_some_and(|size| is_uniform(size, "iResolution"))
    };
    let is_flip = |expr: &ExprId| matches!(module[*expr].kind, ExprKind::Binary(BinaryOp::Sub, height, row) if is_height(height) && get_y_swizzle_base(row).is_some_and(is_position));
    let skips_y = |expr: &&ExprId| matches!(module[**expr].kind, ExprKind::Swizzle(base, swizzle) if is_position(base) && !swizzle.components().contains(&1));
    let exprs = module.collect_used_exprs();
    let flips: Vec<_> = exprs.iter().copied().filter(is_flip).collect();
    let use_count = exprs.iter().filter(|&&expr| is_position(expr)).count();
    (!flips.is_empty() && use_count == flips.len() + exprs.iter().filter(skips_y).count()).then_some(flips)
}

pub fn make_y_flips_conditional(module: &mut Module) {
    let Some(flips) = find_y_flips(module) else { return };
    let (flip_override, exprs) = (add_flip_override(module), module.collect_used_exprs());
    for flip in flips {
        let row = module.duplicate_expr(module.collect_operands(flip)[1]);
        module.wrap_expr(flip, |module, flipped| select_by_flip(module, flip_override, row, flipped));
    }
    for expr in exprs {
        if let Expr {
            kind: ExprKind::Builtin(Builtin::DFdy | Builtin::DFdyFine | Builtin::DFdyCoarse, _),
            ty,
            span,
            ..
        } = module[expr]
        {
            let [unflipped_sign, flipped_sign] = [-1.0, 1.0].map(|sign| module.build_literal(Value::Float(sign), span));
            let sign = select_by_flip(module, flip_override, unflipped_sign, flipped_sign);
            module.wrap_expr(expr, |module, derivative| module.build_binary(BinaryOp::Mul, derivative, sign, ty));
        }
    }
}
