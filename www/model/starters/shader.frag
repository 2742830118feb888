#version 300 es
precision highp float;
in vec3 direction;
out vec4 colour;

void main() {
    colour = vec4(0.5 + 0.5 * normalize(direction), 1.0);
}
