// Tracing rays
// Send a ray from the eye through each pixel. Where it meets a sphere is the
// root of a quadratic; from there it bounces on and gathers more light.

#define BOUNCES 4
#define FAR 1e4

struct Sphere {
    vec3 centre;
    float radius;
    vec3 tint;
};

const Sphere SPHERES[3] = Sphere[](
    Sphere(vec3(0.0, 1.0, 0.0), 1.0, vec3(0.85, 0.87, 0.9)),
    Sphere(vec3(-1.8, 0.6, 0.6), 0.6, vec3(1.0, 0.68, 0.25)),
    Sphere(vec3(1.6, 0.45, 0.9), 0.45, vec3(0.9, 0.25, 0.3))
);

float hit(Sphere sphere, vec3 origin, vec3 ray) {
    vec3 toCentre = sphere.centre - origin;
    float along = dot(toCentre, ray);
    float inside = sphere.radius * sphere.radius - dot(toCentre, toCentre) + along * along;
    return inside > 0.0 && along > 0.0 ? along - sqrt(inside) : FAR;
}

vec3 sky(vec3 ray) {
    vec3 colour = mix(vec3(1.0, 0.62, 0.42), vec3(0.08, 0.2, 0.5), sqrt(max(ray.y, 0.0)));
    return colour + 6.0 * pow(max(dot(ray, vec3(0.48, 0.6, 0.64)), 0.0), 120.0);
}

vec3 ground(vec3 p, float range) {
    float check = sin(3.0 * p.x) * sin(3.0 * p.z);
    float blur = 0.004 * range * range;
    vec3 colour = mix(vec3(0.03, 0.06, 0.11), vec3(0.6, 0.55, 0.52), smoothstep(-blur, blur, check));
    // Each sphere hides a part of the sky from the ground near it.
    for (int i = 0; i < SPHERES.length(); i++) {
        colour *= 1.0 - pow(SPHERES[i].radius / distance(p, SPHERES[i].centre), 3.0);
    }
    return mix(sky(vec3(1, 0, 0)), colour, exp(-0.002 * range * range));
}

vec3 trace(vec3 origin, vec3 ray) {
    vec3 tint = vec3(1.0);
    // Try it: set BOUNCES to 1, 2 and 3.
    for (int bounce = 0; bounce < BOUNCES; bounce++) {
        float range = ray.y < 0.0 ? min(-origin.y / ray.y, FAR) : FAR;
        int nearest = -1;
        for (int i = 0; i < SPHERES.length(); i++) {
            float t = hit(SPHERES[i], origin, ray);
            if (t < range) {
                range = t;
                nearest = i;
            }
        }
        origin += range * ray;
        if (nearest < 0) return tint * (range < FAR ? ground(origin, range) : sky(ray));

        // Any surface is a perfect mirror at a grazing angle.
        vec3 normal = normalize(origin - SPHERES[nearest].centre);
        float grazing = pow(max(1.0 + dot(ray, normal), 0.0), 5.0);
        tint *= mix(SPHERES[nearest].tint, vec3(1.0), grazing);
        ray = reflect(ray, normal);
    }
    return 0.1 * tint;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (2.0 * fragCoord - iResolution.xy) / iResolution.y;

    float orbit = 0.15 * iTime - 0.4;
    vec3 eye = vec3(5.0 * sin(orbit), 1.5, 5.0 * cos(orbit));
    vec3 forward = normalize(vec3(0.0, 0.8, 0.0) - eye);
    vec3 right = normalize(cross(forward, vec3(0, 1, 0)));
    vec3 ray = normalize(p.x * right + p.y * cross(right, forward) + 2.8 * forward);

    fragColor = vec4(sqrt(trace(eye, ray)), 1.0);
}
