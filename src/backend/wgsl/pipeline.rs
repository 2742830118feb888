//! Lowers the texture and atomic operations whose WGSL form differs from the IR's.

use crate::ir::*;
use crate::source::Span;
use crate::transform;

/// Widens depth texture reads to `vec4`. In WGSL they return a scalar and accept only integer mip levels.
pub fn widen_depth_texture_reads(module: &mut Module) {
    for expr in module.collect_used_exprs() {
        let Some(TextureOperation {
            builtin: builtin @ (Builtin::Sample | Builtin::SampleLod | Builtin::Fetch | Builtin::Load),
            ty,
            extra_args: rest,
            ..
        }) = module.decode_texture_operation(expr)
        else {
            continue;
        };
        if ty.has_any_flag(TextureFlags::DEPTH) {
            let (span, level) = (module[expr].span, rest.first().copied().filter(|_| builtin == Builtin::SampleLod));
            level.into_iter().for_each(|level| {
                module.wrap_expr(level, |module, level| transform::convert_scalar_type(module, level, Scalar::Int))
            });
            module[expr].ty = Type::FLOAT;
            module.wrap_expr(expr, |module, depth| {
                let [green, blue, alpha] = [0.0, 0.0, 1.0].map(|value| module.build_literal(Value::Float(value), span));
                module.build_constructor(Type::VEC4, &[depth, green, blue, alpha], span)
            });
        }
    }
}

/// ```text
/// uint old = atomicCompSwap(a, c, v);      uint old; loop { Attempt attempt = …Weak(a, c, v); old = attempt.old_value;
///                                              if (attempt.exchanged || attempt.old_value != c) break; }
/// ```
pub fn lower_compare_exchanges(module: &mut Module) {
    let is_exchange = |expr: &Expr| matches!(expr.kind, ExprKind::Builtin(Builtin::AtomicCompareExchange, _));
    if !module.exprs.iter().any(is_exchange) {
        return;
    }
    module.rewrite_bodies(|module, _, body| {
        body.rewrite(&mut |block| {
            for stmt in std::mem::take(&mut block.stmts) {
                match stmt.kind {
                    StmtKind::Declare(var, Some(value)) if is_exchange(&module[value]) => {
                        build_retry_loop(module, value, Some(var), stmt.span, &mut block.stmts)
                    }
                    StmtKind::Expr(value) if is_exchange(&module[value]) => {
                        build_retry_loop(module, value, None, stmt.span, &mut block.stmts)
                    }
                    _ => block.stmts.push(stmt),
                }
            }
        });
    });
}

fn build_retry_loop(module: &mut Module, exchange: ExprId, result_var: Option<VarId>, span: Span, out: &mut Vec<Stmt>) {
    module.add_note(span, "WGSL's compare-exchange can fail spuriously, so it is retried in a loop.");
    let (ty, args) = (module[exchange].ty, module.collect_operands(exchange));
    for (arg, name) in module
        .collect_indices(args[0])
        .into_iter()
        .map(|index| (index, "index"))
        .chain([(args[1], "expected"), (args[2], "value")])
    {
        if !module[arg].is_constant() {
            out.push(module.move_to_temporary(arg, name, span));
        }
    }
    // WGSL's predeclared result struct, whose type name is never emitted.
    let fields = [("old_value", ty), ("exchanged", Type::BOOL)].map(|(name, ty)| Field {
        name: module.intern_symbol(name),
        ty,
        span: Span::NONE,
    });
    module[exchange].ty = Type::Struct(module.add_struct("Attempt", fields.into(), Span::NONE));
    let mut stmts = vec![module.move_to_temporary(exchange, "attempt", span)];
    let [old_value, actual, exchanged] = [0, 0, 1].map(|field| {
        let attempt = module.duplicate_expr(exchange);
        module.build_access(attempt, field)
    });
    if let Some(result_var) = result_var {
        out.push(Stmt::new(StmtKind::Declare(result_var, None), span));
        let target = module.build_var_ref(result_var, span);
        stmts.push(module.build_assignment(target, old_value, span));
    }
    let expected = module.duplicate_expr(args[1]);
    let differs = module.build_binary(BinaryOp::Ne, actual, expected, Type::BOOL);
    let is_done = module.build_binary(BinaryOp::Or, exchanged, differs, Type::BOOL);
    let should_retry = module.build_negation(is_done);
    stmts.push(module.build_break_unless(should_retry));
    out.push(Stmt::new(StmtKind::Loop(Box::new(Loop { body: Block::from_stmts(stmts), ..Loop::default() })), span));
}
