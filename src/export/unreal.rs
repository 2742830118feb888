//! The code of an Unreal material's Custom node, and the whole node as text that the Material Editor pastes.
//!
//! That code is the body of one function. So the shader's functions become methods of a local struct, and its
//! constants and variables local statics.

use super::channels::ExportChannel;
use super::sliders::format_components;
use super::{Export, SRGB_TO_LINEAR, indent_lines, join_paragraphs};
use crate::backend::hlsl::hosts::{DDY_SIGN_NAME, ENTRY_POINT_NAME, EmbeddedTexture, HostDeclaration};
use crate::frontend::Input;
use crate::ir::*;

pub fn generate_files(export: &Export) -> Vec<(&'static str, String)> {
    let export_pass = &export.passes[0];
    let shader = &export_pass.shader;
    let mut pins = vec![("UV".to_owned(), "a TexCoord node".to_owned())];
    let mut members: String = shader.inputs.iter().map(|input| format!("{};\n", input.text)).collect();
    let mut stores = String::from("Shader shader;\n");
    for (input, description) in
        [(Input::Mouse, "a float4, in pixels"), (Input::Date, "a float4: year, month, day, seconds")]
    {
        pins.extend(export_pass.reads_input(input).then(|| (input.name().into(), description.into())));
    }
    let mut parameter_nodes = Vec::new();
    for uniform in &shader.uniforms {
        let HostDeclaration { name, text, ty } = &uniform.declaration;
        members += &format!("{text};\n");
        // A pin cannot carry an array, so each element has its own pin.
        for (index, value) in export_pass.get_values(uniform).iter().enumerate() {
            let (target, pin) = match ty.is_scalar_or_vector() {
                true => (name.clone(), name.clone()),
                false => (format!("{name}[{index}]"), format!("{name}_{index}")),
            };
            stores += &format!("shader.{target} = {pin};\n");
            parameter_nodes.push(format_parameter_node(1 + parameter_nodes.len(), &pin, value));
            let type_name = ["float", "float2", "float3", "float4"][value.len() - 1];
            pins.push((pin, format!("a {type_name} with the value ({})", format_components(value))));
        }
    }
    for (texture, channel @ ExportChannel { filter, wrap, .. }) in export_pass.iter_channels() {
        let EmbeddedTexture { declaration: HostDeclaration { name, text, .. }, sampler, .. } = texture;
        members += &format!("{text};\nSamplerState {sampler};\n");
        stores += &format!("shader.{name} = {name};\nshader.{sampler} = {name}Sampler;\n");
        let file =
            channel.get_file().map_or(" that is black,".into(), |file| format!(" of {}, uncompressed,", file.name));
        pins.push((
            name.clone(),
            format!("a Texture Object{file} with sRGB off, filter {filter:?} and tiling {wrap:?}"),
        ));
        if export_pass.reads_input(Input::ChannelResolution) && texture.dimension != Dimension::Volume {
            stores += &format!("float3 {name}_size = 1.0;\n{name}.GetDimensions({name}_size.x, {name}_size.y);\n");
        }
    }
    stores += &export_pass.format_input_assignments("shader.", format_input_value, |texture| {
        format!("{}_size", texture.declaration.name)
    });
    if shader.needs_ddy_sign {
        members += &format!("float {DDY_SIGN_NAME};\n");
        stores += &format!("shader.{DDY_SIGN_NAME} = ddy(UV.y) < 0.0 ? 1.0 : -1.0;\n");
    }
    stores += &format!(
        "float2 position = float2(UV.x, 1.0 - UV.y) * View.ViewSizeAndInvSize.xy;
float3 color = saturate(shader.{ENTRY_POINT_NAME}(float4(position, 0.5, 1.0)).rgb);
return {SRGB_TO_LINEAR};"
    );
    let notes = format!(
        "{}// The code of a Custom node whose output type is Float 3, for Emissive Color. Its inputs:\n{}",
        export.credit,
        pins.iter().map(|(name, description)| format!("//     {name}: {description}\n")).collect::<String>()
    );
    let methods = format!("struct Shader {{\n{}}};", indent_lines(&join_paragraphs(&[&members, &shader.code]), 1));
    // A separate block keeps the generated variables from colliding with the shader's.
    let driver = format!("{{\n{}}}", indent_lines(&stores, 1));
    let code = join_paragraphs(&[&notes, &shader.data, &methods, &driver]);
    let node = format_custom_node(&export.name, &code, pins.iter().map(|(name, _)| name.as_str()));
    vec![(".ush", code), (".t3d", node + &parameter_nodes.concat())]
}

/// A parameter node, to the left of the Custom node, whose default is a slider's value.
fn format_parameter_node(index: usize, name: &str, value: &[f64]) -> String {
    let (class, default) = match value {
        [scalar] => ("MaterialExpressionScalarParameter", scalar.to_string()),
        _ => {
            let [red, green, blue, alpha] = std::array::from_fn(|index| value.get(index).copied().unwrap_or(0.0));
            ("MaterialExpressionVectorParameter", format!("(R={red},G={green},B={blue},A={alpha})"))
        }
    };
    let properties = format!("DefaultValue={default}\nParameterName=\"{name}\"");
    format_node(index, class, &properties, &format!("   NodePosX=-400\n   NodePosY={}\n", 200 * (index - 1)))
}

fn format_node(index: usize, class: &str, properties: &str, position: &str) -> String {
    let properties: String = properties.lines().map(|line| format!("      {line}\n")).collect();
    format!(
        "Begin Object Class=/Script/UnrealEd.MaterialGraphNode Name=\"MaterialGraphNode_{index}\"
   Begin Object Class=/Script/Engine.{class} Name=\"{class}_{index}\"
   End Object
   Begin Object Name=\"{class}_{index}\"
{properties}   End Object
   MaterialExpression={class}'\"{class}_{index}\"'
{position}End Object
"
    )
}

fn format_input_value(input: Input) -> String {
    match input {
        Input::Resolution => "float3(View.ViewSizeAndInvSize.xy, 1.0)",
        Input::Time => "View.GameTime",
        Input::TimeDelta => "View.DeltaTime",
        Input::FrameRate => "1.0 / View.DeltaTime",
        Input::Frame => "int(View.FrameNumber)",
        _ => input.name(),
    }
    .into()
}

fn format_custom_node<'a>(title: &str, code: &str, pins: impl Iterator<Item = &'a str>) -> String {
    let code = code.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\r\\n").replace('\t', "\\t");
    let pins: String =
        pins.enumerate().map(|(index, pin)| format!("Inputs({index})=(InputName=\"{pin}\")\n")).collect();
    let properties = format!("Code=\"{code}\"\nOutputType=CMOT_Float3\nDescription=\"{title}\"\n{pins}");
    format_node(0, "MaterialExpressionCustom", &properties, "")
}
