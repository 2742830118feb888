// A gradient
// A shader is one function, run once for every pixel. It is told where the
// pixel is, and answers with a colour.

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    // fragCoord counts pixels from the bottom left. Divided by the size of
    // the picture, it runs from 0 to 1 whatever that size is.
    vec2 uv = fragCoord / iResolution.xy;

    // A colour is red, green and blue, each from 0 to 1.
    // Try it: click one of these numbers, and drag the handle that appears.
    vec3 low = vec3(1.00, 0.62, 0.35);
    vec3 high = vec3(0.16, 0.12, 0.48);

    // mix() gives `low` at 0, `high` at 1, and a blend in between.
    vec3 colour = mix(low, high, uv.y);

    // iTime counts seconds, so anything that uses it moves.
    colour.r += 0.25 * uv.x * sin(iTime);

    fragColor = vec4(colour, 1.0);
}
