//! Checks that an entry point uses only the features of its stage.

use crate::ir::*;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span, Stage};

/// Returns an error if any function reachable from the entry point uses a feature that `stage` does not have.
pub fn check_stage(module: &Module, stage: Stage) -> Result<(), SourceDiagnostic> {
    for function in module.collect_reachable_functions() {
        if let Some(error) = find_violation(module, &module[function].body, stage) {
            return Err(if error.span.is_none() { move_to_call_site(module, function, error) } else { error });
        }
    }
    Ok(())
}

fn find_violation(module: &Module, body: &Block, stage: Stage) -> Option<SourceDiagnostic> {
    let mut error = None;
    let mut require_stage = |required: Stage, span: Span, feature: &str| {
        if stage != required && error.is_none() {
            let message =
                format!("{feature} allowed only in a {} shader, not in a {} shader.", required.name(), stage.name());
            error = Some(SourceDiagnostic::error(DiagnosticCode::WrongStage, span, message));
        }
    };
    body.visit(&mut |stmt| {
        if matches!(stmt.kind, StmtKind::Discard) {
            require_stage(Stage::Fragment, stmt.span, "`discard` is");
        }
    });
    let mut read_only_store = None;
    module.visit_block(body, &mut |expr| {
        let Expr { kind, span, .. } = module[expr];
        match kind {
            ExprKind::Builtin(builtin, _) if builtin.is_derivative() => {
                require_stage(Stage::Fragment, span, "Derivatives are")
            }
            ExprKind::Builtin(Builtin::Barrier, _) => require_stage(Stage::Compute, span, "Barriers are"),
            ExprKind::Var(var) if module[var].storage == Storage::Shared => {
                require_stage(Stage::Compute, span, "Shared variables are")
            }
            _ => {}
        }
        module.for_each_store_target(expr, |target| {
            let is_read_only = |&var: &VarId| module[var].storage == Storage::Resource(ResourceSpace::Read);
            read_only_store =
                read_only_store.or(module.find_root_variable(target).filter(is_read_only).zip(Some(span)));
        });
    });
    error.or(read_only_store.map(|(var, span)| {
        let message = format!("This writes to the read-only buffer `{}`.", &module[module[var].name]);
        SourceDiagnostic::error(DiagnosticCode::NotAssignable, span, message)
    }))
}

/// Locates `error` at the source's call that leads to `function`, a built-in such as `clip` that has no spans.
fn move_to_call_site(module: &Module, function: FunctionId, error: SourceDiagnostic) -> SourceDiagnostic {
    let find_call = |caller: FunctionId| {
        let mut call_span = None;
        module.visit_block(&module[caller].body, &mut |expr| {
            if matches!(module[expr].kind, ExprKind::Call(callee, _) if callee == function) {
                call_span.get_or_insert(module[expr].span);
            }
        });
        call_span.map(|span| (caller, span))
    };
    match module.collect_reachable_functions().into_iter().find_map(find_call) {
        Some((caller, Span::NONE)) => move_to_call_site(module, caller, error),
        Some((_, span)) => {
            let message = format!("{} It is used by `{}`.", error.message, &module[module[function].name]);
            SourceDiagnostic { span, message, ..error }
        }
        None => error,
    }
}
