"""Renders three frames of each program in the arguments, and prints the pixels or the error as JSON."""

import json
import runpy
import sys
import traceback

import numpy as np

for path in sys.argv[1:]:
    try:
        image = np.asarray(runpy.run_path(path)["render"](128, 64, 2.5, frames=3))
        print(json.dumps(np.rint(np.nan_to_num(image).clip(0, 1) * 255).astype(int).reshape(-1).tolist()))
    except Exception:
        print(json.dumps(traceback.format_exc()))
