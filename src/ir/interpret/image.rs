//! Images and samplers, and the filtering that combines them.

use crate::ir::{BinaryOp, Value};

pub type Texel = [Value; 4];

/// The z axis of an image counts the slices of a volume. In any other image it counts the layers, each of which has
/// six faces in a cube map, or one slice for each sample if it is multisampled.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub levels: Vec<MipLevel>,
    pub sample_count: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MipLevel {
    pub size: [u32; 3],
    /// Ordered by z, then y, then x.
    pub texels: Vec<Texel>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    #[default]
    Linear,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AddressMode {
    #[default]
    ClampToEdge,
    Repeat,
    MirrorRepeat,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Sampler {
    pub mag_filter: Filter,
    pub min_filter: Filter,
    /// `None` reads only level 0.
    pub mipmap_filter: Option<Filter>,
    pub address_modes: [AddressMode; 3],
    /// The operator in `reference op depth` of a comparison. The default is `<=`.
    pub comparison: Option<BinaryOp>,
}

impl Image {
    /// Creates an image with a mip level for each of `sizes`. `get_texel` takes the level and the texel coordinates.
    pub fn from_fn(sizes: impl IntoIterator<Item = [u32; 3]>, get_texel: impl Fn(u32, [u32; 3]) -> Texel) -> Self {
        let create_level = |(level, size @ [width, height, depth]): (u32, [u32; 3])| {
            let coordinates =
                (0..width * height * depth).map(|i| [i % width, i / width % height, i / (width * height)]);
            MipLevel { size, texels: coordinates.map(|coordinates| get_texel(level, coordinates)).collect() }
        };
        Self { levels: (0..).zip(sizes).map(create_level).collect(), sample_count: 1 }
    }
}

impl MipLevel {
    /// Returns the index in `texels`, or `None` if `coordinates` are out of bounds.
    pub(super) fn get_texel_index(&self, coordinates: [i64; 3]) -> Option<usize> {
        let accumulate = |index: i64, (coordinate, size): (i64, u32)| {
            (0..size.into()).contains(&coordinate).then(|| index * i64::from(size) + coordinate)
        };
        Some(coordinates.into_iter().zip(self.size).rev().try_fold(0, accumulate)? as usize)
    }
}

impl Filter {
    /// Returns the two integer coordinates around `coordinate`, each with its weight. Samples are at the integers.
    pub(super) fn compute_weights(self, coordinate: f32) -> [(i64, f32); 2] {
        let coordinate = if coordinate.is_nan() { 0.0 } else { coordinate.clamp(-1e9, 1e9) };
        let coordinate = if self == Self::Nearest { (coordinate + 0.5).floor() } else { coordinate };
        let (low, fraction) = (coordinate.floor() as i64, coordinate - coordinate.floor());
        [(low, 1.0 - fraction), (low + 1, fraction)]
    }
}

impl AddressMode {
    pub(super) fn wrap_coordinate(self, coordinate: i64, size: u32) -> i64 {
        let size = i64::from(size);
        match self {
            Self::ClampToEdge => coordinate.clamp(0, size - 1),
            Self::Repeat => coordinate.rem_euclid(size),
            Self::MirrorRepeat => {
                let phase = coordinate.rem_euclid(2 * size);
                phase.min(2 * size - 1 - phase)
            }
        }
    }
}

/// Returns the cube face that `direction` selects, in the order +X, -X, +Y, -Y, +Z, -Z.
pub(super) fn select_cube_face(direction: [f32; 3]) -> usize {
    let [x, y, z] = direction.map(f32::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    2 * axis + usize::from(direction[axis] < 0.0)
}

/// Projects `direction` onto the plane of `face`, in normalized texture coordinates.
pub(super) fn project_onto_face(face: usize, direction @ [x, y, z]: [f32; 3]) -> [f32; 3] {
    let [s, t] = [[-z, -y], [z, -y], [x, z], [x, -z], [x, -y], [-x, -y]][face];
    let distance = direction[face / 2].abs();
    [0.5 * s / distance + 0.5, 0.5 * t / distance + 0.5, 0.0]
}
