import runpy
from pathlib import Path

import numpy as np
import pytest
import torch

EXAMPLE = Path(__file__).parents[2] / "examples/python"

# The image is continuous across each branch and exit, so that finite differences are valid.
BRANCHES = """
uniform vec2 shift;
const float GAIN = 0.7;
const float TWICE = 2.0 * GAIN;
float ripple(float x) {
    float sum = 0.0;
    for (int i = 1; i < 4; i++) sum += sin(x * float(i)) / float(i);
    return sum;
}
float shape(vec2 p) {
    if (p.x < 0.0) return p.x * p.x * GAIN;
    float d = ripple(p.x * TWICE) * p.y;
    if (p.y > 0.0) d += ripple(p.y * p.y) * iTime; else d -= log(1.0 - p.y) * p.x;
    return d * p.x;
}
void mainImage(out vec4 o, vec2 f) {
    vec2 p = (f - iMouse.xy) / 8.0 + shift;
    float shaped = p.x < 0.0 ? shape(p) : shape(vec2(p.x, min(p.y, 0.0)));
    o = vec4(shaped, p.x > 0.0 ? sqrt(p.x) * p.x : 0.0, ripple(iTime), 1);
}"""

LOOPS = """
uniform vec2 shift;
const float GAIN = 0.7;
void mainImage(out vec4 o, vec2 f) {
    vec3 ray = normalize(vec3((f - iMouse.xy) / 60.0 + shift * 0.1, 1.0));
    float t = 0.0, glow = 0.0;
    for (int i = 0; i < 64; i++) {
        float d = length(ray * t - vec3(0, 0, 3.0 + sin(iTime))) - 2.0 - GAIN;
        if (d < 1e-6) break;
        t += d;
    }
    for (float k = 0.0; k < f.x; k++) glow = glow * GAIN + sin(k + iTime);
    o = vec4(t, glow, 0, 1);
}"""

TEXTURES = """
uniform vec2 shift;
const float GAIN = 0.7;
void mainImage(out vec4 o, vec2 f) {
    vec2 uv = (f + iMouse.xy * 0.3) / 23.0 + shift * 0.1;
    o = texture(iChannel0, uv * GAIN) * sin(iTime) + textureLod(iChannel0, uv, GAIN + 0.5);
    o.r += dFdx(uv.x * uv.y * GAIN) * 9.0;
}"""


def create_image():
    y, x = np.indices((8, 8)) * np.pi / 4
    return np.stack([np.sin(x) * np.cos(y), np.cos(x + y), np.sin(y)], -1).tolist()


@pytest.mark.parametrize("source", [BRANCHES, LOOPS, TEXTURES], ids=["branches", "loops", "textures"])
def test_gradients_agree_with_finite_differences(load_program, source):
    shader = load_program(source, "torch")
    start = {"time": 0.8, "mouse": [5.3, 4.1], "shift": [0.11, -0.07], "GAIN": 0.7}
    start = {name: torch.tensor(value) for name, value in (start | {"image": create_image()}).items()}
    weights = torch.rand(10, 12, 4, generator=torch.Generator().manual_seed(1))

    def loss(time, mouse, image, **values):
        rendered = shader.render(12, 10, time, mouse=mouse, values=values, channels={0: image})
        return (rendered.double() * weights).sum()

    leaves = {name: value.clone().requires_grad_() for name, value in start.items()}
    loss(**leaves).backward()
    for name, value in start.items():
        if name == "image" and source is not TEXTURES:
            continue
        direction = torch.rand(value.shape, generator=torch.Generator().manual_seed(2)) + 0.5
        step = 0.02 if name == "mouse" else 2e-3
        forward, backward_loss = (loss(**start | {name: value + sign * step * direction}) for sign in (1, -1))
        derivative = (leaves[name].grad * direction).sum().item()
        assert abs(derivative) > 1e-2, name
        assert derivative == pytest.approx((forward - backward_loss).item() / (2 * step), rel=0.03), name


def test_an_unselected_nan_does_not_affect_gradients(load_program):
    source = """void mainImage(out vec4 o, vec2 f) {
        float x = floor(f.x) - 4.0;
        float roots = x > 0.0 ? sqrt(x * iTime) + log(x * iTime) : 0.0;
        o = vec4(roots, length(vec2(x, 0) * iTime), x != 0.0 ? iTime / x : 0.0, 1);
    }"""
    time = torch.tensor(1.0, requires_grad=True)
    load_program(source, "torch").render(8, 1, time).sum().backward()
    x = np.array([-4.0, -3, -2, -1, 1, 2, 3])
    assert time.grad.item() == pytest.approx((0.5 * np.sqrt(x[4:]) + 1).sum() + abs(x).sum() + (1 / x).sum(), rel=1e-5)


def test_gradients_flow_through_feedback(load_program, create_project_json):
    grow = (
        "void mainImage(out vec4 o, vec2 f) { o = iFrame == 0 ? vec4(1) : texelFetch(iChannel0, ivec2(f), 0) * RATE; }"
    )
    show = "void mainImage(out vec4 o, vec2 f) { o = texture(iChannel0, f / iResolution.xy); }"
    shader = load_program(create_project_json(common="#define RATE 1.5", a=(grow, "a"), image=(show, "a")), "torch")
    rate = torch.tensor(2.0, requires_grad=True)
    shader.render(4, 2, frames=4, values={"RATE": rate})[..., 0].mean().backward()
    assert rate.grad.item() == pytest.approx(3 * 2.0**2)


def test_a_function_is_differentiable_on_a_grid(load_program):
    shader = load_program(
        "float map(vec2 p) { return length(p) - 1.0; } void mainImage(out vec4 o, vec2 f) {}", "torch"
    )
    x = torch.tensor([[3.0, 0.0]], requires_grad=True)
    shader.map((x, 4.0)).sum().backward()
    np.testing.assert_allclose(x.grad, [[0.6, 0.0]])


def test_the_fitting_example_converges(load_program):
    example = runpy.run_path(str(EXAMPLE / "fit.py"))
    render = load_program((EXAMPLE / "scene.glsl").read_text(), "torch").render
    actual = example["fit"](render, example["draw"](render, example["HIDDEN"]))
    for name, value in example["HIDDEN"].items():
        np.testing.assert_allclose(actual[name], value, atol=0.01, err_msg=name)
