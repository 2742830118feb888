"""Stores and atomics in a kernel. Its threads run concurrently, so it uses the processor's atomic instructions."""

from typing import Any

import numpy as np

from ..kernel import _MASK, _POINTERS, _WIDTH, _format_operand, _format_vector_type, _kernel, _SymbolicValue
from ..values import _Function, _state, _Value
from .memory import _MemoryBackend

_WORDS = _format_vector_type(np.dtype(np.int32))


def _emit_pointers(words: Any, index: _Value) -> str:
    return _kernel.emit(f"getelementptr i32, ptr {words.address}, {_WORDS} {_format_operand(index)}")


class _KernelMemory(_MemoryBackend):
    def create_writer(self, words: Any, index: _Value, in_bounds: _Value) -> _Function:
        mask = _format_operand(_state.region.live.load() & in_bounds)
        return lambda word, value: _kernel.scatter(
            _emit_pointers(words, index + word), _format_operand(value.view(np.int32)), mask
        )

    def apply_atomic(
        self, name: str, words: Any, index: _Value, in_bounds: _Value, value: _Value, expected: _Value
    ) -> _Value:
        mask, pointers, results = (
            _format_operand(_state.region.live.load() & in_bounds),
            _emit_pointers(words, index),
            "zeroinitializer",
        )
        name = f"u{name}" if name in ("min", "max") and value.dtype == np.uint32 else name
        # An inactive lane operates on this dummy word.
        dummy = _kernel.allocate_variable("i32")
        _kernel.entry.append(f"store i32 0, ptr {dummy}")
        for lane in range(_WIDTH):

            def extract_lane(llvm_type: str, vector: str, lane: int = lane) -> str:
                return _kernel.emit(f"extractelement {llvm_type} {vector}, i32 {lane}")

            is_live, new = extract_lane(_MASK, mask), extract_lane(_WORDS, _format_operand(value))
            pointer = _kernel.emit(f"select i1 {is_live}, ptr {extract_lane(_POINTERS, pointers)}, ptr {dummy}")
            if expected is None:
                old = _kernel.emit(f"atomicrmw {name} ptr {pointer}, i32 {new} seq_cst")
            else:
                comparand = extract_lane(_WORDS, _format_operand(expected))
                outcome = _kernel.emit(f"cmpxchg ptr {pointer}, i32 {comparand}, i32 {new} seq_cst seq_cst")
                old = _kernel.emit(f"extractvalue {{i32, i1}} {outcome}, 0")
            old = _kernel.emit(f"select i1 {is_live}, i32 {old}, i32 0")
            results = _kernel.emit(f"insertelement {_WORDS} {results}, i32 {old}, i32 {lane}")
        return _SymbolicValue(results, value.dtype)


_state.memory = _KernelMemory()
