//! Legalizes for shader model 3, which has only floats, no `switch`, a loop iteration limit and no indexed stores.

mod control;
mod integers;
mod loops;
mod overflow;
mod samplers;

pub use control::{lower_dynamic_stores, lower_switches};
pub use integers::{check_integers, expand_compound_stores, is_emulated};
pub use loops::{MAX_ITERATIONS, split_long_loops};
pub use overflow::check_overflow;
pub use samplers::combine_samplers;

use crate::ir::*;
use crate::source::Span;

/// Applies the half-pixel offset: `VPOS` is the pixel's corner, whereas the IR's position is its center.
///
/// ```text
/// vec4 main(vec4 position) { … }        vec4 main(vec2 corner) { vec4 position = vec4(corner + 0.5, 0.5, 1.0); … }
/// ```
pub fn offset_position_to_pixel_center(module: &mut Module) {
    let (entry, span, name) = (module.entry, Span::NONE, module.intern_symbol("corner"));
    let corner = module.add_var(name, Type::VEC2, Storage::Param(Direction::In), span);
    let position = std::mem::replace(&mut module[entry].params[0], corner);
    module[position].storage = Storage::Local;
    module.interface_mut().inputs[0].ty = Type::VEC2;
    let corner = module.build_var_ref(corner, span);
    let value = build_pixel_center(module, corner);
    module[entry].body.stmts.insert(0, Stmt::new(StmtKind::Declare(position, Some(value)), span));
}

pub fn build_pixel_center(module: &mut Module, corner: ExprId) -> ExprId {
    let [half, depth, one] = [0.5, 0.5, 1.0].map(|value| module.build_literal(Value::Float(value), Span::NONE));
    let center = module.build_binary(BinaryOp::Add, corner, half, Type::VEC2);
    module.build_constructor(Type::VEC4, &[center, depth, one], Span::NONE)
}
