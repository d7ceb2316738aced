"""Records the Triton launches that a program makes on a GPU.

Triton's own all pass through `CompiledKernel.run`. torch.compile has another launcher, behind `CachingAutotuner.run`.
"""

import importlib.util
import inspect
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ..pattern import Pattern
from .arguments import freeze
from .launch import Binary, Launch, passed
from .writer import Writer

#: Before a kernel's arguments, Triton's launcher takes the grid and then the stream, the function, metadata and hooks.
LAUNCHER_ARGUMENTS = 9


@contextmanager
def record(device: str = "h200") -> Iterator[Pattern]:
    """Gives a pattern which, once the block has ended, holds each Triton launch that was made inside it."""
    pattern = Pattern("", name="recording")
    recorder = Recorder(Writer(device))
    with ExitStack() as hooks:
        hooks.callback(recorder.stop)
        _hook_triton(recorder, hooks)
        if importlib.util.find_spec("torch"):
            _hook_inductor(recorder, hooks)
        yield pattern
    if not recorder.writer.launches:
        raise RuntimeError("no Triton kernel was launched; those that a CUDA graph replays cannot be recorded")
    pattern.source, pattern.files = recorder.writer.source(), recorder.writer.files


class Recorder:
    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self._stopped = False
        # A backward pass launches from another thread.
        self._this_thread = threading.local()

    def stop(self) -> None:
        """A launcher that was made meanwhile keeps its hook, which must now do nothing."""
        self._stopped = True

    @property
    def _listening(self) -> bool:
        return not self._stopped and not getattr(self._this_thread, "paused", False)

    @contextmanager
    def paused(self) -> Iterator[None]:
        before = getattr(self._this_thread, "paused", False)
        self._this_thread.paused = True
        try:
            yield
        finally:
            self._this_thread.paused = before

    def watch(self, launch: Callable[[], Any], values: tuple[Any, ...], describe: Callable[[Any], Launch]) -> Any:
        """Makes a launch, and notes it. `describe` gets `values` as they were before it."""
        if not self._listening:
            return launch()
        before = freeze(values)
        # Whatever it launches to tune itself is not the program's work.
        with self.paused():
            result = launch()
        self.writer.add(describe(before), left=describe(freeze(values)))
        return result


def _hook_triton(recorder: Recorder, hooks: ExitStack) -> None:
    from triton.compiler import CompiledKernel
    from triton.runtime import Autotuner

    launcher_of, benchmark = CompiledKernel.run.fget, Autotuner._bench

    def watched_launcher(kernel: Any) -> Callable[..., Any]:
        launcher = launcher_of(kernel)

        def launch(*args: Any) -> Any:
            def describe(values: Sequence[Any]) -> Launch:
                signature = kernel.src.signature
                return Launch(Binary.of(kernel), args[:3], passed(signature, dict(zip(signature, values, strict=True))))

            return recorder.watch(lambda: launcher(*args), args[LAUNCHER_ARGUMENTS:], describe)

        return launch

    def unwatched_benchmark(*args: Any, **options: Any) -> Any:
        with recorder.paused():
            return benchmark(*args, **options)

    hooks.enter_context(patch.object(CompiledKernel, "run", property(watched_launcher)))
    hooks.enter_context(patch.object(Autotuner, "_bench", unwatched_benchmark))


def _hook_inductor(recorder: Recorder, hooks: ExitStack) -> None:
    from torch._guards import TracingContext
    from torch._inductor.runtime.triton_heuristics import CachingAutotuner

    run = CachingAutotuner.run

    def watched_run(tuner: Any, *args: Any, **options: Any) -> Any:
        # While it compiles, torch times kernels on made-up data.
        if TracingContext.try_get() is not None:
            with recorder.paused():
                return run(tuner, *args, **options)
        return recorder.watch(lambda: run(tuner, *args, **options), args, lambda values: _tuned_launch(tuner, values))

    hooks.enter_context(patch.object(CachingAutotuner, "run", watched_run))


def _tuned_launch(tuner: Any, values: Sequence[Any]) -> Launch:
    """Once it has run, a tuner has one launcher left, whose kernel is in Triton's cache."""
    from torch._inductor.runtime.runtime_utils import triton_cache_dir
    from torch._inductor.runtime.triton_heuristics import GridExpr

    (launcher,) = tuner.launchers
    named = dict(zip(inspect.signature(launcher).parameters, values, strict=False))
    grid = GridExpr.from_meta(tuner.inductor_meta, launcher.config).eval_slow(named)
    compiled_in = {*tuner.triton_meta["constants"], *launcher.config.kwargs}
    signature = {name: kind for name, kind in tuner.triton_meta["signature"].items() if name not in compiled_in}
    folder = Path(triton_cache_dir(tuner.triton_meta.get("device", 0)), launcher.cache_hash)
    return Launch(Binary.cached_in(folder), grid, passed(signature, named))
