//! Checks the invariants of the IR in linear time. A violation is a bug in the frontend or transform that ran last.
//!
//! Only the live part of the module is checked, which is what `Module::items` reaches.

mod builtins;
mod expressions;
mod interface;
mod statements;
#[cfg(test)]
mod tests;

use super::*;

/// The first violated invariant.
#[derive(Debug)]
pub struct ValidationError {
    pub message: String,
    pub span: Span,
    /// The dump of the item that contains the violation. Empty if the item is too malformed to traverse.
    pub context: String,
}

type Validation<T = ()> = Result<T, ValidationError>;

/// Returns a `ValidationError` at `span`, with a formatted message, unless `condition` holds.
macro_rules! ensure {
    ($condition:expr, $span:expr, $($message:tt)+) => {
        if !$condition {
            return Err(ValidationError { message: format!($($message)+), span: $span, context: String::new() });
        }
    };
}
use ensure;

impl Module {
    pub fn validate(&self) -> Validation {
        // The other checks and the dump index the arenas and recurse, so they need a well-formed tree.
        self.validate_tree()?;
        // A 16-bit operation is computed in 32 bits and then narrowed, so the two widths mix freely.
        if self.list_types().any(Type::is_16_bit) {
            let mut widened = self.clone();
            widened.widen_16_bit_types();
            return widened.validate();
        }
        let mut validator = Validator {
            module: self,
            is_in_scope: vec![false; self.vars.len()],
            is_struct_declared: vec![false; self.structs.len()],
            is_function_defined: vec![false; self.functions.len()],
            locals: Vec::new(),
            result: Type::Void,
        };
        for function in self.collect_defined_functions() {
            let is_duplicate = std::mem::replace(&mut validator.is_function_defined[function.index()], true);
            ensure!(!is_duplicate, self[function].span, "function `{}` is defined twice", &self[self[function].name]);
        }
        // A function sees every struct and global, since a printer that reorders functions emits those first.
        let (functions, data): (Vec<_>, Vec<_>) = self.items.iter().partition(|item| matches!(item, Item::Function(_)));
        for item in data.into_iter().chain(functions) {
            let result = validator.validate_item(item);
            result.map_err(|error| ValidationError { context: self.dump_items(&[item]), ..error })?;
        }
        if self.interface.is_linked() { validator.validate_interface(&self.interface) } else { Ok(()) }
    }

    /// Checks that every id is in range and that no expression has two parents.
    fn validate_tree(&self) -> Validation {
        let ensure_in_range = |arena: &str, index: usize, length: usize| {
            ensure!(index < length, Span::NONE, "{arena} id {index} is out of range for an arena of {length}");
            Ok(())
        };
        let check_var = |var: VarId| ensure_in_range("variable", var.index(), self.vars.len());
        let check_function = |id: FunctionId| ensure_in_range("function", id.index(), self.functions.len());
        let (mut pending, mut declared) = (Vec::new(), Vec::new());
        for &item in &self.items {
            match item {
                Item::Struct(id) => ensure_in_range("struct", id.index(), self.structs.len())?,
                Item::Prototype(function, _) => check_function(function)?,
                Item::Var(var) => {
                    check_var(var)?;
                    pending.extend(self[var].init);
                }
                Item::Function(function) => {
                    check_function(function)?;
                    declared.extend(&self[function].params);
                    self[function].body.visit(&mut |stmt| {
                        pending.extend(stmt.exprs());
                        if let StmtKind::Declare(var, _) = stmt.kind {
                            declared.push(var);
                        }
                    });
                }
            }
        }
        declared.into_iter().try_for_each(check_var)?;
        let mut has_parent = vec![false; self.exprs.len()];
        while let Some(expr) = pending.pop() {
            ensure_in_range("expression", expr.index(), self.exprs.len())?;
            let Expr { kind, span, .. } = self[expr];
            let is_shared = std::mem::replace(&mut has_parent[expr.index()], true);
            ensure!(!is_shared, span, "expression {} has two parents: {kind:?}", expr.index());
            match kind {
                ExprKind::Var(var) => check_var(var)?,
                ExprKind::Call(function, _) => check_function(function)?,
                _ => {}
            }
            self.for_each_operand(kind, |operand| pending.push(operand));
        }
        Ok(())
    }
}

impl Module {
    /// Whether `expr` names a buffer that is indexed by byte offset, as only the HLSL backend produces. The expression
    /// has type void, and the type of an `Index` on it is the accessed type.
    pub(super) fn is_byte_addressed(&self, expr: ExprId) -> bool {
        let is_buffer = |var: VarId| matches!(self[var].storage, Storage::Resource(_));
        matches!(self[expr], Expr { kind: ExprKind::Var(var), ty: Type::Void, .. } if is_buffer(var))
    }
}

struct Validator<'m> {
    module: &'m Module,
    is_in_scope: Vec<bool>,
    is_struct_declared: Vec<bool>,
    is_function_defined: Vec<bool>,
    /// The parameters and locals in scope, innermost last.
    locals: Vec<VarId>,
    /// The result type of the current function.
    result: Type,
}

impl<'m> Validator<'m> {
    fn get_name(&self, var: VarId) -> &'m str {
        &self.module[self.module[var].name]
    }

    fn validate_item(&mut self, item: Item) -> Validation {
        let (module, span) = (self.module, self.module.get_item_span(item));
        match item {
            Item::Struct(id) => {
                let name = &module[module[id].name];
                module[id].fields.iter().try_for_each(|field| self.validate_declared_type(field.ty, span))?;
                let counts = module[id].fields.iter().map(|field| module.scalar_count(field.ty));
                let (cached, actual) = (module[id].scalar_count, counts.fold(0, usize::saturating_add));
                ensure!(cached == actual, span, "struct `{name}` has {actual} scalars but caches a count of {cached}");
                let is_duplicate = std::mem::replace(&mut self.is_struct_declared[id.index()], true);
                ensure!(!is_duplicate, span, "struct `{name}` is declared twice");
            }
            Item::Var(var) => {
                let is_local = matches!(module[var].storage, Storage::Local | Storage::Param(_));
                ensure!(!is_local, span, "top-level variable `{}` has local storage", self.get_name(var));
                self.declare_variable(var, module[var].init, span)?;
                self.locals.clear();
            }
            Item::Function(function) => {
                let Function { params, result, body, .. } = &module[function];
                self.validate_declared_type(*result, span)?;
                for &param in params {
                    let storage = module[param].storage;
                    let is_param = matches!(storage, Storage::Param(_));
                    ensure!(is_param, span, "parameter `{}` has storage {storage:?}", self.get_name(param));
                    self.declare_variable(param, None, span)?;
                }
                self.result = *result;
                self.validate_block(body, statements::JumpTargets::default())?;
                self.close_scope(0);
            }
            Item::Prototype(..) => {}
        }
        Ok(())
    }

    fn validate_declared_type(&self, ty: Type, span: Span) -> Validation {
        match self.module.get_base_type(ty) {
            Type::Struct(id) => {
                // WGSL predeclares some synthesized structs, and allows the others in any order.
                let is_declared = self
                    .module
                    .structs
                    .get(id.index())
                    .is_some_and(|it| it.span.is_none() || self.is_struct_declared[id.index()]);
                ensure!(is_declared, span, "struct {} is used before its declaration", id.index());
            }
            base => ensure!(base != Type::Error, span, "a declaration has the error type"),
        }
        Ok(())
    }

    fn declare_variable(&mut self, var: VarId, value: Option<ExprId>, span: Span) -> Validation {
        let (Var { ty, storage, value: constant, .. }, name) = (&self.module[var], self.get_name(var));
        self.validate_declared_type(*ty, span)?;
        if let Some(value) = value {
            self.validate_typed_expr(value, *ty, "an initializer")?;
        }
        if *storage == Storage::Const {
            ensure!(value.is_some(), span, "constant `{name}` has no initializer");
            let (actual, expected) = (constant.as_ref().map_or(0, |it| it.len()), self.module.scalar_count(*ty));
            ensure!(actual == expected, span, "constant `{name}` has {actual} scalars; expected {expected}");
        }
        // Python's `masks` merges branches that hold copies of one declaration, each of which rebinds the variable.
        if !std::mem::replace(&mut self.is_in_scope[var.index()], true) {
            self.locals.push(var);
        }
        Ok(())
    }

    /// Ends the scope of all but the first `outer_count` locals.
    fn close_scope(&mut self, outer_count: usize) {
        self.locals.drain(outer_count..).for_each(|var| self.is_in_scope[var.index()] = false);
    }

    fn ensure_type(&self, actual: Type, expected: Type, subject: &str, span: Span) -> Validation {
        let format = |ty| self.module.format_glsl_type(ty);
        ensure!(actual == expected, span, "{subject} has type `{}`; expected `{}`", format(actual), format(expected));
        Ok(())
    }
}
