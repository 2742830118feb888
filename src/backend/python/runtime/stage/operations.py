"""Doubles, and the built-in functions that GLSL ES 3.00 lacks."""

import numpy as np

from ..functions import _ZERO, _vectorize_binary, _vectorize_unary, clamp, dFdx, dFdy
from ..values import _convert, _create_vector_constructor, _state, _Value, i32, u32, where

_ALTERNATE_BITS = (1, 0x55555555), (2, 0x33333333), (4, 0x0F0F0F0F), (8, 0x00FF00FF), (16, 0x0000FFFF)


def f64(value: _Value = 0.0) -> _Value:
    return np.float64(value) if type(value) in (float, int) else _convert(value, np.float64)


dvec2, dvec3, dvec4 = (_create_vector_constructor(f64, width) for width in (2, 3, 4))
dFdxCoarse, dFdyCoarse = dFdx, dFdy
dFdxFine = _vectorize_unary(
    lambda x: _state.engine.compute_derivative(x, 0, True) if _state.engine.uses_quads else _ZERO
)
dFdyFine = _vectorize_unary(
    lambda x: _state.engine.compute_derivative(x, 1, True) if _state.engine.uses_quads else _ZERO
)


def saturate(x: _Value) -> _Value:
    return clamp(x, 0.0, 1.0)


@_vectorize_binary
def fmod(a: _Value, b: _Value) -> _Value:
    """Python's % has the sign of the divisor, and this has that of the dividend."""
    return a - b * np.trunc(a / b) if a.dtype.kind == "f" else np.fmod(a, b)


@_vectorize_unary
def countBits(x: _Value) -> _Value:
    bits = u32(x)
    for shift, mask in _ALTERNATE_BITS:
        bits = (bits & mask) + (bits >> shift & mask)
    return _convert(bits, x.dtype)


@_vectorize_unary
def reverseBits(x: _Value) -> _Value:
    bits = u32(x)
    for shift, mask in _ALTERNATE_BITS:
        bits = (bits & mask) << shift | bits >> shift & mask
    return _convert(bits, x.dtype)


@_vectorize_unary
def lowestBit(x: _Value) -> _Value:
    return where(x == 0, ~x, countBits(~x & x - 1))


@_vectorize_unary
def highestBit(x: _Value) -> _Value:
    bits = u32(x ^ x >> 31) if x.dtype.kind == "i" else x
    for shift, _ in _ALTERNATE_BITS:
        bits = bits | bits >> shift
    return _convert(i32(countBits(bits)) - 1, x.dtype)
