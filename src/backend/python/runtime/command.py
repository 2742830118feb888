"""The command line."""

import argparse
import builtins
import os
import sys
from collections.abc import Container, Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from .console import _write_text
from .output import (
    _check_output_paths,
    _list_output_paths,
    _schedule_gif_frames,
    _split_frame_pattern,
    _write_frames,
    _write_gif,
    _write_wav,
)
from .program import Player, _Renderable
from .values import _state
from .window import _play_in_window

# The parser leaves an absent flag as None, so that a flag with no effect can be reported.
_FLAG_DEFAULTS = {"size": (640, 360), "time": 0.0, "frames": 1, "fps": 60.0, "mouse": [0.0] * 4, "seconds": 10.0}
_FLAG_DEFAULTS |= {"cube_size": 1024, "processes": os.cpu_count() or 1}


def _make_argument_type(expected: str, parse: Any, is_valid: Any = lambda _value: True) -> Any:
    def parse_argument(text: str) -> Any:
        try:
            if is_valid(value := parse(text)):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"expected {expected}, but got {text!r}")

    return parse_argument


def _parse_numbers(text: str) -> list[float]:
    return [float({"true": "1", "false": "0"}.get(number, number)) for number in text.split(",")]


def _parse_assignment(text: str, parse_name: Any, parse_value: Any) -> tuple[Any, Any]:
    name, value = text.split("=", 1)
    return parse_name(name), parse_value(value)


def _create_parser() -> argparse.ArgumentParser:
    size = _make_argument_type("WxH", lambda text: [*map(int, text.lower().split("x"))], lambda size: len(size) == 2)
    finite = _make_argument_type("a finite number", float, np.isfinite)
    positive = _make_argument_type("a number above 0", float, lambda number: 0 < number < np.inf)
    count = _make_argument_type("an integer of at least 1", int, lambda number: number > 0)
    mouse = _make_argument_type("X,Y or X,Y,Z,W", _parse_numbers, lambda numbers: len(numbers) in (2, 4))
    value = _make_argument_type("NAME=X[,Y..]", lambda text: _parse_assignment(text, str, _parse_numbers))
    channel = _make_argument_type("N=FILE", lambda text: _parse_assignment(text, int, str))
    parser = argparse.ArgumentParser(description="Draws this shader. Without -o it plays in a window.")
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="last.png, all.gif, frame%%03d.png, last.npy or sound.wav")
    add("--size", type=size, metavar="WxH", help="default 640x360")
    add("--time", type=finite, help="iTime of the first frame")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--frames", type=count, help="the number of frames, default 1")
    length.add_argument("--seconds", type=positive, help="the duration of the frames, or of a .wav (default 10)")
    add("--fps", type=positive, help="frames per second, default 60")
    add("--mouse", type=mouse, metavar="X,Y[,Z,W]", help="iMouse")
    add("--set", type=value, action="append", default=[], metavar="NAME=X[,Y..]", help="a uniform or named constant")
    add("--channel", type=channel, action="append", default=[], metavar="N=FILE", help="a file for iChannelN")
    add("--cube-size", type=count, help="the size of Cube A's faces, default 1024")
    add("--device", default="cpu", help="for the torch flavor: cpu or cuda")
    add("--processes", type=count, help="for the plain flavor: the number of processes, default one for each core")
    add("--profile", action="store_true", help="report the time spent in each of the shader's functions")
    return parser


def _is_sound_output(options: argparse.Namespace) -> bool:
    return bool(options.output) and options.output.suffix.lower() == ".wav"


def _find_unused_flags(shader: _Renderable, options: argparse.Namespace) -> Iterator[tuple[str, str]]:
    """Each flag that would have no effect on this run, and the reason."""
    if _is_sound_output(options):
        for name in ("size", "time", "frames", "fps", "mouse", "cube_size"):
            yield name, "on a .wav output"
    if not (options.output or options.profile):
        for name in ("frames", "seconds", "processes"):
            yield name, "on the live window; give -o FILE"
    if not shader.has_cube_pass():
        yield "cube_size", "because the shader has no Cube A"
    if options.processes != 1 and (options.profile or not _state.engine.supports_processes):
        yield "processes", "with --profile, or outside the plain flavor on Linux"


def _parse_options(shader: _Renderable, arguments: list[str] | None) -> argparse.Namespace:
    parser = _create_parser()
    options = parser.parse_args(arguments)
    for name, reason in _find_unused_flags(shader, options):
        if getattr(options, name) is not None:
            parser.error(f"--{name.replace('_', '-')} has no effect {reason}")
    for name in ("set", "channel"):
        keys = [key for key, _ in getattr(options, name)]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            parser.error(f"--{name} {repeated[0]} is given more than once")
    has_duration = options.seconds is not None
    for name, default in _FLAG_DEFAULTS.items():
        setattr(options, name, default if getattr(options, name) is None else getattr(options, name))
    if has_duration and not _is_sound_output(options):
        options.frames = builtins.max(1, builtins.round(options.seconds * options.fps))
    return options


class _Progress:
    """Reports progress once a second, so a short run prints nothing."""

    def __init__(self, player: Player, frames: int) -> None:
        self.create_player, self.frames = player, frames
        self.start_time = self.report_time = perf_counter()
        self.end = "\r" if sys.stderr and not sys.stderr.closed and sys.stderr.isatty() else "\n"

    def __call__(self, name: str, fraction: float) -> None:
        now, finished_count = perf_counter(), self.create_player.frame
        if now - self.report_time > 1.0:
            self.report_time = now
            remaining = (
                f", {(now - self.start_time) * (self.frames / finished_count - 1):.0f} s left" if finished_count else ""
            )
            _write_text(
                sys.stderr,
                f"frame {finished_count + 1} of {self.frames}: {name} {fraction:.0%}{remaining}".ljust(60) + self.end,
            )

    def finish(self) -> None:
        if self.report_time > self.start_time:
            _write_text(sys.stderr, f"done in {perf_counter() - self.start_time:.1f} s".ljust(60) + "\n")


def _render_frames(player: Player, options: argparse.Namespace, indices: Container[int]) -> Iterator[Any]:
    """Runs every frame, and yields the images of those in `indices`."""
    for index in range(options.frames):
        image = player.step(options.time + index / options.fps, options.fps, options.mouse, index in indices)
        if index in indices:
            yield image


def _save_output(player: Player, options: argparse.Namespace) -> None:
    path, frame_count = options.output, options.frames
    paths = [path] if _is_sound_output(options) else _list_output_paths(path, frame_count)
    _check_output_paths(paths, [sys.argv[0], globals().get("__file__", ""), *player.list_input_files()])
    if _is_sound_output(options):
        _write_wav(path, player.sound(options.seconds))
    elif _split_frame_pattern(path):
        _write_frames(paths, _render_frames(player, options, range(frame_count)))
    elif path.suffix.lower() == ".gif":
        delays = _schedule_gif_frames(frame_count, options.fps)
        _write_gif(path, _render_frames(player, options, delays), list(delays.values()))
    else:
        _write_frames(paths, _render_frames(player, options, [frame_count - 1]))


def _run_player(shader: _Renderable, options: argparse.Namespace) -> None:
    settings = {"cube_size": options.cube_size, "device": options.device}
    player = shader.create_player(*options.size, values=dict(options.set), channels=dict(options.channel), **settings)
    for index, _ in options.channel:
        if not player.reads_channel(index):
            raise ValueError(f"--channel {index} has no effect because the shader does not read iChannel{index}")
    if not (options.output or options.profile):
        _play_in_window(player, options.time, options.fps, options.mouse)
        return
    player.on_progress = progress = _Progress(player, options.frames)
    if options.output:
        _save_output(player, options)
    else:
        next(_render_frames(player, options, [options.frames - 1]))
    progress.finish()


def run_command(shader: _Renderable, arguments: list[str] | None = None) -> None:
    profile: dict[str, float] = {}
    try:
        options = _parse_options(shader, arguments)
        _state.profile = profile if options.profile else None
        _state.engine.processes = options.processes if options.output and not options.profile else 1
        _run_player(shader, options)
    except ModuleNotFoundError as error:
        if error.name != "PIL":
            raise
        sys.exit("error: image files need Pillow: pip install pillow")
    except (OSError, ValueError, MemoryError) as error:
        sys.exit(f"error: {str(error) or 'out of memory'}")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        _state.profile, _state.engine.processes = None, 1
        # argparse leaves its text in the buffers.
        _write_text(sys.stdout, "")
        _write_text(sys.stderr, "")
    for name, seconds in sorted(profile.items(), key=lambda entry: -entry[1]):
        _write_text(sys.stdout, f"{seconds * 1000:10.1f} ms {seconds / sum(profile.values()):6.1%}  {name}\n")
