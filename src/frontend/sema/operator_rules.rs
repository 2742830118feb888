//! The points at which a language replaces the checker's rules for an operator.

use super::Checker;
use crate::frontend::token::SourceLocation;
use crate::ir::{BinaryOp, ExprId, Symbol, UnaryOp};
use crate::source::Span;

/// Each method returns the checked expression, or `None` to apply the shared rule, which is that of GLSL ES. In that
/// case it may first convert the operands that it takes by reference.
pub trait OperatorRules {
    /// An `op` of `None` is the prefix `+`.
    fn check_unary(
        &self,
        _: &mut Checker,
        _op: Option<UnaryOp>,
        _operand: &mut ExprId,
        _: SourceLocation,
    ) -> Option<ExprId> {
        None
    }

    fn check_binary(
        &self,
        checker: &mut Checker,
        op: BinaryOp,
        operands: &mut [ExprId; 2],
        location: SourceLocation,
        span: Span,
    ) -> Option<ExprId>;

    /// Checks a binary operator that the source spells out, as opposed to one that the checker generates.
    fn check_source_binary(
        &self,
        checker: &mut Checker,
        op: BinaryOp,
        [left, right]: [ExprId; 2],
        location: SourceLocation,
    ) -> ExprId {
        checker.check_binary(op, left, right, location)
    }

    /// `operands` are the target and the value.
    fn check_assignment(
        &self,
        _: &mut Checker,
        _: Option<BinaryOp>,
        _operands: [ExprId; 2],
        _: SourceLocation,
    ) -> Option<ExprId> {
        None
    }

    fn check_ternary(
        &self,
        _: &mut Checker,
        _condition: ExprId,
        _branches: &mut [ExprId; 2],
        _: Span,
    ) -> Option<ExprId> {
        None
    }

    fn check_member_access(&self, _: &mut Checker, _base: ExprId, _name: Symbol, _: Span) -> Option<ExprId> {
        None
    }

    fn check_index(&self, _: &mut Checker, _base: ExprId, _index: &mut ExprId, _: Span) -> Option<ExprId> {
        None
    }
}
