//! Lowers HLSL's static locals to globals that are initialized once.
//!
//! ```text
//! static float total = gain * 2;        float total = gain * 2;      (a global)
//! static float first = parameter;       if (!first_is_initialised) { first_is_initialised = true; first = parameter; }
//! ```

use crate::frontend::parse::Parser;
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::{HlslVersion, Span};

/// Declares `var` as a global. If it cannot be initialized at startup, pushes its initialization.
pub fn declare_static_local(parser: &mut Parser, var: Var, location: SourceLocation) -> VarId {
    let (is_const, span) = (var.storage == Storage::Const, var.span);
    let (global, initializer) = parser.check.declare_var(Var { storage: Storage::Global, ..var }, location);
    parser.check.read_only.extend(is_const.then_some(global));
    parser.add_item(Item::Var(global));
    if let Some(initializer) = initializer {
        parser.check.module.fold_constant_expr(initializer);
        if can_initialize_at_startup(parser, initializer) {
            parser.check.module[global].init = Some(initializer);
        } else {
            let guard = build_guarded_initialization(parser, global, initializer, span);
            parser.check.push_stmt(guard, span);
        }
    }
    global
}

/// DXC evaluates an initializer when control first reaches it. FXC evaluates it before the entry function runs.
fn can_initialize_at_startup(parser: &Parser, initializer: ExprId) -> bool {
    let module = &parser.check.module;
    !module.any_subexpr(initializer, &mut |expr| match module[expr].kind {
        ExprKind::Var(var) => match module[var].storage {
            Storage::Uniform | Storage::Resource(ResourceSpace::Uniform | ResourceSpace::Push) => false,
            Storage::Global => parser.check.dialect.hlsl_version != Some(HlslVersion::Fxc),
            _ => true,
        },
        kind => matches!(kind, ExprKind::Call(..)),
    })
}

fn build_guarded_initialization(parser: &mut Parser, global: VarId, initializer: ExprId, span: Span) -> StmtKind {
    let module = &mut parser.check.module;
    module.add_note(span, "A static local is initialized only the first time that its declaration is executed.");
    let flag_name = module.intern_symbol(&format!("{}_is_initialised", &module[module[global].name]));
    let flag = module.add_var(flag_name, Type::BOOL, Storage::Global, Span::NONE);
    let [tested_flag, assigned_flag, target] = [flag, flag, global].map(|var| module.build_var_ref(var, span));
    let true_literal = module.build_literal(Value::Bool(true), span);
    let stores = vec![
        module.build_assignment(assigned_flag, true_literal, span),
        module.build_assignment(target, initializer, span),
    ];
    let condition = module.build_negation(tested_flag);
    parser.add_item(Item::Var(flag));
    StmtKind::If(condition, Block::from_stmts(stores), Block::default())
}
