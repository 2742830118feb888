//! Persistent formats: links, project files and drafts. All three hold a [`Snapshot`] as JSON.
//!
//! A snapshot must open in every later release. Add fields with defaults; for any other change, raise [`VERSION`]
//! and convert the older form in [`Snapshot::from_json`].

mod files;
mod link;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::options::Options;
use crate::project::{PassKind, Project, ProjectError};
use crate::source::limits::TABS as MAX_TABS;

pub use link::{Link, MAX_LINK_MEDIA, MAX_UNPACKED};

/// The version of the format that this release writes.
pub const VERSION: u32 = 1;

/// The maximum texture dimension that every WebGPU device supports.
const MAX_TEXTURE_SIZE: u32 = 8192;

/// A project with its translation options and view state.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(hashmap_as_object))]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    /// The format version. The field name distinguishes a project file from Shadertoy's JSON.
    pub shaderglot: u32,
    /// The command that wrote the file, which may therefore replace it. It is not read back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generator: Option<String>,
    pub project: Project,
    #[serde(default, skip_serializing_if = "are_usual")]
    pub options: Options,
    #[serde(default)]
    pub view: View,
    /// The names of uploaded media that were too large for the link that this came from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// A warning for each field of the project file that was unknown or out of range. It is not stored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default)]
pub struct View {
    /// The open tab's index in the project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tab: Option<u32>,
    /// The name of the selected entry point, if the tab has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    /// The first and last selected line, 1-based.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<[u32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layout: Option<Layout>,
    pub playback: Playback,
}

/// The state of the preview.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(hashmap_as_object))]
#[serde(default)]
pub struct Playback {
    /// In seconds.
    pub time: f64,
    pub paused: bool,
    /// Width and height in pixels. If absent, the image fits its pane.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolution: Option<[u32; 2]>,
    /// `iMouse`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mouse: Option<[f32; 4]>,
    /// The displayed pass. Defaults to Image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass: Option<PassKind>,
    /// The values of the shader's own uniforms, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub uniforms: BTreeMap<String, Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<PipelineView>,
}

/// Preview settings for vertex, fragment and compute shaders and effects. Omitted ones are chosen automatically.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default)]
pub struct PipelineView {
    /// The fragment shader, technique, image or buffer to show.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mesh: Option<Mesh>,
    /// For a vertex shader without attributes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vertices: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instances: Option<u32>,
    /// The workgroups of each dispatch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<[u32; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Mesh {
    Torus,
    Sphere,
    Cube,
    Square,
}

/// The pane layout. Panes are identified by name, and the page ignores unknown names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Layout {
    pub hidden: Vec<String>,
    /// The panes that are hidden by default and that the user has opened.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub maximised: Option<String>,
    /// The relative size of each resized pane, where 1 is its default size.
    pub sizes: Vec<(String, f64)>,
    /// Whether the output panes are beside the source instead of below it.
    pub columns: bool,
}

/// An error in opening or writing a link or file. `Display` gives a user-facing message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ShareError {
    NotALink,
    CutOff,
    Damaged,
    TooLarge,
    NewerVersion,
    Malformed(String),
    /// An error at a known line and column of the text.
    Parse(ProjectError),
}

impl fmt::Display for ShareError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotALink => formatter.write_str("This URL does not contain a shader."),
            Self::CutOff => formatter.write_str(
                "This link is truncated. Some chat and email programs shorten long links: ask for the \
                 complete link or a project file.",
            ),
            Self::Damaged => formatter.write_str("This link is corrupted. Ask the sender for it again."),
            Self::TooLarge => write!(
                formatter,
                "This shader exceeds the link size limit of {} MB. Use a project file.",
                MAX_UNPACKED >> 20
            ),
            Self::NewerVersion => {
                formatter.write_str("This was created by a newer version of Shaderglot. Reload while online to update.")
            }
            Self::Malformed(reason) => formatter.write_str(reason),
            Self::Parse(error) => error.fmt(formatter),
        }
    }
}

impl std::error::Error for ShareError {}

impl From<ShareError> for ProjectError {
    fn from(error: ShareError) -> Self {
        if let ShareError::Parse(error) = error { error } else { Self::at_start(error.to_string()) }
    }
}

#[derive(Deserialize)]
struct Header<Version = u32> {
    shaderglot: Version,
}

impl Snapshot {
    pub fn new(project: Project) -> Self {
        let (options, view, left_out, warnings) = Default::default();
        Self { shaderglot: VERSION, generator: None, project, options, view, left_out, warnings }
    }

    /// Parses `text` as a link, a project file, Shadertoy JSON in either form, or the code of an Image tab.
    /// An array of several shaders is an error: [`Snapshot::open_all`] reads that.
    pub fn open(text: &str) -> Result<Self, ShareError> {
        match <[Self; 1]>::try_from(Self::open_all(text)?) {
            Ok([snapshot]) => Ok(snapshot),
            Err(snapshots) => Err(ShareError::Malformed(format!(
                "This JSON holds {} shaders, but only one can be opened here. Split the array.",
                snapshots.len()
            ))),
        }
    }

    /// Reads the same input as [`Snapshot::open`], and every shader of a JSON array. The result is never empty.
    pub fn open_all(text: &str) -> Result<Vec<Self>, ShareError> {
        if link::is_link(text) {
            return Ok(vec![Self::from_link(text)?]);
        }
        let is_project_file = |json: &&str| {
            json.trim_start().starts_with('{')
                && memchr::memmem::find(json.as_bytes(), b"\"shaderglot\"").is_some()
                && serde_json::from_str::<Header<serde::de::IgnoredAny>>(json).is_ok()
        };
        if let Some(json) = crate::project::extract_json(text).filter(is_project_file) {
            return Ok(vec![Self::from_json(json)?]);
        }
        let projects = Project::parse_source(text).map_err(ShareError::Parse)?;
        projects.into_iter().map(|project| Self::new(project).validate()).collect()
    }

    /// The stored options, with the slider values of the view in [`Options::uniforms`].
    pub fn get_translation_options(&self) -> Options {
        Options { uniforms: self.view.playback.uniforms.clone(), ..self.options.clone() }
    }

    /// Returns a warning for each ignored field, and for each media file that was omitted from a link.
    pub fn describe_omissions(&self) -> Vec<String> {
        let files = self
            .left_out
            .iter()
            .map(|name| format!("{name} was too large for a link and is replaced by a placeholder."));
        self.warnings.iter().cloned().chain(files).collect()
    }

    /// Serializes the snapshot as a project file.
    pub fn to_json(&self) -> String {
        let stored = Self { warnings: Vec::new(), ..self.clone() };
        serde_json::to_string(&stored).expect("a snapshot has only string keys")
    }

    fn from_json(json: &str) -> Result<Self, ShareError> {
        if parse_version(json).is_some_and(|version| version > VERSION) {
            return Err(ShareError::NewerVersion);
        }
        let (mut deserializer, mut warnings) = (serde_json::Deserializer::from_str(json), Vec::new());
        // `serde_ignored` writes `?` for the content of an `Option`.
        let record_field = |path: serde_ignored::Path| {
            warnings.push(format!("The field `{}` is unknown and has no effect.", path.to_string().replace(".?", "")))
        };
        let snapshot: Self = serde_ignored::deserialize(&mut deserializer, record_field).map_err(|error| {
            let (line, column) = (error.line().max(1) as u32, error.column().max(1) as u32);
            let message = format!("This Shaderglot project is invalid: {error}.");
            ShareError::Parse(ProjectError { message, line, column })
        })?;
        Self { generator: None, warnings, ..snapshot }.validate()
    }

    fn validate(mut self) -> Result<Self, ShareError> {
        let tabs = self.project.passes.len();
        if !(1..=MAX_TABS).contains(&tabs) {
            return Err(ShareError::Malformed(format!("A project has 1 to {MAX_TABS} tabs, but this one has {tabs}.")));
        }
        // A snapshot stores uniform values only in the view.
        for (name, value) in std::mem::take(&mut self.options.uniforms) {
            self.view.playback.uniforms.entry(name).or_insert(value);
        }
        self.view.tab = self.view.tab.filter(|&tab| (tab as usize) < tabs);
        if self
            .view
            .playback
            .resolution
            .take_if(|sides| sides.iter().any(|side| !(1..=MAX_TEXTURE_SIZE).contains(side)))
            .is_some()
        {
            self.warnings.push(format!(
                "`view.playback.resolution` has no effect: the width and height must be from 1 to {MAX_TEXTURE_SIZE}."
            ));
        }
        Ok(self)
    }
}

/// Whether `options` are the defaults. Omitting them shortens most links by about 100 characters.
fn are_usual(options: &Options) -> bool {
    serde_json::to_string(options).ok() == serde_json::to_string(&Options::default()).ok()
}

fn parse_version(json: &str) -> Option<u32> {
    serde_json::from_str::<Header>(json).ok().map(|header| header.shaderglot)
}
