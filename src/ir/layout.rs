//! Memory layout of values in buffers, by the rules of each language.

use super::{Field, Module, Scalar, StructId, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayoutRules {
    /// GLSL's uniform blocks: arrays, matrix columns and structs are padded to 16 bytes.
    Std140,
    /// GLSL's storage blocks, and all of WGSL: only a `vec3` is padded.
    Std430,
    /// HLSL's constant buffers: no value straddles a 16-byte register, and each element, column and struct starts one.
    Registers,
    /// HLSL's structured buffers: each scalar is aligned to its size, and a struct is padded as in C.
    Tight,
    /// GLSL's `scalar` layout: like `Tight`, but without trailing padding.
    Scalar,
}

/// The layout of a type. Offsets and sizes are in bytes. A bool occupies four bytes, and any nonzero value is true.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TypeLayout {
    /// The end of the last member, plus any trailing padding that the layout rules include.
    pub size: u32,
    pub align: u32,
    pub parts: LayoutKind,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum LayoutKind {
    /// A scalar, or a vector with contiguous components.
    #[default]
    Components,
    /// The IR's columns, or its rows if `is_row_major`, are `stride` bytes apart.
    Matrix {
        stride: u32,
        is_row_major: bool,
    },
    Elements {
        stride: u32,
        element_layout: Box<TypeLayout>,
    },
    /// The offset from the start of the struct, and the layout, of each field.
    Fields(Vec<(u32, TypeLayout)>),
}

/// The explicit layout qualifiers of one field.
#[derive(Clone, Copy, Debug, Default)]
pub struct FieldLayoutQualifiers {
    pub offset: Option<u32>,
    /// Whether `offset` comes from `packoffset` or `register`. Fields without an offset then follow the last with one.
    pub is_register_offset: bool,
    pub align: Option<u32>,
    pub is_row_major: Option<bool>,
}

impl LayoutRules {
    fn omits_trailing_padding(self) -> bool {
        matches!(self, Self::Registers | Self::Scalar)
    }

    /// Returns the first valid offset, at or after `next_offset`, for a value with `layout`.
    pub fn align_offset(self, next_offset: u32, layout: &TypeLayout) -> u32 {
        let round_up = |offset: u32, alignment: u32| offset.checked_next_multiple_of(alignment).unwrap_or(u32::MAX);
        let start = round_up(next_offset, layout.align);
        let straddles = (start % 16).saturating_add(layout.size) > 16;
        if self == Self::Registers && straddles { round_up(start, 16) } else { start }
    }

    /// Computes the layout of `ty` without explicit field qualifiers.
    pub fn compute_default_layout(self, module: &Module, ty: Type) -> TypeLayout {
        self.compute_layout(module, ty, false, &|_, _| FieldLayoutQualifiers::default())
    }

    pub fn compute_layout(
        self,
        module: &Module,
        ty: Type,
        is_row_major: bool,
        get_qualifiers: &dyn Fn(StructId, usize) -> FieldLayoutQualifiers,
    ) -> TypeLayout {
        let min_align = if matches!(self, Self::Std140 | Self::Registers) { 16 } else { 1 };
        let compute_array_layout = |element_layout: &TypeLayout, count: u32| {
            let align = element_layout.align.max(min_align);
            let stride = element_layout.size.checked_next_multiple_of(align).unwrap_or(u32::MAX);
            let last = if self.omits_trailing_padding() { element_layout.size } else { stride };
            (stride, count.checked_sub(1).map_or(0, |before| stride.saturating_mul(before).saturating_add(last)), align)
        };
        match ty {
            _ if let Some(shape) = module.get_matrix_shape(ty) => {
                let stored = if is_row_major { shape.transpose() } else { shape };
                let vector = self.compute_default_layout(module, stored.row_type());
                let (stride, mut size, align) = compute_array_layout(&vector, stored.row_count.into());
                // DXC reserves 32 bits for each component in the last register of a 16-bit matrix.
                if self == Self::Registers && shape.scalar.is_16_bit() {
                    size += vector.size;
                }
                // In a constant buffer, a matrix that is stored as one vector is packed like that vector.
                let align = if stored.row_count == 1 { vector.align } else { align };
                TypeLayout { size, align, parts: LayoutKind::Matrix { stride, is_row_major } }
            }
            Type::Array(array) => {
                let element_layout =
                    Box::new(self.compute_layout(module, module[array].element, is_row_major, get_qualifiers));
                let (stride, size, align) = compute_array_layout(&element_layout, module[array].length);
                TypeLayout { size, align, parts: LayoutKind::Elements { stride, element_layout } }
            }
            Type::Struct(id) => {
                let compute_field_layout = |(index, field): (usize, &Field)| {
                    let qualifiers = get_qualifiers(id, index);
                    let mut field_layout = self.compute_layout(
                        module,
                        field.ty,
                        qualifiers.is_row_major.unwrap_or(is_row_major),
                        get_qualifiers,
                    );
                    field_layout.align = field_layout.align.max(qualifiers.align.unwrap_or(1));
                    (qualifiers, field_layout)
                };
                let field_layouts: Vec<_> = module[id].fields.iter().enumerate().map(compute_field_layout).collect();
                let get_reserved_end = |(qualifiers, field_layout): &(FieldLayoutQualifiers, TypeLayout)| {
                    Some(qualifiers.offset.filter(|_| qualifiers.is_register_offset)?.saturating_add(field_layout.size))
                };
                let mut next_offset = field_layouts.iter().filter_map(get_reserved_end).max().unwrap_or(0);
                let (mut fields, mut end, mut align) = (Vec::new(), next_offset, min_align);
                for (qualifiers, field_layout) in field_layouts {
                    let offset = qualifiers.offset.unwrap_or_else(|| self.align_offset(next_offset, &field_layout));
                    if !qualifiers.is_register_offset {
                        next_offset = offset.saturating_add(field_layout.size);
                    }
                    (end, align) = (end.max(next_offset), align.max(field_layout.align));
                    fields.push((offset, field_layout));
                }
                let padded = end.checked_next_multiple_of(align).unwrap_or(u32::MAX);
                TypeLayout {
                    size: if self.omits_trailing_padding() { end } else { padded },
                    align,
                    parts: LayoutKind::Fields(fields),
                }
            }
            _ => {
                let (bytes, width) = (ty.scalar().map_or(4, Scalar::byte_size), u32::from(ty.width()).max(1));
                let is_aligned_whole = matches!(self, Self::Std140 | Self::Std430);
                let align = if is_aligned_whole { bytes * width.next_power_of_two() } else { bytes };
                TypeLayout { size: bytes * width, align, parts: LayoutKind::Components }
            }
        }
    }
}
