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
// Without an iteration, the sum's address is not touched.
// RUN: run %s --no-plan --kernel=apart --block=4 zeros:i32:1 iota:i32:1 0

// CHECK-LABEL: func.func @apart
// CHECK: scf.for {{.*}} iter_args
kernel void apart(global int *restrict sum, global const int *in, int n) {
  for (int i = 0; i < n; i++) sum[get_global_id(0)] += in[5 * i];
}

// CHECK-LABEL: func.func @backwards
// CHECK: spmd.ptr_to_int
// CHECK: scf.for {{.*}} iter_args
kernel void backwards(global int *sum, global const int *in, int n) {
  for (int i = 0; i < n; i++) *sum += in[n - 1 - i];
}

// CHECK-LABEL: func.func @tested
kernel void tested(global int *sum, global const int *in, int n) {
  for (int i = 0; i < n; i++) *sum += in[i];
}
