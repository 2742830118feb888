//! HLSL's intrinsic functions.

use super::matrices::expand_matrix_intrinsic;
use super::operators::{check_dot, check_mul, check_select};
use super::sixteen_bit::call_16_bit_intrinsic;
use super::textures::call_texture_function;
use crate::frontend::glsl;
use crate::frontend::glsl::{find_atomic_builtin, get_atomic_operand_count};
use crate::frontend::parse::Parser;
use crate::frontend::parse::library::{self, CallSite};
use crate::frontend::sema::{Exprs, replace_scalar_type};
use crate::ir::*;
use crate::source::Language;

/// Returns the built-ins that have the same semantics in HLSL as in the IR, with their HLSL names.
pub fn get_direct_intrinsics() -> impl Iterator<Item = (&'static str, Builtin)> {
    use Builtin::*;
    let is_plain = |builtin: &Builtin| *builtin != Round && !builtin.reads_texture() && *builtin < SampleCompare;
    Builtin::ALL.iter().copied().filter(is_plain).filter_map(|builtin| match builtin.info().hlsl {
        TargetIntrinsic::Native(name) => Some((name, builtin)),
        TargetIntrinsic::Polyfill(name, _) => matches!(builtin, Asinh | Acosh | Atanh).then_some((name, builtin)),
    })
}

fn find_wave_intrinsic(name: &str) -> Option<Builtin> {
    ["Wave", "Quad"].into_iter().find(|prefix| name.starts_with(prefix))?;
    Builtin::ALL.iter().copied().find(|it| matches!(it.info().hlsl, TargetIntrinsic::Native(native) if native == name))
}

/// Builds a call to an HLSL intrinsic. Returns `None` if there is none named `call.name`.
pub fn call_hlsl_intrinsic(parser: &mut Parser, call: &CallSite) -> Option<ExprId> {
    if let Some(expanded) = call_converting_modf(parser, call)
        .or_else(|| call_16_bit_intrinsic(parser, call))
        .or_else(|| expand_matrix_intrinsic(parser, call))
    {
        return Some(expanded);
    }
    let CallSite { name, args, location, span, .. } = *call;
    let check = &mut parser.check;
    let first = args.first().map_or(Type::Void, |&first| check.type_of(first));
    Some(match (name, args) {
        ("mul", &[left, right]) => check_mul(check, left, right, location, span),
        ("dot", &[left, right]) => check_dot(check, left, right, location, span),
        ("select", &[condition, then, otherwise]) => check_select(check, condition, then, otherwise, span),
        ("and", &[left, right]) => check.check_binary(BinaryOp::And, left, right, location),
        ("or", &[left, right]) => check.check_binary(BinaryOp::Or, left, right, location),
        ("fmod", &[left, right]) => {
            let left = check.convert_scalar(left, Scalar::Float);
            check.check_binary(BinaryOp::Rem, left, right, location)
        }
        ("any" | "all", &[operand]) if first.is_scalar() => check.convert(operand, Type::BOOL),
        ("abs", &[operand]) if first.scalar() == Some(Scalar::Uint) => operand,
        ("asfloat" | "asint" | "asuint", &[operand]) if first.is_scalar_or_vector() => {
            build_bitcast(parser, name, operand, span)
        }
        ("sign", &[operand]) => {
            let signed = if first.scalar() == Some(Scalar::Uint) {
                check.convert_scalar(operand, Scalar::Float)
            } else {
                operand
            };
            let sign = check.check_intrinsic_call(Builtin::Sign, name, &[signed], location, span);
            check.convert_scalar(sign, Scalar::Int)
        }
        ("countbits" | "firstbithigh" | "firstbitlow", _) if check.dialect.language == Language::Hlsl => {
            let (_, builtin) = get_direct_intrinsics().find(|(candidate, _)| *candidate == name)?;
            let result = check.check_intrinsic_call(builtin, name, args, location, span);
            check.convert_scalar(result, Scalar::Uint)
        }
        ("f16tof32" | "f32tof16", &[operand]) if first.is_vector() => {
            let components = check.split_into_parts(operand).into_iter();
            let results: Option<Exprs> = components
                .map(|component| parser.call_library_function(library::HLSL, &CallSite { args: &[component], ..*call }))
                .collect();
            let scalar = if name == "f16tof32" { Scalar::Float } else { Scalar::Uint };
            parser.check.build_constructor(replace_scalar_type(first, scalar), &results?, span)
        }
        (_, []) if name.contains("MemoryBarrier") => {
            let (memory, sync_suffix) =
                name.split_once("MemoryBarrier").filter(|(memory, _)| ["Group", "Device", "All"].contains(memory))?;
            let barrier = glsl::build_memory_barrier(parser, memory != "Group", span);
            if sync_suffix.is_empty() {
                barrier
            } else {
                parser.check.build_builtin_call(Builtin::Barrier, &[], Type::Void, span)
            }
        }
        (_, &[target, ref rest @ ..]) if name.starts_with("Interlocked") => {
            call_interlocked(parser, target, rest, call)?
        }
        _ if let Some(builtin) = find_wave_intrinsic(name) => {
            check.check_subgroup_call(builtin, name, args, location, span)
        }
        _ if first.is_handle() => return call_texture_function(parser, call),
        _ => match get_direct_intrinsics().find(|(candidate, _)| *candidate == name) {
            Some((_, builtin)) => check.check_intrinsic_call(builtin, name, args, location, span),
            None if check.dialect.language == Language::Reshade => {
                return glsl::call_synchronization_builtin(parser, call)
                    .or_else(|| parser.call_library_function(library::HLSL, call));
            }
            None => return parser.call_library_function(library::HLSL, call),
        },
    })
}

/// Builds a `modf` whose output is not a 32-bit float: `(fraction = modf(x, whole), output = whole, fraction)`.
fn call_converting_modf(parser: &mut Parser, call: &CallSite) -> Option<ExprId> {
    let CallSite { name: "modf", args: &[value, output], location, span, .. } = *call else { return None };
    let output_type = parser.check.type_of(output);
    let ty = Some(replace_scalar_type(output_type, Scalar::Float)).filter(|&ty| ty != output_type)?;
    let [whole, fraction] = ["whole", "fraction"].map(|name| parser.check.create_temporary(name, ty));
    let [passed, whole, target, result] =
        [whole, whole, fraction, fraction].map(|var| parser.check.module.build_var_ref(var, span));
    let value = parser.check.expect_type(value, ty, |_| "Argument 1 of `modf`".into());
    let modf = parser.check.check_intrinsic_call(Builtin::Modf, call.name, &[value, passed], location, span);
    let stores = assign_out_arguments(parser, &[target, output], &[modf, whole], call)?;
    Some(parser.check.build_comma(stores, result))
}

/// Builds the bit cast `name`: `asfloat`, `asint` or `asuint`. `value` may have any of the three scalar types.
pub(super) fn build_bitcast(parser: &mut Parser, name: &str, value: ExprId, span: crate::source::Span) -> ExprId {
    let ty = parser.check.type_of(value);
    let (builtin, scalar) = match (name, ty.scalar()) {
        ("asfloat", Some(Scalar::Int)) => (Some(Builtin::IntBitsToFloat), Scalar::Float),
        ("asfloat", Some(Scalar::Uint)) => (Some(Builtin::UintBitsToFloat), Scalar::Float),
        ("asfloat", _) => (None, Scalar::Float),
        ("asint", from) => ((from == Some(Scalar::Float)).then_some(Builtin::FloatBitsToInt), Scalar::Int),
        (_, from) => ((from == Some(Scalar::Float)).then_some(Builtin::FloatBitsToUint), Scalar::Uint),
    };
    match builtin {
        Some(builtin) => parser.check.build_builtin_call(builtin, &[value], ty.with_scalar(scalar), span),
        None => parser.check.convert_scalar(value, scalar),
    }
}

/// Builds an `Interlocked…` call. HLSL returns the original value through an optional last argument.
pub(super) fn call_interlocked(
    parser: &mut Parser,
    target: ExprId,
    rest: &[ExprId],
    call: &CallSite,
) -> Option<ExprId> {
    let operation = call.name.strip_prefix("Interlocked")?;
    let builtin = find_atomic_builtin(if operation == "CompareStore" { "CompareExchange" } else { operation })?;
    Some(match rest.split_at_checked(get_atomic_operand_count(builtin)) {
        Some((operands, old @ ([] | [_]))) => {
            let atomic = parser.check.check_atomic(builtin, target, operands, call.span);
            old.iter().fold(atomic, |value, &old| parser.check.check_assignment(None, old, value, call.location))
        }
        _ => parser.check.report_invalid_arguments(call.name, call.args, call.location),
    })
}

/// Assigns each of `values` to the corresponding `out` argument in `targets`.
pub(super) fn assign_out_arguments(
    parser: &mut Parser,
    targets: &[ExprId],
    values: &[ExprId],
    call: &CallSite,
) -> Option<ExprId> {
    (targets.len() == values.len() && !values.is_empty()).then_some(())?;
    let stores: Exprs = targets
        .iter()
        .zip(values)
        .map(|(&target, &value)| parser.check.check_assignment(None, target, value, call.location))
        .collect();
    Some(parser.build_comma_sequence(&stores))
}
