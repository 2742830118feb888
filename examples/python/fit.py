"""Fits a shader's parameters to a image by gradient descent.

Translate scene.glsl with the PyTorch flavour, save it here as scene.py, and run:

    python fit.py [target.png]

Without a image, the target is the shader itself with other parameters, which the fit has to find again.
"""

import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from PIL import Image

WIDTH, HEIGHT = 96, 54
HIDDEN = {"time": 0.9, "centre": [0.35, -0.2], "RADIUS": 0.55, "paint": [0.9, 0.5, 0.1]}
GUESS = {"time": 0.0, "centre": [0.0, 0.0], "RADIUS": 0.35, "paint": [0.6, 0.6, 0.6]}


def draw(render: Callable[..., torch.Tensor], parameters: dict[str, Any]) -> torch.Tensor:
    values = {name: value for name, value in parameters.items() if name != "time"}
    return render(WIDTH, HEIGHT, parameters["time"], values=values)[..., :3]


def fit(render: Callable[..., torch.Tensor], target: torch.Tensor, steps: int = 200) -> dict[str, torch.Tensor]:
    parameters = {name: torch.tensor(value, requires_grad=True) for name, value in GUESS.items()}
    optimizer = torch.optim.Adam(parameters.values(), lr=0.03)
    for step in range(steps):
        optimizer.zero_grad()
        loss = (draw(render, parameters) - target).square().mean()
        torch.autograd.backward(loss)
        optimizer.step()
        if step % 25 == 0:
            print(f"step {step:3}: loss {loss.item():.2e}")
    return {name: value.detach() for name, value in parameters.items()}


def main() -> None:
    render = importlib.import_module("scene").render
    if len(sys.argv) > 1:
        image = Image.open(sys.argv[1]).convert("RGB").resize((WIDTH, HEIGHT))
        target = torch.tensor(np.array(image)) / 255.0
    else:
        target = draw(render, HIDDEN)
    for name, value in fit(render, target).items():
        print(f"{name} = {value.numpy().round(3)}")


if __name__ == "__main__":
    main()
