//! Collects the uniforms that are declared outside any block into one buffer.
//!
//! ```text
//! uniform mat4 view; uniform float time;        uniform Uniforms { mat4 view; float time; } uniforms;
//! ```

use rustc_hash::FxHashMap;

use super::access_paths::remove_items;
use super::declarations::{BlockName, DeclarationInfo, QualifierOwner};
use crate::ir::*;
use crate::source::Span;

/// Adds a generated uniform. It is declared last, so that the other uniforms keep their offsets.
pub fn add_uniform(module: &mut Module, name: Symbol, ty: Type) -> VarId {
    let var = module.add_var(name, ty, Storage::Uniform, Span::NONE);
    let last = module
        .items
        .iter()
        .rposition(|item| matches!(*item, Item::Var(var) if module[var].storage == Storage::Uniform));
    module.items.insert(last.map_or(0, |last| last + 1), Item::Var(var));
    var
}

pub fn build_default_uniform_block(module: &mut Module, declared: &mut DeclarationInfo) {
    let get_uniform_var = |item: &Item| {
        if let Item::Var(var) = *item { Some(var).filter(|&var| module[var].storage == Storage::Uniform) } else { None }
    };
    let vars: Vec<_> = module.items.iter().filter_map(get_uniform_var).collect();
    let Some(last) = module.items.iter().rposition(|item| get_uniform_var(item).is_some()) else { return };
    let fields: FxHashMap<_, _> = vars.iter().copied().zip(0..).collect();
    let (position, span) = remove_items(module, |item| matches!(item, Item::Var(var) if fields.contains_key(&var)));

    let struct_fields =
        vars.iter().map(|&var| Field { name: module[var].name, ty: module[var].ty, span: module[var].span }).collect();
    let (id, name) = (module.add_struct("Uniforms", struct_fields, span), module.intern_symbol("uniforms"));
    let block = module.add_var(
        name,
        Type::Struct(id),
        Storage::Resource(ResourceSpace::Uniform),
        Span { start: span.end.saturating_sub(1), ..span },
    );
    // The struct type of a later uniform must be declared before the buffer.
    let contains_structs = vars.iter().any(|&var| matches!(module.get_base_type(module[var].ty), Type::Struct(_)));
    let between = position..(last + 1 - vars.len()).max(position);
    let mut hoisted: Vec<_> =
        module.items.extract_if(between, |item| contains_structs && matches!(item, Item::Struct(_))).collect();
    hoisted.extend([Item::Struct(id), Item::Var(block)]);
    module.items.splice(position..position, hoisted);

    let is_uniform_use = |_: &Module, expr: &Expr| matches!(expr.kind, ExprKind::Var(var) if fields.contains_key(&var));
    module.rewrite_where(is_uniform_use, |module, expr| {
        let Expr { kind: ExprKind::Var(var), span, .. } = module[expr] else { return };
        let base = module.build_var_ref(block, span);
        module.set_expr_kind(expr, ExprKind::Field(base, fields[&var]));
    });
    for (index, &var) in (0..).zip(&vars) {
        module.add_note(
            module[var].span,
            "The target has no default uniform block, so these uniforms are collected in one buffer.",
        );
        let mut qualifiers = declared.get_qualifiers(QualifierOwner::Var(var));
        if let Some(offset) = qualifiers.register_offset {
            qualifiers.field =
                FieldLayoutQualifiers { offset: Some(offset), is_register_offset: true, ..qualifiers.field };
        }
        declared.qualifiers.insert(QualifierOwner::Field(id, index), qualifiers);
    }
    declared.blocks.insert(block, BlockName { name: module[id].name, is_anonymous: true });
    declared.default_block = Some((block, vars));
}
