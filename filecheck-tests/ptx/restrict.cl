// RUN: ptx %s | FileCheck %s

// Another thread may store through the same pointer, so the second load stays.
// CHECK-LABEL: .entry across_barrier
// CHECK: ld.global.b32
// CHECK: bar.sync
// CHECK: bar.sync
// CHECK: ld.global.b32
kernel void across_barrier(global int *restrict out, global int *restrict p) {
  int before = *p;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) *p = 7;
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[get_local_id(0)] = before + *p;
}

// What nothing writes still goes through the read-only cache.
// CHECK-LABEL: .entry only_read
// CHECK: ld.global.nc
kernel void only_read(global int *restrict out, global const int *restrict in) {
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[get_local_id(0)] = in[get_local_id(0)];
}
