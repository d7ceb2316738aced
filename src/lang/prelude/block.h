// Barriers, fences, clocks and copies.
// `__warmline_fused(n, value)` says that the chip needs n instructions for a value that is spelt out here.

uint hash(uint x) { return __warmline_hash(x); }
size_t __cvta_generic_to_shared(const void* pointer) { return (size_t)pointer; }
void* __cvta_shared_to_generic(size_t address) { return (void*)address; }
size_t __cvta_generic_to_global(const void* pointer) { return (size_t)pointer; }
long clock64() { return __warmline_clock(); }
long clock() { return (uint)clock64(); }
void __nanosleep(uint time) { __warmline_pause(time); }
void __threadfence() { __warmline_fence(); }
void __threadfence_system() { __warmline_fence(); }

uint __thread_rank() { return __warmline_fused(2, (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x); }
uint __block_size() { return blockDim.x * blockDim.y * blockDim.z; }
int __lane_id() { return __warmline_lane(); }
void __syncwarp(uint mask = ~0u) { __warmline_sync_warp(mask); }
// Among an aligned group of so many lanes.
uint __tile_lanes(uint count) { return count >= 32 ? ~0u : __warmline_fused(0, (1u << count) - 1 << (__lane_id() & -count)); }
void __sync_lanes(uint count) { __syncwarp(__tile_lanes(count)); }
void __syncthreads() { __warmline_barrier(); }
int __syncthreads_count(bool vote) { return __warmline_count(vote); }
int __syncthreads_or(bool vote) { return __syncthreads_count(vote) != 0; }
int __syncthreads_and(bool vote) { return __syncthreads_count(!vote) == 0; }

void __pipeline_memcpy_async(void* to, const void* from, size_t bytes, size_t zeros = 0) {
  if (zeros < bytes) __warmline_async(to, from, bytes, bytes - zeros);
  else __warmline_async(to, from, bytes, 0);
}
void __pipeline_commit() { __warmline_commit(); }
void __pipeline_wait_prior(size_t groups) { __warmline_await(groups); }

// What nvcc makes of `memcpy` and `memset` where it does not know the size.
void __memcpy_by_bytes(void* to, const void* from, size_t bytes) {
  _Pragma("unroll 1") for (size_t at = 0; at < bytes; at++) ((char*)to)[at] = ((const char*)from)[at];
}
void __memset_by_bytes(void* to, int byte, size_t bytes) {
  _Pragma("unroll 1") for (size_t at = 0; at < bytes; at++) ((char*)to)[at] = byte;
}
