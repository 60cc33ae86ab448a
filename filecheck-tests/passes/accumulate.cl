// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s

// The sum is one of the terms, so it must stay in memory: 2 + 0 + 1 + 3 + 3.
// RUN: run %s --no-plan --kernel=tested same:1+8 iota:i32:4 4 | FileCheck %s --check-prefix=INSIDE
// INSIDE: [0, 1, 9, 3]
// The sum is the first or the last of the terms, or lies just past them.
// RUN: run %s --no-plan --kernel=backwards same:1+12 iota:i32:5 4 | FileCheck %s --check-prefix=START
// START: [0, 1, 2, 9, 4]
// RUN: run %s --no-plan --kernel=tested same:1+12 iota:i32:5 4 | FileCheck %s --check-prefix=LAST
// LAST: [0, 1, 2, 12, 4]
// RUN: run %s --no-plan --kernel=tested same:1+16 iota:i32:5 4 | FileCheck %s --check-prefix=PAST
// PAST: [0, 1, 2, 3, 10]
// Without a round, the sum's address is not touched.
// RUN: run %s --no-plan --kernel=apart --block=4 zeros:i32:1 iota:i32:1 0

// CHECK-LABEL: func.func @apart
// CHECK: scf.if
// CHECK: %[[FIRST:.*]] = spmd.load
// CHECK: scf.for {{.*}} = %[[FIRST]]
// CHECK-NOT: spmd.store
// CHECK: scf.yield
// CHECK: spmd.store
kernel void apart(global int *restrict sum, global const int *in, int n) {
  for (int i = 0; i < n; i++) sum[get_global_id(0)] += in[5 * i];
}

// CHECK-LABEL: func.func @backwards
// CHECK: spmd.ptr_to_int
// CHECK: scf.if
// CHECK: %[[FIRST:.*]] = spmd.load %arg0
// CHECK: scf.for {{.*}} = %[[FIRST]]
// CHECK-NOT: spmd.store
// CHECK: scf.yield
// CHECK: spmd.store %arg0
// CHECK: } else {
// CHECK: scf.for
// CHECK: spmd.store %arg0
// CHECK: spmd.unroll = 1
kernel void backwards(global int *sum, global const int *in, int n) {
  for (int i = 0; i < n; i++) *sum += in[n - 1 - i];
}

// CHECK-LABEL: func.func @tested
kernel void tested(global int *sum, global const int *in, int n) {
  for (int i = 0; i < n; i++) *sum += in[i];
}

// The ends of a gather say nothing of its middle.
// CHECK-LABEL: func.func @keep_gather
// CHECK-NOT: spmd.ptr_to_int
// CHECK: scf.for
// CHECK: spmd.store
// CHECK-NEXT: spmd.ptradd
kernel void keep_gather(global int *sum, global const int *in, global const int *index, int n) {
  for (int i = 0; i < n; i++) *sum += in[index[5 * i]];
}

// Other threads may read it at the barrier.
// CHECK-LABEL: func.func @keep_barrier
// CHECK: scf.for
// CHECK: spmd.store
// CHECK: spmd.barrier
kernel void keep_barrier(global int *restrict sum, int n) {
  for (int i = 0; i < n; i++) {
    sum[get_global_id(0)] += i;
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}

// CHECK-LABEL: func.func @keep_conditional
// CHECK: scf.for
// CHECK: scf.if
// CHECK: spmd.store
kernel void keep_conditional(global int *restrict sum, global const int *in, int n) {
  for (int i = 0; i < n; i++)
    if (in[5 * i]) *sum += i;
}
