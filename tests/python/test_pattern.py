"""`Pattern` and the command, as pip installs them."""

import base64
import json
import subprocess
import sysconfig
import zlib
from pathlib import Path
from typing import Any

import pytest

import warmline

# One block reads 4 KiB twice: 64 requests of 4 sectors, of which the second half hit in L1.
READ = """#include "mirror.h"
const int N = 1024;
buffer float a[N];
__global__ void read(const float* a) {
  float x = a[threadIdx.x];
  __syncthreads();
  float y = a[mirror(threadIdx.x, N)];
}
read<<<1, N>>>(a);
"""
HEADER = "__device__ int mirror(int i, int n) { return n - 1 - i; } // 镜\n"


@pytest.fixture
def pattern() -> warmline.Pattern:
    return warmline.Pattern(READ, {"mirror.h": HEADER})


def command(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    program = Path(sysconfig.get_path("scripts"), "warmline")
    return subprocess.run([program, *arguments], capture_output=True, encoding="utf-8")


def unpack(link: str) -> Any:
    return json.loads(zlib.decompress(base64.urlsafe_b64decode(link.partition("#v1.")[2] + "==")))


def test_options_apply(pattern: warmline.Pattern) -> None:
    plain = pattern.run()["total"]["counters"]
    assert (plain["load_requests"], plain["l1_load_sectors"], plain["l1_load_hits"]) == (64, 256, 128)
    changed = pattern.run(device="h100", hints={"a": ["l1_bypass"]}, set={"N": 512})
    counters = changed["total"]["counters"]
    assert (changed["device"], counters["load_requests"], counters["l1_load_hits"]) == ("h100", 32, 0)


def test_a_saved_pattern_loads_and_gives_the_command_the_same_results(
    pattern: warmline.Pattern, tmp_path: Path
) -> None:
    path = pattern.save(tmp_path / "new")
    assert json.loads(command("run", path, "--json").stdout) == pattern.run()
    assert json.loads(command("advise", path, "--json").stdout) == pattern.advise()
    loaded = warmline.Pattern.load(path)
    assert (loaded.source, loaded.files) == (READ, {"mirror.h": HEADER.encode()})


def test_saving_stays_inside_the_folder(tmp_path: Path) -> None:
    with pytest.raises(ValueError, match="outside"):
        warmline.Pattern("", {"../k.h": ""}).save(tmp_path / "inner")
    assert list(tmp_path.iterdir()) == []


def test_the_command_keeps_its_exit_statuses(tmp_path: Path) -> None:
    (tmp_path / "bad.pattern").write_text("buffer float a[;")
    assert command("run", tmp_path / "bad.pattern").returncode == 1
    assert command("rnu").returncode == 2
    assert command("--version").stdout == f"warmline {warmline.__version__}\n"


def test_faults_name_their_cause(pattern: warmline.Pattern) -> None:
    with pytest.raises(warmline.PatternError, match="l1_bypass"):
        pattern.run(hints={"a": "l1_bypas"})
    with pytest.raises(warmline.PatternError, match=r"^mirror\.h, line 1, .*`m`") as caught:
        warmline.Pattern(READ, {"mirror.h": HEADER.replace("n - 1", "m - 1")}).run()
    assert caught.value.diagnostics[0]["file"] == "mirror.h"
    with pytest.raises(warmline.PatternError, match="missing.pattern"):
        warmline.Pattern.load("missing.pattern")


def test_a_link_carries_small_files_and_names_large_ones() -> None:
    files: dict[str, str | bytes] = {"large.npy": bytes(1 << 20), "mirror.h": HEADER, "small.npy": b"\x93\xff"}
    link = warmline.Pattern(READ, files).link("https://example.org/play/#old")
    assert link.startswith("https://example.org/play/#v1.")
    carried = {"small.npy": {"base64": "k/8="}, "mirror.h": HEADER, "large.npy": None}
    assert unpack(link) == {"source": READ, "model": warmline.MODEL, "files": carried}


def test_a_notebook_shows_the_summary_or_the_fault_as_text(pattern: warmline.Pattern) -> None:
    assert "50%" in pattern._repr_html_()
    shown = warmline.Pattern("<script>")._repr_html_()
    assert "line 1" in shown and "<script>" not in shown
