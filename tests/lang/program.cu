// A whole program, with host code that the model cannot run.
#include <cstdio>
#include <vector>

#define CHECK(call) do { cudaError_t error = (call); if (error != cudaSuccess) exit(1); } while (0)

template <int COPIES> __global__ void lookup(const float* table, const int* ids, float* out, int n, float scale) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int copy = 0; copy < COPIES && i < n; copy++) out[copy * n + i] = scale * table[ids[i]];
}

void run(const float* table, const int* ids, float* out, int n, const float* reference) {
  const int threads = 128;
  dim3 grid((n + threads - 1) / threads);
  lookup<2><<<grid, threads>>>(table, ids, out, n, 0.5f);
  CHECK(cudaGetLastError());
}

int main(int argc, char** argv) {
  int count = 100000;
  if (argc > 1) count = atoi(argv[1]);
  std::vector<int> host(count);
  for (int i = 0; i < count; i++) host[i] = rand() % 4096;

  float *table, *out, *unused;
  int* ids;
  CHECK(cudaMalloc((void**)&table, 4096 * sizeof(float)));
  CHECK(cudaMalloc(&ids, sizeof(int) * count));
  CHECK(cudaMalloc(&out, 2 * count * sizeof(float)));
  CHECK(cudaMalloc(&unused, 64));
  CHECK(cudaMemcpy(ids, host.data(), count * sizeof(int), cudaMemcpyHostToDevice));

  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 1 << 20);
  cudaStreamAttrValue attribute;
  attribute.accessPolicyWindow.base_ptr = table;
  attribute.accessPolicyWindow.num_bytes = 4096 * sizeof(float);
  attribute.accessPolicyWindow.hitRatio = 0.5;
  attribute.accessPolicyWindow.hitProp = cudaAccessPropertyPersisting;
  cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &attribute);
  cudaFuncSetCacheConfig(lookup<2>, cudaFuncCachePreferL1);

  for (int pass = 0; pass < 3; pass++) run(table, ids, out, count, (float*)host.data());
  std::printf("done\n");
  return 0;
}
