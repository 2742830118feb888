//! The interface of a vertex, fragment or compute shader to its host and to the other stages.
//!
//! For every source language, the IR uses WebGPU's conventions: clip-space y points up and depth ranges from 0 to 1;
//! the window origin is top left, and a fragment's `position.w` is the reciprocal of the clip-space w.

use serde::{Deserialize, Serialize};

use super::{Module, Resource, Scalar, StructId, Type, VarId};
use crate::source::{Language, Span, Stage};

/// The entry function takes only `inputs` and returns only `outputs`. Each is a scalar or a vector of numbers, alone
/// or as a field of a struct that holds nothing else. No function calls the entry function.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interface {
    pub language: Language,
    pub stage: Stage,
    /// The entry function's name and span in the source.
    pub entry_name: String,
    pub entry_span: Span,
    pub inputs: Vec<InterfaceVariable>,
    pub outputs: Vec<InterfaceVariable>,
    /// For a fragment shader, the outputs of the vertex shader that it was linked to, if any.
    pub linked: Vec<InterfaceVariable>,
    /// One for each item whose storage is `Storage::Resource`.
    pub resources: Vec<Resource>,
    /// The id of each item whose storage is `Storage::Override`.
    pub constants: Vec<(VarId, u32)>,
    pub workgroup_size: [u32; 3],
    /// For each axis whose size names a constant, the expression.
    pub workgroup_size_exprs: [Option<super::SizeId>; 3],
    /// The span of the source's request for early depth testing, if any.
    pub early_depth_test: Option<Span>,
    /// The uniform buffer that receives the loose uniforms.
    pub default_buffer: Option<VarId>,
    /// The fragment position, if functions read it as a global instead of the entry function receiving it.
    pub frag_coord: Option<FragCoord>,
    /// Whether an array, vector or matrix index that is out of range selects the nearest element.
    pub clamps_indices: bool,
    /// The render pass that the shader draws, if its host is fixed.
    #[serde(skip)]
    pub render_pass: Option<PassDescription>,
}

/// A fragment shader without inputs, outputs or resources.
impl Default for Interface {
    fn default() -> Self {
        Self {
            language: Language::Glsl,
            stage: Stage::Fragment,
            entry_name: String::new(),
            entry_span: Span::NONE,
            inputs: Vec::new(),
            outputs: Vec::new(),
            linked: Vec::new(),
            resources: Vec::new(),
            constants: Vec::new(),
            workgroup_size: [1; 3],
            workgroup_size_exprs: [None; 3],
            early_depth_test: None,
            default_buffer: None,
            frag_coord: None,
            clamps_indices: false,
            render_pass: None,
        }
    }
}

/// The position (x, y, 0.5, 1) of a fragment of a full-screen triangle, with its origin at the bottom left.
/// `transform::lower_frag_coord` computes it from a new parameter of the entry function.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FragCoord {
    /// A `vec4` whose storage is `Storage::Input`.
    pub var: VarId,
    /// If the render target is displayed, the uniform that holds its size. Any other target stores its bottom row
    /// first, so y needs no flip.
    pub window_size: Option<VarId>,
}

/// The name of a full-screen render pass, and the lines of the header comment that explain how to draw it.
#[derive(Clone, Debug)]
pub struct PassDescription {
    pub name: &'static str,
    pub instructions: Vec<&'static str>,
}

impl PassDescription {
    pub fn format_instructions(&self) -> String {
        self.instructions.iter().flat_map(|line| ["// ", line, "\n"]).collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InterfaceVariable {
    pub site: InterfaceSite,
    /// The access path in the source, such as `lights[1].color`.
    pub name: String,
    pub ty: Type,
    pub role: InterfaceBinding,
    /// The semantic from an HLSL source, in uppercase and with its index, such as `TEXCOORD0`.
    pub semantic: Option<String>,
    pub interpolation: Interpolation,
    pub sampling: Sampling,
    pub is_invariant: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InterfaceSite {
    /// A parameter of the entry function, by index.
    Param(usize),
    Field(StructId, u32),
    Result,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InterfaceBinding {
    /// An attribute, a varying or a color target.
    Location(u32),
    /// The second color for target 0, in dual-source blending.
    SecondColor,
    Builtin(BuiltinValue),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Interpolation {
    #[default]
    Perspective,
    Linear,
    Flat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sampling {
    #[default]
    Centre,
    Centroid,
    Sample,
}

macro_rules! systems {
    ($($id:ident $ty:expr, $wgsl:literal, $hlsl:literal;)*) => {
        /// A built-in input or output, which the GPU supplies or consumes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum BuiltinValue { $($id),* }

        impl BuiltinValue {
            pub const ALL: &[Self] = &[$(Self::$id),*];

            /// Returns the type. `ClipDistances`, the only array-typed interface variable, returns its element type.
            pub fn ty(self) -> Type {
                match self { $(Self::$id => $ty),* }
            }

            /// Empty if WGSL has none.
            pub fn wgsl(self) -> &'static str {
                match self { $(Self::$id => $wgsl),* }
            }

            /// Empty if HLSL has none.
            pub fn hlsl(self) -> &'static str {
                match self { $(Self::$id => $hlsl),* }
            }
        }
    };
}

const UVEC3: Type = Type::Vector(Scalar::Uint, 3);

systems! {
    Position Type::VEC4, "position", "SV_Position";
    VertexIndex Type::UINT, "vertex_index", "SV_VertexID";
    InstanceIndex Type::UINT, "instance_index", "SV_InstanceID";
    ClipDistances Type::FLOAT, "clip_distances", "SV_ClipDistance";
    PointSize Type::FLOAT, "", "PSIZE";
    PointCoord Type::VEC2, "", "";
    FrontFacing Type::BOOL, "front_facing", "SV_IsFrontFace";
    SampleIndex Type::UINT, "sample_index", "SV_SampleIndex";
    SampleMask Type::UINT, "sample_mask", "SV_Coverage";
    Depth Type::FLOAT, "frag_depth", "SV_Depth";
    PrimitiveIndex Type::UINT, "primitive_index", "SV_PrimitiveID";
    Layer Type::UINT, "", "SV_RenderTargetArrayIndex";
    Viewport Type::UINT, "", "SV_ViewportArrayIndex";
    ViewIndex Type::UINT, "", "SV_ViewID";
    GlobalId UVEC3, "global_invocation_id", "SV_DispatchThreadID";
    LocalId UVEC3, "local_invocation_id", "SV_GroupThreadID";
    LocalIndex Type::UINT, "local_invocation_index", "SV_GroupIndex";
    WorkgroupId UVEC3, "workgroup_id", "SV_GroupID";
    WorkgroupCount UVEC3, "num_workgroups", "";
}

impl BuiltinValue {
    pub fn is_available(self, stage: Stage, is_output: bool) -> bool {
        use BuiltinValue::*;
        match (stage, is_output) {
            (Stage::Vertex, false) => matches!(self, VertexIndex | InstanceIndex | ViewIndex),
            (Stage::Vertex, true) => matches!(self, Position | ClipDistances | PointSize | Layer | Viewport),
            (Stage::Fragment, false) => {
                matches!(
                    self,
                    Position
                        | PointCoord
                        | FrontFacing
                        | SampleIndex
                        | SampleMask
                        | PrimitiveIndex
                        | Layer
                        | Viewport
                        | ViewIndex
                )
            }
            (Stage::Fragment, true) => matches!(self, Depth | SampleMask),
            (Stage::Compute, _) => {
                !is_output && matches!(self, GlobalId | LocalId | LocalIndex | WorkgroupId | WorkgroupCount)
            }
        }
    }
}

impl InterfaceVariable {
    /// Creates the output for color target 0, as the entry function's result.
    pub fn create_color_output() -> Self {
        Self { name: "color".into(), role: InterfaceBinding::Location(0), ..Self::from_builtin(BuiltinValue::Position) }
    }

    /// Creates the variable for a built-in value. The caller must set `site`.
    pub fn from_builtin(builtin: BuiltinValue) -> Self {
        let (interpolation, sampling) = Default::default();
        let (name, ty, role) = (builtin.wgsl().into(), builtin.ty(), InterfaceBinding::Builtin(builtin));
        Self {
            site: InterfaceSite::Result,
            name,
            ty,
            role,
            semantic: None,
            interpolation,
            sampling,
            is_invariant: false,
            span: Span::NONE,
        }
    }
}

impl Interface {
    /// Whether this describes the module's entry function. It does not before linking, or if a module merges several.
    pub fn is_linked(&self) -> bool {
        !self.entry_name.is_empty()
    }

    /// Compares `stage` in a form that is constant in the lite build, which has only fragment shaders.
    pub fn has_stage(&self, stage: Stage) -> bool {
        stage == if crate::LITE { Stage::Fragment } else { self.stage }
    }

    pub fn variables(&self) -> impl Iterator<Item = &InterfaceVariable> {
        self.inputs.iter().chain(&self.outputs)
    }

    pub fn find_variable(&self, site: InterfaceSite) -> Option<&InterfaceVariable> {
        self.variables().find(|variable| variable.site == site)
    }

    pub fn is_output(&self, site: InterfaceSite) -> bool {
        self.outputs.iter().any(|output| output.site == site)
    }

    pub fn uses_dual_source_blending(&self) -> bool {
        self.outputs.iter().any(|output| output.role == InterfaceBinding::SecondColor)
    }
}

impl Module {
    /// Returns the id of the override `var`. The synthesized override has id 0.
    pub fn get_override_id(&self, var: VarId) -> u32 {
        self.interface.constants.iter().find(|(candidate, _)| *candidate == var).map_or(0, |(_, id)| *id)
    }
}
