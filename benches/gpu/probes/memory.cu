// The latency and bandwidth of each level of memory, and the rates of atomics.
#define KERNEL extern "C" __global__ void
#define ID (blockIdx.x * blockDim.x + threadIdx.x)

// One thread follows a ring of indices. A step is a load and the addition that makes its address.
KERNEL chase(long long *cycles, unsigned *cursor, const unsigned *next, int warm_up, int steps) {
  unsigned at = *cursor;
  for (int i = 0; i < warm_up; i++) at = next[at];
  long long start = clock64();
#pragma unroll 16
  for (int i = 0; i < steps; i++) at = next[at];
  *cursor = at;
  *cycles = clock64() - start;
}

KERNEL chase_shared(long long *cycles, unsigned *cursor, const unsigned *next, int size, int steps) {
  __shared__ unsigned ring[4096];
  for (int i = 0; i < size; i++) ring[i] = next[i];
  unsigned at = *cursor;
  long long start = clock64();
#pragma unroll 16
  for (int i = 0; i < steps; i++) at = ring[at];
  *cursor = at;
  *cycles = clock64() - start;
}

// Every block must be resident at once, or only a part of the data would be in use at a time.
#define ALL_RESIDENT __launch_bounds__(256, 8)
template <bool InL1> __device__ void read(unsigned *sums, const uint4 *data, unsigned mask, unsigned step, int rounds) {
  unsigned sum = 0;
#pragma unroll 4
  for (int i = 0; i < rounds; i++) {
    const uint4 *at = data + ((ID + i * step) & mask);
    uint4 words = InL1 ? __ldca(at) : __ldcg(at);
    sum += words.x + words.y + words.z + words.w;
  }
  sums[ID] = sum;
}
KERNEL ALL_RESIDENT read_in_l1(unsigned *sums, const uint4 *data, unsigned mask, unsigned step, int rounds) {
  read<true>(sums, data, mask, step, rounds);
}
KERNEL ALL_RESIDENT read_past_l1(unsigned *sums, const uint4 *data, unsigned mask, unsigned step, int rounds) {
  read<false>(sums, data, mask, step, rounds);
}

// The mask is an argument, or ptxas would see a uniform address and add once for the warp.
template <typename T> __device__ void add(T *bins, unsigned mask, unsigned stride, int rounds, T amount) {
  for (int i = 0; i < rounds; i++) atomicAdd(bins + (ID & mask) * stride, amount);
}
KERNEL add_integers(unsigned *bins, unsigned mask, unsigned stride, int rounds, unsigned amount) {
  add(bins, mask, stride, rounds, amount);
}
KERNEL add_floats(float *bins, unsigned mask, unsigned stride, int rounds, float amount) {
  add(bins, mask, stride, rounds, amount);
}
KERNEL add_in_shared(unsigned *bins, unsigned mask, unsigned stride, int rounds, unsigned amount) {
  __shared__ unsigned own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  add(own, mask, stride, rounds, amount);
  __syncthreads();
  if (own[threadIdx.x]) atomicAdd(bins + threadIdx.x, own[threadIdx.x]);
}
