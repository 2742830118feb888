// The functions that the draws of blit.rs share. Each draw adds its own entry point.

fn get_unit_vector(index: u32) -> vec3f {
    return vec3f(vec3u(0, 1, 2) == vec3u(index));
}

// Returns the color of three spheres on a checkered floor, and the distance as a fraction of the far plane's.
fn trace_test_scene(uv: vec2f, aspect: f32) -> vec4f {
    let ray = normalize(vec3f((uv.x - 0.5) * aspect, 0.38 - uv.y, 1.1));
    let sun = normalize(vec3f(-0.5, 0.6, -0.6));
    let glow = pow(max(dot(ray, normalize(vec3f(0.45, 0.16, 1.0))), 0.0), 40.0);
    let sky = mix(vec3f(1.0, 0.72, 0.5), vec3f(0.16, 0.38, 0.8), sqrt(saturate(2.6 * ray.y))) + 0.3 * glow + pow(glow, 30.0);
    var distance = 200.0;
    var color = sky;
    if ray.y < -0.0075 {
        distance = -1.5 / ray.y;
        let wave = sin(2.4 * distance * ray.xz + 1.0);
        color = vec3f(0.55 + 0.3 * clamp(wave.x * wave.y * 400.0 / (distance * distance), -1.0, 1.0));
    }
    let ground = distance * ray;
    var is_ground = true;
    for (var index = 0u; index < 3; index++) {
        let center = vec3f(2.3 * f32(index) - 2.0, -0.5, 5.0 + f32(index + index * index));
        let along = dot(center, ray);
        let inside = 1.0 - dot(center, center) + along * along;
        if inside > 0.0 && along - sqrt(inside) < distance {
            distance = along - sqrt(inside);
            let normal = distance * ray - center;
            let shine = pow(max(dot(reflect(ray, normal), sun), 0.0), 40.0);
            color = (0.15 + 0.8 * get_unit_vector(index)) * (0.3 + 0.8 * max(dot(normal, sun), 0.0)) + shine;
            is_ground = false;
        } else if is_ground {
            color *= 0.5 + 0.5 * smoothstep(0.85, 1.15, length(cross(center - ground, sun)));
        }
    }
    return vec4f(saturate(mix(sky, color, exp(-0.0006 * distance * distance))), distance / 200.0);
}

// The inverse of ReShade's linearization, for reversed depth and a far plane of 1,000.
fn encode_reshade_depth(fraction: f32) -> f32 {
    return 1.0 - 1000.0 * fraction / (1.0 + 999.0 * fraction);
}

// Maps `uv` to the central region of an image of `size` that has the aspect ratio `aspect`.
fn crop_uv(uv: vec2f, aspect: f32, size: vec2u) -> vec2f {
    let relative_aspect = f32(size.x) / f32(size.y) / aspect;
    return 0.5 + (uv - 0.5) * min(vec2f(1.0 / relative_aspect, relative_aspect), vec2f(1.0));
}

fn decode_srgb(encoded: vec3f) -> vec3f {
    return select(pow((encoded + 0.055) / 1.055, vec3f(2.4)), encoded / 12.92, encoded <= vec3f(0.04045));
}

fn encode_srgb(decoded: vec3f) -> vec3f {
    return select(1.055 * pow(decoded, vec3f(1.0 / 2.4)) - 0.055, decoded * 12.92, decoded <= vec3f(0.0031308));
}

// Unsigned floats with 6, 6 and 5 mantissa bits. Direct3D rounds them toward zero.
fn quantize_rg11b10(value: vec3f) -> vec3f {
    return bitcast<vec3f>(bitcast<vec3u>(max(value, vec3f(0.0))) & vec3u(0xfffe0000u, 0xfffe0000u, 0xfffc0000u));
}
