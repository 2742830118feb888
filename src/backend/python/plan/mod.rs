//! Plans how each branch, loop and jump of a function is emitted, and which variables each region transfers.
//!
//! Divergent control flow becomes a runtime region. A backward liveness analysis ensures that a region narrows only
//! the variables read inside it, and gathers only those read after it.

mod uses;

use super::PythonFlavour;
use super::cost::{CHEAP_COST_LIMIT, CostBudget, is_cheap};
use super::size_limits::region_budget_error;
use super::varying::Varying;
use crate::ir::analysis::counted_loops::CountedLoop;
use crate::ir::*;
use crate::source::{SourceDiagnostic, Span};
use uses::{VarSet, VarTable};

/// The variables that cross the boundary of a divergent branch, loop or call.
#[derive(Default)]
pub struct Region {
    /// Collected from each pixel when it exits the region.
    pub results: Vec<VarId>,
    /// Restored on exit to the values that they had on entry.
    pub restored: Vec<VarId>,
    /// Narrowed to the active pixels on entry. For Numba, the loop-carried variables.
    pub carried: Vec<VarId>,
}

pub struct BranchArm<'m> {
    pub condition: Option<ExprId>,
    pub block: &'m Block,
    pub steps: Vec<Step<'m>>,
    pub region: Option<Region>,
}

pub struct LoopPlan<'m> {
    pub source: &'m Loop,
    pub counted: Option<CountedLoop>,
    pub init: Vec<Step<'m>>,
    pub steps: Vec<Step<'m>>,
    pub region: Option<Region>,
}

pub enum Step<'m> {
    /// A declaration, store, call or uniform jump.
    Statement(&'m Stmt),
    /// An `if` with its `else if`s and `else`.
    IfChain(Vec<BranchArm<'m>>, Span),
    Loop(LoopPlan<'m>, Span),
    /// A `break` or `return` for the pixels that satisfy `condition`.
    Exit {
        jump: &'m Stmt,
        condition: Option<ExprId>,
        results: Vec<VarId>,
        span: Span,
    },
    /// Drops the pixels that have returned.
    Narrow(Vec<VarId>),
}

pub struct FunctionPlan<'m> {
    pub steps: Vec<Step<'m>>,
    /// Set if the function has a divergent return. The region's results are the globals that the function writes.
    pub call: Option<Region>,
    /// The globals that the function assigns in Python.
    pub globals: Vec<VarId>,
    /// The `out` parameters whose initial value is read, even if only to merge it with a store in a branch.
    pub zeroed: Vec<VarId>,
}

struct LoopContext {
    /// The variables that are live after a `break` and after a `continue`.
    live_at_exit: VarSet,
    live_at_header: VarSet,
    /// If the loop is a region, the region depth of its body.
    depth: Option<usize>,
}

struct Planner<'m> {
    module: &'m Module,
    varying: &'m Varying,
    uses: VarTable<'m>,
    varies: VarSet,
    is_kernel: bool,
    live_at_return: VarSet,
    /// All variables that regions assign.
    assigned: VarSet,
    loops: Vec<LoopContext>,
    /// The number of enclosing regions, excluding the call region.
    depth: usize,
    /// Only the live-in set of a loop body is being computed, so nested loops are traversed once.
    is_liveness_only: bool,
    return_count: usize,
    /// The number of variables that regions may still list, or `None` once exceeded, which stops planning.
    budget: Option<usize>,
}

/// Plans function `id`, and subtracts from `budget` the number of variables that its regions list.
pub fn plan_function<'m>(
    module: &'m Module,
    varying: &'m Varying,
    id: FunctionId,
    flavour: PythonFlavour,
    budget: &mut usize,
) -> Result<FunctionPlan<'m>, SourceDiagnostic> {
    let (function, is_kernel) = (&module[id], flavour == PythonFlavour::Numba);
    let uses = VarTable::new(module, function);
    let varies = uses.collect_matching(|var| varying.is_var_varying(var) && !module[var].ty.is_handle());
    let globals = uses.collect_matching(|var| module[var].storage == Storage::Global);
    let written = uses.collect_matching(|var| function.effects.written_globals.binary_search(&var).is_ok());
    let outputs = uses.collect_matching(|var| module.get_direction(var) != Direction::In);
    let at_return = outputs.union(if varying.has_divergent_return(id) { &written } else { &globals });
    let mut planner = Planner {
        module,
        varying,
        assigned: uses.create_empty_set(),
        uses,
        varies,
        is_kernel,
        live_at_return: at_return.clone(),
        loops: Vec::new(),
        depth: 0,
        is_liveness_only: false,
        return_count: 0,
        budget: Some(*budget),
    };
    let mut live = at_return;
    let steps = planner.plan_body(&function.body, &mut live);
    *budget =
        planner.budget.ok_or_else(|| region_budget_error(Span { end: function.body.span.start, ..function.span }))?;
    let Planner { uses, mut assigned, .. } = planner;
    let call = varying.has_divergent_return(id).then(|| {
        let kept = assigned.intersection(&globals).difference(&written);
        assigned.union_with(&written);
        Region { results: uses.list_vars(&written), restored: uses.list_vars(&kept), carried: Vec::new() }
    });
    module.visit_block(&function.body, &mut |expr| {
        module.for_each_store_target(expr, |target| {
            if let ExprKind::Var(var) = module[target].kind {
                uses.set_member(&mut assigned, var, true);
            }
        });
    });
    let zeroed = uses.list_vars(&live).into_iter().filter(|&var| module.get_direction(var) == Direction::Out).collect();
    Ok(FunctionPlan { steps, call, zeroed, globals: uses.list_vars(&assigned.intersection(&globals)) })
}

/// Steps are collected in reverse order, and reversed at the end of each block.
impl<'m> Planner<'m> {
    fn plan_body(&mut self, body: &'m Block, live: &mut VarSet) -> Vec<Step<'m>> {
        let (mut steps, mut remaining_budget) = (Vec::new(), CostBudget(2 * CHEAP_COST_LIMIT));
        for stmt in body.stmts.iter().rev() {
            if self.budget.is_none() {
                break;
            }
            let (returns, index, live_after) = (self.return_count, steps.len(), live.intersection(&self.varies));
            self.plan_statement(stmt, live, &mut steps);
            if self.return_count > returns && remaining_budget.0 < 0 && !self.is_kernel {
                let narrowed = self.list_assigned_variables(&live_after);
                steps.splice(index..index, (!narrowed.is_empty()).then_some(Step::Narrow(narrowed)));
                remaining_budget = CostBudget(2 * CHEAP_COST_LIMIT);
            } else {
                remaining_budget.try_charge_stmt(self.module, stmt);
            }
        }
        steps.reverse();
        steps
    }

    fn list_assigned_variables(&mut self, vars: &VarSet) -> Vec<VarId> {
        self.assigned.union_with(vars);
        self.list_variables(vars)
    }

    fn spend_budget(&mut self, amount: usize) {
        self.budget = self.budget.and_then(|budget| budget.checked_sub(amount));
    }

    fn list_variables(&mut self, vars: &VarSet) -> Vec<VarId> {
        let vars = if self.is_liveness_only { Vec::new() } else { self.uses.list_vars(vars) };
        self.spend_budget(vars.len());
        vars
    }

    fn plan_blocks(&mut self, blocks: &[&'m Block], live: &mut VarSet) -> Vec<Step<'m>> {
        let mut steps = Vec::new();
        blocks.iter().flat_map(|block| &block.stmts).rev().for_each(|stmt| self.plan_statement(stmt, live, &mut steps));
        steps.reverse();
        steps
    }

    fn plan_statement(&mut self, stmt: &'m Stmt, live: &mut VarSet, steps: &mut Vec<Step<'m>>) {
        // Set operations are linear in the function's variable count, whether or not the variables are listed.
        self.spend_budget(self.uses.count_variables() / 4096);
        match &stmt.kind {
            _ if self.budget.is_none() => return,
            StmtKind::Block(block) => {
                return block.stmts.iter().rev().for_each(|inner| self.plan_statement(inner, live, steps));
            }
            StmtKind::If(condition, then, otherwise) => {
                return steps.push(match &then.stmts[..] {
                    [jump]
                        if otherwise.is_empty()
                            && self.varying.is_expr_varying(*condition)
                            && self.is_cheap_exit(jump) =>
                    {
                        self.plan_exit(jump, Some(*condition), stmt.span, live)
                    }
                    _ => Step::IfChain(
                        self.plan_if_chain(stmt, self.varying.is_expr_varying(*condition), live),
                        stmt.span,
                    ),
                });
            }
            StmtKind::Loop(loop_stmt) => return steps.push(Step::Loop(self.plan_loop(loop_stmt, live), stmt.span)),
            StmtKind::Declare(var, None) if !self.uses.contains(live, *var) => return,
            StmtKind::Declare(var, _) => self.uses.set_member(live, *var, false),
            StmtKind::Break | StmtKind::Continue => {
                let Some(enclosing_loop) = self.loops.last() else { return };
                if enclosing_loop.depth.is_some_and(|depth| depth < self.depth || self.is_kernel) {
                    return steps.push(self.plan_exit(stmt, None, stmt.span, live));
                }
                *live = if matches!(stmt.kind, StmtKind::Break) {
                    enclosing_loop.live_at_exit.clone()
                } else {
                    enclosing_loop.live_at_header.clone()
                };
            }
            StmtKind::Return(_) if self.depth > 0 => return steps.push(self.plan_exit(stmt, None, stmt.span, live)),
            StmtKind::Return(_) => *live = self.live_at_return.clone(),
            StmtKind::Expr(_) | StmtKind::Switch(..) | StmtKind::Discard => {}
        }
        stmt.exprs().for_each(|expr| self.uses.update_liveness(live, expr));
        steps.push(Step::Statement(stmt));
    }

    fn is_cheap_exit(&self, stmt: &Stmt) -> bool {
        match stmt.kind {
            StmtKind::Return(value) => value.is_none_or(|value| is_cheap(self.module, value)),
            _ => matches!(stmt.kind, StmtKind::Break),
        }
    }

    /// Plans a divergent jump. Execution continues after it, even with no active pixels, so live variables stay live.
    fn plan_exit(&mut self, jump: &'m Stmt, condition: Option<ExprId>, span: Span, live: &mut VarSet) -> Step<'m> {
        let results = match (&jump.kind, self.loops.last()) {
            (StmtKind::Break, Some(enclosing_loop)) => enclosing_loop.live_at_exit.clone(),
            _ => self.live_at_return.clone(),
        };
        live.union_with(&results);
        let results = self.list_variables(&results);
        self.return_count += usize::from(matches!(jump.kind, StmtKind::Return(_)));
        jump.exprs().chain(condition).for_each(|expr| self.uses.update_liveness(live, expr));
        Step::Exit { jump, condition, results, span }
    }

    fn plan_if_chain(&mut self, first: &'m Stmt, is_varying: bool, live: &mut VarSet) -> Vec<BranchArm<'m>> {
        let (mut sources, mut next) = (Vec::new(), Some(first));
        while let Some(Stmt { kind: StmtKind::If(condition, then, otherwise), .. }) = next.take() {
            sources.push((Some(*condition), then));
            // Later conditions of a divergent chain are evaluated for all pixels, so an expensive one is nested
            // instead, unless the depth approaches Python's nesting limit.
            let can_share = |test| {
                is_cheap(self.module, test) || (self.depth > 8 && !self.module[test].has_any_trait(Traits::EFFECTS))
            };
            let continues = |test| if is_varying { can_share(test) } else { !self.varying.is_expr_varying(test) };
            match &otherwise.stmts[..] {
                [inner @ Stmt { kind: StmtKind::If(test, ..), .. }] if continues(*test) => next = Some(inner),
                [] => {}
                _ => sources.push((None, otherwise)),
            }
        }
        let live_after = live.clone();
        let mut arms = Vec::with_capacity(sources.len());
        for (condition, block) in sources.into_iter().rev() {
            let (steps, region) = if is_varying {
                let (steps, region) = self.plan_divergent_arm(block, live);
                (steps, Some(region))
            } else {
                let mut live_inside = live_after.clone();
                let steps = self.plan_blocks(&[block], &mut live_inside);
                *live = if condition.is_some() { live.union(&live_inside) } else { live_inside };
                (steps, None)
            };
            condition.into_iter().for_each(|condition| self.uses.update_liveness(live, condition));
            arms.push(BranchArm { condition, block, steps, region });
        }
        arms.reverse();
        arms
    }

    /// Plans one arm of a divergent chain. The arms run sequentially, each on its own subset of the pixels.
    fn plan_divergent_arm(&mut self, block: &'m Block, live: &mut VarSet) -> (Vec<Step<'m>>, Region) {
        let written = self.uses.collect_written(&[block], None).intersection(&self.varies);
        let results = if block.always_terminates() { self.uses.create_empty_set() } else { written.intersection(live) };
        let mut live_inside = results.clone();
        self.depth += 1;
        let steps = self.plan_blocks(&[block], &mut live_inside);
        self.depth -= 1;
        let carried =
            if self.is_kernel { self.uses.create_empty_set() } else { live_inside.intersection(&self.varies) };
        let kept = carried.union(&written).intersection(live).difference(&results);
        live.union_with(&live_inside);
        (
            steps,
            Region {
                results: self.list_assigned_variables(&results),
                restored: self.list_assigned_variables(&kept),
                carried: self.list_assigned_variables(&carried),
            },
        )
    }

    fn plan_loop(&mut self, source: &'m Loop, live: &mut VarSet) -> LoopPlan<'m> {
        let (is_region, counted) = self.varying.get_loop_info(source);
        let counted = counted.filter(|counted| {
            self.is_kernel
                || !source.condition.is_some_and(|it| self.varying.is_expr_varying(it))
                    && !self.varying.is_var_varying(counted.counter)
        });
        let iteration_blocks = [&source.body, &source.update];
        let iteration_blocks = &iteration_blocks[..if counted.is_some() { 1 } else { 2 }];
        let written = self.uses.collect_written(iteration_blocks, source.condition).intersection(&self.varies);
        let at_exit = if is_region { written.intersection(live) } else { live.clone() };
        let mut at_head = at_exit.clone();
        self.depth += usize::from(is_region);
        let depth = is_region.then_some(self.depth);
        self.loops.push(LoopContext { live_at_exit: at_exit.clone(), live_at_header: at_exit.clone(), depth });

        let was_liveness_only = std::mem::replace(&mut self.is_liveness_only, true);
        self.plan_blocks(iteration_blocks, &mut at_head);
        self.is_liveness_only = was_liveness_only;
        at_head.union_with(&at_exit);
        match counted {
            Some(counted) => self.uses.set_member(&mut at_head, counted.counter, false),
            None => {
                source.condition.into_iter().for_each(|condition| self.uses.update_liveness(&mut at_head, condition))
            }
        }
        self.loops.pop();
        self.loops.push(LoopContext { live_at_exit: at_exit.clone(), live_at_header: at_head.clone(), depth });
        let steps =
            if was_liveness_only { Vec::new() } else { self.plan_blocks(iteration_blocks, &mut at_head.clone()) };
        self.loops.pop();
        self.depth -= usize::from(is_region);

        let region = is_region.then(|| {
            let carried = at_head.intersection(if self.is_kernel { &written } else { &self.varies });
            let others = carried.difference(&at_exit);
            let (results, kept) =
                (self.list_assigned_variables(&at_exit), self.list_assigned_variables(&others.intersection(live)));
            let carried = results.iter().copied().chain(self.list_assigned_variables(&others)).collect();
            Region { results, restored: kept, carried }
        });
        live.union_with(&at_head);
        let bounds = counted.iter().flat_map(|counted| counted.start.into_iter().chain([counted.stop]));
        bounds.for_each(|bound| self.uses.update_liveness(live, bound));
        let mut init = Vec::new();
        for stmt in source.init.stmts.iter().rev() {
            if !matches!((&stmt.kind, counted), (StmtKind::Declare(var, _), Some(counted)) if *var == counted.counter) {
                self.plan_statement(stmt, live, &mut init);
            }
        }
        init.reverse();
        LoopPlan { source, counted, init, steps, region }
    }
}
