// Which SMs share a GPC, which SM each block goes to, and how fast a GPC reads from L2. Needs Hopper or later.
//
//   nvcc -std=c++17 -arch=native dispatch.cu -o dispatch && ./dispatch
#include <algorithm>
#include <map>
#include <numeric>
#include "harness.cuh"

constexpr int MOST_SMS = 256, WHOLE_SM = 120 * KiB, THREADS = 1024, UNROLL = 8, PASSES = 100;
constexpr int TABLE = THREADS * UNROLL;

__device__ unsigned sm_id() {
  unsigned id;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return id;
}

__global__ void note_sm(unsigned* sms, int cycles, int jitter) {
  long long end = clock64() + cycles + hash(blockIdx.x) % jitter;
  while (clock64() < end) {}
  if (threadIdx.x == 0) sms[blockIdx.x] = sm_id();
}

// The table that each SM reads, counted from 1, or 0 if it stays idle.
struct Tables {
  unsigned char of[MOST_SMS];
};

__global__ void read_table(const float4* data, Tables tables, unsigned* cycles) {
  if (!tables.of[sm_id()]) return;
  data += (tables.of[sm_id()] - 1) * TABLE + threadIdx.x;
  float sum = 0;
  long long start = 0;
  // Unrolled passes would read the same addresses, and ptxas would merge their loads.
#pragma unroll 1
  for (int pass = -4; pass < PASSES; pass++) {
    if (pass == 0) __syncthreads(), start = clock64();
    float4 v[UNROLL];
    for (int i = 0; i < UNROLL; i++)
      asm volatile("ld.global.cg.v4.f32 {%0, %1, %2, %3}, [%4];"
                   : "=f"(v[i].x), "=f"(v[i].y), "=f"(v[i].z), "=f"(v[i].w)
                   : "l"(data + i * THREADS));
    for (int i = 0; i < UNROLL; i++) sum += v[i].x + v[i].y + v[i].z + v[i].w;
  }
  __syncthreads();
  if (threadIdx.x == 0 || sum == 1.2345f) cycles[sm_id()] = clock64() - start;
}

unsigned* results;

std::vector<unsigned> fetch(size_t count) {
  std::vector<unsigned> values(count);
  CHECK(cudaMemcpy(values.data(), results, count * sizeof(unsigned), cudaMemcpyDeviceToHost));
  return values;
}

// A cluster never leaves its GPC. Returns the lowest SM of each SM's GPC.
std::vector<unsigned> find_gpcs(int sms) {
  std::vector<unsigned> gpc(sms);
  std::iota(gpc.begin(), gpc.end(), 0);
  for (unsigned size = 2; size <= 8; size++) {
    cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {size, 1, 1};
    cudaLaunchConfig_t launch{600 * size, 512, 0, nullptr, &cluster, 1};
    CHECK(cudaLaunchKernelEx(&launch, note_sm, results, 2000, 6000));
    std::vector<unsigned> placed = fetch(600 * size);
    for (size_t block = 0; block < placed.size(); block++) {
      unsigned own = gpc[placed[block]], leader = gpc[placed[block / size * size]];
      std::replace(gpc.begin(), gpc.end(), std::max(own, leader), std::min(own, leader));
    }
  }
  return gpc;
}

// Prints the blocks as runs that share a GPC: "12x18" is 18 neighbours in the GPC of SM 12.
void print_order(const std::vector<unsigned>& gpc, int blocks, int threads) {
  note_sm<<<blocks, threads>>>(results, 20000, 1);
  std::vector<unsigned> placed = fetch(blocks);
  printf("%d blocks of %d:", blocks, threads);
  for (int first = 0, end = 0; first < blocks; first = end) {
    while (end < blocks && gpc[placed[end]] == gpc[placed[first]]) end++;
    printf(" %ux%d", gpc[placed[first]], end - first);
  }
  puts("");
}

// Prints the slowest SM's bytes a cycle, when so many neighbours read each table.
void print_rates(const float4* data, int sms, const std::vector<int>& readers) {
  printf("%zu SMs from SM %d:", readers.size(), readers[0]);
  for (int sharers : {1, 2, 4}) {
    Tables tables{};
    for (size_t n = 0; n < readers.size(); n++) tables.of[readers[n]] = 1 + n / sharers;
    read_table<<<sms, THREADS, WHOLE_SM>>>(data, tables, results);
    std::vector<unsigned> cycles = fetch(sms);
    unsigned slowest = 0;
    for (int sm : readers) slowest = std::max(slowest, cycles[sm]);
    printf("  by %d: %.1f", sharers, 1.0 * PASSES * TABLE * sizeof(float4) / slowest);
  }
  puts("");
}

int main() {
  int sms;
  float4* data;
  CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  CHECK(cudaMalloc(&results, MiB));
  CHECK(cudaMalloc(&data, sms * TABLE * sizeof(float4)));
  CHECK(cudaMemset(data, 0x3c, sms * TABLE * sizeof(float4)));
  CHECK(cudaFuncSetAttribute(read_table, cudaFuncAttributeMaxDynamicSharedMemorySize, WHOLE_SM));

  std::vector<unsigned> gpc = find_gpcs(sms);
  for (int threads : {1024, 256})
    for (int blocks : {64, sms, sms, 512, 2112, sms}) print_order(gpc, blocks, threads);

  std::map<unsigned, std::vector<int>> members;
  for (int sm = 0; sm < sms; sm++) members[gpc[sm]].push_back(sm);
  std::vector<int> all;
  print_rates(data, sms, {0});
  for (auto& [first, group] : members) {
    print_rates(data, sms, group);
    all.insert(all.end(), group.begin(), group.end());
  }
  print_rates(data, sms, all);
}
