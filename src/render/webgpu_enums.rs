//! Parses the WebGPU enum strings in a render graph to wgpu values.

use std::fmt::Debug;

use wgpu::TextureFormat;

use super::Error;
use crate::graph::{Blend, SamplerSettings, Stencil};

/// Finds the variant called `name`. wgpu's names equal WebGPU's except for case and hyphens.
fn parse_variant<T: Copy + Debug>(name: &str, variants: &[T]) -> Result<T, Error> {
    let matched = variants.iter().find(|variant| format!("{variant:?}").eq_ignore_ascii_case(&name.replace('-', "")));
    matched.copied().ok_or_else(|| Error(format!("The renderer does not support `{name}`.")))
}

#[rustfmt::skip]
pub fn parse_format(name: &str) -> Result<TextureFormat, Error> {
    use TextureFormat::*;
    parse_variant(name, &[
        R8Unorm, R8Snorm, R8Uint, R8Sint, R16Unorm, R16Snorm, R16Uint, R16Sint, R16Float, R32Uint, R32Sint, R32Float,
        Rg8Unorm, Rg8Snorm, Rg8Uint, Rg8Sint, Rg16Unorm, Rg16Snorm, Rg16Uint, Rg16Sint, Rg16Float, Rg32Uint, Rg32Sint,
        Rg32Float, Rgba8Unorm, Rgba8Snorm, Rgba8Uint, Rgba8Sint, Rgba16Unorm, Rgba16Snorm, Rgba16Uint, Rgba16Sint,
        Rgba16Float, Rgba32Uint, Rgba32Sint, Rgba32Float, Rgb10a2Uint, Rgb10a2Unorm, Rg11b10Ufloat,
        Depth24Plus, Depth24PlusStencil8, Depth32Float,
    ])
}

pub fn parse_topology(name: &str) -> Result<wgpu::PrimitiveTopology, Error> {
    use wgpu::PrimitiveTopology::*;
    parse_variant(name, &[PointList, LineList, LineStrip, TriangleList, TriangleStrip])
}

pub fn parse_blend(blend: &Blend) -> Result<wgpu::BlendComponent, Error> {
    use wgpu::BlendFactor::*;
    use wgpu::BlendOperation::*;
    let operation = parse_variant(&blend.operation, &[Add, Subtract, ReverseSubtract, Min, Max])?;
    let factors =
        [Zero, One, Src, OneMinusSrc, SrcAlpha, OneMinusSrcAlpha, Dst, OneMinusDst, DstAlpha, OneMinusDstAlpha];
    // Direct3D ignores the factors of `Min` and `Max`, and WebGPU requires them to be `One`.
    let parse_factor = |name| if matches!(operation, Min | Max) { Ok(One) } else { parse_variant(name, &factors) };
    Ok(wgpu::BlendComponent {
        src_factor: parse_factor(&blend.src_factor)?,
        dst_factor: parse_factor(&blend.dst_factor)?,
        operation,
    })
}

pub fn parse_stencil(stencil: &Stencil) -> Result<wgpu::StencilState, Error> {
    use wgpu::CompareFunction::*;
    use wgpu::StencilOperation::*;
    let operations = [Keep, Zero, Replace, Invert, IncrementClamp, DecrementClamp, IncrementWrap, DecrementWrap];
    let face = wgpu::StencilFaceState {
        compare: parse_variant(
            &stencil.compare,
            &[Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always],
        )?,
        fail_op: parse_variant(&stencil.fail_op, &operations)?,
        depth_fail_op: Keep,
        pass_op: parse_variant(&stencil.pass_op, &operations)?,
    };
    Ok(wgpu::StencilState { front: face, back: face, read_mask: stencil.read_mask, write_mask: stencil.write_mask })
}

pub fn parse_sampler(settings: &SamplerSettings) -> wgpu::SamplerDescriptor<'static> {
    use wgpu::AddressMode::*;
    let [address_mode_u, address_mode_v, address_mode_w] = settings
        .address_modes
        .each_ref()
        .map(|name| parse_variant(name, &[Repeat, MirrorRepeat]).unwrap_or(ClampToEdge));
    let parse_filter = |name: &str| parse_variant(name, &[wgpu::FilterMode::Linear]).unwrap_or_default();
    let lod_min_clamp = settings.lod_min_clamp.clamp(0.0, 32.0);
    wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        address_mode_w,
        mag_filter: parse_filter(&settings.mag_filter),
        min_filter: parse_filter(&settings.min_filter),
        mipmap_filter: parse_variant(&settings.mipmap_filter, &[wgpu::MipmapFilterMode::Linear]).unwrap_or_default(),
        lod_min_clamp,
        lod_max_clamp: settings.lod_max_clamp.min(32.0).max(lod_min_clamp),
        anisotropy_clamp: settings.max_anisotropy.max(1),
        ..Default::default()
    }
}
