// Indexed by unsigned numbers, from the group and local ids.
__kernel void silu(__global float *out, __global const float *in, uint n) {
  uint i = get_group_id(0) * get_local_size(0) + get_local_id(0);
  if (i >= n)
    return;
  float x = in[i];
  out[i] = x / (1.0f + exp(-x));
}
