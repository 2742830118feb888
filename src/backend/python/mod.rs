//! The Python backend: emits one program for a whole project, in one of four flavors.
//!
//! All flavors run the same transforms. They differ in which values [`varying`] treats as uniform, and in the engine
//! that [`bundle`] includes in the runtime.

mod bundle;
mod capabilities;
mod cost;
mod dump;
mod lower;
mod merge;
mod names;
mod plan;
mod print;
mod size_limits;
mod stage;
mod structural_hash;
#[cfg(test)]
mod tests;
mod transforms;
mod uniform_values;
mod varying;

use crate::options::{PythonExtras, PythonFlavour, PythonOptions};

use std::borrow::Cow;

use crate::backend::emit::PrintedCode;
use crate::graph::RenderGraph;
use crate::ir::Module;
use crate::project::Project;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};
use crate::transform;
pub use transforms::Lowering;

const NESTING_LIMIT_MESSAGE: &str = "Block nesting exceeds Python's limit of 100 levels.";

/// Lowers source-only types. Python receives uniforms as values, so only storage buffers are packed into 32-bit words.
fn lower_source_types(modules: &[(usize, Module)]) -> Result<Cow<'_, [(usize, Module)]>, SourceDiagnostic> {
    let mut modules = Cow::Borrowed(modules);
    if modules.iter().any(|(_, module)| transform::has_source_types(module)) {
        modules.to_mut().iter_mut().try_for_each(|(_, module)| {
            transform::lower_source_types(module, false)?;
            transform::verify_module(module, "lower_source_types")
        })?;
    }
    Ok(modules)
}

/// Returns how many transforms run up to and including `name`. Merging the modules precedes all of them.
fn count_transforms_through(name: &str) -> Result<usize, Vec<SourceDiagnostic>> {
    let names = Vec::from_iter(std::iter::once("merge").chain(Lowering::TRANSFORMS.iter().map(|it| it.name)));
    names.iter().position(|&candidate| candidate == name).ok_or_else(|| {
        let message = format!("Python has no transform `{name}`. Choose from {}.", names.join(", "));
        vec![SourceDiagnostic::error(DiagnosticCode::InvalidOption, Span::NONE, message)]
    })
}

/// Emits the Python program. `modules` holds each pass except Common, or each entry point, with its tab index.
pub fn emit_program(
    project: &Project,
    graph: &RenderGraph,
    modules: &[(usize, Module)],
    flavour: PythonFlavour,
    options: &PythonOptions,
    uniforms: &uniform_values::UniformValues,
    with_map: bool,
) -> Result<(PrintedCode, PythonExtras), Vec<SourceDiagnostic>> {
    let transform_count = options.tree_after.as_deref().map_or(Ok(0), count_transforms_through)?;
    let modules = &*lower_source_types(modules).map_err(|error| vec![error])?;
    let errors: Vec<_> =
        modules.iter().filter_map(|(_, module)| capabilities::check_capabilities(module, flavour).err()).collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut extras = PythonExtras::default();
    let (mut module, program) = merge::merge_modules(project, graph, modules);
    uniform_values::apply_uniform_values(&mut module, &program, uniforms);
    transform::verify_module(&module, "merge").map_err(|error| vec![error])?;
    let mut lowering = Lowering::new(&program, flavour, options);
    let (before_dump, after_dump) = Lowering::TRANSFORMS.split_at(transform_count);
    transform::run_transforms(before_dump, &mut module, &mut lowering).map_err(|error| vec![error])?;
    extras.tree = options.tree_after.is_some().then(|| module.dump());
    transform::run_transforms(after_dump, &mut module, &mut lowering).map_err(|error| vec![error])?;
    let (varying, name_allocator) = (lowering.varying.expect("all transforms have run"), lowering.name_allocator);

    extras.graph = options.graph.then(|| dump::format_flow_graph(&module, &varying));
    extras.varying = options.varying.then(|| dump::format_varying(&module, &varying));
    // All programs in a directory share one runtime file, so it includes every optional part.
    extras.runtime = options.separate_runtime.then(|| bundle::get_runtime_source(flavour, true, true).to_owned());
    let input = print::PrinterInput { project, graph, module: &module, program: &program, varying: &varying, flavour };
    let mut printed = print::print_program(input, name_allocator, options.separate_runtime, with_map)?;
    printed.notes.extend(module.notes.iter().filter(|_| with_map));
    Ok((printed, extras))
}
