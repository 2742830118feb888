"""Textures with separate samplers, and storage textures."""

import re
from functools import lru_cache
from typing import Any

import numpy as np

from ..functions import _ZERO, _clamp, _decode_half, _encode_half, _max, _min, _mix, dFdx, dFdy, dot
from ..sampling import (
    Sampler,
    _compute_footprint,
    _fetch,
    _get_level_extent,
    _interpolate_texels,
    _project_to_face,
    _sample,
)
from ..values import _COMPARISONS, Struct, _Function, _state, _Value, _Vector, f32, i32, ivec2, ivec3, u32, where
from .layouts import _Layout
from .memory import _Reference, load, store

_FILTERS = "linear", "nearest"
_WRAPS = "repeat", "clamp", "mirror", "border"
_SCALAR_TYPES = {"float": f32, "int": i32, "uint": u32}


class SamplerState(Struct):
    """`wrap` is one mode, or one for each axis. A comparison is true if `reference <compare> texel`.

    `min_filter` and `mip_filter` default to `filter`. `lod_range` is the minimum and maximum level of detail.
    """

    _is_handle = True
    filter: str
    wraps: Any
    compare: str
    min_filter: str
    mip_filter: str
    lod_range: Any

    def __init__(
        self,
        filter: str = "linear",
        wrap: Any = "repeat",
        compare: str = "less_equal",
        *,
        min_filter: str = "",
        mip_filter: str = "",
        lod_range: tuple[float, float] | tuple[()] = (),
    ) -> None:
        wraps = (wrap,) * 3 if isinstance(wrap, str) else (*wrap, "clamp", "clamp")[:3]
        filters = filter, min_filter or filter, mip_filter or filter
        choices = *((item, _FILTERS) for item in filters), *((item, _WRAPS) for item in wraps)
        for choice, valid_choices in (*choices, (compare, _COMPARISONS.values())):
            if choice not in valid_choices:
                raise ValueError(f"a sampler setting must be one of {', '.join(valid_choices)}, but got {choice!r}")
        super().__init__(filter, wraps, compare, *filters[1:], tuple(map(f32, lod_range)))

    def has_mixed_filters(self) -> bool:
        """Whether the level of detail chooses between the magnification filter and the minification filter."""
        return self.min_filter != self.filter


class Texture(Struct):
    _is_handle = True
    # Its `filter` indicates only whether it has mipmaps.
    texels: Sampler
    scalar: str
    # The number of faces or samples in each layer.
    slices: Any

    def _combine_sampler(self, filter: str, wraps: Any) -> Sampler:
        kind, levels, _, *rest = self.texels
        filter = filter if self.scalar == "float" else "nearest"
        if levels == "mipmap":
            filter = "mipmap" if filter == "linear" else "nearest mipmap"
        return self.texels._create_like([kind, filter, wraps, *rest])  # type: ignore[return-value]

    def _convert_texel(self, texel: _Value) -> _Value:
        return _Vector(map(_SCALAR_TYPES[self.scalar], texel))

    def _clamp_layer(self, layer: _Value) -> _Value:
        return None if layer is None else _clamp(i32(layer), i32(), self.layers() - 1)

    def _compute_lod(self, position: _Value, gradients: Any) -> _Value:
        if self.texels.kind == "cube":
            _, _, *gradients = _project_to_face(position, None, *gradients)
        size = _Vector(map(f32, list(self.texels.size)[: len(gradients[0])]))
        return 0.5 * np.log2(_max(*(dot(gradient * size, gradient * size) for gradient in gradients)))

    def _sample_by_lod(self, state: SamplerState, position: _Value, lod: _Value, layer: Any, offset: Any) -> Any:
        def sample_level(filter: str, level: _Value) -> _Value:
            return self._sample(SamplerState(filter, state.wraps), position, level, (), layer, offset)

        return self._filter_levels(state, lod, sample_level)

    def _filter_levels(self, state: SamplerState, lod: _Value, sample_level: _Function) -> _Value:
        """Applies the level-of-detail range of `state`, and its three filters, to `sample_level(filter, level)`."""
        lod = _max(_clamp(lod, *state.lod_range) if state.lod_range else lod, _ZERO)
        if state.mip_filter == "linear" and self.texels.filter == "mipmap" and self.scalar == "float":
            fine, coarse = (sample_level(state.min_filter, np.floor(lod) + step) for step in (0.0, 1.0))
            minified = _Vector(map(_mix, fine, coarse, (lod - np.floor(lod),) * 4))
        else:
            minified = sample_level(state.min_filter, np.floor(lod + 0.5))
        return where(lod > 0.0, minified, sample_level(state.filter, _ZERO)) if state.has_mixed_filters() else minified

    def _sample(
        self, state: SamplerState, position: _Value, lod: _Value, gradients: Any, layer: Any, offset: Any
    ) -> Any:
        if state.has_mixed_filters() or state.mip_filter != state.filter or state.lod_range:
            lod = f32(lod) + self._compute_lod(position, gradients) if gradients else f32(lod)
            return self._sample_by_lod(state, position, lod, layer, offset)
        sampler = self._combine_sampler(state.filter, state.wraps)
        color = _sample(sampler, position, lod, gradients, offset, "xyzw", self._clamp_layer(layer))
        for axis, (coordinate, size, wrap) in enumerate(zip(position, sampler.size, state.wraps, strict=False)):
            if wrap == "border" and sampler.kind != "cube" and self.scalar == "float":
                # The border color is zero, so the result scales with the filter weight inside the texture.
                texel_position = coordinate * f32(size) + (f32(offset[axis]) if offset else _ZERO)
                margin = _min(texel_position, f32(size) - texel_position)
                color = color * (
                    _clamp(margin + 0.5, _ZERO, f32(1)) if state.filter == "linear" else f32(margin >= 0.0)
                )
        return self._convert_texel(color)

    def sample(self, state: SamplerState, position: _Value, layer: _Value = None, offset: _Value = None) -> _Value:
        return self.sample_bias(state, position, 0.0, layer, offset)

    def sample_bias(self, state: SamplerState, position: Any, bias: Any, layer: Any = None, offset: Any = None) -> Any:
        needs_lod = self.texels.filter == "mipmap" or state.has_mixed_filters()
        gradients = (dFdx(position), dFdy(position)) if needs_lod else ()
        return self._sample(state, position, bias, gradients, layer, offset)

    def sample_level(self, state: SamplerState, position: Any, lod: Any, layer: Any = None, offset: Any = None) -> Any:
        return self._sample(state, position, lod, (), layer, offset)

    def sample_grad(
        self,
        state: SamplerState,
        position: Any,
        gradient_x: Any,
        gradient_y: Any,
        layer: Any = None,
        offset: Any = None,
    ) -> Any:
        return self._sample(state, position, 0.0, (gradient_x, gradient_y), layer, offset)

    def _gather_footprint(
        self, filter: str, wraps: Any, position: _Value, component: int, layer: Any, offset: Any, level: Any = 0
    ) -> Any:
        """Returns `component` of each texel that the filter reads at `level`, and the filter's weights."""
        kind, _, _, *rest = self.texels
        sampler: Any = self.texels._create_like([kind, filter, wraps, *rest])
        layer, level = self._clamp_layer(layer), i32(level)
        if kind == "cube":
            layer, position = _project_to_face(position, layer)
        indices, weights = _compute_footprint(sampler, position, layer, level, offset)
        texels = [_state.engine.gather(sampler.planes[component], index) for index in indices]
        for axis in (axis for axis in (0, 1) if wraps[axis] == "border" and kind != "cube"):
            size = f32(_get_level_extent(sampler, level)[1][axis])
            first = position[axis] * size + (f32(offset[axis]) if offset else _ZERO) - (0.5 if weights else 0.0)
            for index, texel in enumerate(texels):
                coordinate = np.floor(first) + (index >> axis & 1)
                texels[index] = where((coordinate >= 0.0) & (coordinate < size), texel, texel.dtype.type())
        return _Vector(texels), weights

    def gather(self, state: SamplerState, position: Any, component: int, layer: Any = None, offset: Any = None) -> Any:
        return self._convert_texel(
            self._gather_footprint("linear", state.wraps, position, component, layer, offset)[0].zwyx
        )

    def gather_compare(
        self, state: SamplerState, position: Any, depth: Any, layer: Any = None, offset: Any = None
    ) -> Any:
        texels = self.gather(state, position, 0, layer, offset)
        return _Vector([f32(getattr(np, state.compare)(f32(depth), texel)) for texel in texels])

    def compare(
        self, state: SamplerState, position: Any, depth: Any, layer: Any = None, offset: Any = None, level: Any = 0
    ) -> Any:
        texels, weights = self._gather_footprint(state.filter, state.wraps, position, 0, layer, offset, level)
        results = [_Vector([f32(getattr(np, state.compare)(f32(depth), texel))]) for texel in texels]
        return _interpolate_texels(results, weights, "xyzw").x

    def sample_compare(
        self, state: SamplerState, position: Any, depth: Any, layer: Any = None, offset: Any = None
    ) -> Any:
        """As `compare`, at the level of detail that the derivatives of `position` select."""
        if self.texels.filter != "mipmap" and not state.has_mixed_filters():
            return self.compare(state, position, depth, layer, offset)

        def compare_level(filter: str, level: _Value) -> _Value:
            level = _min(level, f32(self.texels.last_level))
            return self.compare(SamplerState(filter, state.wraps, state.compare), position, depth, layer, offset, level)

        lod = self._compute_lod(position, (dFdx(position), dFdy(position)))
        return self._filter_levels(state, lod, lambda *arguments: _Vector([compare_level(*arguments)])).x

    def fetch(self, texel: _Value, level: _Value, layer: _Value = None) -> _Value:
        texels = self.texels
        start, size = _get_level_extent(texels, _clamp(i32(level), i32(), texels.last_level))
        if layer is not None:
            texel, size = ivec3(texel, layer), ivec3(size.xy, texels.size.z)
        return self._convert_texel(_fetch(texels, texel, start, size, "xyzw"))

    def load(self, texel: _Value, sample: _Value, layer: _Value = 0) -> _Value:
        return self.fetch(texel, 0, i32(layer) * self.slices + i32(sample))

    def dimensions(self, level: _Value = 0) -> _Value:
        return (ivec3 if self.texels.kind == "volume" else ivec2)(_get_level_extent(self.texels, i32(level))[1])

    def layers(self) -> _Value:
        return _max(self.texels.size.z // self.slices, i32(1))

    def levels(self) -> _Value:
        return self.texels.last_level + 1

    def samples(self) -> _Value:
        return self.slices


@lru_cache
def _parse_format(name: str) -> tuple[list[int], str]:
    """Returns the bit width of each component of the WebGPU format `name`, and the format's encoding."""
    bits = [int(size) for letters, size in re.findall(r"([rgba]+)(\d+)", name) for _ in letters]
    return bits, name.lstrip("rgba0123456789")


def _get_format_scalar(name: str) -> Any:
    return {"sint": i32, "uint": u32}.get(_parse_format(name)[1], f32)


def _quantize(value: _Value, bits: int, encoding: str) -> _Value:
    if encoding.endswith("norm"):
        low, steps = (0.0, 2.0**bits - 1.0) if encoding == "unorm" else (-1.0, 2.0 ** (bits - 1) - 1.0)
        return np.rint(_clamp(value, f32(low), f32(1.0)) * steps) / steps
    return _decode_half(_encode_half(value)) if (bits, encoding) == (16, "float") else value


class StorageTexture(Struct):
    """Each component occupies one word, and is quantized to the format when it is stored."""

    _is_handle = True
    format: str
    kind: str
    # Width, height, and depth or layers.
    size: Any
    words: Any

    def at(self, texel: _Value, layer: _Value = 0) -> _Reference:
        (x, y, z), (width, height, depth) = ivec3(texel, layer), self.size
        in_bounds = (x >= 0) & (x < width) & (y >= 0) & (y < height) & (z >= 0) & (z < depth)
        count, scalar = len(_parse_format(self.format)[0]), _Layout(_get_format_scalar(self.format)().dtype)
        layout = _Layout(_Vector, element=scalar, length=count, stride=4)
        return _Reference(self.words, layout, 0, ((z * height + y) * width + x) * count, in_bounds)

    def load(self, texel: _Value, layer: _Value = 0) -> _Value:
        components = load(self.at(texel, layer))
        return _Vector([*components, *map(_get_format_scalar(self.format), (0, 0, 0, 1)[len(components) :])])

    def store(self, texel: _Value, color: _Value, layer: _Value = 0) -> None:
        sizes, encoding = _parse_format(self.format)
        store(
            self.at(texel, layer), [_quantize(part, bits, encoding) for part, bits in zip(color, sizes, strict=False)]
        )

    def dimensions(self) -> _Value:
        return (ivec3 if self.kind == "volume" else ivec2)(self.size)

    def layers(self) -> _Value:
        return self.size.z
