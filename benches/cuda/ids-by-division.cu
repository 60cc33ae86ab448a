// A block of 1,024 threads, cut into 32 by 32 by / and %.
extern "C" __global__ void k(float *c, const float *a, const float *b, int rows, int cols, int depth) {
    int r = blockIdx.x * 32 + threadIdx.x / 32, q = blockIdx.y * 32 + threadIdx.x % 32;
    if (r >= rows || q >= cols) return;
    float total = 0;
    for (int d = 0; d < depth; d++) total += a[r * depth + d] * b[d * cols + q];
    c[r * cols + q] = total;
}
