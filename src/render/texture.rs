//! A texture with lazily generated mipmaps, and its uploads, copies and readbacks.

use std::cell::Cell;

use wgpu::{BindingResource, TextureFormat, TextureUsages, TextureViewDimension};

use super::Error;
use super::gpu::{Attachment, Gpu};
use crate::graph::SamplerSettings;
use crate::project::media::Pixels;
use crate::project::{Filter, Wrap};
use crate::source::Dimension;

pub struct Texture {
    pub raw: wgpu::Texture,
    pub view: wgpu::TextureView,
    pub dimension: Dimension,
    has_valid_mipmaps: Cell<bool>,
}

pub fn get_view_dimension(dimension: Dimension, is_array: bool) -> TextureViewDimension {
    match dimension {
        Dimension::Flat if is_array => TextureViewDimension::D2Array,
        Dimension::Cube if is_array => TextureViewDimension::CubeArray,
        Dimension::Flat => TextureViewDimension::D2,
        Dimension::Cube => TextureViewDimension::Cube,
        Dimension::Volume => TextureViewDimension::D3,
    }
}

/// Returns the size of the cubemap faces in an image, and their top left corners. A row or column of six squares
/// provides one face each; for any other image, every face is its central square.
pub fn locate_cube_faces([width, height]: [u32; 2]) -> (u32, [[u32; 2]; 6]) {
    let face_size = width.min(height);
    let get_offset =
        |length: u32, face: u32| if length == 6 * face_size { face * face_size } else { (length - face_size) / 2 };
    (face_size, [0, 1, 2, 3, 4, 5].map(|face| [get_offset(width, face), get_offset(height, face)]))
}

impl Texture {
    /// Creates a zeroed texture with a full mip chain.
    pub fn new(gpu: &Gpu, dimension: Dimension, [width, height, layers]: [u32; 3], format: TextureFormat) -> Self {
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: layers };
        let texture_dimension = get_view_dimension(dimension, false).compatible_texture_dimension();
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size,
            mip_level_count: size.max_mips(texture_dimension),
            sample_count: 1,
            dimension: texture_dimension,
            format,
            usage: TextureUsages::TEXTURE_BINDING
                | TextureUsages::RENDER_ATTACHMENT
                | TextureUsages::COPY_SRC
                | TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: Some(get_view_dimension(dimension, false)),
        };
        Self::from_descriptor(gpu, dimension, &descriptor)
    }

    pub fn from_descriptor(gpu: &Gpu, dimension: Dimension, descriptor: &wgpu::TextureDescriptor) -> Self {
        let raw = gpu.device.create_texture(descriptor);
        let view = raw.create_view(&wgpu::TextureViewDescriptor {
            dimension: descriptor.texture_binding_view_dimension,
            ..Default::default()
        });
        Self { raw, view, dimension, has_valid_mipmaps: Cell::new(false) }
    }

    pub fn new_2d(gpu: &Gpu, [width, height]: [u32; 2], format: TextureFormat) -> Self {
        Self::new(gpu, Dimension::Flat, [width, height, 1], format)
    }

    pub fn from_pixels(gpu: &Gpu, dimension: Dimension, pixels: &Pixels) -> Self {
        let format = if pixels.components == 1 { TextureFormat::R8Unorm } else { TextureFormat::Rgba8Unorm };
        let texture = Self::new(gpu, dimension, [pixels.width, pixels.height, pixels.layers], format);
        texture.write(gpu, &pixels.data);
        texture
    }

    /// Creates a texture that reads as (0, 0, 0, 1).
    pub fn blank(gpu: &Gpu, dimension: Dimension) -> Self {
        Self::new(gpu, dimension, [1, 1, if dimension == Dimension::Cube { 6 } else { 1 }], TextureFormat::R8Unorm)
    }

    pub fn size(&self) -> [u32; 2] {
        [self.raw.width(), self.raw.height()]
    }

    /// The width, the height, and the depth of a volume or else 1.
    pub fn resolution(&self) -> [f32; 3] {
        let depth = if self.dimension == Dimension::Volume { self.raw.depth_or_array_layers() } else { 1 };
        [self.raw.width(), self.raw.height(), depth].map(|extent| extent as f32)
    }

    fn get_bytes_per_texel(&self) -> u32 {
        self.raw.format().block_copy_size(None).expect("every color format has a size")
    }

    fn get_copy_layout(&self, bytes_per_row: u32) -> wgpu::TexelCopyBufferLayout {
        wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(bytes_per_row),
            rows_per_image: Some(self.raw.height()),
        }
    }

    pub fn write(&self, gpu: &Gpu, data: &[u8]) {
        let layout = self.get_copy_layout(self.raw.width() * self.get_bytes_per_texel());
        gpu.queue.write_texture(self.begin_write().as_image_copy(), data, layout, self.raw.size());
    }

    /// Invalidates the mipmaps and returns the raw texture, for a caller that is about to write level 0.
    pub fn begin_write(&self) -> &wgpu::Texture {
        self.has_valid_mipmaps.set(false);
        &self.raw
    }

    /// Copies every mip level to a texture of the same size and format.
    pub fn copy_to(&self, encoder: &mut wgpu::CommandEncoder, destination: &Self) {
        for mip_level in 0..self.raw.mip_level_count() {
            let [from, to] =
                [&self.raw, &destination.raw].map(|it| wgpu::TexelCopyTextureInfo { mip_level, ..it.as_image_copy() });
            encoder.copy_texture_to_texture(from, to, self.raw.size().mip_level_size(mip_level, self.raw.dimension()));
        }
    }

    /// Runs an entry point of utility.wgsl that samples `view`, a view of this texture, with a linear filter.
    pub fn draw_sampled(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        entry: &'static str,
        view: &wgpu::TextureView,
        target: &Attachment,
    ) {
        let settings = SamplerSettings::from_channel(Filter::Linear, Wrap::Clamp);
        let sampler = gpu.get_sampler(&settings, wgpu::SamplerBindingType::Filtering);
        let resources =
            [(self.dimension as u32, BindingResource::TextureView(view)), (3, BindingResource::Sampler(&sampler))];
        gpu.draw_utility(encoder, entry, &resources, target);
    }

    pub fn update_mipmaps(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) {
        if self.has_valid_mipmaps.replace(true) {
            return;
        }
        let entry_point = ["downsample_2d", "downsample_cube", "downsample_3d"][self.dimension as usize];
        for level in 1..self.raw.mip_level_count() {
            let previous_level = self.raw.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(get_view_dimension(self.dimension, false)),
                base_mip_level: level - 1,
                mip_level_count: Some(1),
                ..Default::default()
            });
            for layer in 0..self.raw.size().mip_level_size(level, self.raw.dimension()).depth_or_array_layers {
                self.draw_sampled(
                    gpu,
                    encoder,
                    entry_point,
                    &previous_level,
                    &Attachment::new(&self.raw, level, layer),
                );
            }
        }
    }

    /// Like `read`, for any dimension. WebGL2 cannot copy from a cubemap, so each face is first drawn to a 2D texture.
    pub fn read_layers<'gpu>(&self, gpu: &'gpu Gpu) -> impl Future<Output = Result<Vec<u8>, Error>> + use<'gpu> {
        let read_face = |layer| {
            let face = Self::new_2d(gpu, self.size(), self.raw.format());
            let mut encoder = gpu.create_encoder();
            let target = Attachment { layer, ..Attachment::new(&face.raw, 0, 0) };
            self.draw_sampled(gpu, &mut encoder, "downsample_cube", &self.view, &target);
            gpu.queue.submit([encoder.finish()]);
            face.read(gpu)
        };
        let readbacks =
            if self.dimension == Dimension::Cube { (0..6).map(read_face).collect() } else { vec![self.read(gpu)] };
        async move {
            let mut bytes = Vec::new();
            for readback in readbacks {
                bytes.extend(readback.await?);
            }
            Ok(bytes)
        }
    }

    /// Reads back mip level 0 after all previously submitted work, in the texture's own format and row order.
    pub fn read<'gpu>(&self, gpu: &'gpu Gpu) -> impl Future<Output = Result<Vec<u8>, Error>> + use<'gpu> {
        let row_size = self.raw.width() * self.get_bytes_per_texel();
        let stride = row_size.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let copy = |encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer| {
            let destination = wgpu::TexelCopyBufferInfo { buffer, layout: self.get_copy_layout(stride) };
            encoder.copy_texture_to_buffer(self.raw.as_image_copy(), destination, self.raw.size());
        };
        gpu.read_back(stride * self.raw.height() * self.raw.depth_or_array_layers(), copy, move |bytes| {
            bytes.chunks(stride as usize).map(|padded| &padded[..row_size as usize]).collect::<Vec<_>>().concat()
        })
    }
}

/// Decodes the bytes that `read` returns for a 32-bit float texture.
pub fn decode_float_texels(bytes: &[u8]) -> impl Iterator<Item = [f32; 4]> {
    bytes.as_chunks::<4>().0.as_chunks::<4>().0.iter().map(|texel| texel.map(f32::from_le_bytes))
}

impl Drop for Texture {
    fn drop(&mut self) {
        // Otherwise browsers keep the memory until the next garbage collection.
        self.raw.destroy();
    }
}
