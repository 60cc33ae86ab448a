// A polynomial whose coefficients are in memory.
__kernel void series(__global float *out, __global const float *in, __global const float *c, int n) {
  int i = get_global_id(0);
  if (i >= n)
    return;
  float x = in[i], power = 1.0f, sum = 0.0f;
  for (int k = 0; k < 8; k++) {
    sum += c[k] * power;
    power *= x;
  }
  out[i] = sum;
}
