//! Draws with generated shaders: initializing or converting a texture of any type, and displaying a texture or buffer.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use wgpu::{BindingResource, TextureFormat, TextureSampleType};

use super::gpu::{Attachment, Gpu};
use super::scene::Scene;
use super::texture::Texture;
use crate::graph::{BoundResource, InitialContents, Member, SamplerSettings};
use crate::project::{Filter, Wrap};
use crate::source::Dimension;

/// Caches a pipeline for each shader source and format.
#[derive(Default)]
pub struct Blitter(RefCell<FxHashMap<(String, TextureFormat), wgpu::RenderPipeline>>);

/// Returns the WGSL scalar type of `format`, and the value in that type that represents 1.0.
fn get_texel_type(format: TextureFormat) -> (&'static str, f32) {
    match format.sample_type(None, None) {
        Some(TextureSampleType::Uint) => ("u32", 255.0),
        Some(TextureSampleType::Sint) => ("i32", 255.0),
        _ => ("f32", 1.0),
    }
}

impl Blitter {
    /// Draws to mip `level` of `target`. The WGSL in `body` sets `color` from `uv`, `aspect`, `layer` and `sample`.
    fn draw(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        (declarations, body): (&str, &str),
        resources: &[(u32, BindingResource<'_>)],
        target: &Texture,
        level: u32,
    ) {
        let (format, sample_count, [width, height]) = (target.raw.format(), target.raw.sample_count(), target.size());
        let (scalar, scale) = get_texel_type(format);
        let (output, result) = match () {
            () if format.is_depth_stencil_format() => ("@builtin(frag_depth) f32".into(), "color.r".into()),
            () if scale == 1.0 => ("@location(0) vec4f".into(), "color".into()),
            () => (format!("@location(0) vec4<{scalar}>"), format!("vec4<{scalar}>(round({scale} * color))")),
        };
        let sample = if sample_count > 1 { ", @builtin(sample_index) sample: u32" } else { "" };
        let text = format!(
            "{declarations}\nconst sample = 0u;\n@fragment fn main(@location(0) coordinates: vec3f{sample}) -> {output} {{\n\
             let aspect = {width}.0 / {height}.0; let layer = u32(coordinates.z + 0.5); var uv = coordinates.xy; var color: vec4f;\n\
             {body}\nreturn {result};\n}}"
        );
        let mut pipelines = self.0.borrow_mut();
        let pipeline = pipelines.entry((text, format)).or_insert_with_key(|(text, _)| {
            gpu.create_fullscreen_pipeline(
                &gpu.create_module(&[include_str!("blit.wgsl"), text].concat()),
                "main",
                format,
                sample_count,
            )
        });
        for layer in 0..target.raw.size().mip_level_size(level, target.raw.dimension()).depth_or_array_layers {
            let attachment = Attachment::new(target.begin_write(), level, layer);
            gpu.draw_fullscreen(encoder, pipeline, resources, &attachment);
        }
    }

    /// Fills `target`. Each layer and each sample is an eighth darker than the previous one, to distinguish them.
    pub fn fill(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        initial_contents: InitialContents,
        target: &Texture,
    ) {
        const SOURCE: &str =
            "@group(0) @binding(0) var source: texture_2d<f32>; @group(0) @binding(1) var source_sampler: sampler;";
        if let InitialContents::Media { index, filter: Filter::Mipmap, .. } = initial_contents {
            scene.media[index].borrow().texture.update_mipmaps(gpu, encoder);
        }
        let mut draw_color = |declarations, color: &str, resources: &[_]| {
            let body =
                format!("{color};\ncolor = vec4f(color.rgb * (1.0 - f32((layer + sample) % 8) / 8.0), color.a);");
            self.draw(gpu, encoder, (declarations, &body), resources, target, 0);
        };
        match initial_contents {
            InitialContents::Zero => {}
            InitialContents::FlatNormal => draw_color("", "color = vec4f(0.5, 0.5, 1.0, 1.0)", &[]),
            InitialContents::IdentityLut => {
                let ([width, height], lut_size) = (target.size(), target.size()[0].isqrt().max(2));
                let texel = format!("let index = vec2u(uv * vec2f({width}, {height}));");
                draw_color(
                    "",
                    &format!(
                        "{texel} color = vec4f(vec3f(vec3u(index % {lut_size}, index.x / {lut_size})) / {}, 1.0)",
                        lut_size - 1
                    ),
                    &[],
                );
            }
            InitialContents::TestDepth => {
                draw_color("", "color = vec4f(encode_reshade_depth(trace_test_scene(uv, aspect).a))", &[])
            }
            InitialContents::TestImage { is_bottom_first } => {
                let flip = if is_bottom_first { "uv.y = 1.0 - uv.y; " } else { "" };
                draw_color("", &format!("{flip}color = vec4f(trace_test_scene(uv, aspect).rgb, 1.0)"), &[]);
            }
            InitialContents::Media { index, filter, is_cropped } => {
                let coordinates = if is_cropped { "crop_uv(uv, aspect, textureDimensions(source))" } else { "uv" };
                let settings = SamplerSettings::from_channel(filter, Wrap::Clamp);
                let (media, sampler) =
                    (scene.media[index].borrow(), gpu.get_sampler(&settings, wgpu::SamplerBindingType::Filtering));
                let resources =
                    [(0, BindingResource::TextureView(&media.texture.view)), (1, BindingResource::Sampler(&sampler))];
                draw_color(
                    SOURCE,
                    &format!("color = textureSample(source, source_sampler, {coordinates})"),
                    &resources,
                );
            }
        }
    }

    /// Writes `expression`, which is WGSL in terms of the source's `texel`, to the first `level_count` mip levels.
    pub fn convert(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        [source, target]: [&Texture; 2],
        level_count: u32,
        expression: &str,
    ) {
        let (shape, coordinates) = match source.dimension {
            Dimension::Volume => ("3d", "vec3u(vec2u(uv * vec2f(size.xy)), layer)"),
            _ => ("2d", "vec2u(uv * vec2f(size))"),
        };
        let declarations = format!("@group(0) @binding(0) var source: texture_{shape}<f32>;");
        let body = format!(
            "let size = textureDimensions(source); let texel = textureLoad(source, {coordinates}, 0);\ncolor = {expression};"
        );
        for level in 0..level_count {
            let view = Attachment::new(&source.raw, level, 0).view;
            self.draw(gpu, encoder, (&declarations, &body), &[(0, BindingResource::TextureView(&view))], target, level);
        }
    }

    /// Stretches the first layer, or a volume's middle slice, over `target`. A one-component format is source as gray.
    pub fn show_texture(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        source: &Texture,
        is_bottom_first: bool,
        target: &Texture,
    ) {
        let (scalar, scale) = get_texel_type(source.raw.format());
        let (shape, coordinates) = match source.dimension {
            Dimension::Volume => ("3d", "vec3u(vec2u(uv * vec2f(size.xy)), size.z / 2)"),
            _ => ("2d", "vec2u(uv * vec2f(size))"),
        };
        let swizzle = if source.raw.format().components() == 1 { "rrr" } else { "rgb" };
        let flip = if is_bottom_first { "uv.y = 1.0 - uv.y;" } else { "" };
        let declarations = format!("@group(0) @binding(0) var source: texture_{shape}<{scalar}>;");
        let body = format!(
            "{flip} let size = textureDimensions(source);\ncolor = vec4f(vec3f(textureLoad(source, {coordinates}, 0).{swizzle}) / {scale}, 1.0);"
        );
        let view = Attachment::new(&source.raw, 0, 0).view;
        self.draw(gpu, encoder, (&declarations, &body), &[(0, BindingResource::TextureView(&view))], target, 0);
    }

    /// Draws one cell for each element of the first array, in rows from the top. With one element per pixel, the result
    /// is an image.
    pub fn show_buffer(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        declared: &BoundResource,
        buffer: &wgpu::Buffer,
        target: &Texture,
    ) {
        let is_array = |member: &&Member| !member.arrays.is_empty();
        let Some(member) = declared.members.iter().find(is_array).or(declared.members.first()) else { return };
        let (count, stride) = match member.arrays.first() {
            Some(array) if member.is_runtime_sized() => {
                ((buffer.size() as u32 - declared.size) / array.stride, array.stride)
            }
            Some(array) => (array.length, array.stride),
            None => (1, 0),
        };
        let [width, height] = target.size();
        let column_count = (f64::from(count) * f64::from(width) / f64::from(height)).sqrt().round().max(1.0) as u32;
        let row_count = count.div_ceil(column_count);
        let format_component = |component: u32| match member.components {
            2 if component == 2 => "0.0".into(),
            components => {
                let word = format!("source[offset + {}]", component.min(components - 1) * member.component_stride / 4);
                if member.scalar == "float" {
                    format!("bitcast<f32>({word})")
                } else {
                    format!("f32(i32({word})) / 255.0")
                }
            }
        };
        let body = format!(
            "let cell = vec2u(uv * vec2f({column_count}, {row_count})); let index = cell.y * {column_count} + cell.x;\n\
             let offset = ({} + index * {stride}) / 4;\nif index < {count} {{ color = vec4f({}, 1.0); }}",
            member.offset,
            [0, 1, 2].map(format_component).join(", "),
        );
        let declarations = "@group(0) @binding(0) var<storage> source: array<u32>;";
        self.draw(gpu, encoder, (declarations, &body), &[(0, buffer.as_entire_binding())], target, 0);
    }
}
