// What the lanes of a warp do together.

uint __ballot(bool vote) { return __warmline_ballot(vote, 0u); }
int __any(bool vote) { return __ballot(vote) != 0; }
int __all(bool vote) { return __ballot(!vote) == 0; }
uint __activemask() { return __ballot(true); }
uint __ballot_sync(uint mask, bool vote) { return __warmline_ballot(vote, mask) & mask; }
int __uni_sync(uint mask, bool vote) { return !__ballot_sync(mask, vote) || !__ballot_sync(mask, !vote); }
int __any_sync(uint mask, bool vote) { return __ballot_sync(mask, vote) != 0; }
int __all_sync(uint mask, bool vote) { return __ballot_sync(mask, !vote) == 0; }
template <class T> uint __match_any_sync(uint mask, T value) { return __warmline_match(value, mask) & mask; }
template <class T> uint __match_all_sync(uint mask, T value, int* same) {
  return (*same = __match_any_sync(mask, value) == __ballot_sync(mask, true)) ? mask : 0;
}
#define __REDUCE(op) template <class T> T __reduce_##op##_sync(uint mask, T value) { return __warmline_reduce_##op(mask, +value); }
__REDUCE(add) __REDUCE(min) __REDUCE(max) __REDUCE(and) __REDUCE(or) __REDUCE(xor)

// A lane keeps its own value where the source would lie beyond its segment of `width` lanes.
#define __SHUFFLE(name, source)                                                                                        \
  template <class T> T name##_sync(uint mask, T value, int by, int width = 32) {                                       \
    int lane = __lane_id();                                                                                            \
    return __warmline_shuffle(value, __warmline_fused(0, source), mask);                                               \
  }                                                                                                                    \
  template <class T> T name(T value, int by, int width = 32) { return name##_sync(0u, value, by, width); }
__SHUFFLE(__shfl, lane & -width | by & width - 1)
__SHUFFLE(__shfl_xor, width == 32 || (lane ^ by & 31) <= (lane | width - 1) ? lane ^ by : lane)
__SHUFFLE(__shfl_up, (lane & width - 1) >= (by & 31) ? lane - by : lane)
__SHUFFLE(__shfl_down, (lane & width - 1) + (by & 31) < width ? lane + by : lane)
