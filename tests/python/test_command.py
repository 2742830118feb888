import ast
import builtins
import os
import subprocess
import sys
import wave

import numpy as np
import pytest
from PIL import Image

CLOCK = "void mainImage(out vec4 o, vec2 f) { o = vec4(iTime, f.y / iResolution.y, iMouse.x / 10., 0); }"


def run_program(path, *arguments, **environment):
    command = [sys.executable, path.name, *arguments]
    return subprocess.run(command, cwd=path.parent, capture_output=True, text=True, env=os.environ | environment)


def test_output_is_the_last_frame_all_frames_or_a_gif(load_program, tmp_path):
    shader = load_program(CLOCK)
    for name in ("last.png", "frame%02d.png", "all.gif", "last.npy"):
        settings = ["--size", "4x2", "--time", "0.2", "--frames", "3", "--fps", "5", "--mouse", "10,0", "-o"]
        shader.run_command(shader.program, [*settings, str(tmp_path / name)])
    pixels = {path.name: np.asarray(Image.open(path))[:, 0].tolist() for path in tmp_path.glob("*.png")}
    assert pixels["last.png"] == pixels["frame02.png"] == [[153, 191, 255], [153, 64, 255]]
    assert pixels["frame00.png"][0][0] == 51
    assert np.load(tmp_path / "last.npy")[0, 0, 0] == np.float32(0.6)
    with Image.open(tmp_path / "all.gif") as animation:
        assert (animation.n_frames, animation.info["duration"]) == (3, 200)


def test_sound_is_written_as_wav(load_program, create_project_json, tmp_path):
    shader = load_program(
        create_project_json(sound="vec2 mainSound(int n, float t) { return vec2(.5, -2.); }", image=CLOCK)
    )
    shader.run_command(shader.program, ["--seconds", "0.1", "-o", str(tmp_path / "sound.wav")])
    with wave.open(str(tmp_path / "sound.wav")) as file:
        assert file.getparams()[:4] == (2, 2, 44100, 4410)
        assert np.frombuffer(file.readframes(1), "<i2").tolist() == [16384, -32767]


def test_a_long_run_shows_progress(load_program, tmp_path, capsys):
    shader = load_program(CLOCK)
    shader.perf_counter = iter(range(0, 100, 2)).__next__
    shader.run_command(shader.program, ["--size", "2x2", "--frames", "2", "-o", str(tmp_path / "last.png")])
    assert [line.strip() for line in capsys.readouterr().err.splitlines()] == [
        "frame 2 of 2: Image 100%, 2 s left",
        "done in 4.0 s",
    ]


def test_the_profile_names_each_function(load_program, flavor, capsys):
    source = "float wobble(float x) { return sin(x); } void mainImage(out vec4 o, vec2 f) { o.r = wobble(f.x); }"
    shader = load_program(source, flavor)
    shader.run_command(shader.program, ["--size", "8x8", "--profile"])
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert {row[-1] for row in rows} == {"wobble", "mainImage", "main"}
    assert sum(float(row[2].rstrip("%")) for row in rows) == pytest.approx(100, abs=0.2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o nowhere/a.png", "directory nowhere does not exist"),
        ("-o a.txt", "should end in .png"),
        ("-o a.wav", "no Sound pass"),
        ("-o a.png --size 0x4", "width and height must be at least 1"),
    ],
)
def test_invalid_arguments_exit_with_an_error(load_program, arguments, message, tmp_path, monkeypatch):
    shader = load_program(CLOCK)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=message):
        shader.run_command(shader.program, arguments.split())
    assert list(tmp_path.iterdir()) == []


def test_a_missing_display_prints_how_to_save_an_image(save_program):
    result = run_program(save_program(CLOCK), MPLBACKEND="agg")
    assert (result.returncode, result.stderr) == (0, "")
    assert "-o image.png" in result.stdout


def test_the_window_follows_shadertoys_mouse(load_program):
    from matplotlib import pyplot
    from matplotlib.backend_bases import MouseEvent

    pyplot.switch_backend("agg")
    shader = load_program("void mainImage(out vec4 o, vec2 f) { o = vec4(iMouse.xy / 255., iMouse.z > 0., 1); }")
    window = shader._Window(pyplot, shader.Player(shader.program, 200, 100))

    def send_event(name, x, y):
        window.figure.canvas.callbacks.process(name, MouseEvent(name, window.figure.canvas, x + 0.5, y + 0.5, 1))
        window.show(0.0, 60.0)
        return window.image.get_array()[0, 0].tolist()

    assert send_event("motion_notify_event", 5, 5) == [0, 0, 0]
    assert send_event("button_press_event", 20, 30) == [20, 30, 255]
    assert send_event("motion_notify_event", 50, 70) == [50, 70, 255]
    assert send_event("button_release_event", 50, 70) == [50, 70, 0]
    pyplot.close(window.figure)


def test_the_runtime_can_be_a_module_beside_the_program(save_program, flavor):
    path = save_program(CLOCK.replace("iTime", "texture(iChannel0, f).r * 0. + .2"), flavor, separateRuntime=True)
    assert len(path.read_text().splitlines()) < 50
    assert run_program(path, "--size", "2x2", "-o", "a.npy").returncode == 0
    assert np.load(path.with_name("a.npy"))[0, 0, 0] == np.float32(0.2)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_plain_forks_for_a_slow_image_and_still_stops_at_a_breakpoint(save_program):
    path = save_program(CLOCK, "plain")
    first = "def mainImage(f: vec2) -> vec4:\n"
    instrumentation = """    if f.x < 1: __import__("time").sleep(0.03), print(os.getpid())
    if f.x < 1 and f.y == 20.5: breakpoint()
"""
    path.write_text(path.read_text().replace(first, first + instrumentation))
    results = [
        run_program(path, "--size", "64x24", "--processes", count, "-o", f"{count}.npy", PYTHONBREAKPOINT="os.getcwd")
        for count in "12"
    ]
    serial_pids, parallel_pids = (result.stdout.split() for result in results)
    assert len(set(serial_pids)) == 1 < len(set(parallel_pids))
    # The parent process rendered the first four rows, and the four with the breakpoint.
    assert parallel_pids.count(parallel_pids[0]) == 8
    np.testing.assert_array_equal(np.load(path.with_name("1.npy")), np.load(path.with_name("2.npy")))


def test_numba_compiles_once(save_program):
    path = save_program(CLOCK, "numba")
    first, second = (run_program(path, "--size", "2x2", "-o", "a.npy", NUMBA_DEBUG_CACHE="1").stdout for _ in range(2))
    assert "data saved" in first
    assert "data loaded" in second
    assert "data saved" not in second


def test_importing_needs_only_numpy_and_does_nothing(save_program):
    path = save_program("const float FAR = 1e30, FARTHER = FAR * FAR;\n" + CLOCK)
    script = f"""import sys, numpy
before = numpy.geterr()
import {path.stem}
assert numpy.geterr() == before and not {{"PIL", "matplotlib"}} & set(sys.modules)"""
    result = subprocess.run([sys.executable, "-B", "-c", script], cwd=path.parent, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert list(path.parent.iterdir()) == [path]


def test_shader_identifiers_cannot_shadow_the_runtime(save_program, load_program, flavor):
    program = ast.parse(save_program(CLOCK.replace("iTime", "texture(iChannel0, f).r"), flavor).read_text())
    used = {node.id for node in ast.walk(program) if isinstance(node, ast.Name)}
    defined_names = set(vars(load_program(CLOCK, flavor))) | set(vars(builtins)) | {"create_placeholder"}
    shader_names = {"map", "repeat", "main", "mainImage"}
    # GLSL has these too, so a shader cannot declare them.
    glsl = {"bool", "int", "float", "filter", "gl_FragCoord"}
    names = sorted(name for name in used & defined_names - shader_names - glsl if "__" not in name)
    names = [name for name in names if not any(kind in name for kind in ("vec", "mat2", "mat3", "mat4", "iChannel"))]
    inputs = {"iTime", "iResolution", "iMouse", "iDate", "iFrame", "iTimeDelta", "iFrameRate", "iSampleRate"}
    names = [name for name in names if name not in inputs]
    text = save_program(
        "".join(f"uniform float {name};\n" for name in names) + "void mainImage(out vec4 o, vec2 f) {}"
    ).read_text()
    assert [name for name in names if f"\n{name} = " in text.partition("# endregion")[2].partition("# region")[0]] == []


def test_the_bundled_runtime_defines_each_name_once(save_program, flavor):
    program = ast.parse(save_program(CLOCK.replace("iTime", "texture(iChannel0, f).r"), flavor).read_text())
    names = [node.name for node in program.body if isinstance(node, (ast.FunctionDef, ast.ClassDef))]
    assert sorted(names) == sorted(set(names))


def test_map_and_repeat_are_not_reserved(load_program, flavor):
    source = "float repeat(float x) { return x; } float map(vec2 p) { return repeat(p.y); }"
    shader = load_program(source + "void mainImage(out vec4 o, vec2 f) { o = sin(f.xyxy * 0.) + map(f); }", flavor)
    assert (shader.render(1, 1)[0, 0, 0], shader.map((1, 2))) == (0.5, 2)
