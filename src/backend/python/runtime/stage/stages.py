"""The execution logic that all stages share, and the vertex and compute stages."""

import builtins
import dataclasses
import inspect
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..calls import _enter_shader
from ..engine import _Job
from ..program import _set_constants
from ..values import _convert, _flatten, _Function, _promote_literal, _state, _unflatten, _Value, copy
from .bindings import (
    StorageSlot,
    TextureSlot,
    _apply_override,
    _bind_buffer,
    _bind_sampler,
    _get_member_indices,
    _resolve_names,
)
from .memory import Buffer, _Reference, _WorkgroupInfo
from .textures import SamplerState, Texture

_Coordinates = tuple[Any, ...]


@dataclasses.dataclass
class InterfaceVariable:
    """A stage input or output. `builtin` names its built-in value, if it has one."""

    name: str
    type: _Function
    builtin: str = ""
    semantic: str = ""

    def __post_init__(self) -> None:
        self.dtypes = [scalar.dtype for scalar in _flatten([self.type()])]
        # A matrix or an array has one variable for each element, but the caller may pass a single value for all.
        self.base_name, *indices = re.split(r"\[(\d+)\](?=[\[\]\d]*$)", self.name)
        self.indices = [int(index) for index in indices if index]
        self.names = [
            self.name,
            self.base_name,
            self.base_name.rpartition(".")[2],
            self.semantic,
            self.semantic.rstrip("0"),
        ]

    def get_array(self, supplied: Mapping[str, Any]) -> Any:
        """Returns the caller's array, with the components on its last axis, or None."""
        name = next((name for name in self.names if name in supplied), None)
        if name is None:
            return None
        array, width = _state.memory.as_array(supplied[name]), len(self.dtypes)
        array = array[..., None] if width == 1 else array
        indices = self.indices if name in self.names[1:3] and name != self.name else []
        sizes = array.shape[-1 - len(indices) :]
        if (
            array.ndim <= len(indices)
            or not 0 < sizes[-1] <= 4
            or [1 for axis, index in enumerate(indices) if index >= sizes[axis]]
        ):
            raise ValueError(f"{self.name} has {width} components, and {name} has the shape {tuple(array.shape)}")
        return array[(..., *indices, slice(None))]


def _index_broadcast(array: Any, coordinates: _Coordinates) -> Any:
    """Indexes `array` at `coordinates` as if it had been broadcast."""
    indices = [index if size > 1 else 0 for index, size in zip(coordinates[::-1], array.shape[-2::-1], strict=False)]
    return array[tuple(indices[::-1])]


@dataclasses.dataclass
class _Stage:
    name: str
    main: _Function
    _: dataclasses.KW_ONLY
    inputs: Sequence[InterfaceVariable] = ()
    outputs: Sequence[InterfaceVariable] = ()
    # The variable of each uniform block, buffer, texture and sampler, by its name in the source.
    resources: Mapping[str, str] = dataclasses.field(default_factory=dict)
    # The names of the resources that the stage writes.
    writes: Sequence[str] = ()
    constants: Sequence[str] = ()
    derived: Mapping[str, _Function] = dataclasses.field(default_factory=dict)
    # The constants that give the size of a workgroup, a top-level array or a field.
    size_constants: Sequence[str] = ()

    @property
    def namespace(self) -> dict[str, Any]:
        return inspect.unwrap(self.main).__globals__  # type: ignore[no-any-return]

    def get_slots(self) -> dict[str, Any]:
        return {name: self.namespace[variable] for name, variable in self.resources.items()}

    def get_uniforms(self) -> dict[str, _Value]:
        """The members of every uniform block."""
        blocks = [slot for slot in self.get_slots().values() if not isinstance(slot, SamplerState)]
        return {name: block[index] for block in blocks for name, index in _get_member_indices(block).items()}

    def list_input_names(self) -> list[str]:
        return [
            *(variable.base_name for variable in self.inputs if not variable.builtin),
            *self.resources,
            *self.get_uniforms(),
        ]

    def zeros(self, name: str, count: int = 0) -> Any:
        """A zeroed NumPy array with the layout of buffer `name`, and `count` elements in its runtime-sized array."""
        slot = self.get_slots().get(name)
        if not isinstance(slot, Buffer):
            raise ValueError(f"{self.name} has no buffer {name}")
        start, stride = slot._layout.get_unsized_tail()
        return np.zeros((), slot._layout.create_dtype(count, start + count * stride if slot._layout.fields else 0))

    def _bind_resource(
        self, name: str, slot: Any, supplied: Mapping[str, Any], time: float, write_backs: list[_Function]
    ) -> Any:
        if isinstance(slot, SamplerState):
            return _bind_sampler(slot, supplied.get(name), supplied.get(name.removesuffix("_sampler")), name)
        if not isinstance(slot, Buffer | TextureSlot | StorageSlot):
            block = (
                _apply_override(slot, supplied[name], name)
                if name in supplied and name not in _get_member_indices(slot)
                else copy(slot)
            )
            for member, index in _get_member_indices(block).items():
                block[index] = (
                    _apply_override(block[index], supplied[member], member) if member in supplied else block[index]
                )
            return block
        if name not in supplied:
            raise ValueError(f"{self.name} needs an array for {name}")
        if isinstance(slot, Buffer):
            return _bind_buffer(slot._layout, supplied[name], name in self.writes, name)
        if isinstance(slot, StorageSlot):
            return slot.bind(supplied[name], name in self.writes, name, write_backs)
        return slot.bind(supplied[name], name, time)

    @contextmanager
    def _prepare(
        self, supplied: Mapping[str, Any], derivatives: str = "", device: str = "", time: float = 0.0
    ) -> Iterator[tuple[_Function, bool]]:
        """Yields a function of the helper-lane mask and the input columns, and whether it needs quads."""
        known_names = {
            *self.list_input_names(),
            *self.constants,
            *(name for variable in self.inputs for name in variable.names),
        }
        supplied = _resolve_names(supplied, known_names)
        if unknown := sorted(set(supplied) - known_names):
            listed = ", ".join(dict.fromkeys([*self.list_input_names(), *self.constants])) or "nothing"
            raise ValueError(f"{self.name} has no input {unknown[0]}; it takes {listed}")
        namespace, slots = self.namespace, self.get_slots()
        write_backs: list[_Function] = []
        _state.engine.device = device or _state.memory.find_device(list(supplied.values()))
        types = [kind for name, kind in inspect.get_annotations(self.main).items() if name != "return"]
        parameters = tuple(zero() for zero in types)

        def task(values: Any, is_helper: _Value, *columns: _Value) -> _Value:
            for (name, slot), value in zip(slots.items(), values, strict=True):
                is_buffer = isinstance(slot, Buffer)
                namespace[self.resources[name]] = _Reference(value[0], slot._layout, value[1]) if is_buffer else value
            namespace["discarded"] = is_helper
            result = self.main(*_unflatten(parameters, iter(columns)))
            return (() if result is None else result), _promote_literal(namespace["discarded"])

        with _enter_shader(namespace):
            constants = {name: supplied[name] for name in self.constants if name in supplied}
            _set_constants(namespace, constants, self.derived, self.size_constants)
            bound = tuple(self._bind_resource(name, slot, supplied, time, write_backs) for name, slot in slots.items())
            has_levels = builtins.any(isinstance(item, Texture) and item.texels.filter == "mipmap" for item in bound)
            has_mixed_filters = builtins.any(
                isinstance(item, SamplerState) and item.has_mixed_filters() for item in bound
            )
            uses_quads = derivatives == "always" or (derivatives == "mipmaps" and (has_levels or has_mixed_filters))
            yield (
                _state.engine.prepare(_Job(task, bound, self.main, namespace, uses_quads, bool(self.writes))),
                uses_quads,
            )
        for write_back in write_backs:
            write_back()

    def _create_columns(self, is_helper: Any, components: list[Any]) -> list[_Value]:
        """`components` has a list for each input. As on a GPU, missing components come from (0, 0, 0, 1)."""
        scalars = [is_helper]
        for variable, parts in zip(self.inputs, components, strict=True):
            parts = [*parts, *(0, 0, 0, 1)[len(parts) :]]
            scalars += [_convert(part, dtype) for part, dtype in zip(parts, variable.dtypes, strict=False)]
        return [_state.engine.create_column(scalar, is_helper.shape) for scalar in scalars]

    def _allocate_outputs(self, shape: tuple[int, ...]) -> dict[str, Any]:
        return {
            variable.name: _state.engine.create_zeros(*shape, len(variable.dtypes), dtype=variable.dtypes[0])
            for variable in self.outputs
        }

    def _store_outputs(self, outputs: dict[str, Any], result: _Value, lanes: Any, coordinates: _Coordinates) -> None:
        scalars = iter(_flatten([result]))
        for output in outputs.values():
            for component in range(output.shape[-1]):
                data = _state.engine.export_value(next(scalars))
                output[(*(index[lanes] for index in coordinates), component)] = data[lanes] if data.ndim else data

    def _squeeze_outputs(self, outputs: dict[str, Any]) -> dict[str, Any]:
        return {name: output[..., 0] if output.shape[-1] == 1 else output for name, output in outputs.items()}


def _split_components(array: Any) -> list[Any]:
    return [array[..., component] for component in range(array.shape[-1])]


class VertexStage(_Stage):
    def run(self, count: int | tuple[int, ...] = (), /, **supplied: Any) -> dict[str, Any]:
        """Returns each output for each vertex.

        Attributes are arrays with the components last, and broadcast with one another and with `count`. The last axis
        before the components indexes vertices, and any earlier axes index instances.
        """
        arrays = [variable.get_array(supplied) for variable in self.inputs]
        for variable, array in zip(self.inputs, arrays, strict=True):
            if array is None and not variable.builtin:
                raise ValueError(f"{self.name} needs an array for {variable.base_name}")
        shape = np.broadcast_shapes(count, (1,), *(array.shape[:-1] for array in arrays if array is not None))
        with self._prepare(supplied) as (run, _):
            outputs, total, tile_size = self._allocate_outputs(shape), math.prod(shape), _state.engine.tile_size

            def run_tile(first: int) -> None:
                lanes = np.arange(first, builtins.min(first + tile_size, total))
                coordinates, (instances, vertices) = np.unravel_index(lanes, shape), divmod(lanes, shape[-1])
                builtin_values = {"VertexIndex": [vertices], "InstanceIndex": [instances]}
                components = [
                    builtin_values.get(variable.builtin, [])
                    if array is None
                    else _split_components(_index_broadcast(array, coordinates))
                    for variable, array in zip(self.inputs, arrays, strict=True)
                ]
                result, _ = run(*self._create_columns(np.zeros(len(lanes), bool), components))
                self._store_outputs(outputs, result, slice(None), coordinates)

            _state.engine.run_all(run_tile, range(0, total, tile_size))
        return self._squeeze_outputs(outputs)


@dataclasses.dataclass
class ComputeStage(_Stage):
    size: tuple[int, int, int]
    _: dataclasses.KW_ONLY
    shared: Sequence[str] = ()
    has_barriers: bool = False

    def run(self, groups: int | Sequence[int], /, **supplied: Any) -> None:
        """Dispatches `groups` workgroups along x, y and z. Writable resources are modified in place."""
        counts = [*np.atleast_1d(groups).tolist(), 1, 1]
        if not 2 < len(counts) < 6 or [1 for count in counts if not isinstance(count, int) or count < 0]:
            raise ValueError(f"groups must be one to three non-negative integers, but got {groups}")
        counts, size = counts[:3], math.prod(self.size)
        workgroup_info = _WorkgroupInfo(
            size, [self.namespace[name] for name in self.shared], self.has_barriers, self.namespace
        )
        with self._prepare(supplied) as (run, _):
            # Limits the shared variables of one batch of workgroups to 64 MB.
            max_batch_size = (1 << 24) // (1 + sum(variable._word_count for variable in workgroup_info.shared))
            batch_size = builtins.max(1, builtins.min(_state.engine.tile_size // size, max_batch_size))
            total = math.prod(counts)

            def run_tile(first: int) -> None:
                group_indices, local_indices = divmod(
                    np.arange(first * size, builtins.min(first + batch_size, total) * size), size
                )
                group, local = (
                    np.unravel_index(n, shape, "F")
                    for n, shape in ((group_indices, counts), (local_indices, self.size))
                )
                builtin_values = {
                    "GlobalId": [
                        group_id * length + local_id
                        for group_id, length, local_id in zip(group, self.size, local, strict=True)
                    ],
                    "LocalId": local,
                    "LocalIndex": [local_indices],
                    "WorkgroupId": group,
                    "WorkgroupCount": counts,
                }
                columns = self._create_columns(
                    np.zeros(len(local_indices), bool), [builtin_values[variable.builtin] for variable in self.inputs]
                )
                _state.memory.run_groups(run, columns, workgroup_info)

            _state.engine.run_all(run_tile, range(0, total, batch_size))
