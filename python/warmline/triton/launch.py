"""A compiled kernel, and one launch of it."""

import functools
import json
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Binary:
    ptx: str
    cubin: bytes
    #: Triton's own.
    metadata: Mapping[str, Any]

    @staticmethod
    def of(compiled: Any) -> "Binary":
        return Binary(compiled.asm["ptx"], compiled.asm["cubin"], compiled.metadata._asdict())

    @staticmethod
    def cached_in(folder: Path) -> "Binary":
        """From its folder in Triton's cache."""
        ptx = next(folder.glob("*.ptx"), None)
        if ptx is None:
            raise RuntimeError(f"Triton's cache has no PTX in {folder}; clear torch.compile's cache and try again")
        metadata = json.loads(ptx.with_suffix(".json").read_text())
        return Binary(ptx.read_text(), ptx.with_suffix(".cubin").read_bytes(), metadata)

    @property
    def name(self) -> str:
        return str(self.metadata["name"])

    @property
    def registers(self) -> int:
        return _count_registers(self.cubin)

    @property
    def parameter_count(self) -> int:
        return len(set(re.findall(rf"\b{re.escape(self.name)}_param_\d+", self.ptx)))


@dataclass(frozen=True)
class Argument:
    name: str
    #: As in Triton's signatures: "*fp32", "i32" or "tensordesc<...>".
    type: str
    #: Frozen.
    value: Any


@dataclass(frozen=True)
class Launch:
    binary: Binary
    grid: Sequence[int]
    #: Those that were not compiled in.
    arguments: Sequence[Argument]


def passed(signature: Mapping[str, Any], values: Mapping[str, Any]) -> list[Argument]:
    """The arguments that a kernel takes at run time, with tuples flattened."""

    def flatten(name: str, kind: Any, value: Any) -> list[Argument]:
        if not isinstance(kind, tuple):
            return [] if kind == "constexpr" else [Argument(name, kind, value)]
        return [
            part
            for index, pair in enumerate(zip(kind, value, strict=True))
            for part in flatten(f"{name}_{index}", *pair)
        ]

    return [argument for name, kind in signature.items() for argument in flatten(name, kind, values.get(name))]


@functools.lru_cache(256)
def _count_registers(cubin: bytes) -> int:
    """Triton learns this from the driver, which needs a GPU. It also ships the tool that reads it from the file."""
    from triton import knobs

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "kernel.cubin")
        file.write_bytes(cubin)
        usage = subprocess.check_output([knobs.nvidia.cuobjdump.path, "--dump-resource-usage", file], text=True)
    return max(int(count) for count in re.findall(r"REG:(\d+)", usage))
