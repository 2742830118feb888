//! The IR's typing rules. They have no implicit conversions, and do not depend on the source language.

use smallvec::SmallVec;

use super::*;

impl Type {
    /// Whether this is a scalar, vector or matrix of any scalar type but `bool`.
    pub fn is_numeric(self) -> bool {
        self.scalar().is_some_and(|scalar| scalar != Scalar::Bool)
    }
}

impl UnaryOp {
    pub fn accepts(self, operand: Type) -> bool {
        match self {
            Self::Negate => operand.is_numeric(),
            Self::Not => operand.scalar() == Some(Scalar::Bool),
            Self::Complement => operand.is_integer(),
        }
    }
}

impl BinaryOp {
    /// Returns the type of `left op right`, or `None` if the operator does not accept these operands.
    pub fn resolve_result_type(self, left: Type, right: Type) -> Option<Type> {
        match self {
            Self::MatMul => resolve_product_type(left, right),
            Self::And | Self::Or => (left == Type::BOOL && right == Type::BOOL).then_some(Type::BOOL),
            Self::Eq | Self::Ne if !left.is_scalar_or_vector() => (left == right).then_some(Type::BOOL),
            // The count may have another integer type than the shifted value.
            Self::Shl | Self::Shr => {
                let scalar = left.scalar().filter(|_| left.is_integer() && right.is_integer())?;
                resolve_broadcast_type(left, right.with_scalar(scalar))
            }
            _ => resolve_broadcast_type(left, right).and_then(|ty| match self {
                _ if self.is_comparison() => ty.is_scalar_or_vector().then(|| ty.with_scalar(Scalar::Bool)),
                _ if self.is_bitwise() => (ty.is_integer() || !ty.is_numeric()).then_some(ty),
                _ => ty.is_numeric().then_some(ty),
            }),
        }
    }
}

/// Returns the common type of two operands of a component-wise operator, of which one may be a scalar.
fn resolve_broadcast_type(left: Type, right: Type) -> Option<Type> {
    match (left, right) {
        _ if left.scalar()? != right.scalar()? => None,
        (Type::Scalar(_), other) | (other, Type::Scalar(_)) => Some(other),
        _ => (left == right).then_some(left),
    }
}

fn resolve_product_type(left: Type, right: Type) -> Option<Type> {
    use Type::{Matrix, Vector};
    let (left_inner, right_inner, product) = match (left, right) {
        (Matrix { columns, rows }, Vector(Scalar::Float, width)) => (columns, width, Vector(Scalar::Float, rows)),
        (Vector(Scalar::Float, width), Matrix { columns, rows }) => (width, rows, Vector(Scalar::Float, columns)),
        (Matrix { columns: inner, rows }, Matrix { columns, rows: height }) => {
            (inner, height, Matrix { columns, rows })
        }
        _ => return None,
    };
    (left_inner == right_inner).then_some(product)
}

impl Module {
    /// Returns the type of a node of `kind`, or `None` if its operands are ill-typed.
    ///
    /// Constructors and the built-ins that have no signature do not imply a type, so they also give `None`.
    pub fn infer_type(&self, kind: ExprKind) -> Option<Type> {
        let type_of = |expr: ExprId| self[expr].ty;
        match kind {
            ExprKind::Literal(value, _) => Some(Type::Scalar(value.scalar())),
            ExprKind::Var(var) => Some(self[var].ty),
            ExprKind::Unary(op, operand) => Some(type_of(operand)).filter(|&ty| op.accepts(ty)),
            ExprKind::Binary(op, left, right) => op.resolve_result_type(type_of(left), type_of(right)),
            ExprKind::Assign(op, target, value) => {
                let (ty, value) = (type_of(target), type_of(value));
                (op.map_or(Some(value), |op| op.resolve_result_type(ty, value))? == ty).then_some(ty)
            }
            ExprKind::Step { op, target, .. } => {
                Some(type_of(target)).filter(|ty| ty.is_numeric() && matches!(op, BinaryOp::Add | BinaryOp::Sub))
            }
            ExprKind::Ternary(condition, then, otherwise) => {
                Some(type_of(then)).filter(|&ty| ty == type_of(otherwise) && type_of(condition) == Type::BOOL)
            }
            ExprKind::Comma(_, second) => Some(type_of(second)),
            ExprKind::Swizzle(base, swizzle) => {
                let (Type::Vector(scalar, width), components) = (type_of(base), swizzle.components()) else {
                    return None;
                };
                let is_in_range = components.iter().all(|&component| component < width);
                is_in_range.then(|| Type::scalar_or_vector(scalar, components.len() as u8))
            }
            ExprKind::Field(base, index) => {
                let Type::Struct(id) = type_of(base) else { return None };
                Some(self[id].fields.get(index as usize)?.ty)
            }
            ExprKind::Index(base, index) => {
                let is_valid_index = type_of(index).is_scalar() && type_of(index).is_integer();
                self.get_indexable_shape(type_of(base)).filter(|_| is_valid_index).map(|array| array.element)
            }
            ExprKind::Construct(_) => None,
            ExprKind::Builtin(builtin, args) => {
                builtin.resolve_result_type(&self[args].iter().copied().map(type_of).collect::<SmallVec<_, 4>>())
            }
            ExprKind::Call(function, args) => {
                let Function { params, result, .. } = &self[function];
                // The usage flags of textures and samplers are inferred later, so they may differ.
                let accepts = |(&param, &arg): (&VarId, &ExprId)| {
                    self[param].ty == type_of(arg) || (self[param].ty.is_handle() && type_of(arg).is_handle())
                };
                (params.len() == self[args].len() && params.iter().zip(&self[args]).all(accepts)).then_some(*result)
            }
        }
    }
}
