//! The enumerations of ReShade's texture, sampler and pass states.
//!
//! ReShade replaces each name by its number, so a state may also be given as a number or a constant expression.

/// ReShade's names, separated by spaces; its number; and WebGPU's name.
pub type Enumeration = &'static [(&'static str, i64, &'static str)];

pub const FILTERS: Enumeration =
    &[("POINT NONE", 0, "nearest"), ("LINEAR", 1, "linear"), ("ANISOTROPIC", 0x55, "anisotropic")];

pub const ADDRESS_MODES: Enumeration = &[
    ("WRAP REPEAT", 1, "repeat"),
    ("MIRROR", 2, "mirror-repeat"),
    ("CLAMP", 3, "clamp-to-edge"),
    ("BORDER", 4, "border"),
];

pub const FORMATS: Enumeration = &[
    ("R8", 61, "r8unorm"),
    ("R16", 56, "r16unorm"),
    ("R16F", 54, "r16float"),
    ("R32F", 41, "r32float"),
    ("R32I", 43, "r32sint"),
    ("R32U", 42, "r32uint"),
    ("RG8 R8G8", 49, "rg8unorm"),
    ("RG16 R16G16", 35, "rg16unorm"),
    ("RG16F R16G16F", 34, "rg16float"),
    ("RG32F R32G32F", 16, "rg32float"),
    ("RGBA8 R8G8B8A8", 28, "rgba8unorm"),
    ("RGBA16 R16G16B16A16", 11, "rgba16unorm"),
    ("RGBA16F R16G16B16A16F", 10, "rgba16float"),
    ("RGBA32F R32G32B32A32F", 2, "rgba32float"),
    ("RGBA32I R32G32B32A32I", 4, "rgba32sint"),
    ("RGBA32U R32G32B32A32U", 3, "rgba32uint"),
    ("RGB10A2 R10G10B10A2", 24, "rgb10a2unorm"),
    ("RG11B10F R11G11B10F", 26, "rg11b10ufloat"),
];

pub const BLEND_OPERATIONS: Enumeration = &[
    ("ADD", 1, "add"),
    ("SUBTRACT", 2, "subtract"),
    ("REVSUBTRACT", 3, "reverse-subtract"),
    ("MIN", 4, "min"),
    ("MAX", 5, "max"),
];

pub const BLEND_FACTORS: Enumeration = &[
    ("ZERO NONE", 0, "zero"),
    ("ONE", 1, "one"),
    ("SRCCOLOR", 2, "src"),
    ("INVSRCCOLOR", 3, "one-minus-src"),
    ("DESTCOLOR", 4, "dst"),
    ("INVDESTCOLOR", 5, "one-minus-dst"),
    ("SRCALPHA", 6, "src-alpha"),
    ("INVSRCALPHA", 7, "one-minus-src-alpha"),
    ("DESTALPHA", 8, "dst-alpha"),
    ("INVDESTALPHA", 9, "one-minus-dst-alpha"),
];

pub const STENCIL_OPERATIONS: Enumeration = &[
    ("ZERO", 0, "zero"),
    ("KEEP", 1, "keep"),
    ("REPLACE", 2, "replace"),
    ("INCRSAT", 3, "increment-clamp"),
    ("DECRSAT", 4, "decrement-clamp"),
    ("INVERT", 5, "invert"),
    ("INCR", 6, "increment-wrap"),
    ("DECR", 7, "decrement-wrap"),
];

pub const COMPARE_FUNCTIONS: Enumeration = &[
    ("NEVER", 0, "never"),
    ("LESS", 1, "less"),
    ("EQUAL", 2, "equal"),
    ("LESSEQUAL LEQUAL", 3, "less-equal"),
    ("GREATER", 4, "greater"),
    ("NOTEQUAL NEQUAL", 5, "not-equal"),
    ("GREATEREQUAL GEQUAL", 6, "greater-equal"),
    ("ALWAYS", 7, "always"),
];

pub const TOPOLOGIES: Enumeration = &[
    ("POINTLIST POINTS", 1, "point-list"),
    ("LINELIST LINES", 2, "line-list"),
    ("LINESTRIP", 3, "line-strip"),
    ("TRIANGLELIST TRIANGLES", 4, "triangle-list"),
    ("TRIANGLESTRIP", 5, "triangle-strip"),
];

const BOOLEANS: Enumeration = &[("FALSE", 0, ""), ("TRUE", 1, "")];

/// The enumerations whose names are in scope in the state block of a texture, a sampler or a storage.
pub const OBJECT_ENUMERATIONS: &[Enumeration] = &[BOOLEANS, FILTERS, ADDRESS_MODES, FORMATS];

/// The enumerations whose names are in scope in a pass.
pub const PASS_ENUMERATIONS: &[Enumeration] =
    &[BOOLEANS, BLEND_OPERATIONS, BLEND_FACTORS, STENCIL_OPERATIONS, COMPARE_FUNCTIONS, TOPOLOGIES];

/// The number of the enumerator `name`, ignoring case.
pub fn find_enumerator(enumerations: &[Enumeration], name: &str) -> Option<i64> {
    let mut enumerators = enumerations.iter().copied().flatten();
    enumerators.find(|(names, ..)| names.split(' ').any(|it| it.eq_ignore_ascii_case(name))).map(|it| it.1)
}
