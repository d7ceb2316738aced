# mypy: ignore-errors
"""Triton kernels for the tests. Their bodies are not Python's to check."""

import triton
import triton.language as tl


@triton.jit
def scale(x, out, n, factor, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, mask=i < n) * factor, mask=i < n)


@triton.jit
def gather(table, ids, out, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(table + tl.load(ids + i)))


@triton.autotune([triton.Config({"BLOCK": 256}, num_warps=2), triton.Config({"BLOCK": 512})], key=["n"])
@triton.heuristics({"WHOLE": lambda args: args["n"] % args["BLOCK"] == 0})
@triton.jit
def add(new, pair, n, bias, BLOCK: tl.constexpr, WHOLE: tl.constexpr):
    tl.static_assert(WHOLE and bias is None)
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(new + i, tl.load(pair[0] + i) + tl.load(pair[1] + i))


@triton.jit
def double_tiles(x, y):
    at = [tl.program_id(0) * 32, tl.program_id(1) * 64]
    y.store(at, x.load(at) * 2)
