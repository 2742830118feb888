//! Texture operations outside Shadertoy. Each language fills in a `TextureRequest`, which is lowered to one IR form.

use super::Checker;
use super::convert::Exprs;
use crate::ir::TextureFlags as Flags;
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

pub struct TextureRequest {
    pub builtin: Builtin,
    pub texture: ExprId,
    /// `None` for a combined texture, whose sampler is added at link time.
    pub sampler: Option<ExprId>,
    /// For an array texture, the last component is the layer.
    pub position: ExprId,
    /// The arguments specific to `builtin`.
    pub extra_args: Exprs,
    pub offset: Option<ExprId>,
}

impl TextureRequest {
    pub fn new(builtin: Builtin, texture: ExprId, position: ExprId) -> Self {
        Self { builtin, texture, sampler: None, position, extra_args: Exprs::new(), offset: None }
    }
}

/// Returns the number of coordinates within one layer, in the source language.
pub fn get_coordinate_count(ty: Texture) -> u8 {
    if ty.has_any_flag(Flags::LINE) { 1 } else { ty.dimension.coordinate_count() }
}

/// Returns the number of coordinates including the array layer.
pub fn get_position_width(ty: Texture) -> u8 {
    get_coordinate_count(ty) + u8::from(ty.has_any_flag(Flags::ARRAY))
}

/// Returns the number of components in the size of one layer, in the source language.
pub fn get_size_width(ty: Texture) -> u8 {
    if ty.dimension == Dimension::Cube { 2 } else { get_coordinate_count(ty) }
}

pub fn has_mip_levels(ty: Texture) -> bool {
    !ty.has_any_flag(Flags::STORAGE | Flags::MULTISAMPLED)
}

impl Checker<'_> {
    pub fn get_texture_type(&self, expr: ExprId) -> Option<Texture> {
        if let Type::Texture(ty) = self.type_of(expr) { Some(ty) } else { None }
    }

    pub fn build_int_literal(&mut self, value: i32, span: Span) -> ExprId {
        self.module.build_literal(Value::Int(value), span)
    }

    /// Builds a built-in call without checking `args`.
    pub fn build_builtin_call(&mut self, builtin: Builtin, args: &[ExprId], ty: Type, span: Span) -> ExprId {
        let args = self.module.add_expr_list(args);
        self.add_expr(ExprKind::Builtin(builtin, args), ty, span)
    }

    fn check_texture_argument(&mut self, value: ExprId, expected: Type, description: &str) -> ExprId {
        // GLSL has no implicit conversion from `uint` to `int`, but compilers accept it here.
        let is_unsigned_variant =
            self.type_of(value) == expected.with_scalar(Scalar::Uint) && !self.dialect.is_strict();
        if is_unsigned_variant {
            self.convert(value, expected)
        } else {
            self.expect_type(value, expected, |_| description.into())
        }
    }

    /// Extends a coordinate, gradient or offset of a 1D texture to the IR's two dimensions by appending `second`.
    fn extend_to_2d(&mut self, value: ExprId, ty: Texture, second: Value) -> ExprId {
        if !ty.has_any_flag(Flags::LINE) {
            return value;
        }
        let span = self.span_of(value);
        self.module.add_note(span, "WebGPU's 1D textures have no mipmaps, so this is a 2D texture of height 1.");
        let second = self.module.build_literal(second, span);
        self.build_constructor(
            Type::Vector(self.type_of(second).scalar().unwrap_or(Scalar::Float), 2),
            &[value, second],
            span,
        )
    }

    /// Builds the size of one layer, in the IR's dimensions.
    fn build_layer_size(&mut self, texture: ExprId, ty: Texture, level: Option<ExprId>, span: Span) -> ExprId {
        let level = level.map(|level| self.check_texture_argument(level, Type::INT, "The mip level"));
        let level = has_mip_levels(ty).then(|| level.unwrap_or_else(|| self.build_int_literal(0, span)));
        let args: Exprs = [texture].into_iter().chain(level).collect();
        let width = if ty.dimension == Dimension::Volume { 3 } else { 2 };
        self.build_builtin_call(Builtin::TextureSize, &args, Type::Vector(Scalar::Int, width), span)
    }

    /// Builds the size as GLSL's `textureSize` returns it, with the layer count last.
    pub fn build_texture_size(&mut self, texture: ExprId, ty: Texture, level: Option<ExprId>, span: Span) -> ExprId {
        let size = self.build_layer_size(texture, ty, level, span);
        let size = self.select_components(size, 0..get_size_width(ty));
        if !ty.has_any_flag(Flags::ARRAY) || ty.has_any_flag(Flags::FACES) {
            return size;
        }
        let texture_copy = self.module.duplicate_expr(texture);
        let layers = self.build_builtin_call(Builtin::TextureLayers, &[texture_copy], Type::INT, span);
        self.build_constructor(Type::Vector(Scalar::Int, get_size_width(ty) + 1), &[size, layers], span)
    }

    fn normalize_texel_coordinates(&mut self, texels: ExprId, texture: ExprId, ty: Texture, span: Span) -> ExprId {
        let texture_copy = self.module.duplicate_expr(texture);
        let size = self.build_layer_size(texture_copy, ty, None, span);
        let [texels, size] = [texels, size].map(|side| self.convert_scalar(side, Scalar::Float));
        self.add_expr(ExprKind::Binary(BinaryOp::Div, texels, size), self.type_of(size), span)
    }

    /// Checks `position`, and splits it into the coordinates and, for an array texture, the layer.
    pub fn check_texture_position(
        &mut self,
        ty: Texture,
        position: ExprId,
        scalar: Scalar,
    ) -> (ExprId, Option<ExprId>) {
        let position = self.check_texture_argument(
            position,
            Type::scalar_or_vector(scalar, get_position_width(ty)),
            "The texture coordinate",
        );
        let row_center = if scalar == Scalar::Float { Value::Float(0.5) } else { Value::Int(0) };
        if !ty.has_any_flag(Flags::ARRAY) || self.type_of(position) == Type::Error {
            return (self.extend_to_2d(position, ty, row_center), None);
        }
        let [position, mut layer] = self.split_off_component(position, get_coordinate_count(ty));
        layer = match self.module[layer].kind {
            ExprKind::Construct(args) if matches!(self.module[args], [layer_index] if self.type_of(layer_index).is_integer()) => {
                self.module[args][0]
            }
            ExprKind::Literal(value, _) if value.as_f64().fract() == 0.0 => layer,
            _ if scalar == Scalar::Float => {
                self.build_builtin_call(Builtin::RoundEven, &[layer], Type::FLOAT, self.span_of(layer))
            }
            _ => layer,
        };
        (self.extend_to_2d(position, ty, row_center), Some(self.convert(layer, Type::INT)))
    }

    pub fn check_texture_operation(&mut self, request: TextureRequest, span: Span) -> ExprId {
        use Builtin::*;
        let TextureRequest { builtin, mut texture, mut sampler, position, extra_args: mut rest, offset } = request;
        let Some(ty) = self.get_texture_type(texture) else { return self.create_error_expr(span) };
        // Vulkan's `sampler2D(texture, sampler)`.
        if let ExprKind::Construct(pair) = self.module[texture].kind {
            (texture, sampler) = (self.module[pair][0], Some(self.module[pair][1]));
        }
        let uses_texel_coordinates = matches!(builtin, Fetch | Load | Store);
        let is_supported = match builtin {
            Store => ty.has_any_flag(Flags::STORAGE),
            Load => !has_mip_levels(ty),
            Fetch => has_mip_levels(ty) && ty.dimension != Dimension::Cube,
            Gather | GatherCompare | SampleCompare | SampleCompareLevel if ty.dimension == Dimension::Volume => false,
            _ => has_mip_levels(ty) && (sampler.is_some() || ty.has_any_flag(Flags::COMBINED)),
        };
        if !is_supported || (offset.is_some() && ty.dimension == Dimension::Cube) {
            return self.report_invalid_expr(
                DiagnosticCode::NoMatchingOverload,
                &[],
                span,
                format!("`{}` does not support this operation.", ty.name()),
            );
        }
        let (mut position, layer) =
            self.check_texture_position(ty, position, if uses_texel_coordinates { Scalar::Int } else { Scalar::Float });
        for arg in &mut rest {
            *arg = match builtin {
                Store => self.check_texture_argument(*arg, ty.texel_type(), "A texel"),
                Fetch | Load | Gather => self.check_texture_argument(*arg, Type::INT, "This argument"),
                SampleGrad => {
                    let delta = self.check_texture_argument(
                        *arg,
                        Type::scalar_or_vector(Scalar::Float, get_coordinate_count(ty)),
                        "A gradient",
                    );
                    self.extend_to_2d(delta, ty, Value::Float(0.0))
                }
                _ => self.check_texture_argument(*arg, Type::FLOAT, "This argument"),
            };
        }
        if builtin == Gather {
            let component = self.module.evaluate_integer(rest[0]).filter(|component| (0..4).contains(component));
            let Some(component) = component else {
                return self.report_invalid_expr(
                    DiagnosticCode::ConstantRequired,
                    &rest,
                    span,
                    "The component to gather must be a constant from 0 to 3.".into(),
                );
            };
            rest[0] = self.build_int_literal(component as i32, span);
        }
        if ty.has_any_flag(Flags::RECTANGLE) && !uses_texel_coordinates {
            position = self.normalize_texel_coordinates(position, texture, ty, span);
        }
        if let Some(offset) = offset {
            let offset = self.check_texture_argument(
                offset,
                Type::scalar_or_vector(Scalar::Int, get_coordinate_count(ty)),
                "An offset",
            );
            let offset = self.extend_to_2d(offset, ty, Value::Int(0));
            let in_range = |values: Constant| values.iter().all(|value| (-8..=7).contains(&value.as_i64()));
            let is_native = self.module.evaluate(offset).is_some_and(in_range);
            if !is_native && self.dialect.is_strict() {
                return self.report_invalid_expr(
                    DiagnosticCode::ConstantRequired,
                    &[offset],
                    self.span_of(offset),
                    "A texel offset must be a constant from -8 to 7.".into(),
                );
            }
            if is_native && !uses_texel_coordinates {
                rest.push(offset);
            } else {
                let delta = if uses_texel_coordinates {
                    offset
                } else {
                    self.normalize_texel_coordinates(offset, texture, ty, span)
                };
                position =
                    self.add_expr(ExprKind::Binary(BinaryOp::Add, position, delta), self.type_of(position), span);
            }
        }
        let sampler = sampler.filter(|_| !uses_texel_coordinates);
        let args: Exprs = [texture].into_iter().chain(sampler).chain([position]).chain(layer).chain(rest).collect();
        match builtin {
            Store => self.build_builtin_call(builtin, &args, Type::Void, span),
            SampleCompare | SampleCompareLevel => self.build_builtin_call(builtin, &args, Type::FLOAT, span),
            Gather | GatherCompare => self.build_builtin_call(builtin, &args, ty.texel_type(), span),
            _ => {
                let texel = self.build_builtin_call(builtin, &args, ty.texel_type(), span);
                self.select_components(texel, 0..ty.components)
            }
        }
    }

    /// Creates the request to load one texel. `level_or_sample` defaults to 0.
    pub fn create_texel_request(
        &mut self,
        texture: ExprId,
        ty: Texture,
        position: ExprId,
        level_or_sample: Option<ExprId>,
    ) -> TextureRequest {
        let builtin = if has_mip_levels(ty) { Builtin::Fetch } else { Builtin::Load };
        let level_or_sample = (!ty.has_any_flag(Flags::STORAGE))
            .then(|| level_or_sample.unwrap_or_else(|| self.build_int_literal(0, self.span_of(position))));
        TextureRequest {
            extra_args: level_or_sample.into_iter().collect(),
            ..TextureRequest::new(builtin, texture, position)
        }
    }

    /// Returns the storage texture load that `expr` is, or is a swizzle of.
    pub fn find_texel_load(&self, expr: ExprId) -> Option<ExprId> {
        match self.module[expr].kind {
            ExprKind::Swizzle(base, _) => self.find_texel_load(base),
            _ => self
                .module
                .decode_texture_operation(expr)
                .filter(|operation| operation.builtin == Builtin::Load && operation.ty.has_any_flag(Flags::STORAGE))
                .map(|_| expr),
        }
    }

    /// Pads `value` with zeros to a four-component texel.
    pub fn pad_texel(&mut self, value: ExprId, ty: Texture) -> ExprId {
        let value = self.expect_type(value, Type::scalar_or_vector(ty.scalar, ty.components), |_| "A texel".into());
        let span = self.span_of(value);
        let zeros = (ty.components..4).map(|_| self.module.build_zero(Type::Scalar(ty.scalar), span));
        let parts: Exprs = [value].into_iter().chain(zeros).collect();
        if ty.components == 4 { value } else { self.build_constructor(ty.texel_type(), &parts, span) }
    }

    /// Lowers HLSL's `image[position] = value` and `image[position].rg = value`.
    pub fn store_texel(&mut self, load: ExprId, target: ExprId, value: ExprId, span: Span) -> ExprId {
        let mut args = self.module.collect_operands(load);
        let Some(ty) = self.get_texture_type(args[0]) else { return self.create_error_expr(span) };
        let texel = match self.module[target].kind {
            ExprKind::Swizzle(_, swizzle) if !swizzle.components().iter().copied().eq(0..ty.components) => {
                let (var, old_texel) =
                    (self.create_temporary("texel", ty.texel_type()), self.module.duplicate_expr(load));
                let [texel_target, changed, read] = [(); 3].map(|()| self.module.build_var_ref(var, span));
                let changed = self.build_swizzle(changed, swizzle, span);
                let assignments = [(texel_target, old_texel), (changed, value)]
                    .map(|(to, from)| self.check_assignment(None, to, from, span.into()));
                let assignments = self.build_comma(assignments[0], assignments[1]);
                self.build_comma(assignments, read)
            }
            _ => self.pad_texel(value, ty),
        };
        args.push(texel);
        self.build_builtin_call(Builtin::Store, &args, Type::Void, span)
    }

    /// Checks an atomic operation. `lvalue` must be in a buffer, a shared variable or a storage texture.
    pub fn check_atomic(&mut self, builtin: Builtin, lvalue: ExprId, operands: &[ExprId], span: Span) -> ExprId {
        let ty = self.type_of(lvalue);
        let is_shared = |var: VarId| {
            matches!(self.module[var].storage, Storage::Shared | Storage::Resource(ResourceSpace::ReadWrite))
                || self.buffer_params.contains(&var)
        };
        let mut args = match self.find_texel_load(lvalue) {
            _ if ty != Type::INT && ty != Type::UINT => {
                return self.report_invalid_expr(
                    DiagnosticCode::InvalidArgument,
                    &[lvalue],
                    span,
                    "An atomic operation needs an `int` or a `uint`.".into(),
                );
            }
            Some(load) => self.module.collect_operands(load),
            None if self.module.find_root_variable(lvalue).is_some_and(is_shared) => Exprs::from([lvalue]),
            None => {
                return self.report_invalid_expr(
                    DiagnosticCode::InvalidArgument,
                    &[lvalue],
                    span,
                    "An atomic operation needs a shared variable or a writable buffer.".into(),
                );
            }
        };
        for &operand in operands {
            args.push(if self.type_of(operand).is_integer() {
                self.convert(operand, ty)
            } else {
                self.expect_type(operand, ty, |_| "This argument".into())
            });
        }
        self.build_builtin_call(builtin, &args, ty, span)
    }
}
