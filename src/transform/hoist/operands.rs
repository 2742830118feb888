//! Preserves the evaluation order of operands when some of them are lowered to statements.

use smallvec::SmallVec;

use super::{CallIsolation, Hoister};
use crate::ir::*;

type Vars = SmallVec<VarId, 4>;

/// How the result of a call is used.
#[derive(Clone, Copy, PartialEq)]
pub enum ResultUse {
    Unused,
    /// It is the entire value that a statement declares, assigns or returns.
    TopLevel,
    Operand,
}

#[derive(Clone, Copy)]
struct Operand {
    expr: ExprId,
    /// An lvalue is loaded, if at all, when the operator executes.
    is_lvalue: bool,
}

impl Hoister<'_> {
    fn collect_written_vars(&self, expr: ExprId) -> Vars {
        let mut written = Vars::new();
        self.module.for_each_written_var(expr, &mut |var| written.push(var));
        written.sort();
        written.dedup();
        written
    }

    fn create_operand(&self, expr: ExprId) -> Operand {
        Operand { expr, is_lvalue: self.module.is_lvalue(expr) }
    }

    /// WebGL2 replaces a `?:` with a constant condition by the selected arm. If it is an lvalue, its load is deferred.
    fn fold_constant_ternary(&mut self, expr: ExprId) {
        while let ExprKind::Ternary(condition, then, otherwise) = self.module[expr].kind
            && let Some(constant) = self.module.evaluate(condition)
        {
            self.module.replace_expr(expr, if constant[0].is_true() { then } else { otherwise });
        }
    }

    pub(super) fn lower_operands(&mut self, expr: ExprId, out: &mut Vec<Stmt>) {
        if self.module[expr].has_any_trait(Traits::EFFECTS) {
            self.module.collect_operands(expr).into_iter().for_each(|operand| self.fold_constant_ternary(operand));
        }
        let operands: SmallVec<_, 4> =
            self.module.collect_operands(expr).into_iter().map(|operand| self.create_operand(operand)).collect();
        self.lower_in_order(&operands, false, out);
        self.module.set_expr_kind(expr, self.module[expr].kind);
    }

    /// Lowers `operands` left to right. With `is_assignment`, the last operand is the assigned value.
    fn lower_in_order(&mut self, operands: &[Operand], is_assignment: bool, out: &mut Vec<Stmt>) {
        // Constants are excluded, or a large array constructor would take quadratic time.
        let mut earlier = SmallVec::<Operand, 4>::new();
        for (index, &operand) in operands.iter().enumerate() {
            let (expr, start) = (operand.expr, out.len());
            match is_assignment && index + 1 == operands.len() {
                true => self.lower_top_level_value(expr, out),
                false => self.lower_value(expr, out),
            }
            if self.module[expr].has_any_trait(Traits::EFFECTS) && !earlier.is_empty() {
                let written = self.collect_written_vars(expr);
                if earlier.iter().any(|before| before.is_lvalue && self.module.accesses_any_var(before.expr, &written))
                {
                    self.spill_value(expr, out.len(), out);
                }
            }
            if out.len() > start {
                self.spill_affected_operands(&earlier, start, out);
            }
            earlier.extend((!self.module[expr].is_constant()).then_some(operand));
        }
    }

    /// Spills each of the `earlier` operands that `out[start..]`, which will execute before them, could affect.
    fn spill_affected_operands(&mut self, earlier: &[Operand], start: usize, out: &mut Vec<Stmt>) {
        let mut written = Vars::new();
        for stmt in &out[start..] {
            stmt.visit(&mut |inner| inner.exprs().for_each(|expr| written.extend(self.collect_written_vars(expr))));
        }
        for operand in earlier.iter().rev() {
            let values =
                if operand.is_lvalue { self.module.collect_indices(operand.expr) } else { [operand.expr][..].into() };
            for value in values.into_iter().rev() {
                if self.module[value].has_any_trait(Traits::EFFECTS) || self.module.accesses_any_var(value, &written) {
                    written.extend(self.collect_written_vars(value));
                    self.spill_value(value, start, out);
                }
            }
            if operand.is_lvalue {
                self.refresh_lvalue_traits(operand.expr);
            }
        }
    }

    fn refresh_lvalue_traits(&mut self, lvalue: ExprId) {
        if let ExprKind::Swizzle(base, _) | ExprKind::Field(base, _) | ExprKind::Index(base, _) =
            self.module[lvalue].kind
        {
            self.refresh_lvalue_traits(base);
            self.module.set_expr_kind(lvalue, self.module[lvalue].kind);
        }
    }

    /// Evaluates `value` into a temporary, declared at index `position` of `out`.
    fn spill_value(&mut self, value: ExprId, position: usize, out: &mut Vec<Stmt>) {
        let label = self.module.derive_temporary_name(value);
        let name = match self.module[value].kind {
            ExprKind::Call(..) => format!("{label}_result"),
            _ if self.module.is_lvalue(value) => format!("{label}_now"),
            _ => label,
        };
        out.insert(position, self.module.move_to_temporary(value, &name, self.span));
    }

    /// Lowers the assignment target `lvalue` and the value in `store`. Afterwards `lvalue` is safe to duplicate.
    pub(super) fn lower_store_operands(
        &mut self,
        lvalue: ExprId,
        store: Option<(Option<BinaryOp>, ExprId)>,
        out: &mut Vec<Stmt>,
    ) {
        let indices = self.module.collect_indices(lvalue);
        if !indices.is_empty() {
            self.lower_value(lvalue, out);
            self.spill_indices(lvalue, &Vars::from_iter(self.module.find_root_variable(lvalue)), out);
        }
        match store {
            Some((None, value)) if indices.is_empty() => self.lower_top_level_value(value, out),
            Some((op, value)) => self.lower_in_order(
                &[self.create_operand(lvalue), Operand { expr: value, is_lvalue: false }],
                op.is_none(),
                out,
            ),
            None => {}
        }
    }

    /// Spills each index of `lvalue` that has side effects or reads one of `modified_vars`.
    fn spill_indices(&mut self, lvalue: ExprId, modified_vars: &[VarId], out: &mut Vec<Stmt>) {
        for index in self.module.collect_indices(lvalue) {
            if self.module[index].has_any_trait(Traits::EFFECTS) || self.module.accesses_any_var(index, modified_vars) {
                out.push(self.module.move_to_temporary(index, "index", self.span));
            }
        }
        self.refresh_lvalue_traits(lvalue);
    }

    /// Returns the output arguments of `call` that the target requires to be passed through a temporary.
    fn find_copied_arguments(&self, call: ExprId) -> SmallVec<ExprId, 4> {
        let module = &*self.module;
        let ExprKind::Call(function, _) = module[call].kind else { return SmallVec::new() };
        let mut outputs = SmallVec::<ExprId, 4>::new();
        module.for_each_store_target(call, |output| outputs.push(output));
        let must_copy = |&output: &ExprId| {
            let Some(root) = module.find_root_variable(output) else { return false };
            let is_whole_local =
                module[output].kind == ExprKind::Var(root) && !module[root].storage.is_mutable_global();
            // A target that returns its outputs evaluates their lvalues only after the call.
            let may_change = |&index: &ExprId| {
                module[index].has_any_trait(Traits::EFFECTS)
                    || module.accesses_any_var(index, &self.collect_written_vars(call))
            };
            (self.rules.outputs_must_be_locals && !is_whole_local)
                || (self.rules.call_isolation == CallIsolation::Outputs
                    && module.collect_indices(output).iter().any(may_change))
                || !(self.rules.is_addressable)(module, output)
                || module[function].effects.accessed_globals.binary_search(&root).is_ok()
                || outputs.iter().any(|&other| other != output && module.find_root_variable(other) == Some(root))
        };
        outputs.iter().copied().filter(must_copy).collect()
    }

    pub(super) fn lower_call(&mut self, call: ExprId, result: ResultUse, out: &mut Vec<Stmt>) {
        let ExprKind::Call(function, args) = self.module[call].kind else { return };
        self.lower_operands(call, out);
        let copied = self.find_copied_arguments(call);
        let mut copies_back = Vec::new();
        if !copied.is_empty() {
            self.module.add_note(
                self.module[call].span,
                "An `out` argument has copy-out semantics, so it is passed through a temporary.",
            );
            let written = self.collect_written_vars(call);
            let operands: SmallVec<_, 4> =
                self.module.copy_args(args).into_iter().map(|arg| self.create_operand(arg)).collect();
            self.spill_affected_operands(&operands, out.len(), out);
            for (arg, param) in self.module.copy_args(args).into_iter().zip(self.module[function].params.clone()) {
                if copied.contains(&arg) {
                    self.spill_indices(arg, &written, out);
                    copies_back.push(self.copy_argument(arg, self.module.get_direction(param), out));
                }
            }
        }
        let effects = &self.module[function].effects;
        let is_isolated = match self.rules.call_isolation {
            CallIsolation::Needed => false,
            CallIsolation::Outputs => effects.has_outputs,
            CallIsolation::Effects => !effects.is_pure(),
        };
        if result == ResultUse::Unused && !self.needs_temporary(call) {
            self.emit_statement(StmtKind::Expr(call), out);
        } else if result == ResultUse::Unused
            || !copies_back.is_empty()
            || (is_isolated && result == ResultUse::Operand)
        {
            self.spill_value(call, out.len(), out);
        }
        out.append(&mut copies_back);
    }

    /// Replaces `arg` by a temporary, and returns the statement that copies it back.
    fn copy_argument(&mut self, arg: ExprId, direction: Direction, out: &mut Vec<Stmt>) -> Stmt {
        let (lvalue, label) = (self.module.duplicate_expr(arg), self.module.derive_temporary_name(arg));
        let name = if matches!(self.module[arg].kind, ExprKind::Swizzle(..)) { label } else { format!("{label}_copy") };
        let mut declaration = self.module.move_to_temporary(arg, &name, self.span);
        if let (StmtKind::Declare(_, value), Direction::Out) = (&mut declaration.kind, direction) {
            *value = None;
        }
        out.push(declaration);
        let copy = self.module.duplicate_expr(arg);
        self.module.build_assignment(lvalue, copy, self.span)
    }

    /// Whether `expr` has the same semantics in a C-like language, where operand evaluation order is unspecified and
    /// both sides of `?:`, `&&` and `||` may be evaluated.
    pub(super) fn is_order_independent(&self, expr: ExprId) -> bool {
        if !self.may_need_lowering(expr) {
            return true;
        }
        let (module, operands) = (&*self.module, self.module.collect_operands(expr));
        let effectful_operands: SmallVec<_, 2> =
            operands.iter().copied().filter(|&operand| module[operand].has_any_trait(Traits::EFFECTS)).collect();
        let is_supported = match module[expr].kind {
            ExprKind::Builtin(Builtin::Modf, _) | ExprKind::Comma(..) => false,
            ExprKind::Builtin(builtin, _) if builtin.has_memory_effects() => false,
            _ if self.needs_temporary(expr) || self.needs_branches(expr) || self.split_points.contains(&expr) => false,
            ExprKind::Ternary(..) => module[expr].ty.is_scalar_or_vector(),
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, _, right) => !module[right].has_any_trait(Traits::EFFECTS),
            ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } => {
                !module[target].has_any_trait(Traits::EFFECTS) && (self.rules.is_addressable)(module, target)
            }
            _ => self.find_copied_arguments(expr).is_empty(),
        };
        let affects_other_operand = |&effectful_operand: &ExprId| {
            let written = self.collect_written_vars(effectful_operand);
            operands.iter().any(|&other| other != effectful_operand && module.accesses_any_var(other, &written))
        };
        is_supported
            && effectful_operands.len() <= 8
            && !effectful_operands.iter().any(affects_other_operand)
            && operands.iter().all(|&operand| self.is_order_independent(operand))
    }
}
