//! Builds a pipeline, and records its one draw or dispatch.

use anyhow::Result;
use ash::vk;

use crate::resources::{DescriptorSets, Readback};
use crate::vulkan::{Host, LAYOUT};
use crate::{Image, Job};

#[expect(
    unsafe_op_in_unsafe_fn,
    reason = "nearly every line is a Vulkan call, covered by the safety comment in `run_job`"
)]
impl Host {
    /// Returns the readback of each target.
    pub unsafe fn record_job(
        &self,
        job: &Job,
        sets: &DescriptorSets,
        constants: &[(u32, u32)],
    ) -> Result<Vec<Readback>> {
        let Host { device, commands, .. } = self;
        let entry = |(offset, &(constant_id, _)): (u32, &(u32, u32))| vk::SpecializationMapEntry {
            constant_id,
            offset,
            size: 4,
        };
        let entries: Vec<_> = (0..).step_by(4).zip(constants).map(entry).collect();
        let data: Vec<_> = constants.iter().flat_map(|(_, value)| value.to_le_bytes()).collect();
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let stage = |flags, code| {
            let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(flags).module(module).name(c"main");
            anyhow::Ok(stage.specialization_info(&constants))
        };
        let bind_pipeline = |point, pipeline| {
            device.cmd_bind_pipeline(*commands, point, pipeline);
            device.cmd_bind_descriptor_sets(*commands, point, sets.layout, 0, &sets.sets, &[]);
        };
        match *job {
            Job::Dispatch { code, groups: [x, y, z] } => {
                let stage = stage(vk::ShaderStageFlags::COMPUTE, code)?;
                let description = vk::ComputePipelineCreateInfo::default().stage(stage).layout(sets.layout);
                let pipelines = device.create_compute_pipelines(vk::PipelineCache::null(), &[description], None);
                bind_pipeline(vk::PipelineBindPoint::COMPUTE, pipelines.map_err(|(_, error)| error)?[0]);
                device.cmd_dispatch(*commands, x, y, z);
                Ok(Vec::new())
            }
            Job::Draw { vertex, fragment, attributes, targets } => {
                let stages =
                    [stage(vk::ShaderStageFlags::VERTEX, vertex)?, stage(vk::ShaderStageFlags::FRAGMENT, fragment)?];
                bind_pipeline(
                    vk::PipelineBindPoint::GRAPHICS,
                    self.create_graphics_pipeline(&stages, sets.layout, attributes.len(), targets)?,
                );
                self.record_draw(attributes, targets)
            }
        }
    }

    unsafe fn record_draw(&self, attributes: &[[[f32; 4]; 3]], targets: &[Image]) -> Result<Vec<Readback>> {
        let Host { device, commands, .. } = self;
        for (index, values) in (0..).zip(attributes) {
            let bytes: Vec<_> = values.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect();
            device.cmd_bind_vertex_buffers(*commands, index, &[self.create_buffer(&bytes)?.0], &[0]);
        }
        let images = targets.iter().map(|target| self.create_image(target, vk::ImageUsageFlags::COLOR_ATTACHMENT));
        let (views, results): (Vec<_>, Vec<_>) = images.collect::<Result<_>>()?;
        let attachment = |view| vk::RenderingAttachmentInfo::default().image_view(view).image_layout(LAYOUT);
        let attachments: Vec<_> = views.into_iter().map(attachment).collect();
        let rendering = vk::RenderingInfo::default()
            .render_area(get_render_area(targets))
            .layer_count(1)
            .color_attachments(&attachments);
        device.cmd_begin_rendering(*commands, &rendering);
        device.cmd_draw(*commands, 3, 1, 0, 0);
        device.cmd_end_rendering(*commands);
        Ok(results)
    }

    unsafe fn create_graphics_pipeline(
        &self,
        stages: &[vk::PipelineShaderStageCreateInfo],
        layout: vk::PipelineLayout,
        attributes: usize,
        targets: &[Image],
    ) -> Result<vk::Pipeline> {
        let describe_attribute = |index| {
            let attribute = vk::VertexInputAttributeDescription::default().location(index).binding(index);
            (
                vk::VertexInputBindingDescription::default().binding(index).stride(16),
                attribute.format(vk::Format::R32G32B32A32_SFLOAT),
            )
        };
        let (streams, attributes): (Vec<_>, Vec<_>) = (0..attributes as u32).map(describe_attribute).unzip();
        let vertices = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&streams)
            .vertex_attribute_descriptions(&attributes);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let ([width, height, _], scissors) = (targets[0].size.map(|extent| extent as f32), [get_render_area(targets)]);
        // The height is negative, so that y points up as in Direct3D.
        let viewports = [vk::Viewport::default().y(height).width(width).height(-height).max_depth(1.0)];
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let formats: Vec<_> = targets.iter().map(|target| target.format).collect();
        let masks = vec![
            vk::PipelineColorBlendAttachmentState::default()
                .color_write_mask(vk::ColorComponentFlags::RGBA);
            formats.len()
        ];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&masks);
        let mut rendering = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&formats);
        let description = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&vertices)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .color_blend_state(&blend)
            .layout(layout)
            .push_next(&mut rendering);
        Ok(self
            .device
            .create_graphics_pipelines(vk::PipelineCache::null(), &[description], None)
            .map_err(|(_, error)| error)?[0])
    }
}

fn get_render_area(targets: &[Image]) -> vk::Rect2D {
    vk::Extent2D { width: targets[0].size[0], height: targets[0].size[1] }.into()
}
