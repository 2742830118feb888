"""Runs the fixtures of tests/fixtures/standalone that check HLSL's evaluation rules."""

import json
from pathlib import Path

import numpy as np
import pytest

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "standalone"


def check_fixture(load_program, flavor, name, **resources):
    source = (FIXTURE_DIRECTORY / name).read_text(encoding="utf-8")
    expected = json.loads(source.split("// check: ")[1].splitlines()[0])["numbers"]
    results = np.zeros(len(expected), np.float32)
    load_program({name: source}, flavor).dispatch(1, results=results, **resources)
    assert results.tolist() == expected


@pytest.mark.parametrize(
    "name", ["hlsl-constants.hlsl", "hlsl-operand-order.hlsl", "hlsl-logic-2021.hlsl", "hlsl-logic-2018.hlsl"]
)
def test_expressions_follow_hlsl_rules(load_program, name):
    check_fixture(load_program, "numpy", name)


def test_arithmetic_follows_direct3d(load_program, flavor):
    check_fixture(load_program, flavor, "hlsl-arithmetic.hlsl")


def test_static_locals_are_initialized_once(load_program):
    check_fixture(load_program, "numpy", "hlsl-static-locals.hlsl", gain=3)


def test_buffer_access_out_of_bounds(load_program):
    inputs = {"inputs": np.float32([5, 6]), "typed": np.uint32([7]), "queue": np.float32([8])}
    lengths = {"particles": 12, "data": 4, "raw": 4, "queue_counter": 1}
    outputs = {name: np.zeros(length, np.uint32).view(np.uint8) for name, length in lengths.items()}
    check_fixture(load_program, "numpy", "hlsl-buffer-bounds.hlsl", **inputs, **outputs)


def test_texture_access_out_of_bounds(load_program):
    source = np.full((4, 4, 4), 200, np.uint8)
    image, layers = np.zeros((2, 2, 1), np.float32), np.zeros((2, 2, 2, 1), np.uint32)
    check_fixture(load_program, "numpy", "hlsl-texture-bounds.hlsl", source=source, image=image, layers=layers)


@pytest.mark.parametrize(("wrap", "expected"), [("repeat", [4, 1, 2]), ("clamp", [1, 4, 2]), ("mirror", [1, 4, 2])])
def test_integer_textures_use_the_wrap_mode_of_their_sampler(load_program, wrap, expected):
    shader = load_program(
        """#version 450
        layout(local_size_x = 3) in;
        layout(binding = 0) uniform usampler2D table;
        layout(binding = 1) buffer Results { uint results[]; };
        const float positions[3] = float[](-0.1, 1.0, 0.49);
        void main() {
            uint id = gl_GlobalInvocationID.x;
            results[id] = texture(table, vec2(positions[id], 0.5)).x;
        }"""
    )
    results, table = np.zeros(3, np.uint32), np.uint32([[[1], [2], [3], [4]]])
    shader.dispatch(1, Results=results, table=table, table_sampler=shader.SamplerState("nearest", wrap))
    assert results.tolist() == expected


@pytest.mark.parametrize(("wrap", "expected"), [("repeat", [4, 1, 2]), ("clamp", [1, 4, 2]), ("mirror", [1, 4, 2])])
def test_integer_volumes_and_mip_levels_use_the_wrap_mode_of_their_sampler(load_program, wrap, expected):
    shader = load_program(
        """#version 450
        layout(local_size_x = 3) in;
        layout(binding = 0) uniform usampler3D volume;
        layout(binding = 1) uniform usampler2D table;
        layout(binding = 2) buffer Results { uint results[]; };
        const float positions[3] = float[](-0.1, 1.0, 0.49);
        void main() {
            uint id = gl_GlobalInvocationID.x;
            results[id] = texture(volume, vec3(0.5, 0.5, positions[id])).x;
            results[id + 3] = textureLod(table, vec2(positions[id], 0.5), 1.0).x;
        }"""
    )
    results, row = np.zeros(6, np.uint32), np.uint32([[[1], [2], [3], [4]]])
    sampler = shader.SamplerState("nearest", wrap)
    shader.dispatch(
        1,
        Results=results,
        volume=row.reshape(4, 1, 1, 1),
        volume_sampler=sampler,
        table=shader.Mipmaps(np.zeros((2, 8, 1), np.uint32), row, row[:, :2], row[:, :1]),
        table_sampler=sampler,
    )
    assert results.tolist() == expected * 2
