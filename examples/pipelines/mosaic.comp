// Threads that work together
// A compute shader has no pixels, only numbered threads in groups. Each group
// here paints a tile, and finds the tile's mean colour in memory that its 64
// threads share. A fragment shader cannot do that.
#version 430

layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba8, binding = 0) writeonly uniform image2D picture;
uniform float time;

shared vec3 sums[64];

vec3 plasma(vec2 p) {
    float wave = sin(5.0 * p.x + time) + sin(4.0 * p.y - 0.7 * time) + sin(9.0 * length(p) - time);
    return 0.55 + 0.45 * cos(1.3 * wave + vec3(0.0, 0.9, 2.0));
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec2 size = vec2(imageSize(picture));
    vec2 p = (vec2(pixel) - 0.5 * size) / size.y;
    vec3 own = plasma(p);

    // In each round, half as many threads add two sums into one. No thread
    // passes a barrier until all have reached it.
    uint me = gl_LocalInvocationIndex;
    sums[me] = own;
    barrier();
    for (uint count = 32u; count > 0u; count /= 2u) {
        if (me < count) sums[me] += sums[me + count];
        barrier();
    }
    vec3 mean = sums[0] / 64.0;

    // The tiles stand to the right of a line that sways.
    bool isGrout = gl_LocalInvocationID.x == 0u || gl_LocalInvocationID.y == 0u;
    vec3 tile = isGrout ? 0.35 * mean : mean;
    imageStore(picture, pixel, vec4(p.x > 0.3 * sin(0.5 * time) - 0.4 ? tile : own, 1.0));
}
