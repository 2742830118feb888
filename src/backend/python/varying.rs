//! Selects the values that may differ per pixel. All others are scalars, and use Python's `if` and `for`.
//!
//! A float parameter is treated as varying, since an external caller may pass a grid. For Numba, every value that is
//! unknown when the kernel is traced is varying.

use rustc_hash::FxHashMap;

use super::PythonFlavour;
use super::cost::CostBudget;
use super::merge::Program;
use crate::ir::analysis::counted_loops::CountedLoop;
use crate::ir::analysis::uniformity::{DependencyGraph, Node, NodeKind, Uniformity, UniformityRules};
use crate::ir::*;

const RULES: UniformityRules = UniformityRules {
    classify_expr: |module, expr| {
        matches!(module[expr].kind, ExprKind::Builtin(it, _) if it.is_atomic()).then_some(true)
    },
    is_flow_sensitive: false,
    reconverges_after_continue: true,
    masks_returns: true,
};

pub struct Varying {
    pub uniformity: Uniformity,
    is_expr_varying: Vec<bool>,
    /// Keyed by the loop's exit node.
    counted_loops: FxHashMap<Node, CountedLoop>,
}

impl Varying {
    pub fn analyze(module: &Module, program: &Program, flavor: PythonFlavour) -> Self {
        let graph = DependencyGraph::build(module, RULES);
        let (mut counted_loops, mut unrolled) = (FxHashMap::default(), Vec::new());
        for function in module.collect_defined_functions() {
            module[function].body.visit(&mut |stmt| {
                let StmtKind::Loop(loop_stmt) = &stmt.kind else { return };
                let Some(counted) = CountedLoop::from_loop(module, loop_stmt) else { return };
                let exit = graph.get_loop_exit_node(loop_stmt);
                counted_loops.insert(exit, counted);
                if flavor == PythonFlavour::Numba && should_unroll(module, &counted, &loop_stmt.body) {
                    unrolled.extend([exit, counted.counter.0]);
                }
            });
        }
        let sources = match flavor {
            PythonFlavour::Plain => Vec::new(),
            PythonFlavour::Numba => collect_untraced_nodes(module, program, &graph, &unrolled),
            PythonFlavour::Numpy | PythonFlavour::Torch => collect_array_nodes(module, program, &graph),
        };
        let (uniformity, mut is_expr_varying) = (graph.propagate(sources), vec![false; module.exprs.len()]);
        for &item in &module.items {
            module.visit_item(item, &mut |expr| {
                is_expr_varying[expr.index()] =
                    uniformity.classify_expr(module, expr, |it| is_expr_varying[it.index()]);
            });
        }
        Self { uniformity, is_expr_varying, counted_loops }
    }

    pub fn is_var_varying(&self, var: VarId) -> bool {
        self.uniformity.is_var_varying(var)
    }

    /// An expression that was created after the analysis is varying.
    pub fn is_expr_varying(&self, expr: ExprId) -> bool {
        self.is_expr_varying.get(expr.index()).copied().unwrap_or(true)
    }

    pub fn has_divergent_return(&self, function: FunctionId) -> bool {
        self.uniformity.has_divergent_return(function)
    }

    /// Returns whether pixels exit the loop in different iterations, and its counted form if it has one.
    pub fn get_loop_info(&self, loop_stmt: &Loop) -> (bool, Option<CountedLoop>) {
        let exit = self.uniformity.graph.get_loop_exit_node(loop_stmt);
        (self.uniformity.is_node_varying(exit), self.counted_loops.get(&exit).copied())
    }
}

/// Returns the nodes that are unknown while Numba traces the kernel. The `unrolled` loops and counters are known.
fn collect_untraced_nodes(module: &Module, program: &Program, graph: &DependencyGraph, unrolled: &[Node]) -> Vec<Node> {
    let is_fixed =
        |var: usize| module.vars[var].storage == Storage::Const || program.is_invariant.get(var) == Some(&true);
    let mut is_unknown: Vec<_> = (0..module.vars.len()).map(|var| !is_fixed(var)).collect();
    let kinds = graph.nodes.iter().map(|(kind, _)| kind);
    is_unknown.extend(kinds.map(|kind| matches!(kind, NodeKind::Invocation | NodeKind::Globals | NodeKind::LoopExit)));
    unrolled.iter().for_each(|&node| is_unknown[node as usize] = false);
    (0..is_unknown.len() as Node).filter(|&node| is_unknown[node as usize]).collect()
}

/// Returns the nodes that may hold an array with one element for each pixel.
fn collect_array_nodes(module: &Module, program: &Program, graph: &DependencyGraph) -> Vec<Node> {
    let mut is_called = vec![false; module.functions.len()];
    module.functions.iter().flat_map(|it| &it.effects.callees).for_each(|it| is_called[it.index()] = true);
    let params = module.functions.iter().zip(is_called).flat_map(|(function, is_called)| {
        function.params.iter().filter(move |&&param| {
            let ty = module[param].ty;
            (!is_called || module.contains_type(ty, &Type::is_float)) && !module.contains_type(ty, &Type::is_handle)
        })
    });
    let shared = (0..module.vars.len() as Node).filter(|&var| module[VarId(var)].storage == Storage::Shared);
    let discarded = program.has_stages().then_some(&program.discarded);
    let vars = params.chain([&program.frag_coord]).chain(discarded).map(|var| var.0);
    vars.chain(shared).chain([graph.get_invocation_node()]).collect()
}

/// Returns whether the loop is short enough to unroll. The limit is higher if unrolling makes an index constant.
fn should_unroll(module: &Module, counted: &CountedLoop, body: &Block) -> bool {
    let Some((_, iteration_count @ 1..=16)) = counted.evaluate_range(module) else { return false };
    let (mut indexes_by_counter, mut has_return) = (false, false);
    module.visit_block(body, &mut |expr| {
        indexes_by_counter |= matches!(module[expr].kind, ExprKind::Index(base, index)
                if !module[base].is_constant() && module.references_var(index, counted.counter));
    });
    body.visit(&mut |stmt| has_return |= matches!(stmt.kind, StmtKind::Return(_)));
    !has_return
        && !body.contains_break()
        && CostBudget(if indexes_by_counter { 2000 } else { 200 } / iteration_count as i32)
            .try_charge_block(module, body)
}
