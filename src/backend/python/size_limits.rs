//! Limits on programs that Python could not run, or whose translation would grow quadratically.

use crate::ir::*;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};

/// A call takes two of the 1,000 frames that CPython allows by default.
const MAX_CALL_DEPTH: usize = 400;
/// The sum, over all calls, of the mutable globals that the callee may use. The analyses track each of them.
const MAX_GLOBALS_AT_CALLS: usize = 2_000_000;
/// Expressions in one pass or entry point. CPython needs about 1 KB to compile each.
const MAX_EXPRESSIONS: usize = 1_000_000;

/// Returns the maximum total number of variables in the `Branch`, `Loop` and `Call` lines of `module`.
pub fn get_region_budget(module: &Module) -> usize {
    1_000_000 + 4 * module.exprs.len()
}

pub fn region_budget_error(span: Span) -> SourceDiagnostic {
    let message = "Too many variables are live across the branches, loops and jumps of this function. The Python \
     output lists them at each one. Split the function, or use the plain flavor.";
    SourceDiagnostic::error(DiagnosticCode::TargetLimitExceeded, span, message)
}

pub fn check_size_limits(module: &Module) -> Result<(), SourceDiagnostic> {
    if module.exprs.len() > MAX_EXPRESSIONS {
        let (count, span) = (module.exprs.len(), module.interface.entry_span);
        let message = format!("This shader has {count} operations, and the limit for Python is {MAX_EXPRESSIONS}.");
        return Err(SourceDiagnostic::error(DiagnosticCode::TargetLimitExceeded, span, message));
    }
    let mut depths = vec![0; module.functions.len()];
    for id in module.sort_callees_first().expect("the frontend rejects recursion") {
        let function = &module[id];
        depths[id.index()] =
            1 + function.effects.callees.iter().map(|callee| depths[callee.index()]).max().unwrap_or(0);
        if depths[id.index()] > MAX_CALL_DEPTH {
            let name = &module[function.name];
            let message = format!("Calls from `{name}` nest deeper than Python's limit of {MAX_CALL_DEPTH} levels.");
            return Err(SourceDiagnostic::error(DiagnosticCode::TargetLimitExceeded, function.span, message));
        }
    }
    let mut global_count = 0;
    for expr in &module.exprs {
        if let ExprKind::Call(callee, _) = expr.kind {
            global_count += module[callee].effects.accessed_globals.len();
            if global_count > MAX_GLOBALS_AT_CALLS {
                let message = format!(
                    "Summed over all calls, the called functions use more than {MAX_GLOBALS_AT_CALLS} mutable \
                     globals, which is the limit for Python."
                );
                return Err(SourceDiagnostic::error(DiagnosticCode::TargetLimitExceeded, expr.span, message));
            }
        }
    }
    Ok(())
}
