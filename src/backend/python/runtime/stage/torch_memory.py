"""Buffers as tensors. Their type is float32, so that autograd tracks loads and stores."""

from typing import Any

import numpy as np
import torch

from ..torch_engine import _to_tensor
from ..values import _state, _Value
from .array_memory import _ArrayMemory


class _TorchMemory(_ArrayMemory):
    def find_device(self, supplied: list[Any]) -> str:
        return next(
            (str(item.device) for item in supplied if isinstance(item, torch.Tensor) and not item.is_cpu), "cpu"
        )

    def as_array(self, supplied: Any) -> Any:
        return supplied if isinstance(supplied, torch.Tensor) else super().as_array(supplied)

    def view_words(self, array: Any, is_written: bool) -> Any:
        if isinstance(array, np.ndarray):
            words = super().view_words(array, is_written)
            array = torch.from_numpy(words if words.flags.writeable else words.copy())
        if is_written and array.device.type != torch.device(_state.engine.device).type:
            raise ValueError(f"a resource that the shader writes must be a tensor on {_state.engine.device}")
        flat = array.reshape(-1).to(_state.engine.device)
        return flat if flat.dtype == torch.float32 else flat.view(torch.float32)

    def create_zeros(self, count: int) -> Any:
        return _state.engine.create_zeros(count)

    def read(self, words: Any, index: _Value, dtype: Any) -> _Value:
        if dtype == np.float32:
            return _state.engine.gather(words, index)
        return super().read(_state.engine.bitcast(words, np.int32), index, dtype)

    def store_words(self, words: Any, index: Any, value: _Value) -> None:
        target = words if value.dtype == np.float32 else _state.engine.bitcast(words, np.int32)
        target.index_put_((torch.as_tensor(index, device=words.device),), _to_tensor(value, value.dtype))


_state.memory = _TorchMemory()
