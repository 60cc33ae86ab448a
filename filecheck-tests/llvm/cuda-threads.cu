// RUN: . %root/filecheck-tests/llvm/include/cuda.sh && same_as_nvcc -O0 -O2
#include "include/results.h"

constexpr unsigned ALL = ~0u;

__constant__ int weights[4] = {3, 5, 7, 11};

template <class T> __device__ T warp_sum(T x) {
  for (int distance = warpSize / 2; distance; distance /= 2) x += __shfl_xor_sync(ALL, x, distance);
  return x;
}

extern "C" __global__ void __launch_bounds__(64) threads(unsigned long long *all) {
  Results out(all);
  int x = out.bits(), lane = threadIdx.x % 32;
  unsigned own_half = lane < 16 ? 0xffff : 0xffff0000;

  out.put(warp_sum(1.0 * lane)), out.put(__shfl_sync(ALL, x, lane + 3, 8));
  out.put(__shfl_up_sync(ALL, x, 3, 16)), out.put(__shfl_down_sync(ALL, x, 5));
  out.put(__ballot_sync(own_half, x & 1)), out.put(__any_sync(own_half, lane == 3)), out.put(__all_sync(ALL, x));
  out.put(__match_any_sync(ALL, x & 3)), out.put(__reduce_min_sync(own_half, x));
  unsigned odd = __ballot_sync(ALL, x & 1);
  if (x & 1) out.put(__reduce_add_sync(odd, weights[lane % 4]));
  out.put(__syncthreads_count(x & 2)), out.put(__syncthreads_or(threadIdx.x == 40));

  __shared__ unsigned counters[4];
  __shared__ float total;
  if (threadIdx.x < 4) counters[threadIdx.x] = total = 0;
  __syncthreads();
  atomicInc(&counters[0], 9), atomicDec(&counters[1], 9), atomicMax(&counters[2], x), atomicCAS(&counters[3], 0, 7);
  atomicAdd(&total, 0.5f);
  __threadfence_block();
  __syncthreads();
  out.put(counters[lane % 4]), out.put(total), out.put(__ldg(&all[16383]) & 0);
}
