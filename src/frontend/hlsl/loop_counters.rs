//! Before HLSL 2021, the counter of a `for` loop stays in scope after the loop.
//!
//! ```text
//! for (int i = 0; i < 4; i++) { … }        int i; for (i = 0; i < 4; i++) { … }
//! return i;                                return i;
//! ```

use rustc_hash::FxHashMap;

use crate::frontend::diagnostics::ParseResult;
use crate::frontend::parse::Parser;
use crate::ir::*;

/// The loop counters of one function.
#[derive(Default)]
pub struct LoopCounters {
    latest_by_name: FxHashMap<Symbol, VarId>,
    /// The counters that are used after their loop.
    escaped: Vec<VarId>,
}

impl LoopCounters {
    pub fn record(&mut self, module: &Module, initializer: &Block) {
        for stmt in &initializer.stmts {
            if let StmtKind::Declare(var, _) = stmt.kind {
                self.latest_by_name.insert(module[var].name, var);
            }
        }
    }

    /// Returns the counter `name` of an earlier loop, and records that it escapes.
    pub fn resolve_escaped(&mut self, name: Symbol) -> Option<VarId> {
        let var = *self.latest_by_name.get(&name)?;
        if !self.escaped.contains(&var) {
            self.escaped.push(var);
        }
        Some(var)
    }
}

/// Parses a function's body, and moves the declarations of the counters that escape their loops to its start.
pub fn parse_block_with_loop_counters(parser: &mut Parser) -> ParseResult<Block> {
    let outer = std::mem::take(&mut parser.language.loop_counters);
    let body = parser.parse_block(BlockKind::Plain);
    let LoopCounters { escaped, .. } = std::mem::replace(&mut parser.language.loop_counters, outer);
    let mut body = body?;
    for &var in &escaped {
        parser.check.builder().hoist_variable(var);
    }
    if !escaped.is_empty() {
        body.rewrite(&mut |block| replace_declarations(&mut parser.check.module, &escaped, block));
    }
    Ok(body)
}

/// Replaces each declaration of one of `vars` in `block` with an assignment.
fn replace_declarations(module: &mut Module, vars: &[VarId], block: &mut Block) {
    for stmt in &mut block.stmts {
        if let StmtKind::Declare(var, value) = stmt.kind
            && vars.contains(&var)
        {
            let target = module.build_var_ref(var, stmt.span);
            let value = value.unwrap_or_else(|| module.build_zero(module[var].ty, stmt.span));
            *stmt = module.build_assignment(target, value, stmt.span);
        }
    }
}
