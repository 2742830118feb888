//! Creates the buffers, images and samplers of an entry point, and binds them to its variables.

use super::Host;
use crate::ir::interpret::{AddressMode, Binding, BufferView, Filter, Image, Resources, Sampler, encode_scalar};
use crate::ir::*;

/// The length of a runtime-sized array that is given no values.
const RUNTIME_ARRAY_LENGTH: u32 = 64;
/// The value of a uniform that holds a resolution, which must be large enough to contain the quads.
pub const RESOLUTION: f64 = 8.0;
/// The number of layers, samples or volume slices of an image that has them.
const SLICE_COUNT: u32 = 4;

/// The scalars that share an access path, such as those of `lights[].color`, as offsets and types.
pub struct MemberScalars {
    /// The field names, separated by dots. Empty if the buffer is not a struct.
    pub path: String,
    pub scalars: Vec<(usize, Scalar)>,
}

pub fn list_buffer_members(module: &Module, resource: &Resource) -> Vec<MemberScalars> {
    fn collect(module: &Module, view: BufferView, path: &str, members: &mut Vec<MemberScalars>) {
        match view.ty {
            Type::Struct(id) => {
                for (index, field) in (0..).zip(&module[id].fields) {
                    let path = format!("{path}.{}", &module[field.name]);
                    collect(module, view.select_member(module, index), path.trim_start_matches('.'), members);
                }
            }
            Type::Array(array) => {
                let length = if module[array].length == 0 { RUNTIME_ARRAY_LENGTH } else { module[array].length };
                (0..length).for_each(|index| collect(module, view.select_member(module, index), path, members));
            }
            _ => {
                let index = members.iter().position(|member| member.path == path).unwrap_or(members.len());
                members
                    .extend((index == members.len()).then(|| MemberScalars { path: path.into(), scalars: Vec::new() }));
                view.collect_scalars(module, &mut members[index].scalars);
            }
        }
    }
    let mut members = Vec::new();
    collect(module, BufferView::new(module[resource.var].ty, 0, &resource.layout), "", &mut members);
    members
}

/// Creates a 4×4 image whose texels are `(64x, 64y, 200, 255)` in 255ths. Each slice is an eighth darker than the one
/// before it, and each mip level has 50 less blue. A storage image starts as zeros.
fn create_image(texture: Texture) -> Image {
    let count_if = |flag| if texture.has_any_flag(flag) { SLICE_COUNT } else { 1 };
    let slice_count = count_if(TextureFlags::ARRAY) * count_if(TextureFlags::MULTISAMPLED);
    let get_size = |level: u32| match texture.dimension {
        Dimension::Flat => [4 >> level, 4 >> level, slice_count],
        Dimension::Cube => [4 >> level, 4 >> level, 6 * slice_count],
        Dimension::Volume => [4 >> level, 4 >> level, SLICE_COUNT >> level],
    };
    let get_texel = |level: u32, [x, y, z]: [u32; 3]| {
        let scale = if texture.scalar == Scalar::Float { 1.0 / 255.0 } else { 1.0 };
        let scale = if texture.has_any_flag(TextureFlags::STORAGE) { 0.0 } else { scale };
        let [red, green, blue] = [64 * x, 64 * y, 200 - 50 * level].map(|it| it as f32 * (1.0 - (z % 8) as f32 / 8.0));
        let [green, blue] = if texture.has_any_flag(TextureFlags::DEPTH) { [0.0; 2] } else { [green, blue] };
        [red, green, blue, 255.0].map(|value| Value::Float(value * scale).convert(texture.scalar))
    };
    let level_count = if texture.has_any_flag(TextureFlags::STORAGE | TextureFlags::MULTISAMPLED) { 1 } else { 3 };
    Image {
        sample_count: count_if(TextureFlags::MULTISAMPLED),
        ..Image::from_fn((0..level_count).map(get_size), get_texel)
    }
}

fn list_resources(module: &Module) -> &[Resource] {
    &module.interface.resources
}

impl Host {
    /// Creates a buffer, an image and a sampler for each resource of `module`, so that all three share its index.
    pub(super) fn create_resources(&self, module: &Module) -> Resources {
        let mut resources = Resources::default();
        for resource in list_resources(module) {
            let ty = module[resource.var].ty;
            resources.buffers.push(if ty.is_handle() || ty == Type::Void {
                Vec::new()
            } else {
                self.create_buffer(module, resource)
            });
            resources.images.push(match ty {
                Type::Texture(texture) => create_image(texture),
                _ => Image::from_fn([], |_, _| [Value::Int(0); 4]),
            });
            resources.samplers.push(self.create_sampler());
        }
        resources
    }

    fn create_sampler(&self) -> Sampler {
        match self.values {
            Some(_) => Sampler { mag_filter: Filter::Nearest, min_filter: Filter::Nearest, ..Sampler::default() },
            None => Sampler {
                mipmap_filter: Some(Filter::Linear),
                address_modes: [AddressMode::Repeat; 3],
                ..Sampler::default()
            },
        }
    }

    fn create_buffer(&self, module: &Module, resource: &Resource) -> Vec<u8> {
        let members = list_buffer_members(module, resource);
        let ends =
            members.iter().flat_map(|it| &it.scalars).map(|&(offset, scalar)| offset + scalar.byte_size() as usize);
        let mut bytes = vec![0; ends.max().unwrap_or(0).next_multiple_of(16)];
        for MemberScalars { path, mut scalars } in members {
            let qualified_path = format!("{}.{path}", resource.name);
            let names = [&path[..], qualified_path.trim_end_matches('.')];
            let values = self.values.as_ref().map(|values| names.iter().find_map(|&name| values.get(name)));
            if let Some(Some(values)) = values
                && scalars.len() == RUNTIME_ARRAY_LENGTH as usize
            {
                bytes.truncate(scalars[values.len()].0);
                scalars.truncate(values.len());
            }
            for (index, (offset, scalar)) in scalars.into_iter().enumerate() {
                let value = match values {
                    Some(values) => values.map_or(0.0, |values| values[index % values.len()]),
                    None if path.contains("esolution") => RESOLUTION,
                    None => (offset / 2 * 3 % 7) as f64 * 0.75,
                };
                let size = scalar.byte_size() as usize;
                bytes[offset..][..size]
                    .copy_from_slice(&encode_scalar(Value::Double(value).convert(scalar), scalar)[..size]);
            }
        }
        bytes
    }

    /// Binds the variables of `module` to the `resources` that were created for `original`, an earlier form of it.
    pub(super) fn bind_resources(&self, original: &Module, module: &Module, resources: &mut Resources) {
        for resource @ Resource { var, layout, members, .. } in list_resources(module) {
            // A sampler that was split from a combined texture has the texture's name and the next binding.
            let is_source = |it: &Resource| {
                it.name == resource.name && it.group == resource.group && it.binding <= resource.binding
            };
            let Some(index) = list_resources(original).iter().rposition(is_source) else { continue };
            let source = &list_resources(original)[index];
            let bind_buffer = |(offset, layout): &(u32, TypeLayout)| Binding::Buffer {
                index,
                offset: *offset as usize,
                layout: layout.clone(),
            };
            match (original[source.var].ty, module[*var].ty, &layout.parts) {
                (Type::Void, ..) => {}
                (ty, ..) if ty.is_handle() => {
                    _ = resources.bindings.insert(*var, Binding::Value([Value::Uint(index as u32)].into()))
                }
                (Type::Struct(id), Type::Void, LayoutKind::Fields(fields)) => {
                    for member in members {
                        // Shader model 3 keeps the source's layout, since each member has registers of its own.
                        let source_field =
                            original[id].fields.iter().position(|it| original[it.name] == module[member.path]);
                        let field = match *layout == source.layout {
                            true => source_field.map(|index| &fields[index]),
                            false => fields.iter().find(|field| field.0 == member.offset),
                        };
                        resources.bindings.extend(field.map(|field| (member.var, bind_buffer(field))));
                    }
                }
                _ => _ = resources.bindings.insert(*var, bind_buffer(&(0, layout.clone()))),
            }
        }
        for &(var, id) in &module.interface.constants {
            let source = original.interface.constants.iter().find(|it| it.1 == id);
            let values = source.and_then(|it| self.values.as_ref()?.get(&original[original[it.0].name]));
            let to_binding = |values: &Vec<f64>| {
                Binding::Value([Value::Double(values[0]).convert(module[var].ty.scalar().unwrap())].into())
            };
            resources.bindings.extend(values.map(|values| (var, to_binding(values))));
        }
    }
}

/// Returns a value of type `ty` that depends only on the access path of each scalar, so that it is the same however a
/// transform splits the uniform at `path`.
fn create_uniform_value(module: &Module, ty: Type, path: &str) -> Constant {
    if let Type::Scalar(scalar) = ty {
        let pattern = f64::from(path.bytes().map(u32::from).sum::<u32>() % 5) * 0.75;
        return [Value::Double(if path.contains("esolution") { RESOLUTION } else { pattern }).convert(scalar)].into();
    }
    let create_member = |(index, member_type): (usize, Type)| match ty {
        Type::Struct(id) => {
            create_uniform_value(module, member_type, &format!("{path}.{}", &module[module[id].fields[index].name]))
        }
        _ => create_uniform_value(module, member_type, &format!("{path}[{index}]")),
    };
    module.get_member_types(ty).into_iter().enumerate().flat_map(create_member).collect()
}

/// Binds the uniforms that have no typed buffer in the source. `history` holds the successive forms of one module.
pub fn bind_loose_uniforms(history: &[&Module], resources: &mut Resources) {
    let module = history[history.len() - 1];
    let create_value = |var: VarId| -> Constant {
        let first = history.iter().find(|earlier| var.index() < earlier.vars.len()).unwrap();
        let member = first.interface.list_members().find(|member| member.var == var);
        let ty =
            if member.is_some_and(|it| it.is_bool) { first[var].ty.with_scalar(Scalar::Bool) } else { first[var].ty };
        let values = create_uniform_value(first, ty, &first[member.map_or(first[var].name, |member| member.path)]);
        values
            .into_iter()
            .zip(first.create_zero_constant(first[var].ty))
            .map(|(it, zero)| it.convert(zero.scalar()))
            .collect()
    };
    // The members of a buffer that a transform added stay zero.
    let added_buffers = list_resources(module).iter().filter(|it| history[0].interface.find_resource(it.var).is_none());
    let added_members = Vec::from_iter(added_buffers.flat_map(|it| &it.members).map(|member| member.var));
    let is_loose = |var: &VarId| module[*var].storage == Storage::Uniform && !added_members.contains(var);
    for var in (0..module.vars.len() as u32).map(VarId).filter(is_loose) {
        resources.bindings.entry(var).or_insert_with(|| Binding::Value(create_value(var)));
    }
    // `gather_buffer_members` turns the members of a buffer into the fields of a struct.
    for Resource { var, .. } in list_resources(module).iter().filter(|it| module[it.var].ty != Type::Void) {
        if let Some(buffer) =
            history.iter().filter_map(|it| it.interface.find_resource(*var)).rfind(|it| !it.members.is_empty())
        {
            resources
                .bindings
                .insert(*var, Binding::Value(buffer.members.iter().flat_map(|it| create_value(it.var)).collect()));
        }
    }
}
