//! Generated placeholders for Shadertoy's stock media, which cannot be fetched cross-origin or redistributed.
//!
//! [`stand_in`] selects one for a channel, and its [`Recipe`] defines how it is generated. Recipes are short formulas
//! over one integer hash, so that generated programs can compute the same pixels instead of embedding them.

pub mod audio;
mod catalogue;
pub mod font;
mod images;
mod noise;

pub use catalogue::{STAND_INS, StandIn, inferred_channel, stand_in};
pub use images::Pattern;

/// Eight-bit texels in file order: the top row first, and layer after layer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pixels {
    pub width: u32,
    pub height: u32,
    /// 1 for a 2D image, 6 for a cubemap (+X, -X, +Y, -Y, +Z, -Z), the depth for a volume.
    pub layers: u32,
    /// 1 or 4. One component reads as (r, 0, 0, 1).
    pub components: u32,
    pub data: Vec<u8>,
}

/// Red, green and blue.
pub type Colour = [u8; 3];

/// How a placeholder is generated. Each variant names the function that defines its formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    /// `noise::generate_white_noise`
    Noise { size: u32, components: u32 },
    /// `noise::generate_volume_noise`
    Volume { components: u32 },
    /// `noise::generate_blue_noise`
    BlueNoise,
    /// `noise::generate_bayer_matrix`
    Bayer,
    /// `font::atlas`
    Font,
    /// `images::generate_surface`
    Surface { pattern: Pattern, seed: u32, dark: Colour, light: Colour, components: u32 },
    /// `images::generate_sprites`
    Sprites,
    /// `images::generate_sky`
    Sky { size: u32, zenith: Colour, horizon: Colour, ground: Colour },
    /// `images::generate_video_frame`
    Film { backdrop: Colour },
    /// [`audio::beat`], processed by an [`audio::Analyser`].
    Beat,
}

impl Recipe {
    /// Generates the placeholder's texels. Only `Film` and `Beat` depend on `time`.
    pub fn pixels(self, time: f32) -> Pixels {
        match self {
            Self::Noise { size, components } => noise::generate_white_noise(size, components),
            Self::Volume { components } => noise::generate_volume_noise(components),
            Self::BlueNoise => noise::generate_blue_noise(),
            Self::Bayer => noise::generate_bayer_matrix(),
            Self::Font => font::atlas(),
            Self::Surface { pattern, seed, dark, light, components } => {
                images::generate_surface(pattern, seed, dark, light, components)
            }
            Self::Sprites => images::generate_sprites(),
            Self::Sky { size, zenith, horizon, ground } => images::generate_sky(size, zenith, horizon, ground),
            Self::Film { backdrop } => images::generate_video_frame(backdrop, time),
            Self::Beat => audio::Analyser::default().analyse(audio::window(&audio::beat(), time)),
        }
    }

    /// Generates an RGBA thumbnail of `side`² texels for the media picker.
    pub fn thumbnail(self, side: u32) -> Pixels {
        // The crop region: left, top and side length, in texels.
        let (recipe, [left, top, extent]) = match self {
            Self::Sky { zenith, horizon, ground, size } => {
                (Self::Sky { size: size / 4, zenith, horizon, ground }, [0, 0, size / 4])
            }
            Self::Surface { .. } => (self, [0, 0, 256]),
            Self::Film { .. } => (self, [100, 0, 180]),
            Self::Font => (self, [64, 256, 192]),
            Self::Bayer => (self, [0, 0, 8]),
            _ => (self, [0, 0, 32]),
        };
        let full = recipe.pixels(0.3);
        Pixels::generate([side, side, 1], 4, |x, y, _| {
            if self == Self::Beat {
                let is_bar = u32::from(full.data[(x / 4 * 2048 / side) as usize % 512]) * side > 255 * (side - y);
                return if is_bar && x % 4 < 3 { [168, 153, 255, 255] } else { [20, 20, 30, 255] };
            }
            let index = (top + y * extent / side) * full.width + left + x * extent / side;
            let texel = &full.data[(index * full.components) as usize..];
            let is_grey = full.components == 1 || self == Self::Font;
            if is_grey { [texel[0], texel[0], texel[0], 255] } else { [texel[0], texel[1], texel[2], 255] }
        })
    }
}

impl Pixels {
    /// Fills `[width, height, layers]` from a function of x, y and layer, keeping its first `components` values.
    fn generate(size: [u32; 3], components: u32, texel: impl Fn(u32, u32, u32) -> [u8; 4]) -> Self {
        let [width, height, layers] = size;
        let mut data = Vec::with_capacity((width * height * layers * components) as usize);
        for layer in 0..layers {
            for y in 0..height {
                for x in 0..width {
                    data.extend_from_slice(&texel(x, y, layer)[..components as usize]);
                }
            }
        }
        Self { width, height, layers, components, data }
    }

    /// Applies `vflip` to an image or a cubemap: reverses the rows, and swaps the top and bottom faces.
    pub fn flipped(&self) -> Self {
        let row = (self.width * self.components) as usize;
        let mut layers: Vec<_> = self.data.chunks(row * self.height as usize).collect();
        if layers.len() == 6 {
            layers.swap(2, 3);
        }
        let rows: Vec<_> = layers.into_iter().flat_map(|layer| layer.rchunks(row)).collect();
        Self { data: rows.concat(), ..*self }
    }

    /// Reads a volume in Shadertoy's `.bin` form: four bytes of signature, three 32-bit sizes, a byte for the number
    /// of components, one for the layout, two for the format (0 is eight-bit), and then the texels.
    pub fn from_volume_file(file: &[u8]) -> Option<Self> {
        let (header, data) = file.split_first_chunk::<20>()?;
        let [_, width, height, layers, format] =
            std::array::from_fn(|word| u32::from_le_bytes(header.as_chunks().0[word]));
        let length = [width, height, layers].into_iter().try_fold(format, u32::checked_mul)?;
        (header.starts_with(b"BIN") && matches!(format, 1 | 4) && length > 0 && length as usize == data.len())
            .then(|| Self { width, height, layers, components: format, data: data.to_vec() })
    }
}

/// The only source of randomness: two multiply-xorshift rounds, wrapping at 32 bits.
fn hash(mut value: u32) -> u32 {
    for _ in 0..2 {
        value = (value ^ (value >> 16)).wrapping_add(0x9e37_79b9).wrapping_mul(0x045d_9f3b);
    }
    value ^ (value >> 16)
}

/// Hashes `value` to a float in [0, 1).
pub(crate) fn hash_to_unit_float(value: u32) -> f32 {
    (hash(value) >> 8) as f32 / 16_777_216.0
}

/// Rounds 0..1 to 0..255, clamping.
fn quantize_unorm8(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}
