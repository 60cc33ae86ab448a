// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s
// RUN: ptx %s > /dev/null

// CHECK-LABEL: func.func @counted
// CHECK: [[BOUND:%.*]] = arith.subi %arg1, %c1_i32
// CHECK: scf.for %{{.*}} = %c2_i32 to [[BOUND]] step %c3_i32
kernel void counted(global int *out, int n) {
  for (int i = 2; i < n - 1; i += 3) out[i] = i;
}

// CHECK-LABEL: func.func @inclusive
// CHECK: [[BOUND:%.*]] = arith.addi %arg1, %c1_i32
// CHECK: scf.for %{{.*}} = %c0_i32 to [[BOUND]]
kernel void inclusive(global int *out, int n) {
  for (int i = 0; n >= i; i++) out[5 * i] = i;
}

// CHECK-LABEL: func.func @last_value
// CHECK: [[LAST:%[0-9]+]]{{(:2)?}} = scf.for unsigned
// CHECK: spmd.store %arg0, [[LAST]]
kernel void last_value(global uint *out, uint first, uint n) {
  uint i = first;
  for (; i < n; i++) out[i] = i;
  *out = i;
}

// The counter may wrap past the bound.
// CHECK-LABEL: func.func @keep_wrapping
// CHECK: scf.while
kernel void keep_wrapping(global int *out, uint n) {
  for (uint i = 0; i < n; i += 2) out[i] = i;
}

// CHECK-LABEL: func.func @keep_moving_bound
// CHECK: scf.while
kernel void keep_moving_bound(global int *out) {
  for (int i = 0; i < out[0]; i++) out[i] = i;
}

// CHECK-LABEL: func.func @keep_break
// CHECK: scf.while
kernel void keep_break(global int *out, int n) {
  for (int i = 0; i < n; i++) {
    if (out[i]) break;
    out[i] = i;
  }
}

// The distance between the bounds does not fit an int, yet the loop runs forty times.
// CHECK-LABEL: func.func @far_apart
// CHECK: [[COUNT:%.*]] = scf.for
// CHECK: spmd.store %arg0, [[COUNT]]
kernel void far_apart(global int *out) {
  int count = 0;
  for (int i = -2000000000; i < 2000000000; i += 100000000) count++;
  *out = count;
}
