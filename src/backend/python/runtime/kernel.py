"""Records arithmetic as LLVM instructions on vectors of 16 pixels."""

from re import compile as _compile_pattern
from typing import Any

import numpy as np

from .values import _Function, _LaneArray, _Value

_WIDTH = 16
_LLVM_TYPES = {"float32": "float", "float64": "double", "int32": "i32", "uint32": "i32", "bool": "i1"}
_INTRINSIC_SUFFIXES = {"float": "f32", "double": "f64", "i32": "i32"}
_MASK, _POINTERS = f"<{_WIDTH} x i1>", f"<{_WIDTH} x ptr>"
# The instruction for floats, signed integers, and unsigned integers or bools. An @ marks an intrinsic.
_INSTRUCTIONS = {
    "add": ("fadd", "add", "add"),
    "subtract": ("fsub", "sub", "sub"),
    "multiply": ("fmul", "mul", "mul"),
    "divide": ("fdiv",),
    "negative": ("fneg",),
    "bitwise_and": ("", "and", "and"),
    "bitwise_or": ("", "or", "or"),
    "bitwise_xor": ("", "xor", "xor"),
    "left_shift": ("", "shl", "shl"),
    "right_shift": ("", "ashr", "lshr"),
    "less": ("fcmp olt", "icmp slt", "icmp ult"),
    "less_equal": ("fcmp ole", "icmp sle", "icmp ule"),
    "greater": ("fcmp ogt", "icmp sgt", "icmp ugt"),
    "greater_equal": ("fcmp oge", "icmp sge", "icmp uge"),
    "equal": ("fcmp oeq", "icmp eq", "icmp eq"),
    "not_equal": ("fcmp une", "icmp ne", "icmp ne"),
    "fmin": ("@minnum", "@smin", "@umin"),
    "fmax": ("@maxnum", "@smax", "@umax"),
    "minimum": ("@minnum", "@smin", "@umin"),
    "maximum": ("@maxnum", "@smax", "@umax"),
    "absolute": ("@fabs",),
    "sqrt": ("@sqrt",),
    "floor": ("@floor",),
    "ceil": ("@ceil",),
    "trunc": ("@trunc",),
    "rint": ("@rint",),
    "copysign": ("@copysign",),
    "multiply_add": ("@fmuladd",),
}
# The operations that are implemented in terms of `_INSTRUCTIONS`.
_EMULATED_OPERATIONS: dict[str, _Function] = {}
# What a conditional branch adds to `_Kernel.size`.
_BRANCH_SIZE = 100
_find_names = _compile_pattern(r"%v\d+").findall


class _Kernel:
    """The text of the module being recorded."""

    def __init__(self) -> None:
        self.declarations: dict[str, None] = {}
        self.entry: list[str] = []
        self.lines: list[Any] = []
        self.name_count = 0
        # An estimate of the compile time, in instructions. A branch counts as several.
        self.size = 0
        self.loop_count = self.function_count = self.scratch_size = 0
        self.is_cancellable = False
        # The type of each vector value, by its name.
        self.dtypes: dict[str, Any] = {}
        # The instructions that load the kernel's inputs, by the name of the result.
        self.prologue: dict[str, str] = {}
        # The addresses of the scratch memory and of the flag that stops the kernel.
        self.scratch = self.cancel_flag = ""

    def allocate_name(self) -> str:
        self.name_count += 1
        self.size += 1
        return f"%v{self.name_count}"

    def emit(self, instruction: str) -> str:
        name = self.allocate_name()
        self.lines.append(f"{name} = {instruction}")
        return name

    def emit_call(self, result: str, function: str, *arguments: tuple[str, str]) -> str:
        self.declarations[f"declare {result} @{function}({', '.join(llvm_type for llvm_type, _ in arguments)})"] = None
        return self.emit(f"call {result} @{function}({', '.join(map(' '.join, arguments))})")

    def allocate_variable(self, llvm_type: str) -> str:
        name = self.allocate_name()
        self.entry.append(f"{name} = alloca {llvm_type}")
        return name

    def emit_label(self, name: str) -> None:
        self.lines += [f"br label {name}", f"{name[1:]}:"]

    def branch_if_none(self, mask: _Value, otherwise: str) -> None:
        """Branches to the label `otherwise` if no lane of `mask` is set."""
        bits, next_label = self.emit(f"bitcast {_MASK} {_format_operand(mask)} to i{_WIDTH}"), self.allocate_name()
        is_any_set = self.emit(f"icmp ne i{_WIDTH} {bits}, 0")
        self.lines += [f"br i1 {is_any_set}, label {next_label}, label {otherwise}", f"{next_label[1:]}:"]
        self.size += _BRANCH_SIZE

    def return_if_cancelled(self) -> None:
        is_cancelled = self.emit(f"icmp ne i8 {self.emit(f'load volatile i8, ptr {self.cancel_flag}')}, 0")
        next_label, self.is_cancellable = self.allocate_name(), True
        self.lines += [f"br i1 {is_cancelled}, label %done, label {next_label}, !prof !1", f"{next_label[1:]}:"]

    def allocate_scratch(self, vector_count: int) -> int:
        """The index of the first of `vector_count` unused vectors in scratch memory."""
        self.scratch_size += vector_count
        if self.scratch_size > 1 << 22:
            raise ValueError("the shader's arrays need over 256 MB for each thread; use the numpy or plain flavor")
        return self.scratch_size - vector_count

    def get_lane_indices(self) -> _Value:
        return _SymbolicValue(f"<{', '.join(f'i32 {lane}' for lane in range(_WIDTH))}>", np.int32)

    def gather(self, addresses: str, dtype: Any) -> _Value:
        llvm_type = _format_vector_type(dtype)
        function = f"llvm.masked.gather.v{_WIDTH}{_INTRINSIC_SUFFIXES[_ELEMENT_TYPES[dtype]]}.v{_WIDTH}p0"
        arguments = (_POINTERS, addresses), ("i32", "4"), (_MASK, "splat (i1 1)"), (llvm_type, "poison")
        return _SymbolicValue(self.emit_call(llvm_type, function, *arguments), dtype)

    def scatter(self, addresses: str, bits: str, mask: str) -> None:
        llvm_type, function = _format_vector_type(np.dtype(np.int32)), f"llvm.masked.scatter.v{_WIDTH}i32.v{_WIDTH}p0"
        self.declarations[f"declare void @{function}({llvm_type}, {_POINTERS}, i32, {_MASK})"] = None
        self.lines.append(f"call void @{function}({llvm_type} {bits}, {_POINTERS} {addresses}, i32 4, {_MASK} {mask})")

    def add_function(self, result: str, parameters: str, lines: list[str]) -> str:
        """Defines a function, which loads again from `%words` those of the kernel's inputs that it uses."""
        used: set[str] = set()
        pending = {name for line in lines for name in _find_names(line) if name in self.prologue}
        while pending:
            used |= pending
            pending = {operand for name in pending for operand in _find_names(self.prologue[name])} - used
        inputs = [f"{name} = {self.prologue[name]}" for name in sorted(used, key=lambda name: int(name[2:]))]
        self.function_count += 1
        header = f"define internal {result} @function{self.function_count}({parameters}) noinline {{"
        self.declarations["\n".join([header, *inputs, *lines, "}"])] = None
        return f"@function{self.function_count}"


_kernel = _Kernel()
_ELEMENT_TYPES = {np.dtype(name): element for name, element in _LLVM_TYPES.items()}


def _format_vector_type(dtype: Any) -> str:
    return f"<{_WIDTH} x {_ELEMENT_TYPES[dtype]}>"


def _format_constant(value: Any) -> str:
    return f"0x{np.float64(value).view(np.uint64):016X}" if value.dtype.kind == "f" else str(int(value))


def _format_operand(value: _Value, dtype: Any = None) -> str:
    if isinstance(value, _SymbolicValue):
        return value.name
    value = np.asarray(value).astype(dtype or value.dtype)
    return f"splat ({_ELEMENT_TYPES[value.dtype]} {_format_constant(value)})"


def _record(instruction: str, dtype: Any) -> _Value:
    return _SymbolicValue(_kernel.emit(instruction), dtype)


def _emit_select(condition: _Value, then: _Value, otherwise: _Value) -> _Value:
    dtype = getattr(then, "dtype", None) or getattr(otherwise, "dtype", np.dtype(np.float32))
    llvm_type = _format_vector_type(dtype)
    arms = f"{llvm_type} {_format_operand(then, dtype)}, {llvm_type} {_format_operand(otherwise, dtype)}"
    return _record(f"select {_MASK} {_format_operand(condition, np.bool_)}, {arms}", dtype)


class _SymbolicValue(_LaneArray):
    """The result of an instruction."""

    def __init__(self, name: str, dtype: Any) -> None:
        self.name, self.dtype = name, np.dtype(dtype)
        _kernel.dtypes[name] = self.dtype

    def __bool__(self) -> bool:
        raise TypeError("this value is not known until the kernel runs: use where, Branch or Loop")

    def apply(self, name: str, *operands: _Value) -> _Value:
        dtype, llvm_type = self.dtype, _format_vector_type(self.dtype)
        variants, variant_index = _INSTRUCTIONS.get(name, ()), "fiu".find(dtype.kind) % 3
        if variant_index >= len(variants):
            return _EMULATED_OPERATIONS[name](*operands)
        instruction = variants[variant_index]
        names = [_format_operand(operand, dtype) for operand in operands]
        if instruction[0] == "@":
            function = f"llvm.{instruction[1:]}.v{_WIDTH}{_INTRINSIC_SUFFIXES[_ELEMENT_TYPES[dtype]]}"
            return _SymbolicValue(_kernel.emit_call(llvm_type, function, *((llvm_type, item) for item in names)), dtype)
        return _record(f"{instruction} {llvm_type} {', '.join(names)}", np.bool_ if "cmp" in instruction else dtype)

    def _cast(self, instruction: str, dtype: Any) -> _Value:
        return _record(
            f"{instruction} {_format_vector_type(self.dtype)} {self.name} to {_format_vector_type(np.dtype(dtype))}",
            dtype,
        )

    def view(self, dtype: Any) -> _Value:
        return self._cast("bitcast", dtype)

    def astype(self, dtype: Any) -> _Value:
        dtype = np.dtype(dtype)
        kinds = self.dtype.kind + dtype.kind
        if dtype.kind == "b":
            return self.apply("not_equal", self, 0)
        if kinds in ("fi", "fu"):
            # Out of range the result is poison, which must not spread to a branch or an address.
            integer = self._cast("fptosi" if kinds == "fi" else "fptoui", dtype)
            return _record(f"freeze {_format_vector_type(dtype)} {integer.name}", dtype)
        casts = {"if": "sitofp", "uf": "uitofp", "bf": "uitofp", "bi": "zext", "bu": "zext"}
        casts["ff"] = "fpext" if dtype == np.float64 else "fptrunc"
        return self._cast(casts.get(kinds, "bitcast"), dtype)
