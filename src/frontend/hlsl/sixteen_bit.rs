//! HLSL's `float16_t`, `int16_t` and `uint16_t`. The targets compute in 32 bits, so each result is rounded or wrapped.
//!
//! ```text
//! uint16_t a, b; a + b          (a + b) & 65535u
//! float16_t x; x * x            round_to_float16(x * x)
//! ```

use super::calls::call_hlsl_intrinsic;
use crate::frontend::library::Library;
use crate::frontend::parse::library::{self, CallSite};
use crate::frontend::parse::{ItemOrder, Parser};
use crate::frontend::sema::Exprs;
use crate::frontend::token::{Token, TokenKind};
use crate::ir::*;

const LIBRARY: Library = Library(include_str!("sixteen_bit.glsl"));

const NATIVE_NAMES: [&str; 3] = ["float16_t", "int16_t", "uint16_t"];

/// The types that DXC's `-enable-16bit-types` makes 16 bits wide.
const MINIMUM_PRECISION_NAMES: [(&str, &str); 6] = [
    ("half", "float16_t"),
    ("min16float", "float16_t"),
    ("min10float", "float16_t"),
    ("min16int", "int16_t"),
    ("min12int", "int16_t"),
    ("min16uint", "uint16_t"),
];

/// The results of these depend on the width of the operand.
const BIT_INTRINSICS: [&str; 7] =
    ["asfloat", "asint", "asuint", "countbits", "firstbithigh", "firstbitlow", "reversebits"];

/// What follows `scalar_name` in a type such as `half3` or `half4x4`.
fn strip_scalar_name<'a>(identifier: &'a str, scalar_name: &str) -> Option<&'a str> {
    let is_shape = |suffix: &&str| matches!(suffix.as_bytes(), [] | [b'1'..=b'4'] | [b'1'..=b'4', b'x', b'1'..=b'4']);
    identifier.strip_prefix(scalar_name).filter(is_shape)
}

/// A source that names a 16-bit type compiles only with `-enable-16bit-types`, so its `half` is `float16_t` too.
/// Returns whether a type such as `min16float` was among those replaced.
pub fn resolve_minimum_precision_types(tokens: &mut [Token], names: &mut Names) -> bool {
    let is_native = |identifier: &str| NATIVE_NAMES.iter().any(|name| strip_scalar_name(identifier, name).is_some());
    let native_symbols: Vec<_> = names.iter().filter(|(_, text)| is_native(text)).map(|(symbol, _)| symbol).collect();
    let is_used = |&symbol: &Symbol| tokens.iter().any(|token| token.kind == TokenKind::Identifier(symbol));
    if !native_symbols.iter().any(is_used) {
        return false;
    }
    let mut has_promoted = false;
    for token in tokens {
        let TokenKind::Identifier(symbol) = token.kind else { continue };
        let identifier = names.resolve(symbol).unwrap_or_default();
        let rename = |&(old, new): &(&str, &str)| Some(format!("{new}{}", strip_scalar_name(identifier, old)?));
        if let Some(renamed) = MINIMUM_PRECISION_NAMES.iter().find_map(rename) {
            has_promoted |= identifier.starts_with("min");
            token.kind = TokenKind::Identifier(names.get_or_intern(renamed));
        }
    }
    has_promoted
}

/// Whether computing `expr` in 32 bits can give a value that its 16-bit type cannot hold.
fn can_exceed_type(module: &Module, expr: &Expr) -> bool {
    let Some(scalar) = expr.ty.scalar().filter(|scalar| scalar.is_16_bit()) else { return false };
    match expr.kind {
        ExprKind::Binary(op, ..) => !op.is_bitwise() && !matches!(op, BinaryOp::Rem | BinaryOp::Shr),
        ExprKind::Unary(..) => scalar != Scalar::Float16,
        ExprKind::Construct(args) => module[args].iter().any(|&arg| module[arg].ty.scalar() != Some(scalar)),
        _ => false,
    }
}

/// Calls an intrinsic in 32 bits, and narrows its result again. Returns `None` if no argument has 16 bits.
pub(super) fn call_16_bit_intrinsic(parser: &mut Parser, call: &CallSite) -> Option<ExprId> {
    let checker = &mut parser.check;
    let get_scalar = |arg: &ExprId| checker.get_numeric_shape(checker.type_of(*arg)).map(|shape| shape.scalar);
    let narrow = call.args.iter().filter_map(get_scalar).find(|scalar| scalar.is_16_bit())?;
    if BIT_INTRINSICS.contains(&call.name) {
        return Some(checker.report_invalid_arguments(call.name, call.args, call.location));
    }
    // Library functions convert their own arguments, including the `out` ones.
    if library::get_function_names(library::HLSL).any(|name| name == call.name)
        || !super::matrices::is_numeric_intrinsic(call.name)
    {
        return None;
    }
    let keeps_width = |arg: &ExprId| {
        checker.is_untyped_literal(*arg) || get_scalar(arg).is_some_and(|it| it == narrow || it == Scalar::Bool)
    };
    let is_result_narrow = call.args.iter().all(keeps_width);
    let widened: Exprs = call.args.iter().map(|&arg| checker.map_scalar_type(arg, Scalar::widen)).collect();
    let result = call_hlsl_intrinsic(parser, &CallSite { args: &widened, ..*call })?;
    let restore = |scalar: Scalar| if is_result_narrow && scalar == narrow.widen() { narrow } else { scalar };
    Some(parser.check.map_scalar_type(result, restore))
}

/// Rounds or wraps each 16-bit result that can exceed its type. Must run after the whole source has been parsed.
pub fn wrap_16_bit_results(parser: &mut Parser) {
    parser.item_start = ItemOrder::FIRST;
    for expr in (0..parser.check.module.exprs.len() as u32).map(ExprId) {
        let module = &mut parser.check.module;
        let original = module[expr];
        let Some(scalar) = original.ty.scalar().filter(|_| can_exceed_type(module, &original)) else { continue };
        if original.is_constant() {
            module.fold_constant_expr(expr);
            continue;
        }
        let name = match scalar {
            Scalar::Float16 => "round_to_float16",
            Scalar::Int16 => "wrap_to_int16",
            _ => "wrap_to_uint16",
        };
        let wide = module.add_expr(original.kind, original.ty.with_scalar(scalar.widen()), original.span);
        let (symbol, span) = (module.intern_symbol(name), original.span);
        module.add_note(span, "The target computes in 32 bits, so the result is reduced to 16 bits.");
        let call = CallSite { name, symbol, args: &[wide], location: span.into(), span };
        if let Some(wrapped) = parser.call_library_function(LIBRARY, &call) {
            parser.check.module.replace_expr(expr, wrapped);
            parser.check.module[expr].ty = original.ty;
        }
    }
}
