//! Decodes the state blocks of ReShade's textures, samplers, storages and passes, by the rules of ReShade's compiler.
//!
//! Every state is either applied or reported at its line.

use super::enums::*;
use crate::frontend::diagnostics::DiagnosticSink;
use crate::frontend::link::TextureView;
use crate::frontend::token::SourceLocation;
use crate::graph::{Blend, Effect, EffectPass, EffectTexture, SamplerSettings, Stencil, TargetState};
use crate::ir::{FunctionId, Scalar, TexelFormat, Texture, TextureFlags};
use crate::source::DiagnosticCode;

const MAX_RENDER_TARGETS: usize = 8;
const MAX_WORKGROUP_COUNT: i64 = 65535;
const MAX_LOD: f32 = 32.0;
/// The maximum anisotropy that ReShade requests for an anisotropic filter.
const MAX_ANISOTROPY: u16 = 16;

#[derive(Clone, Copy)]
pub enum StateValue {
    Number(f64),
    /// An index into `Effect::textures`.
    Texture(u32),
    /// The entry function, and the workgroup size after it.
    Shader(FunctionId, [Option<u32>; 3]),
}

/// One `name = value;` of a state block.
pub struct State {
    pub name: String,
    pub location: SourceLocation,
    pub value: StateValue,
}

impl State {
    /// ReShade converts every state to an integer, even a level of detail.
    fn to_integer(&self) -> i64 {
        if let StateValue::Number(number) = self.value { number as i64 } else { 0 }
    }

    fn to_bool(&self) -> bool {
        self.to_integer() != 0
    }

    fn to_count(&self, minimum: u32) -> u32 {
        self.to_integer().clamp(minimum.into(), u32::MAX.into()) as u32
    }

    fn to_byte(&self) -> u32 {
        self.to_integer() as u32 & 0xff
    }

    fn decode_lod(&self, report: &mut DiagnosticSink) -> f32 {
        let truncated = self.to_integer();
        if matches!(self.value, StateValue::Number(number) if number.fract() != 0.0) {
            report.warn(
                DiagnosticCode::InvalidEffectState,
                self.location.site,
                format!("ReShade truncates `{}` to the integer {truncated}.", self.name),
            );
        }
        truncated as f32
    }

    /// WebGPU's name for the value.
    fn decode_enum(&self, enumeration: Enumeration, report: &mut DiagnosticSink) -> String {
        let enumerator = enumeration.iter().find(|(_, number, _)| *number == self.to_integer());
        if enumerator.is_none() {
            let names: Vec<_> = enumeration.iter().filter_map(|(names, ..)| names.split(' ').next()).collect();
            report.error(
                DiagnosticCode::InvalidEffectState,
                self.location,
                format!("`{}` must be one of {}.", self.name, names.join(", ")),
            );
        }
        enumerator.unwrap_or(&enumeration[0]).2.into()
    }

    fn report_unknown(&self, owner: &str, report: &mut DiagnosticSink) {
        report.error(
            DiagnosticCode::InvalidEffectState,
            self.location,
            format!("A ReShade {owner} has no state `{}`.", self.name),
        );
    }

    /// The name without a render target index, and that index.
    fn split_target_index(&self) -> (&str, Option<usize>) {
        match self.name.as_bytes() {
            [.., digit @ b'0'..=b'7'] => (&self.name[..self.name.len() - 1], Some(usize::from(digit - b'0'))),
            _ => (&self.name, None),
        }
    }
}

pub fn apply_texture_states(texture: &mut EffectTexture, ty: Texture, states: &[State], report: &mut DiagnosticSink) {
    let axis_count = crate::frontend::sema::get_coordinate_count(ty);
    for state in states {
        match state.name.as_str() {
            "Width" => texture.size[0] = state.to_count(1),
            "Height" if axis_count > 1 => texture.size[1] = state.to_count(1),
            "Depth" if axis_count > 2 => texture.size[2] = state.to_count(1),
            "MipLevels" => texture.levels = state.to_count(1),
            "Format" => texture.format = state.decode_enum(FORMATS, report),
            _ => state.report_unknown(&format!("texture{axis_count}D"), report),
        }
    }
    texture.levels = texture.levels.min(1 + texture.size.into_iter().max().unwrap_or(1).ilog2());
}

/// The view that a sampler or a storage of the type `ty` has of its texture. `None` if it names no texture.
pub fn decode_view(ty: Texture, states: &[State], effect: &Effect, report: &mut DiagnosticSink) -> Option<TextureView> {
    let (texture_state, index) = states.iter().rev().find_map(|state| match state.value {
        StateValue::Texture(index) if state.name == "Texture" => Some((state, index)),
        _ => None,
    })?;
    let (texture, is_storage) = (&effect.textures[index as usize], ty.has_any_flag(TextureFlags::STORAGE));
    let scalar = TexelFormat::from_name(&texture.format).map_or(Scalar::Float, TexelFormat::scalar);
    if ty.dimension != texture.dimension {
        report.error(
            DiagnosticCode::TypeMismatch,
            texture_state.location,
            format!("The dimensionality of `{}` does not match this declaration.", texture.name),
        );
    } else if ty.scalar != scalar {
        let (name, expected, actual) = (&texture.name, scalar.name(), ty.scalar.name());
        report.error(
            DiagnosticCode::TypeMismatch,
            texture_state.location,
            format!("`{name}` holds `{expected}` texels, not `{actual}`."),
        );
    }

    let default_filter = if scalar == Scalar::Float { "linear" } else { "nearest" };
    let mut filters = [default_filter; 3].map(String::from);
    let mut address_modes = ["clamp-to-edge"; 3].map(String::from);
    let (mut lod_min, mut lod_max, mut lod_bias, mut is_srgb, mut level) = (0.0, MAX_LOD, 0.0, false, 0);
    for state in states {
        match state.name.as_str() {
            "Texture" => {}
            "MipLevel" | "MipLOD" if is_storage => level = state.to_count(0).min(texture.levels - 1),
            _ if is_storage => state.report_unknown("storage", report),
            "AddressU" => address_modes[0] = state.decode_enum(ADDRESS_MODES, report),
            "AddressV" => address_modes[1] = state.decode_enum(ADDRESS_MODES, report),
            "AddressW" => address_modes[2] = state.decode_enum(ADDRESS_MODES, report),
            "MagFilter" => filters[0] = state.decode_enum(FILTERS, report),
            "MinFilter" => filters[1] = state.decode_enum(FILTERS, report),
            "MipFilter" => filters[2] = state.decode_enum(FILTERS, report),
            "MinLOD" | "MaxMipLevel" => lod_min = state.decode_lod(report).clamp(0.0, MAX_LOD),
            "MaxLOD" => lod_max = state.decode_lod(report).clamp(0.0, MAX_LOD),
            "MipLODBias" | "MipMapLodBias" => lod_bias = state.decode_lod(report).clamp(-16.0, 15.99),
            "SRGBTexture" | "SRGBReadEnable" => {
                is_srgb = state.to_bool();
                if is_srgb && texture.format != "rgba8unorm" {
                    report.error(
                        DiagnosticCode::InvalidEffectState,
                        state.location,
                        format!("`{}` needs a texture of the format RGBA8.", state.name),
                    );
                }
            }
            _ => state.report_unknown("sampler", report),
        }
    }
    let is_anisotropic = filters.iter().any(|it| it == "anisotropic") && filters.iter().all(|it| it != "nearest");
    let [mag_filter, min_filter, mipmap_filter] = filters.map(|filter| filter.replace("anisotropic", "linear"));
    let axis_count = usize::from(crate::frontend::sema::get_coordinate_count(ty));
    let has_border = std::array::from_fn(|axis| axis < axis_count && address_modes[axis] == "border");
    let sampler = SamplerSettings {
        mag_filter,
        min_filter,
        mipmap_filter,
        address_modes: address_modes.map(|mode| mode.replace("border", "clamp-to-edge")),
        lod_min_clamp: lod_min,
        lod_max_clamp: f32::max(lod_min, lod_max),
        max_anisotropy: if is_anisotropic { MAX_ANISOTROPY } else { 1 },
    };
    Some(TextureView { texture: index, is_srgb, level, sampler, has_border, lod_bias })
}

/// The blend state and write mask of one render target, while a pass is being decoded.
#[derive(Clone)]
struct TargetStateBuilder {
    is_blended: bool,
    blend: [Blend; 2],
    write_mask: u32,
}

impl TargetStateBuilder {
    fn new() -> Self {
        let blend = Blend { operation: "add".into(), src_factor: "one".into(), dst_factor: "zero".into() };
        Self { is_blended: false, blend: [blend.clone(), blend], write_mask: 15 }
    }

    /// Returns false if `name` is not a state of a render target.
    fn apply(&mut self, name: &str, state: &State, report: &mut DiagnosticSink) -> bool {
        let blend = &mut self.blend[usize::from(name.ends_with("Alpha"))];
        match name {
            "BlendEnable" => self.is_blended = state.to_bool(),
            "BlendOp" | "BlendOpAlpha" => blend.operation = state.decode_enum(BLEND_OPERATIONS, report),
            "SrcBlend" | "SrcBlendAlpha" => blend.src_factor = state.decode_enum(BLEND_FACTORS, report),
            "DestBlend" | "DestBlendAlpha" => blend.dst_factor = state.decode_enum(BLEND_FACTORS, report),
            "RenderTargetWriteMask" | "ColorWriteMask" => self.write_mask = state.to_byte() & 15,
            _ => return false,
        }
        true
    }

    fn build(&self) -> TargetState {
        let blend = if self.is_blended { self.blend.to_vec() } else { Vec::new() };
        TargetState { write_mask: self.write_mask, blend }
    }
}

/// Returns false if the state is not a stencil state.
fn apply_stencil_state(stencil: &mut Stencil, state: &State, report: &mut DiagnosticSink) -> bool {
    match state.name.as_str() {
        "StencilFunc" => stencil.compare = state.decode_enum(COMPARE_FUNCTIONS, report),
        "StencilPass" | "StencilPassOp" => stencil.pass_op = state.decode_enum(STENCIL_OPERATIONS, report),
        "StencilFail" | "StencilFailOp" => stencil.fail_op = state.decode_enum(STENCIL_OPERATIONS, report),
        // A pass has no depth test, so this operation never runs.
        "StencilZFail" | "StencilDepthFail" | "StencilDepthFailOp" => _ = state.decode_enum(STENCIL_OPERATIONS, report),
        "StencilRef" => stencil.reference = state.to_byte(),
        "StencilReadMask" | "StencilMask" => stencil.read_mask = state.to_byte(),
        "StencilWriteMask" => stencil.write_mask = state.to_byte(),
        _ => return false,
    }
    true
}

/// The indices into `Effect::textures` of a pass's render targets.
fn decode_render_targets(states: &[State], effect: &Effect, report: &mut DiagnosticSink) -> Vec<u32> {
    let mut slots = [None; MAX_RENDER_TARGETS];
    for state in states {
        if let (("RenderTarget", slot), StateValue::Texture(index)) = (state.split_target_index(), state.value) {
            slots[slot.unwrap_or(0)] = Some((state, index));
        }
    }
    let mut targets = Vec::<u32>::new();
    for (slot, (state, index)) in slots.into_iter().enumerate().filter_map(|(slot, it)| Some((slot, it?))) {
        let EffectTexture { name, semantic, size: [width, height, _], dimension, .. } =
            &effect.textures[index as usize];
        let first = &effect.textures[*targets.first().unwrap_or(&index) as usize];
        let message = match () {
            () if slot > targets.len() => format!("`{}` needs `RenderTarget{}` to be set.", state.name, targets.len()),
            () if !semantic.is_empty() => format!("`{name}` has the semantic `{semantic}`, so it is read-only."),
            () if *dimension != crate::source::Dimension::Flat => format!("`{name}` is not a 2D texture."),
            () if first.size[..2] != [*width, *height] => {
                let [first_width, first_height, _] = first.size;
                format!("`{name}` is {width}×{height}, but the first render target is {first_width}×{first_height}.")
            }
            () => {
                targets.push(index);
                continue;
            }
        };
        report.error(DiagnosticCode::InvalidEffectState, state.location, message);
    }
    targets
}

/// Everything but the pass's name and shaders.
pub fn decode_pass(states: &[State], effect: &Effect, report: &mut DiagnosticSink) -> EffectPass {
    let mut pass = EffectPass {
        targets: decode_render_targets(states, effect, report),
        generates_mipmaps: true,
        vertex_count: 3,
        topology: "triangle-list".into(),
        dispatch: [1; 3],
        ..EffectPass::default()
    };
    let textures: Vec<_> = pass.targets.iter().map(|&index| &effect.textures[index as usize]).collect();
    let mut target_states = vec![TargetStateBuilder::new(); MAX_RENDER_TARGETS];
    let [compare, pass_op, fail_op] = ["always", "keep", "keep"].map(String::from);
    let mut stencil = Stencil { compare, pass_op, fail_op, reference: 0, read_mask: 255, write_mask: 255 };
    let mut stencil_location = None;
    for state in states {
        let (base_name, slot) = state.split_target_index();
        // Without an index, a state applies to every render target.
        let slots = slot.map_or(0..MAX_RENDER_TARGETS, |slot| slot..slot + 1);
        match state.name.as_str() {
            "VertexShader" | "PixelShader" | "ComputeShader" => {}
            "ClearRenderTargets" => pass.clears_targets = state.to_bool(),
            "GenerateMipMaps" | "GenerateMipmaps" => pass.generates_mipmaps = state.to_bool(),
            "PrimitiveTopology" | "PrimitiveType" => pass.topology = state.decode_enum(TOPOLOGIES, report),
            "VertexCount" => pass.vertex_count = state.to_count(0),
            "StencilEnable" => stencil_location = state.to_bool().then_some(state.location),
            "SRGBWriteEnable" => {
                pass.writes_srgb = state.to_bool();
                if pass.writes_srgb && textures.iter().any(|texture| texture.format != "rgba8unorm") {
                    report.error(
                        DiagnosticCode::InvalidEffectState,
                        state.location,
                        "`SRGBWriteEnable` needs render targets of the format RGBA8.",
                    );
                }
            }
            name @ ("DispatchSizeX" | "DispatchSizeY" | "DispatchSizeZ") => {
                pass.dispatch[usize::from(name.as_bytes()[name.len() - 1] - b'X')] = state.to_count(0);
                if state.to_integer() > MAX_WORKGROUP_COUNT {
                    report.error(
                        DiagnosticCode::InvalidEffectState,
                        state.location,
                        format!("`{name}` must be at most {MAX_WORKGROUP_COUNT}."),
                    );
                }
            }
            _ if base_name == "RenderTarget" => {}
            _ if apply_stencil_state(&mut stencil, state, report) => {}
            _ if target_states[slots].iter_mut().all(|target| target.apply(base_name, state, report)) => {}
            _ => state.report_unknown("pass", report),
        }
    }
    TargetState { write_mask: pass.write_mask, blend: pass.blend } = target_states[0].build();
    pass.other_target_states = target_states[..textures.len()].iter().skip(1).map(TargetStateBuilder::build).collect();
    match stencil_location {
        Some(location) if textures.first().is_some_and(|texture| texture.size[..2] != effect.size) => report.warn(
            DiagnosticCode::InvalidEffectState,
            location.site,
            "ReShade applies no stencil test here, because the render target's size is not the back buffer's.",
        ),
        location => pass.stencil = location.map(|_| stencil),
    }
    pass
}
