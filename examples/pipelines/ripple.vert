// A mesh in two stages
// The vertex shader runs once for each corner of the mesh. It moves the
// corner, and says where on the screen it lands. Its other half is in the
// next tab.
#version 330 core

// Attributes: what the mesh holds for this corner.
in vec3 position;
in vec3 normal;

// The preview fills in uniforms with familiar names.
uniform mat4 model;
uniform mat4 view;
uniform mat4 projection;
uniform float time;

// Varyings: blended across each triangle, and handed to the fragment shader.
out vec3 eyePosition;
out vec3 eyeNormal;
out float swell;

void main() {
    // Try it: drag these numbers.
    float phase = 9.0 * position.y + 3.0 * position.x - 2.0 * time;
    swell = sin(phase);
    vec3 moved = position + normal * 0.035 * swell;
    // A slope tilts the normal against the direction in which the wave rises.
    vec3 tilted = normal - 0.035 * cos(phase) * vec3(3.0, 9.0, 0.0);

    mat4 toEye = view * model;
    eyePosition = (toEye * vec4(moved, 1.0)).xyz;
    eyeNormal = mat3(toEye) * tilted;
    // OpenGL's depth runs from -1 to 1. See what the other languages do here.
    gl_Position = projection * vec4(eyePosition, 1.0);
}
