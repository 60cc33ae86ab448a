// A 3x3 box filter that takes the outside as zero.
__kernel void blur_padded(__global float *out, __global const float *in, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= w || y >= h)
    return;
  float sum = 0.0f;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++)
      if (x + dx >= 0 && x + dx < w && y + dy >= 0 && y + dy < h)
        sum += in[(y + dy) * w + x + dx];
  out[y * w + x] = sum * 0.11111111f;
}
