"""Draws each Python program that arrives as a line of JSON, and responds with a line of RGBA bytes or the error."""

import json
import sys
import types

import numpy as np

for line in sys.stdin:
    program, width, height = json.loads(line)
    try:
        module = sys.modules["shader"] = types.ModuleType("shader")
        exec(compile(program, "shader.py", "exec"), module.__dict__)
        response = np.rint(module.render(width, height) * 255).astype(int).ravel().tolist()
    except Exception as error:
        response = repr(error)
    print(json.dumps(response), flush=True)
