//! Converts the IR lowered for WGSL to naga's IR, from which SPIR-V, Metal and GLSL are written.
//!
//! All four targets thus share every transform. naga could parse the WGSL instead, but that takes longer than all other
//! steps together, and is quadratic in a function's length.

mod builtins;
mod capabilities;
mod cost;
mod expressions;
mod function;
mod globals;
mod statements;
mod subgroups;
mod textures;
mod types;

use naga::proc::Layouter;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Handle, ir};
use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::options::Target;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span, Stage};
pub use capabilities::get_capabilities;
pub use cost::drop_unused_large_constants;
pub use statements::is_y_flip;

/// A naga expression: a value, or in `VarBinding::Pointer` a pointer.
type ExprHandle = Handle<ir::Expression>;

/// The naga representation of an IR variable.
#[derive(Clone, Copy)]
enum VarBinding {
    /// A constant that is inlined at each use.
    Inlined,
    Constant(Handle<ir::Constant>),
    Global(Handle<ir::GlobalVariable>),
    Value(ExprHandle),
    Pointer(ExprHandle),
}

struct ModuleBuilder<'m> {
    module: &'m Module,
    target: Target,
    naga_module: ir::Module,
    layouter: Layouter,
    types: FxHashMap<Type, Handle<ir::Type>>,
    /// Indexed by `VarId`.
    var_bindings: Vec<VarBinding>,
    mutated: Vec<bool>,
    functions: Vec<Option<Handle<ir::Function>>>,
    /// The subgroup built-ins that the module reads, each with the private variable that holds it.
    subgroup_inputs: Vec<(ir::BuiltIn, Handle<ir::GlobalVariable>)>,
}

pub fn create_internal_error(target: Target, span: Span, reason: impl std::fmt::Display) -> SourceDiagnostic {
    let name = target.name();
    SourceDiagnostic::error(
        DiagnosticCode::InternalError,
        span,
        format!("Internal error in Shaderglot while generating {name}: {reason}"),
    )
}

/// Builds and validates a naga module from the output of `wgsl::lower`. Source spans are preserved.
pub fn build_module(module: &Module, target: Target) -> Result<(ir::Module, ModuleInfo), SourceDiagnostic> {
    let mut builder = ModuleBuilder {
        module,
        target,
        naga_module: ir::Module::default(),
        layouter: Layouter::default(),
        types: FxHashMap::default(),
        var_bindings: vec![VarBinding::Inlined; module.vars.len()],
        mutated: module.find_mutated_vars(),
        functions: vec![None; module.functions.len()],
        subgroup_inputs: Vec::new(),
    };
    builder.lower_globals();
    builder.lower_called_functions();
    builder.lower_entry_point();

    // naga allows the lane index only in a one-dimensional workgroup, which none of these targets requires.
    let workgroup_size = builder.naga_module.entry_points[0].workgroup_size;
    builder.naga_module.entry_points[0].workgroup_size[1..].iter_mut().for_each(|size| *size = (*size).min(1));
    // Only WGSL requires barriers to be in provably uniform control flow.
    let checks = ValidationFlags::all() - ValidationFlags::CONTROL_FLOW_UNIFORMITY;
    let info = Validator::new(checks, Capabilities::all()).validate(&builder.naga_module).map_err(|error| {
        let causes = std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| cause.source());
        let error_span = error.spans().last().map_or(Span::NONE, |(span, _)| (*span).into());
        create_internal_error(target, error_span, causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    })?;
    builder.naga_module.entry_points[0].workgroup_size = workgroup_size;
    Ok((builder.naga_module, info))
}

impl ModuleBuilder<'_> {
    fn get_name(&self, name: Symbol) -> Option<String> {
        Some(self.module[name].into())
    }

    /// Lowers functions callees first. A call then lowers only generated functions on demand, so recursion is shallow.
    fn lower_called_functions(&mut self) {
        let mut is_defined = vec![false; self.functions.len()];
        self.module.collect_defined_functions().into_iter().for_each(|function| is_defined[function.index()] = true);
        for function in self.module.sort_callees_first().unwrap_or_default() {
            if is_defined[function.index()] && function != self.module.entry {
                self.get_or_lower_function(function);
            }
        }
    }

    fn get_or_lower_function(&mut self, id: FunctionId) -> Handle<ir::Function> {
        self.functions[id.index()].unwrap_or_else(|| {
            let function = self.lower_function(id);
            *self.functions[id.index()].insert(self.naga_module.functions.append(function, self.module[id].span.into()))
        })
    }

    fn lower_entry_point(&mut self) {
        let (mut function, interface) = (self.lower_function(self.module.entry), &self.module.interface);
        self.add_subgroup_inputs(&mut function);
        let (stage, workgroup_size) = match interface.stage {
            Stage::Compute => (ir::ShaderStage::Compute, interface.workgroup_size),
            Stage::Vertex => (ir::ShaderStage::Vertex, [0; 3]),
            Stage::Fragment => (ir::ShaderStage::Fragment, [0; 3]),
        };
        self.naga_module.entry_points.push(ir::EntryPoint {
            name: "main".into(),
            stage,
            early_depth_test: interface.early_depth_test.map(|_| ir::EarlyDepthTest::Force),
            workgroup_size,
            workgroup_size_overrides: None,
            function,
            mesh_info: None,
            task_payload: None,
            incoming_ray_payload: None,
        });
    }
}

impl From<Span> for naga::Span {
    fn from(span: Span) -> Self {
        Self::new(span.start, span.end)
    }
}

impl From<naga::Span> for Span {
    fn from(span: naga::Span) -> Self {
        span.to_range().map_or(Self::NONE, |range| Self { start: range.start as u32, end: range.end as u32 })
    }
}
