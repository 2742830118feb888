"""The runtime for vertex, fragment and compute entry points. A Shadertoy program does not include it."""
