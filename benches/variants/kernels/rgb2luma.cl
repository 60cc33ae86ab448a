// Three bytes a pixel.
__kernel void rgb2luma(__global uchar *luma, __global const uchar *rgb, int n) {
  int i = get_global_id(0);
  if (i < n)
    luma[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}
