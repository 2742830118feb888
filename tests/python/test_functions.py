"""Host calls to the shader's functions, which also test each flavor's arithmetic."""

import numpy as np
import pytest

MAIN = "\nvoid mainImage(out vec4 o, vec2 f) {}"

# An expression of x and y, the range of both, and its exact value.
FLOATS = [
    ("sin(x)", (-3e4, 3e4), lambda x, y: np.sin(x)),
    ("cos(x)", (-9, 9), lambda x, y: np.cos(x)),
    ("tan(x)", (-1.5, 1.5), lambda x, y: np.tan(x)),
    ("asin(x) + 4. * acos(y)", (-1, 1), lambda x, y: np.arcsin(x) + 4 * np.arccos(y)),
    ("atan(x)", (-9, 9), lambda x, y: np.arctan(x)),
    ("atan(y, x)", (-2, 2), lambda x, y: np.arctan2(y, x)),
    ("sinh(x)", (-5, 5), lambda x, y: np.sinh(x)),
    ("cosh(x) + tanh(y * 30.)", (-4, 4), lambda x, y: np.cosh(x) + np.tanh(y * 30)),
    ("asinh(x) + acosh(y)", (1, 50), lambda x, y: np.arcsinh(x) + np.arccosh(y)),
    ("atanh(x)", (-0.9, 0.9), lambda x, y: np.arctanh(x)),
    ("exp(x) + exp2(y)", (-80, 80), lambda x, y: np.exp(x) + np.exp2(y)),
    ("log(x) + log2(y)", (1.5, 1e6), lambda x, y: np.log(x) + np.log2(y)),
    ("pow(x, y)", (-4, 4), lambda x, y: abs(x) ** y),
    ("inversesqrt(x) + degrees(y)", (0.1, 3), lambda x, y: x**-0.5 + np.degrees(y)),
    ("refract(vec2(x, -1), vec2(0, 1), y).y", (0, 2), lambda x, y: -1 + 0 * x),
    ("inverse(mat3(x, 1, 0, 0, y, 1, 1, 0, 2))[2][0]", (1, 3), lambda x, y: -y / (2 * x * y + 1)),
    ("determinant(mat4(mat2(x, 1, -1, y)) * 2.)", (1, 3), lambda x, y: 16 * (x * y + 1)),
    ("unpackHalf2x16(packHalf2x16(vec2(y, x))).y", (-6e4, 6e4), lambda x, y: x.astype("f2")),
    ("unpackHalf2x16(packHalf2x16(vec2(x, y))).x * 1e4", (-1e-4, 1e-4), lambda x, y: x.astype("f2").astype("f8") * 1e4),
    (
        "unpackSnorm2x16(packSnorm2x16(vec2(x, y))).x",
        (-2, 2),
        lambda x, y: np.rint(np.float32(x.clip(-1, 1) * 32767)) / 32767,
    ),
    ("min(sqrt(-1. - x), y) + max(y, log(-1. - x))", (0, 1), lambda x, y: 2 * y),
]

INTEGERS = [
    ("a * b + a", lambda a, b: a * b + a),
    ("a / (b >> 20 | 1)", lambda a, b: np.trunc(a / (b >> 20 | 1))),
    ("a % (b >> 20 | 1)", lambda a, b: a % (b >> 20 | 1)),
    ("int(uint(a) / (uint(b) >> 20 | 1u))", lambda a, b: a % 2**32 // (b % 2**32 >> 20 | 1)),
    ("int(uint(a) % 1000u)", lambda a, b: a % 2**32 % 1000),
    ("a >> b", lambda a, b: a >> (b & 31)),
    ("int(uint(a) >> b) ^ 1 << uint(b)", lambda a, b: a % 2**32 >> (b & 31) ^ 1 << (b & 31)),
    ("int(uint(a) < uint(b)) + int(max(uint(a), 5u) >> 1)", lambda a, b: (a % 2**32 < b % 2**32) + (a % 2**32 >> 1)),
    ("int(uint(float(uint(a) >> 8 << 8)))", lambda a, b: a >> 8 << 8),
    ("-abs(a) * sign(b) + ~b", lambda a, b: -abs(a) * np.sign(b) + ~b),
]


def test_float_functions_are_as_close_as_float32_allows(load_program, flavor):
    functions = [f"float f{n}(float x, float y) {{ return {text}; }}" for n, (text, _, _) in enumerate(FLOATS)]
    shader, random = load_program("\n".join(functions) + MAIN, flavor), np.random.default_rng(1)
    for n, (text, span, exact) in enumerate(FLOATS):
        x, y = random.uniform(*span, (2, 200)).astype(np.float32)
        result = np.asarray(getattr(shader, f"f{n}")(x, y))
        assert result.dtype == np.float32
        np.testing.assert_allclose(result, exact(x.astype(float), y.astype(float)), 4e-6, 1e-6, err_msg=text)


def test_integers_wrap(load_program, flavor):
    functions = [f"int f{n}(int a, int b) {{ return {text}; }}" for n, (text, _) in enumerate(INTEGERS)]
    shader = load_program("\n".join(functions) + MAIN, flavor)
    a, b = np.random.default_rng(2).integers(-(2**31), 2**31, (2, 100))
    for n, (text, exact) in enumerate(INTEGERS):
        np.testing.assert_array_equal(getattr(shader, f"f{n}")(a, b), exact(a, b).astype(int).astype("i4"), text)


@pytest.mark.parametrize("fold", [True, False])
def test_python_literals_never_widen_a_result(load_program, fold):
    source = """void mainImage(out vec4 o, vec2 f) {
        for (float t = 0.; t < 1.; t += .1) o.r++;
        for (int i = 70000; i < 70001; i++) o.g = float(i * i >> 16);
        o.b = 16777216. + 1. + 1. - 16777216. + (iTime > 0. ? 0. : .1) * 3. + 1. / (1. / 0.);
    }"""
    pixel = load_program(source, foldConstants=fold).render(1, 1)[0, 0]
    np.testing.assert_array_equal(pixel, [10, (70000 * 70000 - 2**32) >> 16, np.float32(0.1) * np.float32(3), 1])


def test_a_distance_field_can_be_sampled_on_a_grid(load_program, flavor):
    source = """
    struct Ball { vec3 at; float r; };
    float nearest;
    float ball(vec3 p, Ball b) { return distance(p, b.at) - b.r; }
    float map(vec3 p, out int hits) {
        nearest += 9.0;
        for (int i = 0; i < 3; i++) {
            float d = ball(p, Ball(vec3(i, 0, 0), 0.5));
            if (d < 0.0) { hits++; return d; }
            nearest = min(nearest, d);
        }
        return nearest;
    }"""
    shader = load_program(source + MAIN, flavor)
    x, y = np.linspace(-1, 3, 7)[:, None], np.linspace(0, 1, 5)
    expected = np.min([np.hypot(x - i, y) - 0.5 for i in range(3)], axis=0)
    for _ in range(2):
        distance, hits = shader.map(shader.vec3(x, y, 0))
        np.testing.assert_allclose(distance, expected, atol=1e-6)
        np.testing.assert_array_equal(hits, expected < 0)
    assert float(shader.map(p=(0, 2, 0))[0]) == 1.5
    assert float(shader.ball([0, 0, 4], shader.Ball(shader.vec3(1) * 0, 1.0))) == 3.0


def test_values_are_never_shared(load_program, flavor):
    source = """
    vec2 kept, table[2];
    vec2 keep(vec2 v) { kept = v; v.y = 7.; return kept; }
    float before(vec2 v) { kept.x = 5.; return v.x; }
    void mainImage(out vec4 o, vec2 f) {
        vec2 a = f, b = a, c = iTime < 1. ? a : b;
        float s = f.x, t = s;
        a.x += 1.; t += 1.;
        table[0] = table[1] = keep(a);
        a.y = 3.; table[1].y = 4.;
        o = vec4(b.x + c.x + s, a.x + t + before(kept), table[0].y + kept.y, 1);
    }"""
    np.testing.assert_array_equal(load_program(source, flavor).render(2, 1)[0, 1], [4.5, 7.5, 1, 1])


def test_a_result_is_stored_after_the_outputs(load_program):
    source = "int f(inout int x) { x = 1; return 2; }"
    source += "void mainImage(out vec4 o, vec2 p) { int k; k = f(k); o.r = float(k); }"
    assert load_program(source).render(1, 1)[0, 0, 0] == 2


def test_operands_keep_their_order_and_their_values_past_a_call(load_program, flavor):
    source = """
    vec2 g;
    vec2 bump() { g.x += 1.; return vec2(0); }
    void mainImage(out vec4 o, vec2 f) {
        o.r = max(g = f, bump()).x;
        o.g = mix(bump(), vec2(7), greaterThan(g + 0., vec2(2))).x;
        o.b = mix(bump().x, 0., iTime < 1.) + g.x;
    }"""
    np.testing.assert_array_equal(load_program(source, flavor).render(1, 1)[0, 0, :3], [0.5, 7, 3.5])


def test_an_out_argument_index_is_evaluated_before_the_call(load_program):
    source = "int k; void next(out float x) { k++; x = 5.; } void mainImage(out vec4 o, vec2 f) { next(o[k]); }"
    np.testing.assert_array_equal(load_program(source).render(1, 1)[0, 0, :3], [5, 0, 0])


def test_derivatives_are_zero_in_a_host_call(load_program, flavor):
    shader = load_program("float edge(float x) { return x + fwidth(x); }" + MAIN, flavor)
    np.testing.assert_array_equal(shader.edge(np.arange(7.0)), np.arange(7.0))
