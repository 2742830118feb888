//! Exports a whole Shadertoy project as files that an engine loads without modification.

mod assets;
mod channels;
mod flip;
mod pass;
mod reshade;
mod shaderlab;
mod shadertoy;
mod sliders;
mod unity;
mod unreal;

use serde::{Deserialize, Serialize};

use crate::backend::hlsl::{Dialect, Host};
use crate::frontend::Input;
use crate::graph::RenderGraph;
use crate::ir::Module;
use crate::options::{HlslOptions, Target};
use crate::project::{Credit, Filter, PassKind, Project};
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};
use pass::ExportPass;

pub use assets::ExportImage;
#[cfg(all(feature = "cli", not(target_arch = "wasm32")))]
pub use assets::encode_png;

/// One file of an export. A target's first file is its primary file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ExportFile {
    pub target: Target,
    /// Letters and digits derived from the project's name, and a file extension.
    pub name: String,
    pub text: String,
    /// The images, volumes, audio and video that the channels load. Save them beside it, under these names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<ExportImage>,
}

/// The options of an export.
#[derive(Clone, Copy)]
pub struct ExportSettings<'a> {
    pub hlsl: &'a HlslOptions,
    pub graph: &'a RenderGraph,
}

/// A project's passes that render images, in execution order.
struct Export<'a> {
    /// Valid as both a file name and an identifier.
    name: String,
    /// The first lines of the header comment.
    credit: String,
    passes: Vec<ExportPass<'a>>,
}

impl Export<'_> {
    fn reads_input(&self, input: Input) -> bool {
        self.passes.iter().any(|pass| pass.reads_input(input))
    }

    fn iter_buffers(&self) -> impl Iterator<Item = &ExportPass<'_>> {
        self.passes.iter().filter(|pass| pass.kind != PassKind::Image)
    }

    fn iter_channels(&self) -> impl Iterator<Item = &channels::ExportChannel> {
        self.passes.iter().flat_map(|pass| &pass.channels)
    }

    fn needs_mipmaps(&self, buffer: PassKind) -> bool {
        self.iter_channels().any(|channel| channel.get_buffer() == Some(buffer) && channel.filter == Filter::Mipmap)
    }
}

/// Returns the files for `target`, or none after an error. `report` receives each diagnostic with its tab index.
pub fn write_files(
    project: &Project,
    modules: &[(usize, Module)],
    target: Target,
    settings: ExportSettings,
    report: &mut dyn FnMut(SourceDiagnostic, usize),
) -> Vec<ExportFile> {
    let host = match target {
        Target::Unity => Host::Unity,
        Target::Unreal => Host::Unreal,
        _ => Host::Reshade,
    };
    let mut passes = Vec::<ExportPass>::new();
    for (index, pass) in settings.graph.passes.iter().enumerate() {
        if settings.graph.sound_pass == Some(index) {
            let message = "An export renders only images, so the Sound pass is omitted.";
            report(SourceDiagnostic::warning(DiagnosticCode::UnsupportedByTarget, Span::NONE, message), pass.tab);
            continue;
        }
        match ExportPass::new(pass, modules[pass.shaders[0].index].1.clone(), settings, host, &passes) {
            Ok(export_pass) => passes.push(export_pass),
            Err(error) => {
                report(error, pass.tab);
                return Vec::new();
            }
        }
    }
    if settings.graph.find_pass(PassKind::Image).is_none() {
        let dialect = Dialect { options: settings.hlsl, host: Some(host) };
        report(dialect.unsupported_error(Span::NONE, "a project with no Image pass"), 0);
        return Vec::new();
    }
    let export = Export { name: format_file_stem(&project.name), credit: format_credit(project), passes };
    let files = match host {
        Host::Unity => unity::generate_files(&export),
        Host::Unreal => unreal::generate_files(&export),
        Host::Reshade => reshade::generate_files(&export),
    };
    let mut images: Vec<_> = export.iter_channels().filter_map(|channel| channel.get_file().cloned()).collect();
    images.sort_by(|a, b| a.name.cmp(&b.name));
    images.dedup();
    let create_file = |(extension, text)| ExportFile {
        target,
        name: format!("{}{extension}", export.name),
        text,
        images: std::mem::take(&mut images),
    };
    files.into_iter().map(create_file).collect()
}

fn format_pass_identifier(kind: PassKind) -> String {
    kind.name().replace(' ', "")
}

/// `sea of light 2` gives `SeaOfLight2Shadertoy`. The suffix avoids collisions with keywords and the engine's names.
fn format_file_stem(title: &str) -> String {
    let words = title.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let joined: String = words.take(8).map(|word| word[..1].to_uppercase() + &word[1..word.len().min(20)]).collect();
    format!("{}Shadertoy", joined.trim_start_matches(|character: char| character.is_ascii_digit()))
}

fn format_credit(project: &Project) -> String {
    let sanitize = |text: &str| text.replace(|it: char| !it.is_alphanumeric() && !" .,'!&()-_".contains(it), " ");
    let title = if project.name.trim().is_empty() { "A Shadertoy shader".into() } else { sanitize(&project.name) };
    let mut text = format!("// {title}, exported by Shaderglot.\n");
    if let Some(Credit { id, username, .. }) = project.credit.as_ref().filter(|credit| !credit.username.is_empty()) {
        text += &format!(
            "// By {}: shadertoy.com/view/{}. Its license applies here too.\n",
            sanitize(username),
            sanitize(id)
        );
    }
    text
}

fn indent_lines(text: &str, levels: usize) -> String {
    let indentation = "    ".repeat(levels);
    text.lines().flat_map(|line| [if line.is_empty() { "" } else { &indentation }, line, "\n"]).collect()
}

/// Joins the non-empty `parts` with blank lines.
fn join_paragraphs(parts: &[&str]) -> String {
    let parts: Vec<_> = parts.iter().map(|part| part.trim_matches('\n')).filter(|part| !part.is_empty()).collect();
    parts.join("\n\n") + "\n"
}

/// Converts `color` from sRGB, which Shadertoy outputs, to the linear color that an engine expects.
const SRGB_TO_LINEAR: &str = "lerp(color / 12.92, pow((color + 0.055) / 1.055, 2.4), step(0.04045, color))";
