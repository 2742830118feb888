//! The state of one invocation: a stack of unfinished nodes, a stack of operands, and its variables.

use super::memory::Reference;
use super::*;

#[derive(Clone, Copy)]
pub(super) enum Node<'a> {
    /// Initializes the globals, then calls the entry function.
    Module,
    Function(FunctionId),
    Block(&'a Block),
    Stmt(&'a Stmt),
    Expr(ExprId),
}

/// A node that has started and not finished.
pub(super) struct Task<'a> {
    pub node: Node<'a>,
    /// Never decreases, and identifies the child that is running. It includes the iteration of a loop.
    pub progress: usize,
}

/// The result of an expression. An lvalue is loaded only when the operator that uses it executes.
pub(super) enum Operand {
    Value(Constant),
    Reference(Reference),
}

pub(super) struct Invocation<'a> {
    pub tasks: Vec<Task<'a>>,
    /// Holds only the entry function's result once the invocation has finished.
    pub operands: Vec<Operand>,
    /// Indexed by `VarId`, since shaders cannot recurse. An empty value stands for zero.
    pub variables: Vec<Constant>,
    /// A discarded invocation still runs for its neighbors' derivatives, but does not write to resources.
    pub is_discarded: bool,
    /// Whether it is suspended at a derivative or a barrier.
    pub is_waiting: bool,
    /// The x and y derivatives that the quad computed for the operation at which it was suspended.
    pub gradients: [Constant; 2],
}

/// An active call.
#[derive(Debug)]
pub struct Frame {
    pub function: FunctionId,
    /// The innermost statement that has a source span. In the innermost frame, it is about to execute.
    pub span: Span,
    /// The parameters and the locals in scope, in declaration order.
    pub variables: Vec<VarId>,
}

impl<'a> Invocation<'a> {
    pub fn new(module: &Module, arguments: Vec<Constant>) -> Self {
        let mut variables = vec![Constant::new(); module.vars.len()];
        module[module.entry].params.iter().zip(arguments).for_each(|(param, value)| variables[param.index()] = value);
        let (tasks, gradients) = (vec![Task { node: Node::Module, progress: 0 }], Default::default());
        Self { tasks, operands: Vec::new(), variables, is_discarded: false, is_waiting: false, gradients }
    }

    pub fn is_finished(&self) -> bool {
        self.tasks.is_empty()
    }

    pub fn is_at_statement(&self) -> bool {
        matches!(self.tasks.last(), Some(Task { node: Node::Stmt(_), progress: 0 }))
    }

    pub fn start(&mut self, node: Node<'a>) {
        self.tasks.push(Task { node, progress: 0 });
    }

    /// Sets the progress of the innermost task, which selects what it does next.
    pub fn set_progress(&mut self, progress: usize) {
        self.tasks.last_mut().expect("a task is running").progress = progress;
    }

    pub fn finish_task(&mut self) {
        self.tasks.pop();
    }

    /// Finishes the innermost task, which is an expression or a function, with the result `value`.
    pub fn finish_with(&mut self, value: Constant) {
        self.operands.push(Operand::Value(value));
        self.finish_task();
    }

    pub fn pop_operand(&mut self) -> Operand {
        self.operands.pop().expect("each finished expression leaves an operand")
    }

    /// Invocations have equal positions at the same dynamic instance of a node, and positions sort in program order.
    pub fn get_position(&self) -> impl Iterator<Item = usize> {
        self.tasks.iter().map(|task| task.progress)
    }

    pub fn collect_frames(&self, module: &Module) -> Vec<Frame> {
        let mut frames = Vec::new();
        for &Task { node, progress } in &self.tasks {
            if let Node::Function(function) = node {
                frames.push(Frame {
                    function,
                    span: module[function].span,
                    variables: module[function].params.clone(),
                });
            }
            let Some(frame) = frames.last_mut() else { continue };
            let mut declare = |stmts: &[Stmt]| {
                let declared = stmts.iter().filter_map(|stmt| match stmt.kind {
                    StmtKind::Declare(var, _) => Some(var),
                    _ => None,
                });
                frame.variables.extend(declared);
            };
            match node {
                Node::Block(block) => declare(&block.stmts[..progress.saturating_sub(1)]),
                Node::Stmt(stmt) => {
                    statements::list_open_scopes(stmt, progress).for_each(|block| declare(&block.stmts));
                    frame.span = if stmt.span.is_none() { frame.span } else { stmt.span };
                }
                _ => {}
            }
        }
        frames
    }
}
