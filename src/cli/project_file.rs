//! Inlines the `file` references of a handwritten project file. Only the CLI can read them.

use serde_json::Value;

use super::files::ProjectDirectory;
use super::{CliError, ExitStatus, sources};
use crate::project::extract_json;

/// Replaces each pass's `file` by its `code`. Other text is returned unchanged, to preserve error line numbers.
pub fn inline_files(text: String, directory: &ProjectDirectory) -> Result<String, CliError> {
    // Avoids parsing Shadertoy JSON, which is far more common, twice.
    let json = extract_json(&text).filter(|json| json.contains("\"shaderglot\"") && json.contains("\"file\""));
    let Some(mut document) = json.and_then(|json| serde_json::from_str::<Value>(json).ok()) else { return Ok(text) };
    let passes = document.pointer_mut("/project/passes").and_then(Value::as_array_mut);
    let mut is_changed = false;
    for pass in passes.into_iter().flatten().filter_map(Value::as_object_mut) {
        let Some(name) = pass.get("file").and_then(Value::as_str).map(str::to_owned) else { continue };
        pass.remove("file");
        if pass.insert("code".into(), sources::read_source(&name, directory)?.into()).is_some() {
            return Err(ExitStatus::BadInput
                .with_message(format!("the pass with the `file` `{name}` also has `code`; keep one")));
        }
        if pass.get("kind").map_or(sources::has_stage_extension(name.as_ref()), |kind| kind == "file") {
            pass.insert("kind".into(), "file".into());
            pass.entry("name").or_insert(name.into());
        }
        is_changed = true;
    }
    Ok(if is_changed { format!("{document:#}") } else { text })
}
