// Stained glass
// Scatter points, and give each pixel the colour of the nearest one. With one
// point to a grid square, only the squares close by need looking at.

vec3 hash(vec2 square) {
    uvec2 cell = uvec2(ivec2(square));
    uint n = cell.x * 374761393u + cell.y * 668265263u;
    uvec3 bits = (n ^ (n >> 13)) * uvec3(1274126177u, 2246822519u, 3266489917u);
    return vec3(bits >> 8) / 16777216.0;
}

vec2 pointIn(vec2 square) {
    return square + 0.5 + 0.38 * sin(0.3 * iTime + 6.28 * hash(square).xy);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    vec2 p = uv * 3.2;

    // First, find the nearest point.
    vec2 home = floor(p);
    vec2 nearest = pointIn(home);
    for (int i = 0; i < 9; i++) {
        vec2 square = floor(p) + vec2(i % 3 - 1, i / 3 - 1);
        vec2 point = pointIn(square);
        if (distance(p, point) < distance(p, nearest)) {
            nearest = point;
            home = square;
        }
    }

    // Then the nearest border, which lies halfway to a neighbour.
    // Try it: select `border` in the last line that uses it, and press Probe.
    float border = 1.0;
    for (int i = 0; i < 9; i++) {
        if (i == 4) continue;
        vec2 other = pointIn(home + vec2(i % 3 - 1, i / 3 - 1));
        vec2 across = normalize(other - nearest);
        border = min(border, dot(0.5 * (nearest + other) - p, across));
    }

    // The sun stands behind the window, and warms the panes near it.
    vec2 sun = vec2(0.7 * sin(0.25 * iTime), 0.25);
    vec3 chance = hash(home);
    float hue = 0.62 * distance(nearest / 3.2, sun) + 0.45 * chance.z;
    vec3 glass = 0.5 + 0.5 * cos(2.9 * hue + vec3(-0.7, 0.9, 2.9));
    float light = 0.5 + 0.7 * chance.x + 3.0 * exp(-3.0 * distance(uv, sun));

    vec3 colour = (glass * glass + 0.02) * light;
    colour *= 0.25 + 0.75 * smoothstep(0.0, 0.3, border);
    colour = mix(vec3(0.004), colour, smoothstep(0.025, 0.045, border));
    fragColor = vec4(sqrt(1.0 - exp(-1.4 * colour)), 1.0);
}
