//! Combines separate textures and samplers, since shader model 3 has only combined samplers.
//!
//! ```text
//! albedo.Sample(smooth, uv)        tex2D(albedo, uv)
//! ```

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::backend::hlsl::Dialect;
use crate::ir::*;
use crate::source::SourceDiagnostic;

pub fn combine_samplers(module: &mut Module, dialect: Dialect) -> Result<(), SourceDiagnostic> {
    let (mut samplers, mut first_error) = (FxHashMap::default(), None);
    let is_global = |var: &VarId| matches!(module[*var].storage, Storage::Resource(_));
    for &item in &module.items {
        module.visit_item(item, &mut |expr| {
            let Some(TextureOperation { builtin, ty, texture, sampler, .. }) = module.decode_texture_operation(expr)
            else {
                return;
            };
            let pair = [Some(texture), sampler].map(|handle| module.find_root_variable(handle?).filter(is_global));
            let construct = match pair {
                _ if !ty.is_plain() => format!("the type `{}`", ty.name()),
                _ if builtin >= Builtin::SampleCompare => format!("`{}`", builtin.info().name),
                [Some(texture), Some(sampler)] if *samplers.entry(texture).or_insert(sampler) != sampler => {
                    "one texture that is read with two samplers".into()
                }
                _ => return,
            };
            first_error.get_or_insert_with(|| dialect.unsupported_error(module[expr].span, &construct));
        });
    }
    first_error.map_or(Ok(()), Err)?;

    let is_sampler = |ty: Type| matches!(ty, Type::SamplerState { .. });
    let combine_type = |ty: &mut Type| {
        if let Type::Texture(texture) = *ty {
            *ty = Type::combined_sampler(texture.dimension);
        }
    };
    module.vars.iter_mut().for_each(|var| combine_type(&mut var.ty));
    module.rewrite_exprs(|module, expr| {
        combine_type(&mut module[expr].ty);
        let mut operands = module.collect_operands(expr);
        if operands.iter().any(|&operand| is_sampler(module[operand].ty)) {
            operands.retain(|operand| !is_sampler(module[*operand].ty));
            module[expr].kind = module.with_operands(module[expr].kind, &operands);
        }
    });
    let Module { functions, vars, items, interface, .. } = module;
    functions.iter_mut().for_each(|function| function.params.retain(|param| !is_sampler(vars[param.index()].ty)));
    items.retain(|item| !matches!(item, Item::Var(var) if is_sampler(vars[var.index()].ty)));
    Rc::make_mut(interface).resources.retain(|resource| !is_sampler(vars[resource.var.index()].ty));
    Ok(())
}
