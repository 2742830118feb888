//! Copies a function, so that calls in a divergent loop can use another version of it than the other calls.

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::source::Span;

/// Clones `original` with its own variables. The clone is declared wherever `original` is.
pub fn clone_function(module: &mut Module, original: FunctionId, name_suffix: &str) -> FunctionId {
    let mut function = module[original].clone();
    function.name = module.intern_symbol(&format!("{}{name_suffix}", &module[function.name]));
    function.span = Span::NONE;
    function.body.stmts = module.duplicate_stmts(&function.body.stmts);

    let mut copies = FxHashMap::default();
    let mut copy_var = |var: &mut VarId| {
        module.vars.push(module[*var].clone());
        let copy = VarId(module.vars.len() as u32 - 1);
        copies.insert(std::mem::replace(var, copy), copy);
    };
    function.params.iter_mut().for_each(&mut copy_var);
    function.body.rewrite(&mut |block| {
        for stmt in &mut block.stmts {
            if let StmtKind::Declare(var, _) = &mut stmt.kind {
                copy_var(var);
            }
        }
    });
    let mut exprs = Vec::new();
    module.visit_block(&function.body, &mut |expr| exprs.push(expr));
    for expr in exprs {
        if let ExprKind::Var(var) = &mut module[expr].kind {
            *var = copies.get(var).copied().unwrap_or(*var);
        }
    }

    let clone = FunctionId(module.functions.len() as u32);
    module.functions.push(function);
    let with_clone = |item: Item| match item {
        Item::Function(id) if id == original => [Some(item), Some(Item::Function(clone))],
        Item::Prototype(id, _) if id == original => [Some(item), Some(Item::Prototype(clone, Span::NONE))],
        _ => [Some(item), None],
    };
    module.items = module.items.iter().copied().flat_map(with_clone).flatten().collect();
    clone
}
