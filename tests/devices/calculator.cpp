// Asks NVIDIA's occupancy calculator about each line of a file, and prints the blocks that an SM holds.
#include <cuda_occupancy.h>
#include <fstream>
#include <iostream>

int main(int, char** arguments) {
  std::ifstream shapes(arguments[1]);
  int arch, warps, shared_kib, block_shared_kib, threads, registers, fixed, dynamic, carveout, cache_config;
  while (shapes >> arch >> warps >> shared_kib >> block_shared_kib >> threads >> registers >> fixed >> dynamic >> carveout >> cache_config) {
    cudaOccDeviceProp device;
    device.computeMajor = arch / 10, device.computeMinor = arch % 10;
    device.numSms = 1, device.warpSize = 32;
    device.maxThreadsPerBlock = 1024, device.maxThreadsPerMultiprocessor = 32 * warps;
    device.regsPerBlock = device.regsPerMultiprocessor = 65536;
    device.sharedMemPerMultiprocessor = 1024 * shared_kib;
    device.sharedMemPerBlock = 1024 * 48, device.sharedMemPerBlockOptin = 1024 * block_shared_kib;
    device.reservedSharedMemPerBlock = arch >= 80 ? 1024 : 0;

    cudaOccFuncAttributes kernel;
    kernel.maxThreadsPerBlock = 1024, kernel.numRegs = registers, kernel.sharedSizeBytes = fixed;
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN, kernel.maxDynamicSharedSizeBytes = dynamic;

    cudaOccDeviceState state;
    state.carveoutConfig = carveout, state.cacheConfig = cudaOccCacheConfig(cache_config);

    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads, dynamic)) return 1;
    std::cout << result.activeBlocksPerMultiprocessor << "\n";
  }
}
