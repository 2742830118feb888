// GLSL's functions that the tree has no built-in for. library.rs says what the capitals stand for.
T fma(T a, T b, T c) { return a * b + c; }
T nonuniformEXT(T value) { return value; }
F ldexp(F x, I exponent) { return x * exp2(F(exponent)); }
F frexp(F x, out I exponent) {
    U bits = floatBitsToUint(x);
    F is_set = abs(sign(x));
    exponent = (I((bits >> 23u) & 0xffu) - 126) * I(is_set);
    return uintBitsToFloat((bits & 0x807fffffu) | 0x3f000000u) * is_set;
}
F fwidthFine(F x) { return abs(dFdxFine(x)) + abs(dFdyFine(x)); }
F fwidthCoarse(F x) { return abs(dFdxCoarse(x)) + abs(dFdyCoarse(x)); }
T bitfieldExtract(T value, int offset, int bits) {
    if (bits == 0) return T(0);
    return (value << (32 - offset - bits)) >> (32 - bits);
}
T bitfieldInsert(T base, T insert, int offset, int bits) {
    if (bits == 0) return base;
    uint mask = (0xffffffffu >> (32 - bits)) << offset;
    return T((U(base) & ~mask) | ((U(insert) << offset) & mask));
}
U uaddCarry(U x, U y, out U carry) {
    U sum = x + y;
    carry = ((x & y) | ((x | y) & ~sum)) >> 31u;
    return sum;
}
U usubBorrow(U x, U y, out U borrow) {
    U difference = x - y;
    borrow = ((~x & y) | ((~x | y) & difference)) >> 31u;
    return difference;
}
void umulExtended(U x, U y, out U high, out U low) {
    U middle = (x >> 16u) * (y & 0xffffu) + (((x & 0xffffu) * (y & 0xffffu)) >> 16u);
    U other = (x & 0xffffu) * (y >> 16u) + (middle & 0xffffu);
    high = (x >> 16u) * (y >> 16u) + (middle >> 16u) + (other >> 16u);
    low = x * y;
}
void imulExtended(I x, I y, out I high, out I low) {
    U upper, lower;
    umulExtended(U(x), U(y), upper, lower);
    high = I(upper) - ((x >> 31) & y) - ((y >> 31) & x);
    low = I(lower);
}
uint packUnorm4x8(vec4 v) {
    uvec4 bytes = uvec4(round(clamp(v, 0.0, 1.0) * 255.0)) << uvec4(0u, 8u, 16u, 24u);
    return bytes.x | bytes.y | bytes.z | bytes.w;
}
uint packSnorm4x8(vec4 v) {
    uvec4 bytes = uvec4(ivec4(round(clamp(v, -1.0, 1.0) * 127.0)) & 0xff) << uvec4(0u, 8u, 16u, 24u);
    return bytes.x | bytes.y | bytes.z | bytes.w;
}
vec4 unpackUnorm4x8(uint bits) {
    uvec4 bytes = (uvec4(bits) >> uvec4(0u, 8u, 16u, 24u)) & 0xffu;
    return vec4(bytes) / 255.0;
}
vec4 unpackSnorm4x8(uint bits) {
    ivec4 bytes = (ivec4(bits) << uvec4(24u, 16u, 8u, 0u)) >> 24u;
    return max(vec4(bytes) / 127.0, -1.0);
}
vec2 textureQueryLod(S source, F position) {
    F texels = position * F(textureSize(source, 0));
    float level = log2(max(length(dFdx(texels)), length(dFdy(texels))));
    return vec2(clamp(level, 0.0, float(textureQueryLevels(source) - 1)), level);
}
V textureGatherOffsets(S source, F at, ivec2 by[4]) {
    return V(textureGatherOffset(source, at, by[0]).w, textureGatherOffset(source, at, by[1]).w,
        textureGatherOffset(source, at, by[2]).w, textureGatherOffset(source, at, by[3]).w);
}
V nearest_by_gather(S source, F position) {
    vec2 size = vec2(textureSize(source, 0).xy);
    position.xy = (floor(position.xy * size) + 1.0) / size;
    return V(textureGather(source, position, 0).w, textureGather(source, position, 1).w,
        textureGather(source, position, 2).w, textureGather(source, position, 3).w);
}
V nearest_texel(S source, F position, float level) {
    int mip = clamp(int(level + 0.5), 0, textureQueryLevels(source) - 1);
    I size = textureSize(source, mip);
    return texelFetch(source, min(I(position * F(size)), size - 1), mip);
}
V nearest_in_array(S source, vec3 position, float level) {
    int mip = clamp(int(level + 0.5), 0, textureQueryLevels(source) - 1);
    ivec3 size = textureSize(source, mip);
    ivec3 texel = ivec3(position.xy * vec2(size.xy), max(position.z + 0.5, 0.0));
    return texelFetch(source, min(texel, size - 1), mip);
}
T subgroupBroadcast(T value, uint lane) { return subgroupShuffle(value, lane); }
T subgroupShuffleXor(T value, uint mask) { return subgroupShuffle(value, gl_SubgroupInvocationID ^ mask); }
T subgroupShuffleUp(T value, uint delta) { return subgroupShuffle(value, gl_SubgroupInvocationID - delta); }
T subgroupShuffleDown(T value, uint delta) { return subgroupShuffle(value, gl_SubgroupInvocationID + delta); }
T subgroupInclusiveAdd(T value) { return subgroupExclusiveAdd(value) + value; }
T subgroupInclusiveMul(T value) { return subgroupExclusiveMul(value) * value; }
bool subgroupBallotBitExtract(uvec4 ballot, uint lane) { return ((ballot[lane >> 5u] >> (lane & 31u)) & 1u) != 0u; }
bool subgroupInverseBallot(uvec4 ballot) { return subgroupBallotBitExtract(ballot, gl_SubgroupInvocationID); }
uint count_bits_below(uvec4 ballot, uint lane) {
    uint count = 0u;
    for (uint word = 0u; word < lane >> 5u; word++) count += uint(bitCount(ballot[word]));
    return count + uint(bitCount(ballot[min(lane >> 5u, 3u)] & ((1u << (lane & 31u)) - 1u)));
}
uint subgroupBallotBitCount(uvec4 ballot) { return count_bits_below(ballot, gl_SubgroupSize); }
uint subgroupBallotExclusiveBitCount(uvec4 ballot) { return count_bits_below(ballot, gl_SubgroupInvocationID); }
uint subgroupBallotInclusiveBitCount(uvec4 ballot) { return count_bits_below(ballot, gl_SubgroupInvocationID + 1u); }
