"""Patterns from Triton kernels. Triton, NumPy and torch are imported only when they are used.

`offline` and `recording` each find launches, `arguments` freezes what they were given, and `writer` words them.
"""

from .offline import from_triton
from .recording import record

__all__ = ["from_triton", "record"]
