// The polyfills of the IR's built-ins, named as in the built-in table. The first overload that matches is imported.
// T is the type of the first argument, R is the result type, and U has T's width and unsigned components.
// They are imported after a target's other transforms, so each body must be valid as it stands in WGSL and in HLSL.
T mod(T x, T y) { return x - y * floor(x / y); }
T asinh(T x) { return sign(x) * log(abs(x) + sqrt(x * x + 1.0)); }
T acosh(T x) { return log(x + sqrt(x * x - 1.0)); }
T atanh(T x) { return 0.5 * log((1.0 + x) / (1.0 - x)); }
bool isnan(float x) { return (floatBitsToUint(x) & 0x7fffffffu) > 0x7f800000u; }
R isnan(T x) { return greaterThan(floatBitsToUint(x) & U(0x7fffffffu), U(0x7f800000u)); }
bool isinf(float x) { return (floatBitsToUint(x) & 0x7fffffffu) == 0x7f800000u; }
R isinf(T x) { return equal(floatBitsToUint(x) & U(0x7fffffffu), U(0x7f800000u)); }
uint packSnorm2x16(vec2 x) {
    uvec2 halves = uvec2(ivec2(round(clamp(x, -1.0, 1.0) * 32767.0))) & 0xffffu;
    return halves.x | (halves.y << 16);
}
uint packUnorm2x16(vec2 x) {
    uvec2 halves = uvec2(round(clamp(x, 0.0, 1.0) * 65535.0));
    return halves.x | (halves.y << 16);
}
vec2 unpackSnorm2x16(uint x) {
    return max(vec2(ivec2(x << 16, x) >> 16) / 32767.0, -1.0);
}
vec2 unpackUnorm2x16(uint x) { return vec2(x & 0xffffu, x >> 16) / 65535.0; }
R outerProduct(T column, vec2 row) {
    return R(column * row.x, column * row.y);
}
R outerProduct(T column, vec3 row) {
    return R(column * row.x, column * row.y, column * row.z);
}
R outerProduct(T column, vec4 row) {
    return R(column * row.x, column * row.y, column * row.z, column * row.w);
}
mat2 inverse(mat2 m) {
    return mat2(m[1][1], -m[0][1], -m[1][0], m[0][0]) * (1.0 / determinant(m));
}
mat3 inverse(mat3 m) {
    return transpose(mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]))) * (1.0 / determinant(m));
}
mat4 inverse(mat4 m) {
    vec3 s = cross(m[0].xyz, m[1].xyz);
    vec3 t = cross(m[2].xyz, m[3].xyz);
    vec3 u = m[0].xyz * m[1].w - m[1].xyz * m[0].w;
    vec3 v = m[2].xyz * m[3].w - m[3].xyz * m[2].w;
    vec4 row0 = vec4(cross(m[1].xyz, v) + t * m[1].w, -dot(m[1].xyz, t));
    vec4 row1 = vec4(cross(v, m[0].xyz) - t * m[0].w, dot(m[0].xyz, t));
    vec4 row2 = vec4(cross(m[3].xyz, u) + s * m[3].w, -dot(m[3].xyz, s));
    vec4 row3 = vec4(cross(u, m[2].xyz) - s * m[2].w, dot(m[2].xyz, s));
    return transpose(mat4(row0, row1, row2, row3)) * (1.0 / (dot(s, v) + dot(t, u)));
}
float project(vec2 p) { return p.x / p.y; }
float project(vec3 p) { return p.x / p.z; }
float project(vec4 p) { return p.x / p.w; }
vec2 project(vec3 p) { return p.xy / p.z; }
vec2 project(vec4 p) { return p.xy / p.w; }
vec3 project(vec4 p) { return p.xyz / p.w; }
T select(T a, T b, bvec2 mask) {
    return T(mask.x ? b.x : a.x, mask.y ? b.y : a.y);
}
T select(T a, T b, bvec3 mask) {
    return T(mask.x ? b.x : a.x, mask.y ? b.y : a.y, mask.z ? b.z : a.z);
}
T select(T a, T b, bvec4 mask) {
    return T(mask.x ? b.x : a.x, mask.y ? b.y : a.y, mask.z ? b.z : a.z, mask.w ? b.w : a.w);
}
T runtime(T value) { return value; }
T mix(T a, T b, T t) { return a + (b - a) * t; }
double dot(double a, double b) { return a * b; }
double dot(dvec2 a, dvec2 b) { return a.x * b.x + a.y * b.y; }
double dot(dvec3 a, dvec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
double dot(dvec4 a, dvec4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
bool subgroupAllEqual(T x) { return subgroupAll(x == subgroupBroadcastFirst(x)); }
R subgroupAllEqual(T x) { return R(subgroupAnd(U(equal(x, subgroupBroadcastFirst(x))))); }
