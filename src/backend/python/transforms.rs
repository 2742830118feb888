//! The transform list of Python. The `treeAfter` option refers to its entries by name.

use super::merge::Program;
use super::varying::Varying;
use super::{lower, names};
use crate::ir::Module;
use crate::options::{PythonFlavour, PythonOptions};
use crate::transform::{self, NameAllocator, Transform, transforms};

/// The options and results of the transforms.
pub struct Lowering<'a> {
    program: &'a Program,
    flavour: PythonFlavour,
    options: &'a PythonOptions,
    /// Set by the `masks` transform.
    pub(super) varying: Option<Varying>,
    pub(super) name_allocator: NameAllocator,
}

impl<'a> Lowering<'a> {
    pub const TRANSFORMS: &'a [Transform<Self>] = transforms! { |module, context|
        "hoist" => {
            lower::hoist_expressions(module, context.flavour);
            if context.program.has_stages() {
                lower::simplify_stores(module, context.program);
            }
        },
        "jumps" => lower::remove_jumps(module, context.flavour)?,
        "unroll" if context.options.unroll || context.options.unroll_bound > 0 =>
            lower::unroll_loops(module, context.options)?,
        "fold" => lower::fold_constants(module, context.options.fold_constants),
        "masks" => {
            let analyze = |module: &Module| Varying::analyze(module, context.program, context.flavour);
            let varying = analyze(module);
            let has_changed = lower::convert_branches_to_masks(module, &varying);
            context.varying = Some(if has_changed { analyze(module) } else { varying });
        },
        "names" => {
            let naming = if context.program.has_stages() { &names::STAGE_NAMING } else { &names::NAMING };
            context.name_allocator = transform::assign_names(module, naming);
        },
    };

    pub fn new(program: &'a Program, flavour: PythonFlavour, options: &'a PythonOptions) -> Self {
        Self { program, flavour, options, varying: None, name_allocator: NameAllocator::default() }
    }
}
