//! Validates that the `Interface` describes the module's entry function, resources and overrides.

use rustc_hash::FxHashSet;

use super::*;

impl Validator<'_> {
    pub(super) fn validate_interface(&self, interface: &Interface) -> Validation {
        let (module, span) = (self.module, interface.entry_span);
        ensure!(
            self.is_function_defined.get(module.entry.index()) == Some(&true),
            span,
            "the entry function is not defined"
        );
        let Function { params, result, .. } = &module[module.entry];
        for variable in interface.variables() {
            let site_type = match variable.site {
                InterfaceSite::Param(index) => params.get(index).map(|&param| module[param].ty),
                InterfaceSite::Field(id, index) => {
                    module.structs.get(id.index()).and_then(|it| it.fields.get(index as usize)).map(|field| field.ty)
                }
                InterfaceSite::Result => Some(*result),
            };
            let subject = format!("the {:?} of interface variable `{}`", variable.site, variable.name);
            self.ensure_type(site_type.unwrap_or(Type::Void), variable.ty, &subject, variable.span)?;
        }
        let param_sites =
            params.iter().enumerate().map(|(index, &param)| (module[param].ty, InterfaceSite::Param(index)));
        for (ty, site) in param_sites.chain([(*result, InterfaceSite::Result)]) {
            let sites = match ty {
                Type::Void => Vec::new(),
                Type::Struct(id) => {
                    (0..module[id].fields.len() as u32).map(|index| InterfaceSite::Field(id, index)).collect()
                }
                _ => vec![site],
            };
            let missing = sites.into_iter().find(|&site| interface.find_variable(site).is_none());
            ensure!(missing.is_none(), span, "the entry function's {missing:?} has no interface variable");
        }
        self.validate_resources(interface)
    }

    fn validate_resources(&self, interface: &Interface) -> Validation {
        let (module, mut resources) = (self.module, FxHashSet::default());
        for Resource { var, name, .. } in &interface.resources {
            let is_resource =
                module.vars.get(var.index()).is_some_and(|var| matches!(var.storage, Storage::Resource(_)));
            ensure!(is_resource, Span::NONE, "resource `{name}` does not name a resource variable");
            ensure!(resources.insert(*var), module[*var].span, "resource `{name}` is listed twice");
        }
        for &item in &module.items {
            if let Item::Var(var) = item
                && let Var { storage: Storage::Resource(_), span, .. } = module[var]
            {
                ensure!(resources.contains(&var), span, "resource `{}` is not in the interface", self.get_name(var));
            }
        }
        for &(var, id) in &interface.constants {
            let is_override = module.vars.get(var.index()).is_some_and(|var| var.storage == Storage::Override);
            ensure!(is_override, Span::NONE, "specialization constant {id} does not name an override");
        }
        Ok(())
    }
}
