//! Generates GLSL and HLSL buffer declarations from a seed.

use std::fmt::Write;

/// Keeps an element of a structured buffer under Direct3D's limit of 2,048 bytes.
const MAX_MEMBER_SCALARS: u64 = 36;
/// No member is larger, so members at multiples of this offset do not overlap.
const EXPLICIT_OFFSET_STRIDE: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BufferKind {
    ConstantBuffer,
    /// HLSL's uniforms outside any `cbuffer`. A shader has one such buffer.
    Globals,
    Structured,
    /// A GLSL block with these qualifiers.
    Block(&'static str),
}

pub struct Declaration {
    /// The buffer's name in reflection, unless it is `BufferKind::Globals`.
    pub name: String,
    /// What comes before a member's name in an expression.
    pub member_prefix: String,
    /// The `float` member that comes after all others, so that its offset depends on the size of each.
    pub last_member: String,
}

pub struct Generator {
    state: u64,
    is_hlsl: bool,
    scalar_names: &'static [&'static str],
    /// Each declared struct and `typedef`, with its number of scalars.
    named_types: Vec<(String, u64)>,
    name_count: u32,
    text: String,
}

impl Generator {
    pub fn new(seed: u64, is_hlsl: bool, scalar_names: &'static [&'static str]) -> Self {
        Self { state: seed, is_hlsl, scalar_names, named_types: Vec::new(), name_count: 0, text: String::new() }
    }

    fn next_below(&mut self, limit: u64) -> u64 {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) % limit
    }

    fn choose<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.next_below(choices.len() as u64) as usize].clone()
    }

    fn create_name(&mut self, prefix: &str) -> String {
        self.name_count += 1;
        format!("{prefix}{}", self.name_count)
    }

    fn generate_matrix_type(&mut self) -> (String, u64) {
        let scalar = if self.next_below(2) == 0 { "float" } else { self.choose(self.scalar_names) };
        // A constant buffer cannot have both 16-bit members and a matrix of one row or column.
        let minimum = if self.is_hlsl && !self.scalar_names.contains(&"float16_t") { 1 } else { 2 };
        let [rows, columns] = [(); 2].map(|()| minimum + self.next_below(5 - minimum));
        let majorness = self.choose(&["", "", "row_major ", "column_major "]);
        let name =
            if self.is_hlsl { format!("{majorness}{scalar}{rows}x{columns}") } else { format!("mat{rows}x{columns}") };
        (name, rows * columns)
    }

    fn generate_type(&mut self) -> (String, u64) {
        let (scalar, width) = (self.choose(self.scalar_names), 2 + self.next_below(3));
        match self.next_below(8) {
            0 | 1 if !self.named_types.is_empty() => self.choose(&self.named_types.clone()),
            0..4 => (scalar.into(), 1),
            4 | 5 => self.generate_matrix_type(),
            _ if self.is_hlsl => (format!("{scalar}{width}"), width),
            _ => (format!("{}vec{width}", scalar[..1].replace('f', "")), width),
        }
    }

    /// A declaration without its `;`, and its number of scalars.
    fn generate_member(&mut self) -> (String, u64) {
        let (ty, scalar_count) = self.generate_type();
        let (dimensions, length) =
            self.choose(&[("", 1), ("", 1), ("", 1), ("", 1), ("[1]", 1), ("[3]", 3), ("[2][2]", 4)]);
        match scalar_count * length {
            total if total > MAX_MEMBER_SCALARS => self.generate_member(),
            total => {
                let is_matrix = ty.starts_with("Matrix") || matches!(ty.as_bytes(), [.., b'x', _]);
                (format!("{ty} {}{dimensions}", self.create_name(if is_matrix { "matrix" } else { "member" })), total)
            }
        }
    }

    /// Sometimes changes the default majorness.
    fn generate_directive(&mut self) {
        let majorness = self.choose(&["row_major", "column_major"]);
        let storage = self.choose(&["uniform", "buffer"]);
        match self.next_below(6) {
            0 if self.is_hlsl => writeln!(self.text, "#pragma pack_matrix({majorness})").unwrap(),
            0 => writeln!(self.text, "layout({majorness}) {storage};").unwrap(),
            _ => {}
        }
    }

    fn generate_named_type(&mut self) {
        self.generate_directive();
        let is_typedef = self.is_hlsl && self.next_below(3) == 0;
        let name = self.create_name(if is_typedef { "Matrix" } else { "Struct" });
        let scalar_count = if is_typedef {
            let (matrix, scalar_count) = self.generate_matrix_type();
            writeln!(self.text, "typedef {matrix} {name};").unwrap();
            scalar_count
        } else {
            let members: Vec<_> = (0..=self.next_below(3)).map(|_| self.generate_member()).collect();
            let body: String = members.iter().map(|(member, _)| format!("{member}; ")).collect();
            writeln!(self.text, "struct {name} {{ {body}}};").unwrap();
            members.iter().map(|(_, scalar_count)| scalar_count).sum()
        };
        self.named_types.push((name, scalar_count));
    }

    fn generate_buffer_members(&mut self, kind: BufferKind) -> (String, String) {
        let last_member = self.create_name("last");
        let mut members: Vec<_> = (0..2 + self.next_below(4)).map(|_| self.generate_member().0).collect();
        members.push(format!("float {last_member}"));
        let has_offsets = self.next_below(5) == 0;
        let mut body = String::new();
        for (index, member) in (1..).zip(&members) {
            let (offset, choice) = (index * EXPLICIT_OFFSET_STRIDE, self.next_below(8));
            let reversed_register = (members.len() as u64 - index) * EXPLICIT_OFFSET_STRIDE / 16;
            let component = if member.starts_with("float ") && !member.contains('[') { ".z" } else { "" };
            body += &match kind {
                BufferKind::ConstantBuffer if has_offsets => {
                    format!("{member} : packoffset(c{reversed_register}{component});\n")
                }
                BufferKind::Globals if choice < 3 => format!("{member} : register(c{reversed_register});\n"),
                BufferKind::Block(_) if has_offsets => format!("layout(offset = {offset}) {member};\n"),
                BufferKind::Block(_) if choice == 0 => format!("layout(align = 32) {member};\n"),
                BufferKind::Block(_) if choice == 1 => format!("layout(row_major) {member};\n"),
                BufferKind::Block(_) if choice == 2 => format!("layout(column_major) {member};\n"),
                _ => format!("{member};\n"),
            };
        }
        (body, last_member)
    }

    /// Adds a buffer, and the types that it may use, to the shader.
    pub fn generate_buffer(&mut self, kind: BufferKind) -> Declaration {
        self.named_types.clear();
        (0..3).for_each(|_| self.generate_named_type());
        self.generate_directive();
        let name = self.create_name("B");
        let (body, last_member) = self.generate_buffer_members(kind);
        let (text, member_prefix) = match kind {
            BufferKind::ConstantBuffer => (format!("cbuffer {name} {{\n{body}}};"), String::new()),
            BufferKind::Globals => (body, String::new()),
            BufferKind::Structured => (
                format!("struct {name}Element {{\n{body}}};\nRWStructuredBuffer<{name}Element> {name};"),
                format!("{name}[0]."),
            ),
            BufferKind::Block(qualifiers) => {
                (format!("layout(binding = {}) {qualifiers} {name} {{\n{body}}};", self.name_count), String::new())
            }
        };
        writeln!(self.text, "{text}").unwrap();
        Declaration { name, member_prefix, last_member }
    }

    /// A compute shader with the buffers so far, an array of floats named `result`, and `body` as its entry point.
    pub fn format_shader(&self, body: &str) -> String {
        let (header, result) = match self.is_hlsl {
            true => ("", "RWStructuredBuffer<float> result;\n[numthreads(1, 1, 1)]"),
            false => (
                "#version 450\n#extension GL_EXT_scalar_block_layout : enable\nlayout(local_size_x = 1) in;\n",
                "layout(binding = 0) buffer Result { float result[]; };",
            ),
        };
        format!("{header}{}{result}\nvoid main() {{\n{body}}}\n", self.text)
    }
}
