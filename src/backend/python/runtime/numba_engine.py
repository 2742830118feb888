"""The Numba flavor. A pass runs once on symbolic values, which records a kernel that shades 16 pixels at a time.

Numba compiles the kernel and caches it in `__pycache__`, and a thread pool runs it on the tiles of the image.
"""

import builtins
import os
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures import wait as _wait_for_futures
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from threading import Lock, current_thread, main_thread
from time import perf_counter
from typing import Any, NamedTuple

import llvmlite.binding
import llvmlite.ir
import numba
import numpy as np

from .engine import _Engine, _get_derivative_corners, _Job
from .kernel import (
    _ELEMENT_TYPES,
    _MASK,
    _WIDTH,
    _emit_select,
    _format_constant,
    _format_operand,
    _format_vector_type,
    _kernel,
    _record,
    _SymbolicValue,
)
from .kernel_arrays import _is_large_array, _load_large_element, _store_large_element
from .kernel_functions import _CallRecorder
from .kernel_math import _to_symbolic
from .kernel_regions import Branch, _Region
from .kernel_splitting import _assemble_function
from .values import _Composite, _flatten, _Function, _state, _unflatten, _Value, i32

_kernel_texts: dict[str, str] = {}


@numba.extending.intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _call_kernel(_context: Any, name: Any, words: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        module = llvmlite.binding.parse_assembly(_kernel_texts[name.literal_value])
        module.triple, module.data_layout = builder.module.triple, str(builder.module.data_layout)
        context.active_code_library.add_llvm_module(module)
        function_type = llvmlite.ir.FunctionType(llvmlite.ir.VoidType(), [args[1].type, args[2].type])
        builder.call(llvmlite.ir.Function(builder.module, function_type, name.literal_value), args[1:])
        return context.get_dummy_value()

    return numba.void(name, words, count), generate


def _compile(text: str) -> Any:
    # Numba's cache stores the module's name, so a script and an import must not share an entry.
    name = "kernel_" + sha256((__name__ + text).encode()).hexdigest()[:20]
    _kernel_texts[name] = text.replace("@kernel(", f"@{name}(")

    def run(words: int, count: int) -> None:
        _call_kernel(name, words, count)

    run.__qualname__ = name
    is_in_file = os.path.isfile(run.__code__.co_filename)
    return numba.njit("void(int64, int64)", nogil=True, cache=is_in_file)(run)


@dataclass
class _KernelTable:
    """An array that a kernel reads."""

    address: str
    size: _Value
    dtype: Any


class _CompiledKernel(NamedTuple):
    run: Any
    # Has the structure and types of the task's result.
    result: _Value
    profiled_names: list[str]
    # In vectors.
    scratch_size: int
    is_cancellable: bool


def _encode_input(scalar: _Value) -> list[int]:
    """Encodes a scalar or an array as words of the kernel's argument block."""
    if isinstance(scalar, np.ndarray):
        return [scalar.ctypes.data, len(scalar)]
    return [] if isinstance(scalar, str) else [int(scalar.view(np.int32) if scalar.itemsize == 4 else scalar)]


def _emit_splat(integer: str) -> _Value:
    llvm_type = _format_vector_type(np.dtype(np.int32))
    first = _kernel.emit(f"insertelement {llvm_type} poison, i32 {integer}, i32 0")
    return _record(f"shufflevector {llvm_type} {first}, {llvm_type} poison, {llvm_type} zeroinitializer", np.int32)


def _emit_valid_lane_mask(first: str, count: str) -> _Value:
    """The mask of the lanes that are not padding."""
    remaining = _kernel.emit(f"trunc i64 {_kernel.emit(f'sub i64 {count}, {first}')} to i32")
    return _emit_splat(remaining) > _kernel.get_lane_indices()


def _hash_constant(value: _Value, digests: dict[int, bytes]) -> bytes:
    """`digests` has the result for each part by its `id`, because tables share their items."""
    if not isinstance(value, _Composite):
        return value.tobytes() if isinstance(value, np.generic) else repr(value).encode()
    if id(value) not in digests:
        digests[id(value)] = sha256(b"".join([_hash_constant(part, digests) for part in value])).digest()
    return digests[id(value)]


def _hash_globals(namespace: dict[str, Any]) -> tuple[bytes, ...]:
    """Hashes the module globals, whose values a kernel embeds."""
    digests: dict[int, bytes] = {}
    values = [value for value in namespace.values() if isinstance(value, (np.generic, _Composite, float, int))]
    return tuple(_hash_constant(value, digests) for value in values if not hasattr(value, "_is_handle"))


class _NumbaEngine(_Engine):
    tile_size = 16384

    def __init__(self) -> None:
        self.compiled: dict[Any, _CompiledKernel] = {}
        self.recording_lock = Lock()
        self.pool: ThreadPoolExecutor | None = None
        # A kernel returns early once this is set.
        self.cancel_flag = np.zeros(1, np.uint8)

    def run_all(self, work: _Function, items: Iterable[Any]) -> None:
        if _state.profile is None:
            self._run_in_pool(work, items)
        else:
            super().run_all(work, items)

    def _run_in_pool(self, work: _Function, items: Iterable[Any]) -> None:
        """The calling thread only waits, so that it can receive Ctrl-C. An exception stops the running kernels."""
        self.pool = self.pool or ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS)
        futures = []
        try:
            for item in items:
                futures.append(self.pool.submit(work, item))
            for future in futures:
                # On Windows, a wait without a timeout cannot be interrupted.
                while not future.done():
                    _wait_for_futures([future], 0.1)
                future.result()
        except BaseException:
            try:
                self.cancel_flag[0] = 1
                _wait_for_futures([future for future in futures[::-1] if not future.cancel()])
            finally:
                self.cancel_flag = np.zeros(1, np.uint8)
            raise

    def wrap_function(self, function: _Function) -> _Function:
        return lambda *args: self.calls.record_call(function, args)

    def prepare(self, job: _Job) -> _Function:
        inputs = _flatten(job.inputs)
        words = [word for scalar in inputs for word in _encode_input(scalar)]
        signature = tuple(scalar if isinstance(scalar, str) else (type(scalar), scalar.dtype) for scalar in inputs)
        key = (job.key, signature, _hash_globals(job.namespace), _state.profile is None)
        kernel, cancel_flag = self.compiled.get(key), self.cancel_flag

        def run(*columns: _Value) -> _Value:
            nonlocal kernel
            with self.recording_lock, np.errstate(all="ignore"):
                if kernel is None:
                    saved_globals, recursion_limit = dict(job.namespace), sys.getrecursionlimit()
                    # Recording a call takes several frames.
                    sys.setrecursionlimit(builtins.max(recursion_limit, 3000))
                    try:
                        kernel = self.compiled[key] = self._record_kernel(job, [column.dtype for column in columns])
                    finally:
                        sys.setrecursionlimit(recursion_limit)
                        job.namespace.update(saved_globals)
            count = len(columns[0]) if columns else 1
            padding = -count % _WIDTH
            columns = tuple(
                np.pad(item, (0, padding), "edge") if padding else np.require(item, None, "C") for item in columns
            )
            results = [np.empty(count + padding, scalar.dtype) for scalar in _flatten([kernel.result])]
            cycles = np.zeros(len(kernel.profiled_names), np.int64)
            scratch = np.zeros((kernel.scratch_size + 1, _WIDTH), np.int32)
            aligned_scratch = scratch.ctypes.data + -scratch.ctypes.data % scratch[0].nbytes
            arrays: list[Any] = [cancel_flag, cycles, *columns, *results]
            block = np.array([*words, aligned_scratch, *(item.ctypes.data for item in arrays)], np.int64)
            start_time = perf_counter()
            if kernel.is_cancellable and current_thread() is main_thread():
                self._run_in_pool(partial(kernel.run, block.ctypes.data), [count])
            else:
                kernel.run(block.ctypes.data, count)
            if _state.profile is not None:
                for name, fraction in zip(kernel.profiled_names, cycles / (cycles.sum() or 1), strict=True):
                    _state.profile[name] = _state.profile.get(name, 0.0) + fraction * (perf_counter() - start_time)
            return _unflatten(kernel.result, (item[:count] for item in results))

        return run

    def _load_argument(self, llvm_type: str) -> str:
        """Loads the kernel's next argument."""
        address = _kernel.emit(f"getelementptr i64, ptr %words, i64 {self.word_count}")
        self.word_count += 1
        return _kernel.emit(f"load {llvm_type}, ptr {address}, !invariant.load !0")

    def _load_input(self, scalar: _Value) -> _Value:
        if isinstance(scalar, str):
            return scalar
        if isinstance(scalar, np.ndarray):
            return _KernelTable(self._load_argument("ptr"), self._load_input(i32()), scalar.dtype)
        splat = _emit_splat(self._load_argument("i32"))
        return splat != 0 if scalar.dtype == np.bool_ else splat.view(scalar.dtype)

    def _emit_column_address(self, dtype: Any) -> tuple[str, str]:
        """Returns the memory type of the next column, and the address of the current iteration's lanes."""
        element = "i8" if dtype == np.bool_ else _ELEMENT_TYPES[dtype]
        return f"<{_WIDTH} x {element}>", _kernel.emit(
            f"getelementptr {element}, ptr {self._load_argument('ptr')}, i64 %at"
        )

    def _record_kernel(self, job: _Job, dtypes: list[Any]) -> _CompiledKernel:
        _kernel.__init__()  # type: ignore[misc]
        self.word_count = 0
        self.tables: dict[bytes, _KernelTable] = {}
        self.profiled_names: list[str] = []
        _state.region, self.profile_scope, self.uses_quads = None, "", job.uses_quads
        inputs = _unflatten(job.inputs, iter([self._load_input(scalar) for scalar in _flatten(job.inputs)]))
        _kernel.scratch, _kernel.cancel_flag, self.cycles = (self._load_argument("ptr") for _ in range(3))
        self.clock = _kernel.emit(f"getelementptr i32, ptr {_kernel.scratch}, i64 {_kernel.allocate_scratch(1)}")
        _kernel.prologue = dict(line.split(" = ", 1) for line in _kernel.lines)
        self.calls = _CallRecorder(job.namespace)
        _kernel.lines += ["br label %start", "start:", "br label %loop", "loop:"]
        _kernel.lines.append("%at = phi i64 [0, %start], [%next, %latch]")
        columns = []
        for dtype in dtypes:
            llvm_type, address = self._emit_column_address(dtype)
            loaded = _kernel.emit(f"load {llvm_type}, ptr {address}, align 1")
            is_bool = dtype == np.bool_
            columns.append(
                _record(f"trunc {llvm_type} {loaded} to {_MASK}", dtype) if is_bool else _SymbolicValue(loaded, dtype)
            )
        mask = _emit_valid_lane_mask("%at", "%count") if job.has_side_effects else np.True_
        preamble, _kernel.lines = _kernel.lines, []
        _Region(mask)
        result = job.task(inputs, *columns)
        body, _kernel.lines = _flatten(_kernel.lines), []
        for scalar in _flatten([result]):
            llvm_type, address = self._emit_column_address(scalar.dtype)
            value = _format_operand(scalar)
            value = _kernel.emit(f"zext {_MASK} {value} to {llvm_type}") if scalar.dtype == np.bool_ else value
            _kernel.lines.append(f"store {llvm_type} {value}, ptr {address}, align 1")
        _kernel.emit_label("%latch")
        _kernel.lines += [f"%next = add i64 %at, {_WIDTH}", "%more = icmp slt i64 %next, %count"]
        _kernel.lines += ["br i1 %more, label %loop, label %done", "done:", "ret void", "}", "!0 = !{}"]
        _kernel.lines.append('!1 = !{!"branch_weights", i32 1, i32 100000}')
        header = ["define void @kernel(i64 %address, i64 %count) noinline {", "%words = inttoptr i64 %address to ptr"]
        function = _assemble_function(_kernel.entry, preamble, body, _kernel.lines)
        lines = [*_kernel.declarations, *header, *function]
        return _CompiledKernel(
            _compile("\n".join(lines)), result, self.profiled_names, _kernel.scratch_size, _kernel.is_cancellable
        )

    def create_selector(self, condition: _Value) -> _Function:
        return partial(_emit_select, condition)

    def gather(self, table: Any, index: _Value) -> _Value:
        if isinstance(table, np.ndarray):
            if not isinstance(index, _SymbolicValue):
                return super().gather(table, index)
            if table.dtype == np.bool_:
                return self.gather(table.astype(np.int32), index) != 0
            table = self._declare_constant_table(table)
        index = _to_symbolic(np.minimum(np.maximum(i32(index), 0), table.size - 1), np.int32)
        element, offsets = _ELEMENT_TYPES[table.dtype], f"{_format_vector_type(index.dtype)} {index.name}"
        return _kernel.gather(_kernel.emit(f"getelementptr {element}, ptr {table.address}, {offsets}"), table.dtype)

    def load_element(self, items: _Value, index: _Value) -> _Value:
        return _load_large_element(items, index) if _is_large_array(items) else super().load_element(items, index)

    def store_element(self, items: _Value, index: _Value, value: _Value) -> None:
        if _is_large_array(items):
            _store_large_element(items, index, value)
        else:
            super().store_element(items, index, value)

    def _declare_constant_table(self, table: Any) -> _KernelTable:
        key = table.dtype.char.encode() + table.tobytes()
        if key not in self.tables:
            name, element = f"@table{len(self.tables)}", _ELEMENT_TYPES[table.dtype]
            items = ", ".join(f"{element} {_format_constant(item)}" for item in table)
            _kernel.declarations[f"{name} = private constant [{len(table)} x {element}] [{items}]"] = None
            self.tables[key] = _KernelTable(name, i32(len(table)), table.dtype)
        return self.tables[key]

    def any_lane(self, condition: _Value) -> bool:
        return isinstance(condition, _SymbolicValue) or bool(np.any(condition))

    def refine_where(self, condition: _Value, fallback: _Value, refine: _Function) -> _Value:
        return branch.end(refine()) if (branch := Branch(condition, fallback)) else fallback

    def list_candidate_indices(self, index: _Value, length: int) -> Iterable[int]:
        return range(length)

    def compute_derivative(self, value: _Value, axis: int, fine: bool = False) -> _Value:
        def shuffle_quads(corners: list[int]) -> _Value:
            lanes = ", ".join(f"i32 {n // 4 * 4 + corners[n % 4]}" for n in range(_WIDTH))
            llvm_type, order = _format_vector_type(value.dtype), f"<{_WIDTH} x i32> <{lanes}>"
            return _record(
                f"shufflevector {llvm_type} {_format_operand(value)}, {llvm_type} poison, {order}", np.float32
            )

        near, far = _get_derivative_corners(axis, fine)
        return shuffle_quads(far) - shuffle_quads(near)

    def switch_profile_scope(self, name: str) -> str:
        previous, self.profile_scope = self.profile_scope, name
        now = _kernel.emit_call("i64", "llvm.readcyclecounter")
        if previous:
            self.profiled_names += [] if previous in self.profiled_names else [previous]
            address = _kernel.emit(f"getelementptr i64, ptr {self.cycles}, i64 {self.profiled_names.index(previous)}")
            elapsed = _kernel.emit(f"sub i64 {now}, {_kernel.emit(f'load i64, ptr {self.clock}')}")
            total = _kernel.emit(f"add i64 {elapsed}, {_kernel.emit(f'load i64, ptr {address}')}")
            _kernel.lines.append(f"store i64 {total}, ptr {address}")
        _kernel.lines.append(f"store i64 {now}, ptr {self.clock}")
        return previous


_state.engine = _NumbaEngine()
