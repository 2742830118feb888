"""Calls in a kernel. Inlining every call can take exponential time, so a large kernel calls LLVM functions instead."""

import builtins
from typing import Any, NamedTuple

import numpy as np

from .calls import _list_global_names, _list_shader_functions
from .kernel import _kernel, _SymbolicValue
from .kernel_arrays import _Column, _flatten_values, _ScratchVariable, _unflatten_value
from .kernel_regions import _Region
from .kernel_splitting import _assemble_function
from .values import _flatten, _Function, _state, _Value, copy

# Every call is inlined until the kernel has this size, in the units of `_Kernel.size`.
_INLINING_BUDGET = 60000
# A function under this size is always inlined.
_MIN_OUTLINED_SIZE = 300


def _is_dynamic(slot: _Value) -> bool:
    """False for the strings and tables in a sampler, for which a function is specialized."""
    return isinstance(slot, (np.generic, _SymbolicValue, _Column))


class _OutlinedFunction(NamedTuple):
    """Shaders have no recursion, so parameters and results have fixed addresses in scratch memory."""

    name: str
    parameters: list[_ScratchVariable]
    results: list[_ScratchVariable]
    written_globals: list[str]
    # Has the structure of the return value, followed by those of `written_globals`.
    result_template: _Value


class _CallRecorder:
    """Records the calls of one kernel."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.sizes: dict[_Function, int] = {}
        self.outlined: dict[Any, _OutlinedFunction] = {}
        self.mutable_globals: set[str] = set()
        self.used_globals: dict[_Function, set[str]] = {}

    def record_call(self, function: _Function, args: tuple[_Value, ...]) -> _Value:
        known_size, size_before = self.sizes.get(function, 0), _kernel.size
        if known_size >= _MIN_OUTLINED_SIZE and size_before >= _INLINING_BUDGET:
            return self._call_outlined(function, args)
        result = function(*args)
        self.sizes[function] = builtins.max(known_size, _kernel.size - size_before)
        return result

    def _find_used_globals(self, function: _Function) -> set[str]:
        """The mutable globals that `function` or its callees use. A pass's `main` assigns every mutable global."""
        if not self.mutable_globals:
            stored = (_list_global_names(item, "STORE_GLOBAL") for item in _list_shader_functions(self.namespace))
            self.mutable_globals = {"gl_FragCoord", "discarded"}.union(*stored)
        if function not in self.used_globals:
            names = _list_global_names(function, "LOAD_GLOBAL", "STORE_GLOBAL")
            used = self.used_globals[function] = names & self.mutable_globals
            for callee in _list_shader_functions({name: self.namespace.get(name) for name in names}):
                used |= self._find_used_globals(callee)
        return self.used_globals[function]

    def _call_outlined(self, function: _Function, args: tuple[_Value, ...]) -> _Value:
        names = sorted(self._find_used_globals(function))
        inputs = _state.region.live.load(), args, tuple(self.namespace[name] for name in names)
        slots = _flatten_values(inputs)
        key = function, *(slot if isinstance(slot, str) else id(slot) for slot in slots if not _is_dynamic(slot))
        if key not in self.outlined:
            self.outlined[key] = self._record_function(function, inputs, names)
        outlined = self.outlined[key]
        for parameter, slot in zip(outlined.parameters, [slot for slot in slots if _is_dynamic(slot)], strict=True):
            parameter.store(slot)
        _kernel.lines.append(f"call void {outlined.name}(ptr %words)")
        _kernel.return_if_cancelled()
        result, *values = _unflatten_value(outlined.result_template, (item.load() for item in outlined.results))
        self.namespace.update(zip(outlined.written_globals, values, strict=True))
        return result[0] if result else None

    def _record_function(self, function: _Function, inputs: Any, names: list[str]) -> _OutlinedFunction:
        namespace, caller_region, slots = self.namespace, _state.region, _flatten_values(inputs)
        parameters = {index: _ScratchVariable(slot) for index, slot in enumerate(slots) if _is_dynamic(slot)}
        caller_lines, _kernel.entry, _kernel.lines = (_kernel.entry, _kernel.lines), [], []
        loaded = (parameters[index].load() if index in parameters else slot for index, slot in enumerate(slots))
        mask, args, values = _unflatten_value(inputs, loaded)
        namespace.update(zip(names, values, strict=True))
        initial_scalars = {name: _flatten([namespace[name]]) for name in names}
        _state.region = None
        _Region(mask)
        result = copy(function(*args))
        written = [
            name
            for name, scalars in initial_scalars.items()
            if list(map(id, scalars)) != list(map(id, _flatten([namespace[name]])))
        ]
        template = () if result is None else (result,), *(namespace[name] for name in written)
        results = []
        for slot in _flatten_values(template):
            results.append(_ScratchVariable(slot))
            results[-1].store(slot)
        lines = _assemble_function(_kernel.entry, [], _flatten(_kernel.lines), ["br label %done", "done:", "ret void"])
        function_name = _kernel.add_function("void", "ptr %words", lines)
        _kernel.entry, _kernel.lines = caller_lines
        _state.region = caller_region
        namespace.update(zip(names, inputs[2], strict=True))
        return _OutlinedFunction(function_name, list(parameters.values()), results, written, template)
