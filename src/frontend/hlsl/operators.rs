//! The HLSL operators and member accesses that differ from GLSL's.

use super::Hlsl;
use crate::frontend::sema::{Checker, OperatorRules, find_common_scalar, find_common_shape, resolve_binary_operator};
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::{DiagnosticCode, HlslVersion, Language, Span};

/// Parses `_m00_m11` or `_11_22` into the row and column of each entry.
fn parse_matrix_swizzle(text: &str) -> Option<Vec<[u32; 2]>> {
    let entry = |part: &str| match *part.as_bytes() {
        [b'm', row @ b'0'..=b'3', column @ b'0'..=b'3'] => Some([row, column].map(|digit| u32::from(digit - b'0'))),
        [row @ b'1'..=b'4', column @ b'1'..=b'4'] => Some([row, column].map(|digit| u32::from(digit - b'1'))),
        _ => None,
    };
    text.strip_prefix('_')?.split('_').map(entry).collect::<Option<Vec<_>>>().filter(|all| all.len() <= 4)
}

/// HLSL 2021 rejects a vector or matrix as an operand of `&&` or `||`, and as the condition of `?:`.
fn infer_version_from_condition(checker: &mut Checker, condition: ExprId) {
    if !checker.type_of(condition).is_scalar() {
        checker.dialect.hlsl_version.get_or_insert(HlslVersion::V2018);
    }
}

impl OperatorRules for Hlsl {
    fn check_unary(
        &self,
        checker: &mut Checker,
        op: Option<UnaryOp>,
        operand: &mut ExprId,
        location: SourceLocation,
    ) -> Option<ExprId> {
        let (span, is_not) = (location.site.to(checker.span_of(*operand)), op == Some(UnaryOp::Not));
        if (is_not || checker.is_matrix_array(*operand))
            && let Some(matrix) =
                checker.map_rows(&[*operand], span, |checker, row| checker.check_unary(op, row[0], location))
        {
            return Some(matrix);
        }
        if is_not || checker.type_of(*operand).scalar() == Some(Scalar::Bool) {
            *operand = checker.convert_scalar(*operand, if is_not { Scalar::Bool } else { Scalar::Int });
        }
        (is_not && checker.type_of(*operand).is_vector())
            .then(|| checker.build_expr(ExprKind::Unary(UnaryOp::Not, *operand), span))
    }

    fn check_binary(
        &self,
        checker: &mut Checker,
        op: BinaryOp,
        operands: &mut [ExprId; 2],
        location: SourceLocation,
        span: Span,
    ) -> Option<ExprId> {
        expand_matrix_operator(checker, op, *operands, location, span).or_else(|| {
            *operands = checker.apply_arithmetic_conversions(op, *operands);
            check_hlsl_binary(checker, op, operands[0], operands[1], span)
        })
    }

    fn check_source_binary(
        &self,
        checker: &mut Checker,
        op: BinaryOp,
        [mut left, right]: [ExprId; 2],
        location: SourceLocation,
    ) -> ExprId {
        if op.is_logical() {
            [left, right].into_iter().for_each(|operand| infer_version_from_condition(checker, operand));
        } else if op.is_shift() {
            left = checker.narrow_shifted_value(left, right);
        }
        let wide_operands = checker.get_wide_value(left).zip(checker.get_wide_value(right));
        let result = checker.check_binary(op, left, right, location);
        checker.set_wide_value(result, wide_operands.and_then(|(left, right)| left.apply_binary(op, right)));
        result
    }

    fn check_assignment(
        &self,
        checker: &mut Checker,
        op: Option<BinaryOp>,
        [target, value]: [ExprId; 2],
        location: SourceLocation,
    ) -> Option<ExprId> {
        check_hlsl_assignment(checker, op, target, value, location)
    }

    fn check_ternary(
        &self,
        checker: &mut Checker,
        condition: ExprId,
        branches: &mut [ExprId; 2],
        span: Span,
    ) -> Option<ExprId> {
        infer_version_from_condition(checker, condition);
        *branches = checker.narrow_wide_arms(*branches);
        let ([then, otherwise], ty) = (*branches, checker.type_of(condition));
        if ty.is_vector() {
            return Some(check_select(checker, condition, then, otherwise, span));
        }
        checker.module.get_matrix_shape(ty)?;
        checker.map_rows(&[condition, then, otherwise], span, |checker, row| {
            check_select(checker, row[0], row[1], row[2], span)
        })
    }

    fn check_member_access(&self, checker: &mut Checker, base: ExprId, name: Symbol, span: Span) -> Option<ExprId> {
        match checker.type_of(base) {
            Type::Texture(texture) if &checker.module[name] == "Length" => {
                let size = checker.build_texture_size(base, texture, None, span);
                Some(checker.convert_scalar(size, Scalar::Uint))
            }
            _ => check_matrix_swizzle(checker, base, name, span),
        }
    }

    fn check_index(&self, checker: &mut Checker, base: ExprId, index: &mut ExprId, span: Span) -> Option<ExprId> {
        match (checker.type_of(base), checker.type_of(*index)) {
            (Type::Texture(texture), _) => {
                let request = checker.create_texel_request(base, texture, *index, None);
                Some(checker.check_texture_operation(request, span))
            }
            // `float1`, which is also the row of a `float3x1`, is a scalar in the IR.
            (Type::Scalar(_), _) if checker.module.evaluate_integer(*index).is_none_or(|number| number == 0) => {
                let has_effects = checker.module[*index].has_any_trait(Traits::STORES | Traits::CALLS);
                Some(if has_effects { checker.build_comma(*index, base) } else { base })
            }
            (_, Type::Vector(Scalar::Uint, _)) => {
                *index = checker.convert(*index, Type::UINT);
                None
            }
            _ => None,
        }
    }
}

/// A binary operator on matrices, unless the IR's own node has HLSL's meaning for these operands.
fn expand_matrix_operator(
    checker: &mut Checker,
    op: BinaryOp,
    operands: [ExprId; 2],
    location: SourceLocation,
    span: Span,
) -> Option<ExprId> {
    let is_native = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div)
        && !operands.iter().any(|&operand| checker.is_matrix_array(operand));
    if is_native || operands.iter().all(|&operand| checker.type_of(operand).is_scalar_or_vector()) {
        return None;
    }
    checker.map_rows(&operands, span, |checker, row| match op {
        // Both sides are evaluated, even in a row of one component.
        BinaryOp::And | BinaryOp::Or => {
            let right = checker.convert_scalar(row[1], Scalar::Bool);
            let short_circuit_value = checker.module.build_literal(Value::Bool(op == BinaryOp::Or), span);
            let (then, otherwise) =
                if op == BinaryOp::And { (right, short_circuit_value) } else { (short_circuit_value, right) };
            check_select(checker, row[0], then, otherwise, span)
        }
        _ => checker.check_binary(op, row[0], row[1], location),
    })
}

/// Checks a binary operator whose operands are already converted. Returns `None` if GLSL's rules apply.
fn check_hlsl_binary(checker: &mut Checker, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> Option<ExprId> {
    let types = [left, right].map(|side| checker.type_of(side));
    let shape = find_common_shape(types, types[0].scalar()?);
    let ty = match (op, shape) {
        _ if types[0].scalar() != types[1].scalar() => return None,
        (BinaryOp::And | BinaryOp::Or, Type::Vector(..)) => {
            let short_circuit_value = checker.module.build_literal(Value::Bool(op == BinaryOp::Or), span);
            let short_circuit_value = checker.build_constructor(shape, &[short_circuit_value], span);
            let arms = if op == BinaryOp::And {
                [short_circuit_value, right, left]
            } else {
                [right, short_circuit_value, left]
            };
            return Some(checker.build_builtin_call(Builtin::Select, &arms, shape, span));
        }
        (_, Type::Vector(..)) if op.is_comparison() => shape.with_scalar(Scalar::Bool),
        (BinaryOp::Mul, Type::Matrix { .. }) if types[0] == types[1] => shape,
        (BinaryOp::Rem, Type::Scalar(_) | Type::Vector(..)) => shape,
        _ => return None,
    };
    Some(checker.add_expr(ExprKind::Binary(op, left, right), ty, span))
}

/// Checks `mul(left, right)`. The IR stores HLSL matrices transposed, so the operands are swapped.
pub fn check_mul(checker: &mut Checker, left: ExprId, right: ExprId, location: SourceLocation, span: Span) -> ExprId {
    let types = [left, right].map(|side| checker.type_of(side));
    let (left, right) = match types {
        [Type::Scalar(_), _] | [_, Type::Scalar(_)] => {
            return checker.check_binary(BinaryOp::Mul, left, right, location);
        }
        _ if checker.is_matrix_array(left) || checker.is_matrix_array(right) => {
            return checker.multiply_matrices(left, right, location, span);
        }
        [Type::Vector(..), Type::Vector(..)] => return check_dot(checker, left, right, location, span),
        [Type::Vector(_, width), Type::Matrix { columns, rows }] => {
            let inner = width.min(columns);
            (
                checker.convert(left, Type::scalar_or_vector(Scalar::Float, inner)),
                checker.convert(right, Type::Matrix { columns: inner, rows }),
            )
        }
        [Type::Matrix { columns, rows }, Type::Vector(_, width)] => {
            let inner = width.min(rows);
            (
                checker.convert(left, Type::Matrix { columns, rows: inner }),
                checker.convert(right, Type::scalar_or_vector(Scalar::Float, inner)),
            )
        }
        [Type::Matrix { columns, rows: left_inner }, Type::Matrix { columns: right_inner, rows }] => {
            let inner = left_inner.min(right_inner);
            (
                checker.convert(left, Type::Matrix { columns, rows: inner }),
                checker.convert(right, Type::Matrix { columns: inner, rows }),
            )
        }
        _ => (left, right),
    };
    match resolve_binary_operator(BinaryOp::Mul, checker.type_of(right), checker.type_of(left)) {
        Some((op, ty)) => checker.add_expr(ExprKind::Binary(op, right, left), ty, span),
        None => checker.report_invalid_arguments("mul", &[left, right], location),
    }
}

/// Checks `dot(left, right)`, including on integers, which only HLSL allows.
pub fn check_dot(checker: &mut Checker, left: ExprId, right: ExprId, location: SourceLocation, span: Span) -> ExprId {
    let types = [left, right].map(|side| checker.type_of(side));
    let scalar = find_common_scalar(types.into_iter().chain([Type::INT])).unwrap_or(Scalar::Int);
    let shape = find_common_shape(types, scalar);
    if !types.into_iter().all(Type::is_scalar_or_vector) {
        return checker.report_invalid_arguments("dot", &[left, right], location);
    }
    let [left, right] = [left, right].map(|side| checker.convert(side, shape));
    if !scalar.is_integer() {
        return checker.build_builtin_call(Builtin::Dot, &[left, right], Type::Scalar(scalar), span);
    }
    let products = checker.check_binary(BinaryOp::Mul, left, right, location);
    let terms = if shape.is_vector() { checker.split_into_parts(products) } else { Vec::new() };
    terms.into_iter().reduce(|sum, term| checker.check_binary(BinaryOp::Add, sum, term, location)).unwrap_or(products)
}

/// Checks `select`, or `?:` with a vector condition. Both arms are evaluated.
pub fn check_select(checker: &mut Checker, condition: ExprId, then: ExprId, otherwise: ExprId, span: Span) -> ExprId {
    let types = [then, otherwise, condition].map(|part| checker.type_of(part));
    let Some(scalar) =
        find_common_scalar([types[0], types[1]]).filter(|_| types.into_iter().all(Type::is_scalar_or_vector))
    else {
        return checker.report_invalid_arguments("select", &[condition, then, otherwise], span.into());
    };
    let shape = find_common_shape(types, scalar);
    let [then, otherwise] = [then, otherwise].map(|arm| checker.convert(arm, shape));
    let condition = checker.convert(condition, shape.with_scalar(Scalar::Bool));
    checker.build_builtin_call(Builtin::Select, &[otherwise, then, condition], shape, span)
}

fn check_matrix_swizzle(checker: &mut Checker, matrix: ExprId, name: Symbol, span: Span) -> Option<ExprId> {
    let MatrixShape { scalar, row_count, column_count } = checker.module.get_matrix_shape(checker.type_of(matrix))?;
    let entries = parse_matrix_swizzle(&checker.module[name])?;
    entries.iter().all(|&[row, column]| row < row_count.into() && column < column_count.into()).then_some(())?;
    if entries.iter().all(|entry| entry[0] == entries[0][0]) {
        let components: Vec<_> = entries.iter().map(|entry| entry[1] as u8).collect();
        let row = checker.module.build_access(matrix, entries[0][0]);
        return Some(match column_count {
            1 => checker.convert(row, Type::scalar_or_vector(scalar, components.len() as u8)),
            _ => checker.build_swizzle(row, Swizzle::new(&components, false), span),
        });
    }
    let copies = checker.create_copies(matrix, entries.len());
    let select_component = |(copy, &[row_index, column_index]): (ExprId, &[u32; 2])| {
        let row = checker.module.build_access(copy, row_index);
        if column_count == 1 { row } else { checker.module.build_access(row, column_index) }
    };
    let parts: Vec<_> = copies.into_iter().zip(&entries).map(select_component).collect();
    let vector = checker.build_constructor(Type::scalar_or_vector(scalar, parts.len() as u8), &parts, span);
    checker.multi_row_swizzles.insert(vector);
    Some(vector)
}

/// Lowers an assignment that the IR cannot represent directly. Returns `None` for any other assignment.
fn check_hlsl_assignment(
    checker: &mut Checker,
    op: Option<BinaryOp>,
    target: ExprId,
    value: ExprId,
    location: SourceLocation,
) -> Option<ExprId> {
    let (ty, span) = (checker.type_of(target), checker.span_of(target).to(checker.span_of(value)));
    // ReShade pads a shorter value by repeating its last component.
    if let (Language::Reshade, Type::Vector(_, width), Type::Vector(_, given)) =
        (checker.dialect.language, ty, checker.type_of(value))
        && given < width
    {
        let components: Vec<_> = (0..width).map(|component| component.min(given - 1)).collect();
        let padded = checker.build_swizzle(value, Swizzle::new(&components, false), checker.span_of(value));
        return Some(checker.check_assignment(op, target, padded, location));
    }
    let texel = checker.find_texel_load(target);
    let is_ordinary_lvalue = texel.is_none() && !checker.multi_row_swizzles.contains(&target);
    let given = checker.type_of(value);
    let value = match op {
        None if is_ordinary_lvalue => return None,
        None => value,
        Some(op) => {
            let keeps_type = op.is_shift()
                || find_common_scalar([ty, given]) == ty.scalar()
                || (ty.is_integer() && given.is_integer() && !matches!(op, BinaryOp::Div | BinaryOp::Rem));
            let has_rows = checker.is_matrix_array(target)
                || checker.is_matrix_array(value)
                || (ty.is_matrix() && op == BinaryOp::Rem);
            let operand_type = if given.is_scalar() && !has_rows { Type::Scalar(ty.scalar()?) } else { ty };
            if is_ordinary_lvalue
                && !has_rows
                && keeps_type
                && !ty.is_16_bit()
                && ty.scalar() != Some(Scalar::Bool)
                && checker.get_conversion_cost(given, operand_type).is_some()
            {
                (ty.is_integer() || !(op.is_bitwise() || op.is_shift())).then_some(())?;
                let value = checker.convert(value, operand_type);
                checker.check_writable(target);
                return Some(checker.add_expr(ExprKind::Assign(Some(op), target, value), ty, span));
            }
            if checker.module[target].has_any_trait(Traits::STORES) {
                let message = "This lvalue is both read and written, so it cannot contain an assignment, `++` or `--`.";
                return Some(checker.report_invalid_expr(
                    DiagnosticCode::InvalidOperand,
                    &[target],
                    location,
                    message.into(),
                ));
            }
            let old_value = checker.module.duplicate_expr(target);
            checker.check_binary(op, old_value, value, location)
        }
    };
    let value = checker.expect_type(value, ty, |_| "The assigned value".into());
    Some(match (texel, checker.module[target].kind) {
        _ if checker.type_of(value) == Type::Error => value,
        (Some(load), _) => checker.store_texel(load, target, value, span),
        (None, ExprKind::Construct(lvalues)) if !is_ordinary_lvalue => {
            let var = checker.create_temporary("entries", ty);
            let temporary = checker.module.build_var_ref(var, span);
            let mut sequence = checker.check_assignment(None, temporary, value, location);
            for (index, entry) in (0..).zip(checker.module.copy_args(lvalues)) {
                let temporary = checker.module.build_var_ref(var, span);
                let part = checker.module.build_access(temporary, index);
                let store = checker.check_assignment(None, entry, part, location);
                sequence = checker.build_comma(sequence, store);
            }
            let result = checker.module.build_var_ref(var, span);
            checker.build_comma(sequence, result)
        }
        _ => checker.check_assignment(None, target, value, location),
    })
}
