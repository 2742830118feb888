//! Operators and assignment.

use super::Checker;
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::DiagnosticCode;

/// Returns the IR operator for `op` with GLSL's operand rules, which are stricter than the IR's, and its result type.
pub fn resolve_binary_operator(op: BinaryOp, left: Type, right: Type) -> Option<(BinaryOp, Type)> {
    use BinaryOp::*;
    let is_allowed = match op {
        Eq | Ne => left == right && left != Type::Void && !left.is_handle(),
        Lt | Le | Gt | Ge => left.is_scalar() && right.is_scalar() && left.is_numeric(),
        Shl | Shr => right.is_scalar() || !left.is_scalar(),
        Rem | BitAnd | BitOr | BitXor => left.is_integer(),
        _ => true,
    };
    let is_matrix_product = (left.is_matrix() || right.is_matrix()) && !left.is_scalar() && !right.is_scalar();
    let op = if op == Mul && is_matrix_product { MatMul } else { op };
    op.resolve_result_type(left, right).filter(|_| is_allowed).map(|ty| (op, ty))
}

impl Checker<'_> {
    /// Checks a unary operator. An `op` of `None` is the prefix `+`, which is the identity.
    pub fn check_unary(&mut self, op: Option<UnaryOp>, mut operand: ExprId, location: SourceLocation) -> ExprId {
        if let Some(result) = self.dialect.rules().operators.check_unary(self, op, &mut operand, location) {
            return result;
        }
        let ty = self.type_of(operand);
        let is_valid = match op {
            Some(UnaryOp::Not) => ty == Type::BOOL,
            _ => op.unwrap_or(UnaryOp::Negate).accepts(ty),
        };
        match op {
            _ if !is_valid => {
                let message = format!(
                    "Operator `{}` cannot be applied to {}.",
                    op.map_or("+", UnaryOp::symbol),
                    self.format_quoted_type(ty)
                );
                self.report_invalid_expr(DiagnosticCode::InvalidOperand, &[operand], location, message)
            }
            Some(op) => self.build_expr(ExprKind::Unary(op, operand), location.site.to(self.span_of(operand))),
            None => operand,
        }
    }

    pub fn check_binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: SourceLocation) -> ExprId {
        let span = self.span_of(left).to(location.site).to(self.span_of(right));
        let mut operands = [left, right];
        if let Some(result) = self.dialect.rules().operators.check_binary(self, op, &mut operands, location, span) {
            return result;
        }
        let [left, right] = operands;
        let operand = self.type_of(left);
        match resolve_binary_operator(op, operand, self.type_of(right)) {
            // GLSL compares whole vectors; the IR compares component-wise.
            Some((op @ (BinaryOp::Eq | BinaryOp::Ne), _)) if operand.is_vector() => {
                let comparison = self.build_expr(ExprKind::Binary(op, left, right), span);
                let (reduction, args) = (
                    if op == BinaryOp::Eq { Builtin::All } else { Builtin::Any },
                    self.module.add_expr_list(&[comparison]),
                );
                self.module.add_note(
                    span,
                    "GLSL's equality operators compare whole vectors, so the component-wise result is reduced to one `bool`.",
                );
                self.build_expr(ExprKind::Builtin(reduction, args), span)
            }
            // Targets may optimize the NaN test `x != x` away, or evaluate it as false.
            Some((BinaryOp::Ne, _)) if operand == Type::FLOAT && self.module.is_same_lvalue(left, right) => {
                let args = self.module.add_expr_list(&[left]);
                self.add_expr(ExprKind::Builtin(Builtin::IsNan, args), Type::BOOL, span)
            }
            Some((op, ty)) => self.add_expr(ExprKind::Binary(op, left, right), ty, span),
            None => self.report_operand_mismatch(op, left, right, location),
        }
    }

    /// Checks `left ^^ right`.
    pub fn check_logical_xor(&mut self, left: ExprId, right: ExprId, location: SourceLocation) -> ExprId {
        let [left, right] =
            [left, right].map(|side| self.expect_type(side, Type::BOOL, |_| "Each operand of `^^`".into()));
        self.check_binary(BinaryOp::Ne, left, right, location)
    }

    fn report_operand_mismatch(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        location: SourceLocation,
    ) -> ExprId {
        let (left_type, right_type) = (self.type_of(left), self.type_of(right));
        let hint = match (left_type.scalar(), right_type.scalar()) {
            (Some(Scalar::Float), Some(Scalar::Float)) if op == BinaryOp::Rem => " For floats, use `mod(x, y)`.".into(),
            _ if op.is_comparison() && left_type == right_type && left_type.is_vector() => {
                " For vectors, use `lessThan` or a related function.".into()
            }
            (Some(expected), Some(Scalar::Int)) if expected != Scalar::Int => {
                self.format_conversion_hint(right, right_type.with_scalar(expected))
            }
            (Some(actual), Some(expected)) if actual != expected => {
                self.format_conversion_hint(left, left_type.with_scalar(expected))
            }
            _ => String::new(),
        };
        let message = format!(
            "Operator `{}` cannot be applied to {} and {}.{hint}",
            op.symbol(),
            self.format_quoted_type(left_type),
            self.format_quoted_type(right_type)
        );
        self.report_invalid_expr(DiagnosticCode::InvalidOperand, &[left, right], location, message)
    }

    pub fn check_assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: ExprId,
        mut value: ExprId,
        location: SourceLocation,
    ) -> ExprId {
        let (ty, span) = (self.type_of(target), self.span_of(target).to(location.site).to(self.span_of(value)));
        if let Some(result) = self.dialect.rules().operators.check_assignment(self, op, [target, value], location) {
            return result;
        }
        if let (Some(op), Some(scalar), false) = (op, ty.scalar(), self.dialect.is_strict())
            && !op.is_shift()
            && self
                .get_conversion_cost(self.type_of(value), super::replace_scalar_type(self.type_of(value), scalar))
                .is_some()
        {
            value = self.convert_scalar(value, scalar);
        }
        self.check_writable(target);
        let kind = match op.map(|op| (op, resolve_binary_operator(op, ty, self.type_of(value)))) {
            None => ExprKind::Assign(None, target, self.expect_type(value, ty, |_| "The assigned value".into())),
            Some((_, Some((op, result)))) if result == ty => ExprKind::Assign(Some(op), target, value),
            Some((_, Some((_, result)))) => {
                let message = format!(
                    "The result has type {}, which cannot be assigned to {}.",
                    self.format_quoted_type(result),
                    self.format_quoted_type(ty)
                );
                return self.report_invalid_expr(DiagnosticCode::TypeMismatch, &[], location, message);
            }
            Some((op, None)) => return self.report_operand_mismatch(op, target, value, location),
        };
        self.build_expr(kind, span)
    }

    pub fn check_increment(&mut self, op: BinaryOp, target: ExprId, postfix: bool, location: SourceLocation) -> ExprId {
        let ty = self.type_of(target);
        if self.module.is_matrix_array(ty)
            && self.module.is_simple(target)
            && let Some(matrix) = self.map_rows(&[target], location.site, |checker, row| {
                checker.check_increment(op, row[0], postfix, location)
            })
        {
            return matrix;
        }
        // The result must be wrapped to 16 bits before it is stored.
        if let Some(scalar) = ty.scalar().filter(|scalar| scalar.is_16_bit()) {
            let one = self.build_int_literal(1, location.site);
            let one = self.convert_scalar(one, scalar);
            let (one_copy, updated) =
                (self.module.duplicate_expr(one), self.check_assignment(Some(op), target, one, location));
            let inverse = if op == BinaryOp::Add { BinaryOp::Sub } else { BinaryOp::Add };
            return if postfix { self.check_binary(inverse, updated, one_copy, location) } else { updated };
        }
        if !ty.is_numeric() {
            return self.report_invalid_expr(
                DiagnosticCode::InvalidOperand,
                &[target],
                location,
                format!("Operator `{0}{0}` cannot be applied to {1}.", op.symbol(), self.format_quoted_type(ty)),
            );
        }
        self.check_writable(target);
        self.build_expr(ExprKind::Step { op, target, postfix }, location.site.to(self.span_of(target)))
    }

    pub fn check_condition(&mut self, condition: ExprId) -> ExprId {
        self.expect_type(condition, Type::BOOL, |_| "A condition".into())
    }

    pub fn check_ternary(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> ExprId {
        let span = self.span_of(condition).to(self.span_of(otherwise));
        let mut branches = [then, otherwise];
        if let Some(result) = self.dialect.rules().operators.check_ternary(self, condition, &mut branches, span) {
            return result;
        }
        let [mut then, mut otherwise] = branches;
        if (self.is_matrix_array(then) || self.is_matrix_array(otherwise))
            && let Some(shape) = self.find_common_matrix_shape(&[then, otherwise])
        {
            let common_type = self.module.intern_matrix_type(shape);
            [then, otherwise] =
                [then, otherwise].map(|arm| self.expect_type(arm, common_type, |_| "Each branch of `?:`".into()));
        }
        if !self.dialect.is_strict() {
            [then, otherwise] = self.apply_arithmetic_conversions(BinaryOp::Eq, [then, otherwise]);
        }
        let ty = self.type_of(then);
        if self.contains_handles(ty) {
            return self.report_invalid_expr(
                DiagnosticCode::InvalidOperand,
                &[],
                span,
                "`?:` cannot choose between samplers. Use `if`.".into(),
            );
        }
        let condition = self.check_condition(condition);
        let otherwise = self.expect_type(otherwise, ty, |_| "To match the first branch of `?:`, the second".into());
        self.build_expr(ExprKind::Ternary(condition, then, otherwise), span)
    }

    pub fn build_comma(&mut self, first: ExprId, second: ExprId) -> ExprId {
        let span = self.span_of(first).to(self.span_of(second));
        self.build_expr(ExprKind::Comma(first, second), span)
    }

    pub fn check_writable(&mut self, target: ExprId) {
        let Expr { kind, ty, span, .. } = self.module[target];
        let message = match kind {
            _ if ty == Type::Error => return,
            ExprKind::Swizzle(_, swizzle)
                if (1..swizzle.components().len())
                    .any(|n| swizzle.components()[..n].contains(&swizzle.components()[n])) =>
            {
                "A swizzle that repeats a component cannot be assigned to.".to_owned()
            }
            ExprKind::Swizzle(base, _) | ExprKind::Field(base, _) | ExprKind::Index(base, _) => {
                return self.check_writable(base);
            }
            ExprKind::Var(var) => {
                let description = match self.module[var].storage {
                    _ if self.contains_handles(ty) => "a sampler",
                    Storage::Const | Storage::Override => "a constant",
                    Storage::Param(_) | Storage::Local if self.read_only.contains(&var) => "a constant",
                    Storage::Global if self.read_only.contains(&var) => "an input or a constant",
                    Storage::Input
                    | Storage::Uniform
                    | Storage::Resource(ResourceSpace::Uniform | ResourceSpace::Push | ResourceSpace::Read) => {
                        "an input"
                    }
                    _ => return,
                };
                format!("Cannot assign to `{}`, which is {description}.", &self.module[self.module[var].name])
            }
            _ => "This expression is not an lvalue, so it cannot be assigned to.".to_owned(),
        };
        self.report.error(DiagnosticCode::NotAssignable, span, message);
    }
}
