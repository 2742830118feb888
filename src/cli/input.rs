//! Loads a command-line input into a self-contained snapshot, with its channel files embedded.

use std::io::{Cursor, IsTerminal};
use std::path::Path;

use base64::Engine;
use image::{DynamicImage, GenericImage, ImageFormat};

use super::arguments::{Overrides, SingleInputArgs};
use super::files::{self, ProjectDirectory};
use super::{CliError, ExitStatus, dsl, ineffective, print_warning, project_file, sources};
use crate::project::share::{ShareError, Snapshot};
use crate::project::{Channel, Media, PassKind, Source, extract_json, is_identifier_char};
use crate::source::Language;

impl SingleInputArgs {
    pub(super) fn load_snapshot(&self) -> Result<Snapshot, CliError> {
        ineffective::check_include_directories(&self.overrides).for_each(|warning| print_warning(&warning));
        let [snapshot] =
            <[Snapshot; 1]>::try_from(load_snapshots(&self.input, &self.overrides)?).map_err(|snapshots| {
                let count = snapshots.len();
                ExitStatus::Usage
                    .with_message(format!("the input holds {count} shaders: choose one with --shader 1 to {count}"))
            })?;
        snapshot.describe_omissions().iter().for_each(|warning| print_warning(warning));
        Ok(snapshot)
    }
}

pub fn is_link(input: &Path) -> bool {
    input.to_str().is_some_and(|text| text.starts_with("http://") || text.starts_with("https://"))
}

/// Returns one snapshot, or one for each shader of a JSON array.
pub fn load_snapshots(input: &Path, overrides: &Overrides) -> Result<Vec<Snapshot>, CliError> {
    let (text, directory) = if input == Path::new("-") {
        if std::io::stdin().is_terminal() {
            return Err(
                ExitStatus::Usage.with_message("no input: pass a shader file, or pipe a shader to standard input")
            );
        }
        (files::decode_text(&files::read_from(std::io::stdin(), input)?, input)?, ProjectDirectory::NONE)
    } else if is_link(input) {
        (input.to_string_lossy().into_owned(), ProjectDirectory::NONE)
    } else {
        (files::read_text(input)?, ProjectDirectory::from_file(input))
    };
    let is_settings_file = input.extension().is_some_and(|extension| extension == "dsl");
    if text.trim().is_empty() && !is_settings_file {
        return Err(ExitStatus::BadInput.with_message("the input is empty"));
    }
    let text = dsl::import_project(input, &text, &directory)?.unwrap_or(text);
    let to_input_error = |error: ShareError| ExitStatus::BadInput.with_message(error);
    let mut snapshots = if is_standalone_shader(input, &text, overrides) {
        let linked_paths = if overrides.with.is_empty() {
            &Vec::from_iter(sources::find_paired_stage(input, &directory))
        } else {
            &overrides.with
        };
        let mut named_sources = vec![(get_tab_title(input), text)];
        for path in linked_paths {
            named_sources.push((sources::get_file_name(path), files::read_text(path)?));
        }
        vec![Snapshot::from_files(named_sources).map_err(to_input_error)?]
    } else if overrides.with.is_empty() {
        Snapshot::open_all(&project_file::inline_files(text, &directory)?).map_err(to_input_error)?
    } else {
        return Err(ExitStatus::Usage
            .with_message("--with links source files, and cannot add a stage to a project or a Shadertoy shader"));
    };
    if let Some(selector) = &overrides.shader {
        snapshots = vec![select_shader(snapshots, selector)?];
    }
    for snapshot in &mut snapshots {
        complete_snapshot(snapshot, input, &directory, overrides)?;
    }
    Ok(snapshots)
}

fn select_shader(snapshots: Vec<Snapshot>, selector: &str) -> Result<Snapshot, CliError> {
    let count = snapshots.len();
    let is_selected = |(number, snapshot): &(usize, Snapshot)| {
        selector.parse() == Ok(*number) || snapshot.project.credit.as_ref().is_some_and(|credit| credit.id == selector)
    };
    (1..).zip(snapshots).find(is_selected).map(|(_, snapshot)| snapshot).ok_or_else(|| {
        ExitStatus::Usage
            .with_message(format!("--shader {selector} is neither a shader ID nor an index from 1 to {count}"))
    })
}

/// Applies the flags, and embeds the channel files and headers.
fn complete_snapshot(
    snapshot: &mut Snapshot,
    input: &Path,
    directory: &ProjectDirectory,
    overrides: &Overrides,
) -> Result<(), CliError> {
    snapshot.options.defines.extend(overrides.defines.iter().cloned());
    let project = &mut snapshot.project;
    if project.name.is_empty() && input.is_file() {
        project.name = get_stem(input);
    }
    for channel in project.passes.iter_mut().flat_map(|pass| pass.channels.iter_mut().flatten()) {
        embed_media(&mut channel.source, directory)?;
    }
    let has_input_tab = project.passes.iter().any(|pass| pass.name == get_tab_title(input));
    for pass in project.passes.iter_mut().filter(|pass| matches!(pass.kind, PassKind::Image | PassKind::File)) {
        pass.language = overrides.language.or(pass.language);
        pass.hlsl_version = overrides.hlsl_version.or(pass.hlsl_version);
        if !has_input_tab || pass.name == get_tab_title(input) {
            (pass.stage, pass.entry) = (overrides.stage.or(pass.stage), overrides.entry.clone().or(pass.entry.take()));
        }
        for (index, path) in &overrides.channels {
            pass.channels[*index] = Some(Channel::new(load_channel_source(path)?));
        }
    }
    sources::add_headers(project, input, directory, &overrides.include_folders)
}

/// Returns the tab title for the source file `input`.
pub fn get_tab_title(input: &Path) -> String {
    if input == Path::new("-") { "shader".into() } else { sources::get_file_name(input) }
}

/// Returns whether `text` is a standalone shader, which gets a tab under its file name. Any other source becomes an
/// Image tab, whose language is also detected.
fn is_standalone_shader(input: &Path, text: &str, overrides: &Overrides) -> bool {
    let has_identifier =
        |expected| text.split(|character| !is_identifier_char(character)).any(|identifier| identifier == expected);
    match overrides.language {
        _ if is_link(input) || extract_json(text).is_some() && !sources::has_stage_extension(input) => false,
        Some(language) => language != Language::Shadertoy,
        None if sources::has_stage_extension(input) || overrides.stage.is_some() || !overrides.with.is_empty() => true,
        None => overrides.entry.is_none() && !text.contains("mainImage") && has_identifier("main"),
    }
}

/// Returns the file name of `input` without its extension and its `_args` or `.shaderglot` suffix.
pub fn get_stem(input: &Path) -> String {
    let stem = input.file_stem().unwrap_or_default().to_string_lossy();
    let suffix = if input.extension().is_some_and(|extension| extension == "dsl") { "_args" } else { ".shaderglot" };
    stem.trim_suffix(suffix).to_owned()
}

/// Replaces the path in `source` by the file's contents. Stock media keep their placeholder unless `directory` has a
/// copy.
fn embed_media(source: &mut Source, directory: &ProjectDirectory) -> Result<(), CliError> {
    let is_cubemap = matches!(source, Source::Cubemap(_));
    let Some(media) = source.media_mut().filter(|media| !media.is_embedded()) else { return Ok(()) };
    if media.src.is_empty() || is_link(media.src.as_ref()) {
        return Ok(());
    }
    let is_stock = media.src.starts_with("/media/") || media.src.starts_with("/presets/");
    let name = if is_stock { media.src[1..].to_owned() } else { media.src.clone() };
    let resolved = if is_stock { directory.find_file(&name)? } else { Some(directory.require_file(&name)?) };
    let Some(path) = resolved else { return Ok(()) };
    let get_face_name =
        |number: u32| name.rsplit_once('.').map_or(String::new(), |(stem, ending)| format!("{stem}_{number}.{ending}"));
    let bytes = if is_cubemap && directory.find_file(&get_face_name(1))?.is_some() {
        let others = (1..6).map(|number| directory.require_file(&get_face_name(number)));
        stack_cubemap_faces(&[Ok(path.clone())].into_iter().chain(others).collect::<Result<Vec<_>, _>>()?)?
    } else {
        files::read_bytes(&path)?
    };
    *media = create_embedded_media(&path, &bytes)?;
    Ok(())
}

/// Encodes `bytes` as a data URL. Only media files are accepted, whatever else the project directory contains.
fn create_embedded_media(path: &Path, bytes: &[u8]) -> Result<Media, CliError> {
    let id = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let is_media =
        |kind: &infer::Type| ["image/", "audio/", "video/"].iter().any(|class| kind.mime_type().starts_with(class));
    let volume = crate::project::media::Pixels::from_volume_file(bytes).map(|_| "application/octet-stream");
    let mime = volume.or_else(|| infer::get(bytes).filter(is_media).map(|kind| kind.mime_type()));
    let mime = mime.ok_or_else(|| {
        ExitStatus::BadInput.with_message(format!("`{id}` is not an image, audio, video or .bin volume file"))
    })?;
    Ok(Media { id, src: format!("data:{mime};base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes)) })
}

pub fn load_media_file(path: &Path) -> Result<Media, CliError> {
    create_embedded_media(path, &files::read_bytes(path)?)
}

/// Loads a file named on the command line, which may be in any directory. Its contents determine the source kind.
fn load_channel_source(path: &Path) -> Result<Source, CliError> {
    let bytes = files::read_bytes(path)?;
    let media = create_embedded_media(path, &bytes)?;
    let size = image::ImageReader::new(Cursor::new(&bytes))
        .with_guessed_format()
        .ok()
        .and_then(|reader| reader.into_dimensions().ok());
    Ok(match media.src.split(['/', ':']).nth(1) {
        Some("audio") => Source::Music(media),
        Some("video") => Source::Video(media),
        Some("application") => Source::Volume(media),
        _ if size.is_some_and(|(width, height)| width / 6 == height || height / 6 == width) => Source::Cubemap(media),
        _ => Source::Texture(media),
    })
}

/// Stacks the six face files of a Shadertoy cubemap vertically into the single PNG that a project stores.
fn stack_cubemap_faces(paths: &[std::path::PathBuf]) -> Result<Vec<u8>, CliError> {
    let create_error = |reason: &dyn std::fmt::Display| {
        ExitStatus::BadInput.with_message(format!("the cubemap {}: {reason}", paths[0].display()))
    };
    let faces = paths
        .iter()
        .map(|path| image::load_from_memory(&files::read_bytes(path)?).map_err(|error| create_error(&error)));
    let faces = faces.collect::<Result<Vec<_>, _>>()?;
    let side = faces[0].width();
    if faces.iter().any(|face| (face.width(), face.height()) != (side, side)) {
        return Err(create_error(&"its six faces must be squares of one size"));
    }
    let (mut column, mut png) = (DynamicImage::new_rgba8(side, 6 * side), Cursor::new(Vec::new()));
    let copied = (0..).zip(&faces).try_for_each(|(index, face)| column.copy_from(face, 0, index * side));
    copied.and_then(|()| column.write_to(&mut png, ImageFormat::Png)).map_err(|error| create_error(&error))?;
    Ok(png.into_inner())
}
