//! Validates expressions: operand and result types, lvalues, calls and cached traits.

use smallvec::SmallVec;

use super::*;

impl Validator<'_> {
    pub(super) fn validate_typed_expr(&self, expr: ExprId, expected: Type, subject: &str) -> Validation {
        self.validate_expr(expr)?;
        self.ensure_type(self.module[expr].ty, expected, subject, self.module[expr].span)
    }

    pub(super) fn validate_expr(&self, expr: ExprId) -> Validation {
        self.validate_node(expr, false).map(drop)
    }

    /// Returns whether `expr` contains a call to a function of the source. With `is_address`, it is part of a byte
    /// address, whose sums and products may mix `int` and `uint` as in HLSL.
    fn validate_node(&self, expr: ExprId, is_address: bool) -> Validation<bool> {
        let (module, Expr { kind, ty, span, traits, .. }) = (self.module, self.module[expr]);
        let is_address_term = is_address && matches!(kind, ExprKind::Binary(BinaryOp::Add | BinaryOp::Mul, ..));
        let has_address = is_address_term || matches!(kind, ExprKind::Index(base, _) if module.is_byte_addressed(base));
        let mut calls_source = matches!(kind, ExprKind::Call(function, _) if !module[function].span.is_none());
        let mut operand_types = SmallVec::<Type, 4>::new();
        for operand in module.collect_operands(expr) {
            calls_source |= self.validate_node(operand, has_address)?;
            operand_types.push(if is_address_term && module[operand].ty.is_integer() {
                ty
            } else {
                module[operand].ty
            });
        }
        if let ExprKind::Var(var) = kind {
            let is_implicit = match module[var].storage {
                Storage::Local | Storage::Param(_) => false,
                Storage::Input => true,
                // Python resolves the top-level names of a merged module at run time, and its runtime defines some.
                _ if !module.interface.is_linked() => true,
                // An engine's file may declare a synthesized global.
                storage => storage == Storage::Global && module[var].span.is_none(),
            };
            ensure!(
                self.is_in_scope[var.index()] || is_implicit,
                span,
                "variable `{}` is not in scope",
                self.get_name(var)
            );
        }
        if let ExprKind::Call(function, _) = kind {
            let name = &module[module[function].name];
            ensure!(self.is_function_defined[function.index()], span, "function `{name}` is called but not defined");
        }
        ensure!(
            ty != Type::Error && is_well_typed(module, expr, &operand_types),
            span,
            "`{}` has operands ({}) and result type `{}`",
            module.dump_expr(expr),
            Vec::from_iter(operand_types.iter().map(|&ty| module.format_glsl_type(ty))).join(", "),
            module.format_glsl_type(ty)
        );
        let mut invalid_target = None;
        module.for_each_store_target(expr, |target| {
            invalid_target = invalid_target.or((!is_writable(module, target)).then_some(target));
        });
        ensure!(
            invalid_target.is_none(),
            span,
            "`{}` stores to an operand that is not writable",
            module.dump_expr(expr)
        );
        let optional = match kind {
            _ if calls_source => Traits::empty(),
            // A call to a polyfill may keep the traits of the operation that it replaces.
            ExprKind::Call(_, args) if module[args].iter().all(|&arg| module[arg].is_constant()) => {
                Traits::CALLS | Traits::RUNTIME
            }
            _ => Traits::CALLS,
        };
        let missing = module.compute_traits(kind) - traits - optional;
        ensure!(missing.is_empty(), span, "the cached traits of `{}` lack {missing:?}", module.dump_expr(expr));
        Ok(calls_source)
    }
}

fn is_writable(module: &Module, lvalue: ExprId) -> bool {
    match module[lvalue].kind {
        _ if let Type::Texture(texture) = module[lvalue].ty => texture.has_any_flag(TextureFlags::STORAGE),
        ExprKind::Var(var) => {
            let storage = module[var].storage;
            matches!(storage, Storage::Local | Storage::Param(_)) || storage.is_mutable_global()
        }
        ExprKind::Swizzle(base, swizzle) => {
            let mask = swizzle.components().iter().fold(0u8, |mask, component| mask | 1 << component);
            let is_nested = matches!(module[base].kind, ExprKind::Swizzle(..));
            mask.count_ones() as usize == swizzle.components().len() && !is_nested && is_writable(module, base)
        }
        ExprKind::Field(base, _) | ExprKind::Index(base, _) => is_writable(module, base),
        _ => false,
    }
}

/// Whether the node `expr` accepts operands of the types `operands` and has the type that they imply.
fn is_well_typed(module: &Module, expr: ExprId, operands: &[Type]) -> bool {
    let Expr { kind, ty, .. } = module[expr];
    match kind {
        // What remains of a call without a result that a transform removed.
        ExprKind::Literal(Value::Bool(false), _) if ty == Type::Void => true,
        ExprKind::Literal(value, _) => matches!(ty, Type::Scalar(scalar) if scalar.widen() == value.scalar()),
        // The passes of a merged module share one variable for each channel, whatever its dimension.
        ExprKind::Var(var) if ty.is_handle() && !module.interface.is_linked() => module[var].ty.is_handle(),
        ExprKind::Var(var) => ty == module[var].ty || module.is_byte_addressed(expr),
        ExprKind::Unary(op, _) => {
            ty == operands[0]
                && match op {
                    UnaryOp::Negate => is_numeric(ty),
                    UnaryOp::Not => ty.scalar() == Some(Scalar::Bool),
                    UnaryOp::Complement => ty.is_integer(),
                }
        }
        ExprKind::Binary(op, ..) => resolve_binary_type(op, operands[0], operands[1]) == Some(ty),
        ExprKind::Assign(None, ..) => operands == [ty, ty],
        ExprKind::Assign(Some(op), ..) => ty == operands[0] && resolve_binary_type(op, ty, operands[1]) == Some(ty),
        ExprKind::Step { op, .. } => ty == operands[0] && is_numeric(ty) && matches!(op, BinaryOp::Add | BinaryOp::Sub),
        ExprKind::Ternary(..) => operands == [Type::BOOL, ty, ty],
        ExprKind::Comma(..) => ty == operands[1],
        ExprKind::Swizzle(_, swizzle) => {
            let (Type::Vector(scalar, width), components) = (operands[0], swizzle.components()) else { return false };
            components.iter().all(|&component| component < width)
                && ty == Type::scalar_or_vector(scalar, components.len() as u8)
        }
        ExprKind::Field(_, index) => {
            let Type::Struct(id) = operands[0] else { return false };
            module[id].fields.get(index as usize).is_some_and(|field| field.ty == ty)
        }
        ExprKind::Index(..) if !operands[1].is_scalar() || !operands[1].is_integer() => false,
        ExprKind::Index(base, _) if module.is_byte_addressed(base) => ty.is_scalar_or_vector(),
        ExprKind::Index(..) => module.get_indexable_shape(operands[0]).is_some_and(|array| array.element == ty),
        ExprKind::Construct(_) => is_valid_constructor(module, ty, operands),
        ExprKind::Builtin(builtin, _) => builtins::is_well_typed(module, expr, builtin, operands),
        ExprKind::Call(function, _) => {
            let Function { params, result, .. } = &module[function];
            ty == *result && params.iter().map(|&param| module[param].ty).eq(operands.iter().copied())
        }
    }
}

fn is_numeric(ty: Type) -> bool {
    ty.scalar().is_some_and(|scalar| scalar != Scalar::Bool)
}

fn resolve_binary_type(op: BinaryOp, left: Type, right: Type) -> Option<Type> {
    use Type::{Matrix, Vector};
    match (op, left, right) {
        (BinaryOp::MatMul, Matrix { columns: inner, rows }, Matrix { columns, rows: other }) => {
            (inner == other).then_some(Matrix { columns, rows })
        }
        (BinaryOp::MatMul, Matrix { columns: inner, rows: width }, Vector(Scalar::Float, other))
        | (BinaryOp::MatMul, Vector(Scalar::Float, inner), Matrix { columns: width, rows: other }) => {
            (inner == other).then_some(Vector(Scalar::Float, width))
        }
        (BinaryOp::MatMul, ..) => None,
        (BinaryOp::And | BinaryOp::Or, ..) => (left == Type::BOOL && right == Type::BOOL).then_some(Type::BOOL),
        (BinaryOp::Eq | BinaryOp::Ne, ..) if !left.is_scalar_or_vector() => (left == right).then_some(Type::BOOL),
        _ => {
            let scalar = left.scalar()?;
            // The count of a shift may have another integer type than the shifted value.
            let right = if op.is_shift() && right.is_integer() { right.with_scalar(scalar) } else { right };
            let ty = if left.is_scalar() { right } else { left };
            let is_broadcastable = [left, right].iter().all(|&side| side == ty || side == Type::Scalar(scalar));
            let accepts_type = match op {
                _ if op.is_comparison() => ty.is_scalar_or_vector(),
                _ if op.is_shift() => ty.is_integer(),
                _ if op.is_bitwise() => ty.is_integer() || scalar == Scalar::Bool,
                _ => is_numeric(ty),
            };
            let result = if op.is_comparison() { ty.with_scalar(Scalar::Bool) } else { ty };
            (is_broadcastable && accepts_type && ty.scalar() == Some(scalar)).then_some(result)
        }
    }
}

fn is_valid_constructor(module: &Module, ty: Type, args: &[Type]) -> bool {
    match (ty, args) {
        (_, []) => ty != Type::Void && !ty.is_handle(),
        (Type::Array(array), _) => {
            args.len() == module[array].length as usize && args.iter().all(|&arg| arg == module[array].element)
        }
        (Type::Struct(id), _) => module[id].fields.iter().map(|field| field.ty).eq(args.iter().copied()),
        _ if ty.scalar().is_none() || args.iter().any(|arg| arg.scalar().is_none()) => false,
        (_, [Type::Scalar(_)]) | (Type::Matrix { .. }, [Type::Matrix { .. }]) => true,
        (_, [leading @ .., last]) => {
            let leading_width: usize = leading.iter().map(|arg| usize::from(arg.width())).sum();
            (leading_width + 1..=leading_width + usize::from(last.width())).contains(&ty.width().into())
        }
    }
}
