// Another stream changes `data` between `asked` and `ready`. No entry may read it through the non-coherent cache, or keep it across the acquire.
// RUN: expect %s
// compile: -cl-std=CL2.0 --chip=sm_90 --plan=%t/plan.json
// lacks: ld\.global\.nc
// lacks: sub\S*\s+%\w+, (%\w+), \1;
kernel void k(global float *out, global const float *data, global atomic_int *asked, global atomic_int *ready, int n) {
  int i = get_global_id(0);
  float before = data[0];
  atomic_fetch_add_explicit(asked, 1, memory_order_release, memory_scope_device);
  while (!atomic_load_explicit(ready, memory_order_acquire, memory_scope_device)) {}
  out[i] = data[0] - before;
  for (int p = 0; p < n; p++) out[i] += data[p];
}
