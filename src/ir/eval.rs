//! Constant evaluation: floats are 32-bit, integers wrap, and nothing is an error. `Module::semantics` selects the result
//! of an operation that GLSL leaves undefined.

use super::*;

impl Module {
    /// Returns the value of `expr`, or `None` if it is not constant.
    pub fn evaluate(&self, expr: ExprId) -> Option<Constant> {
        if !self[expr].is_constant() {
            return None;
        }
        match self[expr].kind {
            ExprKind::Literal(value, _) => return Some([value].into()),
            // Avoids copying a large constant array to read one element.
            ExprKind::Index(base, index) => {
                if let ExprKind::Var(var) = self[base].kind {
                    return Some(self.extract_element(
                        self[base].ty,
                        self[var].value.as_ref()?,
                        self.evaluate(index)?[0],
                    ));
                }
            }
            _ => {}
        }
        let operands: Option<smallvec::SmallVec<_, 3>> =
            self.collect_operands(expr).into_iter().map(|operand| self.evaluate(operand)).collect();
        self.evaluate_node(expr, &operands?)
    }

    /// Returns the value of `expr` if it is a constant `int` or `uint`.
    pub fn evaluate_integer(&self, expr: ExprId) -> Option<i64> {
        let Expr { ty, .. } = self[expr];
        if ty.is_scalar() && ty.is_integer() { Some(self.evaluate(expr)?[0].as_i64()) } else { None }
    }

    /// Evaluates the single node `expr`, given the values of its `operands`.
    pub fn evaluate_node(&self, expr: ExprId, operands: &[Constant]) -> Option<Constant> {
        self.evaluate_node_with(self.semantics, expr, operands)
    }

    pub(super) fn evaluate_node_with(
        &self,
        semantics: Semantics,
        expr: ExprId,
        operands: &[Constant],
    ) -> Option<Constant> {
        let Expr { kind, ty, .. } = self[expr];
        let mut result: Constant = match kind {
            _ if ty == Type::Error => return None,
            ExprKind::Literal(value, _) => [value].into(),
            ExprKind::Var(var) => Constant::from(&self[var].value.as_ref()?[..]),
            ExprKind::Unary(op, _) => operands[0].iter().map(|&value| fold_unary(op, value)).collect(),
            ExprKind::Binary(op, left, _) => {
                self.evaluate_binary(semantics, op, [self[left].ty, ty], &operands[0], &operands[1])
            }
            ExprKind::Ternary(..) => operands[if operands[0][0].is_true() { 1 } else { 2 }].clone(),
            ExprKind::Swizzle(_, swizzle) => {
                swizzle.components().iter().map(|&lane| operands[0][lane as usize]).collect()
            }
            ExprKind::Field(base, field) => {
                let start = self.get_member_types(self[base].ty)[..field as usize]
                    .iter()
                    .map(|&ty| self.scalar_count(ty))
                    .sum();
                Constant::from(&operands[0][start..start + self.scalar_count(ty)])
            }
            ExprKind::Index(base, _) => self.extract_element(self[base].ty, &operands[0], operands[1][0]),
            ExprKind::Construct(args) => match self[args].first() {
                Some(_) if semantics == Semantics::Direct3d && ty.scalar() == Some(Scalar::Uint) => {
                    let saturate =
                        |&value: &Value| if let Value::Float(..0.0) = value { Value::Uint(0) } else { value };
                    let operands: Vec<_> =
                        operands.iter().map(|values| values.iter().map(saturate).collect()).collect();
                    fold_constructor(ty, self[self[args][0]].ty, &operands)
                }
                Some(&first) => fold_constructor(ty, self[first].ty, operands),
                None => self.create_zero_constant(ty),
            },
            ExprKind::Builtin(builtin, _) => super::eval_builtin::fold_builtin(builtin, ty, operands, semantics)?,
            ExprKind::Assign(..) | ExprKind::Step { .. } | ExprKind::Comma(..) | ExprKind::Call(..) => return None,
        };
        if let Some(scalar) = ty.scalar().filter(|scalar| scalar.is_16_bit()) {
            result.iter_mut().for_each(|value| *value = value.convert(scalar));
        }
        Some(result)
    }

    /// Computes `left op right`, given the types of `left` and of the result.
    pub(super) fn evaluate_binary(
        &self,
        semantics: Semantics,
        op: BinaryOp,
        [left_type, result_type]: [Type; 2],
        left: &[Value],
        right: &[Value],
    ) -> Constant {
        match op {
            BinaryOp::MatMul => {
                fold_matrix_product(left, right, self.get_indexable_shape(left_type).map_or(1, |it| it.length as usize))
            }
            BinaryOp::Eq | BinaryOp::Ne if result_type == Type::BOOL => {
                [Value::Bool((left == right) == (op == BinaryOp::Eq))].into()
            }
            _ => {
                let fold = if semantics.is_webgl() { fold_binary } else { fold_binary_natively };
                let fold_component =
                    |index| fold(op, get_broadcast_component(left, index), get_broadcast_component(right, index));
                (0..result_type.width().into()).map(fold_component).collect()
            }
        }
    }

    fn extract_element(&self, ty: Type, values: &[Value], index: Value) -> Constant {
        let length = self.get_indexable_shape(ty).map_or(1, |array| array.length as usize);
        let size = values.len() / length;
        let index = index.as_i64().clamp(0, length as i64 - 1) as usize;
        Constant::from(&values[index * size..][..size])
    }

    pub fn create_zero_constant(&self, ty: Type) -> Constant {
        match ty.scalar() {
            Some(scalar) => smallvec::from_elem(Value::zero(scalar), ty.width().into()),
            None if let Type::Atomic(scalar) = ty => [Value::zero(scalar)].into(),
            None => self.get_member_types(ty).into_iter().flat_map(|part| self.create_zero_constant(part)).collect(),
        }
    }
}

/// Returns the component of `values` at `index`. A scalar is broadcast to every index.
pub fn get_broadcast_component(values: &[Value], index: usize) -> Value {
    values[index.min(values.len() - 1)]
}

fn fold_constructor(ty: Type, first: Type, operands: &[Constant]) -> Constant {
    let all = operands.iter().flatten().copied();
    let Some(scalar) = ty.scalar() else { return all.collect() };
    let width = usize::from(ty.width());
    match (ty, first, operands.len()) {
        (Type::Matrix { rows, .. }, Type::Scalar(_) | Type::Matrix { .. }, 1) => (0..width as u8)
            .map(|index| match (first, index / rows, index % rows) {
                (Type::Matrix { columns, rows }, column, row) if column < columns && row < rows => {
                    operands[0][usize::from(column * rows + row)]
                }
                (_, column, row) if column != row => Value::Float(0.0),
                (Type::Matrix { .. }, ..) => Value::Float(1.0),
                _ => operands[0][0].convert(scalar),
            })
            .collect(),
        (_, Type::Scalar(_), 1) => smallvec::from_elem(operands[0][0].convert(scalar), width),
        _ => all.take(width).map(|value| value.convert(scalar)).collect(),
    }
}

/// Multiplies matrices. A vector is a row vector as `left` and a column vector as `right`.
fn fold_matrix_product(left: &[Value], right: &[Value], inner: usize) -> Constant {
    let (rows, columns) = (left.len() / inner, right.len() / inner);
    let entry = |column: usize, row: usize| -> f32 {
        (0..inner).map(|k| left[k * rows + row].as_f32() * right[column * inner + k].as_f32()).sum()
    };
    (0..rows * columns).map(|index| Value::Float(entry(index / rows, index % rows))).collect()
}

fn fold_unary(op: UnaryOp, value: Value) -> Value {
    match (op, value) {
        (UnaryOp::Not, _) => Value::Bool(!value.is_true()),
        (_, Value::Float(value)) => Value::Float(-value),
        (_, Value::Double(value)) => Value::Double(-value),
        (UnaryOp::Negate, _) => wrap_integer(value, -value.as_i64()),
        (UnaryOp::Complement, _) => wrap_integer(value, !value.as_i64()),
    }
}

/// Returns the low 32 bits of `exact`, with the integer type of `like`.
pub fn wrap_integer(like: Value, exact: i64) -> Value {
    Value::Uint(exact as u32).convert(like.scalar())
}

pub fn fold_binary(op: BinaryOp, left: Value, right: Value) -> Value {
    let (a, b) = (left.as_f64(), right.as_f64());
    let result = match op {
        BinaryOp::Eq => a == b,
        BinaryOp::Ne => a != b,
        BinaryOp::Lt => a < b,
        BinaryOp::Le => a <= b,
        BinaryOp::Gt => a > b,
        BinaryOp::Ge => a >= b,
        BinaryOp::And => left.is_true() && right.is_true(),
        BinaryOp::Or => left.is_true() || right.is_true(),
        _ if left.scalar() == Scalar::Float => return Value::Float(compute_float_arithmetic(op, a, b) as f32),
        _ if left.scalar() == Scalar::Double => return Value::Double(compute_float_arithmetic(op, a, b)),
        _ => return wrap_integer(left, compute_integer_arithmetic(op, left, right) as i64),
    };
    Value::Bool(result)
}

/// As `fold_binary`, but a shift count is taken modulo 32, and a remainder has the sign of `left`.
fn fold_binary_natively(op: BinaryOp, left: Value, right: Value) -> Value {
    match op {
        BinaryOp::Shl | BinaryOp::Shr => fold_binary(op, left, Value::Uint(right.as_i64() as u32 % 32)),
        BinaryOp::Rem if left.scalar().is_integer() => {
            wrap_integer(left, left.as_i64().checked_rem(right.as_i64()).unwrap_or(-1))
        }
        _ => fold_binary(op, left, right),
    }
}

/// Computes `a op b` in `f64`. Rounding the result to `f32` gives exactly the result of 32-bit arithmetic.
pub fn compute_float_arithmetic(op: BinaryOp, a: f64, b: f64) -> f64 {
    match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        // Hardware differs on the sign of this NaN.
        BinaryOp::Div if a == 0.0 && b == 0.0 => f64::NAN,
        BinaryOp::Div => a / b,
        BinaryOp::Rem => a % b,
        _ => a * b,
    }
}

/// Computes `left op right` without wrapping to 32 bits.
pub fn compute_integer_arithmetic(op: BinaryOp, left: Value, right: Value) -> i128 {
    let (a, b) = (i128::from(left.as_i64()), i128::from(right.as_i64()));
    match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Div if b == 0 && left.scalar() == Scalar::Int => i32::MAX.into(),
        BinaryOp::Div if b == 0 => u32::MAX.into(),
        BinaryOp::Div => a / b,
        BinaryOp::Rem if a < 0 || b <= 0 => 0,
        BinaryOp::Rem => a % b,
        BinaryOp::Shl | BinaryOp::Shr if !(0..32).contains(&b) => 0,
        BinaryOp::Shl => a << b,
        BinaryOp::Shr => a >> b,
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        _ => a * b,
    }
}
