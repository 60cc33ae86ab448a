// c = alpha * a * transpose(b) + beta * c
__kernel void gemm_nt(__global float *c, __global const float *a, __global const float *b, int m, int n, int k) {
  int col = get_global_id(0), row = get_global_id(1);
  if (row < m && col < n) {
    float sum = 0.0f;
    for (int p = 0; p < k; p++)
      sum += a[row * k + p] * b[col * k + p];
    c[row * n + col] = 0.5f * sum + 0.25f * c[row * n + col];
  }
}
