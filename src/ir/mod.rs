//! The typed, language-independent IR that frontends build, transforms rewrite and backends emit.
//!
//! Expressions are stored in an arena and each has one parent, so a transform may replace one in place by its id.

pub mod analysis;
mod arrays;
mod builder;
mod builtins;
mod dump;
mod edit;
mod eval;
mod eval_builtin;
mod expr;
mod import;
mod interface;
#[cfg(test)]
pub mod interpret;
mod layout;
pub mod limit_checks;
mod matrices;
mod resources;
mod semantics;
mod sizes;
mod stmt;
mod texture;
mod types;
mod typing;
mod validate;
mod value;
mod visit;

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use string_interner::{StringInterner, backend::StringBackend};

pub use analysis::effects::Effects;
pub use arrays::ArrayId;
pub use builder::{BlockKind, BuildError, BuildResult, Builder, BuilderState};
pub use builtins::*;
pub use eval::{compute_float_arithmetic, compute_integer_arithmetic, fold_binary, get_broadcast_component};
pub use expr::*;
pub use interface::*;
pub use layout::*;
pub use matrices::MatrixShape;
pub use resources::*;
pub use semantics::Semantics;
pub use sizes::{SizeExpr, SizeId, SizeKind};
pub use stmt::*;
pub use texture::*;
pub use types::*;
pub use validate::ValidationError;
pub use value::*;

use crate::source::Span;

pub type Symbol = string_interner::symbol::SymbolU32;
pub type Names = StringInterner<StringBackend<Symbol>, FxBuildHasher>;

/// Returns the index of `symbol`. Indices are dense and start at zero, so a table keyed by symbol can be a vector.
pub fn get_symbol_index(symbol: Symbol) -> usize {
    string_interner::Symbol::to_usize(symbol)
}

macro_rules! arena_ids {
    ($($id:ident => $field:ident: $item:ty),* $(,)?) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $id(pub u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Module {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$field[id.index()]
            }
        }

        impl IndexMut<$id> for Module {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.index()]
            }
        }
    )*};
}

arena_ids! {
    ExprId => exprs: Expr,
    VarId => vars: Var,
    FunctionId => functions: Function,
    StructId => structs: Struct,
}

impl Index<Symbol> for Module {
    type Output = str;
    fn index(&self, symbol: Symbol) -> &str {
        self.names.resolve(symbol).expect("symbols come from this module")
    }
}

impl Index<ExprList> for Module {
    type Output = [ExprId];
    fn index(&self, list: ExprList) -> &[ExprId] {
        &self.lists[list.start as usize..][..list.len as usize]
    }
}

/// The IR of one shader pass. The arenas may hold dead entries; `items` determines what is emitted.
///
/// It is serialized only for naga's writers in their own WebAssembly modules, without the fields they do not read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    pub names: Names,
    pub exprs: Vec<Expr>,
    lists: Vec<ExprId>,
    pub vars: Vec<Var>,
    pub functions: Vec<Function>,
    pub structs: Vec<Struct>,
    arrays: arrays::ArrayTypes,
    sizes: sizes::SizeExprs,
    /// The top-level declarations, in source order.
    pub items: Vec<Item>,
    /// The function that the GPU calls. `interface` describes its parameters and its result.
    pub entry: FunctionId,
    pub semantics: Semantics,
    /// Whether control continues from the end of a `Case` into the next one. Otherwise it leaves the switch.
    pub cases_fall_through: bool,
    pub interface: Rc<Interface>,
    /// The public API's form of `interface`.
    #[serde(skip)]
    pub reflection: Option<Rc<crate::graph::Reflection>>,
    /// Comments and blank lines in source order. Printers interleave them with the code by source position.
    #[serde(skip)]
    pub trivia: Rc<[Trivia]>,
    /// An upper bound on the depth of any expression, in operators.
    pub max_expression_depth: u32,
    /// The reason for each rewrite that a transform reported.
    #[serde(skip)]
    pub notes: Vec<(Span, &'static str)>,
}

impl Module {
    /// Returns the interface for modification. It is copied first if another module shares it.
    pub fn interface_mut(&mut self) -> &mut Interface {
        Rc::make_mut(&mut self.interface)
    }

    /// Creates an empty module whose capacity suits a typical source of `bytes` bytes.
    pub fn with_capacity_for_source(bytes: usize) -> Self {
        Self {
            names: Names::with_capacity(64 + bytes / 64),
            exprs: Vec::with_capacity(64 + bytes / 4),
            lists: Vec::with_capacity(16 + bytes / 16),
            vars: Vec::with_capacity(32 + bytes / 64),
            functions: Vec::new(),
            structs: Vec::new(),
            arrays: Default::default(),
            sizes: Default::default(),
            items: Vec::new(),
            entry: FunctionId::default(),
            semantics: Semantics::default(),
            cases_fall_through: true,
            interface: Rc::default(),
            reflection: None,
            trivia: Rc::default(),
            max_expression_depth: 0,
            notes: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Item {
    Struct(StructId),
    Var(VarId),
    Function(FunctionId),
    /// A forward declaration, for targets that require declaration before use.
    Prototype(FunctionId, Span),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Var {
    pub name: Symbol,
    pub ty: Type,
    pub storage: Storage,
    /// The whole declaration.
    pub span: Span,
    /// The initializer of a top-level variable. A local's initializer is in its `Declare` statement.
    pub init: Option<ExprId>,
    /// For constants: every scalar, in order.
    pub value: Option<Rc<[Value]>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Storage {
    Local,
    Param(Direction),
    /// A named constant, at the top level or in a function.
    Const,
    /// A constant that the host may set when it builds its pipeline.
    Override,
    /// A private top-level variable, with one instance per invocation.
    Global,
    /// The stage input that `Interface::frag_coord` describes. It is not among the module's items.
    Input,
    /// A uniform that is accessed by its own name. It is in the `members` of a buffer, or else is a loose uniform, which
    /// `transform::lay_out_uniforms` adds to `Interface::default_buffer`.
    Uniform,
    /// A buffer, texture or sampler, which one of `Interface::resources` describes.
    Resource(ResourceSpace),
    /// Shared by all invocations of a workgroup.
    Shared,
}

impl Storage {
    /// Whether the variable outlives a call and the shader may write it.
    pub fn is_mutable_global(self) -> bool {
        matches!(self, Self::Global | Self::Shared | Self::Resource(ResourceSpace::ReadWrite))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    /// Overloads share a name until names are allocated for a target.
    pub name: Symbol,
    pub params: Vec<VarId>,
    pub result: Type,
    pub body: Block,
    pub span: Span,
    pub effects: Effects,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Struct {
    pub name: Symbol,
    pub fields: Vec<Field>,
    pub span: Span,
    /// The scalar count and the struct nesting depth. Cached, since computing them could take exponential time.
    pub scalar_count: usize,
    pub depth: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Field {
    pub name: Symbol,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Trivia {
    pub span: Span,
    /// The text between the comment's delimiters, or `None` for a blank line.
    pub comment: Option<Box<str>>,
    pub is_block: bool,
    /// The end offset of the preceding code, if that is on the same line.
    pub preceding_code_end: Option<u32>,
}
