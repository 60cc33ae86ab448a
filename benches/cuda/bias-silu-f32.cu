// out = silu(x + bias[column]) * gate, one element for each thread.
extern "C" __global__ void bias_silu_f32(float *out, const float *x, const float *gate, const float *bias, int cols, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float v = x[i] + bias[i % cols];
    out[i] = gate[i] * v / (1.0f + expf(-v));
}
