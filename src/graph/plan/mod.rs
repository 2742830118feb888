//! Builds a project's [`RenderGraph`] from the interfaces of its shaders, with one planner for each kind of source.

mod bindings;
mod effect;
mod names;
mod parameters;
mod shadertoy;
mod stages;

use std::collections::BTreeMap;

use super::*;
use crate::project::{Channel, Media, PassKind, Project};
pub use shadertoy::ProbePass;

/// The interface of one translated entry point. The fields are those of its `PassOutput`.
#[derive(Clone, Copy)]
pub struct ShaderInterface<'a> {
    /// The index into `Translation::passes`.
    pub index: usize,
    pub name: &'a str,
    pub kind: PassKind,
    pub tab: usize,
    pub bindings: &'a Bindings,
    pub reflection: Option<&'a Reflection>,
}

/// The file that an effect's texture names in its `source` annotation, for a texture that has no channel.
pub struct EffectFile {
    pub tab: u32,
    pub texture_name: String,
    pub media: Media,
}

pub struct PlanInput<'a> {
    pub project: &'a Project,
    pub shaders: &'a [ShaderInterface<'a>],
    pub effects: &'a [Effect],
    pub effect_files: &'a [EffectFile],
    /// The parameters' current values, by name.
    pub values: &'a BTreeMap<String, Vec<f64>>,
}

impl RenderGraph {
    /// Plans the project's Shadertoy passes or, if it has none, its other shaders.
    pub(crate) fn plan(input: &PlanInput) -> Result<Self, String> {
        let mut graph = match input.shaders.iter().any(|shader| shader.kind != PassKind::File) {
            true => shadertoy::plan_graph(input)?,
            false => stages::plan_graph(input)?,
        };
        for parameter in &mut graph.parameters {
            let user_values = input.values.get(&parameter.name).into_iter().flatten();
            parameter.value.iter_mut().zip(user_values).for_each(|(component, value)| *component = *value);
        }
        Ok(graph)
    }

    fn add_image(&mut self, image: ImageResource) -> usize {
        self.images.push(image);
        self.images.len() - 1
    }

    /// Returns the index of the media resource that `channel` reads. Equal sources share one.
    fn intern_media(&mut self, channel: &Channel, label: String) -> usize {
        let is_same = |media: &MediaResource| media.vflip == channel.vflip && media.source == channel.source;
        self.media.iter().position(is_same).unwrap_or_else(|| {
            self.media.push(MediaResource { label, source: channel.source.clone(), vflip: channel.vflip });
            self.media.len() - 1
        })
    }

    /// Shaders that declare the same name share one parameter, which is the one with the most components.
    fn add_parameter(&mut self, parameter: Parameter) {
        match self.parameters.iter_mut().find(|other| other.name == parameter.name) {
            Some(other) if other.default.len() < parameter.default.len() => *other = parameter,
            Some(_) => {}
            None => self.parameters.push(parameter),
        }
    }
}
