//! Applies pasted text and dropped files to an open project.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::argument::read_argument;
use crate::ide::document;
use crate::project::Project;

/// Returns the new project that starts when `code` replaces the text of `tab`, or `undefined` if `code` is an edited
/// copy of that text. `pendingTabs` lists the tabs that were pasted before this one, which the new project keeps.
#[wasm_bindgen(js_name = pasteCode)]
pub fn paste_code(
    project: Ts<Project>,
    tab: usize,
    code: &str,
    #[wasm_bindgen(js_name = pendingTabs, unchecked_param_type = "ArrayLike<number>")] pending_tabs: Vec<usize>,
) -> Result<Option<Ts<Project>>, JsError> {
    let result = document::paste_code(&read_argument("project", &project)?, tab, code, &pending_tabs);
    Ok(result.map(|project| project.into_ts()).transpose()?)
}

/// Returns the tab of a vertex shader without which the fragment shader in `fragmentTab` would have no errors.
#[wasm_bindgen(js_name = findUnlinkedVertexTab)]
pub fn find_unlinked_vertex_tab(
    project: Ts<Project>,
    #[wasm_bindgen(js_name = fragmentTab)] fragment_tab: usize,
) -> Result<Option<usize>, JsError> {
    Ok(document::find_unlinked_vertex_tab(&read_argument("project", &project)?, fragment_tab))
}

/// Returns `project` with the files added, or `undefined` if any of them is not a header, an edited copy of a tab, or
/// the missing half of a vertex and fragment shader pair.
#[wasm_bindgen(js_name = attachFiles)]
pub fn attach_files(
    project: Ts<Project>,
    names: Vec<String>,
    texts: Vec<String>,
) -> Result<Option<Ts<Project>>, JsError> {
    let result = document::attach_files(&read_argument("project", &project)?, names.into_iter().zip(texts).collect());
    Ok(result.map(|project| project.into_ts()).transpose()?)
}
