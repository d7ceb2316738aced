// The parts of PyTorch that kernels lean on, under any of its namespaces.
#define C10_WARP_SIZE 32
#define CUDA_KERNEL_ASSERT assert
#define CUDA_KERNEL_LOOP_TYPE(i, n, Index) for (Index i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)
#define C10_HOST_DEVICE __device__
#define C10_DEVICE __device__
#define C10_LAUNCH_BOUNDS_1 __launch_bounds__
#define C10_LAUNCH_BOUNDS_2 __launch_bounds__
#define C10_RESTRICT __restrict__
template <class T> T WARP_SHFL(T value, int lane, int width = 32, ...) { return __shfl(value, lane, width); }
template <class T> T WARP_SHFL_XOR(T value, int by, int width = 32, ...) { return __shfl_xor(value, by, width); }
template <class T> T WARP_SHFL_UP(T value, int by, int width = 32, ...) { return __shfl_up(value, by, width); }
template <class T> T WARP_SHFL_DOWN(T value, int by, int width = 32, ...) { return __shfl_down(value, by, width); }
template <class T, class U> T gpuAtomicAdd(T* to, U value) { return atomicAdd(to, value); }
template <class T, class U> T gpuAtomicMax(T* to, U value) { return atomicMax(to, value); }
template <class T, class U> T gpuAtomicMin(T* to, U value) { return atomicMin(to, value); }
template <class T, class U> void gpuAtomicAddNoReturn(T* to, U value) { atomicAdd(to, value); }
namespace at {
template <class T, class Index, class U> void fastAtomicAdd(T* all, Index index, Index, U value, bool) { atomicAdd(all + index, value); }
template <class T> T ceil_div(T a, T b) { return (a + b - 1) / b; }
template <class T> T ATenCeilDiv(T a, T b) { return ceil_div(a, b); }
template <class T, int N> struct alignas(sizeof(T) * N) aligned_vector { T val[N]; };
struct PhiloxCudaState { ulong seed_, offset_; uint offset_intragraph_; bool captured_; };
std::tuple<ulong, ulong> unpack(PhiloxCudaState state) { return {state.seed_, state.offset_}; }
template <class T, class Index> struct TensorInfo { T* data; Index sizes[25], strides[25]; int dims; };
template <class T, class Index, int AXES> struct IndexToOffset {
  static Index get(Index index, const TensorInfo<T, Index>& tensor) {
    Index offset = 0;
    for (int axis = (AXES < 0 ? tensor.dims : AXES) - 1; axis > 0; index /= tensor.sizes[axis--])
      offset += index % tensor.sizes[axis] * tensor.strides[axis];
    return offset + index * tensor.strides[0];
  }
};
using Half = half;
using BFloat16 = bfloat16;
using Float8_e4m3fn = __fp8;
using Float8_e4m3fnuz = __fp8;
using Float8_e5m2 = __fp8;
using Float8_e5m2fnuz = __fp8;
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
    T* data() { return start; }
    Index stride(int axis) { return whole->strides[AXIS + axis]; }
    Index size(int axis) { return whole->sizes[AXIS + axis]; }
    auto& operator[](Index index) {
      T* element = start + index * whole->strides[AXIS];
      if constexpr (AXIS == N - 1) return *element;
      else return Slice<AXIS + 1>{element, whole};
    }
  };
  auto& operator[](Index index) { return Slice<0>{elements, this}[index]; }
};
template <class T, int N, template <class> class Traits = DefaultPtrTraits, class Index = long> using PackedTensorAccessor = __Accessor<T, N, Index>;
template <class T, int N, template <class> class Traits = DefaultPtrTraits, class Index = long> using GenericPackedTensorAccessor = __Accessor<T, N, Index>;
template <class T, int N, template <class> class Traits = DefaultPtrTraits> using PackedTensorAccessor32 = __Accessor<T, N, int>;
template <class T, int N, template <class> class Traits = DefaultPtrTraits> using PackedTensorAccessor64 = __Accessor<T, N, long>;
}
