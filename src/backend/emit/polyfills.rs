//! The functions that a printer defines in the target's own syntax, because GLSL cannot express their bodies.

use crate::ir::Module;
use crate::transform::NameAllocator;

#[derive(Default)]
pub struct PolyfillRegistry {
    /// Each requested name, with the name allocated for it.
    names: Vec<(String, String)>,
    pub definitions: Vec<String>,
}

impl PolyfillRegistry {
    /// Allocates a unique name. Calls with the same `base_name` return the same name.
    pub fn get_or_allocate_name(&mut self, module: &Module, allocator: &mut NameAllocator, base_name: &str) -> String {
        if let Some((_, name)) = self.names.iter().find(|(known, _)| known == base_name) {
            return name.clone();
        }
        let name = allocator.allocate_name(module, base_name);
        self.names.push((base_name.into(), name.clone()));
        name
    }

    /// Adds `definition` unless it is already present.
    pub fn add_definition(&mut self, definition: String) {
        if !self.definitions.contains(&definition) {
            self.definitions.push(definition);
        }
    }
}
