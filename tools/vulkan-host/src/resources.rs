//! Creates images, buffers and samplers, and binds them.

use anyhow::Result;
use ash::vk;
use shaderglot::project::{Filter, Wrap};

use crate::vulkan::{Host, LAYOUT};
use crate::{Binding, Image, Resource};

/// The mapped memory that holds a result, and for an image the copy that fills it.
pub struct Readback {
    bytes: *const [u8],
    copy: Option<(vk::Image, vk::Buffer, vk::BufferImageCopy)>,
}

const NO_READBACK: Readback = Readback { bytes: &[], copy: None };

pub struct DescriptorSets {
    pub layout: vk::PipelineLayout,
    pub sets: Vec<vk::DescriptorSet>,
    /// One for each resource.
    pub results: Vec<Readback>,
}

#[expect(
    unsafe_op_in_unsafe_fn,
    reason = "nearly every line is a Vulkan call, covered by the safety comment in `run_job`"
)]
impl Host {
    pub unsafe fn read_back(&self, result: &Readback) -> *const [u8] {
        if let Some((image, buffer, region)) = result.copy {
            self.device.cmd_copy_image_to_buffer(self.commands, image, LAYOUT, buffer, &[region]);
        }
        result.bytes
    }

    pub unsafe fn create_image(&self, source: &Image, usage: vk::ImageUsageFlags) -> Result<(vk::ImageView, Readback)> {
        let Image { size: [width, height, depth], layers, view_type, format, .. } = *source;
        let levels = if source.has_mipmaps { width.max(height).bit_width() } else { 1 };
        let is_cube = [vk::ImageViewType::CUBE, vk::ImageViewType::CUBE_ARRAY].contains(&view_type);
        let description = vk::ImageCreateInfo::default()
            .flags(if is_cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() })
            .image_type(if view_type == vk::ImageViewType::TYPE_3D {
                vk::ImageType::TYPE_3D
            } else {
                vk::ImageType::TYPE_2D
            })
            .format(format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(levels)
            .array_layers(layers)
            .samples(if source.is_multisampled { vk::SampleCountFlags::TYPE_4 } else { vk::SampleCountFlags::TYPE_1 })
            .usage(usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
        let image = self.device.create_image(&description, None)?;
        let memory = self.allocate_memory(self.device.get_image_memory_requirements(image), Default::default())?;
        self.device.bind_image_memory(image, memory, 0)?;
        let aspect =
            if format == vk::Format::D32_SFLOAT { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        let full_range =
            vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(levels).layer_count(layers);
        self.record_barrier(&[vk::ImageMemoryBarrier::default()
            .image(image)
            .subresource_range(full_range)
            .new_layout(LAYOUT)]);

        let level =
            |index| vk::ImageSubresourceLayers::default().aspect_mask(aspect).mip_level(index).layer_count(layers);
        let region = vk::BufferImageCopy::default().image_subresource(level(0)).image_extent(description.extent);
        let (buffer, bytes) = self.create_buffer(&source.texels)?;
        if source.is_multisampled {
            let color = bytes.cast::<vk::ClearColorValue>().read_unaligned();
            self.device.cmd_clear_color_image(self.commands, image, LAYOUT, &color, &[full_range]);
        } else {
            self.device.cmd_copy_buffer_to_image(self.commands, buffer, image, LAYOUT, &[region]);
        }
        let get_corners = |index: u32| {
            let [x, y, z] = source.size.map(|extent| (extent >> index).max(1) as i32);
            [vk::Offset3D::default(), vk::Offset3D { x, y, z }]
        };
        for index in 1..levels {
            self.record_barrier(&[]);
            let blit = vk::ImageBlit {
                src_subresource: level(index - 1),
                src_offsets: get_corners(index - 1),
                dst_subresource: level(index),
                dst_offsets: get_corners(index),
            };
            self.device.cmd_blit_image(self.commands, image, LAYOUT, image, LAYOUT, &[blit], vk::Filter::LINEAR);
        }
        self.record_barrier(&[]);
        let view = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(view_type)
            .format(format)
            .subresource_range(full_range);
        Ok((self.device.create_image_view(&view, None)?, Readback { bytes, copy: Some((image, buffer, region)) }))
    }

    unsafe fn create_sampler(&self, filter: Filter, wrap: Wrap, is_comparison: bool) -> Result<vk::Sampler> {
        let vulkan_filter = if filter == Filter::Nearest { vk::Filter::NEAREST } else { vk::Filter::LINEAR };
        let address =
            if wrap == Wrap::Clamp { vk::SamplerAddressMode::CLAMP_TO_EDGE } else { vk::SamplerAddressMode::REPEAT };
        let sampler = vk::SamplerCreateInfo::default()
            .mag_filter(vulkan_filter)
            .min_filter(vulkan_filter)
            .mipmap_mode(vk::SamplerMipmapMode::LINEAR)
            .max_lod(if filter == Filter::Mipmap { vk::LOD_CLAMP_NONE } else { 0.0 })
            .address_mode_u(address)
            .address_mode_v(address)
            .address_mode_w(address)
            .compare_enable(is_comparison)
            .compare_op(vk::CompareOp::LESS);
        Ok(self.device.create_sampler(&sampler, None)?)
    }

    /// Creates a resource, and writes its descriptor.
    unsafe fn write_descriptor(
        &self,
        set: vk::DescriptorSet,
        Binding { binding, resource, .. }: &Binding,
    ) -> Result<Readback> {
        let mut image = [vk::DescriptorImageInfo::default().image_layout(LAYOUT)];
        let mut buffer = [vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE)];
        let mut result = NO_READBACK;
        match resource {
            Resource::Uniform(contents) => buffer[0].buffer = self.create_buffer(contents)?.0,
            Resource::Storage(contents) => (buffer[0].buffer, result.bytes) = self.create_buffer(contents)?,
            Resource::StorageTexture(source) => {
                (image[0].image_view, result) = self.create_image(source, vk::ImageUsageFlags::STORAGE)?
            }
            Resource::Texture(source) | Resource::Combined(source, ..) => {
                image[0].image_view = self.create_image(source, vk::ImageUsageFlags::SAMPLED)?.0;
            }
            Resource::ComparisonSampler => {
                image[0].sampler = self.create_sampler(Filter::Nearest, Wrap::Clamp, true)?
            }
            Resource::Sampler(..) => {}
        }
        if let Resource::Sampler(filter, wrap) | Resource::Combined(_, filter, wrap) = *resource {
            image[0].sampler = self.create_sampler(filter, wrap, false)?;
        }
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(*binding)
            .descriptor_type(get_descriptor_type(resource));
        self.device.update_descriptor_sets(&[write.image_info(&image).buffer_info(&buffer)], &[]);
        Ok(result)
    }

    pub unsafe fn bind_resources(&self, bindings: &[Binding]) -> Result<DescriptorSets> {
        let declare = |it: &Binding| {
            let binding = vk::DescriptorSetLayoutBinding::default().binding(it.binding).descriptor_count(1);
            binding.descriptor_type(get_descriptor_type(&it.resource)).stage_flags(vk::ShaderStageFlags::ALL)
        };
        let layout = |group: u32| {
            let bindings: Vec<_> = bindings.iter().filter(|it| it.group == group).map(declare).collect();
            self.device
                .create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings), None)
        };
        let layouts = (0..4).map(layout).collect::<Result<Vec<_>, _>>()?;
        let sizes: Vec<_> = bindings
            .iter()
            .map(|it| vk::DescriptorPoolSize { ty: get_descriptor_type(&it.resource), descriptor_count: 1 })
            .collect();
        let pool = self
            .device
            .create_descriptor_pool(&vk::DescriptorPoolCreateInfo::default().max_sets(4).pool_sizes(&sizes), None)?;
        let sets = self.device.allocate_descriptor_sets(
            &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
        )?;
        let results =
            bindings.iter().map(|it| self.write_descriptor(sets[it.group as usize], it)).collect::<Result<_>>()?;
        let layout =
            self.device.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts), None)?;
        Ok(DescriptorSets { layout, sets, results })
    }
}

fn get_descriptor_type(resource: &Resource) -> vk::DescriptorType {
    match resource {
        Resource::Uniform(_) => vk::DescriptorType::UNIFORM_BUFFER,
        Resource::Storage(_) => vk::DescriptorType::STORAGE_BUFFER,
        Resource::Texture(_) => vk::DescriptorType::SAMPLED_IMAGE,
        Resource::StorageTexture(_) => vk::DescriptorType::STORAGE_IMAGE,
        Resource::Combined(..) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        Resource::Sampler(..) | Resource::ComparisonSampler => vk::DescriptorType::SAMPLER,
    }
}
