//! The parts of the loaded render graph that the JavaScript API exposes, as `outline` and `schedule`.

use serde::Serialize;
use tsify::Tsify;

use crate::graph::{ChannelBinding, Geometry, GraphOutput, OutputResource, Parameter, RenderGraph, TextureSource};
use crate::project::{Filter, PassKind, Wrap};
use crate::source::Dimension;

#[derive(Serialize, Tsify)]
pub struct Outline {
    controls: Vec<Control>,
    /// The outputs that `PipelineView::output` selects from. Empty for a Shadertoy shader.
    outputs: Vec<OutputOutline>,
    /// For each tab, the name of the texture that reads each channel, or an empty string. Empty for a Shadertoy shader.
    channels: Vec<[String; 4]>,
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct OutputOutline {
    name: String,
    /// The output is a storage buffer, which `readStorage` reads.
    is_buffer: bool,
    /// The output draws `PipelineView::mesh`.
    has_mesh: bool,
    /// The size that an effect was translated for.
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<[u32; 2]>,
}

/// A uniform or a specialization constant that the user can set.
#[derive(Serialize, Tsify)]
pub struct Control {
    /// The name to pass to `setUniform`.
    name: String,
    scalar: String,
    /// The default value, with one number for each component.
    value: Vec<f64>,
    #[serde(rename = "isColour")]
    is_color: bool,
    /// These come from ReShade's annotations, and are empty without them.
    label: String,
    tooltip: String,
    category: String,
    choices: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    min: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<f64>,
}

#[derive(Serialize, Tsify)]
pub struct ScheduledPass {
    kind: PassKind,
    /// Inferred channels are included.
    channels: Vec<Option<ScheduledChannel>>,
}

#[derive(Serialize, Tsify)]
pub struct ScheduledChannel {
    filter: Filter,
    wrap: Wrap,
    /// The dimension of the texture that `readChannel` returns. Absent for a channel that reads a pass.
    dimension: Option<Dimension>,
}

pub fn build_outline(graph: &RenderGraph) -> Outline {
    let create_control = |parameter: Parameter| {
        let Parameter { name, scalar, default, is_color, label, tooltip, category, choices, min, max, step, .. } =
            parameter;
        Control { name, scalar, value: default, is_color, label, tooltip, category, choices, min, max, step }
    };
    let describe_output = |output: &GraphOutput| {
        let draw = output.passes.last().and_then(|&index| graph.passes[index].get_draw());
        OutputOutline {
            name: output.name.clone(),
            is_buffer: matches!(output.resource, OutputResource::Buffer(_)),
            has_mesh: draw
                .is_some_and(|it| matches!(&it.geometry, Geometry::Mesh(layout) if !layout.attributes.is_empty())),
            size: output.fixed_size,
        }
    };
    Outline {
        controls: graph.parameters.iter().cloned().map(create_control).collect(),
        outputs: graph.iter_selectable_outputs().map(describe_output).collect(),
        channels: graph.channel_textures.clone(),
    }
}

pub fn list_scheduled_passes(graph: &RenderGraph) -> impl Iterator<Item = ScheduledPass> {
    let describe_channel = |ChannelBinding { source, filter, wrap, .. }| {
        let media = if let TextureSource::Media(index) = source { Some(&graph.media[index]) } else { None };
        ScheduledChannel { filter, wrap, dimension: media.map(|media| media.source.dimension()) }
    };
    graph.passes.iter().filter(|pass| pass.kind != PassKind::File).map(move |pass| ScheduledPass {
        kind: pass.kind,
        channels: graph.channels[pass.tab].map(|it| it.map(describe_channel)).into(),
    })
}
