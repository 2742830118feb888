//! The project model, as on Shadertoy: tabs of code, and the channel bindings of each tab.

mod encoding;
mod identifiers;
mod includes;
mod input;
mod json;
pub(crate) mod media;
pub(crate) mod share;
pub(crate) mod size_limits;
mod sources;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::project::share::Snapshot;

pub use crate::source::{Dimension, HlslVersion, Language, Stage};
pub use encoding::decode_text;
pub(crate) use identifiers::*;
pub(crate) use includes::find_dependent_passes;
pub use includes::includes;
pub(crate) use sources::Sources;

/// All tabs of one shader, including Common. Source maps and diagnostics identify a tab by its index in `passes`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(from = "input::ProjectInput")]
pub struct Project {
    pub name: String,
    pub passes: Vec<Pass>,
    /// Whether the code was pasted. Pasted text has no bindings, so unbound channels are inferred from their use.
    pub pasted: bool,
    /// The author of an imported shader, kept so that an export still credits them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credit: Option<Credit>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default)]
pub struct Credit {
    /// The shader's id on Shadertoy.
    pub id: String,
    pub username: String,
    pub description: String,
}

/// An error in parsing a project. `line` and `column` are 1-based.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProjectError {
    pub message: String,
    pub line: u32,
    pub column: u32,
}

impl ProjectError {
    pub(crate) fn at_start(message: impl Into<String>) -> Self {
        Self { message: message.into(), line: 1, column: 1 }
    }
}

impl fmt::Display for ProjectError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for ProjectError {}

impl Project {
    /// Reads a project file, a link, or Shadertoy JSON that holds one shader. Any other text is the code of an Image tab.
    /// [`Snapshot::open`] also returns the stored options and view, and [`Snapshot::open_all`] reads arrays of shaders.
    pub fn parse(text: &str) -> Result<Self, ProjectError> {
        Ok(Snapshot::open(text)?.project)
    }

    /// Every shader in Shadertoy JSON, or else one Image tab. The result is never empty.
    pub(crate) fn parse_source(text: &str) -> Result<Vec<Self>, ProjectError> {
        let text = text.trim_prefix('\u{feff}');
        let trimmed = text.trim();
        if let Some(json) = extract_json(text) {
            return json::parse_projects(json);
        }
        if is_shadertoy_url(trimmed) {
            return Err(ProjectError::at_start(
                "Shadertoy does not allow other sites to fetch its shaders. Open the URL, then copy the code \
                 of each tab or the shader's JSON and paste it here.",
            ));
        }
        let image = Pass::new(PassKind::Image, text);
        Ok(vec![Self { passes: vec![image], pasted: true, ..Self::default() }])
    }

    /// Serializes the tabs and channels unchanged as Shadertoy JSON in the site's form, which [`Project::parse`] reads.
    /// [`Project::export_json`] adds what the site needs to show the same image.
    pub fn to_json(&self) -> String {
        json::serialize_project(self)
    }
}

/// Returns the JSON in `text`, without any byte order mark or Markdown fence. Line numbers are preserved.
pub(crate) fn extract_json(text: &str) -> Option<&str> {
    let text = text.trim_prefix('\u{feff}');
    let fenced = text.trim().strip_circumfix("```", "```");
    let json =
        fenced.map_or(text, |inside| inside.trim_start_matches(|character: char| character.is_ascii_alphanumeric()));
    // No shader starts with a brace, and in an HLSL attribute an identifier follows the opening brackets.
    let is_attribute =
        json.trim_start_matches(|next: char| next == '[' || next.is_whitespace()).starts_with(char::is_alphabetic);
    // JSON after a comment is malformed, but should get the JSON parser's error.
    let mut lines = json.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    let is_object = lines.next().is_some_and(|line| {
        line.starts_with("{\"") || line == "{" && lines.next().is_some_and(|next| next.starts_with('"'))
    });
    ((json.trim_start().starts_with(['{', '[']) && !is_attribute) || is_object).then_some(json)
}

fn is_shadertoy_url(text: &str) -> bool {
    strip_scheme(text).starts_with("shadertoy.com/") && !text.contains(char::is_whitespace)
}

fn strip_scheme(url: &str) -> &str {
    url.trim_prefix("https://").trim_prefix("http://").trim_prefix("www.")
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(try_from = "input::PassInput")]
pub struct Pass {
    pub kind: PassKind,
    pub code: String,
    pub channels: [Option<Channel>; 4],
    /// The name of a `File`. `#include` resolves against it, and its extension hints at the language and the stage.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// `language`, `stage` and `entry` are detected if omitted. They apply to a `File`, and to Image as the only pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
    /// The one entry function to translate in HLSL, or the function that a Shadertoy pass calls in place of `mainImage`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    /// Inferred from the source if it is absent.
    #[serde(default, rename = "hlslVersion", skip_serializing_if = "Option::is_none")]
    pub hlsl_version: Option<HlslVersion>,
}

impl Pass {
    /// Creates a pass with no channels bound.
    pub fn new(kind: PassKind, code: impl Into<String>) -> Self {
        let (channels, name) = Default::default();
        Self { kind, code: code.into(), channels, name, language: None, stage: None, entry: None, hlsl_version: None }
    }

    pub fn file(name: impl Into<String>, code: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::new(PassKind::File, code) }
    }

    /// The tab's title.
    pub fn title(&self) -> &str {
        if self.name.is_empty() { self.kind.name() } else { &self.name }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum PassKind {
    Common,
    BufferA,
    BufferB,
    BufferC,
    BufferD,
    CubeA,
    Sound,
    Image,
    /// A whole shader or effect in any language, or a header for one.
    File,
}

impl PassKind {
    pub const BUFFERS: [Self; 4] = [Self::BufferA, Self::BufferB, Self::BufferC, Self::BufferD];

    /// The function that Shadertoy calls in a pass of this kind.
    pub(crate) fn get_entry_name(self) -> &'static str {
        match self {
            Self::Sound => "mainSound",
            Self::CubeA => "mainCubemap",
            _ => "mainImage",
        }
    }

    /// The tab's title.
    pub fn name(self) -> &'static str {
        match self {
            Self::Common => "Common",
            Self::BufferA => "Buffer A",
            Self::BufferB => "Buffer B",
            Self::BufferC => "Buffer C",
            Self::BufferD => "Buffer D",
            Self::CubeA => "Cube A",
            Self::Sound => "Sound",
            Self::Image => "Image",
            Self::File => "File",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(from = "input::ChannelInput")]
pub struct Channel {
    pub source: Source,
    pub filter: Filter,
    pub wrap: Wrap,
    /// Whether an image is flipped vertically at upload, which makes it upright.
    pub vflip: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "camelCase", try_from = "input::SourceInput")]
pub enum Source {
    /// The output of Buffer A to D or Cube A.
    Pass {
        pass: PassKind,
    },
    Texture(Media),
    Cubemap(Media),
    Volume(Media),
    Music(Media),
    Video(Media),
    Keyboard,
    Microphone,
    Webcam,
}

/// A file: a `data:` URL, which is the content itself, or Shadertoy's id and path for one of its stock media.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Media {
    pub id: String,
    pub src: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum Filter {
    Nearest,
    Linear,
    Mipmap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum Wrap {
    Clamp,
    Repeat,
}

impl Channel {
    /// Creates a channel with Shadertoy's default sampler for `source`.
    pub fn new(source: Source) -> Self {
        let (filter, wrap) = match source {
            Source::Texture(_) | Source::Volume(_) => (Filter::Mipmap, Wrap::Repeat),
            Source::Cubemap(_) => (Filter::Mipmap, Wrap::Clamp),
            _ => (Filter::Linear, Wrap::Clamp),
        };
        Self { vflip: matches!(source, Source::Texture(_) | Source::Video(_) | Source::Webcam), source, filter, wrap }
    }
}

impl Source {
    pub fn media_mut(&mut self) -> Option<&mut Media> {
        use Source::{Cubemap, Music, Texture, Video, Volume};
        let (Texture(media) | Cubemap(media) | Volume(media) | Music(media) | Video(media)) = self else { return None };
        Some(media)
    }

    pub fn media(&self) -> Option<&Media> {
        match self {
            Self::Texture(media) | Self::Cubemap(media) | Self::Volume(media) => Some(media),
            Self::Music(media) | Self::Video(media) => Some(media),
            Self::Pass { .. } | Self::Keyboard | Self::Microphone | Self::Webcam => None,
        }
    }

    pub fn dimension(&self) -> Dimension {
        match self {
            Self::Cubemap(_) | Self::Pass { pass: PassKind::CubeA } => Dimension::Cube,
            Self::Volume(_) => Dimension::Volume,
            _ => Dimension::Flat,
        }
    }
}

impl Media {
    /// Whether `src` is the content itself.
    pub fn is_embedded(&self) -> bool {
        self.src.starts_with("data:")
    }

    /// Whether `src` is an ordinary URL or path. A SoundCloud URL names a web page that only Shadertoy can play.
    pub fn is_remote(&self) -> bool {
        let host = strip_scheme(&self.src).split('/').next().unwrap_or_default();
        let is_soundcloud = host == "soundcloud.com" || host.ends_with(".soundcloud.com");
        !(self.src.is_empty() || self.is_embedded() || self.is_stock() || is_soundcloud)
    }

    /// Whether `src` is the path of one of Shadertoy's stock files.
    pub fn is_stock(&self) -> bool {
        let path = strip_scheme(&self.src).trim_prefix("shadertoy.com");
        ["/media/a/", "/media/ap/", "/media/previz/", "/presets/"].iter().any(|prefix| path.starts_with(prefix))
    }
}
