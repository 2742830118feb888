//! The transform list of WGSL, which SPIR-V, Metal and GLSL share.

use super::{barriers, bounds, keywords, operators, pipeline, polyfills, spill, statements, stores, tables};
use crate::ir::*;
use crate::transform::{
    self, BufferRules, ConstantRules, HoistRules, MatrixConstructors, NameAllocator, Transform, WindowOrigin,
    transforms,
};

/// The options and results of the transforms.
pub struct Lowering {
    origin: WindowOrigin,
    pub(super) name_allocator: NameAllocator,
    /// For each variable, whether it needs `var` and not `let`.
    pub(super) mutated: Vec<bool>,
}

impl Lowering {
    pub const TRANSFORMS: &[Transform<Self>] = transforms! { |module, context|
        "lower_frag_coord" => transform::lower_frag_coord(module, context.origin),
        "rebase_draw_indices" => transform::rebase_draw_indices(module, true),
        "simplify_constructors" => transform::simplify_constructors(module, MatrixConstructors::FromColumns),
        // Must precede hoisting, which copies an `out` argument that is not a local variable.
        "spill_large_locals" => spill::spill_large_locals(module),
        "hoist_side_effects" => transform::hoist_side_effects(module, &HoistRules::STORES_AS_STATEMENTS),
        "emulate_direct3d_operations" => transform::emulate_direct3d_operations(module),
        "guard_resource_accesses" if module.has_extended_resources() => bounds::guard_resource_accesses(module),
        "add_texture_barriers" if module.has_extended_resources() => barriers::add_texture_barriers(module),
        "widen_depth_texture_reads" if module.has_extended_resources() => pipeline::widen_depth_texture_reads(module),
        "legalize_buffer_layouts" if module.has_typed_memory() =>
            transform::legalize_buffer_layouts(module, &BUFFER_RULES)?,
        "lower_compare_exchanges" if module.has_extended_resources() => pipeline::lower_compare_exchanges(module),
        // The next two transforms duplicate store targets, which are free of side effects after hoisting.
        "lower_unsupported_operators" => operators::lower_unsupported_operators(module),
        "split_swizzle_stores" => stores::split_swizzle_stores(module),
        "split_long_arrays" => tables::split_long_arrays(module),
        // Must precede zero-initialization, which has to see that a split chain no longer returns on every path.
        "split_long_if_chains" => transform::split_long_if_chains(module),
        "zero_initialize_outputs" => transform::zero_initialize_outputs(module),
        "zero_initialize_in_loops" => transform::zero_initialize_in_loops(module),
        "legalize_constants" => transform::legalize_constants(module, &CONSTANT_RULES),
        // Runs again, for globals whose initializer is an infinity.
        "move_global_initializers" => transform::move_global_initializers(module),
        "legalize_loops" => transform::rewrite_loops(module, statements::legalize_loop),
        "split_combined_samplers" => transform::split_combined_samplers(module),
        "gather_buffer_members" => transform::gather_buffer_members(module),
        "copy_mutated_parameters" => context.mutated = stores::copy_mutated_parameters(module),
        "assign_names" => {
            let naming = if module.has_extended_resources() { &keywords::EXTENDED_NAMING } else { &keywords::NAMING };
            context.name_allocator = transform::assign_names(module, naming);
        },
        // naga lacks these too, except the outer product, to which it gives the transposed type.
        "import_shared_polyfills" => polyfills::import_where(module, &mut context.name_allocator, |builtin| {
            matches!(builtin, Builtin::Mod | Builtin::Project | Builtin::SubgroupAllEqual | Builtin::OuterProduct)
        }),
    };

    pub fn new(origin: WindowOrigin) -> Self {
        Self { origin, name_allocator: NameAllocator::default(), mutated: Vec::new() }
    }
}

const BUFFER_RULES: BufferRules =
    BufferRules { uniform: LayoutRules::Std430, storage: LayoutRules::Std430, has_atomic_types: true };
const CONSTANT_RULES: ConstantRules = ConstantRules { can_evaluate, is_strict: true };

/// Whether naga can evaluate `expr` in a constant expression. Browsers support more.
fn can_evaluate(module: &Module, expr: &Expr) -> bool {
    use Builtin::*;
    match expr.kind {
        ExprKind::Builtin(builtin, _) => {
            matches!(builtin.info().wgsl, TargetIntrinsic::Native(_))
                && !matches!(builtin, Mix | Smoothstep | Transpose | Determinant | IntBitsToFloat | UintBitsToFloat)
                && !matches!(builtin, UnpackSnorm | UnpackUnorm | UnpackHalf)
        }
        ExprKind::Binary(_, left, right) => !module[left].ty.is_matrix() && !module[right].ty.is_matrix(),
        _ => true,
    }
}
