//! Builds one naga function: its signature, expression and variable arenas, and statements.

use naga::ir;

use super::globals::ExpressionBuilder;
use super::{ExprHandle, ModuleBuilder, VarBinding};
use crate::ir::*;
use crate::source::Span;

pub struct FunctionBuilder<'a, 'm> {
    pub(super) module: &'m Module,
    pub(super) builder: &'a mut ModuleBuilder<'m>,
    /// Its `body` is the block currently being built, at any nesting depth.
    pub(super) function: ir::Function,
    /// Inside a loop, the update expressions to evaluate before each `continue`.
    pub(super) loop_updates: Option<Vec<ExprId>>,
}

impl ModuleBuilder<'_> {
    pub(super) fn lower_function(&mut self, id: FunctionId) -> ir::Function {
        let module = self.module;
        let Function { name, ref params, result, ref body, .. } = module[id];
        let get_binding = |builder: &Self, site| builder.get_interface_binding(site).filter(|_| id == module.entry);
        let result = (result != Type::Void).then(|| ir::FunctionResult {
            ty: self.lower_type(result),
            binding: get_binding(self, InterfaceSite::Result),
        });
        let function = ir::Function { name: self.get_name(name), result, ..ir::Function::default() };
        let mut function_builder = FunctionBuilder { module, builder: self, function, loop_updates: None };
        for (index, &param) in params.iter().enumerate() {
            function_builder.builder.var_bindings[param.index()] = function_builder
                .lower_parameter(param, get_binding(function_builder.builder, InterfaceSite::Param(index)));
        }
        function_builder.lower_statements(body);
        function_builder.function
    }
}

impl<'m> ExpressionBuilder<'m> for FunctionBuilder<'_, 'm> {
    fn builder(&mut self) -> &mut ModuleBuilder<'m> {
        self.builder
    }

    /// Appends `expression` and evaluates it at the current position in the block.
    fn add_expression(&mut self, expression: ir::Expression, span: Span) -> ExprHandle {
        let is_pre_emitted = expression.needs_pre_emit();
        let handle = self.add_result_expression(expression, span);
        match self.function.body.last_mut() {
            _ if is_pre_emitted => {}
            Some(ir::Statement::Emit(range)) if range.index_range().end as usize == handle.index() => {
                *range =
                    naga::Range::new_from_bounds(range.first_and_last().map_or(handle, |(first, _)| first), handle);
            }
            _ => self.push_statement(ir::Statement::Emit(naga::Range::new_from_bounds(handle, handle)), span),
        }
        handle
    }
}

impl FunctionBuilder<'_, '_> {
    fn lower_parameter(&mut self, param: VarId, binding: Option<ir::Binding>) -> VarBinding {
        let Var { name, ty, span, .. } = self.module[param];
        let (name, base) = (&self.module[name], self.builder.lower_type(ty));
        let add_argument = |this: &mut Self, name: String, ty, binding| {
            this.function.arguments.push(ir::FunctionArgument { name: Some(name), ty, binding });
            this.add_expression(ir::Expression::FunctionArgument(this.function.arguments.len() as u32 - 1), span)
        };
        if self.module.get_direction(param) != Direction::In {
            let ty = self.builder.add_type(None, ir::TypeInner::Pointer { base, space: ir::AddressSpace::Function });
            return VarBinding::Pointer(add_argument(self, name.into(), ty, binding));
        }
        VarBinding::Value(add_argument(self, name.into(), base, binding))
    }

    /// Appends `expression` without an `Emit`, for a result that the next statement produces.
    pub(super) fn add_result_expression(&mut self, expression: ir::Expression, span: Span) -> ExprHandle {
        self.function.expressions.append(expression, span.into())
    }

    pub(super) fn push_statement(&mut self, statement: ir::Statement, span: Span) {
        self.function.body.push(statement, span.into());
    }

    /// Returns the statements that `build` adds as a separate block.
    pub(super) fn build_block(&mut self, build: impl FnOnce(&mut Self)) -> ir::Block {
        let outer = std::mem::take(&mut self.function.body);
        build(self);
        std::mem::replace(&mut self.function.body, outer)
    }

    /// Adds a local variable and returns a pointer to it. It is initialized to `init`, or zero, once per call.
    pub(super) fn add_local(
        &mut self,
        name: Option<String>,
        ty: Type,
        init: Option<ExprHandle>,
        span: Span,
    ) -> ExprHandle {
        let variable = ir::LocalVariable { name, ty: self.builder.lower_type(ty), init };
        let variable = self.function.local_variables.append(variable, span.into());
        self.add_expression(ir::Expression::LocalVariable(variable), span)
    }

    pub(super) fn build_load(&mut self, pointer: ExprHandle, span: Span) -> ExprHandle {
        self.add_expression(ir::Expression::Load { pointer }, span)
    }

    pub(super) fn build_store(&mut self, pointer: ExprHandle, value: ExprHandle, span: Span) {
        self.push_statement(ir::Statement::Store { pointer, value }, span);
    }
}
