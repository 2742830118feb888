// A ReShade effect
// An effect works on a finished picture, in passes. To try it on one of your
// own, drop that on the first channel below.
#include "ReShade.fxh"

// What stands between < and > makes a slider.
uniform float Threshold < ui_type = "slider"; ui_min = 0.0; ui_max = 1.0; > = 0.45;
uniform float Strength < ui_type = "slider"; ui_min = 0.0; ui_max = 4.0; > = 1.6;
uniform float3 Tint < ui_type = "color"; > = float3(1.0, 0.8, 0.6);

// A quarter of the size each way, so that a few samples reach far.
texture Highlights { Width = BUFFER_WIDTH / 4; Height = BUFFER_HEIGHT / 4; Format = RGBA16F; };
sampler HighlightSampler { Texture = Highlights; };

// A bell curve along one direction, of what is brighter than `least`.
float3 blur(sampler source, float2 uv, float2 direction, float least) {
    float4 sum = 0.0;
    for (int i = -8; i <= 8; i++) {
        float3 colour = tex2D(source, uv + direction * i * 4.0 * BUFFER_PIXEL_SIZE).rgb;
        sum += float4(max(colour - least, 0.0), 1.0) * exp(-0.04 * i * i);
    }
    return sum.rgb / sum.a;
}

float4 Across(float4 pixel : SV_Position, float2 uv : TEXCOORD) : SV_Target {
    return float4(blur(ReShade::BackBuffer, uv, float2(1.0, 0.0), Threshold), 1.0);
}

float4 DownAndAdd(float4 pixel : SV_Position, float2 uv : TEXCOORD) : SV_Target {
    float3 glow = blur(HighlightSampler, uv, float2(0.0, 1.0), 0.0);
    return float4(tex2D(ReShade::BackBuffer, uv).rgb + Strength * Tint * glow, 1.0);
}

// Each function named here is an entry point, with outputs of its own.
technique Glow {
    pass { VertexShader = PostProcessVS; PixelShader = Across; RenderTarget = Highlights; }
    pass { VertexShader = PostProcessVS; PixelShader = DownAndAdd; }
}
