//! Expands `==` and `!=` on matrices, arrays and structs into member-wise comparisons.
//!
//! ```text
//! a == b        equal_Ball(a, b)        with: return all(a.at == b.at) && a.r == b.r;
//! ```

use super::polyfills::call_polyfill;
use crate::ir::*;
use crate::source::Span;

pub fn expand_equality(module: &mut Module) {
    let is_aggregate_comparison = |module: &Module, expr: &Expr| matches!(expr.kind, ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, left, _) if !module[left].ty.is_scalar_or_vector());
    module.rewrite_where(is_aggregate_comparison, |module, expr| {
        let Expr { kind: ExprKind::Binary(op, left, right), span, .. } = module[expr] else { return };
        module
            .add_note(span, "The target compares only scalars and vectors, so the members are compared individually.");
        if module[expr].is_constant() {
            return module.fold_constant_expr(expr);
        }
        let is_equal = build_equality(module, left, right);
        let result = if op == BinaryOp::Eq { is_equal } else { module.build_negation(is_equal) };
        module.replace_expr(expr, result);
    });
}

fn build_equality(module: &mut Module, left: ExprId, right: ExprId) -> ExprId {
    let ty = module[left].ty;
    if ty.is_vector() {
        let componentwise = module.build_binary(BinaryOp::Eq, left, right, ty.with_scalar(Scalar::Bool));
        return module.build_builtin_call(Builtin::All, &[componentwise], Type::BOOL, Span::NONE);
    }
    let expr = module.build_binary(BinaryOp::Eq, left, right, Type::BOOL);
    if !ty.is_scalar() {
        // A length in the name would be wrong once the size's constant is edited.
        let name = match module.list_size_constants(ty).is_empty() {
            true => format!("equal_{}", module.mangle_type_name(ty)),
            false => format!("equal_{}_array", module.mangle_type_name(module.get_base_type(ty))),
        };
        call_polyfill(module, expr, &name, &[left, right], ["a", "b"].into_iter(), |module, operands| match ty {
            Type::Array(_) => compare_elements(module, operands),
            _ => compare_parts(module, operands),
        });
    }
    expr
}

fn create_return(value: ExprId) -> Stmt {
    Stmt::new(StmtKind::Return(Some(value)), Span::NONE)
}

fn compare_parts(module: &mut Module, operands: &[ExprId]) -> Vec<Stmt> {
    let mut all: Option<ExprId> = None;
    for index in 0..module.get_member_types(module[operands[0]].ty).len() as u32 {
        let [a, b] = [operands[0], operands[1]].map(|operand| {
            let operand = module.duplicate_expr(operand);
            module.build_access(operand, index)
        });
        let is_equal = build_equality(module, a, b);
        all = Some(all.map_or(is_equal, |earlier| module.build_binary(BinaryOp::And, earlier, is_equal, Type::BOOL)));
    }
    all.map(create_return).into_iter().collect()
}

fn compare_elements(module: &mut Module, operands: &[ExprId]) -> Vec<Stmt> {
    let [return_false, return_true] =
        [false, true].map(|value| create_return(module.build_literal(Value::Bool(value), Span::NONE)));
    let element_loop = module.build_element_loop(module[operands[0]].ty, |module, counter| {
        let [a, b] = [operands[0], operands[1]].map(|operand| module.build_element_access(operand, counter));
        let (is_equal, mismatch_block) =
            (build_equality(module, a, b), Block { is_inline: true, ..Block::from_stmts(vec![return_false]) });
        Stmt::new(StmtKind::If(module.build_negation(is_equal), mismatch_block, Block::default()), Span::NONE)
    });
    vec![element_loop, return_true]
}
