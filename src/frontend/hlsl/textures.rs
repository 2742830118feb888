//! The methods of HLSL's textures, and the `tex2D` family of Direct3D 9 and ReShade.

use super::buffers::get_or_declare_pixel_position;
use super::calls::assign_out_arguments;
use crate::frontend::glsl;
use crate::frontend::glsl::{find_atomic_builtin, get_atomic_operand_count};
use crate::frontend::parse::Parser;
use crate::frontend::parse::library::{self, CallSite};
use crate::frontend::sema::{
    Exprs, TextureRequest, get_coordinate_count, get_position_width, get_size_width, has_mip_levels,
};
use crate::ir::TextureFlags as Flags;
use crate::ir::*;

/// Builds a method call on `texture`. Returns `None` if no overload matches.
pub(super) fn call_texture_method(
    parser: &mut Parser,
    texture: ExprId,
    ty: Texture,
    call: &CallSite,
) -> Option<ExprId> {
    let CallSite { name, args, span, .. } = *call;
    let check = &mut parser.check;
    let (builtin, operand_count) = match name {
        "GetDimensions" => return build_get_dimensions(parser, texture, ty, call),
        "Load" => return build_texture_load(parser, texture, ty, args, span),
        "SubpassLoad" => {
            let pixel = get_or_declare_pixel_position(parser, span);
            return Some(glsl::build_subpass_load(parser, texture, pixel, args.first().copied(), span));
        }
        "CalculateLevelOfDetail" | "CalculateLevelOfDetailUnclamped" => {
            return parser.call_library_function(library::HLSL, &CallSite { args: &[texture, *args.get(1)?], ..*call });
        }
        "Sample" => (Builtin::Sample, 0),
        "SampleLevel" => (Builtin::SampleLod, 1),
        "SampleBias" => (Builtin::SampleBias, 1),
        "SampleGrad" => (Builtin::SampleGrad, 2),
        "SampleCmp" => (Builtin::SampleCompare, 1),
        "SampleCmpLevelZero" => (Builtin::SampleCompareLevel, 1),
        "GatherCmp" | "GatherCmpRed" => (Builtin::GatherCompare, 1),
        _ => (Builtin::Gather, 0),
    };
    let &[sampler, position, ref rest @ ..] = args else { return None };
    let (mut rest, offset) =
        rest.split_at_checked(operand_count).map(|(operand_count, offset)| (Exprs::from(operand_count), offset))?;
    if builtin == Builtin::Gather {
        let component = ["", "Red", "Green", "Blue", "Alpha"]
            .iter()
            .position(|&channel| name.strip_prefix("Gather") == Some(channel))?;
        rest.push(check.build_int_literal(component.max(1) as i32 - 1, span));
    }
    if let (Builtin::Sample, &[texel_offset, min_lod], Dimension::Flat, false) =
        (builtin, offset, ty.dimension, ty.has_any_flag(Flags::ARRAY))
    {
        let positions = check.create_copies(position, 2);
        let texture_copy = check.module.duplicate_expr(texture);
        let level = parser.call_library_function(
            library::HLSL,
            &CallSite { name: "least_level", args: &[texture_copy, positions[1], min_lod], ..*call },
        )?;
        return call_texture_method(
            parser,
            texture,
            ty,
            &CallSite { name: "SampleLevel", args: &[sampler, positions[0], level, texel_offset], ..*call },
        );
    }
    let is_valid = matches!(check.type_of(sampler), Type::SamplerState { .. })
        && offset.len() < 2
        && (builtin == Builtin::Gather || ty.scalar == Scalar::Float);
    let request = TextureRequest {
        builtin,
        texture,
        sampler: Some(sampler),
        position,
        extra_args: rest,
        offset: offset.first().copied(),
    };
    is_valid.then(|| check.check_texture_operation(request, span))
}

/// Builds a `Load` call. The mip level is the last component of the position.
fn build_texture_load(
    parser: &mut Parser,
    texture: ExprId,
    ty: Texture,
    args: &[ExprId],
    span: crate::source::Span,
) -> Option<ExprId> {
    let (&position, mut rest) = args.split_first()?;
    let check = &mut parser.check;
    let (position, level_or_sample) = if has_mip_levels(ty) {
        let packed = check.expect_type(
            position,
            Type::scalar_or_vector(Scalar::Int, (get_position_width(ty) + 1).min(4)),
            |_| "The coordinate and mip level".into(),
        );
        let [position, level] = check.split_off_component(packed, get_position_width(ty));
        (position, Some(level))
    } else {
        (position, if ty.has_any_flag(Flags::MULTISAMPLED) { rest.split_off_first().copied() } else { None })
    };
    let request = TextureRequest {
        offset: rest.first().copied(),
        ..check.create_texel_request(texture, ty, position, level_or_sample)
    };
    // A further argument would be the residency status of a sparse texture, which no target can query.
    (rest.len() < 3).then(|| check.check_texture_operation(request, span))
}

/// Builds `GetDimensions(width, height)` or `(level, width, height, levels)`, plus any outputs specific to `ty`.
fn build_get_dimensions(parser: &mut Parser, texture: ExprId, ty: Texture, call: &CallSite) -> Option<ExprId> {
    let (check, span) = (&mut parser.check, call.span);
    let count = usize::from(get_size_width(ty)) + usize::from(ty.has_any_flag(Flags::ARRAY));
    let (level, targets) = if has_mip_levels(ty) && call.args.len() == count + 2 {
        (Some(call.args[0]), &call.args[1..])
    } else {
        (None, call.args)
    };
    let (size, texture_copy) =
        (check.build_texture_size(texture, ty, level, span), check.module.duplicate_expr(texture));
    let mut values = if count == 1 { vec![size] } else { check.split_into_parts(size) };
    if level.is_some() || ty.has_any_flag(Flags::MULTISAMPLED) {
        let builtin = if level.is_some() { Builtin::TextureLevels } else { Builtin::TextureSamples };
        values.push(check.build_builtin_call(builtin, &[texture_copy], Type::INT, span));
    }
    assign_out_arguments(parser, targets, &values, call)
}

/// Builds a call to a `tex2D`-style function or an image atomic. Returns `None` if there is no such function.
pub(super) fn call_texture_function(parser: &mut Parser, call: &CallSite) -> Option<ExprId> {
    let CallSite { name, args, location, span, .. } = *call;
    let (texture, ty) = (args[0], parser.check.get_texture_type(args[0])?);
    if let (Some(builtin), &[_, position, ref operands @ ..]) =
        (name.strip_prefix("atomic").and_then(find_atomic_builtin), args)
    {
        return (operands.len() == get_atomic_operand_count(builtin))
            .then(|| glsl::build_image_atomic(parser, builtin, texture, position, operands, span));
    }
    let operation = ["tex1D", "tex2D", "tex3D", "texCUBE"].iter().find_map(|shape| name.strip_prefix(shape))?;
    let resolved =
        build_legacy_texture_operation(parser, operation.trim_end_matches("offset"), texture, ty, &args[1..], span);
    Some(resolved.unwrap_or_else(|| parser.check.report_invalid_arguments(name, args, location)))
}

fn build_legacy_texture_operation(
    parser: &mut Parser,
    operation: &str,
    texture: ExprId,
    ty: Texture,
    args: &[ExprId],
    span: crate::source::Span,
) -> Option<ExprId> {
    let (check, width) = (&mut parser.check, get_coordinate_count(ty));
    let request = |builtin, position, rest: &[ExprId], offset: &[ExprId]| {
        (offset.len() < 2).then(|| TextureRequest {
            extra_args: rest.into(),
            offset: offset.first().copied(),
            ..TextureRequest::new(builtin, texture, position)
        })
    };
    let request = match (operation, args) {
        ("size", [] | [_]) => return Some(check.build_texture_size(texture, ty, args.first().copied(), span)),
        ("" | "grad", &[position, x, y, ref offset @ ..]) => request(Builtin::SampleGrad, position, &[x, y], offset)?,
        ("", &[position, ref offset @ ..]) => request(Builtin::Sample, position, &[], offset)?,
        ("lod" | "bias" | "proj", &[packed, ref offset @ ..]) => {
            let packed = check.expect_type(packed, Type::VEC4, |_| "This position".into());
            if operation == "proj" {
                let position = check.build_builtin_call(
                    Builtin::Project,
                    &[packed],
                    Type::scalar_or_vector(Scalar::Float, width),
                    span,
                );
                request(Builtin::Sample, position, &[], offset)?
            } else {
                let [head, last] = check.split_off_component(packed, 3);
                let position = check.select_leading_components(head, width);
                request(
                    if operation == "lod" { Builtin::SampleLod } else { Builtin::SampleBias },
                    position,
                    &[last],
                    offset,
                )?
            }
        }
        // Before ReShade 4.8, the level was the fourth component.
        ("fetch", &[packed]) if check.type_of(packed).width() == 4 => {
            let [head, level] = check.split_off_component(packed, 3);
            let position = check.select_leading_components(head, width);
            check.create_texel_request(texture, ty, position, Some(level))
        }
        ("fetch", &[position] | &[position, _]) => {
            check.create_texel_request(texture, ty, position, args.get(1).copied())
        }
        ("store", &[position, value]) => request(Builtin::Store, position, &[check.pad_texel(value, ty)], &[])?,
        ("gather", &[position, ref offset @ .., component]) => {
            request(Builtin::Gather, position, &[component], offset)?
        }
        (_, &[position, ref offset @ ..]) => {
            let component =
                ["gatherR", "gatherG", "gatherB", "gatherA"].iter().position(|&candidate| candidate == operation)?;
            request(Builtin::Gather, position, &[check.build_int_literal(component as i32, span)], offset)?
        }
        _ => return None,
    };
    Some(check.check_texture_operation(request, span))
}
