//! Unrolls loops, as an aid to studying the translation.
//!
//! ```text
//! for (int i = 0; i < 2; i++) a(i);        a(0); a(1);
//! while (c) a();                           if (!c) has_left = true; else a();  if (!has_left) while (c) a();
//! ```

use super::jumps::{Jump, JumpEliminator, remove_continues};
use crate::ir::analysis::counted_loops::CountedLoop;
use crate::ir::*;
use crate::options::PythonOptions;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};

/// The maximum number of statements and expressions that unrolling may add.
const MOST_NODES: i64 = 200_000;

pub fn unroll_loops(module: &mut Module, options: &PythonOptions) -> Result<(), SourceDiagnostic> {
    let (mut node_budget, mut error_span) = (MOST_NODES, None);
    module.rewrite_bodies(|module, _, body| {
        body.rewrite(&mut |block| {
            for stmt in &mut block.stmts {
                let StmtKind::Loop(loop_stmt) = &stmt.kind else { continue };
                let counted =
                    CountedLoop::from_loop(module, loop_stmt).and_then(|it| Some((it, it.evaluate_range(module)?)));
                let counted = counted.filter(|_| options.unroll);
                let iteration_count =
                    counted.map_or(options.unroll_bound.into(), |(_, (_, iteration_count))| iteration_count);
                stmt.visit(&mut |_| node_budget -= iteration_count);
                module.visit_stmt(stmt, &mut |_| node_budget -= iteration_count);
                if node_budget < 0 {
                    error_span.get_or_insert(stmt.span);
                } else if let StmtKind::Loop(loop_stmt) = &mut stmt.kind
                    && (iteration_count > 0 || counted.is_some())
                {
                    let counter = counted.map(|(counted, (start, _))| (counted, start));
                    let stmts = unroll_loop(module, std::mem::take(loop_stmt), counter, iteration_count);
                    error_span = error_span.or(stmts.is_none().then_some(stmt.span));
                    stmt.kind = StmtKind::Block(Block::from_stmts(stmts.unwrap_or_default()));
                }
            }
        });
    });
    module.refresh_traits();
    let message = format!("Unrolling this loop would exceed the limit of {MOST_NODES} nodes, or the nesting limit.");
    error_span.map_or(Ok(()), |span| Err(SourceDiagnostic::error(DiagnosticCode::LimitExceeded, span, message)))
}

fn unroll_loop(
    module: &mut Module,
    mut loop_stmt: Box<Loop>,
    counter: Option<(CountedLoop, i64)>,
    iteration_count: i64,
) -> Option<Vec<Stmt>> {
    remove_continues(module, &mut loop_stmt.body).then_some(())?;
    let mut out = std::mem::take(&mut loop_stmt.init.stmts);
    let mut iteration_body = Block::from_stmts(loop_stmt.body.stmts.clone());
    if counter.is_none() {
        if let Some(condition) = loop_stmt.condition {
            let condition = module.duplicate_expr(condition);
            iteration_body.stmts.insert(0, module.build_break_unless(condition));
        }
        iteration_body.stmts.extend(loop_stmt.update.stmts.iter().cloned());
    }
    let (mut remover, has_break, first) =
        (JumpEliminator::new(Jump::Break, "has_left"), iteration_body.contains_break(), out.len());
    for iteration in 0..iteration_count {
        let copy = module.duplicate_stmts(&iteration_body.stmts);
        let copy = Block::from_stmts(remover.eliminate_jumps(module, copy, false));
        if let Some((CountedLoop { counter, stride, .. }, start)) = counter {
            let mut reads = Vec::new();
            module.visit_block(&copy, &mut |expr| {
                reads.extend((module[expr].kind == ExprKind::Var(counter)).then_some(expr))
            });
            let value = ExprKind::Literal(Value::Int((start + iteration * stride) as i32), None);
            reads.into_iter().for_each(|read| module.set_expr_kind(read, value));
        }
        out.push(match has_break && iteration > 0 {
            true => remover.guard_statements(module, copy.stmts),
            false => Stmt::new(StmtKind::Block(copy), Span::NONE),
        });
    }
    if counter.is_none() {
        let rest = Stmt::new(StmtKind::Loop(loop_stmt), Span::NONE);
        out.push(remover.guard_statements(module, vec![rest]));
    }
    out.splice(first..first, remover.create_flag_declaration());
    remover.is_within_limit.then_some(out)
}
