__kernel void vecmat(__global float *y, __global const float *a, __global const float *x, int rows, int cols) {
  int c = get_global_id(0);
  if (c >= cols)
    return;
  y[c] = 0.0f;
  for (int r = 0; r < rows; r++)
    y[c] += a[r * cols + c] * x[r];
}
