"""Programs whose size or compile time could grow faster than their source."""

import numpy as np
import pytest


def create_shader(body, declarations=""):
    return f"{declarations}\nvoid mainImage(out vec4 o, vec2 p) {{ float x = p.x; {body} o = vec4(x); }}"


def create_call_graph(depth, call="if (iTime > 1.) return F(x); return F(x + 1.);"):
    functions = [f"float f{n + 1}(float x) {{ {call.replace('F', f'f{n}')} }}" for n in range(depth)]
    return create_shader(f"x = f{depth}(x);", "float f0(float x) { return x; }\n" + "\n".join(functions))


def count_kernel_lines(shader):
    return sum(text.count("\n") for text in shader._kernel_texts.values())


def test_a_kernel_grows_linearly_with_the_depth_of_the_call_graph(load_program):
    line_counts = []
    for depth in (12, 24):
        shader = load_program(create_call_graph(depth), "numba")
        shader._INLINING_BUDGET = 1000
        assert [shader.render(1, 1, time)[0, 0, 0] for time in (0, 2)] == [depth + 0.5, 0.5]
        line_counts.append(count_kernel_lines(shader))
    assert line_counts[1] < 2.5 * line_counts[0]


def test_a_kernel_does_not_grow_with_the_length_of_an_array(load_program):
    line_counts = []
    for length in (1000, 10000):
        shader = load_program(create_shader(f"float a[{length}]; a[int(p.x)] = 1.; x = a[int(p.y)];"), "numba")
        np.testing.assert_array_equal(shader.render(3, 3)[::-1, :, 0], np.eye(3))
        line_counts.append(count_kernel_lines(shader))
    assert line_counts[0] == line_counts[1]


STATEFUL = """
struct Cell { vec2 position; bool is_set; uint hits; };
const vec2 STEPS[2] = vec2[](vec2(1, 2), vec2(3, 4));
Cell cells[80];
vec2 total;
void mark(int index, vec2 position) {
    if (cells[index].is_set) { cells[index].hits++; return; }
    cells[index] = Cell(position, true, 1u);
    total.x += position.y;
}
float rotate(inout float values[300], int index, sampler2D source) {
    float first = values[0];
    for (int i = 0; i < index; i++) { if (i > 5) break; values[i] = values[i + 1]; }
    values[index] = first + texelFetch(source, ivec2(index, 0), 0).r + gl_FragCoord.y + iTime;
    return first;
}
float update(inout float values[300], vec2 p) {
    mark(int(p.x) % 3, p);
    if (p.y > 2.) mark(int(p.y) % 3, p + STEPS[int(p.x) & 1]);
    return rotate(values, int(p.x), iChannel0) + rotate(values, int(p.y), iChannel1);
}
void mainImage(out vec4 o, vec2 p) {
    float values[300], previous[300];
    values[1] = 5.; values[299] = p.x;
    for (int i = 0; i < int(p.x) % 4; i++) {
        if (i == int(p.y)) continue;
        previous = values;
        o.r += update(values, p) + update(values, p.yx);
    }
    if (p.x > 4.) { float swapped[300] = values; values = previous; previous = swapped; cells[2].position.y = 7.; }
    o.g = values[int(p.y)] + 3. * previous[int(p.x)] + values[299];
    o.b = total.x + cells[int(p.y) % 3].position.y + float(cells[1].hits) + float(values == previous);
}"""


@pytest.mark.parametrize(("is_outlined", "is_split"), [(False, False), (True, False), (True, True)])
def test_scratch_arrays_outlined_calls_and_split_functions_agree_with_plain(load_program, is_outlined, is_split):
    shader = load_program(STATEFUL, "numba")
    if is_outlined:
        shader._INLINING_BUDGET = shader._MIN_OUTLINED_SIZE = 0
    if is_split:
        shader._MAX_FUNCTION_SIZE, shader._PART_LENGTH = 0, 30
    settings = {"time": 1.5, "channels": {0: np.arange(9.0)[None], 1: np.arange(9.0)[None] ** 2}}
    np.testing.assert_array_equal(
        shader.render(9, 7, **settings), load_program(STATEFUL, "plain").render(9, 7, **settings)
    )
    [text] = shader._kernel_texts.values()
    assert ("call void @function" in text, "call i32 @function" in text) == (is_outlined, is_split)


def test_a_long_function_is_compiled_in_parts_of_bounded_length(load_program):
    shader = load_program(create_shader("x = x * .5 + p.y;" * 6500), "numba")
    assert shader.render(1, 1)[0, 0, 0] == 1
    [text] = shader._kernel_texts.values()
    assert max(function.count("\n") for function in text.split("define ")) < 3 * shader._PART_LENGTH


def test_the_deepest_accepted_call_chain_runs(load_program, flavor):
    assert load_program(create_call_graph(397, "return F(x) + 1.;"), flavor).render(1, 1)[0, 0, 0] == 397.5


def test_constant_tables_share_their_items(load_program, flavor):
    declarations = f"""struct Row {{ vec4 cells[64]; }};
    const vec4 CELL = vec4(1, 2, 3, 4);
    const Row ROW = Row(vec4[]({", ".join(["CELL"] * 64)}));
    const Row ROWS[64] = Row[]({", ".join(["ROW"] * 64)});"""
    body = "Row row = ROWS[1]; row.cells[0].y = x; x = row.cells[0].y + ROWS[2].cells[iFrame].y;"
    shader = load_program(create_shader(body, declarations), flavor)
    assert shader.ROWS[0] is shader.ROWS[63]
    assert shader.render(1, 1)[0, 0, 0] == 2.5
