"""A launch's arguments, frozen: arrays become pointers into allocations, which later changes do not reach."""

import copy
import ctypes
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from .._native import MOST_FILE_BYTES

#: Room for the header of a .npy file.
HEADER_BYTES = 128


@dataclass(frozen=True)
class Allocation:
    #: The same for every view of it.
    identity: Hashable
    size: int
    #: Only integers have any, as only they are likely to steer addresses.
    contents: bytes | None


@dataclass(frozen=True)
class Pointer:
    """To Triton it looks like a tensor on a GPU, where an allocation starts at a well aligned address."""

    allocation: Allocation
    #: In bytes.
    offset: int
    dtype: Any

    def data_ptr(self) -> int:
        return self.offset

    @property
    def type_name(self) -> str:
        return _type_name(self.dtype)


def is_descriptor(value: object) -> bool:
    return hasattr(value, "block_shape") and hasattr(value, "base")


def freeze(value: Any) -> Any:
    """The same argument, with a `Pointer` for each array in it."""
    if isinstance(value, tuple):
        items = [freeze(item) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    if is_descriptor(value):
        descriptor = copy.copy(value)
        descriptor.base = freeze(value.base)
        return descriptor
    if hasattr(value, "untyped_storage"):
        return _from_torch(value, value.dtype)
    if hasattr(value, "__array_interface__"):
        is_scalar = not hasattr(value, "__len__")
        return value.item() if is_scalar else _from_numpy(value)
    if hasattr(value, "data_ptr") and hasattr(value, "base"):
        # This is what `triton.reinterpret` returns.
        return _from_torch(value.base, value.dtype)
    return value


def _type_name(dtype: object) -> str:
    """As in Triton's signatures: "fp32", "i64", or "u1" for a boolean."""
    from triton._utils import canonicalize_dtype

    return str(canonicalize_dtype(dtype))


def _has_contents(dtype: object, size: int) -> bool:
    return _type_name(dtype).startswith(("i", "u")) and size + HEADER_BYTES <= MOST_FILE_BYTES


def _from_numpy(array: Any) -> Pointer:
    from numpy.lib.array_utils import byte_bounds

    owner = whole = array
    while (owner := getattr(owner, "base", None)) is not None:
        if hasattr(owner, "ctypes"):
            whole = owner
    start, end = byte_bounds(whole)
    contents = ctypes.string_at(start, end - start) if _has_contents(array.dtype, end - start) else None
    return Pointer(Allocation((start, end), end - start, contents), array.ctypes.data - start, array.dtype)


def _from_torch(tensor: Any, dtype: object) -> Pointer:
    storage = tensor.untyped_storage()
    size = storage.nbytes()
    contents = None
    if _has_contents(dtype, size) and not tensor.is_meta:
        on_host = storage.cpu()
        contents = ctypes.string_at(on_host.data_ptr(), size)
    # A tensor on the meta device has a size but no address.
    identity = (storage._cdata if tensor.is_meta else storage.data_ptr(), size)
    return Pointer(Allocation(identity, size, contents), tensor.storage_offset() * tensor.element_size(), dtype)
