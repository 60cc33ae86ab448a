// A loop that strides over the grid.
__kernel void scale_strided(__global float *out, __global const float *in, float a, int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0))
    out[i] = a * in[i];
}
