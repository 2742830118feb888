//! Rewrites each load and store of a variable whose type the layout solver changed.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::layout_solver::Representation;
use crate::ir::*;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};

/// An lvalue of the new type, and the representation in it of a value of the original type.
#[derive(Clone)]
struct StorageView {
    lvalue: ExprId,
    stored: Rc<Representation>,
}

struct Rewriter<'a> {
    module: &'a mut Module,
    changed: &'a FxHashMap<VarId, Rc<Representation>>,
    /// The span of the code being rewritten, which its replacement inherits.
    span: Span,
    error: Option<SourceDiagnostic>,
}

pub fn rewrite_accesses(
    module: &mut Module,
    changed: &FxHashMap<VarId, Rc<Representation>>,
) -> Result<(), SourceDiagnostic> {
    let mut fault = None;
    if !changed.is_empty() {
        module.rewrite_bodies(|module, _, body| {
            let mut rewriter = Rewriter { module, changed, span: Span::NONE, error: None };
            body.rewrite(&mut |block| {
                std::mem::take(&mut block.stmts)
                    .into_iter()
                    .for_each(|stmt| rewriter.rewrite_statement(stmt, &mut block.stmts))
            });
            fault = fault.take().or(rewriter.error);
        });
    }
    fault.map_or(Ok(()), Err)
}

impl Rewriter<'_> {
    fn is_changed(&self, expr: ExprId) -> bool {
        self.module.find_root_variable(expr).is_some_and(|var| self.changed.contains_key(&var))
    }

    /// Creates a view of `lvalue`, descending into the field that holds the value if `stored` is a `Field`.
    fn create_view(&mut self, lvalue: ExprId, stored: &Rc<Representation>) -> StorageView {
        match &**stored {
            Representation::Field(field, inner) => {
                StorageView { lvalue: self.module.build_access(lvalue, *field), stored: inner.clone() }
            }
            _ => StorageView { lvalue, stored: stored.clone() },
        }
    }

    /// Returns a view of part `index` of a value stored as `Elements` or `Flattened`. `view` remains usable.
    fn get_part_view(&mut self, view: &StorageView, index: u32) -> StorageView {
        let lvalue = self.module.duplicate_expr(view.lvalue);
        match &*view.stored {
            Representation::Flattened(parts) => self.create_view(lvalue, &parts[index as usize]),
            Representation::Elements(element_representation) => {
                let element = self.module.build_access(lvalue, index);
                self.create_view(element, element_representation)
            }
            _ => view.clone(),
        }
    }

    /// Returns the view of the lvalue `expr`. The error is the longest prefix of its access chain that has a view.
    fn resolve_view(&mut self, expr: ExprId) -> Result<StorageView, ExprId> {
        let Expr { kind, span, .. } = self.module[expr];
        let (ExprKind::Index(base, _) | ExprKind::Field(base, _) | ExprKind::Swizzle(base, _)) = kind else {
            let var = self.module.find_root_variable(expr).ok_or(expr)?;
            let (whole, changed) = (self.module.build_var_ref(var, span), self.changed);
            return Ok(self.create_view(whole, &changed[&var]));
        };
        let view = self.resolve_view(base)?;
        self.apply_access(view, kind, span).ok_or(base)
    }

    /// Applies the index, field or swizzle of `access` to `view`, if the stored form allows that.
    fn apply_access(&mut self, view: StorageView, access: ExprKind, span: Span) -> Option<StorageView> {
        let step = match access {
            ExprKind::Index(_, index) => self.module.evaluate_integer(index).map(|index| index as u32),
            ExprKind::Field(_, field) => Some(field),
            ExprKind::Swizzle(_, swizzle) => swizzle.components().as_array().map(|&[component]| component.into()),
            _ => None,
        };
        let inner = match (&*view.stored, access, step) {
            (Representation::Unchanged | Representation::BoolAsUint, ..) => &view.stored,
            (Representation::Widened(inner), ..) | (Representation::Elements(inner), ExprKind::Index(..), _) => inner,
            (Representation::Flattened(_) | Representation::Elements(_), _, Some(step)) => {
                return Some(self.get_part_view(&view, step));
            }
            (Representation::Flattened(parts), ExprKind::Swizzle(_, swizzle), _) => {
                let picked = swizzle.components().iter().map(|&component| parts[usize::from(component)].clone());
                return Some(StorageView {
                    lvalue: view.lvalue,
                    stored: Rc::new(Representation::Flattened(picked.collect())),
                });
            }
            _ => return None,
        };
        let lvalue = match access {
            ExprKind::Swizzle(_, swizzle) => self.module.build_swizzle(view.lvalue, swizzle, span),
            ExprKind::Index(_, index) => {
                let element = self.module.get_indexable_shape(self.module[view.lvalue].ty)?.element;
                self.module.add_expr(ExprKind::Index(view.lvalue, index), element, span)
            }
            _ => self.module.build_access(view.lvalue, step.unwrap_or(0)),
        };
        Some(self.create_view(lvalue, inner))
    }

    /// A view of each component of `target`, if that is a row of the transposed `matrix` or a part of such a row.
    fn view_transposed_components(&mut self, matrix: ExprId, target: ExprId) -> Option<Vec<StorageView>> {
        let (kind, span) = (self.module[target].kind, self.module[target].span);
        let row = self.module.get_operand(kind, 0).filter(|&base| base != matrix).unwrap_or(target);
        let ExprKind::Index(_, row_index) = self.module[row].kind else { return None };
        let create_index =
            |module: &mut Module, component: u8| module.build_literal(Value::Int(component.into()), span);
        let column_indices: Vec<_> = match kind {
            _ if row == target => {
                (0..self.module[row].ty.width()).map(|component| create_index(self.module, component)).collect()
            }
            ExprKind::Swizzle(_, swizzle) => {
                swizzle.components().iter().map(|&component| create_index(self.module, component)).collect()
            }
            ExprKind::Index(_, index) => vec![index],
            _ => return None,
        };
        let has_one_row = self.module.get_indexable_shape(self.module[matrix].ty)?.length == 1;
        let view_component = |column_index: ExprId| {
            let copy = self.module.duplicate_expr(matrix);
            let StorageView { lvalue, stored } = self.resolve_view(copy).ok()?;
            let Representation::Transposed(inner) = &*stored else { return None };
            let columns = self.create_view(lvalue, inner);
            let indices = [column_index, row_index].map(|index| self.module.duplicate_expr(index));
            indices[..2 - usize::from(has_one_row)]
                .iter()
                .try_fold(columns, |view, &index| self.apply_access(view, ExprKind::Index(copy, index), span))
        };
        column_indices.into_iter().map(view_component).collect()
    }

    /// The value that `target op= value` stores. Without a `value` it is 1, as for `++`.
    fn compute_stored_value(&mut self, op: Option<BinaryOp>, target: ExprId, value: Option<ExprId>) -> ExprId {
        let ty = self.module[target].ty;
        let one = Value::Int(1).convert(ty.scalar().unwrap_or(Scalar::Int));
        let value = value.unwrap_or_else(|| self.module.build_literal(one, self.module[target].span));
        let Some(op) = op else { return value };
        let old = self.module.duplicate_expr(target);
        self.rewrite_load(old);
        self.module.build_binary(op, old, value, ty)
    }

    fn narrow_vector(&mut self, lvalue: ExprId, ty: Type) -> ExprId {
        self.module.build_swizzle(lvalue, Swizzle::new(&[0, 1, 2, 3][..ty.width().into()], false), self.span)
    }

    /// Returns the types of the parts of `ty`, or an empty list once the module exceeds the growth limit.
    fn get_part_types(&mut self, ty: Type) -> Vec<Type> {
        self.error = self.error.take().or(limit_checks::check_growth(self.module, self.span).err());
        if self.error.is_some() { Vec::new() } else { self.module.get_member_types(ty) }
    }

    fn build_load(&mut self, view: StorageView, ty: Type) -> ExprId {
        match &*view.stored {
            Representation::Unchanged | Representation::Field(..) => view.lvalue,
            Representation::BoolAsUint => self.module.build_constructor(ty, &[view.lvalue], self.span),
            Representation::Atomic => {
                self.module.build_builtin_call(Builtin::AtomicLoad, &[view.lvalue], ty, self.span)
            }
            Representation::Widened(inner) => {
                let lvalue = self.narrow_vector(view.lvalue, ty);
                self.build_load(StorageView { lvalue, stored: inner.clone() }, ty)
            }
            Representation::Transposed(inner) => {
                let inner = self.create_view(view.lvalue, inner);
                let stored_type = self.module.transpose_type(ty);
                let matrix = self.build_load(inner, stored_type);
                self.module.transpose_matrix(matrix)
            }
            Representation::Elements(_) | Representation::Flattened(_) => {
                let types = (0..).zip(self.get_part_types(ty));
                let parts: Vec<_> = types
                    .map(|(index, ty)| {
                        let part = self.get_part_view(&view, index);
                        self.build_load(part, ty)
                    })
                    .collect();
                self.module.build_constructor(ty, &parts, self.span)
            }
        }
    }

    fn build_store(&mut self, view: StorageView, mut value: ExprId, out: &mut Vec<Stmt>) {
        let (ty, span) = (self.module[value].ty, self.span);
        match &*view.stored {
            Representation::Unchanged | Representation::Field(..) => {
                out.push(self.module.build_assignment(view.lvalue, value, span))
            }
            Representation::BoolAsUint => {
                value = self.module.build_constructor(self.module[view.lvalue].ty, &[value], span);
                out.push(self.module.build_assignment(view.lvalue, value, span));
            }
            Representation::Atomic => {
                let store =
                    self.module.build_builtin_call(Builtin::AtomicStore, &[view.lvalue, value], Type::Void, span);
                out.push(Stmt::new(StmtKind::Expr(store), span));
            }
            Representation::Widened(inner) => {
                let lvalue = self.narrow_vector(view.lvalue, ty);
                self.build_store(StorageView { lvalue, stored: inner.clone() }, value, out);
            }
            Representation::Transposed(inner) => {
                if !ty.is_matrix() && !self.module.is_simple(value) {
                    out.push(self.module.move_to_temporary(value, "value", span));
                }
                let (inner, matrix) = (self.create_view(view.lvalue, inner), self.module.transpose_matrix(value));
                self.build_store(inner, matrix, out);
            }
            Representation::Elements(_) | Representation::Flattened(_) => {
                // Loads of later parts must not observe the stores of earlier parts.
                let is_local = |var: VarId| !matches!(self.module[var].storage, Storage::Resource(_) | Storage::Shared);
                if !self.module.is_simple(value) || !self.module.find_root_variable(value).is_some_and(is_local) {
                    out.push(self.module.move_to_temporary(value, "value", span));
                }
                for index in 0..self.get_part_types(ty).len() as u32 {
                    let (part, whole) = (self.get_part_view(&view, index), self.module.duplicate_expr(value));
                    let value = self.module.build_access(whole, index);
                    self.build_store(part, value, out);
                }
            }
        }
    }

    fn rewrite_indices(&mut self, lvalue: ExprId) {
        self.module.collect_indices(lvalue).into_iter().for_each(|index| self.rewrite_expression(index));
    }

    /// Replaces `lvalue` by a load of its value. Its indices must already be rewritten.
    fn rewrite_load(&mut self, lvalue: ExprId) {
        let Expr { ty, span, .. } = self.module[lvalue];
        match self.resolve_view(lvalue) {
            Ok(view) => {
                self.span = span;
                let value = self.build_load(view, ty);
                self.module.replace_expr(lvalue, value);
            }
            Err(prefix) if prefix != lvalue => self.rewrite_load(prefix),
            Err(_) => {}
        }
    }

    fn rewrite_expression(&mut self, expr: ExprId) {
        let (kind, mut operands) = (self.module[expr].kind, self.module.collect_operands(expr));
        if self.is_changed(expr) {
            self.rewrite_indices(expr);
            return self.rewrite_load(expr);
        }
        if matches!(kind, ExprKind::Builtin(builtin, _) if builtin.is_atomic() || builtin == Builtin::ArrayLength)
            && self.is_changed(operands[0])
        {
            let lvalue = operands.remove(0);
            self.rewrite_indices(lvalue);
            match self.resolve_view(lvalue) {
                Ok(view) if !matches!(*view.stored, Representation::Widened(_)) => {
                    self.module.replace_expr(lvalue, view.lvalue)
                }
                Ok(view) => {
                    let first = self.narrow_vector(view.lvalue, Type::INT);
                    self.module.replace_expr(lvalue, first);
                }
                Err(_) => {
                    self.error = Some(SourceDiagnostic::error(
                        DiagnosticCode::UnsupportedByTarget,
                        self.module[lvalue].span,
                        "The layout of this buffer allows an atomic only at a constant index.",
                    ))
                }
            }
        }
        operands.into_iter().for_each(|operand| self.rewrite_expression(operand));
        if let ExprKind::Binary(BinaryOp::MatMul, left, right) = kind {
            self.fold_transposed_product(expr, left, right);
        }
    }

    /// Rewrites `v * transpose(m)` as `m * v`.
    fn fold_transposed_product(&mut self, product: ExprId, left: ExprId, right: ExprId) {
        let strip_transpose = |side: ExprId| match self.module[side].kind {
            ExprKind::Builtin(Builtin::Transpose, args) => Some(self.module[args][0]),
            _ => self.module[side].ty.is_vector().then_some(side),
        };
        let (Some(left), Some(right), false) =
            (strip_transpose(left), strip_transpose(right), self.module[product].has_any_trait(Traits::EFFECTS))
        else {
            return;
        };
        let Expr { ty, span, .. } = self.module[product];
        self.module.set_expr_kind(product, ExprKind::Binary(BinaryOp::MatMul, right, left));
        if ty.is_matrix() {
            self.module[product].ty = self.module.transpose_type(ty);
            self.module
                .wrap_expr(product, |module, inner| module.build_builtin_call(Builtin::Transpose, &[inner], ty, span));
        }
    }

    fn rewrite_statement(&mut self, stmt: Stmt, out: &mut Vec<Stmt>) {
        let store = if let StmtKind::Expr(expr) = stmt.kind { Some((expr, self.module[expr].kind)) } else { None };
        let (store, op, target, value) = match store {
            Some((store, ExprKind::Assign(op, target, value))) if self.is_changed(target) => {
                (store, op, target, Some(value))
            }
            Some((store, ExprKind::Step { op, target, .. })) if self.is_changed(target) => {
                (store, Some(op), target, None)
            }
            _ => {
                stmt.exprs().for_each(|expr| self.rewrite_expression(expr));
                return out.push(stmt);
            }
        };
        self.rewrite_indices(target);
        value.into_iter().for_each(|value| self.rewrite_expression(value));
        let span = stmt.span;
        match self.resolve_view(target) {
            Ok(view) if *view.stored == Representation::Unchanged => {
                self.module.replace_expr(target, view.lvalue);
                out.push(stmt);
            }
            Ok(view) => {
                let value = self.compute_stored_value(op, target, value);
                self.span = span;
                self.build_store(view, value, out);
            }
            // Other invocations may store to the rest of the matrix at the same time.
            Err(matrix) if let Some(components) = self.view_transposed_components(matrix, target) => {
                let value = self.compute_stored_value(op, target, value);
                self.span = span;
                if let [component] = &components[..] {
                    return self.build_store(component.clone(), value, out);
                }
                out.push(self.module.move_to_temporary(value, "row", span));
                for (index, component) in (0..).zip(components) {
                    let row = self.module.duplicate_expr(value);
                    let part = self.module.build_access(row, index);
                    self.build_store(component, part, out);
                }
            }
            // Load the accessible prefix into a temporary, modify the temporary, and store it back.
            Err(prefix) => {
                let whole = self.module.duplicate_expr(prefix);
                let declaration = self.module.move_to_temporary(prefix, "whole", span);
                declaration.exprs().for_each(|value| self.rewrite_load(value));
                out.extend([declaration, Stmt::new(StmtKind::Expr(store), span)]);
                let (view, changed) = (self.resolve_view(whole), self.module.duplicate_expr(prefix));
                self.span = span;
                view.into_iter().for_each(|view| self.build_store(view, changed, out));
            }
        }
    }
}
