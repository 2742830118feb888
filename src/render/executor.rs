//! Encodes the commands of a graph's passes.

use std::rc::Rc;

use wgpu::{CommandEncoder, LoadOp, TextureUsages};

use super::gpu::{Attachment, Gpu};
use super::image::CopyKind;
use super::inputs::{Frame, Inputs};
use super::program::{Pipeline, Program, ProgramDescriptor, collect_constants};
use super::resources::Resources;
use super::scene::Scene;
use super::texture::Texture;
use crate::graph::{BindingResource, Command, Geometry, RenderPass, TextureSource, TextureView};

const MAX_WORKGROUP_COUNT: u32 = 65535;

/// The state that one frame's commands depend on.
pub struct Executor<'a> {
    pub gpu: &'a Gpu,
    pub scene: &'a Scene,
    pub resources: &'a Resources,
    pub frame: &'a Frame,
    pub inputs: &'a Inputs,
    /// Indexed by dimension.
    pub blank_textures: &'a [Texture; 3],
}

/// One draw or dispatch.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    /// The index of the graph's pass. `pass` and `program` are its own, or those of a probe in it.
    pub index: usize,
    pub pass: &'a RenderPass,
    pub program: &'a Program,
    /// The index among the program's invocations in one submission.
    pub slot: u32,
    /// The value of `UniformValue::DrawParameters`.
    pub parameters: [i32; 3],
    /// The color attachments, by location.
    pub targets: &'a [Option<wgpu::TextureView>],
    /// Restricts a draw to one pixel, and leaves the others unchanged.
    pub scissor_pixel: Option<[u32; 2]>,
}

fn create_operations<T>(should_clear: bool, value: T) -> wgpu::Operations<T> {
    wgpu::Operations {
        load: if should_clear { LoadOp::Clear(value) } else { LoadOp::Load },
        store: wgpu::StoreOp::Store,
    }
}

impl Executor<'_> {
    /// Runs the pass at `index` on each layer of its targets. `first_sample` is 0 except in the sound pass.
    pub fn run_pass(&self, encoder: &mut CommandEncoder, index: usize, first_sample: u32) {
        let (gpu, pass, Resources { images, blitter, .. }) =
            (self.gpu, &self.scene.graph.passes[index], self.resources);
        let program = &mut *self.scene.programs[index].borrow_mut();
        let constants = collect_constants(pass, &self.inputs.uniforms);
        if constants != program.descriptor.constants {
            *program = Rc::new(Program::new(gpu, ProgramDescriptor { constants, ..program.descriptor.clone() }));
        }
        if let Some([source, destination]) = pass.initial_copy {
            images[source].front().copy_to(encoder, images[destination].front());
            images[destination].invalidate_copies();
        }
        let (targets, is_srgb) = pass.get_draw().map_or((&[][..], false), |draw| (&draw.targets, draw.writes_srgb));
        for layer in 0..program.descriptor.slot_count {
            let targets = targets
                .iter()
                .map(|it| Some(images[it.as_ref()?.image].begin_draw(gpu, encoder, blitter, layer, is_srgb)));
            let (targets, parameters) = (&Vec::from_iter(targets), [(first_sample + layer) as i32, 0, 0]);
            self.encode(
                encoder,
                &Invocation { index, pass, program, slot: layer, parameters, targets, scissor_pixel: None },
            );
        }
        pass.iter_targets().for_each(|target| images[target.image].end_write(gpu, encoder, blitter, is_srgb));
        pass.iter_written_storage_images().for_each(|image| images[image].invalidate_copies());
        for image in pass.iter_written_images().filter(|_| pass.generates_mipmaps) {
            images[image].regenerate_mipmaps(gpu, encoder);
        }
    }

    pub fn encode(&self, encoder: &mut CommandEncoder, invocation: &Invocation) {
        let groups = (0..).zip(self.create_bind_groups(encoder, invocation)).chain(self.gpu.get_guard_bind_group());
        match (&invocation.program.pipeline, &invocation.pass.command) {
            (Pipeline::Compute(pipeline), &Command::Dispatch { workgroup_size, workgroup_counts }) => {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_pipeline(pipeline);
                groups.for_each(|(index, group)| pass.set_bind_group(index, &group, &[]));
                let [x, y, z] = (workgroup_counts.or(self.resources.settings.workgroup_counts))
                    .unwrap_or_else(|| self.compute_workgroup_counts(invocation.pass, workgroup_size));
                pass.dispatch_workgroups(x, y, z);
            }
            (Pipeline::Render(pipeline), Command::Draw(draw)) => {
                let ops = create_operations(
                    draw.clears_targets && invocation.scissor_pixel.is_none(),
                    wgpu::Color::TRANSPARENT,
                );
                let create_attachment =
                    |view| wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
                let color_attachments: Vec<_> =
                    invocation.targets.iter().map(|it| it.as_ref().map(create_attachment)).collect();
                let depth = draw.depth_stencil.as_ref();
                let depth_view =
                    depth.map(|it| Attachment::new(&self.resources.images[it.image].front().raw, 0, 0).view);
                let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                    color_attachments: &color_attachments,
                    depth_stencil_attachment: depth.zip(depth_view.as_ref()).map(|(target, view)| {
                        wgpu::RenderPassDepthStencilAttachment {
                            view,
                            depth_ops: Some(create_operations(target.clears, 1.0)),
                            stencil_ops: target.stencil.as_ref().map(|_| create_operations(target.clears, 0)),
                        }
                    }),
                    ..Default::default()
                });
                pass.set_pipeline(pipeline);
                groups.for_each(|(index, group)| pass.set_bind_group(index, &group, &[]));
                depth
                    .and_then(|it| it.stencil.as_ref())
                    .inspect(|stencil| pass.set_stencil_reference(stencil.reference));
                invocation.scissor_pixel.inspect(|&[x, y]| pass.set_scissor_rect(x, y, 1, 1));

                let geometry = &self.resources.geometry[invocation.index];
                geometry.vertices.as_ref().inspect(|vertices| pass.set_vertex_buffer(0, vertices.slice(..)));
                let is_instanced = matches!(draw.geometry, Geometry::Mesh(_) | Geometry::Quad(_));
                let instances = 0..self.inputs.view.instances.filter(|_| is_instanced).unwrap_or(1);
                match &geometry.indices {
                    Some(indices) => {
                        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                        pass.draw_indexed(0..geometry.count, 0, instances);
                    }
                    None => pass.draw(0..geometry.count, instances),
                }
            }
            _ => unreachable!("a program is compiled for its pass's command"),
        }
    }

    /// Also writes the uniforms, and updates the copies and mipmaps that the pass reads.
    fn create_bind_groups(&self, encoder: &mut CommandEncoder, invocation: &Invocation) -> Vec<wgpu::BindGroup> {
        enum Bound<'a> {
            Buffer(wgpu::BindingResource<'a>),
            View(wgpu::TextureView),
            Sampler(wgpu::Sampler),
        }
        let Invocation { pass, program, slot, .. } = *invocation;
        let layouts = &program.descriptor.bindings;
        let mut bound = Vec::with_capacity(layouts.len());
        for ((binding, layout), uniform_buffer) in pass.bindings.iter().zip(layouts).zip(&program.uniform_buffers) {
            bound.push(match (&binding.resource, uniform_buffer, layout.entry.ty) {
                (BindingResource::Uniforms { uniforms, .. }, Some(buffer), _) => {
                    let (offset, size) = (u64::from(slot * layout.slot_stride), layout.uniform_size);
                    self.gpu.queue.write_buffer(buffer, offset, &self.encode_uniforms(invocation, uniforms, size));
                    let size = wgpu::BufferSize::new(size.into());
                    Bound::Buffer(wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size }))
                }
                (&BindingResource::StorageBuffer { buffer, .. }, ..) => {
                    Bound::Buffer(self.resources.buffers[buffer].as_entire_binding())
                }
                (
                    &BindingResource::StorageTexture { image, level, .. },
                    _,
                    wgpu::BindingType::StorageTexture { view_dimension, .. },
                ) => Bound::View(self.resources.images[image].front().raw.create_view(&wgpu::TextureViewDescriptor {
                    dimension: Some(view_dimension),
                    usage: Some(TextureUsages::STORAGE_BINDING),
                    base_mip_level: level,
                    mip_level_count: Some(1),
                    ..Default::default()
                })),
                (BindingResource::Texture(view), ..) => Bound::View(self.prepare_texture(encoder, pass, view)),
                (BindingResource::Sampler { settings, .. }, _, wgpu::BindingType::Sampler(ty)) => {
                    Bound::Sampler(self.gpu.get_sampler(settings, ty))
                }
                _ => unreachable!("a program's layout follows its pass's bindings"),
            });
        }
        let mut entries = vec![Vec::new(); program.layouts.len()];
        for (layout, bound) in layouts.iter().zip(&bound) {
            let resource = match bound {
                Bound::Buffer(resource) => resource.clone(),
                Bound::View(view) => wgpu::BindingResource::TextureView(view),
                Bound::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
            };
            entries[layout.group as usize].push(wgpu::BindGroupEntry { binding: layout.entry.binding, resource });
        }
        let create_group = |(layout, entries): (_, &Vec<_>)| {
            self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
        };
        program.layouts.iter().zip(&entries).map(create_group).collect()
    }

    fn prepare_texture(
        &self,
        encoder: &mut CommandEncoder,
        pass: &RenderPass,
        view: &TextureView,
    ) -> wgpu::TextureView {
        let media;
        let texture = match view.source {
            TextureSource::Blank => return self.blank_textures[view.dimension as usize].view.clone(),
            TextureSource::Media(index) => {
                media = self.scene.media[index].borrow();
                &media.texture
            }
            TextureSource::Image { index, .. } => {
                let image = &self.resources.images[index];
                let is_feedback = !image.is_double_buffered() && pass.iter_written_images().any(|it| it == index);
                match image.layout.find_required_copy(view).or(is_feedback.then_some(CopyKind::Exact)) {
                    Some(kind) => image.update_copy(self.gpu, encoder, &self.resources.blitter, kind),
                    None => image.front(),
                }
            }
        };
        if view.needs_mipmaps {
            texture.update_mipmaps(self.gpu, encoder);
        }
        let (format, usage) = (texture.raw.format(), Some(TextureUsages::TEXTURE_BINDING));
        match format.add_srgb_suffix() {
            srgb if view.is_srgb && srgb != format => texture.raw.create_view(&wgpu::TextureViewDescriptor {
                format: Some(srgb),
                usage,
                ..Default::default()
            }),
            _ => texture.view.clone(),
        }
    }

    /// Returns the dispatch size that `Command::Dispatch` documents.
    fn compute_workgroup_counts(&self, pass: &RenderPass, workgroup_size: [u32; 3]) -> [u32; 3] {
        let Resources { settings, element_count, images, .. } = self.resources;
        let members = pass.bindings.iter().flat_map(|binding| match binding.resource {
            BindingResource::StorageBuffer { buffer, .. } => &self.scene.graph.buffers[buffer].declared.members[..],
            _ => &[],
        });
        let lengths = members.filter_map(|member| member.arrays.first()).map(|array| array.length);
        let max_length = lengths.map(|length| if length == 0 { *element_count } else { length }).max().unwrap_or(1);
        let [width, height] = settings.size;
        let invocation_counts =
            match pass.iter_written_storage_images().next().map(|image| images[image].front().raw.size()) {
                Some(size) => [size.width, size.height, size.depth_or_array_layers],
                None if workgroup_size[1] > 1 && max_length == width * height => [width, height, 1],
                None if workgroup_size[1] > 1 => [max_length.isqrt(), max_length.isqrt(), 1],
                None => [max_length, 1, 1],
            };
        // A dispatch that the user's data requires is never clamped: the device reports one that is too large.
        let has_user_data = settings.buffer_values.iter().flatten().any(Option::is_some);
        let max_count = if has_user_data { u32::MAX } else { MAX_WORKGROUP_COUNT };
        [0, 1, 2].map(|axis| invocation_counts[axis].div_ceil(workgroup_size[axis].max(1)).min(max_count))
    }
}
