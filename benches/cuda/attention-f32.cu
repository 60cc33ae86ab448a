// Causal attention with a running softmax. One warp for each query; heads are 64 wide, two columns for each lane.
extern "C" __global__ void attention_f32(float *out, const float *q, const float *k, const float *v, int tokens, float scale) {
    int query = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
    if (query >= tokens) return;
    size_t head = (size_t)blockIdx.y * tokens * 64;
    float q0 = q[head + query * 64 + 2 * lane], q1 = q[head + query * 64 + 2 * lane + 1];
    float peak = -INFINITY, total = 0.0f, a0 = 0.0f, a1 = 0.0f;
    for (int t = 0; t <= query; t++) {
        size_t at = head + t * 64 + 2 * lane;
        float score = q0 * k[at] + q1 * k[at + 1];
        for (int d = 16; d > 0; d >>= 1) score += __shfl_xor_sync(0xffffffffu, score, d);
        score *= scale;
        float higher = fmaxf(peak, score), fade = __expf(peak - higher), weight = __expf(score - higher);
        total = total * fade + weight;
        a0 = a0 * fade + weight * v[at];
        a1 = a1 * fade + weight * v[at + 1];
        peak = higher;
    }
    out[head + query * 64 + 2 * lane] = a0 / total;
    out[head + query * 64 + 2 * lane + 1] = a1 / total;
}
