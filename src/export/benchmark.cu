#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <algorithm>
#include <cassert>
#include <cfloat>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <vector>

namespace warmline {

constexpr int REPEATS = 11;

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "error: %s: %s\n", doing, cudaGetErrorString(status));
  exit(1);
}

__host__ __device__ constexpr unsigned hash(unsigned x) {
  x = (x ^ (x >> 16)) * 0x85ebca6bu;
  x = (x ^ (x >> 13)) * 0xc2b2ae35u;
  return x ^ (x >> 16);
}

__device__ inline long long zipf(unsigned draw, long long n, double skew = 1) {
  double share = (hash(draw) + 0.5) / 4294967296.0, rise = 1 - skew, top = 2.0 * n + 1;
  double growth = rise == 0 ? pow(top, share) : pow(1 + share * (pow(top, rise) - 1), 1 / rise);
  return min((long long)((growth - 1) / 2), n - 1);
}

// Defines the instructions that carry one set of hints, for each width of access.
#define WARMLINE_HINTS(NAME, POLICY, LD, ST, LD_LAST, ST_LAST)                                                  \
  struct NAME {                                                                                                 \
    WARMLINE_WIDTH(unsigned char, unsigned short, "h", POLICY LD ".u8", POLICY ST ".u8", LD_LAST, ST_LAST)      \
    WARMLINE_WIDTH(unsigned short, unsigned short, "h", POLICY LD ".u16", POLICY ST ".u16", LD_LAST, ST_LAST)   \
    WARMLINE_WIDTH(unsigned, unsigned, "r", POLICY LD ".u32", POLICY ST ".u32", LD_LAST, ST_LAST)               \
    WARMLINE_WIDTH(uint64_t, uint64_t, "l", POLICY LD ".u64", POLICY ST ".u64", LD_LAST, ST_LAST)               \
    static __device__ uint4 load(const uint4* p) {                                                              \
      uint4 v;                                                                                                  \
      asm volatile("{" POLICY LD ".v4.u32 {%0, %1, %2, %3}, [%4]" LD_LAST ";}"                                  \
                   : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "l"(p) : "memory");                           \
      return v;                                                                                                 \
    }                                                                                                           \
    static __device__ void store(uint4* p, uint4 v) {                                                           \
      asm volatile("{" POLICY ST ".v4.u32 [%0], {%1, %2, %3, %4}" ST_LAST ";}"                                  \
                   :: "l"(p), "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w) : "memory");                               \
    }                                                                                                           \
  };
#define WARMLINE_WIDTH(WORD, REGISTER, KIND, LD, ST, LD_LAST, ST_LAST)                                          \
  static __device__ WORD load(const WORD* p) {                                                                  \
    REGISTER v;                                                                                                 \
    asm volatile("{" LD " %0, [%1]" LD_LAST ";}" : "=" KIND(v) : "l"(p) : "memory");                            \
    return v;                                                                                                   \
  }                                                                                                             \
  static __device__ void store(WORD* p, REGISTER v) {                                                           \
    asm volatile("{" ST " [%0], %1" ST_LAST ";}" :: "l"(p), KIND(v) : "memory");                                \
  }

// A value moves in the widest words that its alignment allows, as it does in plain code.
template <class T>
using Word = std::conditional_t<alignof(T) >= 16, uint4,
             std::conditional_t<alignof(T) == 8, uint64_t,
             std::conditional_t<alignof(T) == 4, unsigned,
             std::conditional_t<alignof(T) == 2, unsigned short, unsigned char>>>>;

template <class Hints, class T> __device__ __forceinline__ T load(const volatile T& place) {
  Word<T> words[sizeof(T) / sizeof(Word<T>)];
#pragma unroll
  for (int i = 0; i < sizeof(T) / sizeof(Word<T>); i++) words[i] = Hints::load((const Word<T>*)&place + i);
  T value;
  memcpy(&value, words, sizeof(T));
  return value;
}

// A place in global memory that is assigned to.
template <class Hints, class T> struct Place {
  T* address;
  __device__ __forceinline__ T operator=(T value) const {
    Word<T> words[sizeof(T) / sizeof(Word<T>)];
    memcpy(words, &value, sizeof(T));
#pragma unroll
    for (int i = 0; i < sizeof(T) / sizeof(Word<T>); i++) Hints::store((Word<T>*)address + i, words[i]);
    return value;
  }
#define WARMLINE_UPDATE(OP) \
  template <class U> __device__ T operator OP(U other) const { T v = load<Hints>(*address); v OP other; return *this = v; }
  WARMLINE_UPDATE(+=) WARMLINE_UPDATE(-=) WARMLINE_UPDATE(*=) WARMLINE_UPDATE(/=) WARMLINE_UPDATE(%=)
  WARMLINE_UPDATE(&=) WARMLINE_UPDATE(|=) WARMLINE_UPDATE(^=) WARMLINE_UPDATE(<<=) WARMLINE_UPDATE(>>=)
  __device__ T operator++() const { return *this += 1; }
  __device__ T operator--() const { return *this -= 1; }
  __device__ T operator++(int) const { return ++*this - 1; }
  __device__ T operator--(int) const { return --*this + 1; }
};

template <class Hints, class T> __device__ Place<Hints, T> at(volatile T& place) { return {(T*)&place}; }

// These stand in for intrinsics such as __ldg and __stcs.
template <class Hints, class T> __device__ T load_from(const T* address) { return load<Hints>(*address); }
template <class Hints, class T, class U> __device__ void store_to(T* address, U value) { at<Hints>(*address) = value; }

template <class Body> __device__ void for_each(size_t count, Body body) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) body(i);
}

// These bytes read as small positive numbers in every floating type, and L2 cannot compress them.
__global__ void scramble(unsigned* data, size_t words) {
  for_each(words, [&](size_t i) { data[i] = 0x38383838u | (hash(i) & 0x03030303u); });
}

template <class Index, class T, class Formula> __global__ void fill(T* data, size_t length, Formula formula) {
  for_each(length, [&](size_t i) { data[i] = formula(Index(i)); });
}

__global__ void digest(const unsigned* data, size_t words, unsigned* sum) {
  unsigned part = 0;
  for_each(words, [&](size_t i) { part += hash(data[i] + hash(i)); });
  atomicAdd(sum, part);
}

// One pass through a pattern: its buffers, its settings and its timed launches.
class Bench {
 public:
  cudaStream_t stream;
  int carveout = cudaSharedmemCarveoutDefault;

  Bench() {
    check(cudaGetDeviceProperties(&device, 0), "finding a GPU");
    check(cudaStreamCreate(&stream), "creating a stream");
    check(cudaDeviceGetLimit(&fetch_bytes, cudaLimitMaxL2FetchGranularity), "reading the fetch size");
    if (can_persist()) check(cudaDeviceGetLimit(&set_aside, cudaLimitPersistingL2CacheSize), "reading the set-aside");
    other = allocate(6 * size_t(device.l2CacheSize));
    check(cudaMalloc(&sum, sizeof *sum), "allocating");
  }

  const char* device_name() const { return device.name; }

  template <class T> T* buffer(size_t bytes) {
    if (used == buffers.size()) buffers.push_back(allocate(bytes));
    Region region = buffers[used++];
    scramble<<<1024, 256, 0, stream>>>(region.data, region.words);
    return (T*)region.data;
  }

  template <class Index, class T, class Formula> void fill(T* data, size_t length, Formula formula) {
    warmline::fill<Index><<<1024, 256, 0, stream>>>(data, length, formula);
  }

  // Zeros follow the bytes that are given.
  void copy(void* data, size_t bytes, const char* given, size_t given_bytes) {
    check(cudaMemsetAsync(data, 0, bytes, stream), "clearing a buffer");
    check(cudaMemcpyAsync(data, given, given_bytes, cudaMemcpyHostToDevice, stream), "filling a buffer");
  }

  // Leaves L2 as a fill of 256 MiB does.
  void dirty_l2() {
    if (!filled.data) filled = allocate(size_t(256) << 20);
    scramble<<<1024, 256, 0, stream>>>(filled.data, filled.words);
  }

  // The launches so far were only a warm-up.
  void forget_marks() {
    for (cudaEvent_t mark : marks) cudaEventDestroy(mark);
    marks.clear();
  }

  // Leaves L2 full of clean lines that the pattern never touches.
  void flush_l2() {
    reset_persisting();
    for (int pass = 0; pass < 3; pass++) digest<<<1024, 256, 0, stream>>>(other.data, other.words, sum);
  }

  void reset_persisting() {
    check(cudaStreamSynchronize(stream), "running the kernels");
    if (can_persist()) check(cudaCtxResetPersistingL2Cache(), "resetting persisting lines");
  }

  void set_l2_set_aside(size_t bytes) {
    if (!can_persist()) return;
    bytes = std::min(bytes, size_t(device.persistingL2CacheMaxSize));
    check(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, bytes), "setting L2 aside");
  }

  void set_l2_fetch_bytes(size_t bytes) {
    check(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, bytes), "setting the fetch size");
  }

  void persist(void* base, size_t bytes, float hit_ratio) {
    if (!can_persist()) check(cudaErrorNotSupported, "l2_persist on this GPU");
    bytes = std::min(bytes, size_t(device.accessPolicyMaxWindowSize));
    set_window({base, bytes, hit_ratio, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming});
  }

  template <class Kernel> void configure(Kernel kernel, cudaFuncAttribute attribute, int value) {
    check(cudaFuncSetAttribute(kernel, attribute, value), "configuring a kernel");
  }

  // Called before and after each launch.
  void mark() {
    check(cudaGetLastError(), "launching a kernel");
    marks.emplace_back();
    check(cudaEventCreate(&marks.back()), "creating an event");
    check(cudaEventRecord(marks.back(), stream), "recording an event");
  }

  // Ends a pass, and puts back what it changed. Returns the launches' time in microseconds.
  double finish(unsigned& contents) {
    reset_persisting();
    double total = 0;
    for (size_t i = 0; i < marks.size(); i += 2) {
      float milliseconds;
      check(cudaEventElapsedTime(&milliseconds, marks[i], marks[i + 1]), "reading the time");
      total += 1000.0 * milliseconds;
    }
    forget_marks();
    used = 0;
    carveout = cudaSharedmemCarveoutDefault;
    if (can_persist()) set_window({});
    set_l2_set_aside(set_aside);
    set_l2_fetch_bytes(fetch_bytes);
    cudaDeviceSetCacheConfig(cudaFuncCachePreferNone);

    cudaMemsetAsync(sum, 0, sizeof *sum, stream);
    for (Region region : buffers) digest<<<1024, 256, 0, stream>>>(region.data, region.words, sum);
    check(cudaMemcpy(&contents, sum, sizeof *sum, cudaMemcpyDeviceToHost), "reading the results");
    return total;
  }

 private:
  struct Region {
    unsigned* data;
    size_t words;
  };

  cudaDeviceProp device;
  size_t fetch_bytes = 0, set_aside = 0, used = 0;
  Region other, filled = {};
  unsigned* sum;
  std::vector<Region> buffers;
  std::vector<cudaEvent_t> marks;

  bool can_persist() const { return device.persistingL2CacheMaxSize > 0; }

  Region allocate(size_t bytes) {
    Region region = {nullptr, (bytes + 3) / 4};
    check(cudaMalloc(&region.data, 4 * region.words), "allocating a buffer");
    scramble<<<1024, 256, 0, stream>>>(region.data, region.words);
    return region;
  }

  void set_window(cudaAccessPolicyWindow window) {
    cudaStreamAttrValue value = {};
    value.accessPolicyWindow = window;
    check(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value), "setting the window");
  }
};

inline Bench& bench() {
  static Bench only;
  return only;
}

// The variants take turns, so that a drifting clock favours neither.
inline void compare(void (*plain)(), void (*hinted)()) {
  std::vector<double> times[2];
  unsigned contents[2];
  for (int pass = 0; pass < 2 * REPEATS; pass++) {
    (pass % 2 ? hinted : plain)();
    times[pass % 2].push_back(bench().finish(contents[pass % 2]));
  }
  printf("%s, median of %d passes\n", bench().device_name(), REPEATS);
  for (int variant = 0; variant < 2; variant++) {
    std::vector<double>& t = times[variant];
    std::sort(t.begin(), t.end());
    printf("%-8s %10.1f us   (quartiles %.1f and %.1f)\n", variant ? "hinted" : "default", t[REPEATS / 2],
           t[REPEATS / 4], t[REPEATS - 1 - REPEATS / 4]);
  }
  double change = 100 * (times[1][REPEATS / 2] / times[0][REPEATS / 2] - 1);
  printf("hinted is %.1f%% %s\n", fabs(change), change > 0 ? "slower" : "faster");
  puts(contents[0] == contents[1] ? "both left the same data in the buffers"
                                  : "the buffers differ afterwards, as they do after a race or atomics on floats");
}

}  // namespace warmline
