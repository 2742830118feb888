"""Large arrays in a kernel. They are stored in scratch memory, so an operation on one is a few instructions long.

An array is still a list of values. After an indexed store its items refer to a block, which is never written again
while they are in scope, and each item is loaded only where it is used.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .kernel import _MASK, _WIDTH, _format_operand, _format_vector_type, _kernel, _SymbolicValue
from .values import Array, _Composite, _flatten, _promote_literal, _state, _unflatten, _Value

_BITS = _format_vector_type(np.dtype(np.int32))
# Copies `%count` vectors in the lanes of `%mask`. A `%stride` of 0 repeats the first.
_COPY_LANES = f"""
define internal void @copy_lanes(ptr %to, ptr %from, i64 %stride, i64 %count, {_MASK} %mask) noinline {{
entry:
br label %loop
loop:
%index = phi i64 [0, %entry], [%next, %loop]
%from_index = mul i64 %index, %stride
%source = getelementptr {_BITS}, ptr %from, i64 %from_index
%target = getelementptr {_BITS}, ptr %to, i64 %index
%new = load {_BITS}, ptr %source
%old = load {_BITS}, ptr %target
%merged = select {_MASK} %mask, {_BITS} %new, {_BITS} %old
store {_BITS} %merged, ptr %target
%next = add i64 %index, 1
%more = icmp ult i64 %next, %count
br i1 %more, label %loop, label %done
done:
ret void
}}"""


def _encode_bits(value: _Value) -> str:
    return _format_operand(value.astype(np.int32) if value.dtype == np.bool_ else value.view(np.int32))


def _decode_bits(name: str, dtype: Any) -> _Value:
    bits: _Value = _SymbolicValue(name, np.int32)
    return bits != 0 if dtype == np.bool_ else bits.view(dtype)


class _BlockElement(_SymbolicValue):
    def __init__(self, block: "_Block", index: int) -> None:
        self.block, self.index, self.dtype = block, index, block.dtype

    @property
    def name(self) -> str:  # type: ignore[override]
        return _format_operand(self.block.load(self.index))


class _Column:
    """The same scalar of every element of an array."""

    def __init__(self, scalars: Sequence[_Value]) -> None:
        self.scalars, self.dtype = scalars, scalars[0].dtype

    def get_block(self) -> "_Block":
        """A block that holds the scalars. One written in an enclosing region is reused, since that code has run."""
        key, region = tuple(map(id, self.scalars)), _state.region
        first = self.scalars[0]
        if isinstance(first, _BlockElement) and key == tuple(map(id, first.block.elements)):
            return first.block
        while region and key not in region.blocks:
            region = region.outer
        if not region:
            region = _state.region
            region.blocks[key] = self.copy_to(_Block(self.dtype, len(self.scalars))), self.scalars
        return region.blocks[key][0]  # type: ignore[no-any-return]

    def copy_to(self, target: "_Block") -> "_Block":
        """Copies the block or repeats the value that most scalars come from, and then stores the others."""

        def get_origin(index: int, scalar: _Value) -> Any:
            if isinstance(scalar, _BlockElement) and (scalar.index, scalar.block.length) == (index, target.length):
                return scalar.block
            return scalar.tobytes() if isinstance(scalar, np.generic) else id(scalar)

        origins = [get_origin(index, scalar) for index, scalar in enumerate(self.scalars)]
        [(common_origin, _)] = Counter(origins).most_common(1)
        if isinstance(common_origin, _Block):
            target.copy_from(common_origin)
        else:
            target.store(0, self.scalars[origins.index(common_origin)])
            target.copy_from(target, stride=0)
        for index, origin in enumerate(origins):
            if origin != common_origin:
                target.store(index, self.scalars[index])
        return target


class _Block:
    """`length` vectors in scratch memory."""

    def __init__(self, dtype: Any, length: int = 1) -> None:
        self.dtype, self.length, self.start = dtype, length, _kernel.allocate_scratch(length)

    @cached_property
    def elements(self) -> list[_Value]:
        return [_BlockElement(self, index) for index in range(self.length)]

    def get_address(self, index: int = 0) -> str:
        return _kernel.emit(f"getelementptr {_BITS}, ptr {_kernel.scratch}, i64 {self.start + index}")

    def load(self, index: int) -> _Value:
        return _decode_bits(_kernel.emit(f"load {_BITS}, ptr {self.get_address(index)}"), self.dtype)

    def store(self, index: int, value: _Value) -> None:
        _kernel.lines.append(f"store {_BITS} {_encode_bits(value)}, ptr {self.get_address(index)}")

    def copy_from(self, source: "_Block", mask: _Value = np.True_, stride: int = 1) -> "_Block":
        _kernel.declarations[_COPY_LANES] = None
        arguments = f"ptr {self.get_address()}, ptr {source.get_address()}, i64 {stride}, i64 {self.length}"
        _kernel.lines.append(f"call void @copy_lanes({arguments}, {_MASK} {_format_operand(mask)})")
        return self

    def _get_lane_addresses(self, index: _Value) -> str:
        offsets = np.minimum(np.maximum(index, 0), self.length - 1) * _WIDTH + _kernel.get_lane_indices()
        return _kernel.emit(f"getelementptr i32, ptr {self.get_address()}, {_BITS} {_format_operand(offsets)}")

    def gather(self, index: _Value) -> _Value:
        return _decode_bits(
            _format_operand(_kernel.gather(self._get_lane_addresses(index), np.dtype(np.int32))), self.dtype
        )

    def scatter(self, index: _Value, value: _Value) -> None:
        _kernel.scatter(self._get_lane_addresses(index), _encode_bits(value), _format_operand(np.True_))


class _ScratchVariable:
    """A mutable scalar or column in scratch memory, of the same type as `template`."""

    def __init__(self, template: _Value) -> None:
        self.is_column = isinstance(template, _Column)
        self.block = _Block(template.dtype, len(template.scalars) if self.is_column else 1)

    def load(self) -> _Value:
        block = self.block
        return _Column(_Block(block.dtype, block.length).copy_from(block).elements) if self.is_column else block.load(0)

    def store(self, value: _Value) -> None:
        if self.is_column:
            self.store_lanes(np.True_, value)
        else:
            self.block.store(0, value)

    def store_lanes(self, mask: _Value, column: _Column) -> None:
        self.block.copy_from(column.get_block(), mask)


def _is_large_array(value: _Value) -> bool:
    """A smaller array is faster in registers."""
    return isinstance(value, Array) and len(value) >= 32 and len(value) * len(_flatten([value[0]])) >= 256


def _split_columns(array: _Value) -> list[_Column]:
    return [_Column(scalars) for scalars in zip(*(_flatten([item]) for item in array), strict=True)]


def _join_columns(template: _Value, columns: Iterable[_Column]) -> list[_Value]:
    """The items of an array whose elements have the structure of `template`."""
    return [_unflatten(template, iter(row)) for row in zip(*(column.scalars for column in columns), strict=True)]


def _flatten_values(values: Iterable[_Value]) -> list[_Value]:
    """As `_flatten`, but a large array gives its columns."""
    slots: list[_Value] = []
    for value in values:
        if _is_large_array(value):
            slots += _split_columns(value)
        else:
            slots += _flatten_values(value) if isinstance(value, (list, tuple)) else [_promote_literal(value)]
    return slots


def _unflatten_value(template: _Value, slots: Iterator[_Value]) -> _Value:
    """The inverse of `_flatten_values`."""
    if _is_large_array(template):
        return template._create_like(_join_columns(template[0], [next(slots) for _ in _flatten([template[0]])]))
    if not isinstance(template, (list, tuple)):
        return next(slots)
    parts = [_unflatten_value(part, slots) for part in template]
    return template._create_like(parts) if isinstance(template, _Composite) else tuple(parts)


def _load_large_element(array: _Value, index: _Value) -> _Value:
    def load_column(column: _Column) -> _Value:
        if [scalar for scalar in column.scalars if isinstance(scalar, _SymbolicValue)]:
            return column.get_block().gather(index)
        return _state.engine.gather(np.array(column.scalars), index)

    return _unflatten(array[0], map(load_column, _split_columns(array)))


def _store_large_element(array: _Value, index: _Value, value: _Value) -> None:
    blocks = [_Block(column.dtype, len(array)).copy_from(column.get_block()) for column in _split_columns(array)]
    for block, scalar in zip(blocks, _flatten([value]), strict=True):
        block.scatter(index, scalar)
    items = _join_columns(array[0], [_Column(block.elements) for block in blocks])
    array.clear()
    array.extend(items)
