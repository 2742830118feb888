"""The plain flavor: one pixel at a time."""

import sys
from time import perf_counter
from typing import Any

import numpy as np

from .console import _write_text
from .engine import _Engine, _get_derivative_corners, _Job, _RowRange
from .values import _flatten, _Function, _state, _unflatten, _Value, _Vector, f32


def _start_worker() -> None:
    """Leaves Ctrl-C and `breakpoint()` to the parent process."""
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.breakpointhook = lambda *_args, **_kwargs: sys.exit()


def _draw_in_worker(band: _RowRange) -> Any:
    """Returns the rendered rows, or None if the parent must render them to stop at a breakpoint or raise an error."""
    planes, draw = _state.engine.current_draw
    try:
        draw(band)
    except (Exception, SystemExit):
        return None
    finally:
        _write_text(sys.stdout, "")
    return planes[:, band]


class _PlainEngine(_Engine):
    """Computes derivatives by fixed-point iteration over a quad.

    Each pixel records the operands of its derivatives, and runs again if its neighbors' operands change the results.
    """

    tile_size = 256
    supports_processes = sys.platform == "linux"
    # For each pixel of the quad: the operands of its derivatives, and each derivative's two corners and result.
    operands: list[list[_Value]]
    derivatives: list[list[tuple[int, int, _Value]]]
    corner = 0

    def prepare(self, job: _Job) -> _Function:
        if job.uses_quads and job.has_side_effects:
            raise ValueError("the plain flavor runs a pixel again to choose mipmaps, which would repeat its stores")

        def run_quad(pixels: list[tuple[_Value, ...]]) -> list[_Value]:
            self.operands, self.derivatives, results = [[], [], [], []], [[], [], [], []], [None] * 4
            converged: set[int] = set()
            # Only a fine derivative depends on the last pixel, so that pixel runs after the others converge.
            for self.corner in [0, 1, 2] * 8 + [3, 0, 1, 2] * 3:
                if results[self.corner] is None or (self.corner not in converged and self._is_stale()):
                    self.operands[self.corner], self.derivatives[self.corner], converged = [], [], set()
                    results[self.corner] = job.task(job.inputs, *pixels[self.corner])
                converged.add(self.corner)
            return results

        def run(*columns: _Value) -> _Value:
            pixels = list(zip(*columns, strict=True)) or [()]
            self.uses_quads = job.uses_quads
            if job.uses_quads:
                results = [
                    result for first in range(0, len(pixels), 4) for result in run_quad(pixels[first : first + 4])
                ]
            else:
                results = [job.task(job.inputs, *pixel) for pixel in pixels]
            scalars = zip(*(_flatten([result]) for result in results), strict=True)
            return _unflatten(results[0], map(np.array, scalars))

        return run

    def render_bands(self, planes: Any, draw: _Function, bands: list[_RowRange], report: _Function) -> None:
        """If the first band is slow and no debugger is loaded, forked processes render the remaining bands."""
        start_time = perf_counter()
        super().render_bands(planes, draw, bands[:1], report)
        is_slow, remaining_bands = (perf_counter() - start_time) * (len(bands) - 1) > 0.5, bands[1:]
        if self.processes < 2 or not is_slow or not self.supports_processes or {"bdb", "pydevd"} & sys.modules.keys():
            return super().render_bands(planes, draw, remaining_bands, report)
        import multiprocessing

        self.current_draw = planes, draw
        with multiprocessing.get_context("fork").Pool(self.processes, _start_worker) as pool:
            for band, rows in zip(remaining_bands, pool.imap(_draw_in_worker, remaining_bands), strict=True):
                if rows is None:
                    draw(band)
                else:
                    planes[:, band] = rows
                report(band)

    def _compute_difference(self, call_index: int, start: int, end: int) -> _Value:
        near, far = self.operands[start], self.operands[end]
        return far[call_index] - near[call_index] if call_index < len(near) and call_index < len(far) else f32()

    def _is_stale(self) -> bool:
        for call_index, (start, end, used) in enumerate(self.derivatives[self.corner]):
            current = self._compute_difference(call_index, start, end)
            if current != used and (current == current or used == used):
                return True
        return False

    def compute_derivative(self, value: _Value, axis: int, fine: bool = False) -> _Value:
        (near, far), corner = _get_derivative_corners(axis, fine), self.corner
        self.operands[corner].append(value)
        difference = self._compute_difference(len(self.derivatives[corner]), near[corner], far[corner])
        self.derivatives[corner].append((near[corner], far[corner], difference))
        return difference

    def load_texels(self, planes: _Value, index: _Value, only: str) -> _Value:
        red, green, blue, alpha = planes
        index = int(index) if 0 <= index < len(red) else 0
        return _Vector((red[index], green[index], blue[index], alpha[index]))

    def gather(self, table: _Value, index: _Value) -> _Value:
        return table[index] if 0 <= index < len(table) else table[0 if index < 0 else -1]

    def any_lane(self, condition: _Value) -> bool:
        return bool(condition)


_state.engine = _PlainEngine()
