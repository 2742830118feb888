"""Stores, atomics and barriers, one invocation at a time."""

from threading import Semaphore, Thread, local
from typing import Any

import numpy as np

from ..values import _Function, _state, _Value
from .memory import _ATOMICS, _MemoryBackend, _WorkgroupInfo


class _Invocation(Thread):
    """Runs from one barrier to the next on each call of `advance`. Invocations never run concurrently."""

    current = local()

    def __init__(self, work: _Function, columns: list[_Value]) -> None:
        super().__init__(daemon=True)
        self.work, self.columns, self.resume, self.suspended = work, columns, Semaphore(0), Semaphore(0)
        self.is_done = self.is_cancelled = False
        self.error: BaseException | None = None

    def run(self) -> None:
        self.current.invocation = self
        try:
            with np.errstate(all="ignore"):
                self.work(*self.columns)
        except BaseException as error:
            self.error = error
        self.is_done = True
        self.suspended.release()

    def advance(self) -> None:
        self.resume.release() if self.ident else self.start()
        self.suspended.acquire()

    def wait(self) -> None:
        self.suspended.release()
        self.resume.acquire()
        if self.is_cancelled:
            raise SystemExit


class _PlainMemory(_MemoryBackend):
    def create_writer(self, words: Any, index: _Value, in_bounds: _Value) -> _Function:
        def write(word: int, value: _Value) -> None:
            if in_bounds:
                words.view(value.dtype)[index + word] = value

        return write

    def apply_atomic(
        self, name: str, words: Any, index: _Value, in_bounds: _Value, value: _Value, expected: _Value
    ) -> _Value:
        if not in_bounds:
            return value.dtype.type()
        typed = words.view(value.dtype)
        old = typed[index]
        if expected is None or old == expected:
            typed[index] = _ATOMICS[name](old, value)
        return old

    def run_groups(self, run: _Function, columns: list[_Value], groups: _WorkgroupInfo) -> None:
        size, namespace = groups.size, groups.namespace

        def run_round_robin(*group: _Value) -> None:
            # Each invocation has a private copy of the shader's globals.
            pending: dict[_Invocation, dict[str, Any]]
            pending = {_Invocation(run, [column[n : n + 1] for column in group]): {} for n in range(size)}
            try:
                while pending:
                    for invocation, variables in list(pending.items()):
                        namespace.update(variables)
                        invocation.advance()
                        pending[invocation] = dict(namespace)
                        if invocation.is_done:
                            del pending[invocation]
                        if invocation.error:
                            raise invocation.error
            finally:
                for invocation in pending:
                    invocation.is_cancelled = True
                    invocation.resume.release()

        for first in range(0, len(columns[0]), size):
            group = [column[first : first + size] for column in columns]
            super().run_groups(run_round_robin if groups.has_barriers else run, group, groups)

    def wait(self) -> None:
        if invocation := getattr(_Invocation.current, "invocation", None):
            invocation.wait()


_state.memory = _PlainMemory()
