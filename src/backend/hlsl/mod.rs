//! The HLSL back end. Its default output compiles with FXC (`ps_5_0`), DXC (2018 and 2021) and glslang.
//!
//! A GLSL `matCxR` is a `floatCxR`, whose rows are GLSL's columns. Constructors and indices therefore match the
//! source, and only the operands of `mul` are swapped.

mod aggregates;
mod capabilities;
mod constants;
mod control;
mod declarations;
mod dialect;
mod expressions;
mod gradients;
mod hints;
pub mod hosts;
mod integer_constants;
mod keywords;
mod lines;
mod model3;
mod numbers;
mod pipeline;
mod polyfills;
mod statements;
#[cfg(test)]
mod tests;
mod texture_operations;
mod transforms;
mod uniformity;
mod vectors;

use rustc_hash::FxHashSet;

use crate::backend::emit::{CLikeEmitter, CommentStyle, PrintedCode, Writer};
use crate::ir::*;
use crate::options::{BranchHint, HlslOptions, LoopHint, ShaderModel, UniformConstant};
use crate::source::SourceDiagnostic;
use crate::transform::{self, NameAllocator};
pub use constants::check_unknown_constants;
pub use dialect::{Dialect, Host};
pub use lines::add_line_directives;
pub use transforms::Lowering;

struct Printer<'m> {
    module: &'m Module,
    out: Writer<'m>,
    dialect: Dialect<'m>,
    name_allocator: NameAllocator,
    polyfills: polyfills::UsedPolyfills,
    buffers: pipeline::Buffers,
    needs_texture_sizes: bool,
    /// The next free uniform register in shader model 3.
    next_register: u32,
    gradients: gradients::Gradients,
    chunked_loops: FxHashSet<ExprId>,
    /// The used macros, each with its allocated name.
    used_macros: Vec<(String, gradients::Macro)>,
    /// The error for the first construct that the dialect does not support.
    first_error: Option<SourceDiagnostic>,
}

impl<'m> Printer<'m> {
    fn new(module: &'m Module, lowering: Lowering<'m>, with_map: bool) -> Self {
        let Lowering { dialect, name_allocator, gradients, chunked_loops, buffers, .. } = lowering;
        Self {
            module,
            out: Writer::new(&module.trivia, CommentStyle::Slashes, with_map),
            dialect,
            used_macros: Vec::new(),
            name_allocator,
            polyfills: polyfills::UsedPolyfills::default(),
            buffers,
            next_register: 0,
            needs_texture_sizes: texture_operations::needs_texture_sizes(module, dialect),
            gradients,
            chunked_loops,
            first_error: None,
        }
    }
}

/// Translates `module` to HLSL. `transform::prepare_for_gpu` must have run on it.
pub fn write(mut module: Module, options: &HlslOptions, with_map: bool) -> Result<PrintedCode, SourceDiagnostic> {
    let mut lowering = Lowering::new(Dialect { options, host: None });
    transform::run_transforms(Lowering::TRANSFORMS, &mut module, &mut lowering)?;

    let mut printer = Printer::new(&module, lowering, with_map);
    printer.emit_items();
    printer.out.write_comments_before(u32::MAX);
    let mut printed = PrintedCode::from(printer.format_header());
    printer.first_error.map_or(Ok(()), Err)?;
    printed.append(printer.out.finish());
    printed.notes.extend(std::mem::take(&mut module.notes));
    Ok(printed)
}
