//! Selects the HLSL buffer type for each buffer, preserving the source's byte layout.
//!
//! ```text
//! uniform Fog { float depth; };              cbuffer Fog { float depth : packoffset(c0); };
//! buffer B { Hit hits[]; };                  RWStructuredBuffer<Hit> hits;
//! buffer B { uint count; Hit hits[]; };      RWByteAddressBuffer b;
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::majorness::{Majorness, find_column_major_fields, get_field_qualifiers};
use super::{raw, whole_arrays};
use crate::backend::hlsl::Dialect;
use crate::ir::*;
use crate::source::{SourceDiagnostic, Span};
use crate::transform::{self, BufferRules};

/// Direct3D's limit on an element of a structured buffer, in bytes.
pub const MAX_STRUCTURED_ELEMENT_SIZE: u32 = 2048;

const BUFFER_RULES: BufferRules =
    BufferRules { uniform: LayoutRules::Registers, storage: LayoutRules::Tight, has_atomic_types: false };

#[derive(Default)]
pub struct Buffers {
    pub column_major: Majorness,
    /// Whether any buffer has other types than in the source, so that its values are converted when they are read.
    pub has_changed_types: bool,
    /// The byte address buffers, each with the offset and stride of its trailing array, if any.
    pub raw: FxHashMap<VarId, (u32, u32)>,
    /// The structs stored in a buffer, whose matrices need an explicit majorness.
    pub stored_structs: FxHashSet<StructId>,
}

/// Each store to a buffer must be a whole statement.
pub fn lay_out_buffers(module: &mut Module, dialect: Dialect) -> Result<Buffers, SourceDiagnostic> {
    let (mut buffers, interface) = (Buffers::default(), module.interface.clone());
    match find_column_major_fields(module, &interface) {
        Some(fields) => buffers.column_major = fields,
        // It has no buffers: each uniform has registers of its own.
        None if dialect.is_model_3() => {}
        None => buffers.has_changed_types = transform::legalize_buffer_layouts(module, &BUFFER_RULES)?,
    }
    for &Resource { var, is_anonymous, is_raw, .. } in &interface.resources {
        let storage = module[var].storage;
        match storage {
            Storage::Resource(ResourceSpace::Uniform | ResourceSpace::Push)
                if is_anonymous && module[var].ty != Type::Void && !is_used_whole(module, var) =>
            {
                let members = split_into_members(module, var, &buffers.column_major);
                members.iter().for_each(|member| {
                    collect_stored_structs(module, module[member.var].ty, &mut buffers.stored_structs)
                });
                if let Some(buffer) = module.interface_mut().find_resource_mut(var) {
                    buffer.members = members;
                }
                continue;
            }
            Storage::Resource(ResourceSpace::Read | ResourceSpace::ReadWrite)
                if is_raw || !try_convert_to_structured(module, var, is_anonymous) =>
            {
                buffers.raw.insert(var, raw::lower_to_byte_address_buffer(module, var, dialect)?);
                continue;
            }
            _ => {}
        }
        collect_stored_structs(module, module[var].ty, &mut buffers.stored_structs);
    }
    remove_unsized_structs(module);
    if !dialect.is_model_3() {
        BUFFER_RULES.update_layouts(module, &|id, index| get_field_qualifiers(&buffers.column_major, id, index));
    }
    Ok(buffers)
}

/// The struct of an unused buffer may end in a runtime-sized array, which no HLSL struct can hold.
fn remove_unsized_structs(module: &mut Module) {
    for item in module.items.clone() {
        if let Item::Struct(id) = item
            && matches!(module[id].fields[..], [.., Field { ty: Type::Array(array), .. }] if module[array].length == 0)
        {
            remove_struct_if_unused(module, id);
        }
    }
}

fn collect_stored_structs(module: &Module, ty: Type, stored: &mut FxHashSet<StructId>) {
    if let Type::Struct(id) = module.get_base_type(ty)
        && stored.insert(id)
    {
        module[id].fields.iter().for_each(|field| collect_stored_structs(module, field.ty, stored));
    }
}

/// Whether the struct variable `var` is used other than through a field access.
fn is_used_whole(module: &Module, var: VarId) -> bool {
    let mut whole_use_count = 0;
    for &item in &module.items {
        module.visit_item(item, &mut |expr| match module[expr].kind {
            ExprKind::Var(read) if read == var => whole_use_count += 1,
            ExprKind::Field(base, _) if module[base].kind == ExprKind::Var(var) => whole_use_count -= 1,
            _ => {}
        });
    }
    whole_use_count > 0
}

/// Replaces each `var.field` with the variable that `replacement` returns for the field index, if any.
pub fn replace_fields(module: &mut Module, var: VarId, replacement: impl Fn(usize) -> Option<VarId>) {
    module.rewrite_where(
        |module, expr| matches!(expr.kind, ExprKind::Field(base, _) if module[base].kind == ExprKind::Var(var)),
        |module, expr| {
            if let ExprKind::Field(base, field) = module[expr].kind
                && let Some(replacement) = replacement(field as usize)
            {
                module[base].ty = Type::Void;
                module.set_expr_kind(expr, ExprKind::Var(replacement));
            }
        },
    );
}

pub fn remove_struct_if_unused(module: &mut Module, id: StructId) {
    let is_this_struct = |ty: Type| module.get_base_type(ty) == Type::Struct(id);
    let mut is_used = false;
    for &item in &module.items {
        module.visit_item(item, &mut |expr| is_used |= is_this_struct(module[expr].ty));
        match item {
            Item::Struct(other) => is_used |= module[other].fields.iter().any(|field| is_this_struct(field.ty)),
            Item::Var(var) => is_used |= is_this_struct(module[var].ty),
            Item::Function(function) | Item::Prototype(function, _) => {
                let Function { params, result, body, .. } = &module[function];
                is_used |= is_this_struct(*result) || params.iter().any(|&param| is_this_struct(module[param].ty));
                body.visit(&mut |stmt| {
                    is_used |= matches!(stmt.kind, StmtKind::Declare(var, _) if is_this_struct(module[var].ty))
                });
            }
        }
    }
    if !is_used {
        module.items.retain(|&item| item != Item::Struct(id));
    }
}

/// Turns each field of `var` into a variable. `var` remains, with type void, to name the `cbuffer`.
fn split_into_members(module: &mut Module, var: VarId, column_major: &Majorness) -> Vec<BufferMember> {
    let Type::Struct(id) = module[var].ty else { return Vec::new() };
    let rule = |id, index| get_field_qualifiers(column_major, id, index);
    let LayoutKind::Fields(field_layouts) =
        LayoutRules::Registers.compute_layout(module, module[var].ty, false, &rule).parts
    else {
        return Vec::new();
    };
    let fields = module[id].fields.clone();
    let members: Vec<_> =
        fields.iter().map(|field| module.add_var(field.name, field.ty, Storage::Uniform, field.span)).collect();
    replace_fields(module, var, |field| Some(members[field]));
    (module[var].ty, module[var].name) = (Type::Void, module[id].name);
    module[var].span = module[var].span.to(module[id].span);
    remove_struct_if_unused(module, id);
    let mut read_vars = FxHashSet::default();
    read_vars.extend(
        module.exprs.iter().filter_map(|expr| if let ExprKind::Var(var) = expr.kind { Some(var) } else { None }),
    );
    // Padding members are unnecessary with `packoffset`.
    let is_needed = |member: &BufferMember| !module[member.var].span.is_none() || read_vars.contains(&member.var);
    let create_member = |(index, var): (usize, VarId)| BufferMember {
        is_row_major: rule(id, index).is_row_major == Some(true),
        ..BufferMember::new(var, fields[index].name, field_layouts[index].0)
    };
    let members: Vec<_> = members.into_iter().enumerate().map(create_member).filter(is_needed).collect();
    let insert_index = module.items.iter().position(|&item| item == Item::Var(var)).map_or(0, |index| index + 1);
    module.items.splice(insert_index..insert_index, members.iter().map(|member| Item::Var(member.var)));
    if members.is_empty() {
        module.items.retain(|&item| item != Item::Var(var));
    }
    members
}

/// Converts `var` to an array whose elements a structured buffer can hold. Returns whether that is possible.
fn try_convert_to_structured(module: &mut Module, var: VarId, is_anonymous: bool) -> bool {
    let size = |module: &Module, ty: Type| LayoutRules::Tight.compute_default_layout(module, ty).size;
    if let Type::Struct(id) = module[var].ty {
        match module[id].fields[..] {
            [Field { ty: ty @ Type::Array(array), name, .. }]
                if size(module, module[array].element) <= MAX_STRUCTURED_ELEMENT_SIZE
                    && !is_used_whole(module, var) =>
            {
                replace_fields(module, var, |_| Some(var));
                module[var].ty = ty;
                if is_anonymous {
                    module[var].name = name;
                }
                remove_struct_if_unused(module, id);
            }
            [.., Field { ty: Type::Array(array), .. }] if module[array].length == 0 => return false,
            _ if size(module, module[var].ty) > MAX_STRUCTURED_ELEMENT_SIZE => return false,
            _ => {
                let (struct_type, ty) = (module[var].ty, module.intern_array_type(module[var].ty, 1));
                module[var].ty = ty;
                let is_buffer_read =
                    |_: &Module, expr: &Expr| expr.kind == ExprKind::Var(var) && expr.ty == struct_type;
                module.rewrite_where(is_buffer_read, |module, expr| {
                    module[expr].ty = ty;
                    module.wrap_expr(expr, |module, array_expr| module.build_access(array_expr, 0));
                });
            }
        }
    }
    let Type::Array(array) = module[var].ty else { return false };
    let ArrayType { element, length } = module[array];
    if size(module, element) > MAX_STRUCTURED_ELEMENT_SIZE {
        return false;
    }
    whole_arrays::copy_by_element(module, var);
    if matches!(element, Type::Matrix { .. } | Type::Array(_)) {
        wrap_elements(module, var, element, length);
    }
    true
}

/// Rewrites `a[i]` to `a[i].value`, since only a struct field can be an array or have a majorness qualifier.
fn wrap_elements(module: &mut Module, var: VarId, element: Type, length: u32) {
    let name = format!("{}_element", &module[module[var].name]);
    let wrapper = Type::Struct(add_struct_before(module, Some(var), &name, "value", element));
    module[var].ty = module.intern_array_type(wrapper, length);
    module.rewrite_where(
        |module, expr| matches!(expr.kind, ExprKind::Index(base, _) if module[base].kind == ExprKind::Var(var)),
        |module, expr| {
            let array = module.collect_operands(expr)[0];
            (module[array].ty, module[expr].ty) = (module[var].ty, wrapper);
            module.wrap_expr(expr, |module, whole| module.build_access(whole, 0));
        },
    );
}

/// Adds a single-field struct, declared before `var` or else as the first item.
fn add_struct_before(module: &mut Module, var: Option<VarId>, name: &str, field: &str, ty: Type) -> StructId {
    let fields = vec![Field { name: module.intern_symbol(field), ty, span: Span::NONE }];
    let id = module.add_struct(name, fields, Span::NONE);
    let insert_index = module.items.iter().position(|&item| Some(item) == var.map(Item::Var));
    module.items.insert(insert_index.unwrap_or(0), Item::Struct(id));
    id
}

/// Adds a constant buffer after the shader's own for a host value that only HLSL needs. Returns a read of `member`.
pub fn add_uniform(module: &mut Module, buffer: &str, member: &str, ty: Type) -> ExprId {
    let id = add_struct_before(module, None, buffer, member, ty);
    let var = module.add_var(module[id].name, Type::Struct(id), Storage::Resource(ResourceSpace::Uniform), Span::NONE);
    module.items.insert(1, Item::Var(var));
    let others = module.interface.resources.iter();
    let binding = others.clone().filter(|it| it.group == 0).map(|it| it.binding + 1).max().unwrap_or(0);
    let in_class = others.filter(|it| it.register_space == 0 && module.get_register_class(it.var) == 'b');
    let register = in_class.map(|it| it.register + 1).max().unwrap_or(0);
    let layout = LayoutRules::Registers.compute_default_layout(module, Type::Struct(id));
    let resource =
        Resource { var, name: buffer.into(), binding, register, layout, is_anonymous: true, ..Resource::default() };
    module.interface_mut().resources.push(resource);
    let base = module.build_var_ref(var, Span::NONE);
    module.build_access(base, 0)
}
