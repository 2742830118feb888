// A lit ball in front of stripes. fit.py recovers its parameters from a picture of it.
uniform vec2 centre;
uniform vec3 paint;
const float RADIUS = 0.35;
const float SOFTNESS = 0.08;

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    vec3 colour = vec3(0.2 + 0.1 * sin(4.0 * p.x + iTime));

    // A hard edge has no gradient, so this one is soft.
    float cover = smoothstep(SOFTNESS, -SOFTNESS, distance(p, centre) - RADIUS);
    if (cover > 0.0) {
        vec2 q = (p - centre) / (RADIUS + SOFTNESS);
        vec3 normal = vec3(q, sqrt(1.0 - min(dot(q, q), 1.0)));
        float light = 0.6 + 0.4 * dot(normal, normalize(vec3(-1, 1, 1)));
        colour = mix(colour, paint * light, cover);
    }
    fragColor = vec4(colour, 1);
}
