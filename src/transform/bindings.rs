//! Derives the public `Bindings` of a shader from its interface.

use super::position::has_flip_switch;
use crate::graph::{Bindings, TextureBinding, UniformBinding};
use crate::ir::*;
use crate::source::{DiagnosticCode, SourceDiagnostic};

/// WebGPU's guaranteed minimum limit.
const MAX_TEXTURE_COUNT: usize = 16;

/// Returns the loose uniforms and the channel textures of `module`. `lay_out_uniforms` must have run.
pub fn collect_bindings(module: &Module) -> Result<Bindings, SourceDiagnostic> {
    let mut textures = Vec::new();
    for resource in &module.interface.resources {
        let (Some(channel), Type::Texture(texture)) = (resource.channel, module[resource.var].ty) else { continue };
        if textures.len() == MAX_TEXTURE_COUNT {
            let message = format!("The pass uses more than WebGPU's limit of {MAX_TEXTURE_COUNT} textures.");
            return Err(SourceDiagnostic::error(
                DiagnosticCode::TargetLimitExceeded,
                module[resource.var].span,
                message,
            ));
        }
        textures.push(TextureBinding {
            name: resource.name.clone(),
            channel: channel.into(),
            dimension: texture.dimension,
            binding: resource.binding,
            is_sampled: is_sampled(module, resource.var),
        });
    }
    let members = module.interface.get_default_members();
    let uniforms: Vec<_> = members.iter().flat_map(|member| list_controls(module, member)).collect();
    let uniforms_size = uniforms.last().map_or(0, |last| last.offset + 4 * last.components).next_multiple_of(16);
    Ok(Bindings { uniforms, uniforms_size, textures, has_flip_switch: has_flip_switch(module) })
}

/// Returns the values that a host can set in `member`: one for each array element, or a single one for a non-array.
pub fn list_controls(module: &Module, member: &BufferMember) -> Vec<UniformBinding> {
    let (ty, path) = (module[member.var].ty, &module[member.path]);
    let element = module.get_base_type(ty);
    let scalar = if member.is_bool { Some(Scalar::Bool) } else { element.scalar() };
    let create_control = |name: String, index: u32| UniformBinding {
        name,
        scalar: scalar.map_or("", Scalar::name).into(),
        components: element.width().into(),
        offset: member.offset + 16 * index,
    };
    match ty {
        Type::Array(array) => {
            (0..module[array].length).map(|index| create_control(format!("{path}[{index}]"), index)).collect()
        }
        _ => vec![create_control(path.into(), 0)],
    }
}

/// Whether `texture` has any use other than in `texelFetch` and `textureSize`, which ignore its sampler.
fn is_sampled(module: &Module, texture: VarId) -> bool {
    let is_texture = |expr: &Expr| expr.kind == ExprKind::Var(texture);
    let ignores_sampler = |expr: &&Expr| match expr.kind {
        ExprKind::Builtin(Builtin::Fetch | Builtin::TextureSize, arguments) => {
            is_texture(&module[module[arguments][0]])
        }
        _ => false,
    };
    module.exprs.iter().filter(|expr| is_texture(expr)).count() > module.exprs.iter().filter(ignores_sampler).count()
}
