// Rotates points by the angle with cosine c and sine s.
kernel void rotate2d(global float *out,
                     global const float *in,
                     float c, float s) {
  int i = 2 * get_global_id(0);
  out[i] = c * in[i] - s * in[i + 1];
  out[i + 1] = s * in[i] + c * in[i + 1];
}
