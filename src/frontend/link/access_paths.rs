//! Access paths: the sequence of field and element indices from a variable to one of its members.

use crate::ir::*;
use crate::source::Span;

/// Returns the root variable and the access path of `expr`, if every index is a constant.
pub fn get_constant_path(module: &Module, expr: ExprId) -> Option<(VarId, Vec<u32>)> {
    let (base, step) = match module[expr].kind {
        ExprKind::Var(var) => return Some((var, Vec::new())),
        ExprKind::Field(base, field) => (base, field),
        ExprKind::Index(base, index) => (base, module.evaluate_integer(index)? as u32),
        _ => return None,
    };
    let (var, mut path) = get_constant_path(module, base)?;
    path.push(step);
    Some((var, path))
}

pub fn build_access_chain(module: &mut Module, var: VarId, path: &[u32]) -> ExprId {
    let root = module.build_var_ref(var, Span::NONE);
    path.iter().fold(root, |base, &step| module.build_access(base, step))
}

/// Formats the index `step` into `ty` in source syntax: `.field` or `[2]`.
pub fn format_path_step(module: &Module, ty: Type, step: usize) -> String {
    match ty {
        Type::Struct(id) => format!(".{}", &module[module[id].fields[step].name]),
        _ => format!("[{step}]"),
    }
}

/// Converts an access path to an identifier: `lights_1_color` for `lights[1].color`.
pub fn path_to_identifier(path: &str) -> String {
    path.replace(['.', '['], "_").replace(']', "").trim_start_matches("gl_").to_owned()
}

/// Removes the items that match `should_remove`. Returns the index of the first, and the span of its run.
pub fn remove_items(module: &mut Module, should_remove: impl Fn(Item) -> bool) -> (usize, Span) {
    let is_in_source = |item: Item| should_remove(item) && !module.get_item_span(item).is_none();
    let first = module
        .items
        .iter()
        .position(|&item| is_in_source(item))
        .or(module.items.iter().position(|&item| should_remove(item)));
    let first = first.unwrap_or(0);
    let run =
        module.items[first..].iter().take_while(|&&item| should_remove(item)).map(|&item| module.get_item_span(item));
    // Items from an included file have unrelated spans, so only spans that follow the first are merged.
    let span = run
        .reduce(|merged, next| if next.start >= merged.start { merged.to(next) } else { merged })
        .unwrap_or_default();
    let removed_before = module.items[..first].iter().filter(|&&item| should_remove(item)).count();
    module.items.retain(|&item| !should_remove(item));
    (first - removed_before, span)
}
