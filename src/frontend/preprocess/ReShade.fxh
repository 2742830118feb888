// Stands in for ReShade's header of this name, with the names that effects use from it.
#ifndef RESHADE_STAND_IN
#define RESHADE_STAND_IN

#ifndef RESHADE_DEPTH_INPUT_IS_UPSIDE_DOWN
#define RESHADE_DEPTH_INPUT_IS_UPSIDE_DOWN 0
#endif
#ifndef RESHADE_DEPTH_INPUT_IS_REVERSED
#define RESHADE_DEPTH_INPUT_IS_REVERSED 1
#endif
#ifndef RESHADE_DEPTH_INPUT_IS_LOGARITHMIC
#define RESHADE_DEPTH_INPUT_IS_LOGARITHMIC 0
#endif
#ifndef RESHADE_DEPTH_LINEARIZATION_FAR_PLANE
#define RESHADE_DEPTH_LINEARIZATION_FAR_PLANE 1000.0
#endif

#define BUFFER_SCREEN_SIZE ReShade::ScreenSize
#define BUFFER_PIXEL_SIZE ReShade::PixelSize
#define BUFFER_ASPECT_RATIO ReShade::AspectRatio

namespace ReShade {
    static const float2 ScreenSize = float2(BUFFER_WIDTH, BUFFER_HEIGHT);
    static const float2 PixelSize = 1.0 / ScreenSize;
    static const float AspectRatio = ScreenSize.x / ScreenSize.y;
    float2 GetScreenSize() { return ScreenSize; }
    float2 GetPixelSize() { return PixelSize; }
    float GetAspectRatio() { return AspectRatio; }

    texture BackBufferTex : COLOR;
    sampler BackBuffer { Texture = BackBufferTex; };
    texture DepthBufferTex : DEPTH;
    sampler DepthBuffer { Texture = DepthBufferTex; };

    float GetLinearizedDepth(float2 uv) {
#if RESHADE_DEPTH_INPUT_IS_UPSIDE_DOWN
        uv.y = 1.0 - uv.y;
#endif
        float stored = tex2Dlod(DepthBuffer, float4(uv, 0.0, 0.0)).r;
#if RESHADE_DEPTH_INPUT_IS_LOGARITHMIC
        stored = 100.0 * (pow(1.01, stored) - 1.0);
#endif
#if RESHADE_DEPTH_INPUT_IS_REVERSED
        stored = 1.0 - stored;
#endif
        return stored / lerp(RESHADE_DEPTH_LINEARIZATION_FAR_PLANE, 1.0, stored);
    }
}

void PostProcessVS(uint corner : SV_VertexID, out float4 position : SV_Position, out float2 uv : TEXCOORD) {
    uv = 2.0 * float2(corner == 2, corner == 1);
    position = float4(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0);
}
#endif
