//! Side-effect analysis of functions, including their transitive callees.

use serde::{Deserialize, Serialize};

use crate::ir::{Direction, ExprId, ExprKind, FunctionId, Module, Stmt, StmtKind, Traits, VarId};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Effects {
    /// The mutable globals that the function accesses, sorted.
    pub accessed_globals: Vec<VarId>,
    /// The subset of `accessed_globals` that the function may write, sorted.
    pub written_globals: Vec<VarId>,
    /// The functions that it calls directly, sorted.
    pub callees: Vec<FunctionId>,
    /// Whether the function has `out` or `inout` parameters.
    pub has_outputs: bool,
    pub discards: bool,
    /// Whether the function stores to a texture, executes a barrier or uses an atomic.
    pub has_memory_effects: bool,
    /// Whether the function computes derivatives, explicitly or to select a mip level.
    pub uses_derivatives: bool,
}

impl Effects {
    pub fn is_pure(&self) -> bool {
        self.written_globals.is_empty() && !self.has_outputs && !self.discards && !self.has_memory_effects
    }
}

impl Module {
    /// Computes the effects of every function and updates the traits of calls. A frontend calls this last, while
    /// operands still precede their parents in the arena. Returns `Err` with a function on a call cycle.
    pub fn analyze_effects(&mut self) -> Result<(), FunctionId> {
        self.analyze_effects_with_limit(usize::MAX).map(drop)
    }

    /// Like `analyze_effects`, but stops and returns the current function once the sum, over all calls so far, of the
    /// globals that the callee accesses exceeds `max_access_count`.
    pub fn analyze_effects_with_limit(&mut self, max_access_count: usize) -> Result<Option<FunctionId>, FunctionId> {
        for index in 0..self.functions.len() {
            let has_outputs =
                self.functions[index].params.iter().any(|&param| self.get_direction(param) != Direction::In);
            self.functions[index].effects.has_outputs = has_outputs;
        }
        for index in 0..self.functions.len() {
            self.functions[index].effects = self.compute_direct_effects(FunctionId(index as u32));
        }
        let mut access_count = 0usize;
        for function in self.sort_callees_first()? {
            if self[function].effects.callees.iter().any(|&callee| !self[callee].effects.accessed_globals.is_empty()) {
                self.visit_block(&self[function].body, &mut |expr| {
                    if let ExprKind::Call(callee, _) = self[expr].kind {
                        access_count = access_count.saturating_add(self[callee].effects.accessed_globals.len());
                    }
                });
            }
            if access_count > max_access_count {
                return Ok(Some(function));
            }
            let mut effects = std::mem::take(&mut self[function].effects);
            for &callee in &effects.callees {
                let callee_effects = &self[callee].effects;
                effects.accessed_globals.extend(&callee_effects.accessed_globals);
                effects.written_globals.extend(&callee_effects.written_globals);
                effects.discards |= callee_effects.discards;
                effects.has_memory_effects |= callee_effects.has_memory_effects;
                effects.uses_derivatives |= callee_effects.uses_derivatives;
            }
            sort_unique(&mut effects.accessed_globals);
            sort_unique(&mut effects.written_globals);
            self[function].effects = effects;
        }
        self.rewrite_exprs(|module, expr| {
            if module[expr].has_any_trait(Traits::CALLS) {
                module.set_expr_kind(expr, module[expr].kind);
            }
        });
        Ok(None)
    }

    /// Recomputes the traits of every live expression, after a non-local change.
    pub fn refresh_traits(&mut self) {
        self.rewrite_where(|_, _| true, |module, expr| module.set_expr_kind(expr, module[expr].kind));
    }

    fn compute_direct_effects(&self, function: FunctionId) -> Effects {
        let mut effects = Effects { has_outputs: self[function].effects.has_outputs, ..Effects::default() };
        let is_global = |var: &VarId| self[*var].storage.is_mutable_global();
        self[function].body.visit(&mut |stmt| effects.discards |= matches!(stmt.kind, StmtKind::Discard));
        self.visit_block(&self[function].body, &mut |expr| {
            match self[expr].kind {
                ExprKind::Var(var) if is_global(&var) => effects.accessed_globals.push(var),
                ExprKind::Call(callee, _) => effects.callees.push(callee),
                ExprKind::Builtin(builtin, _) => {
                    effects.uses_derivatives |= builtin.uses_derivatives();
                    effects.has_memory_effects |= builtin.has_memory_effects();
                }
                _ => {}
            }
            self.for_each_store_target(expr, |target| {
                effects.written_globals.extend(self.find_root_variable(target).filter(is_global))
            });
        });
        sort_unique(&mut effects.callees);
        effects
    }

    /// Returns all functions in topological order, callees first, or `Err` with a function on a call cycle.
    pub fn sort_callees_first(&self) -> Result<Vec<FunctionId>, FunctionId> {
        let mut order = Vec::with_capacity(self.functions.len());
        let (mut entered, mut done) = (vec![false; self.functions.len()], vec![false; self.functions.len()]);
        // Uses an explicit stack, because the call depth is bounded only by the size of the shader.
        let mut stack: Vec<_> = (0..self.functions.len() as u32).rev().map(FunctionId).collect();
        while let Some(&function) = stack.last() {
            if std::mem::replace(&mut entered[function.index()], true) {
                stack.pop();
                if !std::mem::replace(&mut done[function.index()], true) {
                    order.push(function);
                }
                continue;
            }
            for &callee in self[function].effects.callees.iter().filter(|callee| !done[callee.index()]) {
                if entered[callee.index()] {
                    return Err(callee);
                }
                stack.push(callee);
            }
        }
        Ok(order)
    }

    /// Calls `visitor` on each variable that evaluating `expr` may write.
    pub fn for_each_written_var(&self, expr: ExprId, visitor: &mut impl FnMut(VarId)) {
        if !self[expr].has_any_trait(Traits::EFFECTS) {
            return;
        }
        self.for_each_store_target(expr, |target| self.find_root_variable(target).into_iter().for_each(&mut *visitor));
        if let ExprKind::Call(function, _) = self[expr].kind {
            self[function].effects.written_globals.iter().copied().for_each(&mut *visitor);
        }
        self.for_each_operand(self[expr].kind, |operand| self.for_each_written_var(operand, visitor));
    }

    /// Returns the variables that `stmt` declares or may assign, at any depth. A variable may be listed more than once.
    pub fn collect_written_vars(&self, stmt: &Stmt) -> Vec<VarId> {
        let mut written = Vec::new();
        stmt.visit(&mut |stmt| {
            written.extend(if let StmtKind::Declare(var, _) = stmt.kind { Some(var) } else { None });
            stmt.exprs().for_each(|expr| self.for_each_written_var(expr, &mut |var| written.push(var)));
        });
        written
    }

    /// Whether `expr`, or a function that it calls, accesses any of `vars`.
    pub fn accesses_any_var(&self, expr: ExprId, vars: &[VarId]) -> bool {
        !vars.is_empty()
            && self.any_subexpr(expr, &mut |inner| match self[inner].kind {
                ExprKind::Var(var) => vars.contains(&var),
                ExprKind::Call(function, _) => {
                    vars.iter().any(|var| self[function].effects.accessed_globals.binary_search(var).is_ok())
                }
                _ => false,
            })
    }

    /// Whether `expr` takes derivatives, which are undefined in a branch that only some pixels of a quad take.
    pub fn uses_derivatives(&self, expr: ExprId) -> bool {
        self.any_subexpr(expr, &mut |inner| match self[inner].kind {
            ExprKind::Builtin(builtin, _) => builtin.uses_derivatives(),
            ExprKind::Call(function, _) => self[function].effects.uses_derivatives,
            _ => false,
        })
    }

    /// Returns, for each variable index, whether the variable is written after its declaration.
    pub fn find_mutated_vars(&self) -> Vec<bool> {
        let mut mutated = vec![false; self.vars.len()];
        for function in self.collect_defined_functions() {
            self[function].body.visit(&mut |stmt| {
                stmt.exprs().for_each(|expr| self.for_each_written_var(expr, &mut |var| mutated[var.index()] = true));
            });
        }
        mutated
    }
}

fn sort_unique<T: Ord>(items: &mut Vec<T>) {
    // The stable sort merges the sorted runs of the callees in linear time.
    items.sort();
    items.dedup();
}
