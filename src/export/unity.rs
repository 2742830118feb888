//! A Unity shader for any mesh and any render pipeline and, if it needs one, a script that sets its inputs.
//!
//! Unity stores a texture's bottom row first on every platform, as Shadertoy does, so only the coordinates of an
//! image without `vflip` are flipped.

mod script;

use super::channels::{ChannelContent, ExportChannel, VIDEO_PLACEHOLDER_FUNCTION, VIDEO_PLACEHOLDER_SIZE};
use super::sliders::format_components;
use super::{Export, ExportPass, SRGB_TO_LINEAR, indent_lines, join_paragraphs};
use crate::backend::hlsl::hosts::{DDY_SIGN_NAME, ENTRY_POINT_NAME, EmbeddedTexture, EmbeddedUniform};
use crate::frontend::Input;
use crate::ir::*;
use crate::project::{Filter, PassKind};
use script::Script;

/// The inputs that only the script can supply, with their material properties.
const SCRIPT_INPUTS: [(Input, &str); 3] = [
    (Input::Frame, "[HideInInspector] _Frame (\"Frame\", Float) = 0"),
    (Input::Mouse, "_Mouse (\"Mouse\", Vector) = (0, 0, 0, 0)"),
    (Input::Date, "[HideInInspector] _Date (\"Date\", Vector) = (2000, 0, 1, 0)"),
];

/// Unity's declarations that each input needs, besides `_Resolution`.
const INPUT_DECLARATIONS: [(&[Input], &str); 5] = [
    (&[Input::Time, Input::ChannelTime], "float4 _Time"),
    (&[Input::TimeDelta, Input::FrameRate], "float4 unity_DeltaTime"),
    (&[Input::Frame], "float _Frame"),
    (&[Input::Mouse], "float4 _Mouse"),
    (&[Input::Date], "float4 _Date"),
];

/// Reverts the sRGB decoding of a video frame.
const VIDEO_FRAME_PROGRAM: &str = "Texture2D _VideoFrame;
SamplerState sampler_VideoFrame;

float4 frag(Varyings input) : SV_Target {
    float3 color = _VideoFrame.Sample(sampler_VideoFrame, input.uv).rgb;
    #ifndef UNITY_COLORSPACE_GAMMA
    color = lerp(color * 12.92, 1.055 * pow(abs(color), 1.0 / 2.4) - 0.055, step(0.0031308, color));
    #endif
    return float4(color, 1.0);
}
";

const VERTEX_STAGE: &str = "float4x4 unity_ObjectToWorld;
float4x4 unity_MatrixVP;

struct Varyings {
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
};

Varyings vert(float4 position : POSITION, float2 uv : TEXCOORD0) {
    Varyings output = {mul(unity_MatrixVP, mul(unity_ObjectToWorld, position)), uv};
    return output;
}";

pub fn generate_files(export: &Export) -> Vec<(&'static str, String)> {
    let script = Script::new(export);
    let needs_script = !script.is_empty() || SCRIPT_INPUTS.iter().any(|(input, _)| export.reads_input(*input));
    let Export { name, credit, .. } = export;
    let mut notes = String::from("// Make a material from it, and put that on a quad or any other mesh.\n");
    if needs_script {
        notes += &format!("// Add {name}.cs to the same object: it draws the buffers, and sets the other inputs.\n");
    }
    let mut properties = vec!["_Resolution (\"Resolution\", Vector) = (1280, 720, 1, 0)".to_owned()];
    properties.extend(
        SCRIPT_INPUTS.iter().filter(|(input, _)| export.reads_input(*input)).map(|(_, line)| (*line).to_owned()),
    );
    for export_pass in &export.passes {
        for (texture, channel) in export_pass.iter_channels() {
            properties.push(format_texture_property(export_pass, texture, channel));
            notes.extend(format_import_note(texture, channel).filter(|note| !notes.contains(note)));
        }
        for line in
            export_pass.shader.uniforms.iter().filter_map(|uniform| format_uniform_property(export_pass, uniform))
        {
            properties.extend((!properties.contains(&line)).then_some(line));
        }
    }
    // Image is pass 0, and the only one that a camera draws.
    let mut passes: Vec<_> = export.passes.last().into_iter().chain(export.iter_buffers()).map(format_pass).collect();
    let contents = || export.iter_channels().map(|channel| &channel.content);
    if contents().any(|content| matches!(content, ChannelContent::Video(_) | ChannelContent::Webcam)) {
        properties.push("[HideInInspector] _VideoFrame (\"Video frame\", 2D) = \"black\" {}".into());
        passes.push(format_pass_block("VideoFrame", "3.0", VIDEO_FRAME_PROGRAM));
    }
    if contents().any(|content| matches!(content, ChannelContent::VideoPlaceholder(_))) {
        passes.push(format_pass_block("VideoPlaceholder", "3.0", &format_video_placeholder_program()));
    }
    let shader = format!(
        "{credit}{notes}Shader \"Shaderglot/{name}\" {{
    Properties {{
{}    }}

    SubShader {{
        HLSLINCLUDE
{}        ENDHLSL

{}    }}
}}
",
        indent_lines(&properties.join("\n"), 2),
        indent_lines(VERTEX_STAGE, 2),
        indent_lines(&passes.join("\n"), 2),
    );
    [(".shader", shader)]
        .into_iter()
        .chain(needs_script.then(|| (".cs", script.format(export, include_str!("unity/main.cs")))))
        .collect()
}

fn get_filter_mode(filter: Filter) -> &'static str {
    ["Point", "Bilinear", "Trilinear"][filter as usize]
}

fn format_texture_property(export_pass: &ExportPass, texture: &EmbeddedTexture, channel: &ExportChannel) -> String {
    let is_assignable = matches!(channel.content, ChannelContent::Image(_) | ChannelContent::Blank);
    let attribute = if is_assignable { "NoScaleOffset" } else { "HideInInspector" };
    let shape = ["2D", "Cube", "3D"][texture.dimension as usize];
    let (name, pass) = (&texture.declaration.name, export_pass.kind.name());
    format!("[{attribute}] {name} (\"{pass} iChannel{}\", {shape}) = \"black\" {{}}", texture.channel)
}

/// Returns the instructions for importing the file of `channel`, if it has one.
fn format_import_note(texture: &EmbeddedTexture, channel: &ExportChannel) -> Option<String> {
    let (file, ExportChannel { filter, wrap, .. }) = (&channel.get_file()?.name, channel);
    if !matches!(channel.content, ChannelContent::Image(_)) {
        return Some(format!("// Put {file} in a Resources directory, from which the script loads it.\n"));
    }
    let shape = if texture.dimension == Dimension::Cube { "Cube" } else { "2D" };
    let mipmaps = if *filter == Filter::Mipmap { "on" } else { "off" };
    Some(format!(
        "// For {}, import {file}: shape {shape}, sRGB off, no compression or resizing,\n\
         //     mipmaps {mipmaps}, filter {} and wrap {wrap:?}.\n",
        texture.declaration.name,
        get_filter_mode(*filter)
    ))
}

fn format_video_placeholder_program() -> String {
    format!(
        "float4 _Time;
float4 _VideoBackdrop;

{VIDEO_PLACEHOLDER_FUNCTION}

float4 frag(Varyings input) : SV_Target {{
    return getVideoTexel(floor(float2(input.position.x, {} - input.position.y)), _Time.y, _VideoBackdrop.rgb);
}}
",
        VIDEO_PLACEHOLDER_SIZE[1]
    )
}

/// An array has no property: the script sets it.
fn format_uniform_property(export_pass: &ExportPass, uniform: &EmbeddedUniform) -> Option<String> {
    let (name, label, mut value) =
        (&uniform.declaration.name, &uniform.controls[0].name, export_pass.get_values(uniform).remove(0));
    match uniform.declaration.ty {
        Type::Scalar(_) => Some(format!("{name} (\"{label}\", Float) = {}", format_components(&value))),
        Type::Vector(..) => {
            value.resize(4, 0.0);
            Some(format!("{name} (\"{label}\", Vector) = ({})", format_components(&value)))
        }
        _ => None,
    }
}

fn format_pass(export_pass: &ExportPass) -> String {
    let (shader, is_image) = (&export_pass.shader, export_pass.kind == PassKind::Image);
    let stores = export_pass.format_input_assignments("", format_input_value, |texture| match texture.dimension {
        Dimension::Flat => format!("float3({}_TexelSize.zw, 1.0)", texture.declaration.name),
        _ => format!("float3({}_TexelSize.zww)", texture.declaration.name),
    });
    let mut declarations = vec![String::from("float4 _Resolution")];
    for (inputs, declaration) in INPUT_DECLARATIONS {
        declarations.extend(inputs.iter().any(|&input| export_pass.reads_input(input)).then(|| declaration.into()));
    }
    declarations.extend(shader.uniforms.iter().map(|uniform| uniform.declaration.text.clone()));
    for (EmbeddedTexture { declaration: declared, sampler, .. }, channel) in export_pass.iter_channels() {
        declarations.extend([declared.text.clone(), format!("SamplerState {sampler}")]);
        declarations.extend(
            export_pass.reads_input(Input::ChannelResolution).then(|| format!("float4 {}_TexelSize", declared.name)),
        );
        if export_pass.reads_input(Input::ChannelTime)
            && matches!(channel.content, ChannelContent::Audio(_) | ChannelContent::Video(_))
        {
            declarations.push(format!("float {}_Duration", declared.name));
        }
    }
    let declarations: String = declarations.iter().flat_map(|line| [line, ";\n"]).collect();
    let epilogue = match is_image {
        true => format!(
            "{}float3 color = saturate({ENTRY_POINT_NAME}(float4(input.uv * _Resolution.xy, 0.5, 1.0)).rgb);
#ifndef UNITY_COLORSPACE_GAMMA
color = {SRGB_TO_LINEAR};
#endif
return float4(color, 1.0);",
            if shader.needs_ddy_sign {
                format!("{DDY_SIGN_NAME} = ddy(input.uv.y) < 0.0 ? -1.0 : 1.0;\n")
            } else {
                String::new()
            }
        ),
        false => format!("return {ENTRY_POINT_NAME}(input.position);"),
    };
    let fragment = format!("float4 frag(Varyings input) : SV_Target {{\n{}}}", indent_lines(&(stores + &epilogue), 1));
    // ShaderLab matches this keyword anywhere in the code.
    let code = join_paragraphs(&[&(declarations + &export_pass.format_static_declarations()), &shader.code, &fragment])
        .replace("ENDHLSL", "END_HLSL");
    // 3.5 is OpenGL ES 3.0 and WebGL2, which support every Shadertoy feature.
    format_pass_block(&export_pass.format_identifier(), if shader.uses_integers { "3.5" } else { "3.0" }, &code)
}

/// Every pass except Image has a light mode that no render pipeline draws.
fn format_pass_block(name: &str, target: &str, code: &str) -> String {
    let offscreen_state = "Tags { \"LightMode\" = \"ShadertoyBuffer\" }\nCull Off ZWrite Off ZTest Always\n";
    let state = if name == PassKind::Image.name() { "" } else { offscreen_state };
    let pragmas = format!("#pragma target {target}\n#pragma vertex vert\n#pragma fragment frag\n");
    format!(
        "Pass {{\n{}}}\n",
        indent_lines(&format!("Name \"{name}\"\n{state}\nHLSLPROGRAM\n{pragmas}\n{code}ENDHLSL"), 1)
    )
}

fn format_input_value(input: Input) -> String {
    match input {
        Input::Resolution => "float3(_Resolution.xy, 1.0)",
        Input::Mouse => "_Mouse",
        Input::Date => "_Date",
        Input::TimeDelta => "unity_DeltaTime.x",
        Input::FrameRate => "unity_DeltaTime.y",
        Input::Frame => "int(_Frame)",
        _ => "_Time.y",
    }
    .into()
}
