// One AdamW step over a flat parameter, in a grid-stride loop. The host passes the bias corrections.
extern "C" __global__ void adamw_f32(float *weight, const float *grad, float *mean, float *square, float rate, float b1,
                                     float b2, float fix1, float fix2, float eps, float decay, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        float g = grad[i];
        float m = b1 * mean[i] + (1.0f - b1) * g;
        float s = b2 * square[i] + (1.0f - b2) * g * g;
        mean[i] = m;
        square[i] = s;
        float step = (m / fix1) / (sqrtf(s / fix2) + eps);
        weight[i] -= rate * (step + decay * weight[i]);
    }
}
