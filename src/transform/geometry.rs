//! Lowers scalar calls of geometric functions. GLSL allows them; WGSL and glslang's HLSL accept only vectors.
//!
//! ```text
//! dot(x, y)        x * y
//! normalize(x)     normalize(vec2(x, 0.)).x
//! ```

use crate::ir::*;

pub fn widen_scalar_geometry(module: &mut Module) {
    use Builtin::{Dot, FaceForward, Normalize, Reflect, Refract};
    let is_scalar_call = |module: &Module, expr: &Expr| matches!(expr.kind, ExprKind::Builtin(Dot | Normalize | Reflect | Refract | FaceForward, args) if module[module[args][0]].ty.is_scalar());
    module.rewrite_where(is_scalar_call, |module, expr| {
        let Expr { kind: ExprKind::Builtin(builtin, args), span, .. } = module[expr] else { return };
        let (args, vector_type) =
            (module.copy_args(args), Type::Vector(module[expr].ty.scalar().unwrap_or(Scalar::Float), 2));
        module.add_note(span, "The target has this function only for vectors.");
        if builtin == Dot {
            return module.set_expr_kind(expr, ExprKind::Binary(BinaryOp::Mul, args[0], args[1]));
        }
        for &arg in &args[..args.len() - usize::from(builtin == Refract)] {
            let zero = module.build_zero(module[arg].ty, span);
            module.wrap_expr(arg, |module, x| module.build_constructor(vector_type, &[x, zero], span));
        }
        module[expr].ty = vector_type;
        module.wrap_expr(expr, |module, vector| module.build_access(vector, 0));
    });
}
