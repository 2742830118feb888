//! Statements. Control flow keeps the structure of the source.

use serde::{Deserialize, Serialize};

use super::{ExprId, VarId};
use crate::source::Span;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    pub span: Span,
    /// Whether the block is on the same source line as its `if` or loop header.
    pub is_inline: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum StmtKind {
    /// A local or a constant. Without an initializer it is zeroed each time the statement executes.
    Declare(VarId, Option<ExprId>),
    Expr(ExprId),
    Block(Block),
    /// Condition, then, else.
    If(ExprId, Block, Block),
    Loop(Box<Loop>),
    Switch(ExprId, Vec<Case>),
    Break,
    Continue,
    Return(Option<ExprId>),
    Discard,
}

/// `for`, `while` and `do`: after `init`, each iteration executes `condition`, `body`, `update` and `repeat_if`.
/// `continue` jumps to `update`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Loop {
    pub init: Block,
    pub condition: Option<ExprId>,
    pub body: Block,
    pub update: Block,
    pub repeat_if: Option<ExprId>,
}

/// While `Module::cases_fall_through`, a case continues into the next, and its declarations are in scope in later cases.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    /// Constants; `None` is `default`.
    pub labels: Vec<Option<ExprId>>,
    pub body: Block,
}

impl Stmt {
    pub fn new(kind: StmtKind, span: Span) -> Self {
        Self { kind, span }
    }

    /// Whether control flow can never reach the next statement.
    pub fn always_terminates(&self) -> bool {
        match &self.kind {
            StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => true,
            StmtKind::Block(block) => block.always_terminates(),
            StmtKind::If(_, then, otherwise) => then.always_terminates() && otherwise.always_terminates(),
            StmtKind::Switch(_, cases) => {
                cases.iter().any(|case| case.labels.contains(&None))
                    && cases.iter().all(|case| case.body.always_terminates() && !case.body.contains_break())
            }
            _ => false,
        }
    }
}

impl Block {
    pub const EMPTY: Self = Self { stmts: Vec::new(), span: Span::NONE, is_inline: false };

    /// Creates a synthesized block, which has no braces in the source.
    pub fn from_stmts(stmts: Vec<Stmt>) -> Self {
        Self { stmts, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.stmts.is_empty()
    }

    /// Whether control flow can never reach the end of the block.
    pub fn always_terminates(&self) -> bool {
        self.stmts.iter().rev().any(Stmt::always_terminates)
    }

    /// Whether the block contains a `break` that targets the enclosing loop or switch.
    pub fn contains_break(&self) -> bool {
        self.stmts.iter().any(|stmt| match stmt.kind {
            StmtKind::Break => true,
            StmtKind::Loop(_) | StmtKind::Switch(..) => false,
            _ => stmt.blocks().into_iter().any(Block::contains_break),
        })
    }

    /// Whether the block contains a `continue` that targets the enclosing loop.
    pub fn contains_continue(&self) -> bool {
        self.stmts.iter().any(|stmt| match stmt.kind {
            StmtKind::Continue => true,
            StmtKind::Loop(_) => false,
            _ => stmt.blocks().into_iter().any(Block::contains_continue),
        })
    }
}
