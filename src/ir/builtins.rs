//! The table of built-in functions: their signatures, and their names in each language.

use serde::{Deserialize, Serialize};

use super::{Dimension, Scalar, Type};

/// A parameter or result type, in terms of the signature's single generic type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TypePattern {
    /// The generic type: a scalar or a vector.
    Any,
    /// The generic type, or a scalar that is broadcast to each of its components.
    AnyOrScalar,
    /// The generic type's component type.
    Component,
    /// The generic type's width with the given component type.
    Like(Scalar),
    Exactly(Type),
    /// A square matrix, which is then the generic type.
    Square,
    /// A sampler of any dimension, which determines `Coordinate` and `Texel`.
    Sampler,
    /// A texture coordinate for the sampler.
    Coordinate,
    /// A texel coordinate or an offset for a non-cube sampler.
    Texel,
    /// An optional trailing parameter.
    Optional(&'static TypePattern),
}

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// The allowed component types of the generic type.
    pub scalars: &'static [Scalar],
    pub params: &'static [TypePattern],
    pub result: TypePattern,
}

/// How a target implements a built-in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TargetIntrinsic {
    /// The name of the target's native function or method.
    Native(&'static str),
    /// The name of a generated function, and the reason that it is needed.
    Polyfill(&'static str, &'static str),
}

#[derive(Debug)]
pub struct BuiltinInfo {
    /// Also its name in the Python runtime.
    pub name: &'static str,
    /// `None` if `Builtin::resolve_result_type` derives the type from the argument shapes.
    pub signature: Option<Signature>,
    pub wgsl: TargetIntrinsic,
    pub hlsl: TargetIntrinsic,
}

use TargetIntrinsic::{Native, Polyfill};
use TypePattern::{Any, AnyOrScalar, Component, Coordinate, Exactly, Like, Optional, Sampler, Square, Texel};

const FLOATS: &[Scalar] = &[Scalar::Float];
const SIGNED: &[Scalar] = &[Scalar::Float, Scalar::Int];
const NUMBERS: &[Scalar] = &[Scalar::Float, Scalar::Int, Scalar::Uint];
const ALL: &[Scalar] = &[Scalar::Float, Scalar::Int, Scalar::Uint, Scalar::Bool];

const fn create_signature(
    scalars: &'static [Scalar],
    params: &'static [TypePattern],
    result: TypePattern,
) -> Option<Signature> {
    Some(Signature { scalars, params, result })
}

const FLOAT: TypePattern = Exactly(Type::FLOAT);
const BOOL: TypePattern = Exactly(Type::BOOL);
const UINT: TypePattern = Exactly(Type::UINT);
const VEC3: TypePattern = Exactly(Type::VEC3);
const BITS: Option<Signature> = create_signature(&[Scalar::Int, Scalar::Uint], &[Any], Any);
const UNSIGNED_BITS: Option<Signature> = create_signature(&[Scalar::Uint], &[Any], Any);
const ARITHMETIC: Option<Signature> = create_signature(NUMBERS, &[Any], Any);
const EXCHANGE: Option<Signature> = create_signature(ALL, &[Any], Any);
const INDEXED_EXCHANGE: Option<Signature> = create_signature(ALL, &[Any, UINT], Any);
const VOTE: Option<Signature> = create_signature(ALL, &[BOOL], BOOL);
const UNARY_FLOAT: Option<Signature> = create_signature(FLOATS, &[Any], Any);
const BINARY_FLOAT: Option<Signature> = create_signature(FLOATS, &[Any, Any], Any);
const FLOAT_PREDICATE: Option<Signature> = create_signature(FLOATS, &[Any], Like(Scalar::Bool));
const REDUCE: Option<Signature> = create_signature(&[Scalar::Bool], &[Any], Component);
const PACK: Option<Signature> = create_signature(FLOATS, &[Exactly(Type::VEC2)], Exactly(Type::UINT));
const UNPACK: Option<Signature> = create_signature(FLOATS, &[Exactly(Type::UINT)], Exactly(Type::VEC2));

const fn create_texture_signature(params: &'static [TypePattern]) -> Option<Signature> {
    create_signature(FLOATS, params, Exactly(Type::VEC4))
}

const NOT_IN_WGSL: &str = "WGSL has no such function, so a polyfill implements it.";
const NOT_IN_HLSL: &str = "HLSL has no such function, so a polyfill implements it.";

macro_rules! builtins {
    ($($(#[$doc:meta])* $id:ident $name:literal $signature:expr $(, $wgsl:expr, $hlsl:expr)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Builtin { $($(#[$doc])* $id),* }

        impl Builtin {
            pub const ALL: &[Self] = &[$(Self::$id),*];

            pub fn info(self) -> &'static BuiltinInfo {
                static TABLE: &[BuiltinInfo] = &[$(builtins!(@row $name, $signature $(, $wgsl, $hlsl)?)),*];
                &TABLE[self as usize]
            }

            pub fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$id),)* _ => None }
            }
        }
    };
    (@row $name:literal, $signature:expr) => { builtins!(@row $name, $signature, Native($name), Native($name)) };
    (@row $name:literal, $signature:expr, $wgsl:expr, $hlsl:expr) => {
        BuiltinInfo { name: $name, signature: $signature, wgsl: $wgsl, hlsl: $hlsl }
    };
}

// Name, signature, then the WGSL and HLSL names where either differs. Those from `Atan2` on are not GLSL's names.
builtins! {
    Radians "radians" UNARY_FLOAT;
    Degrees "degrees" UNARY_FLOAT;
    Sin "sin" UNARY_FLOAT;
    Cos "cos" UNARY_FLOAT;
    Tan "tan" UNARY_FLOAT;
    Asin "asin" UNARY_FLOAT;
    Acos "acos" UNARY_FLOAT;
    Atan "atan" UNARY_FLOAT;
    Sinh "sinh" UNARY_FLOAT;
    Cosh "cosh" UNARY_FLOAT;
    Tanh "tanh" UNARY_FLOAT;
    Asinh "asinh" UNARY_FLOAT, Native("asinh"), Polyfill("asinh", NOT_IN_HLSL);
    Acosh "acosh" UNARY_FLOAT, Native("acosh"), Polyfill("acosh", NOT_IN_HLSL);
    Atanh "atanh" UNARY_FLOAT, Native("atanh"), Polyfill("atanh", NOT_IN_HLSL);
    Pow "pow" BINARY_FLOAT;
    Exp "exp" UNARY_FLOAT;
    Log "log" UNARY_FLOAT;
    Exp2 "exp2" UNARY_FLOAT;
    Log2 "log2" UNARY_FLOAT;
    Sqrt "sqrt" UNARY_FLOAT;
    InverseSqrt "inversesqrt" UNARY_FLOAT, Native("inverseSqrt"), Native("rsqrt");
    Abs "abs" create_signature(SIGNED, &[Any], Any);
    Sign "sign" create_signature(SIGNED, &[Any], Any);
    Floor "floor" UNARY_FLOAT;
    Trunc "trunc" UNARY_FLOAT;
    Round "round" UNARY_FLOAT;
    RoundEven "roundEven" UNARY_FLOAT, Native("round"), Native("round");
    Ceil "ceil" UNARY_FLOAT;
    Fract "fract" UNARY_FLOAT, Native("fract"), Native("frac");
    Mod "mod" create_signature(FLOATS, &[Any, AnyOrScalar], Any),
        Polyfill("mod", "WGSL's `%` truncates and GLSL's `mod` floors, so a polyfill implements it."),
        Polyfill("mod", "HLSL's `fmod` truncates and GLSL's `mod` floors, so a polyfill implements it.");
    /// The second argument receives the integer part. `hoist` rewrites it with `Trunc`.
    Modf "modf" BINARY_FLOAT;
    Min "min" create_signature(NUMBERS, &[Any, AnyOrScalar], Any);
    Max "max" create_signature(NUMBERS, &[Any, AnyOrScalar], Any);
    Clamp "clamp" create_signature(NUMBERS, &[Any, AnyOrScalar, AnyOrScalar], Any);
    Mix "mix" create_signature(FLOATS, &[Any, Any, AnyOrScalar], Any), Native("mix"), Native("lerp");
    Step "step" create_signature(FLOATS, &[AnyOrScalar, Any], Any);
    Smoothstep "smoothstep" create_signature(FLOATS, &[AnyOrScalar, AnyOrScalar, Any], Any);
    IsNan "isnan" FLOAT_PREDICATE, Polyfill("is_nan", "WGSL has no `isnan`, so a polyfill tests the bit pattern."), Native("isnan");
    IsInf "isinf" FLOAT_PREDICATE, Polyfill("is_inf", "WGSL has no `isinf`, so a polyfill tests the bit pattern."), Native("isinf");
    FloatBitsToInt "floatBitsToInt" create_signature(FLOATS, &[Any], Like(Scalar::Int)), Native("bitcast"), Native("asint");
    FloatBitsToUint "floatBitsToUint" create_signature(FLOATS, &[Any], Like(Scalar::Uint)), Native("bitcast"), Native("asuint");
    IntBitsToFloat "intBitsToFloat" create_signature(&[Scalar::Int], &[Any], Like(Scalar::Float)),
        Native("bitcast"), Native("asfloat");
    UintBitsToFloat "uintBitsToFloat" create_signature(&[Scalar::Uint], &[Any], Like(Scalar::Float)),
        Native("bitcast"), Native("asfloat");
    PackSnorm "packSnorm2x16" PACK, Native("pack2x16snorm"), Polyfill("packSnorm2x16", NOT_IN_HLSL);
    PackUnorm "packUnorm2x16" PACK, Native("pack2x16unorm"), Polyfill("packUnorm2x16", NOT_IN_HLSL);
    PackHalf "packHalf2x16" PACK, Native("pack2x16float"), Polyfill("packHalf2x16", NOT_IN_HLSL);
    UnpackSnorm "unpackSnorm2x16" UNPACK, Native("unpack2x16snorm"), Polyfill("unpackSnorm2x16", NOT_IN_HLSL);
    UnpackUnorm "unpackUnorm2x16" UNPACK, Native("unpack2x16unorm"), Polyfill("unpackUnorm2x16", NOT_IN_HLSL);
    UnpackHalf "unpackHalf2x16" UNPACK, Native("unpack2x16float"), Polyfill("unpackHalf2x16", NOT_IN_HLSL);
    Length "length" create_signature(FLOATS, &[Any], Component);
    Distance "distance" create_signature(FLOATS, &[Any, Any], Component);
    Dot "dot" create_signature(FLOATS, &[Any, Any], Component);
    Cross "cross" create_signature(FLOATS, &[VEC3, VEC3], VEC3);
    Normalize "normalize" UNARY_FLOAT;
    FaceForward "faceforward" create_signature(FLOATS, &[Any, Any, Any], Any), Native("faceForward"), Native("faceforward");
    Reflect "reflect" BINARY_FLOAT;
    Refract "refract" create_signature(FLOATS, &[Any, Any, FLOAT], Any);
    OuterProduct "outerProduct" None, Polyfill("outer_product", NOT_IN_WGSL), Polyfill("outerProduct", NOT_IN_HLSL);
    Transpose "transpose" None;
    Determinant "determinant" create_signature(FLOATS, &[Square], FLOAT);
    Inverse "inverse" create_signature(FLOATS, &[Square], Square), Polyfill("inverse", NOT_IN_WGSL), Polyfill("inverse", NOT_IN_HLSL);
    Any "any" REDUCE;
    All "all" REDUCE;
    DFdx "dFdx" UNARY_FLOAT, Native("dpdx"), Native("ddx");
    DFdy "dFdy" UNARY_FLOAT, Native("dpdy"), Native("ddy");
    Fwidth "fwidth" UNARY_FLOAT;
    TextureSize "textureSize" None, Native("textureDimensions"),
        Polyfill("textureSize", "HLSL returns a texture's size through out parameters, so a polyfill wraps the query.");
    Fetch "texelFetch" create_texture_signature(&[Sampler, Texel, Exactly(Type::INT)]),
        Polyfill("texel_fetch", "An out-of-bounds fetch returns zero in WebGL2 and any texel in WGSL, so a polyfill checks the bounds."),
        Native("Load");
    /// This and the next three take a constant offset in texels as a last argument, if there is one.
    Sample "texture" create_texture_signature(&[Sampler, Coordinate, Optional(&Texel)]), Native("textureSample"), Native("Sample");
    SampleLod "textureLod" create_texture_signature(&[Sampler, Coordinate, FLOAT, Optional(&Texel)]),
        Native("textureSampleLevel"), Native("SampleLevel");
    SampleGrad "textureGrad" create_texture_signature(&[Sampler, Coordinate, Coordinate, Coordinate, Optional(&Texel)]),
        Native("textureSampleGrad"), Native("SampleGrad");
    Atan2 "atan2" BINARY_FLOAT;
    SampleBias "textureBias" create_texture_signature(&[Sampler, Coordinate, FLOAT, Optional(&Texel)]),
        Native("textureSampleBias"), Native("SampleBias");
    /// Divides a coordinate by its last component, and truncates it to the width of the result type.
    Project "project" None, Polyfill("project", NOT_IN_WGSL), Polyfill("project", NOT_IN_HLSL);
    /// The first argument where the third is false, the second where it is true. All three are evaluated.
    Select "select" create_signature(ALL, &[Any, Any, Like(Scalar::Bool)], Any), Native("select"),
        Polyfill("choose", "No component-wise selection syntax works in every HLSL compiler, so a polyfill implements it.");
    /// The identity function. It defers to run time a constant that the target's compiler would reject.
    Runtime "runtime" create_signature(ALL, &[Any], Any),
        Polyfill("runtime", "WGSL rejects this constant expression at compile time, so a function defers it to run time."),
        Polyfill("runtime", "HLSL rejects this constant expression at compile time, so a function defers it to run time.");

    // The remaining built-ins are not in GLSL ES 3.00.
    Saturate "saturate" UNARY_FLOAT;
    CountBits "countBits" BITS, Native("countOneBits"), Native("countbits");
    ReverseBits "reverseBits" BITS, Native("reverseBits"), Native("reversebits");
    /// The index of a bit, or all ones if there is none. For a negative number, `HighestBit` finds the highest zero.
    LowestBit "lowestBit" BITS, Native("firstTrailingBit"), Native("firstbitlow");
    HighestBit "highestBit" BITS, Native("firstLeadingBit"), Native("firstbithigh");
    DFdxFine "dFdxFine" UNARY_FLOAT, Native("dpdxFine"), Native("ddx_fine");
    DFdyFine "dFdyFine" UNARY_FLOAT, Native("dpdyFine"), Native("ddy_fine");
    DFdxCoarse "dFdxCoarse" UNARY_FLOAT, Native("dpdxCoarse"), Native("ddx_coarse");
    DFdyCoarse "dFdyCoarse" UNARY_FLOAT, Native("dpdyCoarse"), Native("ddy_coarse");
    /// Takes the reference depth. This and the next return one float. See `TextureOperation` for the other arguments.
    SampleCompare "textureCompare" None, Native("textureSampleCompare"), Native("SampleCmp");
    /// Like `SampleCompare`, at mip level 0.
    SampleCompareLevel "textureCompareLevel" None, Native("textureSampleCompareLevel"), Native("SampleCmpLevelZero");
    /// Takes the component index as an `int` literal.
    Gather "textureGather" None, Native("textureGather"), Native("Gather");
    /// Takes the reference depth.
    GatherCompare "textureGatherCompare" None, Native("textureGatherCompare"), Native("GatherCmp");
    /// Reads a storage texture, or a multisampled texture with a sample index. Other textures use `Fetch`.
    Load "textureLoad" None, Native("textureLoad"), Native("Load");
    /// These return an `int`. `TextureSize` omits the layer count, and takes a level only for mipmapped texture types.
    TextureLayers "textureLayers" None, Native("textureNumLayers"), Native("GetDimensions");
    TextureLevels "textureLevels" None, Native("textureNumLevels"), Native("GetDimensions");
    TextureSamples "textureSamples" None, Native("textureNumSamples"), Native("GetDimensions");
    /// The length of a runtime-sized array, as a `uint`.
    ArrayLength "arrayLength" None, Native("arrayLength"), Native("GetDimensions");
    /// Takes the texel value. The built-ins from here on have side effects: see `Builtin::has_memory_effects`.
    Store "textureStore" None, Native("textureStore"), Native("Store");
    /// Waits for the workgroup, and makes its writes to shared variables visible.
    Barrier "barrier" None, Native("workgroupBarrier"), Native("GroupMemoryBarrierWithGroupSync");
    /// Like `Barrier`, for storage buffers.
    BufferBarrier "bufferBarrier" None, Native("storageBarrier"), Native("DeviceMemoryBarrierWithGroupSync");
    /// Like `Barrier`, for storage textures. Only the WGSL transforms add it; until then `BufferBarrier` implies it.
    TextureBarrier "textureBarrier" None;
    /// Orders this invocation's accesses to shared variables, without waiting for the workgroup.
    SharedFence "sharedFence" None, Native("workgroupBarrier"), Native("GroupMemoryBarrier");
    /// Like `SharedFence`, but also for buffers and storage textures, and at device scope.
    DeviceFence "deviceFence" None, Native("storageBarrier"), Native("AllMemoryBarrier");
    /// The subgroup operations. Each counts as a side effect, because its result depends on which invocations execute
    /// it. Core WGSL has none of them.
    SubgroupSize "gl_SubgroupSize" create_signature(ALL, &[], UINT), Native("subgroup_size"), Native("WaveGetLaneCount");
    SubgroupIndex "gl_SubgroupInvocationID" create_signature(ALL, &[], UINT),
        Native("subgroup_invocation_id"), Native("WaveGetLaneIndex");
    SubgroupElect "subgroupElect" create_signature(ALL, &[], BOOL), Native("subgroupElect"), Native("WaveIsFirstLane");
    SubgroupAll "subgroupAll" VOTE, Native("subgroupAll"), Native("WaveActiveAllTrue");
    SubgroupAny "subgroupAny" VOTE, Native("subgroupAny"), Native("WaveActiveAnyTrue");
    /// Compares each component separately.
    SubgroupAllEqual "subgroupAllEqual" create_signature(ALL, &[Any], Like(Scalar::Bool)),
        Polyfill("subgroup_all_equal", "naga has no such operation, so a polyfill computes it."), Native("WaveActiveAllEqual");
    SubgroupBallot "subgroupBallot" create_signature(ALL, &[BOOL], Exactly(Type::Vector(Scalar::Uint, 4))),
        Native("subgroupBallot"), Native("WaveActiveBallot");
    SubgroupBroadcastFirst "subgroupBroadcastFirst" EXCHANGE, Native("subgroupBroadcastFirst"), Native("WaveReadLaneFirst");
    SubgroupShuffle "subgroupShuffle" INDEXED_EXCHANGE, Native("subgroupShuffle"), Native("WaveReadLaneAt");
    SubgroupAdd "subgroupAdd" ARITHMETIC, Native("subgroupAdd"), Native("WaveActiveSum");
    SubgroupMul "subgroupMul" ARITHMETIC, Native("subgroupMul"), Native("WaveActiveProduct");
    SubgroupMin "subgroupMin" ARITHMETIC, Native("subgroupMin"), Native("WaveActiveMin");
    SubgroupMax "subgroupMax" ARITHMETIC, Native("subgroupMax"), Native("WaveActiveMax");
    SubgroupAnd "subgroupAnd" UNSIGNED_BITS, Native("subgroupAnd"), Native("WaveActiveBitAnd");
    SubgroupOr "subgroupOr" UNSIGNED_BITS, Native("subgroupOr"), Native("WaveActiveBitOr");
    SubgroupXor "subgroupXor" UNSIGNED_BITS, Native("subgroupXor"), Native("WaveActiveBitXor");
    SubgroupExclusiveAdd "subgroupExclusiveAdd" ARITHMETIC, Native("subgroupExclusiveAdd"), Native("WavePrefixSum");
    SubgroupExclusiveMul "subgroupExclusiveMul" ARITHMETIC, Native("subgroupExclusiveMul"), Native("WavePrefixProduct");
    QuadBroadcast "subgroupQuadBroadcast" INDEXED_EXCHANGE, Native("quadBroadcast"), Native("QuadReadLaneAt");
    QuadSwapX "subgroupQuadSwapHorizontal" EXCHANGE, Native("quadSwapX"), Native("QuadReadAcrossX");
    QuadSwapY "subgroupQuadSwapVertical" EXCHANGE, Native("quadSwapY"), Native("QuadReadAcrossY");
    QuadSwapDiagonal "subgroupQuadSwapDiagonal" EXCHANGE, Native("quadSwapDiagonal"), Native("QuadReadAcrossDiagonal");
    /// Each takes an lvalue in a buffer or shared variable, or a storage texture and a texel coordinate; then a value.
    /// It returns the previous value.
    AtomicAdd "atomicAdd" None, Native("atomicAdd"), Native("InterlockedAdd");
    AtomicMin "atomicMin" None, Native("atomicMin"), Native("InterlockedMin");
    AtomicMax "atomicMax" None, Native("atomicMax"), Native("InterlockedMax");
    AtomicAnd "atomicAnd" None, Native("atomicAnd"), Native("InterlockedAnd");
    AtomicOr "atomicOr" None, Native("atomicOr"), Native("InterlockedOr");
    AtomicXor "atomicXor" None, Native("atomicXor"), Native("InterlockedXor");
    AtomicExchange "atomicExchange" None, Native("atomicExchange"), Native("InterlockedExchange");
    /// The comparison value precedes the new value.
    AtomicCompareExchange "atomicCompareExchange" None,
        Native("atomicCompareExchangeWeak"), Native("InterlockedCompareExchange");
    /// These two apply only to a `Type::Atomic`.
    AtomicStore "atomicStore" None;
    AtomicLoad "atomicLoad" None;
}

impl Dimension {
    pub fn coordinate_count(self) -> u8 {
        if self == Self::Flat { 2 } else { 3 }
    }
}

impl Builtin {
    /// Whether its name in the table is one of GLSL's.
    pub fn is_glsl(self) -> bool {
        self < Self::Atan2
    }

    pub fn is_derivative(self) -> bool {
        matches!(self, Self::DFdx | Self::DFdy | Self::Fwidth) || (Self::DFdxFine..=Self::DFdyCoarse).contains(&self)
    }

    /// Whether this is a texture store, a barrier, a subgroup operation or an atomic. After hoisting it is a whole
    /// statement or initializer.
    pub fn has_memory_effects(self) -> bool {
        (Self::Store..=Self::AtomicStore).contains(&self)
    }

    pub fn is_fence(self) -> bool {
        matches!(self, Self::SharedFence | Self::DeviceFence)
    }

    pub fn is_subgroup_operation(self) -> bool {
        (Self::SubgroupSize..=Self::QuadSwapDiagonal).contains(&self)
    }

    pub fn is_atomic(self) -> bool {
        self >= Self::AtomicAdd
    }

    pub fn reads_texture(self) -> bool {
        use Builtin::{Fetch, Sample, SampleBias, SampleGrad, SampleLod, TextureSize};
        matches!(self, TextureSize | Fetch | Sample | SampleLod | SampleGrad | SampleBias)
            || (Self::SampleCompare..=Self::TextureSamples).contains(&self)
    }

    /// Whether it reads a texture through a sampler.
    pub fn uses_sampler(self) -> bool {
        use Builtin::*;
        matches!(self, Sample | SampleLod | SampleGrad | SampleBias) || (SampleCompare..=GatherCompare).contains(&self)
    }

    /// Whether it accepts doubles. GLSL and HLSL compute the other built-ins in at most 32 bits.
    pub fn supports_doubles(self) -> bool {
        use Builtin::*;
        (Sqrt..=IsInf).contains(&self) || (Length..=Refract).contains(&self) || matches!(self, Select | Saturate)
    }

    /// Whether its value depends on the other pixels of its 2×2 quad.
    pub fn uses_derivatives(self) -> bool {
        self.is_derivative() || matches!(self, Self::Sample | Self::SampleBias | Self::SampleCompare)
    }

    /// Whether the argument at index `argument` may be a scalar where the others are vectors.
    pub fn broadcasts_argument(self, argument: usize) -> bool {
        self.info().signature.is_some_and(|signature| signature.params.get(argument) == Some(&AnyOrScalar))
    }

    /// Returns the result type of a call with the argument types `args`, or `None` if no overload matches.
    pub fn resolve_result_type(self, args: &[Type]) -> Option<Type> {
        match (self, args) {
            (Self::OuterProduct, &[Type::Vector(Scalar::Float, rows), Type::Vector(Scalar::Float, columns)])
            | (Self::Transpose, &[Type::Matrix { columns: rows, rows: columns }]) => {
                Some(Type::Matrix { columns, rows })
            }
            (Self::TextureSize, &[texture, Type::INT]) if let Some(dimension) = texture.as_combined_sampler() => {
                Some(Type::Vector(Scalar::Int, if dimension == Dimension::Volume { 3 } else { 2 }))
            }
            _ => self.info().signature?.resolve_result_type(args),
        }
    }
}

impl Signature {
    fn resolve_result_type(&self, args: &[Type]) -> Option<Type> {
        let required = self.params.iter().filter(|pattern| !matches!(pattern, Optional(_))).count();
        if !(required..=self.params.len()).contains(&args.len()) {
            return None;
        }
        let generic_index = self.params.iter().position(|pattern| matches!(pattern, Any | Square | Sampler));
        let generic = generic_index.map_or(Type::FLOAT, |index| args[index]);
        let dimension = generic.as_combined_sampler();
        let resolve = |pattern: &TypePattern| match (*pattern, generic) {
            (Exactly(ty), _) => Some(ty),
            (Square, Type::Matrix { columns, rows }) if columns == rows => Some(generic),
            (Sampler, _) => dimension.map(|_| generic),
            (Coordinate, _) => Some(Type::Vector(Scalar::Float, dimension?.coordinate_count())),
            (Texel | Optional(Texel), _) if dimension != Some(Dimension::Cube) => {
                Some(Type::Vector(Scalar::Int, dimension?.coordinate_count()))
            }
            (_, Type::Scalar(scalar) | Type::Vector(scalar, _)) if self.scalars.contains(&scalar) => match *pattern {
                Any | AnyOrScalar => Some(generic),
                Component => Some(Type::Scalar(scalar)),
                Like(other) => Some(generic.with_scalar(other)),
                _ => None,
            },
            _ => None,
        };
        let is_match = |(pattern, &arg): (&TypePattern, &Type)| {
            resolve(pattern) == Some(arg) || (*pattern == AnyOrScalar && resolve(&Component) == Some(arg))
        };
        if self.params.iter().zip(args).all(is_match) { resolve(&self.result) } else { None }
    }
}
