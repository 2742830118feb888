#define STEPS_N 80
#define SATURATE_N(x) clamp(x, 0.0, 1.0)

struct Hit_N {
    float distance;
    vec3 albedo;
};

mat2 turn_N(float angle) {
    float c = cos(angle), s = sin(angle);
    return mat2(c, s, -s, c);
}

float hash_N(vec3 p) {
    p = fract(p * vec3(0.113, 0.127, 0.139));
    p += dot(p, p.zxy + 23.7);
    return fract((p.x + p.y) * p.z);
}

// A grid of spinning boxes over a floor.
Hit_N scene_N(vec3 p) {
    vec3 cell = floor(p / 4.0);
    vec3 q = vec3(mod(p.x, 4.0) - 2.0, p.y, mod(p.z, 4.0) - 2.0);
    q.xz *= turn_N(iTime + 6.0 * hash_N(cell));
    vec3 d = abs(q) - 0.7;
    float box = length(max(d, 0.0)) + min(max(d.x, max(d.y, d.z)), 0.0) - 0.1;
    float ground = p.y + 0.8;
    return Hit_N(min(box, ground), box < ground ? 0.5 + 0.5 * cos(cell + vec3(0, 2, 4)) : vec3(0.4));
}

vec3 normal_N(vec3 p) {
    const vec2 e = vec2(1e-3, 0.0);
    return normalize(vec3(scene_N(p + e.xyy).distance, scene_N(p + e.yxy).distance, scene_N(p + e.yyx).distance)
                     - scene_N(p).distance);
}

bool march_N(vec3 origin, vec3 ray, out float t) {
    t = 0.0;
    for (int i = 0; i < STEPS_N && t < 40.0; i++) {
        float d = scene_N(origin + t * ray).distance;
        if (d < 1e-3) return true; // close enough
        t += d;
    }
    return false;
}

vec3 render_N(vec2 uv) {
    vec3 origin = vec3(0.0, 2.0, iTime), ray = normalize(vec3(uv, 1.6));
    ray.yz *= turn_N(-0.3);
    vec3 sky = mix(vec3(0.8, 0.85, 0.9), vec3(0.3, 0.5, 0.9), SATURATE_N(ray.y));
    float t;
    if (!march_N(origin, ray, t)) return sky;
    vec3 p = origin + t * ray, n = normal_N(p);
    float light = 0.2 + 0.8 * SATURATE_N(dot(n, normalize(vec3(1, 2, -1))));
    return pow(mix(scene_N(p).albedo * light, sky, smoothstep(10.0, 40.0, t)), vec3(0.4545));
}

