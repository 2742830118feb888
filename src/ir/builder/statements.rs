//! Builds blocks, structured control flow and function bodies.

use super::{BuildError, BuildResult, Builder};
use crate::ir::*;
use crate::source::Span;

/// The function, loop and `switch` that enclose the next statement.
#[derive(Clone, Copy, Default)]
pub(super) struct StatementContext {
    function: Option<FunctionId>,
    can_break: bool,
    can_continue: bool,
}

/// Determines which jumps a block allows, besides those that its parent allows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    Plain,
    LoopBody,
    SwitchCase,
}

/// A block that `Builder::end_block` has yet to close.
#[must_use]
pub struct OpenBlock {
    first_stmt: usize,
    outer_context: StatementContext,
}

/// A function that `Builder::end_function` has yet to close.
#[must_use]
pub struct OpenFunction {
    function: FunctionId,
    first_temporary: usize,
    outer_context: StatementContext,
}

impl Builder<'_> {
    /// Starts the body of `function`. Another function may be open, as when a template is instantiated at its first use.
    pub fn begin_function(&mut self, function: FunctionId) -> OpenFunction {
        let context = StatementContext { function: Some(function), ..StatementContext::default() };
        let outer_context = std::mem::replace(&mut self.state.context, context);
        OpenFunction { function, first_temporary: self.state.temporaries.len(), outer_context }
    }

    /// Makes `body` the body of the open function, after the declarations of its temporaries.
    pub fn end_function(&mut self, open: OpenFunction, mut body: Block) {
        let temporaries = self.state.temporaries.drain(open.first_temporary..);
        body.stmts.splice(..0, temporaries.map(|var| Stmt::new(StmtKind::Declare(var, None), Span::NONE)));
        self.module[open.function].body = body;
        self.state.context = open.outer_context;
    }

    /// Returns the result type of the innermost open function.
    pub fn get_return_type(&self) -> Type {
        self.state.context.function.map_or(Type::Void, |function| self.module[function].result)
    }

    /// Starts a block, which receives the statements that are pushed until it ends.
    pub fn begin_block(&mut self, kind: BlockKind) -> OpenBlock {
        let outer_context = self.state.context;
        self.state.context.can_break |= kind != BlockKind::Plain;
        self.state.context.can_continue |= kind == BlockKind::LoopBody;
        OpenBlock { first_stmt: self.state.stmts.len(), outer_context }
    }

    pub fn end_block(&mut self, open: OpenBlock, span: Span) -> Block {
        self.state.context = open.outer_context;
        Block { stmts: self.state.stmts.drain(open.first_stmt..).collect(), span, is_inline: false }
    }

    /// Appends a statement to the innermost open block.
    pub fn push_stmt(&mut self, kind: StmtKind, span: Span) -> BuildResult<()> {
        let has_type = |expr: ExprId, ty: Type| ty == Type::Error || [ty, Type::Error].contains(&self.module[expr].ty);
        let is_well_typed = match &kind {
            StmtKind::Break if !self.state.context.can_break => return Err(BuildError::MisplacedBreak),
            StmtKind::Continue if !self.state.context.can_continue => return Err(BuildError::MisplacedContinue),
            StmtKind::Declare(var, Some(value)) => has_type(*value, self.module[*var].ty),
            StmtKind::If(condition, ..) => has_type(*condition, Type::BOOL),
            StmtKind::Loop(loop_stmt) => {
                loop_stmt.condition.iter().chain(&loop_stmt.repeat_if).all(|&condition| has_type(condition, Type::BOOL))
            }
            StmtKind::Switch(selector, _) => has_type(*selector, Type::INT) || has_type(*selector, Type::UINT),
            StmtKind::Return(None) => matches!(self.get_return_type(), Type::Void | Type::Error),
            StmtKind::Return(Some(value)) => {
                self.get_return_type() != Type::Void && has_type(*value, self.get_return_type())
            }
            _ => true,
        };
        is_well_typed.then(|| self.state.stmts.push(Stmt::new(kind, span))).ok_or(BuildError::TypeMismatch)
    }
}
