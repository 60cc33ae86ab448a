// Fewer bins than work-items, and one number for each work-item.
__kernel void histogram64(__global uint *bins, __global const uint *data, int n) {
  __local uint h[64];
  int i = get_global_id(0), l = get_local_id(0);
  for (int b = l; b < 64; b += get_local_size(0))
    h[b] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < n)
    atomic_inc(&h[data[i] & 63]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (l < 64)
    atomic_add(&bins[l], h[l]);
}
