//! The contents of uniform buffers: built-in inputs, which the host computes, and parameters, which the user sets.

use serde::Serialize;

use super::{Annotation, BoundResource, Member, ResourceKind};
use crate::source::Language;

/// One member of a uniform buffer.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Uniform {
    pub member: Member,
    /// The name under which the user can replace `value`.
    pub parameter_name: Option<String>,
    pub value: UniformValue,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum UniformValue {
    /// A parameter's default value. It is repeated if the member has more scalars.
    Default(Vec<f64>),
    Time,
    /// Unity's `_Time`: (t / 20, t, 2t, 3t).
    UnityTime,
    TimeDelta,
    FrameRate,
    Frame,
    Date,
    Mouse,
    /// The size of the displayed image: (width, height, 1), or in four components with its reciprocal.
    Resolution,
    /// The size of the pass's target: (width, height, 1).
    TargetResolution,
    Height,
    TexelSize,
    Aspect,
    SampleRate,
    ChannelTimes {
        tab: usize,
    },
    ChannelResolutions {
        tab: usize,
    },
    /// The length of the storage buffers' runtime-sized arrays.
    ElementCount,
    /// The integers that differ between the draws of one pass: the target's layer or the index of the first audio
    /// sample, and then the two selectors of a probe.
    DrawParameters,
    /// A matrix of the camera, for the clip space of `language`.
    Transform {
        transform: Transform,
        language: Language,
    },
    /// The `source` annotation of a ReShade uniform.
    EffectSource(String),
}

/// A transform between coordinate spaces, which are numbered in order: object, world, view and clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Transform {
    pub from: usize,
    pub to: usize,
    pub is_transposed: bool,
}

pub const CLIP_SPACE: usize = 3;
pub const CAMERA_POSITION: [f64; 3] = [0.0, 0.0, 3.2];

/// A scalar or vector uniform, or a specialization constant, that the user can set.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Parameter {
    /// The key in `Options::uniforms`, such as `lights[1].color`.
    pub name: String,
    pub scalar: String,
    /// One number for each component.
    pub default: Vec<f64>,
    /// The current value: the components that the user has set, and the default of any other.
    pub value: Vec<f64>,
    pub is_color: bool,
    /// The remaining fields come from ReShade's annotations, and are empty without them.
    pub label: String,
    pub tooltip: String,
    pub category: String,
    pub choices: Vec<String>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub step: Option<f64>,
}

pub(crate) fn find_annotation<'a>(annotations: &'a [Annotation], name: &str) -> Option<&'a Annotation> {
    annotations.iter().find(|annotation| annotation.name == name)
}

/// Returns the first number of the annotation `name`.
pub(crate) fn get_annotation_number(annotations: &[Annotation], name: &str) -> Option<f64> {
    find_annotation(annotations, name)?.numbers.first().copied()
}

impl BoundResource {
    /// Returns the name under which the user sets `member`. Members of storage buffers often share a name, so theirs is
    /// prefixed with the buffer's.
    pub fn format_parameter_name(&self, member: &Member) -> String {
        let member_name = member.name.replace("[]", "");
        let member_name = member_name.trim_start_matches('.');
        if member_name.is_empty() {
            self.name.clone()
        } else if self.kind != ResourceKind::StorageBuffer || member_name.split('.').next() == Some(&self.name) {
            member_name.into()
        } else {
            format!("{}.{member_name}", self.name)
        }
    }
}

impl Member {
    /// Returns the scalar count, or that of one element for a runtime-sized array.
    pub fn count_scalars(&self) -> usize {
        let array_lengths = self.arrays.iter().map(|array| array.length.max(1) as usize);
        array_lengths.product::<usize>() * (self.columns * self.components) as usize
    }

    pub fn is_runtime_sized(&self) -> bool {
        self.arrays.first().is_some_and(|array| array.length == 0)
    }

    /// Returns the scalars of the identity matrix with this member's shape.
    pub fn create_identity_matrix(&self) -> Vec<f64> {
        let is_diagonal = |index| index / self.components == index % self.components;
        (0..self.columns * self.components).map(|index| f64::from(is_diagonal(index))).collect()
    }
}
