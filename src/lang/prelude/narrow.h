// The raw forms of narrow floats. FP8's values are not computed.
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
struct __half_raw {
  ushort x;
  __half_raw() = default;
  __half_raw(half value) : x(__half_as_ushort(value)) {}
  operator half() { return __ushort_as_half(x); }
};
struct alignas(4) __half2_raw {
  ushort x, y;
  operator half2() { return {__ushort_as_half(x), __ushort_as_half(y)}; }
};
#define __TO_FP8(from, Result, ...) template <class T> Result __nv_cvt_##from(T value, ...) { return __VA_ARGS__; }
__TO_FP8(float_to_fp8, uint8_t, __uncomputed(value)) __TO_FP8(bfloat16raw_to_fp8, uint8_t, __uncomputed(value))
__TO_FP8(halfraw_to_fp8, uint8_t, __uncomputed(value.x)) __TO_FP8(float2_to_fp8x2, ushort, __uncomputed(value))
__TO_FP8(fp8_to_halfraw, __half_raw, __ushort_as_half(__uncomputed(value)))
__TO_FP8(fp8x2_to_halfraw2, __half2_raw, {__uncomputed(value), __uncomputed(value)})
template <class Bits, class Floats> struct __fp8_vector {
  Bits __x;
  __fp8_vector() = default;
  template <class First, class... Rest> __fp8_vector(First first, Rest... rest) : __x(__uncomputed(first, rest...)) {}
  operator Floats() { float each = __uncomputed(__x); if constexpr (sizeof(Bits) == 2) return {each, each}; else return {each, each, each, each}; }
};
typedef __fp8_vector<ushort, float2> __nv_fp8x2_e4m3, __nv_fp8x2_e5m2;
typedef __fp8_vector<uint, float4> __nv_fp8x4_e4m3, __nv_fp8x4_e5m2;
