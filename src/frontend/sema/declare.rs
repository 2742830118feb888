//! Declarations of variables, types and functions.

use super::{Checker, SymbolKind};
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::{DiagnosticCode, Span, limits};

#[derive(Default)]
pub struct FunctionState {
    pub first_call: Option<SourceLocation>,
    pub has_body: bool,
}

pub struct Param {
    pub var: VarId,
    pub is_const: bool,
    /// The location of the parameter's name, if it has one.
    pub name_location: Option<SourceLocation>,
    pub default: Option<ExprId>,
}

impl Checker<'_> {
    /// Freezes the specialization constants in `expr` at their defaults, since no target can size a local array by one.
    pub fn freeze_specialization_constants(&mut self, expr: ExprId) -> ExprId {
        if self.dialect.is_strict() {
            return expr;
        }
        let mut subexpressions = Vec::new();
        self.module.visit_expr(expr, &mut |subexpression| subexpressions.push(subexpression));
        for subexpression in subexpressions {
            if let ExprKind::Var(var) = self.module[subexpression].kind
                && let Var { storage, init: Some(init), name, .. } = self.module[var]
                && (storage == Storage::Override || self.read_only.remove(&var))
            {
                let init = self.freeze_specialization_constants(init);
                if storage == Storage::Override {
                    let message = format!(
                        "`{}` is used as a size here, so it keeps its default value and cannot be specialized.",
                        &self.module[name]
                    );
                    self.report.warn(DiagnosticCode::FixedSpecializationConstant, self.span_of(subexpression), message);
                }
                self.module[var].value = self.evaluate_constant(init);
                self.module[var].storage = if self.module[var].value.is_some() { Storage::Const } else { storage };
            }
            self.module.set_expr_kind(subexpression, self.module[subexpression].kind);
        }
        if self.dialect.rules().has_lossy_conversions && self.type_of(expr) == Type::FLOAT {
            self.convert(expr, Type::INT)
        } else {
            expr
        }
    }

    /// Returns the value of `n` in `[n]`, and its expression if that references a named constant.
    pub fn check_array_length(&mut self, length: ExprId) -> Option<(u32, Option<SizeId>)> {
        let length = self.freeze_specialization_constants(length);
        let number = self.module.evaluate_integer(length).filter(|&number| number > 0);
        if number.is_none() {
            self.report_invalid_expr(
                DiagnosticCode::ConstantRequired,
                &[length],
                self.span_of(length),
                "An array size must be a positive integer constant.".into(),
            );
        }
        number.map(|number| (number as u32, self.module.add_size(length)))
    }

    pub fn check_array_type(
        &mut self,
        element: Type,
        (length, size): (u32, Option<SizeId>),
        location: SourceLocation,
    ) -> Type {
        let (code, message) = match element {
            Type::Error => return element,
            Type::Array(array) if self.module[array].length == 0 => {
                (DiagnosticCode::UnsupportedFeature, "WebGPU cannot bind an array of buffers.")
            }
            Type::Array(_) if self.dialect.is_strict() => {
                (DiagnosticCode::InvalidType, "GLSL ES 3.00 has no arrays of arrays. Put the inner array in a struct.")
            }
            Type::Void => (DiagnosticCode::InvalidType, "An array element cannot be `void`."),
            Type::Texture(_) if self.dialect.is_hosted() => (
                DiagnosticCode::UnsupportedFeature,
                "Arrays of samplers are not supported here. Pass each sampler separately.",
            ),
            _ => {
                let array = self.builder().declare_array_type(element, length, size);
                return self.unwrap_type(array, location);
            }
        };
        self.report.error(code, location, message);
        Type::Error
    }

    fn unwrap_type(&mut self, result: BuildResult<Type>, location: SourceLocation) -> Type {
        result.map_err(|error| self.report_build_error(error, location)).unwrap_or(Type::Error)
    }

    pub fn declare_struct(&mut self, name: Symbol, fields: Vec<Field>, span: Span) -> Type {
        let mut names = rustc_hash::FxHashSet::default();
        for field in &fields {
            match field.ty {
                Type::Void => self.report.error(DiagnosticCode::InvalidType, field.span, "A field cannot be `void`."),
                Type::Texture(_) if self.dialect.is_hosted() => self.report.error(
                    DiagnosticCode::UnsupportedFeature,
                    field.span,
                    "Samplers are not supported as struct fields here. Pass each sampler separately.",
                ),
                _ if names.insert(field.name) => continue,
                _ => self.report.error(
                    DiagnosticCode::Redefinition,
                    field.span,
                    format!("Duplicate field `{}`.", &self.module[field.name]),
                ),
            };
        }
        if fields.is_empty() {
            self.report.error(DiagnosticCode::InvalidType, span, "A struct needs at least one field.");
        }
        if fields.is_empty()
            || fields.iter().any(|field| {
                matches!(field.ty, Type::Error | Type::Void) || (field.ty.is_handle() && self.dialect.is_hosted())
            })
        {
            return Type::Error;
        }
        let has_handles = fields.iter().any(|field| self.contains_handles(field.ty));
        let id = self.builder().declare_struct(name, fields, span);
        self.structs_with_handles.extend(id.ok().filter(|_| has_handles));
        self.unwrap_type(id.map(Type::Struct), span.into())
    }

    /// Declares a variable, and returns it with its checked initializer.
    pub fn declare_var(&mut self, mut var: Var, location: SourceLocation) -> (VarId, Option<ExprId>) {
        let name = var.name;
        let error = match (var.ty, var.storage, var.init) {
            (Type::Void, ..) => Some("A variable cannot be `void`."),
            (_, Storage::Uniform, Some(_)) if self.dialect.is_strict() => Some("A uniform cannot have an initializer."),
            (_, Storage::Resource(_) | Storage::Shared, Some(_)) => {
                Some("A buffer or shared variable cannot have an initializer.")
            }
            (ty, Storage::Local | Storage::Global | Storage::Const | Storage::Shared, _)
                if self.contains_handles(ty) =>
            {
                Some("A sampler must be a uniform or a function parameter.")
            }
            (_, Storage::Const | Storage::Override, None) => Some("A constant needs an initializer."),
            _ => None,
        };
        if let Some(message) = error {
            self.report.error(DiagnosticCode::InvalidDeclaration, location, message);
            var.ty = Type::Error;
        }
        let init = var
            .init
            .map(|init| self.expect_type(init, var.ty, |module| format!("The initializer of `{}`", &module[name])));
        // Some targets print the size only in the constructor.
        if let Some(init) = init.filter(|&init| self.type_of(init) == var.ty)
            && !self.module.list_size_constants(var.ty).is_empty()
        {
            self.module[init].ty = var.ty;
        }
        if let (Storage::Const, Some(init)) = (var.storage, init) {
            var.value = self.evaluate_constant(init);
            if self.type_of(init) == Type::Error {
                // The constant's value would not have the components that its type requires.
                var.ty = Type::Error;
            } else if var.value.is_none() && !self.dialect.is_strict() {
                var.storage = if self.is_at_top_level() { Storage::Global } else { Storage::Local };
                self.read_only.insert(VarId(self.module.vars.len() as u32));
            } else if var.value.is_none() {
                let message = format!(
                    "The initializer of `{}` is not a constant expression. Remove `const`.",
                    &self.module[name]
                );
                self.report_invalid_expr(DiagnosticCode::ConstantRequired, &[init], self.span_of(init), message);
                var.ty = Type::Error;
            }
        }
        var.init = init.filter(|_| self.is_at_top_level());
        let id = self.builder().declare_variable(var);
        self.bind(name, SymbolKind::Var(id), location);
        (id, init)
    }

    pub fn evaluate_constant(&mut self, init: ExprId) -> Option<std::rc::Rc<[Value]>> {
        let value = self.builder().evaluate_constant(init);
        value.map_err(|error| self.report_build_error(error, self.span_of(init))).ok()?
    }

    /// Declares a function, or finds its earlier prototype. The flag is true if the function is new.
    pub fn declare_function(
        &mut self,
        name: Symbol,
        result: Type,
        params: &[Param],
        location: SourceLocation,
    ) -> (FunctionId, bool) {
        self.read_only.extend(params.iter().filter(|param| param.is_const).map(|param| param.var));
        let (full_name, scope) = (self.qualify_name(name), self.scopes.last().copied().unwrap_or(0));
        let binding = self
            .find_binding(full_name)
            .filter(|&index| index >= scope && matches!(self.bindings[index].kind, SymbolKind::Functions(_)));
        let types = || params.iter().map(|param| self.module[param.var].ty);
        if let Some(SymbolKind::Functions(overloads)) = binding.map(|index| &self.bindings[index].kind)
            && let Some(&prototype) = overloads.iter().find(|&&function| self.param_types(function).eq(types()))
        {
            let get_qualifiers = |var: VarId| (self.module.get_direction(var), self.read_only.contains(&var));
            let has_same_qualifiers = self.module[prototype]
                .params
                .iter()
                .zip(params)
                .all(|(&old, new)| get_qualifiers(old) == get_qualifiers(new.var));
            if !has_same_qualifiers || self.module[prototype].result != result {
                let difference =
                    if has_same_qualifiers { "a different return type" } else { "different parameter qualifiers" };
                self.report.error(
                    DiagnosticCode::Redefinition,
                    location,
                    format!("`{}` was declared earlier with {difference}.", &self.module[name]),
                );
            }
            return (prototype, false);
        }

        if self.contains_handles(result) {
            self.report.error(DiagnosticCode::InvalidDeclaration, location, "A function cannot return a sampler.");
        }
        let id = self.builder().declare_function(
            name,
            params.iter().map(|param| param.var).collect(),
            result,
            location.site,
        );
        let defaults = params.iter().map(|param| param.default);
        self.functions.push(FunctionState::default());
        self.default_arguments.extend(defaults.enumerate().filter_map(|(index, value)| Some(((id, index), value?))));
        match binding.map(|index| &mut self.bindings[index].kind) {
            Some(SymbolKind::Functions(overloads)) if overloads.len() < limits::OVERLOADS => overloads.push(id),
            Some(SymbolKind::Functions(_)) => {
                let message = format!("`{}` has more than {} overloads.", &self.module[name], limits::OVERLOADS);
                self.report.fatal(DiagnosticCode::LimitExceeded, location, message);
            }
            _ => self.bind(name, SymbolKind::Functions([id].into()), location),
        }
        (id, true)
    }

    /// Opens the scope that a function's parameters share with its body.
    pub fn begin_body(&mut self, function: FunctionId, params: &[Param], location: SourceLocation) {
        if std::mem::replace(&mut self.functions[function.index()].has_body, true) {
            self.report.error(
                DiagnosticCode::Redefinition,
                location,
                format!("`{}` is already defined with these parameters.", &self.module[self.module[function].name]),
            );
        }
        self.module[function].params = params.iter().map(|param| param.var).collect();
        self.open_scope();
        for param in params {
            if let Some(location) = param.name_location {
                self.bind(self.module[param.var].name, SymbolKind::Var(param.var), location);
            }
        }
    }

    /// Runs the checks that need the complete module: undefined functions, recursion and resource limits.
    pub fn check_module(&mut self) {
        for (state, function) in self.functions.iter().zip(&self.module.functions) {
            if let (Some(location), false) = (state.first_call, state.has_body) {
                self.report.error(
                    DiagnosticCode::UndefinedFunction,
                    location,
                    format!("Function `{}` is declared but not defined.", &self.module[function.name]),
                );
            }
        }
        if self.report.has_errors() {
            return;
        }
        match self.module.analyze_effects_with_limit(limits::GLOBAL_ACCESSES) {
            Ok(None) => {
                if let Err(diagnostic) = limit_checks::check_work(&self.module) {
                    self.report.error(diagnostic.code, diagnostic.span, diagnostic.message);
                }
            }
            Ok(Some(function)) => {
                let message = format!(
                    "The global variable accesses, summed over all calls up to this function, exceed the limit of {}.",
                    limits::GLOBAL_ACCESSES
                );
                self.report.error(DiagnosticCode::LimitExceeded, self.module[function].span, message);
            }
            Err(function) => {
                let location = self.functions[function.index()].first_call.unwrap_or_default();
                let name = &self.module[self.module[function].name];
                self.report.error(
                    DiagnosticCode::Recursion,
                    location,
                    format!("Function `{name}` is recursive, which shaders do not allow. Use a loop."),
                );
            }
        }
    }
}
