// Edges by conditional expressions.
__kernel void laplace_edges(__global float *out, __global const float *in, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= w || y >= h)
    return;
  int i = y * w + x;
  float c = in[i];
  float left = x > 0 ? in[i - 1] : c, right = x < w - 1 ? in[i + 1] : c;
  float up = y > 0 ? in[i - w] : c, down = y < h - 1 ? in[i + w] : c;
  out[i] = left + right + up + down - 4.0f * c;
}
