//! Builds shaders through `ir::Builder` alone, as a frontend that shares no code with the C-like ones does.

use crate::backend::wgsl;
use crate::ir::*;
use crate::source::{Span, limits};
use crate::transform::{self, WindowOrigin};

const SPAN: Span = Span::NONE;

fn build_literal(builder: &mut Builder, value: Value) -> BuildResult<ExprId> {
    builder.build_expr(ExprKind::Literal(value, None), SPAN)
}

/// Builds `var op value`.
fn build_binary(builder: &mut Builder, var: VarId, op: BinaryOp, value: Value) -> BuildResult<ExprId> {
    let (left, right) = (builder.build_expr(ExprKind::Var(var), SPAN)?, build_literal(builder, value)?);
    builder.build_expr(ExprKind::Binary(op, left, right), SPAN)
}

fn declare_variable(builder: &mut Builder, name: &str, ty: Type, storage: Storage) -> VarId {
    let name = builder.module.intern_symbol(name);
    builder.declare_variable(Var { name, ty, storage, span: SPAN, init: None, value: None })
}

fn build_block(
    builder: &mut Builder,
    kind: BlockKind,
    build_stmts: impl FnOnce(&mut Builder) -> BuildResult<()>,
) -> BuildResult<Block> {
    let open = builder.begin_block(kind);
    let status = build_stmts(builder);
    let block = builder.end_block(open, SPAN);
    status.map(|()| block)
}

fn build_function(
    builder: &mut Builder,
    (name, params, result): (&str, Vec<VarId>, Type),
    build_stmts: impl FnOnce(&mut Builder) -> BuildResult<()>,
) -> BuildResult<FunctionId> {
    let name = builder.module.intern_symbol(name);
    let function = builder.declare_function(name, params, result, SPAN);
    let open = builder.begin_function(function);
    let body = build_block(builder, BlockKind::Plain, build_stmts)?;
    builder.end_function(open, body);
    builder.module.items.push(Item::Function(function));
    Ok(function)
}

/// Builds a function that halves its argument until it is below 1.
fn build_halve_function(builder: &mut Builder) -> BuildResult<FunctionId> {
    let start = declare_variable(builder, "start", Type::FLOAT, Storage::Param(Direction::In));
    build_function(builder, ("halve", vec![start], Type::FLOAT), |builder| {
        let value = declare_variable(builder, "value", Type::FLOAT, Storage::Local);
        let initializer = builder.build_expr(ExprKind::Var(start), SPAN)?;
        builder.push_stmt(StmtKind::Declare(value, Some(initializer)), SPAN)?;
        let body = build_block(builder, BlockKind::LoopBody, |builder| {
            let condition = build_binary(builder, value, BinaryOp::Lt, Value::Float(1.0))?;
            let exit = build_block(builder, BlockKind::Plain, |builder| builder.push_stmt(StmtKind::Break, SPAN))?;
            builder.push_stmt(StmtKind::If(condition, exit, Block::default()), SPAN)?;
            let target = builder.build_expr(ExprKind::Var(value), SPAN)?;
            let half = build_binary(builder, value, BinaryOp::Mul, Value::Float(0.5))?;
            let assignment = builder.build_expr(ExprKind::Assign(None, target, half), SPAN)?;
            builder.push_stmt(StmtKind::Expr(assignment), SPAN)
        })?;
        builder.push_stmt(StmtKind::Loop(Box::new(Loop { body, ..Loop::default() })), SPAN)?;
        let result = builder.build_expr(ExprKind::Var(value), SPAN)?;
        builder.push_stmt(StmtKind::Return(Some(result)), SPAN)
    })
}

#[test]
fn a_module_from_the_builder_prints_as_wgsl() -> BuildResult<()> {
    let (mut module, mut state) = (Module::with_capacity_for_source(0), BuilderState::default());
    let builder = &mut Builder::new(&mut module, &mut state);
    let halve = build_halve_function(builder)?;
    module.entry = build_function(builder, ("main", Vec::new(), Type::VEC4), |builder| {
        let start = build_literal(builder, Value::Float(6.0))?;
        let args = builder.module.add_expr_list(&[start]);
        let gray = builder.build_expr(ExprKind::Call(halve, args), SPAN)?;
        let args = builder.module.add_expr_list(&[gray]);
        let color = builder.build_typed_expr(ExprKind::Construct(args), Type::VEC4, SPAN)?;
        builder.push_stmt(StmtKind::Return(Some(color)), SPAN)
    })?;
    module.analyze_effects().unwrap();

    module.interface_mut().outputs.push(InterfaceVariable::create_color_output());

    transform::prepare_for_gpu(&mut module).unwrap();
    let text = wgsl::print(wgsl::lower(module, WindowOrigin::TopLeft).unwrap().import_wgsl_polyfills(), false).text;
    let actual = Vec::from_iter(text.split_whitespace()).join(" ");
    let expected = "fn halve(start: f32) -> f32 { var value = start; \
                    loop { if value < 1.0 { break; } value = value * 0.5; } return value; }";
    assert!(actual.contains(expected) && actual.contains("return vec4f(halve(6.0));"), "{text}");
    Ok(())
}

#[test]
fn the_builder_has_no_implicit_conversions() -> BuildResult<()> {
    let (mut module, mut state) = (Module::with_capacity_for_source(0), BuilderState::default());
    let builder = &mut Builder::new(&mut module, &mut state);
    let vector = declare_variable(builder, "vector", Type::VEC2, Storage::Global);
    let comparison = build_binary(builder, vector, BinaryOp::Lt, Value::Float(1.0))?;
    assert_eq!(builder.module[comparison].ty, Type::Vector(Scalar::Bool, 2));
    assert_eq!(build_binary(builder, vector, BinaryOp::Add, Value::Int(1)), Err(BuildError::TypeMismatch));
    let branch = StmtKind::If(comparison, Block::default(), Block::default());
    assert_eq!(builder.push_stmt(branch, SPAN), Err(BuildError::TypeMismatch));
    let empty_return = |builder: &mut Builder| builder.push_stmt(StmtKind::Return(None), SPAN);
    assert_eq!(build_function(builder, ("f", Vec::new(), Type::INT), empty_return), Err(BuildError::TypeMismatch));
    Ok(())
}

#[test]
fn a_jump_needs_an_enclosing_target() {
    let (mut module, mut state) = (Module::with_capacity_for_source(0), BuilderState::default());
    let builder = &mut Builder::new(&mut module, &mut state);
    let mut push_jump = |kind, jump| build_block(builder, kind, |builder| builder.push_stmt(jump, SPAN)).err();
    assert_eq!(push_jump(BlockKind::LoopBody, StmtKind::Continue), None);
    assert_eq!(push_jump(BlockKind::SwitchCase, StmtKind::Break), None);
    assert_eq!(push_jump(BlockKind::SwitchCase, StmtKind::Continue), Some(BuildError::MisplacedContinue));
    assert_eq!(push_jump(BlockKind::Plain, StmtKind::Break), Some(BuildError::MisplacedBreak));
}

#[test]
fn expression_depth_is_limited() -> BuildResult<()> {
    let (mut module, mut state) = (Module::with_capacity_for_source(0), BuilderState::default());
    let builder = &mut Builder::new(&mut module, &mut state);
    let leaf = build_literal(builder, Value::Bool(true))?;
    let mut negate = |operand| builder.build_expr(ExprKind::Unary(UnaryOp::Not, operand), SPAN);
    let deepest = (0..limits::HEIGHT).try_fold(leaf, |operand, _| negate(operand))?;
    assert_eq!(negate(deepest), Err(BuildError::ExpressionTooDeep));
    Ok(())
}
