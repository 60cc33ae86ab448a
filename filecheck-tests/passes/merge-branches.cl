// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s
// RUN: run %s --kernel=chain --block=4 zeros:i32:4 list:i32:-2,0,3,9 | FileCheck %s --check-prefix=VALUES
// VALUES: [-1, 0, 9, 25]

// CHECK-LABEL: func.func @chain
// CHECK-COUNT-1: spmd.store
// CHECK-NOT: spmd.store
kernel void chain(global int *out, global const int *in) {
  int i = get_global_id(0), x = in[i];
  if (x < 0) out[i] = -1;
  else if (x < 5) out[i] = x * x;
  else out[i] = 25;
}

// CHECK-LABEL: func.func @common_load
// CHECK: spmd.load
// CHECK-NOT: spmd.load
kernel void common_load(global float *out, global const float *in, int x) {
  if (x > 7) *out = in[x] * 2;
  else *out = in[x] + 1;
}

// CHECK-LABEL: func.func @keep_one_arm
// CHECK: scf.if
// CHECK-NEXT: spmd.store
kernel void keep_one_arm(global int *out, int x) {
  if (x) *out = 1;
}

// The load may read what the store wrote, and the other arm's store may not pass its own later one.
// CHECK-LABEL: func.func @keep_order
// CHECK: scf.if
// CHECK-NEXT: spmd.store %arg0
// CHECK-NEXT: spmd.load %arg1
// CHECK: } else {
// CHECK-NEXT: spmd.load %arg1
// CHECK-NEXT: spmd.store %arg0
kernel void keep_order(global int *a, global int *b, global int *c, int x) {
  if (x) {
    *a = 1;
    *c = *b;
  } else {
    *a = *b;
    *b = 2;
  }
}
