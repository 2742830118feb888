"""The live window."""

import builtins
import sys
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from .console import _write_text
from .output import _convert_to_rgb8
from .program import Player


class _Window:
    """Renders in real time, and updates `iMouse` as Shadertoy does."""

    def __init__(self, pyplot: Any, player: Player) -> None:
        self.pyplot, self.create_player, self.mouse = pyplot, player, [0.0] * 4
        self.figure = pyplot.figure(Path(sys.argv[0]).name, (player.width / 100, player.height / 100), 100)
        axes = self.figure.add_axes((0, 0, 1, 1))
        axes.axis("off")
        self.image = axes.imshow(np.zeros((1, 1, 3)), extent=(0, player.width, 0, player.height))
        for name in ("button_press_event", "motion_notify_event", "button_release_event"):
            self.figure.canvas.mpl_connect(name, self.on_mouse)

    def on_mouse(self, event: Any) -> None:
        if event.name == "button_release_event":
            self.mouse[2] = -abs(self.mouse[2])
        elif event.xdata is not None and (event.name == "button_press_event" or self.mouse[2] > 0):
            self.mouse[:2] = event.xdata // 1, event.ydata // 1
            if event.name == "button_press_event":
                self.mouse[2:] = self.mouse[:2]

    def show(self, time: float, fps: float) -> None:
        self.image.set_data(_convert_to_rgb8(self.create_player.step(time, fps, self.mouse)))
        self.mouse[3] = -abs(self.mouse[3])
        self.figure.canvas.draw_idle()

    def play(self, time: float, max_fps: float) -> None:
        self.pyplot.show(block=False)
        fps = max_fps
        while self.pyplot.fignum_exists(self.figure.number):
            start_time = perf_counter()
            self.show(time, fps)
            self.figure.canvas.start_event_loop(builtins.max(0.001, start_time + 1 / max_fps - perf_counter()))
            # The first frame may include compilation, which must not advance `iTime`.
            elapsed = perf_counter() - start_time if self.create_player.frame > 1 else 1 / max_fps
            time, fps = time + elapsed, 1 / elapsed


def _play_in_window(player: Player, time: float, max_fps: float, mouse: list[float]) -> None:
    hint = f"To save an image instead: python {sys.argv[0]} -o image.png\n"
    try:
        from matplotlib import pyplot
    except ImportError:
        _write_text(sys.stdout, f"A live window needs matplotlib: pip install matplotlib\n{hint}")
        return
    window = _Window(pyplot, player)
    if window.figure.canvas.required_interactive_framework is None:
        _write_text(sys.stdout, f"matplotlib cannot open a window here.\n{hint}")
        return
    window.mouse[: len(mouse)] = mouse
    window.play(time, max_fps)
