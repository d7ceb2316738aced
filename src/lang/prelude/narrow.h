// The raw forms of narrow floats. FP8's values are not computed.
typedef uint8_t __nv_fp8_storage_t, __nv_fp4_storage_t, __nv_fp4x2_storage_t;
typedef ushort __nv_fp8x2_storage_t, __nv_fp4x4_storage_t;
typedef uint __nv_fp8x4_storage_t;
typedef __fp8 __nv_fp4_e2m1;
enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };
enum __nv_fp4_interpretation_t { __NV_E2M1 };
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
#define __RAW(Raw, RawPair, T)                                                                                         \
  struct Raw {                                                                                                         \
    ushort x;                                                                                                          \
    Raw() = default;                                                                                                   \
    Raw(ushort x) : x(x) {}                                                                                            \
    Raw(T value) : x(__##T##_as_ushort(value)) {}                                                                      \
    operator T() { return __ushort_as_##T(x); }                                                                        \
  };                                                                                                                   \
  struct alignas(4) RawPair {                                                                                          \
    ushort x, y;                                                                                                       \
    RawPair() = default;                                                                                               \
    RawPair(ushort x, ushort y) : x(x), y(y) {}                                                                        \
    RawPair(T##2 pair) : x(Raw(pair.x).x), y(Raw(pair.y).x) {}                                                         \
    operator T##2() { return {Raw(x), Raw(y)}; }                                                                       \
  };
__RAW(__half_raw, __half2_raw, half) __RAW(__nv_bfloat16_raw, __nv_bfloat162_raw, bfloat16)
#define __TO_FP8(from, Result, ...) template <class T> Result __nv_cvt_##from(T value, ...) { return __VA_ARGS__; }
__TO_FP8(float_to_fp8, uint8_t, __uncomputed(value)) __TO_FP8(bfloat16raw_to_fp8, uint8_t, __uncomputed(value))
__TO_FP8(halfraw_to_fp8, uint8_t, __uncomputed(value.x)) __TO_FP8(float2_to_fp8x2, ushort, __uncomputed(value))
__TO_FP8(halfraw2_to_fp8x2, ushort, __uncomputed(value.x, value.y))
__TO_FP8(bfloat16raw2_to_fp8x2, ushort, __uncomputed(value.x, value.y))
__TO_FP8(float_to_e8m0, uint8_t, __uncomputed(value))
__TO_FP8(float2_to_fp4x2, uint8_t, __uncomputed(value))
__TO_FP8(fp4x2_to_halfraw2, __half2_raw, {__uncomputed(value), __uncomputed(value)})
__TO_FP8(fp8_to_halfraw, __half_raw, __ushort_as_half(__uncomputed(value)))
__TO_FP8(fp8x2_to_halfraw2, __half2_raw, {__uncomputed(value), __uncomputed(value)})
template <class Bits, class Floats> struct __fp8_vector {
  Bits __x;
  __fp8_vector() = default;
  template <class First, class... Rest> __fp8_vector(First first, Rest... rest) : __x(__uncomputed(first, rest...)) {}
  operator Floats() {
    float each = __uncomputed(__x);
    if constexpr (sizeof(Floats) == 8) return {each, each};
    else return {each, each, each, each};
  }
  operator half2() { return __float2half2_rn(__x); }
};
typedef __fp8_vector<ushort, float2> __nv_fp8x2_e4m3, __nv_fp8x2_e5m2;
typedef __fp8_vector<uint, float4> __nv_fp8x4_e4m3, __nv_fp8x4_e5m2;
typedef __fp8_vector<uint8_t, float2> __nv_fp4x2_e2m1;
typedef __fp8_vector<ushort, float4> __nv_fp4x4_e2m1;
