//! Lowers texture types and the built-ins that read and write textures.

use naga::ir::{self, SampleLevel, StorageFormat};
use smallvec::SmallVec;

use super::ExprHandle;
use super::function::FunctionBuilder;
use super::globals::ExpressionBuilder;
use super::types::to_naga_scalar;
use crate::ir::*;
use crate::source::Span;

/// In the order of `TexelFormat`.
#[rustfmt::skip]
const STORAGE_FORMATS: [StorageFormat; 39] = {
    use StorageFormat::*;
    [
        Rgba32Float, Rgba16Float, Rg32Float, Rg16Float, R32Float, R16Float, Rg11b10Ufloat,
        Rgba8Unorm, Rgba16Unorm, Rgb10a2Unorm, Rg8Unorm, Rg16Unorm, R8Unorm, R16Unorm,
        Rgba8Snorm, Rgba16Snorm, Rg8Snorm, Rg16Snorm, R8Snorm, R16Snorm,
        Rgba32Sint, Rgba16Sint, Rgba8Sint, Rg32Sint, Rg16Sint, Rg8Sint, R32Sint, R16Sint, R8Sint,
        Rgba32Uint, Rgba16Uint, Rgba8Uint, Rgb10a2Uint, Rg32Uint, Rg16Uint, Rg8Uint, R32Uint, R16Uint, R8Uint,
    ]
};

pub fn to_image_type(texture: Texture) -> ir::TypeInner {
    use ir::ImageDimension::*;
    let multi = texture.has_any_flag(TextureFlags::MULTISAMPLED);
    let class = match texture.format {
        Some(format) => {
            let mut access = ir::StorageAccess::empty();
            access.set(ir::StorageAccess::STORE, texture.has_any_flag(TextureFlags::WRITTEN));
            access.set(ir::StorageAccess::LOAD, texture.has_any_flag(TextureFlags::READ) || access.is_empty());
            ir::ImageClass::Storage { format: STORAGE_FORMATS[format.index()], access }
        }
        None if texture.has_any_flag(TextureFlags::DEPTH) => ir::ImageClass::Depth { multi },
        None => ir::ImageClass::Sampled { kind: to_naga_scalar(texture.scalar).kind, multi },
    };
    let dim = [D2, Cube, D3][texture.dimension as usize];
    ir::TypeInner::Image { dim, arrayed: texture.has_any_flag(TextureFlags::ARRAY), class }
}

/// The lowered arguments of a `TextureOperation`.
struct TextureArguments {
    image: ExprHandle,
    sampler: Option<ExprHandle>,
    coordinate: Option<ExprHandle>,
    array_index: Option<ExprHandle>,
    rest: SmallVec<ExprHandle, 2>,
    offset: Option<ExprHandle>,
}

impl<'m> FunctionBuilder<'_, 'm> {
    fn lower_texture_arguments(&mut self, expr: ExprId) -> (TextureOperation<'m>, TextureArguments) {
        let operation = self.module.decode_texture_operation(expr).expect("the first argument is a texture");
        let arguments = TextureArguments {
            image: self.lower_rvalue(operation.texture),
            sampler: operation.sampler.map(|it| self.lower_rvalue(it)),
            coordinate: operation.position.map(|it| self.lower_rvalue(it)),
            array_index: operation.layer.map(|it| self.lower_rvalue(it)),
            rest: operation.extra_args.iter().map(|&it| self.lower_rvalue(it)).collect(),
            offset: operation.offset.map(|it| self.lower_texel_offset(it)),
        };
        (operation, arguments)
    }

    /// Lowers a texel offset with explicit components, since naga's GLSL writer panics on a splat here.
    fn lower_texel_offset(&mut self, expr: ExprId) -> ExprHandle {
        let Some(values) = self.module.evaluate(expr) else { return self.lower_rvalue(expr) };
        let Expr { ty, span, .. } = self.module[expr];
        let components = values.into_iter().map(|value| self.build_literal(value, span)).collect();
        self.build_composite(ty, components, span)
    }

    pub(super) fn lower_texture_store(&mut self, expr: ExprId) -> ir::Statement {
        let (_, TextureArguments { image, coordinate, array_index, rest, .. }) = self.lower_texture_arguments(expr);
        let coordinate = coordinate.expect("a store has a position");
        ir::Statement::ImageStore { image, coordinate, array_index, value: rest[0] }
    }

    pub(super) fn lower_texture_read(&mut self, expr: ExprId) -> ExprHandle {
        use Builtin::*;
        let (operation, TextureArguments { image, sampler, coordinate, array_index, rest, offset }) =
            self.lower_texture_arguments(expr);
        let (builtin, span, first) = (operation.builtin, self.module[expr].span, rest.first().copied());
        let Some(coordinate) = coordinate else {
            let query = match builtin {
                TextureLayers => ir::ImageQuery::NumLayers,
                TextureLevels => ir::ImageQuery::NumLevels,
                TextureSamples => ir::ImageQuery::NumSamples,
                _ => ir::ImageQuery::Size { level: first },
            };
            return match self.module[expr].ty.scalar() {
                Some(Scalar::Uint) => self.add_expression(ir::Expression::ImageQuery { image, query }, span),
                _ => self.build_signed_query(image, query, span),
            };
        };
        if builtin == Fetch {
            return self.build_guarded_fetch(operation.ty, [image, coordinate, rest[0]], array_index, span);
        }
        let Some(sampler) = sampler else {
            let load = ir::Expression::ImageLoad { image, coordinate, array_index, sample: first, level: None };
            return self.add_expression(load, span);
        };
        let level = match builtin {
            Sample | SampleCompare => SampleLevel::Auto,
            SampleLod => SampleLevel::Exact(rest[0]),
            SampleBias => SampleLevel::Bias(rest[0]),
            SampleGrad => SampleLevel::Gradient { x: rest[0], y: rest[1] },
            _ => SampleLevel::Zero,
        };
        let has_component = builtin == Gather && !operation.ty.has_any_flag(TextureFlags::DEPTH);
        let component =
            operation.extra_args.first().filter(|_| has_component).and_then(|&it| self.module.evaluate_integer(it));
        let gather = matches!(builtin, Gather | GatherCompare)
            .then(|| ir::SwizzleComponent::XYZW[component.unwrap_or(0) as usize % 4]);
        let depth_ref = first.filter(|_| matches!(builtin, SampleCompare | SampleCompareLevel | GatherCompare));
        let clamp_to_edge = false;
        #[rustfmt::skip]
        let sample = ir::Expression::ImageSample {
            image, sampler, gather, coordinate, array_index, offset, level, depth_ref, clamp_to_edge,
        };
        self.add_expression(sample, span)
    }

    /// Builds an image query and converts its result to signed integers.
    fn build_signed_query(&mut self, image: ExprHandle, query: ir::ImageQuery, span: Span) -> ExprHandle {
        let result = self.add_expression(ir::Expression::ImageQuery { image, query }, span);
        self.build_conversion(result, Scalar::Int, span)
    }

    /// Builds a fetch that returns zero out of bounds, as in WebGL2. No target guarantees that, or a safe access.
    fn build_guarded_fetch(
        &mut self,
        ty: Texture,
        [image, texel, level]: [ExprHandle; 3],
        layer: Option<ExprHandle>,
        span: Span,
    ) -> ExprHandle {
        let level = Some(self.clamp_mip_level(image, level, span));
        let is_below = |this: &mut Self, index: ExprHandle, query| {
            let (index, count) = (
                this.build_conversion(index, Scalar::Uint, span),
                this.add_expression(ir::Expression::ImageQuery { image, query }, span),
            );
            this.build_binary(BinaryOp::Lt, index, count, span)
        };
        let argument = is_below(self, texel, ir::ImageQuery::Size { level });
        let mut condition =
            self.add_expression(ir::Expression::Relational { fun: ir::RelationalFunction::All, argument }, span);
        if let Some(layer) = layer {
            let is_layer_in_bounds = is_below(self, layer, ir::ImageQuery::NumLayers);
            condition = self.build_binary(BinaryOp::And, condition, is_layer_in_bounds, span);
        }
        let result_type = if ty.has_any_flag(TextureFlags::DEPTH) { Type::FLOAT } else { ty.texel_type() };
        let result = self.add_local(None, result_type, None, span);
        let accept = self.build_block(|this| {
            let load = ir::Expression::ImageLoad { image, coordinate: texel, array_index: layer, sample: None, level };
            let value = this.add_expression(load, span);
            this.build_store(result, value, span);
        });
        let reject = self.build_block(|this| {
            let zero = this.build_constant(result_type, &[Value::zero(ty.scalar); 4], span);
            this.build_store(result, zero, span);
        });
        self.push_statement(ir::Statement::If { condition, accept, reject }, span);
        self.build_load(result, span)
    }

    /// Clamps `level` to the mip levels of `image`, so that a fetch from a missing level reads the nearest one.
    fn clamp_mip_level(&mut self, image: ExprHandle, level: ExprHandle, span: Span) -> ExprHandle {
        if self.function.expressions[level] == ir::Expression::Literal(ir::Literal::I32(0)) {
            return level;
        }
        let level_count = self.build_signed_query(image, ir::ImageQuery::NumLevels, span);
        let [zero, one] = [0, 1].map(|number| self.build_literal(Value::Int(number), span));
        let last_level = self.build_binary(BinaryOp::Sub, level_count, one, span);
        self.build_math_call(ir::MathFunction::Clamp, &[level, zero, last_level], span)
    }
}

#[cfg(test)]
#[test]
fn storage_formats_match_texel_format_order() {
    for (index, format) in STORAGE_FORMATS.iter().enumerate() {
        assert_eq!(TexelFormat::from_name(&format!("{format:?}").to_lowercase()).map(TexelFormat::index), Some(index));
    }
}
