//! The stand-ins, for channel pickers.

use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::argument::read_argument;
use crate::project::media::{self, STAND_INS};
use crate::project::{Channel, Source};
use crate::source::Dimension;

#[derive(Serialize, Tsify)]
pub struct StandIn {
    name: String,
    /// The channel that is bound when this stand-in is selected.
    channel: Channel,
}

fn convert_stand_in(stand_in: &media::StandIn) -> Result<Ts<StandIn>, JsError> {
    Ok(StandIn { name: stand_in.name.into(), channel: stand_in.channel() }.into_ts()?)
}

#[wasm_bindgen(js_name = standIns)]
pub fn stand_ins() -> Result<Vec<Ts<StandIn>>, JsError> {
    STAND_INS.iter().map(convert_stand_in).collect()
}

/// Creates a channel for `source`, with Shadertoy's default sampler for it.
#[wasm_bindgen(js_name = newChannel)]
pub fn new_channel(source: Ts<Source>) -> Result<Ts<Channel>, JsError> {
    Ok(Channel::new(read_argument("source", &source)?).into_ts()?)
}

/// Returns the stand-in that `source` shows. Passes, the keyboard and embedded files have none.
#[wasm_bindgen(js_name = standInFor)]
pub fn stand_in_for(source: Ts<Source>) -> Result<Option<Ts<StandIn>>, JsError> {
    media::stand_in(&read_argument("source", &source)?).map(convert_stand_in).transpose()
}

/// Returns the default for a channel of `dimension` that pasted code samples but that is not bound.
#[wasm_bindgen(js_name = inferredChannel)]
pub fn inferred_channel(dimension: Ts<Dimension>) -> Result<Ts<Channel>, JsError> {
    Ok(media::inferred_channel(read_argument("dimension", &dimension)?).into_ts()?)
}

/// Returns a square RGBA thumbnail of the stand-in for `source`, `side` pixels wide, top row first.
#[wasm_bindgen(js_name = standInThumbnail, unchecked_return_type = "Uint8Array<ArrayBuffer> | undefined")]
pub fn stand_in_thumbnail(source: Ts<Source>, side: u8) -> Result<Option<Vec<u8>>, JsError> {
    Ok(media::stand_in(&read_argument("source", &source)?).map(|stand_in| stand_in.recipe.thumbnail(side.into()).data))
}
