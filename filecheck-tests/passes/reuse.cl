// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s

// CHECK-LABEL: func.func @store_to_load
// CHECK-NOT: spmd.load
// CHECK-COUNT-1: spmd.store
// CHECK-NOT: spmd.store
kernel void store_to_load(global int *out, int x) {
  *out = x;
  *out *= 3;
}

// CHECK-LABEL: func.func @into_branch
// CHECK: spmd.load
// CHECK-NOT: spmd.load
kernel void into_branch(global int *out, global const int *in, int x) {
  if (in[x + 1] > 0) *out = in[1 + x];
}

// CHECK-LABEL: func.func @one_base
// CHECK: %[[BASE:.*]] = spmd.ptradd %arg1
// CHECK: spmd.ptradd %[[BASE]], %c400_i64
kernel void one_base(global int *out, global const int *in, int x, int y) {
  *out = in[x + y] + in[x + 100 + y];
}

// CHECK-LABEL: func.func @keep_after_alias
// CHECK: spmd.load
// CHECK: spmd.store
// CHECK: spmd.load
kernel void keep_after_alias(global int *out, global const int *in) {
  if (*in > 0) {
    out[0] = 1;
    out[7] = *in;
  }
}

// A later round reads what an earlier one stored.
// CHECK-LABEL: func.func @keep_in_loop
// CHECK: scf.for
// CHECK: spmd.load
kernel void keep_in_loop(global int *data, int n) {
  data[0] = 1;
  for (int i = 0; i < n; i++) data[i * i] = data[0] + 1;
}

// CHECK-LABEL: func.func @keep_after_branch
// CHECK: scf.if
// CHECK: spmd.load
kernel void keep_after_branch(global int *data, int x) {
  data[0] = 1;
  if (x) data[x - 1] = 2;
  data[7] = data[0];
}

// CHECK-LABEL: func.func @keep_across_barrier
// CHECK: spmd.store
// CHECK: spmd.barrier
// CHECK: spmd.load
// CHECK: spmd.store
kernel void keep_across_barrier(local int *data, int x) {
  data[x] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  data[x] += 2;
}

// CHECK-LABEL: func.func @keep_volatile
// CHECK: spmd.store {{.*}} volatile
// CHECK: spmd.load {{.*}} volatile
// CHECK: spmd.store {{.*}} volatile
kernel void keep_volatile(volatile global int *out) {
  *out = 1;
  *out += 2;
}
