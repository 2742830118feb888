//! One render pass, translated for embedding in an engine's file.

use super::assets::AUDIO_PLACEHOLDER_SECONDS;
use super::channels::{self, ChannelContent, ExportChannel};
use super::{ExportSettings, flip, format_pass_identifier, shaderlab, sliders};
use crate::backend::hlsl::hosts::{self, DDY_SIGN_NAME, EmbeddedPass, EmbeddedTexture, EmbeddedUniform};
use crate::backend::hlsl::{Dialect, Host};
use crate::frontend::Input;
use crate::graph::{ChannelBinding, RenderGraph, RenderPass};
use crate::ir::Module;
use crate::project::media::Recipe;
use crate::project::{PassKind, Source};
use crate::source::{Dimension, SourceDiagnostic, Span};
use crate::transform;

pub struct ExportPass<'a> {
    pub kind: PassKind,
    pub shader: EmbeddedPass,
    /// One for each of `shader.textures`.
    pub channels: Vec<ExportChannel>,
    /// Includes the channels that the shader does not sample, whose size and time it may still read.
    bindings: &'a [Option<ChannelBinding>; 4],
    graph: &'a RenderGraph,
}

impl<'a> ExportPass<'a> {
    pub fn new(
        pass: &RenderPass,
        mut module: Module,
        settings: ExportSettings<'a>,
        host: Host,
        earlier_passes: &[ExportPass],
    ) -> Result<Self, SourceDiagnostic> {
        let (ExportSettings { hlsl, graph }, kind) = (settings, pass.kind);
        let (dialect, bindings) = (Dialect { options: hlsl, host: Some(host) }, &graph.channels[pass.tab]);
        if kind == PassKind::CubeA {
            return Err(dialect.unsupported_error(Span::NONE, "Cube A"));
        } else if kind != PassKind::Image && host == Host::Unreal {
            return Err(dialect.unsupported_error(Span::NONE, "a buffer, because it is one pass with no render target"));
        }
        let uniforms = transform::prepare_for_gpu(&mut module)?.uniforms;
        // Unity stores an image's bottom row first, as `vflip` does, and Unreal its top row. ReShade flips in a pass.
        let is_flipped = |index: usize| {
            bindings[index].as_ref().and_then(|binding| binding.get_media(graph)).is_some_and(|media| {
                matches!(media.source, Source::Texture(_) | Source::Video(_) | Source::Webcam)
                    && host == if media.vflip { Host::Unreal } else { Host::Unity }
            })
        };
        flip::flip_channels(&mut module, is_flipped).map_err(|span| {
            dialect.unsupported_error(
                span,
                "a sampler parameter that receives channels with different `vflip`; a buffer counts as `vflip` on",
            )
        })?;
        if host == Host::Unity {
            shaderlab::rename_properties(&mut module, kind, earlier_passes);
        }
        let options = hlsl.with_slider_values(|name| graph.get_parameter_value(name), &uniforms);
        let texture_prefix = if kind == PassKind::Image { String::new() } else { super::format_pass_identifier(kind) };
        let shader = hosts::embed_pass(module, &options, host, &texture_prefix)?;
        let resolve_channel = |texture: &EmbeddedTexture| match &bindings[texture.channel] {
            Some(binding) => ExportChannel::resolve(graph, binding, host),
            None => Ok(ExportChannel::UNBOUND),
        };
        let channels = shader.textures.iter().map(|texture| {
            let is_unsupported = host == Host::Reshade && texture.dimension == Dimension::Cube;
            let channel = if is_unsupported { Err("a cubemap".into()) } else { resolve_channel(texture) };
            channel.map_err(|content| dialect.unsupported_error(texture.span, &content))
        });
        Ok(Self { kind, channels: channels.collect::<Result<_, _>>()?, shader, bindings, graph })
    }

    /// Returns the pass's name as an identifier, such as `BufferA`.
    pub fn format_identifier(&self) -> String {
        format_pass_identifier(self.kind)
    }

    pub fn reads_input(&self, input: Input) -> bool {
        self.shader.inputs.iter().any(|declaration| declaration.name == input.name())
    }

    pub fn iter_channels(&self) -> impl Iterator<Item = (&EmbeddedTexture, &ExportChannel)> {
        self.shader.textures.iter().zip(&self.channels)
    }

    /// Returns the value of each element of `uniform`, or a single value if it is not an array.
    pub fn get_values(&self, uniform: &EmbeddedUniform) -> Vec<Vec<f64>> {
        let controls = uniform.controls.iter();
        controls.map(|control| sliders::convert_value(self.graph.get_parameter_value(&control.name), control)).collect()
    }

    pub fn has_nonzero_value(&self, uniform: &EmbeddedUniform) -> bool {
        self.get_values(uniform).concat().iter().any(|&component| component != 0.0)
    }

    /// Returns the declarations of the `static` variables that the engine's entry point assigns.
    pub fn format_static_declarations(&self) -> String {
        let inputs = self.shader.inputs.iter().map(|input| format!("static {};\n", input.text));
        inputs.chain(self.shader.needs_ddy_sign.then(|| format!("static float {DDY_SIGN_NAME};\n"))).collect()
    }

    /// Returns an assignment for each input. `format_input` formats those that do not describe a channel.
    pub fn format_input_assignments(
        &self,
        prefix: &str,
        format_input: impl Fn(Input) -> String,
        format_size: impl Fn(&EmbeddedTexture) -> String,
    ) -> String {
        let format_assignment = |input: Input| match input {
            Input::ChannelResolution => {
                let screen_size = format_input(Input::Resolution);
                let sizes = (0..4).map(|index| (index, self.format_channel_size(index, &screen_size, &format_size)));
                sizes.map(|(index, size)| format!("{prefix}iChannelResolution[{index}] = {size};\n")).collect()
            }
            Input::ChannelTime => {
                let times = [0, 1, 2, 3].map(|index| self.format_channel_time(index, format_input(Input::Time)));
                format!("{prefix}iChannelTime = float4({});\n", times.join(", "))
            }
            Input::SampleRate => format!("{prefix}iSampleRate = 44100.0;\n"),
            _ => format!("{prefix}{} = {};\n", input.name(), format_input(input)),
        };
        self.shader
            .inputs
            .iter()
            .filter_map(|declaration| Input::from_name(&declaration.name))
            .map(format_assignment)
            .collect()
    }

    fn find_sampled_channel(&self, index: usize) -> Option<(&EmbeddedTexture, &ChannelContent)> {
        self.iter_channels().find(|(texture, _)| texture.channel == index).map(|(texture, it)| (texture, &it.content))
    }

    fn format_channel_size(
        &self,
        index: usize,
        screen_size: &str,
        format_size: impl Fn(&EmbeddedTexture) -> String,
    ) -> String {
        let Some(binding) = &self.bindings[index] else { return "float3(0.0, 0.0, 0.0)".into() };
        let Some(media) = binding.get_media(self.graph) else { return screen_size.into() };
        match self.find_sampled_channel(index) {
            Some((texture, content)) if !matches!(content, ChannelContent::Volume { .. }) => format_size(texture),
            _ => channels::get_resolution(&media.source).map_or(screen_size.into(), |[width, height, depth]| {
                format!("float3({width}.0, {height}.0, {depth}.0)")
            }),
        }
    }

    /// Music and video files loop. Unity's script sets the duration of the files that it plays.
    fn format_channel_time(&self, index: usize, time: String) -> String {
        let media = self.bindings[index].as_ref().and_then(|binding| binding.get_media(self.graph));
        let Some(source @ (Source::Music(_) | Source::Video(_))) = media.map(|media| &media.source) else {
            return "0.0".into();
        };
        let duration = match (channels::find_recipe(source), self.find_sampled_channel(index)) {
            (Some(Recipe::Beat), _) => format!("{AUDIO_PLACEHOLDER_SECONDS}.0"),
            (None, Some((texture, _))) => format!("{}_Duration", texture.declaration.name),
            _ => return time,
        };
        format!("frac({time} / {duration}) * {duration}")
    }
}
