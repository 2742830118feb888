//! The textures of a graph's image, with the copies that emulate what a device lacks.

use std::cell::{Cell, OnceCell};

use wgpu::{CommandEncoder, TextureFormat, TextureFormatFeatureFlags, TextureUsages, TextureView};

use super::blit::Blitter;
use super::gpu::Gpu;
use super::scene::Scene;
use super::texture::{Texture, get_view_dimension};
use super::{Error, webgpu_enums};
use crate::graph::{self, DEFAULT_IMAGE_SIZE, ImageLifetime, ImageResource, ImageSize};
use crate::source::Dimension;

/// How this device stores an image.
#[derive(Clone)]
pub struct ImageLayout {
    pub resource: ImageResource,
    pub format: TextureFormat,
    /// The declared format, if `format` can represent more values and writes must be rounded.
    emulated_format: Option<TextureFormat>,
    /// `None` for the size of the screen.
    size: Option<[u32; 2]>,
    pub is_filterable: bool,
    pub is_renderable: bool,
    has_srgb_view: bool,
}

/// A copy of an image that a pass uses in its place.
#[derive(Clone, Copy, PartialEq)]
pub enum CopyKind {
    /// For a pass that both reads and writes the image.
    Exact,
    /// For filtering on a device that cannot filter 32-bit floats.
    HalfFloat,
    /// These two hold the same bytes in an sRGB format, on a device without sRGB views, such as WebGL2.
    SrgbSource,
    SrgbTarget,
}

impl ImageLayout {
    /// Selects the format for the image at `index`. The media of `scene` must be loaded.
    pub fn new(gpu: &Gpu, scene: &Scene, index: usize) -> Result<Self, Error> {
        use TextureFormat::*;
        let resource = &scene.graph.images[index];
        let size = match resource.size {
            ImageSize::Screen => None,
            ImageSize::Fixed(size) => Some(size),
            ImageSize::Media(media) => {
                let media = scene.media[media].borrow();
                let [width, height] = if media.is_static() { media.texture.size() } else { DEFAULT_IMAGE_SIZE };
                Some(if resource.dimension == Dimension::Cube { [width.min(height); 2] } else { [width, height] })
            }
        };
        let [width, height] = size.unwrap_or_default();
        gpu.check_size(resource.dimension, [width.max(resource.layer_count), height])
            .map_err(|error| Error(format!("The texture {}: {error}.", resource.name)))?;
        let declared = match resource.lifetime {
            ImageLifetime::Screen => gpu.screen_format,
            _ => webgpu_enums::parse_format(&resource.format)?,
        };

        // A double-buffered image keeps its precision. Its mipmaps are those of the half-float copy.
        let is_exact = resource.lifetime == ImageLifetime::DoubleBuffered;
        let mut targets = scene.graph.passes.iter().flat_map(|pass| pass.iter_targets());
        let mut required_flags = TextureFormatFeatureFlags::empty();
        required_flags.set(TextureFormatFeatureFlags::FILTERABLE, resource.level_count > 1 && !is_exact);
        required_flags
            .set(TextureFormatFeatureFlags::BLENDABLE, targets.any(|it| it.image == index && !it.blend.is_empty()));
        let supports = |format, usage, flags| {
            gpu.get_format_features(format)
                .is_some_and(|it| it.allowed_usages.contains(usage) && it.flags.contains(flags))
        };
        let fallbacks: &[_] = match declared {
            _ if resource.is_storage || is_exact => &[],
            R16Unorm | R32Float => &[R32Float, R16Float],
            Rg16Unorm | Rg32Float => &[Rg32Float, Rg16Float],
            Rgba16Unorm | Rgba32Float => &[Rgba32Float, Rgba16Float],
            Rg11b10Ufloat => &[Rgba16Float],
            _ => &[],
        };
        let mut candidates = [declared].into_iter().chain(fallbacks.iter().copied());
        let format = candidates.find(|&format| supports(format, TextureUsages::RENDER_ATTACHMENT, required_flags));
        let is_float = matches!(declared.sample_type(None, None), Some(wgpu::TextureSampleType::Float { .. }));
        if format.is_none() && resource.level_count > 1 && is_float {
            let ImageResource { name, format, .. } = resource;
            return Err(Error(format!("This device cannot generate mipmaps for {name}, whose format is {format}.")));
        }
        let format = format.unwrap_or(declared);
        let needs_rounding =
            format != declared && matches!(declared, R16Unorm | Rg16Unorm | Rgba16Unorm | Rg11b10Ufloat);
        Ok(Self {
            resource: resource.clone(),
            format,
            emulated_format: needs_rounding.then_some(declared),
            size,
            is_filterable: resource.sample_count == 1
                && supports(format, TextureUsages::empty(), TextureFormatFeatureFlags::FILTERABLE),
            is_renderable: supports(format, TextureUsages::RENDER_ATTACHMENT, TextureFormatFeatureFlags::empty()),
            has_srgb_view: resource.has_srgb_view && gpu.has_view_formats && format == Rgba8Unorm,
        })
    }

    /// The layout of the displayed image.
    pub fn for_screen(gpu: &Gpu) -> Self {
        Self {
            resource: ImageResource::new("rgba8unorm", ImageSize::Screen, ImageLifetime::Screen),
            format: gpu.screen_format,
            emulated_format: None,
            size: None,
            is_filterable: true,
            is_renderable: true,
            has_srgb_view: false,
        }
    }

    /// Returns the format in which a shader reads or renders it. Only 8-bit color formats have an sRGB variant.
    pub fn get_view_format(&self, is_srgb: bool) -> TextureFormat {
        if is_srgb { self.format.add_srgb_suffix() } else { self.format }
    }

    fn needs_srgb_copy(&self, is_srgb: bool) -> bool {
        self.get_view_format(is_srgb) != self.format && !self.has_srgb_view
    }

    /// Returns the copy that `view` must read, if the device cannot read the image itself in that way.
    pub fn find_required_copy(&self, view: &graph::TextureView) -> Option<CopyKind> {
        let is_float32 =
            matches!(self.format, TextureFormat::R32Float | TextureFormat::Rg32Float | TextureFormat::Rgba32Float);
        match self.needs_srgb_copy(view.is_srgb) {
            true => Some(CopyKind::SrgbSource),
            false => (view.needs_filtering && is_float32 && !self.is_filterable).then_some(CopyKind::HalfFloat),
        }
    }

    fn create_texture(&self, gpu: &Gpu, screen_size: [u32; 2], format: TextureFormat) -> Texture {
        let ImageResource { dimension, is_array, layer_count, level_count, sample_count, is_storage, .. } =
            self.resource;
        let [width, height] = self.size.unwrap_or(screen_size);
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: layer_count };
        let view_dimension = get_view_dimension(dimension, is_array);
        let mut usage = TextureUsages::TEXTURE_BINDING;
        usage.set(
            TextureUsages::COPY_SRC | TextureUsages::COPY_DST,
            !format.is_depth_stencil_format() && sample_count == 1,
        );
        usage.set(TextureUsages::RENDER_ATTACHMENT, self.is_renderable);
        usage.set(TextureUsages::STORAGE_BINDING, is_storage && format == self.format);
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size,
            mip_level_count: level_count.min(size.max_mips(view_dimension.compatible_texture_dimension())),
            sample_count,
            dimension: view_dimension.compatible_texture_dimension(),
            format,
            usage,
            view_formats: if self.has_srgb_view { &[TextureFormat::Rgba8UnormSrgb] } else { &[] },
            texture_binding_view_dimension: Some(view_dimension),
        };
        Texture::from_descriptor(gpu, dimension, &descriptor)
    }
}

pub struct Image {
    pub layout: ImageLayout,
    /// Two for a double-buffered image, and otherwise one.
    textures: Vec<Texture>,
    front_index: Cell<usize>,
    /// Whether the last frame swapped the textures.
    pub was_swapped: Cell<bool>,
    /// Indexed by `CopyKind`: the copy, and whether it is up to date.
    copies: [(OnceCell<Texture>, Cell<bool>); 4],
    /// The contents at the start of the last frame that was not live.
    backup: OnceCell<Texture>,
}

impl Image {
    pub fn new(gpu: &Gpu, layout: ImageLayout, screen_size: [u32; 2]) -> Self {
        let count = if layout.resource.lifetime == ImageLifetime::DoubleBuffered { 2 } else { 1 };
        let textures = (0..count).map(|_| layout.create_texture(gpu, screen_size, layout.format)).collect();
        let (front_index, was_swapped, copies, backup) = Default::default();
        Self { layout, textures, front_index, was_swapped, copies, backup }
    }

    /// The texture that passes read.
    pub fn front(&self) -> &Texture {
        &self.textures[self.front_index.get()]
    }

    /// The texture that passes write.
    fn back(&self) -> &Texture {
        &self.textures[self.textures.len() - 1 - self.front_index.get()]
    }

    pub fn is_double_buffered(&self) -> bool {
        self.textures.len() == 2
    }

    /// Exchanges the front and the back texture, if there are two, and invalidates the copies.
    pub fn swap(&self) {
        self.front_index.set(self.textures.len() - 1 - self.front_index.get());
        self.invalidate_copies();
    }

    pub fn invalidate_copies(&self) {
        self.copies.iter().for_each(|(_, is_valid)| is_valid.set(false));
    }

    /// Returns an image for `screen_size` with the same contents, unscaled and aligned at the first texel. Returns `None`
    /// if the size does not depend on the screen's.
    pub fn create_resized(&self, gpu: &Gpu, screen_size: [u32; 2]) -> Option<Self> {
        let resized = self.layout.size.is_none().then(|| Self::new(gpu, self.layout.clone(), screen_size))?;
        let [width, height] = [0, 1].map(|axis| screen_size[axis].min(self.front().size()[axis]));
        let overlap = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        let mut encoder = gpu.create_encoder();
        for (source, destination) in [(self.front(), resized.front()), (self.back(), resized.back())] {
            encoder.copy_texture_to_texture(source.raw.as_image_copy(), destination.raw.as_image_copy(), overlap);
        }
        gpu.queue.submit([encoder.finish()]);
        resized.was_swapped.set(self.was_swapped.get());
        Some(resized)
    }

    pub fn save_or_restore(&self, gpu: &Gpu, encoder: &mut CommandEncoder, should_restore: bool) {
        let backup =
            self.backup.get_or_init(|| self.layout.create_texture(gpu, self.front().size(), self.layout.format));
        let (source, destination) = if should_restore { (backup, self.front()) } else { (self.front(), backup) };
        source.copy_to(encoder, destination);
        self.invalidate_copies();
    }

    pub fn regenerate_mipmaps(&self, gpu: &Gpu, encoder: &mut CommandEncoder) {
        if self.layout.is_filterable && self.layout.is_renderable {
            self.front().begin_write();
            self.front().update_mipmaps(gpu, encoder);
        }
    }

    /// Returns the copy of `kind`, after updating it from the front texture.
    pub fn update_copy(&self, gpu: &Gpu, encoder: &mut CommandEncoder, blitter: &Blitter, kind: CopyKind) -> &Texture {
        use TextureFormat::{R16Float, Rg16Float, Rgba16Float};
        let (source, format, (copy, is_valid)) = (self.front(), self.layout.format, &self.copies[kind as usize]);
        let (format, conversion) = match kind {
            CopyKind::Exact => (format, None),
            // Values beyond half precision would become infinite, and spread when filtered.
            CopyKind::HalfFloat => (
                [R16Float, Rg16Float, Rgba16Float, Rgba16Float][usize::from(format.components()) - 1],
                Some("clamp(texel, vec4f(-65504.0), vec4f(65504.0))"),
            ),
            _ => (format.add_srgb_suffix(), Some("vec4f(decode_srgb(texel.rgb), texel.a)")),
        };
        let copy = copy.get_or_init(|| self.layout.create_texture(gpu, source.size(), format));
        if !is_valid.replace(true) {
            let level_count = if kind == CopyKind::SrgbSource { source.raw.mip_level_count() } else { 1 };
            match conversion {
                Some(expression) => blitter.convert(gpu, encoder, [source, copy], level_count, expression),
                None => source.copy_to(encoder, copy),
            }
        }
        copy
    }

    /// Returns the attachment with which a pass renders to `layer`. `end_write` must follow the pass.
    pub fn begin_draw(
        &self,
        gpu: &Gpu,
        encoder: &mut CommandEncoder,
        blitter: &Blitter,
        layer: u32,
        is_srgb: bool,
    ) -> TextureView {
        let texture = match self.layout.needs_srgb_copy(is_srgb) {
            true => self.update_copy(gpu, encoder, blitter, CopyKind::SrgbTarget),
            false => self.back(),
        };
        texture.begin_write().create_view(&wgpu::TextureViewDescriptor {
            format: Some(self.layout.get_view_format(is_srgb)),
            dimension: Some(wgpu::TextureViewDimension::D2),
            usage: Some(TextureUsages::RENDER_ATTACHMENT),
            mip_level_count: Some(1),
            base_array_layer: layer,
            array_layer_count: Some(1),
            ..Default::default()
        })
    }

    /// Makes what a pass has written visible to later passes.
    pub fn end_write(&self, gpu: &Gpu, encoder: &mut CommandEncoder, blitter: &Blitter, is_srgb: bool) {
        self.swap();
        self.was_swapped.set(self.is_double_buffered());
        let (source, expression) =
            match (self.copies[CopyKind::SrgbTarget as usize].0.get(), self.layout.emulated_format) {
                (Some(target), _) if is_srgb => (target, "vec4f(encode_srgb(texel.rgb), texel.a)"),
                (_, Some(format)) => (
                    self.update_copy(gpu, encoder, blitter, CopyKind::Exact),
                    match format {
                        TextureFormat::Rg11b10Ufloat => "vec4f(quantize_rg11b10(texel.rgb), 1.0)",
                        _ => "round(saturate(texel) * 65535.0) / 65535.0",
                    },
                ),
                _ => return,
            };
        blitter.convert(gpu, encoder, [source, self.front()], 1, expression);
        self.invalidate_copies();
    }
}
