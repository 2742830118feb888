import subprocess
import sys
from datetime import datetime

import numpy as np
import pytest


def create_shader(color, declarations=""):
    return f"{declarations}\nvoid mainImage(out vec4 o, vec2 f) {{ o = {color}; }}"


def test_the_image_is_float32_with_the_top_row_first(load_program, flavor):
    image = np.asarray(
        load_program(create_shader("vec4(f, iTime + float(iFrame), 0)"), flavor).render(3, 2, 2.5, frames=3, fps=4)
    )
    assert image.dtype == np.float32
    assert image.flags.c_contiguous
    np.testing.assert_array_equal(image, [[[x, y, 5, 1] for x in (0.5, 1.5, 2.5)] for y in (1.5, 0.5)])


def test_tiles_and_quads_meet_at_odd_sizes(load_program, flavor):
    shader = load_program(create_shader("vec4(f.x + 1e3 * f.y, dFdx(f.x * f.x), dFdy(f.y * f.y), 1)"), flavor)
    width, height = (37, 61) if flavor == "plain" else (401, 333)
    y, x = np.indices((height, width))[:, ::-1]
    expected = np.stack([x + 1e3 * y + 500.5, 4 * (x // 2) + 2, 4 * (y // 2) + 2], -1)
    np.testing.assert_array_equal(shader.render(width, height)[..., :3], expected)


def test_uniforms_and_constants_can_be_set_for_one_render(load_program, flavor):
    declarations = "uniform vec2 gain; uniform int count[2];\n#define SIZE 2.0\nconst float AREA = SIZE * SIZE;"
    shader = load_program(
        create_shader("vec4(gain.y + float(count[1]), AREA, iMouse.y + iDate.y, 1)", declarations), flavor
    )
    values = {"gain": (1, 2), "count": np.array([3, 4]), "SIZE": 3}
    changed = shader.render(1, 1, values=values, mouse=(5, 6), date=datetime(2020, 3, 1))
    np.testing.assert_array_equal(changed[0, 0], [6, 9, 8, 1])
    np.testing.assert_array_equal(shader.render(1, 1)[0, 0, :2], [0, 4])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"values": {"gian": 1}}, "no uniform or constant gian; it has gain"),
        ({"values": {"gain": (1, 2, 3)}}, "gain takes 2 numbers"),
        ({"channels": {4: np.zeros((2, 2))}}, "no channel 4"),
        ({"channels": {0: np.zeros(5)}}, r"needs an array of shape \(height"),
        ({"frames": 0}, "at least 1"),
    ],
)
def test_bad_settings_are_reported(load_program, settings, message):
    with pytest.raises(ValueError, match=message):
        load_program(create_shader("gain.xyxy", "uniform vec2 gain;")).render(2, 2, **settings)


def test_a_channel_takes_an_array_or_a_file_upright(load_program, flavor, tmp_path):
    from PIL import Image

    shader = load_program(create_shader("texture(iChannel1, f / iResolution.xy)"), flavor)
    texels = np.random.default_rng(0).integers(0, 256, (4, 8, 3), np.uint8)
    Image.fromarray(texels).save(tmp_path / "texels.png")
    for source in (texels, texels / 255, tmp_path / "texels.png"):
        np.testing.assert_allclose(shader.render(8, 4, channels={1: source})[..., :3], texels / 255, atol=1e-5)


def test_animate_gives_every_frame_of_a_feedback_loop(load_program, create_project_json):
    count, show = (
        create_shader("texelFetch(iChannel0, ivec2(f), 0) + 1."),
        create_shader("texelFetch(iChannel0, ivec2(f), 0)"),
    )
    shader = load_program(create_project_json(a=(count, "a"), image=(show, "a")))
    assert [frame[0, 0, 0] for frame in shader.animate(2, 2, 3)] == [1, 2, 3]
    assert shader.render(2, 2)[0, 0, 0] == 1


def test_passes_share_common_and_keep_their_own_names(load_program, create_project_json):
    common = "float total; float add(float x) { return total += x; }"
    buffer = create_shader("vec4(add(own()))", "float own() { return 1.; }")
    image = create_shader("vec4(add(own()), texelFetch(iChannel0, ivec2(0), 0))", "float own() { return 2.; }")
    shader = load_program(create_project_json(common=common, a=buffer, image=(image, "a")))
    np.testing.assert_array_equal(shader.render(1, 1)[0, 0], [2, 1, 1, 1])
    assert (shader.own(), shader.own_buffer_a()) == (2, 1)


def test_sound_is_stereo_samples(load_program, create_project_json, flavor):
    tone = "vec2 mainSound(int sample_, float time) { return vec2(sin(2000. * time), float(sample_ % 3) * .75); }"
    samples = np.asarray(
        load_program(create_project_json(sound=tone, image=create_shader("vec4(0)")), flavor).sound(0.03)
    )
    index = np.arange(1323)
    np.testing.assert_allclose(
        samples, np.stack([np.sin(2000 * index / 44100), (index % 3 * 0.75).clip(0, 1)], 1), atol=2e-5
    )


def test_placeholders_match_the_preview(send_request, load_program):
    for placeholder in send_request(time=1.25):
        texels = load_program(placeholder["text"]).program.passes[0].channels[0].source(1.25)
        assert texels.dtype == np.uint8
        difference = abs(texels.reshape(-1).astype(int) - placeholder["texels"])
        # Rust computes in 32 bits, so a texel can round the other way, or be as near to another stroke of a letter.
        assert (difference > 1).mean() < 0.01, placeholder["name"]
        assert (difference > 0).mean() < (1e-9 if "noise" in placeholder["name"] else 0.05), placeholder["name"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's peak memory")
def test_a_4k_frame_needs_under_a_gigabyte(save_program, tmp_path):
    loop = "for (int i = 0; i < 3; i++) { if (o.r > f.x) break; o += fwidth(f.xyxy * f.y); }"
    path = save_program(f"void mainImage(out vec4 o, vec2 f) {{ {loop} }}")
    script = f"""import {path.stem} as shader
shader.run_command(shader.program, ["--size", "3840x2160", "-o", "frame.bmp"])
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])"""
    kilobytes = subprocess.check_output([sys.executable, "-c", script], cwd=path.parent)
    assert int(kilobytes) < 500_000


def test_cube_a_holds_its_own_directions_without_seams(load_program, create_project_json, flavor):
    cube = "void mainCubemap(out vec4 o, vec2 f, vec3 origin, vec3 ray) { o = ray.xyzz; }"
    look = "vec4 look(vec2 a) { vec3 ray = vec3(cos(a.x) * cos(a.y), sin(a.y), sin(a.x) * cos(a.y));"
    look += "return texture(iChannel0, ray) - ray.xyzz; }"
    shader = load_program(
        create_project_json(cubemap=cube, image=(create_shader("look(f * .2)", look), "cubemap")), flavor
    )
    assert abs(np.asarray(shader.render(32, 32, cube_size=16))[..., :3]).max() < 0.015


def test_all_pixels_can_discard_together(load_program, flavor):
    shader = load_program(
        "void mainImage(out vec4 o, vec2 f) { o = vec4(iFrame + 1); if (iFrame > 0) discard; }", flavor
    )
    assert shader.render(2, 1, frames=2).tolist() == [[[1, 1, 1, 1]] * 2]


def test_numba_records_each_pass_once(load_program, create_project_json):
    count, show = (
        create_shader("texelFetch(iChannel0, ivec2(f), 0) + 1."),
        create_shader("texelFetch(iChannel0, ivec2(f), 0)"),
    )
    shader = load_program(create_project_json(a=(count, "a"), image=(show, "a")), "numba")
    assert [frame[0, 0, 0] for size in (2, 3) for frame in shader.animate(size, 2, 3)] == [1, 2, 3] * 2
    assert len(shader._state.engine.compiled) == 2


def test_numba_takes_a_uniform_as_an_argument(load_program):
    shader = load_program(create_shader("vec4(gain)", "uniform float gain;"), "numba")
    assert [shader.render(1, 1, values={"gain": gain})[0, 0, 0] for gain in (1, 2, 3)] == [1, 2, 3]
    assert len(shader._state.engine.compiled) == 1


def test_a_second_derivative_converges(load_program, flavor):
    shader = load_program(
        create_shader("vec4(dFdy(dFdx(f.x * f.x) * f.y), dFdx(dFdy(dFdx(f.x * 2.) * f.y) * f.x), 0, 1)"), flavor
    )
    np.testing.assert_array_equal(shader.render(4, 2)[..., :2], [[[2, 2], [2, 2], [6, 2], [6, 2]]] * 2)
