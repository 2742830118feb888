"""GLSL's built-in functions."""

import operator
from functools import reduce
from typing import Any

import numpy as np

from .values import (
    _LITERALS,
    _ONE,
    _dot,
    _flatten,
    _Float32,
    _Function,
    _Matrix,
    _promote_literal,
    _state,
    _Value,
    _Vector,
    f32,
    i32,
    u32,
    vec2,
    where,
)

_ZERO = f32(0.0)


def _vectorize_unary(function: _Function) -> _Function:
    """Extends a function of one scalar to vectors."""

    def apply(x: _Value) -> _Value:
        value_type = type(x)
        if value_type is _Vector:
            return _Vector(map(function, x))
        return function(_LITERALS[value_type](x) if value_type in _LITERALS else x)

    return apply


def _broadcast_scalar(x: _Value) -> _Value:
    """Repeats a scalar for every component. A vector is returned unchanged."""
    value_type = type(x)
    return x if value_type is _Vector else (_LITERALS[value_type](x) if value_type in _LITERALS else x,) * 4


def _vectorize_binary(function: _Function) -> _Function:
    """Extends a function of two scalars to vectors."""

    def apply(a: _Value, b: _Value) -> _Value:
        first, second = type(a), type(b)
        if first is _Vector or second is _Vector:
            return _Vector(map(function, _broadcast_scalar(a), _broadcast_scalar(b)))
        return function(
            _promote_literal(a) if first in _LITERALS else a, _promote_literal(b) if second in _LITERALS else b
        )

    return apply


def _vectorize_ternary(function: _Function) -> _Function:
    """Extends a function of three scalars to vectors."""

    def apply(a: _Value, b: _Value, c: _Value) -> _Value:
        if _Vector in (type(a), type(b), type(c)):
            return _Vector(map(function, _broadcast_scalar(a), _broadcast_scalar(b), _broadcast_scalar(c)))
        return function(_promote_literal(a), _promote_literal(b), _promote_literal(c))

    return apply


def _create_min_max(ufunc: Any, is_preferred: _Function) -> _Function:
    """As on a GPU, the minimum or maximum of a number and NaN is the number."""

    def apply(a: _Value, b: _Value) -> _Value:
        value_type = type(a)
        if value_type is type(b):
            return (
                (b if is_preferred(b, a) or a != a else a)
                if value_type is _Float32 or value_type is np.int32
                else ufunc(a, b)
            )
        lanes, scalar = (a, b) if value_type is np.ndarray else (b, a)
        if type(lanes) is not np.ndarray or len(lanes) < 2048:
            return ufunc(a, b)
        # NumPy uses vector instructions only on two arrays.
        result = np.empty_like(lanes)
        result.fill(scalar)
        return ufunc(lanes, result, out=result)

    return apply


_min, _max = _create_min_max(np.fmin, operator.lt), _create_min_max(np.fmax, operator.gt)


def _clamp(x: _Value, low: _Value, high: _Value) -> _Value:
    if type(x) is type(low) is type(high) is _Float32 and low <= x <= high:
        return x
    return _min(_max(x, low), high)


def _mix(a: _Value, b: _Value, amount: _Value) -> _Value:
    """Modifies only the temporary array in place."""
    mixed = b - a
    mixed *= amount
    mixed += a
    return mixed


def _smoothstep(low: _Value, high: _Value, x: _Value) -> _Value:
    t = _clamp((x - low) / (high - low), _ZERO, _ONE)
    return t * t * (3.0 - 2.0 * t)


def _fract(x: _Value) -> _Value:
    floored = np.floor(x)
    return np.subtract(x, floored, out=floored) if type(floored) is np.ndarray else x - floored


def _sign(x: _Value) -> _Value:
    if type(x) is _Float32:
        return _ONE if x > 0.0 else -_ONE if x < 0.0 else _ZERO
    return (x > 0).astype(x.dtype) - (x < 0).astype(x.dtype)


sin, cos, tan, asin, acos, atan = map(_vectorize_unary, (np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.arctan))
sinh, cosh, tanh, asinh, acosh, atanh = map(
    _vectorize_unary, (np.sinh, np.cosh, np.tanh, np.arcsinh, np.arccosh, np.arctanh)
)
exp, log, exp2, log2, sqrt = map(_vectorize_unary, (np.exp, np.log, np.exp2, np.log2, np.sqrt))
floor, trunc, ceil, round, roundEven = map(_vectorize_unary, (np.floor, np.trunc, np.ceil, np.rint, np.rint))
min, max, atan2 = _vectorize_binary(_min), _vectorize_binary(_max), _vectorize_binary(np.arctan2)
clamp, mix, smoothstep = map(_vectorize_ternary, (_clamp, _mix, _smoothstep))
sign, not_ = _vectorize_unary(_sign), _vectorize_unary(operator.invert)
radians = _vectorize_unary(lambda x: x * 0.017453292519943295)
degrees = _vectorize_unary(lambda x: x * 57.29577951308232)
inversesqrt = _vectorize_unary(lambda x: 1.0 / np.sqrt(x))
fract = _vectorize_unary(_fract)
isnan = _vectorize_unary(lambda x: x != x)
isinf = _vectorize_unary(lambda x: abs(x) == np.inf)
mod = _vectorize_binary(lambda x, y: x - y * np.floor(x / y))
step = _vectorize_binary(lambda edge, x: f32(x >= edge))
floatBitsToInt = _vectorize_unary(lambda x: x.view(np.int32))
floatBitsToUint = _vectorize_unary(lambda x: x.view(np.uint32))
intBitsToFloat = uintBitsToFloat = _vectorize_unary(lambda x: x.view(np.float32))
# Python's // rounds toward negative infinity, and GLSL's / toward zero.
idiv = _vectorize_binary(lambda a, b: (a - np.fmod(a, b)) // b)
dFdx = _vectorize_unary(lambda x: _state.engine.compute_derivative(x, 0) if _state.engine.uses_quads else _ZERO)
dFdy = _vectorize_unary(lambda x: _state.engine.compute_derivative(x, 1) if _state.engine.uses_quads else _ZERO)


@_vectorize_binary
def pow(x: _Value, y: _Value) -> _Value:
    """GLSL leaves a negative base undefined. Most GPUs use its magnitude."""
    if type(y) is _Float32 and y == 2.0:
        return x * x
    return abs(x) ** y if type(x) is type(y) is _Float32 else np.power(abs(x), y)


def fwidth(x: _Value) -> _Value:
    return abs(dFdx(x)) + abs(dFdy(x))


def any(v: _Vector) -> _Value:
    return reduce(operator.or_, v)


def all(v: _Vector) -> _Value:
    return reduce(operator.and_, v)


def same(a: _Value, b: _Value) -> _Value:
    """`==` on matrices, arrays and structs."""
    return reduce(operator.and_, map(operator.eq, _flatten(a), _flatten(b)))


def dot(a: _Value, b: _Value) -> _Value:
    return _dot(a, b) if type(a) is _Vector else _promote_literal(a) * b


def length(v: _Value) -> _Value:
    return np.sqrt(_dot(v, v)) if type(v) is _Vector else abs(_promote_literal(v))


def distance(a: _Value, b: _Value) -> _Value:
    return length(_promote_literal(a) - b)


def normalize(v: _Value) -> _Value:
    return v / length(v)


def cross(a: _Vector, b: _Vector) -> _Vector:
    (ax, ay, az), (bx, by, bz) = a, b
    return _Vector((ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx))


def faceforward(normal: _Value, incident: _Value, reference: _Value) -> _Value:
    return where(dot(reference, incident) < 0.0, normal, -normal)


def reflect(incident: _Value, normal: _Value) -> _Value:
    return incident - 2.0 * dot(normal, incident) * normal


def refract(incident: _Value, normal: _Value, eta: _Value) -> _Value:
    eta, cosine = _promote_literal(eta), dot(normal, incident)
    k = 1.0 - eta * eta * (1.0 - cosine * cosine)
    refracted = eta * incident - (eta * cosine + np.sqrt(k)) * normal
    return where(k < 0.0, _vectorize_unary(lambda x: x.dtype.type())(refracted), refracted)


def outerProduct(column: _Vector, row: _Vector) -> _Matrix:
    return _Matrix([column * factor for factor in row])


def transpose(m: _Matrix) -> _Matrix:
    return _Matrix(map(_Vector, zip(*m, strict=True)))


def _compute_cofactor(m: _Value, column: int, row: int) -> _Value:
    minor = [[x for r, x in enumerate(entries) if r != row] for c, entries in enumerate(m) if c != column]
    return -determinant(minor) if (column + row) % 2 else determinant(minor)


def determinant(m: _Value) -> _Value:
    return m[0][0] if len(m) == 1 else _dot(m[0], [_compute_cofactor(m, 0, row) for row in range(len(m))])


def inverse(m: _Value) -> _Value:
    cofactors: _Value = _Matrix([_Vector([_compute_cofactor(m, c, r) for r in range(len(m))]) for c in range(len(m))])
    return transpose(cofactors / _dot(m[0], cofactors[0]))


def _pack_halves(halves: _Value) -> _Value:
    return u32(halves.x) & 0xFFFF | u32(halves.y) << 16


def packUnorm2x16(v: _Vector) -> _Value:
    return _pack_halves(round(clamp(v, 0.0, 1.0) * 65535.0))


def packSnorm2x16(v: _Vector) -> _Value:
    return _pack_halves(_vectorize_unary(i32)(round(clamp(v, -1.0, 1.0) * 32767.0)))


def packHalf2x16(v: _Vector) -> _Value:
    return _pack_halves(_vectorize_unary(_encode_half)(v))


def unpackUnorm2x16(packed: _Value) -> _Value:
    return vec2(packed & 0xFFFF, packed >> 16) / 65535.0


def unpackSnorm2x16(packed: _Value) -> _Value:
    return max(vec2(i32(packed << 16) >> 16, i32(packed) >> 16) / 32767.0, -1.0)


def unpackHalf2x16(packed: _Value) -> _Value:
    return vec2(_decode_half(packed & 0xFFFF), _decode_half(packed >> 16))


def _encode_half(x: _Value) -> _Value:
    """Rounds to the nearest even half, in operations that every engine has."""
    bits = floatBitsToUint(abs(x))
    normal = _min((bits + 0xFFF + (bits >> 13 & 1) >> 13) - (112 << 10), u32(0x7C00))
    magnitude = where(abs(x) < 2.0**-14, u32(np.rint(abs(x) * 2.0**24)), where(x != x, u32(0x7E00), normal))
    return magnitude | floatBitsToUint(x) >> 16 & 0x8000


def _decode_half(half: _Value) -> _Value:
    bits = half & 0x7FFF
    normal = uintBitsToFloat((bits << 13) + where(bits >= 0x7C00, u32(224 << 23), u32(112 << 23)))
    magnitude = where(bits < 0x400, f32(bits) * 2.0**-24, normal)
    return where(half > 0x7FFF, -magnitude, magnitude)
