#version 300 es
in vec3 position;
in vec3 normal;
uniform mat4 modelViewProjection;
out vec3 direction;

void main() {
    direction = normal;
    gl_Position = modelViewProjection * vec4(position, 1.0);
}
