// What nvcc's headers would declare. Errors and accesses in here are reported at the user's call.
// The `__warmline_` functions, the atomics, the cache intrinsics and the maths library are in lower/builtin.rs.

#define __CUDACC__ 1
#define __cplusplus 201703L
#define __host__ inline
#define __forceinline__ inline
#define __noinline__ inline
#define __inline__ inline
#define __inline inline
#define __managed__ __device__
#define __grid_constant__
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __maxnreg__(...)
#define __align__(bytes) alignas(bytes)
#define __builtin_expect(value, likely) (value)
#define __builtin_assume_aligned(pointer, ...) (pointer)
#define and &&
#define or ||
#define not !
#define NULL nullptr
#define CHAR_BIT 8
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295u
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define FLT_MAX 3.4e38f
#define FLT_MIN 1.2e-38f
#define FLT_EPSILON 1.2e-7f
#define DBL_MAX 1.7e308
#define INFINITY 1e39f
#define CUDART_INF_F INFINITY
#define HUGE_VALF INFINITY
#define CUDART_PI_F 3.1415927f
#define NAN (0.0f / 0.0f)
#define M_PI 3.14159265358979
#define M_SQRT2 1.41421356237310
#define M_SQRT1_2 0.70710678118655
#define M_2_SQRTPI 1.12837916709551

const int KiB = 1024, MiB = 1024 * KiB, warpSize = 32;
const long GiB = 1024 * MiB;

typedef char int8_t;
typedef short int16_t;
typedef int int32_t, cudaStream_t;
typedef long int64_t, ptrdiff_t, intptr_t, ssize_t;
typedef unsigned char uint8_t, uchar;
typedef unsigned short uint16_t, ushort;
typedef unsigned uint32_t, uint;
typedef unsigned long uint64_t, size_t, uintptr_t, ulong;
typedef _Float16 half, __half;
typedef __bf16 bfloat16, nv_bfloat16, __nv_bfloat16, bfloat16_t;
typedef __fp8 __nv_fp8_e4m3, __nv_fp8_e5m2;

#define __PAIR(name, T)                                                                                                \
  struct alignas(2 * sizeof(T)) name { T x, y; };                                                                      \
  name make_##name(T x, T y) { return {x, y}; }
#define __VECTORS(name, T)                                                                                             \
  __PAIR(name##2, T)                                                                                                   \
  struct name##3 { T x, y, z; };                                                                                       \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };                                        \
  name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                                                          \
  name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
__VECTORS(char, char) __VECTORS(uchar, uint8_t) __VECTORS(short, short) __VECTORS(ushort, ushort)
__VECTORS(int, int) __VECTORS(uint, uint) __VECTORS(longlong, long) __VECTORS(ulonglong, ulong)
__VECTORS(float, float) __VECTORS(double, double) __PAIR(half2, half) __PAIR(bfloat162, bfloat16)
typedef half2 __half2;
typedef bfloat162 nv_bfloat162, __nv_bfloat162;
typedef longlong2 long2;
typedef ulonglong2 ulong2;

struct dim3 {
  uint x, y, z;
  dim3(uint x = 1, uint y = 1, uint z = 1) : x(x), y(y), z(z) {}
  dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
};

#define __INDEX(first) {__warmline_index(first), __warmline_index(first + 1), __warmline_index(first + 2)}
const uint3 threadIdx = __INDEX(0), blockIdx = __INDEX(3);
const dim3 blockDim = __INDEX(6), gridDim = __INDEX(9);

uint hash(uint x) { return __warmline_hash(x); }
int __popc(uint x) { return __warmline_popc(x); }
int __popcll(ulong x) { return __warmline_popc(x); }
int __clz(uint x) { return __warmline_clz(x); }
int __clzll(ulong x) { return __warmline_clz(x); }
uint __brev(uint x) { return __warmline_brev(x); }
int __ffs(uint x) { return 32 - __clz(x & -x); }
int __ffsll(ulong x) { return 64 - __clzll(x & -x); }
int __mul24(int a, int b) { return a * b; }
uint __umul24(uint a, uint b) { return a * b; }
int __mulhi(int a, int b) { return (long)a * b >> 32; }
uint __umulhi(uint a, uint b) { return (ulong)a * b >> 32; }
uint __funnelshift_l(uint low, uint high, uint by) { return ((ulong)high << 32 | low) << (by & 31) >> 32; }
uint __funnelshift_r(uint low, uint high, uint by) { return ((ulong)high << 32 | low) >> (by & 31); }
void sincosf(float x, float* sine, float* cosine) { *sine = sinf(x), *cosine = cosf(x); }
void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
size_t __cvta_generic_to_shared(const void* pointer) { return (size_t)pointer; }
size_t __cvta_generic_to_global(const void* pointer) { return (size_t)pointer; }

uint __thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
int __lane_id() { return __thread_rank() & 31; }
void __syncthreads() { __warmline_barrier(); }
int __syncthreads_count(int vote) { __syncthreads(); return __uncomputed(vote); }
int __syncthreads_or(int vote) { return __syncthreads_count(vote); }
int __syncthreads_and(int vote) { return __syncthreads_count(vote); }
uint __ballot_sync(uint mask, bool vote) { return __warmline_ballot(vote) & mask; }
uint __activemask() { return __warmline_ballot(1); }
int __any_sync(uint mask, bool vote) { return __ballot_sync(mask, vote) != 0; }
int __all_sync(uint mask, bool vote) { return __ballot_sync(mask, !vote) == 0; }

#define __SHUFFLE(name, lane)                                                                                          \
  template <class T> T name(T value, int by, int width = 32) { return __warmline_shuffle(value, lane); }               \
  template <class T> T name##_sync(uint mask, T value, int by, int width = 32) { return name(value, by, width); }
__SHUFFLE(__shfl, __lane_id() & -width | by & width - 1)
__SHUFFLE(__shfl_xor, __lane_id() ^ by)
__SHUFFLE(__shfl_up, __lane_id() - ((__lane_id() & width - 1) >= by) * by)
__SHUFFLE(__shfl_down, __lane_id() + ((__lane_id() & width - 1) + by < width) * by)

void __pipeline_memcpy_async(void* to, const void* from, size_t bytes, size_t zeros = 0) {
  __warmline_async(to, from, bytes);
}
void __pipeline_wait_prior(size_t groups) { __warmline_await(); }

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
  ulong block_rank() { return ((ulong)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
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

// The standard library.
template <class A, class B> struct is_same { static constexpr bool value = false; };
template <class A> struct is_same<A, A> { static constexpr bool value = true; };
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;
template <bool IF, class A, class B> struct conditional { using type = B; };
template <class A, class B> struct conditional<true, A, B> { using type = A; };
template <bool IF, class A, class B> using conditional_t = typename conditional<IF, A, B>::type;
template <bool IF, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool IF, class T = void> using enable_if_t = typename enable_if<IF, T>::type;
template <class T> struct numeric_limits {
  static constexpr bool is_integer = (T)1 / 2 == 0, is_signed = (T)-1 < 0;
  static T max() { return is_integer ? (T)(~0ul >> 64 - 8 * sizeof(T) + is_signed) : (T)FLT_MAX; }
  static T lowest() { return is_signed ? -max() - 1 : 0; }
  static T min() { return is_integer ? lowest() : (T)FLT_MIN; }
  static T infinity() { return INFINITY; }
  static T epsilon() { return FLT_EPSILON; }
};
template <class T> constexpr bool is_integral_v = (T)1 / 2 == 0;
template <class T> constexpr bool is_floating_point_v = is_same_v<T, float> || is_same_v<T, double>;
template <class T> struct is_integral { static constexpr bool value = is_integral_v<T>; };
template <class T> struct is_floating_point { static constexpr bool value = is_floating_point_v<T>; };
template <class T> void swap(T& a, T& b) { T old = a; a = b, b = old; }
