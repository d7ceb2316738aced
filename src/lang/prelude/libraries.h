// The small parts of other libraries that kernels lean on.

// A texture or a surface is a buffer with its sizes, such as `{image, WIDTH, HEIGHT}`.
struct cudaTextureObject_t {
  const void* data;
  int width, height, depth;
  bool counts_texels;
  cudaTextureObject_t(const void* data = nullptr, int width = INT_MAX, int height = 1, int depth = 1, bool counts_texels = true)
      : data(data), width(width), height(height), depth(depth), counts_texels(counts_texels) {}
  int nearest(float at, int size) { return max(0, min(int(floorf(counts_texels ? at : at * size)), size - 1)); }
  template <class T> T* texel(int x, int y, int z) { return __warmline_texture(), (T*)data + (long(z) * height + y) * width + x; }
};
typedef cudaTextureObject_t cudaSurfaceObject_t, CUtexObject;
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
#define __TEXTURE(name, parameters, x, y, z) template <class T> T name parameters { return __ldg(all.texel<T>(x, y, z)); }
#define __AT(axis, size) all.nearest(axis, all.size)
__TEXTURE(tex1D, (cudaTextureObject_t all, float x), __AT(x, width), 0, 0)
__TEXTURE(tex2D, (cudaTextureObject_t all, float x, float y), __AT(x, width), __AT(y, height), 0)
__TEXTURE(tex3D, (cudaTextureObject_t all, float x, float y, float z), __AT(x, width), __AT(y, height), __AT(z, depth))
__TEXTURE(tex2DLayered, (cudaTextureObject_t all, float x, float y, int layer), __AT(x, width), __AT(y, height), layer)
template <class T> T tex1Dfetch(cudaTextureObject_t all, int index) { return __ldg((const T*)all.data + index); }
template <class T> T surf2Dread(cudaSurfaceObject_t all, int byte, int y, ...) { return *all.texel<T>(byte / sizeof(T), y, 0); }
template <class T> void surf2Dread(T* to, cudaSurfaceObject_t all, int byte, int y, ...) { *to = surf2Dread<T>(all, byte, y); }
template <class T> void surf2Dwrite(T value, cudaSurfaceObject_t all, int byte, int y, ...) { *all.texel<T>(byte / sizeof(T), y, 0) = value; }
template <class T> void surf3Dwrite(T value, cudaSurfaceObject_t all, int byte, int y, int z, ...) { *all.texel<T>(byte / sizeof(T), y, z) = value; }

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

#define __COMPLEX(Name, T, f)                                                                                          \
  Name make_##Name(T real, T imaginary) { return {real, imaginary}; }                                                  \
  T cuCreal##f(Name a) { return a.x; }                                                                                 \
  T cuCimag##f(Name a) { return a.y; }                                                                                 \
  T cuCabs##f(Name a) { return hypot(a.x, a.y); }                                                                      \
  Name cuConj##f(Name a) { return {a.x, -a.y}; }                                                                       \
  Name cuCadd##f(Name a, Name b) { return {a.x + b.x, a.y + b.y}; }                                                    \
  Name cuCsub##f(Name a, Name b) { return {a.x - b.x, a.y - b.y}; }                                                    \
  Name cuCmul##f(Name a, Name b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
typedef float2 cuFloatComplex, cuComplex, cufftComplex;
typedef double2 cuDoubleComplex, cufftDoubleComplex;
__COMPLEX(cuFloatComplex, float, f) __COMPLEX(cuDoubleComplex, double, )
#define make_cuComplex make_cuFloatComplex

// cuRAND's states have their real sizes, and give well-mixed numbers that are not cuRAND's own.
template <int WORDS> struct alignas(8) __random { uint words[WORDS]; };
typedef __random<12> curandState, curandState_t, curandStateXORWOW_t;
typedef __random<16> curandStatePhilox4_32_10_t;
template <int WORDS> void curand_init(ulong seed, ulong sequence, ulong offset, __random<WORDS>* state) {
  *state = {{hash(seed + hash(sequence)) + offset}};
}
template <int WORDS> uint curand(__random<WORDS>* state) { return hash(state->words[0]++); }
template <class State> float curand_uniform(State* state) { return ((curand(state) >> 8) + 1) * 0x1p-24f; }
template <class State> double curand_uniform_double(State* state) { return curand_uniform(state); }
template <class State> float4 curand_uniform4(State* s) { return {curand_uniform(s), curand_uniform(s), curand_uniform(s), curand_uniform(s)}; }
template <class State> float curand_normal(State* s) { return sqrtf(-2 * logf(curand_uniform(s))) * cospif(2 * curand_uniform(s)); }
template <class State> double curand_normal_double(State* state) { return curand_normal(state); }

// PyTorch's, under any of its namespaces.
#define C10_WARP_SIZE 32
#define CUDA_KERNEL_ASSERT assert
#define CUDA_KERNEL_LOOP_TYPE(i, n, Index) for (Index i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)
namespace at {
using Half = half;
using BFloat16 = bfloat16;
using Float8_e4m3fn = __fp8;
using Float8_e4m3fnuz = __fp8;
using Float8_e5m2 = __fp8;
template <class T> using opmath_type = conditional_t<is_integral_v<T> || sizeof(T) == 8, T, float>;
template <class T, bool ON_GPU> using acc_type = conditional_t<is_integral_v<T>, long, opmath_type<T>>;
template <class T> struct DefaultPtrTraits {};
template <class T> struct RestrictPtrTraits {};
template <class T, int N, class Index> struct __Accessor {
  T* elements;
  Index sizes[N], strides[N];
  T* data() { return elements; }
  Index size(int axis) { return sizes[axis]; }
  Index stride(int axis) { return strides[axis]; }
  template <int AXIS> struct Slice {
    T* start;
    __Accessor* whole;
    Index size(int axis) { return whole->sizes[AXIS + axis]; }
    auto& operator[](Index index) {
      T* element = start + index * whole->strides[AXIS];
      if constexpr (AXIS == N - 1) return *element;
      else return Slice<AXIS + 1>{element, whole};
    }
  };
  auto& operator[](Index index) { return Slice<0>{elements, this}[index]; }
};
template <class T, int N, template <class> class Traits = DefaultPtrTraits> using PackedTensorAccessor32 = __Accessor<T, N, int>;
template <class T, int N, template <class> class Traits = DefaultPtrTraits> using PackedTensorAccessor64 = __Accessor<T, N, long>;
}
