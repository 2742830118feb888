//! An interpreter for the IR. It shares its arithmetic with constant evaluation.
//!
//! A [`Machine`] runs the invocations that can observe each other: a 2×2 quad, a workgroup or a batch of vertices.
//! Each invocation has an explicit stack, so it can be suspended anywhere. That is how it waits at a derivative or a
//! barrier, and how a caller steps through it one statement at a time.
//!
//! An operation whose result a target may leave undefined gets a fixed result, and is recorded as a [`Hazard`].

mod entry_point;
mod expressions;
mod image;
mod invocation;
mod memory;
mod statements;
mod synchronization;
#[cfg(test)]
mod tests;
mod textures;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

pub use image::{AddressMode, Filter, Image, Sampler};
pub use invocation::Frame;
use invocation::{Invocation, Node};
pub use memory::{BufferView, decode_scalar, encode_scalar};

use super::*;

const DEFAULT_STEP_BUDGET: u64 = 10_000_000;

/// The memory that the host provides. It outlives a [`Machine`], so that several can run on it in turn.
#[derive(Clone, Debug, Default)]
pub struct Resources {
    pub buffers: Vec<Vec<u8>>,
    pub images: Vec<Image>,
    /// A combined texture and sampler uses the sampler at the index of its image.
    pub samplers: Vec<Sampler>,
    /// A variable without a binding has the value of its initializer, or zero.
    pub bindings: FxHashMap<VarId, Binding>,
}

#[derive(Clone, Debug)]
pub enum Binding {
    /// The variable is stored in `Resources::buffers[index]`, starting at the byte `offset`.
    Buffer { index: usize, offset: usize, layout: TypeLayout },
    /// A read-only value. That of a texture or a sampler is its `uint` index in `Resources`.
    Value(Constant),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hazard {
    /// The index is clamped. In a runtime-sized array or an image, a load gives zero and a store does nothing.
    IndexOutOfBounds,
    /// The count is taken modulo 32.
    ShiftCountOutOfRange,
    /// A neighboring pixel did not execute the same derivative, so the difference is zero.
    DivergentDerivative,
    /// Only some invocations of the workgroup executed the barrier.
    DivergentBarrier,
}

/// An error that stops an invocation at a source span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trap {
    /// The machine can resume after `Machine::step_budget` is raised.
    StepBudgetExhausted(Span),
    /// `Resources` has no such image or sampler.
    UnboundHandle(Span),
    /// The interpreter does not model subgroups.
    SubgroupOperation(Span),
}

pub struct Machine<'a> {
    module: &'a Module,
    resources: &'a mut Resources,
    invocations: Vec<Invocation<'a>>,
    /// The values of the workgroup's shared variables.
    shared_variables: FxHashMap<VarId, Constant>,
    /// The number of statements and loop iterations that may still start, over all invocations.
    pub step_budget: u64,
    pub hazards: BTreeSet<(Hazard, Span)>,
}

/// Executes one invocation of a machine. See `Machine::get_executor`.
struct Executor<'e, 'a> {
    module: &'a Module,
    invocation: &'e mut Invocation<'a>,
    resources: &'e mut Resources,
    shared_variables: &'e mut FxHashMap<VarId, Constant>,
    step_budget: &'e mut u64,
    hazards: &'e mut BTreeSet<(Hazard, Span)>,
}

impl<'a> Machine<'a> {
    /// Creates one invocation of the entry function for each list of arguments.
    fn new(module: &'a Module, resources: &'a mut Resources, arguments: impl Iterator<Item = Vec<Constant>>) -> Self {
        Self {
            module,
            resources,
            invocations: arguments.map(|arguments| Invocation::new(module, arguments)).collect(),
            shared_variables: FxHashMap::default(),
            step_budget: DEFAULT_STEP_BUDGET,
            hazards: BTreeSet::new(),
        }
    }

    fn get_executor(&mut self, lane: usize) -> Executor<'_, 'a> {
        let Self { module, resources, invocations, shared_variables, step_budget, hazards } = self;
        Executor { module, invocation: &mut invocations[lane], resources, shared_variables, step_budget, hazards }
    }

    /// Runs every invocation until it returns or discards.
    pub fn run(&mut self) -> Result<(), Trap> {
        for lane in 0..self.invocations.len() {
            while self.step(lane)? {}
        }
        Ok(())
    }

    /// Runs the invocation `lane` to the start of its next statement, which may be in a callee. The other invocations
    /// run only if it has to wait for them. Returns `false` once it has returned or discarded.
    pub fn step(&mut self, lane: usize) -> Result<bool, Trap> {
        while !self.invocations[lane].is_finished() && !self.invocations[lane].is_discarded {
            match self.invocations[lane].is_waiting {
                true => self.synchronize()?,
                false => self.get_executor(lane).advance()?,
            }
            if self.invocations[lane].is_at_statement() {
                return Ok(!self.invocations[lane].is_discarded);
            }
        }
        Ok(false)
    }

    /// Returns the active calls of the invocation `lane`, outermost first.
    pub fn get_call_stack(&self, lane: usize) -> Vec<Frame> {
        self.invocations[lane].collect_frames(self.module)
    }

    /// Returns the value of `var` as the invocation `lane` sees it. A runtime-sized array has no scalars.
    pub fn read_variable(&mut self, lane: usize, var: VarId) -> Constant {
        let reference = memory::Reference::to_variable(self.module, var);
        self.get_executor(lane).load(&reference)
    }
}

impl Executor<'_, '_> {
    /// Makes one transition of the innermost task. After an error the invocation is unchanged or cannot continue.
    fn advance(&mut self) -> Result<(), Trap> {
        let task = self.invocation.tasks.last_mut().expect("a finished invocation does not advance");
        let (node, progress) = (task.node, task.progress);
        if let Node::Stmt(stmt) = node
            && statements::consumes_step(stmt, progress)
        {
            *self.step_budget = self.step_budget.checked_sub(1).ok_or(Trap::StepBudgetExhausted(stmt.span))?;
        }
        task.progress += 1;
        match node {
            Node::Module => self.advance_module(progress),
            Node::Function(function) => self.advance_function(function, progress),
            Node::Block(block) => match block.stmts.get(progress) {
                Some(stmt) => self.invocation.start(Node::Stmt(stmt)),
                None => self.invocation.finish_task(),
            },
            Node::Stmt(stmt) => self.advance_statement(stmt, progress),
            Node::Expr(expr) => self.advance_expression(expr, progress)?,
        }
        Ok(())
    }
}
