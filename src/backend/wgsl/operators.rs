//! Rewrites the operators and built-ins that WGSL defines on fewer types than GLSL.
//!
//! ```text
//! m / 2.        m * (1. / 2.)             v & 7        v & ivec2(7)         max(v, 0.)      max(v, vec2(0.))
//! x++           x += 1.                   i << n       i << uint(n)
//! ```

use crate::ir::*;
use crate::transform::{convert_scalar_type, expand_inline_or_call};

pub fn lower_unsupported_operators(module: &mut Module) {
    module.rewrite_exprs(splat_arguments);
    module.rewrite_where(needs_lowering, |module, expr| match module[expr].kind {
        ExprKind::Step { op, target, .. } => {
            let scalar = module[target].ty.scalar().unwrap_or(Scalar::Float);
            let one = module.build_literal(Value::Int(1).convert(scalar), module[expr].span);
            module.set_expr_kind(expr, ExprKind::Assign(Some(op), target, one));
            lower_compound_assignment(module, expr, op, target, one);
        }
        ExprKind::Assign(Some(op), target, value) => lower_compound_assignment(module, expr, op, target, value),
        ExprKind::Binary(op, left, right) => lower_binary(module, expr, op, left, right),
        ExprKind::Unary(_, operand) => lower_negation(module, expr, operand),

        _ => {}
    });
}

fn is_unsupported_operator(op: BinaryOp, left: Type, right: Type) -> bool {
    match op {
        BinaryOp::MatMul => false,
        BinaryOp::Shl | BinaryOp::Shr => right != left.with_scalar(Scalar::Uint),
        BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => left != right,
        _ if !left.is_matrix() && !right.is_matrix() => false,
        BinaryOp::Add | BinaryOp::Sub => left != right,
        BinaryOp::Mul => left == right,
        _ => true,
    }
}

fn needs_lowering(module: &Module, expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Binary(op, left, right) | ExprKind::Assign(Some(op), left, right) => {
            is_unsupported_operator(op, module[left].ty, module[right].ty)
        }
        ExprKind::Step { .. } => expr.ty != Type::INT && expr.ty != Type::UINT,
        ExprKind::Unary(UnaryOp::Negate, _) => expr.ty.is_matrix() || expr.ty.scalar() == Some(Scalar::Uint),
        _ => false,
    }
}

fn splat_operand(module: &mut Module, operand: ExprId, width: u8) {
    if let Expr { ty: Type::Scalar(scalar), span, .. } = module[operand]
        && width > 1
    {
        module
            .wrap_expr(operand, |module, inner| module.build_constructor(Type::Vector(scalar, width), &[inner], span));
    }
}

fn splat_arguments(module: &mut Module, expr: ExprId) {
    if let Expr { kind: ExprKind::Builtin(builtin, args), ty: Type::Vector(_, width), .. } = module[expr]
        && builtin != Builtin::Mix
    {
        for (index, arg) in module.copy_args(args).into_iter().enumerate() {
            if builtin.broadcasts_argument(index) {
                splat_operand(module, arg, width);
            }
        }
    }
}

fn convert_integer_operands(module: &mut Module, op: BinaryOp, left: ExprId, right: ExprId, width: u8) {
    if op.is_shift() {
        module.wrap_expr(right, |module, amount| convert_scalar_type(module, amount, Scalar::Uint));
    }
    [left, right].into_iter().for_each(|operand| splat_operand(module, operand, width));
}

fn lower_compound_assignment(module: &mut Module, expr: ExprId, op: BinaryOp, target: ExprId, value: ExprId) {
    let ty = module[target].ty;
    if ty.is_integer() {
        if is_unsupported_operator(op, ty, module[value].ty) {
            convert_integer_operands(module, op, target, value, ty.width());
        }
    } else if ty.is_matrix() {
        let old_value = module.duplicate_expr(target);
        let new_value = module.build_binary(op, old_value, value, ty);
        lower_binary(module, new_value, op, old_value, value);
        module.set_expr_kind(expr, ExprKind::Assign(None, target, new_value));
    }
}

fn lower_binary(module: &mut Module, expr: ExprId, op: BinaryOp, left: ExprId, right: ExprId) {
    let Expr { ty, span, .. } = module[expr];
    let Type::Matrix { columns, rows } = ty else {
        return convert_integer_operands(module, op, left, right, ty.width());
    };
    module.add_note(span, "WGSL lacks this matrix operator, so it is expanded into supported operators.");
    if op == BinaryOp::Div && module[right].ty.is_scalar() {
        let one = module.build_literal(Value::Float(1.0), span);
        let reciprocal = module.build_binary(op, one, right, Type::FLOAT);
        return module.set_expr_kind(expr, ExprKind::Binary(BinaryOp::Mul, left, reciprocal));
    }
    let op_name = format!("{op:?}").to_lowercase();
    let name =
        format!("{op_name}_{}_{}", module.mangle_type_name(module[left].ty), module.mangle_type_name(module[right].ty));
    expand_inline_or_call(module, expr, &name, &[left, right], |module, operands| {
        let build_column = |index: u8| {
            let [a, b] = [operands[0], operands[1]].map(|operand| {
                let copy = module.duplicate_expr(operand);
                if module[operand].ty.is_matrix() { module.build_access(copy, index.into()) } else { copy }
            });
            module.build_binary(op, a, b, Type::Vector(Scalar::Float, rows))
        };
        let columns: Vec<_> = (0..columns).map(build_column).collect();
        module.build_constructor(ty, &columns, span)
    });
}

fn lower_negation(module: &mut Module, expr: ExprId, operand: ExprId) {
    let Expr { ty, span, .. } = module[expr];
    module.add_note(span, "WGSL has no unary minus for matrices or unsigned integers.");
    let (op, constant) =
        if ty.is_matrix() { (BinaryOp::Mul, Value::Float(-1.0)) } else { (BinaryOp::Sub, Value::Uint(0)) };
    let constant = module.build_literal(constant, span);
    module.set_expr_kind(expr, ExprKind::Binary(op, constant, operand));
}
