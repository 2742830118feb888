"""Random programs whose control flow differs per pixel. The plain flavor runs them with Python's own `if`, `break`
and `return`, so it is the judge of the regions, the masks and the liveness that the other flavors depend on."""

import os
from random import Random

import numpy as np
import pytest

SEEDS = range(int(os.environ.get("SHADERGLOT_SEEDS", "16")))


class Generator:
    """All values are small integers, so every flavor must agree exactly."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.functions = []
        self.names = 0

    def choose(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def generate_lvalue(self):
        return self.choose(
            *self.variables,
            "g",
            "v.x",
            "h.y",
            "s.n",
            lambda: f"v[{self.generate_value(0)} & 3]",
            lambda: f"row[{self.generate_value(0)} % 4].at.y",
        )

    def generate_value(self, depth=2):
        if depth == 0:
            return self.choose(*self.variables, *self.counters, "g", "v.z", "h.x", "s.at.x", "iFrame", "3", "1")
        a, b = self.generate_value(depth - 1), self.generate_value(depth - 1)
        return self.choose(
            f"({a} + {b})",
            f"({a} * 3 ^ {b})",
            f"(({a} & 63) / 5)",
            self.generate_lvalue,
            lambda: f"({self.generate_condition(depth - 1)} ? {a} : {b})",
            lambda: f"{self.random.choice(self.functions)}({a}, {self.generate_lvalue()}, v)" if self.functions else a,
            lambda: self.choose(a, a, f"{self.generate_lvalue()}++"),
        )

    def generate_condition(self, depth=1):
        simple = f"({self.generate_value(depth)} & 7) {self.choose('<', '>', '==', '!=')} {self.random.randrange(1, 7)}"
        return self.choose(simple, simple, lambda: f"({simple} {self.choose('&&', '||')} {self.generate_condition(0)})")

    def generate_block(self, depth, jumps):
        variable_count = len(self.variables)
        lines = [self.generate_statement(depth, jumps) for _ in range(self.random.randrange(1, 4))]
        if self.random.random() < 0.15:
            lines.append(self.choose(*jumps))
        del self.variables[variable_count:]
        return "{\n" + "\n".join(lines) + "\n}"

    def generate_declaration(self):
        self.names += 1
        line = f"int n{self.names}" + self.choose(";", f" = {self.generate_value()};")
        self.variables.append(f"n{self.names}")
        return line

    def generate_loop(self, depth, jumps):
        self.names += 1
        i, bound = f"i{self.names}", self.choose("3", "5", lambda: f"({self.generate_value(0)} & 3)")
        self.counters.append(i)
        body = self.generate_block(depth - 1, [*jumps, "break;", "continue;"])
        self.counters.pop()
        return self.choose(
            f"for (int {i} = 0; {i} < {bound}; {i}++) {body}",
            f"for (int {i} = {bound}; {i} >= 0; {i} -= 2) {body}",
            f"{{ int {i} = 0; while ({i}++ < {bound}) {body} g += {i}; }}",
            f"{{ int {i} = 0; do {body} while (++{i} < {bound}); }}",
        )

    def generate_switch(self, depth, jumps):
        labels = self.random.sample(["case 0:", "case 1:", "case 2: case 3:", "default:"], 3)
        cases = [
            f"{label} {self.generate_block(depth - 1, [*jumps, 'break;'])} {self.choose('break;', '')}"
            for label in labels
        ]
        return f"switch ({self.generate_value(1)} & 3) {{ {' '.join(cases)} }}"

    def generate_statement(self, depth, jumps):
        simple = [
            lambda: f"{self.generate_lvalue()} {self.choose('=', '+=', '^=')} {self.generate_value()};",
            lambda: self.choose("v.zx = v.xy + h;", "h = v.yw;", "s = row[g & 3];", "row[v.x & 3] = s;", "s.at = h;"),
            lambda: f"if ({self.generate_condition()}) {self.choose(*jumps)}",
            self.generate_declaration,
        ]
        nested = [
            lambda: f"if ({self.generate_condition()}) {self.generate_block(depth - 1, jumps)}",
            lambda: (
                f"if ({self.generate_condition()}) {self.generate_block(depth - 1, jumps)} "
                f"else {self.generate_block(depth - 1, jumps)}"
            ),
            lambda: " else ".join(
                f"if ({self.generate_condition(0)}) {self.generate_block(0, jumps)}" for _ in range(3)
            ),
            lambda: self.generate_loop(depth, jumps),
            lambda: self.generate_loop(depth, jumps),
            lambda: self.generate_switch(depth, jumps),
        ]
        return self.choose(*simple, *(nested if depth else []))

    def generate_program(self):
        text = "struct S { int n; ivec2 at; };\nint g = 2;\nivec2 h;\n"
        for name in ("first", "second", "third"):
            self.variables, self.counters = ["a", "b"], []
            jumps = [lambda: f"return {self.generate_value(1)};"]
            body = "\n".join(self.generate_statement(3 if name == "third" else 2, jumps) for _ in range(4))
            text += f"int {name}(int a, inout int b, ivec4 v) {{\nS s = S(a, v.xy), row[4];\n{body}\n"
            text += "return a + b + v.x + v.y + v.z + v.w + s.n + s.at.y + row[1].at.y;\n}\n"
            self.functions.append(name)
        return text + (
            "void mainImage(out vec4 o, vec2 f) {\n"
            "ivec2 p = ivec2(f); int b = p.y, r = third(p.x, b, p.xyxy + iFrame);\n"
            "o = vec4(ivec4(r, b, g + h.x * 7 + h.y, 0) & 0xffff);\n}\n"
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_every_flavor_agrees_with_plain_python(load_program, seed):
    source = Generator(seed).generate_program()
    expected = load_program(source, "plain").render(13, 6)
    # Quads retain inactive lanes as helpers, which exercises other code paths of the regions.
    in_quads = source.replace("o = vec4(ivec4", "o = dFdx(f.y) + vec4(ivec4")
    variants = [(source, "numpy", {}), (in_quads, "numpy", {}), (source, "numpy", {"unroll": True, "unrollBound": 2})]
    variants.append((source, "torch" if seed % 2 else "numba", {}))
    for text, flavor, options in variants:
        np.testing.assert_array_equal(
            load_program(text, flavor, **options).render(13, 6), expected, f"{flavor} {options}"
        )


@pytest.mark.parametrize("flavor", ["numpy", "plain"])
def test_a_switch_may_have_thousands_of_cases(load_program, flavor):
    cases = "".join(f"case {n}: o.r = {n}.5; k++; break;" for n in range(1, 4000))
    switch = f"switch (k) {{ default: o.r--; break; {cases} }}"
    source = f"void mainImage(out vec4 o, vec2 f) {{ int k = int(f.x) * 1333; {switch} }}"
    assert load_program(source, flavor).render(5, 1)[0, :, 0].tolist() == [-1, 1333.5, 2666.5, 3999.5, -1]
