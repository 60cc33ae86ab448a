// Pointwise product of interleaved complex arrays. Where the buffers are aligned, each number is one 64-bit access.
kernel void complex_multiply(global float *c, global const float *a, global const float *b, int n) {
  int i = get_global_id(0);
  if (i >= n)
    return;
  float ar = a[2 * i], ai = a[2 * i + 1];
  float br = b[2 * i], bi = b[2 * i + 1];
  c[2 * i] = ar * br - ai * bi;
  c[2 * i + 1] = ar * bi + ai * br;
}
