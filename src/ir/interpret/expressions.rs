//! Evaluates expressions. Operands are evaluated from left to right, and an lvalue operand is loaded last.

use smallvec::SmallVec;

use super::invocation::Operand;
use super::memory::Reference;
use super::*;
use crate::ir::eval_builtin::fold_builtin;

type Arguments = SmallVec<Constant, 4>;

enum Transition {
    Start(Node<'static>),
    Wait,
    Finish(Operand),
}

impl Executor<'_, '_> {
    /// WebGL's rules for undefined results apply only to constant expressions.
    fn get_runtime_semantics(&self) -> Semantics {
        self.module.semantics.max(Semantics::DesktopGlsl)
    }

    pub(super) fn pop_value(&mut self) -> Constant {
        match self.invocation.pop_operand() {
            Operand::Value(value) => value,
            Operand::Reference(reference) => self.load(&reference),
        }
    }

    pub(super) fn pop_condition(&mut self) -> bool {
        self.pop_value()[0].is_true()
    }

    fn pop_values(&mut self, count: usize) -> Arguments {
        let mut values: Arguments = (0..count).map(|_| self.pop_value()).collect();
        values.reverse();
        values
    }

    fn pop_reference(&mut self) -> Reference {
        let Operand::Reference(reference) = self.invocation.pop_operand() else {
            unreachable!("the validator requires an lvalue")
        };
        reference
    }

    pub(super) fn advance_expression(&mut self, expr: ExprId, progress: usize) -> Result<(), Trap> {
        match self.compute_transition(expr, progress)? {
            Transition::Start(child) => self.invocation.start(child),
            Transition::Wait => self.invocation.is_waiting = true,
            Transition::Finish(result) => {
                self.invocation.operands.push(result);
                self.invocation.finish_task();
            }
        }
        Ok(())
    }

    /// The progress counts the operands that have started. A call or a synchronizing built-in takes one more transition.
    fn compute_transition(&mut self, expr: ExprId, progress: usize) -> Result<Transition, Trap> {
        let (module, Expr { kind, ty, span, .. }) = (self.module, self.module[expr]);
        let value = match kind {
            ExprKind::Var(var) => {
                return Ok(Transition::Finish(Operand::Reference(Reference::to_variable(module, var))));
            }
            _ if progress == 0
                && let Some(value) = module.evaluate(expr) =>
            {
                value
            }
            ExprKind::Ternary(condition, then, otherwise) if progress > 0 => {
                return Ok(self.advance_ternary(condition, [then, otherwise], progress));
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), _, right) if progress > 0 => {
                let value = self.pop_value();
                if progress == 1 && value[0].is_true() == (op == BinaryOp::And) {
                    return Ok(Transition::Start(Node::Expr(right)));
                }
                value
            }
            _ if let Some(operand) = module.get_operand(kind, progress) => {
                return Ok(Transition::Start(Node::Expr(operand)));
            }
            ExprKind::Swizzle(..) | ExprKind::Field(..) | ExprKind::Index(..)
                if let [.., Operand::Reference(_)] =
                    self.invocation.operands[..=self.invocation.operands.len() - progress] =>
            {
                let index = matches!(kind, ExprKind::Index(..)).then(|| self.pop_value()[0].as_i64());
                let base = self.pop_reference();
                return Ok(Transition::Finish(Operand::Reference(self.access_member(base, expr, index))));
            }
            ExprKind::Assign(op, ..) => {
                let (mut value, target) = (self.pop_value(), self.pop_reference());
                if let Some(op) = op {
                    let old = self.load(&target);
                    value = self.compute_update(op, ty, &old, &value, span);
                }
                self.store(&target, &value);
                value
            }
            ExprKind::Step { op, postfix, .. } => {
                let target = self.pop_reference();
                let old = self.load(&target);
                let new = self.compute_update(op, ty, &old, &[Value::Int(1).convert(old[0].scalar())], span);
                self.store(&target, &new);
                if postfix { old } else { new }
            }
            ExprKind::Comma(..) => self.pop_values(2).swap_remove(1),
            ExprKind::Call(function, args) if progress == module[args].len() => return Ok(self.enter_call(function)),
            ExprKind::Call(function, _) => self.leave_call(function),
            ExprKind::Builtin(builtin, args)
                if progress == module[args].len() && synchronization::is_collective(builtin) =>
            {
                let values = self.pop_values(progress);
                self.invocation.operands.extend(values.into_iter().map(Operand::Value));
                return Ok(Transition::Wait);
            }
            ExprKind::Builtin(builtin, args) => self.call_builtin(expr, builtin, module[args].len())?,
            _ => {
                let operands = self.pop_values(progress);
                match kind {
                    ExprKind::Binary(op, ..) => self.check_shift_count(op, &operands[1], span),
                    ExprKind::Index(base, _) => _ = self.clamp_index(module[base].ty, operands[1][0].as_i64(), span),
                    _ => {}
                }
                self.compute_node(expr, &operands)
            }
        };
        Ok(Transition::Finish(Operand::Value(value)))
    }

    fn compute_node(&self, expr: ExprId, operands: &[Constant]) -> Constant {
        let result = self.module.evaluate_node_with(self.get_runtime_semantics(), expr, operands);
        result.expect("constant evaluation covers every operation without side effects")
    }

    fn check_shift_count(&mut self, op: BinaryOp, counts: &[Value], span: Span) {
        if op.is_shift() && counts.iter().any(|count| !(0..32).contains(&count.as_i64())) {
            self.hazards.insert((Hazard::ShiftCountOutOfRange, span));
        }
    }

    /// Computes the new value of a target of type `ty` in a compound assignment, `++` or `--`.
    fn compute_update(&mut self, op: BinaryOp, ty: Type, old: &[Value], operand: &[Value], span: Span) -> Constant {
        self.check_shift_count(op, operand, span);
        let value = self.module.evaluate_binary(self.get_runtime_semantics(), op, [ty, ty], old, operand);
        value.into_iter().map(|value| value.convert(ty.scalar().expect("the target is numeric"))).collect()
    }

    fn advance_ternary(&mut self, condition: ExprId, arms: [ExprId; 2], progress: usize) -> Transition {
        if progress == 1 {
            let arm_index = usize::from(!self.pop_condition());
            self.invocation.set_progress(2 + arm_index);
            Transition::Start(Node::Expr(arms[arm_index]))
        } else if self.module[condition].is_constant() {
            // WebGL2 replaces such a `?:` with its arm, so the load of an lvalue is deferred.
            Transition::Finish(self.invocation.pop_operand())
        } else {
            Transition::Finish(Operand::Value(self.pop_value()))
        }
    }

    /// Copies the arguments in. They stay on the operand stack for `leave_call`.
    fn enter_call(&mut self, function: FunctionId) -> Transition {
        let (module, params) = (self.module, &self.module[function].params);
        let args = self.invocation.operands.split_off(self.invocation.operands.len() - params.len());
        for (&param, arg) in params.iter().zip(&args) {
            self.invocation.variables[param.index()] = match arg {
                _ if module.get_direction(param) == Direction::Out => Constant::new(),
                Operand::Value(value) => value.clone(),
                Operand::Reference(reference) => self.load(reference),
            };
        }
        self.invocation.operands.extend(args);
        Transition::Start(Node::Function(function))
    }

    /// Copies the `out` and `inout` parameters back from left to right, and returns the result.
    fn leave_call(&mut self, function: FunctionId) -> Constant {
        let (module, params, result) = (self.module, &self.module[function].params, self.pop_value());
        let args = self.invocation.operands.split_off(self.invocation.operands.len() - params.len());
        for (&param, arg) in params.iter().zip(args) {
            if let (Direction::Out | Direction::InOut, Operand::Reference(target)) = (module.get_direction(param), arg)
            {
                let value = self.load(&Reference::to_variable(module, param));
                self.store(&target, &value);
            }
        }
        result
    }

    fn call_builtin(&mut self, call: ExprId, builtin: Builtin, arg_count: usize) -> Result<Constant, Trap> {
        use Builtin::*;
        let (module, ty, semantics) = (self.module, self.module[call].ty, self.get_runtime_semantics());
        let fold =
            |builtin, args: &[Constant]| fold_builtin(builtin, ty, args, semantics).expect("it has no side effects");
        if builtin.is_subgroup_operation() {
            return Err(Trap::SubgroupOperation(module[call].span));
        }
        if builtin.is_atomic() {
            return self.call_atomic(call, builtin, arg_count);
        }
        if let Some(operation) = module.decode_texture_operation(call) {
            let args = self.pop_values(arg_count);
            return self.execute_texture_operation(call, &operation, &args);
        }
        Ok(match builtin {
            Modf => {
                let (target, value) = (self.pop_reference(), self.pop_value());
                let integer_part = convert_to(ty, fold(Trunc, std::slice::from_ref(&value)));
                self.store(&target, &integer_part);
                module.evaluate_binary(semantics, BinaryOp::Sub, [ty, ty], &value, &integer_part)
            }
            ArrayLength => {
                let array = self.pop_reference();
                [Value::Uint(self.get_runtime_length(&array) as u32)].into()
            }
            // Memory is sequentially consistent, and a barrier has already waited.
            Barrier | BufferBarrier | TextureBarrier | SharedFence | DeviceFence => Constant::new(),
            _ if builtin.is_derivative() => {
                self.invocation.pop_operand();
                let [x, y] = std::mem::take(&mut self.invocation.gradients);
                match builtin {
                    DFdx | DFdxFine | DFdxCoarse => x,
                    DFdy | DFdyFine | DFdyCoarse => y,
                    _ => module.evaluate_binary(semantics, BinaryOp::Add, [ty, ty], &fold(Abs, &[x]), &fold(Abs, &[y])),
                }
            }
            _ => {
                let mut args = self.pop_values(arg_count);
                match builtin {
                    Runtime => args.swap_remove(0),
                    Select if ty.scalar().is_none() => args.swap_remove(usize::from(args[2][0].is_true())),
                    // GPUs round a tie to even. Only constant folding rounds it away from zero.
                    Round => convert_to(ty, fold(RoundEven, &args)),
                    _ => convert_to(ty, self.compute_node(call, &args)),
                }
            }
        })
    }

    fn call_atomic(&mut self, call: ExprId, builtin: Builtin, arg_count: usize) -> Result<Constant, Trap> {
        let operation = self.module.decode_texture_operation(call);
        let value_count = operation.as_ref().map_or(arg_count - 1, |operation| operation.extra_args.len());
        let output = (value_count > builtin.count_atomic_operands()).then(|| self.pop_reference());
        let values = self.pop_values(builtin.count_atomic_operands());
        let update = |old: Value| compute_atomic_update(builtin, old, &values);
        let old = match operation {
            Some(operation) => {
                let args = self.pop_values(arg_count - value_count);
                self.update_texel(call, &operation, &args, |[old, rest @ ..]| [update(old), rest[0], rest[1], rest[2]])?
                    [0]
            }
            None => {
                let target = self.pop_reference();
                let old = self.load(&target)[0];
                self.store(&target, &[update(old)]);
                old
            }
        };
        output.into_iter().for_each(|output| self.store(&output, &[old]));
        Ok(match self.module[call].ty {
            Type::Struct(_) => [old, Value::Bool(old == values[0][0])].into(),
            _ => [old].into(),
        })
    }
}

/// Built-ins are computed in 32 bits, so a result of type `double` has only that precision.
fn convert_to(ty: Type, values: Constant) -> Constant {
    if ty.is_double() { values.into_iter().map(|value| value.convert(Scalar::Double)).collect() } else { values }
}

fn compute_atomic_update(builtin: Builtin, old: Value, values: &[Constant]) -> Value {
    let Some(value) = values.last().map(|value| value[0]) else { return old };
    let is_true = |op| fold_binary(op, old, values[0][0]).is_true();
    match builtin {
        Builtin::AtomicAdd => fold_binary(BinaryOp::Add, old, value),
        Builtin::AtomicAnd => fold_binary(BinaryOp::BitAnd, old, value),
        Builtin::AtomicOr => fold_binary(BinaryOp::BitOr, old, value),
        Builtin::AtomicXor => fold_binary(BinaryOp::BitXor, old, value),
        Builtin::AtomicMin if is_true(BinaryOp::Lt) => old,
        Builtin::AtomicMax if is_true(BinaryOp::Gt) => old,
        Builtin::AtomicCompareExchange if is_true(BinaryOp::Ne) => old,
        _ => value,
    }
}
