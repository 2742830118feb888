//! Preserves the source language's value of constant expressions in a target with different folding rules.
//!
//! ```text
//! 0x7fffffff * 2        -2                 the target would reject the overflow
//! sqrt(-1.)             0.0
//! .1 * 3.               0.1f * 3.0         the target would multiply in 64 bits
//! clamp(x, 1., 0.)      clamp(x, runtime(1.0), 0.0)
//! ```

use smallvec::SmallVec;

use crate::ir::*;

pub struct ConstantRules {
    /// Whether the target can evaluate this node in a constant context.
    pub can_evaluate: fn(&Module, &Expr) -> bool,
    /// Infinity and NaN are not valid constants, and some constant arguments are rejected even in a runtime expression.
    pub is_strict: bool,
}

struct EvaluatedConstant {
    value: Constant,
    /// For a float built only from unsuffixed literals: the result of 64-bit arithmetic, or NaN if that is unknown.
    f64_value: Option<f64>,
    /// The target cannot evaluate the expression as written.
    is_rejected: bool,
}

struct ConstantFolder<'a> {
    module: &'a mut Module,
    rules: &'a ConstantRules,
    /// Whether the current expression is in a constant context.
    must_be_constant: bool,
}

pub fn legalize_constants(module: &mut Module, rules: &ConstantRules) {
    let mut folder = ConstantFolder { module, rules, must_be_constant: true };
    for item in folder.module.items.clone() {
        match item {
            Item::Var(var) => folder.module[var]
                .init
                .into_iter()
                .for_each(|init| folder.visit_initializer(var, init, Storage::Global)),
            Item::Function(function) => {
                let body = std::mem::take(&mut folder.module[function].body);
                body.visit(&mut |stmt| folder.visit_statement(stmt));
                folder.module[function].body = body;
            }
            _ => {}
        }
    }
}

impl ConstantFolder<'_> {
    fn visit_statement(&mut self, stmt: &Stmt) {
        match stmt.kind {
            StmtKind::Declare(var, Some(value)) => self.visit_initializer(var, value, Storage::Local),
            _ => {
                for (index, expr) in stmt.exprs().enumerate() {
                    self.must_be_constant = index > 0 && matches!(stmt.kind, StmtKind::Switch(..));
                    self.visit_expression(expr);
                }
            }
        }
    }

    fn visit_initializer(&mut self, var: VarId, value: ExprId, fallback: Storage) {
        self.must_be_constant = fallback == Storage::Global || self.module[var].storage == Storage::Const;
        self.visit_expression(value);
        if self.module[var].storage == Storage::Const && !self.module[value].is_constant() {
            // The variable retains its value, so constants that use it can still be folded.
            self.module[var].storage = fallback;
        }
    }

    fn visit_expression(&mut self, expr: ExprId) {
        let node = self.module[expr];
        // Fast path: most expressions need no change, and are skipped without evaluation.
        let is_finite_literal =
            |operand: ExprId| matches!(self.module[operand].kind, ExprKind::Literal(value, _) if value.is_finite());
        match node.kind {
            ExprKind::Literal(..) if is_finite_literal(expr) => return,
            // Avoid copying a constant array for each use.
            ExprKind::Var(var) if self.module[var].storage == Storage::Const && node.ty.scalar().is_none() => return,
            ExprKind::Construct(args)
                if node.ty.is_float() && self.module[args].iter().all(|&arg| is_finite_literal(arg)) =>
            {
                return;
            }
            ExprKind::Builtin(Builtin::Clamp | Builtin::Smoothstep, _) => {}
            ExprKind::Binary(..) | ExprKind::Assign(..) if node.ty.is_integer() => {}
            _ if node.is_constant() => {}
            _ => {
                let mut index = 0;
                while let Some(operand) = self.module.get_operand(node.kind, index) {
                    self.visit_expression(operand);
                    index += 1;
                }
                return;
            }
        }
        if let Some(evaluated) = self.evaluate_expression(expr) {
            self.legalize_constant(expr, &evaluated);
        }
    }

    /// Legalizes a constant expression whose parent is not constant.
    fn legalize_constant(&mut self, expr: ExprId, evaluated: &EvaluatedConstant) {
        if let ExprKind::Var(_) = self.module[expr].kind {
            self.module.set_expr_kind(expr, self.module[expr].kind);
        } else if evaluated.is_rejected {
            self.replace_with_value(expr, &evaluated.value);
            self.lower_non_finite_literals(expr);
        }
    }

    fn replace_with_value(&mut self, expr: ExprId, value: &[Value]) {
        let Expr { ty, span, .. } = self.module[expr];
        self.module.add_note(
            span,
            "The target would reject this constant expression or evaluate it differently, so it is folded.",
        );
        let literal = self.module.build_constant(ty, value, span);
        self.module.replace_expr(expr, literal);
    }

    fn lower_non_finite_literals(&mut self, expr: ExprId) {
        self.module.collect_operands(expr).into_iter().for_each(|operand| self.lower_non_finite_literals(operand));
        let Expr { mut kind, span, .. } = self.module[expr];
        if let ExprKind::Literal(Value::Float(number), _) = kind
            && !number.is_finite()
        {
            let bits = number.to_bits();
            let spelling = Some(self.module.intern_symbol(&format!("{bits:#x}")));
            let bits = self.module.add_expr(ExprKind::Literal(Value::Uint(bits), spelling), Type::UINT, span);
            if self.rules.is_strict {
                self.defer_to_runtime(bits);
            }
            kind = ExprKind::Builtin(Builtin::UintBitsToFloat, self.module.add_expr_list(&[bits]));
        }
        self.module.set_expr_kind(expr, kind);
    }

    fn defer_to_runtime(&mut self, expr: ExprId) {
        let Expr { ty, span, .. } = self.module[expr];
        self.module.wrap_expr(expr, |module, inner| module.build_builtin_call(Builtin::Runtime, &[inner], ty, span));
    }

    fn evaluate_operand(&mut self, expr: ExprId) -> Option<EvaluatedConstant> {
        if self.module[expr].is_constant() {
            return self.evaluate_expression(expr);
        }
        self.visit_expression(expr);
        None
    }

    /// Returns the value of `expr` if it is constant. Otherwise legalizes its constant subexpressions.
    fn evaluate_expression(&mut self, expr: ExprId) -> Option<EvaluatedConstant> {
        let node = self.module[expr];
        match node.kind {
            ExprKind::Literal(value, spelling) => return Some(self.evaluate_literal(expr, value, spelling)),

            // Avoid copying a constant array for each index expression.
            ExprKind::Index(base, index) if matches!(self.module[base].kind, ExprKind::Var(var) if self.module[var].storage == Storage::Const) =>
            {
                self.visit_expression(index);
                let value = self.module.evaluate(expr)?;
                return Some(EvaluatedConstant { value, f64_value: None, is_rejected: false });
            }
            _ => {}
        }
        let operands = self.module.collect_operands(expr);
        let evaluated: SmallVec<_, 3> = operands.iter().map(|&operand| self.evaluate_operand(operand)).collect();
        if node.is_constant() && evaluated.iter().all(Option::is_some) {
            return self.evaluate_operation(expr, evaluated.into_iter().flatten().collect());
        }
        for (&operand, evaluated) in operands.iter().zip(&evaluated) {
            evaluated.iter().for_each(|evaluated| self.legalize_constant(operand, evaluated));
        }
        self.defer_rejected_argument(node.kind, &operands, &evaluated);
        None
    }

    fn evaluate_literal(&self, expr: ExprId, value: Value, spelling: Option<Symbol>) -> EvaluatedConstant {
        let parse_text = |text: Symbol| self.module[text].parse().ok();
        let f64_value =
            (self.module[expr].ty == Type::FLOAT).then(|| spelling.map_or(Some(f64::NAN), parse_text)).flatten();
        let f64_value = if spelling.is_none() && value.as_f32().fract() == 0.0 && value.as_f32().abs() < 1e7 {
            f64_value.map(|_| value.as_f64())
        } else {
            f64_value
        };
        EvaluatedConstant { value: [value][..].into(), f64_value, is_rejected: !value.is_finite() }
    }

    fn evaluate_operation(
        &mut self,
        expr: ExprId,
        operands: SmallVec<EvaluatedConstant, 3>,
    ) -> Option<EvaluatedConstant> {
        let node = self.module[expr];
        let has_rejected_operand = operands.iter().any(|operand| operand.is_rejected);
        let f64_operands: Option<SmallVec<f64, 3>> = operands.iter().map(|operand| operand.f64_value).collect();
        let values: SmallVec<Constant, 3> = operands.into_iter().map(|operand| operand.value).collect();
        let value = self.module.evaluate_node(expr, &values)?;
        let is_demoted = matches!(node.kind, ExprKind::Var(var) if self.module[var].storage != Storage::Const);
        if !value.iter().all(|scalar| scalar.is_finite()) || is_demoted {
            return Some(EvaluatedConstant {
                value,
                f64_value: None,
                is_rejected: self.rules.is_strict || !matches!(node.kind, ExprKind::Var(_)),
            });
        }
        if has_rejected_operand
            || may_fold_differently(&node, &values, &value)
            || (self.must_be_constant && !(self.rules.can_evaluate)(self.module, &node))
        {
            self.replace_with_value(expr, &value);
            return Some(EvaluatedConstant {
                value,
                f64_value: node.ty.is_scalar().then_some(f64::NAN).filter(|_| node.ty.is_float()),
                is_rejected: false,
            });
        }
        let mut wide = None;
        if let Some(f64_operands) =
            f64_operands.filter(|f64_operands| !f64_operands.is_empty() && node.ty == Type::FLOAT)
        {
            let is_exact = f64_operands.iter().zip(&values).all(|(&wide, value)| wide == value[0].as_f64());
            wide = match node.kind {
                ExprKind::Unary(..) => Some(-f64_operands[0]),
                ExprKind::Binary(op, ..) => Some(compute_float_arithmetic(op, f64_operands[0], f64_operands[1]))
                    .filter(|&wide| wide as f32 == value[0].as_f32()),
                // naga cannot defer a call that it does not fold, unless some argument has a type.
                _ => (is_exact && (self.rules.can_evaluate)(self.module, &node)).then_some(f64::NAN),
            };
            if wide.is_none() {
                self.module.add_note(
                    node.span,
                    "The target evaluates unsuffixed literals in 64 bits. The `f` suffix keeps this in 32 bits, as in GLSL.",
                );
                self.add_float_suffix(expr);
            }
        }
        Some(EvaluatedConstant { value, f64_value: wide, is_rejected: false })
    }

    fn add_float_suffix(&mut self, expr: ExprId) {
        match self.module[expr].kind {
            ExprKind::Literal(value, spelling) => {
                let text =
                    spelling.map_or_else(|| format!("{:?}", value.as_f32()), |text| self.module[text].to_owned());
                self.module[expr].kind = ExprKind::Literal(value, Some(self.module.intern_symbol(&format!("{text}f"))));
            }
            _ => self.add_float_suffix(self.module.collect_operands(expr)[0]),
        }
    }

    fn defer_rejected_argument(
        &mut self,
        kind: ExprKind,
        operands: &[ExprId],
        evaluated: &[Option<EvaluatedConstant>],
    ) {
        let any_pair = |a: usize, b: usize, test: fn(f64, f64) -> bool| match (&evaluated[a], &evaluated[b]) {
            (Some(a), Some(b)) => (0..4).any(|index| {
                test(
                    get_broadcast_component(&a.value, index).as_f64(),
                    get_broadcast_component(&b.value, index).as_f64(),
                )
            }),
            _ => false,
        };
        let rejected_index = match kind {
            ExprKind::Binary(op, ..) | ExprKind::Assign(Some(op), ..) if self.module[operands[1]].ty.is_integer() => {
                match op {
                    BinaryOp::Div | BinaryOp::Rem => any_pair(1, 1, |divisor, _| divisor == 0.0).then_some(1),
                    BinaryOp::Shl | BinaryOp::Shr if self.rules.is_strict => {
                        any_pair(1, 1, |bits, _| !(0.0..32.0).contains(&bits)).then_some(1)
                    }
                    _ => None,
                }
            }
            _ if !self.rules.is_strict => None,
            ExprKind::Builtin(Builtin::Clamp, _) => any_pair(1, 2, |low, high| low > high).then_some(1),
            ExprKind::Builtin(Builtin::Smoothstep, _) => any_pair(0, 1, |low, high| low == high).then_some(0),
            _ => None,
        };
        rejected_index.into_iter().for_each(|index: usize| self.defer_to_runtime(operands[index]));
    }
}

/// Whether a target might reject `node` with these constant `operands`, or compute a value other than `result`.
pub fn may_fold_differently(node: &Expr, operands: &[Constant], result: &[Value]) -> bool {
    let components =
        |operand: usize| (0..result.len()).map(move |index| get_broadcast_component(&operands[operand], index));
    match node.kind {
        // naga computes nothing with doubles.
        ExprKind::Binary(..) | ExprKind::Unary(..) if operands[0][0].scalar() == Scalar::Double => true,
        ExprKind::Binary(op, ..) if node.ty.is_integer() => {
            components(0).zip(components(1)).zip(result).any(|((a, b), result)| {
                let is_undefined = match op {
                    BinaryOp::Div => b.as_i64() == 0,
                    BinaryOp::Rem => a.as_i64() < 0 || b.as_i64() <= 0,
                    _ => op.is_shift() && !(0..32).contains(&b.as_i64()),
                };
                is_undefined || compute_integer_arithmetic(op, a, b) != result.as_i64().into()
            })
        }
        ExprKind::Unary(UnaryOp::Negate, _) => {
            components(0).zip(result).any(|(a, result)| -a.as_f64() != result.as_f64())
        }
        ExprKind::Construct(_) if node.ty.is_integer() => {
            operands.iter().flatten().zip(result).any(|(from, to)| from.as_f64().trunc() != to.as_f64())
        }
        ExprKind::Builtin(builtin, _) => {
            use Builtin::*;
            match builtin {
                Pow if components(0).any(|base| base.as_f64() <= 0.0) => true,
                Smoothstep if components(0).zip(components(1)).any(|(low, high)| low.as_f64() >= high.as_f64()) => true,
                Min | Max | Saturate => operands.iter().flatten().any(|value| value.as_f64().is_nan()),
                // Outside their domains WebGL2 folds these to zero.
                Asin | Acos | Acosh | Atanh | Atan2 | Pow | Log | Log2 | Sqrt | InverseSqrt | Smoothstep => {
                    result.iter().any(|value| !value.is_true())
                }
                Normalize | Inverse => result.iter().all(|value| !value.is_true()),
                Clamp => components(1).zip(components(2)).any(|(low, high)| low.as_f64() > high.as_f64()),
                Abs => result.contains(&Value::Int(i32::MIN)),
                Round => components(0).any(|value| value.as_f32().fract().abs() == 0.5),
                PackSnorm | PackUnorm | PackHalf | FloatBitsToInt | FloatBitsToUint | IsNan | IsInf => true,
                _ => false,
            }
        }
        _ => false,
    }
}
