//! Maps each instruction to its source span, using the `OpLine` that naga writes before each statement.
//!
//! To find a statement's line and column naga scans the source up to it, which would take quadratic time. So it is
//! given a short line of spaces, and a statement's column encodes its index. A large index takes two columns.

use naga::{Arena, Block, Expression, Range, Statement};
use rspirv::spirv::Op;

use super::constants::{has_opcode, iter_instructions};
use crate::source::Span;

/// Columns below this encode the low part of a statement index, and the others encode the high part.
const LOW_COLUMN_COUNT: usize = 128;

/// The source span of each statement, by statement index.
#[derive(Default)]
pub struct StatementSpans(Vec<Span>);

impl StatementSpans {
    /// Replaces each statement's span in `module` with a column that encodes its index, and returns the original spans.
    pub fn encode_statement_indices(module: &mut naga::Module) -> Self {
        let mut spans = Self::default();
        let entries = module.entry_points.iter_mut().map(|entry| &mut entry.function);
        for function in module.functions.iter_mut().map(|(_, function)| function).chain(entries) {
            spans.encode_block(&mut function.body, &function.expressions);
        }
        spans
    }

    /// Returns the text to pass to naga as the source code.
    pub fn create_placeholder_source(&self) -> String {
        " ".repeat(LOW_COLUMN_COUNT + self.0.len() / LOW_COLUMN_COUNT + 1)
    }

    fn encode_block(&mut self, block: &mut Block, exprs: &Arena<Expression>) {
        // naga omits unreachable code, so an encoded high part is valid only until the next block boundary.
        let mut current_high = 0;
        for (mut statement, span) in std::mem::take(block).span_into_iter() {
            if let Statement::Emit(range) = statement {
                // One `Emit` per expression lets each instruction be mapped to its own operator.
                for expr in range {
                    let column = self.allocate_column(exprs.get_span(expr), &mut current_high, block, exprs);
                    block.push(Statement::Emit(Range::new_from_bounds(expr, expr)), column);
                }
                continue;
            }
            let column = self.allocate_column(span, &mut current_high, block, exprs);
            let mut encode_nested = |block| {
                self.encode_block(block, exprs);
                current_high = 0;
            };
            match &mut statement {
                Statement::If { accept, reject, .. } => [accept, reject].into_iter().for_each(encode_nested),
                Statement::Loop { body, continuing, .. } => [body, continuing].into_iter().for_each(encode_nested),
                Statement::Switch { cases, .. } => cases.iter_mut().for_each(|case| encode_nested(&mut case.body)),
                _ => {}
            }
            block.push(statement, column);
        }
    }

    /// Records `source_span` and returns the column for the low part of its index. If the high part differs from
    /// `current_high`, it is encoded on an empty `Emit` statement.
    fn allocate_column(
        &mut self,
        source_span: naga::Span,
        current_high: &mut usize,
        block: &mut Block,
        exprs: &Arena<Expression>,
    ) -> naga::Span {
        let column = |offset: usize| naga::Span::new(offset as u32, offset as u32 + 1);
        let (high, low) = (self.0.len() / LOW_COLUMN_COUNT, self.0.len() % LOW_COLUMN_COUNT);
        self.0.push(source_span.into());
        if std::mem::replace(current_high, high) != high {
            block.push(Statement::Emit(Range::from_index_range(0..0, exprs)), column(LOW_COLUMN_COUNT + high));
        }
        column(low)
    }

    /// Returns `words` without the debug source instructions, and the source span of each remaining instruction.
    pub fn extract_instruction_spans(&self, words: &[u32]) -> (Vec<u32>, Vec<Span>) {
        let (mut output, mut instruction_spans) = (words[..5].to_vec(), Vec::new());
        let (mut source_span, mut high) = (Span::NONE, 0);
        for instruction in iter_instructions(&words[5..]) {
            let is_any = |ops: &[Op]| ops.iter().any(|&op| has_opcode(instruction, op));
            if has_opcode(instruction, Op::Line) {
                let offset = instruction[3] as usize - 1;
                match offset.checked_sub(LOW_COLUMN_COUNT) {
                    Some(part) => high = part,
                    None => source_span = self.0.get(high * LOW_COLUMN_COUNT + offset).copied().unwrap_or_default(),
                }
            } else if !is_any(&[Op::String, Op::Source, Op::SourceContinued]) {
                source_span = if is_any(&[Op::Label, Op::FunctionEnd]) { Span::NONE } else { source_span };
                output.extend(instruction);
                instruction_spans.push(source_span);
            }
        }
        (output, instruction_spans)
    }
}
