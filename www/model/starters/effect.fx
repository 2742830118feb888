#include "ReShade.fxh"

uniform float Amount < ui_type = "slider"; ui_min = 0.0; ui_max = 1.0; > = 1.0;

float3 Invert(float4 pixel : SV_Position, float2 uv : TEXCOORD) : SV_Target {
    float3 colour = tex2D(ReShade::BackBuffer, uv).rgb;
    return lerp(colour, 1.0 - colour, Amount);
}

technique Negative {
    pass {
        VertexShader = PostProcessVS;
        PixelShader = Invert;
    }
}
