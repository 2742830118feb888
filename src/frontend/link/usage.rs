//! Infers the type of each texture and sampler from its uses. HLSL leaves unspecified what WGSL must declare.

use crate::ir::TextureFlags as Flags;
use crate::ir::*;

fn is_comparison_type(ty: Type) -> bool {
    matches!(ty, Type::SamplerState { compares: true })
        || matches!(ty, Type::Texture(it) if it.has_any_flag(Flags::DEPTH))
}

fn convert_to_comparison_type(ty: &mut Type) {
    match ty {
        Type::Texture(texture) => texture.flags |= Flags::DEPTH,
        _ => *ty = Type::SamplerState { compares: true },
    }
}

pub fn infer_handle_types(module: &mut Module) {
    // An undirected graph that connects each handle argument to its parameter.
    let (exprs, mut neighbors) = (module.collect_used_exprs(), rustc_hash::FxHashMap::<VarId, Vec<VarId>>::default());
    let mut comparison_vars = Vec::new();
    for &expr in &exprs {
        if let ExprKind::Call(function, args) = module[expr].kind {
            let pairs =
                module[args].iter().zip(&module[function].params).filter(|&(_, &param)| module[param].ty.is_handle());
            for (arg, param) in pairs.filter_map(|(&arg, &param)| Some((module.find_root_variable(arg)?, param))) {
                neighbors.entry(arg).or_default().push(param);
                neighbors.entry(param).or_default().push(arg);
                comparison_vars.extend([arg, param].into_iter().filter(|&var| is_comparison_type(module[var].ty)));
            }
        }
        let Some(TextureOperation { builtin, texture, sampler, position, .. }) = module.decode_texture_operation(expr)
        else {
            continue;
        };
        if matches!(builtin, Builtin::SampleCompare | Builtin::SampleCompareLevel | Builtin::GatherCompare) {
            comparison_vars.extend(
                [Some(texture), sampler].into_iter().flatten().filter_map(|handle| module.find_root_variable(handle)),
            );
        }
        if let Some(Type::Texture(image)) = module.find_root_variable(texture).map(|var| &mut module[var].ty)
            && image.has_any_flag(Flags::STORAGE)
            && position.is_some()
        {
            let uses = [(Flags::READ, builtin != Builtin::Store), (Flags::WRITTEN, builtin.has_memory_effects())];
            image.flags.extend(uses.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag)));
        }
    }
    while let Some(var) = comparison_vars.pop() {
        convert_to_comparison_type(&mut module[var].ty);
        comparison_vars.extend(neighbors.remove(&var).unwrap_or_default());
    }
    for var in &mut module.vars {
        if let Type::Texture(texture) = &mut var.ty {
            if texture.has_any_flag(Flags::STORAGE) {
                texture.format.get_or_insert(TexelFormat::select_widest(texture.scalar, texture.components));
                texture
                    .flags
                    .set(Flags::WRITTEN, texture.has_any_flag(Flags::WRITTEN) || !texture.has_any_flag(Flags::READ));
            }
            texture.flags -= Flags::LINE | Flags::RECTANGLE | Flags::SUBPASS | Flags::FACES;
            texture.components = 4;
        }
    }
    for expr in exprs {
        if let ExprKind::Var(var) = module[expr].kind {
            module[expr].ty = module[var].ty;
        }
    }
}
