//! FXC replaces an array that holds only stage inputs by their registers, and then rejects indexing it (X4576).
//! A pair of bit casts changes no value, and makes FXC keep the array.
//!
//! ```text
//! tint[0] = input.tint_0; … tint[n]        input.tint_0 = asfloat(asuint(input.tint_0)); tint[0] = input.tint_0; …
//! ```

use rustc_hash::FxHashSet;

use super::signature::{find_parameter, read_interface_variable};
use crate::ir::*;
use crate::source::Span;

pub fn copy_indexed_inputs(module: &mut Module) {
    let interface = module.interface.clone();
    if interface.inputs.len() < 2 {
        return;
    }
    let element_types = find_indexed_element_types(module);
    let is_indexed = |input: &&InterfaceVariable| {
        matches!(input.role, InterfaceBinding::Location(_)) && element_types.contains(&input.ty)
    };
    let inputs: Vec<_> = interface.inputs.iter().filter(is_indexed).collect();
    let mut stores = Vec::new();
    for input in inputs.iter().filter(|input| inputs.iter().filter(|other| other.ty == input.ty).count() > 1) {
        let (intermediate, casts) = match input.ty.scalar() {
            Some(Scalar::Float) => (Scalar::Uint, [Builtin::FloatBitsToUint, Builtin::UintBitsToFloat]),
            Some(Scalar::Int) => (Scalar::Float, [Builtin::IntBitsToFloat, Builtin::FloatBitsToInt]),
            Some(Scalar::Uint) => (Scalar::Float, [Builtin::UintBitsToFloat, Builtin::FloatBitsToUint]),
            _ => continue,
        };
        module
            .add_note(input.span, "FXC cannot index an array of stage inputs, so bit casts force a copy of this one.");
        let parameter = module.build_var_ref(find_parameter(module, input), Span::NONE);
        let [target, value] = [(); 2].map(|()| read_interface_variable(module, input, parameter));
        let bits = module.build_builtin_call(casts[0], &[value], input.ty.with_scalar(intermediate), Span::NONE);
        let copy = module.build_builtin_call(casts[1], &[bits], input.ty, Span::NONE);
        stores.push(module.build_assignment(target, copy, Span::NONE));
    }
    let entry = module.entry;
    module[entry].body.stmts.splice(..0, stores);
}

/// The scalar and vector types inside the arrays and matrices that are indexed at run time and could hold inputs.
fn find_indexed_element_types(module: &Module) -> FxHashSet<Type> {
    let mut pending = Vec::new();
    for expr in &module.exprs {
        if let ExprKind::Index(base, index) = expr.kind
            && matches!(module[base].ty, Type::Array(_) | Type::Matrix { .. })
            && !module[index].is_constant()
            && !module[base].is_constant()
            && module
                .find_root_variable(base)
                .is_none_or(|var| matches!(module[var].storage, Storage::Local | Storage::Global | Storage::Param(_)))
        {
            pending.push(expr.ty);
        }
    }
    let mut types = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        match ty {
            _ if !types.insert(ty) => {}
            Type::Struct(id) => pending.extend(module[id].fields.iter().map(|field| field.ty)),
            Type::Array(_) | Type::Matrix { .. } => {
                pending.extend(module.get_indexable_shape(ty).map(|array| array.element))
            }
            _ => {}
        }
    }
    types
}
