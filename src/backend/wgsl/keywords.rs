//! WGSL's reserved identifiers and type names.

use crate::backend::emit::{SizeSyntax, format_array_size};
use crate::ir::*;
use crate::transform::{NamingRules, ScopeRules};

pub const NAMING: NamingRules = NamingRules {
    is_reserved,
    is_reserved_at_top_level: is_reserved_at_module_scope,
    builtin_name: |builtin| match builtin.info().wgsl {
        TargetIntrinsic::Native(name) => Some(name),
        TargetIntrinsic::Polyfill(..) => None,
    },
    can_overload: |_, _| false,
    scopes: ScopeRules::Blocks,
};

#[rustfmt::skip]
fn is_reserved(identifier: &str) -> bool {
    identifier == "_" || identifier.starts_with("__") || matches!(identifier,
        // Keywords.
        "alias" | "const_assert" | "continuing" | "diagnostic" | "enable" | "fn" | "let" | "loop" | "override"
        | "requires" | "var" | "break" | "case" | "const" | "continue" | "default" | "discard" | "else" | "false"
        | "for" | "if" | "return" | "struct" | "switch" | "true" | "while"
        // Reserved words.
        | "NULL" | "Self" | "abstract" | "active" | "alignas" | "alignof" | "as" | "asm" | "asm_fragment" | "async"
        | "attribute" | "auto" | "await" | "become" | "binding_array" | "cast" | "catch" | "class" | "co_await"
        | "co_return" | "co_yield" | "coherent" | "column_major" | "common" | "compile" | "compile_fragment"
        | "concept" | "const_cast" | "consteval" | "constexpr" | "constinit" | "crate" | "debugger" | "decltype"
        | "delete" | "demote" | "demote_to_helper" | "do" | "dynamic_cast" | "enum" | "explicit" | "export"
        | "extends" | "extern" | "external" | "fallthrough" | "filter" | "final" | "finally" | "friend" | "from"
        | "fxgroup" | "get" | "goto" | "groupshared" | "highp" | "impl" | "implements" | "import" | "inline"
        | "instanceof" | "interface" | "layout" | "lowp" | "macro" | "macro_rules" | "match" | "mediump" | "meta"
        | "mod" | "module" | "move" | "mut" | "mutable" | "namespace" | "new" | "nil" | "noexcept" | "noinline"
        | "nointerpolation" | "non_coherent" | "noncoherent" | "noperspective" | "null" | "nullptr" | "of"
        | "operator" | "package" | "packoffset" | "partition" | "pass" | "patch" | "pixelfragment" | "precise"
        | "precision" | "premerge" | "priv" | "protected" | "pub" | "public" | "readonly" | "ref" | "regardless"
        | "register" | "reinterpret_cast" | "require" | "resource" | "restrict" | "self" | "set" | "shared"
        | "sizeof" | "smooth" | "snorm" | "static" | "static_assert" | "static_cast" | "std" | "subroutine"
        | "super" | "target" | "template" | "this" | "thread_local" | "throw" | "trait" | "try" | "type" | "typedef"
        | "typeid" | "typename" | "typeof" | "union" | "unless" | "unorm" | "unsafe" | "unsized" | "use" | "using"
        | "varying" | "virtual" | "volatile" | "wgsl" | "where" | "with" | "writeonly" | "yield"
        // The type names that the printer emits.
        | "bool" | "f32" | "i32" | "u32" | "array" | "vec2" | "vec3" | "vec4" | "vec2f" | "vec3f" | "vec4f"
        | "vec2i" | "vec3i" | "vec4i" | "vec2u" | "vec3u" | "vec4u" | "mat2x2f" | "mat2x3f" | "mat2x4f" | "mat3x2f"
        | "mat3x3f" | "mat3x4f" | "mat4x2f" | "mat4x3f" | "mat4x4f")
}

/// Whether `identifier` is reserved at module scope, because signatures, bindings or polyfills use it.
#[rustfmt::skip]
fn is_reserved_at_module_scope(identifier: &str) -> bool {
    matches!(identifier,
        "ptr" | "function" | "private" | "uniform" | "sampler" | "texture_2d" | "texture_3d" | "texture_cube"
        | "bitcast" | "floor" | "any" | "clamp" | "cross" | "dot" | "transpose" | "determinant" | "textureLoad"
        | "textureDimensions" | "textureNumLevels")
}

/// For a module that `has_extended_resources`, whose declarations need more predeclared names.
pub const EXTENDED_NAMING: NamingRules = NamingRules {
    is_reserved_at_top_level: |identifier| {
        is_reserved_at_module_scope(identifier) || is_resource_identifier(identifier)
    },
    ..NAMING
};

#[rustfmt::skip]
fn is_resource_identifier(identifier: &str) -> bool {
    TexelFormat::from_name(identifier).is_some_and(|format| format.name() == identifier) || matches!(identifier,
        "sampler_comparison" | "atomic" | "workgroup" | "storage"  | "read" | "write" | "read_write"
        | "textureNumLayers" | "texture_2d_array" | "texture_cube_array" | "texture_multisampled_2d"
        | "texture_depth_2d" | "texture_depth_2d_array" | "texture_depth_cube" | "texture_depth_cube_array"
        | "texture_depth_multisampled_2d" | "texture_storage_2d" | "texture_storage_2d_array" | "texture_storage_3d")
}

pub fn write_type(module: &Module, ty: Type, out: &mut String) {
    let digit = |size: u8| char::from(b'0' + size);
    match ty {
        Type::Scalar(scalar) => out.push_str(["bool", "i32", "u32", "f32", "f64"][scalar as usize]),
        Type::Vector(scalar, width) => {
            out.push_str("vec");
            out.push(digit(width));
            out.push_str(["<bool>", "i", "u", "f", "<f64>"][scalar as usize]);
        }
        Type::Matrix { columns, rows } => out.extend(['m', 'a', 't', digit(columns), 'x', digit(rows), 'f']),
        Type::Array(array) => {
            out.push_str("array<");
            write_type(module, module[array].element, out);
            if module[array].length > 0 {
                out.extend([", ", &format_array_size(module, array, SizeSyntax::Wgsl)]);
            }
            out.push('>');
        }
        Type::Struct(id) => out.push_str(&module[module[id].name]),
        Type::Texture(texture) => write_texture_type(module, texture, out),
        Type::SamplerState { compares } => out.push_str(if compares { "sampler_comparison" } else { "sampler" }),
        Type::Atomic(scalar) => out.extend(["atomic<", &format_type(module, Type::Scalar(scalar)), ">"]),
        Type::Void | Type::Error => {
            unreachable!("nothing printed has this type")
        }
    }
}

fn write_texture_type(module: &Module, texture: Texture, out: &mut String) {
    let text_if_set = |flag, text| if texture.has_any_flag(flag) { text } else { "" };
    out.extend(["texture", text_if_set(TextureFlags::STORAGE, "_storage"), text_if_set(TextureFlags::DEPTH, "_depth")]);
    out.extend([
        text_if_set(TextureFlags::MULTISAMPLED, "_multisampled"),
        ["_2d", "_cube", "_3d"][texture.dimension as usize],
        text_if_set(TextureFlags::ARRAY, "_array"),
    ]);
    let access = if texture.has_any_flag(TextureFlags::WRITTEN) {
        [text_if_set(TextureFlags::READ, "read_"), "write"].concat()
    } else {
        "read".into()
    };
    match texture.format {
        Some(format) => out.extend(["<", format.name(), ", ", &access, ">"]),
        None if texture.has_any_flag(TextureFlags::DEPTH) => {}
        None => out.extend(["<", &format_type(module, Type::Scalar(texture.scalar)), ">"]),
    }
}

pub fn format_type(module: &Module, ty: Type) -> String {
    let mut text = String::new();
    write_type(module, ty, &mut text);
    text
}
