// w and h are the output's.
__kernel void maxpool(__global float *out, __global const float *in, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= w || y >= h)
    return;
  int i = 2 * y * 2 * w + 2 * x;
  out[y * w + x] = fmax(fmax(in[i], in[i + 1]), fmax(in[i + 2 * w], in[i + 2 * w + 1]));
}
