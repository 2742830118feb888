//! Specializes each function that takes a buffer or a storage image for each resource passed to it. Core WGSL cannot
//! pass a buffer, and naga cannot pass an image.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;
use crate::source::SourceDiagnostic;

pub fn specialize_for_buffers(
    module: &mut Module,
    mut buffer_params: FxHashSet<VarId>,
) -> Result<(), SourceDiagnostic> {
    let is_image =
        |param: &&VarId| matches!(module[**param].ty, Type::Texture(it) if it.has_any_flag(TextureFlags::STORAGE));
    buffer_params.extend(module.functions.iter().flat_map(|function| &function.params).filter(is_image));
    let takes_buffer = |module: &Module, function: FunctionId| {
        module[function].params.iter().any(|param| buffer_params.contains(param))
    };
    let mut worklist: Vec<_> = std::mem::take(&mut module.items).into_iter().rev().collect();
    worklist.retain(|item| !matches!(*item, Item::Function(id) | Item::Prototype(id, _) if takes_buffer(module, id)));
    let mut copies = FxHashMap::<(FunctionId, Vec<VarId>), FunctionId>::default();
    while let Some(item) = worklist.pop() {
        let (mut calls, initial_length) = (Vec::new(), worklist.len());
        if !buffer_params.is_empty() {
            module.visit_item(item, &mut |expr| {
                calls.extend(
                    matches!(module[expr].kind, ExprKind::Call(id, _) if takes_buffer(module, id)).then_some(expr),
                )
            });
        }
        for call in calls {
            let Expr { kind: ExprKind::Call(function, args), span, .. } = module[call] else { continue };
            limit_checks::check_growth(module, span)?;
            let pairs = module[function].params.iter().zip(&module[args]);
            let (buffer_args, other_args): (Vec<_>, Vec<_>) =
                pairs.partition(|(param, _)| buffer_params.contains(param));
            let buffers: Vec<_> = buffer_args.iter().filter_map(|&(_, &arg)| module.find_root_variable(arg)).collect();
            let substitutions: FxHashMap<_, _> =
                buffer_args.iter().map(|&(&param, _)| param).zip(buffers.iter().copied()).collect();
            let other_args: Vec<_> = other_args.into_iter().map(|(_, &arg)| arg).collect();
            let copy = *copies.entry((function, buffers)).or_insert_with(|| {
                let copy = copy_function(module, function, substitutions);
                worklist.push(Item::Function(copy));
                copy
            });
            module.add_note(
                span,
                "WGSL cannot pass a buffer, an image or emulated sampler state, so the function is specialized.",
            );
            module[call].kind = ExprKind::Call(copy, module.add_expr_list(&other_args));
        }
        // The specializations are processed before their caller, and may need specializations of their own.
        if worklist.len() == initial_length { module.items.push(item) } else { worklist.insert(initial_length, item) }
    }
    Ok(())
}

/// Clones `function`, and replaces each parameter in `substitutions` with the variable that it maps to.
fn copy_function(module: &mut Module, function: FunctionId, mut substitutions: FxHashMap<VarId, VarId>) -> FunctionId {
    let mut copy = module[function].clone();
    copy.params.retain(|param| !substitutions.contains_key(param));
    copy.body.stmts = module.duplicate_stmts(&copy.body.stmts);
    let mut clone_var = |var: &mut VarId| {
        module.vars.push(module[*var].clone());
        *var = *substitutions.entry(*var).or_insert(VarId(module.vars.len() as u32 - 1));
    };
    copy.params.iter_mut().for_each(&mut clone_var);
    copy.body.rewrite(&mut |block| {
        for stmt in &mut block.stmts {
            if let StmtKind::Declare(var, _) = &mut stmt.kind {
                clone_var(var);
            }
        }
    });
    let mut exprs = Vec::new();
    module.visit_block(&copy.body, &mut |expr| exprs.push(expr));
    for expr in exprs {
        if let ExprKind::Var(var) = &mut module[expr].kind {
            *var = substitutions.get(var).copied().unwrap_or(*var);
        }
    }
    module.functions.push(copy);
    FunctionId(module.functions.len() as u32 - 1)
}
