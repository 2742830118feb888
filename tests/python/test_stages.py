import subprocess
import sys

import numpy as np
import pytest
import torch

VERTEX = """#version 330
layout(location = 0) in vec4 position;
layout(location = 1) in mat2 turn;
layout(location = 3) in int bone;
struct Light { vec3 color; float lambda; };
uniform Light lights[2];
uniform mat4 bones[3];
uniform float size = 2.5;
out vec3 color;
flat out ivec2 ids;
void main() {
    vec4 moved = bones[bone] * position;
    gl_Position = vec4(turn * moved.xy, moved.zw);
    gl_PointSize = size;
    gl_ClipDistance[1] = position.w;
    color = lights[bone & 1].color * lights[1].lambda;
    ids = ivec2(gl_VertexID, gl_InstanceID);
}"""


def create_fragment_shader(body, declarations=""):
    return f"#version 450\nlayout(location = 0) out vec4 color;\n{declarations}\nvoid main() {{\n{body}\n}}"


def test_a_vertex_shader_runs_on_arrays_and_instances(load_program, flavor):
    rng = np.random.default_rng(0)
    count = 5 if flavor == "plain" else 40_000
    points, bone = rng.random((count, 3)), rng.integers(0, 3, count)
    bones, turns = rng.random((3, 4, 4)), rng.random((2, 1, 2, 2))
    lights = [{"color": (1, 2, 3)}, {"color": (4, 5, 6), "lambda": 2}]
    out = load_program(VERTEX, flavor).run_vertex(position=points, turn=turns, bone=bone, bones=bones, lights=lights)
    # m[i] is GLSL's: a column.
    moved = np.einsum("ncr,nc->nr", bones[bone], np.c_[points, np.ones(count)])
    position = np.asarray(out["gl_Position"])
    np.testing.assert_allclose(position[..., :2], moved[:, :2] @ turns[:, 0], rtol=1e-5)
    np.testing.assert_allclose(position[1, :, 2:], np.c_[(moved[:, 2] + moved[:, 3]) / 2, moved[:, 3]], rtol=1e-5)
    np.testing.assert_array_equal(out["color"][0], np.array([[2, 4, 6], [8, 10, 12]])[bone & 1])
    np.testing.assert_array_equal(out["ids"], np.moveaxis(np.indices((2, count))[::-1], 0, -1))
    np.testing.assert_array_equal(out["gl_PointSize"], np.full((2, count), 2.5))
    assert out["gl_ClipDistance"][0, 0].tolist() == [0, 1]


def test_a_vertex_shader_is_differentiable(load_program):
    points = torch.tensor([[1.0, 2, 3], [4, 5, 6]], requires_grad=True)
    bones = torch.eye(4).repeat(3, 1, 1).requires_grad_()
    out = load_program(VERTEX, "torch").run_vertex(position=points, turn=[[2, 0], [0, 3]], bone=[0, 2], bones=bones)
    out["gl_Position"][:, :2].sum().backward()
    assert points.grad.tolist() == [[2, 3, 0]] * 2
    assert bones.grad[:, :, 0].tolist() == [[2, 4, 6, 2], [0, 0, 0, 0], [8, 10, 12, 2]]


@pytest.mark.parametrize(
    ("supplied", "message"),
    [
        ({"bone": 0, "turn": np.eye(2)}, "needs an array for position"),
        ({"bone": 0, "turn": np.eye(2), "position": np.zeros(9)}, "4 components"),
        ({"bone": 0, "turn": np.eye(2), "position": (0, 0), "lights": [{"tint": 1}]}, r"lights\[0\] has no member"),
        ({"bone": 0, "turn": np.eye(2), "position": (0, 0), "bones": np.eye(3)}, "takes 16 numbers"),
    ],
)
def test_bad_attributes_and_uniforms_are_reported(load_program, supplied, message):
    with pytest.raises(ValueError, match=message):
        load_program(VERTEX).run_vertex(**supplied)


def test_a_program_without_an_image_lists_its_stages(save_program):
    said = subprocess.check_output([sys.executable, save_program(VERTEX)], text=True)
    assert "stages['vertex'].run(position=..., turn=..., bone=..." in said


def test_a_fragment_shader_takes_varyings_and_gives_every_output(load_program, flavor):
    declarations = (
        "layout(location = 0) in vec2 uv; layout(location = 1) in float shade; layout(location = 1) out uint id;"
    )
    body = """color = vec4(uv, gl_FragCoord.y, dFdx(shade));
    id = gl_FrontFacing ? 4000000000u : 1u;
    gl_FragDepth = shade;
    if (gl_FragCoord.x < 1.0) discard;"""
    shader = load_program({"a.frag": create_fragment_shader(body, declarations).replace("450", "410")}, flavor)
    out = {name: np.asarray(array) for name, array in shader.run_fragment(3, 2, shade=[0.1, 0.2, 0.4]).items()}
    expected = [[[0.5, v, 2 * v, 0.1], [5 / 6, v, 2 * v, 0.2]] for v in (0.75, 0.25)]
    np.testing.assert_allclose(out["color"][:, 1:], expected, rtol=1e-6)
    np.testing.assert_allclose(out["gl_FragDepth"], [[0, 0.2, 0.4]] * 2)
    assert out["id"][..., 0].tolist() == [[0, 4000000000, 4000000000]] * 2
    assert out["discarded"].tolist() == [[True, False, False]] * 2
    assert shader.run_fragment(2, 1, gl_FrontFacing=False)["id"][0, 1, 0] == 1


def test_a_fragment_shader_is_differentiable(load_program):
    declarations = "layout(location = 0) in float shade; layout(binding = 0) uniform sampler2D albedo;"
    shader = load_program(
        create_fragment_shader("color = texture(albedo, vec2(.375, .5)) * shade + dFdx(shade);", declarations), "torch"
    )
    albedo, shade = torch.tensor([[4.0, 8.0]], requires_grad=True), torch.tensor([1.0, 3.0], requires_grad=True)
    shader.run_fragment(2, 1, albedo=albedo, shade=shade)["color"][..., 0].sum().backward()
    assert (albedo.grad.tolist(), shade.grad.tolist()) == ([[3, 1]], [3, 7])


def test_textures_come_from_files_and_bad_ones_are_reported(load_program, tmp_path):
    from PIL import Image

    shader = load_program(
        create_fragment_shader(
            "color = texelFetch(albedo, ivec2(0, 1), 0);", "layout(binding = 0) uniform sampler2D albedo;"
        )
    )
    Image.fromarray(np.uint8([[0], [255]])).save(tmp_path / "albedo.png")
    assert shader.run_fragment(1, 1, albedo=tmp_path / "albedo.png")["color"].tolist() == [[[1, 1, 1, 1]]]
    for albedo, message in (np.zeros(5), r"shape \(height, width"), (shader.Mipmaps(GRID, GRID), "half the size"):
        with pytest.raises(ValueError, match=message):
            shader.run_fragment(1, 1, albedo=albedo)
    with pytest.raises(ValueError, match="one of repeat, clamp"):
        shader.SamplerState("linear", "wrap")


def test_fine_derivatives_differ_within_a_quad(load_program, flavor):
    body = "color = vec4(dFdxFine(v * v), dFdyFine(v * v), dFdxCoarse(v * v), dFdxFine(dFdyFine(v * v)));"
    out = load_program(create_fragment_shader(body, "layout(location = 0) in float v;"), flavor).run_fragment(
        2, 2, v=[[1, 2], [3, 5]]
    )
    np.testing.assert_array_equal(out["color"][..., :2], [[[3, 8], [3, 21]], [[16, 8], [16, 21]]])
    np.testing.assert_array_equal(out["color"][..., 2:], np.tile([3, 13], (2, 2, 1)))


@pytest.mark.parametrize("flavor", ["numpy", "numba", "torch"])
def test_discarded_and_helper_invocations_store_nothing(load_program, flavor):
    body = """atomicAdd(counts[0], 1);
    color = vec4(dFdx(gl_FragCoord.x));
    if (gl_FragCoord.x < 1.0) discard;
    counts[2 + atomicAdd(counts[1], 1)] = 1;"""
    counts = np.zeros(10, np.int32)
    shader = load_program(create_fragment_shader(body, "layout(binding = 0) buffer Counts { int counts[]; };"), flavor)
    shader.run_fragment(3, 3, Counts=counts)
    assert counts.tolist() == [9, 6, 1, 1, 1, 1, 1, 1, 0, 0]


def test_render_sets_conventional_uniforms(load_program, flavor, tmp_path):
    source = """precision highp float;
    uniform vec2 u_resolution; uniform float u_time, gain; uniform sampler2D image;
    void main() {
        vec2 uv = gl_FragCoord.xy / u_resolution;
        gl_FragColor = vec4(uv, u_time * gain, texture2D(image, uv).r);
    }"""
    shader = load_program(source, flavor)
    image = shader.render(1, 2, 3.0, values={"gain": 2}, channels={0: np.float32([[0.125], [0.625]])})
    np.testing.assert_array_equal(image[:, 0], [[0.5, 0.75, 6, 0.125], [0.5, 0.25, 6, 0.625]])
    shader.run_command(shader.program, f"--size 1x1 --frames 2 --fps 4 --set gain=3 -o {tmp_path / 'a.npy'}".split())
    assert np.load(tmp_path / "a.npy")[0, 0, :3].tolist() == [0.5, 0.5, 0.75]


def test_render_sets_the_same_builtin_uniforms_as_the_preview(load_program, flavor):
    source = """precision highp float;
    uniform vec2 texelSize; uniform float aspect, globalTime; uniform vec3 iChannelResolution[4];
    uniform sampler2D iChannel0;
    void main() {
        gl_FragColor = vec4(texelSize.x, aspect, globalTime, iChannelResolution[0].x) + texture2D(iChannel0, vec2(0));
    }"""
    image = load_program(source, flavor).render(4, 2, 3.0, channels={0: np.zeros((1, 5, 4), np.float32)})
    assert image[0, 0].tolist() == [0.25, 2, 3, 5]


def render_row(shader, count, **supplied):
    return np.asarray(shader.run_fragment(count, 1, **supplied)["color"][0]).tolist()


def create_row_shader(colors, declarations):
    """A pixel for each line of `colors`."""
    colors = ", ".join(f"vec4({line})" for line in colors.split(";"))
    return create_fragment_shader(f"vec4 all_[] = vec4[]({colors}); color = all_[int(gl_FragCoord.x)];", declarations)


GRID = np.float32([[1, 2], [3, 4]])


def test_samplers_filter_wrap_and_choose_levels(load_program, flavor):
    declarations = """layout(binding = 0) uniform texture2D grid; layout(binding = 1) uniform sampler smooth_;
    layout(binding = 2) uniform sampler mirrored; layout(binding = 3) uniform sampler framed;
    #define GRID sampler2D(grid, smooth_)
    float at(texture2D t, sampler s, vec2 uv, float lod) { return textureLod(sampler2D(t, s), uv, lod).r; }"""
    colors = """textureLod(GRID, vec2(.5, .25), 0.);
    at(grid, smooth_, vec2(0, .25), 0.), at(grid, smooth_, vec2(.25), .5), at(grid, mirrored, vec2(.25), .7), 0;
    at(grid, mirrored, vec2(1.25, 1.25), 0.), at(grid, mirrored, vec2(-.75, -.25), 0.), 0, 0;
    at(grid, framed, vec2(0, .25), 0.), at(grid, framed, vec2(2, .25), 0.), 0, 0;
    textureGather(GRID, vec2(.5));
    textureLodOffset(GRID, vec2(.25), 0., ivec2(1, 0)).r, texture(GRID, gl_FragCoord.xy).r,
        textureGrad(GRID, vec2(.25), vec2(.1), vec2(0)).r, texture(GRID, gl_FragCoord.xy * .25, 9.).r;
    textureSize(GRID, 1), textureQueryLevels(GRID), texelFetch(GRID, ivec2(0), 1).r"""
    shader = load_program(create_row_shader(colors, declarations), flavor)
    mirrored, framed = shader.SamplerState("nearest", ("mirror", "clamp")), shader.SamplerState("linear", "border")
    actual = render_row(shader, 7, grid=shader.Mipmaps(GRID), mirrored=mirrored, framed=framed)
    assert actual == [
        [1.5, 0, 0, 1],
        [1.5, 1.75, 2.5, 0],
        [4, 2, 0, 0],
        [0.5, 0, 0, 0],
        [3, 4, 2, 1],
        [2, 2.5, 1, 2.5],
        [1, 1, 2, 2.5],
    ]


def test_every_kind_of_texture(load_program, flavor):
    kinds = {"sampler2DArray": "stack", "samplerCubeArray": "skies", "sampler3D": "volume", "sampler2DShadow": "depth"}
    kinds |= {"isampler2D": "signed_", "usampler2D": "whole", "sampler2DMS": "samples", "sampler2D": "pair[2]"}
    declarations = "".join(
        f"layout(binding = {n}) uniform {kind} {name};" for n, (kind, name) in enumerate(kinds.items())
    )
    colors = """texture(stack, vec3(.75, .25, 1)).r, texelFetch(stack, ivec3(0, 1, 2), 0).r, textureSize(stack, 0).z,
        texture(stack, vec3(.25, .25, 9)).r;
    texture(skies, vec4(0, 1, 0, 1)).r, texture(skies, vec4(0, 0, -1, 0)).r, textureSize(skies, 0).z,
        texture(volume, vec3(.25, .25, .5)).r;
    texture(depth, vec3(.5, .5, 1.5)), texture(depth, vec3(.25, .25, 1.5)), 0, 0;
    textureGather(depth, vec2(.5), 2.5);
    texelFetch(signed_, ivec2(1, 0), 0);
    texelFetch(whole, ivec2(0), 0).r - 4286578690u, texelFetch(whole, ivec2(5), 0).r, textureSamples(samples),
        texelFetch(samples, ivec2(1), 2).r;
    texture(pair[0], vec2(.25)).r, texture(pair[1], vec2(.25)).r, 0, 0"""
    stack = np.stack([GRID, 10 * GRID, 100 * GRID])
    supplied = {
        "stack": stack,
        "skies": np.arange(12.0).reshape(2, 6, 1, 1) * np.ones((4, 4)),
        "volume": stack,
        "depth": GRID,
    }
    supplied |= {"signed_": [[[0, 0], [-7, 2**24]]], "whole": np.uint32([[4286578699]]), "samples": stack}
    supplied |= {"pair[0]": GRID, "pair[1]": np.uint8([[51]])}
    expected = [
        [20, 300, 3, 100],
        [8, 5, 2, 10],
        [0.75, 0, 0, 0],
        [1, 1, 0, 0],
        [-7, 2**24, 0, 1],
        [9, 0, 3, 400],
        [1, 0.2, 0, 0],
    ]
    np.testing.assert_allclose(
        render_row(load_program(create_row_shader(colors, declarations), flavor), 7, **supplied), expected, rtol=1e-6
    )
