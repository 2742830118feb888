//! The transform list of HLSL, for every shader model and engine.

use rustc_hash::FxHashSet;

use super::{
    Dialect, Host, aggregates, constants, control, gradients, hosts, integer_constants, keywords, model3, pipeline,
    polyfills, vectors,
};
use crate::backend::polyfills::{PolyfillStyle, import_polyfills};
use crate::ir::*;
use crate::options::ShaderModel;
use crate::transform::{
    self, CallIsolation, ConstantRules, HoistRules, MatrixConstructors, NameAllocator, Transform, WindowOrigin,
    transforms,
};

/// The options and results of the transforms.
pub struct Lowering<'a> {
    pub(super) dialect: Dialect<'a>,
    pub(super) name_allocator: NameAllocator,
    pub(super) gradients: gradients::Gradients,
    /// The conditions of the loops that run a long loop in chunks.
    pub(super) chunked_loops: FxHashSet<ExprId>,
    pub(super) buffers: pipeline::Buffers,
    pub(super) needs_ddy_sign: bool,
    pub(super) has_removed_prototypes: bool,
}

impl<'a> Lowering<'a> {
    pub const TRANSFORMS: &'a [Transform<Self>] = transforms! { |module, context|
        "check_features" => context.dialect.get_capabilities().check_features(module)?,
        "check_limits" => context.dialect.get_capabilities().check_limits(module)?,
        "rebase_draw_indices" => transform::rebase_draw_indices(module, false),
        "legalize_signature" if !crate::LITE => pipeline::legalize_signature(module, context.dialect)?,
        "combine_samplers" if context.dialect.is_model_3() =>
            model3::combine_samplers(module, context.dialect)?,
        "lower_frag_coord" => {
            // An engine's file passes the position with a bottom-left origin.
            let origin = if context.dialect.is_embedded() { WindowOrigin::BottomLeft } else { WindowOrigin::TopLeft };
            transform::lower_frag_coord(module, origin);
        },
        "offset_position_to_pixel_center" if module.interface.frag_coord.is_some() && context.dialect.is_model_3() =>
            model3::offset_position_to_pixel_center(module),
        "apply_ddy_sign" if context.dialect.is_embedded() =>
            context.needs_ddy_sign = hosts::apply_ddy_sign(module),
        "move_struct_initializers" if context.dialect.is_reshade() => hosts::move_struct_initializers_to_main(module),
        "remove_unread_members" => transform::remove_unread_members(module),
        "specialize_uniforms" => constants::specialize_uniforms(module, context.dialect.options)?,
        "simplify_constructors" => transform::simplify_constructors(module, MatrixConstructors::FromAnyVectors),
        "hoist_side_effects" => transform::hoist_side_effects(module, &get_hoist_rules(context.dialect)),
        "lay_out_buffers" if module.has_typed_memory() =>
            context.buffers = pipeline::lay_out_buffers(module, context.dialect)?,
        // Buffer values that are copied member by member may be arrays.
        "hoist_buffer_copies" if context.buffers.has_changed_types || module.has_extended_resources() =>
            transform::hoist_side_effects(module, &get_hoist_rules(context.dialect)),
        "lower_atomics_to_interlocked" if module.has_extended_resources() => pipeline::lower_atomics_to_interlocked(module),
        "rewrite_indexed_stores" => vectors::rewrite_indexed_stores(module),
        "split_long_if_chains" => transform::split_long_if_chains(module),
        "zero_initialize_outputs" => transform::zero_initialize_outputs(module),
        "legalize_constants" => {
            let can_evaluate = if context.dialect.is_reshade() { can_evaluate_in_reshade } else { can_evaluate };
            transform::legalize_constants(module, &ConstantRules { can_evaluate, is_strict: false });
        },
        "fold_infinity_bitcasts" if context.dialect.has_combined_samplers() => constants::fold_infinity_bitcasts(module),
        "fold_non_integer_constants" => integer_constants::fold_non_integer_constants(module),
        // Must follow hoisting and zero initialization, which add constructors and returns.
        "lower_aggregates" => aggregates::lower_aggregates(module, context.dialect),
        // ReShade's struct constructors are now calls, whose arguments cannot be initializer lists.
        "hoist_constructor_arguments" if context.dialect.is_reshade() && !module.structs.is_empty() =>
            transform::hoist_side_effects(module, &get_hoist_rules(context.dialect)),
        // Must run while each loop still has its counters.
        "legalize_gradients" => context.gradients = gradients::legalize(module, context.dialect)?,
        "expand_compound_stores" if context.dialect.is_model_3() => model3::expand_compound_stores(module),
        "check_integers" if context.dialect.is_model_3() => model3::check_integers(module, context.dialect)?,
        "check_overflow" if context.dialect.is_model_3() => model3::check_overflow(module, context.dialect)?,
        "lower_dynamic_stores" if context.dialect.is_model_3() => model3::lower_dynamic_stores(module),
        "legalize_control_flow" => control::legalize_control_flow(module),
        "split_long_loops" if context.dialect.is_model_3() =>
            context.chunked_loops = model3::split_long_loops(module, context.dialect)?,
        "lower_switches" if context.dialect.is_model_3() => model3::lower_switches(module),
        "remove_unreachable_code" if context.dialect.is_reshade() => hosts::remove_unreachable_code(module),
        "remove_prototypes" if context.dialect.is_embedded() && context.dialect.host != Some(Host::Unity) =>
            context.has_removed_prototypes = hosts::remove_prototypes(module),
        "split_combined_samplers" if !context.dialect.has_combined_samplers() =>
            transform::split_combined_samplers(module),
        "assign_names" =>
            context.name_allocator = transform::assign_names(module, &keywords::get_naming_rules(context.dialect)),
        "import_polyfills" => {
            let select = |module: &Module, builtin, args: &[ExprId]| {
                polyfills::select_polyfill(module, builtin, args, context.dialect)
            };
            import_polyfills(module, &mut context.name_allocator, PolyfillStyle::Overloaded, select);
        },
    };

    pub fn new(dialect: Dialect<'a>) -> Self {
        Self {
            dialect,
            name_allocator: NameAllocator::default(),
            gradients: gradients::Gradients::default(),
            chunked_loops: FxHashSet::default(),
            buffers: pipeline::Buffers::default(),
            needs_ddy_sign: false,
            has_removed_prototypes: false,
        }
    }
}

const DEFAULT_HOIST_RULES: HoistRules = HoistRules {
    allows_nested_stores: true,
    // Before HLSL 2021, both sides of `&&`, `||` and `?:` always run.
    short_circuits: false,
    call_isolation: CallIsolation::Effects,
    outputs_must_be_locals: false,
    arrays_need_temporaries: true,
    // Buffer lvalues may be rewritten later, so each store to one must be a statement.
    is_addressable: |module, lvalue| {
        let is_in_buffer =
            module.find_root_variable(lvalue).is_some_and(|var| matches!(module[var].storage, Storage::Resource(_)));
        !is_in_buffer && vectors::is_addressable(module, lvalue)
    },
    can_select: |module, ternary| {
        let is_cheap = |arm: &ExprId| !module[*arm].has_any_trait(Traits::CALLS | Traits::SAMPLES);
        module[ternary].ty.is_scalar_or_vector() && module.collect_operands(ternary)[1..].iter().all(is_cheap)
    },
};

fn get_hoist_rules(dialect: Dialect) -> HoistRules {
    match dialect.model() {
        // The model 3 transforms duplicate store targets.
        ShaderModel::Three => HoistRules { allows_nested_stores: false, ..DEFAULT_HOIST_RULES },
        ShaderModel::Six => HoistRules {
            short_circuits: true,
            can_select: |module, ternary| module[ternary].ty.is_scalar_or_vector(),
            ..DEFAULT_HOIST_RULES
        },
        _ => DEFAULT_HOIST_RULES,
    }
}

/// glslang misreports a call in a global initializer as recursion, so expressions that need a function are folded.
fn can_evaluate(module: &Module, expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Builtin(builtin, _) => matches!(builtin.info().hlsl, TargetIntrinsic::Native(_)),
        ExprKind::Field(base, _) => module.is_lvalue(base),
        _ => true,
    }
}

/// ReShade FX allows no calls in a global initializer, not even to intrinsics.
fn can_evaluate_in_reshade(_: &Module, expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Var(_) | ExprKind::Unary(..) | ExprKind::Construct(_))
        || matches!(expr.kind, ExprKind::Binary(op, ..) if op != BinaryOp::MatMul && !expr.ty.is_matrix())
}
