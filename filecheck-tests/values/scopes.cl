// Each `memory_scope` gives its own fence and atomic.
// RUN: ptx -cl-std=CL2.0 --chip=sm_90 %s | FileCheck %s

// CHECK-LABEL: .entry everyone(
// CHECK: membar.sys
// CHECK: atom.sys.global.add.u32
// CHECK: membar.sys
// CHECK: atom.relaxed.sys.global.cas.b32
kernel void everyone(global atomic_int *p, int x) {
  atomic_fetch_sub_explicit(p, x, memory_order_acq_rel, memory_scope_all_svm_devices);
  atomic_compare_exchange_strong_explicit(p, &x, 1, memory_order_relaxed, memory_order_relaxed, memory_scope_all_svm_devices);
}

// CHECK-LABEL: .entry group(
// CHECK-NOT: membar
// CHECK: bar.sync
// CHECK-NEXT: membar.sys
// CHECK-NEXT: bar.sync
// CHECK-NEXT: membar.sys
kernel void group() {
  work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_work_group);
  work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_all_svm_devices);
}

// CHECK-LABEL: .entry restricted(
// CHECK-NOT: ld.global.nc
// CHECK: ld.global.b32
// CHECK: membar.gl
// CHECK: ld.global.b32
kernel void restricted(global int *restrict out, global const int *restrict data, global atomic_int *ready) {
  int before = *data;
  while (!atomic_load(ready)) {}
  *out = *data - before;
}
