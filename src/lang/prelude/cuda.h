// What nvcc's headers would declare. Errors and accesses in here are reported at the user's call.
// The `__warmline_` functions are in lower/primitive.rs; the atomics and the cache intrinsics in lower/builtin.rs.

#define __CUDACC__ 1
#define __cplusplus 201703L
#define __NVCC__ 1
#define __GNUC__ 13
#define __linux__ 1
#define __x86_64__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9
#define CUDA_VERSION 12090
#define CUDART_VERSION 12090
#define __FILE__ ""
#define __func__ ""
#define __FUNCTION__ ""
#define __PRETTY_FUNCTION__ ""
#define __extension__
#define __typeof__ decltype
#define __typeof decltype
#define __attribute __attribute__
#define __declspec(...)
#define __alignof__ alignof
#define __alignof alignof
#define __builtin_memcpy memcpy
#define __builtin_memset memset
#define consteval constexpr
#define constinit
#define __builtin_align__(bytes) alignas(bytes)
#define __cluster_dims__(...)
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
#define xor ^
#define bitand &
#define bitor |
#define not_eq !=
#define NULL nullptr
#define CHAR_BIT 8
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295u
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT32_MIN INT_MIN
#define INT8_MAX 127
#define INT8_MIN (-128)
#define UINT8_MAX 255
#define UCHAR_MAX 255
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define UINT16_MAX 65535
#define USHRT_MAX 65535
#define INT64_MAX 9223372036854775807
#define INT64_MIN (-INT64_MAX - 1)
#define LONG_MAX INT64_MAX
#define LONG_MIN INT64_MIN
#define ULONG_MAX UINT64_MAX
#define UINT32_C(number) number##u
#define UINT64_C(number) number##ul
#define INT64_C(number) number##l
#define LLONG_MAX INT64_MAX
#define LLONG_MIN INT64_MIN
#define UINT64_MAX (~0ul)
#define ULLONG_MAX UINT64_MAX
#define SIZE_MAX UINT64_MAX
#define RAND_MAX INT_MAX
#define CLOCKS_PER_SEC 1000000l
#define offsetof(Type, member) ((size_t)&((Type*)0)->member)

const int KiB = 1024, MiB = 1024 * KiB, warpSize = 32;
const long GiB = 1024 * MiB;

typedef char int8_t;
typedef short int16_t;
typedef int int32_t, cudaStream_t;
typedef long int64_t, ptrdiff_t, intptr_t, ssize_t, clock_t, time_t, off_t, int_fast32_t, int_fast64_t;
typedef unsigned char uint8_t, uchar, u_char, u_int8_t, uint_fast8_t;
typedef unsigned short uint16_t, ushort, u_short, u_int16_t;
typedef unsigned uint32_t, uint, u_int, u_int32_t;
typedef unsigned long uint64_t, size_t, uintptr_t, ulong, u_long, u_int64_t, uint_fast32_t, uint_fast64_t;
typedef float float_t;
typedef double double_t;
typedef _Float16 half, __half, nv_half, __nv_half;
typedef __bf16 bfloat16, nv_bfloat16, __nv_bfloat16, bfloat16_t;
typedef __fp8 __nv_fp8_e4m3, __nv_fp8_e5m2, __nv_fp8_e8m0;
struct __function;
#define __EACH(count) _Pragma("unroll") for (int item = 0; item < count; item++)

#define __PAIR(name, T)                                                                                                \
  struct alignas(2 * sizeof(T)) name { T x, y; };                                                                      \
  name make_##name(T x, T y) { return {x, y}; }
#define __VECTORS(name, T)                                                                                             \
  struct name##1 { T x; };                                                                                             \
  __PAIR(name##2, T)                                                                                                   \
  struct name##3 { T x, y, z; };                                                                                       \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };                                        \
  name##1 make_##name##1(T x) { return {x}; }                                                                          \
  name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                                                          \
  name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
__VECTORS(int, int) __VECTORS(uint, uint) __VECTORS(float, float)
__PAIR(half2, half) __PAIR(bfloat162, bfloat16)
typedef half2 __half2, nv_half2, __nv_half2;
typedef bfloat162 nv_bfloat162, __nv_bfloat162;

struct dim3 {
  uint x, y, z;
  dim3(uint x = 1, uint y = 1, uint z = 1) : x(x), y(y), z(z) {}
  dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  operator uint3() { return {x, y, z}; }
};

#define __INDEX(first) {__warmline_index(first), __warmline_index(first + 1), __warmline_index(first + 2)}
const uint3 threadIdx = __INDEX(0), blockIdx = __INDEX(3);
const dim3 blockDim = __INDEX(6), gridDim = __INDEX(9);
