// HLSL's intrinsics that have no IR built-in, in GLSL. parse/library.rs defines the generic types.
T mad(T a, T b, T c) { return a * b + c; }
T fma(T a, T b, T c) { return a * b + c; }
T NonUniformResourceIndex(T index) { return index; }
F rcp(F x) { return 1.0 / x; }
F log10(F x) { return log2(x) * 0.30103; }
F ldexp(F x, F exponent) { return x * exp2(exponent); }
F frexp(F x, out F exponent) {
    I whole;
    F fraction = frexp(x, whole);
    exponent = F(whole);
    return abs(fraction);
}
B isfinite(F x) { return B(~floatBitsToUint(x) & 0x7f800000u); }
void sincos(F angle, out F sine, out F cosine) {
    sine = sin(angle);
    cosine = cos(angle);
}
void clip(F x) {
    if (dot(min(x, 0.0), F(1.0)) < 0.0) discard;
}
vec4 lit(float n_dot_l, float n_dot_h, float shine) {
    float specular = n_dot_l < 0.0 || n_dot_h < 0.0 ? 0.0 : pow(n_dot_h, shine);
    return vec4(1.0, max(n_dot_l, 0.0), specular, 1.0);
}
vec4 dst(vec4 a, vec4 b) { return vec4(1.0, a.y * b.y, a.z, b.w); }
ivec4 D3DCOLORtoUBYTE4(vec4 colour) { return ivec4(colour.zyxw * 255.001953); }
float f16tof32(uint bits) { return unpackHalf2x16(bits).x; }
uint f32tof16(float x) {
    uint sign_bit = (floatBitsToUint(x) >> 16u) & 0x8000u;
    uint magnitude = floatBitsToUint(x) & 0x7fffffffu;
    if (magnitude > 0x7f800000u) return sign_bit | 0x7e00u;
    if (magnitude == 0x7f800000u) return sign_bit | 0x7c00u;
    if (magnitude < 0x38800000u) return sign_bit | uint(abs(x) * 16777216.0);
    return sign_bit | min((magnitude - 0x38000000u) >> 13u, 0x7bffu);
}
float CalculateLevelOfDetail(S source, F position) { return textureQueryLod(source, position).x; }
float CalculateLevelOfDetailUnclamped(S source, F position) { return textureQueryLod(source, position).y; }
float least_level(S source, F position, float least) { return max(textureQueryLod(source, position).y, least); }
uint WaveActiveCountBits(bool bit) { return subgroupAdd(uint(bit)); }
uint WavePrefixCountBits(bool bit) { return subgroupExclusiveAdd(uint(bit)); }
