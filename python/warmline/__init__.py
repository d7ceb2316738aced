"""Predicts what GPU and NPU cache hints do to a kernel, without the hardware."""

from ._native import MODEL, __version__
from .pattern import Pattern, PatternError
from .triton import from_triton, record

__all__ = ["MODEL", "Pattern", "PatternError", "__version__", "from_triton", "record"]
