"""Calls to the shader's functions, from the shader and from host code."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from typing import Any

import numpy as np

from .engine import _Job
from .values import (
    _LITERALS,
    _SCALAR_CLASSES,
    Table,
    _Composite,
    _convert_argument,
    _flatten,
    _Function,
    _is_varying,
    _promote_literal,
    _state,
    _unflatten,
    _Value,
    copy,
)


def glsl(function: _Function) -> _Function:
    """Converts literal arguments to 32 bits, and lets host code call `function` with arrays of any shape."""
    body = _state.engine.wrap_function(function)

    @wraps(function)
    def call(*args: _Value, **kwargs: _Value) -> _Value:
        if not _state.is_running:
            return _call_from_host(function, inspect.signature(function).bind(*args, **kwargs).arguments)
        for arg in args:
            if type(arg) in _LITERALS:
                args = tuple(map(_promote_literal, args))
                break
        if _state.profile is None:
            result = body(*args)
            return result if type(result) in _SCALAR_CLASSES else copy(result)
        caller = _state.engine.switch_profile_scope(function.__name__)
        result = copy(body(*args))
        _state.engine.switch_profile_scope(caller)
        return result

    return call


def _list_shader_functions(namespace: Mapping[str, Any]) -> list[_Function]:
    """The functions in `namespace` that have the `glsl` decorator, without it."""
    wrappers = [value for value in namespace.values() if inspect.isfunction(value)]
    return [inspect.unwrap(wrapper) for wrapper in wrappers if wrapper.__code__ in glsl.__code__.co_consts]


def _list_global_names(function: _Function, *opcodes: str) -> set[str]:
    """The global names that `function` uses in instructions with these `opcodes`."""
    from dis import get_instructions

    return {instruction.argval for instruction in get_instructions(function) if instruction.opname in opcodes}


@contextmanager
def _enter_shader(namespace: dict[str, Any]) -> Iterator[None]:
    """Suppresses floating-point warnings, and restores the shader's globals in `namespace` on exit."""
    saved, _state.is_running = dict(namespace), True
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        _state.is_running, _state.region = False, None
        namespace.update(saved)


def _convert_arguments(function: _Function, supplied: dict[str, Any]) -> Iterator[_Value]:
    types = inspect.get_annotations(function)
    for name, value in supplied.items():
        try:
            yield _convert_argument(types[name], value[()] if isinstance(value, np.ndarray) else value)
        except ValueError as error:
            raise ValueError(f"argument `{name}` of {function.__name__}(): {error}") from None


def _call_from_host(function: _Function, supplied: dict[str, Any]) -> _Value:
    engine, namespace, args = _state.engine, function.__globals__, tuple(_convert_arguments(function, supplied))
    # A sampler's arrays are its texels, not lanes.
    samplers = {index: arg for index, arg in enumerate(args) if hasattr(type(arg), "_is_handle")}
    numeric_args = tuple(() if index in samplers else arg for index, arg in enumerate(args))
    scalars = _flatten(numeric_args)
    varying = tuple(map(_is_varying, scalars))
    shape = np.broadcast_shapes(*(scalar.shape for scalar in scalars))
    variable_types = (np.generic, _Composite)
    variables = {name: v for name, v in namespace.items() if isinstance(v, variable_types) and not isinstance(v, Table)}

    def task(inputs: Any, *columns: _Value) -> _Value:
        namespace.update({name: copy(value) for name, value in variables.items()})
        sources = iter(inputs[0]), iter(columns)
        args = list(_unflatten(numeric_args, (next(sources[varies]) for varies in varying)))
        for index, sampler in zip(samplers, inputs[1], strict=True):
            args[index] = sampler
        result = copy(function(*args))
        return () if result is None else result

    def reshape_result(scalar: _Value) -> Any:
        if not _is_varying(scalar):
            scalar = engine.create_column(scalar, shape)
        return engine.export_value(scalar).reshape(shape)[()]

    with _enter_shader(namespace):
        inputs = tuple(scalar for scalar in scalars if not _is_varying(scalar)), tuple(samplers.values())
        run = engine.prepare(_Job(task, inputs, (function, varying), namespace))
        result = run(*(engine.create_column(scalar, shape) for scalar in scalars if _is_varying(scalar)))
    return _unflatten(result, map(reshape_result, _flatten([result])))
