//! Declaration metadata that the IR does not represent. The parser records it, and linking consumes it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::frontend::parse::Qualifiers;
use crate::graph::{Annotation, Effect, SamplerSettings};
use crate::ir::*;
use crate::source::{Span, Stage};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum QualifierOwner {
    Var(VarId),
    Field(StructId, u32),
    Result(FunctionId),
}

/// A GLSL `in` or `out` variable.
#[derive(Clone, Copy)]
pub struct Varying {
    pub var: VarId,
    pub is_output: bool,
    pub builtin: Option<BuiltinValue>,
}

#[derive(Clone, Copy)]
pub struct BlockName {
    pub name: Symbol,
    pub is_anonymous: bool,
}

/// The view that a ReShade sampler or storage object has of its texture.
pub struct TextureView {
    pub texture: u32,
    pub is_srgb: bool,
    pub level: u32,
    /// The state that a WebGPU sampler can hold. The shader emulates `has_border`, by axis, and `lod_bias`.
    pub sampler: SamplerSettings,
    pub has_border: [bool; 3],
    pub lod_bias: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub struct EffectShader {
    pub function: FunctionId,
    pub stage: Stage,
    pub workgroup_size: [Option<u32>; 3],
    /// The index in `effect_shaders` of the vertex shader of the same pass.
    pub vertex_index: Option<usize>,
}

/// The origin of a variable that was split out of an array, a struct or a combined sampler.
#[derive(Clone)]
pub struct Origin {
    pub source_var: VarId,
    /// The access path in source syntax, such as `lights[1].map`.
    pub name: String,
    /// The index among the textures of `source_var`.
    pub texture_index: u32,
    pub is_sampler_half: bool,
}

#[derive(Default)]
pub struct DeclarationInfo {
    pub qualifiers: FxHashMap<QualifierOwner, Qualifiers>,
    pub annotations: FxHashMap<VarId, Vec<Annotation>>,
    pub varyings: Vec<Varying>,
    /// The first use of each built-in variable, which has no declaration for a diagnostic to point at.
    pub first_uses: FxHashMap<VarId, Span>,
    pub blocks: FxHashMap<VarId, BlockName>,
    /// The qualifiers from `layout(…) in;`. The next two are from `layout(…) uniform;` and `layout(…) buffer;`.
    pub stage_qualifiers: Qualifiers,
    pub uniform_defaults: Qualifiers,
    pub buffer_defaults: Qualifiers,
    /// The default precisions of floats and of integers.
    pub precisions: [Option<Symbol>; 2],
    pub early_depth_test: Option<Span>,
    /// Whether any memory barrier applies to buffers.
    pub orders_buffers: bool,
    /// Whether a type such as `min16float` was promoted to a 16-bit type.
    pub promotes_minimum_precision: bool,
    pub byte_buffers: FxHashSet<VarId>,
    pub counters: FxHashMap<VarId, VarId>,
    /// The entry functions that were skipped because WebGPU does not support their stage.
    pub unsupported_stages: Vec<(Span, &'static str)>,
    pub effect: Effect,
    pub effect_shaders: Vec<EffectShader>,
    pub effect_textures: FxHashMap<VarId, u32>,
    pub views: FxHashMap<VarId, TextureView>,
    pub origins: FxHashMap<VarId, Origin>,
    /// The buffer of the default uniform block, and the original variable of each of its fields.
    pub default_block: Option<(VarId, Vec<VarId>)>,
    /// The generated uniform that holds the render target's height, for flipping `gl_FragCoord.y`.
    pub target_height: Option<VarId>,
}

impl DeclarationInfo {
    pub fn get_qualifiers(&self, owner: QualifierOwner) -> Qualifiers {
        self.qualifiers.get(&owner).copied().unwrap_or_default()
    }

    /// Returns the declared variable that `var` was split from, or `var` itself.
    pub fn get_source_var(&self, var: VarId) -> VarId {
        self.origins.get(&var).map_or(var, |origin| origin.source_var)
    }

    /// Returns the name of `var` that reflection reports to the host.
    pub fn get_source_name(&self, module: &Module, var: VarId) -> String {
        match (self.origins.get(&var), self.blocks.get(&var)) {
            (Some(origin), _) => origin.name.clone(),
            (_, Some(block)) => module[block.name].into(),
            _ => module[module[var].name].into(),
        }
    }
}
