"""Words launches as a pattern."""

import math
import re
import struct
from collections.abc import Iterable, Mapping
from typing import Any

from .arguments import Pointer, is_descriptor
from .buffers import BYTE, Buffers, Names, element_of
from .launch import Argument, Binary, Launch

WARP_SIZE = 32


class Writer:
    def __init__(self, device: str) -> None:
        self.launches: list[str] = []
        self._device = device
        self._names = Names()
        self._buffers = Buffers(self._names)
        #: By their PTX: one function may be compiled in several ways.
        self._kernels: dict[str, tuple[str, Binary]] = {}

    def add(self, launch: Launch, left: Launch | None = None) -> None:
        """`left` is the same launch, with what it left in its buffers."""
        blocks = [*launch.grid, 1, 1][:3]
        if math.prod(blocks) == 0:
            return
        metadata = launch.binary.metadata
        blocks[0] *= metadata["num_ctas"]
        kernel = self._name_of(launch.binary)
        grid = str(blocks[0]) if blocks[1:] == [1, 1] else f"dim3({_listed(blocks)})"
        shape = _listed([grid, metadata["num_warps"] * WARP_SIZE, metadata["shared"]])
        self.launches.append(f"{kernel}<<<{shape}>>>({_listed(self._arguments(launch, math.prod(blocks)))});")
        for argument in left.arguments if left else []:
            pointer = argument.value.base if is_descriptor(argument.value) else argument.value
            if isinstance(pointer, Pointer):
                self._buffers.note_contents(pointer)

    def source(self) -> str:
        kernels = self._kernels.values()
        lines = [
            f"device {self._device};",
            *(f'#include "{name}.ptx"' for name, _ in kernels),
            "",
            *(buffer.declaration() for buffer in self._buffers.all),
            "",
            *(f"set registers({name}) = {binary.registers};" for name, binary in kernels),
            *self.launches,
        ]
        return "\n".join(lines) + "\n"

    @property
    def files(self) -> dict[str, bytes]:
        modules = {f"{name}.ptx": _renamed(binary, name).encode() for name, binary in self._kernels.values()}
        data = {f"{buffer.name}.npy": buffer.npy(buffer.contents) for buffer in self._buffers.all if buffer.contents}
        return modules | data

    def _name_of(self, binary: Binary) -> str:
        if binary.ptx not in self._kernels:
            self._kernels[binary.ptx] = (self._names.take(binary.name), binary)
        return self._kernels[binary.ptx][0]

    def _arguments(self, launch: Launch, blocks: int) -> list[str]:
        metadata = launch.binary.metadata
        tensor_maps = iter(metadata.get("tensordesc_meta") or [])
        written = []
        for argument in launch.arguments:
            if is_descriptor(argument.value):
                written += self._descriptor(argument, next(tensor_maps, None))
            elif isinstance(argument.value, Pointer):
                written.append(self._address(argument.value, argument.name))
            else:
                written.append(_scalar(argument.value, argument.type))
        # Triton adds pointers to scratch space, of which only the first is used outside its profiler.
        if metadata["global_scratch_size"]:
            written.append(self._buffers.add("scratch", BYTE, blocks * metadata["global_scratch_size"]).name)
        return written + ["nullptr"] * (launch.binary.parameter_count - len(written))

    def _address(self, pointer: Pointer, name: str) -> str:
        return self._buffers.behind(pointer, name).address(pointer.offset)

    def _descriptor(self, argument: Argument, tensor_map: Mapping[str, Any] | None) -> list[str]:
        descriptor = argument.value
        base = self._address(descriptor.base, argument.name)
        layout = [_integer(number) for number in (*descriptor.shape, *descriptor.strides)]
        if tensor_map is None:
            # Before Hopper it is taken apart. Newer versions of Triton pass the second flag.
            flags = [descriptor.padding == "nan"]
            flags += [descriptor.round_f32_to_tf32] if hasattr(descriptor, "round_f32_to_tf32") else []
            return [base, *layout, *map(_integer, flags), *layout]
        strides = [stride * element_of(descriptor.base).size for stride in descriptor.strides[:-1]]
        axes = (descriptor.shape, strides, tensor_map["block_size"])
        innermost_first = [f"{{{_listed(reversed(numbers))}}}" for numbers in axes]
        return [f"tensor_map({base}, {_listed(innermost_first)})", *layout]


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def _renamed(binary: Binary, name: str) -> str:
    """The kernel may share its name with an opcode or a file, so only its entry and its parameters are changed."""
    old = re.escape(binary.name)
    return re.sub(rf"(?<=\.entry ){old}\b|\b{old}(?=_param_\d)", name, binary.ptx)


def _integer(value: Any) -> str:
    number = int(value)
    return str(number) if abs(number) < 2**31 else f"{number % 2**64:#x}ULL"


def _scalar(value: Any, kind: str) -> str:
    if kind == "fp16":
        return str(int.from_bytes(struct.pack("<e", value), "little"))
    if kind == "bf16":
        return str(int.from_bytes(struct.pack("<f", value)[2:], "little"))
    if kind not in ("fp32", "f32", "fp64"):
        return _integer(value)
    if not math.isfinite(value):
        return {"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}[str(value)]
    return repr(float(value)) + ("" if kind == "fp64" else "f")
