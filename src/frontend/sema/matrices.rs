//! HLSL's conversions, operators and products on matrices of every scalar type and shape.
//!
//! Operations that have no IR node are expanded row by row:
//!
//! ```text
//! int2x2 m; m < 0          bvec2[2](m[0] < 0, m[1] < 0)
//! mul(column, row)         mat3(column[0] * row[0], column[1] * row[0], column[2] * row[0])
//! ```

use std::collections::VecDeque;

use super::Checker;
use super::convert::{Exprs, RESHAPE_COST, TRUNCATION_COST, find_common_scalar, get_scalar_conversion_cost};
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::Span;

impl Checker<'_> {
    /// The shape of a matrix, of a vector as one row, or of a scalar as 1×1.
    pub fn get_numeric_shape(&self, ty: Type) -> Option<MatrixShape> {
        let as_row = || Some(MatrixShape { scalar: ty.scalar()?, row_count: 1, column_count: ty.width() });
        self.module.get_matrix_shape(ty).or_else(as_row)
    }

    pub fn is_matrix_array(&self, expr: ExprId) -> bool {
        self.module.is_matrix_array(self.type_of(expr))
    }

    /// Returns the cost of a conversion in which `from` or `to` is a matrix array.
    pub(super) fn get_matrix_conversion_cost(&self, from: Type, to: Type) -> Option<u32> {
        let (source, target) = (self.get_numeric_shape(from)?, self.get_numeric_shape(to)?);
        let has_vector = from.is_vector() || to.is_vector();
        let dropped_count = source.component_count().checked_sub(target.component_count());
        let fits_inside = target.row_count <= source.row_count && target.column_count <= source.column_count;
        let shape_cost = match dropped_count {
            Some(0) if fits_inside && !from.is_scalar_or_vector() && !to.is_scalar_or_vector() => 0,
            Some(0) if source.is_one_dimensional() && target.is_one_dimensional() => RESHAPE_COST / 2,
            Some(0) if has_vector => RESHAPE_COST,
            _ if source.component_count() == 1 => RESHAPE_COST,
            Some(count)
                if if has_vector {
                    source.is_one_dimensional() && target.is_one_dimensional()
                } else {
                    fits_inside
                } =>
            {
                TRUNCATION_COST + RESHAPE_COST * u32::from(count)
            }
            _ => return None,
        };
        Some(shape_cost + get_scalar_conversion_cost(source.scalar, target.scalar))
    }

    /// Performs a conversion for which `get_matrix_conversion_cost` gives a cost.
    pub(super) fn convert_matrix(&mut self, expr: ExprId, to: Type) -> ExprId {
        let (from, span) = (self.type_of(expr), self.span_of(expr));
        let (Some(source), Some(target)) = (self.get_numeric_shape(from), self.get_numeric_shape(to)) else {
            return expr;
        };
        let are_matrices = !from.is_scalar_or_vector() && !to.is_scalar_or_vector();
        let rows = if source.component_count() == 1 {
            let scalar = if from.is_scalar() { expr } else { self.module.build_access(expr, 0) };
            if to.is_scalar_or_vector() {
                return self.convert(scalar, to);
            }
            self.create_copies(scalar, target.row_count.into()).to_vec()
        } else if are_matrices && target.row_count <= source.row_count && target.column_count <= source.column_count {
            self.split_into_parts(expr)
        } else {
            return self
                .build_from_initializer_list(to, &mut VecDeque::from([expr]), span)
                .unwrap_or_else(|| self.create_error_expr(span));
        };
        let rows: Exprs =
            rows[..target.row_count.into()].iter().map(|&row| self.convert(row, target.row_type())).collect();
        self.build_constructor(to, &rows, span)
    }

    /// A matrix with one row or one column as a vector. Any other expression is returned unchanged.
    pub fn convert_to_vector(&mut self, expr: ExprId) -> ExprId {
        match self.module.get_matrix_shape(self.type_of(expr)).filter(|shape| shape.is_one_dimensional()) {
            Some(shape) => self.convert(expr, Type::scalar_or_vector(shape.scalar, shape.component_count())),
            None => expr,
        }
    }

    /// The shape to which HLSL converts the operands of a component-wise operation, if one of them is a matrix.
    pub(super) fn find_common_matrix_shape(&self, operands: &[ExprId]) -> Option<MatrixShape> {
        let types = operands.iter().map(|&operand| self.type_of(operand));
        let shapes = types.clone().map(|ty| self.get_numeric_shape(ty)).collect::<Option<Vec<_>>>()?;
        let scalar = find_common_scalar(shapes.iter().map(|shape| Type::Scalar(shape.scalar)))?;
        let mut matrices = types.clone().filter_map(|ty| self.module.get_matrix_shape(ty));
        let mut common = matrices.clone().find(|shape| shape.component_count() > 1).or_else(|| matrices.next())?;
        for (ty, shape) in types.zip(shapes).filter(|(_, shape)| shape.component_count() > 1) {
            match (ty.is_vector(), common.row_count, common.column_count) {
                (true, 1, 1) => common.column_count = shape.column_count,
                (true, _, 1) => common.row_count = common.row_count.min(shape.column_count),
                (true, 1, _) => common.column_count = common.column_count.min(shape.column_count),
                (true, ..) => {}
                (false, row_count, column_count) => {
                    common.row_count = row_count.min(shape.row_count);
                    common.column_count = column_count.min(shape.column_count);
                }
            }
        }
        Some(MatrixShape { scalar, ..common })
    }

    /// The operands of a component-wise operation for each row, which must be evaluated in order. Returns `None`, and
    /// changes nothing, unless one operand is a matrix and the others convert to its shape.
    pub fn split_into_rows(&mut self, operands: &[ExprId]) -> Option<Vec<Exprs>> {
        let shape = self.find_common_matrix_shape(operands)?;
        let mut targets = Vec::new();
        for ty in operands.iter().map(|&operand| self.type_of(operand)).collect::<Vec<_>>() {
            let scalar = self.get_numeric_shape(ty)?.scalar;
            let target =
                if ty.is_scalar() { ty } else { self.module.intern_matrix_type(MatrixShape { scalar, ..shape }) };
            self.get_conversion_cost(ty, target)?;
            targets.push(target);
        }
        let mut rows = vec![Exprs::new(); shape.row_count.into()];
        for (&operand, target) in operands.iter().zip(targets) {
            let converted = self.convert(operand, target);
            let parts = if target.is_scalar() {
                self.create_copies(converted, rows.len()).to_vec()
            } else {
                self.split_into_parts(converted)
            };
            rows.iter_mut().zip(parts.into_iter().cycle()).for_each(|(row, part)| row.push(part));
        }
        Some(rows)
    }

    /// The matrix of these rows, or their sequence if they are calls without a result.
    pub fn join_rows(&mut self, rows: &[ExprId], span: Span) -> ExprId {
        let row_type = self.type_of(rows[0]);
        let Some(scalar) = row_type.scalar() else {
            return rows[1..].iter().fold(rows[0], |sequence, &row| self.build_comma(sequence, row));
        };
        let shape = MatrixShape { scalar, row_count: rows.len() as u8, column_count: row_type.width() };
        let ty = self.module.intern_matrix_type(shape);
        self.build_constructor(ty, rows, span)
    }

    /// Applies a component-wise operation to each row. Returns `None` where `split_into_rows` does.
    pub fn map_rows(
        &mut self,
        operands: &[ExprId],
        span: Span,
        mut apply: impl FnMut(&mut Self, &[ExprId]) -> ExprId,
    ) -> Option<ExprId> {
        let rows: Exprs = self.split_into_rows(operands)?.iter().map(|row| apply(self, row)).collect();
        Some(self.join_rows(&rows, span))
    }

    pub fn build_transpose(&mut self, matrix: ExprId) -> ExprId {
        match self.create_copies(matrix, 2)[..] {
            [first, copy] if !self.module.is_simple(first) && !self.module[first].is_constant() => {
                let transposed = self.module.transpose_matrix(copy);
                self.build_comma(first, transposed)
            }
            _ => self.module.transpose_matrix(matrix),
        }
    }

    /// `mul(left, right)`, where one operand is a matrix array and neither is a scalar.
    pub fn multiply_matrices(&mut self, left: ExprId, right: ExprId, location: SourceLocation, span: Span) -> ExprId {
        let [left_type, right_type] = [left, right].map(|operand| self.type_of(operand));
        let (Some(left_shape), Some(mut right_shape)) =
            (self.get_numeric_shape(left_type), self.get_numeric_shape(right_type))
        else {
            return self.report_invalid_arguments("mul", &[left, right], location);
        };
        if right_type.is_vector() {
            right_shape = right_shape.transpose();
        }
        let term_count = usize::from(left_shape.column_count.min(right_shape.row_count));
        let left_rows = if left_type.is_vector() { vec![left] } else { self.split_into_parts(left) };
        let mut right_copies = self.create_copies(right, left_rows.len() * term_count).into_iter();
        let mut rows = Exprs::new();
        for left_row in left_rows {
            let factors = if left_shape.column_count == 1 { vec![left_row] } else { self.split_into_parts(left_row) };
            let mut sum = None;
            for (index, (&factor, copy)) in (0..).zip(factors.iter().take(term_count).zip(&mut right_copies)) {
                let right_row = self.module.build_access(copy, index);
                let term = self.check_binary(BinaryOp::Mul, factor, right_row, location);
                sum = Some(sum.map_or(term, |sum| self.check_binary(BinaryOp::Add, sum, term, location)));
            }
            rows.extend(sum);
        }
        match (&rows[..], self.type_of(rows[0])) {
            (&[row], _) if left_type.is_vector() || right_type.is_vector() => row,
            (_, Type::Scalar(scalar)) if right_type.is_vector() => {
                self.build_constructor(Type::scalar_or_vector(scalar, rows.len() as u8), &rows, span)
            }
            _ => self.join_rows(&rows, span),
        }
    }
}
