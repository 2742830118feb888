//! Shadertoy's two JSON forms. They differ only in the outer shape, two field names and the ids.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Channel, Credit, Filter, Language, Media, Pass, PassKind, Project, ProjectError, Source, Wrap};
use crate::source::is_plainly_shadertoy;

/// Each pass's render target: its id in the API's form and in the site's, and its path when used as an input.
const RENDER_TARGETS: [(PassKind, &str, &str, &str); 5] = [
    (PassKind::BufferA, "257", "4dXGR8", "/media/previz/buffer00.png"),
    (PassKind::BufferB, "258", "XsXGR8", "/media/previz/buffer01.png"),
    (PassKind::BufferC, "259", "4sXGR8", "/media/previz/buffer02.png"),
    (PassKind::BufferD, "260", "XdfGR8", "/media/previz/buffer03.png"),
    (PassKind::CubeA, "41", "4dX3Rr", "/media/a//media/previz/cubemap00.png"),
];

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Shader {
    /// The API's form nests the shader in this field.
    #[serde(rename = "Shader", skip_serializing)]
    inner: Option<Box<Shader>>,
    #[serde(skip_deserializing)]
    ver: &'static str,
    info: Info,
    renderpass: Vec<RenderPass>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Info {
    id: Option<String>,
    name: Option<String>,
    username: Option<String>,
    description: Option<String>,
    // The site's loader reads these too.
    #[serde(skip_deserializing)]
    date: &'static str,
    #[serde(skip_deserializing)]
    viewed: u32,
    #[serde(skip_deserializing)]
    likes: u32,
    #[serde(skip_deserializing)]
    published: u32,
    #[serde(skip_deserializing)]
    flags: u32,
    #[serde(skip_deserializing)]
    tags: Vec<String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct RenderPass {
    name: String,
    #[serde(skip_deserializing)]
    description: &'static str,
    #[serde(rename = "type")]
    kind: String,
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    code: String,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Input {
    id: Value,
    channel: usize,
    #[serde(skip_serializing)]
    ctype: Option<String>,
    #[serde(skip_serializing)]
    src: Option<String>,
    // Not aliases, because some exporters write both spellings.
    #[serde(rename = "type")]
    site_type: String,
    filepath: String,
    #[serde(skip_deserializing)]
    previewfilepath: String,
    #[serde(skip_deserializing)]
    published: u32,
    sampler: Sampler,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Output {
    id: Value,
    channel: usize,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Sampler {
    filter: String,
    wrap: String,
    vflip: Value,
    #[serde(skip_deserializing)]
    srgb: &'static str,
    #[serde(skip_deserializing)]
    internal: &'static str,
}

pub fn parse_projects(text: &str) -> Result<Vec<Project>, ProjectError> {
    if !text.trim_start().starts_with('[') {
        return Ok(vec![convert_shader(serde_json::from_str(text).map_err(convert_json_error)?)?]);
    }
    let mut shaders: Vec<Shader> = serde_json::from_str(text).map_err(convert_json_error)?;
    if shaders.len() <= 1 {
        return Ok(vec![convert_shader(shaders.pop().unwrap_or_default())?]);
    }
    let read_element = |(number, shader)| {
        convert_shader(shader).map_err(|error| ProjectError::at_start(format!("Shader {number} of the array: {error}")))
    };
    (1..).zip(shaders).map(read_element).collect()
}

fn convert_shader(mut shader: Shader) -> Result<Project, ProjectError> {
    if let Some(inner) = shader.inner.take() {
        shader = *inner;
    }
    if shader.renderpass.is_empty() {
        return Err(ProjectError::at_start("This JSON is not a Shadertoy shader: it has no `renderpass` list."));
    }
    let is_only_pass = shader.renderpass.len() == 1;
    let passes =
        shader.renderpass.into_iter().map(|pass| convert_pass(pass, is_only_pass)).collect::<Result<_, _>>()?;
    let Info { id, name, username, description, .. } = shader.info;
    let credit = Credit {
        id: id.unwrap_or_default(),
        username: username.unwrap_or_default(),
        description: description.unwrap_or_default(),
    };
    let credit = (credit != Credit::default()).then_some(credit);
    Ok(Project { name: name.unwrap_or_default(), passes, pasted: false, credit })
}

fn convert_json_error(error: serde_json::Error) -> ProjectError {
    let message = if error.is_eof() {
        "This JSON is truncated. Copy it again, including its closing brace.".to_owned()
    } else if error.is_syntax() {
        format!("This JSON is malformed: {error}. JSON allows no comments, trailing commas, NaN or Infinity.")
    } else {
        format!("This is not Shadertoy JSON: {error}.")
    };
    ProjectError { message, line: error.line().max(1) as u32, column: error.column().max(1) as u32 }
}

fn convert_pass(pass: RenderPass, is_only_pass: bool) -> Result<Pass, ProjectError> {
    let kind = match pass.kind.as_str() {
        // The oldest shaders have one pass, with no type.
        "image" | "" => PassKind::Image,
        "common" => PassKind::Common,
        "cubemap" => PassKind::CubeA,
        "sound" => PassKind::Sound,
        "buffer" => find_output_buffer(&pass)?,
        other => return Err(ProjectError::at_start(format!("Shadertoy has no pass of the type `{other}`."))),
    };
    let mut channels: [Option<Channel>; 4] = Default::default();
    for input in pass.inputs {
        let slot = channels.get_mut(input.channel).ok_or_else(|| {
            ProjectError::at_start(format!(
                "{} reads channel {}, but the valid channels are 0 to 3.",
                kind.name(),
                input.channel
            ))
        })?;
        let Channel { source, wrap, .. } = slot.insert(convert_input(input)?).clone();
        // A buffer's last input sets its wrap mode, and `channels` does not keep the order of the inputs.
        let readers = channels.iter_mut().flatten().filter(|channel| channel.source == source);
        readers.filter(|channel| matches!(channel.source, Source::Pass { .. })).for_each(|channel| channel.wrap = wrap);
    }
    // Shadertoy JSON is always Shadertoy GLSL, whatever language would be detected for a single Image tab.
    let is_ambiguous = is_only_pass && !is_plainly_shadertoy(&pass.code);
    Ok(Pass { channels, language: is_ambiguous.then_some(Language::Shadertoy), ..Pass::new(kind, pass.code) })
}

fn find_output_buffer(pass: &RenderPass) -> Result<PassKind, ProjectError> {
    let by_id = pass.outputs.first().and_then(|output| find_render_target(&normalize_id(&output.id)));
    by_id
        .filter(|kind| *kind != PassKind::CubeA)
        .or_else(|| PassKind::BUFFERS.into_iter().find(|kind| kind.name() == pass.name))
        .ok_or_else(|| ProjectError::at_start(format!("The pass `{}` does not specify its output buffer.", pass.name)))
}

fn convert_input(input: Input) -> Result<Channel, ProjectError> {
    let media = Media { id: normalize_id(&input.id), src: input.src.unwrap_or(input.filepath) };
    let source = match (input.ctype.unwrap_or(input.site_type).as_str(), find_render_target(&media.id)) {
        ("buffer", Some(pass)) | ("cubemap", Some(pass @ PassKind::CubeA)) => Source::Pass { pass },
        ("buffer", None) => {
            return Err(ProjectError::at_start(format!("Shadertoy has no buffer with the id `{}`.", media.id)));
        }
        ("texture", _) => Source::Texture(media),
        ("cubemap", _) => Source::Cubemap(media),
        ("volume", _) => Source::Volume(media),
        ("music" | "musicstream", _) => Source::Music(media),
        ("video", _) => Source::Video(media),
        ("keyboard", _) => Source::Keyboard,
        ("mic", _) => Source::Microphone,
        ("webcam", _) => Source::Webcam,
        (other, _) => return Err(ProjectError::at_start(format!("Shadertoy has no input of the type `{other}`."))),
    };
    let Sampler { filter, wrap, vflip, .. } = input.sampler;
    let filter = match filter.as_str() {
        "mipmap" => Filter::Mipmap,
        "linear" => Filter::Linear,
        _ => Filter::Nearest,
    };
    let wrap = if wrap == "clamp" { Wrap::Clamp } else { Wrap::Repeat };
    Ok(Channel { source, filter, wrap, vflip: vflip == "true" || vflip == true })
}

fn find_render_target(id: &str) -> Option<PassKind> {
    RENDER_TARGETS.iter().find(|(_, api, site, _)| id == *api || id == *site).map(|target| target.0)
}

/// Ids are numbers in the API's form and strings in the site's. A stock file's id is converted to the API's form.
fn normalize_id(id: &Value) -> String {
    match id {
        Value::String(text) => {
            (0..64).find(|&number| encode_site_id(number) == *text).map_or(text.clone(), |number| number.to_string())
        }
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}

/// The site's form of an id below 64, which covers nearly all stock files: one character for each bit.
fn encode_site_id(number: u8) -> String {
    let characters = [['X', '4'], ['d', 's'], ['X', 'f'], ['G', '3'], ['R', 'z'], ['n', 'r']];
    (0..).zip(characters).map(|(bit, pair)| pair[usize::from(number >> bit & 1)]).collect()
}

fn serialize_id(id: &str) -> Value {
    id.parse()
        .ok()
        .filter(|number: &u8| *number < 64 && number.to_string() == id)
        .map_or_else(|| id.into(), encode_site_id)
        .into()
}

pub fn serialize_project(project: &Project) -> String {
    let Credit { id, username, description } = project.credit.clone().unwrap_or_default();
    let name = Some(project.name.clone());
    let info = Info {
        id: Some(id),
        name,
        username: Some(username),
        description: Some(description),
        date: "0",
        ..Info::default()
    };
    let shader =
        Shader { inner: None, ver: "0.1", info, renderpass: project.passes.iter().map(serialize_pass).collect() };
    serde_json::to_string_pretty(&shader).expect("strings and numbers always serialize")
}

fn get_site_id_and_path(pass: PassKind) -> Option<(&'static str, &'static str)> {
    RENDER_TARGETS.iter().find(|target| target.0 == pass).map(|&(_, _, site_id, path)| (site_id, path))
}

fn serialize_pass(pass: &Pass) -> RenderPass {
    let (kind, output) = match pass.kind {
        PassKind::Common => ("common", None),
        PassKind::Sound => ("sound", Some("38")),
        PassKind::Image | PassKind::File => ("image", Some("37")),
        PassKind::CubeA => ("cubemap", get_site_id_and_path(pass.kind).map(|(id, _)| id)),
        buffer => ("buffer", get_site_id_and_path(buffer).map(|(id, _)| id)),
    };
    let channels = pass.channels.iter().enumerate();
    RenderPass {
        name: pass.kind.name().into(),
        description: "",
        kind: kind.into(),
        inputs: channels.filter_map(|(index, channel)| Some(serialize_input(index, channel.as_ref()?))).collect(),
        outputs: output.map(|id| Output { id: serialize_id(id), channel: 0 }).into_iter().collect(),
        code: pass.code.clone(),
    }
}

fn serialize_input(index: usize, channel: &Channel) -> Input {
    fn get_id_and_src(media: &Media) -> (&str, &str) {
        (&media.id, &media.src)
    }
    // A stock id without a path selects a placeholder here, but the site needs the path of the original file.
    let has_no_path = channel.source.media().is_some_and(|media| media.src.is_empty());
    let stock_source =
        crate::project::media::stand_in(&channel.source).filter(|_| has_no_path).map(|stand_in| stand_in.source());
    let (kind, (id, src)) = match stock_source.as_ref().unwrap_or(&channel.source) {
        Source::Pass { pass } => (
            if *pass == PassKind::CubeA { "cubemap" } else { "buffer" },
            get_site_id_and_path(*pass).unwrap_or_default(),
        ),
        Source::Texture(media) => ("texture", get_id_and_src(media)),
        Source::Cubemap(media) => ("cubemap", get_id_and_src(media)),
        Source::Volume(media) => ("volume", get_id_and_src(media)),
        Source::Music(media) if media.src.starts_with("http") => ("musicstream", get_id_and_src(media)),
        Source::Music(media) => ("music", get_id_and_src(media)),
        Source::Video(media) => ("video", get_id_and_src(media)),
        Source::Keyboard => ("keyboard", ("33", "/presets/tex00.jpg")),
        Source::Microphone => ("mic", ("32", "/presets/mic.png")),
        Source::Webcam => ("webcam", ("31", "/presets/webcam.png")),
    };
    let filter = match channel.filter {
        Filter::Nearest => "nearest",
        Filter::Linear => "linear",
        Filter::Mipmap => "mipmap",
    };
    let sampler = Sampler {
        filter: filter.into(),
        wrap: if channel.wrap == Wrap::Clamp { "clamp" } else { "repeat" }.into(),
        vflip: channel.vflip.to_string().into(),
        srgb: "false",
        internal: "byte",
    };
    Input {
        id: serialize_id(id),
        channel: index,
        site_type: kind.into(),
        filepath: src.into(),
        previewfilepath: if src.starts_with("data:") { String::new() } else { src.into() },
        published: 1,
        sampler,
        ..Input::default()
    }
}
