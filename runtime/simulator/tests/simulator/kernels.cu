// Ordinary CUDA, for nvcc to compile. Each kernel gets one buffer; compiled.rs has the right results.
#include <assert.h>
#include <stdio.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_awbarrier_primitives.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>

namespace cg = cooperative_groups;
#define KERNEL extern "C" __global__ void

KERNEL block_sum(int *data) {
  __shared__ int partial[4];
  int v = data[blockIdx.x * blockDim.x + threadIdx.x + 1];
  for (int step = 16; step; step /= 2) v += __shfl_down_sync(~0u, v, step);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = v;
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(data, partial[0] + partial[1] + partial[2] + partial[3]);
}

template <typename T> __device__ void math(T *data) {
  T *mine = data + 12 * threadIdx.x, x = mine[0], y = mine[1];
  T results[] = {sin(x),      cos(x),  tan(x),       pow(y, T(2.5)), erf(y), fmod(x, y),
                 exp(-y), log(y), atan2(x, y), cbrt(x),        x / y,  tgamma(y)};
  for (int i = 0; i < 12; i++) mine[i] = results[i];
}

KERNEL math32(float *data) { math(data); }
KERNEL math64(double *data) { math(data); }

KERNEL leaning(float4 *data) {
  float x = data[threadIdx.x].x;
  data[threadIdx.x] = {sinhf(x), coshf(x), expf(x), rsqrtf(x)};
}

KERNEL wide_integers(unsigned __int128 *data) {
  unsigned __int128 *mine = data + 4 * threadIdx.x, a = mine[0], b = mine[1];
  mine[0] = a * b + (a << threadIdx.x);
  mine[1] = a / b;
  mine[2] = (__int128)a % (__int128)b;
  mine[3] = a - b;
}

KERNEL halves(float *data) {
  float x = data[threadIdx.x];
  __half2 h = __hfma2(__floats2half2_rn(x, -x), __float2half2_rn(2), __float2half2_rn(1));
  __nv_bfloat162 b = __hmul2(__floats2bfloat162_rn(x, 3), __float2bfloat162_rn(4));
  data[threadIdx.x] = __low2float(h) * __high2float(h) + __bfloat162float(__hmax(b.x, b.y)) +
                      __half2float(__hdiv(h.x, __float2half(4)));
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ int square(int n) { return n * n; }
__device__ int (*functions[])(int) = {fibonacci, square};
__constant__ short primes[] = {2, 3, 5, 7};
__device__ int offsets[2][3] = {{10, 20}, {30}};
__device__ int *chosen = &offsets[1][0];

struct Triple { char a; double b; int c[5]; };
__device__ __noinline__ Triple turn(Triple t, int i) { return {char(t.c[i]), t.b * 2, {t.a}}; }

KERNEL calls(int *data) {
  int n = threadIdx.x;
  Triple t = turn({1, double(n), {0, 1, 2, 3, 4}}, n % 5);
  data[n] = functions[n % 2](n % 13) + primes[n % 4] + *chosen + t.a + int(t.b) + t.c[0];
}

KERNEL groups(int *data) {
  auto block = cg::this_thread_block();
  auto tile = cg::tiled_partition<8>(block);
  int n = block.thread_rank(), *mine = data + 4 * n;
  mine[0] = cg::reduce(tile, n, cg::plus<int>());
  mine[1] = cg::inclusive_scan(tile, 1);
  mine[2] = cg::labeled_partition(cg::tiled_partition<32>(block), n % 3).size();
  mine[3] = __syncthreads_count(n % 4 == 0);
}

#if __CUDA_ARCH__ >= 800
KERNEL wide_tiles(int *data) {
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  data[threadIdx.x] = cg::reduce(tile, int(threadIdx.x), cg::plus<int>());
}
#endif

KERNEL locked(int *data) {
  while (atomicCAS(data, 0, 1)) {}
  __threadfence();
  ((volatile int *)data)[1] += threadIdx.x;
  __threadfence();
  atomicExch(data, 0);
}

// Each thread waits for the one after it, in its own warp or the next.
KERNEL relay(volatile int *data) {
  while (!data[threadIdx.x + 1]) {}
  data[threadIdx.x] = data[threadIdx.x + 1] + 1;
}

KERNEL heap(int *data) {
  int *own = (int *)malloc(4 * (threadIdx.x + 1));
  for (int i = 0; i <= threadIdx.x; i++) own[i] = i;
  data[threadIdx.x] = own[data[threadIdx.x]];
  free(own);
}

KERNEL talk(int *data) {
  printf("%s %d: %5.2f %llx%c\n", "thread", threadIdx.x, data[threadIdx.x] / 4.0f, 1ull << 40, '!');
  assert(data[threadIdx.x] != 7);
}

// Reverses the data twice: through a pipeline of asynchronous copies, and with a barrier in shared memory.
KERNEL staged(int *data) {
  __shared__ int first[64], second[64];
  __shared__ __mbarrier_t barrier;
  int n = threadIdx.x;
  if (n == 0) __mbarrier_init(&barrier, 64);
  __pipeline_memcpy_async(first + n, data + n, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  second[n] = first[63 - n] + n;
  auto token = __mbarrier_arrive(&barrier);
  while (!__mbarrier_test_wait(&barrier, token)) {}
  data[n] = second[63 - n];
}
