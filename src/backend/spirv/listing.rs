//! A disassembly that `spirv-as` can assemble, with names instead of numeric ids wherever available.

use std::fmt::Write;

use rspirv::binary::{Consumer, Disassemble, ParseAction, ParseState};
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use rspirv::spirv::{GlslStd450Op, Op};
use rustc_hash::FxHashSet;

use crate::backend::emit::{Mapping, PrintedCode};
use crate::source::Span;

/// The width of the result id column.
const RESULT_COLUMN_WIDTH: usize = 14;

#[derive(Default)]
struct Disassembler<'a> {
    /// The source span of each instruction that has not been written yet.
    source_spans: std::slice::Iter<'a, Span>,
    /// Instructions before the first function use names that are defined later, so they are buffered until it starts.
    pending_instructions: Option<Vec<Instruction>>,
    /// Indexed by result id.
    names: Vec<String>,
    used_names: FxHashSet<String>,
    printed: PrintedCode,
}

impl Consumer for Disassembler<'_> {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        self.names = vec![String::new(); header.bound as usize];
        let (major, minor) = header.version();
        _ = writeln!(
            self.printed.text,
            "; SPIR-V {major}.{minor}, translated by Shaderglot. The entry point is main.\n\
             ; See the WGSL output's header for how to run it. Descriptor sets correspond to its bind groups."
        );
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        match (instruction.class.opcode, &instruction.operands[..], instruction.result_id) {
            (Op::Name, [Operand::IdRef(id), Operand::LiteralString(name)], _) => self.assign_name(*id, name.clone()),
            (Op::Function, ..) => {
                self.pending_instructions
                    .take()
                    .iter()
                    .flatten()
                    .for_each(|buffered| self.write_mapped_instruction(buffered));
                self.printed.text.push('\n');
            }
            (.., Some(id)) => self.derive_name(&instruction).into_iter().for_each(|name| self.assign_name(id, name)),
            _ => {}
        }
        match &mut self.pending_instructions {
            Some(pending) => pending.push(instruction),
            None => self.write_mapped_instruction(&instruction),
        }
        ParseAction::Continue
    }
}

/// Disassembles `words`. `source_spans` holds the source span of each instruction.
pub fn disassemble(words: &[u32], source_spans: &[Span]) -> Result<PrintedCode, ParseState> {
    let mut disassembler = Disassembler {
        source_spans: source_spans.iter(),
        pending_instructions: Some(Vec::new()),
        ..Disassembler::default()
    };
    disassembler.printed.text.reserve(12 * words.len());
    rspirv::binary::parse_words(words, &mut disassembler)?;
    Ok(disassembler.printed)
}

impl Disassembler<'_> {
    fn write_mapped_instruction(&mut self, instruction: &Instruction) {
        let mut text = std::mem::take(&mut self.printed.text);
        let line_start = text.len();
        self.write_instruction(instruction, &mut text);
        let (start, end) = ((text.len() - text[line_start..].trim_start().len()) as u32, text.len() as u32);
        let source_span = self.source_spans.next().filter(|span| !span.is_none());
        self.printed.map.extend(source_span.map(|&span| Mapping { start, end, span }));
        self.printed.text = text + "\n";
    }

    fn assign_name(&mut self, id: u32, name: String) {
        if !self.names[id as usize].is_empty() {
            return;
        }
        let mut name = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        while !self.used_names.insert(name.clone()) {
            _ = write!(name, "_{id}");
        }
        self.names[id as usize] = name;
    }

    /// Derives a name for a type or a constant, in the style of `spirv-dis`.
    fn derive_name(&self, instruction: &Instruction) -> Option<String> {
        let name = |id: &u32| self.names[*id as usize].as_str();
        Some(match (instruction.class.opcode, &instruction.operands[..]) {
            (Op::ExtInstImport, _) => "glsl".into(),
            (Op::TypeVoid, _) => "void".into(),
            (Op::TypeBool, _) => "bool".into(),
            (Op::TypeFloat, _) => "float".into(),
            (Op::TypeInt, [_, Operand::LiteralBit32(0)]) => "uint".into(),
            (Op::TypeInt, _) => "int".into(),
            (Op::TypeSampler, _) => "sampler".into(),
            (Op::TypeImage, [_, Operand::Dim(dimension), ..]) => format!("image_{dimension:?}").replace("Dim", ""),
            (Op::TypeSampledImage, [Operand::IdRef(image)]) => format!("sampled_{}", name(image)),
            (Op::TypeVector, [Operand::IdRef(scalar), Operand::LiteralBit32(width)]) => {
                format!("v{width}{}", name(scalar))
            }
            (Op::TypeMatrix, [Operand::IdRef(column), Operand::LiteralBit32(count)]) => {
                format!("mat{count}{}", name(column))
            }
            (Op::TypeArray, [Operand::IdRef(element), Operand::IdRef(length)]) => {
                format!("arr_{}_{}", name(element), name(length))
            }
            (Op::TypePointer, [Operand::StorageClass(class), Operand::IdRef(pointee)]) => {
                format!("ptr_{class:?}_{}", name(pointee))
            }
            (Op::ConstantTrue, _) => "true".into(),
            (Op::ConstantFalse, _) => "false".into(),
            (Op::ConstantNull, _) => format!("{}_zero", name(&instruction.result_type?)),
            (Op::Constant, _) => {
                format!("{}_{}", name(&instruction.result_type?), self.format_constant(instruction)?.replace('-', "n"))
            }
            _ => return None,
        })
    }

    fn format_constant(&self, instruction: &Instruction) -> Option<String> {
        let &[Operand::LiteralBit32(bits)] = &instruction.operands[..] else { return None };
        Some(match self.names[instruction.result_type? as usize].as_str() {
            name if name.starts_with("float") => format!("{:?}", f32::from_bits(bits)).trim_end_matches(".0").into(),
            name if name.starts_with("int") => (bits as i32).to_string(),
            _ => bits.to_string(),
        })
    }

    fn write_id(&self, id: u32, text: &mut String) {
        text.push('%');
        match self.names[id as usize].as_str() {
            "" => _ = write!(text, "{id}"),
            name => text.push_str(name),
        }
    }

    fn write_instruction(&self, instruction: &Instruction, text: &mut String) {
        const BLANKS: &str = "                 ";
        match instruction.result_id {
            Some(id) => {
                let width = self.names[id as usize].len();
                let width = if width == 0 { id.ilog10() as usize + 1 } else { width };
                text.push_str(&BLANKS[..RESULT_COLUMN_WIDTH.saturating_sub(width + 1)]);
                self.write_id(id, text);
                text.push_str(" = ");
            }
            None => text.push_str(&BLANKS[..RESULT_COLUMN_WIDTH + 3]),
        }
        text.extend(["Op", instruction.class.opname]);
        if let Some(ty) = instruction.result_type {
            text.push(' ');
            self.write_id(ty, text);
        }
        for operand in &instruction.operands {
            text.push(' ');
            match *operand {
                Operand::IdRef(id) | Operand::IdScope(id) | Operand::IdMemorySemantics(id) => self.write_id(id, text),
                Operand::LiteralBit32(_) if instruction.class.opcode == Op::Constant => {
                    text.extend(self.format_constant(instruction))
                }
                Operand::LiteralBit32(number) => _ = write!(text, "{number}"),
                Operand::LiteralExtInstInteger(number) => {
                    GlslStd450Op::from_u32(number).iter().for_each(|op| _ = write!(text, "{op:?}"))
                }
                _ => text.push_str(&operand.disassemble()),
            }
        }
    }
}
