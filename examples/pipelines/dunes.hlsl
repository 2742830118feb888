// From HLSL
// A pixel shader as Direct3D takes it. Semantics such as SV_Position say what
// each value is for, and y counts from the top.

// The preview fills in constants with familiar names.
cbuffer Frame : register(b0) {
    float2 resolution;
    float time;
};

static const int RIDGES = 7;
static const float3 HAZE = float3(1.00, 0.72, 0.48);

float height(float x, float ridge) {
    return 0.05 * sin(2.3 * x + 5.1 * ridge) + 0.025 * abs(sin(3.1 * x - 2.7 * ridge));
}

float4 main(float4 pixel : SV_Position) : SV_Target {
    float2 p = float2(pixel.x - 0.5 * resolution.x, pixel.y) / resolution.y;

    // HLSL widens a scalar to a vector wherever one is needed.
    float3 colour = lerp(float3(0.30, 0.22, 0.50), HAZE, saturate(2.2 * p.y));
    float sun = distance(p, float2(0.3, 0.3));
    colour += 0.012 / max(sun - 0.05, 0.012) * float3(1.0, 0.7, 0.4);

    // From far to near. Nearer ridges are darker, and pass more quickly.
    for (int i = 0; i < RIDGES; i++) {
        float nearness = (i + 1.0) / RIDGES;
        float x = p.x * (2.6 - 1.7 * nearness) + 0.12 * time * nearness;
        float below = p.y - 0.42 - 0.45 * nearness * nearness - height(x, i) * (0.5 + nearness);
        float3 sand = lerp(HAZE * 0.9, float3(0.22, 0.06, 0.14), nearness) * (1.0 - 1.5 * saturate(below));
        colour = lerp(colour, sand, saturate(below * resolution.y));
    }
    return float4(colour, 1.0);
}
