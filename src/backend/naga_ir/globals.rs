//! Lowers module-scope declarations: bindings, variables and constants.

use naga::ir;

use super::types::to_vector_size;
use super::{ExprHandle, ModuleBuilder, VarBinding};
use crate::ir::*;
use crate::source::Span;

/// Appends expressions to an arena: the module's for constants, or a function's own.
pub trait ExpressionBuilder<'m>: Sized {
    fn builder(&mut self) -> &mut ModuleBuilder<'m>;
    fn add_expression(&mut self, expression: ir::Expression, span: Span) -> ExprHandle;

    fn build_literal(&mut self, value: Value, span: Span) -> ExprHandle {
        let literal = match value {
            Value::Bool(value) => ir::Literal::Bool(value),
            Value::Int(value) => ir::Literal::I32(value),
            Value::Uint(value) => ir::Literal::U32(value),
            Value::Float(value) => ir::Literal::F32(value),
            Value::Double(value) => ir::Literal::F64(value),
        };
        self.add_expression(ir::Expression::Literal(literal), span)
    }

    fn build_composite(&mut self, ty: Type, components: Vec<ExprHandle>, span: Span) -> ExprHandle {
        let ty = self.builder().lower_type(ty);
        self.add_expression(ir::Expression::Compose { ty, components }, span)
    }

    fn build_splat(&mut self, value: ExprHandle, width: u8, span: Span) -> ExprHandle {
        if width == 1 {
            value
        } else {
            self.add_expression(ir::Expression::Splat { size: to_vector_size(width), value }, span)
        }
    }

    /// Builds a constant of type `ty` from the flattened `values`. Vectors are always built from literals: naga's
    /// SPIR-V writer cannot flatten any other constant vector into a wider one.
    fn build_constant(&mut self, ty: Type, mut values: &[Value], span: Span) -> ExprHandle {
        let module = self.builder().module;
        let equals = |expected: Value| move |value: &Value| value.as_f64().to_bits() == expected.as_f64().to_bits();
        if ty.is_scalar_or_vector() && values.iter().all(equals(values[0])) {
            let value = self.build_literal(values[0], span);
            return self.build_splat(value, ty.width(), span);
        }
        if values.iter().all(equals(Value::Int(0))) {
            let ty = self.builder().lower_type(ty);
            return self.add_expression(ir::Expression::ZeroValue(ty), span);
        }
        let mut build_part =
            |ty| self.build_constant(ty, values.split_off(..module.scalar_count(ty)).unwrap_or_default(), span);
        let parts = module.get_member_types(ty).into_iter().map(&mut build_part).collect();
        self.build_composite(ty, parts, span)
    }
}

impl<'m> ExpressionBuilder<'m> for ModuleBuilder<'m> {
    fn builder(&mut self) -> &mut ModuleBuilder<'m> {
        self
    }

    fn add_expression(&mut self, expression: ir::Expression, span: Span) -> ExprHandle {
        self.naga_module.global_expressions.append(expression, span.into())
    }
}

impl ModuleBuilder<'_> {
    pub(super) fn lower_globals(&mut self) {
        for &item in &self.module.items {
            let Item::Var(var) = item else { continue };
            self.var_bindings[var.index()] = match self.module[var].storage {
                Storage::Const => self.lower_constant(var),
                _ => self.lower_global_variable(var),
            };
        }
    }

    pub(super) fn lower_constant(&mut self, var: VarId) -> VarBinding {
        let Var { name, ty, span, ref value, .. } = self.module[var];
        let init = self.build_constant(ty, value.as_deref().unwrap_or_default(), span);
        let constant = ir::Constant { name: self.get_name(name), ty: self.lower_type(ty), init };
        let constant = self.naga_module.constants.append(constant, span.into());
        if ty.is_vector() { VarBinding::Inlined } else { VarBinding::Constant(constant) }
    }

    /// Lowers a global variable. An override becomes a private variable, so that nothing is folded, and
    /// `spirv::constants` later turns it into a specialization constant.
    fn lower_global_variable(&mut self, var: VarId) -> VarBinding {
        let module = self.module;
        let Var { name, ty, storage, span, init, .. } = module[var];
        let storage_buffer = |access| ir::AddressSpace::Storage { access };
        let space = match storage {
            Storage::Resource(ResourceSpace::Uniform) => ir::AddressSpace::Uniform,
            Storage::Resource(ResourceSpace::Push) => ir::AddressSpace::Immediate,
            Storage::Resource(ResourceSpace::Read) => storage_buffer(ir::StorageAccess::LOAD),
            Storage::Resource(ResourceSpace::ReadWrite) => {
                storage_buffer(ir::StorageAccess::LOAD | ir::StorageAccess::STORE)
            }
            Storage::Resource(ResourceSpace::Handle) => ir::AddressSpace::Handle,
            Storage::Shared => ir::AddressSpace::WorkGroup,
            _ => ir::AddressSpace::Private,
        };
        let resource = module.interface.find_resource(var);
        let binding = resource.filter(|_| space != ir::AddressSpace::Immediate).map(|it| (it.group, it.binding));
        let init = init.and_then(|init| module.evaluate(init)).map(|values| self.build_constant(ty, &values, span));
        let global = ir::GlobalVariable {
            name: self.get_name(name),
            space,
            binding: binding.map(|(group, binding)| ir::ResourceBinding { group, binding }),
            ty: self.lower_type(ty),
            init,
            memory_decorations: ir::MemoryDecorations::empty(),
        };
        VarBinding::Global(self.naga_module.global_variables.append(global, naga::Span::UNDEFINED))
    }
}
