"""Writes the command's output files. Each is replaced atomically, and none may be one of the program's inputs."""

import builtins
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .values import _state


def _split_frame_pattern(path: Path) -> list[str]:
    """The text before, in and after the `%03d` of a name such as `frame%03d.png`. Empty if there is none."""
    import re

    match = re.fullmatch(r"(.*?)(%\d*d)(.*)", path.name)
    return list(match.groups()) if match else []


def _list_output_paths(path: Path, frame_count: int) -> list[Path]:
    if not (pattern := _split_frame_pattern(path)):
        return [path]
    prefix, number_format, suffix = pattern
    return [path.with_name(prefix + number_format % index + suffix) for index in range(frame_count)]


def _check_output_paths(output_paths: list[Path], input_paths: list[Any]) -> None:
    existing_inputs = [path for path in input_paths if os.path.exists(path)]
    for output_path in output_paths:
        if not output_path.parent.is_dir():
            raise ValueError(f"the output directory {output_path.parent} does not exist")
        if output_path.is_dir():
            raise ValueError(f"the output {output_path} is a directory")
        for input_path in existing_inputs if output_path.exists() else ():
            if output_path.samefile(input_path):
                raise ValueError(f"the output {output_path} would overwrite the input {input_path}")


@contextmanager
def _open_atomically(path: Path) -> Iterator[Any]:
    """A temporary file that replaces `path` once it is complete. A device or a pipe is written directly."""
    if path.exists() and not path.is_file():
        with open(path, "wb") as file:
            yield file
        return
    target_path = path.resolve()
    temporary_path = target_path.with_name(f".shaderglot-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary_path, "xb") as file:
            yield file
        if target_path.exists():
            temporary_path.chmod(target_path.stat().st_mode)
        temporary_path.replace(target_path)
    except OSError as error:
        if error.filename == str(temporary_path):
            error.filename = str(path)
        raise
    finally:
        temporary_path.unlink(missing_ok=True)


def _convert_to_rgb8(frame: Any) -> Any:
    rows = _state.engine.to_numpy(frame)
    result = np.empty((*rows.shape[:2], 3), np.uint8)
    for top in range(0, len(rows), 64):
        result[top : top + 64] = np.fmin(np.fmax(rows[top : top + 64, :, :3], 0.0), 1.0) * 255.0 + 0.5
    return result


def _write_wav(path: Path, samples: Any) -> None:
    import wave

    data = np.rint(np.nan_to_num(_state.engine.to_numpy(samples)) * 32767).astype("<i2")
    with _open_atomically(path) as file, wave.open(file, "wb") as writer:
        writer.setparams((2, 2, 44100, len(data), "NONE", ""))
        writer.writeframes(data.tobytes())


def _write_frames(paths: list[Path], frames: Iterable[Any]) -> None:
    """One image or `.npy` file for each frame."""
    suffix = paths[0].suffix.lower()
    if suffix != ".npy":
        from PIL import Image

        if (image_format := Image.registered_extensions().get(suffix)) not in Image.SAVE:
            raise ValueError(f"{paths[0].name} should end in .png, .gif, .npy or .wav")
    for path, frame in zip(paths, frames, strict=True):
        with _open_atomically(path) as file:
            if suffix == ".npy":
                np.save(file, _state.engine.to_numpy(frame))
            else:
                Image.fromarray(_convert_to_rgb8(frame)).save(file, image_format)


def _schedule_gif_frames(frame_count: int, fps: float) -> dict[int, int]:
    """The delay in milliseconds for the index of each frame to include. The delays add up to `frame_count / fps`.

    A GIF counts in hundredths of a second, and viewers lengthen a delay under two, so above 50 fps frames are dropped.
    """
    total = builtins.max(2, builtins.round(100 * frame_count / fps))
    if total > 65535:
        raise ValueError(f"a GIF can last 655 seconds, but {frame_count} frames at {fps:g} fps last {total / 100:g}")
    count = builtins.min(frame_count, total // 2)
    starts = [(total * index + count // 2) // count for index in range(count + 1)]
    return {index * frame_count // count: 10 * (starts[index + 1] - starts[index]) for index in range(count)}


def _write_gif(path: Path, frames: Iterable[Any], delays: list[int]) -> None:
    from PIL import Image

    first, *others = (Image.fromarray(_convert_to_rgb8(frame)) for frame in frames)
    with _open_atomically(path) as file:
        first.save(file, "GIF", save_all=True, append_images=others, duration=delays if others else delays[0], loop=0)
