// A loop that strides by lanes.
extern "C" __global__ void k(float *out, const float *x, int rows, int cols) {
    int row = threadIdx.x / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    float total = 0;
    for (int c = lane; c < cols; c += 32) total += x[row * cols + c];
    for (int d = 16; d; d /= 2) total += __shfl_xor_sync(~0u, total, d);
    if (lane == 0) out[row] = total;
}
