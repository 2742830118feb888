"""The interface that each flavor implements: how lanes are stored, and how a function runs on many lanes."""

import builtins
from collections.abc import Iterable
from functools import lru_cache, partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from .values import _Composite, _Function, _is_varying, _state, _Value, _Vector, f32, where

# A range of rows in an image.
_RowRange = builtins.slice


class _Job(NamedTuple):
    """`task(inputs, *columns)` computes a value for each lane of the columns. All lanes share the inputs."""

    task: _Function
    inputs: Any
    # Jobs with equal keys and namespaces run the same code.
    key: Any
    namespace: dict[str, Any]
    # Whether each four consecutive lanes form a 2x2 quad, bottom row first, that must not be split.
    uses_quads: bool = False
    # Whether the task stores to memory, so that no lane may run twice.
    has_side_effects: bool = False


@lru_cache
def _get_derivative_corners(axis: int, fine: bool) -> tuple[list[int], list[int]]:
    """For each pixel of a quad, the two corners whose difference is its derivative along `axis`."""
    near = [corner & 2 >> axis if fine else 0 for corner in range(4)]
    return near, [corner + 1 + axis for corner in near]


class _Engine:
    """Holds lanes in NumPy arrays."""

    # Lanes per batch: enough to amortize the interpreter's overhead, and few enough to fit in the cache.
    tile_size = 65536
    device = "cpu"
    # The number of processes that render an image in the plain flavor. Only the command line sets more than one.
    processes = 1
    supports_processes = False
    # Copied from the running job.
    uses_quads = False
    profile_scope, scope_start_time = "", 0.0

    def prepare(self, job: _Job) -> _Function:
        """Returns a function that runs `job` on its columns."""
        raise NotImplementedError

    def check_device(self, device: str) -> None:
        if device != "cpu":
            raise ValueError(f"the device {device!r} needs the torch flavor; this flavor runs on the cpu")

    def wrap_function(self, function: _Function) -> _Function:
        """Returns the function that a running shader calls instead of `function`."""
        return function

    def run_all(self, work: _Function, items: Iterable[Any]) -> None:
        for item in items:
            work(item)

    def render_bands(self, planes: Any, draw: _Function, bands: list[_RowRange], report: _Function) -> None:
        """Calls `draw(band)`, which stores those rows of `planes`, and then `report(band)`, for each of `bands`."""

        def draw_and_report(band: _RowRange) -> None:
            draw(band)
            report(band)

        self.run_all(draw_and_report, bands)

    def import_value(self, value: Any) -> _Value:
        """Converts a caller's number or array to a shader scalar."""
        return np.asarray(value)[()]

    def export_value(self, value: _Value) -> Any:
        return value

    def create_column(self, value: _Value, shape: tuple[int, ...]) -> _Value:
        return np.broadcast_to(value, shape).reshape(-1)

    def to_float_array(self, data: Any) -> Any:
        """Converts texel data to this engine's float32 array type."""
        return np.asarray(data, np.float32)

    def create_zeros(self, *shape: int, dtype: Any = np.float32) -> Any:
        return np.zeros(shape, dtype)

    def bitcast(self, data: Any, dtype: Any) -> Any:
        """Reinterprets `data` as float32 or int32."""
        return data.view(dtype)

    def to_numpy(self, data: Any) -> Any:
        return data

    def flip_axis(self, data: Any, axis: int) -> Any:
        return np.flip(data, axis)

    def create_framebuffer(self, height: int, width: int) -> Any:
        """Color planes, bottom row first, that `read_framebuffer` can flip without a copy."""
        return np.moveaxis(np.empty((1, height, width, 4), np.float32)[:, ::-1], -1, 0)

    def read_framebuffer(self, framebuffer: Any) -> Any:
        return np.moveaxis(framebuffer[:, 0, ::-1], 0, -1)

    def select_texels(self, mask: Any, then: Any, otherwise: Any) -> Any:
        """`where` for texel data."""
        return np.where(mask, then, otherwise)

    def create_selector(self, condition: _Value) -> _Function | bool:
        """Returns a function that selects between two scalars by `condition`, or a bool if all lanes agree."""
        count = np.count_nonzero(condition)
        if count in (0, len(condition)):
            return bool(count)
        if len(condition) < 4096:
            return partial(np.where, condition)
        condition_bits = condition.astype(np.int32)

        def select(then: _Value, otherwise: _Value) -> _Value:
            """Bit operations are twice as fast as `where`, and five times as fast on an incoherent condition."""
            if then.itemsize != 4:
                return np.where(condition, then, otherwise)
            selected = condition_bits * (then.view(np.int32) ^ otherwise.view(np.int32))
            selected ^= otherwise.view(np.int32)
            return selected.view(then.dtype)

        return select

    def load_texels(self, planes: _Value, index: _Value, only: str) -> _Value:
        """Loads the texel at `index`. `only` names the components that the shader uses."""
        index = index.astype(np.intp) if type(index) is np.ndarray else index
        named = zip("xyzw", planes, strict=True)
        return _Vector([self.gather(plane, index) if name in only else f32() for name, plane in named])

    def gather(self, table: Any, index: _Value) -> _Value:
        """Loads `table[index]` for each lane, with `index` clamped."""
        return table.take(index, mode="clip")

    def any_lane(self, condition: _Value) -> bool:
        """False only if `condition` is false in every lane, which enables a fast path."""
        return bool(self.to_numpy(self.export_value(condition)).any())

    def refine_where(self, condition: _Value, fallback: _Value, refine: _Function) -> _Value:
        """Returns `refine()`, or `fallback` if `condition` is false in all lanes. They agree where it is false."""
        return refine() if self.any_lane(condition) else fallback

    def list_candidate_indices(self, index: _Value, length: int) -> Iterable[int]:
        """In ascending order, a superset of the values that `index` has in any lane after clamping to `length`."""
        index = self.to_numpy(self.export_value(index))
        low = builtins.min(builtins.max(int(index.min(initial=length)), 0), length - 1)
        return range(low, builtins.min(builtins.max(int(index.max(initial=0)), low), length - 1) + 1)

    def load_element(self, items: _Value, index: _Value) -> _Value:
        """`items[index]`, where `index` differs per lane."""
        if isinstance(items[0], _Composite):
            return items[0]._create_like(self.load_element(column, index) for column in zip(*items, strict=True))
        if {type(item) for item in items} <= {np.float32, np.int32, np.uint32, np.bool_}:
            return self.gather(np.array(list(items)), index)
        first, *others = self.list_candidate_indices(index, len(items))
        element = items[first]
        for candidate in others:
            element = where(index >= candidate, items[candidate], element)
        return element

    def store_element(self, items: _Value, index: _Value, value: _Value) -> None:
        """`items[index] = value`, where `index` differs per lane."""
        index = np.minimum(np.maximum(index, 0), len(items) - 1)
        for candidate in self.list_candidate_indices(index, len(items)):
            list.__setitem__(items, candidate, where(index == candidate, value, items[candidate]))

    def compute_derivative(self, value: _Value, axis: int, fine: bool = False) -> _Value:
        """The difference of `value` across each quad, along x (`axis` 0) or y (1)."""
        if not _is_varying(value):
            return f32()
        if fine:
            (near, far), quad_values = _get_derivative_corners(axis, fine), value.reshape(-1, 4)
            return (quad_values[:, far] - quad_values[:, near]).reshape(-1)
        return (value[1 + axis :: 4] - value[::4]).repeat(4)

    def switch_profile_scope(self, name: str) -> str:
        """Attributes subsequent time to the function `name`. Returns the name of the previous function."""
        assert _state.profile is not None
        previous, now = self.profile_scope, perf_counter()
        if previous:
            _state.profile[previous] = _state.profile.get(previous, 0.0) + now - self.scope_start_time
        self.profile_scope, self.scope_start_time = name, now
        return previous
