// A Julia set
// Square a complex number and add a constant, again and again. Each pixel is
// a starting point, coloured by how soon it flies away.

#define ROUNDS 160

vec2 square(vec2 z) {
    return vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 z = 0.92 * (2.0 * fragCoord - iResolution.xy) / iResolution.y;

    // The constant decides the whole shape. Try it: drag in the picture.
    vec2 c = vec2(-0.775, 0.156) + 0.012 * sin(0.2 * iTime + vec2(0.0, 1.6));
    if (iMouse.z > 0.0) c = 2.0 * iMouse.xy / iResolution.xy - 1.0;

    // Try it: probe `z` in the loop, then click a pixel to read its path round
    // by round. The heat map shows which pixels cost the most.
    int rounds = 0;
    while (rounds < ROUNDS && dot(z, z) < 256.0) {
        z = square(z) + c;
        rounds++;
    }

    // A count makes bands. How far the last step overshot smooths them away.
    float escape = float(rounds);
    if (rounds < ROUNDS) escape += 3.0 - log2(log2(dot(z, z)));
    float t = max(escape, 0.0) / float(ROUNDS);

    vec3 colour = mix(vec3(0.01, 0.01, 0.06), vec3(0.1, 0.22, 0.6), smoothstep(0.0, 0.12, t));
    colour = mix(colour, vec3(0.85, 0.25, 0.45), smoothstep(0.1, 0.3, t));
    colour = mix(colour, vec3(1.0, 0.75, 0.35), smoothstep(0.25, 0.55, t));
    colour = mix(colour, vec3(1.0, 0.98, 0.9), smoothstep(0.5, 1.0, t));
    fragColor = vec4(colour, 1.0);
}
