"""The NumPy flavor."""

from .regions import _ArrayEngine
from .values import _state

_state.engine = _ArrayEngine()
