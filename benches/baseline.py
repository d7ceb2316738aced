"""Times pycachesim on the reads of the named pattern in benches/patterns.

Prints the sectors read and the seconds taken. Building the addresses is not timed.
"""

import sys
import time

import numpy
from cachesim import Cache, CacheSimulator, MainMemory
from numpy.typing import NDArray

Numbers = NDArray[numpy.integer]

KIB, MIB, SECTOR = 2**10, 2**20, 32


def murmur(values: Numbers) -> Numbers:
    values = (values ^ (values >> 16)) * numpy.uint32(0x85EBCA6B)
    values = (values ^ (values >> 13)) * numpy.uint32(0xC2B2AE35)
    return values ^ (values >> 16)


def sectors(workload: str) -> Numbers:
    reads = numpy.arange(8 * MIB, dtype=numpy.uint32)
    workloads: dict[str, Numbers] = {
        "stream-float4": reads,
        "stream-float": reads,
        "loop-float4": reads % (16 * MIB // SECTOR),
        "random-float": murmur(reads) % (128 * MIB // 4) * 4 // SECTOR,
    }
    return workloads[workload]


def cold_caches() -> CacheSimulator:
    l2 = Cache("L2", 32 * MIB // SECTOR // 16, 16, SECTOR, "LRU")
    l1 = Cache("L1", 256 * KIB // SECTOR // 4, 4, SECTOR, "LRU", store_to=l2, load_from=l2)
    memory = MainMemory()
    memory.load_to(l2)
    memory.store_from(l2)
    return CacheSimulator(l1, memory)


addresses = (sectors(sys.argv[1]) * SECTOR).tolist()
caches = cold_caches()
start = time.perf_counter()
caches.load(addresses, length=SECTOR)
print(len(addresses), time.perf_counter() - start)
