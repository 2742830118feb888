//! HLSL supports row-major and column-major matrices. If majorness qualifiers alone reproduce the buffer layouts,
//! the buffer types are left unchanged.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// For each field that holds matrices, whether they are `column_major`.
pub type Majorness = FxHashMap<(StructId, u32), bool>;

pub fn get_field_qualifiers(fields: &Majorness, id: StructId, index: usize) -> FieldLayoutQualifiers {
    FieldLayoutQualifiers { is_row_major: fields.get(&(id, index as u32)).copied(), ..FieldLayoutQualifiers::default() }
}

/// Returns `None` if no matrix is `column_major`, or if some buffer's layout would still differ from the source's.
pub fn find_column_major_fields(module: &Module, interface: &Interface) -> Option<Majorness> {
    let buffers = || {
        interface
            .resources
            .iter()
            .filter(|resource| !module[resource.var].ty.is_handle() && module[resource.var].ty != Type::Void)
    };
    let mut fields = Majorness::default();
    buffers().for_each(|buffer| _ = collect_majorness(module, module[buffer.var].ty, &buffer.layout, &mut fields));
    let rule = |id, index| get_field_qualifiers(&fields, id, index);
    let has_matching_layout = |buffer: &Resource| match module[buffer.var] {
        Var { storage: Storage::Resource(ResourceSpace::Uniform | ResourceSpace::Push), ty, .. } => {
            has_same_offsets(&LayoutRules::Registers.compute_layout(module, ty, false, &rule), &buffer.layout)
        }
        // Any other storage buffer might become a byte address buffer.
        Var { ty: ty @ Type::Array(array), .. } => {
            LayoutRules::Tight.compute_default_layout(module, module[array].element).size
                <= super::buffers::MAX_STRUCTURED_ELEMENT_SIZE
                && has_same_offsets(&LayoutRules::Tight.compute_layout(module, ty, false, &rule), &buffer.layout)
        }
        _ => false,
    };
    (fields.values().any(|&by_rows| by_rows) && buffers().all(has_matching_layout)).then_some(fields)
}

/// Records the majorness of each matrix field in `fields`. If `ty` is a matrix or an array of them, returns whether it
/// is row-major in the IR's convention.
fn collect_majorness(module: &Module, ty: Type, placement: &TypeLayout, fields: &mut Majorness) -> Option<bool> {
    match (ty, &placement.parts) {
        (_, LayoutKind::Matrix { is_row_major: by_rows, .. }) => Some(*by_rows),
        (Type::Array(array), LayoutKind::Elements { element_layout: each, .. }) => {
            collect_majorness(module, module[array].element, each, fields)
        }
        (Type::Struct(id), LayoutKind::Fields(field_layouts)) => {
            for (index, (field, (_, field_layout))) in (0..).zip(module[id].fields.iter().zip(field_layouts)) {
                let by_rows = collect_majorness(module, field.ty, field_layout, fields);
                fields.extend(by_rows.map(|by_rows| ((id, index), by_rows)));
            }
            None
        }
        _ => None,
    }
}

/// Whether all members of `a` and `b` have the same offsets, ignoring trailing padding.
fn has_same_offsets(a: &TypeLayout, b: &TypeLayout) -> bool {
    match (&a.parts, &b.parts) {
        (
            LayoutKind::Elements { stride, element_layout: each },
            LayoutKind::Elements { stride: other, element_layout: right },
        ) => stride == other && has_same_offsets(each, right),
        (LayoutKind::Fields(left), LayoutKind::Fields(right)) => {
            left.iter().zip(right).all(|(a, b)| a.0 == b.0 && has_same_offsets(&a.1, &b.1))
        }
        (left, right) => left == right,
    }
}
