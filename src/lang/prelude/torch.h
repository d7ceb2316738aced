// The parts of PyTorch that kernels lean on, under any of its namespaces.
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
