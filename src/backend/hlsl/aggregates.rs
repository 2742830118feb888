//! Lowers aggregates: HLSL constructs arrays and structs only in initializers, cannot return arrays, and has no `*=`
//! for matrix products.

use rustc_hash::FxHashSet;

use super::Dialect;
use crate::ir::*;
use crate::source::Span;
use crate::transform::call_polyfill;

pub fn lower_aggregates(module: &mut Module, dialect: Dialect) {
    fold_members_of_zero_structs(module);
    zero_initialize_arrays(module);
    lower_array_returns(module);
    lower_struct_constructors(module, !dialect.is_reshade());
    module.rewrite_where(
        // ReShade FX has no `op=` for matrices at all.
        |_, expr| matches!(expr.kind, ExprKind::Assign(Some(op), ..) if op == BinaryOp::MatMul || (dialect.is_reshade() && expr.ty.is_matrix())),
        |module, expr| {
            let ExprKind::Assign(Some(op), target, value) = module[expr].kind else { return };
            let old = module.duplicate_expr(target);
            let product = module.build_binary(op, old, value, module[target].ty);
            module.set_expr_kind(expr, ExprKind::Assign(None, target, product));
        },
    );
}

/// DXC cannot compile `((Light)0).power`, so it becomes `0.0`.
fn fold_members_of_zero_structs(module: &mut Module) {
    fn is_zero(module: &Module, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Field(base, _) | ExprKind::Index(base, _) => is_zero(module, &module[base]),
            ExprKind::Construct(args) => matches!(expr.ty, Type::Struct(_)) && module[args].is_empty(),
            _ => false,
        }
    }
    let is_zero_member = |module: &Module, expr: &Expr| {
        matches!(expr.kind, ExprKind::Field(..) | ExprKind::Index(..))
            && !matches!(expr.ty, Type::Array(_))
            && !expr.has_any_trait(Traits::EFFECTS)
            && is_zero(module, expr)
    };
    module.rewrite_where(is_zero_member, |module, expr| {
        let zero = module.build_zero(module[expr].ty, module[expr].span);
        module.replace_expr(expr, zero);
    });
}

/// Zero-initializes arrays explicitly, since not every compiler can cast 0 to an array. Afterwards, an array
/// declaration without an initializer needs none.
///
/// ```text
/// float a[2];         float a[2] = {0.0, 0.0};
/// float c[N];         float c[N]; for (int i = 0; i < N; i++) c[i] = 0.0;
/// float b[99];        float b[99]; for (int i = 0; i < 99; i++) b[i] = 0.0;
/// ```
fn zero_initialize_arrays(module: &mut Module) {
    const MAX_INITIALIZER_LENGTH: u32 = 8;
    let get_array_type =
        |module: &Module, ty: Type| if let Type::Array(array) = ty { Some(module[array]) } else { None };
    let is_zero_array = |module: &Module, value: ExprId| matches!(module[value], Expr { kind: ExprKind::Construct(args), ty: Type::Array(_), .. } if module[args].is_empty());
    if !module
        .vars
        .iter()
        .map(|var| var.ty)
        .chain(module.functions.iter().map(|it| it.result))
        .any(|ty| matches!(ty, Type::Array(_)))
    {
        return;
    }
    // The loops below read the constants in the sizes.
    crate::transform::drop_out_of_scope_sizes(module);
    module.rewrite_bodies(|module, _, body| {
        body.rewrite(&mut |block| {
            let mut queue: Vec<_> = block.stmts.drain(..).rev().collect();
            while let Some(mut stmt) = queue.pop() {
                match stmt.kind {
                    StmtKind::Return(Some(value)) if is_zero_array(module, value) => {
                        let zero = module.add_temporary("zero", module[value].ty);
                        module.set_expr_kind(value, ExprKind::Var(zero));
                        queue.extend([stmt, Stmt::new(StmtKind::Declare(zero, None), Span::NONE)]);
                        continue;
                    }
                    StmtKind::Declare(var, None) => match get_array_type(module, module[var].ty) {
                        Some(array)
                            if array.length <= MAX_INITIALIZER_LENGTH
                                && get_array_type(module, array.element).is_none()
                                && module.get_array_size(module[var].ty).is_none() =>
                        {
                            let zeros: Vec<_> =
                                (0..array.length).map(|_| module.build_zero(array.element, Span::NONE)).collect();
                            stmt.kind = StmtKind::Declare(
                                var,
                                Some(module.build_constructor(module[var].ty, &zeros, Span::NONE)),
                            );
                        }
                        Some(array) => {
                            let lvalue = module.build_var_ref(var, Span::NONE);
                            queue.push(build_zero_fill_loop(module, lvalue, array));
                        }
                        None => {}
                    },
                    StmtKind::Expr(store) => {
                        if let ExprKind::Assign(None, lvalue, value) = module[store].kind
                            && let Some(array) =
                                get_array_type(module, module[value].ty).filter(|_| is_zero_array(module, value))
                        {
                            stmt = build_zero_fill_loop(module, lvalue, array);
                        }
                    }
                    _ => {}
                }
                block.stmts.push(stmt);
            }
        });
    });
}

fn build_zero_fill_loop(module: &mut Module, lvalue: ExprId, array: ArrayType) -> Stmt {
    module.build_element_loop(module[lvalue].ty, |module, counter| {
        let element = module.build_element_access(lvalue, counter);
        if let Type::Array(inner) = array.element {
            return build_zero_fill_loop(module, element, module[inner]);
        }
        let zero = module.build_zero(array.element, Span::NONE);
        module.build_assignment(element, zero, Span::NONE)
    })
}

/// ```text
/// float[2] pair(float x) { return a; }        void pair(float x, out float result[2]) { result = a; }
/// float b[2] = pair(1.);                      float b[2]; pair(1., b);
/// ```
fn lower_array_returns(module: &mut Module) {
    let returns_array = |function: &Function| matches!(function.result, Type::Array(_));
    if !module.functions.iter().any(returns_array) {
        return;
    }
    module.rewrite_bodies(|module, function, body| {
        let result = returns_array(&module[function]).then(|| {
            let (name, ty) =
                (module.intern_symbol("result"), std::mem::replace(&mut module[function].result, Type::Void));
            let result = module.add_var(name, ty, Storage::Param(Direction::Out), Span::NONE);
            module[function].params.push(result);
            module.add_note(
                Span { end: body.span.start, ..module[function].span },
                "HLSL cannot return an array, so it is an out parameter.",
            );
            result
        });
        body.rewrite(&mut |block| {
            for Stmt { kind, span } in std::mem::take(&mut block.stmts) {
                let rewritten = match (&kind, result) {
                    (&StmtKind::Return(Some(value)), Some(result)) => {
                        let target = module.build_var_ref(result, span);
                        vec![module.build_assignment(target, value, span), Stmt::new(StmtKind::Return(None), span)]
                    }
                    (&StmtKind::Declare(var, Some(value)), _) => match module[value] {
                        Expr { kind: ExprKind::Call(callee, args), ty: Type::Array(_), .. } => {
                            let mut args = module.copy_args(args);
                            args.push(module.build_var_ref(var, span));
                            let call = ExprKind::Call(callee, module.add_expr_list(&args));
                            (module[value].kind, module[value].ty) = (call, Type::Void);
                            vec![Stmt::new(StmtKind::Declare(var, None), span), Stmt::new(StmtKind::Expr(value), span)]
                        }
                        _ => vec![Stmt::new(kind, span)],
                    },
                    _ => vec![Stmt::new(kind, span)],
                };
                block.stmts.extend(rewritten);
            }
        });
        body.stmts.pop_if(|last| result.is_some() && matches!(last.kind, StmtKind::Return(None)));
    });
}

/// ```text
/// Hit a = Hit(t, id);          Hit a = {t, id};            (done by the printer)
/// return Hit(t, id);           return make_Hit(t, id);
/// ```
///
/// `has_initializer_lists` is false for ReShade FX, which has neither struct initializer lists nor casts from zero.
fn lower_struct_constructors(module: &mut Module, has_initializer_lists: bool) {
    if module.structs.is_empty() {
        return;
    }
    let mut initializer_lists = FxHashSet::default();
    let mut queue: Vec<_> = module.vars.iter().filter_map(|var| var.init).collect();
    for function in module.collect_defined_functions() {
        module[function]
            .body
            .visit(&mut |stmt| queue.extend(if let StmtKind::Declare(_, value) = stmt.kind { value } else { None }));
    }
    while let Some(expr) = queue.pop() {
        if let ExprKind::Construct(args) = module[expr].kind
            && module[expr].ty.scalar().is_none()
            && has_initializer_lists
        {
            initializer_lists.insert(expr);
            queue.extend(&module[args]);
        }
    }
    let is_struct_constructor = |module: &Module, expr: &Expr| matches!((expr.kind, expr.ty), (ExprKind::Construct(args), Type::Struct(_)) if !has_initializer_lists || !module[args].is_empty());
    let mut has_replaced_constant = false;
    module.rewrite_where(is_struct_constructor, |module, expr| {
        let Expr { kind: ExprKind::Construct(args), ty: ty @ Type::Struct(id), span, .. } = module[expr] else {
            return;
        };
        if initializer_lists.contains(&expr) {
            return;
        }
        module.add_note(span, "HLSL has no struct constructors, so a function builds the value.");
        has_replaced_constant |= module[expr].is_constant();
        let fields: Vec<_> = module[id].fields.iter().map(|field| module[field.name].to_owned()).collect();
        let name = format!("{}_{}", if module[args].is_empty() { "zero" } else { "make" }, module.mangle_type_name(ty));
        call_polyfill(
            module,
            expr,
            &name,
            &module.copy_args(args),
            fields.iter().map(String::as_str),
            |module, values| {
                let (span, made) = (Span::NONE, module.add_temporary("made", ty));
                let value = has_initializer_lists.then(|| module.build_constructor(ty, values, span));
                let mut stmts = vec![Stmt::new(StmtKind::Declare(made, value), span)];
                for (index, &value) in (0..).zip(values).filter(|_| !has_initializer_lists) {
                    let base = module.build_var_ref(made, span);
                    let field = module.build_access(base, index);
                    stmts.push(module.build_assignment(field, value, span));
                }
                stmts.push(Stmt::new(StmtKind::Return(Some(module.build_var_ref(made, span))), span));
                stmts
            },
        );
    });
    // An expression that contains a call is no longer constant.
    if has_replaced_constant {
        module
            .rewrite_where(|_, expr| expr.is_constant(), |module, expr| module.set_expr_kind(expr, module[expr].kind));
    }
}
