//! Each test breaks one invariant of a valid module.

use super::*;
use crate::testing::{compile, create_fragment};

const SOURCE: &str = "
    layout(binding = 0) uniform Block { float gain; };
    float scale(float x, out int count) { float y = x * gain; count = 1; return y; }
    void main() { int n; for (int i = 0; i < 2; i++) { color.x = scale(sin(1.0), n); } }";

/// Returns the validator's message after `corrupt` has changed the module.
fn validate_after(corrupt: impl FnOnce(&mut Module)) -> String {
    let mut module = compile(&create_fragment(SOURCE));
    corrupt(&mut module);
    module.validate().unwrap_err().message
}

fn find_expr(module: &Module, dump: &str) -> ExprId {
    module.collect_used_exprs().into_iter().find(|&expr| module.dump_expr(expr) == dump).unwrap()
}

fn validate_after_edit(dump: &str, edit: impl FnOnce(&mut Module, ExprId)) -> String {
    validate_after(|module| edit(module, find_expr(module, dump)))
}

fn get_scale_body(module: &mut Module) -> &mut Vec<Stmt> {
    &mut module.functions[0].body.stmts
}

#[test]
fn rejects_ids_out_of_range() {
    let message = validate_after_edit("y", |module, y| module[y].kind = ExprKind::Var(VarId(9999)));
    assert!(message.starts_with("variable id 9999 is out of range"), "{message}");
}

#[test]
fn rejects_shared_and_cyclic_expressions() {
    let shared = validate_after(|module| get_scale_body(module).extend_from_within(1..2));
    let cyclic = validate_after_edit("y", |module, y| module[y].kind = ExprKind::Unary(UnaryOp::Negate, y));
    assert!(shared.contains("has two parents") && cyclic.contains("has two parents"), "{shared}\n{cyclic}");
}

#[test]
fn rejects_wrong_types() {
    let messages = [
        validate_after_edit("i < 2", |module, comparison| module[comparison].ty = Type::INT),
        validate_after_edit("sin(1.0)", |module, call| module[call].ty = Type::VEC2),
        validate_after(|module| module.functions[0].result = Type::INT),
        validate_after(|module| {
            _ = module.functions[0].params.pop().map(|count| module.functions[0].params.insert(0, count))
        }),
    ];
    insta::assert_snapshot!(messages.join("\n"), @"
    `i < 2` has operands (int, int) and result type `int`
    `sin(1.0)` has operands (float) and result type `vec2`
    a returned value has type `float`; expected `int`
    `scale(sin(1.0), n)` has operands (float, int) and result type `float`
    ");
}

#[test]
fn rejects_a_store_to_an_rvalue() {
    let message = validate_after_edit("n", |module, n| module[n].kind = ExprKind::Literal(Value::Int(1), None));
    assert_eq!(message, "`scale(sin(1.0), 1)` stores to an operand that is not writable");
}

#[test]
fn rejects_a_use_before_the_declaration() {
    assert_eq!(validate_after(|module| get_scale_body(module).reverse()), "variable `y` is not in scope");
}

#[test]
fn rejects_a_jump_without_a_target() {
    let message = validate_after(|module| get_scale_body(module).push(Stmt::new(StmtKind::Continue, Span::NONE)));
    assert_eq!(message, "`continue` is outside a loop body");
}

#[test]
fn rejects_stale_traits() {
    let message = validate_after_edit("count = 1", |module, store| module[store].traits.remove(Traits::EFFECTS));
    assert_eq!(message, "the cached traits of `count = 1` lack Traits(EFFECTS)");
}

#[test]
fn rejects_an_interface_that_omits_a_resource() {
    let message = validate_after(|module| module.interface_mut().resources.clear());
    assert!(message.ends_with("is not in the interface"), "{message}");
}
