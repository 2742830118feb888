//! Builds the interface of a Shadertoy pass: its bindings, its registers and its conventions.

use super::{Input, ShadertoyEnvironment};
use crate::ir::*;
use crate::project::PassKind;
use crate::source::{Language, Span};

/// Shader model 3 uses a whole register per value. The inputs come first, then one size for each texture slot.
const FIRST_SIZE_REGISTER: u32 = 15;
const TEXTURE_SLOT_COUNT: u32 = 16;

/// The channel of a sampler that the source declares, which has no texture unit of its own on Shadertoy.
pub const DEFAULT_CHANNEL: usize = 0;

const TEXTURE_ORIENTATION_NOTE: &str =
    "A texture's first row is at v = 0, which is Shadertoy's bottom edge: flip an image on upload to show it upright.";

/// Returns the comment lines that explain how to draw a pass of this `kind`.
fn get_draw_instructions(kind: PassKind) -> &'static [&'static str] {
    match kind {
        PassKind::Image | PassKind::Common => {
            &["Draw one triangle over the whole target, with iResolution as its size in pixels."]
        }
        PassKind::CubeA => {
            &["Draw one triangle over each face of a 16-bit float RGBA cube; iCubeFace is its layer, 0 to 5."]
        }
        PassKind::Sound => &[
            "Draw one triangle over a 32-bit float RGBA target of size iResolution. Each pixel is one",
            "sample, left in red and right in green, row by row from sample iSampleOffset.",
        ],
        _ => &["Draw one triangle over a 32-bit float RGBA target of size iResolution, and bind the result as it is."],
    }
}

/// Adds the variable of a uniform buffer whose members are separate variables, without making it an item.
fn create_buffer(module: &mut Module, name: &str, binding: u32) -> Resource {
    let symbol = module.intern_unique_symbol(name);
    let var = module.add_var(symbol, Type::Void, Storage::Resource(ResourceSpace::Uniform), Span::NONE);
    Resource { var, name: name.into(), binding, register: binding, is_anonymous: true, ..Resource::default() }
}

impl ShadertoyEnvironment {
    pub(super) fn set_interface(&self, module: &mut Module) {
        let inputs = self.create_input_buffer(module);
        let window_size = (self.kind == PassKind::Image).then_some(inputs.members[0].var);
        let textures = self.collect_textures(module);
        let texture_note = (!textures.is_empty()).then_some(TEXTURE_ORIENTATION_NOTE);
        let instructions = get_draw_instructions(self.kind).iter().copied().chain(texture_note).collect();
        let uniforms = Resource {
            constant_register: Some(FIRST_SIZE_REGISTER + TEXTURE_SLOT_COUNT),
            ..create_buffer(module, "Uniforms", 1)
        };
        *module.interface_mut() = Interface {
            language: Language::Shadertoy,
            entry_name: "main".into(),
            outputs: vec![InterfaceVariable::create_color_output()],
            default_buffer: Some(uniforms.var),
            resources: [inputs, uniforms].into_iter().chain(textures).collect(),
            frag_coord: self.used.frag_coord.map(|var| FragCoord { var, window_size }),
            clamps_indices: true,
            render_pass: Some(PassDescription { name: self.kind.name(), instructions }),
            ..Interface::default()
        };
        module.position_default_buffer();
    }

    /// Declares the buffer of the inputs before all other items. It has only the internal inputs that are referenced.
    fn create_input_buffer(&self, module: &mut Module) -> Resource {
        let find_or_declare = |input: Input| {
            let referenced = self.used.inputs.iter().find(|(known, _)| *known == input).map(|(_, member)| *member);
            referenced.or_else(|| (!input.is_internal()).then(|| input.declare(module, false)))
        };
        let members = Input::list_all().filter_map(find_or_declare).collect();
        let buffer = Resource { members, is_predeclared: true, ..create_buffer(module, "Inputs", 0) };
        let vars = std::iter::once(buffer.var).chain(buffer.members.iter().map(|member| member.var));
        module.items.splice(..0, vars.map(Item::Var));
        buffer
    }

    /// Turns each sampler into a resource. The channels have fixed slots, and the source's own samplers follow them.
    fn collect_textures(&self, module: &mut Module) -> Vec<Resource> {
        let (mut textures, mut next_slot) = (Vec::new(), self.used.channels.len() as u32);
        for index in 0..module.items.len() {
            let Item::Var(var) = module.items[index] else { continue };
            if !module[var].ty.is_handle() {
                continue;
            }
            module[var].storage = Storage::Resource(ResourceSpace::Handle);
            let fixed_channel = self.find_channel(var);
            let slot = fixed_channel.map_or(next_slot, |channel| channel as u32);
            next_slot = next_slot.max(slot + 1);
            let channel = fixed_channel.unwrap_or(DEFAULT_CHANNEL);
            textures.push(Resource {
                var,
                name: module[module[var].name].into(),
                binding: 2 + 2 * slot,
                register: slot,
                constant_register: (slot < TEXTURE_SLOT_COUNT).then_some(FIRST_SIZE_REGISTER + slot),
                is_predeclared: fixed_channel.is_some(),
                channel: Some(channel as u8),
                is_single_level: self.is_single_level(channel),
                ..Resource::default()
            });
        }
        textures.sort_unstable_by_key(|texture| texture.binding);
        textures
    }
}
