// CUB's warp and block primitives, libcu++'s atomics, and cooperative groups' tiles.
// RUN: expect %s
// on: sim
// run: --chip=sm_80 --block=64 zeros:i32:5
// want: arg0 = [2016, 496, 1953, 64, 28]
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cuda/atomic>
namespace cg = cooperative_groups;

extern "C" __global__ void k(int *out) {
  __shared__ cub::BlockReduce<int, 64>::TempStorage for_sum;
  __shared__ cub::BlockScan<int, 64>::TempStorage for_scan;
  __shared__ cub::WarpReduce<int>::TempStorage for_warps[2];
  int i = threadIdx.x, before;
  int all = cub::BlockReduce<int, 64>(for_sum).Sum(i), of_warp = cub::WarpReduce<int>(for_warps[i / 32]).Sum(i);
  cub::BlockScan<int, 64>(for_scan).ExclusiveSum(i, before);
  int of_tile = cg::reduce(cg::tiled_partition<8>(cg::this_thread_block()), i, cg::plus<int>());
  cuda::atomic_ref<int, cuda::thread_scope_device>(out[3]).fetch_add(1);
  if (i == 0)
    out[0] = all, out[1] = of_warp, out[4] = of_tile;
  if (i == 63)
    out[2] = before;
}
