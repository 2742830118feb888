cbuffer Frame {
    float2 resolution;
    float time;
};

float4 main(float4 pixel : SV_Position) : SV_Target {
    float2 uv = pixel.xy / resolution;
    return float4(uv, 0.6 + 0.4 * sin(time), 1.0);
}
