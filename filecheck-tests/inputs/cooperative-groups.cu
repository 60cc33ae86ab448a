// Cooperative groups.
// RUN: expect %s
// RUN: kopt check %s --chip=sm_90 --block=4 zeros:i32:4
// run: --chip=sm_90 --block=4 zeros:i32:4
// want: arg0 = [3, 2, 1, 0]
#include <cooperative_groups.h>
extern "C" __global__ void k(int *out) {
    __shared__ int s[4];
    auto block = cooperative_groups::this_thread_block();
    s[block.thread_rank()] = block.thread_rank();
    block.sync();
    out[block.thread_rank()] = s[3 - block.thread_rank()];
}
