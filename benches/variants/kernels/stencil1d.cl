__kernel void stencil1d(__global float *out, __global const float *in, int n) {
  int i = get_global_id(0);
  if (i >= 2 && i < n - 2)
    out[i] = 0.1f * (in[i - 2] + in[i + 2]) + 0.2f * (in[i - 1] + in[i + 1]) + 0.4f * in[i];
}
