//! The buffers, textures and samplers that a host binds.

use serde::{Deserialize, Serialize};

use super::{Interface, Item, Module, Storage, Symbol, TextureFlags, Type, TypeLayout, Var, VarId};

/// The address space of a bound resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ResourceSpace {
    /// A buffer that holds a struct, or that has the type `void` and holds its `Resource::members`.
    Uniform,
    /// Push constants, or a uniform buffer on targets without them.
    Push,
    /// A storage buffer that holds a struct or a runtime-sized array. A struct's last field may be runtime-sized too.
    Read,
    ReadWrite,
    /// A `Type::Texture` or a `Type::SamplerState`, never an array of them.
    Handle,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Resource {
    pub var: VarId,
    /// The name in the source: a block's name, `textures[2]`, `material.diffuse`.
    pub name: String,
    pub group: u32,
    /// A combined texture and sampler also reserves the next binding, for its sampler.
    pub binding: u32,
    /// The HLSL register index, in the class that `Module::get_register_class` returns.
    pub register: u32,
    pub register_space: u32,
    /// The fixed shader model 3 register, if any, of a buffer's first member or of a texture's size.
    pub constant_register: Option<u32>,
    /// The memory layout of a buffer's type.
    #[serde(skip)]
    pub layout: TypeLayout,
    /// The variables in a uniform buffer of type `void`, in order of offset. Each is also an item of the module.
    #[serde(skip)]
    pub members: Vec<BufferMember>,
    /// Whether the source accesses the buffer's fields without an instance name, as in a `cbuffer`.
    pub is_anonymous: bool,
    /// Whether the source accesses the buffer by byte address, as a `ByteAddressBuffer`.
    pub is_raw: bool,
    /// Whether the host declares the resource instead of the source. Outputs declare it before any other code.
    pub is_predeclared: bool,
    /// The index of the project's channel that is bound to a texture, if the source determines it.
    pub channel: Option<u8>,
    /// Whether a texture is known to be sampled without mipmaps, so that derivatives do not affect the result.
    pub is_single_level: bool,
}

/// A variable in a uniform buffer, whose storage is `Storage::Uniform`. An array of four scalars is tightly packed.
#[derive(Clone, Copy, Debug)]
pub struct BufferMember {
    pub var: VarId,
    /// The access path in the source, such as `lights[1].color`.
    pub path: Symbol,
    pub offset: u32,
    /// The fixed shader model 3 register, if any.
    pub constant_register: Option<u32>,
    /// Whether a matrix is stored by rows, as in `LayoutKind::Matrix`.
    pub is_row_major: bool,
    /// Whether the source's components are bools, which the variable holds as `uint`.
    pub is_bool: bool,
    /// The inclusive range of an integer, if the host guarantees one.
    pub bounds: Option<(i32, i32)>,
    /// The upper limit of a non-negative float in typical use, for estimates only.
    pub typical_maximum: Option<f32>,
}

impl BufferMember {
    pub fn new(var: VarId, path: Symbol, offset: u32) -> Self {
        Self {
            var,
            path,
            offset,
            constant_register: None,
            is_row_major: false,
            is_bool: false,
            bounds: None,
            typical_maximum: None,
        }
    }
}

impl Interface {
    pub fn find_resource(&self, var: VarId) -> Option<&Resource> {
        self.resources.iter().find(|resource| resource.var == var)
    }

    pub fn find_resource_mut(&mut self, var: VarId) -> Option<&mut Resource> {
        self.resources.iter_mut().find(|resource| resource.var == var)
    }

    /// Returns the members of every buffer.
    pub fn list_members(&self) -> impl Iterator<Item = &BufferMember> {
        self.resources.iter().flat_map(|resource| &resource.members)
    }

    pub fn list_predeclared_resources(&self) -> impl Iterator<Item = &Resource> {
        self.resources.iter().filter(|resource| resource.is_predeclared)
    }

    /// Returns the members of the predeclared buffers, which are the host's built-in inputs.
    pub fn list_predeclared_members(&self) -> impl Iterator<Item = &BufferMember> {
        self.list_predeclared_resources().flat_map(|resource| &resource.members)
    }

    /// Returns the members of the default buffer, which are the source's loose uniforms.
    pub fn get_default_members(&self) -> &[BufferMember] {
        self.default_buffer.and_then(|var| self.find_resource(var)).map_or(&[], |buffer| &buffer.members)
    }

    /// Whether `var` is a predeclared resource or a member of one.
    pub fn is_predeclared(&self, var: VarId) -> bool {
        let contains_var = |resource: &Resource| resource.var == var || resource.members.iter().any(|it| it.var == var);
        self.list_predeclared_resources().any(contains_var)
    }

    /// Returns the index of the channel that is bound to the texture `var`.
    pub fn find_channel(&self, var: VarId) -> Option<u8> {
        self.find_resource(var)?.channel
    }
}

impl Module {
    /// Returns the HLSL register class of `var`: `b`, `t`, `s` or `u`.
    pub fn get_register_class(&self, var: VarId) -> char {
        match (self[var].storage, self.get_base_type(self[var].ty)) {
            (Storage::Resource(ResourceSpace::Uniform | ResourceSpace::Push), _) => 'b',
            (Storage::Resource(ResourceSpace::ReadWrite), _) => 'u',
            (_, Type::Texture(texture)) if texture.has_any_flag(TextureFlags::STORAGE) => 'u',
            (_, Type::SamplerState { .. }) => 's',
            _ => 't',
        }
    }

    /// Whether there is a shared variable, or a buffer whose type has a memory layout. The lite build has neither.
    pub fn has_typed_memory(&self) -> bool {
        let is_typed_memory = |var: &Var| {
            matches!(var.storage, Storage::Resource(_) | Storage::Shared) && !var.ty.is_handle() && var.ty != Type::Void
        };
        !crate::LITE && self.vars.iter().any(is_typed_memory)
    }

    /// Whether there is a shared variable, or a resource other than a uniform buffer, a plain texture or a filtering
    /// sampler. The lite build has neither.
    pub fn has_extended_resources(&self) -> bool {
        let is_extended = |var: &Var| match var.ty {
            Type::Texture(texture) => !texture.is_plain(),
            Type::SamplerState { compares } => compares,
            _ => matches!(
                var.storage,
                Storage::Shared | Storage::Resource(ResourceSpace::Read | ResourceSpace::ReadWrite)
            ),
        };
        !crate::LITE && self.vars.iter().any(is_extended)
    }

    /// Removes the resource `var` from the interface and from the items.
    pub fn remove_resource(&mut self, var: VarId) {
        self.items.retain(|&item| item != Item::Var(var));
        let interface = self.interface_mut();
        interface.resources.retain(|resource| resource.var != var);
        interface.default_buffer.take_if(|buffer| *buffer == var);
    }

    /// Declares the default buffer before the first uniform that is not predeclared, or removes it if there is none.
    pub fn position_default_buffer(&mut self) {
        let Some(buffer) = self.interface.default_buffer else { return };
        self.items.retain(|&item| item != Item::Var(buffer));
        let is_in_buffer = |var: VarId| self[var].storage == Storage::Uniform && !self.interface.is_predeclared(var);
        match self.items.iter().position(|&item| matches!(item, Item::Var(var) if is_in_buffer(var))) {
            Some(index) => {
                self[buffer].span = self.get_item_span(self.items[index]);
                self.items.insert(index, Item::Var(buffer));
            }
            None => self.remove_resource(buffer),
        }
    }
}
