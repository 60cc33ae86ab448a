// The clock, the cost of launches, blocks and barriers, and the latency and rate of each pipe.
#define KERNEL extern "C" __global__ void
#define ID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL spin(int *done, int cycles) {
  long long start = clock64();
  while (clock64() - start < cycles) {}
  *done = cycles;
}

// One store in the whole launch shows that the last block ran.
KERNEL mark(unsigned *blocks) {
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) *blocks = gridDim.x;
}

KERNEL barriers(long long *cycles, int *passed, int steps) {
  long long start = clock64();
  int i = 0;
#pragma unroll 16
  for (; i < steps; i++) __syncthreads();
  if (threadIdx.x == 0) *cycles = clock64() - start, *passed = i;
}

// One chain of dependent operations shows the latency, and several in each thread of a full GPU show the rate.
template <int Chains, typename T, typename Step> __device__ void chains(long long *cycles, T *sums, int rounds, Step step) {
  T x[Chains], sum = 0;
  for (int j = 0; j < Chains; j++) x[j] = threadIdx.x % 32 + j + 2;
  long long start = clock64();
#pragma unroll 1
  for (int i = 0; i < rounds; i++)
#pragma unroll
    for (int k = 0; k < 125 * Chains; k++) x[k % Chains] = step(x[k % Chains]);
  for (int j = 0; j < Chains; j++) sum += x[j];
  sums[ID] = sum;
  if (ID == 0) *cycles = clock64() - start;
}

#define PIPE(name, T, expression)                                                    \
  KERNEL name##_latency(long long *cycles, T *sums, int rounds, T a, T b) {          \
    chains<1>(cycles, sums, rounds, [=](T x) { return expression; });                \
  }                                                                                  \
  KERNEL name##_rate(long long *cycles, T *sums, int rounds, T a, T b) {             \
    chains<4>(cycles, sums, rounds, [=](T x) { return expression; });                \
  }

__device__ float fast_rsqrt(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

PIPE(fma, float, fmaf(x, a, b))
PIPE(imad, unsigned, x * a + b)
PIPE(shift, unsigned, __funnelshift_l(x, x, a))
PIPE(rsqrt, float, fast_rsqrt(x))
PIPE(shuffle, unsigned, __shfl_sync(~0u, x, threadIdx.x + a))
