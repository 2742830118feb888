//! FXC takes a derivative in a loop only if all pixels run the same iterations, or if it can unroll the loop.
//! Shader model 3 must always unroll. A texture sample with an implicit mipmap level takes derivatives too.
//!
//! For any other loop, the first of these that applies is used:
//!
//! 1. `hoisting` takes the derivatives before the loop.
//! 2. `predication` makes all pixels run the same iterations, if that is affordable.
//! 3. Under FXC the derivatives are zero. This remains only where the pixels diverge, so that GLSL defines no
//!    derivative, or where the texture has one level. A uniform loop in model 3 gets an error instead.

mod cloning;
mod hoisting;
mod macros;
mod predication;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Dialect, model3};
use crate::ir::analysis::trip_counts::{TripCount, TripCounts};
use crate::ir::analysis::uniformity::Uniformity;
use crate::ir::*;
use crate::source::SourceDiagnostic;
use hoisting::HoistedGradients;
pub use macros::{Macro, ZERO_DERIVATIVE_NOTE};

/// The most expression nodes that a predicated loop may evaluate for each pixel.
const MAX_PREDICATED_COST: u64 = 20_000;
/// The limit for a predicated loop that FXC must also unroll, which takes quadratic compile time.
const MAX_UNROLLED_COST: u64 = 2_000;
/// The iteration count used to estimate the cost of a loop whose limit is a uniform.
const ASSUMED_ITERATIONS: u32 = 32;

/// The results of legalization that the printer needs.
#[derive(Default)]
pub struct Gradients {
    /// The texture samples and derivatives whose gradients are zero under FXC.
    pub zeroed_operations: FxHashSet<ExprId>,
    /// The conditions of the loops that FXC unrolls only with an explicit `[unroll]`.
    pub unrolled_loops: FxHashSet<ExprId>,
}

#[derive(Clone, Copy, Default)]
struct Context {
    /// Only some pixels of a quad may reach this point.
    is_varying: bool,
    is_in_loop_or_switch: bool,
    /// In a large loop that FXC must unroll if it takes a derivative, because control is varying.
    is_costly: bool,
}

/// The calls of one function that have been seen so far.
#[derive(Default)]
struct Callers {
    /// The calls at which derivatives are available.
    calls: Vec<(ExprId, Context)>,
    zeroed_calls: Vec<ExprId>,
}

struct Legalizer<'a> {
    dialect: Dialect<'a>,
    uniformity: Uniformity,
    trip_counts: TripCounts,
    /// The functions whose result may depend on a derivative.
    dependent_functions: FxHashSet<FunctionId>,
    function_costs: FxHashMap<FunctionId, u64>,
    callers: FxHashMap<FunctionId, Callers>,
    /// The result type of the function being rewritten.
    result_type: Type,
    /// The condition of each loop that needs an explicit `[unroll]`, with its operations.
    nested_varying_loops: Vec<(ExprId, Vec<ExprId>)>,
    gradients: Gradients,
}

pub fn legalize(module: &mut Module, dialect: Dialect) -> Result<Gradients, SourceDiagnostic> {
    let mut has_loop = false;
    for function in module.functions.iter().filter(|function| function.effects.uses_derivatives) {
        function.body.visit(&mut |stmt| {
            has_loop = has_loop || matches!(stmt.kind, StmtKind::Loop(_)) && !find_operations(module, stmt).is_empty();
        });
    }
    if dialect.is_model_6() || !has_loop {
        return Ok(Gradients::default());
    }
    let mut legalizer = Legalizer {
        dialect,
        uniformity: super::uniformity::analyze_uniformity(module),
        trip_counts: TripCounts::analyze(module),
        dependent_functions: FxHashSet::default(),
        function_costs: FxHashMap::default(),
        callers: FxHashMap::default(),
        result_type: Type::Void,
        nested_varying_loops: Vec::new(),
        gradients: Gradients::default(),
    };
    let callees_first = module.sort_callees_first().unwrap_or_default();
    callees_first.iter().for_each(|&function| legalizer.summarize_function(module, function));
    for &function in callees_first.iter().rev() {
        legalizer.legalize_function(module, function)?;
    }
    legalizer.mark_unrolled_loops(module, &callees_first);
    module.clear_unused_exprs();
    Ok(legalizer.gradients)
}

/// Whether `expr` is a texture sample or derivative that reads neighboring pixels, or calls a function that has one.
fn takes_derivative(module: &Module, expr: ExprId) -> bool {
    match module[expr].kind {
        ExprKind::Builtin(builtin, _) => builtin.uses_derivatives(),
        ExprKind::Call(callee, _) => module[callee].effects.uses_derivatives,
        _ => false,
    }
}

/// Returns the expressions in `stmt` that take derivatives, in post-order.
fn find_operations(module: &Module, stmt: &Stmt) -> Vec<ExprId> {
    let mut operations = Vec::new();
    module.visit_stmt(stmt, &mut |expr| operations.extend(takes_derivative(module, expr).then_some(expr)));
    operations
}

impl Legalizer<'_> {
    fn summarize_function(&mut self, module: &Module, function: FunctionId) {
        let mut is_dependent = false;
        module
            .visit_block(&module[function].body, &mut |expr| is_dependent |= self.depends_on_derivative(module, expr));
        self.dependent_functions.extend(is_dependent.then_some(function));
        self.function_costs.insert(function, self.estimate_cost(module, &module[function].body));
    }

    /// Whether a zero derivative could change the result of `expr` itself.
    fn depends_on_derivative(&self, module: &Module, expr: ExprId) -> bool {
        match module[expr].kind {
            ExprKind::Call(callee, _) => self.dependent_functions.contains(&callee),
            ExprKind::Builtin(builtin, _) if builtin.is_derivative() => true,
            ExprKind::Builtin(builtin, args) if builtin.uses_derivatives() => {
                let (interface, texture) = (&module.interface, module.find_root_variable(module[args][0]));
                let has_mipmaps = |it: &Resource| matches!(module[it.var].ty, Type::Texture(_)) && !it.is_single_level;
                match texture.and_then(|var| interface.find_resource(var)) {
                    Some(resource) => has_mipmaps(resource),
                    // A parameter may receive any texture.
                    None => interface.resources.iter().any(has_mipmaps),
                }
            }
            _ => false,
        }
    }

    /// The number of expression nodes that a pixel may evaluate in `block`.
    fn estimate_cost(&self, module: &Module, block: &Block) -> u64 {
        let mut total = 0u64;
        for (index, stmt) in block.stmts.iter().enumerate() {
            let mut cost = 0u64;
            for root in stmt.exprs() {
                module.visit_expr(root, &mut |expr| {
                    let callee = if let ExprKind::Call(callee, _) = module[expr].kind { Some(callee) } else { None };
                    cost = cost.saturating_add(*callee.and_then(|it| self.function_costs.get(&it)).unwrap_or(&1));
                });
            }
            cost = stmt.blocks().into_iter().fold(cost, |sum, it| sum.saturating_add(self.estimate_cost(module, it)));
            if let StmtKind::Loop(loop_node) = &stmt.kind {
                let count = self.trip_counts.find(module, &block.stmts[..index], loop_node);
                cost = cost.saturating_mul(count.map_or(ASSUMED_ITERATIONS, |count| count.max_iterations).into());
            }
            total = total.saturating_add(cost);
        }
        total
    }

    fn estimate_loop_cost(&self, module: &Module, loop_node: &Loop, iteration_count: u32) -> u64 {
        self.estimate_cost(module, &loop_node.body).saturating_mul(iteration_count.into())
    }

    /// Only a loop that still takes a derivative needs unrolling.
    fn mark_unrolled_loops(&mut self, module: &Module, callees_first: &[FunctionId]) {
        let is_live = |functions: &FxHashSet<FunctionId>, expr: ExprId| match module[expr].kind {
            ExprKind::Call(callee, _) => functions.contains(&callee),
            _ => takes_derivative(module, expr) && !self.gradients.zeroed_operations.contains(&expr),
        };
        let mut live_functions = FxHashSet::default();
        for &function in callees_first {
            let mut has_live_operation = false;
            module
                .visit_block(&module[function].body, &mut |expr| has_live_operation |= is_live(&live_functions, expr));
            live_functions.extend(has_live_operation.then_some(function));
        }
        let loops = self.nested_varying_loops.iter();
        let live_loops = loops.filter(|(_, operations)| operations.iter().any(|&it| is_live(&live_functions, it)));
        self.gradients.unrolled_loops = live_loops.map(|&(test, _)| test).collect();
    }

    /// All callers of `function` must have been legalized.
    fn legalize_function(&mut self, module: &mut Module, function: FunctionId) -> Result<(), SourceDiagnostic> {
        let Callers { mut calls, mut zeroed_calls } = self.callers.remove(&function).unwrap_or_default();
        let has_zeroed_calls = !zeroed_calls.is_empty();
        // Such a function is typically a raymarcher's scene, which is too large to unroll for undefined derivatives.
        zeroed_calls.extend(calls.extract_if(.., |(_, it)| has_zeroed_calls && it.is_costly).map(|(call, _)| call));
        let merge = |left: Context, right: Context| Context {
            is_varying: left.is_varying || right.is_varying,
            is_in_loop_or_switch: left.is_in_loop_or_switch || right.is_in_loop_or_switch,
            is_costly: left.is_costly && right.is_costly,
        };
        let entry_context = (function == module.entry).then(Context::default);
        let context = calls.into_iter().map(|(_, context)| context).reduce(merge).or(entry_context);
        let needs_both_versions = context.is_some() && self.dependent_functions.contains(&function);
        if has_zeroed_calls {
            let zeroed =
                if needs_both_versions { cloning::clone_function(module, function, "_in_loop") } else { function };
            for call in zeroed_calls {
                if let ExprKind::Call(callee, _) = &mut module[call].kind {
                    *callee = zeroed;
                }
            }
            module[zeroed].body.stmts.iter().try_for_each(|stmt| self.zero_operations(module, stmt))?;
        }
        let Some(context) = context.filter(|_| needs_both_versions || !has_zeroed_calls) else { return Ok(()) };
        self.result_type = module[function].result;
        let mut body = std::mem::take(&mut module[function].body);
        let result = self.legalize_block(module, &mut body, context);
        module[function].body = body;
        result
    }

    fn zero_operations(&mut self, module: &Module, stmt: &Stmt) -> Result<(), SourceDiagnostic> {
        for operation in find_operations(module, stmt) {
            match module[operation].kind {
                ExprKind::Call(callee, _) => self.callers.entry(callee).or_default().zeroed_calls.push(operation),
                ExprKind::Builtin(builtin, _) if builtin.is_derivative() && self.dialect.is_model_3() => {
                    return Err(self
                        .dialect
                        .unsupported_error(module[operation].span, "a derivative in a loop that FXC cannot unroll"));
                }
                _ => _ = self.gradients.zeroed_operations.insert(operation),
            }
        }
        Ok(())
    }

    fn record_calls(&mut self, module: &Module, stmt: &Stmt, context: Context) {
        for root in stmt.exprs() {
            module.visit_expr(root, &mut |expr| {
                if let ExprKind::Call(callee, _) = module[expr].kind {
                    self.callers.entry(callee).or_default().calls.push((expr, context));
                }
            });
        }
    }

    fn legalize_block(
        &mut self,
        module: &mut Module,
        block: &mut Block,
        mut context: Context,
    ) -> Result<(), SourceDiagnostic> {
        for mut stmt in std::mem::take(&mut block.stmts) {
            let diverges = !self.uniformity.find_jumps(module, &stmt, false).is_empty();
            if matches!(stmt.kind, StmtKind::Loop(_)) {
                self.legalize_loop(module, stmt, context, &mut block.stmts)?;
            } else {
                self.record_calls(module, &stmt, context);
                let inner = Context {
                    is_varying: context.is_varying || stmt.exprs().any(|it| self.uniformity.is_varying(module, it)),
                    is_in_loop_or_switch: context.is_in_loop_or_switch || matches!(stmt.kind, StmtKind::Switch(..)),
                    ..context
                };
                stmt.blocks_mut().into_iter().try_for_each(|nested| self.legalize_block(module, nested, inner))?;
                block.stmts.push(stmt);
            }
            context.is_varying |= diverges;
        }
        Ok(())
    }

    /// Whether FXC takes derivatives in a loop whose iterations all pixels run together.
    fn is_supported(&self, loop_node: &Loop, count: Option<TripCount>, context: Context) -> bool {
        if !context.is_varying && !self.dialect.is_model_3() {
            return true;
        }
        // FXC must unroll it.
        count.is_some_and(|TripCount { max_iterations, is_constant }| {
            is_constant
                && loop_node.condition.is_some()
                && (!self.dialect.is_model_3() || max_iterations <= model3::MAX_ITERATIONS)
        })
    }

    /// Returns the test that would end the predicated loop, if predication makes the loop legal at a bounded cost.
    fn plan_predication(
        &self,
        module: &Module,
        preceding: &[Stmt],
        loop_node: &Loop,
        context: Context,
    ) -> Option<ExprId> {
        let predication::CounterTest { test, limit } =
            predication::find_counter_test(module, &self.uniformity, loop_node)?;
        let (init, update) = (loop_node.init.clone(), loop_node.update.clone());
        let header = Loop { init, condition: Some(test), update, ..Loop::default() };
        let count = self.trip_counts.find(module, preceding, &header);
        let iteration_count = match count {
            Some(count) => count.max_iterations,
            None if self.trip_counts.evaluate(module, limit).is_constant => return None,
            None => ASSUMED_ITERATIONS,
        };
        let must_unroll = context.is_varying || self.dialect.is_model_3();
        let max_cost = if must_unroll { MAX_UNROLLED_COST } else { MAX_PREDICATED_COST };
        let is_affordable = self.estimate_loop_cost(module, loop_node, iteration_count) <= max_cost
            && (!must_unroll || iteration_count <= ASSUMED_ITERATIONS);
        (is_affordable && self.is_supported(loop_node, count, context)).then_some(test)
    }

    /// Appends the loop to `output`, which holds the statements before it.
    fn legalize_loop(
        &mut self,
        module: &mut Module,
        mut stmt: Stmt,
        context: Context,
        output: &mut Vec<Stmt>,
    ) -> Result<(), SourceDiagnostic> {
        let mut operations = find_operations(module, &stmt);
        let StmtKind::Loop(loop_node) = &stmt.kind else { unreachable!("the caller matched a loop") };
        if operations.is_empty() {
            output.push(stmt);
            return Ok(());
        }
        let is_divergent = self.uniformity.is_divergent(module, loop_node);
        let count = self.trip_counts.find(module, output, loop_node);
        let is_large =
            |count: TripCount| self.estimate_loop_cost(module, loop_node, count.max_iterations) > MAX_UNROLLED_COST;
        let is_costly = context.is_costly || context.is_varying && count.is_some_and(is_large);
        let mut epilogue = Vec::new();
        if is_divergent || !self.is_supported(loop_node, count, context) {
            operations.retain(|&operation| self.depends_on_derivative(module, operation));
            let hoisted = HoistedGradients::build(module, &self.uniformity, &stmt, &operations);
            let is_complete = hoisted.operation_count() == operations.len();
            let test =
                (is_divergent && !is_complete).then(|| self.plan_predication(module, output, loop_node, context));
            let (Some(Some(test)), StmtKind::Loop(loop_node)) = (test, &mut stmt.kind) else {
                output.extend(hoisted.apply(module));
                let is_remaining = |&operation: &ExprId| self.depends_on_derivative(module, operation);
                if let Some(operation) = operations.into_iter().find(is_remaining)
                    && !is_divergent
                    && !context.is_varying
                {
                    let construct = "a derivative or implicit-LOD sampling in a loop that FXC cannot unroll";
                    return Err(self.dialect.unsupported_error(module[operation].span, construct));
                }
                self.zero_operations(module, &stmt)?;
                output.push(stmt);
                return Ok(());
            };
            let [prologue, after] =
                predication::predicate_loop(module, &self.uniformity, loop_node, test, self.result_type);
            output.extend(prologue);
            epilogue = after;
        }
        if context.is_varying && context.is_in_loop_or_switch {
            self.nested_varying_loops.extend(stmt.exprs().next().map(|test| (test, find_operations(module, &stmt))));
        }
        let inner = Context { is_in_loop_or_switch: true, is_costly, ..context };
        self.record_calls(module, &stmt, inner);
        stmt.blocks_mut().into_iter().try_for_each(|nested| self.legalize_block(module, nested, inner))?;
        output.push(stmt);
        output.extend(epilogue);
        Ok(())
    }
}
