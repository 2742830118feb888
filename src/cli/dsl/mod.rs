//! Imports Hlsl2Numpy's `NAME_args.dsl`, which describes the passes and channels of the adjacent `NAME.glsl`.
//!
//! ```text
//! addbuffer(bufferA) { entry(fillBufferA); tex2d0("noise.png"); };
//! tex2d0(bufferA);
//! resolution(320, 240, 1);
//! ```

mod syntax;

use std::path::Path;

use serde_json::{Value, json};

use super::files::{self, ProjectDirectory};
use super::input::get_stem;
use super::{CliError, ExitStatus, sources};
use crate::project::rename_identifier;
use syntax::{Call, parse};

/// Returns the project JSON for a `.dsl` input, or for a `.glsl` input with an adjacent `.dsl` file.
pub fn import_project(input: &Path, text: &str, directory: &ProjectDirectory) -> Result<Option<String>, CliError> {
    let settings = match input.extension().and_then(|extension| extension.to_str()) {
        Some("dsl") => text.to_owned(),
        Some("glsl") => match directory.find_file(&format!("{}_args.dsl", get_stem(input)))? {
            Some(path) => files::read_text(&path)?,
            None => return Ok(None),
        },
        _ => return Ok(None),
    };
    let code = sources::read_source(&format!("{}.glsl", get_stem(input)), directory)?;
    let project = parse(&settings).and_then(|calls| create_project(&calls, &code, directory));
    let to_input_error = |reason| ExitStatus::BadInput.with_message(format!("{}_args.dsl: {reason}", get_stem(input)));
    Ok(Some(project.map_err(to_input_error)?.to_string()))
}

/// In order of preference. The last two are Hlsl2Numpy's reduced resolutions for the GPU and the CPU.
const RESOLUTION_SETTINGS: [&str; 3] = ["resolution", "resolution_on_gpu_full_vec", "resolution_on_full_vec"];

fn create_project(calls: &[Call], code: &str, directory: &ProjectDirectory) -> Result<Value, String> {
    let find_calls = |name| calls.iter().filter(move |call| call.name == name);
    let mut passes = Vec::new();
    for buffer in find_calls("addbuffer") {
        let kind = parse_pass_kind(buffer.first()?)
            .ok_or_else(|| format!("there is no buffer `{}`", buffer.arguments[0].name))?;
        passes.push(create_tab(kind, &buffer.body, code, directory)?);
    }
    passes.push(create_tab("image", calls, code, directory)?);
    if code.contains("_iChannel") {
        rename_prefixed_channels(&mut passes);
    }

    let size = RESOLUTION_SETTINGS
        .iter()
        .find_map(|name| find_calls(*name).next_back())
        .map(|call| call.numbers(2))
        .transpose()?;
    // The mouse position is a fraction of the image size, and defaults to the center.
    let fractions =
        find_calls("init_mouse_pos").next_back().map_or(Ok(vec![0.5, 0.5, 0.0, 0.0]), |call| call.numbers(4))?;
    let dimensions = size.clone().unwrap_or_else(|| super::render::DEFAULT_SIZE.map(f64::from).into());
    let mouse: Vec<_> =
        fractions.iter().zip(dimensions.iter().cycle()).map(|(fraction, dimension)| fraction * dimension).collect();
    let mut uniforms = serde_json::Map::new();
    for typed_argument in find_calls("shaderargs").flat_map(|call| &call.arguments) {
        let value =
            typed_argument.arguments.get(1).ok_or("each item of `shaderargs` needs a type, a name and a value")?;
        let numbers: Vec<f64> = std::iter::once(value).chain(&value.arguments).flat_map(parse_numbers).collect();
        uniforms.insert(typed_argument.first()?.into(), numbers.into());
    }
    let resolution = size.map(|dimensions| [dimensions[0] as u32, dimensions[1] as u32]);
    let playback = json!({"resolution": resolution, "mouse": mouse, "uniforms": uniforms});
    // Every tab contains the whole source, so a channel that only another pass binds is inferred from its use.
    Ok(json!({"shaderglot": 1, "project": {"passes": passes, "pasted": true}, "view": {"playback": playback}}))
}

/// Renames prefixed channels such as `bufferA_iChannel0`. Each tab uses the unprefixed names for its own channels,
/// and a Common tab declares the others, which are read only by functions that the tab never calls.
fn rename_prefixed_channels(tabs: &mut Vec<Value>) {
    let mut declarations = String::new();
    for tab in tabs.iter_mut() {
        let kind =
            tab["kind"].as_str().unwrap_or_default().replace("cubeA", "bufferCubemap").replace("sound", "bufferSound");
        let mut code = tab["code"].as_str().unwrap_or_default().to_owned();
        let is_prefixed = code.contains(&format!("{kind}_iChannel"));
        for index in 0..4 {
            let source = &tab["channels"][index]["source"];
            let shape = match source["kind"].as_str() {
                Some("volume") => "3D",
                _ if source["kind"] == "cubemap" || source["pass"] == "cubeA" => "Cube",
                _ => "2D",
            };
            let plain = format!("iChannel{index}");
            declarations += &format!("uniform highp sampler{shape} {kind}_{plain};\n");
            if is_prefixed {
                code = rename_identifier(
                    &rename_identifier(&code, &plain, &format!("image_{plain}")),
                    &format!("{kind}_{plain}"),
                    &plain,
                );
            }
        }
        tab["code"] = code.into();
    }
    tabs.insert(0, json!({"kind": "common", "code": declarations}));
}

/// Parses the numbers in a value such as `0.5` or a quoted `float2(1, 2)`.
fn parse_numbers(value: &Call) -> Vec<f64> {
    value.name.split(['(', ')', '[', ']', ',']).filter_map(|part| part.trim().parse().ok()).collect()
}

fn parse_pass_kind(name: &str) -> Option<&str> {
    match name {
        "bufferA" | "bufferB" | "bufferC" | "bufferD" => Some(name),
        "bufferCubemap" => Some("cubeA"),
        "bufferSound" => Some("sound"),
        _ => None,
    }
}

fn create_tab(kind: &str, calls: &[Call], code: &str, directory: &ProjectDirectory) -> Result<Value, String> {
    let mut tab = json!({"kind": kind, "code": code, "channels": [null, null, null, null]});
    for call in calls {
        match call.name.split_at_checked(call.name.len().saturating_sub(1)) {
            Some((shape @ ("tex2d" | "tex3d" | "texcube"), index @ ("0" | "1" | "2" | "3"))) => {
                let index = usize::from(index.as_bytes()[0] - b'0');
                tab["channels"][index] = json!({"source": create_channel_source(shape, call.first()?, directory)});
            }
            _ if call.name == "entry" => tab["entry"] = call.first()?.into(),
            _ if RESOLUTION_SETTINGS.contains(&call.name) => {}
            _ if matches!(
                call.name,
                "addbuffer" | "init_mouse_pos" | "shaderargs" | "facecolor" | "winzoom" | "winsize"
            ) => {}
            _ => return Err(format!("there is no setting `{}`", call.name)),
        }
    }
    Ok(tab)
}

/// Hlsl2Numpy's own copies of Shadertoy's stock media, with their stock ids.
const BUNDLED_MEDIA: [(&str, &str); 14] = [
    ("rgbanoise256", "30"),
    ("rgbanoise64", "16"),
    ("graynoise256", "17"),
    ("graynoise64", "15"),
    ("bluenoise", "14854"),
    ("bayer", "28"),
    ("font", "49"),
    ("noise3d1", "39"),
    ("noise3d2", "40"),
    ("pebbles", "47"),
    ("rocktiles", "1"),
    ("rustymetal", "3"),
    ("stars", "4"),
    ("wood", "6"),
];

fn create_channel_source(shape: &str, name: &str, directory: &ProjectDirectory) -> Value {
    if let Some(pass) = parse_pass_kind(name) {
        return json!({"kind": "pass", "pass": pass});
    }
    let kind = match shape {
        "tex3d" => "volume",
        "texcube" => "cubemap",
        _ => "texture",
    };
    match name.strip_prefix("shaderlib/") {
        Some(bundled) if matches!(directory.find_file(name), Ok(None)) => {
            let id = BUNDLED_MEDIA
                .iter()
                .find(|(known, _)| get_stem(bundled.as_ref()) == *known)
                .map_or(bundled, |(_, id)| id);
            json!({"kind": kind, "id": id})
        }
        _ => json!({"kind": kind, "src": name}),
    }
}
