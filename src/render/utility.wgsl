// The fullscreen vertex stage, and the renderer's own draws.

@group(0) @binding(0) var source_2d: texture_2d<f32>;
@group(0) @binding(1) var source_cube: texture_cube<f32>;
@group(0) @binding(2) var source_3d: texture_3d<f32>;
@group(0) @binding(3) var linear: sampler;

struct Fragment {
    @builtin(position) position: vec4f,
    // x and y run from 0 to 1, from the target's first texel; z is the layer.
    @location(0) coordinates: vec3f,
}

// One triangle over the target. Vertices 3n to 3n + 2 draw layer n.
@vertex
fn cover_target(@builtin(vertex_index) index: u32) -> Fragment {
    let corner = vec2f(vec2u(index % 3 / 2, index % 3 % 2)) * 2.0;
    return Fragment(vec4f(2.0 * corner.x - 1.0, 1.0 - 2.0 * corner.y, 0.0, 1.0), vec3f(corner, f32(index / 3)));
}

// A mipmap's texel is one linear sample of the previous level, taken at its center.
@fragment
fn downsample_2d(in: Fragment) -> @location(0) vec4f {
    let size = max(textureDimensions(source_2d) / 2, vec2u(1));
    return textureSampleLevel(source_2d, linear, in.position.xy / vec2f(size), 0.0);
}

@fragment
fn downsample_cube(in: Fragment) -> @location(0) vec4f {
    let s = 2.0 * in.coordinates.x - 1.0;
    let t = 2.0 * in.coordinates.y - 1.0;
    var rays = array(vec3f(1, -t, -s), vec3f(-1, -t, s), vec3f(s, 1, t), vec3f(s, -1, -t), vec3f(s, -t, 1), vec3f(-s, -t, -1));
    return textureSampleLevel(source_cube, linear, rays[u32(in.coordinates.z + 0.5)], 0.0);
}

@fragment
fn downsample_3d(in: Fragment) -> @location(0) vec4f {
    let depth = max(textureDimensions(source_3d).z / 2, 1);
    return textureSampleLevel(source_3d, linear, vec3f(in.coordinates.xy, (in.coordinates.z + 0.5) / f32(depth)), 0.0);
}

@fragment
fn show_image(in: Fragment) -> @location(0) vec4f {
    return vec4f(textureLoad(source_2d, vec2u(in.position.xy), 0).rgb, 1.0);
}

// For a source that holds its bottom row first.
@fragment
fn show_flipped(in: Fragment) -> @location(0) vec4f {
    let texel = vec2u(in.position.xy);
    return vec4f(textureLoad(source_2d, vec2u(texel.x, textureDimensions(source_2d).y - 1 - texel.y), 0).rgb, 1.0);
}

// An equirectangular projection.
@fragment
fn show_cube(in: Fragment) -> @location(0) vec4f {
    let angle = (in.coordinates.xy - 0.5) * vec2f(6.283185, -3.141593);
    let ray = vec3f(sin(angle.x) * cos(angle.y), sin(angle.y), cos(angle.x) * cos(angle.y));
    return vec4f(textureSampleLevel(source_cube, linear, ray, 0.0).rgb, 1.0);
}

struct ProbeSettings {
    range: vec2f,
    iteration: f32,
    components: f32,
    is_heat: f32,
    is_bottom_first: f32,
    // WebGL2 requires a multiple of 16 bytes.
    padding: vec2f,
}

@group(0) @binding(4) var evaluation_counts: texture_2d<f32>;
@group(0) @binding(5) var<uniform> probe: ProbeSettings;

// Stripes mark NaN in magenta, infinity in cyan, and pixels that do not evaluate the expression in gray.
@fragment
fn show_probe(in: Fragment) -> @location(0) vec4f {
    var texel = vec2u(in.position.xy);
    let stripe = select(1.0, 0.55, (texel.x + texel.y) % 8 < 4);
    if probe.is_bottom_first > 0.0 {
        texel.y = textureDimensions(evaluation_counts).y - 1 - texel.y;
    }
    let count = textureLoad(evaluation_counts, texel, 0).x;
    let value = textureLoad(source_2d, texel, 0);
    let span = probe.range.y - probe.range.x;
    if probe.is_heat > 0.0 {
        // From black through red and yellow to white.
        return vec4f(saturate(3.0 * (count - probe.range.x) / span - vec3f(0, 1, 2)), 1.0);
    }
    if count <= probe.iteration {
        return vec4f(vec3f(0.2 * stripe), 1.0);
    }
    // Tests the bit patterns, because a compiler may assume that floats are finite.
    let bits = bitcast<vec4u>(value) & vec4u(0x7fffffff);
    let largest = max(max(bits.x, bits.y), max(bits.z, bits.w));
    if largest >= 0x7f800000 {
        return vec4f(stripe * select(vec3f(1, 0, 1), vec3f(0, 1, 1), largest == 0x7f800000), 1.0);
    }
    let shade = saturate((value.rgb - probe.range.x) / span) * step(vec3f(1, 2, 3), vec3f(probe.components));
    return vec4f(select(shade, shade.rrr, probe.components == 1.0), 1.0);
}
