//! Replaces the types that no target has: 16-bit scalars become 32-bit ones, and matrix arrays ordinary arrays.
//!
//! ```text
//! float16_t3 f(int2x2 m);          vec3 f(ivec2 m[2]);
//! ```
//!
//! The frontend has already rounded or wrapped each 16-bit result.

use rustc_hash::FxHashSet;

use super::buffers::pack_16_bit_buffers;
use crate::ir::*;
use crate::source::SourceDiagnostic;

/// Whether `lower_source_types` would change `module`.
pub fn has_source_types(module: &Module) -> bool {
    !crate::LITE
        && module.interface.language.is_like_hlsl()
        && (module.has_matrix_arrays() || module.list_types().any(Type::is_16_bit))
}

/// `packs_uniforms` is false for a target that takes its uniforms as values instead of bytes.
pub fn lower_source_types(module: &mut Module, packs_uniforms: bool) -> Result<(), SourceDiagnostic> {
    if !has_source_types(module) {
        return Ok(());
    }
    pack_16_bit_buffers(module, packs_uniforms)?;
    let functions = module.collect_defined_functions();
    let suffixes: Vec<_> = functions.iter().map(|&function| format_parameter_types(module, function)).collect();
    module.forget_matrix_arrays();
    module.widen_16_bit_types();
    // Overloads that differed only in those types need different names.
    let mut signatures = FxHashSet::default();
    for (function, suffix) in functions.into_iter().zip(suffixes) {
        let name = module[function].name;
        if !signatures.insert((name, format_parameter_types(module, function))) {
            module[function].name = module.intern_symbol(&format!("{}{suffix}", &module[name]));
        }
    }
    Ok(())
}

fn format_parameter_types(module: &Module, function: FunctionId) -> String {
    module[function].params.iter().map(|&param| format!("_{}", module.mangle_type_name(module[param].ty))).collect()
}
