//! Moves a function's largest variables to the private address space, if they exceed the 8,192 bytes that WGSL
//! guarantees for one function and the private variables have room. A shader cannot recurse, so one instance suffices.
//!
//! ```text
//! void f() { vec4 a[400], b[400]; … }        var<private> a: array<vec4f, 400>;
//!                                            fn f() { a = array<vec4f, 400>(); var b: array<vec4f, 400>; … }
//! ```

use std::cmp::Reverse;

use super::safari_limits::{VariableUsage, sum_bytes};
use crate::ir::*;
use crate::source::Span;
use crate::transform::{MAX_VARIABLE_BYTES, drop_out_of_scope_sizes, may_exceed_variable_bytes};

pub fn spill_large_locals(module: &mut Module) {
    if !may_exceed_variable_bytes(module, Storage::Local) {
        return;
    }
    let VariableUsage { functions, globals } = VariableUsage::measure(module);
    let mut free_bytes = MAX_VARIABLE_BYTES.saturating_sub(sum_bytes(&globals));
    let mut has_spilled = false;
    for (function, mut locals) in functions {
        let mut excess_bytes = sum_bytes(&locals).saturating_sub(MAX_VARIABLE_BYTES);
        let (mut spilled, mut spilled_bytes) = (Vec::new(), 0);
        locals.sort_by_key(|&(_, bytes)| Reverse(bytes));
        for (var, bytes) in locals {
            if excess_bytes > 0 && bytes <= free_bytes - spilled_bytes {
                (excess_bytes, spilled_bytes) = (excess_bytes.saturating_sub(bytes), spilled_bytes + bytes);
                spilled.push(var);
            }
        }
        if excess_bytes == 0 && !spilled.is_empty() {
            move_to_globals(module, function, &spilled);
            (free_bytes, has_spilled) = (free_bytes - spilled_bytes, true);
        }
    }
    if has_spilled {
        drop_out_of_scope_sizes(module);
        module.analyze_effects().expect("the frontend rejects recursion");
    }
}

/// Declares `vars` before `function`, and replaces each declaration in its body with an assignment.
fn move_to_globals(module: &mut Module, function: FunctionId, vars: &[VarId]) {
    for &var in vars {
        module[var].storage = Storage::Global;
        module.add_note(
            module[var].span,
            "WGSL guarantees only 8,192 bytes of variables in a function, so this one is global.",
        );
    }
    let index = module.items.iter().position(|&item| item == Item::Function(function)).unwrap_or(module.items.len());
    module.items.splice(index..index, vars.iter().map(|&var| Item::Var(var)));

    let mut body = std::mem::take(&mut module[function].body);
    body.rewrite(&mut |block| {
        for stmt in &mut block.stmts {
            if let StmtKind::Declare(var, value) = stmt.kind
                && module[var].storage == Storage::Global
            {
                let value = value.unwrap_or_else(|| module.build_zero(module[var].ty, stmt.span));
                let target = module.build_var_ref(var, stmt.span);
                *stmt = module.build_assignment(target, value, stmt.span);
                // The comments before the declaration stay in the function.
                module[var].span = Span::NONE;
            }
        }
    });
    module[function].body = body;
}
