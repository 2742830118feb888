//! Takes derivatives before a loop, where a value in it is a linear function of values that the loop does not change.
//!
//! ```text
//! while (…) texture(s, uv * scale + offset);       vec2 uv_ddx = dFdx(uv), uv_ddy = dFdy(uv);
//!                                                  while (…) textureGrad(s, …, uv_ddx * scale, uv_ddy * scale);
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::analysis::uniformity::Uniformity;
use crate::ir::*;
use crate::source::Span;

/// Locals are substituted by their values, which could take exponential time.
const MAX_NODES_PER_DERIVATIVE: u32 = 128;

/// A rewrite that has been built but not applied.
pub struct HoistedGradients {
    declarations: Vec<Stmt>,
    replacements: Vec<(ExprId, ExprId)>,
}

impl HoistedGradients {
    /// Covers as many of `operations` as possible. They are texture samples and derivatives inside `loop_stmt`.
    pub fn build(module: &mut Module, uniformity: &Uniformity, loop_stmt: &Stmt, operations: &[ExprId]) -> Self {
        let mut builder = Builder::new(module, uniformity, loop_stmt);
        let replacements =
            operations.iter().filter_map(|&expr| Some((expr, builder.rewrite_operation(expr)?))).collect();
        Self { replacements, declarations: builder.declarations }
    }

    pub fn operation_count(&self) -> usize {
        self.replacements.len()
    }

    /// Returns the declarations that must precede the loop.
    pub fn apply(self, module: &mut Module) -> Vec<Stmt> {
        for (operation, replacement) in self.replacements {
            module.add_note(
                module[operation].span,
                "FXC rejects derivatives in this loop, so this one is hoisted out of it.",
            );
            module.replace_expr(operation, replacement);
        }
        self.declarations
    }
}

/// The derivative cannot be taken before the loop.
struct NotLinear;

struct Builder<'a> {
    module: &'a mut Module,
    uniformity: &'a Uniformity,
    /// Declared or assigned anywhere in the loop.
    variant_vars: Vec<VarId>,
    /// Assigned in the loop body, so their value at a declaration may differ from their value at a texture sample.
    assigned_vars: FxHashSet<VarId>,
    initializers: FxHashMap<VarId, ExprId>,
    declarations: Vec<Stmt>,
    /// The operand, the derivative, and the variable that holds the result.
    hoisted: Vec<(ExprId, Builtin, VarId)>,
    remaining_nodes: u32,
}

impl<'a> Builder<'a> {
    fn new(module: &'a mut Module, uniformity: &'a Uniformity, loop_stmt: &Stmt) -> Self {
        let (mut assigned_vars, mut initializers) = (FxHashSet::default(), FxHashMap::default());
        let StmtKind::Loop(loop_node) = &loop_stmt.kind else { unreachable!("gradients are hoisted out of loops") };
        loop_node.body.visit(&mut |stmt| {
            initializers.extend(if let StmtKind::Declare(var, Some(value)) = stmt.kind {
                Some((var, value))
            } else {
                None
            });
            stmt.exprs().for_each(|expr| module.for_each_written_var(expr, &mut |var| _ = assigned_vars.insert(var)));
        });
        let variant_vars = module.collect_written_vars(loop_stmt);
        Self {
            module,
            uniformity,
            variant_vars,
            assigned_vars,
            initializers,
            declarations: Vec::new(),
            hoisted: Vec::new(),
            remaining_nodes: 0,
        }
    }

    fn rewrite_operation(&mut self, expr: ExprId) -> Option<ExprId> {
        let counts = (self.declarations.len(), self.hoisted.len());
        let replacement = self.try_rewrite_operation(expr).ok();
        if replacement.is_none() {
            self.declarations.truncate(counts.0);
            self.hoisted.truncate(counts.1);
        }
        replacement
    }

    fn try_rewrite_operation(&mut self, expr: ExprId) -> Result<ExprId, NotLinear> {
        let Expr { kind: ExprKind::Builtin(builtin, args), ty, span, .. } = self.module[expr] else {
            return Err(NotLinear);
        };
        let mut args = self.module.copy_args(args);
        match builtin {
            Builtin::Sample | Builtin::SampleBias => {
                let operation = self.module.decode_texture_operation(expr).ok_or(NotLinear)?;
                let (position, bias) = (operation.position.ok_or(NotLinear)?, operation.extra_args.first().copied());
                let offset = operation.offset;
                let is_costly = Traits::EFFECTS | Traits::CALLS | Traits::SAMPLES;
                if bias.is_some_and(|bias| self.module[bias].has_any_trait(is_costly)) {
                    return Err(NotLinear);
                }
                args.retain(|arg| Some(*arg) != bias && Some(*arg) != offset);
                for axis in [Builtin::DFdx, Builtin::DFdy] {
                    let gradient = self.build_derivative(position, axis)?;
                    args.push(bias.map_or(gradient, |bias| {
                        let bias = self.module.duplicate_expr(bias);
                        let scale = self.module.build_builtin_call(Builtin::Exp2, &[bias], Type::FLOAT, Span::NONE);
                        self.module.build_binary(BinaryOp::Mul, gradient, scale, self.module[position].ty)
                    }));
                }
                args.extend(offset);
                Ok(self.module.build_builtin_call(Builtin::SampleGrad, &args, ty, span))
            }
            _ if !builtin.is_derivative() || self.module[args[0]].has_any_trait(Traits::EFFECTS) => Err(NotLinear),
            Builtin::Fwidth => {
                let slopes =
                    [self.build_derivative(args[0], Builtin::DFdx)?, self.build_derivative(args[0], Builtin::DFdy)?];
                let [x, y] = slopes.map(|slope| self.module.build_builtin_call(Builtin::Abs, &[slope], ty, Span::NONE));
                Ok(self.module.build_binary(BinaryOp::Add, x, y, ty))
            }
            _ => self.build_derivative(args[0], builtin),
        }
    }

    fn build_derivative(&mut self, expr: ExprId, axis: Builtin) -> Result<ExprId, NotLinear> {
        self.remaining_nodes = MAX_NODES_PER_DERIVATIVE;
        let derivative = self.differentiate(expr, axis)?;
        Ok(derivative.unwrap_or_else(|| self.module.build_zero(self.module[expr].ty, Span::NONE)))
    }

    /// Returns the derivative of `expr` along `axis`, or `None` if it is zero.
    fn differentiate(&mut self, expr: ExprId, axis: Builtin) -> Result<Option<ExprId>, NotLinear> {
        self.remaining_nodes = self.remaining_nodes.checked_sub(1).ok_or(NotLinear)?;
        let Expr { kind, ty, .. } = self.module[expr];
        if !self.uniformity.is_varying(self.module, expr) {
            return Ok(None);
        }
        if !ty.is_scalar_or_vector() || ty.scalar() != Some(Scalar::Float) {
            return Err(NotLinear);
        }
        let is_repeatable = !self.module[expr].has_any_trait(Traits::EFFECTS | Traits::CALLS | Traits::SAMPLES);
        if is_repeatable && !self.module.accesses_any_var(expr, &self.variant_vars) {
            return Ok(Some(self.hoist_derivative(expr, axis)));
        }
        let negate = |module: &mut Module, operand| {
            module.add_expr(ExprKind::Unary(UnaryOp::Negate, operand), module[operand].ty, Span::NONE)
        };
        let derivative = match kind {
            ExprKind::Var(var) if !self.assigned_vars.contains(&var) => {
                self.differentiate(*self.initializers.get(&var).ok_or(NotLinear)?, axis)?
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => {
                self.differentiate(operand, axis)?.map(|it| negate(self.module, it))
            }
            ExprKind::Swizzle(base, swizzle) => {
                self.differentiate(base, axis)?.map(|base| self.module.build_swizzle(base, swizzle, Span::NONE))
            }
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) => {
                match (self.differentiate(left, axis)?, self.differentiate(right, axis)?) {
                    (Some(left), Some(right)) => Some(self.module.build_binary(op, left, right, ty)),
                    (None, Some(right)) if op == BinaryOp::Sub => Some(negate(self.module, right)),
                    (left, right) => left.or(right),
                }
            }
            ExprKind::Binary(op @ (BinaryOp::Mul | BinaryOp::MatMul | BinaryOp::Div), left, right) => {
                let (left, right) = if self.is_coefficient(right) {
                    (self.differentiate(left, axis)?, Some(self.module.duplicate_expr(right)))
                } else if op != BinaryOp::Div && self.is_coefficient(left) {
                    (Some(self.module.duplicate_expr(left)), self.differentiate(right, axis)?)
                } else {
                    return Err(NotLinear);
                };
                left.zip(right).map(|(left, right)| self.module.build_binary(op, left, right, ty))
            }
            ExprKind::Construct(args) => {
                let mut parts = self.module.copy_args(args);
                for part in &mut parts {
                    let part_type = self.module[*part].ty.with_scalar(Scalar::Float);
                    *part = self
                        .differentiate(*part, axis)?
                        .unwrap_or_else(|| self.module.build_zero(part_type, Span::NONE));
                }
                Some(self.module.build_constructor(ty, &parts, Span::NONE))
            }
            _ => return Err(NotLinear),
        };
        // A scalar that was added to a vector.
        Ok(derivative
            .map(|it| if self.module[it].ty == ty { it } else { self.module.build_constructor(ty, &[it], Span::NONE) }))
    }

    /// Whether `expr` is uniform, and can be evaluated again at a later point of the iteration.
    fn is_coefficient(&self, expr: ExprId) -> bool {
        let module = &*self.module;
        let mut is_assigned =
            |it: ExprId| matches!(module[it].kind, ExprKind::Var(var) if self.assigned_vars.contains(&var));
        !module[expr].has_any_trait(Traits::EFFECTS | Traits::CALLS | Traits::SAMPLES)
            && !self.uniformity.is_varying(module, expr)
            && !module.any_subexpr(expr, &mut is_assigned)
    }

    fn hoist_derivative(&mut self, expr: ExprId, axis: Builtin) -> ExprId {
        let module = &mut *self.module;
        let known =
            self.hoisted.iter().find(|(other, builtin, _)| *builtin == axis && module.is_same_lvalue(*other, expr));
        let var = known.map(|&(.., var)| var).unwrap_or_else(|| {
            let (TargetIntrinsic::Native(suffix) | TargetIntrinsic::Polyfill(suffix, _)) = axis.info().hlsl;
            let (ty, operand) = (module[expr].ty, module.duplicate_expr(expr));
            module.set_span_recursively(operand, Span::NONE);
            let var = module.add_temporary(&format!("{}_{suffix}", module.derive_temporary_name(expr)), ty);
            let derivative = module.build_builtin_call(axis, &[operand], ty, Span::NONE);
            self.declarations.push(Stmt::new(StmtKind::Declare(var, Some(derivative)), Span::NONE));
            self.hoisted.push((expr, axis, var));
            var
        });
        module.build_var_ref(var, Span::NONE)
    }
}
