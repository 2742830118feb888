//! Rewrites the types in buffers so that the target's natural layout gives every member its source offset.
//!
//! ```text
//! uniform B { float a[4]; bool on; };        struct B { vec4 a[4]; uint on; };
//! if (on) x = a[i];                          if (bool(b.on)) x = b.a[i].x;
//! ```

mod access;
mod layout_solver;
mod packed;

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::source::{SourceDiagnostic, Span};
use layout_solver::{LayoutSolver, Representation};
pub use packed::pack_16_bit_buffers;

/// A target's natural layout rules, with matrices stored column-major in terms of the IR's columns.
pub struct BufferRules {
    pub uniform: LayoutRules,
    pub storage: LayoutRules,
    /// Whether the operand of an atomic operation must be declared with an atomic type.
    pub has_atomic_types: bool,
}

impl BufferRules {
    /// Sets the layout of each typed buffer in the interface to the one that the target gives its current type.
    pub fn update_layouts(
        &self,
        module: &mut Module,
        get_qualifiers: &dyn Fn(StructId, usize) -> FieldLayoutQualifiers,
    ) {
        for index in 0..module.interface.resources.len() {
            let Var { ty, storage, .. } = module[module.interface.resources[index].var];
            let rules = match storage {
                _ if ty == Type::Void || ty.is_handle() => continue,
                Storage::Resource(ResourceSpace::Uniform | ResourceSpace::Push) => self.uniform,
                _ => self.storage,
            };
            module.interface_mut().resources[index].layout = rules.compute_layout(module, ty, false, get_qualifiers);
        }
    }
}

/// Runs after hoisting has made each store to a buffer a separate statement. Returns whether anything changed, since
/// array and struct constructors may then appear inside expressions.
pub fn legalize_buffer_layouts(module: &mut Module, rules: &BufferRules) -> Result<bool, SourceDiagnostic> {
    let interface = module.interface.clone();
    let (mut solver, mut changed) = (LayoutSolver::new(module, rules), FxHashMap::default());
    for item in std::mem::take(&mut module.items) {
        if let Item::Var(var) = item
            && matches!(module[var].storage, Storage::Resource(_) | Storage::Shared)
            && !module[var].ty.is_handle()
            && module[var].ty != Type::Void
        {
            let first_new = module.structs.len() as u32;
            let (ty, stored) =
                solver.solve_variable(module, var, interface.find_resource(var).map(|resource| &resource.layout))?;
            module.items.extend((first_new..module.structs.len() as u32).map(|id| Item::Struct(StructId(id))));
            if *stored != Representation::Unchanged {
                module.add_note(
                    module[var].span,
                    "The target would lay this out differently, so its types are changed to keep every offset.",
                );
                module[var].ty = ty;
                changed.insert(var, stored);
            }
        }
        module.items.push(item);
    }
    access::rewrite_accesses(module, &changed)?;
    drop_unused_structs(module, &solver.originals);
    rules.update_layouts(module, &|_, _| FieldLayoutQualifiers::default());
    Ok(!changed.is_empty())
}

/// Removes unused generated structs and unused `originals`. A generated struct takes the name of a removed original.
fn drop_unused_structs(module: &mut Module, originals: &FxHashMap<StructId, Option<StructId>>) {
    if originals.is_empty() {
        return;
    }
    let mut is_used: Vec<_> =
        (0..module.structs.len() as u32).map(StructId).map(|id| !originals.contains_key(&id)).collect();
    originals.values().flatten().for_each(|id| is_used[id.index()] = false);
    let mut types: Vec<_> = module.collect_used_exprs().into_iter().map(|expr| module[expr].ty).collect();
    for &item in &module.items {
        match item {
            Item::Var(var) => types.push(module[var].ty),
            Item::Struct(id) if is_used[id.index()] => types.extend(module.get_member_types(Type::Struct(id))),
            Item::Function(id) | Item::Prototype(id, _) => {
                types.extend(module[id].params.iter().map(|&param| module[param].ty).chain([module[id].result]));
                module[id].body.visit(&mut |stmt| {
                    types.extend(if let StmtKind::Declare(var, _) = stmt.kind { Some(module[var].ty) } else { None })
                });
            }
            Item::Struct(_) => {}
        }
    }
    while let Some(ty) = types.pop() {
        if let Type::Struct(id) = module.get_base_type(ty)
            && !std::mem::replace(&mut is_used[id.index()], true)
        {
            types.extend(module.get_member_types(Type::Struct(id)));
        }
    }
    module.items.retain(|item| !matches!(*item, Item::Struct(id) if !is_used[id.index()]));
    for new in (0..is_used.len() as u32).map(StructId).filter(|new| is_used[new.index()]) {
        match originals.get(&new) {
            Some(&Some(old)) if !is_used[old.index()] => {
                (module[new].name, module[new].span) = (module[old].name, module[old].span)
            }
            Some(_) => module[new].fields.iter_mut().for_each(|field| field.span = Span::NONE),
            None => {}
        }
    }
}
