// A kaleidoscope with sliders
// Declare a uniform, and it gets a control under the picture and becomes an
// input of every translation. Each starts at zero.

uniform int extraMirrors;
uniform float twist;
uniform float zoom;
uniform vec3 tintColour;

#define TAU 6.2831853

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (2.0 * fragCoord - iResolution.xy) / iResolution.y;

    // In polar coordinates, a ring of mirrors is a mod() and an abs().
    float radius = length(p);
    float wedge = TAU / float(max(8 + extraMirrors, 1));
    float angle = atan(p.y, p.x) + twist * radius;
    angle = abs(mod(angle, wedge) - 0.5 * wedge);
    p = radius * exp(-zoom) * vec2(cos(angle), sin(angle));

    // Fold the plane a few times more, and draw a ring on each layer.
    vec3 light = 0.15 * tintColour;
    for (int layer = 0; layer < 5; layer++) {
        float turn = 0.6 + 0.25 * sin(0.15 * iTime);
        p = mat2(cos(turn), sin(turn), -sin(turn), cos(turn)) * p;
        p = abs(p * 1.45) - vec2(0.5, 0.22);

        float ring = abs(length(p) - 0.33);
        vec3 hue = 0.5 + 0.5 * cos(0.8 * float(layer) + 2.0 * radius + vec3(0, 1.4, 3));
        light += hue * hue * 0.022 / (ring + 0.012);
    }

    fragColor = vec4(1.0 - exp(-light * exp(-0.35 * radius * radius) * 1.6), 1.0);
}
