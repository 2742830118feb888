//! Constant folding of built-in functions. `libm` gives identical results in native and WebAssembly builds.

use half::f16;
use smallvec::SmallVec;

use super::eval::{get_broadcast_component, wrap_integer};
use super::{Builtin, Constant, Semantics, Type, Value};

type Floats = SmallVec<f32, 4>;

pub fn fold_builtin(builtin: Builtin, ty: Type, args: &[Constant], semantics: Semantics) -> Option<Constant> {
    let floats: SmallVec<Floats, 3> = args.iter().map(|arg| arg.iter().map(|value| value.as_f32()).collect()).collect();
    if let Some(result) = fold_vector_builtin(builtin, ty, &floats, semantics) {
        return Some(result.into_iter().map(Value::Float).collect());
    }
    let pack = |half: fn(f32) -> u16| Value::Uint(u32::from(half(floats[0][0])) | u32::from(half(floats[0][1])) << 16);
    let unpack = |half: fn(u16) -> f32| {
        [0, 16].into_iter().map(|shift| Value::Float(half((args[0][0].as_i64() >> shift) as u16))).collect()
    };
    Some(match builtin {
        Builtin::Any => [Value::Bool(args[0].iter().any(|value| value.is_true()))].into(),
        Builtin::All => [Value::Bool(args[0].iter().all(|value| value.is_true()))].into(),
        Builtin::PackSnorm => [pack(|x| (x.clamp(-1.0, 1.0) * 32767.0).round() as i16 as u16)].into(),
        Builtin::PackUnorm => [pack(|x| (x.clamp(0.0, 1.0) * 65535.0).round() as u16)].into(),
        Builtin::PackHalf => [pack(|x| f16::from_f32(x).to_bits())].into(),
        Builtin::UnpackSnorm => unpack(|bits| (f32::from(bits as i16) / 32767.0).max(-1.0)),
        Builtin::UnpackUnorm => unpack(|bits| f32::from(bits) / 65535.0),
        Builtin::UnpackHalf => unpack(|bits| f16::from_bits(bits).to_f32()),
        _ => {
            let get_argument_component =
                |argument: usize, index| get_broadcast_component(&args[argument.min(args.len() - 1)], index);
            let component = |index| {
                fold_componentwise(
                    builtin,
                    get_argument_component(0, index),
                    get_argument_component(1, index),
                    get_argument_component(2, index),
                    semantics,
                )
            };
            (0..ty.width().into()).map(component).collect::<Option<_>>()?
        }
    })
}

fn fold_componentwise(builtin: Builtin, a: Value, b: Value, c: Value, semantics: Semantics) -> Option<Value> {
    let skips_nan = |value: Value| !semantics.is_webgl() && value.as_f64().is_nan();
    let min = |a: Value, b: Value| if b.as_f64() < a.as_f64() || skips_nan(a) { b } else { a };
    let max = |a: Value, b: Value| if b.as_f64() > a.as_f64() || skips_nan(a) { b } else { a };
    Some(match (builtin, a) {
        (Builtin::Min, _) => min(a, b),
        (Builtin::Max, _) => max(a, b),
        (Builtin::Clamp, _) => min(max(a, b), c),
        (Builtin::Select, _) => [a, b][usize::from(c.is_true())],
        (Builtin::Abs, Value::Int(value)) => Value::Int(value.wrapping_abs()),
        (Builtin::Sign, Value::Int(value)) => Value::Int(value.signum()),
        (Builtin::CountBits, _) => wrap_integer(a, (a.as_i64() as u32).count_ones().into()),
        (Builtin::ReverseBits, _) => wrap_integer(a, (a.as_i64() as u32).reverse_bits().into()),
        (Builtin::LowestBit, _) => wrap_integer(a, if a.is_true() { a.as_i64().trailing_zeros().into() } else { -1 }),
        (Builtin::HighestBit, _) => wrap_integer(a, a.as_i64().max(!a.as_i64()).checked_ilog2().map_or(-1, i64::from)),
        (Builtin::IsNan, _) => Value::Bool(a.as_f32().is_nan()),
        (Builtin::IsInf, _) => Value::Bool(a.as_f32().is_infinite()),
        (Builtin::FloatBitsToInt, Value::Float(value)) => wrap_integer(Value::Int(0), value.to_bits().into()),
        (Builtin::FloatBitsToUint, Value::Float(value)) => Value::Uint(value.to_bits()),
        (Builtin::IntBitsToFloat | Builtin::UintBitsToFloat, _) => Value::Float(f32::from_bits(a.as_i64() as u32)),
        _ => Value::Float(fold_float_builtin(builtin, a.as_f32(), b.as_f32(), c.as_f32(), semantics)?),
    })
}

fn fold_float_builtin(builtin: Builtin, x: f32, y: f32, z: f32, semantics: Semantics) -> Option<f32> {
    // WebGL2 folds a call outside its function's domain to zero.
    let check_domain = |is_in_domain: bool, value: f32| if is_in_domain || !semantics.is_webgl() { value } else { 0.0 };
    Some(match builtin {
        Builtin::Radians => x * (std::f32::consts::PI / 180.0),
        Builtin::Degrees => x * (180.0 / std::f32::consts::PI),
        Builtin::Sin => libm::sinf(x),
        Builtin::Cos => libm::cosf(x),
        Builtin::Tan => libm::tanf(x),
        Builtin::Asin => check_domain(x.abs() <= 1.0, libm::asinf(x)),
        Builtin::Acos => check_domain(x.abs() <= 1.0, libm::acosf(x)),
        Builtin::Atan => libm::atanf(x),
        Builtin::Atan2 => check_domain(x != 0.0 || y != 0.0, libm::atan2f(x, y)),
        Builtin::Sinh => libm::sinhf(x),
        Builtin::Cosh => libm::coshf(x),
        Builtin::Tanh => libm::tanhf(x),
        Builtin::Asinh => libm::asinhf(x),
        Builtin::Acosh => check_domain(x >= 1.0, libm::acoshf(x)),
        Builtin::Atanh => check_domain(x.abs() < 1.0, libm::atanhf(x)),
        Builtin::Pow => check_domain(x > 0.0 || (x == 0.0 && y > 0.0), libm::powf(x, y)),
        Builtin::Exp => libm::expf(x),
        Builtin::Exp2 => libm::exp2f(x),
        Builtin::Log => check_domain(x > 0.0, libm::logf(x)),
        Builtin::Log2 => check_domain(x > 0.0, libm::log2f(x)),
        Builtin::Sqrt => check_domain(x >= 0.0, x.sqrt()),
        Builtin::InverseSqrt => check_domain(x > 0.0, 1.0 / x.sqrt()),
        Builtin::Saturate => {
            if x > 0.0 {
                x.min(1.0)
            } else {
                0.0
            }
        }
        Builtin::Abs => x.abs(),
        Builtin::Sign if x == 0.0 => 0.0,
        Builtin::Sign => x.signum(),
        Builtin::Floor => x.floor(),
        Builtin::Trunc => x.trunc(),
        Builtin::Round => x.round(),
        Builtin::RoundEven => x.round_ties_even(),
        Builtin::Ceil => x.ceil(),
        Builtin::Fract => x - x.floor(),
        Builtin::Mod => x - y * (x / y).floor(),
        Builtin::Mix => x * (1.0 - z) + y * z,
        Builtin::Step => f32::from(y >= x),
        Builtin::Smoothstep => {
            let t = ((z - x) / (y - x)).clamp(0.0, 1.0);
            check_domain(x < y, t * t * (3.0 - 2.0 * t))
        }
        _ => return None,
    })
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn fold_vector_builtin(builtin: Builtin, ty: Type, args: &[Floats], semantics: Semantics) -> Option<Floats> {
    let (a, b) = (args.first()?, &args[1.min(args.len() - 1)]);
    let map_components = |component: &dyn Fn(usize) -> f32| (0..ty.width().into()).map(component).collect::<Floats>();
    let (columns, rows) = if let Type::Matrix { columns, rows } = ty { (columns.into(), rows.into()) } else { (1, 1) };
    Some(match builtin {
        Builtin::Length => [dot(a, a).sqrt()].into(),
        Builtin::Distance => [a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()].into(),
        Builtin::Dot => [dot(a, b)].into(),
        Builtin::Cross => map_components(&|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]),
        Builtin::Normalize if semantics.is_webgl() && dot(a, a) == 0.0 => map_components(&|_| 0.0),
        Builtin::Normalize => map_components(&|i| a[i] / dot(a, a).sqrt()),
        Builtin::FaceForward => map_components(&|i| if dot(&args[2], b) < 0.0 { a[i] } else { -a[i] }),
        Builtin::Reflect => map_components(&|i| a[i] - 2.0 * dot(b, a) * b[i]),
        Builtin::Refract => {
            let (eta, cosine) = (args[2][0], dot(b, a));
            let k = 1.0 - eta * eta * (1.0 - cosine * cosine);
            map_components(&|i| if k < 0.0 { 0.0 } else { eta * a[i] - (eta * cosine + k.sqrt()) * b[i] })
        }
        Builtin::OuterProduct => map_components(&|i| a[i % rows] * b[i / rows]),
        Builtin::Transpose => map_components(&|i| a[i % rows * columns + i / rows]),
        Builtin::Determinant => [compute_determinant(a)].into(),
        Builtin::Inverse if semantics.is_webgl() && compute_determinant(a) == 0.0 => map_components(&|_| 0.0),
        Builtin::Inverse => map_components(&|i| compute_cofactor(a, i % rows, i / rows) / compute_determinant(a)),
        Builtin::Project => map_components(&|i| a[i] / a[a.len() - 1]),
        _ => return None,
    })
}

fn compute_determinant(matrix: &[f32]) -> f32 {
    match matrix {
        [only] => *only,
        _ => (0..matrix.len().isqrt()).map(|row| matrix[row] * compute_cofactor(matrix, 0, row)).sum(),
    }
}

fn compute_cofactor(matrix: &[f32], column: usize, row: usize) -> f32 {
    let size = matrix.len().isqrt();
    let minor: Floats =
        (0..matrix.len()).filter(|i| i / size != column && i % size != row).map(|i| matrix[i]).collect();
    if (column + row).is_multiple_of(2) { compute_determinant(&minor) } else { -compute_determinant(&minor) }
}
