"""Channel sources, texture formats and stored slider values."""

import base64
import io
import json
import wave

import numpy as np
import pytest
from PIL import Image

FETCH = "void mainImage(out vec4 o, vec2 f) { o = texelFetch(iChannel0, ivec2(f), 0); }"
# Alpha is read as blue, because the screen is opaque.
RED_GREEN_ALPHA = FETCH.replace("0); }", "0).rgaa; }")
AUDIO = FETCH.replace("; }", "; o.g = iChannelTime[0]; }")


def create_project(code, ctype, src="", **sampler):
    sampler = {"filter": "nearest", "wrap": "clamp", "vflip": "true"} | sampler
    inputs = [{"channel": 0, "ctype": ctype, "id": 0, "src": src, "sampler": sampler}]
    return json.dumps({"Shader": {"info": {}, "renderpass": [{"type": "image", "code": code, "inputs": inputs}]}})


def encode_data_url(media_type, content):
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def encode_wav(samples, sample_rate=44100, sample_width=2):
    words = np.rint(np.repeat(samples, 2) * 2.0**31).astype("<i4").view(np.uint8).reshape(-1, 4)[:, -sample_width:]
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((2, sample_width, sample_rate, 0, "NONE", ""))
        file.writeframes((words ^ 0x80 if sample_width == 1 else words).tobytes())
    return buffer.getvalue()


def create_palette_image():
    image = Image.new("P", (1, 1), 1)
    image.putpalette([0, 0, 0, 10, 20, 30])
    return image


@pytest.mark.parametrize(
    ("name", "image", "options", "expected"),
    [
        ("grey16.png", Image.new("I;16", (1, 1), 0x4000), {}, [64, 64, 255]),
        ("grey16-keyed.png", Image.new("I;16", (1, 1), 0x4000), {"transparency": 0x4000}, [64, 64, 0]),
        ("grey16-big-endian.tiff", Image.new("I;16B", (1, 1), 0x4000), {}, [64, 64, 255]),
        ("float.tiff", Image.new("F", (1, 1), 0.2), {}, [51, 51, 255]),
        ("bilevel.png", Image.new("1", (1, 1), 1), {}, [255, 255, 255]),
        ("grey-alpha.png", Image.new("LA", (1, 1), (9, 7)), {}, [9, 9, 7]),
        ("palette.png", create_palette_image(), {"transparency": bytes([255, 99])}, [10, 20, 99]),
        ("transparent.png", Image.new("RGBA", (1, 1), (200, 100, 50, 0)), {}, [200, 100, 0]),
        ("cmyk.jpg", Image.new("CMYK", (1, 1), (255, 0, 0, 0)), {"quality": 100}, [0, 255, 255]),
    ],
)
def test_image_modes_decode_as_in_a_browser(load_program, tmp_path, name, image, options, expected):
    image.save(tmp_path / name, **options)
    pixel = load_program(RED_GREEN_ALPHA).render(1, 1, channels={0: tmp_path / name})[0, 0, :3]
    np.testing.assert_allclose(pixel * 255, expected, atol=1e-3)


@pytest.mark.parametrize(("orientation", "quarter_turns"), [(1, 0), (3, 2), (6, -1), (8, 1)])
def test_exif_orientation_is_applied(load_program, tmp_path, orientation, quarter_turns):
    levels, exif = np.array([[0, 60], [120, 240]], np.uint8).repeat(8, 0).repeat(8, 1), Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(levels).save(tmp_path / "photo.jpg", exif=exif, quality=100)
    image = load_program(FETCH).render(16, 16, channels={0: tmp_path / "photo.jpg"})
    np.testing.assert_allclose(image[..., 0] * 255, np.rot90(levels, quarter_turns), atol=1)


@pytest.mark.parametrize(("sample_rate", "sample_width"), [(44100, 2), (48000, 3), (22050, 1)])
def test_an_embedded_or_given_wav_file_is_analyzed(load_program, tmp_path, sample_rate, sample_width):
    content = encode_wav(
        0.5 * np.sin(2 * np.pi * 2150 * np.arange(sample_rate) / sample_rate), sample_rate, sample_width
    )
    (tmp_path / "tone.wav").write_bytes(content)
    embedded = load_program(create_project(AUDIO, "music", encode_data_url("audio/wav", content))).render(512, 2, 2.5)
    np.testing.assert_array_equal(
        load_program(AUDIO).render(512, 2, 2.5, channels={0: tmp_path / "tone.wav"}), embedded
    )
    waveform, spectrum = embedded[..., 0] * 255
    assert spectrum.argmax() in range(98, 102)
    expected = 128 + 64 * np.sin(2 * np.pi * 2150 * (np.arange(512) - 2048) / 44100)
    np.testing.assert_allclose(waveform, expected, atol=3)
    assert embedded[0, 0, 1] == 0.5


def test_the_spectrum_is_smoothed_over_frames(load_program):
    samples = np.concatenate([np.full(22050, 2.0**-7), np.zeros(22050)])
    shader = load_program(create_project(AUDIO, "music", encode_data_url("audio/wav", encode_wav(samples))))
    # The second frame is silent, so it keeps 0.8 of the first one's magnitude.
    expected = [int((20 * np.log10(0.42 * 2.0**-7 * factor) + 100) * 255 / 70) for factor in (1, 0.8)]
    for _ in range(2):
        actual = [shader.render(1, 1, 0.25, frames=frame_count, fps=2)[0, 0, 0] * 255 for frame_count in (1, 2)]
        np.testing.assert_allclose(actual, expected, atol=1e-3)


def test_the_time_of_a_microphone_is_zero_and_that_of_music_loops(load_program):
    times = [
        load_program(create_project(AUDIO, ctype)).render(1, 1, 2.5)[0, 0, 1] for ctype in ("mic", "webcam", "music")
    ]
    assert times == [0, 0, 0.5]


@pytest.mark.parametrize(
    ("ctype", "src", "message"),
    [
        ("music", encode_data_url("audio/mpeg", b"ID3" + bytes(99)), "embedded audio/mpeg file.*convert other audio"),
        ("music", encode_data_url("audio/wav", encode_wav(np.zeros(0))), "no samples"),
        ("video", encode_data_url("video/webm", b"\x1aE\xdf\xa3" + bytes(99)), "embedded video/webm file.*function"),
        ("texture", "https://example.invalid/wood.png", "iChannel0 of Image.*URLs are not fetched"),
        ("texture", "missing.png", "No such file.*missing.png"),
    ],
)
def test_a_source_that_cannot_be_decoded_is_an_error_until_replaced(load_program, ctype, src, message):
    shader = load_program(create_project(FETCH, ctype, src))
    with pytest.raises(ValueError, match=message):
        shader.render(1, 1)
    assert shader.render(1, 1, 3, channels={0: shader.Channel(lambda time: [[time]])})[0, 0, 0] == 3
    unread = load_program(create_project("void mainImage(out vec4 o, vec2 f) { o = f.xxxx; }", ctype, src))
    assert unread.render(1, 1)[0, 0, 0] == 0.5


def test_a_channel_setting_that_cannot_take_effect_is_an_error(load_program, create_project_json):
    shader = load_program(create_project_json(a=(FETCH, "a"), image=(FETCH, "a")))
    with pytest.raises(ValueError, match="filter must be one of nearest, linear, mipmap, not 'cubic'"):
        shader.Channel([[0]], "cubic")
    with pytest.raises(ValueError, match="reads a buffer in every pass"):
        shader.render(1, 1, channels={0: [[0]]})
    with pytest.raises(ValueError, match="samples a flat texture from this channel, but got a cube"):
        shader.render(1, 1, channels={("Image", 0): "Cube A"})


def test_the_mipmaps_of_an_8_bit_image_have_8_bits(load_program, flavor):
    shader = load_program("void mainImage(out vec4 o, vec2 f) { o = textureLod(iChannel0, f, 1.) * 255.; }", flavor)
    texels = np.array([[10, 10], [10, 13]], np.uint8)
    levels = [float(shader.render(1, 1, channels={0: source})[0, 0, 0]) for source in (texels, texels / 255)]
    assert levels == pytest.approx([11, 10.75])


def test_cube_a_holds_16_bit_floats(load_program, create_project_json, flavor):
    values = [0.1, -2049.0, 1e-7, 65519.0, 65520.0, 1.00048828125]
    cube = f"""void mainCubemap(out vec4 o, vec2 f, vec3 origin, vec3 ray) {{
        o = abs(ray.x) > .9 ? vec4({str(values[:3])[1:-1]}, 0) : vec4({str(values[3:])[1:-1]}, 0); }}"""
    image = "void mainImage(out vec4 o, vec2 f) { o = texture(iChannel0, f.x < 1. ? vec3(1, 0, 0) : vec3(0, 1, 0)); }"
    shader = load_program(
        create_project_json(cubemap=cube, image=(image, "cubemap")).replace("linear", "nearest"), flavor
    )
    with np.errstate(over="ignore"):
        expected = np.array(values, np.float16)
    np.testing.assert_array_equal(np.asarray(shader.render(2, 1, cube_size=1))[0, :, :3].reshape(-1), expected)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.frag", "#version 450\nuniform sampler2D t; in vec2 uv; out vec4 c; void main() { c = texture(t, uv); }"),
        ("a.hlsl", "Texture2D t; SamplerState s; float4 main(float2 uv : UV) : SV_Target { return t.Sample(s, uv); }"),
    ],
)
def test_the_channel_of_a_fragment_shader_is_upright(load_program, name, code):
    levels, buffer = np.array([[255], [0]], np.uint8), io.BytesIO()
    Image.fromarray(levels).save(buffer, "PNG")
    channel = {"source": {"kind": "texture", "id": "", "src": encode_data_url("image/png", buffer.getvalue())}}
    passes = [{"kind": "file", "name": name, "code": code, "channels": [channel | {"filter": "linear"}]}]
    shader = load_program(json.dumps({"shaderglot": 1, "project": {"passes": passes}}))
    for channels in ({}, {0: levels}):
        np.testing.assert_array_equal(shader.render(1, 2, channels=channels)[:, 0, 0], [1, 0])


@pytest.mark.parametrize(
    ("code", "uniforms"),
    [
        (
            """struct Light { bool on; vec2 gain; }; uniform Light lights[2]; uniform mat2 m; uniform int count;
            void mainImage(out vec4 o, vec2 f) { o = vec4(lights[1].on ? lights[1].gain.y : 0., m[1].x, count, 1); }""",
            {"lights[1].on": [1], "lights[1].gain": [9, 2], "m[1]": [3, 9], "count": [4], "removed": [9]},
        ),
        (
            """#version 450
            struct Light { float radius; vec2 gain; }; uniform Light lights[2]; uniform float kept = 3.;
            layout(constant_id = 0) const int count = 9; layout(location = 0) out vec4 c;
            void main() { c = vec4(lights[1].gain.y, kept, count, 1); }""",
            {"lights.gain": [9, 2], "count": [4]},
        ),
    ],
)
def test_stored_slider_values_are_the_initial_values(load_program, flavor, code, uniforms):
    stored = {"shaderglot": 1, "project": {"passes": [{"code": code}]}, "view": {"playback": {"uniforms": uniforms}}}
    shader = load_program(json.dumps(stored), flavor)
    np.testing.assert_array_equal(shader.render(1, 1)[0, 0, :3], [2, 3, 4])
    np.testing.assert_array_equal(shader.render(1, 1, values={"count": 5})[0, 0, :3], [2, 3, 5])


def test_the_last_input_sets_the_wrap_mode_of_a_buffer(load_program, create_project_json):
    ramp = "void mainImage(out vec4 o, vec2 f) { o = f.xxxx / iResolution.x + 0. * texture(iChannel0, f); }"
    image = "void mainImage(out vec4 o, vec2 f) { o = texture(iChannel0, vec2(1.25, .5)); }"
    shader_json = json.loads(create_project_json(image=(image, "a"), a=(ramp, "a")))
    shader_json["Shader"]["renderpass"][1]["inputs"][0]["sampler"]["wrap"] = "repeat"
    assert load_program(json.dumps(shader_json)).render(8, 1)[0, 0, 0] == 0.25


def test_a_comparison_selects_a_mipmap_level_and_applies_a_border(load_program, flavor):
    code = """Texture2D<float> depths; SamplerComparisonState state;
    float4 main(float2 uv : UV) : SV_Target {
        return float4(depths.SampleCmp(state, uv, .5), depths.SampleCmpLevelZero(state, uv, .5),
                      depths.SampleCmpLevelZero(state, float2(1, .5), .5), 1);
    }"""
    shader = load_program({"shadow.hlsl": code}, flavor)
    depths = shader.Mipmaps(np.ones((4, 4)), np.zeros((2, 2)))
    [colors] = shader.run_fragment(2, 2, depths=depths, state=shader.SamplerState(wrap="border")).values()
    np.testing.assert_array_equal(colors[0, 0], [0, 1, 0.5, 1])
