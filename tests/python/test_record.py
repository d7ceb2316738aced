"""`record`, through Triton's real launch path. Only the driver, which needs a GPU, is replaced."""

from collections.abc import Iterator
from typing import Any
from unittest.mock import MagicMock, patch

import numpy as np
import pytest
from triton.backends.compiler import GPUTarget
from triton.runtime import driver

import kernels
import warmline


class Tensor(np.ndarray[Any, Any]):
    def data_ptr(self) -> int:
        return self.ctypes.data


def tensor(values: Any, dtype: type = np.float32) -> Tensor:
    return np.array(values, dtype).view(Tensor)


@pytest.fixture(autouse=True, scope="module")
def idle_gpu() -> Iterator[None]:
    gpu = MagicMock()
    gpu.get_current_device.return_value = 0
    gpu.get_current_target.return_value = GPUTarget("cuda", 90, 32)
    gpu.utils.get_device_properties.return_value = {"max_shared_mem": 227 << 10}
    gpu.utils.load_binary.return_value = (None, None, 32, 0, 1024)
    gpu.get_benchmarker.return_value = lambda launch, quantiles: (launch(), [1.0] * 3)[1]
    with patch.object(driver, "_active", gpu):
        yield


def test_launches_share_buffers_and_each_compilation_has_its_own_kernel() -> None:
    x, y = tensor(range(4096)), tensor(range(4096))
    with warmline.record() as pattern:
        kernels.scale[(4,)](x, y, 4096, 2.0, BLOCK=1024)
        kernels.scale[(8,)](y, x, 4096, 2.0, BLOCK=512)
    kernels.scale[(4,)](x, y, 4096, 2.0, BLOCK=1024)
    launches = pattern.run()["launches"]
    assert [launch["kernel"] for launch in launches] == ["scale", "scale_2"]
    # The second finds in L2 what the first wrote.
    assert [launch["counters"]["dram_read_sectors"] for launch in launches] == [512, 0]


def test_integers_that_change_between_launches_are_recorded_again() -> None:
    table, ids, out = tensor(range(1024)), tensor([0] * 128, np.int32), tensor(range(128))
    with warmline.record() as pattern:
        kernels.gather[(1,)](table, ids, out, BLOCK=128)
        kernels.gather[(1,)](table, ids, out, BLOCK=128)
        ids[:] = range(0, 1024, 8)
        kernels.gather[(1,)](table, ids, out, BLOCK=128)
    assert [launch["buffers"]["table"]["l1_load_sectors"] for launch in pattern.run()["launches"]] == [4, 4, 128]
    assert sorted(pattern.files) == ["gather.ptx", "ids.npy", "ids_2.npy"]


def test_an_autotuner_s_trials_are_left_out() -> None:
    x = tensor(range(1024))
    with warmline.record() as pattern:
        kernels.add[lambda meta: (1024 // meta["BLOCK"],)](x, (x, x), 1024, None)
    assert pattern.source.count("<<<") == 1


def test_recording_nothing_is_an_error() -> None:
    with pytest.raises(RuntimeError, match="no Triton kernel"), warmline.record():
        pass
