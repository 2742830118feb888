//! The capabilities of each shader model and engine. The printer reports the intrinsics and types that a model lacks.

use rustc_hash::FxHashSet;

use super::uniformity::{find_divergent_barrier, find_racing_store};
use super::{Dialect, Host};
use crate::backend::capabilities::features::*;
use crate::backend::capabilities::{Capabilities, Limit};
use crate::ir::*;
use crate::options::ShaderModel;
use crate::source::limits::PORTS;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span, Stage};

impl Dialect<'_> {
    pub fn get_capabilities(self) -> &'static Capabilities {
        match (self.host.filter(|_| !crate::LITE), self.model()) {
            (Some(Host::Unity), _) => &UNITY,
            (Some(Host::Unreal), _) => &UNREAL,
            (Some(Host::Reshade), _) => &RESHADE,
            (None, ShaderModel::Three) => &MODEL_3,
            (None, ShaderModel::Four) => &MODEL_4,
            (None, ShaderModel::Five) => &MODEL_5,
            (None, ShaderModel::Six) => &MODEL_6,
        }
    }
}

const MODEL_3: Capabilities = Capabilities {
    name: "HLSL for shader model 3.0",
    missing_features: &[
        MISSING_FROM_DIRECT3D,
        &[COMPUTE_SHADERS, EARLY_DEPTH_TEST, STORAGE_BUFFERS, SUBGROUP_OPERATIONS],
    ],
    limits: &[DIRECT3D_LIMITS, FXC_LIMITS],
};

const MODEL_4: Capabilities = Capabilities {
    name: "HLSL for shader model 4.0",
    missing_features: &[
        MISSING_FROM_DIRECT3D,
        &[EARLY_DEPTH_TEST, GENERAL_BUFFER_STORES, SHARED_MEMORY],
        REJECTED_BY_FXC,
    ],
    limits: &[&[Limit::WorkgroupSize([768, 768, 1]), Limit::WorkgroupInvocations(768)], DIRECT3D_LIMITS, FXC_LIMITS],
};

const MODEL_5: Capabilities = Capabilities {
    name: "HLSL for shader model 5.0",
    missing_features: &[MISSING_FROM_DIRECT3D],
    limits: &[DIRECT3D_LIMITS, FXC_LIMITS],
};

const MODEL_6: Capabilities = Capabilities {
    name: "HLSL for shader model 6.0",
    missing_features: &[MISSING_FROM_DIRECT3D],
    limits: &[DIRECT3D_LIMITS],
};

const UNITY: Capabilities = Capabilities { name: "The Unity export", missing_features: &[], limits: &[FXC_LIMITS] };
const UNREAL: Capabilities =
    Capabilities { name: "An Unreal custom node", missing_features: &[], limits: &[FXC_LIMITS] };
const RESHADE: Capabilities =
    Capabilities { name: "ReShade FX", missing_features: &[&[NESTED_STRUCTS]], limits: &[FXC_LIMITS] };

const MISSING_FROM_DIRECT3D: &[Feature] =
    &[INTEGER_TEXTURE_SAMPLES, DUAL_SOURCE_MULTIPLE_TARGETS, DUAL_SOURCE_MIXED_TYPES];

/// FXC has no wave intrinsics, and checks how the threads of a compute shader interact.
/// Under shader model 5, these make the output require DXC.
pub const REJECTED_BY_FXC: &[Feature] =
    &[SUBGROUP_OPERATIONS, DIVERGENT_BARRIERS, RACING_STORES, UNASSIGNED_SHARED_MEMORY];

const DIRECT3D_LIMITS: &[Limit] = &[
    Limit::InterfaceVariables(PORTS),
    Limit::InterfaceRegisters(32),
    Limit::ColorTargets(8),
    Limit::SharedBytes(32_768),
    Limit::WorkgroupSize([1024, 1024, 64]),
    Limit::WorkgroupInvocations(1024),
];

const FXC_LIMITS: &[Limit] = &[Limit::Custom(check_temporary_registers)];

/// The limit in FXC, where each element of a dynamically indexed array occupies one register.
const MAX_TEMPORARY_REGISTERS: u32 = 4096;

const NESTED_STRUCTS: Feature = Feature {
    description: "a struct inside a struct",
    find_use: |module| {
        let structs =
            module.items.iter().filter_map(|item| if let Item::Struct(id) = item { Some(&module[*id]) } else { None });
        structs.flat_map(|it| &it.fields).find(|field| module.struct_depth(field.ty) > 0).map(|field| field.span)
    },
};

const GENERAL_BUFFER_STORES: Feature = Feature {
    description: "a writable buffer, except for one in a compute shader",
    find_use: |module| {
        let is_writable = |&var: &VarId| module[var].storage == Storage::Resource(ResourceSpace::ReadWrite);
        let allowed_count = usize::from(module.interface.has_stage(Stage::Compute));
        list_globals(module).filter(is_writable).nth(allowed_count).map(|var| module[var].span)
    },
};

const DIVERGENT_BARRIERS: Feature = Feature {
    description: "a barrier that only some threads may reach",
    find_use: |module| {
        module.interface.has_stage(Stage::Compute).then_some(())?;
        find_divergent_barrier(module)
    },
};

const UNASSIGNED_SHARED_MEMORY: Feature =
    Feature { description: "shared memory that is used but never assigned", find_use: find_unassigned_shared_use };

const RACING_STORES: Feature = Feature {
    description: "a store of different values to one address by all threads",
    find_use: |module| {
        (module.interface.has_stage(Stage::Compute) && module.interface.workgroup_size != [1; 3]).then_some(())?;
        find_racing_store(module)
    },
};

/// Checks dynamically indexed arrays against the register limit of the shader models that FXC compiles.
fn check_temporary_registers(module: &Module) -> Result<(), SourceDiagnostic> {
    if module.vars.iter().all(|var| module.scalar_count(var.ty) <= MAX_TEMPORARY_REGISTERS as usize) {
        return Ok(());
    }
    let (mutated, mut result) = (module.find_mutated_vars(), Ok(()));
    for function in module.collect_reachable_functions() {
        module.visit_block(&module[function].body, &mut |expr| {
            if let ExprKind::Index(base, index) = module[expr].kind
                && !module[index].is_constant()
                && let Some(ArrayType { length, .. }) = module.get_indexable_shape(module[base].ty)
                && length > MAX_TEMPORARY_REGISTERS
                && let Some(var) = module.find_root_variable(base).filter(|var| mutated[var.index()] && result.is_ok())
                && matches!(module[var].storage, Storage::Local | Storage::Global)
            {
                let message = format!(
                    "`{}` has an array of {length} elements, and FXC has {MAX_TEMPORARY_REGISTERS} temporary registers. Choose shader model 6.0.",
                    &module[module[var].name]
                );
                result = Err(SourceDiagnostic::error(DiagnosticCode::TargetLimitExceeded, module[var].span, message));
            }
        });
    }
    result
}

fn find_unassigned_shared_use(module: &Module) -> Option<Span> {
    module.vars.iter().find(|var| var.storage == Storage::Shared)?;
    let exprs = module.collect_used_exprs();
    let assigned = FxHashSet::from_iter(exprs.iter().filter_map(|&expr| match module[expr].kind {
        ExprKind::Assign(None, target, _) => module.find_root_variable(target),
        _ => None,
    }));
    exprs.into_iter().find_map(|expr| match module[expr].kind {
        ExprKind::Var(var) if module[var].storage == Storage::Shared && !assigned.contains(&var) => {
            Some(module[expr].span)
        }
        _ => None,
    })
}
