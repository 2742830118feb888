//! Lets a transform use an operand several times: inline if it is simple, and otherwise in a generated function.
//!
//! ```text
//! mat2(v)          mat2(v.x, v.y, v.z, v.w)
//! mat2(cos(a))     mat2_from_vec4(cos(a))
//! ```

use crate::ir::*;
use crate::source::Span;

/// Replaces `expr` by the result of `build` on `operands`. `build` must `duplicate` an operand that it reuses.
pub fn expand_inline_or_call(
    module: &mut Module,
    expr: ExprId,
    name: &str,
    operands: &[ExprId],
    build: impl FnOnce(&mut Module, &[ExprId]) -> ExprId,
) {
    if operands.iter().all(|&operand| module.is_simple(operand)) {
        let built = build(module, operands);
        module.replace_expr(expr, built);
    } else if module[expr].is_constant() {
        module.fold_constant_expr(expr);
    } else {
        let names = ["a", "b", "c"].into_iter().cycle();
        call_polyfill(module, expr, name, operands, names, |module, params| {
            let result = build(module, params);
            vec![Stmt::new(StmtKind::Return(Some(result)), Span::NONE)]
        });
    }
}

/// Replaces `expr` by a call to the polyfill `name`. On first use, `body` generates its statements.
pub fn call_polyfill<'a>(
    module: &mut Module,
    expr: ExprId,
    name: &str,
    args: &[ExprId],
    param_names: impl Iterator<Item = &'a str>,
    body: impl FnOnce(&mut Module, &[ExprId]) -> Vec<Stmt>,
) {
    let types: Vec<_> = args.iter().map(|&arg| module.drop_local_sizes(module[arg].ty)).collect();
    let (name, result) = (module.intern_symbol(name), module[expr].ty);
    let has_same_signature = |candidate: &Function| {
        candidate.name == name
            && candidate.span.is_none()
            && candidate.result == result
            && candidate.params.len() == types.len()
            && candidate.params.iter().zip(&types).all(|(&param, &ty)| module[param].ty.is_spelled_like(ty))
    };
    let function = match module.functions.iter().rposition(has_same_signature) {
        Some(index) => FunctionId(index as u32),
        None => {
            let params: Vec<_> = (types.iter().zip(param_names))
                .map(|(&ty, name)| {
                    let name = module.intern_symbol(name);
                    module.add_var(name, ty, Storage::Param(Direction::In), Span::NONE)
                })
                .collect();
            let reads: Vec<_> = params.iter().map(|&param| module.build_var_ref(param, Span::NONE)).collect();
            let body = Block::from_stmts(body(module, &reads));
            module.functions.push(Function {
                name,
                params,
                result,
                body,
                span: Span::NONE,
                effects: Effects::default(),
            });
            let function = FunctionId(module.functions.len() as u32 - 1);
            insert_polyfill(module, function, types.iter().chain([&result]));
            function
        }
    };
    let args = module.add_expr_list(args);
    module.set_expr_kind(expr, ExprKind::Call(function, args));
    // The call replaces an operator, so transforms that avoid expensive calls need not avoid it.
    let contains_calls = module[args].iter().any(|&arg| module[arg].has_any_trait(Traits::CALLS));
    module[expr].traits.set(Traits::CALLS, contains_calls);
}

/// Inserts `function` as early as possible: after the structs and size constants in `types`, and earlier polyfills.
fn insert_polyfill<'a>(module: &mut Module, function: FunctionId, types: impl Iterator<Item = &'a Type>) {
    let position = |ty: &Type| {
        let mut needed: Vec<_> = module.list_size_constants(*ty).into_iter().map(Item::Var).collect();
        needed.extend(if let Type::Struct(id) = module.get_base_type(*ty) { Some(Item::Struct(id)) } else { None });
        needed.into_iter().filter_map(|needed| module.items.iter().position(|&item| item == needed)).max()
    };
    let start = types.filter_map(position).max().map_or(0, |last| last + 1);
    let is_polyfill = |item: &&Item| matches!(**item, Item::Function(id) if id > module.entry);
    let insertion_index = start + module.items[start..].iter().take_while(is_polyfill).count();
    module.items.insert(insertion_index, Item::Function(function));
}
