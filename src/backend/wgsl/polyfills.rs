//! Selects the polyfills that WGSL and naga import, and defines the bounds-checked wrapper around `textureLoad`.

use std::borrow::Cow;

use super::keywords::format_type;
use super::{LoweredModule, Printer};
use crate::backend::polyfills::{Polyfill, PolyfillStyle, import_polyfills};
use crate::ir::*;
use crate::options::Target;
use crate::transform::NameAllocator;

/// Imports the polyfills of the built-ins that WGSL lacks and that satisfy `filter`.
pub fn import_where(module: &mut Module, name_allocator: &mut NameAllocator, filter: impl Fn(Builtin) -> bool) {
    import_polyfills(module, name_allocator, PolyfillStyle::Mangled, |_, builtin, _| {
        Polyfill::from_intrinsic(builtin.info().wgsl).filter(|_| filter(builtin))
    });
}

impl LoweredModule {
    /// Imports the polyfills that WGSL needs in addition to the shared ones. Printing requires them.
    pub fn import_wgsl_polyfills(mut self) -> Self {
        import_where(&mut self.module, &mut self.name_allocator, |builtin| builtin != Builtin::Fetch);
        self.mutated.resize(self.module.vars.len(), false);
        self
    }

    /// Returns the module with the polyfills that naga's writer for `target` needs in addition to the shared ones.
    pub fn import_naga_polyfills(&self, target: Target) -> Cow<'_, Module> {
        let is_missing = |builtin| target == Target::Metal && builtin == Builtin::Inverse;
        let mut module = Cow::Borrowed(&self.module);
        if module.exprs.iter().any(|expr| matches!(expr.kind, ExprKind::Builtin(it, _) if is_missing(it))) {
            import_where(module.to_mut(), &mut self.name_allocator.clone(), is_missing);
        }
        module
    }
}

impl Printer<'_> {
    pub(super) fn emit_polyfills(&mut self) {
        for definition in &self.polyfills.definitions {
            self.out.request_blank_line();
            self.out.write_line(definition);
        }
    }

    /// Defines the wrapper for the texture type `source` unless it already exists, and returns its name.
    pub(super) fn define_texel_fetch(&mut self, base_name: &str, source: Type, result: Type) -> String {
        let module = self.module;
        let Type::Texture(texture) = source else { unreachable!("a fetch reads a texture") };
        let base_name = match texture.dimension {
            Dimension::Flat if texture.is_plain() => base_name.into(),
            _ if texture.is_plain() => format!("{base_name}_3d"),
            _ => format!("{base_name}_{}", module.mangle_type_name(source)),
        };
        let name = self.polyfills.get_or_allocate_name(module, &mut self.name_allocator, &base_name);
        let (width, source, result) =
            (texture.dimension.coordinate_count(), format_type(module, source), format_type(module, result));
        let [layer_param, layer, layer_test] = match texture.has_any_flag(TextureFlags::ARRAY) {
            true => ["layer: i32, ", "layer, ", " || u32(layer) >= textureNumLayers(source)"],
            false => [""; 3],
        };
        self.polyfills.add_definition(format!(
            "fn {name}(source: {source}, texel: vec{width}i, {layer_param}level: i32) -> {result} {{
    let mip = clamp(level, 0, i32(textureNumLevels(source)) - 1);
    if any(vec{width}u(texel) >= textureDimensions(source, mip)){layer_test} {{ return {result}(); }}
    return textureLoad(source, texel, {layer}mip);
}}"
        ));
        name
    }
}
