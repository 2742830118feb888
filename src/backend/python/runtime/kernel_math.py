"""Elementary functions as arithmetic on vectors. LLVM's own would call the C library once for each pixel."""

from math import factorial

import numpy as np

from .kernel import _EMULATED_OPERATIONS, _emit_select, _format_operand, _format_vector_type, _record, _SymbolicValue
from .values import _Function, _Value

_LN2 = 0.6931471805599453


def _to_symbolic(x: _Value, dtype: _Value = np.float32) -> _Value:
    if isinstance(x, _SymbolicValue):
        return x
    return _record(f"freeze {_format_vector_type(np.dtype(dtype))} {_format_operand(x, dtype)}", dtype)


def _evaluate_polynomial(x: _Value, coefficients: list[float]) -> _Value:
    total: _Value = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = x.apply("multiply_add", total, x, coefficient)
    return total


def _compute_sine(x: _Value, phase: float = 0.0) -> _Value:
    """The sine of `x` plus `phase` half turns. Hashes pass large angles, so range reduction uses 64 bits."""
    turns = x.astype(np.float64) * (0.5 / np.pi) + 0.5 * phase
    turns = turns - np.rint(turns)
    magnitude = abs(turns)
    angle = (np.copysign(_emit_select(magnitude > 0.25, 0.5 - magnitude, magnitude), turns) * (2.0 * np.pi)).astype(
        np.float32
    )
    square = angle * angle
    remainder = _evaluate_polynomial(square, [(-1) ** n / factorial(2 * n + 1) for n in range(1, 7)])
    return x.apply("multiply_add", remainder * square, angle, angle)


def _compute_scaled_exp(exponent: _Value, remainder: _Value) -> _Value:
    """`2 ** exponent * e ** remainder`. The power of two is applied in two factors, to avoid early overflow."""
    power = exponent.astype(np.int32)
    low, high = (((half + 127) << 23).view(np.float32) for half in (power >> 1, power - (power >> 1)))
    return _evaluate_polynomial(remainder, [1 / factorial(n) for n in range(8)]) * low * high


def _clamp_magnitude(x: _Value, limit: float) -> _Value:
    """Clamps, and keeps NaN."""
    return _emit_select(x > limit, limit, _emit_select(x < -limit, -limit, x))


def _exp2(x: _Value) -> _Value:
    x = _clamp_magnitude(x, 200.0)
    return _compute_scaled_exp(np.rint(x), (x - np.rint(x)) * _LN2)


def _exp(x: _Value) -> _Value:
    x = _clamp_magnitude(x, 138.0)
    exponent = np.rint(x * (1 / _LN2))
    return _compute_scaled_exp(exponent, x - exponent * 0.693359375 - exponent * (_LN2 - 0.693359375))


def _log2(x: _Value) -> _Value:
    bits = x.view(np.int32)
    power = (bits - 0x3F3504F3) >> 23
    mantissa = (bits - (power << 23)).view(np.float32)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    result = power.astype(np.float32) + s * _evaluate_polynomial(s * s, [2 / _LN2 / n for n in (1, 3, 5, 7, 9)])
    return _emit_select(
        (x > 0.0) & (x < np.inf), result, _emit_select(x == 0.0, -np.inf, _emit_select(x < 0.0, np.nan, x))
    )


def _arctan2(y: _Value, x: _Value) -> _Value:
    y, x = _to_symbolic(y), _to_symbolic(x)
    is_steep = abs(y) > abs(x)
    low, high = _emit_select(is_steep, abs(x), abs(y)), _emit_select(is_steep, abs(y), abs(x))
    is_far = low > 0.41421357 * high
    t = _emit_select(high == 0.0, 0.0, _emit_select(is_far, low - high, low) / _emit_select(is_far, low + high, high))
    angle = t * _evaluate_polynomial(t * t, [(-1) ** n / (2 * n + 1) for n in range(9)]) + _emit_select(
        is_far, np.pi / 4, 0.0
    )
    angle = _emit_select(is_steep, np.pi / 2 - angle, angle)
    return np.copysign(_emit_select(x.view(np.int32) < 0, np.pi - angle, angle), y)


def _sinh(x: _Value) -> _Value:
    small = x * _evaluate_polynomial(x * x, [1 / factorial(n) for n in (1, 3, 5, 7)])
    return _emit_select(abs(x) < 0.5, small, 0.5 * (_exp(x) - _exp(-x)))


def _divide_integers(a: _Value, b: _Value, rounding: _Function = np.floor) -> _Value:
    """Integer division. It is exact in 64-bit floats, which have vector instructions and never trap."""
    dtype = a.dtype if isinstance(a, _SymbolicValue) else b.dtype
    a, b = _to_symbolic(a, dtype), _to_symbolic(b, dtype)
    return _emit_select(b == 0, 0, rounding(a.astype(np.float64) / b.astype(np.float64)).astype(dtype))


_EMULATED_OPERATIONS.update(
    negative=lambda x: 0 - x,
    absolute=lambda x: np.maximum(x, -x),
    invert=lambda x: x ^ (True if x.dtype == np.bool_ else -1),
    logical_not=lambda x: ~x,
    floor_divide=_divide_integers,
    remainder=lambda a, b: _emit_select(b == 0, 0, a - _divide_integers(a, b) * b),
    fmod=lambda a, b: _emit_select(b == 0, 0, a - _divide_integers(a, b, np.trunc) * b),
    sin=_compute_sine,
    cos=lambda x: _compute_sine(x, 0.5),
    tan=lambda x: _compute_sine(x) / _compute_sine(x, 0.5),
    exp=_exp,
    exp2=_exp2,
    log2=_log2,
    log=lambda x: _log2(x) * _LN2,
    power=lambda x, y: _emit_select(_to_symbolic(y) == 0.0, 1.0, _exp2(y * _log2(_to_symbolic(x)))),
    arctan2=_arctan2,
    arctan=lambda x: _arctan2(x, 1.0),
    arcsin=lambda x: _arctan2(x, np.sqrt((1.0 - x) * (1.0 + x))),
    arccos=lambda x: _arctan2(np.sqrt((1.0 - x) * (1.0 + x)), x),
    sinh=_sinh,
    cosh=lambda x: 0.5 * (_exp(x) + _exp(-x)),
    tanh=lambda x: _emit_select(abs(x) > 10.0, np.copysign(1.0, x), _sinh(x) / np.cosh(x)),
    arcsinh=lambda x: np.copysign(np.log(abs(x) + np.sqrt(x * x + 1.0)), x),
    arccosh=lambda x: np.log(x + np.sqrt(x * x - 1.0)),
    arctanh=lambda x: 0.5 * np.log((1.0 + x) / (1.0 - x)),
)
