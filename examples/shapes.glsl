// Shapes from distances
// A shader cannot draw a circle. It can ask how far each pixel is from one:
// the answer is negative inside, zero on the edge and positive outside.

float circle(vec2 p, float radius) {
    return length(p) - radius;
}

float box(vec2 p, vec2 halfSize) {
    vec2 beyond = abs(p) - halfSize;
    return length(max(beyond, 0.0)) + min(max(beyond.x, beyond.y), 0.0);
}

// min() joins two shapes. This version melts them together where they near.
float melt(float a, float b, float reach) {
    float overlap = max(reach - abs(a - b), 0.0) / reach;
    return min(a, b) - overlap * overlap * reach * 0.25;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    // Zero in the middle, and the same scale across as up.
    vec2 p = (2.0 * fragCoord - iResolution.xy) / iResolution.y;

    // Try it: drag in the picture to move the circle.
    vec2 centre = vec2(0.8 * cos(iTime * 0.7), 0.3 * sin(iTime));
    if (iMouse.z > 0.0) {
        centre = (2.0 * iMouse.xy - iResolution.xy) / iResolution.y;
    }
    float d = melt(circle(p - centre, 0.3), box(p, vec2(0.3)) - 0.05, 0.45);

    // Contour lines show the distance, as on a map.
    vec3 colour = d < 0.0 ? vec3(1.0, 0.55, 0.4) : vec3(0.2, 0.42, 0.7);
    colour *= (0.88 + 0.12 * cos(d * 70.0)) * exp(-0.8 * abs(d));

    // An edge that fades over a pixel or two looks smooth.
    float pixel = 2.0 / iResolution.y;
    colour = mix(vec3(1.0), colour, smoothstep(pixel, 2.5 * pixel, abs(d)));

    fragColor = vec4(colour, 1.0);
}
