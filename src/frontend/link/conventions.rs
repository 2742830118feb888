//! Converts each language's coordinate and stage conventions to the IR's, which are WebGPU's.

use super::access_paths::build_access_chain;
use super::{EntryPoint, TranslationUnit};
use crate::frontend::parse::QualifierFlags;
use crate::ir::*;
use crate::source::{Language, Span, Stage};

const NONE: Span = Span::NONE;

pub fn has_bottom_left_origin(unit: &TranslationUnit) -> bool {
    unit.dialect.language == Language::Glsl && !unit.declared.stage_qualifiers.has(QualifierFlags::ORIGIN_UPPER_LEFT)
}

/// Whether `gl_FragCoord` differs from the target's fragment position.
pub fn needs_frag_coord_conversion(unit: &TranslationUnit) -> bool {
    has_bottom_left_origin(unit) || unit.declared.stage_qualifiers.has(QualifierFlags::PIXEL_CENTER_INTEGER)
}

fn build_swizzle(module: &mut Module, vector: ExprId, components: &[u8]) -> ExprId {
    let copy = module.duplicate_expr(vector);
    module.build_swizzle(copy, Swizzle::new(components, false), NONE)
}

pub fn convert_frag_coord(module: &mut Module, unit: &TranslationUnit, mut position: ExprId, site: Span) -> ExprId {
    if let (Some(height), Some((block, vars))) = (unit.declared.target_height, &unit.declared.default_block) {
        module.add_note(
            site,
            "OpenGL's window origin is bottom left and the target's is top left, so y is flipped with a \
             height that the host supplies.",
        );
        let height =
            build_access_chain(module, *block, &[vars.iter().position(|&var| var == height).unwrap_or(0) as u32]);
        let [x, y, rest] = [&[0][..], &[1], &[2, 3]].map(|components| build_swizzle(module, position, components));
        let y = module.build_binary(BinaryOp::Sub, height, y, Type::FLOAT);
        position = module.build_constructor(Type::VEC4, &[x, y, rest], NONE);
    }
    if unit.declared.stage_qualifiers.has(QualifierFlags::PIXEL_CENTER_INTEGER) {
        let half = module.build_constant(Type::VEC4, &[0.5, 0.5, 0.0, 0.0].map(Value::Float), NONE);
        position = module.build_binary(BinaryOp::Sub, position, half, Type::VEC4);
    }
    position
}

/// Returns the statement that converts the clip-space `position` to WebGPU's conventions.
pub fn convert_clip_position(module: &mut Module, unit: &TranslationUnit, position: ExprId, span: Span) -> Stmt {
    let is_vulkan = unit.dialect.is_for_vulkan();
    let [target, old] = [(); 2].map(|()| build_swizzle(module, position, &[if is_vulkan { 1 } else { 2 }]));
    let value = if is_vulkan {
        module.add_note(span, "Clip-space y points down in Vulkan and up in the target, so it is negated.");
        module.add_expr(ExprKind::Unary(UnaryOp::Negate, old), Type::FLOAT, NONE)
    } else {
        module.add_note(
            span,
            "Clip-space depth ranges from -w to w in OpenGL and from 0 to w in the target, so it is remapped.",
        );
        let (w, half) = (build_swizzle(module, position, &[3]), module.build_literal(Value::Float(0.5), NONE));
        let sum = module.build_binary(BinaryOp::Add, old, w, Type::FLOAT);
        module.build_binary(BinaryOp::Mul, sum, half, Type::FLOAT)
    };
    module.build_assignment(target, value, span)
}

/// Applies `convert_clip_position` before each `return` of an HLSL vertex shader whose outputs are `outputs`.
pub fn correct_returned_position(module: &mut Module, unit: &TranslationUnit, outputs: &[InterfaceVariable]) {
    let Some(variable) =
        outputs.iter().find(|variable| variable.role == InterfaceBinding::Builtin(BuiltinValue::Position))
    else {
        return;
    };
    let entry = module.entry;
    let mut body = std::mem::take(&mut module[entry].body);
    body.rewrite(&mut |block| {
        for stmt in std::mem::take(&mut block.stmts) {
            if let StmtKind::Return(Some(result)) = stmt.kind {
                if !matches!(module[result].kind, ExprKind::Var(var) if module[var].storage == Storage::Local) {
                    block.stmts.push(module.move_to_temporary(result, "output", stmt.span));
                }
                let output = module.duplicate_expr(result);
                let position = if let InterfaceSite::Field(_, field) = variable.site {
                    module.build_access(output, field)
                } else {
                    output
                };
                block.stmts.push(convert_clip_position(module, unit, position, stmt.span));
            }
            block.stmts.push(stmt);
        }
    });
    module[entry].body = body;
}

/// Inverts the fragment position's `w` if it is read: Direct3D supplies the clip-space w, and the IR its reciprocal.
pub fn restore_position_w(module: &mut Module, unit: &TranslationUnit, entry: &EntryPoint) {
    let is_position = |leaf: &&super::interface_variables::InterfaceLeaf| {
        leaf.variable.role == InterfaceBinding::Builtin(BuiltinValue::Position) && leaf.ty == Type::VEC4
    };
    let Some(leaf) = entry.inputs.iter().find(is_position).filter(|_| unit.dialect.language == Language::Hlsl) else {
        return;
    };
    let Some(param) = leaf.root.filter(|&var| module[entry.function].params.contains(&var)) else { return };
    let position = build_access_chain(module, param, &leaf.path);
    let is_same = |expr: ExprId| match (module[expr].kind, module[position].kind) {
        (ExprKind::Field(a, this), ExprKind::Field(b, that)) => this == that && module[a].ty == module[b].ty,
        (actual, expected) => actual == expected,
    };
    let skips_w = |expr: ExprId| matches!(module[expr].kind, ExprKind::Swizzle(base, components) if is_same(base) && !components.components().contains(&3));
    let exprs = module.collect_used_exprs();
    if exprs.iter().filter(|&&expr| is_same(expr)).count() > exprs.iter().filter(|&&expr| skips_w(expr)).count() {
        module.add_note(
            leaf.variable.span,
            "The fragment position holds w in Direct3D and 1/w in the other APIs, so it is inverted.",
        );
        let ([target, w], one) =
            ([(); 2].map(|()| build_swizzle(module, position, &[3])), module.build_literal(Value::Float(1.0), NONE));
        let inverse = module.build_binary(BinaryOp::Div, one, w, Type::FLOAT);
        let store = module.build_assignment(target, inverse, NONE);
        module[entry.function].body.stmts.insert(0, store);
    }
}

/// Rewrites the built-ins whose meaning depends on the language or the stage.
pub fn legalize_builtins(module: &mut Module, unit: &TranslationUnit, stage: Stage) {
    use Builtin::*;
    for expr in module.collect_used_exprs() {
        let Expr { kind: ExprKind::Builtin(builtin, args), ty, span, .. } = module[expr] else { continue };
        match builtin {
            DFdy | DFdyFine | DFdyCoarse if has_bottom_left_origin(unit) => {
                module.add_note(
                    span,
                    "Window-space y points up in OpenGL and down in the target, so the sign is flipped.",
                );
                module.wrap_expr(expr, |module, inner| {
                    module.add_expr(ExprKind::Unary(UnaryOp::Negate, inner), ty, span)
                });
            }
            Barrier if unit.declared.orders_buffers => module.wrap_expr(expr, |module, barrier| {
                let first = module.build_builtin_call(BufferBarrier, &[], ty, span);
                module.add_expr(ExprKind::Comma(first, barrier), ty, span)
            }),
            Sample | SampleBias | SampleCompare if stage != Stage::Fragment => {
                module.add_note(span, "Only fragment shaders have implicit derivatives, so this samples mip level 0.");
                let mut args = module.copy_args(args);
                if builtin == Sample {
                    let has_offset =
                        module.decode_texture_operation(expr).is_some_and(|lookup| lookup.offset.is_some());
                    args.insert(args.len() - usize::from(has_offset), module.build_zero(Type::FLOAT, span));
                }
                let args = module.add_expr_list(&args);
                module.set_expr_kind(
                    expr,
                    ExprKind::Builtin(if builtin == SampleCompare { SampleCompareLevel } else { SampleLod }, args),
                );
            }
            _ => {}
        }
    }
}
