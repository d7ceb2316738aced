"""The buffers behind a pattern's pointers, and the names that they take."""

import json
import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from .. import _native
from .arguments import HEADER_BYTES, Pointer


class Element(NamedTuple):
    c_type: str
    size: int
    #: Its type in a .npy file, if it can have contents.
    npy: str = ""


BYTE = Element("unsigned char", 1, "|u1")
ELEMENTS = {
    "u1": BYTE,
    "u8": BYTE,
    "i8": Element("char", 1, "|i1"),
    "i16": Element("short", 2, "<i2"),
    "u16": Element("unsigned short", 2, "<u2"),
    "i32": Element("int", 4, "<i4"),
    "u32": Element("unsigned", 4, "<u4"),
    "i64": Element("long long", 8, "<i8"),
    "u64": Element("unsigned long long", 8, "<u8"),
    "fp16": Element("half", 2),
    "bf16": Element("__nv_bfloat16", 2),
    "fp32": Element("float", 4),
    "fp64": Element("double", 8),
    "fp8e4nv": Element("__nv_fp8_e4m3", 1),
    "fp8e5": Element("__nv_fp8_e5m2", 1),
}


def element_of(pointer: Pointer) -> Element:
    return ELEMENTS.get(pointer.type_name, BYTE)


@dataclass
class Buffer:
    name: str
    element: Element
    length: int
    #: What it holds before the first launch, and after the latest.
    contents: bytes | None
    latest: bytes | None

    def declaration(self) -> str:
        contents = f' = file("{self.name}.npy")' if self.contents else ""
        return f"buffer {self.element.c_type} {self.name}[{self.length}]{contents};"

    def npy(self, contents: bytes) -> bytes:
        description = f"{{'descr': '{self.element.npy}', 'fortran_order': False, 'shape': ({self.length},)}}"
        magic = b"\x93NUMPY\x01\x00"
        rest = HEADER_BYTES - len(magic) - 2
        header = magic + rest.to_bytes(2, "little") + description.encode().ljust(rest - 1) + b"\n"
        return header + contents[: self.length * self.element.size]

    def address(self, offset: int) -> str:
        elements, bytes_over = divmod(offset, self.element.size)
        if bytes_over:
            return f"(char*){self.name} + {offset}"
        return f"{self.name} + {elements}" if elements else self.name


class Names:
    """Hands out names that differ from each other and from the pattern language's own."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def take(self, wanted: str) -> str:
        stem = re.sub(r"\W", "_", wanted, flags=re.ASCII)
        if not _is_free(stem):
            stem += "_"
        name, count = stem, 1
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        return name


def _is_free(name: str) -> bool:
    probe = f"__global__ void probe_(char* p) {{}}\nbuffer char {name}[2];\nprobe_<<<1, 1>>>({name} + 1);"
    return _native.Job(probe, {}, json.dumps({})).compiles()


class Buffers:
    def __init__(self, names: Names) -> None:
        self.all: list[Buffer] = []
        self._names = names
        self._at: dict[Hashable, Buffer] = {}

    def behind(self, pointer: Pointer, name: str) -> Buffer:
        allocation = pointer.allocation
        known = self._at.get(allocation.identity)
        # Integers that something else has changed since the last launch need contents of their own.
        if known and allocation.contents in (None, known.latest):
            return known
        self._at[allocation.identity] = self.add(name, element_of(pointer), allocation.size, allocation.contents)
        return self._at[allocation.identity]

    def add(self, name: str, element: Element, size: int, contents: bytes | None = None) -> Buffer:
        self.all.append(Buffer(self._names.take(name), element, max(1, size // element.size), contents, contents))
        return self.all[-1]

    def note_contents(self, pointer: Pointer) -> None:
        """After a launch, which the model will follow by itself."""
        buffer = self._at[pointer.allocation.identity]
        if buffer.contents is not None:
            buffer.latest = pointer.allocation.contents
