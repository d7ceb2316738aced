// Cooperative groups.

struct thread_block {
  static void sync() { __syncthreads(); }
  static uint thread_rank() { return __thread_rank(); }
  static uint size() { return __block_size(); }
  static uint num_threads() { return size(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};
thread_block this_thread_block() { return {}; }

struct grid_group {
  // The blocks' arrivals add up to a flip of the counter's top bit.
  static void sync() {
    __syncthreads();
    if (__thread_rank() == 0) {
      uint* arrivals = __warmline_grid_counter();
      uint before = atomicAdd(arrivals, block_rank() ? 1 : 0x80000001 - num_blocks());
      while ((before ^ *(volatile uint*)arrivals) >> 31 == 0) {}
      __threadfence();
    }
    __syncthreads();
  }
  struct arrival_token {};
  arrival_token barrier_arrive() { return {}; }
  static void barrier_wait(arrival_token token) { sync(); }
  static ulong block_rank() { return __warmline_fused(2, ((ulong)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x); }
  static ulong num_blocks() { return (ulong)gridDim.x * gridDim.y * gridDim.z; }
  static ulong thread_rank() { return block_rank() * __block_size() + __thread_rank(); }
  static ulong size() { return num_blocks() * __block_size(); }
  static ulong num_threads() { return size(); }
  static dim3 dim_blocks() { return gridDim; }
  bool is_valid() { return true; }
  static dim3 block_index() { return blockIdx; }
  static dim3 group_dim() { return gridDim; }
};
grid_group this_grid() { return {}; }

template <uint N> struct __tile {
  static_assert(N <= 32, "tiles of more than one warp are not supported");
  void sync() { __sync_lanes(N); }
  static constexpr uint size() { return N; }
  static constexpr uint num_threads() { return N; }
  uint thread_rank() { return __lane_id() % N; }
  uint meta_group_rank() { return __thread_rank() / N; }
  uint meta_group_size() { return (__block_size() + N - 1) / N; }
  template <class T> T shfl(T value, int lane) { return __shfl(value, lane, N); }
  template <class T> T shfl_xor(T value, int by) { return __shfl_xor(value, by, N); }
  template <class T> T shfl_up(T value, int by) { return __shfl_up(value, by, N); }
  template <class T> T shfl_down(T value, int by) { return __shfl_down(value, by, N); }
  uint own_lanes(uint mask) { return mask >> (__lane_id() & -N) & ~0u >> 32 - N; }
  uint ballot(bool vote) { return own_lanes(__warmline_ballot(vote, __tile_lanes(N))); }
  template <class T> uint match_any(T value) { return own_lanes(__warmline_match(value, __tile_lanes(N))); }
  int any(bool vote) { return ballot(vote) != 0; }
  int all(bool vote) { return ballot(!vote) == 0; }
};
// The parent makes no difference here, so a tile converts to one of any parent.
template <uint N, class Parent = void> using thread_block_tile = __tile<N>;
template <uint N, class Group> __tile<N> tiled_partition(Group parent) { return {}; }
__tile<1> this_thread() { return {}; }

// A block or a tile whose size is known only at run time.
struct thread_group {
  uint threads;
  thread_group(uint threads, bool) : threads(threads) {}
  thread_group(thread_block block) : threads(block.size()) {}
  template <uint N> thread_group(__tile<N> tile) : threads(N) {}
  void sync() { if (threads > 32) __syncthreads(); else __sync_lanes(threads); }
  uint size() { return threads; }
  uint num_threads() { return threads; }
  uint thread_rank() { return __thread_rank() % threads; }
};
thread_group tiled_partition(thread_group parent, uint threads) { return thread_group(threads, true); }

struct coalesced_group {
  uint lanes;
  void sync() { __syncwarp(lanes); }
  uint size() { return __popc(lanes); }
  uint num_threads() { return size(); }
  uint thread_rank() { return __popc(lanes & (1u << __lane_id()) - 1); }
  template <class T> T shfl(T value, int rank) { return __shfl(value, lane_of(rank)); }
  template <class T> T shfl_down(T value, int by) { return __shfl(value, thread_rank() + by < size() ? lane_of(thread_rank() + by) : __lane_id()); }
  template <class T> T shfl_up(T value, int by) { return __shfl(value, thread_rank() < by ? __lane_id() : lane_of(thread_rank() - by)); }
  uint ballot(bool vote) { return __reduce_or_sync(lanes, uint(vote) << thread_rank()); }
  int any(bool vote) { return __any_sync(lanes, vote); }
  int all(bool vote) { return __all_sync(lanes, vote); }
  int lane_of(int rank) { return __fns(lanes, 0, rank + 1); }
};
coalesced_group coalesced_threads() { return {__activemask()}; }

template <class Label> coalesced_group labeled_partition(coalesced_group parent, Label label) { return {__match_any_sync(parent.lanes, label)}; }
template <uint N, class Label> coalesced_group labeled_partition(__tile<N> parent, Label label) {
  return {__match_any_sync(~0u >> 32 - N << (__lane_id() & -N), label)};
}
template <class Group> coalesced_group binary_partition(Group parent, bool side) { return labeled_partition(parent, side); }
template <class Group, class Work, class... All> void invoke_one(Group group, Work work, All&... all) { if (group.thread_rank() == 0) work(all...); }
template <class Group> auto thread_rank(Group group) { return group.thread_rank(); }
template <class Group> auto group_size(Group group) { return group.size(); }
template <class Group> void sync(Group group) { group.sync(); }
template <class Group> void synchronize(Group group) { group.sync(); }
template <class T> using less = minimum<T>;
template <class T> using greater = maximum<T>;
template <uint N, class T, class Join> T reduce(__tile<N> tile, T value, Join join) {
  for (int by = N / 2; by > 0; by /= 2) value = join(value, tile.shfl_xor(value, by));
  return value;
}
template <uint N, class T, class Join = plus<T>> T inclusive_scan(__tile<N> tile, T value, Join join = {}) {
  for (int by = 1; by < N; by *= 2) {
    T before = tile.shfl_up(value, by);
    if (tile.thread_rank() >= by) value = join(before, value);
  }
  return value;
}
template <uint N, class T, class Join = plus<T>> T exclusive_scan(__tile<N> tile, T value, Join join = {}) {
  T before = tile.shfl_up(inclusive_scan(tile, value, join), 1);
  return tile.thread_rank() ? before : T{};
}
template <class T, class Join = plus<T>> T inclusive_scan(coalesced_group group, T value, Join join = {}) {
  for (int by = 1; by < group.size(); by *= 2) {
    T before = group.shfl_up(value, by);
    if (group.thread_rank() >= by) value = join(before, value);
  }
  return value;
}
template <class T, class Join = plus<T>> T exclusive_scan(coalesced_group group, T value, Join join = {}) {
  T before = group.shfl_up(inclusive_scan(group, value, join), 1);
  return group.thread_rank() ? before : T{};
}
template <class T, class Join> T reduce(coalesced_group group, T value, Join join) {
  return group.shfl(inclusive_scan(group, value, join), group.size() - 1);
}
