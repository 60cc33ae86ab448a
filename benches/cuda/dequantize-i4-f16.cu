#include <cuda_fp16.h>

// Two 4-bit codes in each byte, with zero at 8 and one scale for 64 values.
extern "C" __global__ void dequantize_i4_f16(__half *out, const unsigned char *codes, const __half *scales, int bytes) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= bytes) return;
    float step = __half2float(scales[i / 32]);
    int both = codes[i];
    out[2 * i] = __float2half(((both & 15) - 8) * step);
    out[2 * i + 1] = __float2half(((both >> 4) - 8) * step);
}
