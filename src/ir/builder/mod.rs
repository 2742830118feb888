//! Builds a module for a frontend, in any source language.
//!
//! The builder infers the types of expressions, tracks the open blocks and jump targets, and enforces the size limits
//! that let transforms and emitters recurse freely. Name resolution and implicit conversions are the frontend's job.
//! An operand of `Type::Error` is accepted everywhere and makes the result invalid too, so that a frontend can continue
//! after an error.

mod declarations;
mod expressions;
mod statements;

use std::fmt;

pub use statements::BlockKind;

use super::{Module, Stmt, VarId};
use crate::source::{DiagnosticCode, limits};

/// The state that a `Builder` keeps between calls. It belongs to one module.
#[derive(Default)]
pub struct BuilderState {
    /// For each expression, the length of the longest path from it to a leaf.
    expression_depths: Vec<u16>,
    /// The statements of all open blocks, outermost first.
    stmts: Vec<Stmt>,
    context: statements::StatementContext,
    /// The temporaries that are not declared yet, those of the innermost open function last.
    temporaries: Vec<VarId>,
    constant_scalar_count: usize,
}

/// A short-lived view of a module and its `BuilderState`, so that the frontend can own the module.
pub struct Builder<'a> {
    pub module: &'a mut Module,
    state: &'a mut BuilderState,
}

impl<'a> Builder<'a> {
    pub fn new(module: &'a mut Module, state: &'a mut BuilderState) -> Self {
        Self { module, state }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildError {
    /// An operand, condition, selector, initializer or returned value has a type that the IR does not allow there.
    TypeMismatch,
    MisplacedBreak,
    MisplacedContinue,
    ExpressionTooDeep,
    TypeTooDeep,
    TypeTooLarge,
    TooManyStructs,
    ConstantsTooLarge,
}

pub type BuildResult<T> = Result<T, BuildError>;

impl BuildError {
    pub fn code(self) -> DiagnosticCode {
        match self {
            Self::TypeMismatch => DiagnosticCode::TypeMismatch,
            Self::MisplacedBreak | Self::MisplacedContinue => DiagnosticCode::InvalidControlFlow,
            _ => DiagnosticCode::LimitExceeded,
        }
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (subject, limit) = match self {
            Self::TypeMismatch => return formatter.write_str("The operand types are invalid for this operation."),
            Self::MisplacedBreak => return formatter.write_str("`break` must be inside a loop or a `switch`."),
            Self::MisplacedContinue => return formatter.write_str("`continue` must be inside a loop."),
            Self::ExpressionTooDeep => ("The depth of this expression", limits::HEIGHT as usize),
            Self::TypeTooDeep => ("The nesting depth of this type", limits::BLOCKS as usize),
            Self::TypeTooLarge => ("The scalar count of this type", limits::TYPE_SCALARS),
            Self::TooManyStructs => ("The number of structs", limits::STRUCTS),
            Self::ConstantsTooLarge => ("The scalar count of all constants", limits::CONSTANT_SCALARS),
        };
        write!(formatter, "{subject} exceeds the limit of {limit}.")
    }
}
