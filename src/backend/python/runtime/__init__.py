"""The runtime of generated programs. The translator concatenates the files that a program needs.

They then share a namespace with the shader and with GLSL's `min`, `max`, `pow`, `round`, `any` and `all`. Every name
that the shader does not use therefore starts with an underscore, and Python's functions are written as `builtins.min`.
"""
