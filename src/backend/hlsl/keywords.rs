//! HLSL's reserved identifiers and type names.

use super::{Dialect, Host};
use crate::ir::*;
use crate::transform::{NamingRules, ScopeRules};

pub fn get_naming_rules(dialect: Dialect) -> NamingRules {
    match dialect.host {
        Some(Host::Unity) => {
            NamingRules { is_reserved: |word| is_reserved(word) || is_reserved_by_unity(word), ..DEFAULT_NAMING_RULES }
        }
        Some(Host::Unreal) => {
            NamingRules { is_reserved: |word| is_reserved(word) || is_reserved_by_unreal(word), ..DEFAULT_NAMING_RULES }
        }
        Some(Host::Reshade) => NamingRules {
            is_reserved: |word| is_reserved(word) || is_legacy_texture_function(word) || is_reserved_by_reshade(word),
            is_reserved_at_top_level: |word| is_reserved_at_global_scope(word) || is_reshade_function(word),
            ..DEFAULT_NAMING_RULES
        },
        None if dialect.is_model_3() => NamingRules {
            is_reserved: |word| is_reserved(word) || is_legacy_texture_function(word),
            is_reserved_at_top_level: |word| {
                is_reserved_at_global_scope(word) || matches!(word, "frac" | "exp2" | "step" | "min" | "all")
            },
            ..DEFAULT_NAMING_RULES
        },
        None if dialect.is_model_6() => {
            NamingRules { is_reserved: |word| is_reserved(word) || word == "select", ..DEFAULT_NAMING_RULES }
        }
        None => DEFAULT_NAMING_RULES,
    }
}

const DEFAULT_NAMING_RULES: NamingRules = NamingRules {
    is_reserved,
    is_reserved_at_top_level: is_reserved_at_global_scope,
    builtin_name: |builtin| match builtin.info().hlsl {
        TargetIntrinsic::Native(name) if !builtin.reads_texture() => Some(name),
        _ => None,
    },
    can_overload,
    scopes: ScopeRules::LegacyCpp,
};

/// HLSL converts arguments implicitly, so overloads are unambiguous only if they differ in arity or vector width.
fn can_overload(a: &[Type], b: &[Type]) -> bool {
    a.len() != b.len()
        || a.iter().zip(b).any(|(a, b)| a.is_scalar_or_vector() && b.is_scalar_or_vector() && a.width() != b.width())
}

/// Matches numeric type names such as `float`, `half3` and `uint16_t4x2`.
#[rustfmt::skip]
fn is_numeric_type(name: &str) -> bool {
    let base = match name.as_bytes() {
        [.., b'1'..=b'4', b'x', b'1'..=b'4'] => &name[..name.len() - 3],
        [.., b'1'..=b'4'] => &name[..name.len() - 1],
        _ => name,
    };
    matches!(base,
        "bool" | "int" | "uint" | "dword" | "half" | "float" | "double" | "min10float" | "min16float" | "min12int"
        | "min16int" | "min16uint" | "float16_t" | "float32_t" | "float64_t" | "int16_t" | "int32_t" | "int64_t"
        | "uint16_t" | "uint32_t" | "uint64_t")
}

#[rustfmt::skip]
fn is_reserved(name: &str) -> bool {
    // FXC treats these four as case-insensitive.
    let ignores_case = ["asm", "decl", "pass", "technique"].iter().any(|keyword| name.eq_ignore_ascii_case(keyword));
    ignores_case || is_numeric_type(name) || name.starts_with("__") || matches!(name,
        "asm_fragment" | "auto" | "break" | "case" | "catch" | "cbuffer" | "centroid" | "char" | "class"
        | "column_major" | "compile" | "compile_fragment" | "const" | "const_cast" | "continue" | "default" | "delete"
        | "discard" | "do" | "dynamic_cast" | "else" | "enum" | "explicit" | "export" | "extern" | "false" | "for"
        | "friend" | "fxgroup" | "globallycoherent" | "goto" | "groupshared" | "if" | "in" | "indices" | "inline"
        | "inout" | "interface" | "layout" | "line" | "lineadj" | "linear" | "long" | "matrix" | "mutable"
        | "namespace" | "new" | "nointerpolation" | "noperspective" | "NULL" | "operator" | "out" | "packoffset"
        | "payload" | "pixelfragment" | "pixelshader" | "point" | "precise" | "primitives" | "private" | "protected"
        | "public" | "register" | "reinterpret_cast" | "reordercoherent" | "return" | "row_major" | "sample"
        | "sampler" | "sampler1D" | "sampler2D" | "sampler3D" | "samplerCUBE" | "sampler_state" | "shared" | "short"
        | "signed" | "sizeof" | "snorm" | "stateblock" | "stateblock_state" | "static" | "static_cast" | "string"
        | "struct" | "switch" | "tbuffer" | "technique10" | "technique11" | "template" | "texture" | "texture1D"
        | "texture2D" | "texture3D" | "textureCUBE" | "this" | "throw" | "triangle" | "triangleadj" | "true" | "try"
        | "typedef" | "typename" | "typeof" | "uniform" | "union" | "unorm" | "unsigned" | "using" | "vector"
        | "vertexfragment" | "vertexshader" | "vertices" | "virtual" | "void" | "volatile" | "while" | "_Bool"
        | "_Complex" | "_Alignas" | "_Alignof" | "_Atomic" | "_Generic" | "_Pragma"
        | "AppendStructuredBuffer" | "BlendState" | "Buffer" | "ByteAddressBuffer" | "CompileShader"
        | "ComputeShader" | "ConstantBuffer" | "ConsumeStructuredBuffer" | "DepthStencilState" | "DepthStencilView"
        | "DomainShader" | "GeometryShader" | "HullShader" | "InputPatch" | "LineStream" | "OutputPatch"
        | "PixelShader" | "PointStream" | "RasterizerState" | "RenderTargetView" | "RWBuffer"
        | "RWByteAddressBuffer" | "RWStructuredBuffer" | "RWTexture1D" | "RWTexture2D" | "RWTexture3D" | "Sampler"
        | "SamplerComparisonState" | "SamplerState" | "String" | "StructuredBuffer" | "SubpassInput" | "Texture"
        | "Texture1D" | "Texture1DArray" | "Texture2D" | "Texture2DArray" | "Texture2DMS" | "Texture3D"
        | "TextureBuffer" | "TextureCube" | "TextureCubeArray" | "TriangleStream" | "VertexShader"
        | "mul")
}

/// The intrinsics that polyfills call, and the names that DXC declares at global scope.
#[rustfmt::skip]
fn is_reserved_at_global_scope(name: &str) -> bool {
    has_reserved_prefix(name, &["RAY_FLAG_"]) || matches!(name,
        "floor" | "log" | "sqrt" | "abs" | "sign" | "clamp" | "round" | "max" | "cross" | "dot" | "transpose"
        | "determinant" | "f32tof16" | "f16tof32" | "and" | "or" | "select" | "vk" | "dx" | "std" | "hlsl"
        | "RayDesc" | "RayQuery" | "RAY_FLAG")
}

/// Matches legacy texture functions such as `tex2D` and `texCUBElod`.
fn is_legacy_texture_function(name: &str) -> bool {
    has_reserved_prefix(name, &["tex1D", "tex2D", "tex3D", "texCUBE"])
}

/// Whether `name` starts with one of `prefixes`. Renamed identifiers, such as `name_` and `name_2`, do not match.
fn has_reserved_prefix(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix)) && !name.trim_end_matches(char::is_numeric).ends_with('_')
}

/// The names that the wrapper around an exported pass declares in every engine.
fn is_reserved_by_host(name: &str) -> bool {
    name == super::hosts::DDY_SIGN_NAME
        || matches!(name, "_Resolution" | "_Time" | "_Mouse" | "_Date" | "_TimeDelta" | "_FrameRate" | "_Frame")
}

fn is_reserved_by_unity(name: &str) -> bool {
    let prefixes = ["unity_", "UNITY_", "SHADER_", "_Channel", "_Buffer", "sampler_"];
    is_reserved_by_host(name) || has_reserved_prefix(name, &prefixes) || matches!(name, "Varyings" | "vert" | "frag")
}

/// The wrapper's names, and the engine macros most likely to collide with a shader's identifiers.
#[rustfmt::skip]
fn is_reserved_by_unreal(name: &str) -> bool {
    is_reserved_by_host(name) || has_reserved_prefix(name, &["Material"]) || matches!(name,
        "Shader" | "shader" | "UV" | "View" | "Parameters" | "Primitive" | "BRANCH" | "FLATTEN" | "LOOP" | "UNROLL"
        | "ISOLATE" | "INVARIANT" | "PIXELSHADER" | "VERTEXSHADER" | "POSITIVE_INFINITY" | "NEGATIVE_INFINITY"
        | "METER_TO_CENTIMETER" | "CENTIMETER_TO_METER" | "DDX" | "DDY" | "SPLAT")
}

#[rustfmt::skip]
fn is_reserved_by_reshade(name: &str) -> bool {
    is_reserved_by_host(name) || has_reserved_prefix(name, &["BUFFER_"]) || matches!(name,
        "cast" | "external" | "FALSE" | "TRUE" | "foreach" | "noinline" | "packed" | "restrict" | "samplerRect"
        | "samplerRECT" | "textureRECT" | "storage" | "storage1D" | "storage2D" | "storage3D" | "Shadertoy" | "draw")
}

/// ReShade intrinsics that would take part in overload resolution with a user function of the same name.
#[rustfmt::skip]
fn is_reshade_function(name: &str) -> bool {
    matches!(name,
        "atan2" | "sincos" | "asint" | "asuint" | "asfloat" | "saturate" | "mad" | "rcp" | "log10" | "rsqrt" | "lerp"
        | "frac" | "ldexp" | "frexp" | "ddx" | "ddy" | "exp2" | "barrier" | "countbits" | "reversebits")
}

/// Appends the name of `ty` to `out`. For an array this is the element type, since dimensions follow the identifier.
pub fn write_type(module: &Module, ty: Type, dialect: Dialect, out: &mut String) {
    let name = |scalar: Scalar| if scalar == Scalar::Uint && dialect.is_model_3() { "int" } else { scalar.name() };
    let digit = |size: u8| char::from(b'0' + size);
    match ty {
        Type::Void => out.push_str("void"),
        Type::Scalar(scalar) => out.push_str(name(scalar)),
        Type::Vector(scalar, width) => {
            out.push_str(name(scalar));
            out.push(digit(width));
        }
        Type::Matrix { columns, rows } => out.extend(['f', 'l', 'o', 'a', 't', digit(columns), 'x', digit(rows)]),
        Type::Array(array) => write_type(module, module[array].element, dialect, out),
        Type::Struct(id) => out.push_str(&module[module[id].name]),
        Type::Texture(texture) if dialect.has_combined_samplers() => {
            out.push_str(["sampler2D", "samplerCUBE", "sampler3D"][texture.dimension as usize])
        }
        Type::Texture(texture) => out.push_str(&texture.hlsl_name()),
        Type::SamplerState { compares } => {
            out.push_str(if compares { "SamplerComparisonState" } else { "SamplerState" })
        }
        Type::Atomic(_) | Type::Error => unreachable!("nothing printed has this type"),
    }
}
