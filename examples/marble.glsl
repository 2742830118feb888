// Marbled ink
// Smooth noise, added to itself at finer and finer scales, looks like cloud.
// Use one cloud to push another around, and it starts to flow.

#define OCTAVES 4

float hash(vec2 corner) {
    uvec2 cell = uvec2(ivec2(corner));
    uint n = cell.x * 374761393u + cell.y * 668265263u;
    n = (n ^ (n >> 13)) * 1274126177u;
    return float(n >> 8) / 16777216.0;
}

// A random height at each corner of a grid, blended in between.
float noise(vec2 p) {
    vec2 corner = floor(p);
    vec2 t = smoothstep(0.0, 1.0, fract(p));
    float below = mix(hash(corner), hash(corner + vec2(1, 0)), t.x);
    float above = mix(hash(corner + vec2(0, 1)), hash(corner + 1.0), t.x);
    return mix(below, above, t.y);
}

// Each octave is twice as fine, fainter, and turned to hide the grid.
float cloud(vec2 p) {
    float sum = 0.0;
    float strength = 0.55;
    for (int i = 0; i < OCTAVES; i++) {
        sum += strength * noise(p);
        p = mat2(1.6, 1.2, -1.2, 1.6) * p + 7.0;
        strength *= 0.42;
    }
    return sum;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = 2.0 * fragCoord / iResolution.y;

    // Try it: drag 3.2 down to zero to see the cloud that is being stirred.
    vec2 push = vec2(cloud(p + 0.05 * iTime), cloud(p + 9.0 - 0.04 * iTime));
    float ink = cloud(0.7 * p + 3.2 * push);

    vec3 colour = vec3(0.02, 0.04, 0.13);
    colour = mix(colour, vec3(0.04, 0.33, 0.48), smoothstep(0.25, 0.48, ink));
    colour = mix(colour, vec3(0.45, 0.78, 0.78), smoothstep(0.45, 0.62, ink));
    colour = mix(colour, vec3(0.97, 0.95, 0.89), smoothstep(0.58, 0.72, ink));
    colour *= 0.93 + 0.07 * sin(110.0 * ink);

    // Gold follows one contour. fwidth() says how much `ink` changes from one
    // pixel to the next, which keeps the vein's edge sharp but smooth.
    float vein = smoothstep(0.0, 1.5 * fwidth(ink), abs(ink - 0.44) - 0.008 * push.x);
    vec3 gold = vec3(1.0, 0.76, 0.36) * (0.55 + 0.8 * push.y);
    fragColor = vec4(mix(gold, colour, vein), 1.0);
}
