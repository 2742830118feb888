//! Replaces an array size by its value where a transform moved the declaration out of the scope of its constants.
//!
//! ```text
//! float old[N]; { const int N = 3; … }        float old[3]; { const int N = 3; … }
//! ```

use rustc_hash::FxHashSet;

use crate::ir::*;

pub fn drop_out_of_scope_sizes(module: &mut Module) {
    if module.list_array_sizes().is_empty() {
        return;
    }
    let (mut visible, mut uniforms) = (FxHashSet::default(), Vec::new());
    let mut visible_to_uniforms = None;
    for item in module.items.clone() {
        match item {
            Item::Var(var) if module[var].storage == Storage::Uniform && !module.interface.is_predeclared(var) => {
                // Printers declare all of them at the position of the first.
                visible_to_uniforms.get_or_insert_with(|| visible.clone());
                uniforms.push(var);
            }
            Item::Var(var) => declare_variable(module, var, module[var].init, &mut visible),
            Item::Struct(id) => {
                // In HLSL a field shadows a constant of the same name in the other fields.
                let field_names: FxHashSet<_> = module[id].fields.iter().map(|field| field.name).collect();
                for index in 0..module[id].fields.len() {
                    let is_visible = |var| visible.contains(&var) && !field_names.contains(&module[var].name);
                    module[id].fields[index].ty = restrict_type(module, module[id].fields[index].ty, is_visible);
                }
            }
            Item::Function(function) | Item::Prototype(function, _) => {
                module[function].result = restrict_type(module, module[function].result, |var| visible.contains(&var));
                for param in module[function].params.clone() {
                    declare_variable(module, param, None, &mut visible);
                }
            }
        }
    }
    if let Some(mut visible) = visible_to_uniforms {
        uniforms.into_iter().for_each(|var| declare_variable(module, var, None, &mut visible));
    }
    module.rewrite_bodies(|module, _, body| restrict_blocks(module, &[body], &mut visible));
}

fn restrict_type(module: &Module, ty: Type, is_visible: impl FnMut(VarId) -> bool) -> Type {
    if module.list_size_constants(ty).into_iter().all(is_visible) { ty } else { ty.with_literal_sizes() }
}

fn declare_variable(module: &mut Module, var: VarId, value: Option<ExprId>, visible: &mut FxHashSet<VarId>) {
    module[var].ty = restrict_type(module, module[var].ty, |constant| visible.contains(&constant));
    value.into_iter().for_each(|value| restrict_constructors(module, value, visible));
    visible.extend((module[var].storage == Storage::Const).then_some(var));
}

fn restrict_constructors(module: &mut Module, root: ExprId, visible: &FxHashSet<VarId>) {
    let mut constructors = Vec::new();
    module.visit_expr(root, &mut |expr| {
        constructors.extend(
            matches!((module[expr].kind, module[expr].ty), (ExprKind::Construct(_), Type::Array(_))).then_some(expr),
        );
    });
    for expr in constructors {
        module[expr].ty = restrict_type(module, module[expr].ty, |constant| visible.contains(&constant));
    }
}

/// `blocks` share one scope.
fn restrict_blocks(module: &mut Module, blocks: &[&Block], visible: &mut FxHashSet<VarId>) {
    let stmts = || blocks.iter().flat_map(|block| &block.stmts);
    for stmt in stmts() {
        match stmt.kind {
            StmtKind::Declare(var, value) => declare_variable(module, var, value, visible),
            _ => stmt.exprs().for_each(|expr| restrict_constructors(module, expr, visible)),
        }
        match stmt.kind {
            StmtKind::Loop(_) => restrict_blocks(module, &stmt.blocks(), visible),
            _ => stmt.blocks().into_iter().for_each(|inner| restrict_blocks(module, &[inner], visible)),
        }
    }
    for stmt in stmts() {
        if let StmtKind::Declare(var, _) = stmt.kind {
            visible.remove(&var);
        }
    }
}
