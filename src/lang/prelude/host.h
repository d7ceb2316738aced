// The runtime's calls that tell the one-click fix what `main` sets up. See lower/rehearsal.

typedef int cudaError_t, cudaError, cudaEvent_t;
enum { cudaSuccess };
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout };
enum { cudaSharedmemCarveoutDefault = -1, cudaSharedmemCarveoutMaxL1, cudaSharedmemCarveoutMaxShared = 100 };
enum cudaLimit { cudaLimitMaxL2FetchGranularity = 5, cudaLimitPersistingL2CacheSize };
enum cudaAccessProperty { cudaAccessPropertyNormal, cudaAccessPropertyStreaming, cudaAccessPropertyPersisting };
enum { cudaStreamAttributeAccessPolicyWindow = 1 };
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount, cudaDevAttrL2CacheSize, cudaDevAttrMaxPersistingL2CacheSize, cudaDevAttrMaxAccessPolicyWindowSize, cudaDevAttrMaxThreadsPerMultiProcessor };

struct cudaAccessPolicyWindow { void* base_ptr; size_t num_bytes; float hitRatio; cudaAccessProperty hitProp, missProp; };
struct cudaStreamAttrValue { cudaAccessPolicyWindow accessPolicyWindow; };
struct cudaDeviceProp {
  int multiProcessorCount, l2CacheSize, persistingL2CacheMaxSize, accessPolicyMaxWindowSize, maxThreadsPerMultiProcessor;
  int major, minor, maxThreadsPerBlock, warpSize, maxGridSize[3];
  size_t sharedMemPerBlock;
};

#define __FIGURE(number) __warmline_host_figure(number)
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, ...) { return *value = __FIGURE(which), 0; }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* all, ...) {
  *all = {__FIGURE(0), __FIGURE(1), __FIGURE(2), __FIGURE(3), __FIGURE(4), __FIGURE(5) / 100, __FIGURE(5) / 10 % 10, 1024, 32, {INT_MAX, 65535, 65535}, 48 * KiB};
  return 0;
}

template <class T> cudaError_t cudaMalloc(T** pointer, size_t bytes, ...) { return *pointer = __warmline_host_allocate(pointer, bytes), 0; }
#define cudaMallocManaged cudaMalloc
#define cudaMallocAsync cudaMalloc
struct cudaExtent { size_t width, height, depth; };
struct cudaPitchedPtr { void* ptr; size_t pitch, xsize, ysize; };
template <class T> cudaError_t cudaMallocPitch(T** pointer, size_t* pitch, size_t row_bytes, size_t rows) {
  return cudaMalloc(pointer, (*pitch = (row_bytes + 511) / 512 * 512) * rows);
}
cudaError_t cudaMemset(void* pointer, int byte, ...) { return __warmline_host_fill(pointer, byte), 0; }
#define cudaMemsetAsync cudaMemset

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache config) { return __warmline_host_cache_config(config), 0; }
template <class Kernel> cudaError_t cudaFuncSetCacheConfig(Kernel kernel, cudaFuncCache config) { return __warmline_host_cache_config(config, kernel), 0; }
template <class Kernel> cudaError_t cudaFuncSetAttribute(Kernel kernel, cudaFuncAttribute which, int value) {
  if (which == cudaFuncAttributePreferredSharedMemoryCarveout && value >= 0) __warmline_host_shared_carveout(value, kernel);
  return 0;
}
cudaError_t cudaDeviceSetLimit(cudaLimit which, size_t bytes) {
  if (which == cudaLimitPersistingL2CacheSize) __warmline_host_l2_set_aside(bytes);
  if (which == cudaLimitMaxL2FetchGranularity) __warmline_host_l2_fetch_bytes(bytes <= 32 ? 32 : bytes <= 64 ? 64 : 128);
  return 0;
}
cudaError_t cudaStreamSetAttribute(cudaStream_t& stream, int which, const cudaStreamAttrValue* value) {
  const cudaAccessPolicyWindow& window = value->accessPolicyWindow;
  if (window.num_bytes > 0 && window.hitProp == cudaAccessPropertyPersisting) __warmline_host_persist(window.base_ptr, window.num_bytes, window.hitRatio);
  if (window.num_bytes > 0 && window.hitProp == cudaAccessPropertyStreaming) __warmline_host_streaming(0);
  return 0;
}

// This one also works at the top level, on `__constant__` variables.
template <class Symbol, class T> cudaError_t cudaMemcpyToSymbol(Symbol& symbol, const T* from, size_t bytes, ...) {
  for (size_t at = 0; at < bytes / sizeof(T); at++) ((T*)&symbol)[at] = from[at];
  return __warmline_host_symbol(&symbol), 0;
}

template <class Kernel> cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel kernel, int threads, ...) {
  __warmline_host_occupancy();
  return *blocks = min(__FIGURE(cudaDevAttrMaxThreadsPerMultiProcessor) / ((threads + 31) / 32 * 32), 32), 0;
}
template <class Kernel> cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, Kernel kernel, size_t bytes = 0, int most = 0) {
  int resident = __FIGURE(cudaDevAttrMaxThreadsPerMultiProcessor);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, *threads = most ? most : resident % 1024 ? resident / 2 : 1024);
  return *blocks *= __FIGURE(cudaDevAttrMultiProcessorCount), 0;
}
template <class Kernel> cudaError_t cudaLaunchKernel(Kernel kernel, dim3 grid, dim3 block, void** arguments, size_t bytes = 0, ...) {
  kernel<<<grid, block, bytes>>>(arguments);
  return 0;
}
#define cudaLaunchCooperativeKernel cudaLaunchKernel
