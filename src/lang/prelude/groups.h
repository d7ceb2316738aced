// Cooperative groups.
struct thread_block {
  void sync() { __syncthreads(); }
  uint thread_rank() { return __thread_rank(); }
  uint size() { return blockDim.x * blockDim.y * blockDim.z; }
  uint num_threads() { return size(); }
  dim3 group_index() { return blockIdx; }
  dim3 thread_index() { return threadIdx; }
  dim3 group_dim() { return blockDim; }
};
typedef thread_block thread_group;
thread_block this_thread_block() { return {}; }

struct grid_group {
  void sync() { __warmline_grid_sync(); }
  ulong block_rank() { return __warmline_fused(2, ((ulong)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x); }
  ulong thread_rank() { return block_rank() * this_thread_block().size() + __thread_rank(); }
  ulong size() { return (ulong)gridDim.x * gridDim.y * gridDim.z * this_thread_block().size(); }
  ulong num_threads() { return size(); }
};
grid_group this_grid() { return {}; }

template <int N, class Parent = void> struct thread_block_tile {
  static_assert(N <= 32, "tiles of more than one warp are not supported");
  void sync() {}
  uint size() { return N; }
  uint num_threads() { return N; }
  uint thread_rank() { return __thread_rank() % N; }
  uint meta_group_rank() { return __thread_rank() / N; }
  uint meta_group_size() { return (this_thread_block().size() + N - 1) / N; }
  template <class T> T shfl(T value, int lane) { return __shfl(value, lane, N); }
  template <class T> T shfl_xor(T value, int by) { return __shfl_xor(value, by, N); }
  template <class T> T shfl_up(T value, int by) { return __shfl_up(value, by, N); }
  template <class T> T shfl_down(T value, int by) { return __shfl_down(value, by, N); }
  uint ballot(bool vote) { return __warmline_ballot(vote) >> (__lane_id() & -N) & ~0u >> 32 - N; }
  int any(bool vote) { return ballot(vote) != 0; }
  int all(bool vote) { return ballot(!vote) == 0; }
};
template <int N, class Group> thread_block_tile<N> tiled_partition(Group parent) { return {}; }
template <class Group> void sync(Group group) { group.sync(); }
template <class T> struct plus { T operator()(T a, T b) { return a + b; } };
template <class T> struct less { T operator()(T a, T b) { return min(a, b); } };
template <class T> struct greater { T operator()(T a, T b) { return max(a, b); } };
template <int N, class T, class Join> T reduce(thread_block_tile<N> tile, T value, Join join) {
  for (int by = N / 2; by > 0; by /= 2) value = join(value, tile.shfl_xor(value, by));
  return value;
}
