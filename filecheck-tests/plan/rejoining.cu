// RUN: kopt --pipeline=spmd-opt --plan=plan.json %s | FileCheck %s

// Only the first old warp shuffles in the second stage. The rest of its new warp still has a store to reach, so it
// waits where the paths join, and a mask that named it would deadlock.
// CHECK-LABEL: func.func @total__plan1(
// CHECK: spmd.barrier
// CHECK-NOT: spmd.warp_shuffle {{.*}}%c-1_i32
// CHECK: spmd.warp_shuffle
// CHECK-NOT: spmd.warp_shuffle {{.*}}%c-1_i32
// CHECK: return
extern "C" __global__ void total(float *out, const float *__restrict__ in, int n) {
    __shared__ float parts[32];
    float sum = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) sum += in[blockIdx.x * n + i];
    for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x / 32 == 0) {
        sum = threadIdx.x % 32 < blockDim.x / 32 ? parts[threadIdx.x % 32] : 0;
        for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    }
    if (threadIdx.x % 64 == 0) out[blockIdx.x * 16 + threadIdx.x / 64] = sum;
}
