// Marching rays
// Describe a world only by the distance to its nearest surface. A ray can
// safely step that far, and again, until it has all but arrived.

#define STEPS 80

const vec3 SUN = vec3(-0.74, 0.52, 0.43);

// The distance to a wall with a row of arches, which runs along p.y.
float arcade(vec2 p, float height) {
    // mod() repeats space, so one arch makes all of them.
    p = mod(p + vec2(0.0, 1.5), 3.0) - 1.5;
    float opening = length(vec2(p.y, max(height - 2.0, 0.0))) - 1.2;
    return max(max(abs(p.x) - 0.18, -opening), height - 3.7) - 0.02;
}

float ball(vec3 p) {
    vec3 centre = vec3(0.3, 0.85 + 0.12 * sin(iTime), 0.4 * iTime + 4.5);
    return distance(p, centre) - 0.5;
}

// min() joins shapes: the floor, two crossing arcades and a ball.
float scene(vec3 p) {
    float walls = min(arcade(p.xz, p.y), arcade(p.zx, p.y));
    return min(min(p.y, walls), ball(p));
}

float march(vec3 origin, vec3 ray) {
    float t = 0.0;
    // Try it: probe `t`, and open the heat map. Edges cost the most steps.
    for (int i = 0; i < STEPS; i++) {
        float d = scene(origin + t * ray);
        if (d < 0.001 * t || t > 40.0) break;
        t += d;
    }
    return t;
}

// A surface faces the way in which the distance grows fastest.
vec3 normalAt(vec3 p) {
    vec2 e = vec2(0.004, 0.0);
    return normalize(vec3(scene(p + e.xyy), scene(p + e.yxy), scene(p + e.yyx)) - scene(p));
}

// March toward the sun. A near miss makes the soft edge of a shadow.
float sunlight(vec3 p) {
    float light = 1.0;
    float t = 0.05;
    for (int i = 0; i < 32 && light > 0.01 && t < 8.0; i++) {
        float d = scene(p + t * SUN);
        light = min(light, 30.0 * d / t);
        t += max(d, 0.04);
    }
    return smoothstep(0.0, 1.0, light);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    vec3 eye = vec3(-0.3, 1.3, 0.4 * iTime);
    vec3 ray = normalize(vec3(uv.x, uv.y + 0.2, 1.5));
    ray.xz *= mat2(0.97, 0.243, -0.243, 0.97);

    vec3 haze = mix(vec3(1.5, 1.0, 0.7), vec3(0.2, 0.5, 1.1), smoothstep(0.0, 0.5, ray.y));
    vec3 colour = haze;

    float t = march(eye, ray);
    if (t < 40.0) {
        vec3 p = eye + t * ray;
        vec3 normal = normalAt(p);
        vec3 paint = p.y < 0.03 ? vec3(0.75, 0.58, 0.45) : vec3(0.85, 0.33, 0.22);
        float shine = 0.0;
        if (ball(p) < 0.02) {
            paint = vec3(0.02, 0.42, 0.5);
            shine = 6.0 * pow(max(dot(reflect(ray, normal), SUN), 0.0), 40.0);
        }

        // In a corner, a step away from one surface is still near another.
        float open = 0.35 + 0.65 * clamp(scene(p + 0.4 * normal) / 0.4, 0.0, 1.0);
        vec3 ambient = mix(vec3(0.5, 0.26, 0.17), vec3(0.17, 0.24, 0.48), 0.5 + 0.5 * normal.y);
        vec3 direct = vec3(3.4, 2.6, 1.7) * sunlight(p + 0.02 * normal);
        vec3 lit = paint * (open * ambient + direct * max(dot(normal, SUN), 0.0)) + shine * direct;
        colour = mix(haze, lit, exp(-0.0016 * t * t));
    }
    fragColor = vec4(pow(1.0 - exp(-colour), vec3(0.55)), 1.0);
}
