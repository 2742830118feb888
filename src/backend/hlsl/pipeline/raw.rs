//! Lowers a buffer that is not an array of small elements to a byte address buffer.
//!
//! ```text
//! b.hits[i].t = 1.;        b.Store(4 + 8 * i, asuint(1.0));
//! ```
//!
//! Afterwards the variable is only indexed by byte offset, and the type of the index expression is the accessed type.

use crate::backend::emit::CLikeEmitter;
use crate::backend::hlsl::{Dialect, Printer};
use crate::ir::*;
use crate::source::{SourceDiagnostic, Span};

/// Values are copied scalar by scalar, so code size grows with the size of the value.
const MAX_COPIED_SCALARS: usize = 1024;

struct Rewriter<'a> {
    module: &'a mut Module,
    var: VarId,
    placement: TypeLayout,
    /// The source also declares a byte address buffer, so its addresses are multiples of four.
    is_raw: bool,
    /// The first lvalue that is too large to copy or has a double type.
    unsupported_span: Option<Span>,
}

/// Rewrites all accesses to `var`. Returns the offset and stride of the buffer's trailing array.
pub fn lower_to_byte_address_buffer(
    module: &mut Module,
    var: VarId,
    dialect: Dialect,
) -> Result<(u32, u32), SourceDiagnostic> {
    let (ty, placement) = (module[var].ty, LayoutRules::Tight.compute_default_layout(module, module[var].ty));
    let (start, last) = match &placement.parts {
        LayoutKind::Fields(fields) => fields.last().map_or((0, &placement), |(offset, last)| (*offset, last)),
        _ => (0, &placement),
    };
    let stride = if let LayoutKind::Elements { stride, .. } = last.parts { stride } else { 4 };
    let is_raw = module.interface.find_resource(var).is_some_and(|it| it.is_raw);
    let (mut unsupported_span, mut roots) = (None, Vec::new());
    module.rewrite_bodies(|module, _, body| {
        let mut rewriter = Rewriter { module, var, placement: placement.clone(), is_raw, unsupported_span };
        body.rewrite(&mut |block| {
            std::mem::take(&mut block.stmts).into_iter().for_each(|stmt| rewriter.split_store(stmt, &mut block.stmts))
        });
        body.visit(&mut |stmt| roots.extend(stmt.exprs()));
        roots.drain(..).for_each(|root| rewriter.rewrite_accesses(root));
        unsupported_span = rewriter.unsupported_span;
    });
    module[var].ty = module.intern_array_type(Type::UINT, 0);
    if let Type::Struct(id) = ty {
        super::buffers::remove_struct_if_unused(module, id);
    }
    let construct = "a copy of doubles, or of more than 1,024 scalars, to or from a byte-address buffer";
    unsupported_span.map_or(Ok((start, stride)), |span| Err(dialect.unsupported_error(span, construct)))
}

impl Rewriter<'_> {
    fn check_copyable(&mut self, lvalue: ExprId) -> bool {
        let Expr { ty, span, .. } = self.module[lvalue];
        let is_copyable = !ty.is_double() && self.module.scalar_count(ty) <= MAX_COPIED_SCALARS;
        self.unsupported_span = self.unsupported_span.or((!is_copyable).then_some(span));
        is_copyable
    }

    /// Splits a store to the buffer into plain stores of scalars or whole vectors.
    fn split_store(&mut self, stmt: Stmt, out: &mut Vec<Stmt>) {
        let (module, span) = (&mut *self.module, stmt.span);
        let StmtKind::Expr(store) = stmt.kind else { return out.push(stmt) };
        let (op, target, value) = match module[store].kind {
            ExprKind::Assign(op, target, value) if module.find_root_variable(target) == Some(self.var) => {
                (op, target, value)
            }
            ExprKind::Step { op, target, .. } if module.find_root_variable(target) == Some(self.var) => {
                let one = Value::Int(1).convert(module[target].ty.scalar().unwrap_or(Scalar::Int));
                (Some(op), target, module.build_literal(one, span))
            }
            _ => return out.push(stmt),
        };
        let ty = module[target].ty;
        let value = op.map_or(value, |op| {
            let old = module.duplicate_expr(target);
            module.build_binary(op, old, value, ty)
        });
        if ty.is_scalar() || (ty.is_vector() && !matches!(module[target].kind, ExprKind::Swizzle(..))) {
            return out.push(module.build_assignment(target, value, span));
        }
        if !module.is_simple(value) || module.references_var(value, self.var) {
            out.push(module.move_to_temporary(value, "value", span));
        }
        if self.check_copyable(target) {
            for index in 0..self.module.get_member_types(ty).len() as u32 {
                let [to, from] = [target, value].map(|aggregate| self.build_member_access(aggregate, index));
                let store = self.module.build_assignment(to, from, span);
                self.split_store(store, out);
            }
        }
    }

    fn build_member_access(&mut self, aggregate: ExprId, index: u32) -> ExprId {
        let aggregate = self.module.duplicate_expr(aggregate);
        self.module.build_access(aggregate, index)
    }

    fn rewrite_accesses(&mut self, expr: ExprId) {
        let Expr { kind, ty, span, .. } = self.module[expr];
        match kind {
            ExprKind::Builtin(Builtin::ArrayLength, args)
                if self.module.find_root_variable(self.module[args][0]) == Some(self.var) =>
            {
                let array = self.module[args][0];
                self.module.set_expr_kind(array, ExprKind::Var(self.var));
                self.module[array].ty = Type::Void;
            }
            ExprKind::Swizzle(base, _) if ty.is_vector() => self.rewrite_accesses(base),
            _ if self.module.find_root_variable(expr) != Some(self.var) => {
                self.module.collect_operands(expr).into_iter().for_each(|operand| self.rewrite_accesses(operand))
            }
            _ if !self.check_copyable(expr) => {}
            _ if ty.is_scalar_or_vector() => {
                let (mut bytes, mut dynamic_terms) = (0, Vec::new());
                self.accumulate_address(expr, &mut bytes, &mut dynamic_terms);
                let module = &mut *self.module;
                let constant_term = (bytes > 0 || dynamic_terms.is_empty())
                    .then(|| module.build_literal(Value::Int(bytes as i32), span));
                let sum = constant_term
                    .into_iter()
                    .chain(dynamic_terms)
                    .reduce(|a, b| module.build_binary(BinaryOp::Add, a, b, Type::INT));
                let buffer = module.add_expr(ExprKind::Var(self.var), Type::Void, span);
                module.set_expr_kind(expr, ExprKind::Index(buffer, sum.expect("an address has a term")));
            }
            _ => {
                let parts: Vec<_> = (0..self.module.get_member_types(ty).len() as u32)
                    .map(|index| self.build_member_access(expr, index))
                    .collect();
                parts.iter().for_each(|&part| self.rewrite_accesses(part));
                let aggregate = self.module.build_constructor(ty, &parts, span);
                self.module.replace_expr(expr, aggregate);
            }
        }
    }

    fn build_byte_offset(&mut self, index: ExprId, stride: u32) -> ExprId {
        match self.module[index].kind {
            // The source's byte address, which the front end converted to an index.
            ExprKind::Binary(BinaryOp::Div, address, divisor)
                if stride == 4 && self.is_raw && self.module.evaluate_integer(divisor) == Some(4) =>
            {
                address
            }
            _ => {
                let stride = self.module.build_literal(Value::Int(stride as i32), Span::NONE);
                self.module.build_binary(BinaryOp::Mul, stride, index, Type::INT)
            }
        }
    }

    /// Accumulates the address of `lvalue` in `bytes` and `dynamic_terms`, and returns the layout of `lvalue`.
    fn accumulate_address(&mut self, lvalue: ExprId, bytes: &mut u32, dynamic_terms: &mut Vec<ExprId>) -> TypeLayout {
        let kind = self.module[lvalue].kind;
        let Some(base) = self.module.get_operand(kind, 0) else { return self.placement.clone() };
        let (stride, inner) = match (self.accumulate_address(base, bytes, dynamic_terms).parts, kind) {
            (LayoutKind::Fields(mut fields), ExprKind::Field(_, field)) => fields.swap_remove(field as usize),
            (LayoutKind::Elements { stride, element_layout: each }, _) => (stride, *each),
            (LayoutKind::Matrix { stride, .. }, _) => (stride, TypeLayout::default()),
            _ => (4, TypeLayout::default()),
        };
        let count = match kind {
            ExprKind::Swizzle(_, swizzle) => swizzle.components()[0].into(),
            ExprKind::Index(_, index) => self.module.evaluate_integer(index).unwrap_or_else(|| {
                self.rewrite_accesses(index);
                dynamic_terms.push(self.build_byte_offset(index, stride));
                0
            }),
            _ => 1,
        };
        *bytes = bytes.wrapping_add(stride.wrapping_mul(count as u32));
        inner
    }
}

impl Printer<'_> {
    /// Returns the buffer and address if `lvalue` is an access to a byte address buffer.
    pub(in crate::backend::hlsl) fn as_raw_access(&self, lvalue: ExprId) -> Option<(ExprId, ExprId)> {
        let ExprKind::Index(buffer, address) = self.module[lvalue].kind else { return None };
        matches!(self.module[buffer].kind, ExprKind::Var(var) if self.buffers.raw.contains_key(&var))
            .then_some((buffer, address))
    }

    /// Emits a store of `value` to `lvalue`, or a load if `value` is `None`.
    pub(in crate::backend::hlsl) fn emit_raw_access(&mut self, lvalue: ExprId, value: Option<ExprId>) {
        let (Some((buffer, address)), ty) = (self.as_raw_access(lvalue), self.module[lvalue].ty) else { return };
        let scalar = ty.scalar().filter(|&scalar| scalar != Scalar::Uint);
        let cast = scalar.filter(|_| value.is_none()).map(|scalar| format!("as{}(", scalar.name()));
        self.write_str(cast.as_deref().unwrap_or_default());
        self.emit_mapped_expression(buffer);
        self.write_str(if value.is_some() { ".Store" } else { ".Load" });
        self.write_str(["", "2", "3", "4"][usize::from(ty.width()) - 1]);
        self.out.open_delimiter('(');
        self.emit_mapped_expression(address);
        if let Some(value) = value {
            self.emit_separator();
            self.write_str(scalar.map_or("", |_| "asuint"));
            self.emit_parenthesized_if(scalar.is_some(), value);
        }
        self.out.close_delimiter(')');
        self.write_str(cast.map_or("", |_| ")"));
    }
}
