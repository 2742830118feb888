//! Emulates the operations that Direct3D defines and the other targets leave undefined or define differently.
//!
//! ```text
//! x << count                    x << (count & 31)
//! index / width                 divide_unsigned(index, width)        0xffffffff if `width` is zero
//! source.Load(int3(p, mip))     fetch_level(source, p, mip)          zero if the level does not exist
//! ```

use super::polyfills::call_polyfill;
use crate::ir::analysis::ranges::Ranges;
use crate::ir::*;
use crate::source::Span;

/// Runs after hoisting, since it repeats the target of `/=`. Returns whether it added functions to `module`.
pub fn emulate_direct3d_operations(module: &mut Module) -> bool {
    if crate::LITE || module.semantics != Semantics::Direct3d {
        return false;
    }
    let (function_count, mut ranges) = (module.functions.len(), None);
    module.rewrite_where(may_differ, |module, expr| {
        let ranges = ranges.get_or_insert_with(|| Ranges::analyze(module));
        let operands = module.collect_operands(expr);
        let last_operand = operands[operands.len() - 1];
        let (minimum, maximum) = ranges.get_range(module, last_operand);
        match module[expr].kind {
            ExprKind::Binary(op, ..) | ExprKind::Assign(Some(op), ..) if op.is_shift() => {
                if minimum < 0 || maximum > 31 {
                    mask_shift_count(module, last_operand);
                }
            }
            ExprKind::Binary(op, ..) if minimum == 0 => guard_division(module, expr, op),
            ExprKind::Assign(Some(op), target, divisor) if minimum == 0 => {
                let dividend = module.duplicate_expr(target);
                let quotient = module.build_binary(op, dividend, divisor, module[target].ty);
                guard_division(module, quotient, op);
                module.set_expr_kind(expr, ExprKind::Assign(None, target, quotient));
            }
            ExprKind::Builtin(..) if (minimum, maximum) != (0, 0) => guard_mip_level(module, expr),
            _ => {}
        }
    });
    module.functions.len() > function_count
}

fn may_differ(_: &Module, expr: &Expr) -> bool {
    !expr.is_constant()
        && match expr.kind {
            ExprKind::Binary(op, ..) | ExprKind::Assign(Some(op), ..) => {
                op.is_shift() || (matches!(op, BinaryOp::Div | BinaryOp::Rem) && expr.ty.scalar() == Some(Scalar::Uint))
            }
            ExprKind::Builtin(builtin, _) => builtin == Builtin::Fetch,
            _ => false,
        }
}

fn mask_shift_count(module: &mut Module, count: ExprId) {
    let Expr { ty, span, .. } = module[count];
    module.add_note(span, "Direct3D uses only the low five bits of a shift count.");
    let mask = module.build_literal(Value::Int(31).convert(ty.scalar().unwrap_or(Scalar::Int)), span);
    module.wrap_expr(count, |module, count| module.build_binary(BinaryOp::BitAnd, count, mask, ty));
    module.fold_constant_expr(count);
}

fn guard_division(module: &mut Module, expr: ExprId, op: BinaryOp) {
    let (Expr { ty, span, .. }, operands) = (module[expr], module.collect_operands(expr));
    module.add_note(span, "In Direct3D, unsigned division by zero gives 0xffffffff as both quotient and remainder.");
    let name = if op == BinaryOp::Div { "divide_unsigned" } else { "remainder_unsigned" };
    call_polyfill(module, expr, name, &operands, ["dividend", "divisor"].into_iter(), |module, params| {
        let divisor_type = module[params[1]].ty;
        let (divisor, zero) = (module.duplicate_expr(params[1]), module.build_zero(divisor_type, Span::NONE));
        let is_zero = module.build_binary(BinaryOp::Eq, divisor, zero, divisor_type.with_scalar(Scalar::Bool));
        let result = module.build_binary(op, params[0], params[1], ty);
        let all_ones = module.build_constant(ty, &vec![Value::Uint(u32::MAX); ty.width().into()], Span::NONE);
        build_select_body(module, [result, all_ones, is_zero])
    });
}

/// Makes `fetch` return zero for a missing mip level. The IR's `Fetch` clamps the level instead.
fn guard_mip_level(module: &mut Module, fetch: ExprId) {
    let (Expr { ty, span, .. }, operands) = (module[fetch], module.collect_operands(fetch));
    module.add_note(span, "In Direct3D, a load from a mip level that does not exist gives zero.");
    let names: &[_] =
        if operands.len() == 4 { &["source", "texel", "layer", "level"] } else { &["source", "texel", "level"] };
    call_polyfill(module, fetch, "fetch_level", &operands, names.iter().copied(), |module, params| {
        let [texture, level] = [params[0], params[params.len() - 1]].map(|param| module.duplicate_expr(param));
        let level_count = module.build_builtin_call(Builtin::TextureLevels, &[texture], Type::INT, Span::NONE);
        let [level, level_count] =
            [level, level_count].map(|side| super::convert_scalar_type(module, side, Scalar::Uint));
        let exists = module.build_binary(BinaryOp::Lt, level, level_count, Type::BOOL);
        let (zero, texel) =
            (module.build_zero(ty, Span::NONE), module.build_builtin_call(Builtin::Fetch, params, ty, Span::NONE));
        build_select_body(module, [zero, texel, exists])
    });
}

/// A function body that returns `Builtin::Select` of `args`.
fn build_select_body(module: &mut Module, args: [ExprId; 3]) -> Vec<Stmt> {
    let selection = module.build_builtin_call(Builtin::Select, &args, module[args[0]].ty, Span::NONE);
    vec![Stmt::new(StmtKind::Return(Some(selection)), Span::NONE)]
}
