// CUB's primitives for warps and blocks. They give CUB's results and make its global accesses. In shared memory,
// every algorithm works as the one built on warp shuffles does.

namespace cub {
using Sum = plus<>;
using Min = minimum<>;
using Max = maximum<>;
struct NullType {};
template <class K, class V> struct KeyValuePair { K key; V value; };
struct ArgMin { template <class P> P operator()(P a, P b) { return b.value < a.value || b.value == a.value && b.key < a.key ? b : a; } };
struct ArgMax { template <class P> P operator()(P a, P b) { return b.value > a.value || b.value == a.value && b.key < a.key ? b : a; } };
template <class T> struct Uninitialized { T storage; T& Alias() { return storage; } };
template <class T> struct FpLimits {
  static T Max() { return numeric_limits<T>::max(); }
  static T Lowest() { return numeric_limits<T>::lowest(); }
};
template <class T> struct Traits : FpLimits<T> { using UnsignedBits = make_unsigned_t<T>; };
template <class T> using NumericTraits = Traits<T>;
template <int N> struct Int2Type { enum { VALUE = N }; };
template <int N> struct Log2 { enum { VALUE = N > 1 ? 32 - __warmline_clz(N - 1u) : 0 }; };
struct Equality { template <class T> bool operator()(T a, T b) { return a == b; } };
struct Inequality { template <class T> bool operator()(T a, T b) { return a != b; } };
#define CUB_MAX(a, b) ((b) > (a) ? (b) : (a))
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))
#define CUB_PTX_WARP_THREADS 32
#define CUB_WARP_THREADS(architecture) 32
#define CUB_VERSION 200802
template <class A, class B> A DivideAndRoundUp(A a, B b) { return (a + b - 1) / b; }
template <class T> uint BFE(T bits, int first, int count) { return __warmline_fused(1, bits >> first & (1 << count) - 1); }
void CTA_SYNC() { __syncthreads(); }
uint WarpId() { return __thread_rank() / 32; }
template <int N> uint WarpMask(uint warp) { return ~0u >> 32 - N << warp * N % 32; }
int RowMajorTid(int across, int down, int deep) { return (deep > 1 ? threadIdx.z * across * down : 0) + (down > 1 ? threadIdx.y * across : 0) + threadIdx.x; }
uint LaneMaskLt() { return (1u << __lane_id()) - 1; }
uint LaneId() { return __lane_id(); }
template <int N, class T> T ShuffleIndex(T value, int lane, uint mask) { return __shfl(value, lane, N); }

template <int N, class T> T ShuffleUp(T value, int by, int first, uint mask) { return __shfl_up(value, __lane_id() % N - by < first ? 0 : by, N); }
template <int N, class T> T ShuffleDown(T value, int by, int last, uint mask) { return __shfl_down(value, __lane_id() % N + by > last ? 0 : by, N); }

enum CacheLoadModifier { LOAD_DEFAULT, LOAD_CA, LOAD_CG, LOAD_CS, LOAD_CV, LOAD_LDG, LOAD_VOLATILE };
enum CacheStoreModifier { STORE_DEFAULT, STORE_WB, STORE_CG, STORE_CS, STORE_WT, STORE_VOLATILE };
template <CacheLoadModifier HOW, class T> T ThreadLoad(const T* from) {
  if (HOW == LOAD_CA) return __ldca(from);
  if (HOW == LOAD_CG) return __ldcg(from);
  if (HOW == LOAD_CS) return __ldcs(from);
  if (HOW == LOAD_CV) return __ldcv(from);
  if (HOW == LOAD_LDG) return __ldg(from);
  return HOW == LOAD_VOLATILE ? *(volatile T*)from : *from;
}
template <CacheLoadModifier HOW, class T, class Offset = long> struct CacheModifiedInputIterator {
  const T* ptr;
  T operator*() { return ThreadLoad<HOW>(ptr); }
  T operator[](Offset index) { return ThreadLoad<HOW>(ptr + index); }
  CacheModifiedInputIterator operator+(Offset by) { return {ptr + by}; }
};
template <CacheStoreModifier HOW, class T, class U> void ThreadStore(T* to, U value) {
  if (HOW == STORE_WB) __stwb(to, value);
  if (HOW == STORE_CG) __stcg(to, value);
  if (HOW == STORE_CS) __stcs(to, value);
  if (HOW == STORE_WT) __stwt(to, value);
  if (HOW == STORE_VOLATILE) *(volatile T*)to = value;
  if (HOW == STORE_DEFAULT) *to = value;
}

template <class T, int N, class Join> T __join_items(T (&items)[N], Join join) {
  T all = items[0];
  __EACH(N - 1) all = join(all, items[item + 1]);
  return all;
}

// A primitive works in the storage that it is given, or else in its own.
template <class Storage> struct __Primitive {
  using TempStorage = Storage;
  Storage& storage;
  static Storage& own() { __shared__ Storage room; return room; }
  __Primitive() : storage(own()) {}
  __Primitive(Storage& storage) : storage(storage) {}
};
#define __PRIMITIVE(...) __Primitive<__VA_ARGS__> { using __Primitive<__VA_ARGS__>::__Primitive;
template <class T, int N> struct __Slots { T slots[N]; };

template <class T, int N = 32> struct WarpReduce : __PRIMITIVE(NullType)
  template <class Join> T Reduce(T value, Join join, int valid = N) {
    for (int by = 1; by < N; by *= 2) {
      T later = __shfl_down(value, by, N);
      if (LaneId() % N + by < valid) value = join(value, later);
    }
    return value;
  }
  T Sum(T value, int valid = N) { return Reduce(value, plus<>(), valid); }
  T Min(T value, int valid = N) { return Reduce(value, minimum<>(), valid); }
  T Max(T value, int valid = N) { return Reduce(value, maximum<>(), valid); }
};

template <class T, int N = 32> struct WarpScan : __PRIMITIVE(NullType)
  template <class Join> void InclusiveScan(T value, T& out, Join join) { out = inclusive_scan(__tile<N>(), value, join); }
  template <class Join> void InclusiveScan(T value, T& out, Join join, T& all) { InclusiveScan(value, out, join), all = Broadcast(out, N - 1); }
  template <class Join> void ExclusiveScan(T value, T& out, T first, Join join) { T all; ExclusiveScan(value, out, first, join, all); }
  template <class Join> void ExclusiveScan(T value, T& out, T first, Join join, T& all) {
    InclusiveScan(value, value, join, all);
    T before = __shfl_up(value, 1, N);
    out = LaneId() % N ? join(first, before) : first;
  }
  template <class... All> void InclusiveSum(T value, T& out, All&... all) { InclusiveScan(value, out, plus<>(), all...); }
  template <class... All> void ExclusiveSum(T value, T& out, All&... all) { ExclusiveScan(value, out, T{}, plus<>(), all...); }
  T Broadcast(T value, int lane) { return __shfl(value, lane, N); }
};

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
template <class T, int X, int ALGORITHM = 0, int Y = 1, int Z = 1> struct BlockReduce : __PRIMITIVE(__Slots<T, (X * Y * Z + 31) / 32>)
  template <class Join> T Reduce(T value, Join join, int valid = X * Y * Z) {
    int warp = __thread_rank() / 32;
    value = WarpReduce<T>(*(NullType*)&storage).Reduce(value, join, valid - 32 * warp);
    if (LaneId() == 0) storage.slots[warp] = value;
    __syncthreads();
    if (__thread_rank() == 0) __EACH((X * Y * Z - 1) / 32) if (32 * (item + 1) < valid) value = join(value, storage.slots[item + 1]);
    return value;
  }
  template <int N, class Join> T Reduce(T (&items)[N], Join join) { return Reduce(__join_items(items, join), join); }
  T Sum(T value, int valid = X * Y * Z) { return Reduce(value, plus<>(), valid); }
  template <int N> T Sum(T (&items)[N]) { return Reduce(items, plus<>()); }
};

enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
template <class T, int X, int ALGORITHM = 0, int Y = 1, int Z = 1> struct BlockScan : __PRIMITIVE(__Slots<T, (X * Y * Z + 31) / 32 + 1>)
  static constexpr int THREADS = X * Y * Z, WARPS = (THREADS + 31) / 32;
  // What the threads before this one hold, if there is anything before it, and what all hold.
  struct Prefix { T before, all; bool exists; };
  template <class Join> Prefix prefix_of(T value, Join join) {
    int warp = __thread_rank() / 32;
    value = inclusive_scan(__tile<32>(), value, join);
    if (LaneId() == 31 || __thread_rank() == THREADS - 1) storage.slots[warp] = value;
    __syncthreads();
    Prefix prefix = {__shfl_up(value, 1), storage.slots[0], __thread_rank() > 0};
    __EACH(WARPS - 1) {
      if (warp == item + 1) prefix.before = LaneId() ? join(prefix.all, prefix.before) : prefix.all;
      prefix.all = join(prefix.all, storage.slots[item + 1]);
    }
    return prefix;
  }
  template <class Join> void start_with(Prefix& prefix, T first, Join join) {
    prefix.before = prefix.exists ? join(first, prefix.before) : first, prefix.exists = true;
  }
  // A scan's last argument takes the total, or is called with it by the first warp to give a start.
  template <class Join> void finish(Prefix& prefix, Join join) {}
  template <class Join, class Last> void finish(Prefix& prefix, Join join, Last& last) {
    if constexpr (is_same_v<Last, T>) {
      last = prefix.all;
    } else {
      if (__thread_rank() < 32) {
        T first = last(prefix.all);
        if (LaneId() == 0) storage.slots[WARPS] = first;
      }
      __syncthreads();
      start_with(prefix, storage.slots[WARPS], join);
    }
  }
  template <bool INCLUSIVE, int N, class Join> void spread(T (&items)[N], T (&out)[N], Prefix prefix, Join join) {
    __EACH(N) {
      T through = item || prefix.exists ? join(prefix.before, items[item]) : items[item];
      out[item] = INCLUSIVE ? through : prefix.before, prefix.before = through;
    }
  }
  template <int N, class Join, class... Last> void InclusiveScan(T (&items)[N], T (&out)[N], Join join, Last&... last) {
    Prefix prefix = prefix_of(__join_items(items, join), join);
    finish(prefix, join, last...), spread<true>(items, out, prefix, join);
  }
  template <int N, class Join, class... Last> void ExclusiveScan(T (&items)[N], T (&out)[N], T first, Join join, Last&... last) {
    Prefix prefix = prefix_of(__join_items(items, join), join);
    start_with(prefix, first, join), finish(prefix, join, last...), spread<false>(items, out, prefix, join);
  }
  template <class Join, class... Last> void InclusiveScan(T value, T& out, Join join, Last&... last) {
    T one[1] = {value};
    InclusiveScan(one, one, join, last...), out = one[0];
  }
  template <class Join, class... Last> void ExclusiveScan(T value, T& out, T first, Join join, Last&... last) {
    T one[1] = {value};
    ExclusiveScan(one, one, first, join, last...), out = one[0];
  }
  template <class Join> void ExclusiveScan(T value, T& out, Join join) { out = prefix_of(value, join).before; }
  template <class In, class Out, class... Last> void InclusiveSum(In& in, Out& out, Last&... last) { InclusiveScan(in, out, plus<>(), last...); }
  template <class In, class Out, class... Last> void ExclusiveSum(In& in, Out& out, Last&... last) { ExclusiveScan(in, out, T{}, plus<>(), last...); }
};

// Where a thread's item lies in a tile, in each arrangement.
enum { __BLOCKED, __STRIPED, __VECTORS, __TRANSPOSED, __WARP_TRANSPOSED, __TIMESLICED };
template <int ORDER, int THREADS, int N> int __position(int thread, int item) {
  if (ORDER == __STRIPED || ORDER == __TRANSPOSED) return item * THREADS + thread;
  return ORDER >= __WARP_TRANSPOSED ? thread / 32 * 32 * N + item * 32 + thread % 32 : thread * N + item;
}
// One slot of padding in 32 keeps the lanes in different banks.
template <class T, int THREADS, int N> using __Tile = __Slots<T, THREADS * N + THREADS * N / 32>;
template <int FROM, int TO, int THREADS, class T, class U, int N, class Tile> void __exchange(Tile& tile, T (&items)[N], U (&out)[N]) {
  __EACH(N) { int at = __position<FROM, THREADS, N>(__thread_rank(), item); tile.slots[at + at / 32] = items[item]; }
  if (FROM >= __WARP_TRANSPOSED || TO >= __WARP_TRANSPOSED) __syncwarp(); else __syncthreads();
  __EACH(N) { int at = __position<TO, THREADS, N>(__thread_rank(), item); out[item] = tile.slots[at + at / 32]; }
}
template <class T, int X, int N, bool TIMESLICED = false, int Y = 1, int Z = 1> struct BlockExchange : __PRIMITIVE(__Tile<T, X * Y * Z, N>)
#define __EXCHANGE(name, from, to)                                                                                     \
  template <class U> void name(T (&items)[N], U (&out)[N]) { __exchange<from, to, X * Y * Z>(storage, items, out); }   \
  void name(T (&items)[N]) { name(items, items); }
  __EXCHANGE(StripedToBlocked, __STRIPED, __BLOCKED) __EXCHANGE(BlockedToStriped, __BLOCKED, __STRIPED)
  __EXCHANGE(WarpStripedToBlocked, __WARP_TRANSPOSED, __BLOCKED) __EXCHANGE(BlockedToWarpStriped, __BLOCKED, __WARP_TRANSPOSED)
};

// The most items, up to four, that one access can move.
template <class T, int N> struct alignas(sizeof(T) * (N % 4 ? 2 - N % 2 : 4)) __Vector {
  static constexpr int LENGTH = N % 4 ? 2 - N % 2 : 4;
  T items[LENGTH];
};
template <int ORDER, int THREADS, class From, class T, int N> void __load(int thread, From from, T (&items)[N], int valid) {
  __EACH(N) if (int at = __position<ORDER, THREADS, N>(thread, item); valid == INT_MAX || at < valid) items[item] = from[at];
}
template <int ORDER, int THREADS, class To, class T, int N> void __store(int thread, To to, T (&items)[N], int valid) {
  __EACH(N) if (int at = __position<ORDER, THREADS, N>(thread, item); valid == INT_MAX || at < valid) to[at] = items[item];
}
template <int THREADS, class From, class Items> void LoadDirectStriped(int thread, From from, Items& items, int valid = INT_MAX) { __load<__STRIPED, THREADS>(thread, from, items, valid); }
template <int THREADS, class To, class Items> void StoreDirectStriped(int thread, To to, Items& items, int valid = INT_MAX) { __store<__STRIPED, THREADS>(thread, to, items, valid); }
template <class From, class Items> void LoadDirectBlocked(int thread, From from, Items& items, int valid = INT_MAX) { __load<__BLOCKED, 1>(thread, from, items, valid); }
template <class To, class Items> void StoreDirectBlocked(int thread, To to, Items& items, int valid = INT_MAX) { __store<__BLOCKED, 1>(thread, to, items, valid); }

enum BlockLoadAlgorithm { BLOCK_LOAD_DIRECT, BLOCK_LOAD_STRIPED, BLOCK_LOAD_VECTORIZE, BLOCK_LOAD_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED };
enum BlockStoreAlgorithm { BLOCK_STORE_DIRECT, BLOCK_STORE_STRIPED, BLOCK_STORE_VECTORIZE, BLOCK_STORE_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED };
template <class T, int THREADS, int N, int ORDER> using __Staging = conditional_t<(ORDER >= __TRANSPOSED), __Tile<T, THREADS, N>, NullType>;

template <class T, int X, int N, int ORDER = __BLOCKED, int Y = 1, int Z = 1> struct BlockLoad : __PRIMITIVE(__Staging<T, X * Y * Z, N, ORDER>)
  template <class From> void Load(From from, T (&items)[N], int valid = INT_MAX) {
    if constexpr (ORDER == __VECTORS && is_same_v<From, T*>) {
      using Vector = __Vector<T, N>;
      if (valid == INT_MAX) {
        __EACH(N / Vector::LENGTH) ((Vector*)items)[item] = ((Vector*)(from + __thread_rank() * N))[item];
        return;
      }
    }
    __load<ORDER, X * Y * Z>(__thread_rank(), from, items, valid);
    if constexpr (ORDER >= __TRANSPOSED) __exchange<ORDER, __BLOCKED, X * Y * Z>(storage, items, items);
  }
  template <class From, class Filler> void Load(From from, T (&items)[N], int valid, Filler filler) {
    __EACH(N) items[item] = filler;
    Load(from, items, valid);
  }
};

template <class T, int X, int N, int ORDER = __BLOCKED, int Y = 1, int Z = 1> struct BlockStore : __PRIMITIVE(__Staging<T, X * Y * Z, N, ORDER>)
  template <class To> void Store(To to, T (&items)[N], int valid = INT_MAX) {
    if constexpr (ORDER == __VECTORS && is_same_v<To, T*>) {
      using Vector = __Vector<T, N>;
      if (valid == INT_MAX) {
        __EACH(N / Vector::LENGTH) ((Vector*)(to + __thread_rank() * N))[item] = ((Vector*)items)[item];
        return;
      }
    }
    if constexpr (ORDER >= __TRANSPOSED) __exchange<__BLOCKED, ORDER, X * Y * Z>(storage, items, items);
    __store<ORDER, X * Y * Z>(__thread_rank(), to, items, valid);
  }
};
}
