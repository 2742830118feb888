"""2D, cube and 3D textures, with filtering, wrapping and mipmaps."""

import builtins
from typing import Any

import numpy as np

from .functions import _ZERO, _clamp, _max, _min, _mix, any, dFdx, dFdy, dot
from .values import Struct, _Function, _state, _Value, _Vector, f32, i32, ivec2, ivec3, vec2, vec3, where


class Sampler(Struct):
    _is_handle = True
    kind: str
    # "nearest", "linear", "mipmap", or "nearest mipmap" for the nearest texel of the nearest level.
    filter: str
    # The wrap mode of each axis.
    wraps: Any
    # Width, height and layers.
    size: Any
    last_level: Any
    # The offset of each level in a plane.
    starts: Any
    # Red, green, blue and alpha: each a flat array of every level's layers, bottom row first.
    planes: Any


def _downsample_axis(texels: Any, axis: int) -> Any:
    """Halves the size of `axis` by linear filtering at the new texel centers."""
    size = texels.shape[axis]
    if size == 1:
        return texels
    texels = texels.swapaxes(axis, -1)
    if size % 2 == 0:
        return (0.5 * (texels[..., ::2] + texels[..., 1::2])).swapaxes(axis, -1)
    weight = _state.engine.to_float_array((np.arange(size // 2) + 0.5) / (size // 2))
    # With an odd size, the new centers are not midway between two texels.
    index = np.floor((np.arange(size // 2) + 0.5) * size / (size // 2) - 0.5).astype(int)
    weight = weight * size - 0.5 - _state.engine.to_float_array(index)
    return (texels[..., index] * (1.0 - weight) + texels[..., index + 1] * weight).swapaxes(axis, -1)


def _pad_cube_faces(texels: Any) -> Any:
    """Pads each cube face with one texel from the adjacent faces, so that filtering is seamless."""
    size = texels.shape[-1]
    faces = texels.reshape(-1, 6, size, size)
    padded = _state.engine.create_zeros(len(faces), 6, size + 2, size + 2)
    padded[..., 1:-1, 1:-1] = faces
    row, column = np.pad(np.zeros((size, size), bool), 1, constant_values=True).nonzero()
    s, t = (2 * column - 1) / size - 1, (2 * row - 1) / size - 1
    one = np.ones_like(s)
    # Each face's outward axis, and the axes of its columns and rows.
    face_bases = np.array([[1, -3, -2], [-1, 3, -2], [2, 1, 3], [-2, 1, -3], [3, 1, -2], [-3, -1, -2]])
    axes = np.sign(face_bases)[..., None] * np.eye(3)[abs(face_bases) - 1]
    for face in range(6):
        projected = axes @ (axes[face].T @ np.array([one, s, t]))
        nearest = projected[:, 0].argmax(0)
        depth, face_s, face_t = projected[nearest, :, np.arange(len(s))].T
        x, y = (np.clip((0.5 + 0.5 * item / depth) * size, 0, size - 1).astype(int) for item in (face_s, face_t))
        padded[:, face, row, column] = faces[:, nearest, y, x]
    return padded


def _round_to_unorm8(value: _Value) -> _Value:
    """Rounds ties up. The constant is slightly over one half, so that float32 error does not decide a tie."""
    return np.floor(value * 255.0 + 0.5009765625) / 255.0


def _round_to_float16(value: _Value) -> _Value:
    """Rounds to nearest even by adding a number whose ULP is a float16's. Gradients pass through unchanged."""
    power = _max((value.view(np.int32) & 0x7F800000).view(np.float32), f32(2.0**-14))
    can_overflow = _state.engine.any_lane(power >= 32768.0)
    offset = (_min(power, f32(65536.0)) if can_overflow else power) * 12288.0
    rounded = (value + offset) - offset
    # Dividing by zero turns an overflow into infinity.
    return rounded / f32(abs(rounded) <= 65504.0) if can_overflow else rounded


def _generate_mipmaps(texels: Any, kind: str, round_level: _Function | None = None) -> list[Any]:
    """`round_level` rounds each new level to the texture's format."""
    engine, levels, axes = _state.engine, [texels], (1, 2, 3) if kind == "volume" else (2, 3)
    while builtins.max(levels[-1].shape[axis] for axis in axes) > 1:
        level = levels[-1]
        for axis in axes:
            level = _downsample_axis(level, axis)
        if round_level:
            level = engine.export_value(round_level(engine.import_value(level.reshape(-1)))).reshape(level.shape)
        levels.append(level)
    return levels


def _create_sampler(texels: Any, kind: str, filter: str, wrap: str, round_level: _Function | None) -> Sampler:
    """From an array of (4, layers, height, width), bottom row first."""
    return _create_sampler_from_levels(
        _generate_mipmaps(texels, kind, round_level) if filter == "mipmap" else [texels], kind, filter, wrap
    )


def _create_sampler_from_levels(levels: list[Any], kind: str, filter: str, wrap: str) -> Sampler:
    size = ivec3(levels[0].shape[:0:-1])
    levels = [(_pad_cube_faces(level) if kind == "cube" else level).reshape(4, -1) for level in levels]
    starts = np.cumsum([0, *(level.shape[1] for level in levels)], dtype=np.int32)
    planes = levels[0]
    if len(levels) > 1 or getattr(planes, "strides", (0, 4))[1] != 4:
        planes = _state.engine.create_zeros(4, int(starts[-1]))
        for start, level in zip(starts, levels, strict=False):
            planes[:, start : start + level.shape[1]] = level
    return Sampler(kind, filter, (wrap,) * 3, size, len(levels) - 1, starts, _Vector(planes))


def _create_unbound_sampler() -> Sampler:
    planes = _Vector(np.array([[0], [0], [0], [1]], np.float32))
    return Sampler("unbound", "nearest", ("clamp",) * 3, ivec3(1), 0, np.zeros(1, np.int32), planes)


iChannel0 = iChannel1 = iChannel2 = iChannel3 = _create_unbound_sampler()


def _get_level_extent(sampler: Sampler, level: _Value) -> tuple[_Value, _Value]:
    """Returns the offset and the size of mip `level`."""
    if type(level) is np.int32 and level == 0:
        return level, sampler.size
    return _state.engine.gather(sampler.starts, level), _Vector([_max(x >> level, np.int32(1)) for x in sampler.size])


def _compute_taps(is_linear: bool, wrap: str, coordinate: _Value, size: _Value) -> tuple[list[_Value], _Value]:
    """Returns the one or two texel coordinates to read along an axis, and the weight of the second."""
    if is_linear:
        coordinate = coordinate - 0.5
        low = np.floor(coordinate)
        taps, weight = [low, low + 1.0], coordinate - low
    else:
        taps, weight = [np.floor(coordinate)], None
    if wrap == "repeat":
        return [i32(tap - size * np.floor(tap / size)) for tap in taps], weight
    if wrap == "mirror":
        taps = [tap - 2.0 * size * np.floor(tap / (2.0 * size)) for tap in taps]
        return [i32(_min(tap, 2.0 * size - 1.0 - tap)) for tap in taps], weight
    if wrap == "seamless" and is_linear:
        return [i32(tap) + 1 for tap in taps], weight
    clamped = [i32(_clamp(tap, _ZERO, size - 1.0)) for tap in taps]
    return [clamped[0] + 1] if wrap == "seamless" else clamped, weight


def _mix_texels(low: _Value, high: _Value, weight: _Value, only: str) -> _Value:
    if only == "xyzw":
        return _Vector(map(_mix, low, high, (weight,) * 4))
    return _Vector([_mix(a, b, weight) if name in only else a for name, a, b in zip("xyzw", low, high, strict=True)])


def _compute_footprint(
    sampler: Sampler, position: _Value, layer: _Value, level: _Value, offset: _Value
) -> tuple[Any, Any]:
    """Returns the indices of the texels that the filter reads, x varying fastest, and each axis's weight."""
    kind, filter, wraps, _, _, _, _ = sampler
    start, size = _get_level_extent(sampler, level)
    width, height, _ = size
    if kind == "cube":
        wraps, width, height = ("seamless", "seamless"), width + 2, height + 2
    indices, weights = [start if layer is None else start + layer * (width * height)], []
    is_linear, strides = not filter.startswith("nearest"), (None, width, width * height)
    for coordinate, count, wrap, stride, shift in zip(
        position, size, wraps, strides, offset or (None,) * 3, strict=False
    ):
        count = f32(count)
        taps, weight = _compute_taps(
            is_linear, wrap, coordinate * count if shift is None else coordinate * count + f32(shift), count
        )
        steps = taps if stride is None else [tap * stride for tap in taps]
        indices = [index + step for step in steps for index in indices]
        weights.append(weight)
    return indices, weights if is_linear else []


def _interpolate_texels(colors: list[_Value], weights: list[_Value], only: str) -> _Value:
    for weight in weights:
        colors = [_mix_texels(low, high, weight, only) for low, high in zip(colors[::2], colors[1::2], strict=True)]
    return colors[0]


def _sample_level(
    sampler: Sampler, position: _Value, layer: _Value, level: _Value, offset: _Value, only: str
) -> _Value:
    indices, weights = _compute_footprint(sampler, position, layer, level, offset)
    texels, planes = _state.engine.load_texels, sampler.planes
    return _interpolate_texels([texels(planes, index, only) for index in indices], weights, only)


def _project_to_face(ray: _Value, cube: _Value, *gradients: _Value) -> tuple[_Value, ...]:
    """Returns the face that `ray` hits, the coordinates on that face, and each of `gradients` projected onto it."""
    x, y, z = abs(ray)
    is_z = (z >= x) & (z >= y)
    is_y = ~is_z & (y >= x)
    is_negative = where(is_z, ray.z, where(is_y, ray.y, ray.x)) < 0.0
    sign = where(is_negative, -1.0, 1.0)

    def rotate_to_face(v: _Value) -> _Value:
        on_x, on_y = vec3(-sign * v.z, -v.y, sign * v.x), vec3(v.x, sign * v.z, sign * v.y)
        return where(is_z, vec3(sign * v.x, -v.y, sign * v.z), where(is_y, on_y, on_x))

    ray = rotate_to_face(ray)
    projected = ray.xy / ray.z
    face_gradients = (
        (gradient.xy - projected * gradient.z) / (2.0 * ray.z) for gradient in map(rotate_to_face, gradients)
    )
    face = where(is_z, 4, where(is_y, 2, 0)) + i32(is_negative)
    return face if cube is None else face + 6 * cube, 0.5 * projected + 0.5, *face_gradients


def _sample(
    sampler: Sampler, position: _Value, lod: _Value, gradients: _Value, offset: _Value, only: str, layer: _Value = None
) -> _Value:
    kind, filter, _, size, last_level, _, planes = sampler
    if kind == "unbound":
        return _state.engine.load_texels(planes, i32(), only)
    if kind == "cube":
        layer, position, *gradients = _project_to_face(position, layer, *gradients)
    if not filter.endswith("mipmap"):
        return _sample_level(sampler, position, layer, i32(), offset, only)
    if gradients:
        gradient_x, gradient_y = (gradient * (vec3 if kind == "volume" else vec2)(size) for gradient in gradients)
        lod = lod + 0.5 * np.log2(_max(dot(gradient_x, gradient_x), dot(gradient_y, gradient_y)))
    lod = _clamp(f32(lod), f32(), f32(last_level))
    if not _state.engine.any_lane(lod > 0.0):
        return _sample_level(sampler, position, layer, i32(), offset, only)
    if filter != "mipmap":
        return _sample_level(sampler, position, layer, i32(lod + 0.5), offset, only)
    level, weight = i32(lod), lod - np.floor(lod)
    fine = _sample_level(sampler, position, layer, level, offset, only)

    def blend_coarse_level() -> _Value:
        return _mix_texels(
            fine, _sample_level(sampler, position, layer, _min(level + 1, last_level), offset, only), weight, only
        )

    return _state.engine.refine_where(weight > 0.0, fine, blend_coarse_level)


def textureBias(sampler: Sampler, position: _Value, bias: _Value, offset: _Value = None, only: str = "xyzw") -> _Value:
    gradients = (dFdx(position), dFdy(position)) if sampler.filter == "mipmap" else ()
    return _sample(sampler, position, bias, gradients, offset, only)


def texture(sampler: Sampler, position: _Value, offset: _Value = None, only: str = "xyzw") -> _Value:
    return textureBias(sampler, position, 0.0, offset, only)


def textureLod(sampler: Sampler, position: _Value, lod: _Value, offset: _Value = None, only: str = "xyzw") -> _Value:
    return _sample(sampler, position, lod, (), offset, only)


def textureGrad(
    sampler: Sampler,
    position: _Value,
    gradient_x: _Value,
    gradient_y: _Value,
    offset: _Value = None,
    only: str = "xyzw",
) -> _Value:
    return _sample(sampler, position, 0.0, (gradient_x, gradient_y), offset, only)


def textureSize(sampler: Sampler, level: _Value) -> _Value:
    return (ivec3 if sampler.kind == "volume" else ivec2)(_get_level_extent(sampler, i32(level))[1])


def _fetch(sampler: Sampler, texel: _Value, start: _Value, size: _Value, only: str) -> _Value:
    """Zero outside the texture, as in WebGL2."""
    index, is_past_edge = None, []
    for coordinate, limit in reversed(list(zip(texel, size, strict=False))):
        is_past_edge.append((coordinate < 0) | (coordinate >= limit))
        index = coordinate if index is None else index * limit + coordinate
    color = _state.engine.load_texels(sampler.planes, start + index, only)
    is_outside = any(_Vector(is_past_edge))
    if not _state.engine.any_lane(is_outside):
        return color
    named = zip("xyzw", color, strict=True)
    return _Vector([where(is_outside, x.dtype.type(), x) if name in only else x for name, x in named])


def texelFetch(sampler: Sampler, texel: _Value, level: _Value, only: str = "xyzw") -> _Value:
    level = _clamp(i32(level), i32(), sampler.last_level) if sampler.filter == "mipmap" else i32()
    return _fetch(sampler, texel, *_get_level_extent(sampler, level), only)


def project(position: _Value, width: int) -> _Value:
    return _Vector(list(position)[:width]) / position[len(position) - 1]
