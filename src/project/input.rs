//! The form in which projects are deserialized: any field that has a default may be omitted. The public types keep
//! their required fields, so code that reads a project never handles a missing one.

use serde::Deserialize;

use super::{Channel, Credit, Filter, HlslVersion, Language, Media, Pass, PassKind, Project, Source, Stage, Wrap};

#[derive(Deserialize)]
#[serde(expecting = "a project: an object with `passes`")]
pub(super) struct ProjectInput {
    #[serde(default)]
    name: String,
    passes: Vec<Pass>,
    #[serde(default)]
    pasted: bool,
    credit: Option<Credit>,
}

impl From<ProjectInput> for Project {
    fn from(ProjectInput { name, passes, pasted, credit }: ProjectInput) -> Self {
        Self { name, passes, pasted, credit }
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a pass: an object with `code`")]
pub(super) struct PassInput {
    kind: Option<PassKind>,
    code: Option<String>,
    /// The CLI replaces this with `code` before deserializing.
    file: Option<String>,
    #[serde(default)]
    channels: Vec<Option<Channel>>,
    #[serde(default)]
    name: String,
    language: Option<Language>,
    stage: Option<Stage>,
    entry: Option<String>,
    #[serde(rename = "hlslVersion")]
    hlsl_version: Option<HlslVersion>,
}

impl TryFrom<PassInput> for Pass {
    type Error = String;

    fn try_from(input: PassInput) -> Result<Self, String> {
        let PassInput { kind, code, file, mut channels, name, language, stage, entry, hlsl_version } = input;
        if let Some(file) = file {
            return Err(format!("only the command reads a pass's `file` (`{file}`); embed it with `shaderglot pack`"));
        }
        channels.resize(channels.len().max(4), None);
        let channels = channels.try_into().map_err(|_| "a pass has at most 4 `channels`")?;
        let code = code.ok_or("a pass needs `code`")?;
        Ok(Self { kind: kind.unwrap_or(PassKind::Image), code, channels, name, language, stage, entry, hlsl_version })
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a channel: null, or an object with `source`")]
pub(super) struct ChannelInput {
    source: Source,
    filter: Option<Filter>,
    wrap: Option<Wrap>,
    vflip: Option<bool>,
}

impl From<ChannelInput> for Channel {
    fn from(ChannelInput { source, filter, wrap, vflip }: ChannelInput) -> Self {
        let default = Self::new(source);
        Self {
            filter: filter.unwrap_or(default.filter),
            wrap: wrap.unwrap_or(default.wrap),
            vflip: vflip.unwrap_or(default.vflip),
            source: default.source,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum SourceKind {
    Pass,
    Texture,
    Cubemap,
    Volume,
    Music,
    Video,
    Keyboard,
    Microphone,
    Webcam,
}

#[derive(Deserialize)]
#[serde(expecting = "a source: an object with `kind`")]
pub(super) struct SourceInput {
    kind: SourceKind,
    pass: Option<PassKind>,
    #[serde(default)]
    id: String,
    #[serde(default)]
    src: String,
}

impl TryFrom<SourceInput> for Source {
    type Error = &'static str;

    fn try_from(SourceInput { kind, pass, id, src }: SourceInput) -> Result<Self, Self::Error> {
        let (has_src, media) = (!src.is_empty(), Media { id, src });
        let source = match (kind, pass) {
            (SourceKind::Pass, Some(pass)) => Self::Pass { pass },
            (SourceKind::Pass, None) => return Err("a source of the kind `pass` needs `pass`, such as \"bufferA\""),
            (_, Some(_)) => return Err("only a source of the kind `pass` has the field `pass`"),
            (SourceKind::Texture, _) => Self::Texture(media),
            (SourceKind::Cubemap, _) => Self::Cubemap(media),
            (SourceKind::Volume, _) => Self::Volume(media),
            (SourceKind::Music, _) => Self::Music(media),
            (SourceKind::Video, _) => Self::Video(media),
            (SourceKind::Keyboard, _) => Self::Keyboard,
            (SourceKind::Microphone, _) => Self::Microphone,
            (SourceKind::Webcam, _) => Self::Webcam,
        };
        if has_src && source.media().is_none() {
            return Err("a source of the kind `pass`, `keyboard`, `microphone` or `webcam` has no `src`");
        }
        Ok(source)
    }
}
