"""`from_triton`, with the real Triton and no GPU. A sector is 32 bytes."""

import re
import runpy
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from triton.tools.tensor_descriptor import TensorDescriptor

import kernels
import warmline

N = 1 << 16


def floats(length: int = N) -> Any:
    return np.empty(length, np.float32)


def counts(pattern: warmline.Pattern, buffer: str, *names: str, **options: Any) -> list[int]:
    counters = pattern.run(**options)["total"]["buffers"][buffer]
    return [counters[name] for name in names]


def test_an_aligned_launch_loads_16_bytes_a_lane() -> None:
    pattern = warmline.from_triton(
        kernels.scale, lambda meta: (N // meta["BLOCK"],), floats(), floats(), N, 2.0, BLOCK=1024
    )
    assert "scale<<<64, 128, 0>>>(x, out, 65536, 2.0f, nullptr, nullptr);" in pattern.source
    assert "set registers(scale) = " in pattern.source
    assert counts(pattern, "x", "load_requests", "l1_load_sectors", "dram_read_sectors") == [N // 128, N // 8, N // 8]
    assert counts(pattern, "out", "store_requests", "l1_store_sectors") == [N // 128, N // 8]


def test_views_share_their_buffer_and_are_specialised_by_their_alignment() -> None:
    whole = floats(2 * N + 1)
    pattern = warmline.from_triton(kernels.scale, (64,), whole[1:], whole[N + 1 :], N, float("-inf"), BLOCK=1024)
    assert f"(x + 1, x + {N + 1}, " in pattern.source
    # A warp's 128 bytes now lie across five sectors.
    assert counts(pattern, "x", "load_requests", "l1_load_sectors") == [N // 32, 5 * N // 32]


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint16])
@pytest.mark.parametrize(("step", "sectors"), [(0, 1), (1, 4), (8, 32)])
def test_integer_contents_steer_addresses(dtype: type, step: int, sectors: int) -> None:
    ids: Any = (np.arange(4096) * step).astype(dtype)
    pattern = warmline.from_triton(kernels.gather, (32,), floats(), ids, floats(4096), BLOCK=128)
    ids[:] = 0
    assert counts(pattern, "table", "load_requests", "l1_load_sectors") == [128, 128 * sectors]


def test_decorators_tuples_none_and_reserved_names() -> None:
    def pattern_with(**meta: Any) -> warmline.Pattern:
        return warmline.from_triton(
            kernels.add, lambda meta: (N // meta["BLOCK"],), floats(), (floats(), floats()), N, None, **meta
        )

    assert "<<<256, 64, 0>>>(new_, pair_0, pair_1, 65536, " in pattern_with().source
    assert "<<<64, 256, 0>>>" in pattern_with(BLOCK=1024, num_warps=8).source
    assert counts(pattern_with(), "pair_1", "l1_load_sectors") == [N // 8]


class Tensor(np.ndarray[Any, Any]):
    """Enough of a tensor for a descriptor."""

    def data_ptr(self) -> int:
        return 0


def test_descriptors_are_bulk_copies_on_hopper_and_loads_before_it() -> None:
    x, y = (TensorDescriptor(floats().view(Tensor), [128, 512], [512, 1], [32, 64]) for _ in range(2))
    pattern = warmline.from_triton(kernels.double_tiles, (4, 8), x, y)
    assert "tensor_map(x, {512, 128}, {2048}, " in pattern.source
    assert counts(pattern, "x", "l1_load_sectors", "dram_read_sectors") == [0, N // 8]
    assert counts(pattern, "x", "dram_read_sectors", device="a100") == [N // 8]


def test_it_compiles_for_the_chosen_device() -> None:
    def pattern_for(device: str) -> warmline.Pattern:
        return warmline.from_triton(kernels.scale, (64,), floats(), floats(), N, 2.0, BLOCK=1024, device=device)

    assert b".target sm_80" in pattern_for("a100").files["scale.ptx"]
    assert pattern_for("h200").run(device="a100") == pattern_for("a100").run()
    with pytest.raises(ValueError, match="NVIDIA GPU"):
        pattern_for("ascend-a2")
    with pytest.raises(TypeError, match="@triton.jit"):
        warmline.from_triton(print, (1,))


def test_the_manual_s_example_runs(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    page = Path(__file__).parents[2].joinpath("docs/python.md").read_text(encoding="utf-8")
    first, _, last = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (tmp_path / "example.py").write_text(f"{first}{last}pattern.run()")
    runpy.run_path(str(tmp_path / "example.py"))
    assert re.search(r"^table +\d", capsys.readouterr().out, re.MULTILINE)
