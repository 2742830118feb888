"""Validates the caller's uniforms, buffers, textures and samplers, and converts them to shader values."""

import dataclasses
import inspect
from collections.abc import Container, Mapping
from os import PathLike
from typing import Any

import numpy as np

from ..channels import (
    Channel,
    _ChannelReader,
    _convert_to_floats,
    _convert_to_planes,
    _get_dtype_name,
    _get_level_rounding,
)
from ..decoding import _decode
from ..program import _convert_to_type_of
from ..sampling import _create_sampler_from_levels, _generate_mipmaps
from ..values import Array, Struct, _Composite, _flatten, _Function, _state, _Value, _Vector, copy, i32, ivec3
from .layouts import _Layout
from .textures import SamplerState, StorageTexture, Texture, _get_format_scalar, _parse_format


def _get_member_indices(block: _Value) -> dict[str, int]:
    """Maps each field name of a struct to its index."""
    return (
        {name: index for index, name in enumerate(inspect.get_annotations(type(block)))}
        if isinstance(block, Struct)
        else {}
    )


def _resolve_names(supplied: Mapping[str, Any], known_names: Container[str]) -> dict[str, Any]:
    """Accepts both a source name, such as `lambda` or `_Time`, and its Python name, `lambda_` or `Time_`."""
    python_names = {name: name.lstrip("_") + "_" for name in supplied if name not in known_names}
    return {
        python_names[name] if python_names.get(name) in known_names else name: value for name, value in supplied.items()
    }


def _apply_override(current: _Value, supplied: Any, name: str) -> _Value:
    """A dict sets some fields of a struct, and a short list the first elements of an array."""
    result = copy(current)
    if isinstance(supplied, Mapping):
        members = _get_member_indices(current)
        for key, part in _resolve_names(supplied, members).items():
            if key not in members:
                raise ValueError(f"{name} has no member {key}; it has {', '.join(members) or 'none'}")
            result[members[key]] = _apply_override(current[members[key]], part, f"{name}.{key}")
        return result
    is_list = isinstance(supplied, (list, tuple)) or getattr(supplied, "ndim", 0) > 0
    if isinstance(current, Array) and is_list and 0 < len(supplied) <= len(current):
        has_parts = isinstance(supplied[0], (list, tuple, Mapping)) or getattr(supplied[0], "ndim", 0) > 0
        if has_parts == isinstance(current[0], _Composite):
            for index, part in enumerate(supplied):
                result[index] = _apply_override(current[index], part, f"{name}[{index}]")
            return result
    is_double = _flatten([current])[0].dtype == np.float64
    return _convert_to_type_of(current, np.asarray(supplied, np.float64) if is_double else supplied, name)


def _view_as_words(array: Any, is_written: bool, name: str) -> Any:
    is_numpy = isinstance(array, np.ndarray)
    is_contiguous = array.flags.c_contiguous if is_numpy else array.is_contiguous()
    if is_written and not (is_contiguous and (not is_numpy or array.flags.writeable)):
        raise ValueError(f"the shader writes {name} in place, so it must be contiguous and writable")
    if array.nbytes % 4 or array.nbytes >= 1 << 33:
        raise ValueError(f"{name} has {array.nbytes} bytes, and needs a multiple of 4 under 8 GiB")
    array = array if is_contiguous else np.ascontiguousarray(array) if is_numpy else array.contiguous()
    return _state.memory.view_words(array, is_written) if array.nbytes else _state.memory.create_zeros(1)


def _bind_buffer(layout: _Layout, supplied: Any, is_written: bool, name: str) -> tuple[Any, _Value]:
    """Returns the buffer's words and the length of its runtime-sized array."""
    if isinstance(supplied, (list, tuple)):
        raise ValueError(f"{name} is a buffer, and needs an array such as zeros({name!r}, count) gives")
    array, (start, stride) = _state.memory.as_array(supplied), layout.get_unsized_tail()
    kinds, kind = {item.name for item in layout.list_scalar_types()}, _get_dtype_name(array)
    # Integer members may hold the bits of any type.
    is_raw = kind == "uint8" or getattr(array.dtype, "names", None)
    if not (
        is_raw or kind in kinds or (kind in ("float32", "int32", "uint32") and kinds & {"int32", "uint32", "bool"})
    ):
        raise ValueError(f"{name} holds {' and '.join(sorted(kinds))}, but got an array of {kind}")
    row = array.nbytes // len(array) if array.ndim > 1 and len(array) and not (start or is_raw) else stride
    if array.nbytes < start or (stride and ((array.nbytes - start) % stride or (stride > 4 and row % stride))):
        expected_size = f"{start} bytes and then {stride} for each element" if stride else f"{start} bytes"
        raise ValueError(
            f"{name} takes {expected_size}, padding included, but got {kind} of shape {tuple(array.shape)}"
        )
    return _view_as_words(array, is_written, name), i32((array.nbytes - start) // stride if stride else 0)


class Mipmaps(tuple[Any, ...]):
    """A texture's mip levels, largest first. If only one is supplied, the others are generated."""

    def __new__(cls, *levels: Any) -> "Mipmaps":
        return super().__new__(cls, levels)


@dataclasses.dataclass
class _TextureShape:
    """The dimensionality of a declared texture."""

    kind: str
    _: dataclasses.KW_ONLY
    layered: bool = False
    multisampled: bool = False

    def stack_slices(self, array: Any, name: str) -> Any:
        """Reshapes `array` to (slices, height, width, components)."""
        axes = ["layers"] * self.layered + {"cube": ["6"], "volume": ["depth"]}.get(self.kind, [])
        axes += ["samples"] * self.multisampled + ["height", "width"]
        expanded = array[..., None] if array.ndim == len(axes) else array
        is_cube = self.kind != "cube" or (
            expanded.ndim > 3 and expanded.shape[-4] == 6 and expanded.shape[-3] == expanded.shape[-2]
        )
        if expanded.ndim != len(axes) + 1 or expanded.shape[-1] > 4 or 0 in expanded.shape or not is_cube:
            raise ValueError(
                f"{name} needs an array of shape ({', '.join(axes)}, 1 to 4), but got {tuple(array.shape)}"
            )
        return expanded.reshape(-1, *expanded.shape[-3:])


@dataclasses.dataclass
class TextureSlot(_TextureShape):
    scalar: str = "float"
    srgb: bool = False

    def _convert_planes(self, array: Any, name: str) -> Any:
        stacked = self.stack_slices(array, name)
        if self.scalar == "float":
            planes = _convert_to_planes(_convert_to_floats(stacked))
            if self.srgb:
                encoded = planes[:3] + 0.0
                planes[:3] = _state.engine.select_texels(
                    encoded > 0.04045, (abs(encoded + 0.055) / 1.055) ** 2.4, encoded / 12.92
                )
            return planes
        # Planes hold floats, so integers are stored as their bits.
        integers = np.asarray(stacked if isinstance(stacked, np.ndarray) else stacked.cpu()).astype(np.int32)
        return _convert_to_planes(
            _state.engine.to_float_array(integers.view(np.float32)), float(np.int32(1).view(np.float32))
        )

    def create_black_texture(self) -> Any:
        slices = [1] * self.layered + {"cube": [6], "volume": [1]}.get(self.kind, []) + [1] * self.multisampled
        return np.zeros((*slices, 1, 1), np.float32)

    def bind(self, supplied: Any, name: str, time: float) -> Texture:
        slices, round_level = 6 if self.kind == "cube" else 1, None
        if isinstance(supplied, Channel):
            if self.scalar != "float" or self.multisampled:
                raise ValueError(f"{name} needs an array")
            reader = _ChannelReader(dataclasses.replace(supplied, kind=self.kind, is_animated=True))
            reader.advance_frame(time)
            stacked, round_level = reader.read_texels(), _get_level_rounding(reader.read_data())
            array = stacked[0] if self.kind == "flat" else stacked
            array = array[None] if self.layered else array
            supplied = Mipmaps(array) if supplied.filter == "mipmap" else array
        sources = supplied if isinstance(supplied, Mipmaps) else [supplied]
        arrays = [
            _state.memory.as_array(_decode(item, self.kind) if isinstance(item, (str, PathLike)) else item)
            for item in sources
        ]
        levels = [self._convert_planes(array, name) for array in arrays]
        if isinstance(supplied, Mipmaps):
            if self.scalar != "float" and len(levels) == 1:
                raise ValueError(f"{name} holds integers, which cannot be filtered: give each level")
            round_level = None if self.srgb else round_level or _get_level_rounding(arrays[0])
            generated = _generate_mipmaps(levels[0], self.kind, round_level)
            if [level.shape for level in levels] != [level.shape for level in generated[: len(levels)]]:
                raise ValueError(f"each level of {name} must be half the size of the previous level")
            levels = generated if len(levels) == 1 else levels
        texels = _create_sampler_from_levels(
            levels, self.kind, "mipmap" if isinstance(supplied, Mipmaps) else "linear", "clamp"
        )
        if self.scalar != "float":
            texels.planes = _Vector([_state.engine.bitcast(plane, np.int32) for plane in texels.planes])
        return Texture(texels, self.scalar, arrays[0].shape[int(self.layered)] if self.multisampled else slices)


@dataclasses.dataclass
class StorageSlot(_TextureShape):
    format: str

    def bind(self, supplied: Any, is_written: bool, name: str, write_backs: list[_Function]) -> StorageTexture:
        """A NumPy array of a narrower type is widened, and a function that copies it back is added to `write_backs`."""
        array, (sizes, encoding) = _state.memory.as_array(supplied), _parse_format(self.format)
        expected, kind = _get_format_scalar(self.format)().dtype, _get_dtype_name(array)
        slices, height, width, count = self.stack_slices(array, name).shape
        is_narrow = isinstance(array, np.ndarray) and {8 * array.itemsize} == set(sizes) and array.itemsize < 4
        is_narrow = is_narrow and array.dtype.kind == {"f": "f", "s": "i", "u": "u"}[encoding[0]]
        if count != len(sizes) or not (kind == expected.name or is_narrow) or isinstance(supplied, (list, tuple)):
            actual = f"{kind} of shape {tuple(array.shape)}"
            raise ValueError(
                f"{name} is {self.format}, so needs {len(sizes)} of {expected} for each texel, but got {actual}"
            )
        if is_narrow:
            narrow, max_integer = array, np.iinfo(array.dtype).max if encoding.endswith("norm") else 0
            array = np.ascontiguousarray(narrow / max_integer if max_integer else narrow, expected)
            if is_written:
                write_backs.append(
                    lambda: np.copyto(narrow, np.rint(array * max_integer) if max_integer else array, "unsafe")
                )
        return StorageTexture(
            self.format, self.kind, ivec3(width, height, slices), _view_as_words(array, is_written, name)
        )


def _bind_sampler(default: SamplerState, supplied: Any, texture: Any, name: str) -> SamplerState:
    """`texture` is the caller's value for the texture that the sampler is named after."""
    if supplied is None and isinstance(texture, Channel):
        return SamplerState("nearest" if texture.filter == "nearest" else "linear", texture.wrap, default.compare)
    if not isinstance(supplied, SamplerState | None):
        raise ValueError(f"{name} needs a SamplerState")
    return supplied or default
