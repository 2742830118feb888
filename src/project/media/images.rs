//! Placeholders for photographs, cubemaps and videos.

use std::f32::consts::{PI, TAU};

use super::{Colour, Pixels, hash_to_unit_float, quantize_unorm8};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Mottled,
    Veins,
    Grain,
    Bricks,
    Stars,
}

const SURFACE_SIZE: u32 = 256;

fn mix(from: [f32; 3], to: [f32; 3], amount: f32) -> [f32; 3] {
    [0, 1, 2].map(|c| from[c] + (to[c] - from[c]) * amount.clamp(0.0, 1.0))
}

fn normalize_color(color: Colour) -> [f32; 3] {
    color.map(|value| f32::from(value) / 255.0)
}

fn encode_opaque_texel([red, green, blue]: [f32; 3]) -> [u8; 4] {
    [quantize_unorm8(red), quantize_unorm8(green), quantize_unorm8(blue), 255]
}

/// Smoothly interpolated `random(seed << 16 | row << 8 | column)` on a wrapping grid of `cells`² over the surface.
fn sample_value_noise(x: u32, y: u32, cells: u32, seed: u32) -> f32 {
    let step = SURFACE_SIZE / cells;
    let corner =
        |dx: u32, dy: u32| hash_to_unit_float(seed << 16 | ((y / step + dy) % cells) << 8 | ((x / step + dx) % cells));
    let [weight_x, weight_y] =
        [x, y].map(|coordinate| (coordinate % step) as f32 / step as f32).map(|t| t * t * (3.0 - 2.0 * t));
    let [top, bottom] = [0, 1].map(|dy| corner(0, dy) + (corner(1, dy) - corner(0, dy)) * weight_x);
    top + (bottom - top) * weight_y
}

/// Sums seven octaves, of 4 to 256 cells, with a gain of 0.65. The result is centered on 0.
fn sample_fractal_noise(x: u32, y: u32, seed: u32) -> f32 {
    (0..7)
        .rev()
        .fold(0.0, |finer, octave| sample_value_noise(x, y, 4 << octave, 8 * seed + octave) - 0.5 + 0.65 * finer)
}

/// Generates a tileable 256² image in which `pattern` interpolates from `dark` to `light`.
pub fn generate_surface(pattern: Pattern, seed: u32, dark: Colour, light: Colour, components: u32) -> Pixels {
    Pixels::generate([SURFACE_SIZE, SURFACE_SIZE, 1], components, |x, y, _| {
        let noise = sample_fractal_noise(x, y, seed);
        let shade = match pattern {
            Pattern::Mottled => 0.5 + 0.7 * noise,
            Pattern::Veins => (1.3 * noise.abs()).sqrt(),
            Pattern::Grain => 0.5 + 0.25 * (y as f32 * TAU / 16.0 + 7.0 * noise).sin() + 0.3 * noise,
            Pattern::Bricks => {
                let shifted = (x + y / 32 % 2 * 32) % SURFACE_SIZE;
                let is_joint = shifted % 64 < 3 || y % 32 < 3;
                0.35 * noise + if is_joint { 0.1 } else { 0.45 + 0.35 * hash_to_unit_float(y / 32 * 4 + shifted / 64) }
            }
            Pattern::Stars => 0.06 + 0.08 * noise + hash_to_unit_float(y * SURFACE_SIZE + x).powi(200),
        };
        encode_opaque_texel(mix(normalize_color(dark), normalize_color(light), shade))
    })
}

/// Generates a 256×32 sheet: six frames of a bouncing ball, 40 texels apart, on a transparent background.
pub fn generate_sprites() -> Pixels {
    Pixels::generate([256, 32, 1], 4, |x, y, _| {
        let (dx, dy) = ((x % 40) as i32 - 20, y as i32 - 12 - 3 * (x as i32 / 40 - 3).abs());
        if x < 240 && dx * dx + dy * dy < 100 { [255, (150 - 8 * dy) as u8, 200, 255] } else { [0; 4] }
    })
}

/// Returns the unit direction of the texel at `s` and `t`, each from -1 to 1, on the cube face `face`.
fn compute_cube_direction(face: u32, s: f32, t: f32) -> [f32; 3] {
    let ray = [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]][face as usize];
    ray.map(|part| part / (1.0 + s * s + t * t).sqrt())
}

/// Generates a cubemap of clouds, a sun and hills. Edges are about two texels wide, so a small `size` is blurred.
pub fn generate_sky(size: u32, zenith: Colour, horizon: Colour, ground: Colour) -> Pixels {
    Pixels::generate([size, size, 6], 4, |column, row, face| {
        let [s, t] = [column, row].map(|at| (2 * at + 1) as f32 / size as f32 - 1.0);
        let [x, y, z] = compute_cube_direction(face, s, t);
        let ripple = (9.0 * x + 2.0 * (7.0 * z).sin()).sin() * (11.0 * z + 23.0 * y).sin();
        let air =
            mix(mix(normalize_color(horizon), normalize_color(zenith), 1.6 * y), [1.0; 3], 0.5 * ripple * (1.0 - y));
        let sun = (0.48 * x + 0.6 * y + 0.64 * z).max(0.0);
        let air = mix(air, [1.0, 0.97, 0.88], 2.0 * sun.powi(200) + 0.3 * sun.powi(8));
        let land = normalize_color(ground).map(|value| value * (1.0 + 0.5 * y + 0.15 * ripple));
        let hills = 0.06 * (5.0 * x + 1.0).sin() + 0.04 * (8.0 * z).sin();
        encode_opaque_texel(mix(land, air, 0.5 + (y - hills) * size as f32 / 4.0))
    })
}

/// Generates the 320×180 frame at `time` of a striped ball that bounces across `backdrop` once a second.
pub fn generate_video_frame(backdrop: Colour, time: f32) -> Pixels {
    let (centre_x, centre_y) = (160.0 + 100.0 * time.sin(), 130.0 - 75.0 * (PI * time).sin().abs());
    Pixels::generate([320, 180, 1], 4, |x, y, _| {
        let (dx, dy) = (x as f32 - centre_x, y as f32 - centre_y);
        let ground = normalize_color(backdrop).map(|value| value * (1.0 - y as f32 / 600.0));
        let cover = 45.0 - (dx * dx + dy * dy).sqrt();
        if cover <= 0.0 {
            return encode_opaque_texel(ground);
        }
        let stripes = mix([0.9, 0.25, 0.2], [1.0, 0.95, 0.85], 0.5 + 3.0 * (0.2 * (dx + dy) - 4.0 * time).sin());
        encode_opaque_texel(mix(ground, stripes.map(|value| value * (0.75 - dy / 180.0)), cover))
    })
}
