//! Classifies identifiers as keywords, built-in types or ordinary names, by language.

use super::dialect::Dialect;

use crate::ir::{Direction, Interpolation, MatrixShape, Module, Scalar, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IdentifierKind {
    Name,
    Type(Type),
    /// A sampler type for which Shadertoy has no texture.
    UnsupportedSampler,
    /// A type that cannot be translated, with its description for the error message.
    Unsupported(&'static str),
    /// GLSL's `samplerBuffer`, or `imageBuffer` if the flag (writable) is set.
    TexelBuffer(Scalar, bool),
    /// An HLSL matrix that `Type::Matrix` cannot represent.
    MatrixArray(MatrixShape),
    /// HLSL's buffers, `vector` and `matrix` take template arguments.
    Buffer(BufferKind),
    Vector,
    Matrix,
    Qualifier(Qualifier),
    Bool(bool),
    Struct,
    Precision,
    If,
    Else,
    For,
    While,
    Do,
    Switch,
    Case,
    Default,
    Break,
    Continue,
    Return,
    Discard,
    Reserved,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Qualifier {
    Invariant,
    Interpolation(Interpolation),
    Layout,
    Centroid,
    Const,
    Uniform,
    Direction(Direction),
    Precision,
}

impl Qualifier {
    /// Qualifiers must appear in ascending rank, each rank at most once.
    pub fn rank(self) -> u8 {
        match self {
            Self::Invariant => 0,
            Self::Interpolation(_) | Self::Layout => 1,
            Self::Centroid | Self::Const => 2,
            Self::Uniform | Self::Direction(_) => 3,
            Self::Precision => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BufferKind {
    Constant,
    Elements { is_writable: bool },
    Bytes { is_writable: bool },
}

/// The keywords and built-in names of a language.
pub trait Vocabulary {
    /// Classifies an identifier that is not a keyword of every language.
    fn classify_identifier(&self, identifier: &str, dialect: Dialect) -> IdentifierKind;

    fn format_type(&self, module: &Module, ty: Type, dialect: Dialect) -> String;

    /// Returns this language's form of `name`, if that is a common built-in of another language.
    fn find_equivalent(&self, name: &str) -> Option<&'static str>;

    /// These lists hold the names that completion and spelling suggestions offer.
    fn list_functions(&self, dialect: Dialect) -> Vec<&'static str>;
    fn list_types(&self, dialect: Dialect) -> Vec<&'static str>;
    fn list_variables(&self, _: Dialect) -> Vec<&'static str> {
        Vec::new()
    }
}

pub fn classify_identifier(identifier: &str, dialect: Dialect) -> IdentifierKind {
    match identifier {
        "void" => IdentifierKind::Type(Type::Void),
        "const" => IdentifierKind::Qualifier(Qualifier::Const),
        "uniform" => IdentifierKind::Qualifier(Qualifier::Uniform),
        "in" => IdentifierKind::Qualifier(Qualifier::Direction(Direction::In)),
        "out" => IdentifierKind::Qualifier(Qualifier::Direction(Direction::Out)),
        "inout" => IdentifierKind::Qualifier(Qualifier::Direction(Direction::InOut)),
        "true" => IdentifierKind::Bool(true),
        "false" => IdentifierKind::Bool(false),
        "struct" => IdentifierKind::Struct,
        "if" => IdentifierKind::If,
        "else" => IdentifierKind::Else,
        "for" => IdentifierKind::For,
        "while" => IdentifierKind::While,
        "do" => IdentifierKind::Do,
        "switch" => IdentifierKind::Switch,
        "case" => IdentifierKind::Case,
        "default" => IdentifierKind::Default,
        "break" => IdentifierKind::Break,
        "continue" => IdentifierKind::Continue,
        "return" => IdentifierKind::Return,
        "discard" => IdentifierKind::Discard,
        _ => dialect.rules().vocabulary.classify_identifier(identifier, dialect),
    }
}
