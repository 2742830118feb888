//! HLSL's intrinsic functions on matrix arguments, apart from `mul`.

use super::calls::{call_hlsl_intrinsic, get_direct_intrinsics};
use crate::frontend::parse::Parser;
use crate::frontend::parse::library::{self, CallSite};
use crate::frontend::sema::Exprs;
use crate::ir::*;

/// These take a matrix of one row or one column as a vector.
const VECTOR_INTRINSICS: [&str; 9] =
    ["cross", "distance", "dot", "dst", "faceforward", "length", "normalize", "reflect", "refract"];

/// The component-wise intrinsics that are neither direct built-ins nor library functions.
const OTHER_INTRINSICS: [&str; 7] = ["and", "asfloat", "asint", "asuint", "fmod", "or", "select"];

fn is_component_wise(name: &str) -> bool {
    OTHER_INTRINSICS.contains(&name)
        || get_direct_intrinsics().any(|(candidate, _)| candidate == name)
        || library::get_function_names(library::HLSL).any(|candidate| candidate == name)
}

/// Whether `name` is an intrinsic that only computes a value from scalars, vectors and matrices.
pub(super) fn is_numeric_intrinsic(name: &str) -> bool {
    name == "mul" || VECTOR_INTRINSICS.contains(&name) || is_component_wise(name)
}

/// Returns `None` if no argument is a matrix, or if the call needs no expansion.
pub(super) fn expand_matrix_intrinsic(parser: &mut Parser, call: &CallSite) -> Option<ExprId> {
    let CallSite { name, args, location, span, .. } = *call;
    let checker = &mut parser.check;
    let shape = args.iter().find_map(|&arg| checker.module.get_matrix_shape(checker.type_of(arg)))?;
    let has_matrix_array = args.iter().any(|&arg| checker.is_matrix_array(arg));
    match (name, args) {
        ("transpose", &[matrix]) => has_matrix_array.then(|| checker.build_transpose(matrix)),
        ("determinant", &[matrix]) if shape.component_count() == 1 => Some(checker.convert(matrix, Type::FLOAT)),
        ("determinant", &[matrix]) => {
            let floats = checker.convert(matrix, MatrixShape { scalar: Scalar::Float, ..shape }.to_native_type()?);
            Some(checker.check_intrinsic_call(Builtin::Determinant, name, &[floats], location, span))
        }
        ("any" | "all", &[matrix]) => {
            let rows = checker.split_into_parts(matrix).into_iter();
            let row_results: Exprs = rows
                .map(|row| call_hlsl_intrinsic(parser, &CallSite { args: &[row], ..*call }))
                .collect::<Option<_>>()?;
            let combined = match row_results[..] {
                [only] => only,
                _ => parser.check.build_constructor(
                    Type::scalar_or_vector(Scalar::Bool, shape.row_count),
                    &row_results,
                    span,
                ),
            };
            call_hlsl_intrinsic(parser, &CallSite { args: &[combined], ..*call })
        }
        _ if VECTOR_INTRINSICS.contains(&name) || checker.type_of(args[0]).is_handle() => {
            let vectors: Exprs = args.iter().map(|&arg| checker.convert_to_vector(arg)).collect();
            (vectors[..] != *args).then(|| call_hlsl_intrinsic(parser, &CallSite { args: &vectors, ..*call }))?
        }
        _ if is_component_wise(name) => {
            let rows = checker.split_into_rows(args)?;
            let results = rows.iter().map(|row| call_hlsl_intrinsic(parser, &CallSite { args: row, ..*call }));
            let results: Exprs = results.collect::<Option<_>>()?;
            Some(parser.check.join_rows(&results, span))
        }
        _ => None,
    }
}
