//! Bounds the iterations of a loop by running its exit tests, and the statements that feed them, on intervals.
//!
//! ```text
//! for (float i = 0.; i++ < 9.;)            at most 9
//! for (int i = 1; i < count; i *= 2)       at most 4, if every call passes a `count` of at most 16
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::intervals::{Environment, Interval, evaluate};
use crate::ir::*;

/// FXC's limit for unrolling.
const MAX_ITERATIONS: u32 = 1024;
/// How many statements before a loop may set its counter.
const MAX_LOOKBEHIND: usize = 32;

#[derive(Clone, Copy)]
pub struct TripCount {
    pub max_iterations: u32,
    /// The bound follows from constants, so FXC can unroll the loop.
    pub is_constant: bool,
}

/// The interval of each variable that is never assigned after its declaration or call.
pub struct TripCounts {
    immutable_values: Vec<Interval>,
}

impl Environment for &TripCounts {
    fn load(&mut self, var: VarId) -> Interval {
        self.immutable_values.get(var.index()).copied().unwrap_or(Interval::UNKNOWN)
    }
}

impl TripCounts {
    pub fn analyze(module: &Module) -> Self {
        let is_mutated = module.find_mutated_vars();
        let mut analysis = Self { immutable_values: vec![Interval::UNKNOWN; module.vars.len()] };
        let define = |analysis: &mut Self, var: VarId, value: Interval| {
            if !is_mutated[var.index()] {
                analysis.immutable_values[var.index()] = value;
            }
        };
        for member in module.interface.list_predeclared_members() {
            // An upper bound, such as that of a frame counter, is too loose to use as a trip count.
            if let Some((minimum, _)) = member.bounds {
                define(&mut analysis, member.var, Interval::new(minimum.into(), f64::INFINITY));
            }
        }
        for (var, declaration) in (0..).map(VarId).zip(&module.vars) {
            if let Var { storage: Storage::Global, init: Some(init), .. } = *declaration {
                let value = analysis.evaluate(module, init);
                define(&mut analysis, var, value);
            }
        }
        let mut arguments = FxHashMap::<VarId, Interval>::default();
        for function in module.sort_callees_first().unwrap_or_default().into_iter().rev() {
            for &param in &module[function].params {
                define(&mut analysis, param, arguments.remove(&param).unwrap_or(Interval::UNKNOWN));
            }
            module[function].body.visit(&mut |stmt| {
                if let StmtKind::Declare(var, value) = stmt.kind {
                    let value = value.map_or(Interval::constant(0.0), |value| analysis.evaluate(module, value));
                    define(&mut analysis, var, value);
                }
            });
            module.visit_block(&module[function].body, &mut |expr| {
                let ExprKind::Call(callee, args) = module[expr].kind else { return };
                for (&param, &arg) in module[callee].params.iter().zip(&module[args]) {
                    let value = if module[arg].has_any_trait(Traits::CALLS) {
                        Interval::UNKNOWN
                    } else {
                        analysis.evaluate(module, arg)
                    };
                    arguments.entry(param).and_modify(|known| *known = known.union(value)).or_insert(value);
                }
            });
        }
        analysis
    }

    /// Returns an interval for `expr` that holds at any point in the program.
    pub fn evaluate(&self, module: &Module, expr: ExprId) -> Interval {
        evaluate(module, expr, &mut &*self)
    }

    /// `preceding` holds the statements before the loop in its block. `None` if there may be over 1,024 iterations.
    pub fn find(&self, module: &Module, preceding: &[Stmt], loop_node: &Loop) -> Option<TripCount> {
        let mut simulation =
            Simulation { module, analysis: self, values: FxHashMap::default(), untracked: FxHashSet::default() };
        let lookbehind = &preceding[preceding.len().saturating_sub(MAX_LOOKBEHIND)..];
        lookbehind.iter().chain(&loop_node.init.stmts).for_each(|stmt| simulation.execute(stmt));

        let mut steps = simulation.collect_steps(loop_node);
        for iteration in 0..=MAX_ITERATIONS {
            for &step in &steps {
                match step {
                    Step::Execute(stmt) => simulation.execute(stmt),
                    Step::Exit { test, exits_if, is_header } => {
                        let value = evaluate(module, test, &mut simulation);
                        if if exits_if { value.is_true() } else { value.is_false() } {
                            let max_iterations = iteration + u32::from(!is_header);
                            return Some(TripCount { max_iterations, is_constant: value.is_constant });
                        }
                    }
                }
            }
            if iteration.is_power_of_two() {
                steps.retain(|step| simulation.is_informative(*step));
                steps.iter().find(|step| matches!(step, Step::Exit { .. }))?;
            }
        }
        None
    }
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Execute(&'a Stmt),
    Exit { test: ExprId, exits_if: bool, is_header: bool },
}

struct Simulation<'a> {
    module: &'a Module,
    analysis: &'a TripCounts,
    /// The current intervals of scalar variables.
    values: FxHashMap<VarId, Interval>,
    /// Written by statements that are not simulated.
    untracked: FxHashSet<VarId>,
}

impl Environment for Simulation<'_> {
    fn load(&mut self, var: VarId) -> Interval {
        let simulated = self.values.get(&var).filter(|_| !self.untracked.contains(&var));
        simulated.copied().unwrap_or_else(|| Environment::load(&mut self.analysis, var))
    }

    fn store(&mut self, target: ExprId, value: Interval) {
        if let ExprKind::Var(var) = self.module[target].kind {
            self.assign(var, value);
        }
    }

    fn call(&mut self, call: ExprId, _: &[Interval]) -> Interval {
        self.module.for_each_written_var(call, &mut |var| _ = self.values.remove(&var));
        Interval::UNKNOWN
    }
}

impl Simulation<'_> {
    fn assign(&mut self, var: VarId, value: Interval) {
        let ty = self.module[var].ty;
        let wraps = ty == Type::UINT && value.low < 0.0;
        match ty.is_scalar() && !wraps && value != Interval::UNKNOWN {
            true => _ = self.values.insert(var, value),
            false => _ = self.values.remove(&var),
        }
    }

    fn execute(&mut self, stmt: &Stmt) {
        match stmt.kind {
            StmtKind::Declare(var, value) => {
                let value = value.map_or(Interval::constant(0.0), |value| evaluate(self.module, value, self));
                self.assign(var, value);
            }
            StmtKind::Expr(expr) => _ = evaluate(self.module, expr, self),
            _ => self.module.collect_written_vars(stmt).iter().for_each(|var| _ = self.values.remove(var)),
        }
    }

    /// What every iteration runs, in order. Variables that only some iterations write become untracked.
    fn collect_steps<'a>(&mut self, loop_node: &'a Loop) -> Vec<Step<'a>> {
        let mut steps =
            Vec::from_iter(loop_node.condition.map(|test| Step::Exit { test, exits_if: false, is_header: true }));
        let mut may_be_skipped = false;
        for stmt in &loop_node.body.stmts {
            may_be_skipped |= matches!(stmt.kind, StmtKind::Continue)
                || !matches!(stmt.kind, StmtKind::Loop(_)) && stmt.blocks().into_iter().any(Block::contains_continue);
            match &stmt.kind {
                _ if may_be_skipped => self.untracked.extend(self.module.collect_written_vars(stmt)),
                StmtKind::If(test, then, otherwise) if then.always_terminates() => {
                    // The test's own side effects are simulated, and those of `then` end with the loop.
                    steps.push(Step::Exit { test: *test, exits_if: true, is_header: false });
                    self.untracked.extend(otherwise.stmts.iter().flat_map(|it| self.module.collect_written_vars(it)));
                }
                _ if stmt.has_blocks() => self.untracked.extend(self.module.collect_written_vars(stmt)),
                _ => steps.push(Step::Execute(stmt)),
            }
        }
        steps.extend(loop_node.update.stmts.iter().map(Step::Execute));
        steps.extend(loop_node.repeat_if.map(|test| Step::Exit { test, exits_if: false, is_header: false }));
        steps
    }

    /// Whether later iterations should run `step`. If not, the variables that it writes become untracked.
    fn is_informative(&mut self, step: Step) -> bool {
        let module = self.module;
        let is_tracked = |var: &VarId| self.values.contains_key(var) && !self.untracked.contains(var);
        match step {
            Step::Exit { test, .. } => module.any_subexpr(test, &mut |expr| match module[expr].kind {
                ExprKind::Var(var) => is_tracked(&var),
                _ => module[expr].has_any_trait(Traits::EFFECTS),
            }),
            Step::Execute(stmt) => {
                let written = module.collect_written_vars(stmt);
                let is_informative = written.iter().any(is_tracked);
                self.untracked.extend(written.into_iter().filter(|_| !is_informative));
                is_informative
            }
        }
    }
}
