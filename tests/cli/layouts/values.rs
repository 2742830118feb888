//! Runs the WGSL of generated buffers, to check that it accesses each scalar at the offset that reflection gives.

use std::fmt::Write;

use half::f16;
use serde_json::json;
use shaderglot::{BoundResource, Member, Target};

use super::generator::{BufferKind, Declaration, Generator};
use super::reflect_resources;
use crate::TestDirectory;
use crate::standalone::run_check;

const SEED_COUNT: u64 = 8;
const SCALARS: &[&str] = &["float", "int", "uint", "bool"];
const SCALARS_WITH_16_BIT: &[&str] = &["float", "float16_t", "int16_t", "uint16_t", "bool"];

/// Each scalar of a member, as an expression, with its offset.
fn list_scalars(member: &Member) -> Vec<(String, u32)> {
    let mut scalars = vec![(member.name.clone(), member.offset)];
    let mut axes: Vec<_> = member.arrays.iter().map(|array| (array.length.max(1), array.stride)).collect();
    let is_matrix = member.name.contains("matrix");
    if is_matrix || member.components > 1 {
        axes.extend(is_matrix.then_some((member.columns, member.column_stride)));
        axes.push((member.components, member.component_stride));
        scalars[0].0 += if is_matrix { "[][]" } else { "[]" };
    }
    for (length, stride) in axes {
        let expand = |(name, offset): (String, u32)| {
            (0..length).map(move |index| (name.replacen("[]", &format!("[{index}]"), 1), offset + index * stride))
        };
        scalars = scalars.into_iter().flat_map(expand).collect();
    }
    scalars
}

/// One buffer of each kind for each seed, with its file name and reflection.
fn generate_buffers(kinds: &[(BufferKind, &'static [&'static str])]) -> Vec<(&'static str, Generator, BoundResource)> {
    let generate = |(seed, &(kind, scalars)): (u64, &(BufferKind, _))| {
        let is_hlsl = !matches!(kind, BufferKind::Block(_));
        let mut generator = Generator::new(seed, is_hlsl, scalars);
        let Declaration { member_prefix, last_member, .. } = generator.generate_buffer(kind);
        let source = generator.format_shader(&format!("result[0] = {member_prefix}{last_member};"));
        let buffer = reflect_resources(&source, &[Target::Wgsl]).remove(0);
        (if is_hlsl { "a.compute" } else { "a.comp" }, generator, buffer)
    };
    (0..).zip((0..SEED_COUNT).flat_map(|_| kinds)).map(generate).collect()
}

#[test]
fn stores_reach_the_reflected_offsets() {
    let directory = TestDirectory::new();
    let kinds = [
        (BufferKind::Block("layout(std140) buffer"), SCALARS),
        (BufferKind::Block("layout(std430) buffer"), SCALARS),
        (BufferKind::Block("layout(scalar) buffer"), SCALARS),
        (BufferKind::Structured, SCALARS),
        (BufferKind::Structured, SCALARS_WITH_16_BIT),
    ];
    for (file_name, generator, buffer) in generate_buffers(&kinds) {
        let prefix = if buffer.stride > 0 { &buffer.name } else { "" };
        let mut body = String::new();
        let mut bytes = vec![0; (buffer.size + buffer.stride).next_multiple_of(4) as usize];
        for member in &buffer.members {
            for (lvalue, offset) in list_scalars(member) {
                let number = offset % 1000 + 1;
                let (value, encoded) = match member.scalar.as_str() {
                    "bool" => ("true".into(), 1u32.to_le_bytes().to_vec()),
                    "int" | "uint" => (number.to_string(), number.to_le_bytes().to_vec()),
                    "uint16_t" => (number.to_string(), (number as u16).to_le_bytes().to_vec()),
                    "int16_t" => (format!("-{number}"), (-(number as i16)).to_le_bytes().to_vec()),
                    "float16_t" => (format!("{number}.5"), f16::from_f32(number as f32 + 0.5).to_le_bytes().to_vec()),
                    _ => (format!("{number}.5"), (number as f32 + 0.5).to_le_bytes().to_vec()),
                };
                writeln!(body, "{prefix}{lvalue} = {value};").unwrap();
                bytes[offset as usize..][..encoded.len()].copy_from_slice(&encoded);
            }
        }
        let words: Vec<_> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let (source, check) =
            (generator.format_shader(&body), json!({"pipeline": {"groups": [1, 1, 1]}, "words": words}));
        run_check(&directory, &[(file_name, &source)], &check).unwrap_or_else(|error| panic!("{source}\n{error}"));
    }
}

#[test]
fn uniforms_are_read_at_the_reflected_offsets() {
    let directory = TestDirectory::new();
    let kinds = [
        (BufferKind::Block("layout(std140) uniform"), SCALARS),
        (BufferKind::ConstantBuffer, SCALARS),
        (BufferKind::ConstantBuffer, SCALARS_WITH_16_BIT),
        (BufferKind::Globals, SCALARS),
    ];
    for (file_name, generator, buffer) in generate_buffers(&kinds) {
        let (mut body, mut numbers, mut uniforms) = (String::new(), Vec::new(), serde_json::Map::new());
        for member in &buffer.members {
            let first_index = numbers.len();
            for (lvalue, offset) in list_scalars(member) {
                writeln!(body, "result[{}] = float({lvalue});", numbers.len()).unwrap();
                numbers.push(if member.scalar == "bool" { offset / 4 % 2 } else { offset % 1000 + 1 });
            }
            uniforms.insert(member.name.replace("[]", ""), json!(numbers[first_index..]));
        }
        let check = json!({"uniforms": uniforms, "pipeline": {"groups": [1, 1, 1]}, "numbers": numbers});
        let source = generator.format_shader(&body);
        run_check(&directory, &[(file_name, &source)], &check).unwrap_or_else(|error| panic!("{source}\n{error}"));
    }
}
