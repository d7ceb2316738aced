// CUB's primitives that sort, compare and count a block's items. They build on `cub::BlockScan`.

namespace cub {
// Bits that sort as the key does.
template <class Key> auto __ordered(Key key) {
  using Bits = make_unsigned_t<Key>;
  Bits bits = *(Bits*)&key, top = Bits(1) << 8 * sizeof(Key) - 1;
  if constexpr (is_integral_v<Key>) return Bits(is_signed_v<Key> ? bits ^ top : bits);
  else return Bits(bits & top ? ~bits : bits ^ top);
}
template <class Key, class Value, int THREADS, int N, int DIGITS> union __Sorting {
  struct {
    ushort counts[DIGITS * THREADS + THREADS];
    typename BlockScan<int, THREADS>::TempStorage scan;
  };
  Key keys[THREADS * N];
  Value values[THREADS * N];
};

// For each digit, from the lowest: each thread counts its own, a scan makes ranks of the counts, and the items move.
template <class Key, int X, int N, class Value = NullType, int BITS = 4, bool = true, int = 0, int = 0, int Y = 1, int Z = 1>
struct BlockRadixSort : __PRIMITIVE(__Sorting<Key, Value, X * Y * Z, N, 1 << BITS>)
  static constexpr int THREADS = X * Y * Z, DIGITS = 1 << BITS;
  ushort& count(int at) { return storage.counts[at + at / DIGITS]; }
  void rank(int (&digits)[N], int (&ranks)[N]) {
    int thread = __thread_rank(), own[DIGITS];
    __EACH(DIGITS) count(item * THREADS + thread) = 0;
    __EACH(N) ranks[item] = count(digits[item] * THREADS + thread)++;
    __syncthreads();
    __EACH(DIGITS) own[item] = count(thread * DIGITS + item);
    BlockScan<int, THREADS>(storage.scan).ExclusiveSum(own, own);
    __EACH(DIGITS) count(thread * DIGITS + item) = own[item];
    __syncthreads();
    __EACH(N) ranks[item] += count(digits[item] * THREADS + thread);
  }
  template <class T> void move(T* tile, T (&items)[N], int (&ranks)[N], bool striped) {
    __syncthreads();
    __EACH(N) tile[ranks[item]] = items[item];
    __syncthreads();
    __EACH(N) items[item] = tile[striped ? item * THREADS + __thread_rank() : __thread_rank() * N + item];
  }
  template <bool DESCENDS, bool STRIPED, class Values> void sort(Key (&keys)[N], Values& values, int first, int end) {
    _Pragma("unroll 1") for (int bit = first; bit < end; bit += BITS) {
      int digits[N], ranks[N], mask = (1 << min(BITS, end - bit)) - 1;
      __EACH(N) digits[item] = (DESCENDS ? ~__ordered(keys[item]) : __ordered(keys[item])) >> bit & mask;
      rank(digits, ranks);
      move(storage.keys, keys, ranks, STRIPED && bit + BITS >= end);
      if constexpr (!is_same_v<Values, NullType>) move(storage.values, values, ranks, STRIPED && bit + BITS >= end);
      __syncthreads();
    }
  }
#define __SORT(name, ...)                                                                                              \
  void name(Key (&keys)[N], Value (&values)[N], int first = 0, int end = 8 * sizeof(Key)) { sort<__VA_ARGS__>(keys, values, first, end); }\
  void name(Key (&keys)[N], int first = 0, int end = 8 * sizeof(Key)) { sort<__VA_ARGS__>(keys, NullType{}, first, end); }
  __SORT(Sort, false, false) __SORT(SortBlockedToStriped, false, true)
  __SORT(SortDescending, true, false) __SORT(SortDescendingBlockedToStriped, true, true)
};

template <class T, int X, int Y = 1, int Z = 1> struct BlockDiscontinuity : __PRIMITIVE(__Slots<T, X * Y * Z>)
  // The tile's first item is a head, unless the one before it is given.
  template <class Flag, int N, class Differs, class... Before> void FlagHeads(Flag (&heads)[N], T (&items)[N], Differs differs, Before... before) {
    int thread = __thread_rank();
    storage.slots[thread] = items[N - 1];
    __syncthreads();
    heads[0] = thread ? differs(storage.slots[thread - 1], items[0]) : (differs(before, items[0]) && ...);
    __EACH(N - 1) heads[item + 1] = differs(items[item], items[item + 1]);
  }
  template <class Flag, int N, class Differs, class... After> void FlagTails(Flag (&tails)[N], T (&items)[N], Differs differs, After... after) {
    int thread = __thread_rank();
    storage.slots[thread] = items[0];
    __syncthreads();
    tails[N - 1] = thread + 1 < X * Y * Z ? differs(items[N - 1], storage.slots[thread + 1]) : (differs(items[N - 1], after) && ...);
    __EACH(N - 1) tails[item] = differs(items[item], items[item + 1]);
  }
};

enum BlockHistogramAlgorithm { BLOCK_HISTO_SORT, BLOCK_HISTO_ATOMIC };
// Either algorithm counts as the one with atomics.
template <class T, int X, int N, int BINS, int ALGORITHM = 0, int Y = 1, int Z = 1> struct BlockHistogram : __PRIMITIVE(NullType)
  template <class Count> void InitHistogram(Count* bins) { for (int bin = __thread_rank(); bin < BINS; bin += X * Y * Z) bins[bin] = 0; }
  template <class Count> void Composite(T (&items)[N], Count* bins) { __EACH(N) atomicAdd(bins + items[item], 1); }
  template <class Count> void Histogram(T (&items)[N], Count* bins) { InitHistogram(bins), __syncthreads(), Composite(items, bins); }
};
}

namespace cub {
// One warp's lanes each take a segment of the block's values. A slot after a long, even segment spreads them over the banks.
template <class T, int THREADS> struct BlockRakingLayout {
  static constexpr int SEGMENT_LENGTH = (THREADS + 31) / 32, RAKING_THREADS = (THREADS + SEGMENT_LENGTH - 1) / SEGMENT_LENGTH;
  static constexpr int PITCH = SEGMENT_LENGTH + (SEGMENT_LENGTH % 2 == 0 && SEGMENT_LENGTH > 2);
  static constexpr bool UNGUARDED = THREADS % RAKING_THREADS == 0;
  struct alignas(16) TempStorage { T slots[RAKING_THREADS * PITCH]; };
  static T* PlacementPtr(TempStorage& storage, uint thread) { return storage.slots + thread + (PITCH - SEGMENT_LENGTH) * (thread / SEGMENT_LENGTH); }
  static T* RakingPtr(TempStorage& storage, uint thread) { return storage.slots + thread * PITCH; }
};
}
