//! The part of a translation that the renderer needs. Deserializing it skips the other targets' code.

use std::rc::Rc;

use serde::Deserialize;

use super::Error;
use crate::driver::{PassOutput, Translation};
use crate::graph::plan::{EffectFile, PlanInput, ShaderInterface};
use crate::graph::{Bindings, Effect, Reflection, RenderGraph};
use crate::project::{PassKind, Project};

/// A subset of [`PassOutput`].
#[derive(Deserialize)]
pub struct ShaderCode {
    name: String,
    pub kind: PassKind,
    #[serde(default)]
    tab: u32,
    pub bindings: Bindings,
    #[serde(default)]
    reflection: Option<Reflection>,
    /// Empty if the shader cannot be translated to WGSL.
    #[serde(default)]
    pub wgsl: Rc<str>,
}

/// A subset of [`Translation`].
#[derive(Deserialize)]
pub struct TranslatedCode {
    pub passes: Vec<ShaderCode>,
    #[serde(default)]
    pub effects: Vec<Effect>,
    #[serde(skip)]
    pub effect_files: Vec<EffectFile>,
}

impl From<Translation> for TranslatedCode {
    fn from(Translation { passes, effects, .. }: Translation) -> Self {
        let extract_code = |PassOutput { name, kind, tab, bindings, reflection, wgsl, .. }| ShaderCode {
            name,
            kind,
            tab,
            bindings,
            reflection,
            wgsl: wgsl.unwrap_or_default().into(),
        };
        Self { passes: passes.into_iter().map(extract_code).collect(), effects, effect_files: Vec::new() }
    }
}

impl TranslatedCode {
    /// Plans the shaders that have WGSL, with the channels of `project`, which may have changed since the translation.
    pub fn plan_graph(&self, project: &Project) -> Result<RenderGraph, Error> {
        let translated = self.passes.iter().enumerate().filter(|(_, code)| !code.wgsl.is_empty());
        let shaders: Vec<_> = translated
            .map(|(index, ShaderCode { name, kind, tab, bindings, reflection, .. })| ShaderInterface {
                index,
                name,
                kind: *kind,
                tab: *tab as usize,
                bindings,
                reflection: reflection.as_ref(),
            })
            .collect();
        if let (Some(code), []) = (self.passes.first(), &shaders[..]) {
            return Err(Error(format!("The translation has no WGSL for {}.", code.name)));
        }
        let (effects, effect_files, values) = (&self.effects, &self.effect_files, &Default::default());
        RenderGraph::plan(&PlanInput { project, shaders: &shaders, effects, effect_files, values }).map_err(Error)
    }
}
