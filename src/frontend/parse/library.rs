//! Built-in functions that are implemented in GLSL, so that every target supports them.
//!
//! A function is instantiated at its first call, for that call's types. `F`, `I`, `U` and `B` are float, int, uint and
//! bool types with the width of the arguments so declared, and `T` also has those arguments' scalar type. `S` is the
//! first argument's type, and `V` is its texel type. A function whose body is a single `return` is inlined.

use super::{Parser, TokenCursor};

use crate::frontend::diagnostics::ParseResult;
use crate::frontend::dialect::Dialect;
use crate::frontend::lexer::lex_internal;
use crate::frontend::library::Library;
use crate::frontend::sema::{SymbolKind, find_common_scalar, find_common_shape};
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::Span;

pub const GLSL: Library = Library(include_str!("../glsl/library.glsl"));
pub const HLSL: Library = Library(include_str!("../hlsl/library.glsl"));

#[derive(Clone, Copy)]
pub struct CallSite<'a> {
    pub name: &'a str,
    pub symbol: Symbol,
    pub args: &'a [ExprId],
    pub location: SourceLocation,
    pub span: Span,
}

/// Returns the names of the library's public functions. Names with an underscore are internal.
pub fn get_function_names(library: Library) -> impl Iterator<Item = &'static str> {
    library.list_names().filter(|name| !name.contains('_'))
}

impl Parser<'_> {
    /// Builds `call` to a function of `library`. Returns `None` if `library` has no such function.
    pub fn call_library_function(&mut self, library: Library, call: &CallSite) -> Option<ExprId> {
        let overload = library.list_overloads(call.name).find(|it| it.list_param_types().count() == call.args.len())?;
        let (text, params) = (overload.text, Vec::from_iter(overload.list_param_types()));
        let types = |letters: &'static str| {
            let declared = params.iter().zip(call.args).filter(move |(param, _)| letters.contains(**param));
            declared.map(|(_, &arg)| self.check.type_of(arg))
        };
        let scalar = find_common_scalar(types("T").chain([Type::INT])).unwrap_or(Scalar::Int);
        let (shape, first) = (find_common_shape(types("TFIUB"), scalar), self.check.type_of(call.args[0]));
        let key = (text.as_ptr() as usize, shape, if params[0] == "S" { first } else { Type::Void });
        if shape.is_matrix() || call.args.iter().any(|&arg| self.check.type_of(arg) == Type::Error) {
            return Some(self.check.report_invalid_arguments(call.name, call.args, call.location));
        }
        if !self.library_instances.contains_key(&key) {
            let texel = if let Type::Texture(texture) = first { texture.texel_type() } else { Type::VEC4 };
            let generic_scalars =
                [("F", Scalar::Float), ("I", Scalar::Int), ("U", Scalar::Uint), ("B", Scalar::Bool), ("T", scalar)];
            let aliases = generic_scalars
                .into_iter()
                .map(|(name, scalar)| (name, shape.with_scalar(scalar)))
                .chain([("S", first), ("V", texel)]);
            let function =
                self.instantiate_library_function(text, aliases.map(|(name, ty)| (name, SymbolKind::Alias(ty, None))));
            self.library_instances.insert(key, function);
        }
        let overload =
            self.library_instances[&key].and_then(|function| self.check.find_best_overload(&[function], call.args));
        let Some((_, function)) = overload else {
            return Some(self.check.report_invalid_arguments(call.name, call.args, call.location));
        };
        let result = self.check.build_converted_call(function, call.args, call.location, call.span);
        Some(self.try_inline_call(result).unwrap_or(result))
    }

    /// Parses `text` with only `names` in scope. Returns `None` on a type error, which the caller must report.
    pub fn instantiate_library_function(
        &mut self,
        text: &str,
        names: impl IntoIterator<Item = (&'static str, SymbolKind)>,
    ) -> Option<FunctionId> {
        let names = names.into_iter().map(|(name, kind)| (self.check.module.intern_symbol(name), kind)).collect();
        let tokens = lex_internal(text, Dialect::INTERNAL, &mut self.check.module.names, &mut self.check.report);
        let cursor = std::mem::replace(&mut self.cursor, TokenCursor::new(tokens));
        let (words, dialect) =
            (std::mem::take(&mut self.keyword_cache), std::mem::replace(&mut self.check.dialect, Dialect::INTERNAL));
        let checkpoint = self.check.report.create_checkpoint();
        let function = self.parse_out_of_line(0, None, names, Self::parse_detached_function);
        (self.cursor, self.keyword_cache, self.check.dialect) = (cursor, words, dialect);
        function.ok().filter(|_| !self.check.report.roll_back(checkpoint))
    }

    /// Runs `parse` from token `start` with `names` as the only locals, then restores the parser's state. Globals are
    /// resolved from `namespace`, or hidden if it is `None`.
    pub fn parse_out_of_line<T>(
        &mut self,
        start: usize,
        namespace: Option<String>,
        names: Vec<(Symbol, SymbolKind)>,
        parse: impl FnOnce(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<T> {
        let (hidden_scopes, saved_position) =
            (self.check.hide_scopes(namespace.is_none()), std::mem::replace(&mut self.cursor.position, start));
        let namespace = std::mem::replace(&mut self.check.namespace, namespace.unwrap_or_default());

        let result = self.with_scope(|parser| {
            names.into_iter().for_each(|(name, symbol_kind)| parser.check.bind(name, symbol_kind, Span::NONE.into()));
            parser.with_block_nesting(parse)
        });
        self.check.restore_scopes(hidden_scopes);
        self.check.namespace = namespace;
        self.cursor.position = saved_position;
        result
    }

    /// Inlines `call` if its callee is a single `return` and no argument would be evaluated twice.
    fn try_inline_call(&mut self, call: ExprId) -> Option<ExprId> {
        let module = &mut self.check.module;
        let Expr { kind: ExprKind::Call(function, args), span, .. } = module[call] else { return None };
        let [Stmt { kind: StmtKind::Return(Some(body)), .. }] = module[function].body.stmts[..] else { return None };
        let bindings: Vec<_> = module[function].params.iter().copied().zip(module.copy_args(args)).collect();
        for &(param, arg) in &bindings {
            let mut uses = 0;
            module.visit_expr(body, &mut |subexpr| uses += u32::from(module[subexpr].kind == ExprKind::Var(param)));
            if uses > 1 && !module.is_simple(arg) {
                module[arg].is_constant().then(|| module.fold_constant_expr(arg))?;
            }
        }
        Some(self.substitute_params(body, &bindings, span))
    }

    fn substitute_params(&mut self, expr: ExprId, bindings: &[(VarId, ExprId)], span: Span) -> ExprId {
        let Expr { kind, ty, .. } = self.check.module[expr];
        if let Some(&(_, arg)) = bindings.iter().find(|(param, _)| kind == ExprKind::Var(*param)) {
            return self.check.module.duplicate_expr(arg);
        }
        let operands: Vec<_> = self
            .check
            .module
            .collect_operands(expr)
            .into_iter()
            .map(|subexpr| self.substitute_params(subexpr, bindings, span))
            .collect();
        match self.check.module.with_operands(kind, &operands) {
            ExprKind::Swizzle(base, swizzle) => self.check.build_swizzle(base, swizzle, span),
            kind => self.check.add_expr(kind, ty, span),
        }
    }
}
