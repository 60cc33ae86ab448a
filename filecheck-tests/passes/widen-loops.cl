// RUN: kopt -cl-std=CL2.0 --pipeline=spmd-opt %s | FileCheck %s
// RUN: run %s -cl-std=CL2.0 --no-plan --kernel=sum zeros:i32:1 iota:i32:11 11 | FileCheck %s --check-prefix=ELEVEN
// ELEVEN: 2036
// RUN: run %s -cl-std=CL2.0 --no-plan --kernel=sum list:i32:5 iota:i32:1 -3 | FileCheck %s --check-prefix=NONE
// NONE: = [0]

// One test of alignment, a loop of eight rounds at a time, and the old loop for the rest or for a misaligned buffer.
// CHECK-LABEL: func.func @sum
// CHECK: spmd.assume %arg1 multiple_of 16
// CHECK: scf.for {{.*}} step %c8_i32
// CHECK: spmd.vload %{{.*}} align 16
// CHECK: scf.for {{.*}} step %c1_i32
// CHECK: spmd.load
// CHECK: spmd.unroll = 1
// CHECK: } else {
// CHECK-NOT: step %c8_i32
// CHECK: scf.for {{.*}} step %c1_i32
kernel void sum(global int *out, global const int *in, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum = 2 * sum + in[i];
  *out = sum;
}

// CHECK-LABEL: func.func @no_rest
// CHECK: scf.for {{.*}} step %c4_i32
// CHECK: spmd.vstore
// CHECK-NOT: scf.for
kernel void no_rest(global int4 *out, int n) {
  for (int i = 0; i < 4 * n; i++) ((global int *)out)[i] = i;
}

// CHECK-LABEL: func.func @keep_gaps
// CHECK-NOT: step %c{{[248]}}_i32
kernel void keep_gaps(global int *out, global const int *in, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += in[2 * i];
  *out = sum;
}

// CHECK-LABEL: func.func @keep_pragma
// CHECK-NOT: spmd.vload
kernel void keep_pragma(global int *out, global const int *in, int n) {
  int sum = 0;
#pragma unroll 1
  for (int i = 0; i < n; i++) sum += in[i];
  *out = sum;
}

// A lane with fewer rounds would take its last ones apart from the others.
// CHECK-LABEL: func.func @keep_cross_lane
// CHECK-NOT: spmd.vload
kernel void keep_cross_lane(global int *out, global const int *in) {
  int sum = 0;
  for (int i = 0; i < (int)get_local_id(0); i++) {
    sum += sub_group_reduce_add(in[i]);
    sum ^= in[i + 2];
  }
  out[get_local_id(0)] = sum;
}
