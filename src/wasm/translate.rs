//! Translation, and project import and export.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::argument::{read_argument, read_optional_argument};
use crate::driver::Translation;
use crate::options::Options;
use crate::project::Project;

/// Translates shader source, Shadertoy JSON in either form, a project file or a link. Options that the call omits take
/// their stored values. Invalid `text` produces diagnostics and never throws.
#[wasm_bindgen(js_name = translate)]
pub fn translate_text(text: &str, options: Option<Ts<Options>>) -> Result<Ts<Translation>, JsError> {
    let object = options.as_ref().map_or(JsValue::UNDEFINED, Ts::js_value);
    let is_explicit = |name: &str| js_sys::Reflect::get(&object, &name.into()).is_ok_and(|value| !value.is_undefined());
    Ok(crate::driver::translate_text(text, &read_optional_argument("options", options)?, &is_explicit).into_ts()?)
}

/// Translates a project that is already split into tabs.
#[wasm_bindgen(js_name = translateProject)]
pub fn translate_tabs(project: Ts<Project>, options: Option<Ts<Options>>) -> Result<Ts<Translation>, JsError> {
    Ok(crate::driver::translate_project(
        &read_argument("project", &project)?,
        &read_optional_argument("options", options)?,
    )
    .into_ts()?)
}

/// Whether this build can translate `project`. Always true, except in the playground's initial build, which omits
/// most of the translator.
#[wasm_bindgen(js_name = canTranslate)]
pub fn can_translate(project: Ts<Project>, options: Option<Ts<Options>>) -> Result<bool, JsError> {
    Ok(!crate::LITE
        || crate::driver::is_supported_by_lite(
            &read_argument("project", &project)?,
            &read_optional_argument("options", options)?,
        ))
}

/// Parses Shadertoy JSON, a project file or a link; other text becomes one Image tab. Throws a user-facing error.
#[wasm_bindgen(js_name = parseProject)]
pub fn parse_project(text: &str) -> Result<Ts<Project>, JsError> {
    Ok(Project::parse(text)?.into_ts()?)
}

/// Writes Shadertoy JSON in the site's format, with the macros and slider values of `options`. Throws a user-facing
/// error if `project` is not a Shadertoy shader.
#[wasm_bindgen(js_name = exportJson)]
pub fn export_json(project: Ts<Project>, options: Option<Ts<Options>>) -> Result<String, JsError> {
    Ok(read_argument("project", &project)?.export_json(&read_optional_argument("options", options)?)?)
}
