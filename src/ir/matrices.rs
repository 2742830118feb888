//! Matrices of every scalar type and shape.
//!
//! `Type::Matrix` holds floats in 2 to 4 rows and columns, which is all that WGSL has. Any other matrix, such as HLSL's
//! `int2x2` or `float1x3`, is a *matrix array*: an array of its rows that is a distinct type from the ordinary array
//! with the same elements. `transform::lower_source_types` turns matrix arrays into ordinary ones for the targets.

use smallvec::SmallVec;

use super::{ArrayType, Builtin, ExprId, ExprKind, Module, Scalar, Type};

/// A row is the result of indexing, as in HLSL. Rows correspond to the columns of `Type::Matrix`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixShape {
    pub scalar: Scalar,
    pub row_count: u8,
    pub column_count: u8,
}

impl MatrixShape {
    pub fn row_type(self) -> Type {
        Type::scalar_or_vector(self.scalar, self.column_count)
    }

    pub fn component_count(self) -> u8 {
        self.row_count * self.column_count
    }

    /// Whether it has one row or one column, and so converts like a vector.
    pub fn is_one_dimensional(self) -> bool {
        self.row_count == 1 || self.column_count == 1
    }

    pub fn transpose(self) -> Self {
        Self { row_count: self.column_count, column_count: self.row_count, ..self }
    }

    /// The `Type::Matrix` of this shape, if there is one.
    pub fn to_native_type(self) -> Option<Type> {
        (self.scalar == Scalar::Float && !self.is_one_dimensional())
            .then_some(Type::Matrix { columns: self.row_count, rows: self.column_count })
    }
}

impl Module {
    /// The `Type::Matrix` or the matrix array of this shape.
    pub fn intern_matrix_type(&mut self, shape: MatrixShape) -> Type {
        if let Some(native) = shape.to_native_type() {
            return native;
        }
        let array = ArrayType { element: shape.row_type(), length: shape.row_count.into() };
        let known = self.arrays.matrices.iter().copied().find(|&id| self[id] == array);
        Type::Array(known.unwrap_or_else(|| {
            let id = self.arrays.add_distinct(array);
            self.arrays.matrices.push(id);
            id
        }))
    }

    pub fn is_matrix_array(&self, ty: Type) -> bool {
        matches!(ty, Type::Array(id) if self.arrays.matrices.contains(&id))
    }

    pub fn has_matrix_arrays(&self) -> bool {
        !self.arrays.matrices.is_empty()
    }

    /// Makes every matrix array an ordinary array.
    pub fn forget_matrix_arrays(&mut self) {
        self.arrays.matrices.clear();
    }

    /// The shape of a `Type::Matrix` or of a matrix array.
    pub fn get_matrix_shape(&self, ty: Type) -> Option<MatrixShape> {
        (ty.is_matrix() || self.is_matrix_array(ty)).then(|| self.get_shape_of_rows(ty))?
    }

    /// Like `get_matrix_shape`, but also for the ordinary array that has replaced a matrix array.
    fn get_shape_of_rows(&self, ty: Type) -> Option<MatrixShape> {
        let ArrayType { element, length } = self.get_indexable_shape(ty)?;
        Some(MatrixShape { scalar: element.scalar()?, row_count: length as u8, column_count: element.width() })
    }

    /// `ty` is a `Type::Matrix` or an array of rows.
    pub fn transpose_type(&mut self, ty: Type) -> Type {
        let shape = self.get_shape_of_rows(ty).expect("only a matrix is transposed").transpose();
        match ty {
            Type::Array(_) if !self.is_matrix_array(ty) => {
                self.intern_array_type(shape.row_type(), shape.row_count.into())
            }
            _ => self.intern_matrix_type(shape),
        }
    }

    /// A copy of one component of `matrix`, which must be free of side effects.
    pub fn copy_matrix_component(&mut self, matrix: ExprId, row_index: u32, column_index: u32) -> ExprId {
        let row = match self[matrix].kind {
            ExprKind::Construct(rows) if !self[matrix].ty.is_matrix() && !self[rows].is_empty() => {
                self.duplicate_expr(self[rows][row_index as usize])
            }
            _ => {
                let copy = self.duplicate_expr(matrix);
                self.build_access(copy, row_index)
            }
        };
        if self[row].ty.is_scalar() { row } else { self.build_access(row, column_index) }
    }

    /// A copy of one component of each row of `matrix`, as a scalar or vector. `matrix` must be free of side effects.
    pub fn copy_matrix_column(&mut self, matrix: ExprId, column_index: u32) -> ExprId {
        let shape = self.get_shape_of_rows(self[matrix].ty).expect("only a matrix has columns");
        let components: SmallVec<ExprId, 4> =
            (0..shape.row_count.into()).map(|row| self.copy_matrix_component(matrix, row, column_index)).collect();
        match components[..] {
            [only] => only,
            _ => self.build_constructor(shape.transpose().row_type(), &components, self[matrix].span),
        }
    }

    /// `matrix` is a `Type::Matrix`, or an array of rows that is free of side effects.
    pub fn transpose_matrix(&mut self, matrix: ExprId) -> ExprId {
        let (ty, span) = (self.transpose_type(self[matrix].ty), self[matrix].span);
        if ty.is_matrix() {
            return self.build_builtin_call(Builtin::Transpose, &[matrix], ty, span);
        }
        let rows: SmallVec<ExprId, 4> =
            (0..self.get_member_types(ty).len() as u32).map(|column| self.copy_matrix_column(matrix, column)).collect();
        self.build_constructor(ty, &rows, span)
    }
}
