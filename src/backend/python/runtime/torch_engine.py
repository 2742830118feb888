"""The PyTorch flavor. No tensor is modified in place, so autograd can differentiate every operation."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch

from .engine import _get_derivative_corners
from .regions import _ArrayEngine
from .values import _COMPARISONS, _Function, _is_varying, _LaneArray, _state, _Value, _Vector, f32

# PyTorch has few uint32 operations, so unsigned values are stored as int32 with the same bits.
_TORCH_TYPES = {"f": torch.float32, "i": torch.int32, "u": torch.int32, "b": torch.bool}
_TORCH_NAMES = {"rint": "round", "power": "pow", "invert": "bitwise_not", "equal": "eq"}
_TORCH_NAMES |= {"left_shift": "bitwise_left_shift", "right_shift": "bitwise_right_shift"}
_SIGN_AGNOSTIC = {"add", "subtract", "multiply", "negative", "invert", "left_shift", "equal", "not_equal"}
_SIGN_AGNOSTIC |= {"bitwise_and", "bitwise_or", "bitwise_xor"}
_MIN_MAX_FUNCTIONS = {"fmin": torch.minimum, "fmax": torch.maximum}
_PREDICATES = {*_COMPARISONS.values(), "logical_not"}
_BOOL = np.dtype(np.bool_)
_ALWAYS_FINITE = {"add", "subtract", "negative", "floor", "ceil", "trunc", "rint", "fmin", "fmax"}


def _drop_nonfinite(gradients: Any, _outputs: Any) -> Any:
    """Zeroes a pixel's non-finite gradient, such as that of an unselected NaN or of `sqrt` at 0."""
    return tuple(None if item is None else item.nan_to_num(0.0, 0.0, 0.0) for item in gradients)


@lru_cache(4096)
def _create_scalar_tensor(bits: bytes, kind: str, device: str) -> torch.Tensor:
    with torch.inference_mode(False):
        return torch.tensor(np.frombuffer(bits, {"f": np.float32, "b": np.bool_}.get(kind, np.int32))[0], device=device)


def _to_tensor(value: _Value, dtype: Any) -> torch.Tensor:
    if type(value) is _TorchLaneArray:
        return value.tensor
    data = value if type(value) is dtype.type else np.asarray(value).astype(dtype, copy=False)
    if not data.ndim:
        return _create_scalar_tensor(bytes(data.data), dtype.kind, _state.engine.device)
    return torch.tensor(data.view(np.int32) if dtype == np.uint32 else data, device=_state.engine.device)


def _from_tensor(tensor: torch.Tensor, dtype: Any) -> _Value:
    """A uniform value becomes a NumPy scalar, unless it requires a gradient."""
    if tensor.ndim == 0 and not tensor.requires_grad:
        return np.array(tensor.item()).astype(dtype)[()]
    return _TorchLaneArray(tensor, np.dtype(dtype))


def _widen_to_int64(tensor: torch.Tensor, dtype: Any) -> torch.Tensor:
    return tensor.long() & 0xFFFFFFFF if dtype == np.uint32 else tensor.long()


class _TorchLaneArray(_LaneArray):
    def __init__(self, tensor: torch.Tensor, dtype: Any, ndim: int | None = None) -> None:
        self.tensor, self.dtype, self.ndim = tensor, dtype, tensor.ndim if ndim is None else ndim

    def __len__(self) -> int:
        return len(self.tensor)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.tensor.shape)

    def apply(self, name: str, *operands: _Value) -> _Value:
        dtype, function = self.dtype, getattr(torch, _TORCH_NAMES.get(name, name))
        kind, first = dtype.kind, _to_tensor(operands[0], dtype)
        tensors: Any = (first,) if len(operands) == 1 else (first, _to_tensor(operands[1], dtype))
        if kind != "f" and name in ("floor_divide", "fmod", "remainder"):
            a, b = (_widen_to_int64(tensor, dtype) for tensor in tensors)
            result = torch.where(b == 0, 0, function(a, torch.where(b == 0, 1, b))).int()
        elif kind == "u" and name not in _SIGN_AGNOSTIC:
            result = function(*(_widen_to_int64(tensor, dtype) for tensor in tensors))
            result = result if result.dtype == torch.bool else result.int()
        elif name in _MIN_MAX_FUNCTIONS and first.is_cpu:
            # These use vector instructions, but keep NaN.
            result = _MIN_MAX_FUNCTIONS[name](*tensors)
            result = function(*tensors) if result.detach().sum().isnan() else result
        elif name not in _ALWAYS_FINITE and (first.requires_grad or tensors[-1].requires_grad):
            # Without broadcasting first, autograd would sum over the pixels before the hook runs.
            result = function(*torch.broadcast_tensors(*tensors))  # type: ignore[no-untyped-call]
            if result.grad_fn:
                result.grad_fn.register_hook(_drop_nonfinite)
        else:
            result = function(*tensors)
        dtype = _BOOL if name in _PREDICATES else dtype
        return _TorchLaneArray(result, dtype, 1) if self.ndim == 1 else _from_tensor(result, dtype)

    def astype(self, dtype: Any) -> _Value:
        kinds = self.dtype.kind + np.dtype(dtype).kind
        tensor = _widen_to_int64(self.tensor, self.dtype) if kinds in ("uf", "fu") else self.tensor
        return _from_tensor(tensor.to(_TORCH_TYPES[kinds[1]]), dtype)

    def view(self, dtype: Any) -> _Value:
        return _from_tensor(self.tensor.detach().view(_TORCH_TYPES[np.dtype(dtype).kind]), dtype)


class _TorchEngine(_ArrayEngine):
    @property
    def tile_size(self) -> int:  # type: ignore[override]
        return 1 << 18 if self.device == "cpu" else 1 << 21

    def check_device(self, device: str) -> None:
        try:
            torch.empty(0, device=device)
        except (RuntimeError, AssertionError, ImportError) as error:
            raise ValueError(f"PyTorch cannot use the device {device!r}: {error}") from None

    def import_value(self, value: Any) -> _Value:
        if not isinstance(value, torch.Tensor):
            return super().import_value(value)
        dtype = np.dtype(np.float32 if value.is_floating_point() else np.bool_ if value.dtype == torch.bool else "i4")
        return _from_tensor(value.to(self.device, _TORCH_TYPES[dtype.kind]), dtype)

    def export_value(self, value: _Value) -> Any:
        tensor = _to_tensor(value, value.dtype)
        return _widen_to_int64(tensor, value.dtype) if value.dtype == np.uint32 else tensor

    def create_column(self, value: _Value, shape: tuple[int, ...]) -> _Value:
        return _TorchLaneArray(_to_tensor(value, value.dtype).broadcast_to(shape).reshape(-1).clone(), value.dtype)

    def to_float_array(self, data: Any) -> Any:
        data = data if isinstance(data, torch.Tensor) else torch.tensor(np.array(data))
        return data.to(self.device, torch.float32)

    def create_zeros(self, *shape: int, dtype: Any = np.float32) -> Any:
        kind = torch.int64 if dtype == np.uint32 else _TORCH_TYPES[np.dtype(dtype).kind]
        return torch.zeros(shape, dtype=kind, device=self.device)

    def bitcast(self, data: Any, dtype: Any) -> Any:
        return data.detach().view(_TORCH_TYPES[np.dtype(dtype).kind])

    def to_numpy(self, data: Any) -> Any:
        return data.detach().cpu().numpy()

    def flip_axis(self, data: Any, axis: int) -> Any:
        return data.flip(axis)

    def create_framebuffer(self, height: int, width: int) -> Any:
        return self.create_zeros(1, height, width, 4).movedim(-1, 0)

    def read_framebuffer(self, framebuffer: Any) -> Any:
        return framebuffer[:, 0].movedim(0, -1).flip(0).contiguous()

    def select_texels(self, mask: Any, then: Any, otherwise: Any) -> Any:
        return torch.where(mask, then, otherwise)

    def create_selector(self, condition: _Value) -> _Function | bool:
        mask = condition.tensor
        # On CUDA, counting would synchronize with the host.
        if mask.is_cpu and (count := np.count_nonzero(mask.numpy())) in (0, len(mask)):
            return bool(count)
        return lambda a, b: _TorchLaneArray(
            torch.where(mask, _to_tensor(a, a.dtype), _to_tensor(b, a.dtype)), a.dtype, 1
        )

    def _gather_tensor(self, table: Any, indices: torch.Tensor) -> _Value:
        dtype = table.dtype if isinstance(table, np.ndarray) else np.float32 if table.is_floating_point() else np.int32
        table = _to_tensor(table, dtype) if isinstance(table, np.ndarray) else table
        return _from_tensor(table.index_select(0, indices.reshape(-1)).reshape(indices.shape), dtype)

    def gather(self, table: Any, index: _Value) -> _Value:
        return self._gather_tensor(table, self.export_value(index).clamp(0, len(table) - 1))

    def load_texels(self, planes: _Value, index: _Value, only: str) -> _Value:
        indices, named = self.export_value(index).clamp(0, len(planes.x) - 1), zip("xyzw", planes, strict=True)
        return _Vector([self._gather_tensor(plane, indices) if name in only else f32() for name, plane in named])

    def compute_derivative(self, value: _Value, axis: int, fine: bool = False) -> _Value:
        if not _is_varying(value):
            return f32()
        (near, far), quad_values = _get_derivative_corners(axis, fine), value.tensor.reshape(-1, 4)
        return _from_tensor((quad_values[:, far] - quad_values[:, near]).reshape(-1), np.float32)

    def take(self, value: _Value, lanes: Any) -> _Value:
        return _TorchLaneArray(value.tensor.index_select(0, torch.as_tensor(lanes, device=self.device)), value.dtype)

    def merge(self, size: int, base: _Value, parts: list[tuple[Any, _Value]]) -> _Value:
        dtype = parts[0][1].dtype
        lanes = torch.as_tensor(np.concatenate([lanes for lanes, _ in parts]), device=self.device)
        values = torch.cat([_to_tensor(value, dtype).expand(len(lanes)) for lanes, value in parts])
        return _TorchLaneArray(
            _to_tensor(0 if base is None else base, dtype).expand(size).index_copy(0, lanes, values), dtype
        )


_state.engine = _TorchEngine()
