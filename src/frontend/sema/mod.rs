//! The type checker. The parser calls it for each construct, and it applies the source language's rules before
//! it hands the construct to `ir::Builder`.
//!
//! An invalid expression gets `Type::Error`, which every rule accepts without reporting a further error.

mod access;
mod call;
mod construct;
mod convert;
mod declare;
mod literals;
mod matrices;
mod operator;
mod operator_rules;
mod overloads;
mod subgroups;
mod textures;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::diagnostics::{DiagnosticSink, ErrorReported};
use super::dialect::Dialect;
use super::token::SourceLocation;
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

pub use call::{is_builtin, list_builtin_names};
pub use convert::{Exprs, RESHAPE_COST, find_common_scalar, find_common_shape, replace_scalar_type};
pub use declare::Param;
pub use operator::resolve_binary_operator;
pub use operator_rules::OperatorRules;
pub use textures::{TextureRequest, get_coordinate_count, get_position_width, get_size_width, has_mip_levels};

#[derive(Clone, Debug)]
pub enum SymbolKind {
    Var(VarId),
    Struct(StructId),
    Functions(SmallVec<FunctionId, 2>),
    /// A type alias. For a matrix, it may also set `FieldLayoutQualifiers::by_rows`.
    Alias(Type, Option<bool>),
    /// Each use is a copy of this expression, such as a field of an anonymous block.
    Expr(ExprId),
    /// A function or struct template, which the parser reparses for each list of type arguments.
    Template {
        index: usize,
        is_struct: bool,
    },
}

struct Binding {
    name: Symbol,
    kind: SymbolKind,
    /// The binding of the same name that this one shadows.
    shadowed: Option<u32>,
}

pub struct Checker<'r> {
    pub module: Module,
    pub report: DiagnosticSink<'r>,
    pub dialect: Dialect,
    bindings: Vec<Binding>,
    /// For each symbol, its innermost binding.
    innermost_bindings: Vec<Option<u32>>,
    /// The start index in `bindings` of each open scope.
    scopes: Vec<usize>,
    builder_state: BuilderState,
    /// The bindings that are hidden while a function from another scope is parsed.
    hidden_bindings: Range<usize>,
    /// The open namespaces, as in `Outer::Inner::`.
    pub namespace: String,
    /// Inputs, and `const` variables whose value is not a compile-time constant.
    pub read_only: FxHashSet<VarId>,

    pub default_arguments: FxHashMap<(FunctionId, usize), ExprId>,
    pub buffer_params: FxHashSet<VarId>,
    structs_with_handles: FxHashSet<StructId>,
    /// HLSL swizzles that span several matrix rows. They are constructors in the IR, but are assignable.
    pub multi_row_swizzles: FxHashSet<ExprId>,
    /// For each function, where it is first called, and whether it has a body yet.
    pub functions: Vec<declare::FunctionState>,
    /// The 64-bit value of each expression that has one of HLSL's literal types.
    wide_values: FxHashMap<ExprId, literals::WideValue>,

    /// For each channel, the dimension that a use requires, if it differs from the declared one.
    pub inferred_dimensions: Vec<(VarId, Dimension)>,
}

impl<'r> Checker<'r> {
    pub fn new(mut module: Module, report: DiagnosticSink<'r>, dialect: Dialect) -> Self {
        module.semantics = dialect.get_semantics();
        Self {
            builder_state: BuilderState::default(),
            module,
            report,
            bindings: Vec::new(),
            innermost_bindings: Vec::new(),
            scopes: Vec::new(),
            dialect,
            hidden_bindings: 0..0,
            namespace: String::new(),
            read_only: Default::default(),

            default_arguments: Default::default(),
            buffer_params: Default::default(),
            structs_with_handles: Default::default(),
            multi_row_swizzles: Default::default(),
            functions: Vec::new(),
            wide_values: Default::default(),

            inferred_dimensions: Vec::new(),
        }
    }

    pub fn open_scope(&mut self) {
        self.scopes.push(self.bindings.len());
    }

    pub fn close_scope(&mut self) {
        for binding in self.bindings.drain(self.scopes.pop().unwrap_or_default()..).rev() {
            self.innermost_bindings[get_symbol_index(binding.name)] = binding.shadowed;
        }
    }

    pub fn is_at_top_level(&self) -> bool {
        self.scopes.is_empty()
    }

    /// Hides the current locals, or all bindings if `hides_globals`. Returns the previous range for `restore_scopes`.
    pub fn hide_scopes(&mut self, hides_globals: bool) -> Range<usize> {
        let start = if hides_globals { 0 } else { self.scopes.first().copied().unwrap_or(self.bindings.len()) };
        std::mem::replace(&mut self.hidden_bindings, start..self.bindings.len())
    }

    pub fn restore_scopes(&mut self, previous: Range<usize>) {
        self.hidden_bindings = previous;
    }

    #[inline]
    fn find_binding(&self, name: Symbol) -> Option<usize> {
        let mut index = self.innermost_bindings.get(get_symbol_index(name)).copied().flatten()? as usize;
        while self.hidden_bindings.contains(&index) {
            index = self.bindings[index].shadowed? as usize;
        }
        Some(index)
    }

    #[inline]
    pub fn lookup(&self, name: Symbol) -> Option<&SymbolKind> {
        let unqualified = self.find_binding(name);
        let binding_index =
            if self.namespace.is_empty() { unqualified } else { self.find_binding_in_namespace(name, unqualified) };
        binding_index.map(|index| &self.bindings[index].kind)
    }

    fn find_binding_in_namespace(&self, name: Symbol, unqualified: Option<usize>) -> Option<usize> {
        let is_local = |index: &usize| self.scopes.first().is_some_and(|start| index >= start);
        let find_qualified = |(end, _): (usize, &str)| {
            self.find_binding(self.module.names.get(format!("{}::{}", &self.namespace[..end], &self.module[name]))?)
        };
        unqualified
            .filter(is_local)
            .or_else(|| self.namespace.rmatch_indices("::").find_map(find_qualified))
            .or(unqualified)
    }

    /// Returns `name` qualified by the open namespaces, or unchanged in a local scope.
    fn qualify_name(&mut self, name: Symbol) -> Symbol {
        match self.namespace.is_empty() || !self.is_at_top_level() {
            true => name,
            false => self.module.intern_symbol(&format!("{}{}", self.namespace, &self.module[name])),
        }
    }

    pub fn create_temporary(&mut self, name: &str, ty: Type) -> VarId {
        let var = self.module.add_temporary(name, ty);
        self.builder().hoist_variable(var);
        var
    }

    /// Whether `ty` is or contains a texture or sampler.
    pub fn contains_handles(&self, ty: Type) -> bool {
        match self.module.get_base_type(ty) {
            Type::Struct(id) => self.structs_with_handles.contains(&id),
            other => other.is_handle(),
        }
    }

    pub fn visible_names(&self) -> impl Iterator<Item = &str> {
        self.bindings.iter().map(|binding| &self.module[binding.name])
    }

    pub fn bind(&mut self, name: Symbol, kind: SymbolKind, location: SourceLocation) {
        let name = self.qualify_name(name);
        // As in C++, a variable may shadow a struct of the same name.
        let may_shadow = |index: usize| {
            self.dialect.rules().variables_shadow_structs
                && matches!((&self.bindings[index].kind, &kind), (SymbolKind::Struct(_), SymbolKind::Var(_)))
        };
        if self
            .find_binding(name)
            .is_some_and(|index| index >= self.scopes.last().copied().unwrap_or(0) && !may_shadow(index))
        {
            self.report.error(
                DiagnosticCode::Redefinition,
                location,
                format!("`{}` is already declared in this scope.", &self.module[name]),
            );
        }
        self.innermost_bindings.resize(self.module.names.len(), None);
        let shadowed = self.innermost_bindings[get_symbol_index(name)].replace(self.bindings.len() as u32);
        self.bindings.push(Binding { name, kind, shadowed });
    }

    pub fn type_of(&self, expr: ExprId) -> Type {
        self.module[expr].ty
    }

    pub fn span_of(&self, expr: ExprId) -> Span {
        self.module[expr].span
    }

    pub fn format_type(&self, ty: Type) -> String {
        self.dialect.format_type(&self.module, ty)
    }

    /// Returns the name of `ty` in backticks.
    pub fn format_quoted_type(&self, ty: Type) -> String {
        format!("`{}`", self.format_type(ty))
    }

    /// Creates the placeholder for an invalid expression.
    pub fn create_error_expr(&mut self, span: Span) -> ExprId {
        self.builder().build_error_expr(span)
    }

    /// Reports `message`, unless one of `operands` is already invalid, and returns an error expression.
    pub fn report_invalid_expr(
        &mut self,
        code: DiagnosticCode,
        operands: &[ExprId],
        location: impl Into<SourceLocation>,
        message: String,
    ) -> ExprId {
        let location = location.into();
        if operands.iter().all(|&operand| self.type_of(operand) != Type::Error) {
            self.report.error(code, location, message);
        }
        self.create_error_expr(location.site)
    }

    #[inline]
    pub fn builder(&mut self) -> Builder<'_> {
        Builder::new(&mut self.module, &mut self.builder_state)
    }

    /// Reports `error`. An exceeded limit ends parsing.
    #[cold]
    pub fn report_build_error(&mut self, error: BuildError, location: impl Into<SourceLocation>) -> ErrorReported {
        match error.code() {
            // The checker has already reported it, in the terms of the source language.
            DiagnosticCode::TypeMismatch if self.report.has_errors() => ErrorReported,
            code @ DiagnosticCode::LimitExceeded => self.report.fatal(code, location, error.to_string()),
            code => self.report.error(code, location, error.to_string()),
        }
    }

    #[inline]
    fn unwrap_expr(&mut self, result: BuildResult<ExprId>, span: Span) -> ExprId {
        result.unwrap_or_else(|error| {
            self.report_build_error(error, span);
            self.create_error_expr(span)
        })
    }

    /// Builds a checked expression whose type follows from its operands.
    pub fn build_expr(&mut self, kind: ExprKind, span: Span) -> ExprId {
        let result = self.builder().build_expr(kind, span);
        self.unwrap_expr(result, span)
    }

    /// Builds a checked expression of type `ty`.
    pub fn add_expr(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        if let (true, ExprKind::Construct(args)) = (self.dialect.rules().has_literal_types, kind) {
            self.module.copy_args(args).into_iter().for_each(|arg| self.narrow_wide_value(arg, ty));
        }
        let result = self.builder().build_typed_expr(kind, ty, span);
        self.unwrap_expr(result, span)
    }

    /// Appends a checked statement to the innermost open block.
    pub fn push_stmt(&mut self, kind: StmtKind, span: Span) {
        if let Err(error) = self.builder().push_stmt(kind, span) {
            self.report_build_error(error, span);
        }
    }

    /// Checks that `expr` has or converts to type `expected`. `describe_use` names the use, as in "A condition".
    pub fn expect_type(
        &mut self,
        expr: ExprId,
        expected: Type,
        describe_use: impl FnOnce(&Module) -> String,
    ) -> ExprId {
        let actual = self.type_of(expr);
        if actual == expected || expected == Type::Error {
            return expr;
        }
        if self.get_conversion_cost(actual, expected).is_some() {
            return self.convert(expr, expected);
        }
        let (describe_use, hint) = (describe_use(&self.module), self.format_conversion_hint(expr, expected));
        let message = format!(
            "{describe_use} must be {}, but is {}.{hint}",
            self.format_quoted_type(expected),
            self.format_quoted_type(actual)
        );
        self.report_invalid_expr(DiagnosticCode::TypeMismatch, &[expr], self.span_of(expr), message)
    }

    /// Returns a hint on converting `expr` to `expected`, with a leading space, or an empty string.
    fn format_conversion_hint(&self, expr: ExprId, expected: Type) -> String {
        let Expr { kind, ty, .. } = self.module[expr];
        match (kind, expected) {
            (ExprKind::Literal(Value::Int(number), _), Type::FLOAT) => format!(" Write `{number}.0`."),
            (ExprKind::Literal(Value::Int(number), _), Type::UINT) => format!(" Write `{number}u`."),
            (_, Type::Scalar(_) | Type::Vector(..))
                if ty.is_scalar() || (ty.is_vector() && ty.width() >= expected.width()) =>
            {
                format!(" Convert it with `{}(…)`.", self.format_type(expected))
            }
            _ => String::new(),
        }
    }
}
