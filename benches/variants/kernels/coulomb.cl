// All pairs, in separate arrays.
__kernel void coulomb(__global float *out, __global const float *x, __global const float *y, __global const float *q, int n) {
  int i = get_global_id(0);
  if (i >= n)
    return;
  float sum = 0.0f;
  for (int j = 0; j < n; j++) {
    float dx = x[j] - x[i], dy = y[j] - y[i];
    sum += q[j] * rsqrt(dx * dx + dy * dy + 0.01f);
  }
  out[i] = sum;
}
