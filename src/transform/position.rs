//! Passes `main` the fragment position with a top-left origin, as WebGPU, Direct3D and Vulkan define it.
//!
//! ```text
//! vec4 main() { f(gl_FragCoord.xy); }     vec4 main(vec4 position) { f(vec2(position.x, iResolution.y - position.y)); }
//! dFdy(v)                                 -dFdy(v)
//! ```
//!
//! Only a displayed target is flipped. Any other keeps its bottom row first, as textures do, so no texture read flips.

use super::flip_y::{find_y_flips, make_y_flips_conditional};
use crate::ir::*;
use crate::source::Span;

const NONE: Span = Span::NONE;

/// The origin of the position that the target passes to a fragment shader.
#[derive(Clone, Copy, PartialEq)]
pub enum WindowOrigin {
    BottomLeft,
    TopLeft,
    /// Top left, unless the host sets the `flip_y` override to false.
    Overridable,
}

#[derive(Clone, Copy, PartialEq)]
enum Flip {
    Never,
    /// Subtract y from the height in the uniform `window_size`.
    Always {
        window_size: VarId,
    },
    /// Flip if the constant `flip_override`, which the host can override, is true.
    If {
        window_size: VarId,
        flip_override: VarId,
    },
}

/// Whether the shader gets a `flip_y` override. A GPU may take a derivative along the first row of each 2×2 quad, and
/// flipping the image changes which row that is. So a host that can flip the result itself may disable the flip.
pub fn has_flip_switch(module: &Module) -> bool {
    match module.interface.frag_coord {
        Some(frag_coord) => frag_coord.window_size.is_some() && module[module.entry].effects.uses_derivatives,
        None => find_y_flips(module).is_some(),
    }
}

pub fn lower_frag_coord(module: &mut Module, origin: WindowOrigin) {
    let Some(FragCoord { var: frag_coord, window_size }) = module.interface.frag_coord else {
        if origin == WindowOrigin::Overridable {
            make_y_flips_conditional(module);
        }
        return;
    };
    let (name, entry) = (module.intern_symbol("position"), module.entry);
    let position = module.add_var(name, Type::VEC4, Storage::Param(Direction::In), NONE);
    let site = InterfaceSite::Param(module[entry].params.len());
    module[entry].params.push(position);
    let input = InterfaceVariable { site, ..InterfaceVariable::from_builtin(BuiltinValue::Position) };
    module.interface_mut().inputs.push(input);
    let flip = match (window_size, origin) {
        (None, _) | (_, WindowOrigin::BottomLeft) => Flip::Never,
        (Some(window_size), WindowOrigin::Overridable) if has_flip_switch(module) => {
            Flip::If { window_size, flip_override: add_flip_override(module) }
        }
        (Some(window_size), _) => Flip::Always { window_size },
    };
    replace_frag_coord(module, frag_coord, position, flip);
    module.rewrite_where(
        |_, expr| flip != Flip::Never && matches!(expr.kind, ExprKind::Builtin(Builtin::DFdy, _)),
        |module, expr| {
            let Expr { ty, span, .. } = module[expr];
            module.add_note(
                span,
                "Window-space y points up in the source and down in the target, so the sign is flipped.",
            );
            module.wrap_expr(expr, |module, inner| match flip {
                Flip::If { flip_override, .. } => {
                    let [unflipped, flipped] = [1.0, -1.0].map(|sign| module.build_literal(Value::Float(sign), span));
                    let sign = select_by_flip(module, flip_override, unflipped, flipped);
                    module.build_binary(BinaryOp::Mul, inner, sign, ty)
                }
                _ => module.add_expr(ExprKind::Unary(UnaryOp::Negate, inner), ty, span),
            });
        },
    );
}

pub(super) fn add_flip_override(module: &mut Module) -> VarId {
    let name = module.intern_symbol("flip_y");
    let flip_override = module.add_var(name, Type::BOOL, Storage::Override, NONE);
    module[flip_override].init = Some(module.build_literal(Value::Bool(true), NONE));
    module.items.insert(0, Item::Var(flip_override));
    flip_override
}

pub(super) fn select_by_flip(module: &mut Module, flip_override: VarId, unflipped: ExprId, flipped: ExprId) -> ExprId {
    let condition = module.build_var_ref(flip_override, NONE);
    module.build_builtin_call(Builtin::Select, &[unflipped, flipped, condition], Type::FLOAT, NONE)
}

fn read_components(module: &mut Module, var: VarId, components: &[u8]) -> ExprId {
    let vector = module.build_var_ref(var, NONE);
    module.build_swizzle(vector, Swizzle::new(components, false), NONE)
}

/// Returns the constructor arguments for `gl_FragCoord.xy`.
fn build_frag_coord_xy(module: &mut Module, position: VarId, flip: Flip) -> Vec<ExprId> {
    let (Flip::Always { window_size } | Flip::If { window_size, .. }) = flip else {
        return vec![read_components(module, position, &[0, 1])];
    };
    let (height, from_top) = (read_components(module, window_size, &[1]), read_components(module, position, &[1]));
    let mut y = module.build_binary(BinaryOp::Sub, height, from_top, Type::FLOAT);
    if let Flip::If { flip_override, .. } = flip {
        let unflipped = read_components(module, position, &[1]);
        y = select_by_flip(module, flip_override, unflipped, y);
    }
    vec![read_components(module, position, &[0]), y]
}

fn replace_frag_coord(module: &mut Module, frag_coord: VarId, position: VarId, flip: Flip) {
    let (entry, mut entry_reads) = (module.entry, Vec::new());
    let is_generated_read = |expr: &Expr| expr.kind == ExprKind::Var(frag_coord) && expr.span.is_none();
    module.visit_block(&module[entry].body, &mut |expr| match module[expr].kind {
        ExprKind::Swizzle(base, _) if is_generated_read(&module[base]) => entry_reads.push((expr, base)),
        _ => {}
    });
    // If only the generated `main` reads it, no global is needed.
    if module.exprs.iter().filter(|expr| expr.kind == ExprKind::Var(frag_coord)).count() == entry_reads.len() {
        for (swizzle, base) in entry_reads {
            module.set_expr_kind(base, ExprKind::Var(position));
            if flip != Flip::Never {
                let parts = build_frag_coord_xy(module, position, flip);
                let xy = module.build_constructor(Type::VEC2, &parts, NONE);
                module.replace_expr(swizzle, xy);
            }
        }
        return;
    }
    (module[frag_coord].storage, module[frag_coord].name) = (Storage::Global, module.intern_symbol("FragCoord"));
    module.items.insert(0, Item::Var(frag_coord));
    let mut parts = build_frag_coord_xy(module, position, flip);
    parts.extend([0.5, 1.0].map(|value| module.build_literal(Value::Float(value), NONE)));
    let (target, value) = (module.build_var_ref(frag_coord, NONE), module.build_constructor(Type::VEC4, &parts, NONE));
    let store = module.build_assignment(target, value, NONE);
    module[entry].body.stmts.insert(0, store);
}
