//! A render graph with its passes compiled and its media loaded. The current scene runs until a new one is complete.

use std::cell::RefCell;
use std::rc::Rc;

use super::Error;
use super::code::TranslatedCode;
use super::gpu::Gpu;
use super::image::ImageLayout;
use super::media::MediaTexture;
use super::program::{Program, ProgramDescriptor};
use crate::graph::{MediaResource, RenderGraph, RenderPass};
use crate::project::Project;

/// Each list has one entry for each element of the graph's corresponding list.
#[derive(Default)]
pub struct Scene {
    pub graph: RenderGraph,
    pub media: Vec<Rc<RefCell<MediaTexture>>>,
    pub(super) image_layouts: Vec<ImageLayout>,
    /// A program is replaced when the user changes one of its specialization constants.
    pub(super) programs: Vec<RefCell<Rc<Program>>>,
}

impl Scene {
    /// Builds a scene, reusing the unchanged programs and media of `previous_scene`.
    pub async fn new(gpu: &Gpu, project: &Project, code: TranslatedCode, previous_scene: &Self) -> Result<Self, Error> {
        let mut scene = Self { graph: code.plan_graph(project)?, ..Self::default() };
        if scene.graph.outputs.is_empty() {
            return Err(Error(
                "There is no output: no technique, and no shader that draws or writes a resource.".into(),
            ));
        }
        for resource in &scene.graph.media {
            scene.media.push(previous_scene.load_media(gpu, resource).await?);
        }
        for index in 0..scene.graph.images.len() {
            scene.image_layouts.push(ImageLayout::new(gpu, &scene, index)?);
        }
        for pass in &scene.graph.passes {
            let wgsl: Vec<_> = pass.shaders.iter().map(|shader| code.passes[shader.index].wgsl.clone()).collect();
            let descriptor = ProgramDescriptor::new(gpu, &scene, pass, &wgsl)?;
            scene.programs.push(previous_scene.load_program(gpu, pass, descriptor).await?.into());
        }
        Ok(scene)
    }

    /// Returns this scene's texture for `resource`, or else loads it.
    async fn load_media(&self, gpu: &Gpu, resource: &MediaResource) -> Result<Rc<RefCell<MediaTexture>>, Error> {
        let is_same = |other: &MediaResource| other.vflip == resource.vflip && other.source == resource.source;
        if let Some(index) = self.graph.media.iter().position(is_same) {
            return Ok(self.media[index].clone());
        }
        let media = MediaTexture::open(gpu, resource).await;
        Ok(Rc::new(media.map_err(|error| Error(format!("{}: {error}.", resource.label)))?.into()))
    }

    /// Returns this scene's program for `pass` if it has `descriptor`, or else compiles one.
    async fn load_program(
        &self,
        gpu: &Gpu,
        pass: &RenderPass,
        descriptor: ProgramDescriptor,
    ) -> Result<Rc<Program>, Error> {
        let mut candidates = self.graph.passes.iter().zip(&self.programs).filter(|(other, _)| other.name == pass.name);
        if let Some((_, program)) = candidates.find(|(_, program)| program.borrow().descriptor == descriptor) {
            return Ok(program.borrow().clone());
        }
        let stages = descriptor.stages.clone();
        let Error(mut reason) = match gpu.run_in_error_scope(|| Program::new(gpu, descriptor)).await {
            Ok(program) => return Ok(Rc::new(program)),
            Err(error) => error,
        };
        for (_, wgsl) in stages {
            reason = gpu.get_compilation_error(&wgsl).await.unwrap_or(reason);
        }
        Err(Error(format!("The GPU cannot compile {}: {reason}", pass.name)))
    }
}
