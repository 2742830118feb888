//! GLSL keywords.

use super::Glsl;
use super::varyings::BUILTIN_VARIABLES;
use crate::frontend::dialect::Dialect;
use crate::frontend::keywords::{IdentifierKind, Qualifier, Vocabulary};
use crate::frontend::parse::library;
use crate::frontend::sema;
use crate::ir::{Dimension, Interpolation, Module, Scalar, Texture, TextureFlags, Type};
use crate::source::Language;

/// The type names offered by completion and as spelling suggestions.
const COMMON_TYPES: [&str; 23] = [
    "void",
    "bool",
    "int",
    "uint",
    "float",
    "vec2",
    "vec3",
    "vec4",
    "ivec2",
    "ivec3",
    "ivec4",
    "uvec2",
    "uvec3",
    "uvec4",
    "bvec2",
    "bvec3",
    "bvec4",
    "mat2",
    "mat3",
    "mat4",
    "sampler2D",
    "sampler3D",
    "samplerCube",
];

impl Vocabulary for Glsl {
    fn classify_identifier(&self, identifier: &str, dialect: Dialect) -> IdentifierKind {
        classify_identifier(identifier, dialect)
    }

    fn format_type(&self, module: &Module, ty: Type, _: Dialect) -> String {
        module.format_glsl_type(ty)
    }

    fn find_equivalent(&self, name: &str) -> Option<&'static str> {
        Some(match name {
            "saturate" => "clamp(x, 0.0, 1.0)",
            "lerp" => "mix",
            "frac" => "fract",
            "fmod" => "mod",
            "atan2" => "atan(y, x)",
            "rsqrt" => "inversesqrt",
            "float2" | "vec2f" => "vec2",
            "float3" | "vec3f" => "vec3",
            "float4" | "vec4f" => "vec4",
            _ => return None,
        })
    }

    fn list_functions(&self, dialect: Dialect) -> Vec<&'static str> {
        let mut names: Vec<_> = sema::list_builtin_names().collect();
        if !dialect.is_strict() {
            names.extend(library::get_function_names(library::GLSL));
            names.extend("textureGather imageLoad imageStore imageSize barrier atomicAdd bitCount".split(' '));
        }
        names
    }

    fn list_types(&self, _: Dialect) -> Vec<&'static str> {
        COMMON_TYPES.to_vec()
    }

    fn list_variables(&self, dialect: Dialect) -> Vec<&'static str> {
        dialect.stage.map_or_default(|stage| BUILTIN_VARIABLES[stage as usize].to_vec())
    }
}

fn classify_identifier(identifier: &str, dialect: Dialect) -> IdentifierKind {
    match identifier {
        "bool" => IdentifierKind::Type(Type::BOOL),
        "int" => IdentifierKind::Type(Type::INT),
        "uint" => IdentifierKind::Type(Type::UINT),
        "float" => IdentifierKind::Type(Type::FLOAT),
        "lowp" | "mediump" | "highp" => IdentifierKind::Qualifier(Qualifier::Precision),
        "invariant" => IdentifierKind::Qualifier(Qualifier::Invariant),
        "flat" => IdentifierKind::Qualifier(Qualifier::Interpolation(Interpolation::Flat)),
        "smooth" => IdentifierKind::Qualifier(Qualifier::Interpolation(Interpolation::Perspective)),
        "centroid" => IdentifierKind::Qualifier(Qualifier::Centroid),
        "layout" => IdentifierKind::Qualifier(Qualifier::Layout),
        "precision" => IdentifierKind::Precision,
        _ if dialect.is_strict() && is_reserved(identifier) => IdentifierKind::Reserved,
        _ => match (parse_vector_or_matrix_type(identifier), parse_texture_type(identifier, dialect)) {
            (Some(ty), _) => IdentifierKind::Type(ty),
            (_, Some(texture)) if !dialect.is_hosted() => IdentifierKind::Type(Type::Texture(texture)),
            (_, Some(Texture { dimension, scalar: Scalar::Float, flags: TextureFlags::COMBINED, .. })) => {
                IdentifierKind::Type(Type::combined_sampler(dimension))
            }
            (_, Some(_)) => IdentifierKind::UnsupportedSampler,
            _ if dialect.is_strict() => IdentifierKind::Name,
            _ => classify_extended_type(identifier, dialect),
        },
    }
}

/// Classifies the type names that GLSL ES 3.00 does not have.
fn classify_extended_type(identifier: &str, dialect: Dialect) -> IdentifierKind {
    let is_vulkan = dialect.language == Language::Vulkan;
    let (scalar, kind) = split_scalar_prefix(identifier);
    match (identifier, identifier.strip_prefix('d').and_then(parse_vector_or_matrix_type)) {
        ("double", _) => IdentifierKind::Type(Type::Scalar(Scalar::Double)),
        (_, Some(Type::Vector(Scalar::Float, width))) => IdentifierKind::Type(Type::Vector(Scalar::Double, width)),
        (_, Some(Type::Matrix { .. })) => IdentifierKind::Unsupported("a matrix of doubles"),
        ("sampler" | "samplerShadow", _) if is_vulkan => {
            IdentifierKind::Type(Type::SamplerState { compares: identifier != "sampler" })
        }
        ("int64_t" | "uint64_t", _) => IdentifierKind::Unsupported("a 64-bit integer"),
        ("accelerationStructureEXT" | "rayQueryEXT", _) => IdentifierKind::Unsupported("part of ray tracing"),
        _ if matches!(kind, "samplerBuffer" | "imageBuffer" | "textureBuffer") => {
            IdentifierKind::TexelBuffer(scalar, kind == "imageBuffer")
        }
        _ => IdentifierKind::Name,
    }
}

/// Splits a texture type name into the scalar type of its `i` or `u` prefix and the remainder.
fn split_scalar_prefix(identifier: &str) -> (Scalar, &str) {
    match identifier.as_bytes() {
        [b'i', b'i' | b's' | b't', ..] => (Scalar::Int, &identifier[1..]),
        [b'u', b'i' | b's' | b't', ..] => (Scalar::Uint, &identifier[1..]),
        _ => (Scalar::Float, identifier),
    }
}

fn parse_texture_type(identifier: &str, dialect: Dialect) -> Option<Texture> {
    use TextureFlags as Flags;
    let (scalar, rest) = split_scalar_prefix(identifier);
    let is_vulkan = dialect.language == Language::Vulkan;
    let kinds = [
        ("sampler", Flags::COMBINED, true),
        ("image", Flags::STORAGE, !dialect.is_strict()),
        ("texture", Flags::empty(), is_vulkan),
        ("subpassInput", Flags::SUBPASS, is_vulkan),
    ];
    let (mut rest, mut flags) = kinds
        .into_iter()
        .find_map(|(kind, flags, exists)| Some((rest.strip_prefix(kind).filter(|_| exists)?, flags)))?;
    let mut eat = |part: &str| rest.strip_prefix(part).inspect(|after| rest = after).is_some();
    let dimension = match () {
        () if flags == Flags::SUBPASS || eat("2D") => Dimension::Flat,
        () if eat("3D") => Dimension::Volume,
        () if eat("Cube") => Dimension::Cube,
        () if eat("1D") => {
            flags |= Flags::LINE;
            Dimension::Flat
        }
        () => return None,
    };
    let suffixes =
        [("Rect", Flags::RECTANGLE), ("MS", Flags::MULTISAMPLED), ("Array", Flags::ARRAY), ("Shadow", Flags::DEPTH)];
    suffixes.into_iter().for_each(|(part, flag)| flags.set(flag, eat(part)));
    let exists = match dimension {
        Dimension::Flat => true,
        Dimension::Cube => {
            let is_too_new = dialect.is_strict() && flags.contains(Flags::ARRAY);
            !is_too_new && !flags.intersects(Flags::RECTANGLE | Flags::MULTISAMPLED)
        }
        Dimension::Volume => flags.bits().count_ones() == 1,
    };
    let compares_floats = !flags.contains(Flags::DEPTH) || (scalar == Scalar::Float && flags.contains(Flags::COMBINED));
    // A cube storage image is indexed by face, like an array.
    let (dimension, flags) = match dimension == Dimension::Cube && flags.contains(Flags::STORAGE) {
        true if flags.contains(Flags::ARRAY) => (Dimension::Flat, flags),
        true => (Dimension::Flat, flags | Flags::ARRAY | Flags::FACES),
        false => (dimension, flags),
    };
    (rest.is_empty() && exists && compares_floats).then_some(Texture::new(dimension, scalar, flags))
}

fn parse_vector_or_matrix_type(identifier: &str) -> Option<Type> {
    let size = |digit: u8| (b'2'..=b'4').contains(&digit).then(|| digit - b'0');
    Some(match *identifier.as_bytes() {
        [b'v', b'e', b'c', width] => Type::Vector(Scalar::Float, size(width)?),
        [b'i', b'v', b'e', b'c', width] => Type::Vector(Scalar::Int, size(width)?),
        [b'u', b'v', b'e', b'c', width] => Type::Vector(Scalar::Uint, size(width)?),
        [b'b', b'v', b'e', b'c', width] => Type::Vector(Scalar::Bool, size(width)?),
        [b'm', b'a', b't', order] => Type::Matrix { columns: size(order)?, rows: size(order)? },
        [b'm', b'a', b't', columns, b'x', rows] => Type::Matrix { columns: size(columns)?, rows: size(rows)? },
        _ => return None,
    })
}

#[rustfmt::skip]
fn is_reserved(identifier: &str) -> bool {
    let unprefixed = identifier.strip_prefix("ii").map_or(identifier.trim_prefix('u'), |_| &identifier[1..]);
    let image = unprefixed.strip_prefix("image");
    let sampler = identifier.trim_prefix(['i', 'u']).strip_prefix("sampler");
    matches!(image, Some("1D" | "2D" | "3D" | "Cube" | "1DArray" | "2DArray" | "Buffer"))
        || matches!(sampler, Some("1D" | "1DArray" | "2DRect" | "Buffer" | "2DMS" | "2DMSArray"))
        || matches!(identifier,
            "attribute" | "varying" | "coherent" | "volatile" | "restrict" | "readonly" | "writeonly" | "resource"
            | "atomic_uint" | "noperspective" | "patch" | "sample" | "subroutine" | "common" | "partition" | "active"
            | "asm" | "class" | "union" | "enum" | "typedef" | "template" | "this" | "goto" | "inline" | "noinline"
            | "public" | "static" | "extern" | "external" | "interface" | "long" | "short" | "double" | "half"
            | "fixed" | "unsigned" | "superp" | "input" | "output" | "hvec2" | "hvec3" | "hvec4" | "dvec2" | "dvec3"
            | "dvec4" | "fvec2" | "fvec3" | "fvec4" | "filter" | "sizeof" | "cast" | "namespace" | "using"
            | "sampler3DRect" | "sampler1DShadow" | "sampler1DArrayShadow" | "sampler2DRectShadow" | "image1DShadow"
            | "image2DShadow" | "image1DArrayShadow" | "image2DArrayShadow")
}
