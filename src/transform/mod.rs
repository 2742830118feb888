//! IR transforms that the targets share. Each changes only the code that needs it, and records a note with the reason.

mod bindings;
mod buffer_members;
mod buffers;
mod chains;
mod combined_samplers;
mod constants;
mod constructors;
mod direct3d;
mod draw_conventions;
mod equality;
mod flip_y;
mod geometry;
mod globals;
mod hoist;
mod indices;
mod loops;
mod names;
mod polyfills;
mod position;
mod read_only_globals;
mod runner;
mod size_scopes;
mod source_types;
mod switches;
#[cfg(test)]
mod tests;
mod uniforms;
mod verification;
mod zero_initialization;

pub use bindings::list_controls;
pub use buffer_members::{gather_buffer_members, remove_unread_members};
pub use buffers::{BufferRules, legalize_buffer_layouts};
pub use chains::{split_if_chain, split_long_if_chains};
pub use combined_samplers::split_combined_samplers;
pub use constants::{ConstantRules, legalize_constants, may_fold_differently};
pub use constructors::{MatrixConstructors, convert_scalar_type, simplify_constructors};
pub use direct3d::emulate_direct3d_operations;
pub use draw_conventions::{describe_draw_requirements, rebase_draw_indices};
pub use equality::expand_equality;
pub use globals::move_global_initializers;
pub use hoist::{CallIsolation, HoistRules, hoist_side_effects};
pub use indices::clamp_indices;
pub use loops::{append_if_reachable, hoist_extra_initializers, inline_loop_update, rewrite_loops};
pub use names::{NameAllocator, NamingRules, ScopeRules, assign_names};
pub use polyfills::{call_polyfill, expand_inline_or_call};
pub use position::{WindowOrigin, lower_frag_coord};
pub use read_only_globals::{MAX_VARIABLE_BYTES, may_exceed_variable_bytes};
pub(crate) use runner::transforms;
pub use runner::{Transform, run_transforms};
pub use size_scopes::drop_out_of_scope_sizes;
pub use source_types::{has_source_types, lower_source_types};
pub use switches::flatten_switches;
#[cfg(test)]
pub use verification::SNAPSHOTS;
pub use verification::verify_module;
pub use zero_initialization::{zero_initialize_in_loops, zero_initialize_outputs};

use crate::graph::Bindings;
use crate::ir::Module;
use crate::source::SourceDiagnostic;

/// The options and results of the transforms that all GPU backends start with.
#[derive(Default)]
pub struct GpuPreparation {
    pub bindings: Bindings,
}

impl GpuPreparation {
    pub const TRANSFORMS: &[Transform<Self>] = transforms! { |module, context|
        "lower_source_types" => lower_source_types(module, true)?,
        "lay_out_uniforms" => uniforms::lay_out_uniforms(module)?,
        "collect_bindings" => context.bindings = bindings::collect_bindings(module)?,
        "promote_read_only_arrays" => read_only_globals::promote_read_only_arrays(module),
        "move_global_initializers" => move_global_initializers(module),
        // Must run before any code is duplicated, while each loop counter has one store.
        "clamp_indices" if module.interface.clamps_indices => clamp_indices(module),
        "expand_equality" => expand_equality(module),
        "widen_scalar_geometry" => geometry::widen_scalar_geometry(module),
        "flatten_switches" => flatten_switches(module),
    };
}

/// Runs the transforms that all GPU backends start with, so that they run once for all targets.
pub fn prepare_for_gpu(module: &mut Module) -> Result<Bindings, SourceDiagnostic> {
    let mut context = GpuPreparation::default();
    run_transforms(GpuPreparation::TRANSFORMS, module, &mut context)?;
    Ok(context.bindings)
}
