//! Noise and dither patterns, computed with integer arithmetic only.

use super::{Pixels, hash};

/// Component `c` of texel number `index` is the top byte of `hash(4 * index + c)`.
fn sample_white_noise(index: u32, component: u32) -> u8 {
    (hash(4 * index + component) >> 24) as u8
}

/// Green and alpha repeat red and blue, 37 texels right and 17 down, which a common 3D-noise idiom relies on.
pub fn generate_white_noise(size: u32, components: u32) -> Pixels {
    Pixels::generate([size, size, 1], components, |x, y, _| {
        let here = y * size + x;
        let shifted = (y + size - 17) % size * size + (x + size - 37) % size;
        [
            sample_white_noise(here, 0),
            sample_white_noise(shifted, 0),
            sample_white_noise(here, 2),
            sample_white_noise(shifted, 2),
        ]
    })
}

/// 32³ white noise.
pub fn generate_volume_noise(components: u32) -> Pixels {
    Pixels::generate([32; 3], components, |x, y, z| [0, 1, 2, 3].map(|c| sample_white_noise((z * 32 + y) * 32 + x, c)))
}

const BLUE_TILE_SIZE: usize = 128;

/// 1024², repeating a 128² tile for each component.
pub fn generate_blue_noise() -> Pixels {
    let tiles = [0, 1, 2, 3].map(generate_blue_noise_tile);
    Pixels::generate([1024, 1024, 1], 4, |x, y, _| {
        let index = y as usize % BLUE_TILE_SIZE * BLUE_TILE_SIZE + x as usize % BLUE_TILE_SIZE;
        tiles.each_ref().map(|tile| tile[index])
    })
}

/// High-pass filters white noise three times (16 times a texel, minus its wrapped neighborhood weighted 1-2-1 on each
/// axis). Each iteration then replaces every texel with its stable rank / 64, which keeps the histogram flat.
fn generate_blue_noise_tile(component: u32) -> Vec<u8> {
    let count = BLUE_TILE_SIZE * BLUE_TILE_SIZE;
    let mut tile: Vec<u8> = (0..count as u32).map(|index| sample_white_noise(index, component)).collect();
    let taps = [(BLUE_TILE_SIZE - 1, 1), (0, 2), (1, 1)];
    for _ in 0..3 {
        let sharpened = |index: usize| {
            let at = |dx, dy| {
                i32::from(
                    tile[(index / BLUE_TILE_SIZE + dy) % BLUE_TILE_SIZE * BLUE_TILE_SIZE
                        + (index + dx) % BLUE_TILE_SIZE],
                )
            };
            let blur = taps.iter().flat_map(|&(dy, down)| taps.map(|(dx, across)| down * across * at(dx, dy)));
            16 * at(0, 0) - blur.sum::<i32>()
        };
        let mut order: Vec<_> = (0..count).map(|index| (sharpened(index), index)).collect();
        order.sort_unstable();
        for (rank, (_, index)) in order.into_iter().enumerate() {
            tile[index] = (rank * 256 / count) as u8;
        }
    }
    tile
}

/// The 8×8 ordered-dither matrix, times four: the bits of `x ^ y` and `y`, interleaved and reversed.
pub fn generate_bayer_matrix() -> Pixels {
    Pixels::generate([8, 8, 1], 1, |x, y, _| {
        let level = (0..3).fold(0, |level, bit| level << 2 | ((x ^ y) >> bit & 1) << 1 | y >> bit & 1);
        [4 * level as u8; 4]
    })
}
