"""Buffer layouts. Offsets and strides are in bytes."""

import builtins
import dataclasses
from typing import Any

import numpy as np

from ..values import Array, _Function, _Matrix, _Vector


@dataclasses.dataclass
class _Layout:
    # The class of the value, or for a scalar its dtype.
    kind: Any
    # For a struct or a swizzle: the offset and layout of each member.
    fields: dict[str, tuple[int, "_Layout"]] = dataclasses.field(default_factory=dict)
    # For an array, a matrix or a vector. A `length` of 0 denotes a runtime-sized array.
    element: Any = None
    length: int = 0
    stride: int = 0
    # For a matrix: whether it is stored row by row.
    is_transposed: bool = False

    def list_members(self) -> list[tuple[int, "_Layout"]]:
        return [*self.fields.values()] or [(index * self.stride, self.element) for index in range(self.length)]

    def list_scalar_types(self) -> set[Any]:
        inner = [self.element] if self.element else [part for _, part in self.fields.values()]
        return {kind for part in inner for kind in part.list_scalar_types()} or {self.kind}

    def get_unsized_tail(self) -> tuple[int, int]:
        """Returns the offset and stride of the runtime-sized array, or the total size and 0 if there is none."""
        if self.fields:
            tails = [(offset, *part.get_unsized_tail()) for offset, part in self.fields.values()]
            return builtins.max((offset + size, stride) for offset, size, stride in tails)
        if self.element:
            return (
                (self.stride * (self.length - 1) + self.element.get_unsized_tail()[0], 0)
                if self.length
                else (0, self.stride)
            )
        return (8 if self.kind == np.float64 else 4), 0

    def create_dtype(self, count: int, padded_size: int = 0) -> Any:
        """The NumPy dtype, padded to `padded_size` bytes. A bool is a uint32, and a matrix keeps its storage order."""
        if self.fields:
            offsets, formats = zip(
                *((offset, part.create_dtype(count)) for offset, part in self.fields.values()), strict=True
            )
            size = builtins.max(
                padded_size,
                *(offset + field_type.itemsize for offset, field_type in zip(offsets, formats, strict=True)),
            )
            return np.dtype({"names": [*self.fields], "formats": formats, "offsets": offsets, "itemsize": size})
        if self.is_transposed:
            return np.dtype(
                (self.element.element.create_dtype(count), (self.element.length, self.element.stride // self.stride))
            )
        if self.element and not (self.kind is _Vector and padded_size):
            return np.dtype((self.element.create_dtype(count, self.stride), (self.length or count,)))
        scalar = self.element.kind if self.element else self.kind
        scalar = np.dtype(np.uint32) if scalar == np.bool_ else scalar
        return np.dtype((scalar, (padded_size // scalar.itemsize,))) if padded_size > scalar.itemsize else scalar


def _resolve_layout(supplied: _Layout | _Function, stride: int = 0) -> _Layout:
    """`supplied` is a layout, or the constructor of a scalar or vector type."""
    if isinstance(supplied, _Layout):
        return supplied
    zero = supplied()
    if type(zero) is not _Vector:
        return _Layout(zero.dtype)
    return _Layout(_Vector, element=_Layout(zero[0].dtype), length=len(zero), stride=stride or zero[0].itemsize)


def Columns(column: _Function, count: int, stride: int, by_rows: bool = False, kind: type = _Matrix) -> _Layout:
    """A matrix whose columns, or rows if `by_rows`, are `stride` apart. `kind` is `Array` for a non-`mat` type."""
    if not by_rows:
        return _Layout(kind, element=_resolve_layout(column), length=count, stride=stride)
    element = _resolve_layout(column, stride)
    scalar_size = (element.element or element).get_unsized_tail()[0]
    return _Layout(kind, element=element, length=count, stride=scalar_size, is_transposed=element.kind is _Vector)


def Elements(element: _Layout | _Function, length: int, stride: int) -> _Layout:
    return _Layout(Array, element=_resolve_layout(element), length=length, stride=stride)


def Fields(struct: type, /, **fields: tuple[int, _Layout | _Function]) -> _Layout:
    return _Layout(struct, {name: (offset, _resolve_layout(part)) for name, (offset, part) in fields.items()})
