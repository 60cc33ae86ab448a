// A branch on the data.
__kernel void leaky(__global float *out, __global const float *in, float slope, int n) {
  int i = get_global_id(0);
  if (i < n) {
    if (in[i] > 0.0f)
      out[i] = in[i];
    else
      out[i] = slope * in[i];
  }
}
