// Aurora
// Paste any Shadertoy shader over this one, or change it as it runs.
// Point at code to see what it becomes below. Click a number to drag it.

#define LAYERS 20

float hash(vec2 cell) {
    vec2 p = fract(cell * vec2(0.3713, 0.6829));
    p += dot(p, p.yx + 31.7);
    return fract(p.x * p.y);
}

// A line that wanders between 0 and 1.
float noise(float x) {
    float t = smoothstep(0.0, 1.0, fract(x));
    return mix(hash(vec2(floor(x), 7.0)), hash(vec2(floor(x) + 1.0, 7.0)), t);
}

// Curtains of light, as a stack of thin slices through the sky.
vec3 aurora(vec2 p, float jitter) {
    vec3 light = vec3(0.0);
    for (int i = 0; i < LAYERS; i++) {
        float height = (float(i) + jitter) / float(LAYERS);
        vec2 q = vec2(p.x, 1.0) * (1.0 + 1.1 * height) / (p.y + 0.22);
        float fold = q.y + 0.3 * q.x + 0.4 * sin(1.2 * q.x + 0.2 * iTime + 1.3)
                   + 0.2 * sin(3.1 * q.x + 1.7 * q.y - 0.4 * iTime);
        float gap = mod(fold - 0.75, 1.9) - 0.95;
        float rays = 0.35 + noise(13.0 * p.x + 4.0 * fold + 0.5 * iTime);
        vec3 glow = mix(vec3(0.0, 1.0, 0.3), vec3(1.0, 0.0, 1.5), height * sqrt(height));
        glow *= min(12.0 * height, 1.0) * rays;
        light += glow * exp(-2.2 * height - 0.2 * q.y - 40.0 * gap * gap);
    }
    return light * light * 0.14 + light * 0.12;
}

float ridge(float x) {
    float height = 0.0;
    for (float scale = 1.0; scale < 40.0; scale *= 2.3) {
        height += abs(mod(x * scale + 1.7 * noise(x * scale), 2.0) - 1.0) / scale;
    }
    return height;
}

vec3 landscape(vec2 p, float jitter) {
    vec3 colour = mix(vec3(0.02, 0.1, 0.2), vec3(0.002, 0.002, 0.03), sqrt(p.y / 1.5));

    vec2 grid = p * 45.0;
    float star = pow(hash(floor(grid)), 40.0);
    colour += star * max(1.0 - 5.0 * length(fract(grid) - 0.5), 0.0);
    colour += aurora(p, jitter);

    // Three ranges of mountains, each darker than the one behind it.
    for (float range = 0.0; range < 3.0; range++) {
        float top = ridge(p.x * (1.1 - 0.2 * range) + 5.3 * range) * (0.22 - 0.06 * range);
        vec3 rock = vec3(0.008, 0.035, 0.08) * exp(-1.1 * range - 2.5 * p.y);
        colour = mix(rock, colour, smoothstep(0.0, 3.0 / iResolution.y, p.y - top));
    }
    return colour;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    p.y += 0.45;

    // Below the horizon lies a lake: the same view, mirrored and rippled.
    bool lake = p.y < 0.0;
    if (lake) {
        float ripple = noise(14.0 / (0.12 - p.y) + 2.0 * sin(3.0 * p.x) + iTime) - 0.5;
        p.xy *= vec2(1.0, -1.35);
        p.x += 0.09 * ripple * p.y;
    }

    vec3 colour = landscape(p, hash(fragCoord)) * (lake ? 0.5 : 1.0);
    fragColor = vec4(sqrt(1.0 - exp(-colour)), 1.0);
}
