//! Splits each combined texture and sampler into a texture and a sampler, for targets that bind them separately.
//!
//! ```text
//! uniform sampler2D noise;                uniform texture2D noise; uniform sampler noise_sampler;
//! vec4 blur(sampler2D s) { … }            vec4 blur(texture2D s, sampler s_sampler) { … }
//! texture(noise, uv)                      texture(noise, noise_sampler, uv)
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::*;
use crate::source::Span;

const SPLIT_NOTE: &str = "The target has separate textures and samplers, so this is split into two variables.";

fn is_combined(ty: Type) -> bool {
    matches!(ty, Type::Texture(texture) if texture.has_any_flag(TextureFlags::COMBINED))
}

fn remove_sampler_from_type(ty: &mut Type) {
    if let Type::Texture(texture) = ty {
        texture.flags.remove(TextureFlags::COMBINED);
    }
}

#[derive(Default)]
struct Splitter {
    /// The sampler variable of each texture variable.
    samplers: FxHashMap<VarId, VarId>,
    /// The sampler name of each texture name, which parameters of different functions may share.
    names: FxHashMap<Symbol, Symbol>,
}

impl Splitter {
    /// Returns a new sampler variable if `texture` is a combined texture and sampler.
    fn split_variable(&mut self, module: &mut Module, texture: VarId) -> Option<VarId> {
        let Var { name, ty, storage, span, .. } = module[texture];
        is_combined(ty).then_some(())?;
        let create_name = || module.intern_unique_symbol(&format!("{}_sampler", &module[name]));
        let name = *self.names.entry(name).or_insert_with(create_name);
        let sampler = module.add_var(name, Type::SamplerState { compares: false }, storage, span);
        module.add_note(span, SPLIT_NOTE);
        self.samplers.insert(texture, sampler);
        Some(sampler)
    }

    fn split_declarations(&mut self, module: &mut Module) {
        for item in std::mem::take(&mut module.items) {
            module.items.push(item);
            match item {
                Item::Var(texture) if let Some(sampler) = self.split_variable(module, texture) => {
                    module.items.push(Item::Var(sampler));
                }
                Item::Function(function) if module[function].params.iter().any(|&it| is_combined(module[it].ty)) => {
                    for param in std::mem::take(&mut module[function].params) {
                        let sampler = self.split_variable(module, param);
                        module[function].params.extend(std::iter::once(param).chain(sampler));
                    }
                }
                _ => {}
            }
        }
        let resources = &mut module.interface_mut().resources;
        for texture in std::mem::take(resources) {
            let sampler = self.samplers.get(&texture.var).map(|&var| Resource {
                var,
                binding: texture.binding + 1,
                constant_register: None,
                channel: None,
                ..texture.clone()
            });
            resources.extend(std::iter::once(texture).chain(sampler));
        }
    }

    /// Adds the sampler after each texture among the arguments of `call`.
    fn add_sampler_arguments(&self, module: &mut Module, call: ExprId) {
        let mut args = SmallVec::<ExprId, 6>::new();
        for arg in module.collect_operands(call) {
            let sampler = module.find_root_variable(arg).and_then(|var| self.samplers.get(&var));
            args.push(arg);
            args.extend(sampler.map(|&sampler| module.build_var_ref(sampler, Span::NONE)));
        }
        module[call].kind = module.with_operands(module[call].kind, &args);
    }
}

/// Each new sampler has the HLSL register index of its texture, and the binding after it.
pub fn split_combined_samplers(module: &mut Module) {
    if !module.vars.iter().any(|var| is_combined(var.ty)) {
        return;
    }
    let mut splitter = Splitter::default();
    splitter.split_declarations(module);
    module.rewrite_exprs(|module, expr| {
        let args = match module[expr].kind {
            ExprKind::Call(_, args) => args,
            ExprKind::Builtin(builtin, args) if builtin.uses_sampler() => args,
            _ => return,
        };
        if module[args].iter().any(|&arg| is_combined(module[arg].ty)) {
            splitter.add_sampler_arguments(module, expr);
        }
    });
    module.visit_types_mut(remove_sampler_from_type);
}
