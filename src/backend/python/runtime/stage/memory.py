"""Storage buffers and shared variables. `particles[i].mass` is a reference, which `load` and `store` accept.

An out-of-bounds load returns zero, and an out-of-bounds store has no effect.
"""

import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..functions import _max, _min
from ..values import _convert, _flatten, _Function, _promote_literal, _state, _Value, _Vector, boolean, i32, u32, where
from .layouts import _Layout, _resolve_layout

# The new value of each atomic operation, from the old value and the operand.
_ATOMICS: dict[str, _Function] = {"add": operator.add, "min": _min, "max": _max, "xchg": lambda _old, new: new}
_ATOMICS |= {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


class _WorkgroupInfo(NamedTuple):
    """The properties of a compute shader's workgroups."""

    size: int
    shared: list["Shared"]
    has_barriers: bool
    namespace: dict[str, Any]


class _MemoryBackend:
    """Stores buffers as flat arrays of 32-bit words. `index` counts words, and only `in_bounds` lanes take effect."""

    def find_device(self, _supplied: list[Any]) -> str:
        return "cpu"

    def as_array(self, supplied: Any) -> Any:
        """Wraps a caller's array without copying it."""
        return np.frombuffer(supplied, np.uint8) if isinstance(supplied, (bytes, bytearray)) else np.asarray(supplied)

    def view_words(self, array: Any, _is_written: bool) -> Any:
        return array.reshape(-1).view(np.uint8).view(np.int32)

    def create_zeros(self, count: int) -> Any:
        return np.zeros(count, np.int32)

    def read(self, words: Any, index: _Value, dtype: Any) -> _Value:
        return _state.engine.gather(words, index).view(dtype)

    def create_writer(self, words: Any, index: _Value, in_bounds: _Value) -> _Function:
        """Returns a function that stores a scalar at a word offset from `index`."""
        raise NotImplementedError

    def apply_atomic(
        self, name: str, words: Any, index: _Value, in_bounds: _Value, value: _Value, expected: _Value
    ) -> _Value:
        raise NotImplementedError

    def get_workgroup_index(self) -> _Value:
        """Each lane's workgroup index within the current batch."""
        return i32()

    def run_groups(self, run: _Function, columns: list[_Value], groups: _WorkgroupInfo) -> None:
        """Lanes run in lockstep, so they reach each barrier together."""
        self.group_size = groups.size
        for variable in groups.shared:
            variable._words = self.create_zeros(len(columns[0]) // groups.size * variable._word_count)
        run(*columns)

    def wait(self) -> None:
        pass


class _Reference:
    """Exposes the shader's fields as attributes, so its own attributes start with an underscore."""

    def __init__(
        self, words: Any, layout: _Layout, count: _Value = 0, index: _Value = 0, in_bounds: _Value = True
    ) -> None:
        self._words, self._layout = words, layout
        self._index, self._in_bounds = _promote_literal(index), _promote_literal(in_bounds)
        # The length of the runtime-sized array, and the size of a shared variable in words.
        self._count, self._word_count = count, 0

    def _get_member(self, layout: _Layout, words: _Value, in_bounds: _Value = None) -> "_Reference":
        in_bounds = self._in_bounds if in_bounds is None else self._in_bounds & in_bounds
        member = _Reference(self._words, layout, self._count, self._index + words, in_bounds)
        member._word_count = self._word_count
        return member

    def __getitem__(self, index: _Value) -> "_Reference":
        layout, index = self._layout, i32(index)
        in_bounds = (index >= 0) & (index < (layout.length or self._count))
        return self._get_member(layout.element, index * (layout.stride // 4), in_bounds)

    def __getattr__(self, name: str) -> "_Reference":
        if name.startswith("_"):
            raise AttributeError(name)
        layout = self._layout
        if name in layout.fields:
            offset, field = layout.fields[name]
            return self._get_member(field, offset // 4)
        if layout.kind is not _Vector:
            raise AttributeError(name)
        offsets = ["xyzwrgba".index(letter) % 4 * layout.stride for letter in name]
        if len(offsets) == 1:
            return self._get_member(layout.element, offsets[0] // 4)
        return self._get_member(
            _Layout(_Vector, {str(n): (offset, layout.element) for n, offset in enumerate(offsets)}), 0
        )

    def _get_address(self) -> _Value:
        if self._words is None:
            raise ValueError("a function that uses a buffer or a shared variable runs only as part of its stage")
        return self._index + _state.memory.get_workgroup_index() * self._word_count if self._word_count else self._index


class Buffer(_Reference):
    def __init__(self, layout: _Layout | _Function) -> None:
        super().__init__(None, _resolve_layout(layout))


class Shared(Buffer):
    """A variable with one zero-initialized instance for each workgroup."""

    def __init__(self, layout: _Layout | _Function) -> None:
        super().__init__(layout)
        self._word_count = self._layout.get_unsized_tail()[0] // 4


def _iter_scalars(layout: _Layout, start: int = 0) -> Iterator[tuple[int, Any]]:
    """Yields the word offset and dtype of each scalar."""
    if not (layout.fields or layout.element):
        yield start // 4, layout.kind
    for offset, part in layout.list_members():
        yield from _iter_scalars(part, start + offset)


def _assemble_value(layout: _Layout, scalars: Iterator[_Value]) -> _Value:
    if not (layout.fields or layout.element):
        return next(scalars)
    value = list.__new__(layout.kind)
    list.extend(value, [_assemble_value(part, scalars) for _, part in layout.list_members()])
    return value


def load(reference: _Reference) -> _Value:
    index, words, read = reference._get_address(), reference._words, _state.memory.read

    def load_scalar(word: int, dtype: Any) -> _Value:
        first = index + word if word else index
        if dtype == np.float64:
            low, high = (read(words, half, np.uint32).astype(np.uint64) for half in (first, first + 1))
            return (high << 32 | low).view(dtype)
        return read(words, first, np.int32) != 0 if dtype == np.bool_ else read(words, first, dtype)

    scalars = [load_scalar(word, dtype) for word, dtype in _iter_scalars(reference._layout)]
    if _state.engine.any_lane(~reference._in_bounds):
        scalars = [where(reference._in_bounds, item, item.dtype.type()) for item in scalars]
    return _assemble_value(reference._layout, iter(scalars))


def store(reference: _Reference, value: _Value) -> None:
    write = _state.memory.create_writer(reference._words, reference._get_address(), reference._in_bounds)
    for (word, dtype), scalar in zip(_iter_scalars(reference._layout), _flatten([value]), strict=True):
        if dtype == np.float64:
            bits = scalar.view(np.uint64)
            write(word, bits.astype(np.uint32))
            write(word + 1, (bits >> 32).astype(np.uint32))
        else:
            write(word, i32(scalar) if dtype == np.bool_ else scalar)


def arrayLength(reference: _Reference) -> _Value:
    return u32(reference._count)


def barrier() -> None:
    _state.memory.wait()


bufferBarrier = barrier


def _create_atomic(name: str) -> _Function:
    def operate(reference: _Reference, *values: _Value) -> _Value:
        """Returns the old value. The order of invocations is unspecified."""
        *expected, value = (_convert(_promote_literal(item), reference._layout.kind) for item in values)
        index, in_bounds = reference._get_address(), boolean(reference._in_bounds)
        return _state.memory.apply_atomic(
            name, reference._words, index, in_bounds, value, expected[0] if expected else None
        )

    return operate


atomicAdd, atomicMin, atomicMax, atomicExchange = map(_create_atomic, ("add", "min", "max", "xchg"))
atomicAnd, atomicOr, atomicXor, atomicCompareExchange = map(_create_atomic, ("and", "or", "xor", "xchg"))
