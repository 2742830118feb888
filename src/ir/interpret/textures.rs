//! Executes texture operations. Filtering is isotropic, and does not cross the edges of a cube face.

use half::f16;

use super::image::{MipLevel, Texel, project_onto_face, select_cube_face};
use super::*;

/// The values of the arguments of a `TextureOperation`.
struct TextureArguments<'v> {
    image: usize,
    sampler: Sampler,
    position: &'v [Value],
    layer: i64,
    extra: &'v [Constant],
    offset: [i64; 3],
}

fn pad_to_three<T: Default>(values: &[Value], convert: fn(Value) -> T) -> [T; 3] {
    [0, 1, 2].map(|axis| values.get(axis).copied().map_or_default(convert))
}

impl TextureArguments<'_> {
    fn get_extra_integer(&self) -> i64 {
        self.extra.first().filter(|value| value.len() == 1).map_or(0, |value| value[0].as_i64())
    }

    /// Returns the coordinates of the texel that an operation without a sampler accesses.
    fn get_texel_coordinates(&self, texture: Texture, image: &Image) -> [i64; 3] {
        let [x, y, z] = pad_to_three(self.position, Value::as_i64);
        let sample = if texture.has_any_flag(TextureFlags::MULTISAMPLED) { self.get_extra_integer() } else { 0 };
        [x, y, z + self.layer * i64::from(image.sample_count) + sample]
    }
}

impl Executor<'_, '_> {
    fn decode_arguments<'v>(
        &self,
        operation: &TextureOperation,
        args: &'v [Constant],
    ) -> Result<TextureArguments<'v>, Trap> {
        let trap = Trap::UnboundHandle(self.module[operation.texture].span);
        let mut rest = args;
        let mut take = |expr: Option<ExprId>| expr.and_then(|_| rest.split_off_first()).map_or(&[][..], |it| &it[..]);
        let [image, sampler, position, layer] =
            [Some(operation.texture), operation.sampler, operation.position, operation.layer].map(&mut take);
        let get_handle = |value: &[Value]| value.first().map(|handle| handle.as_i64() as usize);
        let image = get_handle(image).filter(|&index| index < self.resources.images.len()).ok_or(trap)?;
        let sampler = if operation.sampler.is_some() { get_handle(sampler) } else { Some(image) };
        let sampler = match operation.builtin.uses_sampler() {
            true => *sampler.and_then(|index| self.resources.samplers.get(index)).ok_or(trap)?,
            false => Sampler::default(),
        };
        let offset =
            operation.offset.and_then(|_| rest.split_off_last()).map_or_default(|it| pad_to_three(it, Value::as_i64));
        Ok(TextureArguments {
            image,
            sampler,
            position,
            layer: pad_to_three(layer, Value::as_i64)[0],
            extra: rest,
            offset,
        })
    }

    /// Replaces a texel of a storage texture with the result of `update`, and returns its previous value.
    pub(super) fn update_texel(
        &mut self,
        call: ExprId,
        operation: &TextureOperation,
        args: &[Constant],
        update: impl FnOnce(Texel) -> Texel,
    ) -> Result<Texel, Trap> {
        let args = self.decode_arguments(operation, args)?;
        let image = &mut self.resources.images[args.image];
        let Some(index) = image.levels[0].get_texel_index(args.get_texel_coordinates(operation.ty, image)) else {
            self.hazards.insert((Hazard::IndexOutOfBounds, self.module[call].span));
            return Ok([Value::zero(operation.ty.scalar); 4]);
        };
        let old = image.levels[0].texels[index];
        if !self.invocation.is_discarded && operation.builtin != Builtin::Load {
            image.levels[0].texels[index] = quantize_texel(update(old), operation.ty.format);
        }
        Ok(old)
    }

    pub(super) fn execute_texture_operation(
        &mut self,
        call: ExprId,
        operation: &TextureOperation,
        values: &[Constant],
    ) -> Result<Constant, Trap> {
        use Builtin::*;
        let (args, texture, ty) = (self.decode_arguments(operation, values)?, operation.ty, self.module[call].ty);
        let image = &self.resources.images[args.image];
        let level = &image.levels[args.get_extra_integer().clamp(0, image.levels.len() as i64 - 1) as usize];
        let slices_per_layer = if texture.dimension == Dimension::Cube { 6 } else { image.sample_count };
        let result = match operation.builtin {
            TextureSize => [0, 1, 2, 2].map(|axis| Value::Uint(level.size[axis])),
            TextureLayers => [Value::Uint(level.size[2] / slices_per_layer); 4],
            TextureLevels => [Value::Uint(image.levels.len() as u32); 4],
            TextureSamples => [Value::Uint(image.sample_count); 4],
            // Direct3D reads zero from a missing level, and the other languages read the nearest one.
            Fetch => {
                let is_missing = !(0..image.levels.len() as i64).contains(&args.get_extra_integer());
                let index = level.get_texel_index(args.get_texel_coordinates(texture, image));
                let index = index.filter(|_| !is_missing || self.module.semantics != Semantics::Direct3d);
                index.map_or([Value::Int(0); 4], |index| level.texels[index])
            }
            Load => self.update_texel(call, operation, values, |texel| texel)?,
            Store => self.update_texel(call, operation, values, |_| [0, 1, 2, 3].map(|index| args.extra[0][index]))?,
            builtin => {
                let gradients = if builtin == SampleGrad { args.extra } else { &self.invocation.gradients };
                TextureLookup::new(builtin, texture, image, &args).sample(gradients)
            }
        };
        Ok(ty
            .scalar()
            .map_or_default(|scalar| result[..ty.width().into()].iter().map(|it| it.convert(scalar)).collect()))
    }
}

/// A read through a sampler.
struct TextureLookup<'l> {
    builtin: Builtin,
    image: &'l Image,
    args: &'l TextureArguments<'l>,
    face: Option<usize>,
    /// The z coordinate of the layer and face. `None` in a volume.
    slice: Option<i64>,
}

impl<'l> TextureLookup<'l> {
    fn new(builtin: Builtin, texture: Texture, image: &'l Image, args: &'l TextureArguments) -> Self {
        let face = (texture.dimension == Dimension::Cube)
            .then(|| select_cube_face(pad_to_three(args.position, Value::as_f32)));
        let face_count = if face.is_some() { 6 } else { 1 };
        let layer = args.layer.min(i64::from(image.levels[0].size[2]) / face_count - 1).max(0);
        let slice = (texture.dimension != Dimension::Volume).then_some(layer * face_count + face.unwrap_or(0) as i64);
        Self { builtin, image, args, face, slice }
    }

    /// Returns the position, displaced by `displacement`, in texels of `level`.
    fn to_texel_space(&self, level: &MipLevel, displacement: &[Value]) -> [f32; 3] {
        let [position, displacement] = [self.args.position, displacement].map(|it| pad_to_three(it, Value::as_f32));
        let position = [0, 1, 2].map(|axis| position[axis] + displacement[axis]);
        let position = self.face.map_or(position, |face| project_onto_face(face, position));
        [0, 1, 2].map(|axis| position[axis] * level.size[axis] as f32)
    }

    fn compute_level_of_detail(&self, gradients: &[Constant]) -> f32 {
        let (base, parameter) = (&self.image.levels[0], self.args.extra.first().map_or(0.0, |it| it[0].as_f32()));
        let measure = |gradient: &Constant| {
            let (start, end) = (self.to_texel_space(base, &[]), self.to_texel_space(base, gradient));
            (0..3).map(|axis| (end[axis] - start[axis]).powi(2)).sum::<f32>().sqrt()
        };
        let implicit_level = || libm::log2f(gradients.iter().map(measure).fold(0.0, f32::max));
        match self.builtin {
            Builtin::SampleLod => parameter,
            Builtin::SampleBias => implicit_level() + parameter,
            Builtin::Sample | Builtin::SampleGrad | Builtin::SampleCompare => implicit_level(),
            _ => 0.0,
        }
    }

    /// Reads a texel after offsetting and wrapping `coordinates`. A comparison replaces it with 0 or 1.
    fn read_texel(&self, level: &MipLevel, coordinates: [i64; 3]) -> Texel {
        let TextureArguments { sampler, offset, extra, .. } = self.args;
        let modes = if self.face.is_some() { Default::default() } else { sampler.address_modes };
        let [x, y, z] =
            [0, 1, 2].map(|axis| modes[axis].wrap_coordinate(coordinates[axis] + offset[axis], level.size[axis]));
        let texel = level
            .get_texel_index([x, y, self.slice.unwrap_or(z)])
            .map_or([Value::Int(0); 4], |index| level.texels[index]);
        match self.builtin {
            Builtin::SampleCompare | Builtin::SampleCompareLevel | Builtin::GatherCompare => {
                [fold_binary(sampler.comparison.unwrap_or(BinaryOp::Le), extra[0][0], texel[0]); 4]
            }
            _ => texel,
        }
    }

    /// Returns the neighboring texel coordinates and their weights on each axis.
    fn compute_footprint(&self, level: &MipLevel, filter: Filter) -> [[(i64, f32); 2]; 3] {
        let [x, y, z] = self.to_texel_space(level, &[]).map(|coordinate| filter.compute_weights(coordinate - 0.5));
        [x, y, if self.slice.is_some() { [(0, 1.0), (0, 0.0)] } else { z }]
    }

    fn sample(&self, gradients: &[Constant]) -> Texel {
        let (sampler, levels) = (self.args.sampler, &self.image.levels);
        if matches!(self.builtin, Builtin::Gather | Builtin::GatherCompare) {
            let [x, y, _] = self.compute_footprint(&levels[0], Filter::Linear);
            let component = self.args.get_extra_integer().clamp(0, 3) as usize;
            return [(0, 1), (1, 1), (1, 0), (0, 0)]
                .map(|(i, j)| self.read_texel(&levels[0], [x[i].0, y[j].0, 0])[component]);
        }
        let level_of_detail = self.compute_level_of_detail(gradients);
        let filter = if level_of_detail > 0.0 { sampler.min_filter } else { sampler.mag_filter };
        let last_level = sampler.mipmap_filter.map_or(0.0, |_| (levels.len() - 1) as f32);
        let mip_weights =
            sampler.mipmap_filter.unwrap_or_default().compute_weights(level_of_detail.clamp(0.0, last_level));
        let mut sum = [0.0; 4];
        for (level, mip_weight) in mip_weights.into_iter().filter(|&(_, weight)| weight > 0.0) {
            let level = &levels[level as usize];
            let footprint = self.compute_footprint(level, filter);
            for corner in 0..8 {
                let taps = [0, 1, 2].map(|axis| footprint[axis][corner >> axis & 1]);
                let weight = taps.iter().fold(mip_weight, |product, tap| product * tap.1);
                if weight > 0.0 {
                    let texel = self.read_texel(level, taps.map(|tap| tap.0));
                    sum.iter_mut().zip(texel).for_each(|(sum, value)| *sum += f64::from(weight) * value.as_f64());
                }
            }
        }
        sum.map(Value::Double)
    }
}

/// Rounds `texel` to the precision of `format`, and resets the components that it lacks. The packed formats, whose
/// components differ in size, keep 16 bits.
fn quantize_texel(texel: Texel, format: Option<TexelFormat>) -> Texel {
    let Some(format) = format else { return texel };
    let name = format.name();
    let bits = [32, 8].into_iter().find(|bits: &i32| name.contains(&bits.to_string())).unwrap_or(16);
    let (unsigned_max, signed_max) = (2f64.powi(bits) - 1.0, 2f64.powi(bits - 1) - 1.0);
    std::array::from_fn(|index| {
        let value = texel[index].as_f64();
        let stored = match name {
            _ if index >= format.component_count().into() => f64::from(index == 3),
            _ if bits == 32 => return texel[index],
            _ if name.ends_with("unorm") => (value.clamp(0.0, 1.0) * unsigned_max).round() / unsigned_max,
            _ if name.ends_with("snorm") => (value.clamp(-1.0, 1.0) * signed_max).round() / signed_max,
            _ if name.ends_with("uint") => value.min(unsigned_max),
            _ if name.ends_with("sint") => value.clamp(-signed_max - 1.0, signed_max),
            _ => f16::from_f64(value).to_f64(),
        };
        Value::Double(stored).convert(format.scalar())
    })
}
