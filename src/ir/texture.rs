//! Texture types and operations.

use serde::{Deserialize, Serialize};

use super::{Builtin, Dimension, ExprId, ExprKind, Module, Scalar, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Texture {
    pub dimension: Dimension,
    /// The texel's component type. Stores, and all reads except comparisons, use a vector of four.
    pub scalar: Scalar,
    /// The component count declared in the source, as in `Texture2D<float2>`. Always 4 outside the frontend.
    pub components: u8,
    /// The texel format of a storage texture.
    pub format: Option<TexelFormat>,
    pub flags: TextureFlags,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct TextureFlags: u16 {
        const ARRAY = 1;
        const MULTISAMPLED = 1 << 1;
        /// Used in a depth comparison.
        const DEPTH = 1 << 2;
        const STORAGE = 1 << 3;
        /// How the shader accesses a storage texture.
        const READ = 1 << 4;
        const WRITTEN = 1 << 5;
        /// A combined texture and sampler. Its operations have no sampler argument.
        const COMBINED = 1 << 6;
        // The frontend removes the remaining flags.
        /// One-dimensional in the source, and lowered to a height of one texel.
        const LINE = 1 << 7;
        /// Uses unnormalized texel coordinates.
        const RECTANGLE = 1 << 8;
        const SUBPASS = 1 << 9;
        /// A non-array cube image, whose size query omits the face count.
        const FACES = 1 << 10;
    }
}

impl Texture {
    pub const fn new(dimension: Dimension, scalar: Scalar, flags: TextureFlags) -> Self {
        Self { dimension, scalar, components: 4, format: None, flags }
    }

    /// Whether this is a sampled float texture that is not an array, with or without its sampler.
    pub fn is_plain(self) -> bool {
        self.scalar == Scalar::Float && (self.flags - TextureFlags::COMBINED).is_empty()
    }

    pub fn has_any_flag(self, flags: TextureFlags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn texel_type(self) -> Type {
        Type::Vector(self.scalar, 4)
    }

    /// Returns the GLSL type name.
    pub fn name(self) -> String {
        let part = |flag, text| if self.has_any_flag(flag) { text } else { "" };
        let prefix = match self.scalar {
            Scalar::Int => "i",
            Scalar::Uint => "u",
            _ => "",
        };
        let kind = match () {
            () if self.has_any_flag(TextureFlags::STORAGE) => "image",
            () if self.has_any_flag(TextureFlags::COMBINED) => "sampler",
            () => "texture",
        };
        let shape = match self.dimension {
            _ if self.has_any_flag(TextureFlags::LINE) => "1D",
            Dimension::Flat => "2D",
            Dimension::Cube => "Cube",
            Dimension::Volume => "3D",
        };
        let (rectangle, samples) = (part(TextureFlags::RECTANGLE, "Rect"), part(TextureFlags::MULTISAMPLED, "MS"));
        [
            prefix,
            kind,
            shape,
            rectangle,
            samples,
            part(TextureFlags::ARRAY, "Array"),
            part(TextureFlags::DEPTH, "Shadow"),
        ]
        .concat()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TexelFormat(u8);

/// The GLSL name and the WebGPU name of each format.
#[rustfmt::skip]
const FORMATS: [(&str, &str); 39] = [
    ("rgba32f", "rgba32float"), ("rgba16f", "rgba16float"), ("rg32f", "rg32float"), ("rg16f", "rg16float"),
    ("r32f", "r32float"), ("r16f", "r16float"), ("r11f_g11f_b10f", "rg11b10ufloat"),
    ("rgba8", "rgba8unorm"), ("rgba16", "rgba16unorm"), ("rgb10_a2", "rgb10a2unorm"), ("rg8", "rg8unorm"),
    ("rg16", "rg16unorm"), ("r8", "r8unorm"), ("r16", "r16unorm"),
    ("rgba8_snorm", "rgba8snorm"), ("rgba16_snorm", "rgba16snorm"), ("rg8_snorm", "rg8snorm"),
    ("rg16_snorm", "rg16snorm"), ("r8_snorm", "r8snorm"), ("r16_snorm", "r16snorm"),
    ("rgba32i", "rgba32sint"), ("rgba16i", "rgba16sint"), ("rgba8i", "rgba8sint"), ("rg32i", "rg32sint"),
    ("rg16i", "rg16sint"), ("rg8i", "rg8sint"), ("r32i", "r32sint"), ("r16i", "r16sint"), ("r8i", "r8sint"),
    ("rgba32ui", "rgba32uint"), ("rgba16ui", "rgba16uint"), ("rgba8ui", "rgba8uint"), ("rgb10_a2ui", "rgb10a2uint"),
    ("rg32ui", "rg32uint"), ("rg16ui", "rg16uint"), ("rg8ui", "rg8uint"), ("r32ui", "r32uint"), ("r16ui", "r16uint"),
    ("r8ui", "r8uint"),
];

impl TexelFormat {
    /// Finds a format by its GLSL or WebGPU name.
    pub fn from_name(name: &str) -> Option<Self> {
        FORMATS.iter().position(|&(glsl, webgpu)| name == glsl || name == webgpu).map(|index| Self(index as u8))
    }

    /// Returns the 32-bit format that stores `components` values of type `scalar` without loss.
    pub fn select_widest(scalar: Scalar, components: u8) -> Self {
        let channels = ["r", "rg", "rgba", "rgba"][usize::from(components) - 1];
        let kind = match scalar {
            Scalar::Int => "sint",
            Scalar::Uint => "uint",
            _ => "float",
        };
        Self::from_name(&format!("{channels}32{kind}")).unwrap_or(Self(0))
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Returns the WebGPU and WGSL name.
    pub fn name(self) -> &'static str {
        FORMATS[self.index()].1
    }

    pub fn component_count(self) -> u8 {
        let channels = self.name().trim_end_matches(char::is_alphabetic);
        channels.bytes().filter(u8::is_ascii_alphabetic).count() as u8
    }

    pub fn scalar(self) -> Scalar {
        match self.name() {
            name if name.ends_with("sint") => Scalar::Int,
            name if name.ends_with("uint") => Scalar::Uint,
            _ => Scalar::Float,
        }
    }
}

/// The decoded arguments of a built-in call on a `Type::Texture`. The fields are in argument order.
pub struct TextureOperation<'m> {
    pub builtin: Builtin,
    pub ty: Texture,
    pub texture: ExprId,
    /// Present for sample, compare and gather operations, unless the texture is combined with its sampler.
    pub sampler: Option<ExprId>,
    /// The coordinates: floats with a sampler, otherwise ints. `None` for a query.
    pub position: Option<ExprId>,
    /// The `int` layer index of an array texture.
    pub layer: Option<ExprId>,
    /// The arguments specific to `builtin`, as documented in the built-in table.
    pub extra_args: &'m [ExprId],
    /// A constant offset in texels.
    pub offset: Option<ExprId>,
}

impl Module {
    pub fn decode_texture_operation(&self, expr: ExprId) -> Option<TextureOperation<'_>> {
        use Builtin::*;
        let ExprKind::Builtin(builtin, args) = self[expr].kind else { return None };
        let (&texture, mut extra_args) = self[args].split_first()?;
        let Type::Texture(ty) = self[texture].ty else { return None };
        let is_query = matches!(builtin, TextureSize | TextureLayers | TextureLevels | TextureSamples);
        let has_sampler = extra_args.first().is_some_and(|&next| matches!(self[next].ty, Type::SamplerState { .. }));
        let mut take = |is_present: bool| if is_present { extra_args.split_off_first().copied() } else { None };
        let (sampler, position) = (take(has_sampler), take(!is_query));
        let layer = take(!is_query && ty.has_any_flag(TextureFlags::ARRAY));
        let is_offset =
            |last: &ExprId| builtin.uses_sampler() && matches!(self[*last].ty, Type::Vector(Scalar::Int, _));
        let offset = if extra_args.last().is_some_and(is_offset) { extra_args.split_off_last().copied() } else { None };
        Some(TextureOperation { builtin, ty, texture, sampler, position, layer, extra_args, offset })
    }
}
