// Exactly 48 KB of shared memory, which fits only in an order that needs no padding.
// RUN: expect %s
// compile: --chip=sm_90
kernel void k(global float *y, int i) {
  local char a[1];
  local float b[6143];
  local char c[3];
  local float d[6144];
  a[0] = i; b[i] = y[0]; c[i % 3] = i; d[i] = y[1];
  barrier(CLK_LOCAL_MEM_FENCE);
  int l = get_local_id(0);
  y[l] = a[l & i] + b[l] + c[l % 3] + d[l];
}
