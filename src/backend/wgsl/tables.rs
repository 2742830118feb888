//! WGSL guarantees array constructors of only 2,047 elements, so a longer array is split into rows.
//!
//! ```text
//! uint data[3000] = uint[](…);  data[i]          Row data[2] = …;  data[i / 2000].values[i % 2000]
//! ```
//!
//! The array's type changes everywhere, so such arrays can still be copied and passed. A row is a struct because
//! GLSL ES 3.00, which the WebGL2 fallback uses, has no arrays of arrays.

use crate::ir::*;
use crate::source::Span;

const MAX_CONSTRUCTOR_LENGTH: usize = 2047;
const ROW_LENGTH: u32 = 2000;

/// Runs after hoisting and index clamping: it duplicates each index and assumes that it is in bounds.
pub fn split_long_arrays(module: &mut Module) {
    let is_long = |expr: &Expr| match (expr.kind, expr.ty) {
        (ExprKind::Construct(args), Type::Array(array)) if module[args].len() > MAX_CONSTRUCTOR_LENGTH => Some(array),
        _ => None,
    };
    let mut arrays: Vec<_> = module.exprs.iter().filter_map(is_long).collect();
    arrays.sort_unstable_by_key(|array| array.index());
    arrays.dedup();
    arrays.into_iter().for_each(|array| split_array_into_rows(module, array));
}

fn split_array_into_rows(module: &mut Module, array: ArrayId) {
    let (array_type, ArrayType { element, length }) = (Type::Array(array), module[array]);
    let row_values_type = module.intern_array_type(element, ROW_LENGTH);
    let field = Field { name: module.intern_symbol("values"), ty: row_values_type, span: Span::NONE };
    let row = module.add_struct("Row", vec![field], Span::NONE);
    module.items.push(Item::Struct(row));
    let row = Type::Struct(row);
    // Constant accesses are folded first, while the array still has its original type.
    module.rewrite_where(
        |module, expr| {
            expr.is_constant() && matches!(expr.kind, ExprKind::Index(base, _) if module[base].ty == array_type)
        },
        Module::fold_constant_expr,
    );
    let is_use = |module: &Module, expr: &Expr| match expr.kind {
        ExprKind::Index(base, _) => module[base].ty == array_type,
        ExprKind::Construct(args) => expr.ty == array_type && !module[args].is_empty(),
        _ => false,
    };
    module.rewrite_where(is_use, |module, expr| {
        let Expr { kind, span, .. } = module[expr];
        module
            .add_note(span, "WGSL's array constructors take at most 2,047 arguments, so the table is split into rows.");
        match kind {
            ExprKind::Index(base, index) => {
                let (ty, index_copy) = (module[index].ty, module.duplicate_expr(index));
                let [outer, inner] = [(BinaryOp::Div, index), (BinaryOp::Rem, index_copy)].map(|(op, index)| {
                    let size =
                        module.build_literal(Value::Uint(ROW_LENGTH).convert(ty.scalar().unwrap_or(Scalar::Int)), span);
                    module.build_binary(op, index, size, ty)
                });
                let selected_row = module.add_expr(ExprKind::Index(base, outer), row, span);
                let values = module.build_access(selected_row, 0);
                module.set_expr_kind(expr, ExprKind::Index(values, inner));
            }
            ExprKind::Construct(args) => {
                let mut values = module[args].to_vec();
                values.resize_with(length.next_multiple_of(ROW_LENGTH) as usize, || module.build_zero(element, span));
                let build_row = |values| {
                    let values = module.build_constructor(row_values_type, values, span);
                    module.build_constructor(row, &[values], span)
                };
                let rows: Vec<_> = values.chunks(ROW_LENGTH as usize).map(build_row).collect();
                module[expr].kind = ExprKind::Construct(module.add_expr_list(&rows));
            }
            _ => {}
        }
    });
    pad_constants(module, array);
    module.redefine_array(array, ArrayType { element: row, length: length.div_ceil(ROW_LENGTH) });
    for id in (0..module.structs.len() as u32).map(StructId) {
        module[id].scalar_count = module[id].fields.iter().map(|field| module.scalar_count(field.ty)).sum();
    }
}

/// Pads the flattened value of each constant that contains the array `table`, to match its zero-filled last row.
fn pad_constants(module: &mut Module, table: ArrayId) {
    fn copy_padded(module: &Module, ty: Type, table: ArrayId, source: &mut &[Value], destination: &mut Vec<Value>) {
        if ty.scalar().is_some() {
            return destination.extend(source.split_off(..ty.width().into()).unwrap_or_default());
        }
        module.get_member_types(ty).into_iter().for_each(|part| copy_padded(module, part, table, source, destination));
        if ty == Type::Array(table) {
            let ArrayType { element, length } = module[table];
            destination.extend(
                (length..length.next_multiple_of(ROW_LENGTH)).flat_map(|_| module.create_zero_constant(element)),
            );
        }
    }
    for var in (0..module.vars.len() as u32).map(VarId) {
        if let Some(old) = module[var].value.take() {
            let mut padded = Vec::with_capacity(old.len());
            copy_padded(module, module[var].ty, table, &mut &old[..], &mut padded);
            module[var].value = Some(padded.into());
        }
    }
}
