// Lost in translation
// Each stripe leans on something that GLSL does and another language does
// not. Open the notes (the light bulb on each pane) to see what it took.

// GLSL's mod() rounds down, so the pattern carries on left of zero.
float saw(float x) {
    return mod(x, 1.0);
}

// A store to several components at once, and a change to a parameter.
float spin(vec3 p) {
    p.xz *= mat2(cos(iTime), sin(iTime), -sin(iTime), cos(iTime));
    return 0.5 + 0.5 * sin(4.0 * p.x + p.y);
}

// `inout` copies a value in, and back out.
float take(inout float supply) {
    supply *= 0.5;
    return supply;
}

// Only one side of ?: may run, because each has an effect.
float choose(float x) {
    float supply = 2.0;
    float taken = fract(x) < 0.5 ? take(supply) : take(supply) * take(supply);
    return taken * supply;
}

// Two functions with one name, and a name that is a keyword elsewhere.
float wave(float lambda) {
    return 0.5 + 0.5 * cos(6.28 * lambda);
}

float wave(vec2 p) {
    return wave(p.x) * wave(p.y);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = fragCoord / iResolution.xy;
    float x = 8.0 * uv.x - 4.0 + sin(0.5 * iTime);

    // A variable without a value starts at zero.
    float value;
    switch (int(uv.y * 4.0)) {
        case 3: value += saw(x); break;
        case 2: value += spin(vec3(x, 12.0 * uv.y, 1.0)); break;
        case 1: value += choose(x); break;
        default: value += wave(vec2(x, 4.0 * uv.y + 0.5));
    }

    vec3 hue = 0.6 + 0.4 * cos(1.1 * floor(uv.y * 4.0) + vec3(0.0, 1.6, 3.4));
    fragColor = vec4(mix(vec3(0.07, 0.07, 0.16), hue, value), 1.0);
}
