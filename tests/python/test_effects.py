"""ReShade's sampler states and uniform sources give the values that tests/fixtures/standalone expects of a GPU."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

PIPELINES = Path(__file__).parents[1] / "fixtures" / "standalone"
WHITE = np.ones((4, 4, 4), np.float32)
STRIPES = np.tile(np.float32([0, 1])[:, None], (8, 4, 4))


def read_fixture(name):
    """The fixture's text, and for each check its last pixel shader's name, its frame count and its pixel."""
    text = (PIPELINES / name).read_text(encoding="utf-8")
    checks = []
    for check in map(json.loads, re.findall(r"^// check: (.*)", text, re.MULTILINE)):
        technique = re.search(rf"^(?:technique |TECHNIQUE\(){check['pipeline']['output']}\b.*", text, re.MULTILINE)
        checks.append((re.findall(r"(\w+)\)", technique[0])[-1], check.get("frames", 1), check["pixels"][0]))
    return text, checks


@pytest.mark.parametrize("name", ["sampler-border.fx", "sampler-lod.fx"])
@pytest.mark.parametrize("flavor", ["numpy", "plain"])
def test_sampler_states(load_program, name, flavor):
    text, checks = read_fixture(name)
    shader = load_program({name: text}, flavor)
    textures = {"BorderedLevels": shader.Mipmaps(WHITE), "BorderedRed": WHITE[..., :1]}
    default = WHITE if "border" in name else shader.Mipmaps(STRIPES)
    for entry, _, (x, y, *expected) in checks:
        stage = shader.stages[entry]
        supplied = {texture: textures.get(texture, default) for texture in stage.resources if "_sampler" not in texture}
        np.testing.assert_allclose(
            255 * stage.run(8, 8, **supplied)["result"][y, x, :3], expected, atol=1, err_msg=entry
        )


def test_uniform_sources(load_program):
    text, checks = read_fixture("uniform-sources.fx")
    stages = load_program({"a.fx": text}).stages
    for entry, frame_count, (x, y, *expected) in checks:
        player = stages[entry].create_player(8, 8)
        images = [player.step(2 + frame, fps=1) for frame in range(frame_count)]
        np.testing.assert_allclose(255 * images[-1][y, x, :3].clip(0, 1), expected, atol=1, err_msg=entry)


FILTERS = """#include "ReShade.fxh"
texture Stripes { Width = 8; Height = 8; MipLevels = 4; };
sampler Mixed { Texture = Stripes; MagFilter = POINT; MipFilter = LINEAR; MaxLOD = 2; };
float3 Read(float4 position : SV_Position, float2 uv : TEXCOORD) : SV_Target {
    float minified = tex2D(Mixed, float2(0.125, 0.5) + 4 * (position.xy - 0.5)).r;
    return float3(tex2Dlod(Mixed, float4(0.15, 0.5, 0, 0)).r, tex2Dlod(Mixed, float4(0.15, 0.5, 0, 0.5)).r, minified);
}
technique T { pass { VertexShader = PostProcessVS; PixelShader = Read; } }"""


def test_the_level_of_detail_chooses_the_filter(load_program, flavor):
    shader = load_program({"a.fx": FILTERS}, flavor)
    actual = shader.stages["Read"].run(2, 2, Mixed=shader.Mipmaps(STRIPES))["result"][0, 0, :3]
    # Level 0 is 1 at its nearest texel and 0.7 filtered, and the other levels are 0.5.
    np.testing.assert_allclose([float(component) for component in actual], [1, 0.6, 0.5], atol=1e-5)
