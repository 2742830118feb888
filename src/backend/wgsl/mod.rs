//! The WGSL back end. It writes core WGSL only, which every browser and naga accept.

mod barriers;
mod bounds;
mod bounds_facts;
mod capabilities;
mod declarations;
mod expressions;
mod interface;
mod keywords;
mod known_lets;
mod operators;
mod pipeline;
mod polyfills;
mod safari_limits;
mod spill;
mod statements;
mod stores;
mod tables;
#[cfg(test)]
mod tests;
mod transforms;

use crate::backend::emit::{CLikeEmitter, CommentStyle, PolyfillRegistry, PrintedCode, Writer};
use crate::ir::*;
use crate::source::SourceDiagnostic;
use crate::transform::{self, NameAllocator, WindowOrigin};
pub use capabilities::{CAPABILITIES, MISSING_FROM_SHARED_LOWERING};
pub use safari_limits::check_safari_limits;
pub use statements::get_exit_condition;
pub use transforms::Lowering;

/// IR that contains only constructs that WGSL can express, or that `CAPABILITIES` lists as missing.
pub struct LoweredModule {
    pub module: Module,
    name_allocator: NameAllocator,
    mutated: Vec<bool>,
}

struct Printer<'m> {
    module: &'m Module,
    out: Writer<'m>,
    name_allocator: NameAllocator,
    polyfills: PolyfillRegistry,
    /// For each variable, whether it needs `var` and not `let`.
    mutated: Vec<bool>,
    uses_derivatives: bool,
}

/// Lowers `module` for WGSL and for the targets that naga writes. `transform::prepare_for_gpu` must run first,
/// and `module` must use no feature in `MISSING_FROM_SHARED_LOWERING`.
pub fn lower(mut module: Module, origin: WindowOrigin) -> Result<LoweredModule, SourceDiagnostic> {
    let mut lowering = Lowering::new(origin);
    transform::run_transforms(Lowering::TRANSFORMS, &mut module, &mut lowering)?;
    Ok(LoweredModule { module, name_allocator: lowering.name_allocator, mutated: lowering.mutated })
}

pub fn print(lowered: LoweredModule, with_map: bool) -> PrintedCode {
    let LoweredModule { mut module, name_allocator, mut mutated } = lowered;
    known_lets::demote_constant_lets(&module, &mut mutated);
    let mut printer = Printer {
        module: &module,
        out: Writer::new(&module.trivia, CommentStyle::Slashes, with_map),
        name_allocator,
        polyfills: PolyfillRegistry::default(),
        mutated,
        uses_derivatives: false,
    };
    printer.emit_items();
    printer.emit_polyfills();
    let mut printed = PrintedCode::from(printer.format_header());
    printed.append(printer.out.finish());
    printed.notes.extend(std::mem::take(&mut module.notes));
    printed
}
