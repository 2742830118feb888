"""The values of the render graph's built-in inputs and of ReShade's uniform sources. They match the preview's."""

import builtins
import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

_MIN_PING_PONG_SPEED = 0.05


@dataclasses.dataclass
class _SourceInputs:
    """One frame's inputs. `mouse_position` counts pixels from the top left."""

    # The components of each built-in input, by its name in the render graph.
    builtin_values: Mapping[str, Sequence[Any]] = dataclasses.field(default_factory=dict)
    frame: int = -1
    time: float = 0.0
    time_delta: float = 0.0
    date: Sequence[float] = (0, 0, 0, 0)
    mouse_position: Sequence[float] = ()
    mouse_delta: Sequence[float] = (0, 0)
    # The left button: held, pressed in this frame, and toggled.
    button: tuple[bool, bool, bool] = (False, False, False)

    def move_mouse(self, x: float, y: float, is_held: bool) -> None:
        previous_x, previous_y = self.mouse_position or (x, y)
        self.mouse_position, self.mouse_delta = (x, y), (x - previous_x, y - previous_y)
        is_pressed = is_held and not self.button[0]
        self.button = is_held, is_pressed, self.button[2] != is_pressed


def _compute_ping_pong(low: float, high: float, step: float, smoothing: float, time: float) -> tuple[float, float]:
    """Within `smoothing` of an end, the speed falls by one for each unit of distance, down to the minimum speed."""
    full_speed, braking_start = builtins.max(step, _MIN_PING_PONG_SPEED), builtins.max(smoothing, 0.0)
    final_speed = builtins.max(full_speed - braking_start, _MIN_PING_PONG_SPEED)
    braking_end = braking_start - (full_speed - final_speed)

    def split_range(value: float, first: float, second: float) -> list[float]:
        """The parts of `value` below `first`, between the two, and above `second`."""
        return [
            float(part)
            for part in np.clip([value, value - first, value - second], 0, [first, second - first, math.inf])
        ]

    def compute_duration(distance: float) -> float:
        slow, braking, fast = split_range(distance, braking_end, braking_start)
        return slow / final_speed + math.log1p(braking / final_speed) + fast / full_speed

    def compute_distance(duration: float) -> float:
        slow, braking, fast = split_range(duration, compute_duration(braking_end), compute_duration(braking_start))
        return (slow + math.expm1(braking)) * final_speed + fast * full_speed

    first_duration, duration = compute_duration(high), compute_duration(high - low)
    if time < first_duration:
        return high - compute_distance(first_duration - time), 1
    if duration == 0:
        return high, -1
    phase = (time - first_duration) % (2 * duration)
    if phase < duration:
        return low + compute_distance(duration - phase), -1
    return high - compute_distance(2 * duration - phase), 1


@dataclasses.dataclass
class UniformSource:
    """`annotations` has the numbers of `min`, `max`, `step`, `smoothing`, `keycode` and `toggle`."""

    name: str
    mode: str = ""
    annotations: Mapping[str, Sequence[float]] = dataclasses.field(default_factory=dict)

    def _get_number(self, name: str, default: float = 0.0) -> float:
        return self.annotations.get(name, (default,))[0]

    def compute_values(self, inputs: _SourceInputs, is_bool: bool, seed: int) -> Sequence[float]:
        """The first components of the uniform. The others are zero, as are the keys and the overlay's state."""
        low, step = self._get_number("min"), self.annotations.get("step", (0.0,))
        match self.name:
            case "timer":
                return [math.floor(np.float32(1000) * np.float32(inputs.time))]
            case "frametime":
                return [1000 * inputs.time_delta]
            case "framecount":
                return [inputs.frame % 2 == 0 if is_bool else inputs.frame]
            case "date":
                year, month, day, seconds = inputs.date
                return [year, month + 1, day, math.floor(seconds)]
            case "random":
                number = int(np.random.default_rng([inputs.frame, seed]).integers(32768))
                return [int(low) + number % (builtins.abs(int(self._get_number("max", 32767)) - int(low)) + 1)]
            case "pingpong":
                mean_step = (step[0] + step[1]) / 2 if len(step) > 1 and step[1] else step[0]
                high, smoothing = self._get_number("max", 1.0), self._get_number("smoothing")
                return _compute_ping_pong(low, high, mean_step, smoothing, inputs.time)
            case "mousepoint":
                return inputs.mouse_position
            case "mousedelta":
                return inputs.mouse_delta
            case "mousebutton" if not self._get_number("keycode"):
                return [
                    inputs.button[2 if self.mode == "toggle" or self._get_number("toggle") else self.mode == "press"]
                ]
            case "mousewheel" if low != self._get_number("max"):
                return [builtins.min(builtins.max(low, 0.0), self._get_number("max"))]
            case name:
                return inputs.builtin_values.get(name, [name == "bufready_depth"])
