//! The C# script of a Unity export, which draws the buffers and supplies the inputs that a material lacks.
//!
//! `main.cs` is the template. Each other `.cs` file has the methods for one kind of channel, and is included if used.

use super::get_filter_mode;
use crate::backend::hlsl::hosts::EmbeddedUniform;
use crate::export::channels::{ChannelContent, ExportChannel, VIDEO_PLACEHOLDER_SIZE};
use crate::export::sliders::format_components;
use crate::export::{Export, ExportImage, format_pass_identifier, indent_lines};
use crate::project::{Filter, PassKind};

const ANALYZER: &str = include_str!("analyzer.cs");
const VIDEO_FRAMES: &str = include_str!("video_frames.cs");

/// Returns the call that opens the channel of the texture `property`, and the methods that it needs. Returns `None`
/// unless the script generates or loads the channel's texture.
fn format_open_call(property: &str, channel: &ExportChannel) -> Option<(String, &'static [&'static str])> {
    let has_mipmaps = channel.filter == Filter::Mipmap;
    // `Resources.Load` takes a name without its extension.
    let format_resource = |file: &ExportImage| format!("\"{}\"", file.name.split('.').next().unwrap_or_default());
    Some(match &channel.content {
        ChannelContent::Keyboard => ("OpenKeyboard()".into(), &[include_str!("keyboard.cs")]),
        ChannelContent::Volume { file: file @ ExportImage { size: [width, height], .. }, depth } => (
            format!("OpenVolume({}, {width}, {height}, {depth}, {has_mipmaps})", format_resource(file)),
            &[include_str!("volume.cs")],
        ),
        ChannelContent::Audio(file) => (
            format!("OpenAudio(\"{property}\", {}, {has_mipmaps})", format_resource(file)),
            &[include_str!("audio.cs"), ANALYZER],
        ),
        ChannelContent::Microphone => {
            (format!("OpenMicrophone({has_mipmaps})"), &[include_str!("microphone.cs"), ANALYZER])
        }
        ChannelContent::Video(file) => (
            format!("OpenVideo(\"{property}\", {}, {has_mipmaps})", format_resource(file)),
            &[include_str!("video.cs"), VIDEO_FRAMES],
        ),
        ChannelContent::Webcam => (format!("OpenWebcam({has_mipmaps})"), &[include_str!("webcam.cs"), VIDEO_FRAMES]),
        ChannelContent::VideoPlaceholder([red, green, blue]) => {
            let (backdrop, [width, height]) =
                (format!("new Vector4({red}f, {green}f, {blue}f)"), VIDEO_PLACEHOLDER_SIZE);
            let call = format!("OpenVideoPlaceholder({backdrop}, new Vector2Int({width}, {height}), {has_mipmaps})");
            (call, &[include_str!("video_placeholder.cs")])
        }
        ChannelContent::Blank | ChannelContent::Zero | ChannelContent::Buffer(_) | ChannelContent::Image(_) => {
            return None;
        }
    })
}

/// The parts of the script that depend on the project.
#[derive(Default)]
pub struct Script {
    /// The statements of `Start` and of `Update`.
    setup: Vec<String>,
    steps: String,
    methods: Vec<&'static str>,
}

impl Script {
    pub fn new(export: &Export) -> Self {
        let mut script = Self::default();
        for export_pass in &export.passes {
            let is_set_array = |uniform: &&EmbeddedUniform| {
                !uniform.declaration.ty.is_scalar_or_vector() && export_pass.has_nonzero_value(uniform)
            };
            for uniform in export_pass.shader.uniforms.iter().filter(is_set_array) {
                script.set_array(&uniform.declaration.name, &export_pass.get_values(uniform));
            }
            for (texture, channel) in export_pass.iter_channels() {
                script.bind_channel(&texture.declaration.name, channel);
            }
            if export_pass.kind != PassKind::Image {
                script.steps += &format!("Draw({});\n", export_pass.format_identifier());
            }
        }
        script
    }

    pub fn is_empty(&self) -> bool {
        self.setup.is_empty() && self.steps.is_empty()
    }

    fn set_array(&mut self, name: &str, values: &[Vec<f64>]) {
        let format_vector =
            |value: &Vec<f64>| format!("    new Vector4({}f),\n", format_components(value).replace(',', "f,"));
        let vectors: String = values.iter().map(format_vector).collect();
        let statement = format!("material.SetVectorArray(\"{name}\", new[] {{\n{vectors}}});\n");
        self.setup.extend((!self.setup.contains(&statement)).then_some(statement));
    }

    fn bind_channel(&mut self, property: &str, channel: &ExportChannel) {
        let sampler = format!("FilterMode.{}, TextureWrapMode.{:?}", get_filter_mode(channel.filter), channel.wrap);
        if let Some(buffer) = channel.get_buffer().map(format_pass_identifier) {
            let textures = if channel.filter == Filter::Mipmap { "mipmapped" } else { "outputs" };
            self.steps += &format!("Bind(\"{property}\", {textures}[{buffer}], {sampler});\n");
        } else if let Some((call, methods)) = format_open_call(property, channel) {
            self.setup.push(format!("AddChannel(\"{property}\", {call}, {sampler});\n"));
            for method in methods {
                self.methods.extend((!self.methods.contains(method)).then_some(method));
            }
        }
    }

    pub fn format(&self, export: &Export, template: &str) -> String {
        let buffers = || export.iter_buffers().map(|export_pass| export_pass.kind);
        let format_index = |(index, kind)| format!("    const int {} = {index};\n", format_pass_identifier(kind));
        let mipmaps: Vec<_> = buffers().map(|kind| export.needs_mipmaps(kind).to_string()).collect();
        // By lines, because a checkout may have given the template CRLF.
        let fill_line = |line: &str| match line.trim() {
            "// BUFFER_INDICES" => buffers().enumerate().map(format_index).collect(),
            "// SETUP" => indent_lines(&self.setup.concat(), 2),
            "// STEPS" => indent_lines(&self.steps, 2),
            "// METHODS" => self.methods.iter().flat_map(|method| ["\n".into(), indent_lines(method, 1)]).collect(),
            _ => line.replace("MIPMAPS", &mipmaps.join(", ")).replace("NAME", &export.name) + "\n",
        };
        export.credit.clone() + &template.lines().map(fill_line).collect::<String>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_does_not_depend_on_the_templates_line_endings() {
        let export = Export { name: "Sea".into(), credit: String::new(), passes: Vec::new() };
        let template = include_str!("main.cs").replace("\r\n", "\n");
        let script = Script::default().format(&export, &template.replace('\n', "\r\n"));
        assert_eq!(script, Script::default().format(&export, &template));
        let markers = ["BUFFER_INDICES", "SETUP", "STEPS", "METHODS", "MIPMAPS", "NAME"];
        assert!(markers.iter().all(|marker| !script.contains(marker)));
    }
}
