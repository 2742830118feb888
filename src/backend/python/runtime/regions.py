"""Divergent control flow.

A region is a branch, a loop or a call. A lane that exits it stores its results immediately, and its later values are
ignored until `narrow` removes it. `end` returns the results in the lane order of the enclosing region.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .engine import _Engine, _Job
from .values import _flatten, _Function, _is_varying, _state, _unflatten, _Value


class _ArrayEngine(_Engine):
    """Runs a task once, on whole columns."""

    def prepare(self, job: _Job) -> _Function:
        # After freeing a block this large, glibc stops returning the memory of temporaries to the system. The resulting
        # page faults otherwise take up to two thirds of a frame.
        np.empty(31 << 20, np.uint8)

        def run(*columns: _Value) -> _Value:
            _state.region, self.uses_quads = None, job.uses_quads
            _Region(size=len(columns[0]) if columns else 1)
            return job.task(job.inputs, *columns)

        return run

    def take(self, value: _Value, lanes: Any) -> _Value:
        return value.take(lanes, mode="wrap")

    def merge(self, size: int, base: _Value, parts: list[tuple[Any, _Value]]) -> _Value:
        """Scatters each `(lanes, value)` of `parts` over `base`. If `base` is None, the other lanes are unspecified."""
        merged = np.zeros(size, parts[0][1].dtype) if base is None else np.full(size, base)
        for lanes, value in parts:
            merged[lanes] = value
        return merged


def _take_lanes(scalars: list[_Value], lanes: Any) -> list[_Value]:
    take = _state.engine.take
    return [take(scalar, lanes) if scalar.ndim else scalar for scalar in scalars]


def _unflatten_results(values: tuple[_Value, ...], scalars: list[_Value]) -> _Value:
    """Returns a single value unwrapped, and several as a tuple."""
    return _unflatten(values[0] if len(values) == 1 else values, iter(scalars))


def _compute_lane_mask(condition: _Value, live: Any) -> Any:
    if _is_varying(condition):
        return _state.engine.to_numpy(_state.engine.export_value(condition)) & live
    return live.copy() if condition else np.zeros_like(live)


class _Region:
    def __init__(self, *saved: _Value, size: int = 0) -> None:
        """`saved` are variables that `narrow` will compact, and that `end` returns with all their lanes."""
        self.outer: Any = _state.region
        self.saved = saved
        self.live: Any = self.outer.live.copy() if self.outer else np.ones(size, bool)
        self.live_count: int = self.outer.live_count if self.outer else size
        # The index of each lane in the outer region, or None if no lane has been removed.
        self.lanes: Any = None
        self.parts: list[tuple[Any, list[_Value]]] = []
        _state.region = self

    def _compact_lanes(self) -> Any:
        needed = np.repeat(self.live.view(np.uint32) != 0, 4) if _state.engine.uses_quads else self.live
        retained = needed.nonzero()[0]
        self.live = self.live[retained] if _state.engine.uses_quads else np.ones(len(retained), bool)
        self.lanes = retained if self.lanes is None else self.lanes[retained]
        return retained

    def narrow(self, *values: _Value) -> _Value:
        """Removes the inactive lanes from `values`, once they are at least a quarter of all lanes."""
        if self.live_count >= 0.75 * len(self.live):
            return values[0] if len(values) == 1 else values
        return _unflatten_results(values, _take_lanes(_flatten(values), self._compact_lanes()))

    def _exit_if(self, condition: _Value, values: tuple[_Value, ...]) -> None:
        region = _state.region
        if not (_is_varying(condition) or condition):
            return
        lanes = _compute_lane_mask(condition, region.live).nonzero()[0]
        if not len(lanes):
            return
        results = _take_lanes(_flatten(values), lanes)
        while region is not self.outer:
            region.live[lanes] = False
            region.live_count -= len(lanes)
            lanes = lanes if region.lanes is None else region.lanes[lanes]
            region = region.outer
        self.parts.append((lanes, results))

    def end(self, *results: _Value) -> _Value:
        """Returns the results of every lane, followed by the saved variables."""
        scalars = _flatten(results)
        if self.parts or self.lanes is not None:
            self._exit_if(True, results)
            for index in range(len(scalars) if self.parts else 0):
                parts = [(lanes, values[index]) for lanes, values in self.parts]
                is_uniform = not parts[0][1].ndim and not [1 for _, value in parts if value is not parts[0][1]]
                scalars[index] = parts[0][1] if is_uniform else _state.engine.merge(len(self.outer.live), None, parts)
            if not self.parts:
                scalars = [scalar.dtype.type() for scalar in scalars]
        _state.region = self.outer
        return _unflatten_results(results + self.saved, scalars + _flatten(self.saved))


class Call(_Region):
    """A function with divergent returns."""

    def return_if(self, condition: _Value, *results: _Value) -> None:
        self._exit_if(condition, results)


class Loop(_Region):
    """A loop that lanes exit in different iterations. It ends when no lane is active."""

    def range(self, *bounds: _Value) -> Iterator[int]:
        for counter in range(*bounds):
            if not self.live_count:
                return
            yield counter

    def test_condition(self, condition: _Value = True, *results: _Value) -> bool:
        self._exit_if(np.logical_not(condition), results)
        return self.live_count > 0

    def break_if(self, condition: _Value, *results: _Value) -> None:
        self._exit_if(condition, results)


class Branch(_Region):
    """An `if` that runs only on the lanes that take it, and is false if there are none.

    `before` are the variables that it modifies, followed by those that it only compacts. `end` returns all of them.
    """

    def __init__(self, condition: _Value, *before: _Value, candidates: Any = None) -> None:
        outer = _state.region
        candidates = outer.live if candidates is None else candidates & outer.live
        taken = _compute_lane_mask(condition, candidates)
        self.remaining = candidates ^ taken
        self.count = int(np.count_nonzero(taken))
        self.is_uniform = self.count == outer.live_count
        if self.count:
            super().__init__(*before)
            if not self.is_uniform:
                self.live, self.live_count = taken, self.count
                self._compact_lanes()

    def __bool__(self) -> bool:
        return self.count > 0

    def else_if(self, condition: _Value, *before: _Value) -> "Branch":
        return Branch(condition, *before, candidates=self.remaining)

    def else_(self, *before: _Value) -> "Branch":
        return Branch(True, *before, candidates=self.remaining)

    def narrow(self, *values: _Value) -> _Value:
        scalars = _flatten(values)
        self.narrowed = scalars if self.is_uniform else _take_lanes(scalars, self.lanes)
        self.origins = {id(part): original for part, original in zip(self.narrowed, scalars, strict=True)}
        return _unflatten_results(values, self.narrowed)

    def end(self, *results: _Value) -> _Value:
        _state.region = self.outer
        scalars, origins = _flatten(self.saved), getattr(self, "origins", {})
        # Only live lanes are merged, because quads include helper lanes that did not take the branch.
        taken = None if self.is_uniform or self.live_count == len(self.live) else self.live.nonzero()[0]
        lanes = self.lanes if taken is None else self.lanes[taken]
        for index, value in enumerate(_flatten(results)):
            if self.is_uniform:
                scalars[index] = value
            elif origins.get(id(value)) is not scalars[index]:
                part = value if taken is None else _take_lanes([value], taken)[0]
                scalars[index] = _state.engine.merge(len(self.outer.live), scalars[index], [(lanes, part)])
        return _unflatten_results(self.saved, scalars)
