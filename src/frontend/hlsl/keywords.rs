//! HLSL and ReShade FX keywords. Modifiers are also valid names, so the parser recognizes them by lookahead.

use super::Hlsl;
use super::calls::get_direct_intrinsics;
use crate::frontend::dialect::Dialect;
use crate::frontend::keywords::{BufferKind, IdentifierKind, Vocabulary};
use crate::frontend::parse::library;
use crate::ir::{Dimension, MatrixShape, Module, Scalar, Texture, TextureFlags, Type};
use crate::source::Language;

/// `half` and the minimum-precision types have 32 bits, as they do in FXC and by default in DXC.
#[rustfmt::skip]
const SCALARS: [(&str, Scalar); 20] = [
    ("float16_t", Scalar::Float16), ("float32_t", Scalar::Float), ("float64_t", Scalar::Double), ("float", Scalar::Float),
    ("half", Scalar::Float), ("min16float", Scalar::Float), ("min10float", Scalar::Float), ("double", Scalar::Double),
    ("int16_t", Scalar::Int16), ("int32_t", Scalar::Int), ("int", Scalar::Int), ("min16int", Scalar::Int),
    ("min12int", Scalar::Int), ("uint16_t", Scalar::Uint16), ("uint32_t", Scalar::Uint), ("uint", Scalar::Uint),
    ("min16uint", Scalar::Uint), ("dword", Scalar::Uint), ("bool", Scalar::Bool), ("fixed", Scalar::Float),
];

impl Vocabulary for Hlsl {
    fn classify_identifier(&self, identifier: &str, dialect: Dialect) -> IdentifierKind {
        classify_identifier(identifier, dialect.language)
    }

    fn format_type(&self, module: &Module, ty: Type, dialect: Dialect) -> String {
        let glsl_name = module.format_glsl_type(ty);
        match module.get_base_type(ty) {
            inner if inner != ty => {
                glsl_name.replacen(&module.format_glsl_type(inner), &self.format_type(module, inner, dialect), 1)
            }
            Type::Vector(scalar, width) => format!("{}{width}", scalar.name()),
            Type::Matrix { columns, rows } => format!("float{columns}x{rows}"),
            Type::SamplerState { compares } => if compares { "SamplerComparisonState" } else { "SamplerState" }.into(),
            Type::Texture(texture) => {
                let float_texture_name = Texture { scalar: Scalar::Float, ..texture }.name();
                match dialect.language {
                    Language::Reshade => float_texture_name.replace("image", "storage"),
                    _ => float_texture_name.replace("texture", "Texture").replace("image", "RWTexture"),
                }
            }
            _ => glsl_name,
        }
    }

    fn find_equivalent(&self, name: &str) -> Option<&'static str> {
        Some(match name {
            "mix" => "lerp",
            "fract" => "frac",
            "inversesqrt" => "rsqrt",
            "dFdx" => "ddx",
            "dFdy" => "ddy",
            "vec2" | "vec2f" => "float2",
            "vec3" | "vec3f" => "float3",
            "vec4" | "vec4f" => "float4",
            _ => return None,
        })
    }

    fn list_functions(&self, dialect: Dialect) -> Vec<&'static str> {
        let other_names = match dialect.language {
            Language::Reshade => "mul fmod tex2D tex2Dlod tex2Dfetch tex2Dsize tex2Dstore barrier",
            _ => "mul fmod select InterlockedAdd GroupMemoryBarrierWithGroupSync",
        };
        let direct_names = get_direct_intrinsics().map(|(name, _)| name);
        direct_names.chain(library::get_function_names(library::HLSL)).chain(other_names.split(' ')).collect()
    }

    fn list_types(&self, dialect: Dialect) -> Vec<&'static str> {
        let numeric_types =
            "void bool int uint float float2 float3 float4 int2 int3 int4 uint2 uint3 uint4 float3x3 float4x4";
        let object_types = match dialect.language {
            Language::Reshade => "texture2D sampler2D storage2D",
            _ => "Texture2D TextureCube RWTexture2D SamplerState StructuredBuffer RWStructuredBuffer",
        };
        numeric_types.split(' ').chain(object_types.split(' ')).collect()
    }
}

fn classify_identifier(identifier: &str, language: Language) -> IdentifierKind {
    let elements = |is_writable| IdentifierKind::Buffer(BufferKind::Elements { is_writable });
    let texture_type =
        if language == Language::Reshade { parse_reshade_texture(identifier) } else { parse_hlsl_texture(identifier) };
    match identifier {
        _ if texture_type.is_some() => {
            texture_type.map_or(IdentifierKind::Name, |texture| IdentifierKind::Type(Type::Texture(texture)))
        }
        "vector" => IdentifierKind::Vector,
        "matrix" => IdentifierKind::Matrix,
        _ if language == Language::Reshade => classify_numeric_type(identifier),
        "sampler" | "SamplerState" => IdentifierKind::Type(Type::SamplerState { compares: false }),
        "SamplerComparisonState" => IdentifierKind::Type(Type::SamplerState { compares: true }),
        "ConstantBuffer" => IdentifierKind::Buffer(BufferKind::Constant),
        "StructuredBuffer" | "Buffer" => elements(false),
        "RWStructuredBuffer" | "RWBuffer" | "AppendStructuredBuffer" | "ConsumeStructuredBuffer" => elements(true),
        "ByteAddressBuffer" | "RWByteAddressBuffer" => {
            IdentifierKind::Buffer(BufferKind::Bytes { is_writable: identifier.starts_with('R') })
        }
        "RaytracingAccelerationStructure" | "RayQuery" | "RayDesc" => {
            IdentifierKind::Unsupported("part of ray tracing")
        }
        "class" => IdentifierKind::Struct,
        "interface" => IdentifierKind::Unsupported("an interface for dynamic linkage"),
        "int64_t" | "uint64_t" => IdentifierKind::Unsupported("a 64-bit integer"),
        _ if identifier.starts_with("RasterizerOrdered") => IdentifierKind::Unsupported("a rasterizer-ordered view"),
        _ => classify_numeric_type(identifier),
    }
}

fn classify_numeric_type(identifier: &str) -> IdentifierKind {
    let Some((scalar, shape)) =
        SCALARS.iter().find_map(|&(name, scalar)| Some((scalar, identifier.strip_prefix(name)?)))
    else {
        return IdentifierKind::Name;
    };
    match *shape.as_bytes() {
        [] => IdentifierKind::Type(Type::Scalar(scalar)),
        [width @ b'1'..=b'4'] => IdentifierKind::Type(Type::scalar_or_vector(scalar, width - b'0')),
        [rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => classify_matrix(scalar, rows - b'0', columns - b'0'),
        _ => IdentifierKind::Name,
    }
}

pub fn classify_matrix(scalar: Scalar, row_count: u8, column_count: u8) -> IdentifierKind {
    let shape = MatrixShape { scalar, row_count, column_count };
    shape.to_native_type().map_or(IdentifierKind::MatrixArray(shape), IdentifierKind::Type)
}

fn parse_texture_shape(shape: &str, flags: TextureFlags) -> Option<Texture> {
    use TextureFlags as Flags;
    let (shape, flags) = shape.strip_suffix("Array").map_or((shape, flags), |shape| (shape, flags | Flags::ARRAY));
    let (dimension, shape_flags) = match shape {
        "1D" => (Dimension::Flat, Flags::LINE),
        "2D" => (Dimension::Flat, Flags::empty()),
        "2DMS" => (Dimension::Flat, Flags::MULTISAMPLED),
        "3D" if !flags.contains(Flags::ARRAY) => (Dimension::Volume, Flags::empty()),
        "Cube" | "CUBE" if !flags.contains(Flags::STORAGE) => (Dimension::Cube, Flags::empty()),
        _ => return None,
    };
    Some(Texture::new(dimension, Scalar::Float, flags | shape_flags))
}

fn parse_hlsl_texture(identifier: &str) -> Option<Texture> {
    let kinds =
        [("Texture", TextureFlags::empty()), ("RWTexture", TextureFlags::STORAGE), ("sampler", TextureFlags::COMBINED)];
    match identifier {
        "texture" | "texture2D" => parse_texture_shape("2D", TextureFlags::empty()),
        "SubpassInput" => parse_texture_shape("2D", TextureFlags::SUBPASS),
        "SubpassInputMS" => parse_texture_shape("2DMS", TextureFlags::SUBPASS),
        _ => kinds.into_iter().find_map(|(kind, flags)| parse_texture_shape(identifier.strip_prefix(kind)?, flags)),
    }
}

fn parse_reshade_texture(identifier: &str) -> Option<Texture> {
    let kinds =
        [("texture", TextureFlags::empty()), ("storage", TextureFlags::STORAGE), ("sampler", TextureFlags::COMBINED)];
    kinds.into_iter().find_map(|(kind, flags)| match identifier.strip_prefix(kind)? {
        "" => parse_texture_shape("2D", flags),
        shape @ ("1D" | "2D" | "3D") => parse_texture_shape(shape, flags),
        _ => None,
    })
}
