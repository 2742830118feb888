//! The implicit conversions of desktop GLSL and HLSL. The IR has none, so each is lowered to a constructor.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::Checker;
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

pub type Exprs = SmallVec<ExprId, 4>;

/// The minimum cost of a conversion that changes a value's shape.
pub const RESHAPE_COST: u32 = 1 << 8;
pub(super) const TRUNCATION_COST: u32 = 1 << 16;

fn get_conversion_rank(scalar: Scalar) -> u32 {
    match scalar {
        Scalar::Bool => 0,
        Scalar::Int16 => 1,
        Scalar::Uint16 => 2,
        Scalar::Int => 3,
        Scalar::Uint => 4,
        Scalar::Float16 => 5,
        Scalar::Float => 6,
        Scalar::Double => 7,
    }
}

/// Widening costs less than narrowing, and the cost grows with the difference in rank.
pub(super) fn get_scalar_conversion_cost(from: Scalar, to: Scalar) -> u32 {
    let (from, to) = (get_conversion_rank(from), get_conversion_rank(to));
    if from <= to { to - from } else { get_conversion_rank(Scalar::Double) + from - to }
}

/// Returns the highest-ranked scalar type among `types`, in which a mixed operation is computed.
pub fn find_common_scalar(types: impl IntoIterator<Item = Type>) -> Option<Scalar> {
    types.into_iter().filter_map(Type::scalar).max_by_key(|&scalar| get_conversion_rank(scalar))
}

/// Returns the common shape of `types` in HLSL: scalars are splatted, and larger vectors or matrices are truncated.
pub fn find_common_shape(types: impl IntoIterator<Item = Type>, scalar: Scalar) -> Type {
    types.into_iter().fold(Type::Scalar(scalar), |shape, next| match (shape, next) {
        (Type::Scalar(_), Type::Vector(_, width)) => Type::Vector(scalar, width),
        (Type::Scalar(_), Type::Matrix { .. }) => next,
        (Type::Vector(_, a), Type::Vector(_, b)) => Type::Vector(scalar, a.min(b)),
        (Type::Matrix { columns, rows }, Type::Matrix { columns: c, rows: r }) => {
            Type::Matrix { columns: columns.min(c), rows: rows.min(r) }
        }
        _ => shape,
    })
}

/// Returns `ty` with the scalar type `scalar`. Matrices hold only floats, so they are unchanged.
pub fn replace_scalar_type(ty: Type, scalar: Scalar) -> Type {
    if ty.is_scalar_or_vector() { ty.with_scalar(scalar) } else { ty }
}

impl Checker<'_> {
    /// Returns the cost of converting `from` to `to`, or `None` if there is no implicit conversion.
    pub fn get_conversion_cost(&self, from: Type, to: Type) -> Option<u32> {
        match (from, to) {
            _ if from == to => return Some(0),
            // A texture's usage flags are inferred from all its uses.
            (Type::Texture(source), Type::Texture(target)) => {
                let mut usage_flags = TextureFlags::READ | TextureFlags::WRITTEN;
                usage_flags.set(TextureFlags::DEPTH, !source.has_any_flag(TextureFlags::COMBINED));
                let is_compatible = (source.dimension, source.scalar, source.flags - usage_flags)
                    == (target.dimension, target.scalar, target.flags - usage_flags);
                return is_compatible.then_some(u32::from(source.components != target.components));
            }
            (Type::SamplerState { .. }, Type::SamplerState { .. }) => return Some(1),
            _ if self.dialect.is_strict() => return None,
            _ if self.module.is_matrix_array(from) || self.module.is_matrix_array(to) => {
                return self.get_matrix_conversion_cost(from, to);
            }
            _ => {}
        }
        let (source, target) = (get_conversion_rank(from.scalar()?), get_conversion_rank(to.scalar()?));
        let scalar_cost = get_scalar_conversion_cost(from.scalar()?, to.scalar()?);
        let same_shape = replace_scalar_type(from, Scalar::Float) == replace_scalar_type(to, Scalar::Float);
        match (from, to) {
            _ if !self.dialect.rules().has_lossy_conversions => {
                (same_shape && 0 < source && source < target).then_some(scalar_cost)
            }
            _ if same_shape => Some(scalar_cost),
            (Type::Scalar(_), _) => Some(RESHAPE_COST + scalar_cost),
            (Type::Matrix { .. }, Type::Vector(..)) | (Type::Vector(..), Type::Matrix { .. }) => {
                (from.width() == to.width()).then_some(RESHAPE_COST + scalar_cost)
            }
            (Type::Matrix { columns, rows }, Type::Matrix { columns: c, rows: r }) if c > columns || r > rows => None,
            _ => from
                .width()
                .checked_sub(to.width())
                .map(|dropped_count| TRUNCATION_COST + RESHAPE_COST * u32::from(dropped_count) + scalar_cost),
        }
    }

    /// Performs a conversion for which `get_conversion_cost` returns a cost.
    pub fn convert(&mut self, expr: ExprId, to: Type) -> ExprId {
        self.narrow_wide_value(expr, to);
        let Expr { kind, ty, span, starts_line, .. } = self.module[expr];
        if ty != to && (self.module.is_matrix_array(ty) || self.module.is_matrix_array(to)) {
            return self.convert_matrix(expr, to);
        }
        let Some(scalar) = to.scalar().filter(|_| ty != to && ty.scalar().is_some()) else { return expr };
        self.module[expr].starts_line = false;
        let converted = match (kind, ty, to) {
            // HLSL's `sign` returns an int, which is usually converted back to float.
            (ExprKind::Construct(args), ..) if matches!(self.module[args], [inner] if self.type_of(inner) == to && matches!(self.module[inner].kind, ExprKind::Builtin(Builtin::Sign, _))) => {
                self.module[args][0]
            }
            (_, Type::Scalar(_), Type::Matrix { .. }) => {
                let component = self.convert(expr, Type::FLOAT);
                let components = self.create_copies(component, to.width().into());
                self.build_constructor(to, &components, span)
            }
            (_, Type::Vector(_, width), Type::Scalar(_) | Type::Vector(..)) if to.width() < width => {
                self.module
                    .add_note(span, "HLSL truncates vectors implicitly, so a swizzle makes the truncation explicit.");
                let truncated = self.select_components(expr, 0..to.width());
                self.convert(truncated, to)
            }
            (_, Type::Scalar(_) | Type::Vector(..), _) if ty.width() == to.width() && !to.is_matrix() => {
                crate::transform::convert_scalar_type(&mut self.module, expr, scalar)
            }
            (_, Type::Scalar(_), _) => {
                let component = self.convert(expr, Type::Scalar(scalar));
                self.build_constructor(to, &[component], span)
            }
            _ => self.build_constructor(to, &[expr], span),
        };
        self.module[converted].starts_line = starts_line;
        converted
    }

    pub fn convert_scalar(&mut self, expr: ExprId, scalar: Scalar) -> ExprId {
        self.convert(expr, replace_scalar_type(self.type_of(expr), scalar))
    }

    /// Converts a scalar, vector or matrix to the same shape of another scalar type.
    pub fn map_scalar_type(&mut self, expr: ExprId, map: impl Fn(Scalar) -> Scalar) -> ExprId {
        let ty = self.type_of(expr);
        let target = match (self.module.get_matrix_shape(ty), ty.scalar()) {
            (Some(shape), _) => self.module.intern_matrix_type(MatrixShape { scalar: map(shape.scalar), ..shape }),
            (None, scalar) => scalar.map_or(ty, |scalar| ty.with_scalar(map(scalar))),
        };
        self.convert(expr, target)
    }

    /// Whether `expr` is a number without a type suffix, which takes the width of the operand beside it.
    pub fn is_untyped_literal(&self, expr: ExprId) -> bool {
        match self.module[expr].kind {
            ExprKind::Literal(Value::Int(_) | Value::Float(_), spelling) => spelling.is_some(),
            ExprKind::Unary(_, operand) => self.is_untyped_literal(operand),
            _ => false,
        }
    }

    /// Builds a constructor without checking `args`.
    pub fn build_constructor(&mut self, ty: Type, args: &[ExprId], span: Span) -> ExprId {
        let args = self.module.add_expr_list(args);
        self.add_expr(ExprKind::Construct(args), ty, span)
    }

    /// Selects a range of the components of `vector`. A scalar is returned unchanged.
    pub fn select_components(&mut self, vector: ExprId, components: std::ops::Range<u8>) -> ExprId {
        match self.type_of(vector) {
            Type::Vector(_, width) if components.len() < width.into() => {
                let swizzle = Swizzle::new(&[0, 1, 2, 3][components.start.into()..components.end.into()], false);
                self.build_swizzle(vector, swizzle, self.span_of(vector))
            }
            _ => vector,
        }
    }

    /// Selects the first `count` components, without a swizzle if they are the leading arguments of a constructor.
    pub fn select_leading_components(&mut self, vector: ExprId, count: u8) -> ExprId {
        let Expr { kind: ExprKind::Construct(args), ty: Type::Vector(scalar, _), span, .. } = self.module[vector]
        else {
            return self.select_components(vector, 0..count);
        };
        let (args, ty) = (self.module.copy_args(args), Type::scalar_or_vector(scalar, count));
        let width = |parts: &[ExprId]| parts.iter().map(|&part| self.type_of(part).width()).sum::<u8>();
        let is_split_point = |&end: &usize| {
            width(&args[..end]) == count && args[end..].iter().all(|&rest| self.module[rest].is_constant())
        };
        match (1..args.len()).find(is_split_point) {
            Some(1) => self.convert(args[0], ty),
            Some(end) => self.build_constructor(ty, &args[..end], span),
            None => self.select_components(vector, 0..count),
        }
    }

    /// Returns `count` copies of `expr`, which is evaluated once. The copies must be evaluated in order.
    pub fn create_copies(&mut self, expr: ExprId, count: usize) -> Exprs {
        let (mut first, mut template) = (expr, expr);
        if count > 1 && !self.module.is_simple(expr) && self.type_of(expr) != Type::Error {
            if self.module[expr].is_constant() {
                self.module.fold_constant_expr(expr);
            } else {
                let span = self.span_of(expr);
                let var = self.create_temporary(&self.module.derive_temporary_name(expr), self.type_of(expr));
                let target = self.module.build_var_ref(var, span);
                (first, template) = (self.build_expr(ExprKind::Assign(None, target, expr), span), target);
            }
        }
        std::iter::once(first).chain((1..count).map(|_| self.module.duplicate_expr(template))).collect()
    }

    /// Returns the first `count` components of `vector`, and the next one.
    pub fn split_off_component(&mut self, vector: ExprId, count: u8) -> [ExprId; 2] {
        if let Expr { kind: ExprKind::Construct(args), ty: Type::Vector(scalar, width), span, .. } = self.module[vector]
            && let [ref head @ .., last] = self.module.copy_args(args)[..]
            && width == count + 1
            && !head.is_empty()
            && self.type_of(last).is_scalar()
        {
            let head_type = Type::scalar_or_vector(scalar, count);
            let head = match *head {
                [only] if self.type_of(only) == head_type => only,
                _ => self.build_constructor(head_type, head, span),
            };
            return [head, self.convert_scalar(last, scalar)];
        }
        let copies = self.create_copies(vector, 2);
        [self.select_components(copies[0], 0..count), self.select_components(copies[1], count..count + 1)]
    }

    /// Returns every component, column, element or field of `value`.
    pub fn split_into_parts(&mut self, value: ExprId) -> Vec<ExprId> {
        if self.type_of(value) == Type::Error {
            return vec![value];
        }
        let count = self.module.get_member_types(self.type_of(value)).len();
        (0..).zip(self.create_copies(value, count)).map(|(index, copy)| self.module.build_access(copy, index)).collect()
    }

    /// Builds a `ty` from the front of `values`, as an initializer list does. Returns `None` if `values` is too short.
    pub fn build_from_initializer_list(
        &mut self,
        ty: Type,
        values: &mut VecDeque<ExprId>,
        span: Span,
    ) -> Option<ExprId> {
        let mut parts = Vec::new();
        if self.type_of(*values.front()?) == ty || self.type_of(values[0]) == Type::Error {
            return values.pop_front();
        }
        if !ty.is_scalar_or_vector() {
            for part in self.module.get_member_types(ty) {
                parts.push(self.build_from_initializer_list(part, values, span)?);
            }
            return (!parts.is_empty()).then(|| self.build_constructor(ty, &parts, span));
        }
        let mut remaining_count = ty.width();
        while remaining_count > 0 {
            let next = values.pop_front()?;
            match self.type_of(next) {
                Type::Error => return Some(next),
                next_type if next_type.is_scalar_or_vector() && next_type.width() <= remaining_count => {
                    remaining_count -= next_type.width();
                    parts.push(next);
                }
                next_type if self.module.get_member_types(next_type).is_empty() => return None,
                _ => self.split_into_parts(next).into_iter().rev().for_each(|part| values.push_front(part)),
            }
        }
        let starts_line = std::mem::take(&mut self.module[parts[0]].starts_line);
        let result =
            if parts.len() == 1 { self.convert(parts[0], ty) } else { self.build_constructor(ty, &parts, span) };
        self.module[result].starts_line = starts_line;
        Some(result)
    }

    /// Checks HLSL's `(type)value`.
    pub fn check_cast(&mut self, ty: Type, value: ExprId, span: Span) -> ExprId {
        let from = self.type_of(value);
        let is_zero = from.is_scalar() && self.module.evaluate(value).is_some_and(|constant| !constant[0].is_true());
        let result = match self.get_conversion_cost(from, ty) {
            _ if ty == Type::Void => Some(value),
            _ if is_zero && !ty.is_scalar() && !self.contains_handles(ty) => Some(self.module.build_zero(ty, span)),
            Some(_) => Some(self.convert(value, ty)),
            None => {
                let count = if from.is_scalar() { self.module.scalar_count(ty) } else { 1 };
                let mut values = self.create_copies(value, count).into_iter().collect();
                self.build_from_initializer_list(ty, &mut values, span)
            }
        };
        result.unwrap_or_else(|| {
            self.report_invalid_expr(
                DiagnosticCode::TypeMismatch,
                &[value],
                span,
                format!("{} cannot be cast to {}.", self.format_quoted_type(from), self.format_quoted_type(ty)),
            )
        })
    }

    /// Applies the language's usual arithmetic conversions to `operands`.
    pub fn apply_arithmetic_conversions(&mut self, op: BinaryOp, operands: [ExprId; 2]) -> [ExprId; 2] {
        let types = operands.map(|operand| self.type_of(operand));
        let Some(common) = find_common_scalar(types).filter(|_| types.iter().all(|ty| ty.scalar().is_some())) else {
            return operands;
        };
        let is_lossy = self.dialect.rules().has_lossy_conversions;
        let adopts_other_type = |&(literal, other): &(ExprId, Type)| {
            other.is_16_bit()
                && self.is_untyped_literal(literal)
                && (other.is_float() || self.type_of(literal).is_integer())
        };
        let narrow = [(operands[0], types[1]), (operands[1], types[0])].into_iter().find(adopts_other_type);
        let common = narrow.and_then(|(_, other)| other.scalar()).unwrap_or(common);
        let scalar = match op {
            _ if !is_lossy || matches!(op, BinaryOp::Eq | BinaryOp::Ne) => common,
            BinaryOp::And | BinaryOp::Or => Scalar::Bool,
            _ if common == Scalar::Bool => Scalar::Int,
            _ => common,
        };
        let shape = find_common_shape(types, scalar);
        // Arithmetic operators accept a scalar with a vector, without a splat.
        let splats_scalars = op.is_comparison() || op.is_logical();
        [0, 1].map(|index| {
            let (operand, ty) = (operands[index], types[index]);
            let keeps_shape = !is_lossy || (ty.is_scalar() && !splats_scalars && !(op.is_shift() && index == 0));
            let operand_scalar = if op.is_shift() && ty.is_integer() { ty.scalar().unwrap_or(scalar) } else { scalar };
            let target_type = replace_scalar_type(if keeps_shape { ty } else { shape }, operand_scalar);
            if self.get_conversion_cost(ty, target_type).is_some() {
                self.convert(operand, target_type)
            } else {
                operand
            }
        })
    }
}
