// One 16 x 16 x 16 product, and the sum of each row of it times its column.
// RUN: expect %s
// run: --chip=sm_90 --block=32 zeros:f32:16
// want: arg0 = [65, 80, -65, 45, -125, 65, 80, -65, 45, -125, 65, 80, -65, 45, -125, 65]
// compile: --chip=sm_90
// has: mma\.sync
#include <mma.h>
using namespace nvcuda::wmma;
extern "C" __global__ void k(float *out) {
    __shared__ __align__(32) half a[256], b[256];
    __shared__ __align__(32) float c[256];
    for (int i = threadIdx.x; i < 256; i += 32) a[i] = i * 7 % 5 - 2, b[i] = i * 3 % 7 - 3;
    __syncwarp();
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, row_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0.0f);
    load_matrix_sync(left, a, 16);
    load_matrix_sync(right, b, 16);
    mma_sync(sum, left, right, sum);
    store_matrix_sync(c, sum, 16, mem_row_major);
    __syncwarp();
    if (threadIdx.x < 16)
        for (int j = 0; j < 16; j++) out[threadIdx.x] += (j + 1) * c[16 * threadIdx.x + j];
}
