#include <cuda_fp16.h>

// out = max(a + b, 0) in half precision, one element for each thread.
extern "C" __global__ void add_relu_f16(__half *out, const __half *a, const __half *b, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = __hmax(__hadd(a[i], b[i]), __float2half(0.0f));
}
