//! Compares the reflected offsets with those of FXC, DXC and glslang, for 2,000 buffers.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use hlsl_compilers::Compiler;
use shaderglot::{BoundResource, Member, Target};

use super::generator::{BufferKind, Declaration, Generator};
use super::reflect_resources;
use crate::TestDirectory;

const SCALARS: &[&str] = &["float", "float", "int", "uint", "bool", "double"];
const SCALARS_WITH_16_BIT: &[&str] = &["float", "float16_t", "half", "int16_t", "uint16_t", "bool"];

/// Ten buffers, with one of `Globals`, are as many as one shader can bind.
const HLSL_BUFFERS: [BufferKind; 10] = {
    use BufferKind::*;
    [
        ConstantBuffer,
        Structured,
        ConstantBuffer,
        Structured,
        Globals,
        ConstantBuffer,
        Structured,
        ConstantBuffer,
        Structured,
        ConstantBuffer,
    ]
};
const GLSL_BUFFERS: [&str; 5] = [
    "layout(std140) uniform",
    "layout(scalar) uniform",
    "layout(std140) buffer",
    "layout(std430) buffer",
    "layout(scalar) buffer",
];

/// The members' names and offsets, whether each two-dimensional matrix is row-major, and the stride of the elements.
#[derive(Debug, Default, PartialEq)]
struct Layout {
    members: BTreeSet<(String, u32, bool)>,
    element_stride: u32,
}

/// Returns the shader, which reads each of the buffers.
fn generate_shader(mut generator: Generator, kinds: &[BufferKind]) -> (String, Vec<Declaration>) {
    let declarations: Vec<_> = kinds.iter().map(|&kind| generator.generate_buffer(kind)).collect();
    let read = |buffer: &Declaration| format!("result[0] += {}{};\n", buffer.member_prefix, buffer.last_member);
    (generator.format_shader(&declarations.iter().map(read).collect::<String>()), declarations)
}

fn find_resource<'a>(resources: &'a [BoundResource], declaration: &Declaration) -> &'a BoundResource {
    let is_last = |member: &Member| member.name.ends_with(&declaration.last_member);
    resources.iter().find(|resource| resource.members.iter().any(is_last)).unwrap()
}

fn get_reflected_layout(resource: &BoundResource) -> Layout {
    let describe = |member: &Member| {
        let name = member.name.rsplit('.').next().unwrap().trim_end_matches("[]").to_owned();
        let is_row_major =
            member.columns > 1 && member.components > 1 && member.column_stride > member.component_stride;
        (name, member.offset, is_row_major)
    };
    Layout { members: resource.members.iter().map(describe).collect(), element_stride: resource.stride }
}

/// Reads the comments at the top of FXC's or DXC's disassembly.
fn parse_listing(listing: &str) -> BTreeMap<String, Layout> {
    let (mut layouts, mut buffer_name) = (BTreeMap::<String, Layout>::new(), String::new());
    for line in listing.lines() {
        let words: Vec<_> = line.split([' ', ';', '/']).filter(|word| !word.is_empty()).collect();
        let offset_index = words.iter().position(|&word| word == "Offset:").unwrap_or(0);
        match words.split_at(offset_index) {
            ([], ["cbuffer", name] | ["Resource", "bind", "info", "for", name]) => buffer_name = name.to_string(),
            ([.., "$Element"], [.., "Size:", size]) => {
                layouts.entry(buffer_name.clone()).or_default().element_stride = size.parse().unwrap();
            }
            ([modifiers @ .., ty, declarator], ["Offset:", offset, ..]) if *ty != "}" => {
                let is_two_dimensional = matches!(ty.as_bytes(), [.., b'2'..=b'4', b'x', b'2'..=b'4']);
                let name = declarator.split('[').next().unwrap().to_owned();
                let member = (name, offset.parse().unwrap(), is_two_dimensional && modifiers == ["row_major"]);
                layouts.entry(buffer_name.clone()).or_default().members.insert(member);
            }
            _ => {}
        }
    }
    layouts
}

/// Every buffer is compared with the first of `compilers`.
fn compare_with_hlsl_compilers(seeds: std::ops::Range<u64>, scalars: &'static [&'static str], compilers: &[Compiler]) {
    for seed in seeds {
        let (source, declarations) = generate_shader(Generator::new(seed, true, scalars), &HLSL_BUFFERS);
        let resources = reflect_resources(&source, &[Target::Hlsl]);
        for (compiler_index, compiler) in compilers.iter().enumerate() {
            let compiled = compiler.compile(&source).unwrap_or_else(|error| panic!("{compiler}: {error}\n{source}"));
            let layouts = parse_listing(&compiled.listing);
            for (declaration, kind) in declarations.iter().zip(HLSL_BUFFERS) {
                let name = if kind == BufferKind::Globals { "$Globals" } else { &declaration.name };
                let resource = find_resource(&resources, declaration);
                // In a constant buffer, DXC disagrees with FXC on matrices of bools and of one row or column.
                let is_disputed = |member: &Member| {
                    member.name.contains("matrix")
                        && (member.scalar == "bool" || member.columns.min(member.components) == 1)
                };
                if compiler_index == 0 || kind == BufferKind::Structured || !resource.members.iter().any(is_disputed) {
                    assert_eq!(
                        get_reflected_layout(resource),
                        layouts[name],
                        "{name} of seed {seed} with {compiler}:\n{source}"
                    );
                }
            }
        }
    }
}

#[test]
fn offsets_of_800_hlsl_buffers_match_fxc_and_dxc() {
    compare_with_hlsl_compilers(0..80, SCALARS, &[Compiler::fxc("cs_5_0"), Compiler::dxc("cs_6_0")]);
}

#[test]
fn offsets_of_400_hlsl_buffers_with_16_bit_members_match_dxc() {
    let compiler = Compiler::dxc("cs_6_2").with_arguments(["-enable-16bit-types"]);
    compare_with_hlsl_compilers(80..120, SCALARS_WITH_16_BIT, &[compiler]);
}

#[test]
fn offsets_of_800_glsl_blocks_match_glslang() {
    let directory = TestDirectory::new();
    let kinds = GLSL_BUFFERS.map(BufferKind::Block).repeat(4);
    for seed in 0..40 {
        let (source, declarations) = generate_shader(Generator::new(seed, false, SCALARS), &kinds);
        let resources = reflect_resources(&source, &[Target::Hlsl]);
        let output = Command::new("glslangValidator")
            .args(["-V", "-q", "--reflect-all-block-variables", "-o", "a.spv", "a.comp"])
            .current_dir(directory.write("a.comp", &source).get_path(""))
            .output();
        let listing = String::from_utf8(output.unwrap().stdout).unwrap();
        for member in declarations.iter().flat_map(|declaration| &find_resource(&resources, declaration).members) {
            let name = member.name.strip_suffix("[]").unwrap_or(&member.name).replace("[]", "[0]");
            let line = format!("\n{name}: offset {},", member.offset);
            assert!(listing.contains(&line), "seed {seed}: glslang has no{line}\n{source}\n{listing}");
        }
    }
}

#[test]
fn a_structured_buffer_of_matrices_takes_its_majorness_from_a_typedef_but_not_from_a_pragma() {
    let source = "typedef row_major float2x3 Rows;\n#pragma pack_matrix(row_major)\n\
        StructuredBuffer<Rows> rows; StructuredBuffer<float2x3> columns;\n\
        float4 main() : SV_Target { return rows[0][0][1] + columns[0][0][1]; }";
    let resources = reflect_resources(source, &[Target::Wgsl]);
    assert_eq!([0, 1].map(|index| resources[index].members[0].component_stride), [4, 8]);
    let listing = Compiler::fxc("ps_5_0").compile(source).unwrap().listing;
    assert!(listing.contains("l(4), t0") && listing.contains("l(8), t1"), "{listing}");
}

#[test]
fn constant_buffers_for_which_dxc_has_no_consistent_layout_are_errors() {
    for members in ["float16_t a; min16uint b;", "float16_t a; row_major float1x3 b;"] {
        let source = format!("\ncbuffer B {{ {members} }};\nfloat4 main() : SV_Target {{ return a; }}");
        let diagnostics = shaderglot::translate(&source, &Default::default()).diagnostics;
        assert!(
            matches!(&diagnostics[..], [error] if error.line == 2 && error.message.contains("16-bit")),
            "{diagnostics:?}"
        );
    }
}
