//! Releases the invocations that wait at a barrier, or at an operation that takes derivatives.

use super::invocation::Operand;
use super::*;

/// Whether an invocation waits for the others before it executes `builtin`.
pub(super) fn is_collective(builtin: Builtin) -> bool {
    builtin.uses_derivatives() || matches!(builtin, Builtin::Barrier | Builtin::BufferBarrier | Builtin::TextureBarrier)
}

impl Machine<'_> {
    /// Runs every invocation until it waits or finishes, then releases those that are earliest in program order. The
    /// others keep waiting, so that invocations reconverge after a branch or a loop.
    pub(super) fn synchronize(&mut self) -> Result<(), Trap> {
        let lanes = 0..self.invocations.len();
        for lane in lanes.clone() {
            let mut executor = self.get_executor(lane);
            while !executor.invocation.is_waiting && !executor.invocation.is_finished() {
                executor.advance()?;
            }
        }
        let waiting = self.invocations.iter().filter(|invocation| invocation.is_waiting);
        let earliest = waiting.min_by(|a, b| a.get_position().cmp(b.get_position())).expect("an invocation is waiting");
        let is_active: Vec<_> =
            self.invocations.iter().map(|it| it.get_position().eq(earliest.get_position())).collect();
        let Some(Node::Expr(call)) = earliest.tasks.last().map(|task| task.node) else {
            unreachable!("only an expression waits")
        };
        let Expr { kind, span, .. } = self.module[call];
        let uses_derivatives = matches!(kind, ExprKind::Builtin(builtin, _) if builtin.uses_derivatives());
        if is_active.contains(&false) {
            let hazard = if uses_derivatives { Hazard::DivergentDerivative } else { Hazard::DivergentBarrier };
            self.hazards.insert((hazard, span));
        }
        for lane in lanes.filter(|&lane| is_active[lane]) {
            if uses_derivatives {
                self.invocations[lane].gradients = self.compute_gradients(call, lane, &is_active);
            }
            self.invocations[lane].is_waiting = false;
        }
        Ok(())
    }

    /// Differentiates the operand of a derivative, or the coordinates of a texture sample. Bit 0 of a lane is its
    /// column in the quad, and bit 1 is its row.
    fn compute_gradients(&self, call: ExprId, lane: usize, is_active: &[bool]) -> [Constant; 2] {
        let (module, args) = (self.module, self.module.collect_operands(call));
        let operand = module.decode_texture_operation(call).and_then(|it| it.position).unwrap_or(args[0]);
        let depth = args.iter().rev().position(|&arg| arg == operand).expect("the operand is an argument");
        let get_value = |lane: usize| match self.invocations[lane].operands.iter().nth_back(depth) {
            Some(Operand::Value(value)) => value,
            _ => unreachable!("an invocation loads its arguments before it waits"),
        };
        let is_coarse = matches!(module[call].kind, ExprKind::Builtin(Builtin::DFdxCoarse | Builtin::DFdyCoarse, _));
        let (origin, ty) = (if is_coarse { lane & !3 } else { lane }, module[operand].ty);
        [1, 2].map(|axis| match [origin | axis, origin & !axis] {
            pair @ [high, low] if pair.iter().all(|&lane| is_active.get(lane) == Some(&true)) => {
                module.evaluate_binary(module.semantics, BinaryOp::Sub, [ty, ty], get_value(high), get_value(low))
            }
            _ => module.create_zero_constant(ty),
        })
    }
}
