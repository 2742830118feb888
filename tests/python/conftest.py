import importlib.util
import json
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FLAVORS = ["numpy", "numba", "torch", "plain"]


@pytest.fixture(scope="session")
def send_request():
    """Sends a request to translate.rs, and returns its response."""
    command = ["cargo", "run", "--quiet", "--example", "translate-for-pytest"]
    with subprocess.Popen(
        command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:

        def send_request(**request):
            print(json.dumps(request), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield send_request


@pytest.fixture(scope="session")
def save_program(send_request, tmp_path_factory):
    """Translates a shader or a dict of files, and returns the path of the program."""
    indices = count()

    def save_program(text, flavor="numpy", **options):
        source = {"files": list(text.items())} if isinstance(text, dict) else {"text": text}
        response = send_request(**source, options={"targets": ["python"], "python": flavor, "pythonOptions": options})
        assert "python" in response, response["diagnostics"]
        path = tmp_path_factory.mktemp("shader") / f"shader_{next(indices)}.py"
        path.write_text(response["python"], encoding="utf-8")
        if runtime := response.get("pythonExtras", {}).get("runtime"):
            path.with_name("shaderglot_runtime.py").write_text(runtime, encoding="utf-8")
        return path

    return save_program


@pytest.fixture(scope="session")
def load_program(save_program):
    """Translates a shader, and imports the program."""

    def load_program(text, flavor="numpy", **options):
        path = save_program(text, flavor, **options)
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load_program


@pytest.fixture(params=FLAVORS)
def flavor(request):
    return request.param


@pytest.fixture(scope="session")
def create_project_json():
    """Shadertoy JSON from tabs, each of code or of code and the buffers that its channels read."""

    def create_render_pass(name, tab):
        code, *buffer_names = [tab] if isinstance(tab, str) else tab
        ids = {"a": 257, "b": 258, "cubemap": 41}
        kinds = {"a": "buffer", "b": "buffer", "cubemap": "cubemap"}
        sampler = {"filter": "linear", "wrap": "clamp", "vflip": "true"}
        inputs = [
            {"id": ids[buffer_name], "ctype": kinds[buffer_name], "channel": n, "sampler": sampler}
            for n, buffer_name in enumerate(buffer_names)
        ]
        outputs = [{"id": ids[name], "channel": 0}] if name in ids else []
        return {"type": kinds.get(name, name), "code": code, "inputs": inputs, "outputs": outputs}

    return lambda **tabs: json.dumps(
        {"Shader": {"info": {}, "renderpass": [create_render_pass(*t) for t in tabs.items()]}}
    )
