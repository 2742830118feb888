//! Expressions.

use serde::{Deserialize, Serialize};

use super::{Builtin, ExprId, FunctionId, Symbol, Type, Value, VarId};
use crate::source::Span;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
    pub traits: Traits,
    /// Whether the expression, or the operator before it, starts a source line.
    pub starts_line: bool,
}

bitflags::bitflags! {
    /// Summarizes an expression and all its subexpressions, so that transforms can skip it without a traversal.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Traits: u8 {
        /// Not a compile-time constant.
        const RUNTIME = 1;
        /// An assignment, `++`, `--`, comma or `modf`, which only some targets allow inside an expression.
        const STORES = 1 << 1;
        /// Writes a variable or discards, directly or in a callee.
        const EFFECTS = 1 << 2;
        /// A call to a function of the source. A call to a polyfill may or may not set it.
        const CALLS = 1 << 3;
        /// A texture read.
        const SAMPLES = 1 << 4;
        /// A `?:`.
        const CONDITIONAL = 1 << 5;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ExprKind {
    /// A value and its source spelling, if any. Only a folded constant or a wrapped `int` is negative.
    Literal(Value, Option<Symbol>),
    Var(VarId),
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    /// `target = value`, or with an operator `target += value`.
    Assign(Option<BinaryOp>, ExprId, ExprId),
    /// `++` or `--`, with `Add` or `Sub` as its operator.
    Step {
        op: BinaryOp,
        target: ExprId,
        postfix: bool,
    },
    /// Condition, then, else. Only one branch is evaluated.
    Ternary(ExprId, ExprId, ExprId),
    Comma(ExprId, ExprId),
    /// The operand is a vector. In a store target it is not itself a swizzle.
    Swizzle(ExprId, Swizzle),
    Field(ExprId, u32),
    Index(ExprId, ExprId),
    /// Constructs or converts to the expression's type by GLSL's rules. With no arguments, the type's zero value.
    Construct(ExprList),
    Builtin(Builtin, ExprList),
    Call(FunctionId, ExprList),
}

/// A range of arguments; `module[list]` returns them as a slice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExprList {
    pub(super) start: u32,
    pub(super) len: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnaryOp {
    Negate,
    /// Logical negation of a bool, or of each component of a bool vector.
    Not,
    Complement,
}

/// Operators are component-wise, and a scalar operand is broadcast to every component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// The linear-algebraic product of a matrix and a matrix or vector, in either order.
    MatMul,
    Div,
    /// The result has the sign of the left operand. The operands may be floats.
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    /// On vectors `Eq` and `Ne` give a vector. On matrices, arrays and structs they give one bool.
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// Takes two bools and short-circuits, as does `Or`.
    And,
    Or,
}

/// The selected components of a vector, and whether the source used `rgba` or `xyzw`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Swizzle {
    components: [u8; 4],
    len: u8,
    pub uses_rgba: bool,
}

impl Swizzle {
    pub fn new(selected: &[u8], uses_rgba: bool) -> Self {
        let mut components = [0; 4];
        components[..selected.len()].copy_from_slice(selected);
        Self { components, len: selected.len() as u8, uses_rgba }
    }

    pub fn components(&self) -> &[u8] {
        &self.components[..self.len.into()]
    }

    pub fn letters(&self) -> impl Iterator<Item = char> {
        let letters = if self.uses_rgba { b"rgba" } else { b"xyzw" };
        self.components().iter().map(|&component| letters[usize::from(component)].into())
    }
}

impl UnaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Negate => "-",
            Self::Not => "!",
            Self::Complement => "~",
        }
    }
}

impl BinaryOp {
    /// Returns the operator's token in C-like languages.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul | Self::MatMul => "*",
            Self::Div => "/",
            Self::Rem => "%",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
            Self::And => "&&",
            Self::Or => "||",
        }
    }

    /// Returns the precedence in C-like languages; higher binds tighter. Level 2 is GLSL's `^^`.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Or => 1,
            Self::And => 3,
            Self::BitOr => 4,
            Self::BitXor => 5,
            Self::BitAnd => 6,
            Self::Eq | Self::Ne => 7,
            Self::Lt | Self::Le | Self::Gt | Self::Ge => 8,
            Self::Shl | Self::Shr => 9,
            Self::Add | Self::Sub => 10,
            Self::Mul | Self::MatMul | Self::Div | Self::Rem => 11,
        }
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, Self::And | Self::Or)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::BitAnd | Self::BitOr | Self::BitXor)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }
}

impl Expr {
    pub fn is_constant(&self) -> bool {
        !self.traits.contains(Traits::RUNTIME)
    }

    pub fn has_any_trait(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }
}
