//! Calls from the main WebAssembly module to a writer in another module, which a page can load lazily or not at all.

#[cfg(any(feature = "render", feature = "spirv-module"))]
pub mod spirv;
#[cfg(any(feature = "render", feature = "text-module"))]
pub mod text;

use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::ir::Module;
use crate::source::SourceDiagnostic;

/// Runs in the writer module: deserializes `request`, calls `write` and serializes its result.
#[cfg(any(feature = "spirv-module", feature = "text-module"))]
fn handle_request<Setting: DeserializeOwned, T: Serialize>(
    request: &[u8],
    write: impl FnOnce(&Module, Setting) -> Result<T, SourceDiagnostic>,
) -> Result<Vec<u8>, JsError> {
    let (module, setting) = postcard::from_bytes(request)?;
    Ok(postcard::to_vec(&write(&module, setting))?)
}

/// Runs in the main module: sends `request` to `writer`. `not_loaded_message` is the error if `writer` is `None`.
#[cfg(feature = "render")]
fn send_request<T: DeserializeOwned>(
    writer: Option<js_sys::Function>,
    not_loaded_message: &str,
    request: (&Module, impl Serialize),
) -> Result<T, SourceDiagnostic> {
    let create_error = |code, message| SourceDiagnostic::error(code, crate::source::Span::NONE, message);
    let writer =
        writer.ok_or_else(|| create_error(crate::source::DiagnosticCode::InvalidOption, not_loaded_message))?;
    let call_writer = || {
        let request = js_sys::Uint8Array::from(&postcard::to_vec(&request).ok()?[..]);
        let response: js_sys::Uint8Array = writer.call1(&JsValue::NULL, &request).ok()?.unchecked_into();
        postcard::from_bytes(&response.to_vec()).ok()
    };
    call_writer().ok_or_else(|| {
        create_error(crate::source::DiagnosticCode::InternalError, "Internal error in Shaderglot: naga panicked.")
    })?
}
