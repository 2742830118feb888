//! Size expressions: the constant arithmetic in `float w[N * 2]` and `local_size_x = N`.
//!
//! They are interned outside the expression arena, because types share them and transforms must not rewrite them.

use std::ops::Index;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::*;

/// A larger expression is replaced by its value, since it is printed at every use of the type.
const MAX_NODE_COUNT: usize = 32;

/// Equal ids mean structurally equal expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SizeId(u32);

/// Every node is a finite, non-negative scalar and does not overflow, so all targets compute the same value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SizeKind {
    /// The value's bits.
    Literal(u32),
    Constant(VarId),
    /// One component of a vector constant.
    Component(VarId, u8),
    Binary(BinaryOp, SizeId, SizeId),
    Convert(SizeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SizeExpr {
    pub kind: SizeKind,
    pub scalar: Scalar,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct SizeExprs {
    nodes: Vec<SizeExpr>,
    #[serde(skip)]
    ids: FxHashMap<SizeExpr, SizeId>,
}

impl Index<SizeId> for Module {
    type Output = SizeExpr;
    fn index(&self, id: SizeId) -> &SizeExpr {
        &self.sizes.nodes[id.0 as usize]
    }
}

impl SizeExpr {
    pub fn get_literal(self) -> Option<Value> {
        let SizeKind::Literal(bits) = self.kind else { return None };
        Some(if self.scalar == Scalar::Float {
            Value::Float(f32::from_bits(bits))
        } else {
            Value::Uint(bits).convert(self.scalar)
        })
    }
}

impl Module {
    fn intern_size(&mut self, kind: SizeKind, scalar: Scalar) -> SizeId {
        let (node, SizeExprs { nodes, ids }) = (SizeExpr { kind, scalar }, &mut self.sizes);
        *ids.entry(node).or_insert_with(|| {
            nodes.push(node);
            SizeId(nodes.len() as u32 - 1)
        })
    }

    /// The size expression for a constant expression, or `None` if that names no constant or is not plain arithmetic.
    pub fn add_size(&mut self, expr: ExprId) -> Option<SizeId> {
        let (mut node_count, mut has_constant) = (0, false);
        self.visit_expr(expr, &mut |part| {
            node_count += 1;
            has_constant |= matches!(self[part].kind, ExprKind::Var(_));
        });
        (has_constant && node_count <= MAX_NODE_COUNT).then(|| self.convert_to_size(expr))?
    }

    fn convert_to_size(&mut self, expr: ExprId) -> Option<SizeId> {
        let Expr { kind, ty: Type::Scalar(scalar @ (Scalar::Int | Scalar::Uint | Scalar::Float)), .. } = self[expr]
        else {
            return None;
        };
        let value = Some(self.evaluate(expr)?[0]).filter(|value| value.is_finite() && value.as_f64() >= 0.0)?;
        let kind = match kind {
            ExprKind::Var(var) => SizeKind::Constant(var),
            _ if !self.any_subexpr(expr, &mut |part| matches!(self[part].kind, ExprKind::Var(_))) => {
                SizeKind::Literal(if scalar == Scalar::Float {
                    value.as_f32().to_bits()
                } else {
                    value.as_i64() as u32
                })
            }
            ExprKind::Swizzle(base, swizzle) => {
                let ExprKind::Var(var) = self[base].kind else { return None };
                SizeKind::Component(var, swizzle.components()[0])
            }
            ExprKind::Binary(op, left, right) => {
                let kind = SizeKind::Binary(op, self.convert_to_size(left)?, self.convert_to_size(right)?);
                let [left, right] = [self.evaluate(left)?[0], self.evaluate(right)?[0]];
                let is_defined = match op {
                    BinaryOp::Div | BinaryOp::Rem => right.is_true(),
                    _ => !op.is_shift() || right.as_i64() < 32,
                };
                let is_exact =
                    scalar == Scalar::Float || compute_integer_arithmetic(op, left, right) == value.as_i64().into();
                (is_defined && is_exact).then_some(kind)?
            }
            ExprKind::Construct(args) => {
                let &[operand] = &self[args] else { return None };
                let operand = self.convert_to_size(operand)?;
                if self[operand].scalar == scalar {
                    return Some(operand);
                }
                SizeKind::Convert(operand)
            }
            _ => return None,
        };
        Some(self.intern_size(kind, scalar))
    }

    /// Copies a size expression of the module `from`. Fails if `map_constant` has no counterpart for a constant.
    pub fn import_size(
        &mut self,
        from: &Module,
        size: SizeId,
        map_constant: &impl Fn(VarId) -> Option<VarId>,
    ) -> Option<SizeId> {
        let mut import = |operand| self.import_size(from, operand, map_constant);
        let kind = match from[size].kind {
            literal @ SizeKind::Literal(_) => literal,
            SizeKind::Constant(var) => SizeKind::Constant(map_constant(var)?),
            SizeKind::Component(var, index) => SizeKind::Component(map_constant(var)?, index),
            SizeKind::Binary(op, left, right) => SizeKind::Binary(op, import(left)?, import(right)?),
            SizeKind::Convert(operand) => SizeKind::Convert(import(operand)?),
        };
        Some(self.intern_size(kind, from[size].scalar))
    }

    /// Appends the named constants in `size` to `constants`.
    pub fn collect_size_constants(&self, size: SizeId, constants: &mut Vec<VarId>) {
        match self[size].kind {
            SizeKind::Literal(_) => {}
            SizeKind::Constant(var) | SizeKind::Component(var, _) => constants.push(var),
            SizeKind::Binary(_, left, right) => {
                self.collect_size_constants(left, constants);
                self.collect_size_constants(right, constants);
            }
            SizeKind::Convert(operand) => self.collect_size_constants(operand, constants),
        }
    }

    /// `size`, converted to `scalar`, as a new expression.
    pub fn build_size_expr(&mut self, size: SizeId, scalar: Scalar, span: Span) -> ExprId {
        let node = self[size];
        let expr = match node.kind {
            SizeKind::Literal(_) => self.build_literal(node.get_literal().expect("the node is a literal"), span),
            SizeKind::Constant(var) => self.build_var_ref(var, span),
            SizeKind::Component(var, index) => {
                let vector = self.build_var_ref(var, span);
                self.build_access(vector, index.into())
            }
            SizeKind::Binary(op, left, right) => {
                let [left, right] = [left, right].map(|side| self.build_size_expr(side, self[side].scalar, span));
                self.build_binary(op, left, right, Type::Scalar(node.scalar))
            }
            SizeKind::Convert(operand) => self.build_size_expr(operand, node.scalar, span),
        };
        if node.scalar == scalar { expr } else { self.build_constructor(Type::Scalar(scalar), &[expr], span) }
    }

    /// The length of an array, vector or matrix type as a new expression of type `scalar`.
    pub fn build_length(&mut self, ty: Type, scalar: Scalar, span: Span) -> ExprId {
        match self.get_array_size(ty) {
            Some(size) => self.build_size_expr(size, scalar, span),
            None => self.build_literal(
                Value::Uint(self.get_indexable_shape(ty).map_or(0, |it| it.length)).convert(scalar),
                span,
            ),
        }
    }

    /// The greatest valid index of an array, vector or matrix type as a new expression of type `scalar`.
    pub fn build_last_index(&mut self, ty: Type, scalar: Scalar, span: Span) -> ExprId {
        let Some(size) = self.get_array_size(ty) else {
            let last_index = self.get_indexable_shape(ty).map_or(0, |it| it.length.saturating_sub(1));
            return self.build_literal(Value::Uint(last_index).convert(scalar), span);
        };
        if let SizeKind::Binary(BinaryOp::Add, left, right) = self[size].kind
            && self[right].kind == SizeKind::Literal(1)
        {
            return self.build_size_expr(left, scalar, span);
        }
        let (length, one) =
            (self.build_size_expr(size, scalar, span), self.build_literal(Value::Int(1).convert(scalar), span));
        self.build_binary(BinaryOp::Sub, length, one, Type::Scalar(scalar))
    }
}
