// A flat index, taken apart by a remainder.
__kernel void bias_rows(__global float *out, __global const float *in, __global const float *bias, int cols, int n) {
  int i = get_global_id(0);
  if (i < n)
    out[i] = fmax(in[i] + bias[i % cols], 0.0f);
}
