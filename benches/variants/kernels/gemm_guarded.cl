// A tiled product for any sizes; work-groups are TILE x TILE.
#define TILE 16

__kernel void gemm_guarded(__global float *c, __global const float *a, __global const float *b, int m, int n, int k) {
  __local float ta[TILE][TILE];
  __local float tb[TILE][TILE];
  int lx = get_local_id(0), ly = get_local_id(1), col = get_global_id(0), row = get_global_id(1);
  float sum = 0.0f;
  for (int t = 0; t < (k + TILE - 1) / TILE; t++) {
    ta[ly][lx] = row < m && t * TILE + lx < k ? a[row * k + t * TILE + lx] : 0.0f;
    tb[ly][lx] = t * TILE + ly < k && col < n ? b[(t * TILE + ly) * n + col] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int p = 0; p < TILE; p++)
      sum += ta[ly][p] * tb[p][lx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < m && col < n)
    c[row * n + col] = sum;
}
