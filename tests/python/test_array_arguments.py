"""Arrays with the components last, as arguments of the shader's functions and of constructors."""

import numpy as np
import pytest

SOURCE = """
struct Ball { vec3 centre; float radius; };
float map(vec3 p) { return length(p) - 1.; }
float weigh(vec4 v) { return dot(v, vec4(1, 10, 100, 1000)); }
vec3 transform(mat2x3 m, vec2 v) { return m * v; }
float ball(vec3 p, Ball b) { return distance(p, b.centre) - b.radius; }
float last_y(vec2 points[3]) { return points[2].y; }
int total(ivec2 v) { return v.x + 10 * v.y; }
void mainImage(out vec4 o, vec2 f) {}
"""
POINTS = np.array([[3, 4, 0], [0, 0, 2], [0, 6, 8]], np.float32)


@pytest.fixture(scope="module")
def shader(load_program):
    return load_program(SOURCE)


def test_points_have_their_components_last(load_program, flavor):
    shader = load_program(SOURCE, flavor)
    for count in (1, 2, 3):
        points = POINTS[:count]
        for argument in (points, points.tolist(), shader.vec3(points), shader.vec3(*points.T)):
            np.testing.assert_array_equal(shader.map(argument), [4, 1, 9][:count])
    assert float(shader.map(POINTS[0])) == 4
    np.testing.assert_array_equal(shader.map(np.stack([POINTS, 2 * POINTS])), [[4, 1, 9], [9, 3, 19]])
    np.testing.assert_array_equal(shader.total(np.array([[1, 2], [3, 4]])), [21, 43])


def test_matrices_arrays_and_structs_have_their_components_last(load_program, flavor):
    shader = load_program(SOURCE, flavor)
    matrices, vectors = np.arange(18.0).reshape(3, 2, 3), np.arange(6.0).reshape(3, 2)
    expected = np.einsum("ncr,nc->rn", matrices, vectors)
    by_columns = shader.mat2x3(matrices[:, 0], matrices[:, 1])
    for argument in (matrices, matrices.tolist(), matrices.reshape(3, 6), shader.mat2x3(matrices), by_columns):
        np.testing.assert_array_equal([np.asarray(item) for item in shader.transform(argument, vectors)], expected)
    np.testing.assert_array_equal(shader.last_y(np.arange(18).reshape(3, 3, 2)), [5, 11, 17])
    for ball in (shader.Ball(POINTS, 1), (POINTS, 1)):
        np.testing.assert_array_equal(shader.ball((0, 0, 0), ball), [4, 1, 9])


def test_a_constructor_splits_the_one_argument_that_fits(shader):
    np.testing.assert_array_equal(shader.weigh(shader.vec4(POINTS, 1.0)), [1043, 1200, 1860])
    np.testing.assert_array_equal(shader.weigh(shader.vec4(POINTS[:, :2], POINTS[:, 1:])), [443, 2000, 8660])
    assert shader.map(shader.vec3(POINTS, 0, 0)).shape == (3, 3)


def test_gradients_reach_a_tensor_of_points(load_program):
    import torch

    points = torch.tensor(POINTS[:2], requires_grad=True)
    load_program(SOURCE, "torch").map(points).sum().backward()
    np.testing.assert_allclose(points.grad, [[0.6, 0.8, 0], [0, 0, 1]], atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.map(POINTS[:2].T), r"`p` of map\(\).*shape \(\.\.\., 3\).*got shape \(3, 2\)"),
        (lambda s: s.map(np.zeros((5, 4))), r"got shape \(5, 4\)"),
        (lambda s: s.vec3(np.zeros(5)), r"got shape \(5,\)"),
        (lambda s: s.map((1, 2, 3, 4)), "a list of 4"),
        (lambda s: s.map(s.vec4(1)), r"shape \(3,\), but got one of shape \(4,\)"),
        (lambda s: s.map(list(POINTS)), "ambiguous"),
        (lambda s: s.map([s.vec3(1)] * 3), "ambiguous"),
        (lambda s: s.vec3(np.zeros((2, 2)), np.zeros(2)), "ambiguous"),
        (lambda s: s.vec3(np.zeros((5, 2)), np.zeros(5), np.zeros(5)), "do not broadcast"),
        (lambda s: s.transform(np.zeros((3, 2)), (1, 1)), r"shape \(\.\.\., 2, 3\)"),
        (lambda s: s.transform(s.mat3(1), (1, 1)), r"shape \(2, 3\)"),
        (lambda s: s.last_y(np.zeros((2, 3))), r"shape \(\.\.\., 3, 2\)"),
        (lambda s: s.Ball(POINTS), "2 fields, but got 1"),
    ],
)
def test_a_wrong_or_ambiguous_shape_is_an_error(shader, call, message):
    with pytest.raises(ValueError, match=message):
        call(shader)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"points": np.zeros((2, 3))}, r"points has the shape \(3, 2\), but got \(2, 3\)"),
        ({"count": 1.5}, "count takes integers, but got 1.5"),
        ({"SIZE": 3}, "SIZE sets a size that is fixed on import"),
    ],
)
def test_a_value_that_does_not_fit_its_variable_is_an_error(load_program, values, message):
    source = """const int SIZE = 2; const float TABLE[SIZE] = float[](1., 2.);
    uniform vec2 points[3]; uniform int count;
    void mainImage(out vec4 o, vec2 f) { o.xy = points[count] * TABLE[count]; }"""
    with pytest.raises(ValueError, match=message):
        load_program(source).render(1, 1, values=values)
