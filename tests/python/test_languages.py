"""HLSL, ReShade FX and several files at once."""

import ast
import builtins

import numpy as np

KERNELS = """
#pragma kernel Move
#pragma kernel Collect
struct Body { float3 position; float mass; };
RWStructuredBuffer<Body> _Bodies;
ByteAddressBuffer raw;
AppendStructuredBuffer<uint> heavy;
RWTexture2D<float2> field;
cbuffer Frame { float _Step; float2x3 push; };
[numthreads(4, 1, 1)] void Move(uint3 id : SV_DispatchThreadID) {
    _Bodies[id.x].position += mul(asfloat(raw.Load2(4)), push) * _Step;
    field[id.xy] = float2(_Bodies[id.x].mass % 3, -7 % int(id.x + 2));
}
[numthreads(4, 1, 1)] void Collect(uint3 id : SV_DispatchThreadID) {
    if (_Bodies[id.x].mass > 0) heavy.Append(id.x);
}"""

PAIR = """
float4x4 transform;
Texture2D image; SamplerState nearest;
struct Between { float4 position : SV_Position; float2 uv : TEXCOORD0; };
float tint(float2 uv) { return image.SampleLevel(nearest, uv, 0).r; }
Between VS(float3 at : POSITION, uint n : SV_VertexID) {
    Between o; o.position = mul(transform, float4(at, 1)); o.uv = float2(n, tint(at.xy)); return o;
}
float4 PS(Between i) : SV_Target { clip(i.position.x - 1); return float4(i.uv, tint(i.uv), i.position.y); }"""

EFFECT = """
#include "ReShade.fxh"
uniform float3 Gain < ui_type = "color"; > = float3(0.5, 1, 2);
uniform bool Flip = true;
uniform int Unset;
texture Dimmed { Width = BUFFER_WIDTH; Height = BUFFER_HEIGHT; };
sampler Linear { Texture = Dimmed; AddressU = MIRROR; MagFilter = POINT; MinFilter = POINT; SRGBTexture = true; };
float3 Dim(float4 p : SV_Position, float2 uv : TEXCOORD) : SV_Target {
    return tex2D(ReShade::BackBuffer, uv).rgb * Gain + Unset;
}
float4 Show(float4 p : SV_Position, float2 uv : TEXCOORD) : SV_Target {
    return tex2D(Linear, Flip ? uv + float2(1, 0) : uv);
}
technique Both {
    pass { VertexShader = PostProcessVS; PixelShader = Dim; RenderTarget = Dimmed; }
    pass { VertexShader = PostProcessVS; PixelShader = Show; }
}"""


def test_hlsl_kernels(load_program, flavor):
    stages = load_program(KERNELS, flavor).stages
    bodies, field = stages["Move"].zeros("_Bodies", 3), np.zeros((1, 3, 2), np.float32)
    bodies["mass"] = 4.5, -4.5, 1
    push = [[1, 2, 3], [4, 5, 6]]
    stages["Move"].run(1, _Bodies=bodies, raw=np.float32([0, 1, 10]).tobytes(), field=field, _Step=2, push=push)
    assert bodies["position"].tolist() == [[82, 104, 126]] * 3
    assert field.tolist() == [[[1.5, -1], [-1.5, -1], [1, -3]]]
    heavy, count = np.zeros(3, np.uint32), np.zeros(1, np.uint32)
    stages["Collect"].run(1, _Bodies=bodies, heavy=heavy, heavy_counter=count)
    assert sorted(heavy[: count[0]]) == [0, 2]


def test_an_hlsl_pair_shares_its_functions(load_program, flavor):
    shader = load_program(PAIR, flavor)
    supplied = {"image": np.float32([[1, 2], [3, 4]]), "nearest": shader.SamplerState("nearest")}
    translation = np.eye(4) + np.eye(4, k=3) * 5
    out = shader.run_vertex(POSITION=[[0, 0, 0], [0.7, 0.7, 1]], transform=translation, **supplied)
    np.testing.assert_allclose(out["position"], [[5, 0, 0, 1], [5.7, 0.7, 1, 1]], rtol=1e-6)
    assert out["uv"].tolist() == [[0, 1], [1, 4]]
    out = shader.run_fragment(2, 2, **supplied)
    assert out["result"][:, 1].tolist() == [[0.75, 0.25, 2, 0.5], [0.75, 0.75, 4, 1.5]]
    assert out["discarded"].tolist() == [[True, False]] * 2
    assert [name for name in vars(shader) if name.startswith("tint")] == ["tint"]


def test_an_effects_passes_keep_their_defaults_and_samplers(load_program, flavor):
    stages = load_program(EFFECT, flavor).stages
    assert stages["PostProcessVS"].run(3)["uv"].tolist() == [[0, 0], [0, 2], [2, 0]]
    dimmed = stages["Dim"].run(2, 1, BackBuffer=np.uint8([[[255, 51, 0], [0, 255, 51]]]))["result"]
    np.testing.assert_allclose(dimmed, [[[0.5, 0.2, 0, 1], [0, 1, 0.4, 1]]], atol=1e-6)
    shown = stages["Show"].run(2, 1, Linear=dimmed)["result"]
    np.testing.assert_allclose(shown, [[[0, 1, 0.1329, 1], [0.2140, 0.0331, 0, 1]]], atol=1e-4)


def test_a_header_can_differ_between_the_files_that_include_it(load_program):
    files = {
        "a.vert": '#version 330\n#define GAIN 2.\n#include "gain.h"\nvoid main() { gl_Position = vec4(gained()); }',
        "a.frag": '#version 330\n#define GAIN 3.\n#include "gain.h"\nout vec4 o; void main() { o = vec4(gained()); }',
        "gain.h": "struct Base { float x; }; uniform Base base;\n"
        "const float MORE = GAIN + 1.; float gained() { return base.x * GAIN * MORE; }",
    }
    shader = load_program(files)
    assert shader.run_vertex(base={"x": 1})["gl_Position"][0, 0] == 6
    assert shader.run_fragment(1, 1, base={"x": 1})["o"][0, 0, 0] == 12


def test_stage_identifiers_cannot_shadow_the_runtime(save_program, load_program, flavor):
    def source(names):
        declared = "".join(f"static float {name} = 1;\n" for name in names)
        return {"a.hlsl": f"{declared}float4 main() : SV_Target {{ return {' + '.join(['0', *names])}; }}"}

    program = ast.parse(save_program(source([]), flavor).read_text())
    defined = [node.name for node in program.body if isinstance(node, (ast.FunctionDef, ast.ClassDef))]
    assert sorted(defined) == sorted(set(defined))
    used = {node.id for node in ast.walk(program) if isinstance(node, ast.Name)}
    defined_names = set(vars(load_program(source([]), flavor))) | set(vars(builtins))
    # These are HLSL keywords, or names that the stage runtime does not use.
    unreserved = {"bool", "int", "float", "main", "map", "filter", "format", "iTime", "iResolution", "gl_FragCoord"}
    unreserved |= {"Buffer", "Texture", "texture", "Sampler", "SamplerState"}
    names = sorted(
        name for name in used & defined_names - unreserved if "__" not in name and not name.startswith("iChannel")
    )
    shaders = save_program(source(names), flavor).read_text().partition("# endregion")[2]
    assert [name for name in names if f"\n{name} = f32" in shaders] == []
