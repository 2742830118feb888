//! Flips the y coordinate for channels that an engine stores in the opposite row order from the preview.
//!
//! ```text
//! vec4 read(sampler2D s) { return texture(s, uv); }        return texture(s, upright(uv));
//! ```

use rustc_hash::FxHashSet;

use crate::backend::hlsl::hosts;
use crate::ir::*;
use crate::source::Span;

/// Fails with the span of a sampler parameter that receives both a flipped and an unflipped channel.
pub fn flip_channels(module: &mut Module, is_flipped: impl Fn(usize) -> bool) -> Result<(), Span> {
    let is_2d_sampler = |ty: Type| ty == Type::combined_sampler(Dimension::Flat);
    // Each sampler variable, paired with every orientation that can reach it.
    let mut reached = FxHashSet::default();
    let mut arguments = Vec::new();
    for expr in module.exprs.iter() {
        match expr.kind {
            ExprKind::Var(var)
                if is_2d_sampler(expr.ty)
                    && let Some(channel) = module.interface.find_channel(var) =>
            {
                reached.insert((var, is_flipped(channel.into())));
            }
            ExprKind::Call(function, args) => {
                let pairs = module[args]
                    .iter()
                    .zip(&module[function].params)
                    .filter(|(arg, _)| is_2d_sampler(module[**arg].ty));
                arguments.extend(pairs.filter_map(|(&arg, &param)| Some((module.find_root_variable(arg)?, param))));
            }
            _ => {}
        }
    }
    if !reached.iter().any(|&(_, flipped)| flipped) {
        return Ok(());
    }
    let mut queue: Vec<_> = reached.iter().copied().collect();
    while let Some((var, flipped)) = queue.pop() {
        let params = arguments.iter().filter(|(argument, _)| *argument == var).map(|&(_, param)| (param, flipped));
        queue.extend(params.filter(|&pair| reached.insert(pair)));
    }
    let is_mixed = |param: VarId| reached.contains(&(param, true)) && reached.contains(&(param, false));
    if let Some(&(_, param)) = arguments.iter().find(|(_, param)| is_mixed(*param)) {
        return Err(module[param].span);
    }
    hosts::flip_texture_coordinates(module, |_, var| reached.contains(&(var, true)));
    Ok(())
}
