// One scale for each 32 numbers.
__kernel void dequantize(__global float *out, __global const uchar *q, __global const float *scales, int n) {
  int i = get_global_id(0);
  if (i < n)
    out[i] = (q[i] - 128) * scales[i / 32];
}
