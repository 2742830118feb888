//! Bounds the memory and time that naga needs for a module.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use crate::backend::capabilities::CountChecker;
use crate::backend::capabilities::features::list_globals;
use crate::ir::*;
use crate::options::Target;
use crate::source::{SourceDiagnostic, Span};

/// Expression nodes and scalars of constants. naga needs up to 1 KB of memory for each.
const MAX_NAGA_NODES: usize = 400_000;
/// naga records the use of every global variable for every function and at every call.
const MAX_NAGA_GLOBAL_USES: usize = 30_000_000;
/// Metal has no mutable globals, so each call passes those that the callee accesses.
const MAX_METAL_GLOBAL_ARGUMENTS: usize = 500_000;
/// naga's GLSL backend emits every scalar of a zero value, at a cost of 1/16 of a node each.
const ZEROS_PER_NODE: usize = 16;
/// Constants with up to this many scalars are passed to naga even if no function reads them.
const UNUSED_CONSTANT_SCALARS: usize = 1024;

/// Returns `module` without the large top-level constants that only other constants read. naga would expand each
/// into all of its scalars, and the npm package would copy them into the WebAssembly modules of naga's writers.
pub fn drop_unused_large_constants(module: &Module) -> Cow<'_, Module> {
    let is_large = |&var: &VarId| {
        module[var].init.is_some() && module[var].value.as_ref().is_some_and(|it| it.len() > UNUSED_CONSTANT_SCALARS)
    };
    let mut unused: FxHashSet<_> = (0..module.vars.len() as u32).map(VarId).filter(is_large).collect();
    for &item in &module.items {
        if !unused.is_empty() && !matches!(item, Item::Var(var) if module[var].storage == Storage::Const) {
            module.visit_item(item, &mut |expr| {
                if let ExprKind::Var(var) = module[expr].kind {
                    unused.remove(&var);
                }
            });
        }
    }
    if unused.is_empty() {
        return Cow::Borrowed(module);
    }
    let mut reduced = module.clone();
    reduced.items.retain(|item| !matches!(item, Item::Var(var) if unused.contains(var)));
    unused.into_iter().for_each(|var| reduced[var].value = None);
    Cow::Owned(reduced)
}

pub(super) fn check_cost(module: &Module, target: Target) -> Result<(), SourceDiagnostic> {
    CostChecker { module, target }.check()
}

struct CostChecker<'m> {
    module: &'m Module,
    target: Target,
}

impl CostChecker<'_> {
    fn check_count(&self, count: usize, limit: usize, quantity: &str, span: Span) -> Result<(), SourceDiagnostic> {
        CountChecker { target_name: self.target.name(), limit }.check(count, quantity, span)
    }

    fn check(&self) -> Result<(), SourceDiagnostic> {
        const NODES: &str = "operations and constant scalars up to here";
        let module = self.module;
        let (mut node_count, mut global_count) = (0, 0);
        for var in list_globals(module) {
            node_count += self.count_initial_nodes(var, module[var].init);
            global_count += usize::from(module[var].storage != Storage::Const);
            self.check_count(node_count, MAX_NAGA_NODES, NODES, module[var].span)?;
        }
        let (mut use_count, mut argument_count) = (0usize, 0);
        for function in module.collect_defined_functions() {
            let mut result = Ok(());
            use_count += global_count;
            module[function].body.visit(&mut |stmt| {
                if result.is_err() {
                    return;
                }
                node_count += match stmt.kind {
                    StmtKind::Declare(var, value) if value.is_none() || module[var].storage == Storage::Const => {
                        self.count_initial_nodes(var, value)
                    }
                    _ => 1 + stmt.exprs().map(|expr| self.count_nodes(expr)).sum::<usize>(),
                };
                for root in stmt.exprs().filter(|&expr| module[expr].has_any_trait(Traits::CALLS)) {
                    module.visit_expr(root, &mut |expr| {
                        if let ExprKind::Call(callee, _) = module[expr].kind {
                            use_count = use_count.saturating_add(global_count);
                            argument_count += module[callee].effects.accessed_globals.len()
                                * usize::from(self.target == Target::Metal);
                        }
                    });
                }
                let check = |count, limit, what| self.check_count(count, limit, what, stmt.span);
                result = check(node_count, MAX_NAGA_NODES, NODES)
                    .and(check(
                        use_count,
                        MAX_NAGA_GLOBAL_USES,
                        "global variables times the functions and calls up to here",
                    ))
                    .and(check(
                        argument_count,
                        MAX_METAL_GLOBAL_ARGUMENTS,
                        "global variables passed in the calls up to here",
                    ));
            });
            result?;
        }
        Ok(())
    }

    fn count_zero_nodes(&self, ty: Type) -> usize {
        1 + if self.target == Target::Glsl { self.module.scalar_count(ty) / ZEROS_PER_NODE } else { 0 }
    }

    /// Counts the nodes of the constant initializer `value` of `var`, or of its zero value if `value` is `None`.
    fn count_initial_nodes(&self, var: VarId, value: Option<ExprId>) -> usize {
        match (value, &self.module[var]) {
            (_, Var { storage: Storage::Resource(_) | Storage::Shared, .. }) => 1,
            (Some(_), var) => self.module.scalar_count(var.ty),
            (None, var) => self.count_zero_nodes(var.ty),
        }
    }

    fn count_nodes(&self, expr: ExprId) -> usize {
        let Expr { kind, ty, .. } = self.module[expr];
        match kind {
            ExprKind::Construct(args) if self.module[args].is_empty() => self.count_zero_nodes(ty),
            _ if self.module[expr].is_constant() && self.module.is_lvalue(expr) => 1,
            _ if self.module[expr].is_constant() => self.module.scalar_count(ty),
            _ => {
                let mut count = 1;
                self.module.for_each_operand(kind, |operand| count += self.count_nodes(operand));
                count
            }
        }
    }
}
