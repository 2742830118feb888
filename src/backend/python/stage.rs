//! Runtime metadata for vertex, fragment and compute shaders.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::backend::capabilities::features::BARRIERS;
use crate::graph::BoundResource;
use crate::ir::*;
use crate::source::Span;

/// One pipeline stage. Its variable IDs refer to the merged module.
pub struct Stage {
    pub interface: Rc<Interface>,
    /// In the order of the entry function's parameters and fields, and of its result's fields.
    pub inputs: Vec<InterfaceVariable>,
    pub outputs: Vec<InterfaceVariable>,
    pub resources: Vec<ResourceBinding>,
    /// All top-level variables of the stage.
    pub vars: Vec<VarId>,
    pub workgroup_size_exprs: [Option<SizeId>; 3],
    pub has_barriers: bool,
}

pub struct ResourceBinding {
    /// The name by which a caller passes the resource.
    pub name: String,
    pub var: VarId,
    pub is_written: bool,
    pub layout: TypeLayout,
    pub reflection: BoundResource,
}

/// Returns whether `storage` is a storage buffer or shared variable, which Python accesses only by `load` and `store`.
pub fn is_memory(storage: Storage) -> bool {
    matches!(storage, Storage::Shared | Storage::Resource(ResourceSpace::Read | ResourceSpace::ReadWrite))
}

/// Returns whether `expr` is a storage buffer or shared variable, or a part of one.
pub fn is_in_memory(module: &Module, expr: ExprId) -> bool {
    module.find_root_variable(expr).is_some_and(|var| is_memory(module[var].storage))
}

pub fn is_written(module: &Module, var: VarId) -> bool {
    match module[var].ty {
        Type::Texture(texture) => texture.has_any_flag(TextureFlags::WRITTEN),
        _ => module[module.entry].effects.written_globals.binary_search(&var).is_ok(),
    }
}

fn sort_by_declaration(
    module: &Module,
    variables: &[InterfaceVariable],
    values: impl Iterator<Item = (InterfaceSite, Type)>,
) -> Vec<InterfaceVariable> {
    let sites = values.flat_map(|(site, ty)| match ty {
        Type::Struct(id) => (0..module[id].fields.len() as u32).map(|field| InterfaceSite::Field(id, field)).collect(),
        _ => vec![site],
    });
    sites.filter_map(|site| variables.iter().find(|variable| variable.site == site)).cloned().collect()
}

impl ResourceBinding {
    /// Initializes a uniform block with the default values from the source.
    pub fn apply_defaults(&self, module: &mut Module) {
        let (ty, LayoutKind::Fields(fields)) = (module[self.var].ty, &self.layout.parts) else { return };
        let members_with_defaults = self.reflection.members.iter().filter(|member| !member.default.is_empty());
        let defaults: FxHashMap<_, _> = members_with_defaults.map(|member| (member.offset, &member.default)).collect();
        if defaults.is_empty() {
            return;
        }
        let values = module.get_member_types(ty).into_iter().zip(fields).map(|(ty, (offset, _))| {
            let Some(numbers) = defaults.get(offset) else { return module.build_zero(ty, Span::NONE) };
            let mut scalars = Vec::new();
            collect_scalar_types(module, ty, &mut scalars);
            let values = numbers.iter().zip(scalars).map(|(&number, scalar)| Value::Double(number).convert(scalar));
            module.build_constant(ty, &Vec::from_iter(values), Span::NONE)
        });
        let values: Vec<_> = values.collect();
        module[self.var].init = Some(module.build_constructor(ty, &values, Span::NONE));
    }
}

pub fn collect_scalar_types(module: &Module, ty: Type, out: &mut Vec<Scalar>) {
    match ty.scalar() {
        Some(scalar) => out.extend(std::iter::repeat_n(scalar, ty.width().into())),
        None => module.get_member_types(ty).into_iter().for_each(|part| collect_scalar_types(module, part, out)),
    }
}

impl Stage {
    /// Describes the stage in `module`, if it has one. `merged` maps its variables to those of the merged module.
    pub fn from_module(module: &Module, mut merged: impl FnMut(VarId) -> VarId) -> Option<Self> {
        let (interface, main) = (module.interface.clone(), &module[module.entry]);
        let reflection = module.reflection.as_ref().filter(|_| !crate::LITE)?;
        let params =
            main.params.iter().enumerate().map(|(index, &param)| (InterfaceSite::Param(index), module[param].ty));
        let resources = interface.resources.iter().zip(&reflection.resources).map(|(resource, reflected)| {
            let Resource { var, name, layout, .. } = resource;
            let is_combined = matches!(module[*var].ty, Type::SamplerState { .. })
                && interface.resources.iter().any(|other| other.name == *name && other.var != *var);
            let name = if is_combined { format!("{name}_sampler") } else { name.clone() };
            ResourceBinding {
                name,
                var: merged(*var),
                is_written: is_written(module, *var),
                layout: layout.clone(),
                reflection: reflected.clone(),
            }
        });
        let resources = resources.collect();
        let vars = module.items.iter().filter_map(|&item| if let Item::Var(var) = item { Some(var) } else { None });
        Some(Self {
            inputs: sort_by_declaration(module, &interface.inputs, params),
            outputs: sort_by_declaration(
                module,
                &interface.outputs,
                [(InterfaceSite::Result, main.result)].into_iter(),
            ),
            resources,
            vars: vars.map(merged).collect(),
            workgroup_size_exprs: interface.workgroup_size_exprs,
            has_barriers: (BARRIERS.find_use)(module).is_some(),
            interface,
        })
    }

    /// Returns the entry function's name, or the stage's name if the function is named `main`.
    pub fn get_title(&self) -> String {
        match self.interface.entry_name.as_str() {
            "main" => format!("{:?}", self.interface.stage).to_lowercase(),
            name => name.into(),
        }
    }

    pub fn has_written_resources(&self) -> bool {
        self.resources.iter().any(|bound| bound.is_written)
    }
}
