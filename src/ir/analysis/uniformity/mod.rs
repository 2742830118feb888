//! Uniformity analysis: finds the values and the control flow that may differ between invocations.
//!
//! [`DependencyGraph`] records the data and control dependencies of a module. A client chooses the nodes that are
//! sources of variation, and every node that is reachable from one is varying.
//!
//! ```text
//! float a = position.x;                  varying, by a data dependency
//! int b = 0; if (a > 0.) b = 1;          varying, by a control dependency
//! if (a > 0.) { int c = 0; c++; }        uniform: every invocation that declares `c` executes the store
//! ```

mod graph;
mod jumps;

use crate::ir::*;
pub use graph::{DependencyGraph, Node, NodeKind};
pub use jumps::Jumps;

/// The rules on which the targets' compilers and runtimes differ.
#[derive(Clone, Copy)]
pub struct UniformityRules {
    /// Returns whether an expression is varying regardless of its operands, or `None` if they decide.
    pub classify_expr: fn(&Module, ExprId) -> Option<bool>,
    /// Whether to track each assignment to a local separately, and which parameters each function's result depends
    /// on. A variable then has no single answer, so only `Uniformity::list_memory_operations` is meaningful.
    pub is_flow_sensitive: bool,
    /// Whether the invocations that a `continue` separated start the next iteration together.
    pub reconverges_after_continue: bool,
    /// Whether one divergent `return` makes every loop of the function that contains a `return` divergent.
    pub masks_returns: bool,
}

pub struct Uniformity {
    pub graph: DependencyGraph,
    is_node_varying: Vec<bool>,
}

impl DependencyGraph {
    /// Marks every node that is reachable from `sources` as varying.
    pub fn propagate(mut self, sources: impl IntoIterator<Item = Node>) -> Uniformity {
        self.edges.sort_unstable();
        self.edges.dedup();
        let mut is_node_varying = vec![false; self.node_count()];
        graph::visit_reachable(&self.edges, Vec::from_iter(sources), |node| {
            !std::mem::replace(&mut is_node_varying[node as usize], true)
        });
        Uniformity { graph: self, is_node_varying }
    }
}

impl Uniformity {
    /// Analyzes a module that runs on a GPU. Its sources of variation are the inputs that differ within a workgroup or
    /// a quad, and the variables whose storage satisfies `is_source`.
    pub fn analyze(module: &Module, rules: UniformityRules, is_source: fn(Storage) -> bool) -> Self {
        let is_uniform = |input: &InterfaceVariable| {
            matches!(input.role, InterfaceBinding::Builtin(BuiltinValue::WorkgroupId | BuiltinValue::WorkgroupCount))
        };
        let is_param_uniform = |index| {
            let input = module.interface.find_variable(InterfaceSite::Param(index));
            input.map_or_else(|| module.interface.inputs.iter().all(is_uniform), is_uniform)
        };
        let params = module[module.entry].params.iter().enumerate().filter(|&(index, _)| !is_param_uniform(index));
        let vars = (0..module.vars.len() as Node).filter(|&var| is_source(module[VarId(var)].storage));
        let graph = DependencyGraph::build(module, rules);
        let invocation = graph.get_invocation_node();
        graph.propagate(params.map(|(_, param)| param.0).chain(vars).chain([invocation]))
    }

    pub fn is_node_varying(&self, node: Node) -> bool {
        self.is_node_varying[node as usize]
    }

    /// A variable that was added after the analysis is varying.
    pub fn is_var_varying(&self, var: VarId) -> bool {
        var.index() >= self.graph.var_count || self.is_node_varying(var.0)
    }

    pub fn is_varying(&self, module: &Module, expr: ExprId) -> bool {
        self.classify_expr(module, expr, |operand| self.is_varying(module, operand))
    }

    /// Returns whether `expr` is varying, given the result for each of its operands.
    pub fn classify_expr(&self, module: &Module, expr: ExprId, is_operand_varying: impl Fn(ExprId) -> bool) -> bool {
        if let Some(is_varying) = (self.graph.rules.classify_expr)(module, expr) {
            return is_varying && self.is_node_varying(self.graph.get_invocation_node());
        }
        let mut is_varying = match module[expr].kind {
            ExprKind::Var(var) => self.is_var_varying(var),
            ExprKind::Call(callee, _) => {
                callee.index() >= self.graph.function_count
                    || self.is_node_varying(self.graph.get_function_nodes(callee).globals)
            }
            _ => false,
        };
        module.for_each_operand(module[expr].kind, |operand| is_varying = is_varying || is_operand_varying(operand));
        is_varying
    }

    pub fn has_divergent_return(&self, function: FunctionId) -> bool {
        self.is_node_varying(self.graph.get_function_nodes(function).returns)
    }

    /// Lists each barrier, atomic and store to shared memory or a resource, and whether only some invocations execute it.
    pub fn list_memory_operations(&self) -> impl Iterator<Item = (ExprId, bool)> {
        self.graph.memory_operations.iter().map(|&(expr, control)| (expr, self.is_node_varying(control)))
    }

    /// Returns the first call to one of `barriers` that only some invocations execute.
    pub fn find_divergent_barrier(&self, module: &Module, barriers: &[Builtin]) -> Option<ExprId> {
        self.list_memory_operations().find_map(|(expr, is_divergent)| {
            let is_barrier = matches!(module[expr].kind, ExprKind::Builtin(builtin, _) if barriers.contains(&builtin));
            (is_barrier && is_divergent).then_some(expr)
        })
    }
}
