// Layer normalisation, one warp for each row.
__device__ inline float warp_total(float v) {
    for (int d = 16; d > 0; d >>= 1) v += __shfl_xor_sync(0xffffffffu, v, d);
    return v;
}

extern "C" __global__ void layernorm_f32(float *out, const float *in, const float *gain, const float *shift, int rows, int cols) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    const float *x = in + (size_t)row * cols;
    float total = 0.0f;
    for (int c = lane; c < cols; c += 32) total += x[c];
    float centre = warp_total(total) / cols;
    float spread = 0.0f;
    for (int c = lane; c < cols; c += 32) spread += (x[c] - centre) * (x[c] - centre);
    float inverse = rsqrtf(warp_total(spread) / cols + 1e-5f);
    for (int c = lane; c < cols; c += 32) out[(size_t)row * cols + c] = (x[c] - centre) * inverse * gain[c] + shift[c];
}
