#include <cuda_fp16.h>

// c[m, n] = a[m, k] * b[k, n], row-major, one result for each thread, summed in f32.
extern "C" __global__ void matmul(__half *c, const __half *a, const __half *b, int m, int n, int k) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || col >= n) return;
  float total = 0.0f;
  for (int i = 0; i < k; i++) total += __half2float(a[row * k + i]) * __half2float(b[i * n + col]);
  c[row * n + col] = __float2half(total);
}
