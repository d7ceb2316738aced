"""Compiles a Triton kernel as a launch would, with no GPU."""

import json
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .. import _native
from ..pattern import Device, Pattern, ask, device_options
from .arguments import freeze
from .launch import Binary, Launch, passed
from .writer import Writer

Grid = Sequence[int] | Callable[[dict[str, Any]], Sequence[int]]

WARP_SIZE = 32


def from_triton(kernel: Any, grid: Grid, /, *args: Any, device: str = "h200", **meta: Any) -> Pattern:
    """The pattern of `kernel[grid](*args, **meta)` on this device.

    Arguments are NumPy arrays or torch tensors. Buffers take their parameters' names, and integer ones their contents.
    An autotuned kernel takes its first configuration, but for what `meta` says.
    """
    kernel, meta = _unwrap(kernel, args, meta)
    if callable(grid):
        named = kernel.signature.bind(*args, **{name: meta[name] for name in meta if name in kernel.arg_names})
        named.apply_defaults()
        grid = grid(dict(named.arguments))
    sizes = [operator.index(size) for size in grid]
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"a grid has one, two or three sizes, and not {len(sizes)}")
    frozen_args = freeze(args)
    frozen_meta = {name: freeze(value) for name, value in meta.items()}

    def compile_for(target: Device) -> Launch:
        return _compile(kernel, sizes, frozen_args, frozen_meta, _capability(target))

    return CompiledPattern(compile_for, device)


class CompiledPattern(Pattern):
    """It is compiled again to run on another device, unless its text has been changed."""

    def __init__(self, compile_for: Callable[[Device], Launch], device: str) -> None:
        if "device_file" in device_options(device):
            raise ValueError("a pattern's text names a bundled device: give a device file to `run` or `advise`")
        self._compile_for = compile_for
        self._device = device
        launch = compile_for(device)
        writer = self._written(launch)
        super().__init__(writer.source(), writer.files, launch.binary.name)
        self._as_written = (dict(self.files), self.source)

    def _written(self, launch: Launch) -> Writer:
        writer = Writer(self._device)
        writer.add(launch)
        return writer

    def _files_and_source_for(self, device: Device | None) -> tuple[Mapping[str, bytes], str]:
        if device is None or device == self._device or (self.files, self.source) != self._as_written:
            return self.files, self.source
        writer = self._written(self._compile_for(device))
        return writer.files, writer.source()


def _unwrap(kernel: Any, args: Sequence[Any], meta: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The function inside any decorators, and `meta` with what they add."""
    from triton.runtime import Autotuner, Heuristics, JITFunction

    while not isinstance(kernel, JITFunction):
        if isinstance(kernel, Autotuner):
            meta = kernel.configs[0].all_kwargs() | meta
        elif isinstance(kernel, Heuristics):
            for name, heuristic in kernel.values.items():
                meta = meta | {name: heuristic(dict(zip(kernel.arg_names, args, strict=False)) | meta)}
        else:
            raise TypeError(
                f"from_triton needs a @triton.jit function, with TRITON_INTERPRET unset, and not {kernel!r}"
            )
        kernel = kernel.fn
    return kernel, meta


def _capability(device: Device) -> int:
    capability = ask(_native.Job("", {}, json.dumps(device_options(device))).compute_capability)
    if capability < 70:
        raise ValueError(f"Triton cannot compile for {device}: it needs an NVIDIA GPU from Volta on")
    return capability


def _compile(kernel: Any, grid: Sequence[int], args: Sequence[Any], meta: dict[str, Any], capability: int) -> Launch:
    """The steps of `JITFunction.run`, with a target that we name in place of the driver's."""
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource, make_backend
    from triton.experimental.gluon._runtime import GluonASTSource
    from triton.runtime.jit import create_function_from_signature

    target = GPUTarget("cuda", capability, WARP_SIZE)
    backend = make_backend(target)
    meta = {"debug": bool(kernel.debug)} | meta
    values, specialisation, given = create_function_from_signature(kernel.signature, kernel.params, backend)(
        *args, **meta
    )
    options, signature, constants, attributes = kernel._pack_args(backend, meta, values, specialisation, given)
    source = (GluonASTSource if kernel.is_gluon() else ASTSource)(kernel, signature, constants, attributes)
    compiled = triton.compile(source, target=target, options=options.__dict__)
    return Launch(Binary.of(compiled), grid, passed(signature, values))
