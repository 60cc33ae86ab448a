// A tree as deep as the work-group is wide, with each barrier before its round.
__kernel void dot_any_block(__global float *partial, __global const float *a, __global const float *b, int n) {
  __local float tmp[1024];
  uint i = get_global_id(0), l = get_local_id(0);
  tmp[l] = i < n ? a[i] * b[i] : 0.0f;
  for (uint s = get_local_size(0) >> 1; s > 0; s >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < s)
      tmp[l] += tmp[l + s];
  }
  if (l == 0)
    partial[get_group_id(0)] = tmp[0];
}
