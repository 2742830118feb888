//! Declares types, variables and functions. The frontend adds the top-level ones to `Module::items`, in its own order.

use std::rc::Rc;

use super::{BuildError, BuildResult, Builder};
use crate::ir::*;
use crate::source::{Span, limits};

impl Builder<'_> {
    /// `size` is the source expression of `length`, if that references a named constant.
    pub fn declare_array_type(&mut self, element: Type, length: u32, size: Option<SizeId>) -> BuildResult<Type> {
        if self.module.struct_depth(element) > limits::BLOCKS {
            return Err(BuildError::TypeTooDeep);
        }
        let ty = self.module.add_array_type(element, length, size);
        if self.module.scalar_count(ty) > limits::TYPE_SCALARS { Err(BuildError::TypeTooLarge) } else { Ok(ty) }
    }

    pub fn declare_struct(&mut self, name: Symbol, mut fields: Vec<Field>, span: Span) -> BuildResult<StructId> {
        let module = &mut *self.module;
        fields.iter_mut().for_each(|field| field.ty = module.drop_local_sizes(field.ty));
        let depth = 1 + fields.iter().map(|field| module.struct_depth(field.ty)).max().unwrap_or(0);
        let scalar_count = fields.iter().map(|field| module.scalar_count(field.ty)).fold(0, usize::saturating_add);
        if module.structs.len() >= limits::STRUCTS {
            Err(BuildError::TooManyStructs)
        } else if depth > limits::BLOCKS {
            Err(BuildError::TypeTooDeep)
        } else if scalar_count > limits::TYPE_SCALARS {
            Err(BuildError::TypeTooLarge)
        } else {
            module.structs.push(Struct { name, fields, span, scalar_count, depth });
            Ok(StructId(module.structs.len() as u32 - 1))
        }
    }

    pub fn declare_variable(&mut self, var: Var) -> VarId {
        self.module.vars.push(var);
        VarId(self.module.vars.len() as u32 - 1)
    }

    /// Returns the value for a named constant, or `None` if `init` is not a constant expression.
    pub fn evaluate_constant(&mut self, init: ExprId) -> BuildResult<Option<Rc<[Value]>>> {
        self.state.constant_scalar_count += self.module.scalar_count(self.module[init].ty);
        if self.state.constant_scalar_count > limits::CONSTANT_SCALARS {
            return Err(BuildError::ConstantsTooLarge);
        }
        Ok(self.module.evaluate(init).map(|value| value[..].into()))
    }

    /// Declares a function with an empty body, so that it can be called before `begin_function` defines it.
    pub fn declare_function(&mut self, name: Symbol, params: Vec<VarId>, result: Type, span: Span) -> FunctionId {
        let (body, effects) = Default::default();
        self.module.functions.push(Function { name, params, result, body, span, effects });
        FunctionId(self.module.functions.len() as u32 - 1)
    }

    /// Declares the local `var`, without an initializer, at the start of the innermost open function.
    pub fn hoist_variable(&mut self, var: VarId) {
        self.state.temporaries.push(var);
    }

    /// Makes globals of the variables that were hoisted outside any function, as in a global's initializer.
    pub fn take_hoisted_globals(&mut self) -> Vec<VarId> {
        self.state.temporaries.iter().for_each(|&var| self.module[var].storage = Storage::Global);
        std::mem::take(&mut self.state.temporaries)
    }
}
