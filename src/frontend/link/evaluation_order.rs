//! Stores operands in temporaries where HLSL or desktop GLSL evaluates them in a different order than the IR.
//!
//! ```text
//! a + (a = 5)          (a_before = a, a_before + (a = 5))        the IR would read `a` last
//! ok && next(i)        (next_result = next(i), ok && next_result)        before HLSL 2021
//! ```

use crate::frontend::dialect::Dialect;
use crate::ir::*;
use crate::source::{DiagnosticCode, HlslVersion, SourceDiagnostic, Span};

struct Sequencer<'a> {
    module: &'a mut Module,
    dialect: Dialect,
    /// For each variable of the source, whether a statement stores to it.
    is_mutated: &'a [bool],
    /// The temporaries to declare before the current statement.
    declarations: Vec<Stmt>,
    warnings: &'a mut Vec<SourceDiagnostic>,
}

/// Requires that the effects and traits of `module` are up to date, and keeps them so.
pub fn fix_evaluation_order(module: &mut Module, dialect: Dialect, warnings: &mut Vec<SourceDiagnostic>) {
    if module.semantics.is_webgl() {
        return;
    }
    let (is_mutated, expr_count) = (module.find_mutated_vars(), module.exprs.len());
    module.rewrite_bodies(|module, _, body| {
        let mut sequencer = Sequencer { module, dialect, is_mutated: &is_mutated, declarations: Vec::new(), warnings };
        body.rewrite(&mut |block| {
            for stmt in std::mem::take(&mut block.stmts) {
                stmt.exprs().for_each(|expr| sequencer.sequence_expr(expr));
                block.stmts.append(&mut sequencer.declarations);
                block.stmts.push(stmt);
            }
        });
    });
    if module.exprs.len() > expr_count {
        module.refresh_traits();
    }
}

impl Sequencer<'_> {
    fn sequence_expr(&mut self, expr: ExprId) {
        let is_eager = matches!(self.dialect.hlsl_version, Some(HlslVersion::Fxc | HlslVersion::V2018));
        let has_effects = self.module[expr].has_any_trait(Traits::EFFECTS);
        if !has_effects && !is_eager {
            return;
        }
        let mut operands = self.module.collect_operands(expr).to_vec();
        operands.iter().for_each(|&operand| self.sequence_expr(operand));
        match self.module[expr].kind {
            ExprKind::Ternary(..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => {
                self.sequence_conditional(expr, &operands, is_eager);
            }
            _ if !has_effects => {}
            // HLSL's `select` and its vector operators list their operands in the opposite order.
            ExprKind::Builtin(Builtin::Select, _) if self.dialect.get_semantics() == Semantics::Direct3d => {
                operands.reverse();
                if operands.iter().any(|&operand| self.has_side_effects(operand)) {
                    self.spill_operands(expr, &operands, operands.len());
                }
            }
            ExprKind::Binary(..) | ExprKind::Construct(_) | ExprKind::Builtin(..) | ExprKind::Call(..) => {
                self.module.for_each_store_target(expr, |target| operands.retain(|&operand| operand != target));
                let is_overwritten = self.find_overwritten_operands(&operands);
                let is_read_late = |&index: &usize| is_overwritten[index] && self.module.is_lvalue(operands[index]);
                if let Some(last_index) = (0..operands.len()).rfind(is_read_late) {
                    self.module
                        .add_note(self.module[expr].span, "This operand is read before a later operand changes it.");
                    self.spill_operands(expr, &operands, last_index + 1);
                }
            }
            _ => {}
        }
    }

    /// Handles `&&`, `||` and `?:`, whose operands after the first are conditional in the IR.
    fn sequence_conditional(&mut self, expr: ExprId, operands: &[ExprId], is_eager: bool) {
        let Expr { kind, span, .. } = self.module[expr];
        let with_side_effects = operands[1..].iter().find(|&&operand| self.has_side_effects(operand));
        if is_eager {
            if with_side_effects.is_some() || operands[1..].iter().any(|&operand| self.module.uses_derivatives(operand))
            {
                self.module
                    .add_note(span, "Before HLSL 2021, and in ReShade FX, this operator evaluates every operand.");
                self.spill_operands(expr, operands, operands.len());
            }
        } else if let (Some(&operand), true, None) =
            (with_side_effects, self.dialect.get_semantics() == Semantics::Direct3d, self.dialect.hlsl_version)
        {
            let operator = if let ExprKind::Binary(op, ..) = kind { op.symbol() } else { "?:" };
            let message = format!(
                "This operand of `{operator}` has side effects. HLSL 2021 can skip it, but FXC and HLSL 2018 always \
                 evaluate it. The source does not identify its version, so 2021 is used. Set the HLSL version \
                 (`--hlsl-version`, `hlslVersion`) to `fxc`, `2018` or `2021`."
            );
            self.warnings.push(SourceDiagnostic::warning(
                DiagnosticCode::AmbiguousVersion,
                self.module[operand].span,
                message,
            ));
        }
    }

    /// Whether skipping `operand` is observable. Stores to compiler temporaries are not, nor is an `inout` argument
    /// that the callee never writes, such as the receiver of a method.
    fn has_side_effects(&self, operand: ExprId) -> bool {
        let module = &*self.module;
        let is_source_variable = |target: ExprId| {
            module
                .find_root_variable(target)
                .is_some_and(|var| !module[var].span.is_none() || module.get_direction(var) != Direction::In)
        };
        module[operand].has_any_trait(Traits::EFFECTS)
            && module.any_subexpr(operand, &mut |expr| match module[expr].kind {
                ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } => is_source_variable(target),
                ExprKind::Builtin(builtin, _) => builtin.has_memory_effects() || builtin == Builtin::Modf,
                ExprKind::Call(function, _) => {
                    let Function { effects, params, .. } = &module[function];
                    let is_written =
                        |&param: &VarId| module.get_direction(param) != Direction::In && self.is_mutated[param.index()];
                    !effects.written_globals.is_empty()
                        || effects.discards
                        || effects.has_memory_effects
                        || params.iter().any(is_written)
                }
                _ => false,
            })
    }

    /// For each operand, whether a later one stores to a variable that it reads.
    fn find_overwritten_operands(&self, operands: &[ExprId]) -> Vec<bool> {
        let (mut written, mut is_overwritten) = (Vec::new(), vec![false; operands.len()]);
        for (index, &operand) in operands.iter().enumerate().rev() {
            is_overwritten[index] =
                !self.module[operand].ty.is_handle() && self.module.accesses_any_var(operand, &written);
            self.module
                .for_each_written_var(operand, &mut |var| written.extend((!written.contains(&var)).then_some(var)));
        }
        is_overwritten
    }

    /// Evaluates the first `count` of `operands` in order and before `expr`, except those for which it cannot matter.
    fn spill_operands(&mut self, expr: ExprId, operands: &[ExprId], count: usize) {
        let (span, mut sequence) = (self.module[expr].span, Vec::new());
        for (&operand, is_overwritten) in operands[..count].iter().zip(self.find_overwritten_operands(operands)) {
            if is_overwritten
                || self.module[operand].has_any_trait(Traits::EFFECTS)
                || self.module.uses_derivatives(operand)
            {
                sequence.push(self.spill_operand(operand));
            }
        }
        self.module.set_expr_kind(expr, self.module[expr].kind);
        self.module.wrap_expr(expr, |module, result| {
            sequence.push(result);
            join_with_commas(module, &sequence, span)
        });
    }

    /// Replaces `operand` with a temporary, and returns the expression that assigns the temporary.
    fn spill_operand(&mut self, operand: ExprId) -> ExprId {
        let module = &mut *self.module;
        let Expr { kind, ty, span, .. } = module[operand];
        let value = module.add_expr(kind, ty, span);
        if ty == Type::Void {
            module.set_expr_kind(operand, ExprKind::Literal(Value::Bool(false), None));
            return value;
        }
        let suffix = if module.is_lvalue(operand) { "before" } else { "result" };
        let temporary = module.add_temporary(&format!("{}_{suffix}", module.derive_temporary_name(operand)), ty);
        self.declarations.push(Stmt::new(StmtKind::Declare(temporary, None), Span::NONE));
        module.set_expr_kind(operand, ExprKind::Var(temporary));
        let target = module.build_var_ref(temporary, span);
        module.add_expr(ExprKind::Assign(None, target, value), ty, span)
    }
}

/// Joins `exprs` with the comma operator as a balanced tree, because transforms recurse over it.
fn join_with_commas(module: &mut Module, exprs: &[ExprId], span: Span) -> ExprId {
    if let [only] = exprs {
        return *only;
    }
    let (first, second) = exprs.split_at(exprs.len() / 2);
    let [first, second] = [first, second].map(|half| join_with_commas(module, half, span));
    module.add_expr(ExprKind::Comma(first, second), module[second].ty, span)
}
