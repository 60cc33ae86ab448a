// Indexed by size_t.
__kernel void axpby(__global float *z, __global const float *x, __global const float *y, float a, float b, uint n) {
  size_t i = get_global_id(0);
  if (i < n)
    z[i] = a * x[i] + b * y[i];
}
