"""Splits a caller's arrays into components. The components are on the last axes, and the axes before them are lanes."""

import builtins
from itertools import product
from typing import Any

import numpy as np


def _is_array_like(value: Any) -> bool:
    """True for a list, tuple, array or tensor, and false for a scalar or a value of the shader's own types."""
    return type(value) in (list, tuple) or getattr(value, "ndim", 0) > 0


def _get_shape(value: Any) -> tuple[int, ...]:
    if isinstance(value, (list, tuple)):
        return (len(value), *(_get_shape(value[0]) if value else ()))
    return tuple(getattr(value, "shape", ()))


def _is_number_list(value: Any) -> bool:
    return type(value) in (list, tuple) and builtins.all(
        isinstance(item, (int, float, np.generic)) or _is_number_list(item) for item in value
    )


def _stack_number_lists(value: Any) -> Any:
    """Nested lists of numbers become an array. Any other value is returned unchanged."""
    return np.asarray(value) if len(_get_shape(value)) > 1 and _is_number_list(value) else value


def _is_list_of_values(value: Any, shape: tuple[int, ...]) -> bool:
    """Whether each item of a list could be a whole value of `shape`, and not one of its parts."""
    return isinstance(value, (list, tuple)) and builtins.all(
        _get_shape(item)[-len(shape) :] == shape or (len(shape) == 1 and isinstance(item, list)) for item in value
    )


def _split_value(value: Any, shape: tuple[int, ...]) -> list[Any]:
    """The `shape[0]` components, columns or elements of a list of them, or of an array whose last axes are `shape`."""
    value, expected = _stack_number_lists(value), f"an array of shape (..., {', '.join(map(str, shape))})"
    if not isinstance(value, (list, tuple)):
        if _get_shape(value)[-len(shape) :] != shape:
            raise ValueError(f"expected {expected}, with the components last, but got shape {_get_shape(value)}")
        return [value[(..., index, *[np.s_[:]] * (len(shape) - 1))][()] for index in range(shape[0])]
    if value and _is_list_of_values(value, shape):
        raise ValueError(
            f"a list of {len(value)} items of shape {_get_shape(value[0])} is ambiguous: "
            f"pass {expected}, or pass the components to the constructor as separate arguments"
        )
    if len(value) != shape[0]:
        raise ValueError(f"expected {shape[0]} components or {expected}, but got a list of {len(value)}")
    return list(value)


def _list_interpretations(argument: Any) -> list[list[Any]]:
    """The lists of components that one of several constructor arguments may represent, the shortest first."""
    if isinstance(argument, (list, tuple)):
        if type(argument) not in (list, tuple):
            return [list(argument)]
        argument = _stack_number_lists(argument)
        return [
            _split_value(argument, (len(argument),) if isinstance(argument, (list, tuple)) else argument.shape[-1:])
        ]
    last_axis = _get_shape(argument)[-1:]
    return [[argument], _split_value(argument, last_axis)] if last_axis in ((2,), (3,), (4,)) else [[argument]]


def _can_broadcast(components: list[Any]) -> bool:
    try:
        np.broadcast_shapes(*map(_get_shape, components))
    except ValueError:
        return False
    return True


def _split_arguments(arguments: list[Any], width: int) -> list[Any]:
    """The `width` components of a constructor's arguments, such as those of `vec4(points, 1.0)`."""
    if len(arguments) == 1:
        return _split_value(arguments[0], (width,))
    options = [_list_interpretations(argument) for argument in arguments]
    if sum(len(option[0]) for option in options) >= width:
        options = [option[:1] for option in options]
    candidates = ([component for part in choice for component in part] for choice in product(*options))
    matches = [components for components in candidates if len(components) == width and _can_broadcast(components)]
    if len(matches) != 1:
        shapes = ", ".join(str(_get_shape(argument)) for argument in arguments)
        reason = "are ambiguous as" if matches else "do not broadcast to"
        raise ValueError(f"arguments of shapes {shapes} {reason} {width} components: pass each component separately")
    return matches[0]
