// Reduces a 32-bit result to the values of a 16-bit type. library.rs explains the capital letters.
U wrap_to_uint16(U x) { return x & 0xffffu; }
I wrap_to_int16(I x) { return (x << 16) >> 16; }
F round_to_float16(F x) {
    U exponent = clamp(floatBitsToUint(x) & 0x7f800000u, 0x38800000u, 0x47800000u);
    F rounded = roundEven(x * uintBitsToFloat(0x84000000u - exponent)) * uintBitsToFloat(exponent - 0x05000000u);
    return rounded * mix(F(1.0), F(1e38), step(65536.0, abs(rounded)));
}
