"""Channel sources: other passes, arrays, files, embedded media and placeholders."""

from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from .audio import _Analyzer, _AudioTrack
from .decoding import _decode
from .sampling import Sampler, _create_sampler, _create_unbound_sampler, _round_to_float16, _round_to_unorm8
from .values import _Function, _state, _Value, f32, vec3

_READABLE_PASSES = "Buffer A", "Buffer B", "Buffer C", "Buffer D", "Cube A"
_CHANNEL_CHOICES = {
    "filter": ("nearest", "linear", "mipmap"),
    "wrap": ("clamp", "repeat", "mirror"),
    "vflip": (False, True),
    "kind": ("flat", "cube", "volume"),
}


@dataclass(frozen=True, eq=False)
class Channel:
    """`source` is a pass's name, a file, a `data:` URL, an array, or a function of time that gives an array.

    An array has the top row first: (height, width) or (height, width, 1 to 4), with six faces or a volume's layers
    before that. `uint8` and `uint16` are normalized to the range 0 to 1.
    """

    source: Any
    filter: str = "linear"
    wrap: str = "repeat"
    vflip: bool = True
    kind: str = "flat"
    # Whether a function source is called again for each frame.
    is_animated: bool = False
    # Whether the channel was inferred from the code, because the project does not bind it.
    is_inferred: bool = False
    # Whether it replaces a camera or a microphone, whose `iChannelTime` is zero.
    is_device: bool = False

    def __post_init__(self) -> None:
        for field, choices in _CHANNEL_CHOICES.items():
            if (value := getattr(self, field)) not in choices:
                raise ValueError(f"a channel's {field} must be one of {', '.join(map(str, choices))}, not {value!r}")

    @property
    def reads_pass(self) -> bool:
        return isinstance(self.source, str) and self.source in _READABLE_PASSES

    @property
    def is_file(self) -> bool:
        return isinstance(self.source, (str, PathLike)) and not self.reads_pass


def _override_channel(supplied: Any, previous: Channel | None) -> Channel:
    """A new source keeps the settings of the `previous` channel. The shader's sampler type determines the kind."""
    previous = previous or Channel(None)
    if not isinstance(supplied, Channel):
        is_upright = previous.vflip or (previous.is_inferred and previous.kind == "flat")
        supplied = Channel(supplied, previous.filter, previous.wrap, is_upright)
    kind = previous.kind if supplied.kind == "flat" else supplied.kind
    channel: Channel = replace(supplied, kind=kind, is_animated=callable(supplied.source))
    source_kind = ("cube" if channel.source == "Cube A" else "flat") if channel.reads_pass else channel.kind
    if source_kind != previous.kind:
        raise ValueError(f"the shader samples a {previous.kind} texture from this channel, but got a {source_kind} one")
    return channel


def _get_dtype_name(data: Any) -> str:
    return str(getattr(data, "dtype", "")).removeprefix("torch.")


def _convert_to_floats(data: Any) -> Any:
    """`uint8` and `uint16` are normalized."""
    floats, maximum = _state.engine.to_float_array(data), {"uint8": 255.0, "uint16": 65535.0}.get(_get_dtype_name(data))
    return floats / maximum if maximum else floats


def _get_level_rounding(data: Any) -> _Function | None:
    """The mipmaps of an 8-bit image have 8 bits too."""
    return _round_to_unorm8 if _get_dtype_name(data) == "uint8" else None


def _convert_to_planes(data: Any, one: Any = 1.0) -> Any:
    """From (layers, height, width, 1 to 4) to (4, layers, height, width)."""
    texels = _state.engine.create_zeros(4, *data.shape[:3])
    texels[3] = one
    for component in range(data.shape[3]):
        texels[component] = data[..., component]
    return texels


class _ChannelReader:
    """One channel's decoded source and its current texels."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.source = _decode(channel.source, channel.kind) if channel.is_file else channel.source
        self.analyzer = _Analyzer(self.source) if isinstance(self.source, _AudioTrack) else None
        self.is_animated = channel.is_animated or self.analyzer is not None
        self.time = 0.0
        # The array that `source` gave for this frame, and the sampler made from it or from a pass's output.
        self.data: Any = None
        self.sampler: Sampler | None = None

    def advance_frame(self, time: float) -> None:
        """Audio is analyzed in every frame, drawn or not, because its spectrum depends on the previous one."""
        if self.is_animated:
            self.time, self.sampler = time, None
            self.data = self.analyzer.analyze_frame(time) if self.analyzer else None

    def get_playback_time(self, time: _Value) -> _Value:
        """The value of `iChannelTime` when `iTime` is `time`."""
        if self.channel.is_device or not self.is_animated:
            return f32()
        return time - f32(self.time - self.time % self.source.duration) if self.analyzer else time

    def get_resolution(self) -> _Value:
        """The value of `iChannelResolution`."""
        width, height, depth = (self.sampler or self.get_sampler()).size
        return vec3(width, height, depth if self.channel.kind == "volume" else 1)

    def read_data(self) -> Any:
        if self.data is None:
            self.data = self.source(self.time) if callable(self.source) else self.source
        return self.data

    def read_texels(self) -> Any:
        """Floats of shape (layers, height, width, 1 to 4), bottom row first."""
        kind, data = self.channel.kind, _convert_to_floats(self.read_data())
        shape = tuple(data.shape)
        data = data[None] if kind == "flat" else data
        data = data[..., None] if data.ndim == 3 else data
        is_valid = data.ndim == 4 and data.shape[3] <= 4 and 0 not in data.shape
        if not is_valid or (kind == "cube" and (len(data) != 6 or data.shape[1] != data.shape[2])):
            axes = {"flat": "height, width", "cube": "6, size, size", "volume": "depth, height, width"}[kind]
            raise ValueError(f"this channel needs an array of shape ({axes}, 1 to 4), but got {shape}")
        if self.channel.vflip and kind != "volume" and not self.analyzer:
            data = _state.engine.flip_axis(data[[0, 1, 3, 2, 4, 5]] if kind == "cube" else data, 1)
        return data

    def get_sampler(self, pass_output: Any = None) -> Sampler:
        """`pass_output` is the latest output of the pass that the channel reads, if it reads one."""
        channel = self.channel
        if channel.reads_pass and self.data is not pass_output:
            self.data, round_level = pass_output, _round_to_float16 if channel.kind == "cube" else None
            self.sampler = _create_sampler(pass_output, channel.kind, channel.filter, channel.wrap, round_level)
        elif self.sampler is None:
            planes, round_level = _convert_to_planes(self.read_texels()), _get_level_rounding(self.read_data())
            self.sampler = _create_sampler(planes, channel.kind, channel.filter, channel.wrap, round_level)
        return self.sampler or _create_unbound_sampler()


def read_idle_keyboard(_time: float) -> Any:
    return np.zeros((3, 256), np.uint8)
