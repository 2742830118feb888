// One tile, many paths
// floor() says which tile a pixel is in, and fract() says where in the tile.
// Every tile holds the same two arcs, but half of them are mirrored.

// Shaders have no random numbers. A hash scrambles whole numbers instead,
// and gives the same answer on every frame and every GPU.
float hash(ivec2 cell) {
    uint n = uint(cell.x) * 374761393u + uint(cell.y) * 668265263u;
    n = (n ^ (n >> 13)) * 1274126177u;
    return float(n >> 8) / 16777216.0;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    // Try it: drag 6.0 for more tiles.
    float scale = 6.0 / iResolution.y;
    vec2 p = fragCoord * scale + 0.15 * iTime;
    ivec2 cell = ivec2(floor(p));
    vec2 local = fract(p) - 0.5;

    bool mirrored = hash(cell) < 0.5;
    if (mirrored) local.x = -local.x;

    // The distance to the arc around the nearer of two opposite corners.
    vec2 corner = vec2(local.x + local.y > 0.0 ? 0.5 : -0.5);
    float d = length(local - corner) - 0.5;

    // Flipping its sign like a chessboard makes the sides agree across tiles.
    bool odd = ((cell.x + cell.y) & 1) == 1;
    if (odd != mirrored) d = -d;

    vec2 uv = fragCoord / iResolution.xy;
    vec3 land = mix(vec3(0.98, 0.45, 0.35), vec3(1.0, 0.8, 0.45), uv.x);
    vec3 water = mix(vec3(0.05, 0.2, 0.35), vec3(0.1, 0.45, 0.5), uv.y);
    water *= 1.0 - 0.6 * exp(-14.0 * abs(d));

    vec3 colour = mix(water, land, smoothstep(-scale, scale, d));
    float shore = smoothstep(-scale, scale, abs(d) - 0.025);
    fragColor = vec4(mix(vec3(1.0, 0.96, 0.88), colour, shore), 1.0);
}
