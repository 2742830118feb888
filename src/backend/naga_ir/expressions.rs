//! Lowers variables, operators, constructors and calls. Operands are evaluated left to right, as in WGSL.

use naga::ir;

use super::function::FunctionBuilder;
use super::globals::ExpressionBuilder;
use super::types::{to_naga_scalar, to_vector_size};
use super::{ExprHandle, VarBinding};
use crate::ir::*;
use crate::source::Span;

/// A value or a pointer. An access chain stays a pointer until it is read, so the whole variable is never loaded.
#[derive(Clone, Copy)]
struct Operand {
    handle: ExprHandle,
    is_pointer: bool,
}

impl FunctionBuilder<'_, '_> {
    pub(super) fn lower_rvalue(&mut self, expr: ExprId) -> ExprHandle {
        let Operand { handle, is_pointer } = self.lower_operand(expr);
        if is_pointer { self.build_load(handle, self.module[expr].span) } else { handle }
    }

    pub(super) fn lower_lvalue(&mut self, expr: ExprId) -> ExprHandle {
        self.lower_operand(expr).handle
    }

    /// Lowers `expr` as a constant, if possible. naga has no literals for infinity and NaN.
    pub(super) fn try_lower_constant(&mut self, expr: ExprId) -> Option<ExprHandle> {
        let Expr { kind, ty, span, .. } = self.module[expr];
        match kind {
            ExprKind::Literal(value, _) => return Some(self.build_literal(value, span)),
            ExprKind::Var(var) => {
                if let VarBinding::Constant(constant) = self.builder.var_bindings[var.index()] {
                    return Some(self.add_expression(ir::Expression::Constant(constant), span));
                }
            }
            // An aggregate inside a named constant stays an access, so that a large one is not inlined at each use.
            ExprKind::Field(..) | ExprKind::Index(..) if ty.scalar().is_none() && self.module.is_lvalue(expr) => {
                return None;
            }
            ExprKind::Construct(args) if self.module[args].is_empty() && !ty.is_scalar_or_vector() => {
                let ty = self.builder.lower_type(ty);
                return Some(self.add_expression(ir::Expression::ZeroValue(ty), span));
            }
            _ => {}
        }
        let values = self.module.evaluate(expr).filter(|values| values.iter().all(|value| value.is_finite()))?;
        Some(self.build_constant(ty, &values, span))
    }

    fn lower_operand(&mut self, expr: ExprId) -> Operand {
        let module = self.module;
        let Expr { kind, ty, span, .. } = module[expr];
        if module[expr].is_constant()
            && let Some(handle) = self.try_lower_constant(expr)
        {
            return Operand { handle, is_pointer: false };
        }
        let handle = match kind {
            ExprKind::Var(var) => return self.lower_variable(var, span),
            ExprKind::Field(base, index) => return self.lower_constant_access(base, index, span),
            ExprKind::Swizzle(base, swizzle) if ty.is_scalar() => {
                return self.lower_constant_access(base, swizzle.components()[0].into(), span);
            }
            ExprKind::Index(base, index) => return self.lower_index_access(base, index, span),
            ExprKind::Swizzle(base, swizzle) => {
                let vector = self.lower_rvalue(base);
                self.build_swizzle(vector, swizzle.components(), span)
            }
            ExprKind::Unary(op, operand) => {
                use ir::UnaryOperator::*;
                let unary = ir::Expression::Unary {
                    op: [Negate, LogicalNot, BitwiseNot][op as usize],
                    expr: self.lower_rvalue(operand),
                };
                self.add_expression(unary, span)
            }
            ExprKind::Binary(op, left, right) if op.is_logical() && needs_short_circuit(module, right) => {
                self.lower_short_circuit(op, left, right, span)
            }
            ExprKind::Binary(op, left, right) => {
                let operands = [left, right].map(|side| (self.lower_rvalue(side), module[side].ty));
                self.build_broadcast_binary(op, operands, span)
            }
            ExprKind::Construct(args) => self.lower_constructor(ty, &module[args], span),
            ExprKind::Builtin(builtin, args) => self.lower_builtin(expr, builtin, &module[args]),
            ExprKind::Call(function, args) => self.lower_call(function, args, span).expect("a value is not void"),
            other => unreachable!("{other:?} is folded, or hoisted into a statement"),
        };
        Operand { handle, is_pointer: false }
    }

    fn lower_variable(&mut self, var: VarId, span: Span) -> Operand {
        let Var { ty, ref value, .. } = self.module[var];
        let (handle, is_pointer) = match self.builder.var_bindings[var.index()] {
            VarBinding::Inlined => (self.build_constant(ty, value.as_deref().unwrap_or_default(), span), false),
            VarBinding::Constant(constant) => (self.add_expression(ir::Expression::Constant(constant), span), false),
            VarBinding::Global(global) => {
                (self.add_expression(ir::Expression::GlobalVariable(global), span), !ty.is_handle())
            }
            VarBinding::Value(handle) => (handle, false),
            VarBinding::Pointer(handle) => (handle, true),
        };
        Operand { handle, is_pointer }
    }

    fn lower_constant_access(&mut self, base: ExprId, index: u32, span: Span) -> Operand {
        let base = self.lower_operand(base);
        Operand { handle: self.add_expression(ir::Expression::AccessIndex { base: base.handle, index }, span), ..base }
    }

    fn lower_index_access(&mut self, base: ExprId, index: ExprId, span: Span) -> Operand {
        if let Some(index) = self.module.evaluate_integer(index) {
            return self.lower_constant_access(base, index as u32, span);
        }
        let (base, index) = (self.lower_operand(base), self.lower_rvalue(index));
        Operand { handle: self.add_expression(ir::Expression::Access { base: base.handle, index }, span), ..base }
    }

    /// Builds a swizzle of `vector`. A single component yields a scalar, or a column of a matrix.
    pub(super) fn build_swizzle(&mut self, vector: ExprHandle, components: &[u8], span: Span) -> ExprHandle {
        if let &[component] = components {
            return self.add_expression(ir::Expression::AccessIndex { base: vector, index: component.into() }, span);
        }
        let pattern = std::array::from_fn(|position| {
            ir::SwizzleComponent::XYZW[usize::from(*components.get(position).unwrap_or(&0))]
        });
        self.add_expression(
            ir::Expression::Swizzle { size: to_vector_size(components.len() as u8), vector, pattern },
            span,
        )
    }

    /// Builds a binary operation, splatting a scalar operand: in naga only `*` accepts a scalar with a vector.
    pub(super) fn build_broadcast_binary(
        &mut self,
        op: BinaryOp,
        operands: [(ExprHandle, Type); 2],
        span: Span,
    ) -> ExprHandle {
        let width = operands[0].1.width().max(operands[1].1.width());
        let [left, right] = operands.map(|(handle, ty)| {
            if ty.is_scalar() && op != BinaryOp::Mul { self.build_splat(handle, width, span) } else { handle }
        });
        self.build_binary(op, left, right, span)
    }

    pub(super) fn build_binary(&mut self, op: BinaryOp, left: ExprHandle, right: ExprHandle, span: Span) -> ExprHandle {
        use ir::BinaryOperator::*;
        let op = match op {
            BinaryOp::Add => Add,
            BinaryOp::Sub => Subtract,
            BinaryOp::Mul | BinaryOp::MatMul => Multiply,
            BinaryOp::Div => Divide,
            BinaryOp::Rem => Modulo,
            BinaryOp::Shl => ShiftLeft,
            BinaryOp::Shr => ShiftRight,
            BinaryOp::BitAnd => And,
            BinaryOp::BitOr => InclusiveOr,
            BinaryOp::BitXor => ExclusiveOr,
            BinaryOp::Eq => Equal,
            BinaryOp::Ne => NotEqual,
            BinaryOp::Lt => Less,
            BinaryOp::Le => LessEqual,
            BinaryOp::Gt => Greater,
            BinaryOp::Ge => GreaterEqual,
            BinaryOp::And => LogicalAnd,
            BinaryOp::Or => LogicalOr,
        };
        self.add_expression(ir::Expression::Binary { op, left, right }, span)
    }

    /// Lowers `&&` or `||` to a branch, since naga's operators evaluate both operands.
    fn lower_short_circuit(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> ExprHandle {
        let (condition, result) = (self.lower_rvalue(left), self.add_local(None, Type::BOOL, None, span));
        self.build_store(result, condition, span);
        let right_block = self.build_block(|this| {
            let value = this.lower_rvalue(right);
            this.build_store(result, value, span);
        });
        let (accept, reject) =
            if op == BinaryOp::And { (right_block, ir::Block::new()) } else { (ir::Block::new(), right_block) };
        self.push_statement(ir::Statement::If { condition, accept, reject }, span);
        self.build_load(result, span)
    }

    /// Lowers a constructor in one of the forms that `transform::simplify_constructors` produces.
    fn lower_constructor(&mut self, ty: Type, args: &[ExprId], span: Span) -> ExprHandle {
        let mut parts: Vec<_> = args.iter().map(|&arg| self.lower_rvalue(arg)).collect();
        match (ty, args.first().map(|&first| self.module[first].ty)) {
            (_, Some(from)) if from == ty => parts[0],
            (Type::Scalar(to) | Type::Vector(to, _), Some(from)) if from.width() == ty.width() => {
                self.build_conversion(parts[0], to, span)
            }
            (Type::Vector(_, width), _) if parts.len() == 1 => self.build_splat(parts[0], width, span),
            (Type::Matrix { rows, .. }, Some(Type::FLOAT)) => {
                let column = Type::Vector(Scalar::Float, rows);
                parts =
                    parts.chunks(rows.into()).map(|floats| self.build_composite(column, floats.into(), span)).collect();
                self.build_composite(ty, parts, span)
            }
            _ => self.build_composite(ty, parts, span),
        }
    }

    pub(super) fn build_conversion(&mut self, expr: ExprHandle, to: Scalar, span: Span) -> ExprHandle {
        self.add_expression(ir::Expression::As { expr, target: to_naga_scalar(to) }, span)
    }

    pub(super) fn lower_call(&mut self, callee: FunctionId, args: ExprList, span: Span) -> Option<ExprHandle> {
        let module = self.module;
        let mut arguments = Vec::with_capacity(module[args].len());
        for (&arg, &param) in module[args].iter().zip(&module[callee].params) {
            arguments.push(if module.get_direction(param) == Direction::In {
                self.lower_rvalue(arg)
            } else {
                self.lower_lvalue(arg)
            });
        }
        let function = self.builder.get_or_lower_function(callee);
        let result = (module[callee].result != Type::Void)
            .then(|| self.add_result_expression(ir::Expression::CallResult(function), span));
        self.push_statement(ir::Statement::Call { function, arguments, result }, span);
        result
    }
}

/// Whether evaluating `expr` unconditionally could have a side effect, read out of bounds, or cost more than a branch.
fn needs_short_circuit(module: &Module, expr: ExprId) -> bool {
    module[expr].has_any_trait(Traits::EFFECTS | Traits::CALLS | Traits::SAMPLES)
        || module.any_subexpr(expr, &mut |inner| matches!(module[inner].kind, ExprKind::Index(..)))
}
