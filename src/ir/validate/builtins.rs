//! Validates the argument and result types of built-in calls.

use smallvec::SmallVec;

use super::*;

impl Builtin {
    /// Returns the number of values that an atomic operation takes after its target.
    pub(in crate::ir) fn count_atomic_operands(self) -> usize {
        match self {
            Self::AtomicLoad => 0,
            Self::AtomicCompareExchange => 2,
            _ => 1,
        }
    }
}

pub(super) fn is_well_typed(module: &Module, call: ExprId, builtin: Builtin, args: &[Type]) -> bool {
    use Builtin::*;
    let ty = module[call].ty;
    if let Some(operation) = module.decode_texture_operation(call) {
        return is_valid_texture_operation(module, &operation, ty);
    }
    match (builtin, args) {
        (Select, &[on_false, on_true, condition]) => {
            [on_false, on_true] == [ty, ty] && (condition == Type::BOOL || condition == ty.with_scalar(Scalar::Bool))
        }
        (Runtime, _) => args == [ty],
        (Project, &[Type::Vector(Scalar::Float, width)]) => ty.is_float() && ty.width() < width,
        (ArrayLength, &[array]) => {
            let is_unsized = matches!(array, Type::Array(array) if module[array].length == 0);
            ty == Type::UINT && (is_unsized || module.is_byte_addressed(module.collect_operands(call)[0]))
        }
        (Barrier | BufferBarrier | TextureBarrier | SharedFence | DeviceFence, []) => ty == Type::Void,
        (_, &[Type::Scalar(scalar) | Type::Atomic(scalar), ref values @ ..]) if builtin.is_atomic() => {
            is_valid_atomic(module, builtin, scalar, values.iter().copied(), ty)
        }
        _ => {
            let args: SmallVec<Type, 4> = args.iter().map(|&arg| normalize_precision(arg)).collect();
            builtin.resolve_result_type(&args) == Some(normalize_precision(ty))
        }
    }
}

/// Maps 16-bit and 64-bit types to the 32-bit types that signatures are written in.
fn normalize_precision(ty: Type) -> Type {
    match ty {
        _ if ty.is_double() => ty.with_scalar(Scalar::Float),
        Type::Scalar(scalar) | Type::Vector(scalar, _) => ty.with_scalar(scalar.widen()),
        _ => ty,
    }
}

fn is_valid_atomic(
    module: &Module,
    builtin: Builtin,
    scalar: Scalar,
    mut values: impl ExactSizeIterator<Item = Type>,
    result: Type,
) -> bool {
    let (ty, operand_count) = (Type::Scalar(scalar), builtin.count_atomic_operands());
    // HLSL returns the previous value through an extra argument.
    let has_valid_count = (operand_count..=operand_count + 1).contains(&values.len());
    let has_valid_result = match (builtin, result) {
        (Builtin::AtomicStore, _) => result == Type::Void,
        // WGSL's weak exchange also returns whether it succeeded.
        (Builtin::AtomicCompareExchange, Type::Struct(_)) => module.get_member_types(result) == [ty, Type::BOOL],
        _ => result == ty,
    };
    has_valid_count && has_valid_result && values.all(|value| value == ty)
}

fn is_valid_texture_operation(module: &Module, operation: &TextureOperation, result: Type) -> bool {
    use Builtin::*;
    let TextureOperation { builtin, ty: texture, sampler, position, layer, extra_args, offset, .. } = *operation;
    let has_type = |expr: Option<ExprId>, expected: Type| expr.is_none_or(|expr| module[expr].ty == expected);
    let width = texture.dimension.coordinate_count();
    let (coordinate, texel) = (Type::Vector(Scalar::Float, width), Type::Vector(Scalar::Int, width));
    let extra_types: SmallVec<Type, 4> = extra_args.iter().map(|&arg| module[arg].ty).collect();
    // WGSL reads a depth texture as a scalar, at an integer mip level.
    let is_depth = texture.has_any_flag(TextureFlags::DEPTH);
    let returns_texel = result == texture.texel_type() || (is_depth && result == Type::FLOAT);
    let matches_signature = match (builtin, &extra_types[..]) {
        (Sample | Load, []) | (SampleLod | SampleBias, [Type::FLOAT]) | (Fetch | Load, [Type::INT]) => returns_texel,
        (SampleLod, [Type::INT]) => is_depth && returns_texel,
        (SampleGrad, gradients) => gradients == [coordinate; 2] && returns_texel,
        (Gather, [Type::INT]) | (GatherCompare, [Type::FLOAT]) => result == texture.texel_type(),
        (SampleCompare | SampleCompareLevel, [Type::FLOAT]) => result == Type::FLOAT,
        (TextureSize, [] | [Type::INT]) => {
            result.is_integer() && result.width() == if texture.dimension == Dimension::Volume { 3 } else { 2 }
        }
        (TextureLayers | TextureLevels | TextureSamples, []) => result.is_scalar() && result.is_integer(),
        (Store, &[value]) => value == texture.texel_type() && result == Type::Void,
        (_, values) => {
            builtin.is_atomic() && is_valid_atomic(module, builtin, texture.scalar, values.iter().copied(), result)
        }
    };
    matches_signature
        && (sampler.is_none() || builtin.uses_sampler())
        && has_type(position, if builtin.uses_sampler() { coordinate } else { texel })
        && has_type(layer, Type::INT)
        && has_type(offset, texel)
}
