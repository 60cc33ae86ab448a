#define WG 128

__kernel void argmax(__global int *where, __global const float *in, int n) {
  __local float best[WG];
  __local int at[WG];
  int i = get_global_id(0), l = get_local_id(0);
  best[l] = i < n ? in[i] : -1e30f;
  at[l] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = WG / 2; s > 0; s >>= 1) {
    if (l < s && best[l + s] > best[l]) {
      best[l] = best[l + s];
      at[l] = at[l + s];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (l == 0)
    where[get_group_id(0)] = at[0];
}
