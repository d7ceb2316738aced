// The small parts of other libraries that kernels lean on.

// A texture over linear memory reads through the read-only path. A launch passes it a buffer.
struct cudaTextureObject_t {
  const void* data;
  cudaTextureObject_t(const void* data = nullptr) : data(data) {}
};
template <class T> T tex1Dfetch(cudaTextureObject_t texture, int index) { return __ldg((const T*)texture.data + index); }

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
