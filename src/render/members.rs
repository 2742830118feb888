//! Encodes and decodes the scalars of buffer members, in element order and then in column-major order.

use half::f16;
use serde::Serialize;

use crate::graph::{BoundResource, Member};

/// Returns the bits that represent `value` as the type `scalar`.
pub fn encode_scalar(scalar: &str, value: f64) -> u32 {
    match scalar {
        "float" => (value as f32).to_bits(),
        "float16_t" => f16::from_f64(value).to_bits().into(),
        "bool" => u32::from(value != 0.0),
        _ => value as i64 as u32,
    }
}

fn get_scalar_size(member: &Member) -> usize {
    if member.scalar.ends_with("16_t") { 2 } else { 4 }
}

/// Returns the byte offset of each scalar of `member` that fits in a buffer of `size` bytes.
fn iter_offsets(member: &Member, size: usize) -> impl Iterator<Item = usize> {
    let arrays = member.arrays.iter().map(|array| (array.length, array.stride));
    let axes = arrays.chain([(member.columns, member.column_stride), (member.components, member.component_stride)]);
    let get_offset = move |mut index: usize| {
        let mut offset = member.offset as usize;
        for (length, stride) in axes.clone().rev() {
            let axis_index = index.checked_rem(length as usize).unwrap_or(index);
            offset += axis_index * stride as usize;
            index = index.checked_div(length as usize).unwrap_or(0);
        }
        offset
    };
    let count = if member.is_runtime_sized() { size } else { member.count_scalars() };
    let scalar_size = get_scalar_size(member);
    (0..count).map(get_offset).take_while(move |offset| offset + scalar_size <= size)
}

/// Writes `member` to `bytes`. `get_value` returns the scalar at each index.
pub fn write_with(bytes: &mut [u8], member: &Member, get_value: &dyn Fn(usize) -> f64) {
    let size = get_scalar_size(member);
    for (index, offset) in iter_offsets(member, bytes.len()).enumerate() {
        let bits = encode_scalar(&member.scalar, get_value(index));
        bytes[offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }
}

/// Writes `values` to `member`, repeating them if there are too few, so that one element's values fill an array.
pub fn write_values(bytes: &mut [u8], member: &Member, values: &[f64]) {
    write_with(bytes, member, &|index| index.checked_rem(values.len()).map_or(0.0, |index| values[index]));
}

/// The contents of a storage buffer after the last frame.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct BufferContents {
    #[serde(with = "serde_bytes")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Uint8Array<ArrayBuffer>"))]
    pub bytes: Vec<u8>,
    pub members: Vec<MemberValues>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct MemberValues {
    /// The name to pass to `setUniform`.
    pub name: String,
    pub scalar: String,
    /// The number of values in one scalar, vector or matrix.
    pub width: u32,
    pub values: Vec<f64>,
}

pub fn decode_buffer(buffer: &BoundResource, bytes: Vec<u8>) -> BufferContents {
    let decode_member = |member: &Member| {
        let decode_scalar = |offset: usize| {
            let word = u32::from_le_bytes(bytes.as_chunks().0[offset / 4]) >> (offset % 4 * 8);
            match member.scalar.as_str() {
                "float" => f32::from_bits(word).into(),
                "int" => (word as i32).into(),
                "float16_t" => f16::from_bits(word as u16).into(),
                "int16_t" => (word as i16).into(),
                "uint16_t" => (word as u16).into(),
                _ => word.into(),
            }
        };
        let values = iter_offsets(member, bytes.len()).map(decode_scalar).collect();
        MemberValues {
            name: buffer.format_parameter_name(member),
            scalar: member.scalar.clone(),
            width: member.columns * member.components,
            values,
        }
    };
    BufferContents { members: buffer.members.iter().map(decode_member).collect(), bytes }
}
