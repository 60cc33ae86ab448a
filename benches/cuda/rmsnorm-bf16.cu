#include <cuda_bf16.h>

// RMS normalisation, one block for each row.
extern "C" __global__ void rmsnorm_bf16(__nv_bfloat16 *out, const __nv_bfloat16 *in, const __nv_bfloat16 *gain, int cols, float eps) {
    __shared__ float parts[32];
    const __nv_bfloat16 *x = in + (size_t)blockIdx.x * cols;
    float squares = 0.0f;
    for (int c = threadIdx.x; c < cols; c += blockDim.x) {
        float v = __bfloat162float(x[c]);
        squares += v * v;
    }
    for (int d = 16; d > 0; d >>= 1) squares += __shfl_xor_sync(0xffffffffu, squares, d);
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = squares;
    __syncthreads();
    squares = threadIdx.x % 32 < blockDim.x / 32 ? parts[threadIdx.x % 32] : 0.0f;
    for (int d = 16; d > 0; d >>= 1) squares += __shfl_xor_sync(0xffffffffu, squares, d);
    float inverse = rsqrtf(squares / cols + eps);
    for (int c = threadIdx.x; c < cols; c += blockDim.x)
        out[(size_t)blockIdx.x * cols + c] = __float2bfloat16(__bfloat162float(x[c]) * inverse * __bfloat162float(gain[c]));
}
