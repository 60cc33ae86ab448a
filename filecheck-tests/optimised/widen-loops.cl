// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s
// RUN: run %s --no-plan --kernel=sum zeros:i32:1 iota:i32:11 11 | FileCheck %s --check-prefix=ELEVEN
// ELEVEN: 2036
// RUN: run %s --no-plan --kernel=sum list:i32:5 iota:i32:1 -3 | FileCheck %s --check-prefix=NONE
// NONE: = [0]

// One test of alignment, a loop of eight iterations at a time,
// and the old loop for the rest or for a misaligned buffer.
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
