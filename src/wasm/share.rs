//! Links and project files. On failure, each function throws an error with a user-facing message.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::argument::read_argument;
use crate::project::Project;
use crate::project::share::{Link, Snapshot};

/// Reads a link, a project file, Shadertoy JSON in either form, or the code of an Image tab.
#[wasm_bindgen(js_name = openSnapshot)]
pub fn open_snapshot(text: &str) -> Result<Ts<Snapshot>, JsError> {
    Ok(Snapshot::open(text)?.into_ts()?)
}

/// Reads the same input as `openSnapshot`, and every shader of a JSON array. The result is never empty.
#[wasm_bindgen(js_name = openSnapshots)]
pub fn open_snapshots(text: &str) -> Result<Vec<Ts<Snapshot>>, JsError> {
    Ok(Snapshot::open_all(text)?.iter().map(Tsify::into_ts).collect::<Result<_, _>>()?)
}

/// Decodes a file's bytes as UTF-8, or as UTF-16 with a byte order mark. Throws for any other encoding.
#[wasm_bindgen(js_name = decodeTextFile)]
pub fn decode_text_file(bytes: &[u8]) -> Result<String, JsError> {
    Ok(crate::project::decode_text(bytes)?)
}

/// Creates a tab for each file. A single file may also be in any format that `openSnapshot` reads.
#[wasm_bindgen(js_name = openFiles)]
pub fn open_files(names: Vec<String>, texts: Vec<String>) -> Result<Ts<Snapshot>, JsError> {
    Ok(Snapshot::open_files(names.into_iter().zip(texts).collect())?.into_ts()?)
}

/// Returns the names, without directories, of the files that `project` includes but has no tab for.
#[wasm_bindgen(js_name = missingIncludes)]
pub fn missing_includes(project: Ts<Project>) -> Result<Vec<String>, JsError> {
    let project = read_argument("project", &project)?;
    let get_file_name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
    let mut names = Vec::new();
    for (tab, pass) in project.passes.iter().enumerate() {
        let paths =
            crate::project::includes(&pass.code).into_iter().filter(|path| project.included_tab(tab, path).is_none());
        names.extend(paths.map(|path| get_file_name(&path)));
    }
    Ok(names)
}

/// Returns the maximum number of tabs in a link, a draft or a project file.
#[wasm_bindgen(js_name = maxTabs)]
pub fn max_tabs() -> usize {
    crate::source::limits::TABS
}

/// Decodes a full link, or only its URL fragment.
#[wasm_bindgen(js_name = readLink)]
pub fn read_link(link: &str) -> Result<Ts<Snapshot>, JsError> {
    Ok(Snapshot::from_link(link)?.into_ts()?)
}

/// Encodes a project file, which is a snapshot as JSON, as a link.
#[wasm_bindgen(js_name = writeLink)]
pub fn write_link(project_file: &str) -> Result<Ts<Link>, JsError> {
    Ok(Snapshot::open(project_file)?.into_link()?.into_ts()?)
}
