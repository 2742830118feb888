//! A structured buffer can only be indexed, so a use of its whole array is expanded element by element.
//!
//! ```text
//! r = values;            for (int i = 0; i < 2; i++) r[i] = values[i];
//! float a[2] = r;        float a[2] = {r[0], r[1]};
//! ```

use rustc_hash::FxHashSet;

use crate::ir::*;
use crate::source::Span;

/// `buffer` has an array type, and each store to it is a whole statement.
pub fn copy_by_element(module: &mut Module, buffer: VarId) {
    let Type::Array(array) = module[buffer].ty else { return };
    let length = module[array].length;
    if length == 0 {
        return;
    }
    module.rewrite_bodies(|module, _, body| {
        body.rewrite(&mut |block| {
            for stmt in std::mem::take(&mut block.stmts) {
                expand_copy(module, stmt, buffer, length, &mut block.stmts);
            }
        });
    });
    for read in find_whole_reads(module, buffer) {
        let Expr { ty, span, .. } = module[read];
        let elements = Vec::from_iter((0..length).map(|index| {
            let array = module.build_var_ref(buffer, span);
            module.build_access(array, index)
        }));
        let constructor = module.build_constructor(ty, &elements, span);
        module.replace_expr(read, constructor);
    }
}

/// Turns an assignment to or from the whole `buffer` into a loop.
fn expand_copy(module: &mut Module, stmt: Stmt, buffer: VarId, length: u32, output: &mut Vec<Stmt>) {
    let StmtKind::Expr(expr) = stmt.kind else { return output.push(stmt) };
    let ExprKind::Assign(None, target, value) = module[expr].kind else { return output.push(stmt) };
    let is_buffer = |operand: ExprId| module[operand].kind == ExprKind::Var(buffer);
    let is_variable = |operand: ExprId| matches!(module[operand].kind, ExprKind::Var(_));
    if !(is_variable(target) && (is_buffer(target) || is_buffer(value))) {
        return output.push(stmt);
    }
    module.add_note(stmt.span, "A structured buffer cannot be copied as a whole, so a loop copies its elements.");
    if !matches!(module[value].kind, ExprKind::Var(_)) {
        output.push(module.move_to_temporary(value, "elements", stmt.span));
    }
    let copy_loop = module.build_counted_loop(length, |module, counter| {
        let [target, value] = [target, value].map(|array| module.build_element_access(array, counter));
        module.build_assignment(target, value, Span::NONE)
    });
    output.push(Stmt { span: stmt.span, ..copy_loop });
}

fn find_whole_reads(module: &Module, buffer: VarId) -> Vec<ExprId> {
    let (mut reads, mut indexed) = (Vec::new(), FxHashSet::default());
    for expr in module.collect_used_exprs() {
        match module[expr].kind {
            ExprKind::Var(var) if var == buffer => reads.push(expr),
            ExprKind::Index(base, _) => _ = indexed.insert(base),
            ExprKind::Builtin(Builtin::ArrayLength, args) => indexed.extend(&module[args]),
            _ => {}
        }
    }
    reads.retain(|read| !indexed.contains(read));
    reads
}
