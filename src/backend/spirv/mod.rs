//! SPIR-V, which naga writes from the IR lowered for WGSL.

mod constants;
mod image_queries;
mod listing;
mod sample_mask;
mod source_map;

use naga::back::spv;
use serde::{Deserialize, Serialize};

use crate::backend::capabilities::features::SUBGROUP_OPERATIONS;
use crate::backend::emit::PrintedCode;
use crate::backend::naga_ir;
use crate::ir::Module;
use crate::options::Target;
use crate::source::{SourceDiagnostic, Span, Stage};
use source_map::StatementSpans;

/// The header's generator word: tool 0, which is for unregistered tools, and the letters `SG` as its version.
pub const GENERATOR: u32 = 0x0000_5347;

#[derive(Serialize, Deserialize)]
pub struct Spirv {
    #[serde(with = "serde_bytes")]
    pub binary: Vec<u8>,
    pub listing: Option<PrintedCode>,
}

/// Writes SPIR-V for `ir_module`, which must be the output of `wgsl::lower`.
pub fn write(ir_module: &Module, with_listing: bool) -> Result<Spirv, SourceDiagnostic> {
    let (mut module, info) = naga_ir::build_module(ir_module, Target::Spirv)?;
    let statement_spans = with_listing.then(|| StatementSpans::encode_statement_indices(&mut module));
    let placeholder_source = statement_spans.as_ref().map(StatementSpans::create_placeholder_source);
    // Clip-space y points down in Vulkan and up in the IR.
    let is_y_down = ir_module.interface.stage == Stage::Vertex
        && ir_module.collect_used_exprs().into_iter().any(|expr| naga_ir::is_y_flip(ir_module, expr));
    let mut flags = spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS;
    flags.set(spv::WriterFlags::ADJUST_COORDINATE_SPACE, !is_y_down);
    let options = spv::Options {
        flags,
        lang_version: if (SUBGROUP_OPERATIONS.find_use)(ir_module).is_some() { (1, 3) } else { (1, 0) },
        force_loop_bounding: false,
        debug_info: placeholder_source.as_ref().map(|placeholder_source| spv::DebugInfo {
            source_code: placeholder_source,
            file_name: "",
            language: spv::SourceLanguage::Unknown,
        }),
        ..spv::Options::default()
    };
    let words = spv::write_vec(&module, &info, &options, None).map_err(create_internal_error)?;
    let words = image_queries::remove_invalid_levels(words);
    let (mut words, mut listing) =
        (sample_mask::declare_as_array(constants::add_specialization_constants(words, ir_module)), None);
    if let Some(statement_spans) = statement_spans {
        let instruction_spans;
        (words, instruction_spans) = statement_spans.extract_instruction_spans(&words);
        listing = Some(listing::disassemble(&words, &instruction_spans).map_err(create_internal_error)?);
    }
    words[2] = GENERATOR;
    Ok(Spirv { binary: words.into_iter().flat_map(u32::to_le_bytes).collect(), listing })
}

fn create_internal_error(reason: impl std::fmt::Display) -> SourceDiagnostic {
    naga_ir::create_internal_error(Target::Spirv, Span::NONE, reason)
}
