//! The graph of data and control dependencies between the variables and branches of a module.

use rustc_hash::{FxHashMap, FxHashSet};

use super::UniformityRules;
use crate::ir::*;

/// A node index. Variables come first, indexed by `VarId`.
pub type Node = u32;

/// What a node other than a variable stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum NodeKind {
    /// The identity of the invocation, on which every expression that the rules classify as varying depends.
    Invocation,
    /// What a function's result depends on besides its arguments.
    Globals,
    /// Which `return` an invocation takes.
    Returns,
    /// Whether an invocation executes a call of the function.
    Calls,
    /// Whether an invocation enters a branch, or reaches a point after a jump.
    Condition,
    /// The iteration in which an invocation exits a loop.
    LoopExit,
    /// A value of a local, in a flow-sensitive analysis.
    Definition,
}

#[derive(Clone, Copy)]
pub(super) struct FunctionNodes {
    pub globals: Node,
    pub returns: Node,
    calls: Node,
}

pub struct DependencyGraph {
    pub(super) rules: UniformityRules,
    pub(super) var_count: usize,
    pub(super) function_count: usize,
    /// The nodes that follow the variables, each with the function that it belongs to.
    pub nodes: Vec<(NodeKind, FunctionId)>,
    /// `(source, target)` pairs, in which the target depends on the source.
    pub edges: Vec<(Node, Node)>,
    loop_exits: FxHashMap<*const Loop, Node>,
    /// Each operation on shared memory or a resource, with the node for whether an invocation executes it.
    pub(super) memory_operations: Vec<(ExprId, Node)>,
}

impl DependencyGraph {
    pub fn build(module: &Module, rules: UniformityRules) -> Self {
        let (var_count, function_count) = (module.vars.len(), module.functions.len());
        let function_nodes = (0..function_count as u32)
            .flat_map(|id| [NodeKind::Globals, NodeKind::Returns, NodeKind::Calls].map(|kind| (kind, FunctionId(id))));
        let graph = Self {
            rules,
            var_count,
            function_count,
            nodes: std::iter::once((NodeKind::Invocation, module.entry)).chain(function_nodes).collect(),
            edges: Vec::new(),
            loop_exits: FxHashMap::default(),
            memory_operations: Vec::new(),
        };
        let mut builder = GraphBuilder {
            module,
            graph,
            function: module.entry,
            regions: Vec::new(),
            declaration_depths: vec![0; var_count],
            current_definitions: (0..var_count as Node).collect(),
            definitions: Vec::new(),
            is_unused_by_result: vec![false; var_count],
        };
        let mut functions = module.collect_defined_functions();
        if rules.is_flow_sensitive {
            let defined = FxHashSet::from_iter(functions);
            functions = module.sort_callees_first().unwrap_or_default();
            functions.retain(|function| defined.contains(function));
        }
        functions.into_iter().for_each(|function| builder.visit_function(function));
        builder.graph
    }

    pub fn node_count(&self) -> usize {
        self.var_count + self.nodes.len()
    }

    pub fn get_invocation_node(&self) -> Node {
        self.var_count as Node
    }

    /// Panics if `loop_stmt` was not in the module when the graph was built.
    pub fn get_loop_exit_node(&self, loop_stmt: &Loop) -> Node {
        self.loop_exits[&std::ptr::from_ref(loop_stmt)]
    }

    pub(super) fn get_function_nodes(&self, function: FunctionId) -> FunctionNodes {
        let first = self.get_invocation_node() + 1 + 3 * function.0;
        FunctionNodes { globals: first, returns: first + 1, calls: first + 2 }
    }
}

/// Follows the sorted `edges` from the nodes in `worklist`. `visit` returns whether a node is visited for the first time.
pub(super) fn visit_reachable(edges: &[(Node, Node)], mut worklist: Vec<Node>, mut visit: impl FnMut(Node) -> bool) {
    while let Some(node) = worklist.pop() {
        if visit(node) {
            let first = edges.partition_point(|edge| edge.0 < node);
            worklist.extend(edges[first..].iter().take_while(|edge| edge.0 == node).map(|edge| edge.1));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum RegionKind {
    Function,
    Branch,
    Switch,
    Loop,
}

/// A construct that encloses the current statement.
struct Region {
    kind: RegionKind,
    /// Whether an invocation executes the region, or in a loop the current iteration.
    condition: Node,
    /// Whether an earlier `return`, `continue` or switch `break` has skipped the rest of the region.
    skipped: Option<Node>,
}

/// An assignment to a local, in a flow-sensitive analysis.
#[derive(Clone, Copy)]
struct Definition {
    var: VarId,
    previous: Node,
    node: Node,
}

struct GraphBuilder<'m> {
    module: &'m Module,
    graph: DependencyGraph,
    function: FunctionId,
    /// Outermost first.
    regions: Vec<Region>,
    /// For each variable, the number of regions that enclose its declaration.
    declaration_depths: Vec<usize>,
    /// For each variable, the node of its value at the current statement.
    current_definitions: Vec<Node>,
    /// The assignments of the current function so far.
    definitions: Vec<Definition>,
    /// For each parameter, whether its function's result and outputs are known to be independent of it.
    is_unused_by_result: Vec<bool>,
}

impl GraphBuilder<'_> {
    fn add_node(&mut self, kind: NodeKind) -> Node {
        self.graph.nodes.push((kind, self.function));
        self.graph.node_count() as Node - 1
    }

    /// Adds an edge to `target` from everything that `expr` reads.
    fn add_data_edges(&mut self, expr: ExprId, target: Node) {
        let module = self.module;
        if module[expr].is_constant() {
            return;
        } else if let Some(is_varying) = (self.graph.rules.classify_expr)(module, expr) {
            return self.graph.edges.extend(is_varying.then_some((self.graph.get_invocation_node(), target)));
        }
        match module[expr].kind {
            ExprKind::Var(var) => self.graph.edges.push((self.current_definitions[var.index()], target)),
            ExprKind::Call(callee, args) => {
                self.graph.edges.push((self.graph.get_function_nodes(callee).globals, target));
                for (param, &arg) in module[callee].params.iter().zip(&module[args]) {
                    if !self.is_unused_by_result[param.index()] {
                        self.add_data_edges(arg, target);
                    }
                }
            }
            kind => module.for_each_operand(kind, |operand| self.add_data_edges(operand, target)),
        }
    }

    /// Adds an edge to `target` from each condition of the regions at `depth` and deeper.
    fn add_control_edges(&mut self, depth: usize, target: Node) {
        let conditions = self.regions.iter().skip(depth).flat_map(|region| [Some(region.condition), region.skipped]);
        self.graph.edges.extend(conditions.flatten().map(|condition| (condition, target)));
    }

    fn push_region(&mut self, kind: RegionKind, condition: ExprId) {
        let node = self.add_node(NodeKind::Condition);
        self.add_data_edges(condition, node);
        self.regions.push(Region { kind, condition: node, skipped: None });
    }

    /// Makes the rest of the region at `depth` depend on whether the current statement executes.
    fn skip_rest_of_region(&mut self, depth: usize) {
        let node = self.add_node(NodeKind::Condition);
        self.add_control_edges(depth + 1, node);
        self.graph.edges.extend(self.regions[depth].skipped.replace(node).map(|previous| (previous, node)));
    }

    /// Makes the exit from the loop at `depth` depend on whether the current statement executes.
    fn exit_loop(&mut self, depth: usize) {
        self.add_control_edges(depth, self.regions[depth].condition);
    }

    /// Returns the node for a value that is stored in `var`. Unless `replaces_value`, it includes the previous value.
    fn define(&mut self, var: VarId, replaces_value: bool) -> Node {
        let previous = self.current_definitions[var.index()];
        if !self.graph.rules.is_flow_sensitive || !is_local(self.module, var) {
            return previous;
        }
        let node = self.add_node(NodeKind::Definition);
        self.graph.edges.extend((!replaces_value).then_some((previous, node)));
        self.definitions.push(Definition { var, previous, node });
        self.current_definitions[var.index()] = node;
        node
    }

    /// Undoes the definitions from index `start`, for code that is an alternative to them.
    fn restore_definitions(&mut self, start: usize) {
        for definition in self.definitions[start..].iter().rev() {
            self.current_definitions[definition.var.index()] = definition.previous;
        }
    }

    /// Joins control flow: a variable may hold its value before the definitions from index `start`, or any of them.
    fn merge_definitions(&mut self, start: usize) {
        self.restore_definitions(start);
        for index in start..self.definitions.len() {
            let (Definition { var, node, .. }, merged) = (self.definitions[index], self.add_node(NodeKind::Definition));
            let previous = std::mem::replace(&mut self.current_definitions[var.index()], merged);
            self.graph.edges.extend([(previous, merged), (node, merged)]);
        }
    }

    fn visit_function(&mut self, id: FunctionId) {
        let (function, first_edge) = (&self.module[id], self.graph.edges.len());
        self.function = id;
        self.definitions.clear();
        let condition = self.graph.get_function_nodes(id).calls;
        self.regions = vec![Region { kind: RegionKind::Function, condition, skipped: None }];
        function.params.iter().for_each(|param| self.declaration_depths[param.index()] = 1);
        self.visit_block(&function.body);
        if self.graph.rules.is_flow_sensitive {
            self.summarize_exactly(first_edge)
        } else {
            self.summarize_conservatively()
        }
    }

    /// Makes the current function's result depend on everything that it reads, and its outputs on its returns.
    fn summarize_conservatively(&mut self) {
        let (module, graph) = (self.module, &mut self.graph);
        let (Function { params, body, effects, .. }, invocation) =
            (&module[self.function], graph.get_invocation_node());
        let FunctionNodes { globals, returns, .. } = graph.get_function_nodes(self.function);
        let outputs = params.iter().filter(|&&param| module.get_direction(param) != Direction::In);
        graph.edges.extend(outputs.chain(&effects.written_globals).map(|var| (returns, var.0)));
        graph.edges.extend(effects.accessed_globals.iter().map(|var| (var.0, globals)));
        graph.edges.extend(effects.has_memory_effects.then_some((invocation, globals)));
        module.visit_block(body, &mut |expr| {
            let source = match module[expr].kind {
                ExprKind::Var(var) if module[var].storage != Storage::Const && !is_local(module, var) => var.0,
                ExprKind::Call(callee, _) => graph.get_function_nodes(callee).globals,
                ExprKind::Builtin(..) if (graph.rules.classify_expr)(module, expr) == Some(true) => invocation,
                _ => return,
            };
            graph.edges.push((source, globals));
        });
    }

    /// Finds the parameters and globals on which the current function's result and outputs depend, through the edges
    /// from index `first_edge`.
    fn summarize_exactly(&mut self, first_edge: usize) {
        let (module, graph) = (self.module, &mut self.graph);
        let FunctionNodes { globals, returns, .. } = graph.get_function_nodes(self.function);
        let mut reversed = Vec::from_iter(graph.edges[first_edge..].iter().map(|&(source, target)| (target, source)));
        reversed.sort_unstable();
        let outputs = self.definitions.iter().filter(|it| module.get_direction(it.var) != Direction::In);
        let mut reached = FxHashSet::default();
        visit_reachable(&reversed, outputs.map(|it| it.node).chain([returns]).collect(), |node| reached.insert(node));
        for param in &module[self.function].params {
            self.is_unused_by_result[param.index()] = !reached.contains(&param.0);
        }
        for node in reached {
            let is_global = match (node as usize).checked_sub(graph.var_count) {
                Some(index) => matches!(graph.nodes[index].0, NodeKind::Invocation | NodeKind::Globals),
                None => !is_local(module, VarId(node)),
            };
            graph.edges.extend(is_global.then_some((node, globals)));
        }
    }

    fn visit_block(&mut self, block: &Block) {
        block.stmts.iter().for_each(|stmt| self.visit_statement(stmt));
    }

    fn visit_statement(&mut self, stmt: &Stmt) {
        if !matches!(stmt.kind, StmtKind::Loop(_)) {
            stmt.exprs().for_each(|expr| self.visit_expr(expr));
        }
        let first_definition = self.definitions.len();
        let find_region = |kinds: &[RegionKind]| self.regions.iter().rposition(|region| kinds.contains(&region.kind));
        match &stmt.kind {
            StmtKind::Declare(var, value) => {
                self.declaration_depths[var.index()] = self.regions.len();
                self.current_definitions[var.index()] = var.0;
                value.iter().for_each(|&value| self.add_data_edges(value, var.0));
            }
            StmtKind::Block(block) => self.visit_block(block),
            StmtKind::If(condition, then, otherwise) => {
                self.push_region(RegionKind::Branch, *condition);
                self.visit_block(then);
                self.restore_definitions(first_definition);
                self.visit_block(otherwise);
                self.merge_definitions(first_definition);
                self.regions.pop();
            }
            StmtKind::Switch(selector, cases) => {
                self.push_region(RegionKind::Switch, *selector);
                for case in cases {
                    let first_definition = self.definitions.len();
                    self.visit_block(&case.body);
                    self.merge_definitions(first_definition);
                }
                self.regions.pop();
            }
            StmtKind::Loop(loop_stmt) => self.visit_loop(stmt, loop_stmt),
            StmtKind::Break => match find_region(&[RegionKind::Loop, RegionKind::Switch]) {
                Some(depth) if self.regions[depth].kind == RegionKind::Loop => self.exit_loop(depth),
                Some(depth) => self.skip_rest_of_region(depth),
                None => {}
            },
            StmtKind::Continue => match find_region(&[RegionKind::Loop]) {
                Some(depth) if self.graph.rules.reconverges_after_continue => self.skip_rest_of_region(depth),
                Some(depth) => self.exit_loop(depth),
                None => {}
            },
            StmtKind::Return(value) => self.visit_return(*value),
            StmtKind::Expr(_) | StmtKind::Discard => {}
        }
    }

    fn visit_return(&mut self, value: Option<ExprId>) {
        let (returns, rules) = (self.graph.get_function_nodes(self.function).returns, self.graph.rules);
        self.add_control_edges(1, returns);
        value.filter(|_| rules.is_flow_sensitive).into_iter().for_each(|value| self.add_data_edges(value, returns));
        for depth in 1..self.regions.len() {
            match self.regions[depth] {
                Region { kind: RegionKind::Loop, condition, .. } if rules.masks_returns => {
                    self.graph.edges.push((returns, condition))
                }
                Region { kind: RegionKind::Loop, .. } => self.exit_loop(depth),
                _ => {}
            }
        }
        if self.regions.len() > 1 {
            self.skip_rest_of_region(0);
        }
    }

    fn visit_loop(&mut self, stmt: &Stmt, loop_stmt: &Loop) {
        let (module, exit) = (self.module, self.add_node(NodeKind::LoopExit));
        self.graph.loop_exits.insert(loop_stmt, exit);
        self.visit_block(&loop_stmt.init);
        self.regions.push(Region { kind: RegionKind::Loop, condition: exit, skipped: None });
        // A counter is out of scope for the invocations that have left the loop.
        for stmt in &loop_stmt.init.stmts {
            if let StmtKind::Declare(var, _) = stmt.kind {
                self.declaration_depths[var.index()] = self.regions.len();
            }
        }
        // At the start of an iteration, a variable may hold any value that the loop stores in it.
        let mut iteration_starts = FxHashMap::default();
        if self.graph.rules.is_flow_sensitive {
            for var in module.collect_written_vars(stmt) {
                iteration_starts.entry(var).or_insert_with(|| self.define(var, false));
            }
        }
        let first_definition = self.definitions.len();
        self.visit_loop_test(loop_stmt.condition, exit);
        self.visit_block(&loop_stmt.body);
        self.merge_definitions(first_definition);
        self.regions.last_mut().expect("the loop's region is on the stack").skipped = None;
        self.visit_block(&loop_stmt.update);
        self.visit_loop_test(loop_stmt.repeat_if, exit);
        self.regions.pop();
        let back_edges = self.definitions[first_definition..].iter();
        self.graph.edges.extend(back_edges.filter_map(|it| Some((it.node, *iteration_starts.get(&it.var)?))));
        self.restore_definitions(first_definition);
    }

    fn visit_loop_test(&mut self, test: Option<ExprId>, exit: Node) {
        let Some(test) = test else { return };
        self.visit_expr(test);
        self.add_data_edges(test, exit);
    }

    /// Adds the edges for the stores, calls and barriers in `expr`.
    fn visit_expr(&mut self, expr: ExprId) {
        let (module, kind) = (self.module, self.module[expr].kind);
        if !module[expr].has_any_trait(Traits::CALLS | Traits::EFFECTS) {
            return;
        }
        if let ExprKind::Ternary(condition, ..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, condition, _) = kind
            && module[expr].has_any_trait(Traits::EFFECTS)
        {
            self.visit_expr(condition);
            self.push_region(RegionKind::Branch, condition);
            let first_definition = self.definitions.len();
            module.collect_operands(expr)[1..].iter().for_each(|&arm| self.visit_expr(arm));
            self.merge_definitions(first_definition);
            self.regions.pop();
            return;
        }
        module.for_each_operand(kind, |operand| self.visit_expr(operand));
        if let ExprKind::Call(callee, args) = kind {
            for (&param, &arg) in module[callee].params.iter().zip(&module[args]) {
                if !module.contains_type(module[param].ty, &Type::is_handle) {
                    self.add_data_edges(arg, param.0);
                }
            }
            if !module[callee].effects.is_pure() {
                self.add_control_edges(0, self.graph.get_function_nodes(callee).calls);
            }
        }
        let mut is_memory_operation = matches!(kind, ExprKind::Builtin(builtin, _) if builtin.has_memory_effects());
        module.for_each_store_target(expr, |target| {
            let Some(var) = module.find_root_variable(target) else { return };
            is_memory_operation |= matches!(module[var].storage, Storage::Shared | Storage::Resource(_));
            self.visit_store(expr, target, var);
        });
        if is_memory_operation {
            let control = self.add_node(NodeKind::Condition);
            self.add_control_edges(0, control);
            self.graph.memory_operations.push((expr, control));
        }
    }

    /// Adds the edges for the store of `expr` to `target`, which is `var` or a part of it.
    fn visit_store(&mut self, expr: ExprId, target: ExprId, var: VarId) {
        let (value, replaces_value) = match self.module[expr].kind {
            ExprKind::Assign(None, _, value) if self.module[target].kind == ExprKind::Var(var) => (value, true),
            _ => (expr, false),
        };
        let previous = self.current_definitions[var.index()];
        let node = self.define(var, replaces_value);
        // `value` reads the variable as it was before the store.
        self.current_definitions[var.index()] = previous;
        self.add_data_edges(value, node);
        self.current_definitions[var.index()] = node;
        self.add_control_edges(self.declaration_depths[var.index()], node);
    }
}

fn is_local(module: &Module, var: VarId) -> bool {
    matches!(module[var].storage, Storage::Local | Storage::Param(_))
}
