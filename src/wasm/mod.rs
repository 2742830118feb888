//! The npm package's API: functions that take and return plain data.

#[cfg(feature = "render")]
mod argument;
#[cfg(feature = "render")]
mod document;
#[cfg(feature = "render")]
mod media;
#[cfg(feature = "render")]
mod player;
#[cfg(feature = "render")]
mod share;
#[cfg(feature = "render")]
mod teach;
#[cfg(feature = "render")]
mod translate;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
}
