//! GLSL's texture and image functions.

use super::calls::{find_atomic_builtin, get_atomic_operand_count};
use super::varyings::get_or_declare_builtin_variable;
use crate::frontend::parse::Parser;
use crate::frontend::parse::library::{self, CallSite};
use crate::frontend::sema::{Exprs, TextureRequest, get_position_width, has_mip_levels};
use crate::ir::TextureFlags as Flags;
use crate::ir::*;
use crate::source::DiagnosticCode;

/// The sampling options encoded in a function name such as `textureProjLodOffset`.
struct SampleVariant {
    builtin: Builtin,
    is_projective: bool,
    has_offset: bool,
}

fn parse_sample_variant(name: &str) -> Option<SampleVariant> {
    let name = name.trim_end_matches("EXT").trim_end_matches("ARB");
    let mut rest = name.strip_prefix("texture").or_else(|| name.strip_prefix("shadow"))?;
    let mut eat = |part: &str| rest.strip_prefix(part).inspect(|after| rest = after).is_some();
    // Legacy function names include the dimension.
    ["1D", "2D", "3D", "Cube", "Rect", "Array"].into_iter().for_each(|shape| _ = eat(shape));
    let projects = eat("Proj");
    let kinds = [("Lod", Builtin::SampleLod), ("Grad", Builtin::SampleGrad), ("Gather", Builtin::Gather)];
    let builtin = kinds.into_iter().find(|(part, _)| eat(part)).map_or(Builtin::Sample, |(_, builtin)| builtin);
    let has_offset = eat("Offset");
    rest.is_empty().then_some(SampleVariant { builtin, is_projective: projects, has_offset })
}

/// Builds a call to a texture or image function. Returns `None` if no overload matches.
pub(super) fn call_glsl_texture_builtin(parser: &mut Parser, call: &CallSite) -> Option<ExprId> {
    let CallSite { name, args, span, .. } = *call;
    let (&first_arg, rest) = args.split_first()?;
    let (ty, check) = (parser.check.get_texture_type(first_arg)?, &mut parser.check);
    // A query needs no sampler, so the texture is extracted from Vulkan's `sampler2D(texture, sampler)`.
    let texture =
        if let ExprKind::Construct(pair) = check.module[first_arg].kind { check.module[pair][0] } else { first_arg };
    let request = match (name, rest) {
        ("textureSize" | "imageSize", [] | [_]) => {
            return Some(check.build_texture_size(texture, ty, rest.first().copied(), span));
        }
        ("textureQueryLevels", []) if has_mip_levels(ty) => {
            return Some(check.build_builtin_call(Builtin::TextureLevels, &[texture], Type::INT, span));
        }
        ("textureSamples", []) if ty.has_any_flag(Flags::MULTISAMPLED) => {
            return Some(check.build_builtin_call(Builtin::TextureSamples, &[texture], Type::INT, span));
        }
        ("textureQueryLod" | "textureQueryLOD", [_]) if ty.dimension != Dimension::Cube => {
            return parser.call_library_function(library::GLSL, &CallSite { name: "textureQueryLod", ..*call });
        }
        ("textureGatherOffsets", [_, _] | [_, _, _]) | ("nonuniformEXT", []) => {
            return parser.call_library_function(library::GLSL, call);
        }
        ("texelFetch" | "texelFetchOffset", _) if ty.has_any_flag(Flags::DEPTH) => return None,
        ("texelFetch" | "imageLoad", &[position] | &[position, _]) => {
            check.create_texel_request(texture, ty, position, rest.get(1).copied())
        }
        ("texelFetchOffset", &[position, level, offset]) => {
            TextureRequest { offset: Some(offset), ..check.create_texel_request(texture, ty, position, Some(level)) }
        }
        ("imageStore", &[position, texel]) => TextureRequest {
            extra_args: Exprs::from([texel]),
            ..TextureRequest::new(Builtin::Store, texture, position)
        },
        ("subpassLoad", [] | [_]) if ty.has_any_flag(Flags::SUBPASS) => {
            let name = check.module.intern_symbol("gl_FragCoord");
            let pixel = get_or_declare_builtin_variable(parser, name, span)?;
            return Some(build_subpass_load(parser, texture, pixel, rest.first().copied(), span));
        }
        (_, &[position, ref operands @ ..]) if name.starts_with("imageAtomic") => {
            let builtin = find_atomic_builtin(&name["imageAtomic".len()..])
                .filter(|&it| get_atomic_operand_count(it) == operands.len())?;
            return Some(build_image_atomic(parser, builtin, texture, position, operands, span));
        }
        _ => return build_texture_sample(parser, parse_sample_variant(name)?, ty, call),
    };
    Some(parser.check.check_texture_operation(request, span))
}

pub fn build_subpass_load(
    parser: &mut Parser,
    texture: ExprId,
    pixel: VarId,
    sample: Option<ExprId>,
    span: crate::source::Span,
) -> ExprId {
    let check = &mut parser.check;
    let Some(ty) = check.get_texture_type(texture) else { return check.create_error_expr(span) };
    check.module.add_note(
        span,
        "WebGPU has no subpasses, so the input attachment is a texture that is read at the fragment's position.",
    );
    let position = check.module.build_var_ref(pixel, span);
    let position = check.convert(position, Type::Vector(Scalar::Int, 2));
    let request = check.create_texel_request(texture, ty, position, sample);
    check.check_texture_operation(request, span)
}

pub fn build_image_atomic(
    parser: &mut Parser,
    builtin: Builtin,
    image: ExprId,
    position: ExprId,
    operands: &[ExprId],
    span: crate::source::Span,
) -> ExprId {
    let texel = parser.check.check_texture_operation(TextureRequest::new(Builtin::Load, image, position), span);
    let first = parser.check.select_components(texel, 0..1);
    parser.check.check_atomic(builtin, first, operands, span)
}

fn build_texture_sample(parser: &mut Parser, variant: SampleVariant, ty: Texture, call: &CallSite) -> Option<ExprId> {
    let SampleVariant { mut builtin, is_projective: projects, has_offset } = variant;
    let (&[texture, mut position, ref rest @ ..], span) = (call.args, call.span) else { return None };
    let (mut rest, width, check) = (Exprs::from(rest), get_position_width(ty), &mut parser.check);
    let actual_width = Some(check.type_of(position)).filter(|ty| ty.is_scalar_or_vector())?.width();
    // A shadow sample packs its depth reference into the third or a later coordinate, unless all four are in use.
    let has_packed_reference = ty.has_any_flag(Flags::DEPTH) && builtin != Builtin::Gather && width < 4;
    let expected_width = if has_packed_reference { width.max(2) + 1 } else { width };
    if projects {
        (actual_width > expected_width && ty.dimension != Dimension::Cube && !ty.has_any_flag(Flags::ARRAY))
            .then_some(())?;
        position = check.convert_scalar(position, Scalar::Float);
        position = check.build_builtin_call(
            Builtin::Project,
            &[position],
            Type::scalar_or_vector(Scalar::Float, expected_width),
            check.span_of(position),
        );
    }
    let needs_newer_version = ty.has_any_flag(Flags::DEPTH)
        && match builtin {
            Builtin::SampleLod => ty.dimension == Dimension::Cube || ty.has_any_flag(Flags::ARRAY),
            Builtin::Sample => ty.has_any_flag(Flags::ARRAY) && !rest.is_empty(),
            _ => false,
        };
    (!check.dialect.is_strict() || !(needs_newer_version || builtin == Builtin::Gather)).then_some(())?;
    let mut depth = None;
    if has_packed_reference {
        (projects || actual_width == expected_width).then_some(())?;
        let [head, last] = check.split_off_component(position, expected_width - 1);
        (position, depth) = (check.select_components(head, 0..width), Some(last));
    } else if ty.has_any_flag(Flags::DEPTH) {
        depth = Some((!rest.is_empty()).then(|| rest.remove(0))?);
    }
    let operand_count = match builtin {
        Builtin::SampleLod => 1,
        Builtin::SampleGrad => 2,
        _ => 0,
    };
    let offset =
        if has_offset { Some((rest.len() > operand_count).then(|| rest.remove(operand_count))?) } else { None };
    match (builtin, rest.len()) {
        (Builtin::Sample, 1) => builtin = Builtin::SampleBias,
        (Builtin::Gather, 0) if depth.is_none() => rest.push(check.build_int_literal(0, span)),
        (Builtin::Gather, 1) if depth.is_none() => {}
        (_, count) => (count == operand_count).then_some(())?,
    }
    if let Some(depth) = depth {
        let is_zero = |&arg: &ExprId| {
            check.module.evaluate(arg).is_some_and(|values| values.iter().all(|value| !value.is_true()))
        };
        builtin = match builtin {
            _ if !rest.iter().all(is_zero) => {
                let message = "WGSL and HLSL have no depth comparison with a nonzero level, bias or gradient.";
                return Some(check.report_invalid_expr(
                    DiagnosticCode::UnsupportedFeature,
                    &[],
                    call.location,
                    message.into(),
                ));
            }
            Builtin::Gather => Builtin::GatherCompare,
            Builtin::Sample | Builtin::SampleBias => Builtin::SampleCompare,
            _ => Builtin::SampleCompareLevel,
        };
        rest = Exprs::from([depth]);
    }
    if ty.scalar.is_integer() && builtin != Builtin::Gather && offset.is_none() {
        let level = (builtin == Builtin::SampleLod).then(|| rest[0]);
        if let Some(texel) = emulate_integer_sample(parser, ty, position, level, call) {
            return Some(texel);
        }
    }
    let check = &mut parser.check;
    let result = check.check_texture_operation(
        TextureRequest { builtin, texture, sampler: None, position, extra_args: rest, offset },
        span,
    );
    let is_old_shadow = call.name.starts_with("shadow") && !call.name.ends_with("EXT");
    Some(if is_old_shadow { check.convert(result, Type::VEC4) } else { result })
}

/// Samples an integer texture by a gather or a fetch, which every target has. Returns `None` if neither is certain
/// to apply the sampler's wrap mode.
fn emulate_integer_sample(
    parser: &mut Parser,
    ty: Texture,
    position: ExprId,
    level: Option<ExprId>,
    call: &CallSite,
) -> Option<ExprId> {
    let (module, texture) = (&mut parser.check.module, call.args[0]);
    let level = level.unwrap_or_else(|| module.build_zero(Type::FLOAT, call.span));
    let is_base_level = module.evaluate(level).is_some_and(|level| !level[0].is_true());
    let (name, args) = match ty.dimension {
        _ if ty.dimension == Dimension::Cube || ty.has_any_flag(Flags::LINE | Flags::RECTANGLE) => return None,
        // A gather applies the wrap mode, but reads only level 0 of a 2D texture.
        Dimension::Flat if is_base_level => ("nearest_by_gather", &[texture, position][..]),
        _ if !is_normalized(module, position, ty.dimension.coordinate_count()) => return None,
        _ if ty.has_any_flag(Flags::ARRAY) => ("nearest_in_array", &[texture, position, level][..]),
        _ => ("nearest_texel", &[texture, position, level][..]),
    };
    module.add_note(call.span, "The target cannot sample integer textures, so the nearest texel is fetched.");
    parser.call_library_function(library::GLSL, &CallSite { name, args, ..*call })
}

/// Whether the first `count` components of `position` are known to be in [0, 1), where all wrap modes agree.
fn is_normalized(module: &Module, position: ExprId, count: u8) -> bool {
    if let Some(values) = module.evaluate(position) {
        return values.iter().take(count.into()).all(|value| (0.0..1.0).contains(&value.as_f64()));
    }
    match module[position].kind {
        ExprKind::Builtin(Builtin::Fract, _) => true,
        ExprKind::Swizzle(base, _) => is_normalized(module, base, 4),
        ExprKind::Construct(args) => {
            let mut remaining_count = count;
            module[args].iter().all(|&arg| {
                let count = remaining_count;
                remaining_count = count.saturating_sub(module[arg].ty.width());
                count == 0 || is_normalized(module, arg, count)
            })
        }
        _ => false,
    }
}
