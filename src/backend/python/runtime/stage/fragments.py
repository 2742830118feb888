"""The fragment stage, and the command line of a program that has none or several."""

import builtins
import dataclasses
import sys
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import numpy as np

from ..channels import Channel, _ChannelReader, _override_channel
from ..console import _write_text
from ..program import _create_frame_inputs, _Renderable
from ..values import _convert, _convert_to_float, _flatten, _Function, _state, _unflatten, _Value, vec3
from .bindings import TextureSlot
from .stages import ComputeStage, _Coordinates, _index_broadcast, _split_components, _Stage
from .uniform_sources import UniformSource, _SourceInputs


def _extrapolate_varying(array: Any, coordinates: _Coordinates, clamped: _Coordinates) -> Any:
    """Extrapolates a varying linearly to the helper lanes beyond the edge of an odd-sized image."""
    edge = _index_broadcast(array, clamped)
    if coordinates is clamped or "float" not in str(array.dtype):
        return edge
    previous = tuple(
        abs(2 * limit - position) % (limit + 1) for position, limit in zip(coordinates, clamped, strict=True)
    )
    return edge + (edge - _index_broadcast(array, previous))


@dataclasses.dataclass(kw_only=True)
class FragmentStage(_Stage, _Renderable):
    # When the stage needs quads: "always", or only for textures with "mipmaps".
    derivatives: str = ""
    discards: bool = False
    # Whether v increases upward, as in OpenGL.
    is_v_up: bool = False
    # The project's channel for each texture, for `render`.
    channels: Mapping[str, Channel] = dataclasses.field(default_factory=dict)
    # The source of each uniform that `render` computes.
    sources: Mapping[str, UniformSource] = dataclasses.field(default_factory=dict)

    def run(self, width: int, height: int, /, **supplied: Any) -> dict[str, Any]:
        """Returns each output for each pixel, top row first.

        A varying is an array that broadcasts to (height, width), with the components last. An omitted varying is
        (u, v, 0, 1), with u and v from 0 to 1 across the image.
        """
        return self.shade(width, height, supplied)

    def create_player(self, width: int, height: int, **settings: Any) -> "_FragmentPlayer":
        return _FragmentPlayer(self, width, height, **settings)

    def shade(
        self, width: int, height: int, supplied: Mapping[str, Any], on_progress: Any = None, **settings: Any
    ) -> dict[str, Any]:
        if width < 1 or height < 1:
            raise ValueError("width and height must be at least 1")
        supplied = {**({"target_height": height} if "target_height" in self.get_uniforms() else {}), **supplied}
        arrays = [variable.get_array(supplied) for variable in self.inputs]
        for variable, array in zip(self.inputs, arrays, strict=True):
            sizes = (1, 1, *(() if array is None else array.shape[:-1]))
            if len(sizes) > 4 or sizes[-2] not in (1, height) or sizes[-1] not in (1, width):
                raise ValueError(
                    f"{variable.base_name} has {sizes[2:]} values, which do not fit {height} rows of {width}"
                )
        with self._prepare(supplied, self.derivatives, **settings) as (run, uses_quads):
            engine, outputs = _state.engine, self._allocate_outputs((height, width))
            discarded = np.zeros((height, width), bool)
            padded_width, padded_height = (width + width % 2, height + height % 2) if uses_quads else (width, height)

            def run_tile(first: int) -> None:
                lanes = np.arange(first, builtins.min(first + engine.tile_size, padded_width * padded_height))
                y, x = divmod(lanes, padded_width)
                if uses_quads:
                    y, x, row, column = np.unravel_index(lanes, (padded_height // 2, padded_width // 2, 2, 2))
                    y, x = 2 * y + row, 2 * x + column
                coordinates, is_helper = (y, x), (y >= height) | (x >= width)
                clamped = (np.minimum(y, height - 1), np.minimum(x, width - 1)) if is_helper.any() else coordinates
                builtin_values = {"Position": [x + 0.5, y + 0.5, 0.5], "FrontFacing": [True], "SampleMask": [1]}
                builtin_values[""] = [(x + 0.5) / width, (height - y - 0.5 if self.is_v_up else y + 0.5) / height]
                components = [
                    builtin_values.get(variable.builtin, [])
                    if array is None
                    else _split_components(_extrapolate_varying(array, coordinates, clamped))
                    for variable, array in zip(self.inputs, arrays, strict=True)
                ]
                result, is_discarded = run(*self._create_columns(is_helper, components))
                is_discarded = np.broadcast_to(engine.to_numpy(engine.export_value(is_discarded)), is_helper.shape)
                self._store_outputs(outputs, result, (~is_discarded).nonzero()[0], coordinates)
                discarded[y[~is_helper], x[~is_helper]] = is_discarded[~is_helper]
                if on_progress:
                    on_progress(self.name, (lanes[-1] + 1) / (padded_width * padded_height))

            engine.run_all(run_tile, range(0, padded_width * padded_height, engine.tile_size))
        return self._squeeze_outputs(outputs) | ({"discarded": discarded} if self.discards else {})


@dataclasses.dataclass
class _FragmentPlayer:
    """Renders a fragment stage over the whole image, with its channels and uniform sources."""

    stage: FragmentStage
    width: int
    height: int
    values: Mapping[str, Any] | None = None
    channels: Mapping[Any, Any] | None = None
    date: datetime | None = None
    cube_size: int = 0
    device: Any = "cpu"
    frame: int = 0
    on_progress: _Function | None = None
    source_inputs: _SourceInputs = dataclasses.field(default_factory=_SourceInputs, init=False)

    def __post_init__(self) -> None:
        """Channel N is the texture iChannelN, or else the Nth of the other textures."""
        _state.engine.check_device(str(self.device))
        self.texture_slots = {
            name: slot for name, slot in self.stage.get_slots().items() if isinstance(slot, TextureSlot)
        }
        self.bound = dict(self.stage.channels)
        other_names = (name for name in self.texture_slots if name[:-1] != "iChannel")
        names = (f"iChannel{index}" for index in range(builtins.max(4, len(self.texture_slots))))
        self.texture_names = dict(
            enumerate(name if name in self.texture_slots else next(other_names, "") for name in names)
        )
        for index, source in (self.channels or {}).items():
            if not (name := self.texture_names.get(index)):
                raise ValueError(f"the shader has no channel {index}")
            kind, previous = self.texture_slots[name].kind, self.bound.get(name) or Channel(None)
            vflip = kind == "flat" and (self.stage.is_v_up or name == f"iChannel{index}")
            self.bound[name] = _override_channel(source, Channel(None, previous.filter, previous.wrap, vflip, kind))
        self.readers = {name: _ChannelReader(channel) for name, channel in self.bound.items()}

    def reads_channel(self, _index: int) -> bool:
        """A channel without a texture is already an error."""
        return True

    def list_input_files(self) -> list[Any]:
        return [channel.source for channel in self.bound.values() if channel.is_file]

    def _get_texture(self, name: str) -> Any:
        """A texture without a channel is black."""
        if not (reader := self.readers.get(name)):
            return self.texture_slots[name].create_black_texture()
        if self.texture_slots[name].scalar != "float" or self.texture_slots[name].multisampled:
            return reader.read_data()
        vflip = reader.channel.vflip and not reader.analyzer
        return dataclasses.replace(reader.channel, source=reader.read_data(), vflip=vflip)

    def _compute_builtin_values(self, frame_inputs: Mapping[str, Any]) -> dict[str, list[Any]]:
        """Tensors in `frame_inputs` keep their gradients."""
        width, height, time = self.width, self.height, frame_inputs["iTime"]
        readers = [self.readers.get(self.texture_names[index]) for index in range(4)]
        values = {name.removeprefix("i"): _flatten([value]) for name, value in frame_inputs.items()}
        values |= {"Resolution": [width, height, 1], "Resolution4": [width, height, 1 / width, 1 / height]}
        values |= {"Height": [height], "Aspect": [width / height], "TexelSize": [1 / width, 1 / height, width, height]}
        values |= {"UnityTime": [time / 20.0, time, 2.0 * time, 3.0 * time], "SampleRate": [44100]}
        values["ChannelTimes"] = [reader.get_playback_time(time) if reader else 0 for reader in readers]
        if builtins.any(source.name == "ChannelResolutions" for source in self.stage.sources.values()):
            values["ChannelResolutions"] = _flatten(reader.get_resolution() if reader else vec3() for reader in readers)
        return values

    def _advance_sources(self, frame_inputs: Mapping[str, Any], seconds: float, fps: float) -> dict[str, Any]:
        """The value of each uniform in `stage.sources` for the current frame."""
        inputs, uniforms = self.source_inputs, self.stage.get_uniforms()
        date, mouse = ([_convert_to_float(x) for x in frame_inputs[name]] for name in ("iDate", "iMouse"))
        inputs.frame, inputs.time, inputs.time_delta, inputs.date = self.frame, seconds, 1 / fps, date
        inputs.move_mouse(mouse[0] // 1, self.height - 1 - mouse[1] // 1, mouse[2] > 0)
        inputs.builtin_values = self._compute_builtin_values(frame_inputs)
        supplied = {}
        for seed, (name, source) in enumerate(self.stage.sources.items()):
            scalars = _flatten([uniforms[name]])
            values = source.compute_values(inputs, scalars[0].dtype == bool, seed)
            converted = map(_convert, [*values, *[0] * len(scalars)], [scalar.dtype for scalar in scalars])
            supplied[name] = _unflatten(uniforms[name], converted)
        return supplied

    def step(self, time: Any, fps: float = 60.0, mouse: Any = (0, 0, 0, 0), show: bool = True) -> Any:
        engine, stage = _state.engine, self.stage
        engine.device = str(self.device)
        frame_inputs = _create_frame_inputs(time, fps, self.frame, mouse, self.date)
        seconds = _convert_to_float(frame_inputs["iTime"])
        for reader in self.readers.values():
            reader.advance_frame(seconds)
        source_values = self._advance_sources(frame_inputs, seconds, fps)
        self.frame += 1
        if not (show or stage.writes):
            return None
        textures = {name: self._get_texture(name) for name in self.texture_slots}
        supplied = {**textures, **source_values, **(self.values or {})}
        outputs = stage.shade(self.width, self.height, supplied, self.on_progress, device=engine.device, time=seconds)
        color: _Value = next((outputs[variable.name] for variable in stage.outputs if not variable.builtin), None)
        if color is None:
            raise ValueError(f"{stage.name} has no color output")
        image, color = engine.create_zeros(self.height, self.width, 4), color.reshape(self.height, self.width, -1)
        image[..., 3] = 1.0
        image[..., : color.shape[-1]] = color
        return image


def print_stage_usage(stages: Mapping[str, _Stage]) -> None:
    """Lists the stages. Any command-line argument except `--help` is an error."""
    lines = [f"This program has no single image to draw. Import {sys.argv[0]} and call:"]
    for name, stage in stages.items():
        arguments = ["groups"] * isinstance(stage, ComputeStage) + [
            f"{item}=..." for item in dict.fromkeys(stage.list_input_names())
        ]
        lines.append(f"    stages[{name!r}].run({', '.join(arguments)})")
    if set(sys.argv[1:]) - {"-h", "--help"}:
        _write_text(sys.stderr, "\n".join([f"error: unsupported arguments: {' '.join(sys.argv[1:])}", *lines, ""]))
        sys.exit(2)
    _write_text(sys.stdout, "\n".join([*lines, ""]))
