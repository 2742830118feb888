"""The command's flags, output files, streams and interruption."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

CLOCK = "void mainImage(out vec4 o, vec2 f) { o = vec4(fract(iTime), iFrame % 2, 0, 1); }"
TEXTURED = "void mainImage(out vec4 o, vec2 f) { o = 1. - texture(iChannel0, f); }"
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals, links and file descriptors")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(shader, arguments):
    shader.run_command(shader.program, arguments.split())


def list_file_names():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize(("frame_count", "fps"), [(60, 60), (30, 30), (24, 24), (144, 144), (7, 3), (1, 5)])
def test_a_gif_lasts_as_long_as_its_frames(load_program, frame_count, fps):
    run_command(load_program(CLOCK), f"--size 1x1 --frames {frame_count} --fps {fps} -o all.gif")
    with Image.open("all.gif") as animation:
        delays = [animation.seek(index) or animation.info["duration"] for index in range(animation.n_frames)]
    assert sum(delays) == 10 * round(100 * frame_count / fps)
    assert min(delays) >= 20
    assert len(delays) == min(frame_count, 50)


def test_seconds_sets_the_frame_count(load_program):
    run_command(load_program(CLOCK), "--size 1x1 --seconds 0.5 --fps 4 -o frame%d.npy")
    assert list_file_names() == ["frame0.npy", "frame1.npy"]
    assert np.load("frame1.npy")[0, 0, 0] == 0.25


@posix_only
@pytest.mark.parametrize("output", ["input1.png", "./input1.png", "link.png", "input%d.png", "script.png"])
def test_an_input_is_never_overwritten(load_program, output):
    shader = load_program(TEXTURED)
    Image.new("L", (1, 1)).save("input1.png")
    os.link("input1.png", "link.png")
    os.symlink(shader.__file__, "script.png")
    contents = {name: Path(name).read_bytes() for name in list_file_names()}
    with pytest.raises(SystemExit, match="would overwrite the input"):
        run_command(shader, f"--size 1x1 --frames 2 --channel 0=input1.png -o {output}")
    assert {name: Path(name).read_bytes() for name in list_file_names()} == contents


@pytest.mark.parametrize("name", ["old.png", "old.gif", "old.npy"])
def test_a_failed_write_keeps_the_previous_file(load_program, monkeypatch, name):
    def write_partially(file):
        file.write(b"partial")
        raise OSError("disk full")

    shader = load_program(CLOCK)
    Path(name).write_text("previous")
    monkeypatch.setattr(Image.Image, "save", lambda _image, file, *_args, **_named: write_partially(file))
    monkeypatch.setattr(np, "save", lambda file, _array: write_partially(file))
    with pytest.raises(SystemExit, match="disk full"):
        run_command(shader, f"--size 1x1 -o {name}")
    assert (list_file_names(), Path(name).read_text()) == ([name], "previous")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o a.wav --size 2x2", "--size has no effect on a .wav"),
        ("-o a.wav --time 3", "--time has no effect on a .wav"),
        ("-o a.gif --frames 2 --seconds 1", "not allowed with"),
        ("--frames 2", "--frames has no effect on the live window"),
        ("-o a.png --cube-size 8", "no Cube A"),
        ("-o a.png --processes 2", "--processes has no effect"),
        ("-o a.png --device cuda", "needs the torch flavor"),
        ("-o a.png --mouse 1", "expected X,Y or X,Y,Z,W"),
        ("-o a.png --time nan", "expected a finite number"),
        ("-o a.png --set a=1 --set a=2", "--set a is given more than once"),
        ("-o a.png --channel 1=texels.npy", "does not read iChannel1"),
        ("-o a.png --channel 0=missing.png", "missing.png"),
        ("-o a.psd", "should end in .png"),
    ],
)
def test_a_flag_that_cannot_take_effect_is_an_error(load_program, capsys, arguments, message):
    with pytest.raises(SystemExit) as exit_info:
        run_command(load_program(TEXTURED), arguments)
    assert exit_info.value.code
    assert message in f"{exit_info.value.code} {capsys.readouterr().err}"
    assert list_file_names() == []


def test_a_program_without_an_image_rejects_arguments(save_program):
    path = save_program({"empty.comp": "#version 450\nlayout(local_size_x = 1) in; void main() {}"})
    result = subprocess.run([sys.executable, path, "-o", "a.png"], capture_output=True, text=True)
    assert result.returncode == 2
    assert "unsupported arguments: -o a.png" in result.stderr


@posix_only
@pytest.mark.parametrize("is_pipe", [False, True])
@pytest.mark.parametrize("descriptor", [1, 2])
def test_a_closed_stream_does_not_stop_the_program(save_program, descriptor, is_pipe):
    def close_stream():
        if is_pipe:
            os.dup2(os.pipe()[1], descriptor)
        else:
            os.close(descriptor)

    path = save_program(CLOCK)
    # A clock that advances 2 s at each call makes the program report its progress.
    fast_clock = "perf_counter = iter(range(0, 10**6, 2)).__next__\nif __name__ =="
    path.write_text(path.read_text().replace("if __name__ ==", fast_clock))
    command = [sys.executable, path, "--size", "1x1", "--profile", "-o", "a.png"]
    result = subprocess.run(command, preexec_fn=close_stream, capture_output=True, text=True)
    assert (result.returncode, list_file_names()) == (0, ["a.png"])
    assert "Error" not in result.stdout + result.stderr
    assert ("mainImage" in result.stdout, "done in" in result.stderr) == (descriptor == 2, descriptor == 1)


ENDLESS = """float spin(float x) { while (x > -1.) x = abs(sin(x)); return x; }
void mainImage(out vec4 o, vec2 f) { o = vec4(spin(iTime + f.x)); }"""


@posix_only
def test_ctrl_c_stops_an_endless_loop(save_program, flavor):
    path = save_program(ENDLESS, flavor)
    # The first two calls compile the kernels, so that the signals arrive while they run.
    script = f"""import os, threading, numpy, {path.stem} as shader
def interrupt_soon(): threading.Timer(0.3, os.kill, (os.getpid(), {int(signal.SIGINT)})).start()
shader.render(1, 1, -9), shader.spin(numpy.array([-9]))
try:
    interrupt_soon(), shader.spin(numpy.array([1]))
except KeyboardInterrupt:
    print(float(shader.render(1, 1, -9)[0, 0, 0]))
interrupt_soon(), shader.run_command(shader.program, ["--size", "256x256", "-o", "a.png"])"""
    result = subprocess.run(
        [sys.executable, "-c", script],
        cwd=path.parent,
        capture_output=True,
        text=True,
        timeout=300,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    assert (result.returncode, result.stdout) == (130, "-8.5\n")
    assert "Traceback" not in result.stderr
    assert not path.with_name("a.png").exists()
