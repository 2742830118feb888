"""Stores and atomics for many invocations at once. Inactive lanes have no effect."""

from typing import Any

import numpy as np

from ..regions import _compute_lane_mask, _take_lanes
from ..values import _Function, _is_varying, _state, _Value
from .memory import _ATOMICS, _MemoryBackend


def _serialize_atomics(operate: _Function, addresses: Any, initial_values: Any, values: Any) -> tuple[Any, Any]:
    """Returns each lane's old and new value. `addresses` is sorted, and lanes with one address run in order."""
    distance, totals = 1, values.copy()
    while (is_same_address := addresses[distance:] == addresses[:-distance]).any():
        totals[distance:] = np.where(is_same_address, operate(totals[:-distance], totals[distance:]), totals[distance:])
        distance *= 2
    new_values, old_values = operate(initial_values, totals), initial_values.copy()
    np.copyto(old_values[1:], new_values[:-1], where=addresses[1:] == addresses[:-1])
    return old_values, new_values


def _serialize_compare_exchange(addresses: Any, initial_values: Any, values: Any, expected: Any) -> tuple[Any, Any]:
    """As `_serialize_atomics`, for compare-and-exchange.

    At each address, the lanes that would change nothing run first, followed by one that succeeds. The others then fail.
    """
    matches = ((initial_values == expected) & (values != expected)).nonzero()[0]
    old_values, new_values = initial_values.copy(), initial_values.copy()
    unique_addresses, first_indices = np.unique(addresses[matches], return_index=True)
    if len(matches):
        winners = matches[first_indices]
        nearest = np.searchsorted(unique_addresses, addresses).clip(0, len(unique_addresses) - 1)
        np.copyto(new_values, values[winners[nearest]], where=unique_addresses[nearest] == addresses)
        old_values[matches] = new_values[matches]
        old_values[winners] = initial_values[winners]
    return old_values, new_values


class _ArrayMemory(_MemoryBackend):
    group_size = 1

    def store_words(self, words: Any, index: Any, value: _Value) -> None:
        words[index] = value.view(np.int32)

    def _copy_to_host(self, value: _Value, lanes: Any) -> Any:
        engine = _state.engine
        selected = _take_lanes([value], lanes)[0]
        return (
            engine.to_numpy(engine.export_value(selected)).astype(value.dtype)
            if _is_varying(value)
            else np.full(len(lanes), value)
        )

    def create_writer(self, words: Any, index: _Value, in_bounds: _Value) -> _Function:
        lanes = _compute_lane_mask(in_bounds, _state.region.live).nonzero()[0]
        lanes = lanes if _is_varying(index) else lanes[-1:]
        is_all, indices = len(lanes) == len(_state.region.live), self._copy_to_host(index, lanes).astype(np.intp)
        return lambda word, value: self.store_words(
            words, indices + word, value if is_all else _take_lanes([value], lanes)[0]
        )

    def apply_atomic(
        self, name: str, words: Any, index: _Value, in_bounds: _Value, value: _Value, expected: _Value
    ) -> _Value:
        lanes, engine = _compute_lane_mask(in_bounds, _state.region.live).nonzero()[0], _state.engine
        lanes = lanes[np.argsort(self._copy_to_host(index, lanes), kind="stable")]
        indices, values = self._copy_to_host(index, lanes), self._copy_to_host(value, lanes)
        initial_values = self._copy_to_host(
            self.read(words, engine.create_column(indices, indices.shape), value.dtype), np.arange(len(lanes))
        )
        if expected is None:
            old_values, new_values = _serialize_atomics(_ATOMICS[name], indices, initial_values, values)
        else:
            old_values, new_values = _serialize_compare_exchange(
                indices, initial_values, values, self._copy_to_host(expected, lanes)
            )
        is_last = np.diff(indices, append=-1) != 0
        self.store_words(
            words, indices[is_last].astype(np.intp), engine.create_column(new_values[is_last], (int(is_last.sum()),))
        )
        results = np.zeros(len(_state.region.live), value.dtype)
        results[lanes] = old_values
        return engine.create_column(results, results.shape)

    def get_workgroup_index(self) -> _Value:
        region = _state.region
        lanes = np.arange(len(region.live))
        while region:
            lanes, region = lanes if region.lanes is None else region.lanes[lanes], region.outer
        return _state.engine.create_column(lanes.astype(np.int32) // self.group_size, lanes.shape)


_state.memory = _ArrayMemory()
