//! One ReShade effect with a namespace and a pass for each of the shader's passes.
//!
//! Buffers keep Shadertoy's bottom-up row order. Images and the game's back buffer are top-down, so a generated pass
//! copies them flipped. A pass cannot read its own render target, so a buffer that reads itself uses a second one.

mod channels;

use super::sliders::format_constructor;
use super::{Export, ExportPass, indent_lines, join_paragraphs};
use crate::backend::hlsl::hosts::{DDY_SIGN_NAME, ENTRY_POINT_NAME, EmbeddedUniform, HostDeclaration};
use crate::frontend::Input;
use crate::graph::UniformBinding;
use crate::project::{Filter, PassKind, Wrap};

const SCREEN_SIZE: [&str; 2] = ["BUFFER_WIDTH", "BUFFER_HEIGHT"];

const SCREEN_MIP_LEVELS: &str = "BUFFER_MIP_LEVELS";

const TIME_DECLARATION: &str = "uniform float Milliseconds < source = \"timer\"; >;";

const VERTEX_STAGE: &str = "float4 fullscreenTriangle(uint id : SV_VertexID) : SV_Position {
    return float4(id == 2 ? 3.0 : -1.0, id == 1 ? -3.0 : 1.0, 0.0, 1.0);
}";

/// ReShade counts frames from the start of the game and does not retain clicks, so both are stored in a texture.
const STATE_DECLARATIONS: &str = "uniform float2 MousePosition < source = \"mousepoint\"; >;
uniform bool IsPressed < source = \"mousebutton\"; keycode = 0; >;

// The left texel counts frames, and the right one is iMouse.
texture2D StateTexture { Width = 2; Format = RGBA32F; };
texture2D LastStateTexture { Width = 2; Format = RGBA32F; };
sampler2D State { Texture = StateTexture; };
sampler2D LastState { Texture = LastStateTexture; };

float4 updateState(float4 position : SV_Position) : SV_Target {
    float4 last = tex2Dfetch(LastState, int2(position.xy));
    float2 pointer = float2(MousePosition.x, BUFFER_HEIGHT - MousePosition.y);
    if (position.x < 1.0) return last + 1.0;
    if (!IsPressed) return float4(last.xy, -abs(last.zw));
    return last.z > 0.0 ? float4(pointer, last.z, -abs(last.w)) : float4(pointer, pointer);
}

float4 saveState(float4 position : SV_Position) : SV_Target {
    return tex2Dfetch(State, int2(position.xy));
}";

/// The declarations that all passes share, and the passes of the technique.
struct EffectBuilder {
    notes: String,
    shared: Vec<String>,
    passes: Vec<String>,
    has_screen_mipmaps: bool,
}

pub fn generate_files(export: &Export) -> Vec<(&'static str, String)> {
    let mut effect = EffectBuilder {
        notes: String::new(),
        shared: list_time_uniforms(export).chain([VERTEX_STAGE]).map(String::from).collect(),
        passes: Vec::new(),
        has_screen_mipmaps: false,
    };
    if export.reads_input(Input::Frame) || export.reads_input(Input::Mouse) {
        effect.shared.push(STATE_DECLARATIONS.into());
        effect.add_pass("Shadertoy::updateState", Some("StateTexture"));
        effect.add_pass("Shadertoy::saveState", Some("LastStateTexture"));
    }
    for export_pass in export.iter_buffers() {
        effect.add_render_target(
            &format!("{}Texture", export_pass.format_identifier()),
            SCREEN_SIZE,
            "RGBA32F",
            export.needs_mipmaps(export_pass.kind),
        );
    }
    let namespaces: Vec<_> =
        export.passes.iter().map(|export_pass| effect.format_pass_namespace(export_pass)).collect();
    let EffectBuilder { notes, shared, passes, has_screen_mipmaps } = effect;
    let macros = if has_screen_mipmaps { format_screen_mip_levels() } else { String::new() };
    let shared = format!(
        "namespace Shadertoy {{\n{}}}",
        indent_lines(&join_paragraphs(&Vec::from_iter(shared.iter().map(String::as_str))), 1)
    );
    let technique = format!("technique {} {{\n{}}}", export.name, indent_lines(&passes.join("\n"), 1));
    // ReShade parses `/*/` as a complete comment.
    let contents = join_paragraphs(&[&shared, &namespaces.join("\n\n"), &technique]).replace("/*/", "/* /");
    let notes = format!(
        "{}// Put it in ReShade's Shaders directory. It needs ReShade 6 and Direct3D 10 or later, OpenGL or Vulkan.\n{notes}",
        export.credit
    );
    // Effects share textures that have the same qualified name, so each effect has its own namespace.
    vec![(".fx", format!("{notes}{macros}\nnamespace {}Effect {{\n\n{contents}\n}}\n", export.name))]
}

/// Defines the length of the screen's whole mip chain, up to 16,384 pixels. More levels than fit are an error.
fn format_screen_mip_levels() -> String {
    let format_branch = |levels: u32| {
        let (directive, side) = (if levels == 15 { "if" } else { "elif" }, 1 << (levels - 1));
        format!("#{directive} (BUFFER_WIDTH | BUFFER_HEIGHT) >= {side}\n#define {SCREEN_MIP_LEVELS} {levels}\n")
    };
    format!("\n{}#endif\n", (1..=15).rev().map(format_branch).collect::<String>())
}

/// ` = value` for a uniform whose slider is not at zero.
fn format_initializer(export_pass: &ExportPass, uniform: &EmbeddedUniform) -> String {
    let format_element = |(control, value): (&UniformBinding, Vec<f64>)| {
        // A `bool` is passed as a `uint`.
        let control = UniformBinding { scalar: control.scalar.replace("bool", "uint"), ..control.clone() };
        format_constructor(&format!("{}{}", control.scalar, control.components), &control, &value)
    };
    let elements: Vec<_> = uniform.controls.iter().zip(export_pass.get_values(uniform)).map(format_element).collect();
    match &elements[..] {
        _ if !export_pass.has_nonzero_value(uniform) => String::new(),
        [only] if uniform.declaration.ty.is_scalar_or_vector() => format!(" = {only}"),
        _ => format!(" = {{ {} }}", elements.join(", ")),
    }
}

fn list_time_uniforms(export: &Export) -> impl Iterator<Item = &'static str> {
    let declarations = [
        (&[Input::Time, Input::ChannelTime][..], TIME_DECLARATION),
        (&[Input::TimeDelta, Input::FrameRate], "uniform float FrameMilliseconds < source = \"frametime\"; >;"),
        (&[Input::Date], "uniform float4 Date < source = \"date\"; >;"),
    ];
    let used = declarations.into_iter().filter(|(inputs, _)| inputs.iter().any(|&input| export.reads_input(input)));
    used.map(|(_, declaration)| declaration)
}

fn format_input_value(input: Input) -> String {
    match input {
        Input::Resolution => "float3(BUFFER_WIDTH, BUFFER_HEIGHT, 1.0)",
        Input::Mouse => "tex2Dfetch(Shadertoy::State, int2(1, 0))",
        Input::Frame => "int(tex2Dfetch(Shadertoy::State, int2(0, 0)).x) - 1",
        // Shadertoy counts months from zero.
        Input::Date => "Shadertoy::Date - float4(0.0, 1.0, 0.0, 0.0)",
        Input::TimeDelta => "Shadertoy::FrameMilliseconds / 1000.0",
        Input::FrameRate => "1000.0 / Shadertoy::FrameMilliseconds",
        _ => "Shadertoy::Milliseconds / 1000.0",
    }
    .into()
}

impl EffectBuilder {
    fn add_shared_declaration(&mut self, text: String) -> bool {
        let is_new = !self.shared.contains(&text);
        self.shared.extend(is_new.then_some(text));
        is_new
    }

    fn add_pass(&mut self, shader: &str, target: Option<&str>) {
        let target = target.map_or(String::new(), |name| format!(" RenderTarget = Shadertoy::{name};"));
        self.passes
            .push(format!("pass {{ VertexShader = Shadertoy::fullscreenTriangle; PixelShader = {shader};{target} }}"));
    }

    fn add_note(&mut self, note: String) {
        self.notes.extend((!self.notes.contains(&note)).then_some(note));
    }

    fn add_render_target(&mut self, name: &str, [width, height]: [&str; 2], format: &str, has_mipmaps: bool) -> bool {
        let levels = match width.parse::<u32>().ok().max(height.parse().ok()) {
            _ if !has_mipmaps => String::new(),
            Some(side) => format!(" MipLevels = {};", side.bit_width()),
            None => {
                self.has_screen_mipmaps = true;
                format!(" MipLevels = {SCREEN_MIP_LEVELS};")
            }
        };
        self.add_shared_declaration(format!(
            "texture2D {name} {{ Width = {width}; Height = {height}; Format = {format};{levels} }};"
        ))
    }

    /// Adds a pass that copies the shared texture `from` to `to`. `row` is the expression for the source row.
    fn add_copy_pass(&mut self, from: &str, to: &str, row: &str) {
        self.add_shared_declaration(format!(
            "sampler2D {from}Texels {{ Texture = {from}; }};
float4 copy{from}(float4 position : SV_Position) : SV_Target {{
    return tex2Dfetch({from}Texels, int2(position.x, {row}));
}}"
        ));
        self.add_pass(&format!("Shadertoy::copy{from}"), Some(to));
    }

    fn format_pass_namespace(&mut self, export_pass: &ExportPass) -> String {
        let (shader, name, mut declarations) = (&export_pass.shader, export_pass.format_identifier(), String::new());
        for uniform in &shader.uniforms {
            let (HostDeclaration { ty, text, .. }, name) = (&uniform.declaration, &uniform.controls[0].name);
            let control = format!(
                " < ui_type = \"drag\"; ui_label = \"{name}\"; ui_category = \"{}\"; >",
                export_pass.kind.name()
            );
            let control = if ty.is_scalar_or_vector() { &control } else { "" };
            declarations += &format!("uniform {text}{control}{};\n", format_initializer(export_pass, uniform));
        }
        for (texture, channel) in export_pass.iter_channels() {
            let source = self.declare_channel_texture(&format!("{name}Channel{}", texture.channel), channel);
            let filter = match channel.filter {
                Filter::Nearest => " MagFilter = POINT; MinFilter = POINT; MaxLOD = 0.0;",
                Filter::Linear => " MaxLOD = 0.0;",
                Filter::Mipmap => "",
            };
            let wrap =
                if channel.wrap == Wrap::Repeat { " AddressU = WRAP; AddressV = WRAP; AddressW = WRAP;" } else { "" };
            declarations +=
                &format!("{} {{ Texture = Shadertoy::{source};{filter}{wrap} }};\n", texture.declaration.text);
        }
        let mut body = export_pass.format_input_assignments("", format_input_value, |texture| {
            format!("float3(tex2Dsize({}), 1.0)", texture.declaration.name)
        });
        let (draw, target) = (format!("{name}::draw"), format!("{name}Texture"));
        if export_pass.kind == PassKind::Image {
            body.extend(shader.needs_ddy_sign.then(|| format!("{DDY_SIGN_NAME} = -1.0;\n")));
            body += &format!("return {ENTRY_POINT_NAME}(float4(position.x, BUFFER_HEIGHT - position.y, 0.5, 1.0));");
            self.add_pass(&draw, None);
        } else {
            body += &format!("return {ENTRY_POINT_NAME}(position);");
            if export_pass.channels.iter().any(|channel| channel.get_buffer() == Some(export_pass.kind)) {
                let next = format!("Next{name}");
                self.add_render_target(&next, SCREEN_SIZE, "RGBA32F", false);
                self.add_pass(&draw, Some(&next));
                self.add_copy_pass(&next, &target, "position.y");
            } else {
                self.add_pass(&draw, Some(&target));
            }
        }
        let draw = format!("float4 draw(float4 position : SV_Position) : SV_Target {{\n{}}}", indent_lines(&body, 1));
        let contents = join_paragraphs(&[
            &(declarations + &export_pass.format_static_declarations()),
            &shader.data,
            &shader.code,
            &draw,
        ]);
        format!("namespace {name} {{\n{}}}", indent_lines(&contents, 1))
    }
}
