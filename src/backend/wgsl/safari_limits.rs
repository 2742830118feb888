//! The limits that the WGSL specification guarantees and Safari enforces, but which Chromium and Firefox let a shader
//! exceed. Exceeding one is an error for WGSL, or a warning with `Options::relaxed_limits`.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::backend::capabilities::collect_locals;
use crate::ir::*;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};
use crate::transform::{MAX_VARIABLE_BYTES, may_exceed_variable_bytes};

const MAX_STRUCT_MEMBERS: usize = 1023;
/// The maximum nesting depth of a type, counting the outermost type and its template arguments.
const MAX_TYPE_DEPTH: usize = 15;

/// Reports the first limit that `module`, lowered for WGSL, exceeds: as an error, or as a warning if `is_relaxed`.
pub fn check_safari_limits(module: &Module, is_relaxed: bool) -> Result<Option<SourceDiagnostic>, SourceDiagnostic> {
    let Some((span, excess)) = find_large_type(module).or_else(|| find_large_variables(module)) else {
        return Ok(None);
    };
    let message = format!("{excess}, which is all that WGSL guarantees and Safari accepts.");
    if is_relaxed {
        return Ok(Some(SourceDiagnostic::warning(DiagnosticCode::NonPortable, span, message)));
    }
    let hint = "To translate for Chromium and Firefox only, set `relaxedLimits` or `--relaxed-limits`.";
    Err(SourceDiagnostic::error(DiagnosticCode::TargetLimitExceeded, span, format!("{message} {hint}")))
}

fn find_large_type(module: &Module) -> Option<(Span, String)> {
    let wide_struct = module.items.iter().find_map(|&item| match item {
        Item::Struct(id) if module[id].fields.len() > MAX_STRUCT_MEMBERS => Some(module[id].span),
        _ => None,
    });
    let deep_variable = || module.vars.iter().find(|var| module.struct_depth(var.ty) as usize >= MAX_TYPE_DEPTH);
    (wide_struct.map(|span| (span, format!("This struct has more than {MAX_STRUCT_MEMBERS} members"))))
        .or_else(|| Some((deep_variable()?.span, format!("This type has more than {MAX_TYPE_DEPTH} levels"))))
}

fn find_large_variables(module: &Module) -> Option<(Span, String)> {
    if ![Storage::Local, Storage::Global].into_iter().any(|storage| may_exceed_variable_bytes(module, storage)) {
        return None;
    }
    let find_largest_if_exceeded = |vars: &[SizedVar]| {
        let largest = vars.iter().filter(|(var, _)| !module[*var].span.is_none()).max_by_key(|(_, bytes)| bytes);
        (sum_bytes(vars) > MAX_VARIABLE_BYTES).then(|| largest.map_or(Span::NONE, |&(var, _)| module[var].span))
    };
    let VariableUsage { functions, globals } = VariableUsage::measure(module);
    let in_function = functions.iter().find_map(|(function, locals)| {
        Some((find_largest_if_exceeded(locals)?, format!("The variables of `{}`", &module[module[*function].name])))
    });
    let (span, subject) =
        in_function.or_else(|| Some((find_largest_if_exceeded(&globals)?, "The global variables".into())))?;
    Some((span, format!("{subject} take more than {MAX_VARIABLE_BYTES} bytes")))
}

/// A variable and its size in bytes.
pub type SizedVar = (VarId, usize);

pub fn sum_bytes(vars: &[SizedVar]) -> usize {
    vars.iter().map(|&(_, bytes)| bytes).fold(0, usize::saturating_add)
}

/// The variables that WGSL declares with `var`, in the code that the entry point reaches.
pub struct VariableUsage {
    pub functions: Vec<(FunctionId, Vec<SizedVar>)>,
    pub globals: Vec<SizedVar>,
}

impl VariableUsage {
    pub fn measure(module: &Module) -> Self {
        let (mutated, mut sizes) = (module.find_mutated_vars(), FxHashMap::default());
        let mut measure_var = |var: VarId| match (module[var].ty, 4 * module.scalar_count(module[var].ty)) {
            (_, unpadded) if unpadded > MAX_VARIABLE_BYTES => (var, unpadded),
            (ty, _) => {
                let compute_size = || LayoutRules::Std430.compute_default_layout(module, ty).size as usize;
                (var, *sizes.entry(ty).or_insert_with(compute_size))
            }
        };
        let (mut usage, mut seen) = (Self { functions: Vec::new(), globals: Vec::new() }, FxHashSet::default());
        for function in module.collect_reachable_functions() {
            let body = &module[function].body;
            let locals =
                collect_locals(body).into_iter().filter(|&(var, has_value)| !has_value || mutated[var.index()]);
            usage.functions.push((function, locals.map(|(var, _)| measure_var(var)).collect()));
            module.visit_block(body, &mut |expr| {
                if let ExprKind::Var(var) = module[expr].kind
                    && module[var].storage == Storage::Global
                    && seen.insert(var)
                {
                    usage.globals.push(measure_var(var));
                }
            });
        }
        usage
    }
}
