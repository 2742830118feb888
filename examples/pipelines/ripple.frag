// The fragment shader runs once for each pixel that a triangle covers.
#version 330 core

// Matched with the vertex shader's outputs by name. The outputs match them by
// location: open Reflection, under the ... beside the panes' names.
in vec3 eyePosition;
in vec3 eyeNormal;
in float swell;

out vec4 colour;

void main() {
    vec3 normal = normalize(eyeNormal);
    vec3 toEye = normalize(-eyePosition);
    vec3 toLight = normalize(vec3(0.5, 0.8, 0.6));

    vec3 paint = mix(vec3(0.02, 0.10, 0.45), vec3(0.95, 0.25, 0.20), 0.5 + 0.5 * swell);
    float diffuse = 0.12 + max(dot(normal, toLight), 0.0);
    float shine = pow(max(dot(normal, normalize(toLight + toEye)), 0.0), 60.0);
    // A surface reflects more when seen at a grazing angle.
    float rim = pow(1.0 - clamp(dot(normal, toEye), 0.0, 1.0), 3.0);

    colour = vec4(sqrt(paint * diffuse + 0.6 * shine + rim * vec3(0.2, 0.5, 0.7)), 1.0);
}
