"""Runs the passes of a shader as Shadertoy does."""

import builtins
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np

from .calls import _enter_shader, _list_global_names, _list_shader_functions
from .channels import Channel, _ChannelReader, _override_channel
from .engine import _Job, _RowRange
from .sampling import _create_unbound_sampler, _round_to_float16
from .shapes import _get_shape
from .values import (
    Array,
    Struct,
    _convert,
    _convert_to_float,
    _flatten,
    _Function,
    _is_varying,
    _promote_literal,
    _state,
    _unflatten,
    _Value,
    _Vector,
    f32,
    i32,
    vec3,
    vec4,
)

# Shadertoy's inputs. These values apply when host code calls one of the shader's functions.
iResolution, iMouse, iDate, gl_FragCoord = vec3(640, 360, 1), vec4(), vec4(), vec4(0.5, 0.5, 0.5, 1)
iTime, iTimeDelta, iFrameRate, iSampleRate = f32(), f32(1 / 60), f32(60), f32(44100)
iFrame, iCubeFace, iSampleOffset = i32(), i32(), i32()
iChannelTime, iChannelResolution = Array[f32, 4](), Array[vec3, 4]()  # type: ignore[misc]
discarded = np.False_


@dataclasses.dataclass
class Pass:
    name: str
    main: _Function
    channels: dict[int, Channel] = dataclasses.field(default_factory=dict)
    # The shader's own samplers, and the channel that each reads.
    samplers: dict[str, int] = dataclasses.field(default_factory=dict)
    derivatives: bool = False
    discards: bool = False


@lru_cache(64)
def _get_pixel_centers(width: int, bottom: int, row_count: int, uses_quads: bool) -> Any:
    centers: Any = np.meshgrid(
        np.arange(width, dtype=np.float32), np.arange(bottom, bottom + row_count, dtype=np.float32)
    )
    if uses_quads:
        centers = tuple(coordinates.reshape(-1, 2, width // 2, 2).swapaxes(1, 2) for coordinates in centers)
    return [coordinates.reshape(-1) + 0.5 for coordinates in centers]


def _convert_to_type_of(template: _Value, supplied: Any, name: str) -> _Value:
    """Converts a caller's numbers to the type of `template`. Errors refer to the variable as `name`."""
    expected = _flatten([template])
    numbers = [
        number
        for part in _flatten([supplied])
        for number in (
            part.reshape(-1) if _is_varying(part) else [part.reshape(()) if hasattr(part, "reshape") else part]
        )
    ]
    numbers = numbers * len(expected) if len(numbers) == 1 else numbers
    if len(numbers) != len(expected):
        raise ValueError(f"{name} takes {len(expected)} numbers, but got {len(numbers)}")
    actual_shape, expected_shape = ([size for size in _get_shape(item) if size > 1] for item in (supplied, template))
    if len(actual_shape) > 1 and actual_shape != expected_shape and not isinstance(template, Struct):
        raise ValueError(f"{name} has the shape {tuple(expected_shape)}, but got {tuple(actual_shape)}")
    for number, scalar in zip(numbers, expected, strict=True):
        if scalar.dtype.kind in "iu" and isinstance(number, np.floating) and number != np.floor(number):
            raise ValueError(f"{name} takes integers, but got {number:g}")
    return _unflatten(
        template, (_convert(number, scalar.dtype) for number, scalar in zip(numbers, expected, strict=True))
    )


def _set_constants(
    namespace: dict[str, Any],
    values: Mapping[str, Any],
    derived: Mapping[str, _Function],
    size_constants: Sequence[str],
) -> None:
    sizes = {name: namespace[name] for name in size_constants}
    namespace.update({name: _convert_to_type_of(namespace[name], value, name) for name, value in values.items()})
    for name, derive in derived.items() if values else ():
        namespace[name] = namespace[name] if name in values else derive()
    for name, size in sizes.items():
        if list(map(float, _flatten([namespace[name]]))) != list(map(float, _flatten([size]))):
            raise ValueError(f"{name} sets a size that is fixed on import, so it can be changed only in the file")


def _create_frame_inputs(time: Any, fps: float, frame: int, mouse: Any, date: datetime | None) -> dict[str, Any]:
    """The inputs that change from frame to frame."""
    now = date or datetime.now()
    seconds = (now - now.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds()
    return {
        "iTime": _convert_to_type_of(f32(), time, "time"),
        "iTimeDelta": f32(1 / fps),
        "iFrameRate": f32(fps),
        "iFrame": i32(frame),
        "iMouse": _convert_to_type_of(vec4(), (*mouse, 0, 0) if len(mouse) == 2 else mouse, "mouse"),
        "iDate": vec4(now.year, now.month - 1, now.day, seconds),
    }


class _Renderable:
    """A program that renders frames."""

    def create_player(self, width: int, height: int, **settings: Any) -> Any:
        raise NotImplementedError

    def has_cube_pass(self) -> bool:
        return False

    def render(
        self,
        width: int = 640,
        height: int = 360,
        time: Any = 0.0,
        *,
        frames: int = 1,
        fps: float = 60.0,
        mouse: Any = (0, 0, 0, 0),
        **settings: Any,
    ) -> Any:
        """The last of `frames` frames from `time` on: float32, of shape (height, width, 4), top row first.

        `values={name: value}` sets the shader's uniforms and named constants. `channels={0: array or file}` replaces
        what a channel reads. `date` is a `datetime` for `iDate`, and `device` is for PyTorch.
        """
        if frames < 1:
            raise ValueError("frames must be at least 1")
        player = self.create_player(width, height, **settings)
        for frame in range(frames - 1):
            player.step(time + frame / fps, fps, mouse, show=False)
        return player.step(time + (frames - 1) / fps, fps, mouse)

    def animate(
        self, width: int, height: int, frames: int, time: Any = 0.0, *, fps: float = 60.0, **settings: Any
    ) -> Iterator[Any]:
        """Every frame, with the settings of `render`."""
        mouse = settings.pop("mouse", (0, 0, 0, 0))
        player = self.create_player(width, height, **settings)
        return (player.step(time + frame / fps, fps, mouse) for frame in range(frames))


@dataclasses.dataclass
class Shader(_Renderable):
    namespace: dict[str, Any]
    # In execution order.
    passes: list[Pass]
    uniforms: Sequence[str] = ()
    constants: Sequence[str] = ()
    # For each constant that depends on others, a function that recomputes it.
    derived: Mapping[str, _Function] = dataclasses.field(default_factory=dict)
    # The constants that give the size of a top-level array or of a field.
    size_constants: Sequence[str] = ()
    reader_cache: dict[Any, Any] = dataclasses.field(default_factory=dict, repr=False)

    def create_player(self, width: int, height: int, **settings: Any) -> "Player":
        return Player(self, width, height, **settings)

    def has_cube_pass(self) -> bool:
        return builtins.any(render_pass.name == "Cube A" for render_pass in self.passes)

    def sound(self, seconds: float = 10.0, **settings: Any) -> Any:
        """The Sound pass's output: float32, of shape (samples, 2), at 44,100 Hz."""
        return Player(self, 512, 512, **settings).sound(seconds)


class Player:
    """One run of a shader, which holds its buffers between frames."""

    def __init__(
        self,
        shader: Shader,
        width: int,
        height: int,
        *,
        values: Mapping[str, Any] | None = None,
        channels: Mapping[Any, Any] | None = None,
        date: datetime | None = None,
        cube_size: int = 1024,
        device: Any = "cpu",
    ) -> None:
        if width < 1 or height < 1:
            raise ValueError("width and height must be at least 1")
        if cube_size < 1:
            raise ValueError(f"cube_size must be at least 1, but got {cube_size}")
        _state.engine.check_device(str(device))
        self.shader, self.width, self.height, self.cube_size = shader, width, height, cube_size
        self.values, self.date, self.device, self.frame = values or {}, date, str(device), 0
        if unknown_names := set(self.values) - {*shader.uniforms, *shader.constants}:
            known_names = ", ".join([*shader.uniforms, *shader.constants]) or "none"
            raise ValueError(f"the shader has no uniform or constant {unknown_names.pop()}; it has {known_names}")
        self.channels = {render_pass.name: dict(render_pass.channels) for render_pass in shader.passes}
        for key, supplied in (channels or {}).items():
            self._bind_channel(key, supplied)
        # For each pass, its latest output and the one before.
        self.outputs: dict[str, list[Any]] = {}
        self.readers: dict[Channel, _ChannelReader | None] = {}
        # Receives the name of the current pass and the fraction of it that is complete.
        self.on_progress: _Function = lambda name, fraction: None

    def _bind_channel(self, key: Any, supplied: Any) -> None:
        names, index = ([key[0]], key[1]) if isinstance(key, tuple) else (list(self.channels), key)
        if index not in range(4) or names[0] not in self.channels:
            raise ValueError(f"the shader has no channel {key}")
        bound = {name: self.channels[name][index] for name in names if index in self.channels[name]}
        if not isinstance(key, tuple):
            # A pass in which the channel is unbound gets the source too, unless the others need a cubemap or a volume.
            names = [name for name in names if not (name in bound and bound[name].reads_pass)]
            if builtins.any(name in bound for name in names):
                names = [name for name in names if name in bound or {item.kind for item in bound.values()} == {"flat"}]
            if not names:
                raise ValueError(f"channel {index} reads a buffer in every pass; name one, as in ('Image', {index})")
        for name in names:
            self.channels[name][index] = _override_channel(supplied, bound.get(name))

    def reads_channel(self, index: int) -> bool:
        """Whether the shader's code samples the channel, or may read its size or its time."""
        names = {f"iChannel{index}", "iChannelResolution", "iChannelTime"}
        names |= {
            name
            for render_pass in self.shader.passes
            for name, channel in render_pass.samplers.items()
            if channel == index
        }
        functions = _list_shader_functions(self.shader.namespace)
        return builtins.any(names & _list_global_names(function, "LOAD_GLOBAL") for function in functions)

    def list_input_files(self) -> list[Any]:
        return [channel.source for item in self.channels.values() for channel in item.values() if channel.is_file]

    def step(self, time: Any, fps: float = 60.0, mouse: Any = (0, 0, 0, 0), show: bool = True) -> Any:
        """Renders the next frame. If `show` is false, renders only the passes that later frames depend on."""
        with _enter_shader(self.shader.namespace):
            inputs = self._prepare_inputs(time, fps, mouse)
            for render_pass in self.shader.passes:
                if render_pass.name == "Sound":
                    continue
                self._advance_channels(render_pass, inputs["iTime"])
                if show or render_pass.name != "Image" or render_pass.discards:
                    self._render_pass(render_pass, inputs)
        self.frame += 1
        if not show:
            return None
        if "Image" not in self.outputs:
            raise ValueError("the shader has no Image pass")
        return _state.engine.read_framebuffer(self.outputs["Image"][0])

    def sound(self, seconds: float) -> Any:
        sound = next((render_pass for render_pass in self.shader.passes if render_pass.name == "Sound"), None)
        if sound is None:
            raise ValueError("the shader has no Sound pass")
        count = builtins.max(int(seconds * 44100), 1)
        with _enter_shader(self.shader.namespace):
            inputs = self._prepare_inputs(0.0, 60.0, (0, 0, 0, 0)) | {
                "iResolution": vec3(512, 512, 1),
                "iSampleOffset": i32(),
            }
            self._advance_channels(sound, inputs["iTime"])
            planes = _state.engine.create_zeros(4, -(-count // 512), 512)
            self._shade(sound, inputs | self._bind_samplers(sound, inputs), planes)
        return planes[:2].reshape(2, -1)[:, :count].T.clip(-1.0, 1.0)

    def _prepare_inputs(self, time: Any, fps: float, mouse: Any) -> dict[str, Any]:
        """Applies the overridden constants, and returns the inputs that all passes share."""
        shader, namespace, values = self.shader, self.shader.namespace, self.values
        _state.engine.device = self.device
        # A kernel embeds the values of module globals, so uniforms are passed as inputs instead.
        constants = {name: values[name] for name in shader.constants if name in values}
        _set_constants(namespace, constants, shader.derived, shader.size_constants)
        supplied = {
            name: _convert_to_type_of(namespace[name], values[name], name) for name in shader.uniforms if name in values
        }
        uniforms = {name: namespace[name] for name in shader.uniforms} | supplied
        return uniforms | _create_frame_inputs(time, fps, self.frame, mouse, self.date)

    def _get_target_size(self, name: str) -> tuple[int, int, int]:
        return (6, self.cube_size, self.cube_size) if name == "Cube A" else (1, self.height, self.width)

    def _get_targets(self, name: str) -> list[Any]:
        if name not in self.outputs:
            self.outputs[name] = [_state.engine.create_zeros(4, *self._get_target_size(name))] * 2
        return self.outputs[name]

    def _open_channel(self, render_pass: Pass, index: int, channel: Channel) -> _ChannelReader | None:
        """None for a file of the project that cannot be decoded but is never read, such as background music."""
        if channel.reads_pass or channel is not render_pass.channels.get(index):
            return _ChannelReader(channel)
        # The project's own files are decoded once, however often it is rendered.
        reader_cache = self.shader.reader_cache.setdefault(self.device, {})
        try:
            reader = reader_cache[channel] = reader_cache.get(channel) or _ChannelReader(channel)
        except (OSError, ValueError) as error:
            if self.reads_channel(index):
                raise ValueError(f"iChannel{index} of {render_pass.name}: {error}") from None
            return None
        return _ChannelReader(dataclasses.replace(channel, source=reader.source)) if reader.is_animated else reader

    def _advance_channels(self, render_pass: Pass, time: _Value) -> None:
        for index, channel in self.channels[render_pass.name].items():
            if channel not in self.readers:
                self.readers[channel] = self._open_channel(render_pass, index, channel)
            if reader := self.readers[channel]:
                reader.advance_frame(_convert_to_float(time))

    def _bind_samplers(self, render_pass: Pass, inputs: dict[str, Any]) -> dict[str, Any]:
        samplers, sizes, times = [_create_unbound_sampler()] * 4, Array(vec3() for _ in range(4)), Array([f32()] * 4)
        for index, channel in self.channels[render_pass.name].items():
            if reader := self.readers[channel]:
                samplers[index] = reader.get_sampler(
                    self._get_targets(channel.source)[0] if channel.reads_pass else None
                )
                sizes[index] = reader.get_resolution()
                times[index] = reader.get_playback_time(inputs["iTime"])
        names = {f"iChannel{channel_index}": channel_index for channel_index in range(4)} | render_pass.samplers
        bound = {name: samplers[channel_index] for name, channel_index in names.items()}
        return bound | {"iChannelResolution": sizes, "iChannelTime": times}

    def _render_pass(self, render_pass: Pass, inputs: dict[str, Any]) -> None:
        faces, height, width = self._get_target_size(render_pass.name)
        inputs = inputs | self._bind_samplers(render_pass, inputs) | {"iResolution": vec3(width, height, 1)}
        is_screen = render_pass.name == "Image"
        latest = texels = (
            _state.engine.create_framebuffer(height, width)
            if is_screen
            else _state.engine.create_zeros(4, faces, height, width)
        )
        if render_pass.discards:
            latest, previous = self._get_targets(render_pass.name)
            # A buffer has two textures and draws over the older. The screen has one, and is opaque.
            texels[...] = latest if is_screen else previous
            texels[3] = 1.0 if is_screen else previous[3]
        for face in range(faces):
            self._shade(render_pass, inputs | {"iCubeFace": i32(face)}, texels[:, face])
        self.outputs[render_pass.name] = [texels, latest]

    def _shade(self, render_pass: Pass, inputs: dict[str, Any], planes: Any) -> None:
        engine, namespace, names = _state.engine, self.shader.namespace, tuple(inputs)
        channels = self.channels[render_pass.name].values()
        uses_quads = render_pass.derivatives or builtins.any(channel.filter == "mipmap" for channel in channels)

        def task(values: Any, x: _Value, y: _Value) -> _Value:
            namespace.update(zip(names, values, strict=True), gl_FragCoord=vec4(x, y, 0.5, 1.0), discarded=np.False_)
            color = (
                _Vector(map(_round_to_float16, render_pass.main()))
                if render_pass.name == "Cube A"
                else render_pass.main()
            )
            return (color, _promote_literal(namespace["discarded"])) if render_pass.discards else (color,)

        run = engine.prepare(_Job(task, tuple(inputs.values()), render_pass.main, namespace, uses_quads))
        _, height, width = planes.shape
        # If a dimension is odd, the quads at that edge extend outside the image.
        padded_width, padded_height = (width + width % 2, height + height % 2) if uses_quads else (width, height)
        band_count = -(-padded_width * padded_height // engine.tile_size)
        row_count = -(-padded_height // (2 * band_count)) * 2

        def reshape_to_rows(scalar: _Value, bottom: int, count: int) -> Any:
            data = engine.export_value(scalar)
            if not _is_varying(scalar):
                return data
            data = data.reshape(-1, padded_width // 2, 2, 2).swapaxes(1, 2) if uses_quads else data
            return data.reshape(count, padded_width)[: height - bottom, :width]

        def draw(band: _RowRange) -> None:
            bottom, count = band.start, band.stop - band.start
            color, *discard_masks = run(
                *(engine.create_column(x, x.shape) for x in _get_pixel_centers(padded_width, bottom, count, uses_quads))
            )
            for component, scalar in enumerate(color):
                data = reshape_to_rows(scalar, bottom, count)
                if discard_masks:
                    data = engine.select_texels(
                        reshape_to_rows(discard_masks[0], bottom, count), planes[component, bottom:][:count], data
                    )
                planes[component, bottom : bottom + count] = data

        bands = [
            _RowRange(bottom, builtins.min(bottom + row_count, padded_height))
            for bottom in range(0, padded_height, row_count)
        ]
        engine.render_bands(
            planes, draw, bands, lambda band: self.on_progress(render_pass.name, band.stop / padded_height)
        )
