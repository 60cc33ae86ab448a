// Symmetric 8-bit quantisation in groups of 32, one warp for each group. n is a multiple of 32.
extern "C" __global__ void quantize_i8_f32(signed char *codes, float *scales, const float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float value = x[i], largest = fabsf(value);
    for (int d = 16; d > 0; d >>= 1) largest = fmaxf(largest, __shfl_xor_sync(0xffffffffu, largest, d));
    float step = largest / 127.0f;
    codes[i] = step == 0.0f ? 0 : (signed char)__float2int_rn(value / step);
    if (i % 32 == 0) scales[i / 32] = step;
}
