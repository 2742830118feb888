//! One draw or dispatch on Vulkan 1.3. The processes that use it are short-lived, so nothing is destroyed.

use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use ash::vk;

use crate::{Binding, Job, JobOutput};

pub const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

pub struct Host {
    pub device: ash::Device,
    pub commands: vk::CommandBuffer,
    memory_types: vk::PhysicalDeviceMemoryProperties,
    pool: vk::CommandPool,
}

/// `constants` holds the id and value of each specialization constant.
pub fn run_job(job: &Job, bindings: &[Binding], constants: &[(u32, u32)]) -> Result<JobOutput> {
    static HOST: Mutex<Option<Host>> = Mutex::new(None);
    let mut host = HOST.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: every handle comes from this one device and lives until the process ends, and the GPU is idle before
    // its memory is read. The SPIR-V is trusted to be valid, as it is by any Vulkan program.
    unsafe {
        let host = match &mut *host {
            Some(host) => host,
            empty => empty.insert(Host::new()?),
        };
        let allocation = vk::CommandBufferAllocateInfo::default().command_pool(host.pool).command_buffer_count(1);
        host.commands = host.device.allocate_command_buffers(&allocation)?[0];
        host.device.begin_command_buffer(host.commands, &Default::default())?;
        let sets = host.bind_resources(bindings)?;
        let targets = host.record_job(job, &sets, constants)?;
        host.record_barrier(&[]);
        let results: Vec<_> = targets.iter().chain(&sets.results).map(|result| host.read_back(result)).collect();
        host.record_barrier(&[]);
        host.device.end_command_buffer(host.commands)?;
        let submission = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&host.commands));
        host.device.queue_submit(host.device.get_device_queue(0, 0), &[submission], vk::Fence::null())?;
        host.device.device_wait_idle()?;
        let mut outputs: Vec<_> = results.into_iter().map(|bytes| (*bytes).to_vec()).collect();
        Ok(JobOutput { contents: outputs.split_off(targets.len()), targets: outputs })
    }
}

#[expect(
    unsafe_op_in_unsafe_fn,
    reason = "nearly every line is a Vulkan call, covered by the safety comment in `run_job`"
)]
impl Host {
    unsafe fn new() -> Result<Self> {
        let entry = Box::leak(Box::new(ash::Entry::load()?));
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let instance =
            entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
        let physical = *instance.enumerate_physical_devices()?.first().context("there is no Vulkan device")?;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let mut features = vk::PhysicalDeviceVulkan13Features::default()
            .dynamic_rendering(true)
            .shader_demote_to_helper_invocation(true);
        let core_features = instance.get_physical_device_features(physical);
        let description = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_features(&core_features)
            .push_next(&mut features);
        let device = instance.create_device(physical, &description, None)?;
        let pool = device.create_command_pool(&Default::default(), None)?;
        Ok(Self {
            device,
            memory_types: instance.get_physical_device_memory_properties(physical),
            pool,
            commands: vk::CommandBuffer::null(),
        })
    }

    pub unsafe fn allocate_memory(
        &self,
        requirements: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        let mut types = (0..).zip(self.memory_types.memory_types_as_slice());
        let memory_type = types.find(|(index, kind)| {
            requirements.memory_type_bits >> index & 1 == 1 && kind.property_flags.contains(flags)
        });
        let index = memory_type.context("no memory type meets the requirements")?.0;
        Ok(self.device.allocate_memory(
            &vk::MemoryAllocateInfo::default().allocation_size(requirements.size).memory_type_index(index),
            None,
        )?)
    }

    /// Returns a buffer initialized with `contents`, and its mapped memory.
    pub unsafe fn create_buffer(&self, contents: &[u8]) -> Result<(vk::Buffer, *const [u8])> {
        let usage = vk::BufferUsageFlags::UNIFORM_BUFFER
            | vk::BufferUsageFlags::STORAGE_BUFFER
            | vk::BufferUsageFlags::VERTEX_BUFFER
            | vk::BufferUsageFlags::TRANSFER_SRC
            | vk::BufferUsageFlags::TRANSFER_DST;
        let buffer = self
            .device
            .create_buffer(&vk::BufferCreateInfo::default().size(contents.len() as u64).usage(usage), None)?;
        let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let memory = self.allocate_memory(self.device.get_buffer_memory_requirements(buffer), visible)?;
        self.device.bind_buffer_memory(buffer, memory, 0)?;
        let bytes = self.device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<u8>();
        bytes.copy_from(contents.as_ptr(), contents.len());
        Ok((buffer, std::ptr::slice_from_raw_parts(bytes, contents.len())))
    }

    /// Waits for everything recorded so far.
    pub unsafe fn record_barrier(&self, images: &[vk::ImageMemoryBarrier]) {
        let stages = vk::PipelineStageFlags::ALL_COMMANDS;
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        self.device.cmd_pipeline_barrier(
            self.commands,
            stages,
            stages | vk::PipelineStageFlags::HOST,
            Default::default(),
            &[memory],
            &[],
            images,
        );
    }
}
