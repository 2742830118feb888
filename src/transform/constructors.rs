//! Lowers GLSL's permissive constructors to the forms that other languages support.
//!
//! ```text
//! vec2(color)           color.xy
//! vec3(p, i)            vec3(p, float(i))
//! mat2(2.)              mat2(2., 0., 0., 2.)
//! ```
//!
//! Afterwards a scalar is constructed from a scalar of another type; a vector from a vector of its width, from one
//! scalar of its component type, or from exactly its components, all of that type; a matrix from floats or columns.

use smallvec::SmallVec;

use super::polyfills::expand_inline_or_call;
use crate::ir::*;
use crate::source::Span;

type Exprs = SmallVec<ExprId, 4>;

/// The matrix constructor arguments that a target accepts, besides floats.
#[derive(Clone, Copy, PartialEq)]
pub enum MatrixConstructors {
    FromColumns,
    /// Any floats and vectors with the right total component count, as in `mat2(v)`.
    FromAnyVectors,
}

pub fn simplify_constructors(module: &mut Module, matrices: MatrixConstructors) {
    // An integer literal among float arguments is so common that it is converted without a traversal.
    module.rewrite_exprs(|module, expr| {
        if let (ExprKind::Construct(args), Some(scalar)) = (module[expr].kind, module[expr].ty.scalar()) {
            (0..module[args].len()).for_each(|index| _ = convert_literal(module, module[args][index], scalar));
        }
    });
    module.rewrite_where(|module, expr| !is_supported_constructor(module, expr, matrices), simplify_constructor);
}

fn is_supported_constructor(module: &Module, expr: &Expr, matrices: MatrixConstructors) -> bool {
    let (ExprKind::Construct(args), Some(scalar)) = (expr.kind, expr.ty.scalar()) else { return true };
    let mut types = module[args].iter().map(|&arg| module[arg].ty);
    let is_exact = types.clone().map(|ty| usize::from(ty.width())).sum::<usize>() == usize::from(expr.ty.width());
    match (expr.ty, &module[args]) {
        (_, []) => true,
        (Type::Matrix { rows, .. }, _) if matrices == MatrixConstructors::FromColumns => {
            is_exact && (types.clone().all(|ty| ty == Type::FLOAT) || types.all(|ty| ty == Type::Vector(scalar, rows)))
        }
        (Type::Matrix { .. }, &[only]) => is_exact && module[only].ty == Type::VEC4,
        (_, &[only]) if is_exact => module[only].ty != expr.ty && !module[only].ty.is_matrix(),
        (_, &[only]) => module[only].ty == Type::Scalar(scalar),
        _ => is_exact && types.all(|ty| ty.scalar() == Some(scalar) && !ty.is_matrix()),
    }
}

fn convert_literal(module: &mut Module, expr: ExprId, scalar: Scalar) -> bool {
    let converted = match module[expr].kind {
        _ if module[expr].ty == Type::Scalar(scalar) => return true,
        ExprKind::Literal(value, _) => {
            module[expr].kind = ExprKind::Literal(value.convert(scalar), None);
            true
        }
        ExprKind::Unary(UnaryOp::Negate, inner) if scalar == Scalar::Float && module[inner].ty == Type::INT => {
            matches!(module[inner].kind, ExprKind::Literal(Value::Int(1..), _))
                && convert_literal(module, inner, scalar)
        }
        _ => false,
    };
    if converted {
        module[expr].ty = Type::Scalar(scalar);
    }
    converted
}

/// Converts `value` to the type of the same width with component type `scalar`.
pub fn convert_scalar_type(module: &mut Module, value: ExprId, scalar: Scalar) -> ExprId {
    let Expr { ty, span, .. } = module[value];
    if ty.scalar() == Some(scalar) || convert_literal(module, value, scalar) {
        return value;
    }
    let starts_line = std::mem::take(&mut module[value].starts_line);
    let converted = module.build_constructor(ty.with_scalar(scalar), &[value], span);
    module[converted].starts_line = starts_line;
    converted
}

fn simplify_constructor(module: &mut Module, expr: ExprId) {
    let Expr { kind: ExprKind::Construct(args), ty, span, .. } = module[expr] else { return };
    let (args, scalar) = (module.copy_args(args), ty.scalar().unwrap_or(Scalar::Float));
    let name = |module: &Module| {
        let from: Vec<_> = args.iter().map(|&arg| module.mangle_type_name(module[arg].ty)).collect();
        format!("{}_from_{}", module.mangle_type_name(ty), from.join("_"))
    };
    let build = |module: &mut Module, args: &[ExprId]| {
        let parts = match (ty, module[args[0]].ty) {
            (Type::Matrix { columns, rows }, Type::Scalar(_)) if args.len() == 1 => {
                build_diagonal_components(module, args[0], columns, rows)
            }
            (Type::Matrix { columns, rows }, Type::Matrix { .. }) => {
                build_resized_columns(module, args[0], columns, rows)
            }
            _ => collect_components(module, args, ty),
        };
        let parts: Exprs = parts.into_iter().map(|part| convert_scalar_type(module, part, scalar)).collect();
        match parts[..] {
            [only] if module[only].ty == ty => only,
            _ => module.build_constructor(ty, &parts, span),
        }
    };
    let is_split = |arg: &ExprId| {
        module[*arg].ty.is_matrix() || (ty.is_matrix() && (args.len() == 1 || module[*arg].ty.is_vector()))
    };
    if args.iter().any(is_split) && module[args[0]].ty != ty {
        module.add_note(span, "The target has no such constructor, so the components are listed explicitly.");
        expand_inline_or_call(module, expr, &name(module), &args, build);
    } else {
        let built = if args.len() == 1 && module[args[0]].ty == ty { args[0] } else { build(module, &args) };
        module.replace_expr(expr, built);
    }
}

fn copy_part(module: &mut Module, whole: ExprId, index: u8) -> ExprId {
    let copy = module.duplicate_expr(whole);
    module.build_access(copy, index.into())
}

fn truncate_vector(module: &mut Module, value: ExprId, count: u8) -> ExprId {
    match module[value].ty.width() > count {
        true => module.build_swizzle(value, Swizzle::new(&[0, 1, 2, 3][..count.into()], false), module[value].span),
        false => value,
    }
}

/// Truncates `args` to the width of `ty`. Returns scalars and vectors for a vector, and only scalars for a matrix.
fn collect_components(module: &mut Module, args: &[ExprId], ty: Type) -> Exprs {
    let (mut parts, mut missing) = (Exprs::new(), ty.width());
    let mut queue: Vec<_> = args.iter().rev().copied().collect();
    while let Some(arg) = queue.pop().filter(|_| missing > 0) {
        match module.get_indexable_shape(module[arg].ty).filter(|_| ty.is_matrix() || module[arg].ty.is_matrix()) {
            Some(ArrayType { length, .. }) => {
                queue.extend((0..length as u8).rev().map(|index| copy_part(module, arg, index)))
            }
            None => {
                parts.push(truncate_vector(module, arg, missing));
                missing = missing.saturating_sub(module[arg].ty.width());
            }
        }
    }
    parts
}

fn build_diagonal_components(module: &mut Module, value: ExprId, columns: u8, rows: u8) -> Exprs {
    let entry = |index| match index / rows == index % rows {
        true => module.duplicate_expr(value),
        false => module.build_zero(Type::FLOAT, Span::NONE),
    };
    (0..columns * rows).map(entry).collect()
}

/// Returns the columns of `matrix` resized to `columns` by `rows`. Added components come from the identity matrix.
fn build_resized_columns(module: &mut Module, matrix: ExprId, columns: u8, rows: u8) -> Exprs {
    let (span, old_columns) =
        (module[matrix].span, module.get_indexable_shape(module[matrix].ty).map_or(0, |it| it.length));
    let column = |column: u8| {
        let mut parts = Exprs::new();
        if u32::from(column) < old_columns {
            let old = copy_part(module, matrix, column);
            parts.push(truncate_vector(module, old, rows));
        }
        match parts.first().map_or(0, |&old| module[old].ty.width()) {
            width if width == rows => return parts[0],
            width => parts
                .extend((width..rows).map(|row| module.build_literal(Value::Float(f32::from(row == column)), span))),
        }
        module.build_constructor(Type::Vector(Scalar::Float, rows), &parts, span)
    };
    (0..columns).map(column).collect()
}
