//! GLSL's built-in functions, apart from those on textures.

use super::textures::call_glsl_texture_builtin;
use crate::frontend::parse::Parser;
use crate::frontend::parse::library::{self, CallSite};
use crate::ir::*;

pub fn find_atomic_builtin(name: &str) -> Option<Builtin> {
    let builtin = if name == "CompSwap" {
        Some(Builtin::AtomicCompareExchange)
    } else {
        Builtin::named(&format!("atomic{name}"))
    };
    builtin.filter(|builtin| (Builtin::AtomicAdd..=Builtin::AtomicCompareExchange).contains(builtin))
}

pub fn get_atomic_operand_count(atomic: Builtin) -> usize {
    1 + usize::from(atomic == Builtin::AtomicCompareExchange)
}

/// Builds a call to a GLSL built-in function. Returns `None` if there is none named `call.name`.
pub fn call_glsl_builtin(parser: &mut Parser, call: &CallSite) -> Option<ExprId> {
    let CallSite { name, args, location, span, symbol } = *call;
    if args.first().is_some_and(|&first| parser.check.get_texture_type(first).is_some()) {
        return call_glsl_texture_builtin(parser, call)
            .or_else(|| Some(parser.check.report_invalid_arguments(name, args, location)));
    }
    if parser.check.dialect.is_strict() {
        return parser.check.check_builtin_call(symbol, args, location, span);
    }
    let builtin = match name {
        "bitCount" => Builtin::CountBits,
        "findLSB" => Builtin::LowestBit,
        "findMSB" => Builtin::HighestBit,
        "bitfieldReverse" => Builtin::ReverseBits,
        "dFdxFine" | "dFdyFine" | "dFdxCoarse" | "dFdyCoarse" => Builtin::named(name)?,
        _ if let Some(builtin) = Builtin::named(name).filter(|it| it.is_subgroup_operation()) => {
            let result = parser.check.check_subgroup_call(builtin, name, args, location, span);
            let is_component_wise = builtin == Builtin::SubgroupAllEqual && parser.check.type_of(result).is_vector();
            return Some(match is_component_wise {
                true => parser.check.build_builtin_call(Builtin::All, &[result], Type::BOOL, span),
                false => result,
            });
        }
        _ => {
            let special = call_atomic_counter_builtin(parser, call)
                .or_else(|| call_synchronization_builtin(parser, call))
                .or_else(|| call_texel_buffer_builtin(parser, call));
            return special
                .or_else(|| parser.check.check_builtin_call(symbol, args, location, span))
                .or_else(|| parser.call_library_function(library::GLSL, call));
        }
    };
    let result = parser.check.check_intrinsic_call(builtin, name, args, location, span);
    let returns_int = matches!(builtin, Builtin::CountBits | Builtin::LowestBit | Builtin::HighestBit);
    Some(if returns_int { parser.check.convert_scalar(result, Scalar::Int) } else { result })
}

/// Builds a call to a barrier or an atomic function. ReShade uses the same names as GLSL.
pub fn call_synchronization_builtin(parser: &mut Parser, call: &CallSite) -> Option<ExprId> {
    let CallSite { name, args, location, span, .. } = *call;
    Some(match (name, args) {
        ("barrier", []) => parser.check.build_builtin_call(Builtin::Barrier, &[], Type::Void, span),
        ("memoryBarrierShared", []) => build_memory_barrier(parser, false, span),
        (
            "memoryBarrier"
            | "groupMemoryBarrier"
            | "memoryBarrierBuffer"
            | "memoryBarrierImage"
            | "memoryBarrierAtomicCounter",
            [],
        ) => build_memory_barrier(parser, true, span),
        _ => match (find_atomic_builtin(name.strip_prefix("atomic")?)?, args) {
            (builtin, [target, operands @ ..]) if operands.len() == get_atomic_operand_count(builtin) => {
                parser.check.check_atomic(builtin, *target, operands, span)
            }
            _ => parser.check.report_invalid_arguments(name, args, location),
        },
    })
}

/// Builds a memory barrier that does not block. With `for_buffers`, every control barrier orders buffers too.
pub fn build_memory_barrier(parser: &mut Parser, for_buffers: bool, span: crate::source::Span) -> ExprId {
    parser.declared.orders_buffers |= for_buffers;
    parser.check.build_builtin_call(
        if for_buffers { Builtin::DeviceFence } else { Builtin::SharedFence },
        &[],
        Type::Void,
        span,
    )
}

/// Builds a call to an `atomicCounter…` function. An `atomic_uint` is lowered to a buffer that holds one `uint`.
fn call_atomic_counter_builtin(parser: &mut Parser, call: &CallSite) -> Option<ExprId> {
    let (operation, (&counter, rest)) = (call.name.strip_prefix("atomicCounter")?, call.args.split_first()?);
    Some(match (operation, rest) {
        ("", []) => counter,
        ("Increment", []) => build_counter_update(parser, counter, 1, call),
        ("Decrement", []) => build_counter_update(parser, counter, u32::MAX, call),
        ("Subtract", &[amount]) => {
            let negated = parser.check.check_unary(Some(UnaryOp::Negate), amount, call.location);
            parser.check.check_atomic(Builtin::AtomicAdd, counter, &[negated], call.span)
        }
        _ => parser.check.check_atomic(
            find_atomic_builtin(operation).filter(|&it| get_atomic_operand_count(it) == rest.len())?,
            counter,
            rest,
            call.span,
        ),
    })
}

/// Builds a call on a buffer texture, which is lowered to an array.
fn call_texel_buffer_builtin(parser: &mut Parser, call: &CallSite) -> Option<ExprId> {
    let (check, (&buffer, rest)) = (&mut parser.check, call.args.split_first()?);
    check.module.get_indexable_shape(check.type_of(buffer)).filter(|array| array.length == 0)?;
    Some(match (call.name, rest) {
        ("textureSize" | "imageSize", []) => check.check_length_call(buffer, call.span.into()),
        ("texelFetch" | "imageLoad", &[index]) => check.check_index(buffer, index, call.span),
        ("imageStore", &[index, texel]) => {
            let target = check.check_index(buffer, index, call.span);
            check.check_assignment(None, target, texel, call.location)
        }
        _ => return None,
    })
}

/// Atomically adds `step` to `counter`. Yields the old value for an increment, and the new one for a decrement.
pub fn build_counter_update(parser: &mut Parser, counter: ExprId, step: u32, call: &CallSite) -> ExprId {
    let [amount, one] = [step, 1].map(|number| parser.check.module.build_literal(Value::Uint(number), call.span));
    let old = parser.check.check_atomic(Builtin::AtomicAdd, counter, &[amount], call.span);
    if step == 1 { old } else { parser.check.check_binary(BinaryOp::Sub, old, one, call.location) }
}
