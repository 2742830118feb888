//! Prepares the uniform buffers whose members are separate variables, for targets with and without such buffers.
//!
//! ```text
//! uniform Inputs { vec3 size; float time; vec4 mouse; };    struct Inputs { vec3 size; float time; } inputs;
//! sin(time)                                                 sin(inputs.time)
//! ```

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;
use crate::source::Span;

/// Returns each emitted expression that reads a buffer member, with that member.
fn collect_member_reads(module: &Module) -> Vec<(ExprId, VarId)> {
    let mut reads = Vec::new();
    for &item in &module.items {
        module.visit_item(item, &mut |expr| match module[expr].kind {
            ExprKind::Var(var) if module[var].storage == Storage::Uniform => reads.push((expr, var)),
            _ => {}
        });
    }
    reads
}

/// Removes the members of predeclared buffers that nothing reads, for a target that has explicit member offsets.
pub fn remove_unread_members(module: &mut Module) {
    let mut unread: FxHashSet<_> = module.interface.list_predeclared_members().map(|member| member.var).collect();
    if unread.is_empty() {
        return;
    }
    collect_member_reads(module).iter().for_each(|(_, var)| _ = unread.remove(var));
    module.items.retain(|item| !matches!(item, Item::Var(var) if unread.contains(var)));
    for buffer in &mut module.interface_mut().resources {
        buffer.members.retain(|member| !unread.contains(&member.var));
    }
}

/// Makes the members of each buffer the fields of a struct, whose natural layout must give them their offsets.
/// A predeclared buffer ends at the last member that the shader reads.
pub fn gather_buffer_members(module: &mut Module) {
    if module.interface.list_members().next().is_none() {
        return;
    }
    let (reads, mut field_indices) = (collect_member_reads(module), FxHashMap::default());
    for buffer in Rc::clone(&module.interface).resources.iter().filter(|buffer| !buffer.members.is_empty()) {
        let is_needed = |member: &BufferMember| !buffer.is_predeclared || reads.iter().any(|read| read.1 == member.var);
        let Some(last) = buffer.members.iter().rposition(is_needed) else {
            module.remove_resource(buffer.var);
            continue;
        };
        let members = &buffer.members[..=last];
        field_indices.extend(members.iter().zip(0..).map(|(member, index)| (member.var, (buffer.var, index))));
        declare_struct(module, buffer, members);
    }
    for (expr, var) in reads {
        let (buffer, index) = field_indices[&var];
        let base = module.build_var_ref(buffer, Span::NONE);
        module.set_expr_kind(expr, ExprKind::Field(base, index));
    }
    let Module { items, vars, .. } = module;
    items.retain(|item| !matches!(item, Item::Var(var) if vars[var.index()].storage == Storage::Uniform));
    module.interface_mut().resources.iter_mut().for_each(|buffer| buffer.members.clear());
}

/// Gives `buffer` a struct type with one field for each of `members`. The struct takes over the buffer's name.
fn declare_struct(module: &mut Module, buffer: &Resource, members: &[BufferMember]) {
    let create_field = |member: &BufferMember| {
        let Var { name, ty, span, .. } = module[member.var];
        Field { name, ty, span }
    };
    let (fields, name) = (members.iter().map(create_field).collect(), module[module[buffer.var].name].to_owned());
    let id = module.add_struct(&name, fields, Span::NONE);
    module[buffer.var].name = module.intern_unique_symbol(&buffer.name.to_ascii_lowercase());
    module[buffer.var].ty = Type::Struct(id);
    let index = module.items.iter().position(|&item| item == Item::Var(buffer.var));
    module.items.insert(index.unwrap_or(0), Item::Struct(id));
}
