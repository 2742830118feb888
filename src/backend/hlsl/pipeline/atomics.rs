//! HLSL's atomics return the original value through an out parameter.
//!
//! ```text
//! uint n = atomicAdd(count, 1u);        uint n; InterlockedAdd(count, 1u, n);
//! ```

use crate::backend::emit::CLikeEmitter;
use crate::backend::hlsl::Printer;
use crate::ir::*;
use crate::options::ShaderModel;

/// Hoisting must have made each atomic an expression statement or an initializer.
pub fn lower_atomics_to_interlocked(module: &mut Module) {
    if !module.exprs.iter().any(|expr| matches!(expr.kind, ExprKind::Builtin(builtin, _) if builtin.is_atomic())) {
        return;
    }
    module.rewrite_bodies(|module, _, body| {
        body.rewrite(&mut |block| {
            for stmt in std::mem::take(&mut block.stmts) {
                let (var, call) = match stmt.kind {
                    StmtKind::Declare(var, Some(value)) => (Some(var), Some(value)),
                    StmtKind::Expr(expr) => (None, Some(expr)),
                    _ => (None, None),
                };
                if let Some(call) = call
                    && let ExprKind::Builtin(builtin, args) = module[call].kind
                    && builtin.is_atomic()
                    && (var.is_some() || matches!(builtin, Builtin::AtomicExchange | Builtin::AtomicCompareExchange))
                {
                    let old = var.unwrap_or_else(|| module.add_temporary("old", module[call].ty));
                    let mut args = module.copy_args(args);
                    args.push(module.build_var_ref(old, stmt.span));
                    module[call].kind = ExprKind::Builtin(builtin, module.add_expr_list(&args));
                    block.stmts.extend(
                        [StmtKind::Declare(old, None), StmtKind::Expr(call)].map(|kind| Stmt::new(kind, stmt.span)),
                    );
                } else {
                    block.stmts.push(stmt);
                }
            }
        });
    });
}

impl Printer<'_> {
    pub(in crate::backend::hlsl) fn emit_atomic(&mut self, expr: ExprId, name: &str, args: &[ExprId]) {
        if self.dialect.model() < ShaderModel::Five {
            self.report_unsupported(self.module[expr].span, "an atomic operation");
        }
        let raw = self.as_raw_access(args[0]);
        if let Some((buffer, _)) = raw {
            self.emit_mapped_expression(buffer);
            self.write_str(".");
        }
        self.write_str(name);
        self.out.open_delimiter('(');
        match self.module.decode_texture_operation(expr) {
            Some(operation) => {
                self.emit_texel_access(&operation);
                self.emit_remaining_arguments(operation.extra_args);
            }
            None => {
                self.emit_mapped_expression(raw.map_or(args[0], |(_, address)| address));
                self.emit_remaining_arguments(&args[1..]);
            }
        }
    }
}
