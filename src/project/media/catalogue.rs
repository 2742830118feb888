//! The mapping from Shadertoy's stock files to generated placeholders.

use std::mem::discriminant;

use super::Pattern::{self, Bricks, Grain, Mottled, Stars, Veins};
use super::{Colour, Recipe};
use crate::project::{Channel, Media, Source};
use crate::source::Dimension;

#[derive(Debug, PartialEq, Eq)]
pub struct StandIn {
    pub name: &'static str,
    /// The stock file's id in the API's form of JSON.
    pub id: &'static str,
    pub recipe: Recipe,
    /// The stock file's name, which is the same in both forms.
    file: &'static str,
}

const fn create_entry(name: &'static str, id: &'static str, recipe: Recipe, file: &'static str) -> StandIn {
    StandIn { name, id, recipe, file }
}

const fn create_surface_recipe(pattern: Pattern, seed: u32, dark: Colour, light: Colour) -> Recipe {
    Recipe::Surface { pattern, seed, dark, light, components: 4 }
}

const fn create_sky_recipe(size: u32, [zenith, horizon, ground]: [Colour; 3]) -> Recipe {
    Recipe::Sky { size, zenith, horizon, ground }
}

const DUSK: [Colour; 3] = [[40, 55, 115], [245, 170, 120], [70, 55, 55]];
const NOON: [Colour; 3] = [[60, 120, 215], [205, 222, 240], [150, 130, 105]];
const MEADOW: [Colour; 3] = [[95, 150, 205], [220, 232, 215], [65, 100, 45]];

#[rustfmt::skip]
pub static STAND_INS: &[StandIn] = &[
    create_entry("RGBA noise 256", "30", Recipe::Noise { size: 256, components: 4 },
        "f735bee5b64ef98879dc618b016ecf7939a5756040c2cde21ccb15e69a6e1cfb.png"),
    create_entry("RGBA noise 64", "16", Recipe::Noise { size: 64, components: 4 },
        "3083c722c0c738cad0f468383167a0d246f91af2bfa373e9c5c094fb8c8413e0.png"),
    create_entry("Grey noise 256", "17", Recipe::Noise { size: 256, components: 1 },
        "0c7bf5fe9462d5bffbd11126e82908e39be3ce56220d900f633d58fb432e56f5.png"),
    create_entry("Grey noise 64", "15", Recipe::Noise { size: 64, components: 1 },
        "0a40562379b63dfb89227e6d172f39fdce9022cba76623f1054a2c83d6c0ba5d.png"),
    create_entry("Blue noise", "14854", Recipe::BlueNoise,
        "cb49c003b454385aa9975733aff4571c62182ccdda480aaba9a8d250014f00ec.png"),
    create_entry("Bayer matrix", "28", Recipe::Bayer,
        "85a6d68622b36995ccb98a89bbb119edf167c914660e4450d313de049320005c.png"),
    create_entry("Font", "49", Recipe::Font,
        "08b42b43ae9d3c0605da11d0eac86618ea888e62cdd9518ee8b9097488b31560.png"),
    create_entry("Brick wall", "5", create_surface_recipe(Bricks, 1, [45, 45, 60], [235, 160, 125]),
        "8de3a3924cb95bd0e95a443fff0326c869f9d4979cd1d5b6e94e2a01f5be53e9.jpg"),
    create_entry("Stone tiles", "1", create_surface_recipe(Bricks, 2, [30, 28, 25], [205, 195, 175]),
        "10eb4fe0ac8a7dc348a2cc282ca5df1759ab8bf680117e4047728100969e7b43.jpg"),
    create_entry("Earth", "2", create_surface_recipe(Mottled, 3, [45, 28, 15], [200, 160, 110]),
        "cd4c518bc6ef165c39d4405b347b51ba40f8d7a065ab0e8d2e4f422cbc1e8a43.jpg"),
    create_entry("Rust", "3", create_surface_recipe(Mottled, 4, [95, 35, 12], [165, 165, 160]),
        "95b90082f799f48677b4f206d856ad572f1d178c676269eac6347631d4447258.jpg"),
    create_entry("Stars", "4", create_surface_recipe(Stars, 5, [0, 0, 8], [240, 240, 255]),
        "e6e5631ce1237ae4c05b3563eda686400a401df4548d0f9fad40ecac1659c46c.jpg"),
    create_entry("Wood", "6", create_surface_recipe(Grain, 6, [70, 35, 15], [205, 145, 85]),
        "1f7dca9c22f324751f2a5a59c9b181dfe3b5564a04b724c657732d0bf09c99db.jpg"),
    create_entry("Bark", "7", create_surface_recipe(Grain, 7, [25, 20, 15], [160, 140, 110]),
        "fb918796edc3d2221218db0811e240e72e340350008338b0c07a52bd353666a6.jpg"),
    create_entry("Sandstone", "8", create_surface_recipe(Veins, 8, [75, 50, 30], [225, 195, 150]),
        "52d2a8f514c4fd2d9866587f4d7b2a5bfa1a11a0e772077d7682deb8b3b517e5.jpg"),
    create_entry("Marble", "9", create_surface_recipe(Veins, 9, [50, 55, 65], [235, 235, 228]),
        "bd6464771e47eed832c5eb2cd85cdc0bfc697786b903bfd30f890f9d4fc36657.jpg"),
    create_entry("Moss", "10", create_surface_recipe(Mottled, 10, [20, 35, 12], [165, 185, 95]),
        "92d7758c402f0927011ca8d0a7e40251439fba3a1dac26f5b8b62026323501aa.jpg"),
    create_entry("Leather", "45", create_surface_recipe(Veins, 11, [30, 15, 10], [175, 110, 70]),
        "3871e838723dd6b166e490664eead8ec60aedd6b8d95bc8e2fe3f882f0fd90f0.jpg"),
    create_entry("Lichen", "46", create_surface_recipe(Veins, 12, [35, 40, 35], [190, 200, 160]),
        "79520a3d3a0f4d3caa440802ef4362e99d54e12b1392973e4ea321840970a88a.jpg"),
    create_entry("Slate", "48", create_surface_recipe(Mottled, 13, [25, 30, 42], [170, 180, 195]),
        "8979352a182bde7c3c651ba2b2f4e0615de819585cc37b7175bcefbca15a6683.jpg"),
    create_entry("Grey pebbles", "47", Recipe::Surface { pattern: Pattern::Veins, seed: 14, dark: [0, 0, 0], light: [255, 255, 255], components: 1 },
        "ad56fba948dfba9ae698198c109e71f118a54d209c0ea50d77ea546abad89c57.png"),
    create_entry("Sprites", "14", Recipe::Sprites,
        "cbcbb5a6cfb55c36f8f021fbb0e3f69ac96339a39fa85cd96f2017a2192821b5.png"),
    create_entry("Dusk", "22", create_sky_recipe(256, DUSK),
        "585f9546c092f53ded45332b343144396c0b2d70d9965f585ebc172080d8aa58.jpg"),
    create_entry("Dusk, blurred", "23", create_sky_recipe(64, DUSK),
        "793a105653fbdadabdc1325ca08675e1ce48ae5f12e37973829c87bea4be3232.png"),
    create_entry("Noon", "24", create_sky_recipe(256, NOON),
        "488bd40303a2e2b9a71987e48c66ef41f5e937174bf316d3ed0e86410784b919.jpg"),
    create_entry("Noon, blurred", "25", create_sky_recipe(64, NOON),
        "550a8cce1bf403869fde66dddf6028dd171f1852f4a704a465e1b80d23955663.png"),
    create_entry("Meadow", "26", create_sky_recipe(256, MEADOW),
        "94284d43be78f00eb6b298e6d78656a1b34e2b91b34940d02f1ca8b22310e8a0.png"),
    create_entry("Meadow, blurred", "27", create_sky_recipe(64, MEADOW),
        "0681c014f6c88c356cf9c0394ffe015acc94ec1474924855f45d22c3e70b5785.png"),
    create_entry("RGBA noise 3D", "40", Recipe::Volume { components: 4 },
        "aea6b99da1d53055107966b59ac5444fc8bc7b3ce2d0bbb6a4a3cbae1d97f3aa.bin"),
    create_entry("Grey noise 3D", "39", Recipe::Volume { components: 1 },
        "27012b4eadd0c3ce12498b867058e4f717ce79e10a99568cca461682d84a4b04.bin"),
    create_entry("Bouncing ball", "12", Recipe::Film { backdrop: [60, 110, 200] },
        "e81e818ac76a8983d746784b423178ee9f6cdcdf7f8e8d719341a6fe2d2ab303.webm"),
    create_entry("Green screen", "36", Recipe::Film { backdrop: [15, 200, 40] },
        "35c87bcb8d7af24c54d41122dadb619dd920646a0bd0e477e7bdc6d12876df17.webm"),
    create_entry("Beat", "19", Recipe::Beat,
        "a6a1cf7a09adfed8c362492c88c30d74fb3d2f4f7ba180ba34b98556660fada1.mp3"),
];

/// The site form's ids for the images whose layout shaders depend on. The others are matched only by file name.
const SITE_IDS: [(&str, &str); 5] =
    [("Xsf3zn", "30"), ("4dXGzn", "17"), ("4sf3Rn", "15"), ("Xdf3zn", "28"), ("4sf3Rr", "47")];

impl StandIn {
    /// Returns the channel source that selects the stock file on Shadertoy, and this placeholder here.
    pub fn source(&self) -> Source {
        let media = Media { id: self.id.into(), src: format!("/media/a/{}", self.file) };
        match self.recipe {
            Recipe::Sky { .. } => Source::Cubemap(media),
            Recipe::Volume { .. } => Source::Volume(media),
            Recipe::Film { .. } => Source::Video(media),
            Recipe::Beat => Source::Music(media),
            _ => Source::Texture(media),
        }
    }

    /// Returns a channel bound to this placeholder, with Shadertoy's default sampler.
    pub fn channel(&self) -> Channel {
        Channel::new(self.source())
    }
}

fn get_placeholder_by_id(id: &str) -> &'static StandIn {
    STAND_INS.iter().find(|entry| entry.id == id).expect("the id is in the table")
}

/// Returns the placeholder for `source`, by id or file name, or else the default for its kind. The webcam and the
/// microphone use one until they are started. Passes, the keyboard and embedded files have none.
pub fn stand_in(source: &Source) -> Option<&'static StandIn> {
    let fallback = get_placeholder_by_id(match source {
        Source::Pass { .. } | Source::Keyboard => return None,
        Source::Texture(_) => "5",
        Source::Cubemap(_) => "24",
        Source::Volume(_) => "40",
        Source::Music(_) | Source::Microphone => "19",
        Source::Video(_) | Source::Webcam => "12",
    });
    let Some(media) = source.media() else { return Some(fallback) };
    if media.is_embedded() {
        return None;
    }
    let id = SITE_IDS.iter().find(|(site, _)| *site == media.id).map_or(media.id.as_str(), |(_, api)| api);
    let is_named = |entry: &&StandIn| entry.id == id || media.src.ends_with(entry.file);
    let is_same_kind = |entry: &&StandIn| discriminant(&entry.source()) == discriminant(source);
    Some(STAND_INS.iter().filter(is_named).find(is_same_kind).unwrap_or(fallback))
}

/// Returns the default for an unbound channel that pasted code samples: RGBA noise, a sky or 3D noise.
pub fn inferred_channel(dimension: Dimension) -> Channel {
    match dimension {
        // Unflipped, as the 3D-noise idiom needs it.
        Dimension::Flat => Channel { vflip: false, ..get_placeholder_by_id("30").channel() },
        Dimension::Cube => get_placeholder_by_id("24").channel(),
        Dimension::Volume => get_placeholder_by_id("40").channel(),
    }
}
