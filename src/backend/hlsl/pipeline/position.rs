//! The z and w of the fragment position. Shader model 3 has neither, and later models provide w where the IR has 1 / w.

use rustc_hash::FxHashSet;

use super::signature::{find_parameter, read_interface_variable};
use crate::ir::*;
use crate::source::Span;

/// Copies are followed through this many assignments and calls. Beyond that they count as read.
const MAX_COPY_DEPTH: usize = 8;

/// Returns the span of an expression that may read a component of `position` at index `first_component` or above.
pub fn find_component_read(module: &Module, position: &InterfaceVariable, first_component: u8) -> Option<Span> {
    let mut copies = FxHashSet::default();
    copies.extend(matches!(position.site, InterfaceSite::Param(_)).then(|| find_parameter(module, position)));
    let is_position = |expr: ExprId, copies: &FxHashSet<VarId>| match module[expr].kind {
        ExprKind::Var(var) => copies.contains(&var),
        ExprKind::Field(base, field) => {
            matches!(module[base].ty, Type::Struct(id) if position.site == InterfaceSite::Field(id, field))
        }
        _ => false,
    };
    let (exprs, mut ignored_uses, mut flows) = (module.collect_used_exprs(), FxHashSet::default(), Vec::new());
    for function in module.collect_defined_functions() {
        module[function].body.visit(&mut |stmt| {
            flows.extend(if let StmtKind::Declare(var, Some(value)) = stmt.kind { Some((value, var)) } else { None });
        });
    }
    for &expr in &exprs {
        match module[expr].kind {
            ExprKind::Swizzle(base, swizzle)
                if swizzle.components().iter().all(|&component| component < first_component) =>
            {
                _ = ignored_uses.insert(base)
            }
            ExprKind::Construct(args) if (1..=first_component).contains(&module[expr].ty.width()) => {
                ignored_uses.extend(&module[args])
            }
            ExprKind::Call(callee, args) => {
                flows.extend(module[args].iter().copied().zip(module[callee].params.iter().copied()))
            }
            ExprKind::Assign(None, target, value) => {
                ignored_uses.insert(target);
                flows.extend(if let ExprKind::Var(var) = module[target].kind { Some((value, var)) } else { None });
            }
            _ => {}
        }
    }
    // `vec4(x, y, position.zw)` copies z and w.
    for (value, _) in &mut flows {
        if let ExprKind::Construct(args) = module[*value].kind
            && let [_, _, last] = module[args]
            && let ExprKind::Swizzle(base, swizzle) = module[last].kind
            && swizzle.components() == [2, 3]
        {
            *value = base;
        }
    }
    for _ in 0..MAX_COPY_DEPTH {
        for &(value, var) in &flows {
            if is_position(value, &copies) {
                ignored_uses.insert(value);
                copies.insert(var);
            }
        }
    }
    exprs
        .into_iter()
        .find(|&expr| is_position(expr, &copies) && !ignored_uses.contains(&expr))
        .map(|expr| module[expr].span)
}

/// Prepends `position.w = 1.0 / position.w` to the entry function, if w may be read.
pub fn invert_w(module: &mut Module, position: &InterfaceVariable) {
    if find_component_read(module, position, 3).is_none() {
        return;
    }
    let parameter = module.build_var_ref(find_parameter(module, position), Span::NONE);
    let [target, w] = [(); 2].map(|()| {
        let vector = read_interface_variable(module, position, parameter);
        module.build_access(vector, 3)
    });
    let (one, entry) = (module.build_literal(Value::Float(1.0), Span::NONE), module.entry);
    let inverse = module.build_binary(BinaryOp::Div, one, w, Type::FLOAT);
    let store = module.build_assignment(target, inverse, Span::NONE);
    module[entry].body.stmts.insert(0, store);
}
