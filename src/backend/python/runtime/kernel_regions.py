"""Control flow in a kernel. A region is a branch, a loop or a call, with a mask of its active lanes.

Its body runs once, to be recorded. Results are stored to variables under the mask, and an empty mask jumps to the end.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .kernel import _emit_select, _format_operand, _format_vector_type, _kernel, _record
from .kernel_arrays import _Column, _flatten_values, _ScratchVariable, _unflatten_value
from .values import _is_varying, _state, _Value, boolean, i32


class _Variable:
    def __init__(self, value: _Value, lines: list[Any]) -> None:
        """Appends a store of the initial `value` to `lines`."""
        self.dtype, self.kind = value.dtype, _format_vector_type(value.dtype)
        self.name = _kernel.allocate_variable(self.kind)
        lines.append(f"store {self.kind} {_format_operand(value)}, ptr {self.name}")

    def load(self) -> _Value:
        return _record(f"load {self.kind}, ptr {self.name}", self.dtype)

    def store(self, value: _Value) -> None:
        _kernel.lines.append(f"store {self.kind} {_format_operand(value)}, ptr {self.name}")

    def store_lanes(self, mask: _Value, value: _Value) -> None:
        self.store(_emit_select(mask, value, self.load()))


class _Region:
    def __init__(self, mask: _Value = None) -> None:
        self.outer: Any = _state.region
        self.live = _Variable(self.outer.live.load() if mask is None else mask, _kernel.lines)
        # The insertion point for initializers that are generated later.
        self.start: list[str] = []
        _kernel.lines.append(self.start)
        self.variables: list[_Variable | _ScratchVariable] = []
        # The blocks that were written in this region, with their scalars, keyed by the scalars' identities.
        self.blocks: dict[tuple[int, ...], Any] = {}
        self.end_label = _kernel.allocate_name()
        _state.region = self

    def _declare_variables(self, values: tuple[_Value, ...]) -> None:
        for slot in _flatten_values(values):
            if isinstance(slot, _Column):
                self.variables.append(_ScratchVariable(slot))
                self.variables[-1].store(slot)
            else:
                self.variables.append(_Variable(slot, _kernel.lines))

    def _store(self, mask: _Value, values: tuple[_Value, ...]) -> None:
        slots = _flatten_values(values)
        self.variables += [
            _ScratchVariable(slot) if isinstance(slot, _Column) else _Variable(slot.dtype.type(), self.start)
            for slot in slots[len(self.variables) :]
        ]
        for variable, slot in zip(self.variables, slots, strict=False):
            variable.store_lanes(mask, slot)

    def _load(self, values: tuple[_Value, ...]) -> _Value:
        return _unflatten_value(values[0] if len(values) == 1 else values, (item.load() for item in self.variables))

    def _exit_if(self, condition: _Value, values: tuple[_Value, ...]) -> None:
        inner = region = _state.region
        exiting = inner.live.load() & condition
        self._store(exiting, values)
        while region is not self.outer:
            region.live.store(region.live.load() & ~exiting)
            region = region.outer
        _kernel.branch_if_none(inner.live.load(), inner.end_label)

    def _close(self, values: tuple[_Value, ...]) -> _Value:
        _kernel.emit_label(self.end_label)
        _state.region = self.outer
        return self._load(values)

    def end(self, *results: _Value) -> _Value:
        self._store(self.live.load(), results)
        return self._close(results)


class Call(_Region):
    """A function with divergent returns."""

    def return_if(self, condition: _Value, *results: _Value) -> None:
        self._exit_if(condition, results)


class Loop(_Region):
    """A loop in the kernel. `enter` and `carry` name the variables that it changes, its results first."""

    header_label = ""
    is_recorded = False
    # Whether it has a small constant number of iterations.
    is_short = False

    def enter(self, *changed: _Value) -> _Value:
        self._declare_variables(changed)
        _kernel.loop_count += 1
        self.header_label, self.loop_index = _kernel.allocate_name(), _kernel.loop_count
        _kernel.emit_label(self.header_label)
        return self._load(changed)

    def carry(self, *changed: _Value) -> None:
        self._store(self.live.load(), changed)

    def test_condition(self, condition: _Value = True, *results: _Value) -> bool:
        if self.is_recorded:
            if not self.is_short or _kernel.loop_count > self.loop_index:
                _kernel.return_if_cancelled()
            _kernel.lines += [f"br label {self.header_label}", f"{_kernel.allocate_name()[1:]}:"]
            return False
        if not self.header_label:
            self.enter()
        self._exit_if(~boolean(condition), results)
        self.is_recorded = True
        return True

    def range(self, *bounds: _Value) -> Iterator[_Value]:
        start, stop, stride = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
        if not self.header_label:
            self.enter()
        self.is_short = not (_is_varying(start) or _is_varying(stop)) and abs(int(stop) - int(start)) <= 4096
        iteration = _Variable(i32(), self.start)
        counter = i32(start) + iteration.load() * stride
        self.test_condition(counter < stop if stride > 0 else counter > stop)
        yield counter
        iteration.store(iteration.load() + 1)
        self.test_condition()

    def break_if(self, condition: _Value, *results: _Value) -> None:
        self._exit_if(condition, results)

    def end(self, *results: _Value) -> _Value:
        return self._close(results)


class Branch(_Region):
    """An `if` that modifies the variables `before`. It is false only if `condition` is constant and false."""

    def __init__(self, condition: _Value, *before: _Value, candidates: _Value = np.True_) -> None:
        taken, self.remaining = candidates & condition, candidates & ~boolean(condition)
        self.is_possible = _is_varying(taken) or bool(taken)
        if self.is_possible:
            super().__init__(_state.region.live.load() & taken)
            self._declare_variables(before)
            self.before = before
            _kernel.branch_if_none(self.live.load(), self.end_label)

    def __bool__(self) -> bool:
        return self.is_possible

    def else_if(self, condition: _Value, *before: _Value) -> "Branch":
        return Branch(condition, *before, candidates=self.remaining)

    def else_(self, *before: _Value) -> "Branch":
        return Branch(True, *before, candidates=self.remaining)

    def end(self, *results: _Value) -> _Value:
        self._store(self.live.load(), results)
        return self._close(self.before)
