// CUTLASS's plain types: its narrow floats, arrays and conversions.

#define CUTLASS_HOST_DEVICE __device__
#define CUTLASS_DEVICE __device__
#define CUTLASS_GLOBAL __global__
#define CUTLASS_PRAGMA_UNROLL _Pragma("unroll")
#define CUTLASS_PRAGMA_NO_UNROLL _Pragma("unroll 1")
namespace cutlass {
using half_t = half;
using bfloat16_t = bfloat16;
using float_e4m3_t = __fp8;
using float_e5m2_t = __fp8;
constexpr int NumThreadsPerWarp = 32, NumThreadsPerWarpGroup = 128, NumWarpsPerWarpGroup = 4;
enum class FloatRoundStyle { round_indeterminate, round_toward_zero, round_to_nearest };
template <class T> struct sizeof_bits { static constexpr int value = 8 * sizeof(T); };
template <class A, class B> constexpr A ceil_div(A a, B b) { return (a + b - 1) / b; }
template <class A, class B> constexpr A round_up(A a, B b) { return ceil_div(a, b) * b; }
int canonical_lane_idx() { return threadIdx.x % 32; }
int canonical_warp_idx() { return threadIdx.x / 32; }
int canonical_warp_idx_sync() { return __shfl(canonical_warp_idx(), 0); }
int canonical_warp_group_idx() { return __shfl(int(threadIdx.x / 128), 0); }

// Narrow elements are stored in words, where they fill them.
template <class T, int N> struct alignas(sizeof(T) < 4 && N * sizeof(T) % 4 == 0 ? 4 : alignof(T)) Array : std::array<T, N> {
  using Element = T;
  static constexpr int kElements = N;
  void clear() { fill(0); }
};
template <class T, int N, int ALIGN = sizeof(T) * N> struct alignas(ALIGN) AlignedArray : Array<T, N> {};
template <class To, class From, FloatRoundStyle = FloatRoundStyle::round_to_nearest> struct NumericConverter {
  static To convert(From value) { return value; }
  To operator()(From value) { return value; }
};
template <class To, class From, int N, FloatRoundStyle = FloatRoundStyle::round_to_nearest> struct NumericArrayConverter {
  static Array<To, N> convert(Array<From, N> values) {
    Array<To, N> converted;
    __EACH(N) converted[item] = values[item];
    return converted;
  }
  Array<To, N> operator()(Array<From, N> values) { return convert(values); }
};
#define __ELEMENTWISE(op)                                                                                              \
  template <class T, int N> Array<T, N> operator op(Array<T, N> a, Array<T, N> b) { __EACH(N) a[item] = a[item] op b[item]; return a; }\
  template <class T, int N> Array<T, N> operator op(Array<T, N> a, T b) { __EACH(N) a[item] = a[item] op b; return a; }
__ELEMENTWISE(+) __ELEMENTWISE(-) __ELEMENTWISE(*) __ELEMENTWISE(/)
}
