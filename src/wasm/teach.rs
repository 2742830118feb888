//! Hover and completion.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::argument::read_argument;
use crate::ide::inspect::{self, Completion, Description};
use crate::project::Project;

/// Returns the hover information for the identifier at `offset` in `tab`.
#[wasm_bindgen]
pub fn describe(project: Ts<Project>, tab: usize, offset: u32) -> Result<Option<Ts<Description>>, JsError> {
    Ok(inspect::describe(&read_argument("project", &project)?, tab, offset)
        .map(|description| description.into_ts())
        .transpose()?)
}

/// Returns the names that are in scope at `offset` in `tab`.
#[wasm_bindgen]
pub fn completions(project: Ts<Project>, tab: usize, offset: u32) -> Result<Vec<Ts<Completion>>, JsError> {
    Ok(inspect::completions(&read_argument("project", &project)?, tab, offset)
        .iter()
        .map(Tsify::into_ts)
        .collect::<Result<_, _>>()?)
}
