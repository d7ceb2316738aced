/** One block reads 4 KiB twice: 64 requests of 4 sectors, of which the second half hit in L1. */
export const READ = `const int N = 1024;
buffer float a[N];
__global__ void read(const float* a) {
  int i = threadIdx.x;
  float x = a[i];
  __syncthreads();
  float y = a[N - 1 - i];
}
read<<<1, N>>>(a);
`;

/** Runs for minutes. */
export const ENDLESS = `buffer float a[256 * MiB];
__global__ void wander(const float* a) {
  for (int k = 0; k < 1024; k++) {
    float x = a[hash(k * MiB + blockIdx.x * 256 + threadIdx.x) % (256 * MiB)];
  }
}
wander<<<65536, 256>>>(a);
`;
