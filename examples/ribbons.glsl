// Ribbons of light
// Sines make the motion and the colours. Light adds up, so a loop can lay
// down one glowing thread after another.

#define THREADS 28
#define TAU 6.2831853

// Three cosines, out of step with each other, walk around the rainbow.
vec3 palette(float t) {
    return 0.55 + 0.45 * cos(TAU * (t + vec3(0.0, 0.25, 0.5)));
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    vec3 light = vec3(0.004, 0.003, 0.015);

    for (int i = 0; i < THREADS; i++) {
        float along = float(i) / float(THREADS);

        // Two waves that travel opposite ways never quite repeat.
        float height = 0.38 * sin(1.3 * p.x + 0.5 * iTime + 2.6 * along)
                     + 0.20 * sin(2.3 * p.x - 0.7 * iTime + 5.5 * along);

        // Dividing by distance makes a glow. Try it: drag 0.00011.
        float d = p.y - height;
        float glow = 0.00011 / (d * d + 0.00012);
        light += glow * palette(0.6 * along + 0.1 * p.x + 0.03 * iTime);
    }

    // Squeeze any amount of light into 0 to 1, then encode it for the screen.
    fragColor = vec4(sqrt(1.0 - exp(-light * light * 0.6 - light * 0.5)), 1.0);
}
