//! Finds integer arithmetic that can exceed 2²⁴, where model 3's floats would round it, by running the shader on
//! intervals. An external input is assumed to be no larger than a render target's size.
//!
//! ```text
//! int hash = int(p.x);
//! for (int i = 0; i < 8; i++) hash = hash * 31 + i;                  an error
//! for (int i = 0; i < 8; i++) hash = (hash * 31 + i) % 1000;         exact
//! ```

use rustc_hash::FxHashSet;

use super::integers::MAX_EXACT_INTEGER;
use crate::backend::hlsl::Dialect;
use crate::backend::hlsl::hints::CountedLoop;
use crate::ir::analysis::intervals::{Environment, Interval, evaluate};
use crate::ir::analysis::trip_counts::TripCounts;
use crate::ir::*;
use crate::source::{SourceDiagnostic, Span};

const MAX_INPUT: f64 = 4095.0;
/// Enough for a factor of 2 to overflow. The growth in later iterations is extrapolated.
const MAX_SIMULATED_ITERATIONS: u32 = 26;
/// After this many expressions, each loop runs once. After twice as many, calls are no longer followed.
const EXPRESSION_BUDGET: u32 = 200_000;
const MAX_CALL_DEPTH: u32 = 16;

pub fn check_overflow(module: &Module, dialect: Dialect) -> Result<(), SourceDiagnostic> {
    let find_maximum = |id| module.interface.list_predeclared_members().find(|it| it.var == id)?.typical_maximum;
    let get_initial_value = |(id, var): (VarId, &Var)| match var.storage {
        Storage::Uniform if let Some(maximum) = find_maximum(id) => Interval::new(0.0, maximum.into()),
        Storage::Global if var.init.is_none() => Interval::constant(0.0),
        _ => Interval::UNKNOWN,
    };
    let mut interpreter = Interpreter {
        module,
        trip_counts: TripCounts::analyze(module),
        values: (0..).map(VarId).zip(&module.vars).map(get_initial_value).collect(),
        journal: Vec::new(),
        result: None,
        expression_count: 0,
        call_depth: 0,
        overflow: None,
    };
    for (index, var) in module.vars.iter().enumerate() {
        if let (Storage::Global, Some(init)) = (var.storage, var.init) {
            interpreter.values[index] = evaluate(module, init, &mut interpreter);
        }
    }
    if module.interface.frag_coord.is_some() {
        module[module.entry]
            .params
            .iter()
            .for_each(|&position| interpreter.set(position, Interval::new(0.0, MAX_INPUT)));
    }
    interpreter.run_block(&module[module.entry].body);
    let construct =
        "an integer that may exceed 16,777,216: it represents integers as floats, which have 24 bits of precision";
    interpreter.overflow.map_or(Ok(()), |span| Err(dialect.unsupported_error(span, construct)))
}

struct Interpreter<'m> {
    module: &'m Module,
    trip_counts: TripCounts,
    values: Vec<Interval>,
    /// Each store, with the value that it replaced.
    journal: Vec<(VarId, Interval)>,
    /// The return value of the function being interpreted.
    result: Option<Interval>,
    expression_count: u32,
    call_depth: u32,
    overflow: Option<Span>,
}

impl Environment for Interpreter<'_> {
    fn load(&mut self, var: VarId) -> Interval {
        self.values[var.index()]
    }

    fn store(&mut self, target: ExprId, value: Interval) {
        let Some(var) = self.module.find_root_variable(target) else { return };
        let is_whole = self.module[target].kind == ExprKind::Var(var);
        self.set(var, if is_whole { value } else { value.union(self.values[var.index()]) });
    }

    fn call(&mut self, call: ExprId, arguments: &[Interval]) -> Interval {
        let module = self.module;
        let ExprKind::Call(callee, args) = module[call].kind else { return Interval::UNKNOWN };
        if self.call_depth == MAX_CALL_DEPTH || self.expression_count > 2 * EXPRESSION_BUDGET {
            return Interval::UNKNOWN;
        }
        let Function { params, body, .. } = &module[callee];
        params.iter().zip(arguments).for_each(|(&param, &value)| self.set(param, value));
        let caller_result = self.result.take();
        self.call_depth += 1;
        self.run_block(body);
        self.call_depth -= 1;
        for (&param, &arg) in
            params.iter().zip(&module[args]).filter(|(it, _)| module.get_direction(**it) != Direction::In)
        {
            self.store(arg, self.values[param.index()]);
        }
        std::mem::replace(&mut self.result, caller_result).unwrap_or(Interval::UNKNOWN)
    }

    fn adjust(&mut self, expr: ExprId, value: Interval) -> Interval {
        self.expression_count += 1;
        let Expr { kind, ty, span, .. } = self.module[expr];
        if !ty.is_integer() {
            return value;
        }
        // One interval covers all members of a struct, so it may be that of a float.
        let is_member = matches!(kind, ExprKind::Field(..));
        let Interval { low, high, .. } =
            if is_member && value.magnitude() > MAX_EXACT_INTEGER as f64 { Interval::UNKNOWN } else { value };
        let min_input = if ty.scalar() == Some(Scalar::Uint) { 0.0 } else { -MAX_INPUT };
        let bounded = Interval::new(
            if low.is_finite() { low } else { min_input.min(high) },
            if high.is_finite() { high } else { MAX_INPUT.max(low) },
        );
        self.check_magnitude(bounded, span);
        bounded
    }
}

impl Interpreter<'_> {
    fn check_magnitude(&mut self, value: Interval, span: Span) {
        if value.magnitude() > MAX_EXACT_INTEGER as f64 && !span.is_none() {
            self.overflow.get_or_insert(span);
        }
    }

    fn set(&mut self, var: VarId, value: Interval) {
        self.journal.push((var, std::mem::replace(&mut self.values[var.index()], value)));
    }

    /// Calls `run`, then joins each written variable with its previous value. Returns the journal index of those values.
    fn run_conditionally(&mut self, run: impl FnOnce(&mut Self)) -> usize {
        let start = self.journal.len();
        run(self);
        let mut seen = FxHashSet::default();
        for (var, previous) in self.journal.split_off(start).into_iter().filter(|(var, _)| seen.insert(*var)) {
            self.values[var.index()] = self.values[var.index()].union(previous);
            self.journal.push((var, previous));
        }
        start
    }

    fn run_block(&mut self, block: &Block) {
        let module = self.module;
        for (index, stmt) in block.stmts.iter().enumerate() {
            match &stmt.kind {
                _ if self.overflow.is_some() => return,
                &StmtKind::Declare(var, value) => {
                    let value = value.map_or(Interval::constant(0.0), |value| evaluate(module, value, self));
                    self.set(var, value);
                }
                &StmtKind::Return(Some(value)) => {
                    let value = evaluate(module, value, self);
                    self.result = Some(self.result.map_or(value, |other| other.union(value)));
                }
                StmtKind::Loop(loop_node) => self.run_loop(&block.stmts[..index], loop_node, stmt.span),
                StmtKind::Block(inner) => self.run_block(inner),
                _ => {
                    stmt.exprs().for_each(|expr| _ = evaluate(module, expr, self));
                    stmt.blocks().into_iter().for_each(|inner| _ = self.run_conditionally(|it| it.run_block(inner)));
                }
            }
        }
    }

    fn run_loop(&mut self, preceding: &[Stmt], loop_node: &Loop, span: Span) {
        let module = self.module;
        self.run_block(&loop_node.init);
        let bound =
            (self.expression_count < EXPRESSION_BUDGET).then(|| self.trip_counts.find(module, preceding, loop_node));
        let count = bound.flatten().map(|count| f64::from(count.max_iterations));
        self.expression_count += count.unwrap_or(64.0) as u32;
        let count = count.or_else(|| {
            CountedLoop::analyze(module, loop_node)
                .filter(|_| !loop_node.body.contains_break())
                .map(|it| it.iteration_count)
        });
        let simulated_count =
            count.map_or(MAX_SIMULATED_ITERATIONS, |count| MAX_SIMULATED_ITERATIONS.min(count as u32));
        let mut counter = None;
        for iteration in 1..=simulated_count {
            let start = self.run_conditionally(|interpreter| {
                counter = loop_node.condition.and_then(|condition| interpreter.assume_condition(condition));
                interpreter.run_block(&loop_node.body);
                interpreter.run_block(&loop_node.update);
                loop_node.repeat_if.into_iter().for_each(|test| _ = evaluate(module, test, interpreter));
            });
            let changes = Vec::from_iter(self.journal[start..].iter().copied().filter(|&(var, previous)| {
                module[var].ty.is_integer() && Some(var) != counter && self.values[var.index()] != previous
            }));
            if iteration > 1 && changes.is_empty() || self.expression_count > EXPRESSION_BUDGET {
                return;
            }
            let remaining_count =
                count.filter(|_| iteration == simulated_count).map_or(0.0, |it| it - f64::from(iteration));
            for (var, previous) in
                changes.into_iter().filter(|(_, it)| remaining_count > 0.0 && it.magnitude().is_finite())
            {
                let Interval { low, high, .. } = self.values[var.index()];
                let extrapolate = |last: f64, previous: f64| last + (last - previous) * remaining_count;
                let value = Interval::new(extrapolate(low, previous.low), extrapolate(high, previous.high));
                self.check_magnitude(value, span);
                self.set(var, value);
            }
        }
    }

    /// Given `counter < limit`, the counter may be anywhere up to the limit. Returns the counter.
    fn assume_condition(&mut self, mut condition: ExprId) -> Option<VarId> {
        let module = self.module;
        evaluate(module, condition, self);
        while let ExprKind::Binary(BinaryOp::And, first, _) = module[condition].kind {
            condition = first;
        }
        let ExprKind::Binary(op, left, limit) = module[condition].kind else { return None };
        let ExprKind::Var(counter) = module[left].kind else { return None };
        if module[limit].has_any_trait(Traits::EFFECTS) {
            return None;
        }
        let (value, limit) = (self.values[counter.index()], evaluate(module, limit, self));
        let value = match op {
            BinaryOp::Lt | BinaryOp::Le => Interval::new(value.low.min(limit.high), limit.high),
            BinaryOp::Gt | BinaryOp::Ge => Interval::new(limit.low, value.high.max(limit.low)),
            _ => return None,
        };
        self.set(counter, value);
        Some(counter)
    }
}
